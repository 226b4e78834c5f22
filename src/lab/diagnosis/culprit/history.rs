//! The versions between the base and the files that were tested.

use std::collections::HashMap;

use anyhow::{Result, ensure};

use super::Hunt;
use crate::git::{Commit, Tree};
use crate::process::must_stop;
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
        let head = hunt.head.unwrap_or(base).to_owned();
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

    /// For each hunk that leads to `bad`, those of these versions that edited its lines.
    pub fn blame(&self, bad: usize, versions: &[usize], hunks: &[Hunk]) -> Result<Vec<Vec<usize>>> {
        let latest = self.tree(bad)?;
        let code_in = |tree: &Tree| {
            let back = Change::between(&latest, tree, &latest.changed_paths(tree));
            Vec::from_iter(hunks.iter().map(|hunk| back.code_in_place_of(hunk)))
        };
        let mut known: HashMap<&str, Vec<Option<String>>> = HashMap::new();
        let mut edits = vec![Vec::new(); hunks.len()];
        for &version in versions {
            ensure!(!must_stop(), "it was stopped");
            let (own, parents) = (code_in(&self.tree(version)?), self.parent_ids(version));
            for id in parents {
                if !known.contains_key(id.as_str()) {
                    known.insert(id, code_in(&self.hunt.repo.tree_at(id)?));
                }
            }
            for (at, edits) in edits.iter_mut().enumerate() {
                edits.extend(
                    parents
                        .iter()
                        .all(|id| known[id.as_str()][at] != own[at])
                        .then_some(version),
                );
            }
            known.extend(self.commit(version).map(|it| (it.id.as_str(), own)));
        }
        Ok(edits)
    }
}

pub fn short(id: &str) -> String {
    id.chars().take(7).collect()
}
