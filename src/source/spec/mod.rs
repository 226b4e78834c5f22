//! The clauses of a project's specification, found by id in Markdown.

mod clauses;
mod files;
mod id;
mod outline;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result};

use crate::model::{Files, Location, SpecLink, SpecStatus};
use crate::text::{decode, normalize, trim_bom};
use clauses::Candidate;
use files::ListFiles;
pub use files::{SpecFiles, SpecPattern};
pub(super) use id::linked_ids;

/// One definition of an id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clause {
    /// Without markup and on one line, so that re-wrapping is no change.
    pub text: String,
    /// From the workspace's root.
    pub location: Location,
}

/// Every clause in the configured files.
#[derive(Clone, Debug, Default)]
pub struct Specification {
    is_configured: bool,
    clauses: BTreeMap<String, Vec<Clause>>,
}

impl Specification {
    /// Reads the workspace at `root`, and lists only the folders that the patterns name. A pattern
    /// that matches no file is an error.
    pub fn read(tree: &dyn Files, root: &Path, files: &SpecFiles, list: ListFiles) -> Result<Self> {
        let mut names = BTreeSet::new();
        for pattern in files {
            names.extend(pattern.search(root, list)?);
        }
        let mut candidates = Vec::new();
        for name in names {
            let text = (tree.read(&root.join(&name))).and_then(|bytes| clean_text(&bytes).ok());
            let text = text.with_context(|| format!("cannot read the specification {name}"))?;
            candidates.extend(clauses::candidates(&name, &text));
        }
        Ok(Self::new(files, candidates))
    }

    /// Reads another version, which may be older than the specification. `workspace` is relative
    /// to that version's root.
    pub fn in_version(version: &dyn Files, workspace: &Path, files: &SpecFiles) -> Self {
        if files.is_empty() {
            return Self::default();
        }
        let paths = version.paths();
        let mut named = BTreeMap::new();
        for pattern in files {
            let folder = normalize(&workspace.join(&pattern.folder));
            named.extend(
                paths
                    .iter()
                    .filter_map(|path| Some((pattern.name(path, &folder)?, path))),
            );
        }
        let candidates = named.into_iter().filter_map(|(name, path)| {
            let text = clean_text(&version.read(path)?).ok()?;
            Some(clauses::candidates(&name, &text))
        });
        Self::new(files, candidates.flatten().collect())
    }

    fn new(files: &SpecFiles, candidates: Vec<Candidate>) -> Self {
        Self {
            is_configured: !files.is_empty(),
            clauses: clauses::choose(candidates),
        }
    }

    /// What a test's link to `id` leads to.
    pub fn link(&self, id: &str) -> SpecLink {
        let (status, clause) = match self.clauses.get(id).map(Vec::as_slice) {
            _ if !self.is_configured => (SpecStatus::Unchecked, None),
            None => (SpecStatus::Missing, None),
            Some([only]) => (SpecStatus::Found, Some(only)),
            Some(_) => (SpecStatus::DefinedTwice, None),
        };
        SpecLink {
            id: id.to_owned(),
            status,
            clause: clause.map(|clause| clause.text.clone()),
            location: clause.map(|clause| clause.location.clone()),
        }
    }

    /// Each id, with its one or more definitions.
    pub fn clauses(&self) -> &BTreeMap<String, Vec<Clause>> {
        &self.clauses
    }
}

fn clean_text(saved: &[u8]) -> io::Result<String> {
    let mut bytes = Vec::new();
    decode(saved)?.read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    Ok(trim_bom(&text).replace("\r\n", "\n").replace('\r', "\n"))
}
