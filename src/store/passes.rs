//! The record of passes. Losing it costs only time, so a file that cannot be read is the same as none.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::versioned::{self, Unreadable, Versioned};
use super::{Store, files};
use crate::changed::Passes;
use crate::process::Digests;

const FILE: &str = "passes.json";
const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
struct File {
    format_version: u32,
    passes: Passes,
    digests: Digests,
}

impl Versioned for File {
    fn version(&self) -> u64 {
        self.format_version.into()
    }
}

impl Store {
    /// With the digests of the large files that are among the passes' inputs.
    pub fn passes(&self) -> (Passes, Digests) {
        let file = self.read_passes().unwrap_or_default();
        (file.passes, file.digests)
    }

    /// Another run may have added to the record meanwhile, so `update` is given it as it is now.
    /// One from a later version is left alone.
    pub fn update_passes(&self, digests: Digests, update: impl FnOnce(&mut Passes)) -> Result<()> {
        let _lock = files::lock(&self.dir.join(files::STORE_LOCK))?;
        let mut file = match self.read_passes() {
            Err(Unreadable::Later { .. }) => return Ok(()),
            read => read.unwrap_or_default(),
        };
        update(&mut file.passes);
        file.passes.tidy();
        file.digests = digests;
        file.digests.tidy();
        file.format_version = VERSION;
        files::write_compact_json(&self.dir.join(FILE), &file)
    }

    fn read_passes(&self) -> Result<File, Unreadable> {
        let bytes = std::fs::read(self.dir.join(FILE)).unwrap_or_default();
        versioned::parse(&bytes, VERSION)
    }
}
