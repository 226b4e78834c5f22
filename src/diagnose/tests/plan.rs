//! Which experiments are made.

use super::*;

/// Each row is `(the facts, whether the experiment is wanted [without --allow, with it])`.
#[track_caller]
fn assert_wanted(experiment: Experiment, rows: &[(Facts, [bool; 2])]) {
    for (facts, expected) in rows {
        let wanted = [false, true].map(|may_allow| wants(experiment, facts, may_allow));
        assert_eq!(wanted, *expected, "{facts:#?}");
    }
}

const ALWAYS: [bool; 2] = [true, true];
const NEVER: [bool; 2] = [false, false];
const TO_ALLOW: [bool; 2] = [false, true];

fn unfaithful(facts: Facts) -> Facts {
    but(facts, |it| it.copy = Seen::Passed)
}

fn with_changed_clause(facts: Facts) -> Facts {
    but(facts, |it| it.changed_clause = Some("A-1".into()))
}

#[test]
fn all_but_a_build_is_run_again() {
    let build = but(steady(ALIKE), |it| it.ending = Ending::BuildError);
    assert_wanted(
        Experiment::Again,
        &[(steady(ALIKE), ALWAYS), (build, NEVER)],
    );
}

#[test]
fn a_test_is_run_alone_only_if_the_halves_leave_that_open() {
    let before_the_copy = |hint| Facts {
        hint,
        copy: Seen::NotTried,
        ..steady(Seen::NotTried)
    };
    let test_bug = || halves(Seen::Passed, ALIKE);
    assert_wanted(
        Experiment::Alone,
        &[
            (steady(ALIKE), ALWAYS),
            (halves(ALIKE, Seen::Passed), NEVER),
            (before_the_copy(Hint::Poisoned), ALWAYS),
            (before_the_copy(Hint::None), NEVER),
            (test_bug(), ALWAYS),
            (but(test_bug(), |it| it.is_edited_test = true), NEVER),
        ],
    );
}

#[test]
fn the_base_is_built_while_it_could_decide_or_excuse() {
    let open = || steady(Seen::NotTried);
    assert_wanted(
        Experiment::Copy,
        &[
            (open(), ALWAYS),
            (flaky(), NEVER),
            (with_changed_clause(open()), TO_ALLOW),
        ],
    );
    assert_wanted(
        Experiment::Base,
        &[
            (open(), ALWAYS),
            (flaky(), ALWAYS),
            (unfaithful(open()), NEVER),
            (with_changed_clause(open()), TO_ALLOW),
        ],
    );
}

#[test]
fn the_base_is_repeated_until_it_is_seen_to_vary() {
    let after = |facts, at_base| Facts { at_base, ..facts };
    assert_wanted(
        Experiment::BaseAgain,
        &[
            (after(steady(ALIKE), ONCE), TO_ALLOW),
            (after(steady(ALIKE), MIXED), NEVER),
            (after(steady(Seen::Passed), PASSING), NEVER),
            (after(flaky(), ONCE), ALWAYS),
            (after(flaky(), PASSING), ALWAYS),
            (after(flaky(), MIXED), NEVER),
            (flaky(), NEVER),
        ],
    );
}

#[test]
fn the_halves_are_tried_if_the_change_may_have_done_it() {
    for (experiment, for_a_new_test) in [
        (Experiment::OldTestsOnNewCode, NEVER),
        (Experiment::NewTestsOnOldCode, ALWAYS),
    ] {
        assert_wanted(
            experiment,
            &[
                (steady(Seen::Passed), ALWAYS),
                (steady(Seen::Absent), for_a_new_test),
                (steady(ALIKE), NEVER),
                (unfaithful(steady(Seen::Absent)), NEVER),
                (with_changed_clause(steady(Seen::Passed)), NEVER),
            ],
        );
    }
}

#[test]
fn the_interfering_test_is_sought_only_if_there_is_one_to_find() {
    assert_wanted(
        Experiment::Interference,
        &[
            (but(steady(ALIKE), |it| it.alone = Seen::Passed), ALWAYS),
            (but(flaky(), |it| it.alone = Seen::Passed), NEVER),
            (steady(ALIKE), NEVER),
            (cascade(&["a"]), NEVER),
            (cascade(&["a", "b"]), ALWAYS),
        ],
    );
}
