//! Turns each experiment into scenarios, and what is observed into facts.

use anyhow::{Result, anyhow};

use super::Subject;
use super::interference::narrow;
use super::versions::Versions;
use crate::diagnose::{Experiment, Hint};
use crate::lab::compare::seen;
use crate::lab::{Lab, Place, Scenario, Slot};
use crate::model::{Failure, Match, NotRun, Observation, Seen, TestId};
use crate::process;
use crate::runner::{Output, Selection};
use crate::text::count;

pub struct Experiments<'a, 'l> {
    pub lab: &'a mut Lab<'l>,
    /// Where the run was made, and of which tests.
    pub place: Place<'a>,
    pub select: &'a Selection,
    /// The error says why there is nothing to compare with.
    pub versions: &'a Result<Versions, String>,
    pub completed: Vec<Experiment>,
    pub not_run: Vec<NotRun>,
}

impl<'a> Experiments<'a, '_> {
    /// Gives every member a result, if only that there is none.
    pub fn make(&mut self, experiment: Experiment, members: Vec<&mut Subject<'_>>) {
        match experiment {
            Experiment::Alone => self.alone(members),
            Experiment::Interference => self.interference(members),
            _ => self.with_their_suites(experiment, members),
        }
    }

    fn with_their_suites(&mut self, experiment: Experiment, members: Vec<&mut Subject<'_>>) {
        if let Ok(versions) = self.versions
            && let Some(tried) = versions.tried_already(experiment)
        {
            for subject in members {
                self.record(experiment, subject, subject.facts.seen(tried).clone());
            }
            return;
        }
        // A build that fails would hide the results of the suites.
        let (built, unbuilt) = members
            .into_iter()
            .partition::<Vec<_>, _>(|it| it.suite.is_some());
        for members in [built, unbuilt].into_iter().filter(|it| !it.is_empty()) {
            let (targets, select) =
                Scenario::narrowed_to(members.iter().map(|it| &it.case.failure));
            let select = if targets.is_empty() {
                select
            } else {
                self.select.clone()
            };
            let observation = self.place_of(experiment).and_then(|(place, description)| {
                self.lab.run(&Scenario {
                    description: Some(description),
                    place,
                    targets,
                    select,
                    output: Output::Named,
                })
            });
            for subject in members {
                let seen = match (&observation, experiment) {
                    (Err(error), _) => Seen::NoResult(format!("{error:#}")),
                    (Ok(it), Experiment::Base | Experiment::BaseAgain) => seen_at_base(subject, it),
                    (Ok(it), _) => seen(&subject.case.failure, it),
                };
                self.record(experiment, subject, seen);
            }
        }
    }

    fn place_of(&self, experiment: Experiment) -> Result<(Place<'a>, String)> {
        if experiment == Experiment::Again {
            return Ok((self.place, "the failing suites again".to_owned()));
        }
        let versions = self
            .versions
            .as_ref()
            .map_err(|reason| anyhow!("{reason}"))?;
        let base = &versions.base.name;
        let (slot, description) = match experiment {
            Experiment::Base => (Slot::Base, base.clone()),
            Experiment::BaseAgain => (Slot::Base, format!("{base} again")),
            Experiment::OldTestsOnNewCode => (Slot::Work, "the old tests on the new code".into()),
            Experiment::NewTestsOnOldCode => (Slot::Work, "the new tests on the old code".into()),
            _ => (Slot::Work, "a copy of the working tree".into()),
        };
        Ok((Place::Sandbox(slot, versions.tree(experiment)), description))
    }

    fn alone(&mut self, members: Vec<&mut Subject<'_>>) {
        (self.lab).announce(&format!("{} alone", count(members.len(), "test")));
        for subject in members {
            let seen = self.beside(&subject.case.failure, &[]);
            self.record(Experiment::Alone, subject, seen);
        }
    }

    fn interference(&mut self, members: Vec<&mut Subject<'_>>) {
        self.lab.announce("which test interferes");
        let mut known: Vec<String> = Vec::new();
        for subject in members {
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
            let mut fails_with = |others: &[&str]| self.beside(failure, others).failed();
            // One test usually upsets many, so the last answer is tried first.
            let last: Vec<_> = known.iter().map(String::as_str).collect();
            if last.is_empty() || !last.iter().all(|it| others.contains(it)) || !fails_with(&last) {
                let found = narrow(&others, &mut fails_with);
                known = found.into_iter().map(str::to_owned).collect();
            }
            subject.facts.interferers.clone_from(&known);
            let seen = match process::must_stop() {
                true => Seen::NoResult(String::new()),
                false => Seen::Passed,
            };
            self.record(Experiment::Interference, subject, seen);
        }
    }

    /// Runs the test with only these others of its suite.
    fn beside(&mut self, failure: &Failure, others: &[&str]) -> Seen {
        let others = (others.iter()).map(|test| TestId::new(&failure.suite, Some(test)));
        let observation = self.lab.run(&Scenario {
            place: self.place,
            targets: Scenario::narrowed_to([failure].into_iter()).0,
            select: Selection::Only(others.chain([failure.id()]).collect()),
            output: Output::Named,
            ..Scenario::default()
        });
        match observation {
            Ok(observation) => seen(failure, &observation),
            Err(error) => Seen::NoResult(format!("{error:#}")),
        }
    }

    /// Also keeps account of which experiments gave results, and why others gave none.
    fn record(&mut self, experiment: Experiment, subject: &mut Subject<'_>, seen: Seen) {
        match &seen {
            Seen::NoResult(reason) => {
                let reason = match reason {
                    _ if process::interrupted() => "the run was interrupted",
                    _ if process::must_stop() => "--budget was used up",
                    reason => reason,
                };
                let not_run = NotRun {
                    phase: experiment.id().to_owned(),
                    reason: reason.to_owned(),
                };
                if !self.not_run.contains(&not_run) {
                    self.not_run.push(not_run);
                }
            }
            _ if self.completed.contains(&experiment) => {}
            _ => self.completed.push(experiment),
        }
        subject.facts.record(experiment, seen);
    }
}

/// One `unwrap` reads like the next, so at the base the line must be the same one too.
fn seen_at_base(subject: &Subject<'_>, observation: &Observation) -> Seen {
    let known = &subject.case.failure;
    let failure = (observation.suite(&known.suite)).and_then(|run| run.failure(&known.id()));
    let location = failure.and_then(|failure| failure.error.location.as_ref());
    match (location, &subject.lines_at_base) {
        (Some(location), Some(lines)) if !lines.contains(&location.line) => {
            Seen::Failed(Match::Different)
        }
        _ => seen(known, observation),
    }
}
