//! The backend for `cargo test`.
//!
//! Cargo chooses and builds the tests, and is then made to hand each command over instead of
//! running it ([`shim`]). We run those commands, so each suite has its own output and exit status,
//! and can be run again exactly.

mod build;
mod command;
mod compile_errors;
mod execute;
pub(super) mod launch;
mod list;
mod lost_errors;
mod once;
mod recovery;
pub(super) mod schedule;
pub mod shim;
mod spool;
mod transcript;
mod watch;

use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result};

use super::{Backend, Build, ErrorForm, Job, Output, Reporter, Share, Suite};
use crate::cargo::{Project, Toolchain};
use crate::model::{SuiteRun, Target};
use launch::{Execution, Launch, Launcher};
pub use once::Once;

pub struct Libtest {
    /// A command that builds nothing needs none.
    toolchain: LazyLock<Result<Toolchain>>,
    /// This program. Asked for later, the path would be that of a file which an upgrade removed.
    program: PathBuf,
    /// Whether cargo is to write in colour.
    in_colour: bool,
}

impl Libtest {
    pub fn new(in_colour: bool) -> Result<Self> {
        Ok(Self {
            toolchain: LazyLock::new(Toolchain::detect),
            program: std::env::current_exe().context("cannot find this program's own path")?,
            in_colour,
        })
    }
}

impl Backend for Libtest {
    fn toolchain(&self) -> Option<&Toolchain> {
        self.toolchain.as_ref().ok()
    }

    fn build(
        &self,
        project: &Project,
        targets: &[Target],
        errors: ErrorForm,
        reporter: &dyn Reporter,
    ) -> Result<Build> {
        build::build(self, project, targets, errors, reporter)
    }

    fn list(
        &self,
        suite: &Suite,
        timeout: Option<Duration>,
        reporter: &dyn Reporter,
    ) -> Vec<String> {
        list::list(suite, timeout, reporter)
    }

    fn run(&self, shares: &[Share<'_>], job: Job<'_>) -> Vec<SuiteRun> {
        schedule::run(self, shares, job)
    }
}

impl Launcher for Libtest {
    fn execute(&self, suite: &Suite, launch: Launch<'_>, reporter: &dyn Reporter) -> Execution {
        match launch.output {
            Output::Transcribed => transcript::execute(suite, launch, reporter),
            _ => execute::execute(suite, launch, reporter),
        }
    }
}
