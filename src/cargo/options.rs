//! The options of `cargo test` and of `cargo nextest run` that we must know of, by what they do.

/// Our own, kept among the others since it decides what they mean.
pub const RUNNER: &str = "--runner";

/// Cargo's options that are followed by a value.
pub(super) const WITH_VALUE: &[&str] = &[
    "--bench",
    "--bin",
    "--color",
    "--config",
    "--example",
    "--exclude",
    "--features",
    "--jobs",
    "--lockfile-path",
    "--manifest-path",
    "--message-format",
    "--package",
    "--profile",
    "--target",
    "--target-dir",
    "--test",
    "-Z",
];
pub(super) const SHORT_NAMES: &[(char, &str)] = &[
    ('E', "--filterset"),
    ('F', "--features"),
    ('j', "--jobs"),
    ('m', "--manifest-path"),
    ('p', "--package"),
    ('q', "--quiet"),
    ('r', "--release"),
    ('v', "--verbose"),
];
/// The options that choose among a package's targets.
pub(super) const TARGET_SELECTION: &[&str] = &[
    "--all-targets",
    "--bench",
    "--benches",
    "--bin",
    "--bins",
    "--doc",
    "--example",
    "--examples",
    "--lib",
    "--test",
    "--tests",
];
pub(super) const PACKAGE_SELECTION: &[&str] = &["--all", "--exclude", "--package", "--workspace"];

/// Options that do not belong in a command that reruns one test.
pub(super) const NOT_FOR_RERUNS: &[&str] = &[
    "--color",
    "--future-incompat-report",
    "--message-format",
    "--no-fail-fast",
    "--quiet",
    "--timings",
    "--verbose",
];

// The rest are nextest's.

/// Those that choose among a suite's tests.
pub const CHOOSING: &[&str] = &[
    "--filterset",
    "--filter-expr",
    "--partition",
    "--rerun",
    "-R",
];
/// With any of these, nextest builds nothing.
pub(super) const PREBUILT: &[&str] = &["--archive-file", "--binaries-metadata"];

/// Nextest's variables that can change a test's result, each with the spellings of its option.
/// `NEXTEST_NO_TESTS` stands for an option of ours, and the others change only what nextest shows.
pub(super) const VARIABLES: &[(&str, &[&str])] = &[
    ("NEXTEST_PROFILE", &["-P", "--profile"]),
    ("NEXTEST_RETRIES", &["--retries"]),
    ("NEXTEST_FLAKY_RESULT", &["--flaky-result"]),
    ("NEXTEST_TEST_THREADS", &["--jobs", "--test-threads"]),
];

/// Those that mean the same to cargo, beside the choice of packages and targets.
pub(super) const SHARED: &[&str] = &[
    "--all-features",
    "--color",
    "--config",
    "--features",
    "--frozen",
    "--future-incompat-report",
    "--ignore-rust-version",
    "--locked",
    "--manifest-path",
    "--no-default-features",
    "--no-run",
    "--offline",
    "--quiet",
    "--release",
    "--target",
    "--target-dir",
    "--timings",
    "--unit-graph",
    "--verbose",
    "-Z",
];
/// Nextest's names, and cargo's.
pub(super) const RENAMED: &[(&str, &str)] = &[
    ("--build-jobs", "--jobs"),
    ("--cargo-profile", "--profile"),
    ("--cargo-quiet", "--quiet"),
    ("--cargo-verbose", "--verbose"),
];
/// Those that `cargo nextest list` takes too, and that are followed by a value.
pub(super) const LISTING_WITH_VALUE: &[&str] = &[
    "--archive-file",
    "--archive-format",
    "--binaries-metadata",
    "--build-dir-remap",
    "--build-jobs",
    "--cargo-metadata",
    "--cargo-profile",
    "--config-file",
    "--filter-expr",
    "--filterset",
    "--partition",
    "--platform-filter",
    "--run-ignored",
    "--target-dir-remap",
    "--tool-config-file",
    "--user-config-file",
    "--workspace-remap",
    "-P",
];
pub(super) const LISTING_FLAGS: &[&str] = &["--ignore-default-filter", "--override-version-check"];
/// The others that are followed by a value.
pub(super) const RUNNING_WITH_VALUE: &[&str] = &[
    "--cargo-message-format",
    "--debugger",
    "--extract-to",
    "--failure-output",
    "--final-status-level",
    "--flaky-result",
    "--max-fail",
    "--max-progress-running",
    "--message-format-version",
    "--rerun",
    "--retries",
    "--show-progress",
    "--status-level",
    "--stress-count",
    "--stress-duration",
    "--success-output",
    "--test-threads",
    "--tracer",
    "-R",
];

pub(super) fn is_nextests_with_a_value(option: &str) -> bool {
    option == RUNNER || LISTING_WITH_VALUE.contains(&option) || RUNNING_WITH_VALUE.contains(&option)
}

pub(super) fn is_cargos(option: &str) -> bool {
    [SHARED, PACKAGE_SELECTION, TARGET_SELECTION]
        .iter()
        .any(|it| it.contains(&option))
}
