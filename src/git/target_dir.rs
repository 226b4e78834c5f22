//! Keeps a copy's target folder to what cargo has built, and starts one from builds that exist.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::lay_out::remove;
use crate::process::{create_link, interrupted};

/// Cargo has one in each profile's folder. Since 1.96 a build holds the second, and shares the first.
const LOCKS: [&str; 2] = [".cargo-lock", ".cargo-build-lock"];
/// `CARGO_TARGET_TMPDIR`, in the target folder or in a platform's.
const SCRATCH: &str = "tmp";

/// What cargo checks before it uses a unit. The fingerprint vouches for the rest, and comes last.
const OF_A_UNIT: [&str; 3] = ["deps", "build", ".fingerprint"];

/// What cargo and its usual subcommands keep in the target folder, beside the builds.
const OF_TOOLS: [&str; 10] = [
    ".future-incompat-report.json",
    ".rust",
    "CACHEDIR.TAG",
    "cargo-",
    "criterion",
    "doc",
    "failure-classify",
    "flycheck",
    "nextest",
    "package",
];

/// Whether a tool made this entry of a target folder. A name may go on: `flycheck0`, `.rustc_info.json`.
pub fn is_a_tools(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name == SCRATCH || OF_TOOLS.iter().any(|it| name.starts_with(it)) || holds_a_build(path)
}

fn is_profile(dir: &Path) -> bool {
    LOCKS.iter().any(|lock| dir.join(lock).exists())
}

/// A test that calls cargo may have a target folder of its own in ours. What is behind a link is
/// not ours, so a link holds nothing.
fn holds_a_build(dir: &Path) -> bool {
    let walk = WalkDir::new(dir).follow_root_links(false).max_depth(3);
    let mut below = walk.into_iter().flatten();
    !dir.ends_with(SCRATCH) && below.any(|it| it.file_type().is_dir() && is_profile(it.path()))
}

/// Removes what tests left beside the builds. `kept` is a name of our own.
pub fn tidy(dir: &Path, kept: &str) -> io::Result<()> {
    if dir.is_symlink() {
        remove(dir)?;
        return fs::create_dir(dir);
    }
    for entry in fs::read_dir(dir)? {
        let path = entry?.path();
        let is_cargos = ["CACHEDIR.TAG", ".rustc_info.json", kept].map(|it| path.ends_with(it));
        if is_cargos.contains(&true) || is_profile(&path) {
            continue;
        } else if holds_a_build(&path) {
            tidy(&path, kept)?;
        } else {
            remove(&path)?;
            if path.ends_with(SCRATCH) {
                fs::create_dir(&path)?;
            }
        }
    }
    Ok(())
}

/// Removes the programs under their plain names, which may be another version's. The next build
/// puts back those that this version has.
pub fn forget_programs(dir: &Path) -> io::Result<()> {
    let folders = WalkDir::new(dir).max_depth(2).into_iter().flatten();
    for profile in folders.filter(|it| it.file_type().is_dir() && is_profile(it.path())) {
        let places = [profile.path().to_owned(), profile.path().join("examples")];
        for entry in places.iter().flat_map(fs::read_dir).flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let stem = name.split('.').next().unwrap_or_default();
            if !stem.is_empty() && hash_in(&name).is_none() && entry.file_type()?.is_file() {
                remove(&entry.path())?;
            }
        }
    }
    Ok(())
}

/// That of the unit which a file or folder belongs to: `libsemver-HASH.rlib`.
fn hash_in(name: &str) -> Option<&str> {
    let (_, hash) = name.split('.').next()?.rsplit_once('-')?;
    (hash.len() == 16).then_some(hash)
}

