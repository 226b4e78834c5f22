//! Whole searches, in made-up repositories.

use proptest::prelude::*;

use super::world::{FUNCTIONS, Oracle, World};
use crate::culprit::Outcome;
use crate::culprit::search::MAX_SEARCHES;
use crate::diagnose::Guilty;
use crate::model::{Proof, Seen};

/// The first commit is the base.
fn search(commits: &[&[(&str, &str)]], tests: &[&str], oracle: &mut Oracle) -> Vec<Outcome> {
    World::new(commits).search(tests, oracle)
}

fn outcome_in(world: &World, test: &str) -> Outcome {
    world.search(&[test], &mut Oracle::default()).remove(0)
}

fn ending(outcome: &Outcome) -> String {
    outcome
        .evidence
        .as_ref()
        .unwrap()
        .detail
        .replace(" \"\"", "")
}

fn outcome(commits: &[&[(&str, &str)]], test: &str) -> Outcome {
    search(commits, &[test], &mut Oracle::default()).remove(0)
}

/// Such as `c2 src/lib.rs:5`.
fn culprit(outcome: &Outcome) -> String {
    let Some(culprit) = &outcome.culprit else {
        return String::new();
    };
    let mut words = vec![culprit.origin().replace(" \"\"", "")];
    for line in &outcome.lines {
        words.push(format!("{}:{}", line.file, line.line));
    }
    words.join(" ")
}

const TIDY: (&str, &str) = ("step(0)", "tidy(0)");
const BUG: (&str, &str) = ("step(1)", "bug(1)");
const LATER: (&str, &str) = ("step(2)", "later(2)");

#[test]
fn it_names_the_commit_and_the_line_among_honest_ones() {
    let found = outcome(&[&[TIDY], &[BUG, ("step(7)", "fine(7)")], &[LATER]], "bug");
    assert_eq!(culprit(&found), "c2 src/lib.rs:5");
    assert_eq!(found.guilty, Some(Guilty::Product));
    assert_eq!(found.culprit.unwrap().proof, Some(Proof::Undoing));
}

#[test]
fn tests_with_one_fault_share_one_search() {
    let mut oracle = Oracle::default();
    let found = search(
        &[&[BUG], &[LATER]],
        &["bug", "later", "bug(1)"],
        &mut oracle,
    );
    let culprits: Vec<_> = found.iter().map(culprit).collect();
    assert_eq!(
        culprits,
        ["c1 src/lib.rs:5", "c2 src/lib.rs:8", "c1 src/lib.rs:5"]
    );
    assert_eq!(oracle.searches, 2);
}

#[test]
fn after_the_last_search_a_test_gets_only_a_shared_culprit() {
    let faults: Vec<_> = (0..=MAX_SEARCHES)
        .map(|n| (format!("step({n})"), format!("bug({n})")))
        .collect();
    let commit: Vec<_> = faults.iter().map(|(from, to)| (&**from, &**to)).collect();
    let mut tests: Vec<_> = commit.iter().map(|(_, to)| *to).collect();
    tests.push("bug(0");
    let found = search(&[&commit], &tests, &mut Oracle::default());
    assert_eq!(culprit(&found[MAX_SEARCHES]), "c1");
    assert!(found[MAX_SEARCHES].trouble.is_some());
    assert_eq!(culprit(&found[MAX_SEARCHES + 1]), "c1 src/lib.rs:2");
}

#[test]
fn an_edit_to_a_test_that_brings_an_older_fault_to_light_is_not_blamed() {
    let stricter = ("check(0)", "strict(0)");
    let found = outcome(&[&[BUG], &[TIDY], &[stricter]], "bug+strict");
    assert_eq!(culprit(&found), "c1 src/lib.rs:5");

    let found = outcome(&[&[BUG], &[TIDY], &[stricter]], "strict");
    assert_eq!(culprit(&found), "c3 tests/api.rs:3");
    assert_eq!(found.guilty, Some(Guilty::Tests));
}

