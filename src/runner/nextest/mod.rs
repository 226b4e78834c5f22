//! The backend for nextest.
//!
//! Cargo builds as for `cargo test`, which gives the suites, their sources and the doctests.
//! Nextest then finds all built, and runs the binaries in one go. Results come from its JUnit
//! report, and its JSON list says which tests must have one.

mod batch;
mod demands;
mod execute;
mod filter;
mod list;
mod outcome;
mod progress;
mod queue;
mod settings;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use indexmap::IndexMap;

use super::libtest::Libtest;
use super::{Backend, Build, BuildOutcome, ErrorForm, Harness, Job, Reporter, Share, Suite};
use crate::cargo::{Project, Toolchain};
use crate::model::{SuiteName, SuiteRun, SuiteState, Target, TargetKind};
use crate::process::Invocation;
pub(super) use batch::Batch;
use batch::Version;
use list::Listing;
pub use settings::{CONFIG_FILE, settings_files};

/// Stands for the suite of a failure that is nextest's own.
pub const NAME: &str = "nextest";
/// The first with default filters and `-- --exact`.
const OLDEST: Version = [0, 9, 81];
const HOW_TO_GET_IT: &str =
    "run `cargo install --locked cargo-nextest`, or get a prebuilt one from https://nexte.st";

pub struct Nextest<'a> {
    /// It builds the suites, and runs the doctests, which nextest cannot.
    cargo: &'a Libtest,
    version: OnceLock<Result<Version, String>>,
}

impl<'a> Nextest<'a> {
    pub fn new(cargo: &'a Libtest) -> Self {
        let version = OnceLock::new();
        Self { cargo, version }
    }

    fn version(&self, project: &Project) -> Result<Version> {
        let ask = || ask_version(project).map_err(|error| error.to_string());
        let version = self.version.get_or_init(ask);
        version.clone().map_err(|reason| anyhow!(reason))
    }
}

impl Backend for Nextest<'_> {
    fn toolchain(&self) -> Option<&Toolchain> {
        self.cargo.toolchain()
    }

    fn build(
        &self,
        project: &Project,
        targets: &[Target],
        errors: ErrorForm,
        reporter: &dyn Reporter,
    ) -> Result<Build> {
        let mut batch = Batch::new(project.clone(), self.version(project)?);
        batch.project.args = project.args.selecting(targets);
        let mut build = match project.args.prebuilt() {
            Some(_) => BuildOutcome::Ready(prebuilt_suites(batch.listing(reporter)?)).into(),
            None => self.cargo.build(project, targets, errors, reporter)?,
        };
        if let BuildOutcome::Ready(suites) = &mut build.outcome {
            let is_doc = |suite: &Suite| suite.target.kind == TargetKind::Doc;
            suites.retain(|suite| !is_doc(suite) || !project.args.leaves_doctests_out());
            batch.suites = suites.iter().filter(|suite| !is_doc(suite)).count();
            let batch = Arc::new(batch);
            for suite in suites.iter_mut().filter(|suite| !is_doc(suite)) {
                suite.harness = Harness::Nextest;
                suite.batch = Some(Arc::clone(&batch));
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
        let Some(batch) = &suite.batch else {
            return self.cargo.list(suite, timeout, reporter);
        };
        match batch.listing(reporter) {
            Ok(listing) => listing.tests_of(&suite.name),
            Err(_) => Vec::new(),
        }
    }

    fn run(&self, shares: &[Share<'_>], job: Job<'_>) -> Vec<SuiteRun> {
        let mut runs: Vec<SuiteRun> = Vec::new();
        let mut by_build: IndexMap<Option<*const Batch>, Vec<usize>> = IndexMap::new();
        for (index, share) in shares.iter().enumerate() {
            runs.push(SuiteRun::new(&share.suite.name, SuiteState::NotReached));
            let build = share.suite.batch.as_ref().map(Arc::as_ptr);
            by_build.entry(build).or_default().push(index);
        }
        // The doctests go last.
        by_build.sort_by_cached_key(|build, _| build.is_none());
        for indices in by_build.into_values() {
            if !job.may_go_on(&runs) {
                break;
            }
            let together: Vec<Share<'_>> = indices.iter().map(|&index| shares[index]).collect();
            let results = match &together[0].suite.batch {
                Some(batch) => execute::run(batch, &together, job),
                None => self.cargo.run(&together, job),
            };
            for (index, run) in indices.into_iter().zip(results) {
                runs[index] = run;
            }
        }
        runs
    }
}

/// The suites of binaries that were built elsewhere.
fn prebuilt_suites(listing: &Listing) -> Vec<Suite> {
    let mut suites = Vec::new();
    for (name, binary, directory) in listing.binaries() {
        let name = SuiteName::from(name);
        let Some(target) = name.target().cloned() else {
            continue;
        };
        suites.push(Suite {
            name,
            target,
            harness: Harness::Nextest,
            source: None,
            executable: None,
            launcher: Invocation {
                program: binary.into(),
                args: Vec::new(),
                directory: directory.to_owned(),
                environment: BTreeMap::new(),
            },
            test_args: Vec::new(),
            changed_variables: BTreeMap::new(),
            threads: None,
            batch: None,
            listing: Default::default(),
            _argfile: None,
        });
    }
    suites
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
