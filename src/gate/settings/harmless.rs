//! The settings that are known not to decide which tests run, or whether one passes.
//!
//! - `.config/nextest.toml`: `nextest-version`, `experimental`, `store`, a test group's
//!   `max-threads`.
//! - Nextest's profiles and their `overrides`: `archive`, `fail-fast`, `priority`, `test-group`,
//!   `test-threads`, `threads-required`, the status levels, what output is shown, JUnit's path,
//!   name and output; the period of `slow-timeout`, if the file has no `terminate-after`.
//! - `.cargo/config.toml`, and files in that folder that it includes: `cache`, `cargo-new`,
//!   `credential-alias`, `doc`, `future-incompat-report`, `http`, `install`, `net`, `registries`,
//!   `registry`, `resolver`, `term`; `RUST_BACKTRACE` and `RUST_LOG` under `env`.
//! - Cargo's `build` and `target`: folders, `jobs`, `incremental`, `warnings`, `sccache` as the
//!   wrapper, a well-known linker; flags for lints, debug information, frame pointers, `-fuse-ld`
//!   and `target-cpu`.
//! - Cargo's `alias`: a new one, or one that stood for `build`, `check`, `clean`, `clippy`, `doc`,
//!   `fmt` or `tree`, unless it has the name of a command that runs tests.
//! - A cargo profile: `codegen-units`, `debug`, `incremental`, `lto`, `opt-level`, `panic`,
//!   `rpath`, `split-debuginfo`, `strip`, `trim-paths`, `inherits`, in a profile that is new and
//!   not built in; `debug-assertions` or `overflow-checks` set to `true`.
//! - `Cargo.toml`: the package, dependencies and lints; features, unless a change of the defaults
//!   turns test code off, or turns on a statement that is not a check. Targets and members are
//!   judged by `test-turned-off`.

use toml::Value;

use super::entries;
use crate::text::starts_with_any;

/// Whose settings a file holds.
#[derive(Clone, Copy)]
pub enum Owner {
    Cargo,
    Manifest,
    Nextest,
}

/// These lists hold dotted keys. Each covers the keys below it, and `*` is any one name.
const OF_CARGO: &str = "build.build-dir build.dep-info-basedir build.incremental build.jobs \
    build.target-dir build.warnings cache cargo-new credential-alias doc env.RUST_BACKTRACE \
    env.RUST_LOG future-incompat-report http install net registries registry resolver term";
/// Targets and members are not judged here, but by what they do to each test. The rest describe
/// the product.
const OF_A_MANIFEST: &str = "badges bench bin build-dependencies dependencies dev-dependencies \
    example hints lib lints package patch replace target test workspace";
const OF_A_CARGO_PROFILE: &str =
    "codegen-units debug incremental lto opt-level panic rpath split-debuginfo strip trim-paths";
const OF_NEXTEST: &str = "experimental nextest-version store test-groups.*.max-threads";
/// These hold in an override too.
const OF_A_NEXTEST_PROFILE: &str = "archive fail-fast failure-output final-status-level junit.path \
    junit.report-name junit.store-failure-output junit.store-success-output priority status-level \
    success-output test-group test-threads threads-required";

/// How the compiler's harmless flags start, with no space before a value.
const FLAGS: &[&str] = &[
    "-A",
    "-D",
    "-F",
    "-W",
    "--allow",
    "--deny",
    "--forbid",
    "--warn",
    "-Cdebuginfo=",
    "-Cforce-frame-pointers",
    "-Clink-arg=-fuse-ld=",
    "-Ctarget-cpu=",
];
const LINKERS: &[&str] = &[
    "cc",
    "clang",
    "gcc",
    "lld",
    "mold",
    "rust-lld",
    "rust-lld.exe",
];
const COMMANDS_WITHOUT_TESTS: &[&str] =
    &["build", "check", "clean", "clippy", "doc", "fmt", "tree"];
/// An alias would take the place of these.
const COMMANDS_WITH_TESTS: &[&str] = &[
    "failure-classify",
    "hack",
    "insta",
    "llvm-cov",
    "miri",
    "nextest",
    "t",
    "tarpaulin",
    "test",
];

/// One key whose value differs.
pub struct Edit<'a> {
    pub key: &'a [&'a str],
    pub old: Option<&'a Value>,
    pub new: Option<&'a Value>,
    /// Whether either version of the file has a `terminate-after`. Without one, a slow test only
    /// gets a warning.
    pub stops_slow_tests: bool,
}

