//! What a path says by its spelling alone.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub fn is_rust(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "rs")
}

pub fn is_manifest(path: &Path) -> bool {
    path.ends_with("Cargo.toml")
}

pub fn is_lock_file(path: &Path) -> bool {
    path.ends_with("Cargo.lock")
}

/// The paths in a folder, at any depth.
pub fn below<'a>(folder: &Path, paths: &'a BTreeSet<PathBuf>) -> impl Iterator<Item = &'a PathBuf> {
    let from_there = paths.range(folder.to_owned()..);
    from_there.take_while(move |path| path.starts_with(folder))
}
