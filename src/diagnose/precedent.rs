//! The narrow conditions under which the base is proven to have had a failure.
//!
//! That it fails there is a negative result, and worth nothing unless it could have passed.
//!
//! The base must also fail at the same statement, followed through the edits. A returned `Err` has
//! no location, and a helper, closure or loop has one location for many steps. Such a test is run
//! once more in each version, with a line printed before each statement, and both must stop at the
//! same statement in the same iteration.

use super::effort::RUNS_TO_EXCUSE;
use super::experiment::{AGAIN, BASE, CLEAN_BASE, COPY, STATEMENT, WHOLE_BASE};
use super::facts::Facts;
use super::printed::Comparison;
use crate::model::{Ending, ErrorKind, Precedent, Seen};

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
    let (again, copy) = (facts.series(&AGAIN), facts.series(&COPY));
    let is_one_failure = again.alike() == again.failures()
        && (copy.alike() == copy.failures() || !facts.tree_has_changed);
    let is_the_same_step = !change.is_ambiguous || facts.series(&STATEMENT).alike() > 0;
    if !has_a_signature || !is_one_failure || !is_the_same_step || doubt(facts).is_some() {
        None
    } else if is_flaky_at_base(facts) {
        Some(Precedent::Flaky)
    } else if fails_alike_at_base(facts, RUNS_TO_EXCUSE) && has_had_its_controls(facts) {
        Some(Precedent::Steady)
    } else {
        // This includes a test that was flaky and now always fails: it has got worse.
        None
    }
}

/// Whether it fails at the base as it does now: every time, and in at least this many runs.
pub fn fails_alike_at_base(facts: &Facts, runs: u32) -> bool {
    let base = facts.series(&BASE);
    facts.is_steady()
        && facts.copy_is_faithful()
        && base.alike() == base.runs()
        && base.runs() >= runs
}

pub fn is_flaky_at_base(facts: &Facts) -> bool {
    let base = facts.series(&BASE);
    facts.is_flaky() && base.passes() > 0 && base.alike() > 0
}

/// Whether the base was also run with every target, and without the ignored files.
pub fn has_had_its_controls(facts: &Facts) -> bool {
    let clean = facts.series(&CLEAN_BASE).first();
    facts.series(&WHOLE_BASE).alike() > 0
        && (!facts.change.has_ignored_files || clean.failed() || *clean == Seen::Absent)
}

/// Why a failure at the base may be the copy's, or the change's, and not the base's own.
pub fn doubt(facts: &Facts) -> Option<String> {
    let change = &facts.change;
    let (whole_base, clean_base) = (facts.series(&WHOLE_BASE), facts.series(&CLEAN_BASE));
    let needs_ignored_files = clean_base.was_tried() && clean_base.alike() == 0;
    if let Some(reason) = change.not_isolated.first() {
        Some(reason.clone())
    } else if whole_base.was_tried() && whole_base.alike() == 0 {
        Some("with every target built and run there, it does not fail in that way".to_owned())
    } else if clean_base.first().passed() {
        Some("it passes there without the files that git ignores".to_owned())
    } else if let Some(file) = &change.ignored_source
        && clean_base.alike() == 0
    {
        Some(format!(
            "it was built with today's {file}, which git ignores"
        ))
    } else if let Some(file) = &change.newer_ignored_file
        && needs_ignored_files
    {
        Some(format!(
            "it reads ignored files, and {file} was written after your change began"
        ))
    } else if change.passed_there_before && !facts.series(&BASE).is_mixed() {
        Some("it passed on those files in an earlier run".to_owned())
    } else {
        None
    }
}
