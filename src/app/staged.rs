//! `--staged` and `--commit`: test what is about to be committed, or pushed.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::session::Session;
use crate::git::{Repo, Tree};
use crate::lab::{Lab, Place, Slot};
use crate::model::{Failure, Files, Observation};
use crate::process::Folder;

const MAX_NAMED: usize = 5;
/// From the standard library's error.
const LONG_SOCKET_PATH: &str = "shorter than SUN_LEN";

/// What is staged in git, or one of its commits.
pub struct Staged {
    pub tree: Tree,
    /// `None` for the index.
    pub commit: Option<String>,
    /// If so, it needs no sandbox.
    is_the_working_tree: bool,
    slot: Slot,
}

impl Staged {
    /// From now on, a git hook's variables are kept from the tests.
    pub fn read(session: &mut Session<'_>) -> Result<Self> {
        let tree = session
            .repo()
            .context("--staged needs git")?
            .staged_tree()?;
        Self::new(session, tree, None)
    }

    pub fn of_commit(session: &mut Session<'_>, rev: &str) -> Result<Self> {
        let repo = session.repo().context("--commit needs git")?;
        let commit = repo.base(Some(rev))?.commit;
        let tree = repo.tree_at(&commit)?;
        Self::new(session, tree, Some(commit))
    }

    fn new(session: &mut Session<'_>, tree: Tree, commit: Option<String>) -> Result<Self> {
        session.project.hides_git = true;
        let repo = session.repo()?;
        let is_todays = commit.is_none() || commit == repo.head()?;
        Ok(Self {
            slot: if is_todays {
                Slot::Staged
            } else {
                Slot::Commit
            },
            commit,
            is_the_working_tree: tree == repo.working_tree()?,
            tree,
        })
    }

    pub fn place(&self) -> Place<'_> {
        match self.is_the_working_tree {
            true => Place::WorkingTree,
            false => Place::sandbox(self.slot, &self.tree),
        }
    }

    /// Returns a warning for each way in which what ran was not the commit alone.
    pub fn check(&self, lab: &mut Lab<'_>, repo: &Repo, run: &Observation) -> Result<Vec<String>> {
        if run.was_stopped {
            return Ok(Vec::new());
        }
        let shortfall = lab.shortfall(self.place());
        let found = lab.unversioned(self.place(), &self.tree)?;
        let is_unstaged = |path: &&PathBuf| self.tree.read(path) != Folder(repo.root()).read(path);
        let is_red = run.failures().next().is_some();
        if let Some(path) = found
            .of_the_working_tree
            .iter()
            .find(is_unstaged)
            .filter(|_| !is_red)
        {
            bail!(
                "an absolute path led the build to the unstaged {}, so what is staged was not \
                 tested; make the path relative, or stage the file",
                path.display()
            );
        }
        let mut warnings = Vec::new();
        if !found.ignored.is_empty() {
            let names = found.ignored.iter().take(MAX_NAMED);
            let names = Vec::from_iter(names.map(|it| it.display().to_string())).join(", ");
            warnings.push(format!(
                "the build read {names}, which git ignores; unless it is generated, the commit \
                 will not build elsewhere"
            ));
        }
        if !self.is_the_working_tree && self.slot == Slot::Commit {
            let lacks = shortfall
                .into_iter()
                .chain(lab.ignored_files()?.shortfall());
            for lack in lacks {
                warnings.push(format!(
                    "the commit may not have been tested in full: {lack}"
                ));
            }
        }
        let is_about_a_socket = |failure: &Failure| failure.output.contains(LONG_SOCKET_PATH);
        if !self.is_the_working_tree && run.failures().any(is_about_a_socket) {
            warnings.push(
                "the tests ran in a copy, whose path is too long for a socket; set \
                 CARGO_FAILURE_CLASSIFY_CACHE to a short path, such as /var/tmp/fc"
                    .to_owned(),
            );
        }
        Ok(warnings)
    }
}
