//! One version of the repository's files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::content::Content;
use super::entry::{Entries, Entry, Kind};
use super::known::Known;
use crate::model::{Edits, Files, Snapshot};
use crate::text::digest;

/// What git says of a tree: which commit is checked out, and what is staged.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Revision {
    Commit(String),
    /// `HEAD`, and the user's index.
    Index,
}

/// Files as a checkout would hold them. Reading a symbolic link gives the path that it points to.
///
/// It is only a list of ids. A file is read when it is asked for.
#[derive(Debug, Clone)]
pub struct Tree {
    pub(super) entries: Arc<Entries>,
    pub(super) revision: Revision,
    pub(super) known: Arc<Known>,
}

impl Tree {
    pub fn entries(&self) -> &Entries {
        &self.entries
    }

    /// A digest of the files' paths, kinds and ids. Equal trees of one run have the same digest.
    pub fn digest(&self) -> String {
        let mut parts: Vec<Vec<u8>> = Vec::new();
        for (path, entry) in self.entries.iter() {
            parts.push(path.as_os_str().as_encoded_bytes().to_vec());
            parts.push(format!("{:?} {}", entry.kind, entry.content.id()).into_bytes());
        }
        digest(parts, 16)
    }

    pub fn holds(&self, file: &Path) -> bool {
        self.entries.contains_key(file)
    }

    /// Whether it holds a file at this path, or in a folder there.
    pub fn holds_below(&self, path: &Path) -> bool {
        let next = self.entries.range(path.to_owned()..).next();
        next.is_some_and(|(next, _)| next.starts_with(path))
    }

    /// The same tree, with these files as `other` has them, or lacks them.
    pub fn with_files_of(&self, other: &Self, files: &[PathBuf]) -> Self {
        let mut entries = Entries::clone(&self.entries);
        for file in files {
            match other.entries.get(file) {
                Some(entry) => entries.insert(file.clone(), entry.clone()),
                None => entries.remove(file),
            };
        }
        Self {
            entries: Arc::new(entries),
            ..self.clone()
        }
    }
}

impl Snapshot for Tree {
    /// The files that differ between the two, if only in their mode.
    fn changed_paths(&self, other: &Self) -> Vec<PathBuf> {
        let paths: BTreeSet<_> = self.entries.keys().chain(other.entries.keys()).collect();
        let differs = |path: &&PathBuf| self.entries.get(*path) != other.entries.get(*path);
        paths.into_iter().filter(differs).cloned().collect()
    }

    /// The tree with these edits made. A file that is given the content it has in another version
    /// takes its mode from there too.
    fn edited(&self, edits: &Edits) -> Self {
        let mut entries = Entries::clone(&self.entries);
        for (path, bytes) in edits {
            let before = entries.remove(path);
            let Some(bytes) = bytes else { continue };
            let content = Content::held(bytes.clone());
            let entry = match (before, self.known.with_bytes_of(path, &content)) {
                (Some(before), _) if before.content.has_bytes_of(&content) => before,
                (_, Some(other_version)) => other_version,
                (Some(before), None) if before.is_file() => Entry { content, ..before },
                _ => Entry {
                    kind: Kind::Plain,
                    content,
                    permissions: None,
                },
            };
            entries.insert(path.clone(), entry);
        }
        Self {
            entries: Arc::new(entries),
            ..self.clone()
        }
    }
}

impl PartialEq for Tree {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.entries, &other.entries) || self.entries == other.entries
    }
}

impl Files for Tree {
    fn paths(&self) -> Vec<PathBuf> {
        self.entries.keys().cloned().collect()
    }

    fn read(&self, path: &Path) -> Option<Vec<u8>> {
        self.entries.get(path)?.content.bytes().ok()
    }
}
