//! Takes note of what a build in a copy has read and written.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::WalkDir;

use super::mirror::Mirror;
use super::record::{Product, Record, Role, ScriptRun};
use super::switch::is_of_git;
use super::walk::Contents;
use super::wanted::Wanted;
use crate::cargo::{BuildParts, Script, sources_of_programs};
use crate::git::LOCK_FILE;
use crate::process::{OwnFolder, Stamp, StoredPath};

/// `opened` is what was seen to be opened, if anything could be seen. `root` is the workspace's.
pub fn note_inputs(
    record: &mut Record,
    parts: &BuildParts,
    opened: Option<BTreeSet<PathBuf>>,
    root: &Path,
) {
    let programs: Vec<&Path> = parts.unlisted.iter().map(PathBuf::as_path).collect();
    let mut compiled = sources_of_programs(&programs, root);
    compiled.extend(parts.sources.iter().cloned());
    let inputs = &mut record.inputs;
    inputs.compiled.extend(compiled.into_iter().map(Into::into));
    match (&mut inputs.opened, opened) {
        (Some(known), Some(opened)) => known.extend(opened.into_iter().map(Into::into)),
        (known, _) => *known = None,
    }
    let beside_tests = parts.test_binaries.keys().filter_map(|file| file.parent());
    let out_dirs = parts
        .local_scripts()
        .into_iter()
        .map(|(out_dir, _)| out_dir);
    let unit_folders = beside_tests.chain(out_dirs).map(StoredPath::from);
    record.unit_folders.extend(unit_folders);
}

/// Whether a script's source has a path to another package's Rust files, above it or below it.
fn names_other_packages(source: &str) -> bool {
    let is_rust_in_src = |string: &str| {
        string.trim_end_matches('/').ends_with("/src")
            || string.contains("/src/") && string.ends_with(".rs")
    };
    source.contains("\"../") || source.contains("cbindgen") || source.split('"').any(is_rust_in_src)
}

/// What is to be remembered of a script that has run. `root` is the workspace's.
pub fn script_run(script: &Script, out_dir: &Path, root: &Path) -> ScriptRun {
    let sources = script.sources(root);
    let mut texts = sources.iter().flat_map(fs::read_to_string);
    ScriptRun {
        stamp: last_run(out_dir),
        links_a_static_library: script.links_a_static_library,
        may_read_other_packages: texts.any(|text| names_other_packages(&text)),
        sources: sources.iter().map(|path| path.as_path().into()).collect(),
    }
}

/// Has cargo run a script again, by removing what it printed. `OUT_DIR` stays.
pub fn forget_run(copy: &OwnFolder, out_dir: &Path) -> io::Result<()> {
    let unit = out_dir.parent().unwrap_or(out_dir);
    for entry in fs::read_dir(unit).into_iter().flatten().flatten() {
        if entry.path() != out_dir {
            copy.remove(&entry.path())?;
        }
    }
    Ok(())
}

/// Whether the script has just run again, and left a file of its earlier run in `OUT_DIR`. In a
/// fresh checkout that file would not be there, or would have been made anew.
pub fn kept_old_output(record: &Record, out_dir: &Path) -> bool {
    let earlier_run = record.scripts.get(out_dir);
    if earlier_run.is_none_or(|earlier| earlier.stamp == last_run(out_dir)) {
        return false;
    }
    let from_there = record.products.range(StoredPath::from(out_dir)..);
    let mut inside = from_there.take_while(|(path, _)| path.starts_with(out_dir));
    inside.any(|(path, product)| product.stamp.is_some() && product.stamp == Stamp::at(path))
}

/// The stamp of the newest of the files in which cargo keeps what a build script printed.
fn last_run(out_dir: &Path) -> Option<Stamp> {
    let walk = WalkDir::new(out_dir.parent()?).into_iter();
    let beside = walk.filter_entry(|entry| entry.path() != out_dir).flatten();
    let files = beside.filter(|entry| entry.file_type().is_file());
    let stamps = files.filter_map(|file| Stamp::at(file.path()));
    stamps.max_by_key(Stamp::modified)
}

/// All that is in the copy after a build, and that we did not put there.
pub fn products(
    record: &Record,
    contents: &Contents,
    wanted: &Wanted,
    parts: &BuildParts,
    mirror: &Mirror,
) -> BTreeMap<StoredPath, Product> {
    let root = mirror.root();
    let mut products = BTreeMap::new();
    for (path, &stamp) in &contents.found {
        let is_ours = match stamp {
            Some(_) => (record.files.get(path.as_path())).is_some_and(|file| file.stamp == stamp),
            None => {
                let next = wanted.entries.range(path.clone()..).next();
                next.is_some_and(|(next, _)| next.starts_with(path))
            }
        };
        if is_ours || is_of_git(path, &root) && !path.starts_with(mirror.target_dir()) {
            continue;
        }
        let product = match record.products.get(path.as_path()) {
            Some(earlier) if earlier.stamp == stamp => *earlier,
            _ => {
                let role = role(path, stamp.is_none(), record, parts, mirror.target_dir());
                Product { stamp, role }
            }
        };
        products.insert(path.as_path().into(), product);
    }
    products
}

fn role(path: &Path, is_folder: bool, record: &Record, parts: &BuildParts, target: &Path) -> Role {
    if !path.starts_with(target) {
        return if path.ends_with(LOCK_FILE) {
            Role::Remade
        } else {
            Role::Stray
        };
    }
    let is_in_a_unit = (path.ancestors()).any(|above| record.unit_folders.contains(above));
    let is_in_out_dir = (path.ancestors()).any(|above| record.scripts.contains_key(above));
    // Beside a program lie the list of its sources and its debug information.
    let is_beside = |output: &PathBuf| {
        path.starts_with(output) || output.with_extension("") == path.with_extension("")
    };
    if !is_in_out_dir && parts.outputs.iter().any(is_beside) {
        Role::Remade
    } else if is_folder || is_in_a_unit || record.scripts.is_empty() {
        // With no local build script it is a dependency's, which no version changes.
        Role::Kept
    } else {
        Role::Stray
    }
}
