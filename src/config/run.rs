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
}

#[derive(Clone, Debug, Default)]
pub struct RunSettings {
    pub parallel: bool,
    /// Whether what the tests leave running may outlive the run.
    pub leave_processes: bool,
    /// The names of the suites that never overlap with another.
    pub apart: GlobSet,
}

pub fn check(table: RunTable, document: &Document) -> Result<RunSettings, ConfigError> {
    let refuse = |offset, error: globset::Error| {
        document.error(
            offset,
            &error.to_string(),
            "write a suite's name, with * for any part of it",
        )
    };
    let mut apart = GlobSet::builder();
    for pattern in &table.apart {
        apart.add(
            Glob::new(pattern.get_ref()).map_err(|error| refuse(pattern.span().start, error))?,
        );
    }
    Ok(RunSettings {
        parallel: table.parallel,
        leave_processes: table.leave_processes,
        apart: apart.build().map_err(|error| refuse(0, error))?,
    })
}
