//! Puts one version's tests into another version of a file that also holds product code.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::nodes::{Docs, INNER, Key, Node, NodeTree, OUTER, Role};
use super::split::Split;
use crate::source::syntax;
use crate::text::trim_bom;

pub fn split(base: &NodeTree, new: &NodeTree) -> Option<Split> {
    let (old_side, new_side) = (Side::new(base, new), Side::new(new, base));
    let tests_differ = old_side.tests() != new_side.tests();
    Some(
        match (tests_differ, old_side.product() != new_side.product()) {
            (false, false) => Split::Neutral,
            (true, false) => Split::Test,
            (false, true) => Split::Product,
            (true, true) => Split::Both {
                old_tests_on_new_code: graft(new, base)?,
                new_tests_on_old_code: Some(graft(base, new)?),
            },
        },
    )
}

/// The host's product code with the donor's tests, or `None` if that is not Rust.
pub fn graft(host: &NodeTree, donor: &NodeTree) -> Option<String> {
    let (ours, theirs) = (Side::new(host, donor), Side::new(donor, host));
    let mut splices = Vec::new();
    // Splices at one place keep this order: inner docs, new items, outer docs.
    ours.replace_docs(&theirs, INNER, &mut splices);
    for node in &theirs.items {
        if !ours.nodes.contains_key(&node.key)
            && let Some(offset) = ours.place_for(node, donor)
        {
            splices.push((offset..offset, format!("\n{}", donor.slice(&node.bytes))));
        }
    }
    ours.replace_docs(&theirs, OUTER, &mut splices);
    for node in &ours.items {
        let twin = theirs.nodes.get(&node.key);
        let text = twin.map_or("", |twin| donor.slice(&twin.bytes));
        splices.push((node.bytes.clone(), text.to_owned()));
    }
    let text = spliced(&host.text, splices)?;
    syntax::parse(&text).ok()?.map(|_| text)
}

type Splice = (Range<usize>, String);

/// One version of a file, with the parts that can be exchanged with the other version.
struct Side<'a> {
    tree: &'a NodeTree,
    nodes: HashMap<&'a Key, &'a Node>,
    items: Vec<&'a Node>,
    /// The inner or outer docs of items in both versions, where either has a doctest.
    docs: Vec<(&'a Node, usize)>,
}

impl<'a> Side<'a> {
    fn new(tree: &'a NodeTree, other: &'a NodeTree) -> Self {
        let by_key = |tree: &'a NodeTree| -> HashMap<&Key, &Node> {
            tree.nodes.iter().map(|node| (&node.key, node)).collect()
        };
        let product =
            |tree: &'a NodeTree| (tree.nodes.iter()).filter(|node| node.key.role == Role::Product);
        let paths =
            |tree| -> HashSet<&String> { product(tree).map(|node| &node.key.path).collect() };
        let (twins, our_product, their_product) = (by_key(other), paths(tree), paths(other));
        // An item that gained or lost its `#[cfg(test)]` is a change to the product.
        let crossed = |node: &Node| {
            their_product.contains(&node.key.path)
                && !our_product.contains(&node.key.path)
                && !twins.contains_key(&node.key)
        };
        let is_exchanged = |&(node, style): &(&Node, usize)| {
            twins.get(&node.key).is_some_and(|twin| {
                let both = [&node.docs[style], &twin.docs[style]];
                both.iter().all(|docs| !docs.bytes.is_empty())
                    && both.iter().any(|docs| !docs.doctests.is_empty())
            })
        };
        let docs = product(tree).flat_map(|node| [(node, INNER), (node, OUTER)]);
        Self {
            tree,
            nodes: by_key(tree),
            items: tree.test_items().filter(|node| !crossed(node)).collect(),
            docs: docs.filter(is_exchanged).collect(),
        }
    }

    /// What its tests consist of, whatever its order and line endings.
    fn tests(&self) -> HashMap<(&'a Key, Option<usize>), Vec<&'a str>> {
        let items = self.items.iter().map(|node| {
            let text = self.tree.slice(&node.bytes);
            ((&node.key, None), text.lines().collect())
        });
        let docs = self.docs.iter().map(|&(node, style)| {
            let lines = node.docs[style]
                .lines
                .iter()
                .map(|(_, text)| text.trim_end());
            ((&node.key, Some(style)), lines.collect())
        });
        items.chain(docs).collect()
    }

    /// The rest: its tokens, and its text without whitespace, which adds the comments.
    fn product(&self) -> (Vec<&'a str>, String) {
        let docs = self.docs.iter();
        let docs = docs.flat_map(|&(node, style)| &node.docs[style].bytes);
        let items = self.items.iter().map(|node| &node.bytes);
        let end = self.tree.text.len()..self.tree.text.len();
        let mut holes: Vec<_> = items.chain(docs).chain([&end]).collect();
        holes.sort_by_key(|hole| (hole.start, hole.end));
        let (mut tokens, mut text, mut start) = (Vec::new(), String::new(), 0);
        for hole in holes {
            let kept = start..hole.start;
            let kept_tokens = self.tree.tokens_in(&kept).iter();
            tokens.extend(kept_tokens.map(|token| token.text.as_str()));
            let kept_text = trim_bom(self.tree.slice(&kept));
            text.extend(kept_text.split_whitespace());
            start = hole.end.max(start);
        }
        (tokens, text)
    }

    fn replace_docs(&self, donor: &Side, style: usize, splices: &mut Vec<Splice>) {
        for (node, _) in self.docs.iter().filter(|(_, own)| *own == style) {
            let twin = donor.nodes.get(&node.key);
            let mut text = twin.map(|twin| donor.text_of(&twin.docs[style]));
            for bytes in &node.docs[style].bytes {
                splices.push((bytes.clone(), text.take().unwrap_or_default()));
            }
        }
    }

    fn text_of(&self, docs: &Docs) -> String {
        let parts = docs.bytes.iter().map(|bytes| self.tree.slice(bytes));
        parts.collect::<Vec<_>>().join("\n")
    }

    /// After the nearest earlier sibling that is here too, so that macros precede their uses.
    fn place_for(&self, node: &Node, donor: &NodeTree) -> Option<usize> {
        let parent = self.nodes.get(&donor.nodes[node.parent].key)?;
        let siblings = donor.nodes.iter().skip(1);
        let earlier = siblings.filter(|sibling| {
            sibling.parent == node.parent && sibling.bytes.start < node.bytes.start
        });
        let anchor = (earlier
            .rev()
            .filter_map(|sibling| self.nodes.get(&sibling.key)))
        .find(|twin| self.tree.nodes[twin.parent].key == parent.key);
        anchor.map(|anchor| anchor.bytes.end).or(parent.body)
    }
}

fn spliced(text: &str, mut splices: Vec<Splice>) -> Option<String> {
    splices.sort_by_key(|(bytes, _)| (bytes.start, bytes.end));
    let (mut result, mut start) = (String::new(), 0);
    for (bytes, replacement) in splices {
        result.push_str(text.get(start..bytes.start)?);
        result.push_str(&replacement);
        start = bytes.end;
        // The replacement may end in a comment.
        let ends_line = !bytes.is_empty() && text.get(start..)?.starts_with(['\r', '\n']);
        if !replacement.is_empty() && !ends_line {
            result.push('\n');
        }
    }
    Some(result + text.get(start..)?)
}
