//! Finds the test code that some tests need, by the names that they and their helpers use.
//!
//! To keep too much only risks a build that fails, and so does keeping too little.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::imports::{Import, imports};
use crate::source::change::layout::Sources;
use crate::source::change::nodes::{Node, NodeTree, Role};
use crate::source::change::version::Version;
use crate::source::manifest::Package;
use crate::source::modules;
use crate::source::outline::ItemKind;
use crate::source::paths::is_rust;
use crate::source::test_code::may_make_a_test;
use crate::source::token::{Kind, Tok};
use crate::text::identifiers;

/// An item with one of these attributes takes effect without being named.
const UNNAMED_EFFECTS: [&str; 5] = [
    "ctor",
    "dtor",
    "export_name",
    "global_allocator",
    "no_mangle",
];
/// The macros that bring in other files: `include!` and `automod::dir!`.
const MOUNTING: [&str; 2] = ["dir", "include"];
const DECLARING: [&str; 6] = ["const", "enum", "fn", "ref", "static", "struct"];

/// One file of the failing target.
pub struct TargetFile {
    pub path: PathBuf,
    /// The names from the crate's root down to its module.
    pub module: Vec<String>,
    pub tree: Arc<NodeTree>,
    /// Whether it holds nothing but test code.
    pub is_test_file: bool,
}

/// An item of test code, which is kept or left out whole. Modules only hold such items.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unit {
    pub file: usize,
    pub node: usize,
}

pub fn files_of(version: &Version<'_>, package: &Package, root: &Path) -> Vec<TargetFile> {
    let mut files: Vec<TargetFile> = Vec::new();
    let open = |path: &Path, _: &_| Ok(version.skim(path));
    let list = |folder: &str| package.rust_files_in(folder, version.paths());
    // What is not reached is not carried.
    let _ = modules::walk(root, open, &list, |file| {
        if files.iter().all(|known| known.path != file.path) {
            files.push(TargetFile {
                is_test_file: version.is_test_file(&file.path),
                tree: Arc::new(NodeTree::new(&file.outline)),
                module: file.module.path,
                path: file.path,
            });
        }
    });
    files
}

/// Whether the node is test code that is not a part of an item of test code, but at most of a module.
pub fn stands_alone(tree: &NodeTree, node: &Node, is_test_file: bool) -> bool {
    let is_test_code = |node: &Node| is_test_file || node.key.role != Role::Product;
    let mut above = node.parent;
    while above != 0 {
        let parent = &tree.nodes[above];
        if is_test_code(parent) && parent.kind != Some(ItemKind::Module) {
            return false;
        }
        above = parent.parent;
    }
    node.kind.is_some() && is_test_code(node)
}

impl TargetFile {
    /// As a runner would name it: `parse::tests::rejects`.
    pub fn path_of(&self, node: &Node) -> String {
        let mut names = vec![node.name.as_str()];
        let mut above = node.parent;
        while above != 0 {
            names.push(&self.tree.nodes[above].name);
            above = self.tree.nodes[above].parent;
        }
        names.extend(self.module.iter().rev().map(String::as_str));
        names.reverse();
        names.join("::")
    }

    /// Each with its index among the nodes.
    pub fn units(&self) -> impl Iterator<Item = (usize, &Node)> {
        self.tree.nodes.iter().enumerate().filter(|(_, node)| {
            node.kind != Some(ItemKind::Module) && stands_alone(&self.tree, node, self.is_test_file)
        })
    }
}

pub fn words_of(tree: &NodeTree, node: &Node) -> Vec<String> {
    let tokens = tree.tokens_in(&node.bytes);
    tokens.iter().map(|token| token.text.clone()).collect()
}

#[derive(Default)]
pub struct Needs {
    /// The items, apart from imports.
    units: BTreeSet<Unit>,
    /// The names that they use.
    pub words: BTreeSet<String>,
    /// The files whose imports apply.
    mounted: BTreeSet<usize>,
    /// The modules that hold anything that is needed.
    modules: BTreeSet<String>,
    /// The names of the workspace's own types, and of its traits that no needed code calls.
    idle_names: BTreeSet<String>,
    is_everything: bool,
}

impl Needs {
    pub fn of(
        version: &Version<'_>,
        files: &[TargetFile],
        tests: impl Iterator<Item = Unit>,
    ) -> Self {
        let mut needs = Self::default();
        for test in tests {
            needs.keep(files, test);
        }
        let mut types = BTreeSet::new();
        for file in files {
            let declared = file
                .units()
                .filter(|(_, node)| node.kind == Some(ItemKind::Type));
            types.extend(declared.map(|(_, node)| node.name.as_str()));
        }
        loop {
            let before = (needs.units.len(), needs.words.len(), needs.mounted.len());
            for (index, file) in files.iter().enumerate() {
                needs.look_through(files, index, &types);
                let is_named = file
                    .module
                    .last()
                    .is_some_and(|name| needs.words.contains(name));
                if is_named && file.is_test_file {
                    needs.mount(files, index);
                }
            }
            if before == (needs.units.len(), needs.words.len(), needs.mounted.len()) {
                break;
            }
        }
        needs.idle_names = needs.find_idle_names(version, files);
        needs
    }

