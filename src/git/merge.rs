//! Merges versions of the files, without touching the repository.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Repo, Tree};
use crate::model::{Edits, Snapshot};

/// Whose version is taken where both have changed a line, or a file that cannot be merged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Prefer {
    Ours,
    Theirs,
}

impl Repo {
    /// `ours`, with what `theirs` has changed since `base`.
    pub fn merged(&self, base: &Tree, ours: &Tree, theirs: &Tree, prefer: Prefer) -> Result<Tree> {
        let edited: BTreeSet<PathBuf> = base.changed_paths(ours).into_iter().collect();
        let (mut taken, mut edits) = (Vec::new(), Edits::new());
        for file in base.changed_paths(theirs) {
            if !edited.contains(&file) || ours.entries().get(&file) == theirs.entries().get(&file) {
                taken.push(file);
                continue;
            }
            let our_name = match moved_to(&file, base, ours) {
                Some(new) if !theirs.holds(new) => new,
                _ => &file,
            };
            let versions = [(ours, our_name), (base, &file), (theirs, &file)];
            if let Some(bytes) = self.merged_file(versions, prefer)? {
                edits.insert(our_name.to_owned(), Some(bytes));
            } else if prefer == Prefer::Theirs {
                taken.push(file);
            }
        }
        Ok(ours.with_files_of(theirs, &taken).edited(&edits))
    }

    /// Merges one file, given as ours, the base's and theirs. `None` if a version lacks the file,
    /// or it is not text.
    fn merged_file(
        &self,
        versions: [(&Tree, &Path); 3],
        prefer: Prefer,
    ) -> Result<Option<Vec<u8>>> {
        let scratch = tempfile::tempdir()?;
        let side = match prefer {
            Prefer::Ours => "--ours",
            Prefer::Theirs => "--theirs",
        };
        let mut merge = self.git(&["merge-file", "--stdout", side]);
        for (number, (version, file)) in versions.into_iter().enumerate() {
            let Some(entry) = version.entries().get(file).filter(|entry| entry.is_file()) else {
                return Ok(None);
            };
            let copy = scratch.path().join(number.to_string());
            fs::write(&copy, entry.content.bytes()?)?;
            merge = merge.arg(copy);
        }
        Ok(merge.run().ok())
    }
}

/// The new path of a file that `ours` has moved, and not edited.
fn moved_to<'a>(file: &Path, base: &Tree, ours: &'a Tree) -> Option<&'a Path> {
    if ours.holds(file) {
        return None;
    }
    let content = &base.entries().get(file)?.content;
    for (path, entry) in ours.entries() {
        if !base.holds(path) && entry.content.has_bytes_of(content) {
            return Some(path);
        }
    }
    None
}
