//! Turns each experiment into scenarios, and what is observed into facts.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow, ensure};
use indexmap::IndexMap;

use super::base::{BaseJudge, failure_in, note_sources, set_stale_cases_aside};
use super::interference::narrow;
use super::output::note_output;
use super::phase_log::PhaseLog;
use super::request::{DiagnoseOptions, Tested};
use super::statements::compare_statements;
use super::subject::{Fate, NarrowRuns, Subject};
use crate::diagnose::{BASE, Company, Experiment, Hint, Scope, Step, Version, Versions, next_step};
use crate::git::Tree;
use crate::lab::compare::seen;
use crate::lab::{Lab, Place, Scenario, Slot};
use crate::model::{Ending, Observation, Seen, TestId};
use crate::process::must_stop;
use crate::runner::{Output, Selection};
use crate::text::count;

pub struct Experiments<'a, 'l> {
    pub lab: &'a mut Lab<'l>,
    pub tested: &'a Tested<'a>,
    pub options: &'a DiagnoseOptions<'a>,
    /// The tests of a run of whole suites.
    pub select: &'a Selection,
    pub narrow_runs: &'a NarrowRuns,
    /// The error says why there is nothing to compare with.
    pub versions: &'a Result<Versions<Tree>, String>,
    pub log: &'a mut PhaseLog,
    /// What the user was last told, which is not said again for each repeat.
    pub announced: String,
}

/// The failures that can share one run of an experiment.
#[derive(PartialEq, Eq, Hash)]
enum Group {
    /// A build that fails would hide the suites' results.
    BuildErrors,
    WholeSuites,
    Narrow(Fate),
}

