//! Takes the test code that is not needed out of a file. Every line keeps its number.

use std::ops::Range;

use super::imports::{imports, with_only};
use super::needs::{Needs, TargetFile, Unit, stands_alone};
use crate::source::outline::ItemKind;

/// The host may deny warnings, and what is kept may have lost its users or be newer than its lints.
const QUIET: &str = "#[allow(unused, deprecated)] ";

/// `file` is the source's index.
pub fn pruned(source: &TargetFile, file: usize, needs: &Needs) -> String {
    let tree = &*source.tree;
    let mut text = String::new();
    let mut done = 0;
    let mut replace = |bytes: &Range<usize>, new: &str| {
        // What is in a module that was left out has gone with it.
        if bytes.start < done {
            return;
        }
        text += tree.slice(&(done..bytes.start));
        text += new;
        let lines = |text: &str| text.matches('\n').count();
        text += &"\n".repeat(lines(tree.slice(bytes)).saturating_sub(lines(new)));
        done = bytes.end;
    };
    for (index, node) in tree.nodes.iter().enumerate() {
        if !stands_alone(tree, node, source.is_test_file) {
            continue;
        }
        let is_needed = needs.has(Unit { file, node: index });
        match node.kind {
            Some(ItemKind::Module) if needs.has_module(&node.name, node.body.is_some()) => {}
            Some(ItemKind::Use) => {
                let mut kept = imports(tree, node);
                kept.retain(|import| needs.has_import(import));
                if kept.is_empty() {
                    replace(&node.bytes, "");
                } else {
                    replace(
                        &node.bytes,
                        &format!("{QUIET}{}", with_only(tree, node, &kept)),
                    );
                }
            }
            // The compiler would warn of an attribute on these.
            Some(ItemKind::MacroCall | ItemKind::Unknown) if is_needed => {}
            _ if is_needed => replace(&(node.bytes.start..node.bytes.start), QUIET),
            _ => replace(&node.bytes, ""),
        }
    }
    text + tree.slice(&(done..tree.text.len()))
}
