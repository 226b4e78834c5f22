//! The `[run]` table.

use std::time::Duration;

use globset::{Glob, GlobSet};
use serde::Deserialize;
use toml::Spanned;

use super::document::Document;
use super::{ConfigError, parse_duration};
use crate::cargo::TestRunner;
use crate::model::{Allowance, Format};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct RunTable {
    runner: Option<TestRunner>,
    timeout: Option<Spanned<toml::Value>>,
    fail_fast: bool,
    no_tests: Option<NoTests>,
    names_only: bool,
    format: Option<Format>,
    diagnose: bool,
    base: Option<String>,
    reruns: Option<Spanned<u32>>,
    budget: Option<Spanned<toml::Value>>,
    allow: Vec<Spanned<Allowance>>,
    parallel: bool,
    leave_processes: Option<bool>,
    apart: Vec<Spanned<String>>,
    shared: Vec<Spanned<String>>,
}

/// What to do when no test runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum NoTests {
    /// Warn, but with nextest fail if no test runs
    Auto,
    /// Pass, with a warning
    #[value(alias = "pass")]
    Warn,
    /// Fail the run
    Fail,
}

/// Up to `parallel`, each stands in for the option of the same name.
#[derive(Clone, Debug, Default)]
pub struct RunSettings {
    pub runner: Option<TestRunner>,
    pub timeout: Option<Duration>,
    pub fail_fast: bool,
    pub no_tests: Option<NoTests>,
    pub names_only: bool,
    pub format: Option<Format>,
    pub diagnose: bool,
    pub base: Option<String>,
    pub reruns: Option<u32>,
    pub budget: Option<Duration>,
    pub allow: Vec<Allowance>,
    pub parallel: bool,
    /// Whether what the tests leave running may outlive the run, if that is written.
    pub leave_processes: Option<bool>,
    /// The names of the suites that never overlap with another.
    pub apart: GlobSet,
    /// The ignored paths and the neighbours to which every copy has a link, from the repository's root.
    pub shared: GlobSet,
}

pub fn check(table: RunTable, document: &Document) -> Result<RunSettings, ConfigError> {
    let globs = |patterns, fix| globs(patterns, fix, document);
    let duration = |value: Option<Spanned<toml::Value>>| {
        let read = |value: Spanned<toml::Value>| {
            let text = value
                .get_ref()
                .as_str()
                .map_or_else(|| value.get_ref().to_string(), Into::into);
            let refuse =
                |fix: String| document.error(value.span().start, "this is not a duration", &fix);
            parse_duration(&text).map_err(refuse)
        };
        value.map(read).transpose()
    };
    if let Some(reruns) = table
        .reruns
        .as_ref()
        .filter(|it| !(1..=1000).contains(it.get_ref()))
    {
        return Err(document.error(
            reruns.span().start,
            "`reruns` is out of range",
            "give a number from 1 to 1000",
        ));
    }
    if let Some(kind) = table
        .allow
        .iter()
        .find(|it| !matches!(it.get_ref(), Allowance::Flaky | Allowance::Preexisting))
    {
        return Err(document.error(
            kind.span().start,
            "`allow` cannot name this",
            "write \"flaky\" or \"preexisting\"",
        ));
    }
    Ok(RunSettings {
        runner: table.runner,
        timeout: duration(table.timeout)?,
        fail_fast: table.fail_fast,
        no_tests: table.no_tests,
        names_only: table.names_only,
        format: table.format,
        diagnose: table.diagnose,
        base: table.base,
        reruns: table.reruns.map(Spanned::into_inner),
        budget: duration(table.budget)?,
        allow: table.allow.into_iter().map(Spanned::into_inner).collect(),
        parallel: table.parallel,
        leave_processes: table.leave_processes,
        apart: globs(
            &table.apart,
            "write a suite's name, with * for any part of it",
        )?,
        shared: globs(&table.shared, "write a path, with * for any part of it")?,
    })
}

pub fn globs(
    patterns: &[Spanned<String>],
    fix: &str,
    document: &Document,
) -> Result<GlobSet, ConfigError> {
    let refuse = |offset, error: globset::Error| document.error(offset, &error.to_string(), fix);
    let mut set = GlobSet::builder();
    for pattern in patterns {
        let glob = Glob::new(pattern.get_ref().trim_matches('/'));
        set.add(glob.map_err(|error| refuse(pattern.span().start, error))?);
    }
    set.build().map_err(|error| refuse(0, error))
}
