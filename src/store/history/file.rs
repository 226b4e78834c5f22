//! Reads and writes the history.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use jiff::Timestamp;

use super::{Entry, History};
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

/// The history with a run added. Other processes wait until it is saved or dropped.
pub struct Unsaved {
    /// It has every failure of that run, even if there are too many to keep.
    pub history: History,
    /// `None` if the run was left out.
    pending: Option<(PathBuf, Timestamp, files::Lock)>,
}

impl Unsaved {
    pub fn save(mut self) -> Result<()> {
        let Some((path, now, _lock)) = self.pending else {
            return Ok(());
        };
        self.history.prune(now);
        files::write_compact_json(&path, &self.history)
    }
}

impl Store {
    /// An interrupted run is left out, because the interruption may be what failed its tests.
    pub fn add_to_history(&self, entry: Entry<'_>) -> Result<Unsaved> {
        if !entry.report.run.complete {
            let (history, pending) = (self.history()?, None);
            return Ok(Unsaved { history, pending });
        }
        let lock = (fs::create_dir_all(&self.dir).map_err(Into::into))
            .and_then(|()| files::lock(&self.dir.join(LOCK)))
            .with_context(|| format!("cannot write to the store {}", self.dir.display()))?;
        let mut history = self.history()?;
        history.add(entry);
        let pending = Some((self.dir.join(HISTORY), entry.report.run.started, lock));
        Ok(Unsaved { history, pending })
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
