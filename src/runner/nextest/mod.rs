//! The backend for nextest.
//!
//! Cargo builds as for `cargo test`, which gives the suites, their sources and the doctests.
//! Nextest then finds all built, and runs the binaries in one go. Results come from its JUnit
//! report, and its JSON list says which tests must have one.

mod execute;
mod filter;
mod list;
mod outcome;
mod progress;
mod settings;

use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};

use super::libtest::Libtest;
use super::{
    Backend, Build, BuildOutcome, ErrorForm, Execution, Harness, Launch, Output, Reporter, Runner,
    Share, Suite,
};
use crate::cargo::{CargoArgs, Project, RUNNER};
use crate::model::{SuiteRun, Target, TargetKind};
use list::Listing;
pub use settings::{CONFIG_FILE, settings_files};

/// Stands for the suite of a failure that is nextest's own.
pub const NAME: &str = "nextest";
/// The first with default filters and `-- --exact`.
const OLDEST: Version = [0, 9, 81];
const HOW_TO_GET_IT: &str =
    "run `cargo install --locked cargo-nextest`, or get a prebuilt one from https://nexte.st";

type Version = [u32; 3];

/// Stands in for [`Libtest`], and leaves to it all that the arguments do not give to nextest.
pub struct Nextest {
    pub libtest: Libtest,
    version: OnceLock<Result<Version, String>>,
}

/// The suites of one build.
pub struct Batch {
    /// With the arguments of that build.
    project: Project,
    suites: usize,
    version: Version,
    listing: OnceLock<Result<Listing, String>>,
}

impl Nextest {
    pub fn new(libtest: Libtest) -> Self {
        let version = OnceLock::new();
        Self { libtest, version }
    }

    fn version(&self, project: &Project) -> Result<Version> {
        let version = self
            .version
            .get_or_init(|| ask_version(project).map_err(|it| it.to_string()));
        version.clone().map_err(|reason| anyhow!(reason))
    }
}

impl Backend for Nextest {
    fn build(
        &self,
        project: &Project,
        targets: &[Target],
        errors: ErrorForm,
        reporter: &dyn Reporter,
    ) -> Result<Build> {
        if !project.args.uses_nextest() {
            return self.libtest.build(project, targets, errors, reporter);
        }
        let mut batch = Batch {
            project: project.clone(),
            suites: 0,
            version: self.version(project)?,
            listing: OnceLock::new(),
        };
        batch.project.args = project.args.selecting(targets);
        let mut build = match project.args.prebuilt() {
            Some(_) => BuildOutcome::Ready(batch.listing(reporter)?.as_suites()).into(),
            None => self.libtest.build(project, targets, errors, reporter)?,
        };
        if let BuildOutcome::Ready(suites) = &mut build.outcome {
            let is_doc = |suite: &Suite| suite.target.kind == TargetKind::Doc;
            suites.retain(|suite| !is_doc(suite) || !project.args.leaves_doctests_out());
            batch.suites = suites.iter().filter(|it| !is_doc(it)).count();
            let batch = Arc::new(batch);
            for suite in suites.iter_mut().filter(|it| !is_doc(it)) {
                (suite.harness, suite.batch) = (Harness::Nextest, Some(Arc::clone(&batch)));
            }
        }
        Ok(build)
    }

    fn list(
        &self,
        suite: &Suite,
        timeout: Option<Duration>,
        reporter: &dyn Reporter,
    ) -> Vec<String> {
        match &suite.batch {
            Some(batch) => {
                (batch.listing(reporter).map(|it| it.tests_of(&suite.name))).unwrap_or_default()
            }
            None => self.libtest.list(suite, timeout, reporter),
        }
    }

    fn execute(&self, suite: &Suite, launch: Launch<'_>, reporter: &dyn Reporter) -> Execution {
        self.libtest.execute(suite, launch, reporter)
    }

    fn execute_together(
        &self,
        shares: &[Share<'_>],
        runner: &Runner<'_>,
        output: Output,
    ) -> Vec<SuiteRun> {
        let batch = shares.first().and_then(|(suite, _)| suite.batch.as_deref());
        batch.map_or(Vec::new(), |batch| {
            execute::run(batch, shares, runner, output)
        })
    }
}

impl Batch {
    /// `cargo nextest ACTION`. What we would show ourselves is not asked of it.
    fn command(&self, action: &str, args: &CargoArgs) -> Command {
        let mut command = self.project.cargo();
        command.args(["nextest", action, "--color=never"]);
        command.args(
            args.without(&[RUNNER, "--color", "--quiet", "--verbose"])
                .words(),
        );
        command
    }
}

fn ask_version(project: &Project) -> Result<Version> {
    let output = project.cargo().args(["nextest", "--version"]).output()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let word = text.split_whitespace().nth(1).unwrap_or_default();
    let numbers = Vec::from_iter(word.split(['.', '-']).map_while(|it| it.parse().ok()));
    let version = Version::try_from(numbers)
        .map_err(|_| anyhow!("nextest is not installed; {HOW_TO_GET_IT}"))?;
    let oldest = OLDEST.map(|it| it.to_string()).join(".");
    ensure!(
        version >= OLDEST,
        "nextest {word} is too old, and {oldest} is needed; {HOW_TO_GET_IT}"
    );
    Ok(version)
}
