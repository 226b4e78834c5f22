//! Makes a copy hold exactly the wanted files, and what its builds have made.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::ignored::MANIFEST;
use super::record::{BuildInputs, LaidFile, Record, Role};
use super::stale::{Difference, Stale, stale};
use super::walk::Contents;
use super::wanted::Wanted;
use crate::git::{Entry, Kind};
use crate::process::{
    OwnFolder, Stamp, StoredPath, interrupted, let_the_clock_tick, make_executable,
};

/// Has the record speak of another version. The disk is not touched: a file that is to be written
/// only loses its stamp. `root` is the copy of the repository's root.
pub fn switch_to(wanted: &Wanted, record: &mut Record, contents: &Contents, root: &Path) {
    let mut files: BTreeMap<StoredPath, LaidFile> = BTreeMap::new();
    let mut packages = BTreeSet::new();
    for (path, entry) in &wanted.entries {
        if path.ends_with(MANIFEST) {
            packages.extend(path.parent());
        }
        if !entry.is_folder() {
            files.insert(path.as_path().into(), LaidFile::unwritten(entry));
        }
    }

    let needs_a_rebuild = record
        .products
        .iter()
        .any(|(path, product)| match product.role {
            Role::Kept => {
                product.stamp.is_some() && contents.found.get(&**path) != Some(&product.stamp)
            }
            Role::Remade => false,
            Role::Stray => true,
        });
    let stale = if needs_a_rebuild {
        Stale::All
    } else {
        let differences = differences(&record.files, &files, root);
        stale(&differences, &record.inputs, &packages)
    };
    if stale == Stale::All {
        record.inputs = BuildInputs::none();
    }
    record.products.retain(|path, product| {
        product.role == Role::Kept && contents.found.get(&**path) == Some(&product.stamp)
    });
    for (path, file) in &mut files {
        if let Some(old) = record.files.get(path)
            && old.is_like(file)
            && !stale.touches(path, &packages)
        {
            *file = old.clone();
        }
    }
    record.files = files;
}

/// Those that a build could notice. A `.git` differs at every commit, and says so itself to a script
/// that cares; and a link outside the repository always leads to the same place.
fn differences(
    old: &BTreeMap<StoredPath, LaidFile>,
    new: &BTreeMap<StoredPath, LaidFile>,
    root: &Path,
) -> Vec<(PathBuf, Difference)> {
    let mut differences = Vec::new();
    let paths: BTreeSet<&StoredPath> = old.keys().chain(new.keys()).collect();
    for path in paths {
        let (before, after) = (old.get(path), new.get(path));
        let is_link = (before.iter().chain(&after)).any(|file| file.kind == Kind::Link);
        let difference = match (before, after) {
            (Some(before), Some(after)) if before.is_like(after) => continue,
            _ if is_of_git(path, root) => continue,
            _ if is_link && !path.starts_with(root) => continue,
            _ if is_link => Difference::Relinked,
            (Some(_), Some(_)) => Difference::Edited,
            _ => Difference::AddedOrRemoved,
        };
        differences.push((path.to_path_buf(), difference));
        // Its folders may have come or gone with it.
        let other = if before.is_none() { old } else { new };
        for folder in path.ancestors().skip(1) {
            let next = other.range(StoredPath::from(folder)..).next();
            if next.is_some_and(|(next, _)| next.starts_with(folder)) {
                break;
            }
            differences.push((folder.to_owned(), Difference::AddedOrRemoved));
        }
    }
    differences
}

pub fn is_of_git(path: &Path, root: &Path) -> bool {
    let below = path.strip_prefix(root);
    below.is_ok_and(|below| below.iter().any(|name| name == ".git"))
}

/// Whether what is at this path is as we laid it out, or as a build left it.
pub fn is_right(path: &Path, found: Option<Stamp>, record: &Record) -> bool {
    let laid = record.files.get(path).and_then(|file| file.stamp);
    let built = record.products.get(path).and_then(|product| product.stamp);
    found.is_some() && (found == laid || found == built)
}

