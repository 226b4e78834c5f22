//! Holds the crate to the table of layers in ARCHITECTURE.md.

mod files;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};
use walkdir::WalkDir;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Each module's row, counted from the top.
fn rows() -> BTreeMap<String, usize> {
    let page = fs::read_to_string(Path::new(ROOT).join("ARCHITECTURE.md")).unwrap();
    let table = (page.lines())
        .skip_while(|line| !line.starts_with("| Modules |"))
        .take_while(|line| line.starts_with('|'));
    let mut rows = BTreeMap::new();
    for (row, line) in table.enumerate() {
        let names = line.split('|').nth(1).unwrap().split('`');
        rows.extend(names.skip(1).step_by(2).map(|name| (name.to_owned(), row)));
    }
    rows
}

/// For each top-level module, the names that its files take from the crate's root.
fn uses() -> BTreeMap<String, BTreeSet<String>> {
    let source = Path::new(ROOT).join("src");
    let mut uses: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for entry in WalkDir::new(&source) {
        let file = entry.unwrap().into_path();
        let relative = file.strip_prefix(&source).unwrap().to_str().unwrap();
        let Some(path) = relative.strip_suffix(".rs") else {
            continue;
        };
        let module: Vec<_> = path.split(['/', '\\']).filter(|it| *it != "mod").collect();
        if !matches!(module[..], ["lib" | "main"]) {
            let tokens = fs::read_to_string(&file).unwrap().parse().unwrap();
            let names = names_from_root(tokens, module.len());
            uses.entry(module[0].to_owned()).or_default().extend(names);
        }
    }
    uses
}

/// What follows `crate::`, or as many `super::` as lead out of a module that is `depth` deep.
fn names_from_root(tokens: TokenStream, depth: usize) -> Vec<String> {
    let is_colon = |token: &TokenTree| matches!(token, TokenTree::Punct(it) if it.as_char() == ':');
    let tokens: Vec<_> = tokens.into_iter().collect();
    let is = |token: &TokenTree, word| matches!(token, TokenTree::Ident(it) if it == word);
    let mut names = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let path_before = (tokens[..at].rchunks_exact(3))
            .take_while(|segment| segment[1..].iter().all(is_colon))
            .map(|segment| &segment[0]);
        let is_from_root = path_before.clone().take(1).any(|it| is(it, "crate"))
            || path_before.take_while(|it| is(it, "super")).count() == depth;
        match token {
            TokenTree::Group(list) if is_from_root => {
                let list: Vec<_> = list.stream().into_iter().map(|it| it.to_string()).collect();
                let paths = list.split(|word| word == ",");
                names.extend(paths.filter_map(|path| path.first().cloned()));
            }
            TokenTree::Group(group) => {
                let is_module = matches!(&tokens[..at], [.., keyword, _] if is(keyword, "mod"));
                let depth = depth + usize::from(is_module);
                names.extend(names_from_root(group.stream(), depth));
            }
            TokenTree::Ident(name) if is_from_root => names.push(name.to_string()),
            _ => {}
        }
    }
    names
}

#[test]
fn modules_use_only_lower_rows_and_their_own_without_cycles() {
    let (rows, mut uses) = (rows(), uses());
    assert_eq!(Vec::from_iter(rows.keys()), Vec::from_iter(uses.keys()));
    for (user, used) in &mut uses {
        used.retain(|name| name != user && rows.contains_key(name));
        let above = Vec::from_iter(used.iter().filter(|name| rows[*name] < rows[user]));
        assert!(above.is_empty(), "`{user}` uses {above:?}, above it");
    }
    // Taking away each module that uses none of the others leaves only cycles and their users.
    while let Some(leaf) = uses.iter().find(|(_, used)| used.is_empty()) {
        let leaf = leaf.0.clone();
        uses.remove(&leaf);
        uses.values_mut().for_each(|used| _ = used.remove(&leaf));
    }
    assert!(uses.is_empty(), "there is a cycle among {uses:?}");
}

/// The words by which code reaches files, the environment, processes or the clock.
fn effects_in(tokens: TokenStream) -> Vec<String> {
    const MODULES: [&str; 5] = ["fs", "env", "process", "net", "walkdir"];
    const CALLS: [&str; 10] = [
        "canonicalize",
        "eprintln",
        "exists",
        "is_dir",
        "is_file",
        "now",
        "println",
        "read_dir",
        "stderr",
        "stdout",
    ];
    let tokens: Vec<_> = tokens.into_iter().collect();
    let word = |at: usize| tokens.get(at).map(ToString::to_string).unwrap_or_default();
    let mut found = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let (name, next) = (word(at), word(at + 1));
        match token {
            // Unit tests end a file.
            TokenTree::Ident(_) if name == "mod" && next == "tests" && word(at + 2) != ";" => break,
            TokenTree::Ident(_) if CALLS.contains(&&*name) => {
                let arguments = if next == "!" { word(at + 2) } else { next };
                found.extend(arguments.starts_with('(').then_some(name));
            }
            // `env::consts` is fixed at compile time.
            TokenTree::Ident(_) if MODULES.contains(&&*name) && word(at + 3) != "consts" => {
                let in_a_path = next == ":" && word(at + 2) == ":";
                let is_imported = at > 0
                    && [":", ","].contains(&&*word(at - 1))
                    && [";", ",", ""].contains(&&*next);
                found.extend((in_a_path || is_imported).then_some(name));
            }
            TokenTree::Group(group) => found.extend(effects_in(group.stream())),
            _ => {}
        }
    }
    found
}

#[test]
fn the_judgements_and_all_below_them_are_pure() {
    let rows = rows();
    let pure = rows.iter().filter(|(_, row)| **row >= rows["classify"]);
    for (module, _) in pure {
        for entry in WalkDir::new(Path::new(ROOT).join("src").join(module)) {
            let file = entry.unwrap().into_path();
            let path = file.strip_prefix(ROOT).unwrap().to_str().unwrap();
            if path.ends_with(".rs") && !path.contains("tests") && !path.ends_with("properties.rs")
            {
                let effects = effects_in(fs::read_to_string(&file).unwrap().parse().unwrap());
                assert!(effects.is_empty(), "{path} uses {effects:?}");
            }
        }
    }
}

#[test]
fn every_way_to_have_an_effect_is_seen() {
    let code = r#"use std::fs; use std::{io, env}; use std::env::consts::OS;
        fn f(process: u8) { std::process::exit(0); path.exists(); println!("fs::read") }"#;
    let effects = effects_in(code.parse().unwrap());
    assert_eq!(effects, ["fs", "env", "process", "exists", "println"]);
}

#[test]
fn every_way_to_name_another_module_is_seen() {
    let code = r#"use crate::a::b; use crate::{c::{d, e}, f}; use super::g; use super::super::h;
        mod inner { use super::super::i; } pub(crate) fn j() { crate::k::l("crate::m") }"#;
    let names = names_from_root(code.parse().unwrap(), 2);
    assert_eq!(names, ["a", "c", "f", "h", "k"]);
}
