//! What a finding shows, and what its approval covers.

use super::*;
use crate::gate::{Rule, approval_digest, finding};
use crate::model::Level::{Block, Review};
use crate::text::Masker;

#[test]
fn an_approval_covers_no_further_weakening_of_the_same_test() {
    let old = "#[test] fn t() { assert_eq!(heat(1), 2); assert_eq!(heat(2), 4); }";
    let digest = |new: &str| {
        approval_digest(&findings(&[("tests/a.rs", old)], &[("tests/a.rs", new)]).unwrap())
    };
    let approved = old.replace("(1), 2", "(1), 3");
    assert_eq!(digest(&approved), digest(&format!("\n\n{approved}")));
    assert_ne!(
        digest(&approved),
        digest(&approved.replace("assert_eq!(heat(2), 4);", ""))
    );
}

#[test]
fn an_approval_covers_what_the_excerpt_leaves_out() {
    let digest = |path, old: &str, new: &str| {
        approval_digest(&findings(&[(path, old)], &[(path, new)]).unwrap())
    };
    let old = "#[test] fn t() {\nassert_eq!(heat(1), 2);\nassert!(hot());\n}";
    let approved = old.replace(", 2", ", 3");
    assert_ne!(
        digest("tests/a.rs", old, &approved),
        digest("tests/a.rs", old, &approved.replace("hot()", "true")),
    );
    let long = |last| format!("{}{last}", "2\n".repeat(20));
    assert_ne!(
        digest("tests/a.txt", "1", &long(3)),
        digest("tests/a.txt", "1", &long(4))
    );
}

/// The only finding's excerpts, as `LINE: TEXT`.
#[track_caller]
fn shown(path: &str, old: &str, from: &str, to: &str) -> [String; 2] {
    let found = findings(&[(path, old)], &[(path, &old.replace(from, to))]).unwrap();
    let [finding] = &found[..] else {
        panic!("{found:?}")
    };
    [&finding.before, &finding.after].map(|excerpt| {
        excerpt
            .as_ref()
            .map_or(String::new(), |it| format!("{}: {}", it.line, it.text))
    })
}

#[test]
fn a_finding_shows_the_lines_that_differ() {
    let text = "const N: i32 = 7;\n#[test]\nfn t() {\n    assert_eq!(\n        heat(1), 2);\n    assert!(is(N));\n}";
    let code = |from, to| shown("tests/a.rs", text, from, to);
    assert_eq!(
        code("2", "3"),
        [
            "4: assert_eq!(\n    heat(1), 2);",
            "4: assert_eq!(\n    heat(1), 3);"
        ]
    );
    assert_eq!(
        code("7", "8"),
        ["1: const N: i32 = 7;", "1: const N: i32 = 8;"]
    );
    assert_eq!(code("assert!(is(N));", ""), ["6: assert!(is(N));", ""]);
    assert_eq!(
        shown("tests/a.txt", "a\nb\nc\n", "b", "x"),
        ["2: b", "2: x"]
    );
    let settings = shown(".cargo/config.toml", "[env]\nSKIP = 0", "0", "1");
    assert_eq!(settings, ["2: env.SKIP = 0", "2: env.SKIP = 1"]);
}

#[test]
fn a_test_that_is_moved_and_weakened_is_not_called_removed() {
    let text = "mod a { #[test] fn t() { assert!(is(1)); } }";
    assert_edits(
        "tests/a.rs",
        text,
        &[
            (
                text,
                "mod b { #[test] fn t() { assert!(is(2)); } }",
                CHANGED,
            ),
            ("fn t", "#[ignore] fn u", "skip-added"),
            (
                "t() { assert!(is(1))",
                "u() { assert!(is(2))",
                "test-removed",
            ),
        ],
    );
}

const SHARED: &str = "const TOP: i32 = 7;
    fn check(n: i32) {
        assert!(n != TOP);
        assert!(n > 0);
    }
    #[test] fn a() { assert_eq!(heat(1), TOP); }
    #[test] fn b() { for n in 0..TOP { assert!(heat(n) > 0); } }
    #[test] fn c() { check(heat(1)); }
    #[test] fn d() { let pot = fill(TOP); check(pot); }
    #[test] fn e() { assert_eq!(cool(2), 1); }";

