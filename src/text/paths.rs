//! What a path says by its spelling alone.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

/// Resolves `.` and `..` without asking the disk, so that one file has one name.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => {
                normal.pop();
            }
            Component::ParentDir if normal.has_root() => {}
            other => normal.push(other),
        }
    }
    normal
}

/// Whether a file or folder of this name is hidden, or holds what a tool built or fetched.
pub fn belongs_to_a_tool(name: &OsStr) -> bool {
    name == "target" || name == "node_modules" || name.as_encoded_bytes().starts_with(b".")
}

/// The path as every system but Windows spells it.
pub fn with_slashes(path: &str) -> String {
    path.replace('\\', "/")
}
