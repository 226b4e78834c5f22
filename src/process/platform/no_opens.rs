//! Other systems do not tell an ordinary user which files are opened.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub struct OpenWatch;

impl OpenWatch {
    pub fn start<'a>(_folders: impl IntoIterator<Item = &'a Path>) -> Option<Self> {
        None
    }

    pub fn finish(self) -> Option<BTreeSet<PathBuf>> {
        None
    }
}