/// The first new line of each finding, and its number of tests.
fn told(edits: &[(&str, &str)]) -> Vec<(u32, usize)> {
    let mut new = SHARED.to_owned();
    for (from, to) in edits {
        new = new.replace(from, to);
    }
    let found = findings(&[("tests/a.rs", SHARED)], &[("tests/a.rs", &new)]).unwrap();
    Vec::from_iter(
        found
            .iter()
            .map(|it| (it.after.as_ref().unwrap().line, it.tests.len())),
    )
}

#[test]
fn one_edit_of_a_constant_or_a_helper_is_one_finding() {
    assert_eq!(told(&[("= 7", "= 5")]), [(1, 4)]);
    assert_eq!(told(&[("(n > 0)", "(n > -1)")]), [(4, 2)]);
}

#[test]
fn a_changed_constant_hides_no_other_edit() {
    assert_eq!(
        told(&[("= 7", "= 5"), ("heat(1), TOP", "cool(1), TOP")]),
        [(1, 4), (6, 1)]
    );
    let with_a_helper = told(&[("= 7", "= 5"), ("(n > 0)", "(n > -1)")]);
    assert_eq!(with_a_helper, [(1, 4), (4, 2)]);
}

#[test]
fn each_constant_is_judged_by_itself() {
    let text = "const TOP: i32 = 7;\nconst A: &[i32] = &[1, 2];\nconst B: &[i32] = &[3, 4];
        #[test] fn t() {
            assert_eq!(heat(0), TOP);
            for n in A { assert!(heat(n) > 0); }
            for n in B { assert!(cool(n) > 0); }
        }";
    let levels = |edits: &[(&str, &str)]| {
        let found = after_edits(text, edits).into_iter();
        Vec::from_iter(found.map(|it| (it.after.unwrap().line, it.level)))
    };
    let shorter = ("3, 4", "3");
    assert_eq!(
        levels(&[("= 7", "= 8"), shorter]),
        [(1, Review), (3, Block)]
    );
    assert_eq!(levels(&[("1, 2", "1, 2, 5"), shorter]), [(3, Block)]);
    assert_eq!(
        levels(&[("(0)", "(9)"), shorter]),
        [(3, Block), (5, Review)]
    );
}

#[test]
fn a_long_excerpt_shows_the_lines_that_differ_and_counts_the_rest() {
    let rows = String::from_iter((10..40).map(|n| format!("({n}, 1),\n")));
    let text = format!(
        "const ROWS: &[(i32, i32)] = &[\n{rows}];\n#[test] fn t() {{ assert!(fit(ROWS)); }}"
    );
    let found = after_edits(&text, &[("(11, 1)", "(11, 2)"), ("(38, 1)", "(38, 2)")]);
    let after = found[0].after.as_ref().unwrap();
    assert_eq!((after.line, &*after.text), (3, "(11, 2),\n(38, 2),"));
    let found = after_edits(&text, &[(", 1)", ", 2)")]);
    assert!(
        found[0]
            .message
            .ends_with("ROWS (36 more lines are not shown)")
    );
}

#[test]
fn a_key_in_a_shortened_excerpt_is_still_masked() {
    let lines = String::from_iter((10..40).map(|n| format!("line{n}{}\n", "Ab3".repeat(20))));
    let edge = |word| format!("-----{word} PRIVATE KEY-----");
    let text = format!(
        "const PEM: &str = \"{}\n{lines}{}\";\n#[test] fn t() {{ assert!(load(PEM)); }}",
        edge("BEGIN"),
        edge("END")
    );
    let found = after_edits(&text, &[("line30", "hidden")]);
    let shown = &found[0].after.as_ref().unwrap().text;
    assert!(shown.contains("hidden") && !Masker::default().mask(shown).contains("hidden"));
}

#[test]
fn no_rules_message_looks_like_a_secret() {
    use Rule::*;
    for rule in [
        TestRemoved,
        TestTurnedOff,
        SkipAdded,
        AssertionErased,
        AssertionLoosened,
        AssertionUnreachable,
        ExpectedValueChanged,
        SetUpChanged,
        PropertyShrunk,
        HelperWeakened,
        Shadowed,
        ItemSwapped,
        DataChanged,
        SettingChanged,
        ProductKnowsTests,
        Unplaced,
        ChecksNothing,
        PlaneChanged,
        FreezeExpired,
        BaseTestFails,
        BaseTestsDoNotBuild,
    ] {
        let message = finding(rule, Vec::new(), "profile.default.retries", None, None).message;
        assert_eq!(Masker::default().mask(&message), message);
    }
}
