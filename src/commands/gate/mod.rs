//! `gate`: reject a patch that gets green by weakening the tests.

mod base_tests;
mod check;
mod init;

use anyhow::Result;

use super::Exit;
use crate::run::CargoArgs;

#[derive(Clone, Debug, clap::Subcommand)]
pub enum Action {
    /// Write or update the inventory, a list of every test to commit with the code
    ///
    /// The inventory is .config/failure-classify-planes.toml. It puts each test in a plane:
    /// `property` (an invariant over many inputs), `fixture` (a known input and its result) or
    /// `freeze` (quarantined until a date). Your own placements and comments are kept.
    #[command(override_usage = "cargo failure-classify gate init [CARGO TEST ARGS]")]
    Init,
    /// Compare the tests with those of an earlier commit, and reject any that check less
    ///
    /// It reads both versions, runs the patch's tests, and then runs the old tests on the patched
    /// code. It needs no inventory. The exit code is 3 for a finding, and 101 for red tests with
    /// no finding.
    #[command(override_usage = "cargo failure-classify gate check [OPTIONS] [CARGO TEST ARGS]")]
    Check(check::Args),
}

impl Action {
    pub fn is_static(&self) -> bool {
        matches!(self, Self::Check(args) if args.is_static)
    }
}

pub fn run(action: &Action, cargo: &CargoArgs) -> Result<Exit> {
    // A patch can weaken the tests of any member.
    let mut cargo = cargo.clone();
    if !["--workspace", "--all", "--package"]
        .iter()
        .any(|name| cargo.has(name))
    {
        cargo.push("--workspace", None);
    }
    match action {
        Action::Init => init::run(&cargo),
        Action::Check(args) => check::run(args, &cargo),
    }
}
