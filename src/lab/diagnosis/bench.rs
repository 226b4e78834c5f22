//! Makes the trials that the search for a culprit asks for, and builds no version twice for one question.

use std::collections::HashMap;

use anyhow::Result;

use super::base::failure_in;
use super::phase_log::PhaseLog;
use super::request::Tested;
use super::subject::{Fate, NarrowRuns, Subject};
use crate::culprit::{Bench, History, PHASE, Search, Sighting, Test};
use crate::diagnose::{self, Versions};
use crate::git::Tree;
use crate::lab::compare::seen;
use crate::lab::{Lab, Place, Purpose, Scenario, Slot};
use crate::model::{Cause, CompileError, Observation, Target};
use crate::process::must_stop;
use crate::runner::{Event, Output};

pub struct LabBench<'a, 'l> {
    lab: &'a mut Lab<'l>,
    tested: &'a Tested<'a>,
    narrow_runs: &'a NarrowRuns,
    runs: HashMap<Trial, Vec<Observation>>,
}

/// What was run. Tests that have the same trial share its runs.
#[derive(PartialEq, Eq, Hash)]
struct Trial {
    /// The digest of its files.
    tree: String,
    /// With none, all that the user's arguments choose.
    targets: Vec<Target>,
    /// With `None`, the whole of each suite is run.
    narrow: Option<Fate>,
}

impl Trial {
    /// The tests that the control in a copy had, in the failing target alone.
    fn of(test: Test<'_>, files: &Tree) -> Self {
        let mut trial = Self {
            tree: files.digest(),
            targets: Vec::new(),
            narrow: None,
        };
        if !test.facts.needs_all_targets {
            trial.targets = Scenario::targets_of([test.failure]);
        }
        if test.facts.has_a_name && test.facts.fails_narrowly() {
            trial.narrow = Some(Fate::of(test.facts.ending));
        }
        trial
    }
}

impl<'a, 'l> LabBench<'a, 'l> {
    pub fn new(lab: &'a mut Lab<'l>, tested: &'a Tested<'a>, narrow_runs: &'a NarrowRuns) -> Self {
        Self {
            lab,
            tested,
            narrow_runs,
            runs: HashMap::new(),
        }
    }

    /// Gives each subject that is worth a search its outcome.
    pub fn search(
        &mut self,
        versions: &Versions<Tree>,
        subjects: &mut [Subject<'_>],
        log: &mut PhaseLog,
    ) -> Result<()> {
        let mut subjects: Vec<&mut Subject<'_>> = subjects.iter_mut().collect();
        subjects.retain(|subject| diagnose::is_worth_a_search(&subject.facts));
        let (Ok(origin), false) = (&self.tested.origin, subjects.is_empty()) else {
            return Ok(());
        };
        let base = &versions.base.commit;
        let head = origin.head.as_ref().unwrap_or(base);
        let commits = origin.repo.commits_between(base, head)?;
        let files_of = |commit: &str| origin.repo.tree_at(commit);
        let history = History::new(versions, commits, head, &files_of)?;
        let compiled = self.lab.compiled(self.tested.place)?;

        let mut search = Search::new(&history, &compiled);
        for subject in subjects {
            let test = Test {
                name: &subject.case.name,
                failure: &subject.case.failure,
                facts: &subject.facts,
            };
            subject.outcome = search.explain(test, self);
            subject.facts.change.guilty = subject.outcome.guilty.clone();
            match &subject.outcome.trouble {
                Some(trouble) => log.skip(PHASE, trouble),
                None => log.complete(PHASE),
            }
        }
        Ok(())
    }
}

impl Bench<Tree> for LabBench<'_, '_> {
    fn sightings(&self, test: Test<'_>, files: &Tree) -> Vec<Sighting> {
        let mut sightings = Vec::new();
        for run in self.runs.get(&Trial::of(test, files)).into_iter().flatten() {
            sightings.push(Sighting {
                seen: seen(test.failure, run),
                failure: failure_in(test.failure, run).cloned(),
                build_errors: build_errors(run),
            });
        }
        sightings
    }

    fn run(&mut self, test: Test<'_>, files: &Tree, what: &str) -> Result<()> {
        if must_stop() {
            return Ok(());
        }
        let trial = Trial::of(test, files);
        let select = match trial.narrow {
            Some(fate) => self.narrow_runs.with(fate),
            None => self.tested.select,
        };
        self.lab.reporter.report(Event::Trial(what));
        let observation = self.lab.run(&Scenario {
            purpose: Purpose::Trial,
            place: Place::sandbox(Slot::Work, files),
            targets: trial.targets.clone(),
            select: select.clone(),
            output: Output::Named,
            ..Scenario::default()
        })?;
        if !observation.was_stopped {
            self.runs.entry(trial).or_default().push(observation);
        }
        Ok(())
    }

    fn must_stop(&self) -> bool {
        must_stop()
    }

    /// The search may take minutes, and seldom changes a cause that is known, so the user is told that now.
    fn begin_search(&mut self, test: Test<'_>) {
        let known = match diagnose::diagnose(test.facts).cause {
            cause @ (Cause::ProductBug | Cause::TestBug) => Some(cause),
            _ => None,
        };
        if !must_stop() {
            self.lab.reporter.report(Event::Searching(test.name, known));
        }
    }
}

/// The compiler's errors, or else cargo's own, as for a bad manifest or a build script that fails.
fn build_errors(run: &Observation) -> Vec<CompileError> {
    if run.build_errors.is_empty() {
        return Vec::new();
    }
    if !run.compile_errors.is_empty() {
        return run.compile_errors.clone();
    }
    let mut errors = Vec::new();
    for failure in run.build_errors.values().flatten() {
        errors.push(CompileError {
            message: failure.error.message.clone(),
            places: failure.error.location.iter().cloned().collect(),
            rendered: failure.output.clone(),
        });
    }
    errors
}
