//! Carries one test to an older version, the *host*, with what it needs and no other new test.
//!
//! `needs` finds the test's helpers and imports by their names, and `prune` takes the rest out of
//! today's files. What is left replaces the host's test code, or is added to it.

mod fixtures;
mod imports;
mod manifest;
mod needs;
mod prune;
mod supplement;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::graft::graft;
use super::nodes::{Node, NodeTree};
use super::version::Version;
use crate::model::{DoctestName, Edits, Failure, Files, Line, TargetKind};
use crate::source::outline::ItemKind;
use crate::text::{identifiers, normalize};
use manifest::ManifestNeeds;
use needs::{Needs, TargetFile, Unit};

/// Whose helpers the test gets, where both versions have one of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Helpers {
    /// The test is then the very same in every version.
    Todays,
    /// They fit the host's interfaces.
    OfTheHost,
}

/// Some tests of one version, packed to be put into others.
pub struct Carried {
    parts: Vec<Part>,
    /// Today's data files that the tests may read.
    fixtures: Edits,
    manifest: ManifestNeeds,
    /// The last names of the tests whose items were not found, and that are spelled in the sources.
    unplaced: Vec<String>,
}

/// What the tests need of one Rust file.
struct Part {
    path: PathBuf,
    /// Today's text without the test code that is not needed.
    tree: NodeTree,
    /// Whether the file holds nothing but test code.
    is_test_file: bool,
    /// Whether the host's test code in it may go. Other tests of a library may use that.
    may_replace: bool,
    /// The carried tests that are written in it.
    tests: Vec<Written>,
    /// The key and the tokens of each item that is needed, apart from imports.
    items: Vec<(String, Vec<String>)>,
}

/// How a test is found in any version of its file.
#[derive(Clone)]
enum Written {
    /// A function, or a macro call around one, by its node's path.
    Item(String),
    /// The call of a macro that has the test's name among its input.
    Call {
        macro_name: String,
        test: String,
    },
    Doctest,
}

impl Written {
    fn is(&self, tree: &NodeTree, node: &Node) -> bool {
        match self {
            Self::Item(path) => node.key.path == *path,
            Self::Call { macro_name, test } => {
                node.kind == Some(ItemKind::MacroCall)
                    && node.name == *macro_name
                    && tree.tokens_in(&node.bytes).iter().any(|tok| tok.is(test))
            }
            Self::Doctest => false,
        }
    }
}

impl Carried {
    /// The failures must be of one suite. `workspace` is relative to the root of the `files`.
    /// `None` if the suite's sources cannot be found.
    pub fn pack(files: &dyn Files, workspace: &Path, failures: &[&Failure]) -> Option<Self> {
        let version = Version::new(files);
        let target = failures.first()?.suite.target()?;
        let packages = version.layout().packages.iter();
        let package = packages
            .filter(|package| package.name == target.package)
            .min_by_key(|package| {
                let is_elsewhere = !package.folder.starts_with(workspace);
                (is_elsewhere, package.folder.components().count())
            })?;
        let mut clues = String::new();
        for failure in failures {
            clues += &format!("{}\n{}\n", failure.id(), failure.output);
        }
        if target.kind == TargetKind::Doc {
            return Self::of_doctests(&version, workspace, failures, &|words| {
                ManifestNeeds::new(files, workspace, package, None, words)
            });
        }

        let root = package.targets.iter().find(|root| root.target == *target)?;
        let sources = needs::files_of(&version, package, &root.path);
        let mut tests = Vec::new();
        for failure in failures {
            tests.push(find_test(&sources, workspace, failure));
        }
        // A harness of the project's own may make its tests from anything.
        let tests: Option<Vec<(Unit, Written)>> = tests.into_iter().collect();
        let needs = match &tests {
            Some(tests) => Needs::of(&version, &sources, tests.iter().map(|(unit, _)| *unit)),
            None => Needs::of_all(&sources),
        };

        let is_product = matches!(target.kind, TargetKind::Lib | TargetKind::Bin);
        let mut parts = Vec::new();
        for (index, source) in sources.iter().enumerate() {
            if !needs.has_file(index) {
                continue;
            }
            let mut own_tests = Vec::new();
            for (unit, written) in tests.iter().flatten() {
                if unit.file == index {
                    own_tests.push(written.clone());
                }
            }
            let part = Part {
                path: source.path.clone(),
                tree: NodeTree::parse(prune::pruned(source, index, &needs))?,
                is_test_file: source.is_test_file,
                may_replace: !own_tests.is_empty() || source.is_test_file && !is_product,
                tests: own_tests,
                items: needs.items_in(source, index),
            };
            clues += &needs.strings_in(source, index);
            parts.push(part);
        }
        let mut unplaced = Vec::new();
        for name in failures
            .iter()
            .filter_map(|failure| failure.test.as_deref()?.rsplit("::").next())
        {
            if tests.is_none() && needs.words.contains(name) {
                unplaced.push(name.to_owned());
            }
        }
        let own: BTreeSet<&Path> = sources.iter().map(|source| &*source.path).collect();
        Some(Self {
            parts,
            unplaced,
            fixtures: fixtures::named(&version, &own, &clues),
            manifest: ManifestNeeds::new(files, workspace, package, Some(root), &needs.words),
        })
    }

