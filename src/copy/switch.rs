//! Changes a copy's record from one version to the next, and so plans what is written and rebuilt.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::ignored::MANIFEST;
use super::mirror::Mirror;
use super::record::{BuildInputs, LaidFile, Record, Role};
use super::stale::{Difference, Stale, package_of, stale};
use super::walk::Contents;
use super::wanted::Wanted;
use crate::git::Kind;
use crate::process::StoredPath;

/// `cargo vendor` puts one in each package.
const VENDOR_MARK: &str = ".cargo-checksum.json";

/// The disk is not touched: a file that is to be written only loses its stamp. Returns the folders
/// of builds that the caller must remove, since cargo would take them for fresh.
pub fn switch_to(
    wanted: &Wanted,
    record: &mut Record,
    contents: &Contents,
    mirror: &Mirror,
) -> Vec<PathBuf> {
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

    let differences = differences(&record.files, &files, &mirror.root());
    let stale = if has_lost_products(record, contents) {
        Stale::All
    } else {
        stale(&differences, &record.inputs, &packages)
    };
    let changed_packages: BTreeSet<&Path> = (differences.iter())
        .filter_map(|(path, _)| package_of(path, &packages))
        .collect();
    let mut spoilt = scripts_to_run_again(record, &stale, &changed_packages, &packages);
    // Cargo takes a vendored package for unchanged, as long as its version is.
    let is_patched = |package: &&Path| {
        let has_new_manifest = |(path, _): &(PathBuf, _)| *path == package.join(MANIFEST);
        files.contains_key(package.join(VENDOR_MARK).as_path())
            && !differences.iter().any(has_new_manifest)
    };
    if changed_packages.iter().any(is_patched) {
        spoilt.push(mirror.target_dir().to_owned());
    }

    if stale == Stale::All {
        record.inputs = BuildInputs::none();
    }
    let is_spoilt = |path: &Path| spoilt.iter().any(|folder| path.starts_with(folder));
    record.scripts.retain(|out_dir, _| !is_spoilt(out_dir));
    record.products.retain(|path, product| {
        let is_intact = contents.found.get(&**path) == Some(&product.stamp);
        product.role == Role::Kept && is_intact && !is_spoilt(path)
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
    spoilt
}

/// Whether something that only a rebuild makes is gone, or is about to go.
fn has_lost_products(record: &Record, contents: &Contents) -> bool {
    record
        .products
        .iter()
        .any(|(path, product)| match product.role {
            Role::Kept => {
                product.stamp.is_some() && contents.found.get(&**path) != Some(&product.stamp)
            }
            Role::Remade => false,
            Role::Stray => true,
        })
}

/// For each, the folder that holds its `OUT_DIR` and what it printed.
fn scripts_to_run_again(
    record: &Record,
    stale: &Stale,
    changed_packages: &BTreeSet<&Path>,
    packages: &BTreeSet<&Path>,
) -> Vec<PathBuf> {
    let mut out_dirs: Vec<&Path> = Vec::new();
    if *stale == Stale::All {
        out_dirs.extend(record.prying.iter().map(|out_dir| &**out_dir));
    }
    // A script may read its package's Rust sources, as cbindgen does, and no observation tells its
    // reads from the compiler's. Most scripts are quick, so they are just run again.
    for (out_dir, run) in &record.scripts {
        let package = package_of(&run.source, packages);
        if !run.builds_a_library && package.is_some_and(|own| changed_packages.contains(own)) {
            out_dirs.push(out_dir);
        }
    }
    let folders = out_dirs.into_iter().filter_map(Path::parent);
    folders.map(Path::to_owned).collect()
}

/// The differences that a build could notice. Left out are those in `.git`, which changes with every
/// commit, and those of links outside the repository, which always lead to the same places.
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
