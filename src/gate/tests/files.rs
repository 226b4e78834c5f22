//! Files that are not code: settings, golden files and fixtures.

use super::*;

#[test]
fn settings_and_golden_files_count() {
    let test = (
        "tests/a.rs",
        "#[test] fn t() { assert_eq!(render(), include_str!(\"golden/a.txt\")); }",
    );
    let golden = ("tests/golden/a.txt", "1\n");
    let with = |file| rules(&[test, golden], &[file, test, golden]);
    let manifest = |more: &str| {
        rules(
            &[test],
            &[("Cargo.toml", &format!("{}{more}", MANIFEST.1)), test],
        )
    };
    assert_eq!(with(("tests/golden/a.txt", "2\n")), "golden-changed");
    assert_eq!(with(("tests/golden/a.txt", "1")), "golden-changed");
    assert_eq!(with(("tests/golden/b.txt", "2\n")), "");
    assert_eq!(
        with((".cargo/config.toml", "target.'cfg(unix)'.runner = 'true'")),
        "setting-changed"
    );
    assert_eq!(
        with((".cargo/config.toml", "env.INSTA_FORCE_PASS = '1'")),
        "setting-changed"
    );
    assert_eq!(with((".cargo/config.toml", "alias.b = 'build'")), "");
    assert_eq!(manifest("autotests = false"), "test-turned-off");
    assert_eq!(
        manifest("[[test]]\nname = 'a'\nharness = false"),
        "test-turned-off"
    );
    assert_eq!(
        manifest("[profile.test]\noverflow-checks = false"),
        "setting-changed"
    );
    assert_eq!(manifest("description = 'Hot'"), "");
    let moved = test.1.replace("golden/", "data/");
    assert_eq!(
        rules(
            &[test, golden],
            &[(test.0, &moved), ("tests/data/a.txt", "1\n")]
        ),
        ""
    );
}

#[test]
fn a_file_that_cannot_be_parsed_is_an_error() {
    let error = findings(&[], &[("tests/a.rs", "fn (")]).unwrap_err();
    assert!(error.to_string().contains("tests/a.rs"), "{error}");
}

#[test]
fn only_data_that_tests_may_read_counts() {
    for (path, expected) in [
        ("tests/README.md", ACCEPTED),
        ("tests/.gitignore", ACCEPTED),
        ("tests/home/.env", "golden-changed"),
        ("examples/data/a.txt", ACCEPTED),
        ("benches/data/a.txt", ACCEPTED),
        ("tests/examples/a.txt", "golden-changed"),
        ("testdata/a.txt", "golden-changed"),
    ] {
        assert_eq!(rules(&[(path, "1")], &[(path, "2")]), expected, "{path}");
    }
}

#[test]
fn only_proptests_cases_may_gain_lines() {
    let grown = |path| rules(&[(path, "1\n")], &[(path, "1\n2\n")]);
    assert_eq!(grown("tests/skipped.txt"), "golden-changed");
    assert_eq!(grown("tests/a.proptest-regressions"), ACCEPTED);
    assert_eq!(rules(&[("tests/empty.txt", "")], &[]), "golden-changed");
}

#[test]
fn a_moved_file_excuses_no_other_change_of_a_text() {
    let test = |text| format!("#[test] fn t() {{ assert!(reads({text:?})); }}");
    let both = "expected-value-changed golden-changed";
    for (old, new, expected) in [
        ("./old/a.txt", "./new/a.txt", ACCEPTED),
        ("old/a.txt", "new/b.txt", both),
        ("old/b.txt", "new/a.txt", both),
        (".", "/", both),
        ("old", "old", "golden-changed"),
    ] {
        let found = rules(
            &[("tests/a.rs", &test(old)), ("tests/old/a.txt", "1")],
            &[("tests/a.rs", &test(new)), ("tests/new/a.txt", "1")],
        );
        assert_eq!(found, expected, "{old} -> {new}");
    }
}
