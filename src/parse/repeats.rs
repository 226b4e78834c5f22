//! Tests that fail more than once in a log: in several phases, subtests or runs.

use indexmap::IndexMap;

use crate::model::{Ending, ErrorKind, Failure};

pub fn is_check(kind: ErrorKind) -> bool {
    matches!(kind, ErrorKind::Comparison | ErrorKind::Assertion)
}

/// A failed check outranks any other error of the same test, which could be taken for noise.
pub fn outranks(later: &Failure, first: &Failure) -> bool {
    is_check(later.error.kind) && !is_check(first.error.kind)
}

/// Keeps one failure for each test: the first that has an error, unless another outranks it.
pub fn once_each(all: impl Iterator<Item = Failure>) -> Vec<Failure> {
    let has_error = |failure: &Failure| failure.error.kind != ErrorKind::Absent;
    let mut failures = IndexMap::new();
    for (number, next) in all.enumerate() {
        let unnamed = (next.ending == Ending::Unnamed).then_some(number);
        let key = (next.suite.clone(), next.test.clone(), unnamed);
        let is_better = |first| outranks(&next, first) || has_error(&next) && !has_error(first);
        if failures.get(&key).is_none_or(is_better) {
            failures.insert(key, next);
        }
    }
    failures.into_values().collect()
}
