//! Reads and writes the history.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::io::ErrorKind;

use anyhow::{Context, Result, anyhow};

use super::{History, Observation};
use crate::store::versioned::{self, Unreadable, Versioned};
use crate::store::{Store, files};

pub const HISTORY: &str = "history.json";
const LOCK: &str = "history.lock";
const FORMAT_VERSION: u32 = 1;

impl Versioned for History {
    fn version(&self) -> u64 {
        self.format_version.into()
    }
}

impl Store {
    /// Adds a run, and returns the history with it. An interrupted run is left out, because the
    /// interruption may be what failed its tests.
    pub fn record(&self, entry: Observation<'_>) -> Result<History> {
        if !entry.report.run.complete {
            return self.history();
        }
        let _lock = (fs::create_dir_all(&self.dir).map_err(Into::into))
            .and_then(|()| files::lock(&self.dir.join(LOCK)))
            .with_context(|| format!("cannot write to the store {}", self.dir.display()))?;
        let mut history = self.history()?;
        history.add(entry);
        // The caller gets every failure of this run, even if there are too many to keep.
        let mut kept = history.clone();
        kept.prune(entry.report.run.started);
        files::write_compact_json(&self.dir.join(HISTORY), &kept)?;
        Ok(history)
    }

    /// Empty if no run was recorded.
    pub fn history(&self) -> Result<History> {
        let path = self.dir.join(HISTORY);
        let shown = path.display();
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(History::new()),
            bytes => bytes.with_context(|| format!("cannot read {shown}"))?,
        };
        versioned::parse(&bytes, FORMAT_VERSION).map_err(|unreadable| {
            let upgrade = match unreadable {
                Unreadable::Corrupt(_) => "",
                Unreadable::Later { .. } => "upgrade cargo-failure-classify, or ",
            };
            anyhow!("{shown} {unreadable}; {upgrade}delete it to start afresh")
        })
    }
}

impl History {
    fn new() -> Self {
        // The standard library seeds these hashers from the system's randomness.
        let random = || RandomState::new().hash_one(0);
        Self {
            format_version: FORMAT_VERSION,
            salt: format!("{:016x}{:016x}", random(), random()),
            runs: 0,
            conditions: Vec::new(),
            tests: BTreeMap::new(),
        }
    }
}
