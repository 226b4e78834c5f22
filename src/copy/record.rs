//! What a copy remembers between runs, so that only what has changed is written and built again.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::git::{Entry, Kind};
use crate::process::{Stamp, StoredPath, write_atomically};

/// A copy whose record has another version is made afresh.
const VERSION: u32 = 1;

/// All paths are absolute, and in the copy.
#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    version: u32,
    /// The files and links that we laid out.
    pub files: BTreeMap<StoredPath, LaidFile>,
    /// What builds have written, apart from the parts of units, which cargo looks after.
    pub products: BTreeMap<StoredPath, Product>,
    pub inputs: BuildInputs,
    /// Each run of a local build script, by its `OUT_DIR`.
    pub scripts: BTreeMap<StoredPath, ScriptRun>,
    /// The `OUT_DIR`s of the dependencies whose scripts look at the project.
    pub prying: BTreeSet<StoredPath>,
    /// The folders that are cargo's and that tests know of: each `OUT_DIR`, and the test binaries'.
    pub unit_folders: BTreeSet<StoredPath>,
    /// It is set during a build. If a later run finds it so, nothing is known of what that did.
    pub is_untrusted: bool,
    /// A digest of the lock file and the arguments for which dependencies were last borrowed.
    pub borrowed_for: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LaidFile {
    pub kind: Kind,
    /// Of its content and its permissions.
    pub id: String,
    /// As we left it. `None` if it is yet to be written.
    pub stamp: Option<Stamp>,
    /// Whether it is to be written with the time in `stamp`, so that cargo builds nothing for it.
    /// That is for a private file that was unchanged when the last run removed it.
    pub keeps_its_time: bool,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Product {
    /// `None` for a folder.
    pub stamp: Option<Stamp>,
    pub role: Role,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ScriptRun {
    /// Of the files in which cargo keeps what it printed.
    pub stamp: Option<Stamp>,
    /// What it is compiled from, its root source file first.
    pub sources: Vec<StoredPath>,
    pub links_a_static_library: bool,
    pub may_read_other_packages: bool,
}

/// What becomes of a product when the copy is given another version.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// It stays, since it belongs to a unit that may stay.
    Kept,
    /// It goes, and each build puts it back: a program under its plain name, or the lock file.
    Remade,
    /// It goes, and only a rebuild puts it back: a script or a macro wrote it outside `OUT_DIR`.
    Stray,
}

/// What the kept builds are known to have read.
#[derive(Debug, Serialize, Deserialize)]
pub struct BuildInputs {
    /// The files that the compiler listed.
    pub compiled: BTreeSet<StoredPath>,
    /// The files that were opened during a build, and the folders that were listed. `None` if some
    /// build was not observed.
    pub opened: Option<BTreeSet<StoredPath>>,
}

impl BuildInputs {
    /// Those of no build.
    pub fn none() -> Self {
        Self {
            compiled: BTreeSet::new(),
            opened: Some(BTreeSet::new()),
        }
    }
}

impl LaidFile {
    pub fn unwritten(entry: &Entry) -> Self {
        Self {
            kind: entry.kind,
            id: format!("{} {:?}", entry.content.id(), entry.permissions),
            stamp: None,
            keeps_its_time: false,
        }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.kind == other.kind && self.id == other.id
    }
}

impl Record {
    /// That of an empty copy.
    pub fn new() -> Self {
        Self {
            version: VERSION,
            files: BTreeMap::new(),
            products: BTreeMap::new(),
            inputs: BuildInputs::none(),
            scripts: BTreeMap::new(),
            prying: BTreeSet::new(),
            unit_folders: BTreeSet::new(),
            is_untrusted: false,
            borrowed_for: String::new(),
        }
    }

    /// `None` if there is none that can be trusted.
    pub fn load(file: &Path) -> Option<Self> {
        let record: Self = serde_json::from_slice(&fs::read(file).ok()?).ok()?;
        if record.version != VERSION || record.is_untrusted {
            return None;
        }
        Some(record)
    }

    pub fn save(&self, file: &Path) -> Result<()> {
        write_atomically(file, &serde_json::to_vec(self)?)
            .with_context(|| format!("cannot write {}", file.display()))
    }
}
