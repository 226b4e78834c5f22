//! The results of one experiment, repeated.

use crate::model::{Match, Seen};

/// How often narrow runs that contradict the suite's are tried, to see whether they vary.
const NARROW_CHECKS: usize = 3;

/// Which tests a run has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
}

impl From<Seen> for Series {
    fn from(seen: Seen) -> Self {
        Self {
            whole: vec![seen],
            narrow: Vec::new(),
        }
    }
}

impl Series {
    pub fn add(&mut self, scope: Scope, seen: Seen) {
        match scope {
            Scope::Suite => self.whole.push(seen),
            Scope::Narrow => self.narrow.push(seen),
        }
    }

    pub fn first(&self) -> &Seen {
        self.whole.first().unwrap_or(&Seen::NotTried)
    }

    pub fn was_tried(&self) -> bool {
        !self.whole.is_empty()
    }

    pub fn passes(&self) -> u32 {
        self.count(Seen::passed)
    }

    pub fn failures(&self) -> u32 {
        self.count(Seen::failed)
    }

    /// The failures with the same signature.
    pub fn alike(&self) -> u32 {
        self.count(|seen| *seen == Seen::Failed(Match::Same))
    }

    pub fn runs(&self) -> u32 {
        self.passes() + self.failures()
    }

    pub fn is_mixed(&self) -> bool {
        self.passes() > 0 && self.failures() > 0
    }

    pub fn always_passes(&self) -> bool {
        self.passes() > 0 && self.failures() == 0
    }

    pub fn always_fails(&self) -> bool {
        self.failures() > 0 && self.passes() == 0
    }

    pub(super) fn suite_failures(&self) -> u32 {
        self.whole.iter().map(|seen| u32::from(seen.failed())).sum()
    }

    pub(super) fn fails_narrowly(&self) -> bool {
        !self.narrow.is_empty() && self.narrow.iter().all(Seen::failed_alike)
    }

    /// Narrow runs that vary among themselves do not mislead: they show a flake.
    pub(super) fn narrow_misleads(&self) -> bool {
        let kind = |seen: &Seen| (seen.passed(), seen.failed(), seen.failed_alike());
        let varies = self.narrow.iter().any(Seen::passed) && self.narrow.iter().any(Seen::failed);
        !varies && self.narrow.iter().any(|it| kind(it) != kind(self.first()))
    }

    /// The next run, until there are `wanted` results, of which the first `whole` are of the suite.
    /// What gave no result once is not tried again.
    pub(super) fn next(&self, wanted: u32, whole: u32) -> Option<Scope> {
        let is_a_result = |seen: &Seen| seen.passed() || seen.failed();
        if self.runs() >= wanted || !self.whole.iter().all(is_a_result) {
            None
        } else if self.whole.len() < whole as usize
            || self.narrow_misleads() && self.narrow.len() >= NARROW_CHECKS
            || !self.narrow.iter().all(is_a_result)
        {
            Some(Scope::Suite)
        } else {
            Some(Scope::Narrow)
        }
    }

    fn count(&self, is_counted: impl Fn(&Seen) -> bool) -> u32 {
        let narrow = if self.narrow_misleads() {
            &[][..]
        } else {
            &self.narrow
        };
        let all = self.whole.iter().chain(narrow);
        all.map(|seen| u32::from(is_counted(seen))).sum()
    }
}
