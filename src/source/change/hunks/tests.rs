use std::path::Path;

use proptest::prelude::*;

use super::*;
use crate::source::Change;

type Tree<'a> = Vec<(&'a str, &'a str)>;

const LIB: &str = "src/lib.rs";

fn with_lib(text: &str) -> Tree<'_> {
    vec![("Cargo.toml", "[package]\nname = \"till\"\n"), (LIB, text)]
}

fn between<'a>(old: &'a Tree, new: &'a Tree) -> Change<'a> {
    Change::between(old, new, &[old.paths(), new.paths()].concat())
}

fn hunks_of(old: &str, new: &str) -> Vec<Hunk> {
    between(&with_lib(old), &with_lib(new)).hunks()
}

fn undone(new: &str, hunks: &[&Hunk]) -> String {
    let mut edits = undo(&with_lib(new), hunks);
    let bytes = edits.remove(Path::new(LIB)).flatten();
    bytes.map_or(new.to_owned(), |it| String::from_utf8(it).unwrap())
}

#[test]
fn each_edit_is_undone_alone_and_comments_are_no_edits() {
    let old = "fn a() {\n    one();\n}\n// Old.\nfn b() {\n    two();\n    three();\n}\n";
    let new = "fn a() {\n    uno();\n}\n// New.\nfn b() {\n    two();\n}\n";
    let [first, second] = &hunks_of(old, new)[..] else {
        panic!()
    };
    assert_eq!(undone(new, &[first]), new.replace("uno", "one"));
    assert_eq!(
        undone(new, &[second]),
        new.replace("two();\n", "two();\n    three();\n")
    );
    assert_eq!(second.spans(&with_lib(new)), [6..=6]);
    assert_eq!(second.item.as_ref().unwrap().label, "b");
}

#[test]
fn edits_that_share_brackets_are_one_hunk() {
    let old = "fn a() {\n    one();\n    two();\n    last()\n}\n";
    let new = "fn a() {\n    if ok {\n        one();\n        two();\n    }\n    last()\n}\n";
    let [only] = &hunks_of(old, new)[..] else {
        panic!()
    };
    assert_eq!(only.spans(&with_lib(new)), [2..=2, 5..=5]);
}

#[test]
fn no_hunk_holds_both_code_and_a_test() {
    let new = "fn a() {}\nfn b() {}\n#[test]\nfn t() {}\n";
    let hunks = hunks_of("fn a() {}\n", new);
    assert_eq!(
        Vec::from_iter(hunks.iter().map(|it| it.is_test)),
        [false, true]
    );
    assert_eq!(undone(new, &[&hunks[1]]), "fn a() {}\nfn b() {}\n");
}

#[test]
fn only_a_changed_header_declares_its_name() {
    let old = "fn a(n: u8) {}\nconst K: u8 = 1;\nuse x::y;\nstruct S;\nfn b() { 1 }\n";
    let new = "fn a(n: u16) {}\nconst K: u8 = 2;\nuse x::z;\nstruct S;\nfn b() { 2 }\n";
    let [first, second] = &hunks_of(old, new)[..] else {
        panic!()
    };
    assert!(
        ["a", "y", "z"]
            .iter()
            .all(|&it| first.declares.contains(it))
    );
    assert!(!first.declares.contains("K") && second.declares.is_empty());
}

#[test]
fn a_renamed_file_keeps_its_own_hunks() {
    let text = |n| format!("fn a() {{}}\nfn b() {{}}\nfn c() {{ {n} }}\n");
    let (was, is) = (text(1), text(2));
    let old = [with_lib(""), vec![("src/a.rs", &was), ("data.bin", "\0")]].concat();
    let new = [with_lib(""), vec![("src/b.rs", &is), ("notes.txt", "new")]].concat();
    let hunks = between(&old, &new).hunks();
    let edits = undo(&new, &Vec::from_iter(&hunks));
    assert_eq!(hunks.len(), 4);
    for path in ["src/a.rs", "src/b.rs", "data.bin", "notes.txt"].map(Path::new) {
        assert_eq!(edits[path], old.read(path), "{path:?}");
    }
}

