//! A `use` item as the list of names that it brings.

use crate::source::change::nodes::{Node, NodeTree};

/// One name that a `use` brings, or one glob.
#[derive(Clone)]
pub struct Import {
    /// As it would be written alone: `kiln::fire as light`.
    pub text: String,
    /// What the code calls it. That is `*` for a glob, and `_` for a trait without a name.
    pub name: String,
}

pub fn imports(tree: &NodeTree, node: &Node) -> Vec<Import> {
    let tokens = tree.tokens_in(&node.bytes).iter();
    let mut imports = Vec::new();
    // The paths before each brace that is open.
    let mut prefixes: Vec<String> = vec![String::new()];
    let mut rest = String::new();
    for token in tokens.skip_while(|token| !token.is("use")).skip(1) {
        let prefix = prefixes.last().cloned().unwrap_or_default();
        match token.text.as_str() {
            "{" => prefixes.push(prefix + &std::mem::take(&mut rest)),
            "," | "}" | ";" => {
                if !rest.is_empty() {
                    imports.push(Import::new(prefix + &std::mem::take(&mut rest)));
                }
                if token.is("}") {
                    prefixes.pop();
                }
            }
            "as" => rest += " as ",
            word => rest += word,
        }
    }
    imports
}

impl Import {
    fn new(text: String) -> Self {
        let text = match text.strip_suffix("::self") {
            Some(module) => module.to_owned(),
            None => text.replace("::self as ", " as "),
        };
        let name = text
            .rsplit([':', ' '])
            .next()
            .unwrap_or_default()
            .to_owned();
        Self { text, name }
    }
}

/// The item with only these imports, on one line but for its attributes.
pub fn with_only(tree: &NodeTree, node: &Node, imports: &[Import]) -> String {
    let tokens = tree.tokens_in(&node.bytes);
    let keyword = tokens.iter().find(|token| token.is("use"));
    let start = keyword.map_or(node.bytes.start, |token| token.bytes.start);
    let texts: Vec<&str> = imports.iter().map(|import| import.text.as_str()).collect();
    let before = tree.slice(&(node.bytes.start..start));
    format!("{before}use {{{}}};", texts.join(", "))
}
