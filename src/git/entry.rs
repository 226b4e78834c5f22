//! One file of a tree.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::content::Content;
use super::spool::Spool;
use crate::process::{is_executable, path_from_bytes};

/// Files by their paths.
pub type Entries = BTreeMap<PathBuf, Entry>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Plain,
    Executable,
    /// Its content is the path that it points to.
    Link,
    /// No version has one, but a copy may.
    Folder,
}

#[derive(Debug, Clone)]
pub struct Entry {
    pub kind: Kind,
    pub content: Content,
    /// The permissions on disk. A test may need its key to be private, which git does not record.
    pub permissions: Option<Permissions>,
}

/// Compares as git does, without the permissions.
impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.content == other.content
    }
}

impl Entry {
    pub fn plain(bytes: Vec<u8>) -> Self {
        Self {
            kind: Kind::Plain,
            content: Content::held(bytes),
            permissions: None,
        }
    }

    pub fn folder() -> Self {
        Self {
            kind: Kind::Folder,
            ..Self::plain(Vec::new())
        }
    }

    pub fn link_to(target: &Path) -> Self {
        Self {
            kind: Kind::Link,
            ..Self::plain(target.as_os_str().as_encoded_bytes().into())
        }
    }

    /// What is at the path now, whatever becomes of it later. `None` if neither a file nor a link is.
    pub fn set_aside(path: &Path, spool: &Arc<Spool>) -> io::Result<Option<Self>> {
        let Some(found) = metadata(path)? else {
            return Ok(None);
        };
        Self::on_disk(path, &found, || Content::spooled(File::open(path)?, spool))
    }

    /// The entry for what was `found` at the path, if that is a file or a link. `content` is called
    /// only for a file.
    pub(super) fn on_disk(
        path: &Path,
        found: &Metadata,
        content: impl FnOnce() -> io::Result<Content>,
    ) -> io::Result<Option<Self>> {
        if found.is_symlink() {
            return Ok(Some(Self::link_to(&fs::read_link(path)?)));
        }
        if !found.is_file() {
            return Ok(None);
        }
        let kind = if is_executable(found) {
            Kind::Executable
        } else {
            Kind::Plain
        };
        Ok(Some(Self {
            kind,
            content: content()?,
            permissions: Some(found.permissions()),
        }))
    }

    pub fn is_folder(&self) -> bool {
        self.kind == Kind::Folder
    }

    pub fn is_file(&self) -> bool {
        matches!(self.kind, Kind::Plain | Kind::Executable)
    }

    pub fn link_target(&self) -> Option<PathBuf> {
        if self.kind != Kind::Link {
            return None;
        }
        Some(path_from_bytes(&self.content.bytes().ok()?))
    }
}

/// The metadata of what is at the path, without following a link. `None` if nothing is there.
pub(super) fn metadata(path: &Path) -> io::Result<Option<Metadata>> {
    match fs::symlink_metadata(path) {
        Ok(found) => Ok(Some(found)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(error),
    }
}
