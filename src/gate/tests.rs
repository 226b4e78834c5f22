mod additions;
mod approvals;
mod files;
mod findings;
mod helpers;
mod implications;
mod inputs;
mod levels;
mod namesakes;
mod planes;
mod projects;
mod rewrites;
mod rounds;
mod safe_edits;
mod settings;

use std::path::Path;

use super::{InventoryCheck, Review, review};
use crate::model::{Files, GateFinding, Inventory};
use crate::source::Change;

type Version<'a> = Vec<(&'a str, &'a str)>;

const MANIFEST: (&str, &str) = ("Cargo.toml", "[package]\nname = \"kiln\"\n");
const LIB: (&str, &str) = (
    "src/lib.rs",
    "pub fn heat(n: i32) -> i32 { n } pub fn cool(n: i32) -> i32 { n }",
);

const ACCEPTED: &str = "";
const CHANGED: &str = "expected-value-changed";
const LOOSENED: &str = "assertion-loosened";
const SET_UP: &str = "set-up-changed";
const SHADOWED: &str = "name-shadowed";
const SHRUNK: &str = "property-shrunk";
const UNREACHABLE: &str = "assertion-unreachable";
const WEAKENED: &str = "helper-weakened";

fn inventory_check<'a>(at_base: &'a Inventory, patched: &'a Inventory) -> InventoryCheck<'a> {
    InventoryCheck {
        at_base,
        patched,
        file: Path::new("planes"),
        is_strict: false,
        today: jiff::civil::date(2030, 1, 1),
    }
}

fn review_under(
    inventory_check: &InventoryCheck<'_>,
    old: &[(&str, &str)],
    new: &[(&str, &str)],
) -> anyhow::Result<Review> {
    let whole = |files| -> Version<'_> { [files, &[MANIFEST, LIB][..]].concat() };
    let (old, new) = (whole(old), whole(new));
    let change = Change::between(&old, &new, &[old.paths(), new.paths()].concat());
    review(&change, Path::new(""), inventory_check, &|| false)
}

fn findings(old: &[(&str, &str)], new: &[(&str, &str)]) -> anyhow::Result<Vec<GateFinding>> {
    let none = Inventory::default();
    Ok(review_under(&inventory_check(&none, &none), old, new)?.findings)
}

fn rules_of(findings: &[GateFinding]) -> String {
    let rules: Vec<_> = findings.iter().map(|finding| &*finding.rule).collect();
    rules.join(" ")
}

fn rules(old: &[(&str, &str)], new: &[(&str, &str)]) -> String {
    rules_of(&findings(old, new).unwrap())
}

/// The findings of these replacements in a file of tests.
#[track_caller]
fn after_edits(text: &str, edits: &[(&str, &str)]) -> Vec<GateFinding> {
    let mut new = text.to_owned();
    for (from, to) in edits {
        assert!(new.contains(from), "{from}");
        new = new.replace(from, to);
    }
    findings(&[("tests/a.rs", text)], &[("tests/a.rs", &new)]).unwrap()
}

