//! Builds and runs a version of the workspace: a [`Scenario`] goes in, an [`Observation`] comes out.
//!
//! The run itself is a scenario, and so is each experiment of `--diagnose`, `repro` and the gate.

mod base_tests;
mod compare;
mod diagnosis;
mod reproduce;
mod site;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::cargo::Project;
use crate::git::{Checkout, Repo, Tree};
use crate::model::{Ending, Failure, Observation, Target};
use crate::process::must_stop;
use crate::runner::{
    Backend, Event, Output, Reporter, RunOptions, Runner, Selection, Suite, annotate,
};
pub use base_tests::run_base_tests;
#[cfg(any(fuzzing, test))]
pub use diagnosis::probed_subjects;
pub use diagnosis::{DiagnoseOptions, Tested, diagnose};
pub use reproduce::{Fix, Reproducer};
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
    Sandbox(Slot, &'a Tree),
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

/// A checkout outside the repository, which is locked for as long as the lab lasts.
struct Sandbox {
    checkout: Checkout,
    /// What it holds now.
    contents: Option<(Tree, Site)>,
}

pub struct Lab<'a> {
    backend: &'a dyn Backend,
    reporter: &'a dyn Reporter,
    pub options: RunOptions,
    repo: Option<&'a Repo>,
    /// Where sandboxes are kept, if not in the usual place.
    cache: Option<PathBuf>,
    home: Site,
    sandboxes: BTreeMap<Slot, Sandbox>,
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
            home: Site::new(project),
            sandboxes: BTreeMap::new(),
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
        let built = self.build(scenario.place, &scenario.targets)?;
        let runner = self.runner();
        let mut runs = runner.run(&built.suites, &scenario.select, scenario.output);
        let workspace = self.project(scenario.place)?.workspace.clone();
        for (run, suite) in runs.iter_mut().zip(&built.suites) {
            annotate(run, suite, &workspace, &self.home.project.args);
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
        let rerun = self.home.project.args.command_line();
        let site = self.site(place)?;
        let mut built = site.build(targets, backend, reporter)?;
        for failure in built.errors.values_mut().flatten() {
            site.project.workspace.make_portable(failure);
            failure.rerun = Some(rerun.clone());
        }
        Ok(built)
    }

    /// The runner's names for the suite's tests, or none if it cannot tell.
    pub fn list<'s>(&self, suite: &'s Suite) -> &'s [String] {
        self.runner().list(suite)
    }

    /// Where the place's files are.
    pub fn project(&mut self, place: Place<'_>) -> Result<&Project> {
        Ok(&self.site(place)?.project)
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

    fn site(&mut self, place: Place<'_>) -> Result<&mut Site> {
        let Place::Sandbox(slot, tree) = place else {
            return Ok(&mut self.home);
        };
        // Two runs that took these locks in different orders would wait for each other.
        if slot == Slot::Base {
            self.sandbox(Slot::Work)?;
        }
        let home = self.home.project.clone();
        let Sandbox { checkout, contents } = self.sandbox(slot)?;
        let kept = contents.take().filter(|(held, _)| held == tree);
        let (_, site) = contents.insert(match kept {
            Some(kept) => kept,
            None => {
                checkout.sync(tree)?;
                let project = home.relocated(&|path| checkout.path_of(path), checkout.target_dir());
                (tree.clone(), Site::new(project))
            }
        });
        Ok(site)
    }

    fn sandbox(&mut self, slot: Slot) -> Result<&mut Sandbox> {
        use std::collections::btree_map::Entry::{Occupied, Vacant};
        let vacant = match self.sandboxes.entry(slot) {
            Occupied(sandbox) => return Ok(sandbox.into_mut()),
            Vacant(vacant) => vacant,
        };
        let name = match slot {
            Slot::Staged => "staged",
            Slot::Work => "work",
            Slot::Base => "base",
        };
        let repo = self.repo.context("a copy of the workspace needs git")?;
        let root = &self.home.project.workspace.root;
        Ok(vacant.insert(Sandbox {
            checkout: Checkout::open(self.cache.as_deref(), repo, root, name)?,
            contents: None,
        }))
    }
}
