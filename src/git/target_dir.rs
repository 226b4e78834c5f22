//! Keeps a copy's target folder to what cargo has built, and starts one from another copy's.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io;
use std::path::Path;

use walkdir::WalkDir;

use super::lay_out::remove;
use crate::process::{create_link, interrupted};

/// Cargo has one in each profile's folder. Since 1.96 a build holds the second, and shares the first.
const LOCKS: [&str; 2] = [".cargo-lock", ".cargo-build-lock"];
/// `CARGO_TARGET_TMPDIR`, in the target folder or in a platform's.
const SCRATCH: &str = "tmp";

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

/// A test that calls cargo may have a target folder of its own in ours.
fn holds_a_build(dir: &Path) -> bool {
    let mut below = WalkDir::new(dir).max_depth(3).into_iter().flatten();
    !dir.ends_with(SCRATCH) && below.any(|it| it.file_type().is_dir() && is_profile(it.path()))
}

/// Removes what tests left beside the builds. `kept` is a name of our own.
pub fn tidy(dir: &Path, kept: &str) -> io::Result<()> {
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
            let has_a_hash = stem.rsplit_once('-').is_some_and(|(_, it)| it.len() == 16);
            if !stem.is_empty() && !has_a_hash && entry.file_type()?.is_file() {
                remove(&entry.path())?;
            }
        }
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

/// Of a profile's folder, only what cargo checks before it uses it. A program that lies in the
/// folder itself is the other version's, and a test could find it there.
fn copy_builds(from: &Path, to: &Path) -> io::Result<()> {
    // The slot's own lock will not do: we may be its holder.
    let locks = LOCKS.map(|name| File::open(from.join(name)).ok());
    (locks.iter().flatten()).try_for_each(File::try_lock_shared)?;
    fs::create_dir(to)?;
    if is_profile(from) {
        fs::write(to.join(LOCKS[0]), "")?;
    }
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        let (source, copy) = (from.join(&name), to.join(&name));
        if !is_profile(from) && holds_a_build(&source) {
            copy_builds(&source, &copy)?;
        } else if is_profile(from)
            && [".fingerprint", "build", "deps"]
                .map(Some)
                .contains(&name.to_str())
        {
            copy_dir(&source, &copy)?;
        }
    }
    Ok(())
}

/// Cargo goes by the files' times.
fn copy_dir(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir(to)?;
    for entry in fs::read_dir(from)? {
        if interrupted() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let entry = entry?;
        let (source, copy) = (entry.path(), to.join(entry.file_name()));
        let found = entry.metadata()?;
        if found.is_symlink() {
            create_link(&fs::read_link(&source)?, &copy)?;
        } else if found.is_file() {
            let mut file = File::create_new(&copy)?;
            io::copy(&mut File::open(&source)?, &mut file)?;
            file.set_modified(found.modified()?)?;
            file.set_permissions(found.permissions())?;
        } else if found.is_dir() {
            copy_dir(&source, &copy)?;
        }
    }
    Ok(())
}
