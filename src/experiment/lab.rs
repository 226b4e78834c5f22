//! Makes the experiments, a suite at a time, for every failure that still needs them.

use std::collections::BTreeMap;

use anyhow::Result;

use super::bench::{Bench, Slot};
use super::interference::narrow;
use super::subject::{Lookup, Subject, seen_unbuilt};
use super::versions::Versions;
use crate::checkout::Tree;
use crate::diagnose::{Experiment, Facts, Hint, Seen, wants};
use crate::model::NotRun;
use crate::process;
use crate::run::{self, Observer, Ran, Settings, Suite};

/// Fewer would too often miss that the base is flaky.
const LEAST_RUNS_AT_BASE: u32 = 5;

pub struct Lab<'a> {
    pub subjects: Vec<Subject<'a>>,
    pub suites: &'a [Ran],
    pub settings: Settings,
    pub reruns: u32,
    pub may_allow: bool,
    pub observer: &'a mut dyn Observer,
    pub completed: Vec<Experiment>,
    pub not_run: Vec<NotRun>,
}

/// A suite, or none for failures of the build, with the subjects in it.
type Batch<'a> = (Option<&'a Ran>, Vec<usize>);

impl<'a> Lab<'a> {
    /// Cheapest first. `versions` is the reason if there are none.
    pub fn investigate(&mut self, versions: Result<&Versions, &str>) {
        self.again();
        self.alone();
        match versions {
            Ok(versions) => self.compare(versions),
            Err(reason) => {
                for batch in self.batches(Experiment::Copy) {
                    self.record(Experiment::Copy, &batch.1, |_| {
                        Seen::NoResult(reason.to_owned())
                    });
                }
            }
        }
        // The comparison can make others want this.
        self.alone();
        self.interference();
    }

    fn again(&mut self) {
        for (ran, members) in self.batches(Experiment::Again) {
            let Some(ran) = ran else { continue };
            // Back to back, or a test that alternates would seem to depend on what ran between.
            for round in 1..=self.reruns {
                self.announce(&format!(
                    "{} again ({round} of {})",
                    ran.suite.name, self.reruns
                ));
                self.try_suite(Experiment::Again, &ran.suite, None, &members);
            }
        }
    }

    fn alone(&mut self) {
        for (ran, members) in self.batches(Experiment::Alone) {
            let Some(ran) = ran else { continue };
            self.announce(&format!("{} of {} alone", members.len(), ran.suite.name));
            for member in members {
                let test = self.subjects[member]
                    .failure
                    .test
                    .as_deref()
                    .unwrap_or_default();
                self.try_suite(
                    Experiment::Alone,
                    &ran.suite.narrowed(&[test], &[]),
                    None,
                    &[member],
                );
            }
        }
    }

    fn compare(&mut self, versions: &Versions) {
        let base = &versions.base.name;
        for (experiment, tree, description) in [
            (
                Experiment::Copy,
                &versions.working,
                "a copy of the working tree",
            ),
            (Experiment::Base, &versions.at_base, base),
            (
                Experiment::OldTestsOnNewCode,
                &versions.old_tests_on_new_code,
                "the old tests on the new code",
            ),
            (
                Experiment::NewTestsOnOldCode,
                &versions.new_tests_on_old_code,
                "the new tests on the old code",
            ),
        ] {
            let batches = self.batches(experiment);
            let members: Vec<_> = batches
                .iter()
                .flat_map(|(_, members)| members)
                .copied()
                .collect();
            let is_graft = !matches!(experiment, Experiment::Copy | Experiment::Base);
            if members.is_empty() {
                continue;
            } else if is_graft && *tree == versions.working {
                self.record(experiment, &members, |subject| subject.facts.copy.clone());
            } else if is_graft && *tree == versions.at_base {
                self.record(experiment, &members, |subject| subject.facts.base.clone());
            } else if let Err(error) =
                self.try_tree(experiment, tree, description, versions, &batches)
            {
                self.record(experiment, &members, |_| {
                    Seen::NoResult(format!("{error:#}"))
                });
            }
        }
    }

