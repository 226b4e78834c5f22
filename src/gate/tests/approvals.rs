//! What changes a digest, and what does not.

use super::*;
use crate::gate::{Rule, approval_digest, arrange, finding};

/// The digest of the `approved` edit does not cover the `further` one.
#[track_caller]
fn assert_not_covered(text: &str, approved: &[(&str, &str)], further: (&str, &str)) {
    let (first, second) = (
        after_edits(text, approved),
        after_edits(text, &[approved, &[further]].concat()),
    );
    assert!(!first.is_empty());
    assert_ne!(approval_digest(&first), approval_digest(&second));
}

#[test]
fn it_covers_every_row_of_a_macro_that_makes_tests() {
    let rows = String::from_iter((10..40).map(|n| format!("c{n}: {n} => 1,\n")));
    let text = format!("other::cases! {{ c10: 0 => 0 }}\nother::cases! {{\n{rows}}}");
    assert_not_covered(&text, &[("=> 1", "=> 2")], ("39 => 2", "39 => 3"));
}

#[test]
fn it_covers_which_name_means_which_item() {
    let text = "use kiln::heat as a; use kiln::cool as b;
        #[test] fn t() { assert!(a(1) > b(1)); }";
    let swap = ("heat as a; use kiln::cool", "cool as a; use kiln::heat");
    assert_not_covered(text, &[("a(1) > b(1)", "a(2) > b(2)")], swap);
    // Here no name is used by both versions.
    let renamed = [("fn t", "fn u"), ("a(1) > b(1)", "a(2) > b(2)")];
    assert_not_covered(text, &renamed, swap);
}

#[test]
fn it_covers_the_test_that_replaces_a_removed_one() {
    let text = "#[test] fn t() { assert_eq!(heat(1), 2); assert!(hot()); }";
    let renamed = [("fn t", "fn u"), ("(1), 2", "(2), 4")];
    assert_not_covered(text, &renamed, ("assert!(hot());", ""));
}

#[test]
fn it_outlasts_more_users_of_the_edited_item() {
    let shared = "use fast::parse;\nconst TOP: i32 = 7;\nfn check() { assert!(heat(1) > 0); }\n";
    let first = "#[test] fn a() { for n in 0..TOP { assert!(parse(n)); } check(); }\n";
    let second = "#[test] fn b() { check(); assert_eq!(parse(1), TOP); }\n";
    for edit in [("= 7", "= 5"), ("> 0", "> -1"), ("fast", "slow")] {
        let digest = |tests: &[&str]| {
            let mut found = after_edits(&format!("{shared}{}", tests.concat()), &[edit]);
            let alone = approval_digest(&found);
            for test in found[0].tests.clone() {
                found.push(finding(Rule::BaseTestFails, vec![test], "", None, None));
            }
            arrange(&mut found);
            [alone, approval_digest(&found)]
        };
        let [alone, with_failures] = digest(&[first]);
        assert_ne!(alone, with_failures);
        assert_eq!([alone, with_failures], digest(&[second, first]), "{edit:?}");
    }
}
