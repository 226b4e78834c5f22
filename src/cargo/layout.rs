//! The little that holds in every layout of cargo's build folder.
//!
//! A *unit* is one run of the compiler or of a build script. Its *parts* are the files and folders
//! that carry its hash in their names: `deps/libsemver-HASH.rlib` and `.fingerprint/semver-HASH`
//! before cargo 1.100, and `build/semver/HASH` since.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// Cargo has one in each profile's folder. Since 1.96 a build holds the second, and shares the first.
pub const PROFILE_LOCKS: [&str; 2] = [".cargo-lock", ".cargo-build-lock"];
/// The compiler's own cache, in a profile's folder.
pub const INCREMENTAL: &str = "incremental";

const HASH_DIGITS: usize = 16;
const DEEPEST_PART: usize = 3;

/// Whether this is the folder of a profile, such as `target/debug`.
pub fn is_profile(folder: &Path) -> bool {
    PROFILE_LOCKS.iter().any(|lock| folder.join(lock).exists())
}

/// The folder of the profile in which this was built.
pub fn profile_of(built: &Path) -> Option<&Path> {
    built.ancestors().find(|above| is_profile(above))
}

/// The hash of the unit that has a part of this name.
pub fn hash_in(name: &OsStr) -> Option<&str> {
    let stem = name.to_str()?.split('.').next()?;
    let hash = stem.rsplit('-').next()?;
    if hash.len() != HASH_DIGITS || !hash.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    Some(hash)
}

/// The hash of the unit that a path in cargo's messages belongs to. A program that cargo has linked
/// to under its plain name has none.
pub fn unit_of<'a>(built: &'a Path, profile: &Path) -> Option<&'a str> {
    built.strip_prefix(profile).ok()?.iter().find_map(hash_in)
}

/// The parts of all the units in a profile's folder, each after its hash.
pub fn parts_in(profile: &Path) -> Vec<(String, PathBuf)> {
    let mut parts = Vec::new();
    let walk = WalkDir::new(profile).min_depth(1).max_depth(DEEPEST_PART);
    let mut walk = walk.into_iter();
    while let Some(entry) = walk.next() {
        let Ok(entry) = entry else { continue };
        let hash = hash_in(entry.file_name());
        if let Some(hash) = hash {
            parts.push((hash.to_owned(), entry.path().to_owned()));
        }
        let is_the_cache = entry.depth() == 1 && entry.file_name() == INCREMENTAL;
        if entry.file_type().is_dir() && (hash.is_some() || is_the_cache) {
            walk.skip_current_dir();
        }
    }
    parts
}

/// Whether cargo has built something in this target folder, for the host or for another platform.
pub fn has_been_built_in(target_dir: &Path) -> bool {
    let mut below = WalkDir::new(target_dir).max_depth(2).into_iter().flatten();
    below.any(|entry| entry.file_type().is_dir() && is_profile(entry.path()))
}
