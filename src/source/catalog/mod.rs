//! Every test of a workspace at one commit, and the code that supports it, read without cargo.

mod conditions;
mod differences;
mod doc_examples;
mod expand;
mod format;
mod names;
mod normal;
mod product;
mod reader;
mod resolve;
mod scope;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::token::{SpaceId, Tok};
use anyhow::{Context, Result};
pub use differences::Differences;
use names::Names;
pub use names::{Found, Meaning, Namespace};
pub use normal::{WAYS_OUT, is_a_reader, is_inert};
pub use product::ProductItem;
use reader::Reader;
pub use resolve::{helpers_of, meanings};

use super::change::{Change, Version};
use super::manifest::read_toml;
use crate::model::{Files, Target, TargetKind, TestId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Test,
    Doctest,
    /// A call, in test code, of a macro that cannot be expanded. It may make any number of tests.
    Generator,
    Function,
    Method,
    Constant,
    Macro,
    /// A type or an alias.
    Other,
}

/// A test, or an item that tests use. Its code is normalised.
#[derive(Clone, Debug)]
pub struct Unit {
    pub role: Role,
    pub suite: String,
    pub module: Vec<String>,
    /// Its module. For a macro, the one that its template's names are looked up in.
    pub space: SpaceId,
    pub name: String,
    /// For a method, its type or trait.
    pub owner: Option<String>,
    /// For a method of a trait, the type that it is implemented for.
    pub implements_for: Option<String>,
    /// Whether it is a function or a type that only its own module can name.
    pub is_private: bool,
    pub file: PathBuf,
    pub lines: (u32, u32),
    /// Whatever can keep it from running, in its source or in a manifest.
    pub conditions: BTreeSet<String>,
    pub attributes: Vec<Vec<Tok>>,
    pub parameters: Vec<Tok>,
    pub body: Vec<Tok>,
}

impl Unit {
    /// The runner's name for it.
    pub fn path(&self) -> String {
        [&self.module[..], std::slice::from_ref(&self.name)]
            .concat()
            .join("::")
    }

    /// A macro's names are those of its caller.
    pub fn is_visible_to(&self, user: &Self) -> bool {
        !self.is_private || user.role == Role::Macro || user.module.starts_with(&self.module)
    }

    /// Where the names of a macro are looked up that this unit calls by `name`.
    pub fn call_site(&self, name: &Tok) -> SpaceId {
        match self.role {
            Role::Macro => self.space,
            _ => name.space,
        }
    }

    /// This macro, with its template's names looked up at a call site.
    pub fn called_at(&self, space: SpaceId) -> Self {
        Self {
            space,
            ..self.clone()
        }
    }

    /// Its attributes, its parameters and its body.
    pub fn code(&self) -> impl Iterator<Item = &[Tok]> {
        let all = self.attributes.iter().chain([&self.parameters, &self.body]);
        all.map(Vec::as_slice)
    }

    pub fn has_the_code_of(&self, other: &Self) -> bool {
        self.code().eq(other.code())
    }

    pub fn id(&self) -> TestId {
        TestId::new(&self.suite, Some(&self.path()))
    }

    pub fn attribute(&self, name: &str) -> Option<&[Tok]> {
        let is_named = |attribute: &&Vec<Tok>| {
            attribute
                .first()
                .is_some_and(|first| first.last_name() == name)
        };
        self.attributes.iter().find(is_named).map(Vec::as_slice)
    }
}

#[derive(Default)]
pub struct Catalog {
    pub product: Vec<ProductItem>,
    pub tests: Vec<Unit>,
    /// For each name that the product defines, the type or trait of each definition. That of a
    /// free item is empty.
    pub definitions: HashMap<String, Vec<String>>,
    pub names: Names,
    /// The product's names that only stand for another: an old name that calls the new one.
    /// With how many of its definitions do so. A `use` is none.
    pub forwards: HashMap<(String, String), u32>,
    /// The names of the product's methods that take `&mut self`.
    pub mutating_methods: BTreeSet<String>,
    /// The places where product code asks whether it is being tested.
    pub test_switches: Vec<(PathBuf, (u32, u32))>,
    /// The files that were read as code. Any other file of the tests is data.
    pub sources: BTreeSet<PathBuf>,
    pub manifests: Vec<PathBuf>,
    /// The items that tests use, by name. A trait's method is under its type's name too.
    support: HashMap<String, Vec<Rc<Unit>>>,
    /// The suites of the packages that only serve tests.
    helper_suites: BTreeSet<String>,
}