#[test]
fn among_commits_that_cannot_be_tried_the_lines_tell_which_it_was() {
    let breaks = ("step(9)", "broken(9)");
    let mends = ("broken(9)", "step(9)");
    let found = outcome(&[&[breaks], &[BUG], &[mends], &[LATER]], "bug");
    assert_eq!(culprit(&found), "c2 src/lib.rs:5");

    let again = ("bug(1)", "bug(1, 1)");
    let found = outcome(&[&[breaks], &[BUG], &[again], &[mends]], "bug");
    assert_eq!(culprit(&found), "c2 or c3 src/lib.rs:5");
}

#[test]
fn a_commit_that_cannot_be_read_is_passed_over() {
    let hides = ("step(9)", "unreadable(9)");
    let shows = ("unreadable(9)", "step(9)");
    let found = outcome(&[&[TIDY], &[hides], &[shows], &[BUG]], "bug");
    assert_eq!(culprit(&found), "c4 src/lib.rs:5");
}

#[test]
fn a_hunk_that_does_not_build_alone_is_left_out_of_the_answer() {
    let defines = ("pub fn f5", "fn helper() {}\npub fn f5");
    let calls = ("step(8);", "helper();");
    let found = outcome(&[&[defines, calls, BUG]], "bug");
    assert_eq!(culprit(&found), "c1 src/lib.rs:5");
}

#[test]
fn one_pass_of_a_wavering_test_clears_no_commit() {
    let mut oracle = Oracle::default();
    oracle.wavers_with = Some("step(2)");
    let found = search(&[&[BUG], &[TIDY], &[LATER]], &["bug"], &mut oracle);
    assert_eq!(culprit(&found[0]), "c1 src/lib.rs:5");
}

#[test]
fn a_search_that_is_stopped_gives_the_range_that_is_left() {
    let mut oracle = Oracle::default();
    oracle.most_builds = Some(1);
    let edits = [("step(3)", "a(3)"), ("step(4)", "b(4)")];
    let commits: [&[_]; 5] = [&[TIDY], &[BUG], &[LATER], &edits[..1], &edits[1..]];
    let found = search(&commits, &["bug"], &mut oracle).remove(0);
    assert_eq!(culprit(&found), "");
    let ending = ending(&found);
    assert!(
        ending.starts_with("it began to fail in one of 3 commits, from c1 to c3"),
        "{ending}"
    );
    assert!(ending.contains("a longer --budget"));
    assert!(found.trouble.is_some());
}

const NOTE: (&str, &str) = ("note", "note!");

#[test]
fn a_new_test_is_run_at_the_commits_that_lack_it() {
    let moved = ("step(1)", "fine(1)");
    let commits: [&[_]; 4] = [&[moved], &[("fine(1)", "bug(1)")], &[LATER], &[]];
    let found = outcome_in(&World::new(&commits).with_a_new_test(), "bug");
    assert_eq!(culprit(&found), "c2 src/lib.rs:5");
    assert_eq!(found.guilty, Some(Guilty::Product));
}

#[test]
fn a_failure_at_the_base_is_followed_back_through_the_tags() {
    let mut commits: Vec<&[_]> = vec![&[NOTE]; 40];
    (commits[11], commits[30]) = (&[BUG], &[LATER]);
    for (tags, is_new) in [
        (vec![5, 10, 20, 35], true),
        (vec![], true),
        (vec![20], false),
    ] {
        let mut world = World::new(&commits);
        if is_new {
            world = world.with_a_new_test();
        }
        world = world.looking_back();
        world.tags = tags;
        assert_eq!(culprit(&outcome_in(&world, "bug")), "c12 src/lib.rs:5");
    }
    let mut hook = World::new(&commits).with_a_new_test().looking_back();
    hook.may_look_back = false;
    let found = outcome_in(&hook, "bug");
    assert_eq!(culprit(&found), "");
    assert!(ending(&found).contains("--base"));
}

