//! The decision table. The first row that holds wins.
//!
//! - It passes and fails under identical conditions: `FLAKY`. If the base never fails, its owner is
//!   the author of the change.
//! - It could not be repeated often enough: `UNKNOWN`.
//! - It met a poisoned lock, passes alone, and its suite has another failure: `NO_BUG`, pointing at
//!   that failure.
//! - Its `Spec:` clause changed since the base, and the test did not: `SPEC_MISMATCH`.
//! - Its culprit is all in the product, or all in the tests, and the halves do not break it only
//!   together: `PRODUCT_BUG`, or `TEST_BUG`.
//! - It passes at the base. Each half of the change breaks it, or only both together do: `MIXED`.
//! - It passes at the base. The old tests fail on the new code: `PRODUCT_BUG`, whatever the error
//!   looks like.
//! - It passes at the base. The old tests pass on the new code, and the new tests fail on the old
//!   code: `TEST_BUG`.
//! - It passes alone, always fails alongside certain tests, and is not known to pass at the base:
//!   `TEST_BUG`, naming those tests.
//! - It fails with the same signature at a base where it could have passed, and its error or a
//!   probe names something outside the code: `INFRASTRUCTURE`.
//! - Its `Spec:` id is missing or defined twice: `SPEC_MISMATCH`.
//! - Anything else: `UNKNOWN`, with what is known and what to try.
//!
//! A new test or assertion may have found an old bug, or may be ahead of its code. It is
//! `PRODUCT_BUG` if it passes on the old code or panics in the product, or if its culprit is there,
//! `TEST_BUG` if it fails in its own set-up, and otherwise `UNKNOWN`. A check is new if the failing
//! statement replaces no old one or, for a failure outside the test function, if that function only
//! gained statements. An edited expected value, an edited helper, a new row in a table of cases,
//! and an old assertion broken by new set-up are not new checks.
//!
//! A build error goes through the same table, with "builds" in place of "passes". History adds
//! evidence, but only a pass in this run makes a test `FLAKY`.

use super::effort::RUNS_AT_A_RED_BASE;
use super::experiment::{
    ALONE, BASE, COPY, NEW_TESTS_ON_OLD_CODE, OLD_TESTS_ON_NEW_CODE, STATEMENT,
};
use super::facts::{Facts, FailedIn, Guilty};
use super::hint::Hint;
use super::precedent::{doubt, fails_alike_at_base, has_had_its_controls};
use crate::model::{Cause, Ending, ErrorKind, Seen, SpecStatus};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Row {
    Flaky,
    TooFewReruns,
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
    CulpritInProduct,
    CulpritInTests,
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
            | Self::NewCheckPanicsInProduct
            | Self::CulpritInProduct => Cause::ProductBug,
            Self::NewCheckFailsInSetUp
            | Self::NewTestsFailOnOldCode
            | Self::CulpritInTests
            | Self::Interference => Cause::TestBug,
            Self::Outside => Cause::Infrastructure,
            Self::TooFewReruns | Self::NewCheckFails | Self::Undecided => Cause::Unknown,
        }
    }
}

pub fn row(facts: &Facts) -> Row {
    before_any_build(facts)
        .or_else(|| by_the_culprit(facts))
        .or_else(|| by_the_change(facts))
        .or_else(|| whatever_changed(facts))
        .unwrap_or(Row::Undecided)
}

/// The rows that need no copy of the workspace.
pub fn before_any_build(facts: &Facts) -> Option<Row> {
    let change = &facts.change;
    if facts.is_flaky() {
        Some(Row::Flaky)
    } else if !facts.is_steady() {
        Some(Row::TooFewReruns)
    } else if facts.hint == Hint::Poisoned
        && facts.passes_in(&ALONE)
        && !facts.first_failures.is_empty()
    {
        Some(Row::Cascade)
    } else if change.changed_clause.is_some() && !change.is_edited_test && !change.is_new_test {
        Some(Row::ClauseChanged)
    } else {
        None
    }
}

/// Whether some change may have broken it, and a copy can show that.
pub fn is_worth_a_search(facts: &Facts) -> bool {
    let base = facts.series(&BASE);
    let base_does_not_build = matches!(base.first(), Seen::NoResult(_));
    let may_be_older = facts.may_look_back && base.always_fails() && row(facts) == Row::Undecided;
    facts.ending != Ending::BuildError
        && before_any_build(facts).is_none()
        && facts.copy_is_faithful()
        && (facts.passes_at_base() || facts.is_new() || base_does_not_build || may_be_older)
}

