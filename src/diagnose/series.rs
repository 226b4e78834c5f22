//! The results of one experiment, repeated.

use crate::model::{Match, Seen, Tally};

/// How often narrow runs that contradict the suite's are tried, to see whether they vary.
const NARROW_CHECKS: usize = 3;
/// The most that a flake of any rate may risk of passing for the effect of one experiment.
const CHANCE: f64 = 1.0 / 2000.0;
/// For [`Series::next`]: no run may be narrow.
pub const EVERY_RUN: u32 = u32::MAX;

/// Which tests a run has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    Suite,
    /// Only those of the suite that failed, which is quicker.
    Narrow,
}

/// A narrow run stands for the suite's only while the two agree: one test may need or upset another.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Series {
    whole: Vec<Seen>,
    narrow: Vec<Seen>,
    /// Of the runs that count. The plan asks often, so it is worked out once for each run.
    tally: Tally,
    /// How many of those failures have the same signature.
    alike: u32,
    narrow_misleads: bool,
}

impl Series {
    pub const EMPTY: Self = Self {
        whole: Vec::new(),
        narrow: Vec::new(),
        tally: Tally {
            passed: 0,
            failed: 0,
        },
        alike: 0,
        narrow_misleads: false,
    };

    pub fn add(&mut self, scope: Scope, seen: Seen) {
        self.add_all(scope, vec![seen]);
    }

    pub(super) fn add_all(&mut self, scope: Scope, results: Vec<Seen>) {
        match scope {
            Scope::Suite => self.whole.extend(results),
            Scope::Narrow => self.narrow.extend(results),
        }
        self.narrow_misleads = self.narrow_contradicts_the_suite();
        let mut counted: Vec<&Seen> = self.whole.iter().collect();
        if !self.narrow_misleads {
            counted.extend(&self.narrow);
        }
        (self.tally, self.alike) = (Tally::default(), 0);
        for seen in counted {
            self.tally.passed += u32::from(seen.passed());
            self.tally.failed += u32::from(seen.failed());
            self.alike += u32::from(*seen == Seen::Failed(Match::Same));
        }
    }

    /// Narrow runs that vary among themselves contradict nothing: they show a flake.
    fn narrow_contradicts_the_suite(&self) -> bool {
        let kind = |seen: &Seen| (seen.passed(), seen.failed(), seen.failed_alike());
        let varies = self.narrow.iter().any(Seen::passed) && self.narrow.iter().any(Seen::failed);
        let expected = kind(self.first());
        !varies && self.narrow.iter().any(|seen| kind(seen) != expected)
    }

    pub fn first(&self) -> &Seen {
        self.whole.first().unwrap_or(&Seen::NotTried)
    }

    pub fn was_tried(&self) -> bool {
        !self.whole.is_empty()
    }

    pub fn passes(&self) -> u32 {
        self.tally.passed
    }

    pub fn failures(&self) -> u32 {
        self.tally.failed
    }

    /// The failures with the same signature.
    pub fn alike(&self) -> u32 {
        self.alike
    }

    pub fn runs(&self) -> u32 {
        self.passes() + self.failures()
    }

    pub fn is_mixed(&self) -> bool {
        self.tally.is_mixed()
    }

    pub fn always_passes(&self) -> bool {
        self.passes() > 0 && self.failures() == 0
    }

    pub fn always_fails(&self) -> bool {
        self.failures() > 0 && self.passes() == 0
    }

    /// Whether the first tally has a lower rate of failure than the second, and not by chance.
    ///
    /// It weighs how well one rate explains both against how well a rate of its own explains each.
    pub fn is_rarer(first: Tally, second: Tally) -> bool {
        let mut both = first;
        both.add(second);
        let chance = (log_likelihood(both) - log_likelihood(first) - log_likelihood(second)).exp();
        rate(first) < rate(second) && chance < CHANCE
    }

    pub(super) fn suite_failures(&self) -> u32 {
        self.whole.iter().map(|seen| u32::from(seen.failed())).sum()
    }

    pub(super) fn fails_narrowly(&self) -> bool {
        !self.narrow.is_empty() && self.narrow.iter().all(Seen::failed_alike)
    }

    /// Whether its narrow runs are left out of every count.
    pub(super) fn narrow_misleads(&self) -> bool {
        self.narrow_misleads
    }

    /// The next run, until there are `wanted` results, of which the first `whole` are of the suite.
    /// What gave no result once is not tried again.
    pub(super) fn next(&self, wanted: u32, whole: u32) -> Option<Scope> {
        let is_a_result = |seen: &Seen| seen.passed() || seen.failed();
        if self.runs() >= wanted || !self.whole.iter().all(is_a_result) {
            return None;
        }
        let is_narrow_useless = !self.narrow.iter().all(is_a_result)
            || self.narrow_misleads && self.narrow.len() >= NARROW_CHECKS;
        if self.whole.len() < whole as usize || is_narrow_useless {
            Some(Scope::Suite)
        } else {
            Some(Scope::Narrow)
        }
    }
}

/// The share of the runs that failed. With no runs it is not a number, and so compares with none.
fn rate(tally: Tally) -> f64 {
    f64::from(tally.failed) / (f64::from(tally.failed) + f64::from(tally.passed))
}

/// Of these results, for a test that fails at exactly their rate.
fn log_likelihood(tally: Tally) -> f64 {
    if !tally.is_mixed() {
        return 0.0;
    }
    let rate = rate(tally);
    f64::from(tally.failed) * rate.ln() + f64::from(tally.passed) * (1.0 - rate).ln()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rate_is_rarer_only_with_enough_runs_on_both_sides() {
        let tally = |(failed, runs): (u32, u32)| Tally {
            passed: runs - failed,
            failed,
        };
        for (first, second, is_rarer) in [
            ((0, 4), (9, 9), true),
            ((0, 3), (9, 9), false),
            ((9, 9), (0, 4), false),
            ((2, 100), (30, 100), true),
            ((2, 100), (9, 100), false),
            ((0, 0), (50, 50), false),
        ] {
            let found = Series::is_rarer(tally(first), tally(second));
            assert_eq!(found, is_rarer, "{first:?} against {second:?}");
        }
    }
}
