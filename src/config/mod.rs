//! Reads `.config/failure-classify.toml`. No command needs the file.

mod bug;
mod changed;
mod document;
mod duration;
mod edit;
mod mask;
mod overrides;
pub mod planes;
mod rules;
mod run;
mod spec;
#[cfg(test)]
mod tests;
mod tracker;

use std::io::{self, ErrorKind};
use std::path::Path;

use serde::Deserialize;

use crate::model::{FileRoles, Files, KnownIssue, Override, Rule};
use crate::source::SpecFiles;
use crate::text::MaskPatterns;
pub use bug::BugFile;
use document::Document;
pub use duration::parse_duration;
pub use overrides::{remove_overrides, save_override};
pub use run::{NoTests, RunSettings};
pub use tracker::{TrackerKind, TrackerSettings, save_known_issue};

/// Where the file is, from the workspace's root.
pub const FILE: &str = ".config/failure-classify.toml";

/// A project's settings, checked.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// In the file's order. They go before the built-in rules.
    pub rules: Vec<Rule>,
    /// At most one for each test and signature.
    pub overrides: Vec<Override>,
    /// The Markdown files that hold the specification.
    pub spec: SpecFiles,
    pub run: RunSettings,
    pub changed: FileRoles,
    pub mask: MaskPatterns,
    pub tracker: Option<TrackerSettings>,
    pub known_issues: Vec<KnownIssue>,
}

/// The file as written. Each section has a module that checks it.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Sections {
    rule: Vec<rules::RuleTable>,
    r#override: Vec<overrides::OverrideTable>,
    spec: Option<spec::SpecTable>,
    run: run::RunTable,
    changed: changed::ChangedTable,
    mask: mask::MaskTable,
    tracker: Option<tracker::TrackerTable>,
    known_issue: Vec<KnownIssue>,
}

/// Why a configuration file cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(String);

impl ConfigError {
    fn unreadable(path: &Path, cause: &io::Error) -> Self {
        Self(format!("cannot read {}: {cause}", path.display()))
    }
}

impl Config {
    /// The workspace's configuration, or the default if it has none.
    pub fn load(workspace_root: &Path) -> Result<Self, ConfigError> {
        Ok(Self::read(workspace_root)?.unwrap_or_default())
    }

    /// That of a version of the repository, in which the workspace is at this path.
    pub fn in_version(files: &dyn Files, workspace: &Path) -> Result<Self, ConfigError> {
        let path = workspace.join(FILE);
        let bytes = files.read(&path).unwrap_or_default();
        Self::parse(&Document::decode(path, &bytes)?)
    }

    /// The configuration of the nearest folder that has one, from `start` upwards.
    pub fn discover(start: &Path) -> Result<Self, ConfigError> {
        let start = std::path::absolute(start).unwrap_or_else(|_| start.to_owned());
        let nearest = start.ancestors().find_map(|f| Self::read(f).transpose());
        Ok(nearest.transpose()?.unwrap_or_default())
    }

    fn read(folder: &Path) -> Result<Option<Self>, ConfigError> {
        let path = folder.join(FILE);
        match std::fs::read(&path) {
            Ok(bytes) => Self::parse(&Document::decode(path, &bytes)?).map(Some),
            Err(cause) => match cause.kind() {
                ErrorKind::NotFound | ErrorKind::NotADirectory => Ok(None),
                _ => Err(ConfigError::unreadable(&path, &cause)),
            },
        }
    }

    fn parse(document: &Document) -> Result<Self, ConfigError> {
        let sections: Sections = document.deserialize()?;
        Ok(Self {
            rules: rules::check(sections.rule, document)?,
            overrides: overrides::check(sections.r#override, document)?,
            spec: spec::check(sections.spec, document)?,
            tracker: sections
                .tracker
                .map(|table| tracker::check(table, document))
                .transpose()?,
            run: run::check(sections.run, document)?,
            changed: changed::check(sections.changed, document)?,
            mask: mask::check(sections.mask, document)?,
            known_issues: sections.known_issue,
        })
    }
}
