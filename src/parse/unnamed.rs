//! Failures that a runner counted and did not name.

use crate::model::{Ending, Failure, Language, OwnError, Results};

/// A count comes from a log and may be any number, so the last entry stands for the rest.
const MAX_ENTRIES: u64 = 1000;

/// Adds an entry for each of the `counted` failures that is not in the list.
pub fn add_unnamed(failures: &mut Vec<Failure>, counted: u64, language: Language) {
    let missing = counted.saturating_sub(failures.len() as u64);
    let unnamed = Failure {
        language: Some(language),
        ending: Ending::Unnamed,
        error: OwnError {
            message: format!("the output does not name {missing} of {counted} failed tests"),
            ..OwnError::default()
        },
        ..Failure::default()
    };
    failures.extend((0..missing.min(MAX_ENTRIES)).map(|_| unnamed.clone()));
}

/// Any number of suites may each claim that many, and memory must not follow their claims. So once
/// enough failures are `listed`, one entry stands for all that the next suite does not name.
pub fn thin_unnamed(next: &mut Vec<Failure>, listed: usize) {
    if listed as u64 > MAX_ENTRIES {
        next.dedup_by(|entry, before| entry.ending == Ending::Unnamed && entry == before);
        next.shrink_to_fit();
    }
}

/// Adds the results of the next suite or run, by [`thin_unnamed`].
pub fn append(all: &mut Results, mut next: Results) {
    thin_unnamed(&mut next.failures, all.failures.len());
    all.extend(next);
}
