//! Notes which files are opened while each suite runs.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use super::Share;
use crate::process::{OpenWatch, Opened, resolved};

/// Each takes the kernel some time to set up, and one of the user's limited watches.
const MAX_WATCHED: usize = 5_000;

/// What was seen of one suite.
#[derive(Clone)]
pub struct Sighting {
    /// Whether it was started for all its tests.
    pub is_whole: bool,
    /// `None` if that could not be observed. Suites that overlap share all that any of them opened.
    pub opened: Option<Opened>,
}

/// By default it watches no folder.
#[derive(Default)]
pub struct Opens {
    watch: Option<OpenWatch>,
    sightings: Mutex<BTreeMap<String, Sighting>>,
}

impl Opens {
    pub fn in_folders(folders: Vec<&Path>) -> Self {
        if folders.len() > MAX_WATCHED {
            return Self::default();
        }
        Self {
            watch: OpenWatch::start(folders),
            sightings: Mutex::default(),
        }
    }

    /// By the suites' names.
    pub fn finish(self) -> BTreeMap<String, Sighting> {
        (self.sightings.into_inner()).unwrap_or_else(PoisonError::into_inner)
    }

    /// Puts what is opened during `run` down to these suites. If there are `programs`, only what is
    /// opened once one of them has started counts.
    pub(super) fn during<T>(
        &self,
        shares: &[Share<'_>],
        programs: &[&Path],
        run: impl FnOnce() -> T,
    ) -> T {
        let (result, opened) = match &self.watch {
            Some(watch) => {
                let period = watch.begin(programs.iter().copied().map(resolved).collect());
                (run(), watch.end(period))
            }
            None => (run(), None),
        };
        let mut sightings = self
            .sightings
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        for share in shares {
            let name = share.suite.name.to_string();
            let sighting = Sighting {
                // One that has to be started a second time has died, and has not simply passed.
                is_whole: share.tests.is_none() && !sightings.contains_key(&name),
                opened: opened.clone(),
            };
            sightings.insert(name, sighting);
        }
        result
    }
}
