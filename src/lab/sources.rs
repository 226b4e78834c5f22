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
    /// Git ignores them, so no commit has them and every version has today's.
    pub ignored: Vec<PathBuf>,
    /// An absolute path led the build out of its copy, to the user's own files.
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

    /// The files that the place's builds have read, from the repository's root.
    pub fn compiled(&mut self, place: Place<'_>) -> Result<BTreeSet<PathBuf>> {
        let sources = self.site(place)?.parts.sources.clone();
        let copy = self.sandbox_at(place).map(|sandbox| sandbox.root());
        let root = copy.as_deref().unwrap_or(self.repo()?.root());
        let own = |source: &PathBuf| Some(resolved(source).strip_prefix(root).ok()?.to_owned());
        Ok(sources.iter().filter_map(own).collect())
    }

    /// Of all that has been built of `tree`, which is what the place holds.
    pub fn unversioned(&mut self, place: Place<'_>, tree: &Tree) -> Result<Unversioned> {
        let repository = self.repo()?.root();
        let site = self.site(place)?;
        let target_dir = resolved(&site.project.workspace.target_dir);
        let sources = site.parts.sources.clone();
        let copy = self.sandbox_at(place).map(|sandbox| sandbox.root());

        let mut found = Unversioned::default();
        for source in sources {
            let real = resolved(&source);
            let is_shared = copy.as_ref().is_some_and(|copy| source.starts_with(copy));
            let own = real.strip_prefix(copy.as_deref().unwrap_or(repository));
            match (own, real.strip_prefix(repository)) {
                _ if real.starts_with(&target_dir) || !real.is_file() => {}
                (Ok(path), _) if tree.holds(path) || path.starts_with(".git") => {}
                (Ok(path), _) => found.ignored.push(path.to_owned()),
                (_, Ok(path)) if !is_shared => found.of_the_working_tree.push(path.to_owned()),
                _ => {}
            }
        }
        Ok(found)
    }
}
