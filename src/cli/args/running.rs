//! The commands that run tests.

use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use jiff::SignedDuration;

use super::OutputOptions;
use crate::model::{Allowance, Shard};

pub const DEFAULT_RERUNS: u32 = 2;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Running")]
pub struct TestArgs {
    /// Stop a test binary after this long with no result, such as 30s or 5m
    #[arg(long, value_name = "T", value_parser = parse_duration)]
    pub timeout: Option<Duration>,
    /// Stop after the first test binary that fails
    #[arg(long)]
    pub fail_fast: bool,
    /// What to do when a filter matches no test, or no test runs
    #[arg(long, value_name = "ACTION", value_enum, default_value_t)]
    pub no_tests: NoTests,
    /// Run several test binaries at once, the longest first
    #[arg(long, overrides_with = "no_parallel")]
    pub parallel: bool,
    /// Run one at a time, whatever the configuration says
    #[arg(long)]
    pub no_parallel: bool,
    /// Run only what failed in the last run
    #[arg(long, conflicts_with = "shard")]
    pub failed: bool,
    /// Test what is staged in git, and not the working tree
    #[arg(long)]
    pub staged: bool,
    /// Run only part M of N of the tests
    #[arg(long, value_name = "M/N")]
    pub shard: Option<Shard>,
    #[command(flatten)]
    pub causes: CauseOptions,
    #[command(flatten)]
    pub output: OutputOptions,
}

/// What to do when no test runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum NoTests {
    /// Pass, with a warning
    #[default]
    Warn,
    /// Fail the run
    Fail,
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Causes")]
pub struct CauseOptions {
    /// Find out why each test fails, by running it again, alone, and at an earlier commit
    #[arg(long)]
    pub diagnose: bool,
    /// The commit to compare with [default: HEAD if the tree has changes, else the merge base or the parent]
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// How often --diagnose repeats a failing test binary whole, before it repeats only the failing tests
    #[arg(long, value_name = "N", default_value_t = DEFAULT_RERUNS, value_parser = clap::value_parser!(u32).range(1..=1000))]
    pub reruns: u32,
    /// Stop --diagnose after this long, such as 10m
    #[arg(long, value_name = "T", value_parser = parse_duration)]
    pub budget: Option<Duration>,
    /// Exit 0 if every failure is flaky at --base too, or fails there alike; implies --diagnose
    #[arg(long, value_name = "KINDS", value_delimiter = ',', requires = "base", value_parser = allowance_parser())]
    pub allow: Vec<Allowance>,
}

fn allowance_parser() -> impl TypedValueParser<Value = Allowance> {
    PossibleValuesParser::new(["flaky", "preexisting"])
        .try_map(|name| serde_json::from_value(name.into()))
}

#[derive(Clone, Debug, clap::Args)]
pub struct GateCheckArgs {
    /// The commit to compare with [default: HEAD if the tree has changes, else the merge base or the parent]
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// Check what is staged in git, and not the working tree
    #[arg(long)]
    pub staged: bool,
    /// Only read the code; build and run nothing
    #[arg(long = "static")]
    pub is_static: bool,
    /// Also reject a test that `gate init` has not listed, and any change of plane
    #[arg(long)]
    pub strict: bool,
    /// Pass an intended change, by the digest that its rejection printed
    #[arg(long, value_name = "DIGEST")]
    pub approve: Option<String>,
    /// Stop a test binary after this long with no result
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
    /// The bug is that the test never ends
    #[arg(long)]
    pub expect_hang: bool,
    /// A commit or a patch file with which the failure must vanish
    #[arg(long, value_name = "REV_OR_PATCH")]
    pub fix: Option<String>,
    /// How often to run the test [default: 3]
    #[arg(long, value_name = "N")]
    pub runs: Option<NonZeroU16>,
    /// A TOML file with the five options above as its keys
    #[arg(long, value_name = "FILE")]
    pub bug: Option<PathBuf>,
    /// Treat the test as hung after this long [default: 60s, or 10s with --expect-hang]
    #[arg(long, value_name = "T", value_parser = parse_duration)]
    pub timeout: Option<Duration>,
    /// What to print on stdout
    #[arg(long, value_name = "KIND", value_enum, default_value_t)]
    pub format: ReproFormat,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum ReproFormat {
    /// The record; the Markdown goes to stderr
    #[default]
    Json,
    /// For a bug report
    Markdown,
}

#[derive(Clone, Debug, clap::Args)]
#[command(override_usage = "cargo failure-classify drill [OPTIONS] [CARGO TEST ARGS]")]
pub struct DrillArgs {
    /// Stop the planted tests after this long with no result
    #[arg(long, value_name = "T", value_parser = parse_duration)]
    pub timeout: Option<Duration>,
}

/// A bare number counts seconds.
fn parse_duration(text: &str) -> Result<Duration, String> {
    let duration = match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => text
            .parse::<SignedDuration>()
            .ok()
            .and_then(|it| it.try_into().ok()),
    };
    let positive = duration.filter(|duration| !duration.is_zero());
    positive.ok_or_else(|| "give a time above zero, such as 500ms, 30s or 5m".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_as_people_type_them() {
        for (text, millis) in [
            ("2", 2000),
            ("0.5", 500),
            ("500ms", 500),
            ("1m 30s", 90_000),
        ] {
            assert_eq!(parse_duration(text), Ok(Duration::from_millis(millis)));
        }
        for text in ["0", "-1s", "soon", "1e99", "nan"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }
}
