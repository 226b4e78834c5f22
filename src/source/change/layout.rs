//! Tells which whole files belong to the tests.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::helper_packages;
use super::nodes::NodeTree;
use crate::model::Files;
use crate::source::attributes;
use crate::source::manifest::{Package, TEST_KINDS, discovery};
use crate::source::modules::{self, SourceFile};
use crate::source::outline::Outline;
use crate::source::paths::is_rust;
use crate::source::test_code::is_cfg_test;
use crate::source::token::{Tok, flatten, render};
use crate::text::normalize;

const FIXTURE_FOLDERS: [&str; 12] = [
    "testdata",
    "test-data",
    "test_data",
    "fixtures",
    "test-fixtures",
    "test_fixtures",
    "snapshots",
    "__snapshots__",
    "golden",
    "goldens",
    "proptest-regressions",
    "tests",
];
const FIXTURE_ENDINGS: [&str; 4] = [".snap", ".snap.new", ".golden", ".proptest-regressions"];

/// The files of one version.
pub trait Sources {
    fn paths(&self) -> &BTreeSet<PathBuf>;

    /// The file's items, whether or not it is valid Rust of today. `None` unless its brackets match.
    fn skim(&self, path: &Path) -> Option<Arc<Outline>>;
}

pub struct Layout {
    pub packages: Vec<Package>,
    helpers: BTreeSet<PathBuf>,
    /// For each package, what its product's targets reach.
    product_reaches: Vec<OnceLock<Reach>>,
    test_reaches: Vec<OnceLock<Reach>>,
}

/// The files that some targets mount or include.
#[derive(Default)]
struct Reach {
    product: HashSet<PathBuf>,
    all: HashSet<PathBuf>,
    /// Test files that the product's text names: included docs, and `#![cfg(test)]` modules.
    named_by_product: HashSet<PathBuf>,
}

impl Layout {
    pub fn new(files: &dyn Files, paths: &BTreeSet<PathBuf>) -> Self {
        let packages = Package::all(files, paths);
        Self {
            helpers: helper_packages::find(files, paths, &packages),
            product_reaches: packages.iter().map(|_| OnceLock::new()).collect(),
            test_reaches: packages.iter().map(|_| OnceLock::new()).collect(),
            packages,
        }
    }

    pub fn is_test_file(&self, files: &dyn Sources, path: &Path) -> bool {
        let Some(owner) = self.owner(path) else {
            return is_fixture(path);
        };
        let package = &self.packages[owner];
        if self.helpers.contains(&package.folder) || self.is_fixture_package(package) {
            return true;
        }
        let reach = self.product_reach(files, owner);
        if reach.product.contains(path) {
            return false;
        }
        let relative = path.strip_prefix(&package.folder).unwrap_or(path);
        let is_in = |folder| relative.starts_with(folder);
        if reach.all.contains(path)
            || package.roots(&TEST_KINDS).any(|root| root == path)
            || TEST_KINDS.iter().any(|&kind| is_in(discovery(kind).0))
        {
            return true;
        }
        // A macro may mount it where that cannot be seen.
        if is_rust(path) && is_in("src") {
            return false;
        }
        let of_tests = || Reach::new(files, package, package.roots(&TEST_KINDS));
        is_fixture(relative)
            || self.test_reaches[owner]
                .get_or_init(of_tests)
                .all
                .contains(path)
    }

    /// Whether its package's library or programs are made from it.
    pub fn is_in_product(&self, files: &dyn Sources, path: &Path) -> bool {
        let owner = self
            .owner(path)
            .filter(|&it| !self.helpers.contains(&self.packages[it].folder));
        owner.is_some_and(|it| self.product_reach(files, it).product.contains(path))
    }

    pub fn is_named_by_product(&self, files: &dyn Sources, path: &Path) -> bool {
        self.owner(path).is_some_and(|owner| {
            let reach = self.product_reach(files, owner);
            reach.named_by_product.contains(path)
        })
    }

    /// The manifest of the test helper that the file is part of.
    pub fn helper_manifest(&self, path: &Path) -> Option<PathBuf> {
        let folder = &self.packages[self.owner(path)?].folder;
        (self.helpers.contains(folder)).then(|| folder.join("Cargo.toml"))
    }

