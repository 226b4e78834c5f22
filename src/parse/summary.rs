//! The numbers that a runner prints after its last test.

use crate::model::Counts;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    pub passed: u64,
    pub failed: u64,
    pub ignored: u64,
    pub measured: u64,
    pub filtered_out: u64,
}

impl Summary {
    /// Equals the number of tests that its suite announced.
    pub fn total(self) -> u64 {
        let counts = [self.passed, self.failed, self.ignored, self.measured];
        counts.into_iter().fold(0, u64::saturating_add)
    }

    pub fn counts(self) -> Counts {
        Counts {
            passed: self.passed.saturating_add(self.measured),
            ignored: self.ignored,
            filtered_out: self.filtered_out,
        }
    }
}
