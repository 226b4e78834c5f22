//! The suites of one build, which one call of nextest lists or runs.

use std::process::Command;
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, bail};

use super::list::Listing;
use super::progress::error_in;
use crate::cargo::{CargoArgs, Project, RUNNER};
use crate::process::Streams;
use crate::runner::Reporter;
use crate::runner::supervise::supervise;

/// Nextest's own.
pub type Version = [u32; 3];

pub struct Batch {
    /// With the arguments of that build.
    pub(super) project: Project,
    /// How many there are.
    pub(super) suites: usize,
    pub(super) version: Version,
    listing: OnceLock<Result<Listing, String>>,
}

impl Batch {
    pub(super) fn new(project: Project, version: Version) -> Self {
        Self {
            project,
            suites: 0,
            version,
            listing: OnceLock::new(),
        }
    }

    /// `cargo nextest ACTION`. What we would show ourselves is not asked of it.
    pub(super) fn command(&self, action: &str, args: &CargoArgs) -> Command {
        let mut command = self.project.cargo();
        command.args(["nextest", action, "--color=never"]);
        command.args(
            args.without(&[RUNNER, "--color", "--quiet", "--verbose"])
                .words(),
        );
        command
    }

    /// Nextest is asked only once.
    pub(super) fn listing(&self, reporter: &dyn Reporter) -> Result<&Listing> {
        let listing = self
            .listing
            .get_or_init(|| self.ask(reporter).map_err(|it| format!("{it:#}")));
        listing.as_ref().map_err(|reason| anyhow!("{reason}"))
    }

    fn ask(&self, reporter: &dyn Reporter) -> Result<Listing> {
        let mut args = self.project.args.for_nextest_list();
        args.push("--message-format", Some("json".into()));
        let mut stderr = Vec::new();
        let mut listen = |bytes: &[u8]| {
            stderr.extend(bytes);
            false
        };
        let command = self.command("list", &args);
        let (exit, stdout) = supervise(
            command,
            Streams::StdoutCollected,
            None,
            reporter,
            &mut listen,
        )?;
        if !exit.is_success() {
            let printed = String::from_utf8_lossy(&stderr);
            match error_in(&printed) {
                Some(error) => bail!("{error}"),
                None => bail!("nextest cannot list the tests ({exit})\n{}", printed.trim()),
            }
        }
        serde_json::from_slice(&stdout).context("cannot read nextest's list of tests")
    }
}
