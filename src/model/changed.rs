//! What `--changed` chooses by, and what it reports.

use std::collections::BTreeMap;
use std::path::PathBuf;

use globset::GlobSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Base, TargetKind};

/// One thing that cargo built of a package that is given by a path.
#[derive(Clone, Debug)]
pub struct Unit {
    /// Cargo's id.
    pub package: String,
    /// `None` for a build script.
    pub target: Option<(TargetKind, String)>,
    /// Whether it was built with its tests, and so is used by nothing else.
    pub is_test: bool,
    /// The files that it is made from. A build script may name folders too.
    pub sources: Vec<PathBuf>,
    /// What was built, if no list of its sources lies beside it.
    pub unlisted: Option<PathBuf>,
    pub features: Vec<String>,
}

/// What the configuration says of files, by their paths from the repository's root.
#[derive(Clone, Debug, Default)]
pub struct FileRoles {
    /// No test reads them.
    pub harmless: GlobSet,
    /// By package, those that it reads while it runs.
    pub read_by: BTreeMap<String, GlobSet>,
}

/// Which suites `--changed` ran.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Narrowing {
    /// Null if there is none to compare with.
    pub base: Option<Base>,
    /// The suites that the change cannot reach. Only their known failures were run.
    pub left_out: Vec<String>,
    /// Why every suite was run, if that was for a doubt.
    pub doubt: Option<String>,
}
