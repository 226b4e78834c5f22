//! Paths, links and permissions on Unix.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{env, io};

use cap_std::fs::Dir;

pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// Its size, divided among its hard links, of which cargo makes many.
pub fn share_of_disk(file: &Metadata) -> u64 {
    file.len() / file.nlink().max(1)
}

pub fn is_executable(file: &Metadata) -> bool {
    file.mode() & 0o100 != 0
}

/// With these, a file is created executable, as far as the umask allows.
pub fn program_options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(0o777);
    options
}

pub fn make_executable(file: &File) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(0o755))
}

/// The time of the file's last change of any kind, in nanoseconds, and its inode.
pub fn identity(file: &Metadata) -> (i64, u64) {
    let seconds = file.ctime().wrapping_mul(1_000_000_000);
    (seconds.wrapping_add(file.ctime_nsec()), file.ino())
}

/// Lets the owner list and change a folder. Anything else of that name is left as it is.
pub fn open_up(parent: &Dir, name: &OsStr) -> io::Result<()> {
    let found = parent.symlink_metadata(name)?;
    let mode = cap_std::fs::MetadataExt::mode(&found);
    if !found.is_dir() || mode & 0o700 == 0o700 {
        return Ok(());
    }
    let opened = cap_std::fs::Permissions::from_std(Permissions::from_mode(mode | 0o700));
    parent.set_permissions(name, opened)
}

/// `parent` is the folder that is to hold the link.
pub fn create_link(parent: &Dir, target: &Path, link: &Path) -> io::Result<()> {
    parent.symlink_contents(target, link.file_name().unwrap_or_default())
}

pub fn create_private_dir(dir: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(dir)
}

/// A lasting folder among the temporary files, which no other user can have prepared.
pub fn private_temp_dir(name: &str) -> io::Result<PathBuf> {
    let user = tempfile::tempfile()?.metadata()?.uid();
    let dir = env::temp_dir().join(format!("{name}-{user}"));
    create_private_dir(&dir)?;
    let found = fs::symlink_metadata(&dir)?;
    if !found.is_dir() || found.uid() != user || found.mode() & 0o077 != 0 {
        let problem = format!("{} is open to other users", dir.display());
        return Err(io::Error::other(problem));
    }
    Ok(dir)
}
