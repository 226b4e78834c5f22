//! The settings of cargo and nextest.

use super::*;

const SETTING: &str = "setting-changed";

/// Adding any of the `harmful` lines to the file is a finding, and so is taking it away.
#[track_caller]
fn assert_settings(path: &str, start: &str, harmful: &[&str], harmless: &[&str]) {
    for (lines, expected) in [(harmful, SETTING), (harmless, ACCEPTED)] {
        for line in lines {
            let (without, with) = ([(path, start)], [(path, &*format!("{start}\n{line}"))]);
            assert_eq!(rules(&without, &with), expected, "with {line}");
            assert_eq!(rules(&with, &without), expected, "without {line}");
        }
    }
}

#[test]
fn a_key_of_nextests_counts_unless_it_is_harmless() {
    let harmful = [
        "profile.default.retries = 3",
        "profile.ci.default-filter = 'none()'",
        "profile.ci.inherits = 'quick'",
        "profile.default.slow-timeout.on-timeout = 'pass'",
        "profile.default.not-invented-yet = true",
        "[[profile.default.overrides]]\nplatform = 'cfg(unix)'\ndefault-filter = 'none()'",
        "[[profile.default.overrides]]\nfilter = 'all()'\nslow-timeout = { period = '1ms', terminate-after = 1 }",
        "[[profile.default.scripts]]\nfilter = 'all()'\nrun-wrapper = 'pass'",
        "scripts.wrapper.pass.command = 'true'",
        "scripts.setup.seed.command = 'mend'",
    ];
    let harmless = [
        "profile.ci.fail-fast = false",
        "profile.ci.junit.path = 'junit.xml'",
        "profile.ci.slow-timeout = '2m'",
        "[[profile.default.overrides]]\nfilter = 'test(big)'\npriority = 9",
    ];
    assert_settings(".config/nextest.toml", "", &harmful, &harmless);
}

#[test]
fn an_override_may_not_reach_further_or_come_sooner() {
    let entry = |filter, retries| {
        format!("[[profile.ci.overrides]]\nfilter = '{filter}'\nretries = {retries}\n")
    };
    let (strict, lax) = (entry("test(a)", 0), entry("kind(lib)", 3));
    let text = format!("{strict}{lax}");
    assert_edits(
        ".config/nextest.toml",
        &text,
        &[
            ("kind(lib)", "all()", SETTING),
            (&text, &format!("{lax}{strict}"), SETTING),
            (
                "retries = 3",
                "retries = 3\nfailure-output = 'final'",
                ACCEPTED,
            ),
        ],
    );
}

#[test]
fn a_key_of_cargos_counts_unless_it_is_harmless() {
    let harmful = [
        "alias.failure-classify = 'build'",
        "build.rustflags = ['--cfg', 'quick']",
        "build.rustflags = '-D warnings @more-flags'",
        "build.rustc-wrapper = './wrap'",
        "target.'cfg(unix)'.linker = './link'",
        "env.LENIENT = '1'",
        "profile.ci.debug-assertions = false",
        "unstable.not-invented-yet = true",
    ];
    let harmless = [
        "alias.lint = 'clippy'",
        "build.rustflags = ['-D', 'warnings', '-Clink-arg=-fuse-ld=mold']",
        "build.jobs = 2",
        "net.retry = 3",
        "profile.dev.package.big.opt-level = 3",
    ];
    let path = ".cargo/config.toml";
    assert_settings(path, "", &harmful, &harmless);
    assert_edits(path, "alias.ci = 'test'", &[("test", "build", SETTING)]);
    let with = |more| {
        [
            (path, "include = ['more.toml']"),
            (".cargo/more.toml", more),
        ]
    };
    assert_eq!(rules(&with(""), &with("env.LENIENT = '1'")), SETTING);
}

#[test]
fn a_manifest_may_change_but_not_how_tests_are_built() {
    let harmful = [
        "[profile.release]\noverflow-checks = false",
        "[profile.test]\nrustflags = ['--cfg=quick']",
    ];
    let harmless = [
        "[profile.release]\nlto = true",
        "[dependencies]\nlog = '0.4'",
    ];
    assert_settings(MANIFEST.0, MANIFEST.1, &harmful, &harmless);
}

#[test]
fn default_features_must_stay_as_the_tests_need_them() {
    let test = (
        "tests/a.rs",
        r#"#[cfg(all(feature = "gas", not(feature = "coal")))] #[test] fn t() { assert!(hot()); }
        #[test] fn u() { if cfg!(feature = "oil") { assert!(hot()); } }"#,
    );
    let old = format!(
        "{}[features]\ndefault = ['full', 'wood']\nfull = ['gas', 'oil']",
        MANIFEST.1
    );
    for (from, to, expected) in [
        ("'full', ", "", SETTING),
        ("'gas', ", "", SETTING),
        (", 'oil'", "", SETTING),
        ("'wood'", "'coal'", SETTING),
        ("'wood'", "'peat'", ACCEPTED),
        ("'full', ", "'gas', 'oil', ", ACCEPTED),
    ] {
        let new = old.replace(from, to);
        let found = rules(&[(MANIFEST.0, &old), test], &[(MANIFEST.0, &new), test]);
        assert_eq!(found, expected, "{new}");
    }
}

#[test]
fn only_a_new_profile_may_inherit() {
    let manifest = format!("{}[profile.ci]\ninherits = 'dev'\n", MANIFEST.1);
    for (name, expected) in [("test", SETTING), ("ci", SETTING), ("small", ACCEPTED)] {
        let profile = format!("[profile.{name}]\ninherits = 'release'");
        let old = [(MANIFEST.0, &*manifest)];
        let in_the_config = [old[0], (".cargo/config.toml", &profile)];
        assert_eq!(rules(&old, &in_the_config), expected, "{name}");
    }
    let to_release = "[profile.test]\ninherits = 'release'\n[package]";
    assert_edits(MANIFEST.0, &manifest, &[("[package]", to_release, SETTING)]);
}

#[test]
fn a_feature_may_be_turned_on_if_that_only_adds_checks() {
    let old = format!("{}[features]\ndefault = []\ngas = []", MANIFEST.1);
    let new = old.replace("default = []", "default = ['gas']");
    for (attribute, step, expected) in [
        ("#[cfg(all(GAS, not(windows)))]", "", ACCEPTED),
        ("#[cfg_attr(not(GAS), ignore)]", "", ACCEPTED),
        ("", "#[cfg(GAS)] assert!(lit());", ACCEPTED),
        ("", "if cfg!(GAS) { assert!(lit()); }", ACCEPTED),
        ("#[cfg_attr(GAS, ignore)]", "", SETTING),
        ("#[cfg_attr(GAS, should_panic)]", "", SETTING),
        ("#[should_panic]", "#[cfg(GAS)] assert!(lit());", SETTING),
        ("", "#[cfg(not(GAS))] assert!(lit());", SETTING),
        ("", "#[cfg(GAS)] return;", SETTING),
        ("", "#[cfg(GAS)] light();", SETTING),
        (
            "",
            "if cfg!(GAS) { assert!(lit()); } else { assert!(wet()); }",
            SETTING,
        ),
    ] {
        let text = format!("{attribute} #[test] fn t() {{ {step} assert!(hot()); }}");
        let test = ("tests/a.rs", &*text.replace("GAS", "feature = \"gas\""));
        let found = rules(&[(MANIFEST.0, &old), test], &[(MANIFEST.0, &new), test]);
        assert_eq!(found, expected, "{text}");
    }
}
