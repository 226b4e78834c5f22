//! What has been read of a repository in this run. Its trees share it, so nothing is read twice.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::content::Content;
use super::entry::{Entries, Entry};
use super::listing::Object;
use super::spool::Spool;

#[derive(Debug, Default)]
pub struct Known {
    pub spool: Arc<Spool>,
    /// The working tree, as it was when it was first asked for.
    pub working: OnceLock<Arc<Entries>>,
    /// Each file's versions, by its path from the top of the outermost repository.
    versions: Mutex<BTreeMap<PathBuf, Vec<FileVersion>>>,
}

/// One version of one file.
#[derive(Debug)]
struct FileVersion {
    /// `None` if git has not stored it.
    object: Option<Object>,
    /// `None` if a partial clone has never fetched it.
    entry: Option<Entry>,
}

impl Known {
    /// Returns the entry, with the content of an earlier version if that has the same bytes. So equal
    /// files have equal ids, though some go by git's id and some by a digest.
    pub fn add(&self, path: &Path, object: Option<Object>, mut entry: Entry) -> Entry {
        if let Some(earlier) = self.with_bytes_of(path, &entry.content) {
            entry.content = earlier.content;
            if earlier.kind == entry.kind {
                entry.permissions = earlier.permissions;
            }
        }
        self.push(path, object, Some(entry.clone()));
        entry
    }

    /// Notes an object that was never fetched. From now on, every tree does without it.
    pub fn add_absent(&self, path: &Path, object: Object) {
        self.push(path, Some(object), None);
    }

    /// The entry that was made of this object at this path. `None` if the object has not been met
    /// there, and `Some(None)` if it was never fetched.
    pub fn entry_of(&self, path: &Path, object: &Object) -> Option<Option<Entry>> {
        let versions = self.versions();
        let mut of_the_file = versions.get(path)?.iter();
        let version = of_the_file.find(|version| version.object.as_ref() == Some(object))?;
        Some(version.entry.clone())
    }

    /// A version of the file that has these bytes.
    pub fn with_bytes_of(&self, path: &Path, content: &Content) -> Option<Entry> {
        let versions = self.versions();
        for version in versions.get(path)? {
            if let Some(entry) = &version.entry
                && entry.content.has_bytes_of(content)
            {
                return Some(entry.clone());
            }
        }
        None
    }

    fn push(&self, path: &Path, object: Option<Object>, entry: Option<Entry>) {
        let mut versions = self.versions();
        // Most files have one version, and a vector would make room for four.
        let new = || Vec::with_capacity(1);
        let of_the_file = versions.entry(path.to_owned()).or_insert_with(new);
        of_the_file.push(FileVersion { object, entry });
    }

    fn versions(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Vec<FileVersion>>> {
        self.versions.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