impl<'a> Experiments<'a, '_> {
    /// Makes one step after another, until no subject has any left.
    pub fn follow_the_plan(&mut self, subjects: &mut [Subject<'_>]) {
        for subject in subjects.iter_mut() {
            if let Some(rounds) = &subject.case.rounds {
                subject.facts.add_rounds(rounds);
            }
        }
        loop {
            let mut steps: Vec<Option<Step>> = Vec::new();
            for subject in subjects.iter() {
                steps.push(next_step(self.options.effort, &subject.facts));
            }
            let Some(&step) = steps.iter().flatten().min() else {
                return;
            };
            // A test that rewrites its own expectation passes the second time, and is no flake.
            let is_in_place = step.experiment().version == Version::Tested
                && !subjects
                    .iter()
                    .all(|subject| subject.facts.tree_has_changed);
            if is_in_place && !(self.tested.is_unchanged)() {
                for subject in subjects.iter_mut() {
                    subject.facts.tree_has_changed = true;
                }
                continue;
            }
            let mut members = Vec::new();
            for (subject, own_step) in subjects.iter_mut().zip(steps) {
                if own_step == Some(step) {
                    members.push(subject);
                }
            }
            let name = step.name(false);
            let _span = tracing::info_span!("experiment", name, scope = ?step.scope).entered();
            self.make(step, members);
        }
    }

    /// Gives every member a result, if only that there is none.
    fn make(&mut self, step: Step, mut members: Vec<&mut Subject<'_>>) {
        let experiment = step.experiment();
        let results = match (experiment.version, experiment.company) {
            (Version::BothMarked, _) => self.compare_statements(&members),
            (_, Company::Nobody | Company::Interferers) => self.one_by_one(experiment, &members),
            (_, Company::FewerAndFewer) => self.find_interferers(experiment, &mut members),
            (_, Company::Suite | Company::AllTargets) => return self.in_groups(step, members),
        };
        self.record(step, members, results);
    }

    fn in_groups(&mut self, step: Step, members: Vec<&mut Subject<'_>>) {
        let mut groups: IndexMap<(Group, bool), Vec<&mut Subject<'_>>> = IndexMap::new();
        let twin = self.twin_of(step.experiment());
        for subject in members {
            let (experiment, facts) = (step.experiment(), &mut subject.facts);
            if let Some(twin) = &twin
                && facts.series(twin).was_tried()
                && !facts.series(experiment).was_tried()
            {
                let results = facts.series(twin).clone();
                facts.series.insert(experiment.clone(), results);
                self.log.complete(step.name(false));
                continue;
            }
            let group = match (subject.facts.ending, step.scope) {
                (Ending::BuildError, _) => Group::BuildErrors,
                (_, Scope::Suite) => Group::WholeSuites,
                (ending, Scope::Narrow) => Group::Narrow(Fate::of(ending)),
            };
            let key = (group, subject.facts.needs_all_targets);
            groups.entry(key).or_default().push(subject);
        }
        for mut members in groups.into_values() {
            let results = self.together(step, &mut members);
            self.record(step, members, results);
        }
    }

    /// The experiment that runs the same files under another name, and whose results stand for this one's.
    fn twin_of(&self, experiment: &Experiment) -> Option<Experiment> {
        let version = self.versions.as_ref().ok()?.twin_of(experiment.version)?;
        Some(experiment.on(version))
    }

    /// One run for the whole group.
    fn together(&mut self, step: Step, members: &mut [&mut Subject<'_>]) -> Result<Vec<Seen>> {
        let experiment = step.experiment();
        let was_tried = |subject: &&mut Subject<'_>| subject.facts.series(experiment).was_tried();
        let is_a_repeat = members.iter().all(was_tried);
        let has_changed = members.iter().any(|member| member.facts.tree_has_changed);
        let place = self.place_of(experiment.version, has_changed)?;
        self.announce(self.describe(experiment, is_a_repeat));

        let mut targets = Scenario::targets_of(members.iter().map(|member| &member.case.failure));
        let select = match (members.first(), step.scope) {
            _ if targets.is_empty() => Selection::nothing(),
            (Some(member), Scope::Narrow) => {
                self.narrow_runs.with(Fate::of(member.facts.ending)).clone()
            }
            _ => self.select.clone(),
        };
        let needs_all_targets = members.iter().any(|member| member.facts.needs_all_targets);
        if experiment.company == Company::AllTargets || needs_all_targets {
            targets.clear();
        }
        let observation = self.lab.run(&Scenario {
            place,
            targets,
            select,
            conditions: experiment.conditions.clone(),
            output: Output::Named,
            ..Scenario::default()
        })?;

        if *experiment == BASE {
            self.note_base(&observation, members, is_a_repeat)?;
        }
        let judged: Vec<&Subject<'_>> = members.iter().map(|member| &**member).collect();
        let results = self.judge(experiment.version, &judged, &observation);
        if self.options.effort.may_allow {
            for (subject, seen) in members.iter_mut().zip(&results) {
                note_output(subject, step, &observation, seen);
            }
        }
        Ok(results)
    }

    /// What the observation shows of each member.
    fn judge(
        &self,
        version: Version,
        members: &[&Subject<'_>],
        observation: &Observation,
    ) -> Vec<Seen> {
        let mut results = Vec::new();
        let (Version::Base | Version::CleanBase, Ok(versions)) = (version, self.versions) else {
            for subject in members {
                results.push(seen(&subject.case.failure, observation));
            }
            return results;
        };
        // The base may well need the ignored files in order to build.
        let may_not_build = version == Version::CleanBase && !observation.was_stopped;
        let mut judge = BaseJudge::new(versions);
        for subject in members {
            results.push(match judge.seen(subject, observation) {
                Seen::NoResult(_) if may_not_build => Seen::Absent,
                seen => seen,
            });
        }
        results
    }

    /// Keeps what later experiments, and the doubts about the base, need from a run there.
    fn note_base(
        &mut self,
        observation: &Observation,
        members: &mut [&mut Subject<'_>],
        is_a_repeat: bool,
    ) -> Result<()> {
        let versions = self.versions()?;
        let mut may_fail_there = false;
        for subject in members.iter_mut() {
            if !is_a_repeat {
                set_stale_cases_aside(subject, observation);
            }
            let known = &subject.case.failure;
            may_fail_there |= !seen(known, observation).passed() || subject.facts.is_flaky();
            let Some(failure) = failure_in(known, observation) else {
                continue;
            };
            if subject.failure_at_base.is_none() {
                subject.failure_at_base = Some(failure.clone());
            }
            if !is_a_repeat {
                let has_passed = (self.options.passed_before)(&versions.base, &subject.case.id);
                subject.facts.change.passed_there_before = has_passed;
            }
        }
        if may_fail_there && !is_a_repeat {
            note_sources(self.lab, &versions.at_base, members)?;
        }
        Ok(())
    }

    fn compare_statements(&mut self, members: &[&mut Subject<'_>]) -> Result<Vec<Seen>> {
        self.announce("at which statement each version fails".to_owned());
        let versions = self.versions()?;
        compare_statements(self.lab, versions, members)
    }

    fn one_by_one(
        &mut self,
        experiment: &Experiment,
        members: &[&mut Subject<'_>],
    ) -> Result<Vec<Seen>> {
        let is_alone = experiment.company == Company::Nobody;
        let how = if is_alone {
            "alone"
        } else {
            "beside what interferes"
        };
        let mut phrases = vec![count(members.len(), "test"), how.to_owned()];
        phrases.extend(experiment.conditions.phrases());
        self.announce(phrases.join(" "));
        let mut results = Vec::new();
        for subject in members {
            let mut others: Vec<&str> = Vec::new();
            if !is_alone {
                others.extend(subject.facts.interferers.iter().map(String::as_str));
            }
            results.push(self.beside(experiment, subject, &others)?);
        }
        Ok(results)
    }

    /// Sets each member's `interferers`. Its result says only that the search is over.
    fn find_interferers(
        &mut self,
        experiment: &Experiment,
        members: &mut [&mut Subject<'_>],
    ) -> Result<Vec<Seen>> {
        self.announce("which test interferes".to_owned());
        let mut last_found: Vec<String> = Vec::new();
        for subject in members.iter_mut() {
            let suspects = self.suspects(subject);
            let mut fails_with = |others: &[&str]| {
                let seen = self.beside(experiment, subject, others);
                seen.is_ok_and(|seen| seen.failed())
            };
            // One test usually upsets many, so the last answer is tried first.
            let last: Vec<&str> = last_found.iter().map(String::as_str).collect();
            let is_the_last_again = !last.is_empty()
                && last.iter().all(|test| suspects.contains(test))
                && fails_with(&last);
            if !is_the_last_again {
                let found = narrow(&suspects, &mut fails_with);
                last_found = found.into_iter().map(str::to_owned).collect();
            }
            ensure!(!must_stop(), "it was stopped");
            subject.facts.interferers.clone_from(&last_found);
        }
        Ok(vec![Seen::Passed; members.len()])
    }

    /// The tests that may make this one fail.
    fn suspects<'s>(&self, subject: &'s Subject<'_>) -> Vec<&'s str> {
        let facts = &subject.facts;
        let tests: &[String] = if facts.hint == Hint::Poisoned && !facts.first_failures.is_empty() {
            &facts.first_failures
        } else if let Some(suite) = subject.suite {
            self.lab.list(suite)
        } else {
            &[]
        };
        let mut others: Vec<&str> = tests.iter().map(String::as_str).collect();
        others.retain(|&test| Some(test) != subject.case.failure.test.as_deref());
        others
    }

    /// Runs the test with only these others of its suite.
    fn beside(
        &mut self,
        experiment: &Experiment,
        subject: &Subject<'_>,
        others: &[&str],
    ) -> Result<Seen> {
        let failure = &subject.case.failure;
        let mut tests = BTreeSet::from([failure.id()]);
        for other in others {
            tests.insert(TestId::new(&failure.suite, Some(other)));
        }
        let observation = self.lab.run(&Scenario {
            place: self.place_of(experiment.version, subject.facts.tree_has_changed)?,
            targets: Scenario::targets_of([failure]),
            select: Selection::Only(tests),
            conditions: experiment.conditions.clone(),
            output: Output::Named,
            ..Scenario::default()
        })?;
        Ok(self
            .judge(experiment.version, &[subject], &observation)
            .remove(0))
    }

    fn versions(&self) -> Result<&'a Versions<Tree>> {
        self.versions.as_ref().map_err(|reason| anyhow!("{reason}"))
    }

    /// Once the tested files have been written to, a copy of them as they were takes their place.
    fn place_of(&self, version: Version, tree_has_changed: bool) -> Result<Place<'a>> {
        if version == Version::Tested && !tree_has_changed {
            return Ok(self.tested.place);
        }
        let tree = self.versions()?.tree(version);
        Ok(match version {
            Version::Base => Place::sandbox(Slot::Base, tree),
            Version::CleanBase => Place::without_ignored_files(Slot::Base, tree),
            _ => Place::sandbox(Slot::Work, tree),
        })
    }

    /// What is about to be tried, for the user.
    fn describe(&self, experiment: &Experiment, is_a_repeat: bool) -> String {
        let base = self
            .versions
            .as_ref()
            .map_or("", |versions| &versions.base.name);
        let mut phrases = vec![match experiment.version {
            Version::Tested => "the failing tests".to_owned(),
            Version::Copy | Version::BothMarked => "a copy of the working tree".to_owned(),
            Version::Base => base.to_owned(),
            Version::CleanBase => format!("{base} without the ignored files"),
            Version::OldTestsOnNewCode => "the old tests on the new code".to_owned(),
            Version::NewTestsOnOldCode => "the new tests on the old code".to_owned(),
        }];
        if experiment.company == Company::AllTargets {
            phrases.push("with every target".to_owned());
        }
        phrases.extend(experiment.conditions.phrases());
        if is_a_repeat {
            phrases.push("again".to_owned());
        }
        phrases.join(" ")
    }

    fn announce(&mut self, what: String) {
        if self.announced != what {
            self.lab.announce(&what);
            self.announced = what;
        }
    }

    fn record(&mut self, step: Step, members: Vec<&mut Subject<'_>>, results: Result<Vec<Seen>>) {
        let results = match results {
            Ok(results) => results,
            Err(error) => vec![Seen::NoResult(format!("{error:#}")); members.len()],
        };
        for (subject, seen) in members.into_iter().zip(results) {
            let phase = step.name(subject.facts.series(step.experiment()).was_tried());
            match &seen {
                // The whole suite is run in its place.
                Seen::NoResult(_) if step.scope == Scope::Narrow => {}
                Seen::NoResult(reason) => self.log.skip(phase, reason),
                _ => self.log.complete(phase),
            }
            tracing::info!(test = subject.case.name, ?seen);
            subject.facts.record(step.experiment(), step.scope, seen);
        }
    }
}
