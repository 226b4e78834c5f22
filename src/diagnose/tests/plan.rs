//! Which experiments are made, and how often.

use super::*;

/// `Again 2+7` is two runs of the suite, and seven narrow ones.
fn runs(project: Project) -> String {
    let (_, made) = project.run();
    let of_one = |runs: &[(Experiment, Scope)]| {
        let whole = runs.iter().filter(|it| it.1 == Scope::Suite).count();
        format!("{:?} {whole}+{}", runs[0].0, runs.len() - whole).replace("+0", "")
    };
    Vec::from_iter(made.chunk_by(|a, b| a.0 == b.0).map(of_one)).join(", ")
}

#[test]
fn only_what_decides_is_repeated() {
    let bug = || Project::halves(ALIKE, PASSED);
    let grafts = "OldTestsOnNewCode 1, NewTestsOnOldCode 1";
    assert_eq!(
        runs(bug()),
        format!("Again 2+7, Copy 1, Base 1+3, {grafts}+3")
    );
    let hang = bug().with(|it| it.ending = Ending::TimedOut);
    assert_eq!(
        runs(hang),
        format!("Again 2+1, Copy 1, Base 1+7, {grafts}+7")
    );
    let build = bug().with(|it| it.ending = Ending::BuildError);
    assert_eq!(runs(build), format!("Copy 1, Base 1, {grafts}"));
    let rewritten = bug().with(|it| it.tree_has_changed = true);
    assert_eq!(runs(rewritten), format!("Copy 2+7, Base 1+3, {grafts}+3"));
}

#[test]
fn a_failure_that_needs_its_suite_is_repeated_with_it() {
    let mut facts = Project::red().facts;
    let made = investigate(&mut facts, false, |experiment, scope| {
        match (experiment, scope) {
            (Base | NewTestsOnOldCode, _) | (_, Scope::Narrow) => PASSED,
            _ => ALIKE,
        }
    });
    assert_eq!(diagnose(&facts).cause, Cause::ProductBug);
    let narrow = made.iter().filter(|it| it.1 == Scope::Narrow);
    assert_eq!(Vec::from_iter(narrow.map(|it| it.0)), [Again; 3]);
}

#[test]
fn the_base_is_built_while_it_could_decide_or_excuse() {
    let reworded = || Project::red().with(|it| it.change.changed_clause = Some("A-1".into()));
    assert_eq!(runs(reworded()), "Again 2+7");
    assert_eq!(
        runs(reworded().allowing()),
        "Again 2+7, Copy 1, Base 1+9, WholeBase 1"
    );
    assert_eq!(runs(Project::red()), "Again 2+7, Copy 1, Base 1+4, Alone 1");
    let unfaithful = Project::red().gives(Copy, [PASSED]);
    assert!(!runs(unfaithful).contains("Base"));
}

#[test]
fn the_base_of_a_flake_is_repeated_until_it_is_seen_to_vary() {
    assert_eq!(
        runs(Project::flaky().gives(Base, [PASSED])),
        "Again 2, Base 10"
    );
    assert_eq!(
        runs(Project::flaky().gives(Base, [PASSED, ALIKE])),
        "Again 2, Base 2"
    );
}

#[test]
fn a_test_is_run_alone_only_if_the_halves_leave_that_open() {
    let test_bug = || Project::halves(PASSED, ALIKE);
    assert!(runs(test_bug()).contains("Alone"));
    assert!(!runs(test_bug().with(|it| it.change.is_edited_test = true)).contains("Alone"));
    assert_eq!(runs(Project::cascade(&["a"])), "Again 2+7, Alone 4");
    let several = "Again 2+7, Alone 4, Interference 1, Interferers 4";
    assert_eq!(runs(Project::cascade(&["a", "b"])), several);
}
