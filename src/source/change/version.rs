//! One side of a change, which remembers what it has parsed.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::layout::{Layout, Sources};
use super::manifest_split;
use super::nodes::NodeTree;
use crate::model::Files;
use crate::source::outline::Outline;
use crate::source::paths::{is_manifest, is_rust};

pub struct Version<'a> {
    pub files: &'a dyn Files,
    paths: OnceLock<BTreeSet<PathBuf>>,
    layout: OnceLock<Layout>,
    trees: Mutex<HashMap<PathBuf, Option<Arc<NodeTree>>>>,
    /// By their text, and shared with the other side, which has mostly the same files.
    skimmed: Arc<Mutex<HashMap<String, Option<Arc<Outline>>>>>,
}

impl<'a> Version<'a> {
    pub fn new(files: &'a dyn Files) -> Self {
        Self {
            files,
            paths: OnceLock::new(),
            layout: OnceLock::new(),
            trees: Mutex::default(),
            skimmed: Arc::default(),
        }
    }

    /// The other side of the same change.
    pub fn beside(&self, files: &'a dyn Files) -> Self {
        Self {
            skimmed: Arc::clone(&self.skimmed),
            ..Self::new(files)
        }
    }

    pub fn has(&self, path: &Path) -> bool {
        self.paths().contains(path)
    }

    /// `None` unless the file is Rust that parses.
    pub fn tree(&self, path: &Path) -> Option<Arc<NodeTree>> {
        if !is_rust(path) {
            return None;
        }
        let mut trees = self.trees.lock().unwrap_or_else(PoisonError::into_inner);
        let parse = || NodeTree::parse(self.files.text(path)?).map(Arc::new);
        trees.entry(path.to_owned()).or_insert_with(parse).clone()
    }

    pub fn is_test_file(&self, path: &Path) -> bool {
        self.layout().is_test_file(self, path)
    }

    pub fn is_test_line(&self, path: &Path, line: u32) -> bool {
        if self.is_test_file(path) {
            true
        } else if is_manifest(path) {
            let text = self.files.text(path).unwrap_or_default();
            manifest_split::test_lines(&text).contains(&line)
        } else {
            self.tree(path).is_some_and(|tree| tree.is_test_line(line))
        }
    }

    pub fn layout(&self) -> &Layout {
        self.layout
            .get_or_init(|| Layout::new(self.files, self.paths()))
    }
}

impl Sources for Version<'_> {
    fn skim(&self, path: &Path) -> Option<Arc<Outline>> {
        let text = self.files.text(path)?;
        let mut skimmed = self.skimmed.lock().unwrap_or_else(PoisonError::into_inner);
        let outline = skimmed
            .entry(text)
            .or_insert_with_key(|text| Outline::skim(text.clone()).map(Arc::new));
        outline.clone()
    }

    fn paths(&self) -> &BTreeSet<PathBuf> {
        self.paths
            .get_or_init(|| self.files.paths().into_iter().collect())
    }
}
