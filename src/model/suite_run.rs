//! What became of each test of a suite.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use indexmap::IndexMap;

use super::{Counts, DoctestName, Failure, Ignored, SuiteName, TestId};

/// One result of one test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Attempt {
    Passed,
    /// With the reason, if there is one.
    Ignored(Option<String>),
    Failed(Box<Failure>),
    /// It failed, and then the runner retried it and counts it as passed.
    Retried(Box<Failure>),
}

impl Attempt {
    pub fn is_ignored(&self) -> bool {
        matches!(self, Self::Ignored(_))
    }

    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Self::Failed(failure) => Some(failure),
            _ => None,
        }
    }
}

/// How far a suite got.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SuiteState {
    /// The run ended first, on an interrupt or with `--fail-fast`.
    #[default]
    NotReached,
    /// None of its tests was selected.
    NotSelected,
    /// It was not run, since it has passed on the same inputs.
    Skipped,
    /// It was stopped from outside, so a test may lack its result or its error.
    Stopped,
    Complete,
}

/// One run of one suite.
#[derive(Clone, Debug, Default)]
pub struct SuiteRun {
    pub suite: SuiteName,
    pub state: SuiteState,
    /// Whether the runner gave up with tests left, though it was not asked to stop.
    pub is_abandoned: bool,
    /// In the order of their names. Terse output names only those that fail.
    tests: IndexMap<TestId, TestRun>,
    /// Those that belong to no test, such as a crash that none repeats.
    own_failures: Vec<Failure>,
    pub counts: Counts,
    /// The runner's names for all its tests, selected or not, if they were listed.
    pub listed: Option<Vec<String>>,
    pub duration: Duration,
    /// How long each test took, by the runner's names, if the runner says.
    pub seconds: BTreeMap<String, f64>,
    pub warnings: Vec<String>,
    /// What bypassed libtest's capture, and belongs to no known test.
    pub uncaptured: String,
    pub transcript: Option<Transcript>,
}

#[derive(Clone, Debug)]
struct TestRun {
    /// The runner's own.
    name: String,
    attempts: Vec<Attempt>,
}

impl TestRun {
    /// The higher, the worse.
    fn gravity(&self) -> u8 {
        let gravity = |attempt: &Attempt| match attempt {
            Attempt::Ignored(_) => 0,
            Attempt::Passed => 1,
            Attempt::Retried(_) => 2,
            Attempt::Failed(_) => 3,
        };
        self.attempts.iter().map(gravity).max().unwrap_or(0)
    }
}

