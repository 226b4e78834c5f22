use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Location;

/// One version of a repository's files. Paths are relative to its root.
pub trait Files: Sync {
    /// Every file, in order.
    fn paths(&self) -> Vec<PathBuf>;

    /// `None` if there is no such file.
    fn read(&self, path: &Path) -> Option<Vec<u8>>;

    /// `None` if there is no such file, or it is not UTF-8.
    fn text(&self, path: &Path) -> Option<String> {
        String::from_utf8(self.read(path)?).ok()
    }
}

/// A version from which others can be made.
pub trait Snapshot: Files + Clone + PartialEq {
    /// The files that only one of the two has, or that differ, in order.
    fn changed_paths(&self, other: &Self) -> Vec<PathBuf>;

    fn edited(&self, edits: &Edits) -> Self;
}

/// A line of a file, whose path is from the repository's root.
#[derive(Clone, Debug)]
pub struct Line {
    pub file: PathBuf,
    pub number: u32,
}

impl Line {
    /// A location's path starts at the workspace, which is given from the repository's root.
    pub fn of(location: Option<&Location>, workspace: &Path) -> Option<Self> {
        location.map(|location| Self {
            file: workspace.join(&location.file),
            number: location.line,
        })
    }

    pub fn parts(&self) -> (&Path, u32) {
        (&self.file, self.number)
    }
}

/// New contents for some files. `None` removes the file.
pub type Edits = BTreeMap<PathBuf, Option<Vec<u8>>>;

#[cfg(any(fuzzing, test))]
impl Files for Vec<(&str, &str)> {
    fn paths(&self) -> Vec<PathBuf> {
        let mut paths: Vec<PathBuf> = self.iter().map(|(path, _)| path.into()).collect();
        paths.sort();
        paths
    }

    fn read(&self, wanted: &Path) -> Option<Vec<u8>> {
        let (_, text) = self.iter().find(|(path, _)| Path::new(path) == wanted)?;
        Some(text.as_bytes().to_vec())
    }
}