    pub fn of_all(files: &[TargetFile]) -> Self {
        let mut needs = Self {
            is_everything: true,
            ..Self::default()
        };
        for (file, source) in files.iter().enumerate() {
            for (node, _) in source.units() {
                needs.keep(files, Unit { file, node });
            }
        }
        needs
    }

    fn look_through(&mut self, files: &[TargetFile], index: usize, types: &BTreeSet<&str>) {
        let file = &files[index];
        let own = Unit {
            file: index,
            node: 0,
        }..Unit {
            file: index + 1,
            node: 0,
        };
        // A namesake in another file is out of reach, unless it is public or in a module above.
        let is_above = |unit: &Unit| files[unit.file].module.starts_with(&file.module);
        let is_in_reach = self.units.range(own).next().is_some() || self.units.iter().any(is_above);
        for (at, node) in file.units() {
            let unit = Unit {
                file: index,
                node: at,
            };
            let header = file.tree.header(node);
            let is_public = header.iter().any(|token| token.is("pub"))
                || matches!(node.kind, Some(ItemKind::Impl | ItemKind::MacroRules));
            if self.units.contains(&unit)
                || !(is_in_reach || is_public || self.mounted.contains(&index))
            {
                continue;
            }
            if node.kind == Some(ItemKind::Use) {
                self.follow_imports(files, index, node);
            } else if (is_in_reach || is_public) && self.is_named(file, at, types) {
                self.keep(files, unit);
            }
        }
    }

    /// What an import that is needed leads to is needed too.
    fn follow_imports(&mut self, files: &[TargetFile], index: usize, node: &Node) {
        for import in imports(&files[index].tree, node) {
            let is_a_glob = import.name == "*" && self.mounted.contains(&index);
            if is_a_glob || self.words.contains(&import.name) {
                self.words
                    .extend(identifiers(&import.text).map(str::to_owned));
            }
        }
    }

    /// `types` are those that the test code declares.
    fn is_named(&self, file: &TargetFile, at: usize, types: &BTreeSet<&str>) -> bool {
        let (tree, node) = (&*file.tree, &file.tree.nodes[at]);
        let header = tree.header(node);
        let attributes = header.iter().take_while(|token| !token.is(&node.name));
        let has_attribute =
            |wanted: &dyn Fn(&str) -> bool| attributes.clone().any(|token| wanted(&token.text));
        let is_used = self.words.contains(&node.name);
        let mut members = tree.nodes[at + 1..]
            .iter()
            .take_while(|member| member.parent >= at);
        match node.kind {
            _ if has_attribute(&|word| UNNAMED_EFFECTS.contains(&word)) => true,
            Some(ItemKind::Function) => is_used && !is_a_test(tree, node) || node.name == "main",
            Some(ItemKind::Trait) => {
                is_used || members.any(|member| self.words.contains(&member.name))
            }
            Some(ItemKind::Impl) if types.contains(node.name.as_str()) => is_used,
            Some(ItemKind::Impl) => {
                is_used || members.any(|member| self.words.contains(&member.name))
            }
            Some(ItemKind::Extern | ItemKind::Unknown) => self.is_in_a_needed_module(file),
            Some(ItemKind::MacroCall) if MOUNTING.contains(&node.name.as_str()) => {
                self.is_in_a_needed_module(file)
            }
            Some(ItemKind::MacroCall) => self.declares_a_word(tree, node),
            _ => is_used,
        }
    }

    fn is_in_a_needed_module(&self, file: &TargetFile) -> bool {
        file.module
            .last()
            .is_none_or(|name| self.modules.contains(name))
    }

    /// As `thread_local!` or `lazy_static!` may.
    fn declares_a_word(&self, tree: &NodeTree, call: &Node) -> bool {
        let tokens = tree.tokens_in(&call.bytes);
        let is_needed =
            |pair: &[Tok]| pair[0].is_any(&DECLARING) && self.words.contains(&pair[1].text);
        !tokens.iter().any(|token| token.is("test")) && tokens.windows(2).any(is_needed)
    }