/// Removes all that tests or another version have left.
pub fn remove_the_rest(
    copy: &OwnFolder,
    wanted: &Wanted,
    record: &Record,
    contents: &Contents,
) -> Result<()> {
    let mut folders = wanted_folders(wanted, copy.path());
    for folder in &contents.cargos_folders {
        folders.extend(folder.ancestors());
    }
    for (path, product) in &record.products {
        let is_a_file = product.stamp.is_some();
        folders.extend(path.ancestors().skip(usize::from(is_a_file)));
    }
    let mut last_removed: Option<&Path> = None;
    for (path, found) in &contents.found {
        let may_stay = match found {
            Some(_) => is_right(path, *found, record),
            None => folders.contains(path.as_path()) && !record.files.contains_key(path.as_path()),
        };
        if may_stay || last_removed.is_some_and(|folder| path.starts_with(folder)) {
            continue;
        }
        (copy.remove(path)).with_context(|| format!("cannot remove {}", path.display()))?;
        last_removed = Some(path);
    }
    Ok(())
}

/// Writes what is not right, once the rest has been removed.
pub fn write_the_missing(
    copy: &OwnFolder,
    wanted: &Wanted,
    record: &mut Record,
    contents: &Contents,
) -> Result<()> {
    let mut folders = wanted_folders(wanted, copy.path());
    let built_folders = record.products.iter();
    let built_folders = built_folders.filter(|(_, product)| product.stamp.is_none());
    folders.extend(built_folders.map(|(path, _)| &**path));
    for folder in folders {
        if record.files.contains_key(folder) {
            bail!("{} would be both a file and a folder", folder.display());
        }
        if contents.found.get(folder) != Some(&None) {
            (copy.create_folder(folder))
                .with_context(|| format!("cannot create {}", folder.display()))?;
        }
    }

    let mut missing = Vec::new();
    for (path, entry) in &wanted.entries {
        let found = contents.found.get(path).copied().flatten();
        if !entry.is_folder() && !is_right(path, found, record) {
            missing.push((path, entry));
        }
    }
    if missing.is_empty() {
        return Ok(());
    }
    // Cargo rebuilds for a file that is strictly newer than the last build.
    let_the_clock_tick(copy.path())?;
    // Windows must see what a link leads to.
    missing.sort_by_key(|(_, entry)| entry.kind == Kind::Link);
    for (path, entry) in missing {
        ensure!(!interrupted(), "interrupted");
        let Some(file) = record.files.get_mut(path.as_path()) else {
            continue;
        };
        let put_away = if file.was_put_away { file.stamp } else { None };
        write(copy, path, entry, put_away)
            .with_context(|| format!("cannot write {}", path.display()))?;
        (file.stamp, file.was_put_away) = (Stamp::at(path), false);
    }
    // Whatever a test does to them from now on changes their stamps.
    Ok(let_the_clock_tick(copy.path())?)
}

fn wanted_folders<'a>(wanted: &'a Wanted, top: &Path) -> BTreeSet<&'a Path> {
    let mut folders = BTreeSet::new();
    for (path, entry) in &wanted.entries {
        for folder in path.ancestors().skip(usize::from(!entry.is_folder())) {
            if folder == top || !folders.insert(folder) {
                break;
            }
        }
    }
    folders
}

/// With `put_away`, the file gets the time that it had before.
fn write(copy: &OwnFolder, path: &Path, entry: &Entry, put_away: Option<Stamp>) -> io::Result<()> {
    if let Some(target) = entry.link_target() {
        return copy.create_link(&target, path);
    }
    let mut file = copy.create_file(path)?;
    entry.content.copy_to(&mut file)?;
    if let Some(stamp) = put_away {
        file.set_modified(stamp.modified())?;
    }
    match &entry.permissions {
        Some(permissions) => file.set_permissions(permissions.clone()),
        None if entry.kind == Kind::Executable => make_executable(&file),
        None => Ok(()),
    }
}