#[test]
fn a_package_of_the_lock_file_is_one_hunk() {
    let package = |name, n| {
        format!(
            "[[package]]\nname = \"{name}\"\nversion = \"{n}\"\nsource = \"s\"\nchecksum = \"{name}{n}\"\n\n"
        )
    };
    let [old, new] = [1, 2].map(|n| package("itoa", n) + &package("semver", n));
    let hunks = between(&vec![("Cargo.lock", &*old)], &vec![("Cargo.lock", &*new)]).hunks();
    let names = Vec::from_iter(hunks.iter().map(|it| &*it.item.as_ref().unwrap().name));
    assert_eq!(names, ["itoa", "semver"]);
}

#[test]
fn a_call_brings_the_new_code_that_it_reaches() {
    let new = "fn a() { b() }\nfn old() {}\nfn b() { c(); old() }\nfn c() {}\nfn unused() {}\n";
    let (old, new) = (with_lib("fn a() { 1 }\nfn old() {}\n"), with_lib(new));
    let change = between(&old, &new);
    let called = change.new_code_used_by(&[&change.hunks()[0]]);
    assert_eq!(
        Vec::from_iter(called.iter().flat_map(|it| it.spans(&new))),
        [3..=3, 4..=4]
    );
}

#[test]
fn a_hunk_is_followed_through_later_edits() {
    let (good, bad) = (
        "fn a() {\n    one();\n    x();\n}\n",
        "fn a() {\n    uno();\n    x();\n}\n",
    );
    let hunk = &hunks_of(good, bad)[0];
    for (later, mended, is_kept) in [
        (
            "// Moved.\nfn a() {\n    uno();\n    y();\n}\n",
            "// Moved.\nfn a() {\n    one();\n    y();\n}\n",
            true,
        ),
        ("fn a() {\n    eins();\n    y();\n}\n", good, false),
    ] {
        let (then, now) = (with_lib(bad), with_lib(later));
        let since = between(&then, &now);
        assert_eq!(undone(later, &[&since.follow(hunk).unwrap()]), mended);
        assert_eq!(since.keeps(hunk), is_kept);
    }
    let (then, before) = (with_lib(bad), with_lib(good));
    assert!(!between(&then, &before).keeps(hunk));
}

#[test]
fn a_removal_is_not_kept_where_the_lines_still_are() {
    let (good, bad) = (
        "fn a() {\n    one();\n    two();\n}\n",
        "fn a() {\n    one();\n}\n",
    );
    let hunk = &hunks_of(good, bad)[0];
    for (other, is_kept) in [(good, false), ("\n\nfn a() {\n    one();\n}\n", true)] {
        let code = between(&with_lib(bad), &with_lib(other)).code_in_place_of(hunk);
        assert_eq!(code.unwrap().is_empty(), is_kept);
    }
}

#[test]
fn an_errors_line_is_found_again_before_the_undoing() {
    let hunks = hunks_of(
        "fn a() {\n    x();\n    y();\n}\nfn b() {}\n",
        "fn a() {\n    z();\n}\nfn b() {}\n",
    );
    let lines = [1, 2, 3, 4, 5].map(|it| line_before_undoing(&[&hunks[0]], Path::new(LIB), it));
    assert_eq!(lines, [1, 2, 2, 3, 4]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]
    #[test]
    fn undoing_every_hunk_of_a_text_gives_the_old_one(old in "([abc ]?\r?\n){0,12}a?", new in "([abc ]?\r?\n){0,12}b?", later in "([abc]\n){0,12}") {
        let [before, after, latest] = [&old, &new, &later].map(|text| vec![("data.txt", text.as_str())]);
        let hunks = between(&before, &after).hunks();
        let edits = undo(&after, &Vec::from_iter(&hunks));
        let text = edits.into_values().flatten().next().unwrap_or(new.clone().into_bytes());
        prop_assert_eq!(String::from_utf8(text).unwrap(), old.clone());
        for hunk in &hunks {
            let followed = between(&after, &after).follow(hunk);
            prop_assert_eq!(followed.as_ref(), Some(hunk));
            for Splice { lines, .. } in between(&after, &latest).follow(hunk).unwrap().splices() {
                prop_assert!(lines.start <= lines.end && lines.end <= later.lines().count());
            }
        }
    }
}