/// How a single test was run, and what it wrote to each stream.
#[derive(Clone, Debug, Default)]
pub struct Transcript {
    pub command: String,
    pub exit_code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl SuiteRun {
    pub fn new(suite: impl Into<SuiteName>, state: SuiteState) -> Self {
        Self {
            suite: suite.into(),
            state,
            ..Self::default()
        }
    }

    /// Takes the results, by the runner's names. `None` stands for the suite itself.
    pub fn record(&mut self, mut results: Vec<(Option<String>, Attempt)>) {
        // The order in which libtest starts them. That in which they end varies from run to run.
        results.sort_by(|(a, _), (b, _)| a.cmp(b));
        let with_a_result = results.iter().filter_map(|(name, _)| name.as_ref());
        let numbered = match &self.listed {
            Some(listed) => number_doctests(&self.suite, listed),
            None => number_doctests(&self.suite, with_a_result),
        };
        for (name, mut attempt) in results {
            let stable_name = name.as_ref().and_then(|name| numbered.get(name));
            if let Attempt::Failed(failure) = &mut attempt {
                failure.stable_name = stable_name.cloned();
            }
            let id = TestId::new(&self.suite, stable_name.or(name.as_ref()).map(|it| &**it));
            match (name, attempt) {
                (Some(name), attempt) => {
                    let attempts = Vec::new();
                    let test = self.tests.entry(id).or_insert(TestRun { name, attempts });
                    test.attempts.push(attempt);
                }
                (None, Attempt::Failed(failure)) => self.own_failures.push(*failure),
                (None, _) => {}
            }
        }
    }

    /// Takes in another run of the suite. Each test is left with the first of its worst results, and
    /// is counted once.
    pub fn keep_the_worst_of(&mut self, other: Self) {
        let results = |run: &Self| run.counts.passed + run.failures().count() as u64;
        let most_results = results(self).max(results(&other));
        for (id, test) in other.tests {
            let known = self.tests.get(&id);
            if known.is_none_or(|known| known.gravity() < test.gravity()) {
                self.tests.insert(id, test);
            }
        }
        self.tests.sort_by(|_, a, _, b| a.name.cmp(&b.name));
        let known: Vec<TestId> = self.own_failures.iter().map(Failure::id).collect();
        for failure in other.own_failures {
            if !known.contains(&failure.id()) {
                self.own_failures.push(failure);
            }
        }
        // A custom harness may not name the tests that pass.
        let not_failed = most_results.saturating_sub(self.failures().count() as u64);
        self.counts.passed = not_failed.max(self.passed().count() as u64);

        self.is_abandoned |= other.is_abandoned;
        self.duration = self.duration.max(other.duration);
        if self.uncaptured.is_empty() {
            self.uncaptured = other.uncaptured;
        }
        for warning in other.warnings {
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
    }

    /// Files a test's results under another id.
    pub fn rename(&mut self, old: &TestId, new: &TestId) {
        let Some(mut test) = self.tests.shift_remove(old) else {
            return;
        };
        for attempt in &mut test.attempts {
            if let Attempt::Failed(failure) = attempt {
                failure.stable_name = new.test().map(str::to_owned);
            }
        }
        self.tests.insert(new.clone(), test);
    }

    pub fn has_run(&self) -> bool {
        matches!(self.state, SuiteState::Stopped | SuiteState::Complete)
    }

    /// The runner's names for the tests that have a result.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.tests.values().map(|test| &test.name)
    }

    /// Empty if the test has no result.
    pub fn attempts(&self, id: &TestId) -> &[Attempt] {
        self.tests.get(id).map_or(&[], |test| &test.attempts)
    }

    fn all_attempts(&self) -> impl Iterator<Item = (&TestId, &String, &Attempt)> {
        (self.tests.iter())
            .flat_map(|(id, test)| test.attempts.iter().map(move |it| (id, &test.name, it)))
    }

    /// Each test that passed, with the runner's name for it.
    pub fn passed(&self) -> impl Iterator<Item = (&TestId, &String)> {
        let passes = self.all_attempts().filter(|it| *it.2 == Attempt::Passed);
        passes.map(|(id, name, _)| (id, name))
    }

    pub fn ignored(&self) -> impl Iterator<Item = Ignored> {
        self.all_attempts()
            .filter_map(|(_, name, attempt)| match attempt {
                Attempt::Ignored(reason) => Some(Ignored {
                    suite: self.suite.to_string(),
                    test: name.clone(),
                    reason: reason.clone(),
                }),
                _ => None,
            })
    }

    /// The tests' failures, then the suite's own.
    pub fn failures(&self) -> impl Iterator<Item = &Failure> {
        let of_tests = self.all_attempts().filter_map(|(.., it)| it.failure());
        of_tests.chain(&self.own_failures)
    }

    /// The first failure of each test that passed on a retry.
    pub fn retried(&self) -> impl Iterator<Item = &Failure> {
        self.all_attempts()
            .filter_map(|(.., attempt)| match attempt {
                Attempt::Retried(failure) => Some(&**failure),
                _ => None,
            })
    }

    /// Those that were retried too.
    pub fn failures_mut(&mut self) -> impl Iterator<Item = &mut Failure> {
        let attempts = self.tests.values_mut().flat_map(|test| &mut test.attempts);
        let of_tests = attempts.filter_map(|attempt| match attempt {
            Attempt::Failed(failure) | Attempt::Retried(failure) => Some(&mut **failure),
            _ => None,
        });
        of_tests.chain(&mut self.own_failures)
    }

    /// How the test failed, or with a suite's id how the suite itself did.
    pub fn failure(&self, id: &TestId) -> Option<&Failure> {
        match id.test() {
            Some(_) => self.attempts(id).iter().find_map(Attempt::failure),
            None => self.own_failures.last(),
        }
    }
}

/// For each doctest among the names, one without its line, which stays when lines move.
pub fn number_doctests<'a>(
    suite: &SuiteName,
    names: impl IntoIterator<Item = &'a String>,
) -> HashMap<String, String> {
    if !suite.is_doctests() {
        return HashMap::new();
    }
    let mut by_line: Vec<_> = names
        .into_iter()
        .filter_map(|name| Some((DoctestName::parse(name)?, name)))
        .collect();
    by_line.sort();
    let items = by_line.chunk_by(|(a, _), (b, _)| a.item == b.item);
    let numbered = items.flat_map(|examples| examples.iter().zip(1..));
    numbered
        .map(|(&(doctest, name), number)| {
            (name.clone(), DoctestName::numbered(doctest.item, number))
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_doctest_has_its_number_in_the_whole_list() {
        let listed = [
            "a.rs - f (line 10)",
            "a.rs - g (line 2)",
            "a.rs - f (line 9)",
        ];
        let mut run = SuiteRun::new("kiln::doc/lib", SuiteState::Complete);
        run.listed = Some(listed.map(String::from).into());
        run.record(vec![(Some(listed[0].into()), Attempt::Passed)]);
        let id = TestId::from("kiln::doc/lib a.rs - f #2");
        assert_eq!(run.attempts(&id), [Attempt::Passed]);
    }
}
