//! What the configuration tells `--changed`, and what that reports.

use std::collections::BTreeMap;

use globset::GlobSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Base;

/// What the configuration says of files, by their paths from the repository's root.
#[derive(Clone, Debug, Default)]
pub struct FileRoles {
    /// No test reads them.
    pub harmless: GlobSet,
    /// The same, as they are written.
    pub harmless_patterns: Vec<String>,
    /// By package, those that it reads while it runs.
    pub read_by: BTreeMap<String, GlobSet>,
}

impl FileRoles {
    /// Manifests and settings never are, and nor is what cargo has built, whose name starts with `$`.
    pub fn is_harmless(&self, path: &str) -> bool {
        let is_a_setting =
            |part: &str| matches!(part, "Cargo.toml" | "Cargo.lock" | ".cargo" | ".config");
        self.harmless.is_match(path) && !path.starts_with('$') && !path.split('/').any(is_a_setting)
    }

    /// Whether every file that the folder could hold is harmless, and none is declared to be read.
    pub fn is_harmless_as_a_whole(&self, folder: &str) -> bool {
        self.read_by.is_empty() && self.is_harmless(&format!("{folder}/\0/\0"))
    }
}

/// Which suites `--changed` ran.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Narrowing {
    /// Null, except in a run of version 0.2, which compared with a commit.
    pub base: Option<Base>,
    /// The suites that were not run, since they had passed on the same inputs.
    pub left_out: Vec<String>,
    /// Why every suite was run, if the record of passes could not be used.
    pub doubt: Option<String>,
    /// Why each of the other suites was run.
    #[serde(default)]
    pub reasons: BTreeMap<String, String>,
}

/// What has changed since a failing test last passed, if the project has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SincePass {
    /// Its variables, its options and the files that it read are as they were.
    OnlyCode,
    /// Another kind of file, a variable, an option or the machine has changed, or may have.
    NotOnlyCode,
}
