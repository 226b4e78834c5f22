//! A failure under investigation, from its case to its diagnosis.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use indexmap::IndexSet;

use super::probe::probe;
use crate::classify::Classifier;
use crate::culprit::Outcome;
use crate::diagnose::{self, ALONE, Facts, Hint};
use crate::model::{Case, Ending, Failure, Observation, Probe, SuiteName, TestId};
use crate::runner::{Harness, Rerun, Selection, Suite};

pub struct Subject<'a> {
    pub case: &'a mut Case,
    /// A failure of the build has none.
    pub suite: Option<&'a Suite>,
    pub facts: Facts,
    pub was_searched: bool,
    pub outcome: Outcome,
    /// Where the line that failed was at the base, if that is known.
    pub lines_at_base: Option<Range<u32>>,
    pub failure_at_base: Option<Failure>,
}

/// One subject for each case, and what probes of the machine have found about their errors.
pub fn subjects<'a>(
    cases: &'a mut [Case],
    suites: &'a [Suite],
    classifier: &Classifier,
) -> (Vec<Subject<'a>>, Vec<Probe>) {
    let mut subjects = Vec::new();
    let mut all_probes: IndexSet<Probe> = IndexSet::new();
    for case in cases {
        let failure = &case.failure;
        let suite = suites.iter().find(|suite| suite.name == failure.suite);
        let mut facts = Facts {
            ending: failure.ending,
            error: failure.error.kind,
            hint: Hint::of_error(failure, classifier),
            has_a_name: failure.test.is_some(),
            spec: case.spec.clone(),
            ..Facts::new()
        };
        if let Some(rounds) = &case.rounds {
            facts.add_rounds(rounds);
        }
        if let Some(suite) = suite {
            facts.can_run_alone = facts.has_a_name && suite.harness != Harness::Rustdoc;
            let variable = |name: &str| suite.launcher.variable(name).map(Into::into);
            for probe in probe(failure, &suite.launcher.directory, &variable) {
                if probe.confirms {
                    facts.lacking.push(probe.finding.clone());
                }
                all_probes.insert(probe);
            }
        }
        subjects.push(Subject {
            case,
            suite,
            facts,
            was_searched: false,
            outcome: Outcome::default(),
            lines_at_base: None,
            failure_at_base: None,
        });
    }
    note_first_failures(&mut subjects);
    (subjects, all_probes.into_iter().collect())
}

/// Tells each test that met a poisoned lock which tests of its suite may have poisoned it.
fn note_first_failures(subjects: &mut [Subject<'_>]) {
    let mut by_suite: HashMap<SuiteName, Vec<String>> = HashMap::new();
    for subject in subjects.iter() {
        let failure = &subject.case.failure;
        if subject.facts.hint != Hint::Poisoned
            && let Some(test) = &failure.test
        {
            let of_its_suite = by_suite.entry(failure.suite.clone()).or_default();
            of_its_suite.push(test.clone());
        }
    }
    for subject in subjects {
        if subject.facts.hint == Hint::Poisoned
            && let Some(tests) = by_suite.get(&subject.case.failure.suite)
        {
            subject.facts.first_failures.clone_from(tests);
        }
    }
}

impl Subject<'_> {
    /// Gives the case its diagnosis.
    pub fn conclude(self, rerun: &Rerun) {
        let mut diagnosis = diagnose::diagnose(&self.facts);
        let (test, row) = (&self.case.name, diagnose::row(&self.facts));
        tracing::info!(test, ?row, cause = %diagnosis.cause, "decided");
        // If it now passes on the tested files, whatever passed in the search may have passed anyway.
        if !self.facts.is_flaky() {
            diagnosis.evidence.extend(self.outcome.evidence);
            diagnosis.culprit = self.outcome.culprit;
            diagnosis.changed_lines = self.outcome.lines;
        }
        if self.facts.awaits_a_failure
            && let Some(culprit) = &mut diagnosis.culprit
        {
            culprit.finding += "; the diagnosis was stopped before the test was seen to fail again";
        }

        let failure = &mut self.case.failure;
        if let Some(suite) = self.suite
            && !diagnosis.caused_by.is_empty()
        {
            // The command that shows it again must run the tests that make it fail too.
            let tests = diagnosis.caused_by.iter().chain(&failure.test);
            let tests: Vec<&str> = tests.map(String::as_str).collect();
            let args = suite.rerun(&tests, &[], &rerun.args);
            failure.rerun = Some(rerun.command(failure, &args));
            failure.needs_company = false;
        } else if self.facts.series(&ALONE).always_passes() {
            failure.needs_company = true;
        }
        self.case.diagnosis = Some(diagnosis);
    }
}

/// What a failure does to its process. Tests of each fate are repeated apart from the others, since a
/// death or a hang would slow those.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Fate {
    Fails,
    Dies,
    Hangs,
}

impl Fate {
    pub fn of(ending: Ending) -> Self {
        match ending {
            Ending::Failed => Self::Fails,
            Ending::TimedOut => Self::Hangs,
            _ => Self::Dies,
        }
    }
}

/// The tests of each narrow run. They are always the same, so that a result that varies is not the
/// doing of their company.
pub struct NarrowRuns {
    failing: Selection,
    dying: Selection,
    hanging: Selection,
}

impl NarrowRuns {
    pub fn of(subjects: &[Subject<'_>]) -> Self {
        let with = |fate: Fate| {
            let mut tests: BTreeSet<TestId> = BTreeSet::new();
            for subject in subjects {
                if subject.facts.has_a_name && Fate::of(subject.facts.ending) == fate {
                    tests.insert(subject.case.failure.id());
                }
            }
            Selection::Only(tests)
        };
        Self {
            failing: with(Fate::Fails),
            dying: with(Fate::Dies),
            hanging: with(Fate::Hangs),
        }
    }

    pub fn with(&self, fate: Fate) -> &Selection {
        match fate {
            Fate::Fails => &self.failing,
            Fate::Dies => &self.dying,
            Fate::Hangs => &self.hanging,
        }
    }
}

/// What the user's run selected, less the tests that hung. A quick failure need not wait for those in
/// each of its experiments.
pub fn without_hangs(select: &Selection, observation: &Observation) -> Selection {
    let is_a_hang =
        |failure: &Failure| failure.ending == Ending::TimedOut && failure.test.is_some();
    if !observation.failures().any(is_a_hang) {
        return select.clone();
    }
    let mut tests: BTreeSet<TestId> = BTreeSet::new();
    for run in observation.suites.iter().filter(|run| run.has_run()) {
        if *select == Selection::All && !run.failures().any(is_a_hang) {
            tests.insert(TestId::new(&run.suite, None));
            continue;
        }
        tests.extend(run.passed().map(|(id, _)| id.clone()));
        tests.extend(
            run.failures()
                .filter(|failure| !is_a_hang(failure))
                .map(Failure::id),
        );
    }
    Selection::Only(tests)
}
