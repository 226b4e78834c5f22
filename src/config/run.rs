//! The `[run]` table.

use globset::{Glob, GlobSet};
use serde::Deserialize;
use toml::Spanned;

use super::ConfigError;
use super::document::Document;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct RunTable {
    parallel: bool,
    leave_processes: bool,
    apart: Vec<Spanned<String>>,
    shared: Vec<Spanned<String>>,
}

#[derive(Clone, Debug, Default)]
pub struct RunSettings {
    pub parallel: bool,
    /// Whether what the tests leave running may outlive the run.
    pub leave_processes: bool,
    /// The names of the suites that never overlap with another.
    pub apart: GlobSet,
    /// The ignored paths to which every copy has a link, from the repository's root.
    pub shared: GlobSet,
}

pub fn check(table: RunTable, document: &Document) -> Result<RunSettings, ConfigError> {
    let globs = |patterns: &[Spanned<String>], fix: &str| {
        let refuse =
            |offset, error: globset::Error| document.error(offset, &error.to_string(), fix);
        let mut set = GlobSet::builder();
        for pattern in patterns {
            let glob = Glob::new(pattern.get_ref().trim_matches('/'));
            set.add(glob.map_err(|error| refuse(pattern.span().start, error))?);
        }
        set.build().map_err(|error| refuse(0, error))
    };
    Ok(RunSettings {
        parallel: table.parallel,
        leave_processes: table.leave_processes,
        apart: globs(
            &table.apart,
            "write a suite's name, with * for any part of it",
        )?,
        shared: globs(&table.shared, "write a path, with * for any part of it")?,
    })
}