impl Edit<'_> {
    pub fn is_harmless(&self, owner: Owner) -> bool {
        match (owner, self.key) {
            (Owner::Nextest, ["profile", _, "overrides"]) => {
                self.overrides(self.old) == self.overrides(self.new)
            }
            (Owner::Nextest, ["profile", _, key @ ..]) => {
                self.is_harmless_in_a_nextest_profile(key)
            }
            (Owner::Nextest, key) => is_listed(key, OF_NEXTEST),
            (_, ["profile", _, .., "debug-assertions" | "overflow-checks"]) => {
                self.new == Some(&Value::Boolean(true))
            }
            (_, ["profile", _, .., key]) => is_listed(&[key], OF_A_CARGO_PROFILE),
            (Owner::Manifest, key) => is_listed(key, OF_A_MANIFEST),
            (Owner::Cargo, ["alias", name]) => {
                let ran_no_test =
                    self.old.is_none() || starts_with_one_of(self.old, COMMANDS_WITHOUT_TESTS);
                ran_no_test && !COMMANDS_WITH_TESTS.contains(name)
            }
            (Owner::Cargo, ["build" | "target", .., "rustflags" | "rustdocflags"]) => {
                unknown_flags(self.old) == unknown_flags(self.new)
            }
            (Owner::Cargo, ["build", "rustc-wrapper"]) => self.is_among(&["sccache"]),
            (Owner::Cargo, ["target", _, "linker"]) => self.is_among(LINKERS),
            (Owner::Cargo, key) => is_listed(key, OF_CARGO),
        }
    }

    /// Whether each version either lacks the key, or has one of these values.
    fn is_among(&self, values: &[&str]) -> bool {
        let mut both = self.old.into_iter().chain(self.new);
        both.all(|value| value.as_str().is_some_and(|it| values.contains(&it)))
    }

    fn is_harmless_in_a_nextest_profile(&self, key: &[&str]) -> bool {
        match key {
            ["slow-timeout"] | ["slow-timeout", "period"] => !self.stops_slow_tests,
            _ => is_listed(key, OF_A_NEXTEST_PROFILE),
        }
    }

    /// Each override without its harmless keys, unless that leaves only whom it is for.
    fn overrides(&self, all: Option<&Value>) -> Vec<super::Entries> {
        let tables = match all {
            Some(Value::Array(tables)) => tables.clone(),
            other => Vec::from_iter(other.cloned()),
        };
        let selects = |key: &Vec<String>| {
            key.first()
                .is_some_and(|it| it == "filter" || it == "platform")
        };
        let mut kept = Vec::new();
        for table in tables {
            let mut settings = entries(table);
            settings.retain(|key, _| {
                !self.is_harmless_in_a_nextest_profile(&Vec::from_iter(
                    key.iter().map(String::as_str),
                ))
            });
            if !settings.keys().all(selects) {
                kept.push(settings);
            }
        }
        kept
    }
}

fn is_listed(key: &[&str], list: &str) -> bool {
    list.split(' ').any(|listed| {
        let mut names = listed.split('.').enumerate();
        names.all(|(at, name)| key.get(at).is_some_and(|own| name == "*" || name == *own))
    })
}

/// Cargo takes a list of words as an array or as one string.
fn words(value: Option<&Value>) -> Vec<String> {
    match value {
        None => Vec::new(),
        Some(Value::String(text)) => text.split_whitespace().map(str::to_owned).collect(),
        Some(Value::Array(all)) => all.iter().flat_map(|one| words(Some(one))).collect(),
        Some(other) => vec![other.to_string()],
    }
}

fn starts_with_one_of(value: Option<&Value>, commands: &[&str]) -> bool {
    words(value)
        .first()
        .is_some_and(|first| commands.contains(&first.as_str()))
}

fn unknown_flags(value: Option<&Value>) -> Vec<String> {
    let mut flags: Vec<String> = Vec::new();
    for word in words(value) {
        match flags.last_mut() {
            Some(flag) if !word.starts_with(['-', '@']) => *flag += &word,
            _ => flags.push(word),
        }
    }
    flags.retain(|flag| !starts_with_any(flag, FLAGS));
    flags
}
