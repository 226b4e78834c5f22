//! Files on disk, for the code that only reads through [`Files`].

use std::io;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::model::Files;
use crate::text::belongs_to_a_tool;

/// Lists the source files in a folder. An absolute path, or one with `..`, reads outside it.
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
        let path = self.0.join(path);
        // Reading a pipe or a device might never end.
        path.is_file().then(|| std::fs::read(path))?.ok()
    }
}

/// The files and links to files in `folder`, down to `depth`, outside tools' folders.
pub fn files_below(folder: &Path, depth: usize) -> io::Result<Vec<PathBuf>> {
    let is_wanted = |entry: &DirEntry| {
        entry.depth() == 0 || !belongs_to_a_tool(entry.file_name()) || !entry.path().is_dir()
    };
    let mut files = Vec::new();
    if folder.is_dir() {
        let entries = WalkDir::new(folder).max_depth(depth).into_iter();
        for entry in entries.filter_entry(is_wanted) {
            files.extend(Some(entry?.into_path()).filter(|path| path.is_file()));
        }
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_regular_file_is_read_and_nothing_else() {
        let root = tempfile::tempdir().unwrap();
        let (inner, file) = (root.path().join("inner"), root.path().join("a.rs"));
        std::fs::create_dir(&inner).unwrap();
        std::fs::write(&file, "a").unwrap();
        let folder = Folder(&inner);
        assert_eq!(folder.text(&file).as_deref(), Some("a"));
        assert_eq!(folder.text(Path::new("../a.rs")).as_deref(), Some("a"));
        assert_eq!(folder.read(Path::new("/dev/null")), None);
    }
}
