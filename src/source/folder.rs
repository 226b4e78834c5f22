//! The source files in a folder, for when there may be no git.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::paths::belongs_to_a_tool;
use crate::model::Files;

pub struct Folder<'a>(pub &'a Path);

impl Files for Folder<'_> {
    fn paths(&self) -> Vec<PathBuf> {
        let is_source =
            |entry: &DirEntry| entry.depth() == 0 || !belongs_to_a_tool(entry.file_name());
        let entries = WalkDir::new(self.0)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_source)
            .flatten();
        let files = entries.filter(|entry| entry.file_type().is_file());
        files
            .filter_map(|entry| Some(entry.path().strip_prefix(self.0).ok()?.to_owned()))
            .collect()
    }

    fn read(&self, path: &Path) -> Option<Vec<u8>> {
        std::fs::read(self.0.join(path)).ok()
    }
}
