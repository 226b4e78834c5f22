//! Which experiments are made, and how often.

use super::*;
use crate::diagnose::recipes::RECIPES;

/// `again 2+7` is two runs of the suite, and seven narrow ones.
fn runs(project: Project) -> String {
    let (_, made) = project.run();
    let of_one = |runs: &[(Experiment, Scope)]| {
        let whole = runs.iter().filter(|it| it.1 == Scope::Suite).count();
        let recipe = RECIPES.iter().find(|it| it.experiment == runs[0].0);
        format!("{} {whole}+{}", recipe.unwrap().id, runs.len() - whole).replace("+0", "")
    };
    Vec::from_iter(made.chunk_by(|a, b| a.0 == b.0).map(of_one)).join(", ")
}

#[test]
fn only_what_decides_is_repeated() {
    let bug = || Project::halves(ALIKE, PASSED);
    let grafts = "old-tests-on-new-code 1, new-tests-on-old-code 1";
    assert_eq!(
        runs(bug()),
        format!("again 2+7, copy 1, base 1+3, {grafts}+3, again 0+1")
    );
    let hang = bug().with(|it| it.ending = Ending::TimedOut);
    assert_eq!(
        runs(hang),
        format!("again 2+1, copy 1, base 1+7, {grafts}+7")
    );
    let build = bug().with(|it| it.ending = Ending::BuildError);
    assert_eq!(runs(build), format!("copy 1, base 1, {grafts}"));
    let rewritten = bug().with(|it| it.tree_has_changed = true);
    assert_eq!(
        runs(rewritten),
        format!("copy 2+7, base 1+3, {grafts}+3, copy 0+1")
    );
}

#[test]
fn a_failure_that_needs_its_suite_is_repeated_with_it() {
    let mut facts = Project::red().facts;
    let made = investigate(&mut facts, false, |experiment, scope| {
        let is_old_code = [BASE, NEW_TESTS_ON_OLD_CODE].contains(experiment);
        if is_old_code || scope == Scope::Narrow {
            PASSED
        } else {
            ALIKE
        }
    });
    assert_eq!(diagnose(&facts).cause, Cause::ProductBug);
    let narrow = made.iter().filter(|it| it.1 == Scope::Narrow);
    assert_eq!(Vec::from_iter(narrow.map(|it| &it.0)), [&AGAIN; 3]);
}

#[test]
fn the_base_is_built_while_it_could_decide_or_excuse() {
    let reworded = || Project::red().with(|it| it.change.changed_clause = Some("A-1".into()));
    assert_eq!(runs(reworded()), "again 2+7");
    assert_eq!(
        runs(reworded().allowing()),
        "again 2+7, copy 1, base 1+9, base-with-all-targets 1"
    );
    assert_eq!(runs(Project::red()), "again 2+7, copy 1, base 1+4, alone 1");
    let unfaithful = Project::red().gives(COPY, [PASSED]);
    assert!(!runs(unfaithful).contains("base"));
}

#[test]
fn the_base_of_a_flake_is_repeated_until_it_is_seen_to_vary() {
    assert_eq!(
        runs(Project::flaky().gives(BASE, [PASSED])),
        "again 2, base 10"
    );
    assert_eq!(
        runs(Project::flaky().gives(BASE, [PASSED, ALIKE])),
        "again 2, base 2"
    );
}

#[test]
fn a_test_is_run_alone_only_if_the_halves_leave_that_open() {
    let test_bug = || Project::halves(PASSED, ALIKE);
    assert!(runs(test_bug()).contains("alone"));
    assert!(!runs(test_bug().with(|it| it.change.is_edited_test = true)).contains("alone"));
    assert_eq!(
        runs(Project::cascade(&["a"])),
        "again 2+7, alone 4, again 0+1"
    );
    let several = "again 2+7, alone 4, interference 1, interference 4, again 0+1";
    assert_eq!(runs(Project::cascade(&["a", "b"])), several);
}

#[test]
fn an_outage_that_ends_during_the_diagnosis_blames_no_change() {
    let mut facts = Project::red().facts;
    let mut is_back = false;
    investigate(&mut facts, false, |experiment, _| {
        is_back |= *experiment == BASE;
        if is_back { PASSED } else { ALIKE }
    });
    assert_eq!(diagnose(&facts).cause, Cause::Flaky);
}

#[test]
fn halves_that_are_beside_the_test_are_tried_only_if_the_search_fails() {
    let beside =
        || Project::halves(ALIKE, PASSED).with(|it| it.change.test_edits_are_beside_it = true);
    let without_halves = "again 2+7, copy 1, base 1+3, again 0+1";
    assert_eq!(runs(beside()), without_halves);
    let searched = || beside().with(|it| it.is_searched = true);
    assert!(runs(searched()).contains("old-tests-on-new-code"));
    let found = searched().with(|it| it.change.guilty = Some(Guilty::Product));
    assert_eq!(runs(found), without_halves);
}