    fn keep(&mut self, files: &[TargetFile], unit: Unit) {
        let tree = &files[unit.file].tree;
        let node = &tree.nodes[unit.node];
        for token in tree.tokens_in(&node.bytes) {
            if token.kind == Kind::Name {
                self.words.insert(token.text.clone());
            } else if token.kind == Kind::Literal {
                // A format string may name a constant.
                let inserted = token.text.split('{').skip(1);
                let names = inserted.filter_map(|rest| identifiers(rest).next());
                self.words.extend(names.map(str::to_owned));
            }
        }
        let mut above = node.parent;
        while above != 0 {
            self.modules.insert(tree.nodes[above].name.clone());
            above = tree.nodes[above].parent;
        }
        self.units.insert(unit);
        self.mount(files, unit.file);
    }

    /// The file is needed, and so are those that declare its module.
    fn mount(&mut self, files: &[TargetFile], index: usize) {
        if self.mounted.contains(&index) {
            return;
        }
        let module = &files[index].module;
        self.modules.extend(module.iter().cloned());
        for (other, file) in files.iter().enumerate() {
            if module.starts_with(&file.module) {
                self.mounted.insert(other);
            }
        }
    }

    /// An import that no needed code names may still be a trait whose methods are called. For the
    /// workspace's own items that can be looked up.
    fn find_idle_names(&self, version: &Version<'_>, files: &[TargetFile]) -> BTreeSet<String> {
        let mut unnamed = BTreeSet::new();
        for &index in &self.mounted {
            let file = &files[index];
            for (_, node) in file
                .units()
                .filter(|(_, node)| node.kind == Some(ItemKind::Use))
            {
                unnamed.extend(
                    imports(&file.tree, node)
                        .into_iter()
                        .map(|import| import.name),
                );
            }
        }
        unnamed.retain(|name| name.starts_with(char::is_uppercase) && !self.words.contains(name));
        let (mut idle, mut called) = (BTreeSet::new(), BTreeSet::new());
        for path in version.paths().iter().filter(|path| is_rust(path)) {
            if unnamed.is_empty() {
                break;
            }
            let text = version.files.text(path).unwrap_or_default();
            if !unnamed.iter().any(|name| text.contains(name.as_str())) {
                continue;
            }
            let Some(outline) = version.skim(path) else {
                continue;
            };
            let tree = NodeTree::new(&outline);
            for node in &tree.nodes[1..] {
                let owner = &tree.nodes[node.parent];
                if owner.kind == Some(ItemKind::Trait) && self.words.contains(&node.name) {
                    called.insert(owner.name.clone());
                }
                if unnamed.contains(&node.name) && !node.is_a_block() {
                    idle.insert(node.name.clone());
                }
            }
        }
        &idle - &called
    }

    pub fn has_file(&self, file: usize) -> bool {
        self.mounted.contains(&file)
    }

    pub fn has(&self, unit: Unit) -> bool {
        self.units.contains(&unit)
    }

    /// `is_inline` is false for `mod name;`, whose file is carried only if it is mounted.
    pub fn has_module(&self, name: &str, is_inline: bool) -> bool {
        self.modules.contains(name) || is_inline && self.words.contains(name)
    }

    pub fn has_import(&self, import: &Import) -> bool {
        let may_be_a_trait =
            import.name.starts_with(char::is_uppercase) && !self.idle_names.contains(&import.name);
        self.is_everything
            || self.words.contains(&import.name)
            || may_be_a_trait
            || ["*", "_"].contains(&import.name.as_str())
    }

    fn nodes_in<'a>(&self, source: &'a TargetFile, file: usize) -> Vec<&'a Node> {
        let own = self.units.iter().filter(|unit| unit.file == file);
        own.map(|unit| &source.tree.nodes[unit.node]).collect()
    }

    /// The key and the tokens of each.
    pub fn items_in(&self, source: &TargetFile, file: usize) -> Vec<(String, Vec<String>)> {
        let mut items = Vec::new();
        for node in self.nodes_in(source, file) {
            items.push((node.key.path.clone(), words_of(&source.tree, node)));
        }
        items
    }

    /// The literals of the needed items, one to a line.
    pub fn strings_in(&self, source: &TargetFile, file: usize) -> String {
        let mut strings = String::new();
        for node in self.nodes_in(source, file) {
            for token in source.tree.tokens_in(&node.bytes) {
                if token.kind == Kind::Literal {
                    strings += &token.text;
                    strings.push('\n');
                }
            }
        }
        strings
    }
}

/// Whether the function has an attribute such as `#[test]`, which is not in a `cfg`.
fn is_a_test(tree: &NodeTree, function: &Node) -> bool {
    let header = tree.header(function);
    let attributes: Vec<&str> = (header.iter().map(|token| token.text.as_str()))
        .take_while(|word| *word != "fn")
        .collect();
    (attributes.windows(2)).any(|pair| ["[", "::"].contains(&pair[0]) && may_make_a_test(pair[1]))
}
