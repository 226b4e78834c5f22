//! The little that holds in every layout of cargo's build folder.
//!
//! A *unit* is one run of the compiler or of a build script. Its *parts* are the files and folders
//! that carry its hash in their names: `deps/libsemver-HASH.rlib` and `.fingerprint/semver-HASH`
//! before cargo 1.100, and `build/semver/HASH` since.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// Cargo has one in each profile's folder. Since 1.96 a build holds the second, and shares the first.
pub const PROFILE_LOCKS: [&str; 2] = [".cargo-lock", ".cargo-build-lock"];
/// The compiler's own cache, in a profile's folder.
pub const INCREMENTAL: &str = "incremental";

/// What cargo and its usual subcommands keep in the target folder, beside the builds. A name may go
/// on: `flycheck0`, `.rustc_info.json`.
const OF_TOOLS: [&str; 6] = [
    ".future-incompat-report.json",
    ".rust",
    "CACHEDIR.TAG",
    "cargo-",
    "failure-classify",
    "flycheck",
];
const FOLDERS_OF_TOOLS: [&str; 5] = ["criterion", "doc", "nextest", "package", "tmp"];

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

/// The folders of the profiles in a target folder, for the host and for other platforms.
pub fn profiles_in(target_dir: &Path) -> Vec<PathBuf> {
    let mut profiles = Vec::new();
    for folder in folders_in(target_dir) {
        if is_profile(&folder) {
            profiles.push(folder);
        } else if !folder.ends_with("tmp") {
            profiles.extend(folders_in(&folder).filter(|inner| is_profile(inner)));
        }
    }
    profiles
}

/// Whether this entry of a target folder was put there by a person, a script or a test, and not by
/// a build or a tool.
pub fn is_beside_builds(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let belongs_to_a_tool =
        OF_TOOLS.iter().any(|start| name.starts_with(start)) || FOLDERS_OF_TOOLS.contains(&&*name);
    // A test that calls cargo may have a target folder of its own in there.
    let holds_a_build =
        || !path.is_symlink() && (is_profile(path) || !profiles_in(path).is_empty());
    !belongs_to_a_tool && !holds_a_build()
}

/// Other tools tag their folders too, and tests may need those.
pub fn has_cargos_tag(folder: &Path) -> bool {
    fs::read_to_string(folder.join("CACHEDIR.TAG")).is_ok_and(|tag| tag.contains("cargo"))
}

/// No link is among them.
fn folders_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    folders.map(|entry| entry.path())
}
