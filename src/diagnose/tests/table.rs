//! Which cause is named, and what may be excused.

use Cause::*;

use super::*;

#[test]
fn the_halves_of_a_change_decide_between_product_and_test() {
    Project::halves(ALIKE, PASSED).is(ProductBug);
    Project::halves(ALIKE, no_result()).is(ProductBug);
    Project::halves(PASSED, ALIKE).is(TestBug);
    Project::halves(ALIKE, ALIKE).is(Mixed);
    Project::halves(PASSED, PASSED).is(Mixed);
}

#[test]
fn the_tests_are_not_blamed_until_the_product_is_cleared() {
    let unclear = Project::halves(no_result(), ALIKE);
    unclear.clone().gives(ALONE, [PASSED]).is(Unknown);
    unclear
        .gives(OLD_TESTS_ON_NEW_CODE, [PASSED, ALIKE])
        .is(Unknown);
}

#[test]
fn one_pass_is_no_proof() {
    let bug = || Project::halves(ALIKE, PASSED);
    bug().gives(BASE, [PASSED, PASSED, ALIKE]).is(Unknown);
    bug()
        .gives(BASE, [PASSED, no_result(), no_result()])
        .is(Unknown);
    bug().gives(AGAIN, [ALIKE, no_result()]).is(Unknown);
}

#[test]
fn a_test_that_varies_anywhere_on_the_tested_files_is_flaky() {
    Project::flaky().is(Flaky);
    Project::red().gives(COPY, [PASSED, ALIKE]).is(Flaky);
    Project::red().gives(ALONE, [PASSED, ALIKE]).is(Flaky);
}

#[test]
fn a_pass_after_the_files_were_rewritten_is_not_asked_for() {
    let golden = Project::halves(ALIKE, PASSED).gives(AGAIN, [PASSED]);
    golden.with(|it| it.tree_has_changed = true).is(ProductBug);
}

#[test]
fn an_error_from_outside_needs_the_base_to_fail_alike() {
    let refused = |project: Project| project.with(|it| it.hint = outside());
    refused(Project::red()).is(Infrastructure);
    refused(Project::halves(ALIKE, PASSED)).is(ProductBug);
    for base in [Seen::Failed(Match::SamePlace), no_result()] {
        refused(Project::red().gives(BASE, [base])).is(Unknown);
    }
    Project::red().is(Unknown);
}

#[test]
fn a_base_that_could_not_have_passed_neither_excuses_nor_blames_the_machine() {
    let refused = || Project::red().allowing().with(|it| it.hint = outside());
    let ignoring = || refused().with(|it| it.change.has_ignored_files = true);
    let generated = || ignoring().with(|it| it.change.ignored_source = Some("a.rs".into()));
    for (project, is_proven) in [
        (refused(), true),
        (
            refused().with(|it| it.change.not_isolated = vec!["far".into()]),
            false,
        ),
        (
            refused().with(|it| it.change.passed_there_before = true),
            false,
        ),
        (ignoring().gives(CLEAN_BASE, [Seen::Absent]), true),
        (ignoring().gives(CLEAN_BASE, [PASSED]), false),
        (ignoring().gives(CLEAN_BASE, [no_result()]), false),
        (generated(), true),
        (generated().gives(CLEAN_BASE, [Seen::Absent]), false),
    ] {
        let diagnosis = project.diagnosis();
        assert_eq!(diagnosis.precedent.is_some(), is_proven, "{diagnosis:#?}");
        assert_eq!(
            diagnosis.cause == Infrastructure,
            is_proven,
            "{diagnosis:#?}"
        );
    }
}

#[test]
fn a_probe_speaks_for_an_error_and_never_for_a_comparison() {
    let probed = Project::red().with(|it| {
        (it.failed_in, it.lacking) = (FailedIn::Test, vec!["no such file".into()]);
    });
    probed.clone().is(Infrastructure);
    probed
        .with(|it| it.error = ErrorKind::Comparison)
        .is(Unknown);
}

#[test]
fn a_copy_that_fails_otherwise_proves_nothing() {
    for copy in [PASSED, Seen::Failed(Match::Different)] {
        (Project::halves(PASSED, ALIKE).gives(COPY, [copy.clone()])).is(Unknown);
        (Project::red()
            .gives(COPY, [copy])
            .with(|it| it.hint = outside()))
        .is(Unknown);
    }
}

