//! A backend that notes which files are opened while each suite runs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::Result;

use super::survey::Survey;
use crate::cargo::Project;
use crate::model::{SuiteRun, Target};
use crate::process::{OpenWatch, Opened, resolved};
use crate::runner::{
    Backend, Build, ErrorForm, Execution, Launch, Output, Reporter, Runner, Share, Suite,
};

/// Each takes the kernel some time to set up, and one of the user's limited watches.
const MAX_WATCHED: usize = 5_000;

/// What was seen of one suite.
#[derive(Clone)]
pub struct Sighting {
    /// Whether it was started for all its tests.
    pub is_whole: bool,
    /// `None` if that could not be observed. Suites that overlap share all that any of them opened.
    pub opened: Option<Opened>,
}

pub struct Observed<'a> {
    backend: &'a dyn Backend,
    watch: Option<OpenWatch>,
    sightings: Mutex<BTreeMap<String, Sighting>>,
}

impl<'a> Observed<'a> {
    pub fn new(backend: &'a dyn Backend, survey: &Survey, root: &Path) -> Self {
        let git = root.join(".git");
        let mut folders: Vec<&Path> = survey.folders.keys().map(PathBuf::as_path).collect();
        if git.is_dir() {
            folders.push(&git);
        }
        let watch = match folders.len() {
            ..=MAX_WATCHED => OpenWatch::start(folders),
            _ => None,
        };
        Self {
            backend,
            watch,
            sightings: Mutex::default(),
        }
    }

    /// By the suites' names.
    pub fn finish(self) -> BTreeMap<String, Sighting> {
        (self.sightings.into_inner()).unwrap_or_else(PoisonError::into_inner)
    }

    fn observe<T>(
        &self,
        shares: &[Share<'_>],
        waits_for: BTreeSet<PathBuf>,
        run: impl FnOnce() -> T,
    ) -> T {
        let period = self
            .watch
            .as_ref()
            .map(|watch| (watch, watch.begin(waits_for)));
        let result = run();
        let opened = period.and_then(|(watch, period)| watch.end(period));
        let mut sightings = self
            .sightings
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        for (suite, tests) in shares {
            let sighting = Sighting {
                // One that has to be started a second time has died, and has not simply passed.
                is_whole: tests.is_none() && !sightings.contains_key(&suite.name),
                opened: opened.clone(),
            };
            sightings.insert(suite.name.clone(), sighting);
        }
        result
    }
}

impl Backend for Observed<'_> {
    fn build(
        &self,
        project: &Project,
        targets: &[Target],
        errors: ErrorForm,
        reporter: &dyn Reporter,
    ) -> Result<Build> {
        self.backend.build(project, targets, errors, reporter)
    }

    fn list(
        &self,
        suite: &Suite,
        timeout: Option<Duration>,
        reporter: &dyn Reporter,
    ) -> Vec<String> {
        self.backend.list(suite, timeout, reporter)
    }

    fn execute(&self, suite: &Suite, launch: Launch<'_>, reporter: &dyn Reporter) -> Execution {
        let run = || self.backend.execute(suite, launch, reporter);
        self.observe(&[(suite, launch.tests)], BTreeSet::new(), run)
    }

    fn execute_together(
        &self,
        shares: &[Share<'_>],
        runner: &Runner<'_>,
        output: Output,
    ) -> Vec<SuiteRun> {
        // Nextest first calls cargo, which opens every manifest. That is over when a test binary starts.
        let binaries = shares
            .iter()
            .filter_map(|(suite, _)| suite.executable.as_deref());
        let run = || self.backend.execute_together(shares, runner, output);
        self.observe(shares, binaries.map(resolved).collect(), run)
    }
}
