//! Merges versions of the files, without touching the repository.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Repo, Tree};
use crate::model::Edits;

impl Repo {
    /// `ours`, with what `theirs` has changed since `base`. Where both changed a line, ours stays.
    pub fn merged(&self, base: &Tree, ours: &Tree, theirs: &Tree) -> Result<Tree> {
        let edited: BTreeSet<PathBuf> = base.changed_paths(ours).into_iter().collect();
        let (mut only_theirs, mut edits) = (Vec::new(), Edits::new());
        for file in base.changed_paths(theirs) {
            if !edited.contains(&file) {
                only_theirs.push(file);
            } else if ours.entries().get(&file) != theirs.entries().get(&file)
                && let Some(bytes) = self.merged_file(&file, [ours, base, theirs])?
            {
                edits.insert(file, Some(bytes));
            }
        }
        Ok(ours.with_files_of(theirs, &only_theirs).edited(&edits))
    }

    /// `None` if a version lacks the file, or it is not text.
    fn merged_file(&self, file: &Path, versions: [&Tree; 3]) -> Result<Option<Vec<u8>>> {
        let scratch = tempfile::tempdir()?;
        let mut merge = self.git(&["merge-file", "--stdout", "--ours"]);
        for (number, version) in versions.into_iter().enumerate() {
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
