//! Estimates, from names alone, how directly a test uses each item.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};

use super::Change;
use super::token::Kind;

impl Change<'_> {
    /// Through how many items of these `files` the test at that place reaches each name.
    pub fn distances<'p>(
        &self,
        files: impl Iterator<Item = &'p PathBuf>,
        (file, line): (&Path, u32),
    ) -> HashMap<String, usize> {
        let mut mentions: HashMap<String, HashSet<String>> = HashMap::new();
        let mut pending = VecDeque::new();
        for (path, tree) in files.filter_map(|path| Some((path, self.new.tree(path)?))) {
            let test = tree.item_at(line).filter(|_| path == file);
            for node in &tree.nodes[1..] {
                let tokens = tree.tokens_in(&node.bytes).iter();
                let names = tokens
                    .filter(|tok| tok.kind == Kind::Name)
                    .map(|tok| tok.text.clone());
                if test.is_some_and(|test| test.key == node.key) {
                    pending.extend(names.map(|name| (name, 1)));
                } else if !node.is_a_block() {
                    mentions.entry(node.name.clone()).or_default().extend(names);
                }
                // A trait's methods are called without being named.
                let parent = &tree.nodes[node.parent];
                if parent.implements_a_trait() {
                    mentions
                        .entry(parent.name.clone())
                        .or_default()
                        .insert(node.name.clone());
                }
            }
        }
        let mut distances = HashMap::new();
        while let Some((name, distance)) = pending.pop_front() {
            if let Some(next) = mentions.remove(&name) {
                pending.extend(next.into_iter().map(|it| (it, distance + 1)));
                distances.insert(name, distance);
            }
        }
        distances
    }
}
