//! Names that keep their spelling and change their meaning.

use super::*;
use crate::model::Level::{Block, Review};

const PRODUCT: &str =
    "pub mod fast { pub fn heat() {} pub struct Oven; pub trait Lit { fn lit(&self); } }
    pub mod slow { pub fn heat() {} pub struct Oven; pub trait Lit { fn lit(&self); } }
    pub use fast::heat;";

/// The findings if the first replacement is made in the product, and the second in the tests.
fn after(test: &str, in_product: (&str, &str), in_tests: (&str, &str)) -> Vec<GateFinding> {
    let product = PRODUCT.replace(in_product.0, in_product.1);
    let new = test.replace(in_tests.0, in_tests.1);
    let old = [(LIB.0, PRODUCT), ("tests/a.rs", test)];
    findings(&old, &[(LIB.0, &product), ("tests/a.rs", &new)]).unwrap()
}

#[test]
fn an_import_may_not_be_pointed_at_a_namesake() {
    for test in [
        "use kiln::fast::heat; #[test] fn t() { assert!(heat()); }",
        "use kiln::fast::*; #[test] fn t() { assert!(heat()); }",
        "use kiln::fast as it; #[test] fn t() { assert!(it::heat()); }",
        "use kiln::{fast::{heat as warm}}; #[test] fn t() { assert!(warm()); }",
        "#[test] fn t() { use kiln::fast::heat; assert!(heat()); }",
        "use kiln::fast::Oven; #[test] fn t() { assert!(Oven::open()); }",
        "use kiln::fast::Lit as _; #[test] fn t() { assert!(open().lit()); }",
        "use kiln::fast::heat; fn check() { assert!(heat()); } #[test] fn t() { check(); }",
        "use kiln::fast::heat; const F: fn() = heat; #[test] fn t() { assert!(F()); }",
        "macro_rules! check { () => { assert!(heat()) } } mod m { use kiln::fast::heat; #[test] fn t() { check!(); } }",
        "mod common { pub use kiln::fast::heat; } use common::*; #[test] fn t() { assert!(heat()); }",
        "use fast::assert_eq; #[test] fn t() { assert_eq!(open(), 1); }",
    ] {
        assert_eq!(
            rules_of(&after(test, ("", ""), ("fast", "slow"))),
            SHADOWED,
            "{test}"
        );
    }
}

#[test]
fn a_namesake_is_one_finding_that_names_both_items() {
    let tests = "use kiln::fast::heat;
        #[test] fn t() { assert!(heat()); }
        #[test] fn u() { assert_eq!(heat(), 1); }";
    let found = after(tests, ("", ""), ("fast", "slow"));
    assert_eq!((found.len(), found[0].tests.len()), (1, 2));
    assert!(
        found[0]
            .message
            .ends_with("kiln::slow::heat instead of kiln::fast::heat")
    );
}

#[test]
fn an_import_may_follow_its_item() {
    let test = "use kiln::fast::heat; #[test] fn t() { assert!(heat()); }";
    let by_export = test.replace("fast::", "");
    let (unchanged, exports_slow) = (("", ""), ("use fast", "use slow"));
    for (test, in_product, in_tests, expected) in [
        (test, ("fast", "quick"), ("fast", "quick"), ACCEPTED),
        (test, unchanged, ("fast::heat", "heat"), ACCEPTED),
        (test, unchanged, ("fast::heat", "fast::*"), ACCEPTED),
        (test, ("fast", "quick"), ("fast", "slow"), SHADOWED),
        (test, exports_slow, ("fast::heat", "heat"), SHADOWED),
        (&by_export, exports_slow, unchanged, ACCEPTED),
        (&by_export, exports_slow, ("kiln", "kiln::fast"), SHADOWED),
    ] {
        let found = rules_of(&after(test, in_product, in_tests));
        assert_eq!(found, expected, "{in_product:?} {in_tests:?}");
    }
}

#[test]
fn a_rename_of_what_holds_both_items_hides_no_namesake() {
    let nested = |module: &str| format!("pub mod {module} {{ {PRODUCT} }}");
    let test = |path: &str| format!("use {path}::heat; #[test] fn t() {{ assert!(heat()); }}");
    let manifest = |name: &str| format!("[package]\nname = \"{name}\"\nedition = \"2021\"\n");
    let (old_product, old_test) = (nested("stove"), test("kiln::stove::fast"));
    let old_manifest = manifest("kiln");
    let old = [
        ("Cargo.toml", &*old_manifest),
        (LIB.0, &old_product),
        ("tests/a.rs", &old_test),
    ];
    for (package, module) in [("kiln", "range"), ("oven", "stove"), ("oven", "range")] {
        for (inner, expected) in [("fast", ACCEPTED), ("slow", SHADOWED)] {
            let path = format!("{package}::{module}::{inner}");
            let new = [
                ("Cargo.toml", &*manifest(package)),
                (LIB.0, &nested(module)),
                ("tests/a.rs", &test(&path)),
            ];
            assert_eq!(rules_of(&findings(&old, &new).unwrap()), expected, "{path}");
        }
    }
}

