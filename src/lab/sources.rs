//! Finds what a version's build read that is not that version's.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use super::{Lab, Place};
use crate::git::Tree;
use crate::process::resolved;
use crate::text::digest;

/// Compiled files, by their paths from the repository's root.
#[derive(Default)]
pub struct Unversioned {
    /// Those that git ignores. No commit has them, so every version is built with today's.
    pub ignored: Vec<PathBuf>,
    /// The user's own files, to which an absolute path led the build out of its copy.
    pub of_the_working_tree: Vec<PathBuf>,
}

impl Lab<'_> {
    /// A digest of the workspace's own files that were compiled, the same on any machine.
    pub fn code_digest(&mut self, place: Place<'_>) -> Result<String> {
        let site = self.site(place)?;
        let workspace = &site.project.workspace;
        let mut files = Vec::new();
        for source in &site.parts.sources {
            if source.starts_with(&workspace.root) && !source.starts_with(&workspace.target_dir) {
                files.push(digest([std::fs::read(source).unwrap_or_default()], 8));
            }
        }
        Ok(digest(files, 8))
    }

    /// The files that the place's builds have read, by their real paths.
    pub fn sources(&mut self, place: Place<'_>) -> Result<Vec<PathBuf>> {
        let sources = self.site(place)?.parts.sources.iter();
        Ok(sources.map(|source| resolved(source)).collect())
    }

    /// The same, from the repository's root.
    pub fn compiled(&mut self, place: Place<'_>) -> Result<BTreeSet<PathBuf>> {
        let sources = self.sources(place)?;
        let copy = self.sandbox_at(place).map(|sandbox| sandbox.root());
        let root = copy.as_deref().unwrap_or(self.repo()?.root());
        let own = |source: &PathBuf| Some(source.strip_prefix(root).ok()?.to_owned());
        Ok(sources.iter().filter_map(own).collect())
    }

    /// The files that the place's builds have read, and that are not from `tree`, which the place
    /// holds.
    pub fn unversioned(&mut self, place: Place<'_>, tree: &Tree) -> Result<Unversioned> {
        let repository = self.repo()?.root();
        let site = self.site(place)?;
        let target_dir = resolved(&site.project.workspace.target_dir);
        let sources = site.parts.sources.clone();
        let copy = self.sandbox_at(place).map(|sandbox| sandbox.root());

        let mut found = Unversioned::default();
        for source in sources {
            let real = resolved(&source);
            if real.starts_with(&target_dir) || !real.is_file() {
                continue;
            }
            let is_shared = copy.as_ref().is_some_and(|copy| source.starts_with(copy));
            if let Ok(path) = real.strip_prefix(copy.as_deref().unwrap_or(repository)) {
                if !tree.holds(path) && !path.starts_with(".git") {
                    found.ignored.push(path.to_owned());
                }
            } else if !is_shared && let Ok(path) = real.strip_prefix(repository) {
                found.of_the_working_tree.push(path.to_owned());
            }
        }
        Ok(found)
    }
}
