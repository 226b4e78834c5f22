//! The versions between the base and the files that were tested.

use anyhow::Result;

use super::Hunt;
use crate::git::{Commit, Tree};
use crate::source::Change;
use crate::source::hunks::Hunk;

/// Each version is known by its place: the commits first, and then any uncommitted change.
pub struct History<'a> {
    hunt: &'a Hunt<'a>,
    commits: Vec<Commit>,
    head: String,
    /// For each version, those of its parents that are here too.
    pub parents: Vec<Vec<usize>>,
}

impl<'a> History<'a> {
    pub fn read(hunt: &'a Hunt<'a>) -> Result<Self> {
        let (repo, base) = (hunt.repo, &hunt.versions.base.commit);
        let head = repo.head()?.unwrap_or(base.clone());
        let commits = repo.commits_between(base, &head)?;
        let place = |id: &String| commits.iter().position(|it| it.id == *id);
        let places = |commit: &Commit| commit.parents.iter().filter_map(place).collect();
        let mut parents: Vec<Vec<usize>> = commits.iter().map(places).collect();
        if commits.is_empty() || repo.tree_at(&head)? != hunt.versions.working {
            parents.push(Vec::from_iter(place(&head)));
        }
        Ok(Self {
            hunt,
            commits,
            head,
            parents,
        })
    }

    /// `None` for the uncommitted change.
    pub fn commit(&self, version: usize) -> Option<&Commit> {
        self.commits.get(version)
    }

    /// What is not committed yet is the likeliest to be wrong, so `HEAD` is the likeliest to pass.
    pub fn likely_good(&self) -> Option<usize> {
        self.parents.get(self.commits.len())?.first().copied()
    }

    pub fn name(&self, version: usize) -> String {
        self.commit(version)
            .map_or("the working tree".to_owned(), |it| short(&it.id))
    }

    pub fn tree(&self, version: usize) -> Result<Tree> {
        match self.commit(version) {
            Some(commit) if version + 1 < self.parents.len() => self.hunt.repo.tree_at(&commit.id),
            _ => Ok(self.hunt.versions.working.clone()),
        }
    }

    /// Its parents' commits, whether or not they are among the versions.
    pub fn parent_ids(&self, version: usize) -> &[String] {
        (self.commit(version)).map_or(std::slice::from_ref(&self.head), |it| &it.parents)
    }

    /// The version that brought the last of these hunks, which lead to `version`. `None` if they
    /// are older than all.
    pub fn blame(&self, mut version: usize, hunks: &[&Hunk]) -> Result<Option<usize>> {
        let tree = self.tree(version)?;
        'older: loop {
            for id in self.parent_ids(version) {
                let parent = self.hunt.repo.tree_at(id)?;
                let back = Change::between(&tree, &parent, &tree.changed_paths(&parent));
                if hunks.iter().all(|hunk| back.keeps(hunk)) {
                    match self.commits.iter().position(|it| it.id == *id) {
                        Some(older) => version = older,
                        None => return Ok(None),
                    }
                    continue 'older;
                }
            }
            return Ok(Some(version));
        }
    }
}

pub fn short(id: &str) -> String {
    id.chars().take(7).collect()
}
