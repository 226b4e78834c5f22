//! Adds to the host's file the carried test code that it lacks, and leaves its own helpers as they are.

use std::collections::BTreeSet;
use std::ops::Range;

use super::Part;
use super::imports::{imports, with_only};
use super::needs::stands_alone;
use crate::source::change::nodes::{Node, NodeTree};
use crate::source::outline::ItemKind;

pub fn supplemented(host: &NodeTree, part: &Part) -> String {
    let donor = &part.tree;
    let mut splices: Vec<(Range<usize>, String)> = Vec::new();
    for node in &donor.nodes {
        if !stands_alone(donor, node, part.is_test_file) {
            continue;
        }
        // What the host has no module for comes with that module.
        let parent = &donor.nodes[node.parent];
        let Some(home) = host
            .nodes
            .iter()
            .position(|theirs| is_the_same_holder(theirs, parent))
        else {
            continue;
        };
        let siblings: Vec<&Node> = host.nodes[1..]
            .iter()
            .filter(|theirs| theirs.parent == home)
            .collect();
        let end = match home {
            0 => host.text.len(),
            _ => host.nodes[home].bytes.end.saturating_sub(1),
        };
        let own_text = format!("\n{}\n", donor.slice(&node.bytes));

        if node.kind == Some(ItemKind::Use) {
            let taken = names_of(host, &siblings);
            let mut missing = imports(donor, node);
            missing.retain(|import| !taken.contains(&import.name));
            if !missing.is_empty() {
                splices.push((
                    end..end,
                    format!("\n{}\n", with_only(donor, node, &missing)),
                ));
            }
        } else if let Some(test) = part.tests.iter().find(|test| test.is(donor, node)) {
            let theirs = siblings.iter().find(|theirs| test.is(host, theirs));
            splices.push((
                theirs.map_or(end..end, |theirs| theirs.bytes.clone()),
                own_text,
            ));
        } else {
            match siblings
                .iter()
                .find(|theirs| theirs.key.path == node.key.path)
            {
                None => splices.push((end..end, own_text)),
                // Tests may have moved from a module's braces to a file of its own.
                Some(theirs)
                    if node.kind == Some(ItemKind::Module) && !is_the_same_holder(theirs, node) =>
                {
                    splices.push((theirs.bytes.clone(), own_text));
                }
                Some(_) => {}
            }
        }
    }
    splices.sort_by_key(|(bytes, _)| bytes.start);
    let (mut text, mut done) = (String::new(), 0);
    for (bytes, new) in splices {
        text += host.slice(&(done..bytes.start));
        text += &new;
        done = bytes.end.max(done);
    }
    text + host.slice(&(done..host.text.len()))
}

fn is_the_same_holder(one: &Node, other: &Node) -> bool {
    one.key.path == other.key.path && one.body.is_some() == other.body.is_some()
}

/// The names that these items declare or import. Any number of globs and unnamed traits may be added.
fn names_of(tree: &NodeTree, nodes: &[&Node]) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for node in nodes {
        match node.kind {
            Some(ItemKind::Use) => {
                names.extend(imports(tree, node).into_iter().map(|import| import.name))
            }
            Some(ItemKind::Impl | ItemKind::MacroCall) => {}
            _ => _ = names.insert(node.name.clone()),
        }
    }
    names.retain(|name| name != "*" && name != "_");
    names
}