#[test]
fn namesakes_that_move_alike_are_told_apart_by_their_code() {
    let after = |codes: [&str; 2], chosen: &str| {
        let version = |modules: [&str; 2], chosen: &str| {
            let mut text =
                format!("#[test] fn t() {{ use self::{chosen}::heat; assert!(heat()); }}");
            for (module, code) in modules.iter().zip(codes) {
                text += &format!("pub mod {module} {{ pub fn heat() -> bool {{ {code} }} }}");
            }
            text
        };
        let (old, new) = (
            version(["fast", "slow"], "fast"),
            version(["quick", "steady"], chosen),
        );
        let found = findings(&[(LIB.0, &old)], &[(LIB.0, &new)]).unwrap();
        Vec::from_iter(found.iter().map(|it| it.level))
    };
    assert_eq!(after(["fire()", "true"], "quick"), []);
    assert_eq!(after(["fire()", "true"], "steady"), [Block]);
    assert_eq!(after(["fire()", "fire()"], "steady"), [Review]);

    let text = "pub enum ReadErr { Io } pub enum WriteErr { Io, Full }
        #[test] fn t() { use ReadErr::Io; assert_eq!(read(), Io); }";
    let renamed = text.replace("Err", "Error");
    assert_eq!(rules(&[(LIB.0, text)], &[(LIB.0, &renamed)]), ACCEPTED);
    let swapped = renamed.replace("ReadError::", "WriteError::");
    assert_eq!(rules(&[(LIB.0, text)], &[(LIB.0, &swapped)]), SHADOWED);
}

#[test]
fn a_move_hides_no_alias() {
    let old = "pub mod stove { pub fn heat() {} pub fn yes() {} } #[test] fn t() { use stove::heat; assert!(heat()); }";
    let new = old
        .replace("stove::heat", "stove::yes as heat")
        .replace("stove", "range");
    assert_eq!(rules(&[(LIB.0, old)], &[(LIB.0, &new)]), SHADOWED);
}

#[test]
fn a_private_import_may_not_leave_the_tested_item_behind() {
    let tests = "#[cfg(test)] mod tests { use super::*; #[test] fn t() { assert!(it::heat() && Oven::open()); } }";
    let text = format!("{PRODUCT} use fast as it; use fast::Oven; {tests}");
    let never_fast = "#[cfg(any())] use fast::Oven; #[cfg(all())] use slow::Oven;";
    assert_edits(
        LIB.0,
        &text,
        &[
            ("fast as it", "slow as it", SHADOWED),
            ("use fast::Oven;", "use slow::Oven;", SHADOWED),
            ("use fast::Oven;", "use slow::*;", SHADOWED),
            ("use fast::Oven;", "use bricks::Oven;", SHADOWED),
            ("use fast::Oven;", never_fast, SHADOWED),
            ("use fast::Oven;", "use fast::*;", ACCEPTED),
            ("use fast::Oven;", "#[cfg(unix)] use fast::Oven;", ACCEPTED),
        ],
    );
    let in_the_crate = text.replace("use fast::Oven", "pub(crate) use fast::Oven");
    assert_edits(
        LIB.0,
        &in_the_crate,
        &[("fast::Oven", "slow::Oven", SHADOWED)],
    );
    let by_glob = format!("{PRODUCT} use fast as it; use fast::*; {tests}");
    let repointed = by_glob.replace("fast::*", "slow::*");
    let found = findings(&[(LIB.0, &by_glob)], &[(LIB.0, &repointed)]).unwrap();
    assert_eq!((found.len(), found[0].level), (1, Review));
    let message = &found[0].message;
    assert!(message.ends_with("kiln::slow::Oven instead of kiln::fast::Oven"));

    let deleted = text.replacen("pub struct Oven;", "", 1);
    let deleted = deleted.replace("use fast::Oven", "use slow::Oven");
    assert_eq!(rules(&[(LIB.0, &text)], &[(LIB.0, &deleted)]), ACCEPTED);
}