    /// Each doctest is a program of its own, so the others of its file can come along.
    fn of_doctests(
        version: &Version<'_>,
        workspace: &Path,
        failures: &[&Failure],
        manifest: &dyn Fn(&BTreeSet<String>) -> ManifestNeeds,
    ) -> Option<Self> {
        let (mut parts, mut fixtures) = (Vec::new(), Edits::new());
        let mut words = BTreeSet::new();
        for failure in failures {
            let start = DoctestName::parse(failure.test.as_deref()?)?.start()?;
            let path = normalize(&workspace.join(start.file));
            let text = version.files.text(&path)?;
            words.extend(identifiers(&text).map(str::to_owned));
            match NodeTree::parse(text.clone()) {
                Some(tree) => parts.push(Part {
                    path,
                    tree,
                    is_test_file: false,
                    may_replace: true,
                    tests: vec![Written::Doctest],
                    items: Vec::new(),
                }),
                None => _ = fixtures.insert(path, Some(text.into_bytes())),
            }
        }
        Some(Self {
            parts,
            fixtures,
            manifest: manifest(&words),
            unplaced: Vec::new(),
        })
    }

    /// The edits that put the tests into `host`. `None` if it has no place for them.
    pub fn edits_to(&self, host: &dyn Files, helpers: Helpers) -> Option<Edits> {
        let mut edits = self.manifest.edits_to(host)?;
        for (path, bytes) in &self.fixtures {
            if helpers == Helpers::Todays || host.read(path).is_none() {
                edits.insert(path.clone(), bytes.clone());
            }
        }
        for part in &self.parts {
            let path = part.path_in(host);
            let is_replaced =
                part.may_replace && (helpers == Helpers::Todays || part.has_doctest());
            let text = match host.text(&path).and_then(NodeTree::parse) {
                Some(theirs) if !is_replaced => supplement::supplemented(&theirs, part),
                _ if part.is_test_file => part.tree.text.clone(),
                Some(theirs) => graft(&theirs, &part.tree)?,
                None if part.tests.is_empty() => continue,
                None => return None,
            };
            edits.insert(path, Some(text.into_bytes()));
        }
        Some(edits)
    }

    /// Whether `host` is seen to lack one of the tests.
    pub fn is_missing_from(&self, host: &dyn Files) -> bool {
        for name in &self.unplaced {
            let mut texts = self
                .parts
                .iter()
                .filter_map(|part| host.text(&part.path_in(host)));
            if !texts.any(|text| identifiers(&text).any(|word| word == name)) {
                return true;
            }
        }
        for part in &self.parts {
            if part.tests.is_empty() || part.has_doctest() {
                continue;
            }
            let Some(theirs) = part.tree_in(host) else {
                return true;
            };
            let is_there = |test: &Written| theirs.nodes.iter().any(|node| test.is(&theirs, node));
            if !part.tests.iter().all(is_there) {
                return true;
            }
        }
        false
    }

