//! The narrow conditions under which the base is proven to have had a failure.
//!
//! That it fails there is a negative result, and worth nothing unless it could have passed.

use super::printed::Comparison;
use super::{Facts, Seen};
use crate::model::{Ending, ErrorKind, Precedent};

/// A test that was as flaky as a coin, and now always fails, gets through one time in a thousand.
pub const RUNS_TO_EXCUSE: u32 = 10;

pub fn precedent(facts: &Facts) -> Option<Precedent> {
    if facts.printed.as_ref()?.comparison() != Comparison::NothingNew {
        return None;
    }
    precedent_of_its_error(facts)
}

/// What the base shows, leaving aside what the test printed.
pub fn precedent_of_its_error(facts: &Facts) -> Option<Precedent> {
    let change = &facts.change;
    // Without an error there is nothing to tell one failure from another.
    let has_a_signature = facts.ending == Ending::Failed && facts.error != ErrorKind::Absent;
    let is_one_failure = facts.again.alike() == facts.again.failures()
        && (facts.copy.alike() == facts.copy.failures() || !facts.tree_has_changed);
    let is_the_same_step = !change.is_ambiguous || change.statement.alike() > 0;
    if !has_a_signature || !is_one_failure || !is_the_same_step || doubt(facts).is_some() {
        None
    } else if facts.is_flaky() {
        is_flaky_at_base(facts).then_some(Precedent::Flaky)
    } else {
        // One that was flaky and now always fails has got worse.
        let is_proven = fails_alike_at_base(facts, RUNS_TO_EXCUSE) && has_had_its_controls(facts);
        is_proven.then_some(Precedent::Steady)
    }
}

/// Every time, and at least this often.
pub fn fails_alike_at_base(facts: &Facts, runs: u32) -> bool {
    let base = &facts.change.base;
    facts.is_steady()
        && facts.copy_is_faithful()
        && base.alike() == base.runs()
        && base.runs() >= runs
}

pub fn is_flaky_at_base(facts: &Facts) -> bool {
    let base = &facts.change.base;
    facts.is_flaky() && base.passes() > 0 && base.alike() > 0
}

/// Whether the base was also run with every target, and without the ignored files.
pub fn has_had_its_controls(facts: &Facts) -> bool {
    let clean = facts.change.clean_base.first();
    facts.change.whole_base.alike() > 0
        && (!facts.change.has_ignored_files || clean.failed() || *clean == Seen::Absent)
}

/// Why a failure at the base may be the copy's, or the change's, and not the base's own.
pub fn doubt(facts: &Facts) -> Option<String> {
    let change = &facts.change;
    let ignored_source = change.ignored_source.as_ref();
    let needs_ignored_files = change.clean_base.was_tried() && change.clean_base.alike() == 0;
    if let Some(reason) = change.not_isolated.first() {
        Some(reason.clone())
    } else if change.whole_base.was_tried() && change.whole_base.alike() == 0 {
        Some("with every target built and run there, it does not fail in that way".to_owned())
    } else if change.clean_base.first().passed() {
        Some("it passes there without the files that git ignores".to_owned())
    } else if let Some(file) = ignored_source.filter(|_| change.clean_base.alike() == 0) {
        Some(format!(
            "it was built with today's {file}, which git ignores"
        ))
    } else if let Some(file) = change
        .newer_ignored_file
        .as_ref()
        .filter(|_| needs_ignored_files)
    {
        Some(format!(
            "it reads ignored files, and {file} was written after your change began"
        ))
    } else if change.passed_there_before && !change.base.is_mixed() {
        Some("it passed on those files in an earlier run".to_owned())
    } else {
        None
    }
}