impl Catalog {
    /// `workspace` is relative to the root of `files`. A file that cannot be parsed is an error.
    pub fn read(files: &dyn Files, workspace: &Path) -> Result<Self> {
        Self::new(&Version::new(files), workspace, &|_| true)
    }

    /// The catalogs of a change's base and of its new version.
    pub fn read_both(change: &Change, workspace: &Path) -> Result<(Self, Self)> {
        // Only what the change may have broken is held to today's syntax, which is slow to check.
        let is_strict = |path: &Path| {
            change.changed_paths().contains(path)
                && (!change.base.has(path) || change.base.tree(path).is_some())
        };
        let old = Self::new(&change.base, workspace, &is_strict)
            .context("cannot read the tests at the base")?;
        Ok((old, Self::new(&change.new, workspace, &is_strict)?))
    }

    fn new(version: &Version, workspace: &Path, is_strict: &dyn Fn(&Path) -> bool) -> Result<Self> {
        let (files, layout) = (version.files, version.layout());
        let workspace_manifest =
            read_toml(files, &workspace.join("Cargo.toml")).unwrap_or_default();
        let mut catalog = Self::default();
        for package in &layout.packages {
            let Ok(member) = package.folder.strip_prefix(workspace) else {
                continue;
            };
            let manifest = package.folder.join("Cargo.toml");
            let is_helper = layout.helper_manifest(&manifest).is_some();
            let is_fixture = !is_helper && layout.is_fixture_package(package);
            let inherited = conditions::of_member(&workspace_manifest, member, is_fixture);
            if is_fixture && !inherited.is_empty() {
                continue;
            }
            catalog.manifests.push(manifest.clone());
            if package.name.is_empty() {
                // A manifest that does not parse would otherwise hide its tests.
                read_toml(files, &manifest)?;
                continue;
            }
            for root in &package.targets {
                let suite = |kind| {
                    let name = Target::new(&package.name, kind, &root.target.name).suite();
                    let own = conditions::of_target(package, root, kind);
                    (name, &inherited | &own)
                };
                let kind = root.target.kind;
                let (name, conditions) = suite(kind);
                // Without `autotests`, a file that a declared target has as a module is no target.
                let is_undiscovered =
                    root.table.is_none() && conditions.iter().any(|it| it.starts_with("auto"));
                if is_undiscovered && catalog.sources.contains(&root.path) {
                    continue;
                }
                catalog
                    .helper_suites
                    .extend(is_helper.then(|| name.clone()));
                let mut reader = Reader {
                    catalog: &mut catalog,
                    version,
                    package,
                    is_strict,
                    workspace,
                    has_own_harness: kind == TargetKind::Test
                        && conditions.contains("harness = false"),
                    crate_name: match kind {
                        TargetKind::Lib => package.library_name(),
                        _ => crate_name(&name),
                    },
                    is_a_test_target: kind == TargetKind::Test,
                    suite: name,
                    conditions,
                    doctests: (kind == TargetKind::Lib).then(|| suite(TargetKind::Doc)),
                    macros: HashMap::new(),
                    expansions: 0,
                    tokens_passed_on: 0,
                };
                reader.read(&root.path, is_helper || kind == TargetKind::Test)?;
            }
        }
        catalog.names.resolve_globs();
        Ok(catalog)
    }

    /// The tests and their supporting items, in no order.
    pub fn test_code(&self) -> impl Iterator<Item = &Unit> {
        let support = self.support.values().flatten().map(Rc::as_ref);
        self.tests.iter().chain(support)
    }

    fn add(&mut self, unit: Unit) {
        if matches!(unit.role, Role::Test | Role::Doctest | Role::Generator) {
            return self.tests.push(unit);
        }
        let unit = Rc::new(unit);
        for name in [&unit.name].into_iter().chain(&unit.implements_for) {
            let namesakes = self.support.entry(name.clone()).or_default();
            namesakes.push(Rc::clone(&unit));
        }
    }
}

/// A name for a crate that no other can import, as one segment of a path.
fn crate_name(suite: &str) -> String {
    suite.replace("::", "/")
}
