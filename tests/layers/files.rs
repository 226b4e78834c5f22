//! No two files import each other, unless one is a module and the other a part of it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use syn::{Item, UseTree};
use walkdir::WalkDir;

type ItemPath = Vec<String>;

/// What each file imports, by its module's path.
struct Imports(BTreeMap<ItemPath, Vec<ItemPath>>);

fn paths_in(tree: &UseTree, mut start: ItemPath) -> Vec<ItemPath> {
    match tree {
        UseTree::Path(path) => {
            start.push(path.ident.to_string());
            return paths_in(&path.tree, start);
        }
        UseTree::Group(group) => {
            let trees = group.items.iter();
            return trees.flat_map(|it| paths_in(it, start.clone())).collect();
        }
        UseTree::Name(name) => start.push(name.ident.to_string()),
        UseTree::Rename(rename) => start.push(rename.ident.to_string()),
        UseTree::Glob(_) => {}
    }
    vec![start]
}

impl Imports {
    fn of(files: impl IntoIterator<Item = (String, String)>) -> Self {
        let mut imports = BTreeMap::new();
        for (file, text) in files {
            let names = file.trim_end_matches(".rs").split(['/', '\\']);
            let module = names.filter(|it| !["mod", "lib"].contains(it));
            let mut paths = Vec::new();
            for item in syn::parse_file(&text).unwrap().items {
                if let Item::Use(item) = item {
                    paths.extend(paths_in(&item.tree, Vec::new()));
                }
            }
            imports.insert(module.map(str::to_owned).collect(), paths);
        }
        Self(imports)
    }

    /// The module that defines what `path` means in `user`, past any re-export.
    fn home(&self, user: &ItemPath, path: &[String]) -> ItemPath {
        let mut module = user.clone();
        for name in path {
            let child = [&module[..], std::slice::from_ref(name)].concat();
            match name.as_str() {
                "crate" => module.clear(),
                "super" => drop(module.pop()),
                _ if self.0.contains_key(&child) => module = child,
                _ if module == *user => break,
                _ => {
                    let mut passed_on = self.0.get(&module).into_iter().flatten();
                    return match passed_on.find(|it| it.last() == Some(name)) {
                        Some(further) => self.home(&module, further),
                        None => module,
                    };
                }
            }
        }
        module
    }

    fn mutual(&self) -> Vec<String> {
        let mut edges = BTreeSet::new();
        for (user, paths) in &self.0 {
            edges.extend(paths.iter().map(|it| (user.clone(), self.home(user, it))));
        }
        let mut pairs = Vec::new();
        for (a, b) in &edges {
            if a < b && !b.starts_with(a) && edges.contains(&(b.clone(), a.clone())) {
                pairs.push(format!("{} and {}", a.join("::"), b.join("::")));
            }
        }
        pairs
    }
}

#[test]
fn no_two_files_import_each_other() {
    let source = Path::new(super::ROOT).join("src");
    let mut files = Vec::new();
    for entry in WalkDir::new(&source) {
        let file = entry.unwrap().into_path();
        let name = file.strip_prefix(&source).unwrap().to_str().unwrap();
        if name.ends_with(".rs") {
            files.push((name.to_owned(), fs::read_to_string(&file).unwrap()));
        }
    }
    assert_eq!(Imports::of(files).mutual(), [""; 0]);
}

#[test]
fn an_import_is_followed_through_a_module_that_passes_it_on() {
    let files = [
        ("m/mod.rs", "pub use a::A; pub use b::B; use c::C;"),
        ("m/a.rs", "use super::{B, M};"),
        ("m/b.rs", "use crate::m::A; use std::fmt;"),
        ("m/c.rs", "use super::a::A;"),
    ];
    let imports = Imports::of(files.map(|(file, text)| (file.to_owned(), text.to_owned())));
    assert_eq!(imports.mutual(), ["m::a and m::b"]);
}
