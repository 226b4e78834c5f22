//! Every test of a workspace at one commit, and the code that supports it, read without cargo.

mod doc_examples;
mod expand;
mod normal;
mod product;
mod reader;
mod resolve;
mod scope;
mod targets;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::token::{Tok, lex};
use anyhow::{Context, Result, bail};
pub use normal::WAYS_OUT;
pub use product::ProductItem;
use quote::ToTokens;
use reader::Reader;
pub use resolve::Usage;
use scope::Scope;
use targets::Target;

use super::change::Layout;
use super::paths::{below, is_manifest, is_rust};
use super::{manifest, modules};
use crate::model::{Files, TestId};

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
    pub name: String,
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
        self.module
            .iter()
            .chain([&self.name])
            .map(String::as_str)
            .collect::<Vec<_>>()
            .join("::")
    }

    /// A macro's names are those of its caller.
    pub fn is_visible_to(&self, user: &Self) -> bool {
        !self.is_private || user.role == Role::Macro || user.module.starts_with(&self.module)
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
    support: Vec<Unit>,
    /// How often the product defines each name.
    pub definitions: HashMap<String, u32>,
    /// The names of the product's methods that take `&mut self`.
    pub mutating_methods: BTreeSet<String>,
    /// The places where product code asks whether it is being tested.
    pub test_switches: Vec<(PathBuf, (u32, u32))>,
    /// The files that were read as code. Any other file of the tests is data.
    pub sources: BTreeSet<PathBuf>,
    pub manifests: Vec<PathBuf>,
    /// The words of each `use` in test code, by suite and module.
    imports: HashMap<(String, Vec<String>), Vec<Vec<String>>>,
    by_name: HashMap<String, Vec<usize>>,
    /// The suites of the packages that only serve tests.
    helper_suites: BTreeSet<String>,
}

impl Catalog {
    /// `workspace` is relative to the root of `files`. A file that cannot be parsed is an error.
    pub fn read(files: &dyn Files, workspace: &Path) -> Result<Self> {
        let paths: BTreeSet<_> = files.paths().into_iter().collect();
        let layout = Layout::of(files, &paths);
        let workspace_manifest = manifest::read_or_empty(files, &workspace.join("Cargo.toml"));
        let mut catalog = Self::default();
        for path in below(workspace, &paths).filter(|path| is_manifest(path)) {
            let folder = path.parent().unwrap_or(workspace);
            let is_helper = layout.helper_manifest(path).is_some();
            let is_fixture = !is_helper && layout.is_in_fixture_package(path);
            let member = folder.strip_prefix(workspace)?;
            let conditions = targets::membership(&workspace_manifest, member, is_fixture);
            if is_fixture && !conditions.is_empty() {
                continue;
            }
            let manifest = manifest::parse(&files.text(path).unwrap_or_default())
                .with_context(|| format!("cannot parse {}", path.display()))?;
            for target in targets::of_package(&manifest, folder, &paths, &conditions) {
                if is_helper {
                    catalog.helper_suites.insert(target.suite.clone());
                }
                catalog.read_target(files, workspace, &target, is_helper)?;
            }
            catalog.manifests.push(path.clone());
        }
        Ok(catalog)
    }

    fn read_target(
        &mut self,
        files: &dyn Files,
        workspace: &Path,
        target: &Target,
        is_helper: bool,
    ) -> Result<()> {
        let mut opened = BTreeSet::new();
        let mut parsed = Vec::new();
        let read = |path: &Path| {
            let bytes = files.read(path)?;
            opened.insert(path.to_owned());
            String::from_utf8(bytes).ok()
        };
        modules::walk(&target.root, read, |file| {
            let scope = Scope::of_file(file, target.is_test || is_helper);
            parsed.push((lex(file.syntax.to_token_stream()), scope));
        })
        .with_context(|| format!("cannot run the parser on {}", target.root.display()))?;
        self.sources
            .extend(parsed.iter().map(|(_, scope)| scope.file.clone()));
        // An `include!` may hold an expression, and no items.
        if let Some(path) = opened.difference(&self.sources).find(|path| is_rust(path)) {
            bail!(
                "cannot parse {}, so its tests cannot be checked; `cargo check --tests` says why",
                path.display()
            );
        }
        let mut reader = Reader {
            catalog: self,
            files,
            target,
            workspace,
            macros: HashMap::new(),
            expansions: 0,
            tokens_passed_on: 0,
        };
        for (toks, _) in &parsed {
            reader.learn_macros(toks);
        }
        for (toks, scope) in &parsed {
            reader.items(toks, scope);
        }
        Ok(())
    }

    fn add(&mut self, unit: Unit) {
        if matches!(unit.role, Role::Test | Role::Doctest | Role::Generator) {
            return self.tests.push(unit);
        }
        for name in [&unit.name].into_iter().chain(&unit.implements_for) {
            self.by_name
                .entry(name.clone())
                .or_default()
                .push(self.support.len());
        }
        self.support.push(unit);
    }
}
