//! The one place that removes or renames files. `clippy.toml` forbids it everywhere else, where only
//! `tempfile` moves and removes what it has made itself.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use cap_fs_ext::DirExt;
use cap_std::ambient_authority;
use cap_std::fs::{Dir, OpenOptions};

use super::platform;

/// A handle to a folder that this program made, such as a copy of the workspace.
///
/// Tests run in such folders, and may leave links there that lead to the user's files. So each
/// method takes a path below the folder, and refuses one that goes through a link or a `..`. None
/// changes a file in place either, since it may be a hard link to one of the user's.
#[derive(Debug)]
pub struct OwnFolder {
    path: PathBuf,
    handle: Dir,
}

impl OwnFolder {
    /// The path itself is trusted, links and all: the user may keep a cache on another disk.
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self {
            path: path.to_owned(),
            handle: Dir::open_ambient_dir(path, ambient_authority())?,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A handle to a folder below this one, which is created if it is missing.
    pub fn subfolder(&self, path: &Path) -> io::Result<Self> {
        Ok(Self {
            path: path.to_owned(),
            handle: self.create_and_enter(path)?,
        })
    }

    /// Creates the folder, and those above it.
    pub fn create_folder(&self, path: &Path) -> io::Result<()> {
        self.create_and_enter(path).map(drop)
    }

    /// Fails if anything has that name.
    pub fn create_file(&self, path: &Path) -> io::Result<File> {
        let (parent, name) = self.parent_of(path)?;
        let file = parent.open_with(name, OpenOptions::new().write(true).create_new(true))?;
        Ok(file.into_std())
    }

    /// Fails if anything has that name.
    pub fn create_link(&self, target: &Path, link: &Path) -> io::Result<()> {
        let (parent, _) = self.parent_of(link)?;
        platform::create_link(&parent, target, link)
    }

    /// Lets the owner list and change a folder, which a test may have locked.
    pub fn open_up(&self, folder: &Path) -> io::Result<()> {
        let (parent, name) = self.parent_of(folder)?;
        platform::open_up(&parent, name)
    }

    #[expect(clippy::disallowed_methods)]
    pub fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let (old_parent, old_name) = self.parent_of(from)?;
        let (new_parent, new_name) = self.parent_of(to)?;
        old_parent.rename(old_name, &new_parent, new_name)
    }

    /// Removes whatever is there, if anything is. Of a link, only the link is removed.
    pub fn remove(&self, path: &Path) -> io::Result<()> {
        let removed = self
            .parent_of(path)
            .and_then(|(parent, name)| remove_entry(&parent, name));
        match removed {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            other => other,
        }
    }

    /// The names that lead from this folder down to the path.
    fn names_down_to<'p>(&self, path: &'p Path) -> io::Result<Vec<&'p OsStr>> {
        let below = path
            .strip_prefix(&self.path)
            .map_err(|_| self.refusal(path))?;
        let mut names = Vec::new();
        for component in below.components() {
            match component {
                Component::Normal(name) => names.push(name),
                _ => return Err(self.refusal(path)),
            }
        }
        Ok(names)
    }

    /// The folder that holds the path, and the path's name in it.
    fn parent_of<'p>(&self, path: &'p Path) -> io::Result<(Dir, &'p OsStr)> {
        let mut names = self.names_down_to(path)?;
        let own_name = names.pop().ok_or_else(|| self.refusal(path))?;
        let mut folder = self.handle.try_clone()?;
        for name in names {
            folder = folder.open_dir_nofollow(name)?;
        }
        Ok((folder, own_name))
    }

    fn create_and_enter(&self, path: &Path) -> io::Result<Dir> {
        let mut folder = self.handle.try_clone()?;
        for name in self.names_down_to(path)? {
            match folder.create_dir(name) {
                Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
                _ => folder = folder.open_dir_nofollow(name)?,
            }
        }
        Ok(folder)
    }

    fn refusal(&self, path: &Path) -> io::Error {
        let problem = format!("{} is not in {}", path.display(), self.path.display());
        io::Error::new(ErrorKind::PermissionDenied, problem)
    }
}

#[expect(clippy::disallowed_methods)]
fn remove_entry(parent: &Dir, name: &OsStr) -> io::Result<()> {
    if !parent.symlink_metadata(name)?.is_dir() {
        return parent.remove_file_or_symlink(name);
    }
    platform::open_up(parent, name)?;
    let folder = parent.open_dir_nofollow(name)?;
    let mut children = Vec::new();
    for child in folder.entries()? {
        children.push(child?.file_name());
    }
    for child in children {
        match remove_entry(&folder, &child) {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    // Windows removes no folder that is open.
    drop(folder);
    parent.remove_dir(name)
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn no_link_and_no_parent_leads_out() {
        let scratch = tempfile::tempdir().unwrap();
        let (ours, theirs) = (scratch.path().join("ours"), scratch.path().join("theirs"));
        fs::create_dir_all(ours.join("locked")).unwrap();
        fs::create_dir(&theirs).unwrap();
        fs::write(theirs.join("notes"), "").unwrap();
        fs::set_permissions(&theirs, PermissionsExt::from_mode(0o555)).unwrap();
        symlink(&theirs, ours.join("absolute")).unwrap();
        symlink("../../theirs", ours.join("locked/relative")).unwrap();
        let folder = OwnFolder::open(&ours).unwrap();

        for way_out in ["absolute", "locked/relative", "../theirs"] {
            let way_out = ours.join(way_out);
            let (old, new) = (way_out.join("notes"), way_out.join("new"));
            assert!(folder.remove(&old).is_err());
            assert!(folder.rename(&old, &ours.join("taken")).is_err());
            assert!(folder.create_file(&new).is_err());
            assert!(folder.create_folder(&new).is_err());
            assert!(folder.create_link(&ours, &new).is_err());
            let _ = folder.open_up(&way_out);
        }
        assert!(folder.remove(&theirs).is_err());
        assert!(folder.remove(&ours).is_err());

        fs::set_permissions(ours.join("locked"), PermissionsExt::from_mode(0o000)).unwrap();
        for name in ["absolute", "locked", "never/there"] {
            folder.remove(&ours.join(name)).unwrap();
        }
        assert_eq!(fs::read_dir(&ours).unwrap().count(), 0);
        assert_eq!(fs::read_dir(&theirs).unwrap().count(), 1);
        assert!(theirs.metadata().unwrap().permissions().readonly());
        fs::set_permissions(&theirs, PermissionsExt::from_mode(0o755)).unwrap();
    }
}
