//! Keeps the hook's memory of one workspace: the versions that it accepted, and its last block.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Request;
use super::accepted::keep;
use super::baseline::{Reference, changed_files, reference};
use super::catch_up::catch_up;
use crate::copy;
use crate::git::Repo;
use crate::store::{AcceptedTree, AgentMemory, AgentStore, Block, Store};

/// An agent that is sent back this often in a row, for the same things, is let go to ask for help.
const MOST_BLOCKS: u32 = 4;
/// The most commits of the agent's that are remembered outside the accepted version's history.
const MOST_COMMITS_ELSEWHERE: usize = 200;

/// The hook's memory of one workspace, and the store that it is saved to.
pub struct Ledger<'a> {
    request: &'a Request,
    folder: PathBuf,
    store: AgentStore,
    memory: AgentMemory,
}

impl<'a> Ledger<'a> {
    pub fn open(request: &'a Request, checkout: &Repo, folder: &Path) -> Result<Self> {
        let root = checkout.root();
        let store = AgentStore::open(&copy::cache_folder(root)?, root, folder)?;
        Ok(Self {
            request,
            folder: folder.strip_prefix(root).unwrap_or(folder).to_owned(),
            memory: store.load()?,
            store,
        })
    }

    /// The workspace's folder, from the checkout's root.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn save(&self) -> Result<()> {
        self.store.save(&self.memory)
    }

    /// Starts a new memory from the commit that version 0.2 accepted, which it kept with the runs.
    pub fn adopt_from_0_2(&mut self, repo: &Repo, runs: Option<&Store>) -> Result<()> {
        if self.memory.looked.is_none()
            && let Some(commit) = runs.and_then(Store::commit_accepted_by_0_2)
            && let Ok(tree) = repo.tree_at(&commit)
        {
            let accepted = keep(repo, &self.store, &commit, &tree)?;
            self.memory.put_first(accepted);
            self.memory.looked = Some(0);
        }
        Ok(())
    }

    /// Forgets the last block, after a turn that is not sent back.
    pub fn clear_block(&mut self) {
        self.memory.block = None;
    }

    /// Remembers why this turn is sent back. Returns whether the agent seems to be stuck on it.
    pub fn record_block(&mut self, mut block: Block) -> bool {
        let mut is_stuck = false;
        if let Some(earlier) = self.memory.block.take() {
            is_stuck = self.count_repeat(&mut block, earlier);
        }
        self.memory.block = Some(block);
        is_stuck
    }

    /// Adds the earlier block to this one. Returns whether the agent has been told of all this, and may
    /// be stuck: it has stopped without a change, or has tried several times.
    fn count_repeat(&self, block: &mut Block, earlier: Block) -> bool {
        let is_known = earlier.subjects.is_superset(&block.subjects);
        if is_known && self.request.was_sent_back {
            block.times = earlier.times.saturating_add(1);
        }
        let is_unchanged = earlier.states.contains(&block.states[0]);
        if is_unchanged {
            block.subjects.extend(earlier.subjects);
        }
        is_known && (is_unchanged || block.times > MOST_BLOCKS)
    }

    /// Makes the files, as they were before this check's tests, the version that later turns are
    /// compared with. `replaced` is the one that this turn was compared with. Returns the new
    /// version, or `None` before the first commit.
    pub fn accept(
        &mut self,
        repo: &Repo,
        replaced: &AcceptedTree,
    ) -> Result<Option<&mut AcceptedTree>> {
        let Some(head) = repo.head()? else {
            return Ok(None);
        };
        let accepted = keep(repo, &self.store, &head, &repo.working_tree()?)?;
        // Uncommitted edits have come along to this branch.
        if !replaced.edits.is_empty() {
            self.memory.accepted.retain(|other| other != replaced);
        }
        let mut elsewhere = repo.commits_outside(&self.memory.own_commits, &[&head])?;
        elsewhere.drain(..elsewhere.len().saturating_sub(MOST_COMMITS_ELSEWHERE));
        self.memory.own_commits = elsewhere.into_iter().map(|commit| commit.id).collect();
        Ok(Some(self.memory.put_first(accepted)))
    }

    /// Accepts the files unchecked, and keeps what that lets through for the next answer.
    pub fn accept_by_hand(&mut self, repo: &Repo) -> Result<()> {
        let Some(Reference { baseline, accepted }) = self.reference(repo)? else {
            return Ok(());
        };
        let block = self.memory.block.take();
        let subjects = block.map(|block| block.subjects).unwrap_or_default();
        let mut waived = &accepted.waived | &subjects;
        for file in changed_files(repo, &baseline)? {
            if file.starts_with(&self.folder) {
                waived.insert(format!("the change to {}", file.display()));
            }
        }
        if let Some(new) = self.accept(repo, &accepted)? {
            new.broken = &accepted.broken | &subjects;
            new.waived = waived;
        }
        Ok(())
    }

    /// Catches up with git, and returns what the turn is compared with. `None` before the first
    /// commit.
    pub fn reference(&mut self, repo: &Repo) -> Result<Option<Reference>> {
        let Some(head) = repo.head()? else {
            return Ok(None);
        };
        catch_up(repo, &self.store, &mut self.memory, self.request.began)?;
        // It is saved at once, since the agent may kill this check and commit before the next.
        let _ = self.save();
        let Some(rev) = &self.request.base else {
            return reference(repo, &self.store, &self.memory, &head).map(Some);
        };
        Ok(Some(Reference {
            baseline: repo.base(Some(rev))?.into(),
            accepted: AcceptedTree::default(),
        }))
    }
}