    /// Whether `host` has its own, different version of one of the tests' helpers.
    pub fn has_other_helpers_in(&self, host: &dyn Files) -> bool {
        for part in &self.parts {
            let Some(theirs) = part.tree_in(host) else {
                continue;
            };
            for (path, words) in &part.items {
                let differs = |node: &Node| {
                    let is_a_test = part.tests.iter().any(|test| test.is(&theirs, node));
                    !is_a_test && needs::words_of(&theirs, node) != *words
                };
                if theirs.nodes_named(path).any(differs) {
                    return true;
                }
            }
            // Taking out the host's test code may have broken its tests in other files.
            if !part.is_test_file && part.may_replace && theirs.has_public_test_code() {
                return true;
            }
        }
        false
    }

    /// Whether two hosts have the same versions of the tests and their helpers, or lack the same.
    pub fn is_alike_in(&self, one: &dyn Files, other: &dyn Files) -> bool {
        let mut parts = self.parts.iter();
        parts.all(|part| part.versions_in(one) == part.versions_in(other))
    }

    /// Whether `host` is seen to have the tests and all their helpers just as they are.
    pub fn is_unchanged_in(&self, host: &dyn Files) -> bool {
        for part in &self.parts {
            for ((_, words), theirs) in part.items.iter().zip(part.versions_in(host)) {
                if !theirs.contains(words) {
                    return false;
                }
            }
        }
        self.parts.iter().any(|part| !part.items.is_empty())
    }
}

impl Part {
    fn has_doctest(&self) -> bool {
        matches!(self.tests[..], [Written::Doctest])
    }

    /// A module may be in `x.rs` in one version, and in `x/mod.rs` in another.
    fn path_in(&self, host: &dyn Files) -> PathBuf {
        let twin = match self.path.parent() {
            Some(folder) if self.path.ends_with("mod.rs") => folder.with_extension("rs"),
            _ => self.path.with_extension("").join("mod.rs"),
        };
        if host.read(&self.path).is_none() && host.read(&twin).is_some() {
            return twin;
        }
        self.path.clone()
    }

    /// For each of its items, the words of every item of that name in `host`.
    fn versions_in(&self, host: &dyn Files) -> Vec<Vec<Vec<String>>> {
        let theirs = self.tree_in(host);
        let mut versions = Vec::new();
        for (path, _) in &self.items {
            let mut namesakes = Vec::new();
            if let Some(theirs) = &theirs {
                let nodes = theirs.nodes_named(path);
                namesakes.extend(nodes.map(|node| needs::words_of(theirs, node)));
            }
            versions.push(namesakes);
        }
        versions
    }

    fn tree_in(&self, host: &dyn Files) -> Option<NodeTree> {
        NodeTree::parse(host.text(&self.path_in(host))?)
    }
}

/// The item in which the test is written. Without a known place, that is a function of its name, or the
/// call of a macro that names it.
fn find_test(
    sources: &[TargetFile],
    workspace: &Path,
    failure: &Failure,
) -> Option<(Unit, Written)> {
    let name = failure.test.as_deref()?;
    let test = name.rsplit("::").next()?;
    let place = Line::of(failure.definition.as_ref(), workspace);
    for (file, source) in sources.iter().enumerate() {
        for (index, node) in source.units() {
            let is_a_call = node.kind == Some(ItemKind::MacroCall);
            let call = Written::Call {
                macro_name: node.name.clone(),
                test: test.to_owned(),
            };
            let is_the_test = match &place {
                Some(place) => {
                    normalize(&place.file) == source.path && node.lines().contains(&place.number)
                }
                None if is_a_call => {
                    name.starts_with(&source.module.join("::")) && call.is(&source.tree, node)
                }
                None => node.is_function() && source.path_of(node) == name,
            };
            if !is_the_test {
                continue;
            }
            let unit = Unit { file, node: index };
            if is_a_call && call.is(&source.tree, node) {
                return Some((unit, call));
            }
            return Some((unit, Written::Item(node.key.path.clone())));
        }
    }
    None
}
