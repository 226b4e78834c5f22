use super::Failure;

/// What a run or a log says about its tests.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Results {
    /// In first-seen order.
    pub failures: Vec<Failure>,
    /// A failure of each test that passed on a retry, and is counted as passed.
    pub retried: Vec<Failure>,
    pub ignored: Vec<Ignored>,
    pub counts: Counts,
    /// Why a log does not show that its tests passed, apart from its failures: a run that has no
    /// end, or an error that belongs to no test. Only the first few are kept.
    pub loose_ends: Vec<String>,
}

impl Results {
    const MOST_LOOSE_ENDS: usize = 5;

    pub fn add_loose_end(&mut self, reason: impl Into<String>) {
        let reason = reason.into();
        if self.loose_ends.len() < Self::MOST_LOOSE_ENDS && !self.loose_ends.contains(&reason) {
            self.loose_ends.push(reason);
        }
    }

    pub fn extend(&mut self, other: Self) {
        self.failures.extend(other.failures);
        self.retried.extend(other.retried);
        self.ignored.extend(other.ignored);
        self.counts.add(other.counts);
        for reason in other.loose_ends {
            self.add_loose_end(reason);
        }
    }
}

/// How many tests did not fail. The failures are counted by their list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub passed: u64,
    /// May exceed the list of ignored tests: terse output does not name them.
    pub ignored: u64,
    pub filtered_out: u64,
}

impl Counts {
    /// Saturates, because the numbers come from logs.
    pub fn add(&mut self, other: Self) {
        self.passed = self.passed.saturating_add(other.passed);
        self.ignored = self.ignored.saturating_add(other.ignored);
        self.filtered_out = self.filtered_out.saturating_add(other.filtered_out);
    }
}

/// A test that the runner skipped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ignored {
    pub suite: String,
    pub test: String,
    pub reason: Option<String>,
}
