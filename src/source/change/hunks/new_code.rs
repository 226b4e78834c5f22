//! Finds the new code that hunks call. Undoing a call hides a fault in what it calls.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Hunk, Splice, Undo};
use crate::source::change::Change;
use crate::source::change::nodes::{Node, NodeTree, Role};
use crate::source::token::Kind;

impl Change<'_> {
    /// The items that the change added and that these hunks name, directly or through each other.
    pub fn new_code_used_by(&self, hunks: &[&Hunk]) -> Vec<Hunk> {
        let renames = self.renames();
        let mut old_names = BTreeSet::new();
        let mut files: Vec<(&PathBuf, Arc<NodeTree>, BTreeSet<String>)> = Vec::new();
        for path in &self.changed {
            let old = self.base.tree(renames.get(path).unwrap_or(path));
            let old = old.iter().flat_map(|tree| &tree.nodes);
            old_names.extend(old.clone().map(|node| node.name.clone()));
            let known = old.map(|node| node.key.path.clone()).collect();
            files.extend(self.new.tree(path).map(|tree| (path, tree, known)));
        }
        let mut unused: Vec<(&PathBuf, &NodeTree, &Node)> = Vec::new();
        for (path, tree, known) in &files {
            let is_new = |node: &&Node| node.is_declaration() && !known.contains(&node.key.path);
            let is_used_whole = |node: &&Node| {
                !node.is_a_block() || node.implements_a_trait() && !old_names.contains(&node.name)
            };
            let nodes = tree.nodes[1..].iter().filter(is_new).filter(is_used_whole);
            unused.extend(nodes.map(|node| (*path, &**tree, node)));
        }

        let mut used: Vec<Hunk> = Vec::new();
        let mut users = Vec::from_iter(hunks.iter().map(|&hunk| hunk.clone()));
        while let Some(user) = users.pop() {
            // A name that old code has too, such as `new`, is taken to mean the nearest item.
            let is_named = |(path, _, node): &mut (&PathBuf, &NodeTree, &Node)| {
                user.uses.contains(&node.name)
                    && (**path == user.file || !old_names.contains(&node.name))
            };
            for (path, tree, node) in unused.extract_if(.., is_named) {
                let mut known = hunks.iter().copied().chain(&used);
                if !known.any(|hunk| hunk.file == *path && hunk.touches(&node.lines())) {
                    used.push(self.as_hunk(path, tree, node));
                    users.extend(used.last().cloned());
                }
            }
        }
        used
    }

    fn as_hunk(&self, file: &Path, tree: &NodeTree, node: &Node) -> Hunk {
        let tokens = tree.tokens_in(&node.bytes).iter();
        let names = tokens.filter(|tok| tok.kind == Kind::Name);
        let (first, last) = node.lines;
        Hunk {
            file: file.to_owned(),
            undo: Undo::Lines(vec![Splice {
                lines: first.saturating_sub(1) as usize..last as usize,
                old: Vec::new(),
            }]),
            is_test: node.key.role != Role::Product || self.is_test_file(file),
            item: None,
            declares: BTreeSet::new(),
            words: BTreeSet::new(),
            uses: names.map(|tok| tok.text.clone()).collect(),
        }
    }
}
