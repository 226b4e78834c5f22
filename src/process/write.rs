//! Writes a file so that readers see the whole of it or none.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

/// Creates the file's folders, and keeps the permissions of a file that is there already.
///
/// There is no `fsync`: a file lost to a power cut is cheaper than a wait in every run.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = fs::symlink_metadata(path).ok();
    // A rename would replace a link, a pipe or a device, and not write to it.
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return fs::write(path, bytes);
    }
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    // Made as any other file is: a temporary file's own permissions would shut out other users.
    let mut draft = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    if let Some(old) = old {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file_mut().write_all(bytes)?;
    draft.persist(&path)?;
    Ok(())
}

/// The name and the text of the file that keeps a target folder out of backups. See
/// <https://bford.info/cachedir/>.
pub const TARGET_TAG: (&str, &str) = (
    "CACHEDIR.TAG",
    "Signature: 8a477f597d28d172789f06886806bc55\n# cargo's target folder\n",
);

/// Cargo keeps its target folder out of backups only when it is the one to create it.
pub fn create_target_dir(dir: &Path) -> io::Result<()> {
    if dir.exists() {
        return Ok(());
    }
    fs::create_dir_all(dir)?;
    let (name, text) = TARGET_TAG;
    fs::write(dir.join(name), text)
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn folders_are_made_and_permissions_and_links_are_kept() {
        let root = tempfile::tempdir().unwrap();
        let [plain, file, link] = ["plain", "new/file", "link"].map(|it| root.path().join(it));
        let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        fs::write(&plain, "").unwrap();
        write_atomically(&file, b"one").unwrap();
        assert_eq!(mode(&file), mode(&plain));

        fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
        write_atomically(&file, b"two").unwrap();
        assert_eq!(mode(&file), 0o640);

        symlink(&file, &link).unwrap();
        write_atomically(&link, b"three").unwrap();
        assert_eq!(fs::read(&file).unwrap(), b"three");
        assert_eq!(fs::read_dir(root.path().join("new")).unwrap().count(), 1);
    }
}
