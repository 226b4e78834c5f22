//! The tests that are known to fail, which `--failed` runs.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};

use super::versioned::{self, Unreadable, Versioned};
use super::{Store, files};
use crate::model::TestId;

const FILE: &str = "failing.json";
const VERSION: u32 = 1;

/// The failures of one run that have not passed since.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failing {
    /// Cargo's, masked. A manifest's path starts from the workspace's root.
    pub arguments: Vec<String>,
    /// The digest of the working tree that was tested, if that is known.
    pub tree: Option<String>,
    /// Whether it was git's index that failed, and not the working tree.
    pub staged: bool,
    /// If so, no test is known to pass.
    pub did_not_build: bool,
    /// Whether the code was at fault for that, and not a name that cargo refused.
    #[serde(default)]
    pub did_not_compile: bool,
    /// The time limit, if a test ran past it.
    pub timeout: Option<Duration>,
    /// A suite's id stands for all its tests.
    pub tests: BTreeSet<TestId>,
}

#[derive(Serialize, Deserialize)]
struct File {
    format_version: u32,
    /// The latest first.
    runs: Vec<Failing>,
}

impl Versioned for File {
    fn version(&self) -> u64 {
        self.format_version.into()
    }
}

impl Store {
    pub fn failing_path(&self) -> PathBuf {
        self.dir.join(FILE)
    }

    /// The latest run's first. `None` if no run has kept this list yet.
    pub fn failing(&self) -> Result<Option<Vec<Failing>>> {
        self.read_failing().map_err(|problem| {
            let path = self.failing_path();
            anyhow!(
                "{} {problem}; delete it, and run the tests once without --failed",
                path.display()
            )
        })
    }

    /// A list that is corrupt is begun anew, and one from a later version is left alone.
    pub fn update_failing(&self, update: impl FnOnce(&mut Vec<Failing>)) -> Result<()> {
        let _lock = files::lock(&self.dir.join(files::STORE_LOCK))?;
        let before = match self.read_failing() {
            Err(Unreadable::Later { .. }) => return Ok(()),
            read => read.ok().flatten(),
        };
        let mut runs = before.clone().unwrap_or_default();
        update(&mut runs);
        if before.as_ref() == Some(&runs) {
            return Ok(());
        }
        let format_version = VERSION;
        files::write_compact_json(
            &self.failing_path(),
            &File {
                format_version,
                runs,
            },
        )
    }

    fn read_failing(&self) -> Result<Option<Vec<Failing>>, Unreadable> {
        let bytes = std::fs::read(self.failing_path()).ok();
        (bytes.map(|it| versioned::parse(&it, VERSION).map(|file: File| file.runs))).transpose()
    }
}