#[test]
fn a_new_check_is_undecided_unless_it_shows_where_it_fails() {
    let new = |failed_in, hint| {
        let project = Project::red().gives(BASE, [Seen::Absent]);
        project.with(|it| (it.failed_in, it.hint) = (failed_in, hint))
    };
    new(FailedIn::Test, Hint::None).is(Unknown);
    new(FailedIn::Product, Hint::None).is(ProductBug);
    new(FailedIn::Product, outside()).is(Unknown);
    new(FailedIn::Test, Hint::SetUp("no fixture".into())).is(TestBug);

    let added = |old, new| Project::halves(old, new).with(|it| it.change.is_new_check = true);
    added(PASSED, ALIKE).is(Unknown);
    added(PASSED, PASSED).is(ProductBug);
    added(ALIKE, ALIKE).is(ProductBug);
}

#[test]
fn a_new_check_is_blamed_for_its_set_up_only_if_the_product_cannot_be() {
    let new = || {
        let project = Project::red().gives(BASE, [Seen::Absent]);
        (project.gives(NEW_TESTS_ON_OLD_CODE, [no_result()]))
            .with(|it| it.hint = Hint::SetUp("no fixture".into()))
    };
    new().is(Unknown);
    new().with(|it| it.failed_in = FailedIn::Test).is(TestBug);
    new()
        .with(|it| it.change.product_changed = false)
        .is(TestBug);
    new().gives(NEW_TESTS_ON_OLD_CODE, [ALIKE]).is(TestBug);
}

#[test]
fn a_poisoned_lock_is_no_bug_only_beside_the_failure_that_poisoned_it() {
    Project::cascade(&["first"]).is(NoBug);
    Project::cascade(&[]).is(TestBug);
    Project::cascade(&["first"])
        .gives(ALONE, [ALIKE])
        .is(Unknown);
}

#[test]
fn passing_alone_blames_the_suite_only_if_a_named_test_upsets_it_every_time() {
    let passes_alone = || Project::red().gives(ALONE, [PASSED]);
    passes_alone().is(TestBug);
    passes_alone()
        .gives(INTERFERERS, [ALIKE, PASSED])
        .is(Unknown);
    passes_alone().gives(INTERFERERS, [PASSED]).is(Unknown);
}

#[test]
fn a_changed_clause_counts_only_for_an_unchanged_test() {
    let changed =
        Project::halves(ALIKE, PASSED).with(|it| it.change.changed_clause = Some("A-1".into()));
    changed.clone().is(SpecMismatch);
    changed
        .with(|it| it.change.is_edited_test = true)
        .is(ProductBug);
}

#[test]
fn only_what_the_base_showed_can_be_allowed() {
    const OTHER: Seen = Seen::Failed(Match::SamePlace);
    let precedent = |project: Project| project.allowing().diagnosis().precedent;
    let ambiguous = || Project::red().with(|it| it.change.is_ambiguous = true);
    assert_eq!(precedent(Project::red()), Some(Precedent::Steady));
    assert_eq!(precedent(ambiguous()), Some(Precedent::Steady));
    let flaky_there = Project::flaky().gives(BASE, [PASSED, ALIKE]);
    assert_eq!(precedent(flaky_there), Some(Precedent::Flaky));
    for project in [
        Project::red().gives(BASE, [ALIKE, ALIKE, ALIKE, PASSED]),
        Project::red().gives(BASE, [OTHER]),
        Project::red().gives(BASE, [ALIKE, no_result(), no_result()]),
        Project::red().gives(AGAIN, [OTHER]),
        Project::red().gives(COPY, [PASSED]),
        Project::red().with(|it| it.ending = Ending::Crashed),
        Project::red().with(|it| it.error = ErrorKind::Absent),
        ambiguous().gives(STATEMENT, [Seen::Failed(Match::Different)]),
        ambiguous().gives(STATEMENT, [no_result()]),
        Project::flaky(),
        Project::flaky().gives(BASE, [PASSED]),
        Project::flaky().gives(BASE, [PASSED, OTHER]),
    ] {
        let results = project.results.clone();
        assert_eq!(precedent(project), None, "{results:?}");
    }
}
