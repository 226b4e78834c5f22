//! Makes a copy hold exactly the wanted files, and what its builds have made.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::record::Record;
use super::walk::Contents;
use super::wanted::Wanted;
use crate::git::{Entry, Kind};
use crate::process::{OwnFolder, Stamp, interrupted, let_the_clock_tick, make_executable};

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
        let is_kept = match found {
            Some(_) => is_right(path, *found, record),
            None => folders.contains(path.as_path()) && !record.files.contains_key(path.as_path()),
        };
        if is_kept || last_removed.is_some_and(|folder| path.starts_with(folder)) {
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
        let earlier = if file.keeps_its_time {
            file.stamp
        } else {
            None
        };
        write(copy, path, entry, earlier)
            .with_context(|| format!("cannot write {}", path.display()))?;
        (file.stamp, file.keeps_its_time) = (Stamp::at(path), false);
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

/// With `earlier`, the file gets the time that it had before.
fn write(copy: &OwnFolder, path: &Path, entry: &Entry, earlier: Option<Stamp>) -> io::Result<()> {
    if let Some(target) = entry.link_target() {
        return copy.create_link(&target, path);
    }
    let mut file = copy.create_file(path)?;
    entry.content.copy_to(&mut file)?;
    if let Some(stamp) = earlier {
        file.set_modified(stamp.modified())?;
    }
    match &entry.permissions {
        Some(permissions) => file.set_permissions(permissions.clone()),
        None if entry.kind == Kind::Executable => make_executable(&file),
        None => Ok(()),
    }
}
