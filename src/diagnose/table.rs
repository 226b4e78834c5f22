//! The decision table. The first row that holds wins.

use super::{Facts, FailedIn, Hint, Match, Seen};
use crate::model::{Cause, ErrorKind, SpecStatus};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Row {
    Flaky,
    Cascade,
    ClauseChanged,
    EachHalfBreaksIt,
    BothHalvesBreakIt,
    OldTestsFailOnNewCode,
    NewCheckPassesOnOldCode,
    NewCheckPanicsInProduct,
    NewCheckFailsInSetUp,
    NewCheckFails,
    NewTestsFailOnOldCode,
    Interference,
    Outside,
    BrokenLink,
    Undecided,
}

impl Row {
    pub fn cause(self) -> Cause {
        match self {
            Self::Flaky => Cause::Flaky,
            Self::Cascade => Cause::NoBug,
            Self::ClauseChanged | Self::BrokenLink => Cause::SpecMismatch,
            Self::EachHalfBreaksIt | Self::BothHalvesBreakIt => Cause::Mixed,
            Self::OldTestsFailOnNewCode
            | Self::NewCheckPassesOnOldCode
            | Self::NewCheckPanicsInProduct => Cause::ProductBug,
            Self::NewCheckFailsInSetUp | Self::NewTestsFailOnOldCode | Self::Interference => {
                Cause::TestBug
            }
            Self::Outside => Cause::Infrastructure,
            Self::NewCheckFails | Self::Undecided => Cause::Unknown,
        }
    }
}

pub fn row(facts: &Facts) -> Row {
    before_any_build(facts)
        .or_else(|| by_the_change(facts))
        .or_else(|| whatever_changed(facts))
        .unwrap_or(Row::Undecided)
}

/// The rows that need no copy of the workspace.
pub fn before_any_build(facts: &Facts) -> Option<Row> {
    if facts.is_flaky() {
        Some(Row::Flaky)
    } else if facts.hint == Hint::Poisoned
        && facts.alone.passed()
        && !facts.first_failures.is_empty()
    {
        Some(Row::Cascade)
    } else if facts.changed_clause.is_some() && !facts.is_edited_test && !facts.is_new_test {
        Some(Row::ClauseChanged)
    } else {
        None
    }
}

pub fn by_the_change(facts: &Facts) -> Option<Row> {
    let (old_tests, new_tests) = (&facts.old_tests_on_new_code, &facts.new_tests_on_old_code);
    if facts.passes_at_base() && old_tests.failed() {
        // A new check that fails on the old code has not been shown to be wrong.
        let is_mixed = new_tests.failed() && !facts.is_new();
        Some(if is_mixed {
            Row::EachHalfBreaksIt
        } else {
            Row::OldTestsFailOnNewCode
        })
    } else if facts.is_new() {
        Some(for_a_new_check(facts))
    } else if facts.passes_at_base() && old_tests.passed() {
        // The tests are blamed only when the product has been cleared.
        match new_tests {
            Seen::Passed => Some(Row::BothHalvesBreakIt),
            Seen::Failed(_) => Some(Row::NewTestsFailOnOldCode),
            _ => None,
        }
    } else {
        None
    }
}

/// It may have found an old bug, or be written ahead of its code.
fn for_a_new_check(facts: &Facts) -> Row {
    let fails_on_old_code = facts.new_tests_on_old_code.failed() || !facts.product_changed;
    if facts.copy_is_faithful() && facts.new_tests_on_old_code.passed() {
        Row::NewCheckPassesOnOldCode
    } else if facts.failed_in == FailedIn::Product && !matches!(facts.hint, Hint::Outside(..)) {
        Row::NewCheckPanicsInProduct
    } else if matches!(facts.hint, Hint::SetUp(_))
        && (facts.failed_in == FailedIn::Test || fails_on_old_code)
    {
        Row::NewCheckFailsInSetUp
    } else {
        Row::NewCheckFails
    }
}

fn whatever_changed(facts: &Facts) -> Option<Row> {
    let fails_alike_at_base = facts.copy_is_faithful() && facts.base == Seen::Failed(Match::Same);
    // What product code cannot find may be its own mistake.
    let is_probed = facts.hint == Hint::None
        && facts.error == ErrorKind::Raised
        && facts.failed_in == FailedIn::Test
        && !facts.lacking.is_empty();
    let is_broken = |status| matches!(status, SpecStatus::Missing | SpecStatus::DefinedTwice);
    // If it passes at the base, the change did it, and we only failed to learn which half.
    if facts.passes_at_base() {
        None
    } else if facts.depends_on_its_suite() {
        Some(Row::Interference)
    } else if fails_alike_at_base && (matches!(facts.hint, Hint::Outside(..)) || is_probed) {
        Some(Row::Outside)
    } else {
        facts
            .spec
            .iter()
            .any(|link| is_broken(link.status))
            .then_some(Row::BrokenLink)
    }
}