/// Copies from the user's target folder those `units` that the copy's lacks.
pub fn take_units(units: &BTreeSet<PathBuf>, users: &Path, own: &Path) -> io::Result<()> {
    let mut by_profile: BTreeMap<&Path, BTreeSet<&str>> = BTreeMap::new();
    for unit in units {
        if let Some(profile) = unit.ancestors().find(|it| is_profile(it)) {
            let hashes = unit.iter().rev().filter_map(|name| hash_in(name.to_str()?));
            by_profile
                .entry(profile)
                .or_default()
                .extend(hashes.take(1));
        }
    }
    for (from, mut hashes) in by_profile {
        // With `build.build-dir` the units are elsewhere, and a copy keeps them in its target folder.
        let below = from
            .strip_prefix(users)
            .ok()
            .or(from.file_name().map(Path::new));
        let to = own.join(below.unwrap_or(Path::new("")));
        for had in fs::read_dir(to.join(".fingerprint")).into_iter().flatten() {
            hashes.remove(hash_in(&had?.file_name().to_string_lossy()).unwrap_or_default());
        }
        let is_wanted = |name: &str| hash_in(name).is_some_and(|it| hashes.contains(it));
        copy_profile(from, &to, &is_wanted)?;
    }
    Ok(())
}

/// Fills `slot/below` from the same folder of a sibling, so that dependencies are built only once.
/// If none will do, cargo builds from scratch.
pub fn seed(slot: &Path, below: &Path) {
    let siblings = slot.parent().and_then(|dir| fs::read_dir(dir).ok());
    let siblings = siblings.into_iter().flatten().flatten();
    let mut sources = Vec::from_iter(siblings.map(|sibling| sibling.path().join(below)));
    sources.sort_by_cached_key(|dir| Reverse(dir.metadata().and_then(|m| m.modified()).ok()));

    // Half a target folder could pass for a whole one, so it gets its name last.
    let partial = slot.join("seeding");
    for source in sources.iter().filter(|dir| holds_a_build(dir)) {
        let copied = remove(&partial)
            .and_then(|()| copy_builds(source, &partial))
            .and_then(|()| fs::rename(&partial, slot.join(below)));
        if copied.is_ok() {
            return;
        }
    }
    let _ = remove(&partial);
}

fn copy_builds(from: &Path, to: &Path) -> io::Result<()> {
    if is_profile(from) {
        return copy_profile(from, to, &|_| true);
    }
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        if holds_a_build(&entry.path()) {
            copy_builds(&entry.path(), &to.join(entry.file_name()))?;
        }
    }
    Ok(())
}

/// A program that lies in the profile's folder itself is another version's, and is left there.
fn copy_profile(from: &Path, to: &Path, is_wanted: &dyn Fn(&str) -> bool) -> io::Result<()> {
    // The slot's own lock will not do: we may be its holder.
    let locks = LOCKS.map(|name| File::open(from.join(name)).ok());
    (locks.iter().flatten()).try_for_each(File::try_lock_shared)?;
    fs::create_dir_all(to)?;
    fs::write(to.join(LOCKS[0]), "")?;
    for folder in OF_A_UNIT {
        fs::create_dir_all(to.join(folder))?;
        for entry in fs::read_dir(from.join(folder)).into_iter().flatten() {
            let entry = entry?;
            if is_wanted(&entry.file_name().to_string_lossy()) {
                let copy = to.join(folder).join(entry.file_name());
                remove(&copy)?;
                copy_with_times(&entry, &copy)?;
            }
        }
    }
    Ok(())
}

/// Cargo goes by the files' times.
fn copy_with_times(entry: &fs::DirEntry, copy: &Path) -> io::Result<()> {
    let (source, found) = (entry.path(), entry.metadata()?);
    if interrupted() {
        return Err(io::ErrorKind::Interrupted.into());
    } else if found.is_symlink() {
        create_link(&fs::read_link(&source)?, copy)?;
    } else if found.is_file() {
        let mut file = File::create_new(copy)?;
        io::copy(&mut File::open(&source)?, &mut file)?;
        file.set_modified(found.modified()?)?;
        file.set_permissions(found.permissions())?;
    } else if found.is_dir() {
        fs::create_dir(copy)?;
        for inner in fs::read_dir(&source)? {
            let inner = inner?;
            copy_with_times(&inner, &copy.join(inner.file_name()))?;
        }
    }
    Ok(())
}
