//! The bytes of one file: what identifies them, and where to get them when they are needed.

use std::fs::{File, Metadata};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use sha2::{Digest, Sha256};

use super::command::Git;
use super::spool::Spool;
use crate::process::Stamp;
use crate::text::hex;

/// The size of the largest uncommitted file that is copied aside, in case a test changes it.
const LARGEST_SET_ASIDE: u64 = 16 << 20;

/// The bytes of one file. It is cheap to clone, and trees share it.
#[derive(Debug, Clone)]
pub struct Content(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    id: String,
    len: u64,
    source: Source,
    /// The SHA-256 of the bytes, once that is known. `None` if they cannot be read.
    digest: OnceLock<Option<String>>,
}

#[derive(Debug, Clone)]
enum Source {
    Held(Vec<u8>),
    Spooled(Arc<Spool>, Range<u64>),
    /// A file of the user's, for as long as it has this stamp.
    OnDisk {
        path: PathBuf,
        stamp: Stamp,
        /// Git's id of the same content, from which it is read if the file has changed.
        object: Option<String>,
    },
}

impl Content {
    pub fn held(bytes: Vec<u8>) -> Self {
        let id = hex(&Sha256::digest(&bytes));
        Self::new(id, bytes.len() as u64, Source::Held(bytes))
    }

    /// What `from` holds now, whatever becomes of it later.
    pub fn spooled(from: impl Read, spool: &Arc<Spool>) -> io::Result<Self> {
        let mut id = String::new();
        let range = spool.append(|file| {
            id = copy_and_hash(from, file)?;
            Ok(())
        })?;
        let len = range.end - range.start;
        Ok(Self::new(
            id,
            len,
            Source::Spooled(Arc::clone(spool), range),
        ))
    }

    /// A file that is on disk as git has it. Nothing is read yet.
    pub(super) fn committed(path: &Path, found: &Metadata, object: &str) -> Self {
        let source = Source::OnDisk {
            path: path.to_owned(),
            stamp: Stamp::of(found),
            object: Some(object.to_owned()),
        };
        Self::of_object(object, found.len(), source)
    }

    /// The same bytes, under the id that they have when they are on disk as git has them.
    pub(super) fn with_object_id(&self, object: &str) -> Self {
        let content = Self::of_object(object, self.len(), self.0.source.clone());
        content.0.digest.get_or_init(|| self.digest().cloned());
        content
    }

    /// A file that git cannot give back.
    pub(super) fn uncommitted(
        path: &Path,
        found: &Metadata,
        spool: &Arc<Spool>,
    ) -> io::Result<Self> {
        let file = File::open(path)?;
        if found.len() <= LARGEST_SET_ASIDE {
            return Self::spooled(file, spool);
        }
        let source = Source::OnDisk {
            path: path.to_owned(),
            stamp: Stamp::of(found),
            object: None,
        };
        let id = copy_and_hash(file, &mut io::sink())?;
        Ok(Self::new(id, found.len(), source))
    }

    fn new(digest: String, len: u64, source: Source) -> Self {
        Self(Arc::new(Inner {
            id: digest.clone(),
            len,
            source,
            digest: Some(digest).into(),
        }))
    }

    fn of_object(object: &str, len: u64, source: Source) -> Self {
        Self(Arc::new(Inner {
            // One object has several lengths on disk, if its line endings differ.
            id: format!("{object}/{len}"),
            len,
            source,
            digest: OnceLock::new(),
        }))
    }

    /// What identifies the bytes. Two contents with one id are the same, in any run.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    pub fn len(&self) -> u64 {
        self.0.len
    }

    /// Whether `other` has the same bytes, under whatever id.
    pub(super) fn has_bytes_of(&self, other: &Self) -> bool {
        if self == other {
            return true;
        }
        self.len() == other.len() && self.digest().is_some() && self.digest() == other.digest()
    }

    fn digest(&self) -> Option<&String> {
        let read = || {
            let mut hasher = Hashing(Sha256::new());
            self.copy_to(&mut hasher).ok()?;
            Some(hex(&hasher.0.finalize()))
        };
        self.0.digest.get_or_init(read).as_ref()
    }

    pub fn bytes(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.copy_to(&mut bytes)?;
        Ok(bytes)
    }

    pub fn copy_to(&self, to: &mut impl Write) -> io::Result<()> {
        let (path, stamp, object) = match &self.0.source {
            Source::Held(bytes) => return to.write_all(bytes),
            Source::Spooled(spool, range) => return spool.copy(range, to),
            Source::OnDisk {
                path,
                stamp,
                object,
            } => (path, stamp, object),
        };
        if Stamp::at(path) == Some(*stamp) {
            io::copy(&mut File::open(path)?, to)?;
            if Stamp::at(path) == Some(*stamp) {
                return Ok(());
            }
        } else if let Some(object) = object
            && let Some(bytes) = from_git(path, object)
            && bytes.len() as u64 == self.len()
        {
            return to.write_all(&bytes);
        }
        let problem = format!("{} changed during the run", path.display());
        Err(io::Error::other(problem))
    }
}

impl PartialEq for Content {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

/// The object as git would check it out at this path.
fn from_git(path: &Path, object: &str) -> Option<Vec<u8>> {
    // A test may have removed the file's folder too.
    let folder = path.ancestors().skip(1).find(|above| above.is_dir())?;
    let git = Git::new(folder, &["cat-file", "--filters", "--path"]);
    let below = path.strip_prefix(folder).ok()?;
    git.arg(below).arg(object).run().ok()
}

struct Hashing(Sha256);

impl Write for Hashing {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Returns the digest of what was copied.
fn copy_and_hash(from: impl Read, to: &mut impl Write) -> io::Result<String> {
    let mut from = BufReader::with_capacity(1 << 16, from);
    let mut hasher = Sha256::new();
    loop {
        let block = from.fill_buf()?;
        if block.is_empty() {
            return Ok(hex(&hasher.finalize()));
        }
        hasher.update(block);
        to.write_all(block)?;
        let length = block.len();
        from.consume(length);
    }
}
