//! Builds and runs a version of the workspace: a [`Scenario`] goes in, an [`Observation`] comes out.
//!
//! The run itself is a scenario, and so is each experiment of `--diagnose`, `repro` and the gate.

mod base_tests;
mod building;
mod compare;
mod diagnosis;
mod filters;
mod find;
mod flake;
mod leaks;
mod lending;
mod narrowing;
mod passes;
mod renamed;
mod reproduce;
mod rounds;
mod sandbox;
mod scenario;
mod site;
mod sources;
mod stops;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use globset::GlobSet;

use crate::cargo::Project;
use crate::copy::IgnoredFiles;
use crate::git::Repo;
use crate::model::{Failure, Observation, SuiteRun};
use crate::process::{must_stop, resolved};
use crate::runner::{
    Backend, ErrorForm, Event, Reporter, Rerun, RunOptions, Runner, Suite, annotate,
};
pub use base_tests::{failing_without_the_patch, run_base_tests};
#[cfg(any(fuzzing, test))]
pub use diagnosis::probed_subjects;
pub use diagnosis::{DiagnoseOptions, Origin, Tested, diagnose};
pub use filters::RequiredFilter;
pub use find::Found;
pub use flake::{Rig, where_stuck};
use leaks::Leaks;
use narrowing::Narrowing;
pub use passes::PassBook;
use passes::{Identity, Scope, Sitting};
pub use reproduce::{Fix, Reproducer};
use sandbox::Sandbox;
pub use scenario::{Place, Purpose, Scenario, Slot};
use site::Site;
use stops::Stops;

pub struct Lab<'a> {
    backend: &'a dyn Backend,
    reporter: &'a dyn Reporter,
    pub options: RunOptions,
    repo: Option<&'a Repo>,
    /// Where sandboxes are kept, if not in the usual place.
    cache: Option<PathBuf>,
    /// The ignored paths and the neighbours that are not copied, but linked to.
    pub shared: GlobSet,
    /// The commit that is tested in place of the index, if one is.
    pub commit: Option<String>,
    pub leaks: Leaks,
    /// The user's own run is an error unless each matches a test.
    pub required_filters: &'a [RequiredFilter],
    /// With one, the user's own runs are observed for the record of passes.
    pub book: Option<PassBook>,
    /// The doctests that experiments follow, whatever they are called in each version.
    examples: renamed::Examples,
    narrowing: Narrowing,
    /// It is kept while the time-out is not one that the user chose.
    stops: Option<Stops>,
    ignored: Option<IgnoredFiles>,
    home: Site,
    sandboxes: BTreeMap<Slot, Sandbox>,
    /// How often cargo was called in a sandbox.
    builds: u32,
}

impl<'a> Lab<'a> {
    /// Without a repository there are no sandboxes.
    pub fn new(
        backend: &'a dyn Backend,
        reporter: &'a dyn Reporter,
        project: Project,
        repo: Option<&'a Repo>,
    ) -> Self {
        Self {
            backend,
            reporter,
            options: RunOptions::default(),
            repo,
            cache: None,
            shared: GlobSet::empty(),
            commit: None,
            leaks: Leaks::default(),
            required_filters: &[],
            book: None,
            examples: Default::default(),
            narrowing: Narrowing::default(),
            stops: None,
            ignored: None,
            home: Site::new(project),
            sandboxes: BTreeMap::new(),
            builds: 0,
        }
    }

    /// Builds what is not built yet, so a repeat costs only the tests.
    pub fn run(&mut self, scenario: &Scenario<'_>) -> Result<Observation> {
        if must_stop() {
            let was_stopped = true;
            return Ok(Observation {
                was_stopped,
                ..Observation::default()
            });
        }
        if let Some(description) = &scenario.description {
            self.announce(description);
        }
        let _span = scenario.span().entered();
        let errors = match scenario.purpose {
            Purpose::Trial => ErrorForm::Typed,
            Purpose::Run | Purpose::Experiment => ErrorForm::Rendered,
        };
        let mut built = self.build_with(scenario.place, &scenario.targets, errors)?;
        for suite in &mut built.suites {
            suite.impose(&scenario.conditions);
        }
        let workspace = self.project(scenario.place)?.workspace.clone();
        self.leaks.before_tests(scenario.purpose);
        let mut runs = self.run_suites(scenario, &mut built.suites)?;
        for (run, suite) in runs.iter_mut().zip(&built.suites) {
            annotate(run, suite, &workspace.root, &self.rerun(scenario.place));
            for failure in run.failures_mut() {
                self.make_portable(failure, scenario.place);
            }
        }
        if let (Some(stops), Place::WorkingTree) = (&mut self.stops, scenario.place) {
            stops.add_from(&runs, self.reporter);
        }
        let observation = Observation {
            build_errors: built.errors,
            compile_errors: built.compile_errors,
            suites: runs,
            was_stopped: must_stop(),
            rounds: None,
        };
        self.leaks
            .after_tests(scenario.purpose, scenario.place, &observation);
        if let Some(sandbox) = self.sandbox_at(scenario.place) {
            sandbox.checkout.note_missed();
        }
        if scenario.purpose == Purpose::Run {
            for required in self.required_filters {
                required.check(&observation, &built.suites, self.runner())?;
            }
        }
        Ok(observation)
    }