#[test]
fn a_bug_that_is_as_old_as_the_test_can_be_built_has_no_culprit() {
    let defines = ("pub fn f5", "fn helper() {}\npub fn f5");
    let calls = ("check(0);", "helper();");
    let commits: [&[_]; 5] = [&[TIDY], &[defines, BUG], &[LATER], &[NOTE], &[calls]];
    let found = outcome_in(
        &World::new(&commits).with_a_new_test().looking_back(),
        "bug",
    );
    assert_eq!(culprit(&found), "");
    assert_eq!(
        ending(&found),
        "it fails as far back as it can be built, at c2"
    );

    let found = outcome_in(&World::new(&[&[TIDY], &[LATER]]).looking_back(), "step(7)");
    assert_eq!(
        ending(&found),
        "it passes at no commit that was tried, as far back as the history goes, at c0; if you know one where it passes, give it as --base"
    );
}

#[test]
fn a_new_case_in_an_old_test_is_not_blamed_for_an_old_fault() {
    let case = ("check(0)", "check(0, extreme)");
    let commits: [&[_]; 4] = [&[TIDY], &[BUG], &[LATER], &[case]];
    let world = World::new(&commits).looking_back();
    assert_eq!(
        culprit(&outcome_in(&world, "bug+extreme")),
        "c2 src/lib.rs:5"
    );
    assert_eq!(culprit(&outcome_in(&world, "extreme")), "c4 tests/api.rs:3");
}

#[test]
fn a_commit_that_was_mended_since_is_not_blamed() {
    let (undone, fee) = (("bug(1)", "step(1)"), ("step(6)", "fee(6)"));
    let edits = [("step(3)", "a(3)"), ("step(4)", "b(4)")];
    let commits: [&[_]; 6] = [
        &[BUG],
        &[LATER],
        &edits[..1],
        &edits[1..],
        &[undone],
        &[fee],
    ];
    assert_eq!(culprit(&outcome(&commits, "bug|fee")), "c6 src/lib.rs:20");
}

#[test]
fn a_commit_is_named_though_the_failure_has_read_otherwise_since() {
    let mut oracle = Oracle::default();
    oracle.differs_with = Some("old words");
    let commits: [&[_]; 4] = [
        &[TIDY],
        &[("step(1)", "bug(1) /* old words */")],
        &[LATER],
        &[(" /* old words */", "")],
    ];
    assert_eq!(
        culprit(&search(&commits, &["bug"], &mut oracle)[0]),
        "c2 src/lib.rs:5"
    );
}

#[test]
fn of_two_mends_the_one_that_breaks_nothing_is_named() {
    let prepares = ("step(3)", "harm(3)");
    let both = [("harm(3)", "guard(3)"), BUG, TIDY];
    let mut world = World::new(&[&[prepares], &both]);
    world.base = 1;
    let found = outcome_in(&world, "bug+guard");
    assert_eq!(culprit(&found), "c2 src/lib.rs:5");
    assert_eq!(found.culprit.unwrap().breaks, Some(Vec::new()));

    let found = outcome_in(&world, "guard").culprit.unwrap();
    assert_eq!(found.breaks, Some(vec!["cools".to_owned()]));
}

fn many_edits() -> Vec<(String, String)> {
    let edit = |n| {
        (
            format!("step({n})"),
            format!("{}({n})", if n == 7 { "bug" } else { "fine" }),
        )
    };
    (0..FUNCTIONS).map(edit).collect()
}

#[test]
fn one_build_tries_every_hunk_and_a_second_proves_the_answer() {
    let edits = many_edits();
    let commit: Vec<_> = edits.iter().map(|(from, to)| (&**from, &**to)).collect();
    let mut oracle = Oracle::default();
    let found = search(&[&commit], &["bug"], &mut oracle);
    assert_eq!(
        (&*culprit(&found[0]), oracle.builds.len()),
        ("c1 src/lib.rs:23", 2)
    );
}

