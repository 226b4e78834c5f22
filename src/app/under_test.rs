//! Which files a run tests: the working tree, what is staged, or a commit.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::session::Session;
use crate::git::{Repo, State, Tree};
use crate::lab::{Lab, Place, Slot};
use crate::model::{Failure, Files, Observation};
use crate::process::Folder;

const MAX_NAMED: usize = 5;
/// The standard library's words for a path that is too long for a socket.
const LONG_SOCKET_PATH: &str = "shorter than SUN_LEN";

/// What the user asks to have tested.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Subject {
    #[default]
    WorkingTree,
    Staged,
    Commit(String),
}

/// The files that are tested, as they were before any test could write one, or the user save one.
pub struct UnderTest {
    /// The staged or committed files. `None` for the working tree, which is read only if it is
    /// needed.
    version: Option<Tree>,
    /// The sandbox that they are tested in. `None` if they are the working tree's, and need no
    /// copy.
    slot: Option<Slot>,
    /// The commit that was named.
    pub commit: Option<String>,
    /// The state of the working tree. `None` without git.
    state: Option<State>,
}

impl UnderTest {
    /// Finds the files that `subject` means. For anything but the working tree, a git hook's
    /// variables are kept from the tests from now on.
    pub fn resolve(session: &mut Session<'_>, subject: &Subject) -> Result<Self> {
        let (version, commit) = match subject {
            Subject::WorkingTree => (None, None),
            Subject::Staged => {
                let repo = session.repo().context("--staged needs git")?;
                (Some(repo.staged_tree()?), None)
            }
            Subject::Commit(rev) => {
                let repo = session.repo().context("--commit needs git")?;
                let commit = repo.base(Some(rev))?.commit;
                (Some(repo.tree_at(&commit)?), Some(commit))
            }
        };
        let state = session.repo().and_then(Repo::state).ok();
        let mut slot = None;
        if let Some(tree) = &version {
            session.project.hides_git = true;
            let head = state.as_ref().and_then(|state| state.commit.as_ref());
            let is_todays = commit.is_none() || commit.as_ref() == head;
            if *tree != session.repo()?.working_tree()? {
                slot = Some(if is_todays {
                    Slot::Staged
                } else {
                    Slot::Commit
                });
            }
        }
        Ok(Self {
            version,
            slot,
            commit,
            state,
        })
    }

    pub fn place(&self) -> Place<'_> {
        match (self.slot, &self.version) {
            (Some(slot), Some(tree)) => Place::sandbox(slot, tree),
            _ => Place::WorkingTree,
        }
    }

    /// The files that are tested. The first call must come before any test runs.
    pub fn tree(&self, repo: &Repo) -> Result<Tree> {
        match &self.version {
            Some(tree) => Ok(tree.clone()),
            None => repo.working_tree(),
        }
    }

    /// The commit that the files are, or are on top of.
    pub fn head(&self) -> Option<String> {
        if self.commit.is_some() {
            return self.commit.clone();
        }
        self.state.as_ref()?.commit.clone()
    }

    /// Git's digest of the files, if they are tested in place.
    pub fn digest(&self) -> Option<&str> {
        if self.slot.is_some() {
            return None;
        }
        Some(&self.state.as_ref()?.digest)
    }

    /// Whether the files are still as they were. A copy is reset, so it always is.
    pub fn is_unchanged(&self, session: &Session<'_>) -> bool {
        let Some(then) = self.digest() else {
            return true;
        };
        let now = session.repo().and_then(Repo::state);
        now.is_ok_and(|now| now.digest == then)
    }

    /// Returns a warning for each way in which what ran was not the commit alone.
    pub fn check(
        &self,
        lab: &mut Lab<'_>,
        session: &Session<'_>,
        run: &Observation,
    ) -> Result<Vec<String>> {
        let Some(tree) = &self.version else {
            return Ok(Vec::new());
        };
        if run.was_stopped {
            return Ok(Vec::new());
        }
        let shortfall = lab.shortfall(self.place());
        let found = lab.unversioned(self.place(), tree)?;
        let working_tree = Folder(session.repo()?.root());
        let is_unstaged = |path: &&PathBuf| tree.read(path) != working_tree.read(path);
        let is_green = run.failures().next().is_none();
        if is_green && let Some(path) = found.of_the_working_tree.iter().find(is_unstaged) {
            bail!(
                "an absolute path led the build to the unstaged {}, so what is staged was not \
                 tested; make the path relative, or stage the file",
                path.display()
            );
        }

        let mut warnings = Vec::new();
        if !found.ignored.is_empty() {
            let names = found.ignored.iter().take(MAX_NAMED);
            let names: Vec<String> = names.map(|path| path.display().to_string()).collect();
            warnings.push(format!(
                "the build read {}, which git ignores; unless it is generated, the commit \
                 will not build elsewhere",
                names.join(", ")
            ));
        }
        let mut lacks: Vec<String> = shortfall.into_iter().collect();
        if self.slot == Some(Slot::Commit) {
            lacks.extend(lab.ignored_files()?.shortfall());
        }
        for lack in lacks {
            warnings.push(format!(
                "the commit may not have been tested in full: {lack}"
            ));
        }
        let is_about_a_socket = |failure: &Failure| failure.output.contains(LONG_SOCKET_PATH);
        if self.slot.is_some() && run.failures().any(is_about_a_socket) {
            warnings.push(
                "the tests ran in a copy, whose path is too long for a socket; set \
                 CARGO_FAILURE_CLASSIFY_CACHE to a short path, such as /var/tmp/fc"
                    .to_owned(),
            );
        }
        Ok(warnings)
    }
}
