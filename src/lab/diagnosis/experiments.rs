//! Turns each experiment into scenarios, and what is observed into facts.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow};

use super::base::{compare_statements, failure_in, note_sources, seen_at_base};
use super::interference::narrow;
use super::output::note_output;
use super::versions::Versions;
use super::{DiagnoseOptions, Subject};
use crate::diagnose::{Experiment, Hint, Scope, Step};
use crate::lab::compare::seen;
use crate::lab::{Lab, Place, Scenario, Slot};
use crate::model::{Ending, Failure, NotRun, Observation, Seen, TestId};
use crate::process;
use crate::runner::{Output, Selection};
use crate::text::count;

pub struct Experiments<'a, 'l> {
    pub lab: &'a mut Lab<'l>,
    pub options: &'a DiagnoseOptions<'a>,
    /// Where the run was made, and of which tests.
    pub place: Place<'a>,
    pub select: &'a Selection,
    /// Each test that failed, and how.
    pub failing: &'a [(TestId, Ending)],
    /// The error says why there is nothing to compare with.
    pub versions: &'a Result<Versions, String>,
    pub account: &'a mut Account,
    /// Whether copies build and run all that the run did, and not only the suites that failed.
    pub has_all_targets: bool,
}

/// Which experiments gave results, and why others gave none.
#[derive(Default)]
pub struct Account {
    pub completed: Vec<String>,
    pub not_run: Vec<NotRun>,
    /// What the user was last told, which is not said again for each repeat.
    announced: String,
}

