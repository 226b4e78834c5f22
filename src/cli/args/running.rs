//! The commands that run tests.

use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::{OutputOptions, StoreOption};
use crate::cargo::TestRunner;
use crate::config::{NoTests, parse_duration};
use crate::model::{Allowance, Shard};

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Running")]
pub struct TestArgs {
    /// What runs the tests. With nextest, the other arguments are those of `cargo nextest run`
    #[arg(long, value_enum)]
    pub runner: Option<TestRunner>,
    /// Treat a test as hung if no test finishes for this long, such as 30s or 5m
    #[arg(long, value_name = "T", value_parser = parse_duration)]
    pub timeout: Option<Duration>,
    /// Run the tests N times on one build, and report how often each one fails
    #[arg(long, value_name = "N", conflicts_with = "changed", value_parser = clap::value_parser!(u32).range(1..))]
    pub repeat: Option<u32>,
    /// Stop after the first test binary that fails
    #[arg(long)]
    pub fail_fast: bool,
    /// What to do when a filter matches no test, or no test runs [default: auto]
    #[arg(long, value_name = "ACTION", value_enum)]
    pub no_tests: Option<NoTests>,
    /// Run several test binaries at once, the longest first
    #[arg(long, overrides_with = "no_parallel")]
    pub parallel: bool,
    /// Run one test binary at a time, overriding the configuration
    #[arg(long)]
    pub no_parallel: bool,
    /// Run only the tests that failed earlier and have not passed since
    #[arg(long, conflicts_with = "shard")]
    pub failed: bool,
    /// Skip the suites that have already passed on the same inputs
    #[arg(long, conflicts_with_all = ["failed", "shard"])]
    pub changed: bool,
    /// Run what each save reaches, the known failures first, until Ctrl-C
    #[arg(long, conflicts_with_all = ["failed", "shard", "staged", "commit", "repeat"])]
    pub watch: bool,
    /// Test what is staged in git instead of the working tree
    #[arg(long)]
    pub staged: bool,
    /// Test this commit instead of the working tree
    #[arg(long, value_name = "REV", conflicts_with = "staged")]
    pub commit: Option<String>,
    /// Run only part M of N of the tests
    #[arg(long, value_name = "M/N")]
    pub shard: Option<Shard>,
    #[command(flatten)]
    pub causes: CauseOptions,
    #[command(flatten)]
    pub output: OutputOptions,
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Causes")]
pub struct CauseOptions {
    /// Find out why each test fails, by running it again, alone, and at an earlier commit
    #[arg(long, overrides_with = "no_diagnose")]
    pub diagnose: bool,
    /// Do not diagnose, overriding the configuration
    #[arg(long, conflicts_with = "allow")]
    pub no_diagnose: bool,
    /// The commit to compare with [default: HEAD if the tree has changes, else the merge base or the parent]
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// How many times --diagnose reruns a failing test binary in full [default: 2]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000))]
    pub reruns: Option<u32>,
    /// Stop --diagnose after this long, such as 10m
    #[arg(long, value_name = "T", value_parser = parse_duration)]
    pub budget: Option<Duration>,
    /// Succeed if every failure is proven to be flaky or preexisting at --base; implies --diagnose
    #[arg(long, value_name = "KINDS", value_delimiter = ',', requires = "base", value_parser = allowance_parser())]
    pub allow: Vec<Allowance>,
}

fn allowance_parser() -> impl TypedValueParser<Value = Allowance> {
    PossibleValuesParser::new(["flaky", "preexisting"])
        .try_map(|name| serde_json::from_value(name.into()))
}

#[derive(Clone, Debug, clap::Args)]
pub struct GateCheckArgs {
    /// The commit to compare with [default: where the branch began]
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// Check what is staged in git instead of the working tree
    #[arg(long)]
    pub staged: bool,
    /// Only compare the source code, without building or running tests
    #[arg(long = "static")]
    pub is_static: bool,
    /// Also reject a test that `gate init` has not listed, and any change of plane
    #[arg(long)]
    pub strict: bool,
    /// Accept an intended change, using the digest that was printed when it was rejected
    #[arg(long, value_name = "DIGEST")]
    pub approve: Option<String>,
    /// Reject only a lost test or check, and list changed expectations and rewrites for review
    #[arg(long)]
    pub lenient: bool,
    /// What runs the tests. With nextest, the other arguments are those of `cargo nextest run`
    #[arg(long, value_enum)]
    pub runner: Option<TestRunner>,
    /// Treat a test as hung if no test finishes for this long
    #[arg(long, value_name = "T", value_parser = parse_duration)]
    pub timeout: Option<Duration>,
    #[command(flatten)]
    pub output: OutputOptions,
}

#[derive(Clone, Debug, clap::Args)]
#[command(override_usage = "cargo failure-classify repro <TEST> [OPTIONS] [CARGO TEST ARGS]")]
pub struct ReproArgs {
    /// The symptom: a pattern that the test's own error must match
    #[arg(long, value_name = "REGEX")]
    pub expect: Option<String>,
    /// The file or function that the failure must pass through
    #[arg(long, value_name = "PATH_OR_FUNCTION")]
    pub through: Option<String>,
    /// Expect the test to hang
    #[arg(long)]
    pub expect_hang: bool,
    /// A commit or a patch file that must make the test pass
    #[arg(long, value_name = "REV_OR_PATCH")]
    pub fix: Option<String>,
    /// How many times to run the test [default: 3]
    #[arg(long, value_name = "N")]
    pub runs: Option<NonZeroU16>,
    /// A TOML file with the five options above as its keys
    #[arg(long, value_name = "FILE")]
    pub bug: Option<PathBuf>,
    /// What runs the tests. With nextest, the other arguments are those of `cargo nextest run`
    #[arg(long, value_enum)]
    pub runner: Option<TestRunner>,
    /// Treat the test as hung after this long [default: 60s, or 10s with --expect-hang]
    #[arg(long, value_name = "T", value_parser = parse_duration)]
    pub timeout: Option<Duration>,
    /// What to print on stdout
    #[arg(long, value_name = "KIND", value_enum, default_value_t)]
    pub format: ReproFormat,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum ReproFormat {
    /// The result as JSON; the Markdown goes to stderr
    #[default]
    Json,
    /// For a bug report
    Markdown,
}

#[derive(Clone, Debug, clap::Args)]
#[command(override_usage = "cargo failure-classify why-flaky <TEST> [OPTIONS] [CARGO TEST ARGS]")]
pub struct WhyFlakyArgs {
    /// Make the test fail in the way that was found, and exit with 101 if it does
    #[arg(long, conflicts_with_all = ["verify", "log", "run"])]
    pub replay: bool,
    /// Replay under this program, such as "rust-gdb --args"
    #[arg(long, value_name = "COMMAND", requires = "replay")]
    pub debugger: Option<String>,
    /// After a fix, try what made the test fail and what is near to that, and exit with 3 if it fails
    #[arg(long, conflicts_with_all = ["log", "run"])]
    pub verify: bool,
    /// Explain the failure in this saved output, even if the test does not fail here
    #[arg(long, value_name = "FILE", conflicts_with = "run")]
    pub log: Option<PathBuf>,
    /// The same for a stored run's id, or a full report's path
    #[arg(long, value_name = "RUN")]
    pub run: Option<PathBuf>,
    /// Begin no run after this long, not counting the build
    #[arg(long, value_name = "T", value_parser = parse_duration, default_value = "5m")]
    pub budget: Duration,
    /// What runs the tests. With nextest, the other arguments are those of `cargo nextest run`
    #[arg(long, value_enum)]
    pub runner: Option<TestRunner>,
    /// Treat the test as hung after this long [default: 60s or more]
    #[arg(long, value_name = "T", value_parser = parse_duration)]
    pub timeout: Option<Duration>,
    #[command(flatten)]
    pub store: StoreOption,
}

#[derive(Clone, Debug, clap::Args)]
#[command(override_usage = "cargo failure-classify drill [OPTIONS] [CARGO TEST ARGS]")]
pub struct DrillArgs {
    /// Treat a test as hung if no test finishes for this long
    #[arg(long, value_name = "T", value_parser = parse_duration)]
    pub timeout: Option<Duration>,
}

#[derive(Clone, Debug, clap::Args)]
pub struct AgentHookArgs {
    /// The commit to compare with [default: the last version that it accepted]
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// Check nothing, and accept the files as they are. This is for a person to run
    #[arg(long, conflicts_with = "base")]
    pub accept: bool,
    /// Stop after this long; keep it below the agent's own limit for a hook
    #[arg(long, value_name = "T", value_parser = parse_duration, default_value = "5m")]
    pub budget: Duration,
    /// Reject only a lost test or check, and list changed expectations and rewrites for review
    #[arg(long)]
    pub lenient: bool,
    /// Treat a test as hung if no test finishes for this long [default: a quarter of the budget]
    #[arg(long, value_name = "T", value_parser = parse_duration)]
    pub timeout: Option<Duration>,
}