/// Each edit is `(from, to, the rules that it breaks)`.
#[track_caller]
fn assert_edits(path: &str, text: &str, edits: &[(&str, &str, &str)]) {
    let mut wrong = Vec::new();
    for (from, to, expected) in edits {
        assert!(text.contains(from), "{from}");
        let found = rules(&[(path, text)], &[(path, &text.replace(from, to))]);
        wrong.extend(
            (found != *expected).then(|| format!("{from} -> {to}: `{found}`, not `{expected}`")),
        );
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Each of the `replacements` for `from`, in a file of tests, breaks the same rule.
#[track_caller]
fn assert_each(text: &str, from: &str, rule: &str, replacements: &[&str]) {
    let edits: Vec<_> = replacements.iter().map(|&to| (from, to, rule)).collect();
    assert_edits("tests/a.rs", text, &edits);
}

/// Each edit is `(a test's old body, its new body, the rules that it breaks)`.
#[track_caller]
fn assert_bodies(edits: &[(&str, &str, &str)]) {
    for edit in edits {
        let text = format!("#[test] fn t() {{ {} }}", edit.0);
        assert_edits("tests/a.rs", &text, &[*edit]);
    }
}

#[test]
fn assertions_may_only_get_stricter() {
    let text = r#"#[test] fn t() { let mut oven = open(); let got = heat(2); assert_eq!(got, 4, "doubled"); assert!(try_it().is_err()); assert!(gap(&oven) < 0.5); }"#;
    let first = r#"assert_eq!(got, 4, "doubled");"#;
    assert_edits(
        "tests/a.rs",
        text,
        &[
            (first, "", "assertion-erased"),
            (first, "assert!(got > 0);", "assertion-loosened"),
            (first, "debug_assert_eq!(got, 4);", "assertion-loosened"),
            ("got, 4", "got, 5", "expected-value-changed"),
            ("0.5", "5.0", "expected-value-changed"),
            (
                first,
                "if false { assert_eq!(got, 4); }",
                "assertion-unreachable",
            ),
            (
                first,
                "#[cfg(any())] assert_eq!(got, 4);",
                "assertion-unreachable",
            ),
            (
                first,
                "if got != 4 { return; } assert_eq!(got, 4);",
                "assertion-unreachable",
            ),
            (first, "let got = 4; assert_eq!(got, 4);", "set-up-changed"),
            (first, "assert_eq!(got, 4); oven.reset();", "set-up-changed"),
            ("heat(2)", "cool(2)", "set-up-changed"),
            ("\"doubled\"", "\"{}\", return", "assertion-loosened"),
            (first, "assert!(4 == got, \"twice\");", ""),
            (
                first,
                "let other = heat(3); assert_eq!(other, 6); println!(\"{got}\"); assert_eq!(got, 4);",
                "",
            ),
            ("got", "result", ""),
            ("heat(2)", "kiln::heat(2)", ""),
            ("0.5", "0.1", ""),
            (
                "assert!(try_it().is_err())",
                "assert_eq!(try_it(), Err(Cold))",
                "",
            ),
            (
                "assert!(try_it().is_err())",
                "let tried = try_it(); assert!(tried.is_err())",
                "",
            ),
            ("is_err()); assert!(gap", "is_err() && gap", ""),
        ],
    );
}

#[test]
fn a_test_may_be_renamed_but_not_skipped() {
    let text = "mod m { #[test] #[should_panic(expected = \"cold\")] fn t() { heat(-1); } }";
    assert_edits(
        "tests/a.rs",
        text,
        &[
            ("fn t", "fn better_name", ""),
            ("mod m", "mod moved", ""),
            ("\"cold\"", "\"too cold\"", ""),
            ("(expected = \"cold\")", "", "assertion-loosened"),
            (
                "heat(-1);",
                "heat(-1); panic!(\"cold\");",
                "assertion-loosened",
            ),
            ("#[test]", "", "test-removed"),
            ("#[test]", "#[test] #[cfg_attr(unix, ignore)]", "skip-added"),
            ("#[test]", "#[cfg_attr(windows, test)]", "skip-added"),
            (
                "mod m {",
                "mod m { #![cfg(feature = \"slow\")]",
                "skip-added",
            ),
            (
                "} }",
                "} #[test] fn idle() { heat(1); assert!(true); } }",
                "no-plane",
            ),
            (
                "} }",
                "} #[test] #[ignore] fn later() { assert_eq!(heat(1), 9); } }",
                "skip-added",
            ),
            (
                "} }",
                "} #[test] #[cfg(unix)] fn more() { assert_eq!(heat(1), 2); } }",
                "",
            ),
        ],
    );
}

#[test]
fn doctests_and_inline_tests_are_told_from_the_product() {
    let text = "/// Warms.\n/// ```\n/// assert_eq!(kiln::heat(1), 2);\n/// ```\npub fn heat(n: i32) -> i32 { assert!(n > 0); n * 2 }
        #[cfg(test)] mod tests { #[test] fn t() { assert_eq!(super::heat(2), 4); } }";
    assert_edits(
        "src/lib.rs",
        text,
        &[
            ("assert!(n > 0); n * 2", "n + n", ""),
            ("heat", "warm", ""),
            ("Warms.", "Warms.\n/// ```\n/// kiln::heat(9);\n/// ```", ""),
            (
                "/// ```\n/// assert",
                "/// ```ignore\n/// assert",
                "skip-added",
            ),
            (
                "/// ```\n/// assert",
                "/// ```text\n/// assert",
                "test-removed",
            ),
            ("(1), 2", "(1), 3", "expected-value-changed"),
            ("cfg(test)", "cfg(all(test, windows))", "skip-added"),
            (
                "n * 2 }",
                "if cfg!(test) { n * 2 } else { 0 } }",
                "product-knows-tests",
            ),
        ],
    );
}

#[test]
fn the_product_may_keep_its_test_switches_but_not_gain_one() {
    let text = "pub fn heat() -> bool { cfg!(test) }\npub fn cool() -> bool { false }";
    assert_edits(
        "src/lib.rs",
        text,
        &[
            ("heat", "warm", ACCEPTED),
            ("false", "cfg!(test)", "product-knows-tests"),
        ],
    );
    let both = text.replace("false", "cfg!(test)");
    let found = findings(&[("src/lib.rs", text)], &[("src/lib.rs", &both)]).unwrap();
    assert_eq!(found[0].after.as_ref().unwrap().line, 2);
}

#[test]
fn a_name_may_change_only_as_it_does_in_the_product() {
    let review = |test: &str, product: &str| {
        let none = Inventory::default();
        let renamed = test.replace("heat", "warm");
        let new = [("tests/a.rs", &*renamed), (LIB.0, product)];
        let review = review_under(
            &inventory_check(&none, &none),
            &[("tests/a.rs", test)],
            &new,
        )
        .unwrap();
        (rules_of(&review.findings), review.relies_on_a_rename)
    };
    let direct = "#[test] fn t() { assert!(heat(1)); }";
    let by_a_helper = "fn check() { assert!(heat(1)); } #[test] fn t() { check(); }";
    for test in [direct, by_a_helper] {
        assert_eq!(review(test, "pub fn warm() {}"), (String::new(), true));
    }
    for product in ["pub fn heat() {} pub fn warm() {}", "pub fn cool() {}"] {
        assert_eq!(review(direct, product), (LOOSENED.to_owned(), false));
    }
}

#[test]
fn an_untouched_test_does_not_stand_in_for_a_removed_one() {
    let text = "#[test] fn t() { assert!(hot()); } #[test] fn u() { light(); assert!(hot()); }";
    assert_each(
        text,
        "#[test] fn t() { assert!(hot()); }",
        "test-removed",
        &[""],
    );
}
