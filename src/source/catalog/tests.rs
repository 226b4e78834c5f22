//! What the gate makes of a catalog is tested in `gate`.

use std::path::Path;

use super::{Catalog, Role, helpers_of};

const MANIFEST: &str = "[package]\nname = 'kiln'\n";

fn read(files: &[(&str, &str)]) -> Catalog {
    Catalog::read(&files.to_vec(), Path::new("")).unwrap()
}

fn of_lib(source: &str) -> Catalog {
    read(&[("Cargo.toml", MANIFEST), ("src/lib.rs", source)])
}

fn ids(catalog: &Catalog) -> Vec<String> {
    catalog.tests.iter().map(|test| test.id().into()).collect()
}

#[test]
fn targets_are_found_as_cargo_finds_them() {
    let manifest = format!("{MANIFEST}[[test]]\nname = 'qa'\npath = 'tests/all.rs'");
    let roots = [
        "src/lib.rs",
        "src/main.rs",
        "src/bin/b.rs",
        "tests/all.rs",
        "tests/deep/main.rs",
        "tests/deep/more.rs",
        "examples/e.rs",
    ];
    let mut files = roots.map(|root| (root, "#[test] fn t() {}")).to_vec();
    files.push(("Cargo.toml", &manifest));
    let expected = [
        "kiln t",
        "kiln::bin/b t",
        "kiln::bin/kiln t",
        "kiln::qa t",
        "kiln::deep t",
        "kiln::example/e t",
    ];
    assert_eq!(ids(&read(&files)), expected);
}

#[test]
fn a_fixture_package_under_a_member_is_data() {
    let catalog = read(&[
        ("Cargo.toml", "\u{feff}[workspace]\nmembers = ['crates/*']"),
        ("crates/kiln/Cargo.toml", MANIFEST),
        ("crates/kiln/src/lib.rs", "#[test] fn t() {}"),
        ("crates/kiln/tests/ui/Cargo.toml", "[package]\nname = 'ui'"),
        ("crates/kiln/tests/ui/src/lib.rs", "fn broken("),
    ]);
    assert_eq!(ids(&catalog), ["kiln t"]);
    assert!(catalog.tests[0].conditions.is_empty());
}

#[test]
fn a_doctest_is_found_behind_the_stars_of_a_block_comment() {
    let catalog = of_lib("/**\n * Heats.\n *\n * ```\n * heat();\n * ```\n */\nfn heat() {}");
    assert_eq!(ids(&catalog), ["kiln::doc/lib src/lib.rs - heat #1"]);
    assert_eq!(catalog.tests[0].lines, (4, 6));
}

#[test]
fn helpers_are_test_code_under_any_condition_that_needs_a_test_build() {
    for (condition, is_test_code) in [
        ("all(not(miri), test)", true),
        ("all(any(unix, windows), test)", true),
        ("any(test, doctest)", true),
        ("any(test, unix)", true),
        ("all(testing, unix)", false),
        ("not(test)", false),
    ] {
        let catalog = of_lib(&format!(
            "#[cfg({condition})] mod m {{ fn check() {{}} #[test] fn t() {{ check() }} }}"
        ));
        let helpers = helpers_of(&catalog, &catalog.tests[0], &catalog.tests[0].body);
        assert_eq!(!helpers.is_empty(), is_test_code, "{condition}");
    }
    // Without a test beside it, it is the product's.
    let catalog = of_lib(
        "#[cfg(any(test, unix))] mod m { fn check() {} #[cfg(test)] mod t { #[test] fn t() { super::check() } } }",
    );
    assert!(helpers_of(&catalog, &catalog.tests[0], &catalog.tests[0].body).is_empty());
}

#[test]
fn a_macro_that_grows_without_end_is_left_unexpanded() {
    let catalog =
        of_lib("macro_rules! grow { ($all:tt) => { grow!([$all $all]); } } #[cfg(test)] grow!(x);");
    assert_eq!(catalog.tests[0].role, Role::Generator);
}

#[test]
fn a_macro_that_grows_and_calls_itself_twice_is_given_up() {
    let catalog = of_lib(
        "macro_rules! grow { ($all:tt) => { grow!([$all $all]); grow!([$all $all]); } }
         #[cfg(test)] grow!(x);",
    );
    assert!((1..100).contains(&catalog.tests.len()));
}
