//! What is on disk, and that git does not track.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Repo;
use super::command::records;
use crate::process::{path_from_bytes, resolved};

impl Repo {
    /// The paths that git does not track, ignored or not. A folder in which nothing is tracked
    /// stands for all that it holds.
    pub fn untracked(&self) -> Result<Vec<PathBuf>> {
        let listing = self.git(&["ls-files", "-z", "--others", "--directory"]);
        let mut paths: Vec<PathBuf> = Vec::new();
        for record in records(&listing.run()?) {
            // This drops the slash after a folder's name.
            paths.push(path_from_bytes(record).components().collect());
        }
        for (path, nested, _) in self.submodules(&self.staged_objects(None)?) {
            paths.extend(nested.untracked()?.iter().map(|below| path.join(below)));
        }
        Ok(paths)
    }

    /// The folders that have a `Cargo.toml`, on disk or in the index, which git does not ignore.
    pub fn packages(&self) -> Result<Vec<PathBuf>> {
        let list = [
            "ls-files",
            "-z",
            "--cached",
            "--others",
            "--exclude-standard",
        ];
        let listing = self.git(&list).arg(":(glob)**/Cargo.toml").run()?;
        let mut folders = Vec::new();
        for record in records(&listing) {
            let manifest = self.root().join(path_from_bytes(record));
            if let Some(folder) = manifest.parent() {
                folders.push(folder.to_owned());
            }
        }
        Ok(folders)
    }

    /// Those of these paths that git ignores.
    pub fn ignored_among(&self, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let mut input = Vec::new();
        for path in paths {
            input.extend(path.as_os_str().as_encoded_bytes());
            input.push(0);
        }
        let check = self.git(&["check-ignore", "-z", "--stdin"]);
        let ignored = check.input(&input)?.output()?.stdout;
        Ok(records(&ignored).map(path_from_bytes).collect())
    }

    /// Whether the folder is another working tree of this repository. Coding agents keep theirs
    /// inside the main one, and what they do there is no part of this change.
    pub fn is_other_worktree(&self, folder: &Path) -> bool {
        let folder = self.root().join(folder);
        let Ok(pointer) = fs::read_to_string(folder.join(".git")) else {
            return false;
        };
        let Some(git_dir) = pointer.trim_end().strip_prefix("gitdir: ") else {
            return false;
        };
        let git_dir = resolved(&folder.join(git_dir));
        let common = self.common_dir();
        common.is_ok_and(|common| git_dir.starts_with(resolved(&common).join("worktrees")))
    }
}
