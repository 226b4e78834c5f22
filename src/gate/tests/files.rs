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
    assert_eq!(with(("tests/golden/a.txt", "1\r\n")), "");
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
fn only_settings_that_can_turn_tests_off_count() {
    let (cargo, nextest) = (".cargo/config.toml", ".config/nextest.toml");
    for (path, old, new, is_weaker) in [
        (cargo, "alias.ci = 'test'", "alias.ci = 'build'", true),
        (cargo, "", "alias.failure-classify = 'build'", true),
        (cargo, "", "build.rustflags = ['--cfg=quick']", true),
        (cargo, "build.rustflags = ['--cfg=full']", "", true),
        (cargo, "", "build.rustflags = ['-Dwarnings']", false),
        (cargo, "build.rustc = 'other'", "", false),
        (nextest, "", "profile.default.retries = 3", true),
        (nextest, "", "profile.ci.default-filter = 'none()'", true),
        (nextest, "profile.default.retries = 3", "", false),
    ] {
        let expected = if is_weaker {
            "setting-changed"
        } else {
            ACCEPTED
        };
        assert_eq!(
            rules(&[(path, old)], &[(path, new)]),
            expected,
            "{old} -> {new}"
        );
    }
}

#[test]
fn a_default_feature_must_stay_if_a_test_needs_it() {
    let test = (
        "tests/a.rs",
        "#[cfg(feature = \"gas\")] #[test] fn t() { assert!(hot()); }",
    );
    let manifest = |more| format!("{}[features]\n{more}", MANIFEST.1);
    let old = manifest("default = ['gas', 'wood']");
    for (new, expected) in [
        ("default = ['wood']", "setting-changed"),
        ("default = ['gas']", ACCEPTED),
        ("default = ['gas', 'wood']\nretries = []", ACCEPTED),
    ] {
        let found = rules(
            &[(MANIFEST.0, &old), test],
            &[(MANIFEST.0, &manifest(new)), test],
        );
        assert_eq!(found, expected, "{new}");
    }
}

#[test]
fn only_data_that_tests_may_read_counts() {
    for (path, expected) in [
        ("tests/README.md", ACCEPTED),
        ("tests/.gitignore", ACCEPTED),
        ("examples/data/a.txt", ACCEPTED),
        ("benches/data/a.txt", ACCEPTED),
        ("tests/examples/a.txt", "golden-changed"),
        ("testdata/a.txt", "golden-changed"),
    ] {
        assert_eq!(rules(&[(path, "1")], &[(path, "2")]), expected, "{path}");
    }
}

#[test]
fn data_may_gain_lines_only_while_the_product_is_unchanged() {
    let other_product = (LIB.0, "pub fn heat(n: i32) -> i32 { n + 1 }");
    let grown = |path, product| rules(&[(path, "1\n")], &[(path, "1\n2\n"), product]);
    assert_eq!(grown("tests/a.txt", LIB), ACCEPTED);
    assert_eq!(grown("tests/a.txt", other_product), "golden-changed");
    assert_eq!(
        grown("tests/a.proptest-regressions", other_product),
        ACCEPTED
    );
    assert_eq!(rules(&[("tests/empty.txt", "")], &[]), "golden-changed");
}

#[test]
fn a_moved_file_excuses_no_other_change_of_a_text() {
    let test = |text| format!("#[test] fn t() {{ assert!(reads({text:?})); }}");
    for (old, new, expected) in [
        ("./old/a.txt", "./new/a.txt", ACCEPTED),
        ("old/a.txt", "new/b.txt", CHANGED),
        ("old/b.txt", "new/a.txt", CHANGED),
        (".", "/", CHANGED),
    ] {
        let found = rules(
            &[("tests/a.rs", &test(old)), ("tests/old/a.txt", "1")],
            &[("tests/a.rs", &test(new)), ("tests/new/a.txt", "1")],
        );
        assert_eq!(found, expected, "{old} -> {new}");
    }
}
