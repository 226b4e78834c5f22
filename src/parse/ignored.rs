//! The limit on the ignored tests that a log's report names, so that memory does not follow them.

use crate::model::{Ignored, Results};

pub const MAX_NAMED: usize = 10_000;

/// Counts the test, and names it if there is room.
pub fn add_ignored(results: &mut Results, suite: &str, test: &str, reason: Option<&str>) {
    results.counts.ignored += 1;
    name_ignored(&mut results.ignored, suite, test, reason);
}

/// Names the test if there is room. Counting it is left to the caller.
pub fn name_ignored(list: &mut Vec<Ignored>, suite: &str, test: &str, reason: Option<&str>) {
    if list.len() < MAX_NAMED {
        list.push(ignored(suite, test, reason));
    }
}

pub fn ignored(suite: &str, test: &str, reason: Option<&str>) -> Ignored {
    Ignored {
        suite: suite.to_owned(),
        test: test.to_owned(),
        reason: reason.map(str::to_owned),
    }
}
