//! The versions between an old one and the files that were tested.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::{Result, ensure};

use crate::diagnose::Versions;
use crate::model::{Commit, Snapshot, short_id};
use crate::source::Change;
use crate::source::hunks::Hunk;

/// Where commits are read from.
pub trait Repository<T> {
    fn files_of(&self, commit: &str) -> Result<T>;

    /// Those that `head` has and `base` lacks, each after its parents, with the files that it changed.
    fn commits_between(&self, base: &str, head: &str) -> Result<Vec<Commit>>;

    /// The commit, its first parent, and so on.
    fn line_from(&self, commit: &str) -> Result<Vec<Commit>>;

    /// Whether the oldest commits have not been fetched.
    fn is_shallow(&self) -> bool;
}

/// A version before those that are searched.
#[derive(Clone)]
pub struct Floor<T> {
    pub commit: String,
    /// As a person would say it.
    pub name: String,
    pub files: T,
}

/// Each version is known by its index: the commits first, and then any uncommitted change.
pub struct History<'a, T> {
    pub versions: &'a Versions<T>,
    pub repository: &'a dyn Repository<T>,
    pub floor: Floor<T>,
    /// For each version, those of its parents that are here too.
    pub parents: Vec<Vec<usize>>,
    commits: Vec<Commit>,
    /// The commit that was tested, or that the tested files are on top of.
    head: String,
}

impl<'a, T: Snapshot> History<'a, T> {
    /// From the base to the files that were tested, which are on top of `head`.
    pub fn new(
        versions: &'a Versions<T>,
        repository: &'a dyn Repository<T>,
        head: &str,
    ) -> Result<Self> {
        let floor = Floor {
            commit: versions.base.commit.clone(),
            name: versions.base.name.clone(),
            files: versions.at_base.clone(),
        };
        Self::above(floor, versions, repository, head)
    }

    /// The same history from an older start.
    pub fn down_to(&self, floor: Floor<T>) -> Result<Self> {
        Self::above(floor, self.versions, self.repository, &self.head)
    }

    fn above(
        floor: Floor<T>,
        versions: &'a Versions<T>,
        repository: &'a dyn Repository<T>,
        head: &str,
    ) -> Result<Self> {
        let commits = repository.commits_between(&floor.commit, head)?;
        let mut indices: HashMap<&str, usize> = HashMap::new();
        let mut parents: Vec<Vec<usize>> = Vec::new();
        for (index, commit) in commits.iter().enumerate() {
            let known = commit.parents.iter().filter_map(|id| indices.get(&**id));
            parents.push(known.copied().collect());
            indices.insert(&commit.id, index);
        }
        let has_uncommitted_change =
            commits.is_empty() || repository.files_of(head)? != versions.working;
        if has_uncommitted_change {
            parents.push(indices.get(head).copied().into_iter().collect());
        }
        Ok(Self {
            versions,
            repository,
            floor,
            parents,
            commits,
            head: head.to_owned(),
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

    /// `3f9c2a7 "Tidy the formatting"`
    pub fn title(&self, version: usize) -> String {
        match self.commit(version) {
            Some(commit) => commit.title(),
            None => "your uncommitted change".to_owned(),
        }
    }

    /// As the user is told it during a trial.
    pub fn describe(&self, version: usize) -> String {
        match self.commit(version) {
            Some(commit) => format!("commit {}", short_id(&commit.id)),
            None => "the working tree".to_owned(),
        }
    }

    pub fn index_of(&self, commit: &str) -> Option<usize> {
        self.commits.iter().position(|known| known.id == commit)
    }

    /// The commits that changed none of the files for which `matters` holds.
    pub fn commits_without(&self, matters: &dyn Fn(&Path) -> bool) -> BTreeSet<usize> {
        let mut idle = BTreeSet::new();
        for (version, commit) in self.commits.iter().enumerate() {
            if commit
                .files
                .as_ref()
                .is_some_and(|files| !files.iter().any(|file| matters(file)))
            {
                idle.insert(version);
            }
        }
        idle
    }

    pub fn files(&self, version: usize) -> Result<T> {
        let is_the_last = version + 1 == self.parents.len();
        match self.commit(version) {
            Some(commit) if !is_the_last => self.files_of(&commit.id),
            _ => Ok(self.versions.working.clone()),
        }
    }

    pub fn files_of(&self, commit: &str) -> Result<T> {
        self.repository.files_of(commit)
    }

    /// Its parents' commits, whether or not they are among the versions.
    pub fn parent_ids(&self, version: usize) -> &[String] {
        match self.commit(version) {
            Some(commit) => &commit.parents,
            None => std::slice::from_ref(&self.head),
        }
    }

    /// For each hunk, those of the `candidates` that edited its lines. The hunks lead to `latest`.
    pub fn editors(
        &self,
        hunks: &[Hunk],
        latest: &T,
        candidates: &[usize],
        must_stop: &dyn Fn() -> bool,
    ) -> Result<Vec<Vec<usize>>> {
        // For each hunk, the code that these files have in its place.
        let code_in = |files: &T| -> Vec<Option<String>> {
            let back = Change::between(latest, files, &latest.changed_paths(files));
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
