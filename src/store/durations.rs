//! How long each suite took when it last ran, so that the longest can be started first.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::versioned::{self, Unreadable, Versioned};
use super::{Store, files};
use crate::model::SuiteRecord;

const FILE: &str = "history-durations.json";
const VERSION: u32 = 1;
const MAX_SUITES: usize = 10_000;

#[derive(Serialize, Deserialize)]
struct Durations {
    format_version: u32,
    #[serde(default)]
    seconds: BTreeMap<String, f64>,
}

impl Versioned for Durations {
    fn version(&self) -> u64 {
        self.format_version.into()
    }
}

impl Store {
    /// It only orders the work, so a file that cannot be read is the same as none.
    pub fn durations(&self) -> BTreeMap<String, f64> {
        self.read_durations().unwrap_or_default()
    }

    pub fn record_durations(&self, suites: &[SuiteRecord]) -> Result<()> {
        let _lock = files::lock(&self.dir.join(files::STORE_LOCK))?;
        let mut seconds = match self.read_durations() {
            Err(Unreadable::Later { .. }) => return Ok(()),
            Ok(known) if known.len() < MAX_SUITES => known,
            _ => BTreeMap::new(),
        };
        let ran = suites.iter().filter(|suite| suite.duration_seconds > 0.0);
        seconds.extend(ran.map(|suite| (suite.name.clone(), suite.duration_seconds)));
        let durations = Durations {
            format_version: VERSION,
            seconds,
        };
        files::write_json(&self.dir.join(FILE), &durations)
    }

    fn read_durations(&self) -> Result<BTreeMap<String, f64>, Unreadable> {
        let bytes = std::fs::read(self.dir.join(FILE)).unwrap_or_default();
        versioned::parse(&bytes, VERSION).map(|known: Durations| known.seconds)
    }
}