/// Whether the old tests pass on the new code, and the new ones fail without it.
pub fn is_product_cleared(facts: &Facts) -> bool {
    by_the_change(facts) == Some(Row::NewTestsFailOnOldCode)
}

/// The row by the culprit. A hunk tells more than a half of the change, so it decides where the
/// halves say otherwise.
fn by_the_culprit(facts: &Facts) -> Option<Row> {
    let row = match facts.change.guilty.as_ref()? {
        Guilty::Product | Guilty::Dependencies(_) => Row::CulpritInProduct,
        Guilty::Tests => Row::CulpritInTests,
    };
    match by_the_change(facts) {
        // Undoing either half mends it, so neither is the guilty one.
        Some(Row::BothHalvesBreakIt) => None,
        Some(of_halves) if of_halves.cause() == row.cause() => None,
        _ => Some(row),
    }
}

/// The row by what each half of the change does: that of the tests, and that of the product.
pub fn by_the_change(facts: &Facts) -> Option<Row> {
    let old_tests = facts.series(&OLD_TESTS_ON_NEW_CODE);
    let new_tests = facts.series(&NEW_TESTS_ON_OLD_CODE);
    if facts.passes_at_base() && old_tests.always_fails() {
        // A new check that fails on the old code has not been shown to be wrong.
        if new_tests.always_fails() && !facts.is_new() {
            Some(Row::EachHalfBreaksIt)
        } else {
            Some(Row::OldTestsFailOnNewCode)
        }
    } else if facts.is_new() {
        Some(for_a_new_check(facts))
    } else if !facts.passes_at_base() || !facts.passes_in(&OLD_TESTS_ON_NEW_CODE) {
        // The tests are blamed only when the product has been cleared.
        None
    } else if facts.passes_in(&NEW_TESTS_ON_OLD_CODE) {
        Some(Row::BothHalvesBreakIt)
    } else if new_tests.always_fails() {
        Some(Row::NewTestsFailOnOldCode)
    } else {
        None
    }
}

/// The row for a new test or assertion, which may have found an old bug or be ahead of its code.
fn for_a_new_check(facts: &Facts) -> Row {
    let on_old_code = facts.series(&NEW_TESTS_ON_OLD_CODE);
    let fails_on_old_code = on_old_code.always_fails() || !facts.change.product_changed;
    if facts.copy_is_faithful() && facts.passes_in(&NEW_TESTS_ON_OLD_CODE) {
        Row::NewCheckPassesOnOldCode
    } else if on_old_code.is_mixed() || facts.series(&COPY).passes() > 0 {
        Row::NewCheckFails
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

/// The rows in which the change plays no part.
fn whatever_changed(facts: &Facts) -> Option<Row> {
    let is_broken = |status| matches!(status, SpecStatus::Missing | SpecStatus::DefinedTwice);
    // If it passes at the base, the change did it, and we only failed to learn which half.
    if facts.passes_at_base() {
        None
    } else if facts.is_upset() {
        Some(Row::Interference)
    } else if is_outside(facts) && has_had_its_controls(facts) && doubt(facts).is_none() {
        Some(Row::Outside)
    } else if facts.spec.iter().any(|link| is_broken(link.status)) {
        Some(Row::BrokenLink)
    } else {
        None
    }
}

/// Whether it fails alike at the base, on something that is not in the code.
pub fn is_outside(facts: &Facts) -> bool {
    // What product code cannot find may be its own mistake.
    let is_probed = facts.hint == Hint::None
        && facts.error == ErrorKind::Raised
        && facts.failed_in == FailedIn::Test
        && !facts.lacking.is_empty();
    let runs = match facts.ending {
        Ending::BuildError | Ending::TimedOut => 1,
        _ => RUNS_AT_A_RED_BASE,
    };
    (matches!(facts.hint, Hint::Outside(..)) || is_probed)
        && fails_alike_at_base(facts, runs)
        && facts.series(&ALONE).passes() == 0
        && facts.series(&STATEMENT).alike() == facts.series(&STATEMENT).runs()
}
