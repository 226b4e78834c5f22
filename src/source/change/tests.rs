use std::path::{Path, PathBuf};

use super::nodes::NodeTree;
use super::{Change, TestEdit};
use crate::model::{Edits, Files};
use crate::source::manifest;

type Tree<'a> = Vec<(&'a str, &'a str)>;

const MANIFEST: (&str, &str) = ("Cargo.toml", "[package]\nname = \"till\"\n");
const LIB: &str = "src/lib.rs";

fn between<'a>(base: &'a Tree, new: &'a Tree) -> Change<'a> {
    Change::between(base, new, &[base.paths(), new.paths()].concat())
}

fn of_lib<T>(base: &str, new: &str, ask: impl FnOnce(&Change) -> T) -> T {
    ask(&between(
        &vec![MANIFEST, (LIB, base)],
        &vec![MANIFEST, (LIB, new)],
    ))
}

fn text(edits: &Edits, path: &str) -> String {
    String::from_utf8(edits[Path::new(path)].clone().unwrap()).unwrap()
}

fn paths(edits: &Edits) -> Vec<&str> {
    edits.keys().map(|path| path.to_str().unwrap()).collect()
}

fn lines(change: &Change, of_tests: bool) -> Vec<(PathBuf, std::ops::RangeInclusive<u32>)> {
    let hunks = change
        .hunks()
        .into_iter()
        .filter(|it| it.is_test == of_tests);
    Vec::from_iter(hunks.map(|it| (it.file.clone(), it.spans(change.files().1).remove(0))))
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

/// `CODE` and `TEST` mark where the product and the tests are edited.
#[test]
fn tests_and_product_in_one_file_are_reverted_apart() {
    for template in [
        "fn a() { CODE }\n#[cfg(test)]\nmod tests { fn t() { TEST } }",
        "\u{feff}#[tokio::test]\r\nasync fn t() { TEST } // é\r\nfn a() { CODE }\r\n",
        "mod m { impl S { #[cfg(all(test, unix))] fn t() { TEST } fn a() { CODE } } }",
        "fn a() { #[cfg(test)] const T: u8 = TEST; CODE }",
        "#[cfg(test)] fn now() { TEST } #[cfg(not(test))] fn now() { CODE }",
        "//! ```\n//! TEST\n//! ```\nfn a() { CODE }",
        "struct S {\n/// Adds.\n///\n///     TEST\nn: [u8; CODE] }",
        "/// ```text\n/// CODE\n/// ```\nfn a() {}\n/** ```\nTEST\n``` */ fn b() {}",
        "proptest! { #[test] fn t(n in 0..TEST) {} } fn a() { CODE }",
        "macro_rules! rows { ($($n:ident),*) => { $(#[test] fn $n() {})* } }\nrows!(tTEST); fn a() { CODE }",
        "macro_rules! both { ($n:expr) => { fn a() {} #[test] fn t() {} } }\nboth!(CODE); #[test] fn u() { TEST }",
    ] {
        let with = |code, test| template.replace("CODE", code).replace("TEST", test);
        let reverts = |new: &str| {
            of_lib(&with("1", "3"), new, |change| {
                [
                    change.old_tests_on_new_code(),
                    change.new_tests_on_old_code(),
                ]
            })
        };
        let [tests, code] = reverts(&with("2", "4"));
        assert_eq!(squeezed(&text(&tests, LIB)), squeezed(&with("2", "3")));
        assert_eq!(squeezed(&text(&code, LIB)), squeezed(&with("1", "4")));
        let [tests, code] = reverts(&with("2", "3"));
        assert_eq!((tests.len(), text(&code, LIB)), (0, with("1", "3")));
        let [tests, code] = reverts(&with("1", "4"));
        assert_eq!((code.len(), text(&tests, LIB)), (0, with("1", "3")));
    }
}

#[test]
fn added_and_removed_tests_land_in_their_module() {
    let base = "mod m { #![allow(x)] #[test] fn old() {} fn a() { 1 } }";
    let new = "mod m { #![allow(x)]\n/// ```\n/// a()\n/// ```\nfn a() { 2 } #[test] fn new() {} }";
    of_lib(base, new, |change| {
        let tests = text(&change.old_tests_on_new_code(), LIB);
        assert_eq!(squeezed(&tests), squeezed(&base.replace('1', "2")));
        let code = text(&change.new_tests_on_old_code(), LIB);
        assert_eq!(squeezed(&code), squeezed(&new.replace('2', "1")));
        assert_eq!(
            NodeTree::parse(code).unwrap().nodes[2].doctests().count(),
            1
        );
    });
}

#[test]
fn moved_tests_and_broken_files_are_no_change_to_tests() {
    let base = "#[test] fn t() {}\nfn a() { 1 }\n#[cfg(test)] fn h() {}";
    for new in [
        "fn a() { 2 }\n\n\n#[cfg(test)] fn h() {}\n#[test] fn t() {}",
        "#[test] fn t() { 5 }\nfn a( {",
        "#[test] fn t() {}\nfn a() { 1 }\nfn h() {}",
    ] {
        assert_eq!(
            of_lib(base, new, |change| change.old_tests_on_new_code()),
            Edits::new()
        );
    }
}

#[test]
fn whole_files_are_told_by_who_uses_them() {
    let lib = r#"#![doc = include_str!("../README.md")] mod fixtures;
        #[cfg(test)] mod checks; const A: &str = include_str!("../tests/shipped.txt");
        #[test] fn t() { include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/data/in.txt")); }"#;
    let manifest = "[package]\nname = 'till'\n[[test]]\npath = 'qa/all.rs'\n\
        [dev-dependencies]\nrig = { path = '../rig' }\nledger = { path = '../ledger' }";
    let test = [
        ("till/README.md", ""),
        ("till/src/checks.rs", "mod deep;"),
        ("till/src/checks/deep.rs", ""),
        ("till/src/snapshots/a.snap", ""),
        ("till/data/in.txt", ""),
        ("till/qa/all.rs", "mod more;"),
        ("till/qa/more.rs", ""),
        ("till/tests/ui/Cargo.toml", "[package]\nname = 'ui'"),
        ("till/tests/ui/src/lib.rs", ""),
        ("rig/Cargo.toml", "[package]\nname = 'rig'"),
        ("rig/src/lib.rs", ""),
    ];
    let product = [
        ("till/Cargo.toml", manifest),
        ("till/src/lib.rs", lib),
        ("till/src/fixtures/mod.rs", ""),
        ("till/tests/shipped.txt", ""),
        ("till/data/other.txt", ""),
        ("ledger/Cargo.toml", "[package]\nname = 'ledger'"),
        ("ledger/src/lib.rs", "fn a() {}\n#[test] fn t() {}"),
    ];
    let tree = [&test[..], &product].concat();
    let change = between(&tree, &tree);
    for file in &tree {
        let is_test = change.is_test_code(Path::new(file.0), 1);
        assert_eq!(is_test, Some(test.contains(file)), "{}", file.0);
    }
    assert_eq!(
        change.is_test_code(Path::new("till/src/lib.rs"), 3),
        Some(true)
    );
    assert_eq!(change.is_test_code(Path::new("elsewhere.rs"), 1), None);
}

#[test]
fn a_manifest_is_split_by_table() {
    let with = |code: u8, test: u8| {
        format!("[dependencies]\na = '{code}'\n[target.x.dev-dependencies]\nb = '{test}'\n")
    };
    let (old, new) = (with(1, 3), with(2, 4));
    let base = vec![("Cargo.toml", &*old), ("Cargo.lock", "1")];
    let new = vec![("Cargo.toml", &*new), ("Cargo.lock", "2")];
    let change = between(&base, &new);
    for (edits, expected) in [
        (change.old_tests_on_new_code(), with(2, 3)),
        (change.new_tests_on_old_code(), with(1, 4)),
    ] {
        assert_eq!(paths(&edits), ["Cargo.toml"]);
        assert_eq!(
            manifest::parse(&text(&edits, "Cargo.toml")).unwrap(),
            manifest::parse(&expected).unwrap()
        );
    }
    assert_eq!(lines(&change, true), [("Cargo.toml".into(), 4..=4)]);
}

#[test]
fn an_upgrade_in_the_lock_file_is_not_blamed_on_a_test() {
    let base = vec![MANIFEST, ("Cargo.lock", "1"), ("tests/gone.txt", "")];
    let new = vec![MANIFEST, ("Cargo.lock", "2")];
    let change = between(&base, &new);
    assert_eq!(paths(&change.new_tests_on_old_code()), ["Cargo.lock"]);
    assert_eq!(paths(&change.old_tests_on_new_code()), ["tests/gone.txt"]);
    assert_eq!(lines(&change, true), [("tests/gone.txt".into(), 1..=1)]);
}

#[test]
fn a_module_that_becomes_a_folder_keeps_its_tests() {
    let (old, new) = (
        "fn a() { 1 } #[test] fn t() {}",
        "fn a() { 2 } #[test] fn t() {}",
    );
    let base = vec![MANIFEST, (LIB, "mod m;"), ("src/m.rs", old)];
    let new = vec![MANIFEST, (LIB, "mod m;"), ("src/m/mod.rs", new)];
    let change = between(&base, &new);
    assert!(change.old_tests_on_new_code().is_empty());
    assert_eq!(paths(&change.new_tests_on_old_code()).len(), 2);
}

#[test]
fn changed_lines_leave_out_comments_and_layout() {
    let base = "fn a() { f(1, 2) }\nconst K: u8 = 0;\nfn b() {\n    x();\n    y();\n}\n#[test]\nfn t() { 1 }\n";
    let new = "/// New.\nfn a() {\n    f(1, 2,) // why\n}\nconst K: u8 = 0;\nfn b() {\n    y();\n}\n#[test]\nfn t() { 2 }\n";
    of_lib(base, new, |change| {
        assert_eq!(lines(change, false), [(PathBuf::from(LIB), 6..=6)]);
        assert_eq!(lines(change, true), [(PathBuf::from(LIB), 10..=10)]);
    });
}

#[test]
fn edits_to_tests_are_told_by_tokens() {
    let base = "#[test] fn a() { f(1) }\n#[test] fn b() { f(1) }\n/// Spec: A-1\n#[test] fn c() {}\n\
        /// ```\n/// one()\n/// ```\nfn p() {}";
    let new = "#[test] fn a() { f( 1 ) /* x */ }\n#[test] fn b() { f(2) }\n/// Spec: A-2\n#[test] fn c() {}\n\
        #[test] fn d() {}\n/// ```\n/// two()\n/// ```\n/// ```\n/// one()\n/// ```\nfn p() { 1 }";
    let edits = of_lib(base, new, |change| {
        [1, 2, 4, 5, 6, 9, 99].map(|line| change.test_edit(Path::new(LIB), line))
    });
    use TestEdit::{Edited, New, Untouched};
    assert_eq!(
        edits,
        [Untouched, Edited, Edited, New, New, Untouched, Untouched]
    );
}

#[test]
fn a_check_is_new_only_if_it_replaces_none() {
    let with = |helper: &str, body: &str| {
        format!(
            "fn code() {{}}\n#[cfg(test)] fn helper() {{ {helper} }}\n#[test] fn t() {{\n{body}\n}}"
        )
    };
    let base = with("ok(1)", "helper();\nis(a, 1)");
    for (helper, body, failed_at, expected) in [
        ("ok(1)", "helper();\nis(a, 1);\nis(b, 2);", 6, true),
        ("ok(1)", "helper();\nis(a, 1);\nis(b, 2);", 1, true),
        ("ok(1)", "helper();\nis(a, 1);\nhelper();", 2, true),
        ("ok(1)", "helper();\nis(b, 7);\nis(a, 2)", 5, true),
        ("ok(1)", "helper();\nis(b, 7);\nis(a, 2)", 6, false),
        ("ok(1)", "helper();\nis(a, 2)", 1, false),
        ("ok(1)", "helper();\nreset();\nis(a, 1)", 6, false),
        ("ok(1)", "is(a, 1);\nhelper();", 4, false),
        ("ok(1)", "helper();\nis(a, 1)", 1, false),
        ("ok(2)", "helper();\nis(a, 1);\nis(b, 2);", 2, false),
    ] {
        let at = |line| Some((Path::new(LIB), line));
        let is_new = of_lib(&base, &with(helper, body), |change| {
            change.is_new_check(at(3), at(failed_at))
        });
        assert_eq!(is_new, expected, "{helper} {body:?} at {failed_at}");
    }
}