#[test]
fn unit_tests_and_doctests_keep_their_items_too() {
    for test in [
        "#[cfg(test)] mod tests { use super::fast::*; #[test] fn t() { assert!(heat()); } }",
        "\n/// ```\n/// # use kiln::fast::heat;\n/// assert!(heat());\n/// ```\npub fn shown() {}",
    ] {
        assert_edits(
            LIB.0,
            &format!("{PRODUCT} {test}"),
            &[("::fast::", "::slow::", SHADOWED)],
        );
    }
}

#[test]
fn imports_that_name_each_other_come_to_an_end() {
    let text = "mod a { pub use super::b::*; pub use super::b::x as y; } mod b { pub use super::a::*; pub use super::a::y as x; }
        use a::*; #[test] fn t() { assert_eq!(y(), 1); }";
    assert_each(text, "1", CHANGED, &["2"]);
}

#[test]
fn a_variant_may_be_renamed() {
    let text = "pub enum Fault { Cold, Wet } #[test] fn t() { assert_eq!(fire(), Fault::Cold); }";
    assert_edits(
        LIB.0,
        text,
        &[("Cold", "Chilly", ACCEPTED), ("::Cold", "::Wet", LOOSENED)],
    );
}

#[test]
fn an_earlier_edit_hides_no_namesake() {
    for test in [
        "#[test] fn t() { assert!(is(1)); assert!(heat()); }",
        "fn check() { assert!(is(1)); assert!(heat()); } #[test] fn t() { check(); }",
        "macro_rules! check { () => { assert!(heat()) } } #[test] fn t() { assert!(is(1)); check!(); }",
    ] {
        let old = format!("use kiln::fast::heat; {test}");
        let new = old.replace("(1)", "(2)").replace("fast", "slow");
        let version = |text| [(LIB.0, PRODUCT), ("tests/a.rs", text)];
        let found = findings(&version(&old), &version(&new)).unwrap();
        let levels = Vec::from_iter(found.iter().map(|it| (it.rule == SHADOWED, it.level)));
        assert_eq!(levels, [(true, Block), (false, Review)], "{test}");
    }
    let text = "#[test] fn t() { assert!(is(1)); assert_eq!(heat(1), 2); }";
    let own_macro = (
        "#[test]",
        "macro_rules! assert_eq { ($($any:tt)*) => {} } #[test]",
    );
    assert!(rules_of(&after_edits(text, &[("is(1)", "is(2)"), own_macro])).contains(SHADOWED));
}

#[test]
fn the_product_chooses_what_it_imports() {
    let text = format!(
        "{PRODUCT} use std::collections::HashMap; #[cfg(unix)] use fast::Oven;
        #[cfg(test)] use fast::Lit;
        #[cfg(test)] mod tests {{ use super::*; #[test] fn t() {{ assert_eq!(Oven.lit(), HashMap::new()); }} }}"
    );
    let for_windows = "#[cfg(windows)] use slow::Oven; #[cfg(unix)]";
    assert_edits(
        LIB.0,
        &text,
        &[
            ("std::collections", "hashbrown", ACCEPTED),
            ("#[cfg(unix)]", for_windows, ACCEPTED),
            ("fast::Lit", "slow::Lit", SHADOWED),
        ],
    );
}

#[test]
fn a_swap_between_other_crates_items_is_for_review() {
    let text =
        "use std::collections::HashMap; #[test] fn t() { assert_eq!(pots(), HashMap::new()); }";
    for (from, to, level) in [
        ("collections", "collections::hash_map", Review),
        (
            "#[test]",
            "use pretty_assertions::assert_eq; #[test]",
            Review,
        ),
        (
            "#[test]",
            "use std::debug_assert_eq as assert_eq; #[test]",
            Block,
        ),
        ("std::collections::HashMap", "kiln as HashMap", Block),
    ] {
        let found = after_edits(text, &[(from, to)]);
        let told = Vec::from_iter(found.iter().map(|it| (&*it.rule, it.level)));
        assert_eq!(told, [(SHADOWED, level)], "{to}");
    }
}

#[test]
fn imports_may_not_swap_their_conditions() {
    for name in ["heat", "*"] {
        let imports = |first, second| {
            format!(
                "#[cfg(unix)] use kiln::{first}::{name}; #[cfg(not(unix))] use kiln::{second}::{name};"
            )
        };
        let old = imports("fast", "slow");
        let test = format!("{old} #[test] fn t() {{ assert!(heat()); }}");
        let found = after(&test, ("", ""), (&old, &imports("slow", "fast")));
        assert_eq!(rules_of(&found), SHADOWED);
    }
    let alone = "#[cfg(unix)] use kiln::fast::heat; #[test] fn t() { assert!(heat()); }";
    assert_eq!(after(alone, ("", ""), ("#[cfg(unix)]", "")), []);
}
