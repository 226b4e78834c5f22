//! One file of a tree.

use std::fs::{self, File, Permissions};
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::process::{create_link, is_executable, make_executable, path_from_bytes};

/// A larger file is left on disk, so that a repository of assets does not fill the memory.
const LARGEST_HELD: u64 = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Plain,
    Executable,
    /// Its content is the path that it points to.
    Link,
    /// No version has one, but a copy may.
    Folder,
}

#[derive(Debug, Clone)]
pub enum Content {
    Held(Arc<[u8]>),
    OnDisk {
        path: PathBuf,
        digest: [u8; 32],
        /// Keeps the file there, if it is in a folder of ours.
        _folder: Option<Arc<TempDir>>,
    },
}

impl Content {
    pub fn bytes(&self) -> io::Result<Vec<u8>> {
        match self {
            Self::Held(bytes) => Ok(bytes.to_vec()),
            Self::OnDisk { path, .. } => fs::read(path),
        }
    }

    fn digest(&self) -> [u8; 32] {
        match self {
            Self::Held(bytes) => Sha256::digest(bytes).into(),
            Self::OnDisk { digest, .. } => *digest,
        }
    }
}

impl PartialEq for Content {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Held(ours), Self::Held(theirs)) => ours == theirs,
            _ => self.digest() == other.digest(),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Entry {
    pub kind: Kind,
    pub content: Content,
    /// As they are on disk. A test may need its key to be private, which git does not record.
    pub permissions: Option<Permissions>,
}

/// As git sees it.
impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.content == other.content
    }
}

impl Entry {
    pub fn plain(bytes: Vec<u8>) -> Self {
        Self {
            kind: Kind::Plain,
            content: Content::Held(bytes.into()),
            permissions: None,
        }
    }

    pub fn folder() -> Self {
        Self {
            kind: Kind::Folder,
            ..Self::plain(Vec::new())
        }
    }

    pub fn is_folder(&self) -> bool {
        self.kind == Kind::Folder
    }

    pub fn link_to(target: &Path) -> Self {
        Self {
            kind: Kind::Link,
            ..Self::plain(target.as_os_str().as_encoded_bytes().into())
        }
    }

    /// The same file, wherever the original goes.
    pub fn held(self) -> io::Result<Self> {
        let content = Content::Held(self.content.bytes()?.into());
        Ok(Self { content, ..self })
    }

    /// The same for a file that may be large, which is copied into `folder`.
    pub fn kept_in(mut self, folder: &Arc<TempDir>) -> io::Result<Self> {
        if let Content::OnDisk {
            path,
            digest,
            _folder,
        } = &mut self.content
        {
            let (copy, kept) = tempfile::NamedTempFile::new_in(folder.path())?.keep()?;
            *digest = copy_and_hash(path, copy)?;
            (*path, *_folder) = (kept, Some(Arc::clone(folder)));
        }
        Ok(self)
    }

    /// With the text of a small file edited. Any other stays as it is.
    pub fn map_text(&self, edit: impl Fn(&str) -> Vec<u8>) -> Self {
        let mut entry = self.clone();
        if let Content::Held(bytes) = &mut entry.content
            && let Ok(text) = str::from_utf8(bytes)
            && self.kind != Kind::Link
        {
            *bytes = edit(text).into();
        }
        entry
    }

    /// `None` if neither a file nor a link is there.
    pub fn read(path: &Path, folder: Option<&Arc<TempDir>>) -> io::Result<Option<Self>> {
        let found = match fs::symlink_metadata(path) {
            Err(e) if matches!(e.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(None);
            }
            found => found?,
        };
        if found.is_symlink() {
            return Ok(Some(Self::link_to(&fs::read_link(path)?)));
        }
        if !found.is_file() {
            return Ok(None);
        }
        let content = if found.len() <= LARGEST_HELD {
            Content::Held(fs::read(path)?.into())
        } else {
            Content::OnDisk {
                path: path.to_owned(),
                digest: copy_and_hash(path, io::sink())?,
                _folder: folder.cloned(),
            }
        };
        let kind = if is_executable(&found) {
            Kind::Executable
        } else {
            Kind::Plain
        };
        Ok(Some(Self {
            kind,
            content,
            permissions: Some(found.permissions()),
        }))
    }

    pub fn link_target(&self) -> Option<PathBuf> {
        let target = (self.kind == Kind::Link).then(|| self.content.bytes().ok())??;
        Some(path_from_bytes(&target))
    }

    /// Fails if anything is at `to`, so that no write follows a link.
    pub fn create(&self, to: &Path) -> io::Result<()> {
        if let Some(target) = self.link_target() {
            return create_link(&target, to);
        }
        let mut file = File::create_new(to)?;
        match &self.content {
            Content::Held(bytes) => file.write_all(bytes)?,
            Content::OnDisk { path, digest, .. } => {
                if copy_and_hash(path, &file)? != *digest {
                    let problem = format!("{} changed during the run", path.display());
                    return Err(io::Error::other(problem));
                }
            }
        }
        match &self.permissions {
            Some(permissions) => file.set_permissions(permissions.clone()),
            None if self.kind == Kind::Executable => make_executable(&file),
            None => Ok(()),
        }
    }
}

/// Copies a file, and returns the digest of what was copied.
fn copy_and_hash(from: &Path, mut to: impl Write) -> io::Result<[u8; 32]> {
    let mut from = BufReader::with_capacity(1 << 16, File::open(from)?);
    let mut hasher = Sha256::new();
    loop {
        let block = from.fill_buf()?;
        if block.is_empty() {
            return Ok(hasher.finalize().into());
        }
        hasher.update(block);
        to.write_all(block)?;
        let length = block.len();
        from.consume(length);
    }
}
