//! The versions between the base and the files that were tested.

use std::collections::HashMap;

use anyhow::{Result, ensure};

use crate::diagnose::Versions;
use crate::model::{Commit, Snapshot, short_id};
use crate::source::Change;
use crate::source::hunks::Hunk;

/// Each version is known by its index: the commits first, and then any uncommitted change.
pub struct History<'a, T> {
    pub versions: &'a Versions<T>,
    /// For each version, those of its parents that are here too.
    pub parents: Vec<Vec<usize>>,
    commits: Vec<Commit>,
    /// The commit that was tested, or that the tested files are on top of.
    head: String,
    files_of: &'a dyn Fn(&str) -> Result<T>,
}

impl<'a, T: Snapshot> History<'a, T> {
    /// `commits` are those from the base to `head`, each after its parents. `files_of` reads any commit.
    pub fn new(
        versions: &'a Versions<T>,
        commits: Vec<Commit>,
        head: &str,
        files_of: &'a dyn Fn(&str) -> Result<T>,
    ) -> Result<Self> {
        let mut indices: HashMap<&str, usize> = HashMap::new();
        let mut parents: Vec<Vec<usize>> = Vec::new();
        for (index, commit) in commits.iter().enumerate() {
            let known = commit.parents.iter().filter_map(|id| indices.get(&**id));
            parents.push(known.copied().collect());
            indices.insert(&commit.id, index);
        }
        let has_uncommitted_change = commits.is_empty() || files_of(head)? != versions.working;
        if has_uncommitted_change {
            parents.push(indices.get(head).copied().into_iter().collect());
        }
        Ok(Self {
            versions,
            parents,
            commits,
            head: head.to_owned(),
            files_of,
        })
    }

    /// `None` for the uncommitted change.
    pub fn commit(&self, version: usize) -> Option<&Commit> {
        self.commits.get(version)
    }

    /// `HEAD`, if there is an uncommitted change. That change is the likeliest to be wrong.
    pub fn likely_good(&self) -> Option<usize> {
        self.parents.get(self.commits.len())?.first().copied()
    }

    pub fn name(&self, version: usize) -> String {
        match self.commit(version) {
            Some(commit) => short_id(&commit.id),
            None => "the working tree".to_owned(),
        }
    }

    pub fn files(&self, version: usize) -> Result<T> {
        let is_the_last = version + 1 == self.parents.len();
        match self.commit(version) {
            Some(commit) if !is_the_last => self.files_of(&commit.id),
            _ => Ok(self.versions.working.clone()),
        }
    }

    pub fn files_of(&self, commit: &str) -> Result<T> {
        (self.files_of)(commit)
    }

    /// Its parents' commits, whether or not they are among the versions.
    pub fn parent_ids(&self, version: usize) -> &[String] {
        match self.commit(version) {
            Some(commit) => &commit.parents,
            None => std::slice::from_ref(&self.head),
        }
    }

    /// For each hunk, those of the `candidates` that edited its lines. The hunks lead to version `bad`.
    pub fn editors(
        &self,
        hunks: &[Hunk],
        bad: usize,
        candidates: &[usize],
        must_stop: &dyn Fn() -> bool,
    ) -> Result<Vec<Vec<usize>>> {
        let latest = self.files(bad)?;
        // For each hunk, the code that these files have in its place.
        let code_in = |files: &T| -> Vec<Option<String>> {
            let back = Change::between(&latest, files, &latest.changed_paths(files));
            let code = hunks.iter().map(|hunk| back.code_in_place_of(hunk));
            code.collect()
        };
        let mut code_by_commit: HashMap<&str, Vec<Option<String>>> = HashMap::new();
        let mut editors = vec![Vec::new(); hunks.len()];
        for &version in candidates {
            ensure!(!must_stop(), "it was stopped");
            let code = code_in(&self.files(version)?);
            let mut is_edited = vec![true; hunks.len()];
            for parent in self.parent_ids(version) {
                if !code_by_commit.contains_key(parent.as_str()) {
                    code_by_commit.insert(parent, code_in(&self.files_of(parent)?));
                }
                for (hunk, inherited) in code_by_commit[parent.as_str()].iter().enumerate() {
                    is_edited[hunk] &= *inherited != code[hunk];
                }
            }
            for hunk in 0..hunks.len() {
                if is_edited[hunk] {
                    editors[hunk].push(version);
                }
            }
            if let Some(commit) = self.commit(version) {
                code_by_commit.insert(&commit.id, code);
            }
        }
        Ok(editors)
    }
}
