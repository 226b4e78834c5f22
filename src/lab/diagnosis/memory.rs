//! What the trials of earlier diagnoses showed, so that asking again takes few builds.
//!
//! It is kept beside the copies, and goes with them. A file that cannot be read is as good as none.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::culprit::Sighting;
use crate::model::Seen;
use crate::process::{masker, write_atomically};
use crate::report::Mask;

const FILE: &str = "trials.json";
/// The machine, its services and the ignored files are no part of a trial's key, and change in time.
const KEPT_FOR: Duration = Duration::from_secs(24 * 60 * 60);
const MAX_TRIALS: usize = 5_000;

#[derive(Clone, Serialize, Deserialize)]
struct Entry {
    time: SystemTime,
    sighting: Sighting,
}

/// Each trial is known by a digest of its files, its test, that test's failure, the arguments and
/// the variables.
#[derive(Default)]
pub struct TrialMemory {
    file: Option<PathBuf>,
    earlier: BTreeMap<String, Entry>,
    new: BTreeMap<String, Entry>,
}

impl TrialMemory {
    /// Reads the file in this folder, unless one has been read.
    pub fn open(&mut self, folder: &Path) {
        if self.file.is_some() {
            return;
        }
        let file = folder.join(FILE);
        let bytes = fs::read(&file).unwrap_or_default();
        self.earlier = serde_json::from_slice(&bytes).unwrap_or_default();
        let is_recent = |entry: &Entry| entry.time.elapsed().is_ok_and(|age| age < KEPT_FOR);
        self.earlier.retain(|_, entry| is_recent(entry));
        self.file = Some(file);
    }

    pub fn recall(&self, key: &str) -> Option<Sighting> {
        if self.new.contains_key(key) {
            return None;
        }
        Some(self.earlier.get(key)?.sighting.clone())
    }

    pub fn add(&mut self, key: String, sighting: &Sighting) {
        let mut sighting = sighting.clone();
        if let Seen::NoResult(reason) = &mut sighting.seen {
            // Only the compiler's errors would come again. A download that failed may not.
            if sighting
                .build_errors
                .iter()
                .all(|error| error.places.is_empty())
            {
                return;
            }
            reason.clear();
        }
        for error in &mut sighting.build_errors {
            error.message.mask(masker());
            error.rendered.mask(masker());
        }
        let time = SystemTime::now();
        self.new.insert(key, Entry { time, sighting });
    }

    /// With `is_sound` false, all is forgotten: the test's result has been seen to change by itself.
    pub fn save(mut self, is_sound: bool) {
        let Some(file) = self.file else {
            return;
        };
        if self.earlier.len() + self.new.len() > MAX_TRIALS {
            self.earlier.clear();
        }
        self.earlier.append(&mut self.new);
        if !is_sound {
            self.earlier.clear();
        }
        if let Ok(json) = serde_json::to_vec(&self.earlier) {
            // Without it, the next search only builds more.
            let _ = write_atomically(&file, &json);
        }
    }
}
