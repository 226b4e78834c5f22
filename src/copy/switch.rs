//! Changes a copy's record from one version to the next, and so plans what is written and rebuilt.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::ignored::MANIFEST;
use super::mirror::Mirror;
use super::record::{BuildInputs, LaidFile, Product, Record, Role};
use super::stale::{Difference, Stale, is_rust, package_of, stale};
use super::walk::Contents;
use super::wanted::Wanted;
use crate::git::Kind;
use crate::process::StoredPath;

/// `cargo vendor` puts one in each package.
const VENDOR_MARK: &str = ".cargo-checksum.json";

/// What a switch leaves for the caller to do on disk.
#[derive(Default)]
pub struct Plan {
    /// Whether nothing that was built can be trusted, so that the target folder must go.
    pub clears_target_dir: bool,
    /// The `OUT_DIR`s of the scripts that must run again, though cargo takes them for fresh.
    pub scripts_to_run: Vec<PathBuf>,
    /// Those of the scripts that run only as a precaution. What they have cached there still holds.
    pub trusted_out_dirs: BTreeSet<PathBuf>,
}

/// The disk is not touched: a file that is to be written only loses its stamp.
pub fn switch_to(
    wanted: &Wanted,
    record: &mut Record,
    contents: &Contents,
    mirror: &Mirror,
) -> Plan {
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
    let is_intact =
        |path: &Path, product: &Product| contents.found.get(path) == Some(&product.stamp);
    let is_lost = |(path, product): (&StoredPath, &Product)| match product.role {
        Role::Kept => product.stamp.is_some() && !is_intact(path, product),
        Role::Remade => false,
        Role::Stray => !differences.is_empty() || !is_intact(path, product),
    };
    // Only a rebuild puts back what is gone, or is about to go.
    let stale = if record.products.iter().any(is_lost) {
        Stale::All
    } else {
        stale(&differences, &record.inputs, &packages)
    };
    let mut plan = plan_for_scripts(record, &stale, &differences, &packages);
    // Cargo takes a vendored package for unchanged, as long as its version is.
    plan.clears_target_dir = differences.iter().any(|(path, _)| {
        let mark = package_of(path, &packages).map(|package| package.join(VENDOR_MARK));
        mark.is_some_and(|mark| record.files.contains_key(&*mark) && files.contains_key(&*mark))
    });

    if stale == Stale::All {
        record.inputs = BuildInputs::none();
    }
    record.products.retain(|path, product| {
        let may_stay =
            product.role == Role::Kept || product.role == Role::Stray && stale != Stale::All;
        let is_cleared = plan.clears_target_dir && path.starts_with(mirror.target_dir());
        may_stay && is_intact(path, product) && !is_cleared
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
    plan
}

fn plan_for_scripts(
    record: &Record,
    stale: &Stale,
    differences: &[(PathBuf, Difference)],
    packages: &BTreeSet<&Path>,
) -> Plan {
    let mut plan = Plan::default();
    if *stale == Stale::All {
        (plan.scripts_to_run).extend(record.prying.iter().map(|out_dir| out_dir.to_path_buf()));
        return plan;
    }
    let changed = differences.iter().map(|(path, _)| path.as_path());
    let rust: Vec<&Path> = changed.filter(|path| is_rust(path)).collect();
    for (out_dir, run) in &record.scripts {
        let package = run
            .sources
            .first()
            .and_then(|root| package_of(root, packages));
        let is_own = |path: &&Path| package_of(path, packages) == package;
        // A script may read Rust sources, as cbindgen does, and no observation tells its reads from
        // the compiler's. Most scripts are quick, so they are just run again.
        let may_have_read = rust
            .iter()
            .any(|path| is_own(path) || run.may_read_other_packages);
        if may_have_read && !run.links_a_static_library {
            plan.scripts_to_run.push(out_dir.to_path_buf());
        }
        let is_the_scripts = |path: &&Path| run.sources.iter().any(|source| **source == **path);
        if rust
            .iter()
            .all(|path| is_own(path) && !is_the_scripts(path))
        {
            plan.trusted_out_dirs.insert(out_dir.to_path_buf());
        }
    }
    plan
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
