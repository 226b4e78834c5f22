//! What one build and run of a workspace showed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{CompileError, Failure, Results, Rounds, SuiteRun, SuiteState, Target};
use crate::text::digest;

/// The result of a scenario.
#[derive(Debug, Default)]
pub struct Observation {
    /// By the target that was asked for. `None` stands for all that cargo's arguments choose.
    pub build_errors: BTreeMap<Option<Target>, Vec<Failure>>,
    /// The compiler's own messages behind them, if the scenario asked for those.
    pub compile_errors: Vec<CompileError>,
    /// Every suite that was built, in cargo's order.
    pub suites: Vec<SuiteRun>,
    /// Whether an interrupt or a deadline cut it short.
    pub was_stopped: bool,
    /// Set if it is merged from the rounds of `--repeat`.
    pub rounds: Option<Rounds>,
}

impl Observation {
    pub fn suite(&self, name: &str) -> Option<&SuiteRun> {
        self.suites.iter().find(|run| run.suite == name)
    }

    pub fn failures(&self) -> impl Iterator<Item = &Failure> {
        let of_the_build = self.build_errors.values().flatten();
        of_the_build.chain(self.suites.iter().flat_map(SuiteRun::failures))
    }

    pub fn suites_not_reached(&self) -> usize {
        let is_left = |run: &&SuiteRun| run.state == SuiteState::NotReached;
        self.suites.iter().filter(is_left).count()
    }

    pub fn has_skipped_a_suite(&self) -> bool {
        (self.suites.iter()).any(|run| run.state == SuiteState::Skipped)
    }

    /// Whether the runner gave up by itself, as nextest does at its `global-timeout`.
    pub fn was_abandoned(&self) -> bool {
        self.suites.iter().any(|run| run.is_abandoned)
    }

    /// Whether no test was left out by `--fail-fast` or an interrupt.
    pub fn ran_everything(&self) -> bool {
        let is_cut =
            |run: &SuiteRun| matches!(run.state, SuiteState::NotReached | SuiteState::Stopped);
        let lacks_a_round = (self.rounds.as_ref()).is_some_and(|rounds| rounds.is_cut_short);
        !lacks_a_round && !self.suites.iter().any(is_cut)
    }

    /// A digest of the suites, of the tests of those that were listed, and of the `code`'s digest.
    pub fn listing(&self, code: &str) -> String {
        let mut names: Vec<&str> = Vec::new();
        for run in &self.suites {
            names.push(&run.suite);
            names.extend(run.listed.iter().flatten().map(String::as_str));
        }
        names.push(code);
        digest(names, 8)
    }

    /// As much as a log of the run would tell.
    pub fn results(&self) -> Results {
        let mut results = Results {
            failures: self.failures().cloned().collect(),
            retried: self
                .suites
                .iter()
                .flat_map(SuiteRun::retried)
                .cloned()
                .collect(),
            ignored: self.suites.iter().flat_map(SuiteRun::ignored).collect(),
            ..Results::default()
        };
        for run in &self.suites {
            results.counts.add(run.counts);
        }
        results
    }
}

/// What an observation shows of a test that is known to fail.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Seen {
    #[default]
    NotTried,
    Passed,
    Failed(Match),
    /// The test is not there, or is ignored.
    Absent,
    /// Nothing can be told, for this reason.
    NoResult(String),
}

impl Seen {
    pub fn passed(&self) -> bool {
        *self == Self::Passed
    }

    pub fn failed(&self) -> bool {
        matches!(self, Self::Failed(_))
    }

    /// Whether it failed at the same place, if not in the same words.
    pub fn failed_alike(&self) -> bool {
        matches!(self, Self::Failed(Match::Same | Match::SamePlace))
    }
}

/// How one failure of a test compares with another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Match {
    /// The same signature, compared values included.
    Same,
    /// The same ending at the same line, with another message.
    SamePlace,
    Different,
}
