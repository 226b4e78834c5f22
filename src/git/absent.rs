//! What a clone names and does not have: the files that a partial clone or Git LFS left on the server.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Error, Result, anyhow};

use super::content::Content;
use super::entry::{Entry, metadata};
use super::listing::Objects;
use super::{Repo, Tree};

const LFS_POINTER: &str = "version https://git-lfs.github.com/spec/v1\n";
const LONGEST_LFS_POINTER: u64 = 1024;

impl Repo {
    /// Adds the way out to git's complaint about an object, whose words differ between versions.
    pub(super) fn explain_absence(&self, error: Error) -> Error {
        let promisors = ["config", "--get-regexp", r"^remote\..*\.promisor$", "true"];
        if !matches!(self.git(&promisors).ask(), Ok(Some(_))) {
            return error;
        }
        // It may have a line for each file.
        let complaint = error.to_string();
        anyhow!(
            "this partial clone lacks another version's files, and nothing is fetched for you; \
             run `git fetch --refetch --no-filter` ({})",
            complaint.lines().next().unwrap_or_default()
        )
    }

    /// The files that a sparse checkout keeps off the disk, and that were never fetched either.
    /// The user's own build does without them, and so does every version that has them unchanged.
    pub(super) fn never_fetched(&self, sparse: &Objects) -> Result<Objects> {
        if sparse.is_empty() {
            return Ok(Objects::new());
        }
        let list = ["rev-list", "--objects", "--quiet", "--missing=print"];
        let list = self.git(&list).arg("--no-walk").arg("HEAD").run()?;
        let list = String::from_utf8_lossy(&list);
        let ids: BTreeSet<_> = list
            .lines()
            .filter_map(|line| line.strip_prefix('?'))
            .collect();
        let mut absent = sparse.clone();
        absent.retain(|_, object| ids.contains(&*object.id));
        Ok(absent)
    }

    /// The file that an LFS pointer stands for, if it has been downloaded; or else the entry itself.
    pub(super) fn with_lfs_content(&self, entry: Entry) -> Result<Entry> {
        let Some(id) = lfs_id(&entry) else {
            return Ok(entry);
        };
        let storage = self.git(&["config", "lfs.storage"]).ask()?;
        let mut file = self.common_dir()?.join(storage.as_deref().unwrap_or("lfs"));
        file.extend(["objects", &id[..2], &id[2..4], &id]);
        let Some(found) = metadata(&file)? else {
            return Ok(entry);
        };
        let content = Content::uncommitted(&file, &found, self.spool())?;
        Ok(Entry { content, ..entry })
    }
}

impl Tree {
    /// A file of which this version has only the LFS pointer, unless `other` has just the same.
    pub fn undownloaded_file(&self, other: &Self) -> Option<&PathBuf> {
        for (path, entry) in self.entries.iter() {
            if other.entries.get(path) != Some(entry) && lfs_id(entry).is_some() {
                return Some(path);
            }
        }
        None
    }
}

/// The SHA-256 of the file that the entry stands for, if the entry is an LFS pointer.
fn lfs_id(entry: &Entry) -> Option<String> {
    if entry.content.len() > LONGEST_LFS_POINTER {
        return None;
    }
    let text = String::from_utf8(entry.content.bytes().ok()?).ok()?;
    let mut fields = text.strip_prefix(LFS_POINTER)?.lines();
    let id = fields.find_map(|field| field.strip_prefix("oid sha256:"))?;
    if id.len() != 64 || !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    Some(id.to_owned())
}
