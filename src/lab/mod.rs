//! Builds and runs a version of the workspace: a [`Scenario`] goes in, an [`Observation`] comes out.
//!
//! The run itself is a scenario, and so is each experiment of `--diagnose`, `repro` and the gate.

mod base_tests;
mod compare;
mod diagnosis;
mod reproduce;
mod sandbox;
mod site;
mod sources;
#[cfg(test)]
mod tests;

use std::collections::btree_map::Entry::Vacant;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Context, Result};
use globset::GlobSet;

use crate::cargo::Project;
use crate::git::{IgnoredFiles, Repo, Tree};
use crate::model::{Ending, Failure, Observation, Target};
use crate::process::must_stop;
use crate::runner::{
    Backend, Event, Output, Reporter, Rerun, RunOptions, Runner, Selection, Suite, annotate,
};
pub use base_tests::{failing_without_the_patch, run_base_tests};
#[cfg(any(fuzzing, test))]
pub use diagnosis::probed_subjects;
pub use diagnosis::{DiagnoseOptions, Origin, Tested, diagnose};
pub use reproduce::{Fix, Reproducer};
use sandbox::Sandbox;
pub use site::Built;
use site::Site;

/// Which sandbox to use. Each keeps its build from one run to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    Staged,
    Work,
    Base,
}

/// Which files are tested.
#[derive(Clone, Copy, Default)]
pub enum Place<'a> {
    /// The user's own, where they are.
    #[default]
    WorkingTree,
    Sandbox(Version<'a>),
}

#[derive(Clone, Copy)]
pub struct Version<'a> {
    slot: Slot,
    tree: &'a Tree,
    /// Whether it has the ignored files.
    is_whole: bool,
}

impl<'a> Place<'a> {
    pub fn sandbox(slot: Slot, tree: &'a Tree) -> Self {
        let is_whole = true;
        Self::Sandbox(Version {
            slot,
            tree,
            is_whole,
        })
    }

    fn without_ignored_files(slot: Slot, tree: &'a Tree) -> Self {
        let is_whole = false;
        Self::Sandbox(Version {
            slot,
            tree,
            is_whole,
        })
    }
}

/// One thing to try.
#[derive(Clone, Default)]
pub struct Scenario<'a> {
    /// What the user is told. The run itself has none.
    pub description: Option<String>,
    pub place: Place<'a>,
    /// With none, all that the user's arguments choose.
    pub targets: Vec<Target>,
    pub select: Selection,
    pub output: Output,
}

impl Scenario<'_> {
    /// The least that shows these failures again: their whole suites, or else only the build.
    fn narrowed_to<'f>(failures: impl Iterator<Item = &'f Failure>) -> (Vec<Target>, Selection) {
        let of_suites = failures.filter(|failure| failure.ending != Ending::BuildError);
        let targets: BTreeSet<_> = of_suites
            .flat_map(|it| Target::of_suite(&it.suite))
            .collect();
        let select = match targets.is_empty() {
            true => Selection::Only(BTreeSet::new()),
            false => Selection::All,
        };
        (targets.into_iter().collect(), select)
    }
}

pub struct Lab<'a> {
    backend: &'a dyn Backend,
    reporter: &'a dyn Reporter,
    pub options: RunOptions,
    repo: Option<&'a Repo>,
    /// Where sandboxes are kept, if not in the usual place.
    cache: Option<PathBuf>,
    /// The ignored paths that are not copied, but linked to.
    pub shared: GlobSet,
    /// The commit that is tested in place of the index, if one is.
    pub commit: Option<String>,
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
        let mut built = self.build(scenario.place, &scenario.targets)?;
        let workspace = self.project(scenario.place)?.workspace.clone();
        if let Some(sandbox) = self.sandbox_at(scenario.place) {
            sandbox.admit(&mut built.suites);
        }
        let runner = self.runner();
        let mut runs = runner.run(&built.suites, &scenario.select, scenario.output);
        for (run, suite) in runs.iter_mut().zip(&built.suites) {
            annotate(run, suite, &workspace.root, &self.rerun(scenario.place));
            (run.failures_mut()).for_each(|failure| self.make_portable(failure, scenario.place));
        }
        Ok(Observation {
            build_errors: built.errors,
            suites: runs,
            was_stopped: must_stop(),
        })
    }

    /// With no targets, all that the user's arguments choose.
    pub fn build(&mut self, place: Place<'_>, targets: &[Target]) -> Result<Built> {
        let (backend, reporter) = (self.backend, self.reporter);
        let rerun = self.rerun(place);
        let mut built = self.site(place)?.build(targets, backend, reporter)?;
        if let Some(sandbox) = self.sandbox_at(place).filter(|_| built.is_new) {
            sandbox.keep_changes()?;
            self.builds += 1;
        }
        for failure in built.errors.values_mut().flatten() {
            self.make_portable(failure, place);
            failure.rerun = Some(rerun.command(failure, &rerun.args));
        }
        Ok(built)
    }

    /// Takes the ignored files as they are at the first call, which should be before any test runs.
    pub fn ignored_files(&mut self) -> Result<&IgnoredFiles> {
        let repo = self.repo()?;
        let read = || repo.ignored_files(&repo.working_tree()?, &self.shared);
        let ignored = self.ignored.take().map_or_else(read, Ok)?;
        Ok(self.ignored.insert(ignored))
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
        Rerun {
            args: self.home.project.args.clone(),
            version: matches!(place, Place::Sandbox(it) if it.slot == Slot::Staged).then(|| {
                (self.commit.as_ref()).map_or("--staged".to_owned(), |it| format!("--commit={it}"))
            }),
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
            let file = failure.error.location.as_mut().map(|it| &mut it.file);
            for text in file
                .into_iter()
                .chain([&mut failure.error.message, &mut failure.output])
            {
                *text = sandbox.as_at_home(text);
            }
        }
        self.home.project.workspace.make_portable(failure);
    }

    fn repo(&self) -> Result<&'a Repo> {
        self.repo.context("a copy of the workspace needs git")
    }

    fn site(&mut self, place: Place<'_>) -> Result<&mut Site> {
        let Place::Sandbox(version) = place else {
            return Ok(&mut self.home);
        };
        self.home.project.args.refuse_prebuilt("this command")?;
        self.ignored_files()?;
        let (repo, home) = (self.repo()?, &self.home.project);
        // Two runs that took these locks in different orders would wait for each other.
        let first = (version.slot == Slot::Base).then_some(Slot::Work);
        for slot in first.into_iter().chain([version.slot]) {
            if let Vacant(vacant) = self.sandboxes.entry(slot) {
                vacant.insert(Sandbox::open(
                    self.cache.as_deref(),
                    repo,
                    &self.home,
                    slot,
                    self.reporter,
                )?);
            }
        }
        let ready = self
            .sandboxes
            .get_mut(&version.slot)
            .zip(self.ignored.as_ref());
        let (sandbox, ignored) = ready.context("the copy is not open")?;
        sandbox.enter(version, ignored, home)
    }

    /// The place's sandbox, if it has been entered.
    fn sandbox_at(&mut self, place: Place<'_>) -> Option<&mut Sandbox> {
        match place {
            Place::Sandbox(version) => self.sandboxes.get_mut(&version.slot),
            Place::WorkingTree => None,
        }
    }
}
