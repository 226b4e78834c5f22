use std::path::Path;

use super::{Carried, Helpers};
use crate::model::{Failure, Files, Location};

const MANIFEST: (&str, &str) = ("Cargo.toml", "[package]\nname = \"kiln\"\n");
const LIB: (&str, &str) = (
    "src/lib.rs",
    "pub struct Oven; pub struct Lid; pub trait Hot { fn glow(&self); } pub trait Wet { fn drip(&self); }",
);

fn pack(today: &[(&str, &str)], suite: &str, test: &str) -> Carried {
    let function = format!("fn {}(", test.rsplit("::").next().unwrap());
    let definition = today.iter().find_map(|(file, text)| {
        let line = text.lines().position(|line| line.contains(&function))?;
        Some(Location {
            file: (*file).to_owned(),
            line: line as u32 + 1,
            column: None,
        })
    });
    let failure = Failure {
        suite: suite.into(),
        test: Some(test.to_owned()),
        definition,
        ..Failure::default()
    };
    Carried::pack(&today.to_vec(), Path::new(""), &[&failure]).unwrap()
}

/// One file of the host with the test in it, without layout and without what only quiets lints.
fn in_host(carried: &Carried, host: &dyn Files, helpers: Helpers, file: &str) -> String {
    let edits = carried.edits_to(host, helpers).unwrap();
    let bytes = edits
        .get(Path::new(file))
        .cloned()
        .unwrap_or_else(|| host.read(file.as_ref()));
    let text = String::from_utf8(bytes.unwrap_or_default()).unwrap();
    let text = text.replace("#[allow(unused, deprecated)]", "");
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn a_test_takes_its_helpers_and_imports_and_no_other_test() {
    let api = "use kiln::{fire, vent, Oven, Lid, Hot, Wet};
        use std::io::Read;
        mod common;
        mod other;
        const LIMIT: u8 = 9;
        const UNUSED: u8 = 1;
        struct Pot;
        impl Drop for Pot { fn drop(&mut self) {} }
        fn load() -> Pot { common::clay(); Pot }
        #[test] fn load_vents() { vent(Lid.drip(), UNUSED) }
        #[test]
        fn fires() { load(); assert!(fire(Oven).glow(), \"{LIMIT}\") }";
    let common = "pub fn clay() { dig() } fn dig() {} pub fn sand() { kiln::vent() }";
    let today = vec![
        MANIFEST,
        LIB,
        ("tests/api/main.rs", api),
        ("tests/api/common.rs", common),
        (
            "tests/api/other.rs",
            "fn load() { kiln::vent() } #[test] fn t() {}",
        ),
    ];
    let (carried, host) = (pack(&today, "kiln::api", "fires"), vec![MANIFEST, LIB]);
    assert!(carried.is_missing_from(&host));
    assert_eq!(
        in_host(&carried, &host, Helpers::Todays, "tests/api/main.rs"),
        "use {kiln::fire, kiln::Oven, kiln::Hot}; use {std::io::Read}; mod common; const LIMIT: u8 = 9; \
         struct Pot; impl Drop for Pot { fn drop(&mut self) {} } fn load() -> Pot { common::clay(); Pot } \
         #[test] fn fires() { load(); assert!(fire(Oven).glow(), \"{LIMIT}\") }"
    );
    assert_eq!(
        in_host(&carried, &host, Helpers::Todays, "tests/api/common.rs"),
        "pub fn clay() { dig() } fn dig() {}"
    );
    let edits = carried.edits_to(&host, Helpers::Todays).unwrap();
    let main = edits[Path::new("tests/api/main.rs")].clone().unwrap();
    assert_eq!(
        String::from_utf8(main).unwrap().lines().count(),
        api.lines().count()
    );
    assert_eq!(edits.len(), 2);
}

#[test]
fn a_unit_test_meets_the_hosts_product_with_either_versions_helper() {
    let lib = "pub fn fire(heat: u8) {}
        #[cfg(test)] mod tests {
            use super::*;
            use std::cmp::{max, min};
            fn light() { fire(max(1, 2)) }
            #[test] fn cools() { min(1, 2); }
            #[test] fn fires() { light() }
        }";
    let old = "pub fn fire() {} #[cfg(test)] mod tests { use super::*; fn light() { fire() } #[test] fn old() {} }";
    let carried = pack(&[MANIFEST, ("src/lib.rs", lib)], "kiln", "tests::fires");
    let host = vec![MANIFEST, ("src/lib.rs", old)];
    assert_eq!(
        in_host(&carried, &host, Helpers::Todays, "src/lib.rs"),
        "pub fn fire() {} #[cfg(test)] mod tests { use {super::*}; use {std::cmp::max}; \
         fn light() { fire(max(1, 2)) } #[test] fn fires() { light() } }"
    );
    assert_eq!(
        in_host(&carried, &host, Helpers::OfTheHost, "src/lib.rs"),
        "pub fn fire() {} #[cfg(test)] mod tests { use super::*; fn light() { fire() } #[test] fn old() {} \
         use {super::*}; use {std::cmp::max}; #[test] fn fires() { light() } }"
    );
    assert!(carried.edits_to(&vec![MANIFEST], Helpers::Todays).is_none());
}

#[test]
fn a_test_that_a_macro_makes_is_found_by_its_name() {
    let cases =
        "macro_rules! case { ($name:ident, $n:expr) => { #[test] fn $name() { kiln::fire($n) } } }
        case!(low, 1);
        case!(high, 9);";
    let today = vec![MANIFEST, LIB, ("tests/a.rs", cases)];
    let carried = pack(&today, "kiln::a", "high");
    let older = cases.replace("case!(high, 9);", "");
    let host = vec![MANIFEST, LIB, ("tests/a.rs", &older)];
    assert!(carried.is_missing_from(&host) && !carried.is_missing_from(&today));
    let text = in_host(&carried, &host, Helpers::Todays, "tests/a.rs");
    assert!(text.ends_with("} } } case!(high, 9);"), "{text}");
}

#[test]
fn a_test_with_no_known_place_is_found_by_its_path() {
    let today = vec![
        MANIFEST,
        LIB,
        (
            "tests/bugs.rs",
            "mod bugs { automod::dir!(\"tests/bugs\"); }",
        ),
        ("tests/bugs/one.rs", "#[test] fn test() { kiln::vent() }"),
        ("tests/bugs/two.rs", "#[test] fn test() { kiln::fire() }"),
    ];
    let failure = Failure {
        suite: "kiln::bugs".into(),
        test: Some("bugs::two::test".into()),
        ..Failure::default()
    };
    let carried = Carried::pack(&today, Path::new(""), &[&failure]).unwrap();
    let file = |path| in_host(&carried, &vec![MANIFEST, LIB], Helpers::Todays, path);
    assert_eq!(
        [
            file("tests/bugs.rs"),
            file("tests/bugs/one.rs"),
            file("tests/bugs/two.rs")
        ],
        [today[2].1, "", today[4].1]
    );
}

#[test]
fn its_data_and_its_dependencies_come_along() {
    let manifest = "[package]\nname = \"kiln\"\n[workspace.dependencies]\nclay = \"2\"\n\
        [dev-dependencies]\nclay.workspace = true\nsand = \"1\"\n";
    let test = "#[test] fn fires() { clay::read(\"tests/data/vase.txt\") }";
    let today = vec![
        ("Cargo.toml", manifest),
        LIB,
        ("tests/a.rs", test),
        ("tests/data/vase.txt", "tall"),
        ("tests/data/bowl.txt", "wide"),
    ];
    let carried = pack(&today, "kiln::a", "fires");
    let host = vec![
        (
            "Cargo.toml",
            "[package]\nname = \"kiln\"\nautotests = false\n",
        ),
        LIB,
    ];
    let file = |path| in_host(&carried, &host, Helpers::Todays, path);
    assert_eq!(
        (&*file("tests/data/vase.txt"), &*file("tests/data/bowl.txt")),
        ("tall", "")
    );
    let manifest = file("Cargo.toml");
    assert!(
        manifest.contains("[dev-dependencies.clay] version = \"2\""),
        "{manifest}"
    );
    assert!(
        manifest.contains("[[test]] name = \"a\" path = \"tests/a.rs\"")
            && !manifest.contains("sand")
    );
}

#[test]
fn only_what_the_test_reaches_counts_as_a_change_to_it() {
    let test = "fn heat() -> u8 { 1 } fn idle() -> u8 { 2 }\n#[test] fn fires() { heat(); }";
    let carried = pack(&[MANIFEST, LIB, ("tests/a.rs", test)], "kiln::a", "fires");
    for (from, is_unchanged) in [("2", true), ("1", false), ("heat();", false)] {
        let older = test.replace(from, "7");
        let host = vec![MANIFEST, LIB, ("tests/a.rs", &older)];
        assert_eq!(carried.is_unchanged_in(&host), is_unchanged, "{from}");
    }
}