    fn run_suites(
        &mut self,
        scenario: &Scenario<'_>,
        suites: &mut [Suite],
    ) -> Result<Vec<SuiteRun>> {
        let is_recorded = scenario.purpose == Purpose::Run && self.book.is_some();
        let site = self.site(scenario.place)?;
        let (parts, workspace) = (site.parts.clone(), site.project.workspace.clone());
        let mut identities = Vec::new();
        if is_recorded {
            identities.extend(
                suites
                    .iter()
                    .map(|suite| Identity::of(suite, &site.project, &parts)),
            );
        }
        let mut root = self
            .repo
            .map_or(resolved(&workspace.root), |repo| repo.root().to_owned());
        if let Some(sandbox) = self.sandbox_at(scenario.place) {
            sandbox.admit(suites);
            root = sandbox.root();
        }
        let options = RunOptions {
            timeout: scenario
                .timeout
                .into_iter()
                .chain(self.options.timeout)
                .min(),
            ..self.options.clone()
        };
        let runner = Runner {
            options: &options,
            ..self.runner()
        };
        let book = match &self.book {
            Some(book) if is_recorded && !suites.is_empty() => book,
            _ => {
                let renamings = self.examples.renamed_in(suites, runner, &workspace.root);
                let select = renamings.widen(&scenario.select);
                let mut runs = runner.run(suites, &select, scenario.output);
                renamings.undo(&mut runs);
                return Ok(runs);
            }
        };
        let scope = Scope {
            root,
            target_dir: workspace.target_dir,
            parts: &parts,
            repo: self.repo,
            store: &book.store,
            roles: &book.roles,
        };
        let sitting = Sitting {
            book,
            scope: &scope,
            runner,
            scenario,
            suites,
            identities: &identities,
        };
        let (runs, findings) = sitting.run();
        if let Some(book) = &mut self.book {
            book.enter(findings);
        }
        Ok(runs)
    }

    /// Takes the ignored files as they are at the first call, which should be before any test runs.
    pub fn ignored_files(&mut self) -> Result<&IgnoredFiles> {
        let repo = self.repo()?;
        let read = || IgnoredFiles::read(repo, &self.shared);
        let ignored = self.ignored.take().map_or_else(read, Ok)?;
        Ok(self.ignored.insert(ignored))
    }

    /// What the version that was last run there needs from outside the repository, and lacked.
    pub fn shortfall(&mut self, place: Place<'_>) -> Option<String> {
        self.sandbox_at(place)?.checkout.shortfall()
    }

    /// The runner's names for the suite's tests, or none if it cannot tell.
    pub fn list<'s>(&self, suite: &'s Suite) -> &'s [String] {
        self.runner().list(suite)
    }

    /// Where the place's files are.
    pub fn project(&mut self, place: Place<'_>) -> Result<&Project> {
        Ok(&self.site(place)?.project)
    }

    fn rerun(&self, place: Place<'_>) -> Rerun {
        let is_the_users_version = matches!(place, Place::Sandbox(Slot::Staged | Slot::Commit, _));
        let version = match &self.commit {
            _ if !is_the_users_version => None,
            Some(commit) => Some(format!("--commit={commit}")),
            None => Some("--staged".to_owned()),
        };
        Rerun {
            args: self.home.project.args.clone(),
            version,
            timeout: self.options.timeout,
        }
    }

    fn announce(&self, experiment: &str) {
        if !must_stop() {
            self.reporter.report(Event::Experiment(experiment));
        }
    }

    fn runner(&self) -> Runner<'_> {
        Runner {
            backend: self.backend,
            options: &self.options,
            reporter: self.reporter,
        }
    }

    /// Lets a failure be compared with one in another place, or on another machine.
    fn make_portable(&mut self, failure: &mut Failure, place: Place<'_>) {
        if let Some(sandbox) = self.sandbox_at(place) {
            if let Some(location) = &mut failure.error.location {
                location.file = sandbox.as_at_home(&location.file);
            }
            failure.error.message = sandbox.as_at_home(&failure.error.message);
            failure.output = sandbox.as_at_home(&failure.output);
        }
        self.home.project.workspace.make_portable(failure);
    }

    fn repo(&self) -> Result<&'a Repo> {
        self.repo.context("a copy of the workspace needs git")
    }

    fn site(&mut self, place: Place<'_>) -> Result<&mut Site> {
        let Place::Sandbox(slot, version) = place else {
            return Ok(&mut self.home);
        };
        self.home.project.args.refuse_prebuilt("this command")?;
        self.ignored_files()?;
        // Two runs that took these locks in different orders would wait for each other.
        if slot == Slot::Base {
            self.open(Slot::Work)?;
        }
        self.open(slot)?;
        let ready = self.sandboxes.get_mut(&slot).zip(self.ignored.as_ref());
        let (sandbox, ignored) = ready.context("the copy is not open")?;
        sandbox.enter(version, ignored, &self.home.project)
    }

    fn open(&mut self, slot: Slot) -> Result<()> {
        if !self.sandboxes.contains_key(&slot) {
            let sandbox = Sandbox::open(
                self.cache.as_deref(),
                self.repo()?,
                &self.home.project,
                slot,
                self.reporter,
            )?;
            self.sandboxes.insert(slot, sandbox);
        }
        Ok(())
    }

    /// The place's sandbox, if it has been entered.
    fn sandbox_at(&mut self, place: Place<'_>) -> Option<&mut Sandbox> {
        match place {
            Place::Sandbox(slot, _) => self.sandboxes.get_mut(&slot),
            Place::WorkingTree => None,
        }
    }
}
