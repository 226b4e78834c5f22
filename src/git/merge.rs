//! Brings commits that were pulled into a version that has edits of its own.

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
        let (in_both, only_theirs): (Vec<_>, Vec<_>) =
            (base.changed_paths(theirs).into_iter()).partition(|file| edited.contains(file));
        let mut edits = Edits::new();
        for file in in_both {
            if let Some(bytes) = self.merged_file(&file, [ours, base, theirs])? {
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

    /// The commits that were made in this checkout since that second, whatever became of them.
    pub fn commits_made_since(&self, second: u64) -> Result<Vec<String>> {
        let log = self.git(&["reflog", "--date=unix", "--format=%H %gd %gs", "HEAD"]);
        let mut commits = Vec::new();
        for line in log.ask()?.unwrap_or_default().lines() {
            let [commit, selector, action, ..] = line.split(' ').collect::<Vec<_>>()[..] else {
                continue;
            };
            let time = selector.trim_matches(|c: char| !c.is_ascii_digit());
            let makes_a_commit = matches!(action.trim_end_matches(':'), "commit" | "revert")
                && !line.contains(" commit (merge)");
            if makes_a_commit && time.parse().is_ok_and(|time: u64| time >= second) {
                commits.push(commit.to_owned());
            }
        }
        Ok(commits)
    }
}
