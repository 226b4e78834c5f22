//! Finds the repository, and knows which of its files are only the by-products of a run.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::command::Git;
use super::known::Known;
use super::spool::Spool;
use crate::process::{resolved, resolved_above};

pub const LOCK_FILE: &str = "Cargo.lock";

/// A git repository with a working tree.
#[derive(Debug, Clone)]
pub struct Repo {
    root: PathBuf,
    workspace: PathBuf,
    /// The folders that are no part of any version, by their absolute paths.
    excluded: Vec<PathBuf>,
    /// Where this repository is in the outermost one. It is empty except in a submodule.
    pub(super) prefix: PathBuf,
    pub(super) known: Arc<Known>,
}

impl Repo {
    /// The repository that holds the workspace.
    pub fn discover(workspace_root: &Path) -> Result<Self> {
        let shown = workspace_root.display();
        let workspace =
            dunce::canonicalize(workspace_root).with_context(|| format!("cannot open {shown}"))?;
        let root = match printed_path(&workspace, "--show-toplevel") {
            Err(error) if error.to_string().contains("not a git repository") => {
                if workspace.ancestors().any(|up| up.join(".jj").is_dir()) {
                    bail!("{shown} is in a jj workspace that has no `.git`; use the one that does")
                }
                bail!("{shown} is not in a git repository; run `git init`, and commit")
            }
            root => root?,
        };
        Ok(Self {
            root,
            workspace,
            excluded: Vec::new(),
            prefix: PathBuf::new(),
            known: Arc::default(),
        })
    }

    /// The top of the working tree, with symbolic links resolved.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The workspace's folder, from the root.
    pub fn workspace(&self) -> &Path {
        self.workspace
            .strip_prefix(&self.root)
            .unwrap_or(&self.workspace)
    }

    /// The same repository, seen without these folders.
    pub fn excluding(&self, dirs: &[PathBuf]) -> Self {
        let mut repo = Self {
            known: Arc::default(),
            ..self.clone()
        };
        for dir in dirs {
            // `target` may be a link to another disk, and neither end of it is part of a version.
            for spelling in [resolved(dir), resolved_above(dir)] {
                // `--store .` must not hide the code.
                if !self.workspace.starts_with(&spelling) && !repo.excluded.contains(&spelling) {
                    repo.excluded.push(spelling);
                }
            }
        }
        repo
    }

    /// Where contents are set aside in this run.
    pub fn spool(&self) -> &Arc<Spool> {
        &self.known.spool
    }

    pub(super) fn git(&self, args: &[&str]) -> Git {
        Git::new(&self.root, args)
    }

    /// Whether both are working trees of one repository.
    pub fn shares_history_with(&self, other: &Self) -> bool {
        let common = |repo: &Self| repo.common_dir().ok().map(|dir| resolved(&dir));
        common(self).is_some() && common(self) == common(other)
    }

    /// The repository of which this one is a submodule.
    pub fn superproject(&self) -> Option<Self> {
        let ask = self.git(&["rev-parse", "--show-superproject-working-tree"]);
        let root = ask.path().ok()?;
        if root.as_os_str().is_empty() {
            return None;
        }
        Self::discover(&root).ok()
    }

    /// The `.git` that all the repository's working trees share.
    pub(super) fn common_dir(&self) -> Result<PathBuf> {
        let dir = self.git(&["rev-parse", "--git-common-dir"]).path()?;
        Ok(self.root.join(dir))
    }

    /// The submodule or nested repository at this path, if one is checked out there.
    pub(super) fn nested(&self, path: &Path) -> Option<Self> {
        let root = self.root.join(path);
        if root.is_symlink() || !root.join(".git").exists() {
            return None;
        }
        Some(Self {
            root,
            prefix: self.prefix.join(path),
            ..self.clone()
        })
    }

    /// The excluded folders that are in the repository, relative to its root.
    pub(super) fn excluded(&self) -> impl Iterator<Item = &Path> {
        let dirs = self.excluded.iter();
        dirs.filter_map(|dir| dir.strip_prefix(&self.root).ok())
    }

    /// Whether this absolute path is an excluded folder, and not only inside one.
    pub fn is_excluded_itself(&self, path: &Path) -> bool {
        self.excluded.iter().any(|dir| dir == path)
    }

    /// Whether this path from the root is an excluded folder, or is inside one.
    pub fn is_excluded(&self, path: &Path) -> bool {
        self.excluded().any(|dir| path.starts_with(dir))
    }

    /// Whether an untracked file is in a target folder, or is the workspace's lock file.
    pub(super) fn is_made_by_cargo(&self, path: &Path) -> bool {
        self.root.join(path) == self.workspace.join(LOCK_FILE)
            || path.ancestors().skip(1).any(|dir| self.is_target_dir(dir))
    }

    pub fn is_target_dir(&self, dir: &Path) -> bool {
        let dir = self.root.join(dir);
        let has_a_tag = || dir.join("CACHEDIR.TAG").exists();
        dir.ends_with("target") && (dir.with_file_name("Cargo.toml").exists() || has_a_tag())
    }

    /// The index that a commit in progress is made from: `git commit -a` names one to its hooks.
    pub(super) fn index_of_hook(&self) -> Result<Option<PathBuf>> {
        let Some(named) = env::var_os("GIT_INDEX_FILE") else {
            return Ok(None);
        };
        let index = resolved(&self.root.join(named));
        let git_dir = printed_path(&self.root, "--absolute-git-dir")?;
        let is_of_another_repository = index
            .parent()
            .is_some_and(|dir| dir != git_dir && dir.join("HEAD").exists());
        if !index.is_file() || is_of_another_repository {
            return Ok(None);
        }
        Ok(Some(index))
    }
}

/// The path that `git rev-parse QUESTION` prints, with its links resolved.
fn printed_path(dir: &Path, question: &str) -> Result<PathBuf> {
    let path = Git::new(dir, &["rev-parse", question]).path()?;
    dunce::canonicalize(&path).with_context(|| format!("cannot open {}", path.display()))
}
