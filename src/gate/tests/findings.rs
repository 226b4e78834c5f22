//! What a finding shows, and what its approval covers.

use super::*;
use crate::gate::approval_digest;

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
    assert_eq!(code("7", "8"), ["6: assert!(is(7))", "6: assert!(is(8))"]);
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