    fn product_reach(&self, files: &dyn Sources, owner: usize) -> &Reach {
        let package = &self.packages[owner];
        self.product_reaches[owner]
            .get_or_init(|| Reach::new(files, package, package.product_roots()))
    }

    fn owner(&self, path: &Path) -> Option<usize> {
        (0..self.packages.len())
            .filter(|&index| path.starts_with(&self.packages[index].folder))
            .max_by_key(|&index| self.packages[index].folder.as_os_str().len())
    }

    /// A package among another's fixtures, which no package outside them builds on.
    pub fn is_fixture_package(&self, package: &Package) -> bool {
        let is_among_fixtures = |package: &Package| {
            let outer = package.folder.parent().and_then(|above| self.owner(above));
            let relative = outer.map(|outer| &self.packages[outer].folder);
            let relative = relative.and_then(|outer| package.folder.strip_prefix(outer).ok());
            relative.is_some_and(|relative| is_fixture(&relative.join("Cargo.toml")))
        };
        is_among_fixtures(package)
            && (self.packages.iter()).all(|user| !user.needs(package) || is_among_fixtures(user))
    }
}

impl Reach {
    fn new<'a>(
        files: &dyn Sources,
        package: &Package,
        roots: impl Iterator<Item = &'a PathBuf>,
    ) -> Self {
        let mut reach = Self::default();
        for root in roots {
            let open = |path: &Path, _: &_| Ok(files.skim(path));
            let list = |folder: &str| package.rust_files_in(folder, files.paths());
            // Like a file that does not parse, what is not reached is left to its name and folder.
            let _ = modules::walk(root, open, &list, |file| reach.add(&file, &package.folder));
        }
        reach
    }

    fn insert(&mut self, path: PathBuf, is_test: bool) {
        self.product.extend((!is_test).then(|| path.clone()));
        self.all.insert(path);
    }

    fn add(&mut self, file: &SourceFile, package: &Path) {
        let is_test = file.module.is_test_only();
        self.insert(file.path.clone(), is_test);
        let own = attributes::each(attributes::inner(&file.outline.tokens));
        let all = file.module.attributes.iter().filter(|it| is_cfg_test(it));
        if is_test && all.count() == own.filter(|it| is_cfg_test(it)).count() {
            self.named_by_product.insert(file.path.clone());
        }
        let nodes = LazyCell::new(|| NodeTree::new(&file.outline));
        let toks = Vec::from_iter(flatten(&file.outline.tokens));
        for (at, call) in toks.windows(3).enumerate() {
            let Some(path) = included(call, &file.path, package) else {
                continue;
            };
            let is_docs = matches!(toks[..at], [.., name, sign] if name.is("doc") && sign.is("="));
            let is_in_test = is_test || nodes.is_test_offset(call[0].bytes.start);
            if is_docs && !is_in_test {
                self.named_by_product.insert(path.clone());
            }
            self.insert(path, is_in_test || is_docs);
        }
    }
}

/// The file that a call of `include_str!` or its kin names.
fn included(call: &[&Tok], file: &Path, package: &Path) -> Option<PathBuf> {
    if !(call[0].is_any(&["include", "include_str", "include_bytes"]) && call[1].is("!")) {
        return None;
    }
    let (folder, path) = match &call[2].inner[..] {
        [concat, _, parts, ..] if concat.is("concat") => {
            let is_from_package = render(parts.inner.get(..4)?) == r#"env!("CARGO_MANIFEST_DIR"),"#;
            (
                package,
                parts.inner.get(4).filter(|_| is_from_package)?.string()?,
            )
        }
        other => (file.parent()?, other.first()?.string()?),
    };
    Some(normalize(&folder.join(path.trim_start_matches('/'))))
}

fn is_fixture(path: &Path) -> bool {
    let name = path.to_string_lossy();
    let mut folders = path.parent().into_iter().flatten();
    FIXTURE_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || folders.any(|folder| FIXTURE_FOLDERS.iter().any(|known| folder == *known))
}
