//! Git's lists of files: of a commit, of the index, and of what differs on disk.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Repo;
use super::command::records;
use super::repo::LOCK_FILE;
use crate::process::path_from_bytes;

/// A file as git stores it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Object {
    pub mode: String,
    pub id: String,
}

impl Object {
    pub fn is_submodule(&self) -> bool {
        self.mode == "160000"
    }
}

pub type Objects = BTreeMap<PathBuf, Object>;

/// An entry of the index, after git's tag for it, which is `H` for an ordinary one.
pub type IndexRow = (String, PathBuf, Object);

/// How the working tree stands to the index and to `HEAD`.
#[derive(Debug, Default)]
pub struct Survey {
    pub head: Option<String>,
    /// Whether anything differs from `HEAD`. Changes inside submodules are not counted.
    pub is_dirty: bool,
    /// Whether a file that git tracks, other than a lock file, differs from `HEAD`.
    pub has_edits: bool,
    /// The submodules, and the files that are on disk as they are in the index.
    pub unchanged: Objects,
    /// The files that are modified, untracked, or not watched by git.
    pub changed: BTreeSet<PathBuf>,
    /// The files that are in the index, and kept off the disk by a sparse checkout.
    pub sparse: Objects,
}

impl Repo {
    pub(super) fn objects_at(&self, commit: &str) -> Result<Objects> {
        let listing = self.git(&["ls-tree", "-r", "-z", commit]).run();
        let listing = listing.map_err(|error| self.explain_absence(error))?;
        let mut rows = Vec::new();
        for record in records(&listing) {
            if let Some(([mode, _, id], path)) = fields(record)
                && !self.is_excluded(&path)
            {
                rows.push((path, Object { mode, id }));
            }
        }
        Ok(rows.into_iter().collect())
    }

    pub(super) fn staged_objects(&self, index: Option<&Path>) -> Result<Objects> {
        let rows = self.index_rows(index)?.into_iter();
        let mut objects: Objects = rows.map(|(_, path, object)| (path, object)).collect();
        // `git add --intent-to-add` makes an empty entry that a commit leaves out.
        let intended = self.git(&["diff-files", "-z", "--name-only", "--diff-filter=A"]);
        for path in records(&intended.index(index).run()?) {
            objects.remove(&path_from_bytes(path));
        }
        Ok(objects)
    }

    pub(super) fn index_rows(&self, index: Option<&Path>) -> Result<Vec<IndexRow>> {
        let listing = self.git(&["ls-files", "--stage", "-v", "-z"]);
        let listing = listing.index(index).run()?;
        let mut rows = Vec::new();
        for record in records(&listing) {
            if let Some(([tag, mode, id, _], path)) = fields(record)
                && !self.is_excluded(&path)
            {
                rows.push((tag, path, Object { mode, id }));
            }
        }
        Ok(rows)
    }

    pub(super) fn survey(&self) -> Result<Survey> {
        self.survey_of(self.index_rows(None)?)
    }

    pub(super) fn survey_of(&self, index: Vec<IndexRow>) -> Result<Survey> {
        let mut survey = Survey::default();
        for (tag, path, object) in index {
            if tag == "H" || object.is_submodule() {
                survey.unchanged.insert(path, object);
            } else if tag.eq_ignore_ascii_case("S") && !self.root().join(&path).exists() {
                survey.sparse.insert(path, object);
            } else {
                survey.changed.insert(path);
            }
        }
        for record in records(&self.status()?) {
            self.note(record, &mut survey);
        }
        Ok(survey)
    }

    fn status(&self) -> Result<Vec<u8>> {
        let mut status = self.git(&[
            "status",
            "--porcelain=v2",
            "-z",
            "--branch",
            "--no-ahead-behind",
            "--no-renames",
            "--untracked-files=all",
            "--ignore-submodules=dirty",
            "--",
            ".",
        ]);
        for dir in self.excluded() {
            let mut pathspec = OsString::from(":(exclude,literal)");
            pathspec.push(dir);
            status = status.arg(pathspec);
        }
        status.run()
    }

    /// Adds one record of `git status --porcelain=v2` to the survey.
    fn note(&self, status: &[u8], survey: &mut Survey) {
        if let Some(head) = status.strip_prefix(b"# branch.oid ") {
            if head != b"(initial)" {
                survey.head = Some(String::from_utf8_lossy(head).into());
            }
        } else if let Some(([kind], path)) = fields(status)
            && kind == "?"
        {
            // Git lists a folder only if it is a repository or a working tree of its own.
            let is_other_worktree = status.ends_with(b"/") && self.is_other_worktree(&path);
            if !self.is_made_by_cargo(&path) && !is_other_worktree {
                survey.is_dirty |= !path.ends_with(LOCK_FILE);
                survey.changed.insert(path);
            }
        } else if let Some(([kind, change, ..], path)) = fields::<8>(status)
            && kind == "1"
        {
            survey.is_dirty = true;
            survey.has_edits |= !path.ends_with(LOCK_FILE);
            if !change.ends_with('.') {
                survey.unchanged.remove(&path);
                if !change.ends_with('D') {
                    survey.changed.insert(path);
                }
            }
        } else if status.starts_with(b"u ") {
            // The index's tag has already put a file with conflicts among the changed ones.
            survey.is_dirty = true;
            survey.has_edits = true;
        }
    }
}

/// Splits a record into its first `N` words and the path that follows them.
pub fn fields<const N: usize>(record: &[u8]) -> Option<([String; N], PathBuf)> {
    let mut parts = record.splitn(N + 1, |byte| matches!(byte, b' ' | b'\t'));
    let words = parts.by_ref().take(N);
    let words: Vec<String> = words.map(|w| String::from_utf8_lossy(w).into()).collect();
    Some((words.try_into().ok()?, path_from_bytes(parts.next()?)))
}