impl<'a> Experiments<'a, '_> {
    /// Gives every member a result, if only that there is none.
    pub fn make(&mut self, step: &Step, mut members: Vec<&mut Subject<'_>>) {
        let experiment = step.experiment;
        let results = match experiment {
            Experiment::Alone | Experiment::Interferers => self.one_by_one(experiment, &members),
            Experiment::Interference => self.search(&mut members),
            Experiment::Statement => {
                self.announce("at which statement each version fails".to_owned());
                (self.versions()).and_then(|it| compare_statements(self.lab, it, &members))
            }
            _ => return self.together(step, members),
        };
        self.record(step, members, results);
    }

    fn together(&mut self, step: &Step, mut members: Vec<&mut Subject<'_>>) {
        let experiment = step.experiment;
        if let Some(tried) = self
            .versions()
            .ok()
            .and_then(|it| it.tried_already(experiment))
        {
            for subject in members.extract_if(.., |it| !it.facts.series(experiment).was_tried()) {
                *subject.facts.series_mut(experiment) = subject.facts.series(tried).clone();
                self.account.complete(experiment.id(false));
            }
        }
        // A build that fails would hide the suites' results, and a hang would slow the others' repeats.
        let batch = |ending| match (ending, step.scope) {
            (Ending::BuildError, _) => 0,
            (Ending::Failed, _) | (_, Scope::Suite) => 1,
            _ => 2,
        };
        while let Some(kind) = members.first().map(|it| batch(it.facts.ending)) {
            let mut members =
                Vec::from_iter(members.extract_if(.., |it| batch(it.facts.ending) == kind));
            let (mut targets, none) =
                Scenario::narrowed_to(members.iter().map(|it| &it.case.failure));
            // Always the same tests, so that a result that varies is not the doing of their company.
            let failing = self
                .failing
                .iter()
                .filter(|(_, ending)| batch(*ending) == kind);
            let select = match step.scope {
                _ if targets.is_empty() => none,
                Scope::Suite => self.select.clone(),
                Scope::Narrow => Selection::Only(failing.map(|(id, _)| id.clone()).collect()),
            };
            if experiment == Experiment::WholeBase || self.has_all_targets {
                targets.clear();
            }
            let is_a_repeat = members
                .iter()
                .all(|it| it.facts.series(experiment).was_tried());
            let results = self.place_of(experiment, is_a_repeat).and_then(|place| {
                let observation = self.lab.run(&Scenario {
                    place,
                    targets,
                    select,
                    output: Output::Named,
                    ..Scenario::default()
                })?;
                if experiment == Experiment::Base && !is_a_repeat {
                    self.note_base(&observation, &mut members)?;
                }
                for subject in members
                    .iter_mut()
                    .filter(|_| experiment == Experiment::Base)
                {
                    let failure = failure_in(&subject.case.failure, &observation);
                    subject.failure_at_base = subject.failure_at_base.take().or(failure.cloned());
                }
                let mut results = Vec::new();
                for subject in &mut members {
                    let seen = self.judge(experiment, subject, &observation);
                    if self.options.plan.may_allow {
                        note_output(subject, step, &observation, &seen);
                    }
                    results.push(seen);
                }
                Ok(results)
            });
            self.record(step, members, results);
        }
    }

    fn versions(&self) -> Result<&'a Versions> {
        self.versions.as_ref().map_err(|reason| anyhow!("{reason}"))
    }

    /// Also says what is about to be tried.
    fn place_of(&mut self, experiment: Experiment, is_a_repeat: bool) -> Result<Place<'a>> {
        if experiment == Experiment::Again {
            self.announce("the failing tests again".to_owned());
            return Ok(self.place);
        }
        let versions = self.versions()?;
        let (base, tree) = (&versions.base.name, versions.tree(experiment));
        let at_work = |what: &str| (Place::sandbox(Slot::Work, tree), what.to_owned());
        let (place, what) = match experiment {
            Experiment::Base => (Place::sandbox(Slot::Base, tree), base.clone()),
            Experiment::WholeBase => (
                Place::sandbox(Slot::Base, tree),
                format!("{base} with every target"),
            ),
            Experiment::CleanBase => (
                Place::without_ignored_files(Slot::Base, tree),
                format!("{base} without the ignored files"),
            ),
            Experiment::OldTestsOnNewCode => at_work("the old tests on the new code"),
            Experiment::NewTestsOnOldCode => at_work("the new tests on the old code"),
            _ => at_work("a copy of the working tree"),
        };
        self.announce(if is_a_repeat { what + " again" } else { what });
        Ok(place)
    }

    fn note_base(
        &mut self,
        observation: &Observation,
        members: &mut [&mut Subject<'_>],
    ) -> Result<()> {
        let versions = self.versions()?;
        let mut has_failed = false;
        for subject in members.iter_mut() {
            let known = &subject.case.failure;
            has_failed |= !seen(known, observation).passed() || subject.facts.is_flaky();
            if let Some(run) = failure_in(known, observation).and(observation.suite(&known.suite)) {
                subject.facts.change.passed_there_before =
                    (self.options.passed_before)(&versions.base, run, &subject.case.id);
            }
        }
        match has_failed {
            true => note_sources(self.lab, &versions.at_base, members),
            false => Ok(()),
        }
    }

    fn one_by_one(
        &mut self,
        experiment: Experiment,
        members: &[&mut Subject<'_>],
    ) -> Result<Vec<Seen>> {
        let is_alone = experiment == Experiment::Alone;
        let how = if is_alone {
            "alone"
        } else {
            "beside what interferes"
        };
        self.announce(format!("{} {how}", count(members.len(), "test")));
        let run = |subject: &&mut Subject<'_>| {
            let others = subject.facts.interferers.iter().filter(|_| !is_alone);
            self.beside(subject, &Vec::from_iter(others.map(String::as_str)))
        };
        members.iter().map(run).collect()
    }

    fn search(&mut self, members: &mut [&mut Subject<'_>]) -> Result<Vec<Seen>> {
        self.announce("which test interferes".to_owned());
        let mut known: Vec<String> = Vec::new();
        for subject in members.iter_mut() {
            let (failure, facts) = (&subject.case.failure, &subject.facts);
            let others = match subject.suite {
                _ if facts.hint == Hint::Poisoned && !facts.first_failures.is_empty() => {
                    &facts.first_failures
                }
                Some(suite) => self.lab.list(suite),
                None => &[],
            };
            let others = others.iter().map(String::as_str);
            let others = Vec::from_iter(others.filter(|&it| Some(it) != failure.test.as_deref()));
            let mut fails_with =
                |others: &[&str]| self.beside(subject, others).is_ok_and(|it| it.failed());
            // One test usually upsets many, so the last answer is tried first.
            let last: Vec<_> = known.iter().map(String::as_str).collect();
            if last.is_empty() || !last.iter().all(|it| others.contains(it)) || !fails_with(&last) {
                let found = narrow(&others, &mut fails_with);
                known = found.into_iter().map(str::to_owned).collect();
            }
            anyhow::ensure!(!process::must_stop(), "it was stopped");
            subject.facts.interferers.clone_from(&known);
        }
        Ok(vec![Seen::Passed; members.len()])
    }

    /// Runs the test with only these others of its suite, on the files that were tested.
    fn beside(&mut self, subject: &Subject<'_>, others: &[&str]) -> Result<Seen> {
        let failure: &Failure = &subject.case.failure;
        let others = (others.iter()).map(|test| TestId::new(&failure.suite, Some(test)));
        let place = match subject.facts.tree_has_changed {
            true => Place::sandbox(Slot::Work, &self.versions()?.working),
            false => self.place,
        };
        let observation = self.lab.run(&Scenario {
            place,
            targets: Scenario::narrowed_to([failure].into_iter()).0,
            select: Selection::Only(BTreeSet::from_iter(others.chain([failure.id()]))),
            output: Output::Named,
            ..Scenario::default()
        })?;
        Ok(seen(failure, &observation))
    }

    fn judge(
        &self,
        experiment: Experiment,
        subject: &Subject<'_>,
        observation: &Observation,
    ) -> Seen {
        use Experiment::{Base, CleanBase, WholeBase};
        let (Base | WholeBase | CleanBase, Ok(versions)) = (experiment, self.versions) else {
            return seen(&subject.case.failure, observation);
        };
        match seen_at_base(subject, observation, versions) {
            // It may well need those files to build.
            Seen::NoResult(_) if experiment == CleanBase && !observation.was_stopped => {
                Seen::Absent
            }
            seen => seen,
        }
    }

    fn announce(&mut self, what: String) {
        if self.account.announced != what {
            self.lab.announce(&what);
            self.account.announced = what;
        }
    }

    fn record(&mut self, step: &Step, members: Vec<&mut Subject<'_>>, results: Result<Vec<Seen>>) {
        let none = |error| vec![Seen::NoResult(format!("{error:#}")); members.len()];
        let results = results.unwrap_or_else(none);
        for (subject, seen) in members.into_iter().zip(results) {
            let series = subject.facts.series_mut(step.experiment);
            let phase = step.experiment.id(series.was_tried());
            match &seen {
                // The whole suite is run in its place.
                Seen::NoResult(_) if step.scope == Scope::Narrow => {}
                Seen::NoResult(reason) => self.account.skip(phase, reason),
                _ => self.account.complete(phase),
            }
            series.add(step.scope, seen);
        }
    }
}

impl Account {
    pub fn complete(&mut self, phase: &str) {
        if !self.completed.iter().any(|it| it == phase) {
            self.completed.push(phase.to_owned());
        }
    }

    pub fn skip(&mut self, phase: &str, reason: &str) {
        let reason = match reason {
            _ if process::interrupted() => "the run was interrupted",
            _ if process::must_stop() => "--budget was used up",
            reason => reason,
        };
        let not_run = NotRun {
            phase: phase.to_owned(),
            reason: reason.to_owned(),
        };
        if !self.not_run.contains(&not_run) {
            self.not_run.push(not_run);
        }
    }
}