    fn try_tree(
        &mut self,
        experiment: Experiment,
        tree: &Tree,
        description: &str,
        versions: &Versions,
        batches: &[Batch<'a>],
    ) -> Result<()> {
        anyhow::ensure!(!process::must_stop(), "stopped");
        self.announce(&format!("{description}: building"));
        let slot = if experiment == Experiment::Base {
            Slot::Base
        } else {
            Slot::Patched
        };
        let bench = Bench::with(tree, slot, &versions.repo, &self.settings)?;
        let wanted: Vec<_> = batches
            .iter()
            .filter_map(|(ran, _)| Some(&(*ran)?.suite))
            .collect();
        let built = bench.build_like(&wanted, self.observer)?;
        for (ran, members) in batches {
            let Some(ran) = ran else {
                let build = run::build(&bench.settings, self.observer)?;
                self.record(experiment, members, |subject| subject.seen_in_build(&build));
                continue;
            };
            let Some(suite) = built
                .suites
                .iter()
                .find(|suite| suite.name == ran.suite.name)
            else {
                self.record(experiment, members, |_| seen_unbuilt(&ran.suite, &built));
                continue;
            };
            self.announce(&format!("{description}: {}", suite.name));
            self.try_suite(experiment, suite, Some(&bench.settings), members);
            if experiment == Experiment::Base {
                self.base_again(suite, &bench.settings, members, description);
            }
        }
        Ok(())
    }

    fn base_again(&mut self, suite: &Suite, settings: &Settings, members: &[usize], base: &str) {
        for round in 2..=LEAST_RUNS_AT_BASE.max(self.reruns.saturating_add(1)) {
            let mut members = members.to_vec();
            members.retain(|&member| {
                wants(
                    Experiment::BaseAgain,
                    &self.subjects[member].facts,
                    self.may_allow,
                )
            });
            if !members.is_empty() {
                self.announce(&format!("{base}: {} again (run {round})", suite.name));
                self.try_suite(Experiment::BaseAgain, suite, Some(settings), &members);
            }
        }
    }

    fn interference(&mut self) {
        for (ran, members) in self.batches(Experiment::Interference) {
            let Some(ran) = ran else { continue };
            self.announce(&format!("which test of {} interferes", ran.suite.name));
            let names = run::list(&ran.suite, &self.settings, self.observer);
            let mut known: Vec<String> = Vec::new();
            for member in members {
                let subject = &self.subjects[member];
                let victim = subject.failure.test.as_deref().unwrap_or_default();
                let is_cascade = subject.facts.hint == Hint::Poisoned
                    && !subject.facts.first_failures.is_empty();
                let others = if is_cascade {
                    &subject.facts.first_failures
                } else {
                    &names
                };
                let others: Vec<_> = others
                    .iter()
                    .map(String::as_str)
                    .filter(|name| *name != victim)
                    .collect();
                let mut fails_with = |others: &[&str]| {
                    let suite = ran.suite.narrowed(&[others, &[victim]].concat(), &[]);
                    let results = run::run_suite(&suite, &self.settings, self.observer);
                    subject.seen_in(&Lookup::of(&results)).failed()
                };
                // One test usually upsets many, so the last answer is tried first.
                let last: Vec<_> = known.iter().map(String::as_str).collect();
                if last.is_empty() || !fails_with(&last) {
                    known = narrow(&others, &mut fails_with)
                        .into_iter()
                        .map(str::to_owned)
                        .collect();
                }
                self.subjects[member].facts.interferers.clone_from(&known);
                self.note(Experiment::Interference, process::must_stop().then_some(""));
            }
        }
    }

    /// The subjects that want the experiment, by suite.
    fn batches(&self, experiment: Experiment) -> Vec<Batch<'a>> {
        let mut by_suite: BTreeMap<Option<usize>, Vec<usize>> = BTreeMap::new();
        for (index, subject) in self.subjects.iter().enumerate() {
            if wants(experiment, &subject.facts, self.may_allow) {
                let suite = self
                    .suites
                    .iter()
                    .position(|ran| ran.suite.name == subject.failure.suite);
                by_suite.entry(suite).or_default().push(index);
            }
        }
        by_suite
            .into_iter()
            .map(|(suite, members)| (suite.map(|at| &self.suites[at]), members))
            .collect()
    }

    fn try_suite(
        &mut self,
        experiment: Experiment,
        suite: &Suite,
        settings: Option<&Settings>,
        members: &[usize],
    ) {
        let results = run::run_suite(
            &suite.naming_every_test(),
            settings.unwrap_or(&self.settings),
            self.observer,
        );
        let lookup = Lookup::of(&results);
        self.record(experiment, members, |subject| match experiment {
            Experiment::Base | Experiment::BaseAgain => subject.seen_at_base(&lookup),
            _ => subject.seen_in(&lookup),
        });
    }

    fn record(
        &mut self,
        experiment: Experiment,
        members: &[usize],
        see: impl Fn(&Subject<'_>) -> Seen,
    ) {
        for &member in members {
            let seen = see(&self.subjects[member]);
            match &seen {
                Seen::NoResult(reason) => self.note(experiment, Some(reason)),
                _ => self.note(experiment, None),
            }
            store(&mut self.subjects[member].facts, experiment, seen);
        }
    }

    /// Keeps account of which experiments gave results, and why others gave none.
    fn note(&mut self, experiment: Experiment, obstacle: Option<&str>) {
        let reason = match obstacle {
            None if self.completed.contains(&experiment) => return,
            None => return self.completed.push(experiment),
            Some(_) if process::interrupted() => "the run was interrupted",
            Some(_) if process::must_stop() => "--budget was used up",
            Some(reason) => reason,
        };
        let not_run = NotRun {
            phase: experiment.id().to_owned(),
            reason: reason.to_owned(),
        };
        if !self.not_run.contains(&not_run) {
            self.not_run.push(not_run);
        }
    }

    fn announce(&mut self, description: &str) {
        if !process::must_stop() {
            self.observer.experiment(description);
        }
    }
}

fn store(facts: &mut Facts, experiment: Experiment, seen: Seen) {
    match experiment {
        Experiment::Again => facts.again.add(&seen),
        Experiment::Alone => facts.alone = seen,
        Experiment::Copy => facts.copy = seen,
        Experiment::Base => {
            facts.at_base.add(&seen);
            facts.base = seen;
        }
        Experiment::BaseAgain => facts.at_base.add(&seen),
        Experiment::OldTestsOnNewCode => facts.old_tests_on_new_code = seen,
        Experiment::NewTestsOnOldCode => facts.new_tests_on_old_code = seen,
        Experiment::Interference => {}
    }
}
