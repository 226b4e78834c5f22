//! A `.git` for a copy. It reads the user's objects and settings, and writes only to itself.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::entry::{Entries, Entry};
use super::tree::Revision;
use super::{Repo, Tree};
use crate::text::with_slashes;

impl Repo {
    /// The files of the tree's `.git`, and of its submodules', by their paths from the root.
    /// `exclude` has more patterns for git to ignore.
    pub fn git_files(&self, tree: &Tree, exclude: &str) -> Result<Entries> {
        self.git_files_at(&tree.revision, exclude.as_bytes())
    }

    fn git_files_at(&self, revision: &Revision, exclude: &[u8]) -> Result<Entries> {
        let (commit, objects) = match revision {
            Revision::Commit(rev) => (self.commit_of(rev)?, self.objects_at(rev)?),
            Revision::Index => {
                let index = self.index_of_hook()?;
                (self.head()?, self.staged_objects(index.as_deref())?)
            }
        };
        let common = self.common_dir()?;
        let own = |name: &str| fs::read(common.join(name));
        let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
        let index = scratch.path().join("index");
        self.write_index(&objects, &index)?;
        let refs = ["for-each-ref", "--format=%(objectname) %(refname)"];
        let objects_dir = common.join("objects").into_os_string();
        let excluded = own("info/exclude").unwrap_or_default();

        let mut files: Vec<(String, Option<Vec<u8>>)> = vec![
            ("config".into(), Some(self.config(&common)?.into())),
            ("index".into(), fs::read(index).ok()),
            (
                "info/exclude".into(),
                Some([&excluded, &b"\n"[..], exclude].concat()),
            ),
            (
                "objects/info/alternates".into(),
                Some(objects_dir.into_encoded_bytes()),
            ),
            ("packed-refs".into(), Some(self.git(&refs).run()?)),
            ("shallow".into(), own("shallow").ok()),
        ];
        // In every version the user's branch is checked out, as if it stood at that commit.
        let commit = commit.map(|id| format!("{id}\n").into_bytes());
        match self.branch()? {
            Some(branch) => {
                files.push(("HEAD".into(), Some(format!("ref: {branch}\n").into())));
                files.push((branch, commit));
            }
            None => files.push(("HEAD".into(), commit)),
        }
        let git_dir = self.prefix.join(".git");
        let mut entries = Entries::from([(git_dir.join("refs"), Entry::folder())]);
        for (name, bytes) in files {
            if let Some(bytes) = bytes {
                entries.insert(git_dir.join(name), Entry::plain(bytes));
            }
        }
        for (_, nested, commit) in self.submodules(&objects) {
            let revision = match revision {
                Revision::Commit(_) => Revision::Commit(commit),
                Revision::Index => Revision::Index,
            };
            entries.extend(nested.git_files_at(&revision, b"")?);
        }
        Ok(entries)
    }

    /// The text of the copy's `.git/config`, which includes the user's. It repeats the format,
    /// since git takes that and the working tree from this file alone.
    fn config(&self, common: &Path) -> Result<String> {
        let format = self.git(&["rev-parse", "--show-object-format"]).ask()?;
        let extensions = match format.as_deref() {
            Some("sha256") => "[extensions]\nobjectFormat = sha256\n",
            _ => "",
        };
        let users = with_slashes(&common.join("config").to_string_lossy()).replace('"', "\\\"");
        Ok(format!(
            "[include]\npath = \"{users}\"\n\
             [core]\nrepositoryFormatVersion = {}\nbare = false\nfsmonitor =\n\
             sparseCheckout = false\n{extensions}",
            u8::from(!extensions.is_empty())
        ))
    }
}
