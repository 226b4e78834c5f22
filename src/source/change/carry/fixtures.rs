//! Guesses which data files some tests read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::model::Edits;
use crate::source::change::layout::Sources;
use crate::source::change::version::Version;
use crate::source::paths::is_rust;
use crate::text::with_slashes;

/// More are a corpus, of which the host has its own.
const MAX_FILES: usize = 200;

/// The test files that the `clues` name, or else those in a folder that they name. The clues are the
/// tests' names, literals and output. The target's `own` sources are no data.
pub fn named(version: &Version<'_>, own: &BTreeSet<&Path>, clues: &str) -> Edits {
    let clues = with_slashes(clues);
    let words: BTreeSet<&str> = clues
        .split(|c: char| !c.is_alphanumeric() && !"_-".contains(c))
        .collect();
    let (mut by_name, mut by_folder): (Vec<&PathBuf>, Vec<&PathBuf>) = (Vec::new(), Vec::new());
    for path in version.paths() {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        // A snapshot's name ends in its test's, behind two underscores.
        let stem = name.split('.').next().unwrap_or_default();
        let stem = stem.rsplit("__").next().unwrap_or_default();
        let folder = path
            .parent()
            .and_then(Path::file_name)
            .unwrap_or_default()
            .to_string_lossy();
        // Any Rust file has a name that a test could use.
        let is_named = if is_rust(path) {
            clues.contains(&format!("{folder}/{name}"))
        } else {
            !stem.is_empty() && words.contains(stem)
        };
        let is_in_a_named_folder = folder != "tests" && words.contains(&*folder);
        if !(is_named || is_in_a_named_folder)
            || own.contains(&**path)
            || !version.is_test_file(path)
        {
            continue;
        }
        if is_named {
            by_name.push(path);
        } else {
            by_folder.push(path);
        }
    }
    let chosen = if by_name.is_empty() {
        by_folder
    } else {
        by_name
    };
    let mut files = Edits::new();
    for path in chosen.into_iter().take(MAX_FILES) {
        files.insert(path.clone(), version.files.read(path));
    }
    files
}
