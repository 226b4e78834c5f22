//! Lists what is in a copy, without following a link or reading a file.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use crate::cargo::{INCREMENTAL, PROFILE_LOCKS, SHIM_FOLDER, hash_in, is_profile};
use crate::process::{OwnFolder, Stamp, StoredPath};

/// `CARGO_TARGET_TMPDIR`, in the target folder or in a platform's. Nothing in it is kept.
const SCRATCH: &str = "tmp";
/// What cargo and we keep at the top of the target folder, and look after ourselves.
const BOOKKEEPING: [&str; 4] = [
    ".future-incompat-report.json",
    ".rustc_info.json",
    ".rustdoc_fingerprint.json",
    SHIM_FOLDER,
];

#[derive(Debug, Default)]
pub struct Contents {
    /// The files and links with their stamps, and the folders with none. Cargo's own are left out.
    pub found: BTreeMap<PathBuf, Option<Stamp>>,
    /// The folders that hold something of cargo's own.
    pub cargos_folders: BTreeSet<PathBuf>,
}

/// Which rules hold in a folder.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Zone {
    /// Everything is listed.
    Plain,
    /// The target folder, which may hold profiles: ours, and those of a test that calls cargo.
    Target,
    /// A profile's folder, where all that has a hash in its name is cargo's own.
    Profile,
}

/// `unit_folders` are listed too, though they are inside what is cargo's own.
pub fn walk(copy: &OwnFolder, target_dir: &Path, unit_folders: &BTreeSet<StoredPath>) -> Contents {
    let mut contents = Contents::default();
    let mut pending = vec![(copy.path().to_owned(), Zone::Plain)];
    while let Some((folder, zone)) = pending.pop() {
        // A folder that cannot be listed seems empty, and then fails to be filled or removed.
        let _ = copy.open_up(&folder);
        let zone = match zone {
            _ if folder == target_dir => Zone::Target,
            Zone::Target if folder.ends_with(SCRATCH) => Zone::Plain,
            Zone::Target if is_profile(&folder) => Zone::Profile,
            zone => zone,
        };
        let mut children = Vec::new();
        for child in fs::read_dir(&folder).into_iter().flatten().flatten() {
            let (path, name) = (child.path(), child.file_name());
            let is_link = child.file_type().is_ok_and(|kind| kind.is_symlink());
            let is_cargos = match zone {
                Zone::Plain => false,
                Zone::Target => folder == target_dir && is_among(&name, &BOOKKEEPING),
                Zone::Profile => is_of_a_profile(&name),
            };
            if is_link || !is_cargos {
                children.push(path);
                continue;
            }
            contents.cargos_folders.insert(folder.clone());
            let after = unit_folders.range(StoredPath::from(path.clone())..).next();
            if let Some(inside) = after.filter(|after| after.parent() == Some(&path)) {
                children.push(inside.to_path_buf());
                contents.cargos_folders.insert(inside.to_path_buf());
            }
        }
        for path in children {
            match path.symlink_metadata() {
                Ok(found) if found.is_dir() => {
                    contents.found.insert(path.clone(), None);
                    pending.push((path, zone));
                }
                Ok(found) => {
                    contents.found.insert(path, Some(Stamp::of(&found)));
                }
                Err(_) => {}
            }
        }
    }
    contents
}

fn is_of_a_profile(name: &OsStr) -> bool {
    hash_in(name).is_some()
        || name == INCREMENTAL
        || is_among(name, &PROFILE_LOCKS)
        || name == ".cargo-artifact-lock"
}

fn is_among(name: &OsStr, names: &[&str]) -> bool {
    names.iter().any(|known| name == *known)
}
