//! Paths, links and permissions on Windows.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata, OpenOptions};
use std::os::windows::fs::{MetadataExt, symlink_dir, symlink_file};
use std::path::{Path, PathBuf};
use std::{env, io};

use cap_std::fs::Dir;

pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

pub fn share_of_disk(file: &Metadata) -> u64 {
    file.len()
}

/// Windows has no such mode.
pub fn is_executable(_file: &Metadata) -> bool {
    false
}

pub fn program_options() -> OpenOptions {
    OpenOptions::new()
}

pub fn make_executable(_file: &File) -> io::Result<()> {
    Ok(())
}

/// The standard library offers only the time of the file's creation.
pub fn identity(file: &Metadata) -> (i64, u64) {
    (0, file.creation_time())
}

/// A read-only folder can be listed and changed as it is.
pub fn open_up(_parent: &Dir, _name: &OsStr) -> io::Result<()> {
    Ok(())
}

/// A handle makes no link to an absolute path. While `_parent` is open, its path cannot change.
pub fn create_link(_parent: &Dir, target: &Path, link: &Path) -> io::Result<()> {
    if link.with_file_name(target).is_dir() {
        symlink_dir(target, link)
    } else {
        symlink_file(target, link)
    }
}

/// The folder inherits the access list of the user's profile.
pub fn create_private_dir(dir: &Path) -> io::Result<()> {
    fs::create_dir_all(dir)
}

/// Each user has a temporary folder of their own.
pub fn private_temp_dir(name: &str) -> io::Result<PathBuf> {
    Ok(env::temp_dir().join(name))
}