#[test]
fn commits_that_cannot_matter_are_not_built() {
    let mut commits: Vec<&[_]> = vec![&[NOTE]; 64];
    commits[40] = &[BUG];
    let mut oracle = Oracle::default();
    assert_eq!(
        culprit(&search(&commits, &["bug"], &mut oracle)[0]),
        "c41 src/lib.rs:5"
    );
    // That commit, its parent, and the working tree without the line.
    assert_eq!(oracle.builds.len(), 3);

    assert_eq!(culprit(&outcome(&commits, "note!!!!!!!")), "c7 NOTES:1");
}

fn one_edit_a_commit(edits: &[(String, String)], oracle: &mut Oracle) -> String {
    let commits: Vec<[_; 1]> = edits.iter().map(|(from, to)| [(&**from, &**to)]).collect();
    let commits: Vec<&[_]> = commits.iter().map(|commit| &commit[..]).collect();
    culprit(&search(&commits, &["bug"], oracle)[0])
}

#[test]
fn asking_again_builds_only_the_commit_its_parent_and_the_mended_working_tree() {
    let mut first = Oracle::default();
    assert_eq!(
        one_edit_a_commit(&many_edits(), &mut first),
        "c8 src/lib.rs:23"
    );
    let mut again = Oracle::default();
    again.recalled = first.remembered.clone();
    assert_eq!(
        one_edit_a_commit(&many_edits(), &mut again),
        "c8 src/lib.rs:23"
    );
    assert!(first.builds.len() > 3 && again.builds.len() == 3);
}

#[test]
fn a_memory_that_proves_wrong_is_dropped() {
    let edits = [BUG, LATER];
    let mut first = Oracle::default();
    assert_eq!(
        culprit(&search(&[&edits], &["later"], &mut first)[0]),
        "c1 src/lib.rs:8"
    );
    assert!(
        first
            .remembered
            .values()
            .any(|sighting| sighting.seen == Seen::Passed)
    );
    // The same files now fail for another reason.
    let mut again = Oracle::default();
    again.recalled = first.remembered;
    assert_eq!(
        culprit(&search(&[&edits], &["bug"], &mut again)[0]),
        "c1 src/lib.rs:5"
    );
}

#[test]
fn idle_cores_build_two_commits_at_once() {
    let mut oracle = Oracle::default();
    oracle.has_idle_cores = true;
    assert_eq!(
        one_edit_a_commit(&many_edits(), &mut oracle),
        "c8 src/lib.rs:23"
    );
    assert!(oracle.pairs > 0);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]
    #[test]
    fn the_one_faulty_edit_is_found_in_any_history(
        commit_of in prop::collection::vec(0..5_usize, FUNCTIONS),
        fault in 0..FUNCTIONS,
        (is_new, looks_back, has_idle_cores) in any::<(bool, bool, bool)>(),
    ) {
        let edit = |n| (format!("step({n})"), format!("{}({n})", if n == fault { "bug" } else { "fine" }));
        let edits: Vec<_> = (0..FUNCTIONS).map(edit).collect();
        let mut commits = vec![Vec::new(); 6];
        for (n, (from, to)) in edits.iter().enumerate() {
            commits[commit_of[n]].push((&**from, &**to));
        }
        let commits: Vec<&[_]> = commits.iter().map(Vec::as_slice).collect();
        let expected = format!("c{} src/lib.rs:{}", commit_of[fault] + 1, 3 * fault + 2);
        let mut world = World::new(&commits);
        if is_new {
            world = world.with_a_new_test();
        }
        if looks_back {
            world = world.looking_back();
        }
        let mut oracle = Oracle::default();
        oracle.has_idle_cores = has_idle_cores;
        prop_assert_eq!(culprit(&world.search(&["bug"], &mut oracle)[0]), expected);
    }
}
