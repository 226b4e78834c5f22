//! Finds a repository's packages, and those that only serve tests.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use crate::model::Files;
use crate::source::manifest::{self, DEV_DEPENDENCIES, TargetKind, package_field, target_roots};
use crate::source::paths::{below, is_manifest, is_rust, normalize};

const DEPENDENCIES: [&str; 3] = ["dependencies", "build-dependencies", "build_dependencies"];
const HELPER_WORDS: [&str; 12] = [
    "test",
    "tests",
    "testing",
    "testkit",
    "testutil",
    "testutils",
    "mock",
    "mocks",
    "fixture",
    "fixtures",
    "helper",
    "helpers",
];

/// A manifest and its folder. A virtual workspace is one with no name.
pub struct Package {
    pub folder: PathBuf,
    pub product_roots: Vec<PathBuf>,
    pub test_roots: Vec<PathBuf>,
    name: String,
    manifest: Table,
    files: Vec<PathBuf>,
}

impl Package {
    pub fn all(files: &dyn Files, paths: &BTreeSet<PathBuf>) -> Vec<Self> {
        let manifests = paths.iter().filter(|path| is_manifest(path));
        manifests
            .filter_map(|path| {
                Some(Self::at(
                    path.parent()?,
                    manifest::read_or_empty(files, path),
                    paths,
                ))
            })
            .collect()
    }

    fn at(folder: &Path, manifest: Table, paths: &BTreeSet<PathBuf>) -> Self {
        let text = |key| package_field(&manifest, key).and_then(Value::as_str);
        let roots = |kinds: &[TargetKind]| -> Vec<_> {
            let roots = target_roots(&manifest, folder, paths, kinds);
            roots.into_iter().map(|root| root.path).collect()
        };
        let build_script = normalize(&folder.join(text("build").unwrap_or("build.rs")));
        let mut product_roots = roots(&TargetKind::OF_PRODUCT);
        product_roots.extend(paths.get(&build_script).cloned());
        Self {
            folder: folder.to_owned(),
            product_roots,
            test_roots: roots(&TargetKind::OF_TESTS),
            name: text("name").unwrap_or_default().to_owned(),
            files: below(folder, paths)
                .filter(|path| is_rust(path))
                .cloned()
                .collect(),
            manifest,
        }
    }

    /// Whether its library, programs or build script use `other`.
    pub fn needs(&self, other: &Self) -> bool {
        self.entries_for(other, &DEPENDENCIES).next().is_some()
    }

    fn tests_with(&self, other: &Self) -> bool {
        self.entries_for(other, &DEV_DEPENDENCIES)
            .any(|entry| entry.get("path").or(entry.get("workspace")).is_some())
    }

    fn entries_for(&self, other: &Self, kinds: &[&str]) -> impl Iterator<Item = &Value> {
        let platforms = self.manifest.get("target").and_then(Value::as_table);
        let platforms = platforms.into_iter().flat_map(Table::values);
        (platforms
            .filter_map(Value::as_table)
            .chain([&self.manifest]))
        .flat_map(|table| kinds.iter().filter_map(|&kind| table.get(kind)?.as_table()))
        .flatten()
        .filter(|(key, entry)| {
            entry.get("package").and_then(Value::as_str).unwrap_or(key) == other.name
        })
        .map(|(_, entry)| entry)
    }

    /// A library whose suite is another package is only a dev-dependency too, yet is the product.
    fn could_be_helper(&self, files: &dyn Files, users: &[&Self]) -> bool {
        let field = |key| package_field(&self.manifest, key);
        let is_private = field("publish") == Some(&Value::Boolean(false));
        let is_published = field("description").is_some() && !is_private;
        let has_program = self.manifest.contains_key("bin")
            || (self.product_roots.iter()).any(|root| root.ends_with("main.rs"));
        let is_named_so = |package: &Self| {
            let mut words = package.name.split(['-', '_']);
            words.any(|word| HELPER_WORDS.contains(&word))
        };
        let has_tests = || {
            let mut texts = self.files.iter().filter_map(|path| files.text(path));
            !self.test_roots.is_empty() || texts.any(|text| text.contains("test]"))
        };
        let is_product = |user: &&Self| !user.product_roots.is_empty() && !is_named_so(user);
        !is_published
            && users
                .iter()
                .all(|user| !user.folder.starts_with(&self.folder))
            && (is_named_so(self) || (!has_program && users.iter().any(is_product) && !has_tests()))
    }
}

/// The folders of the packages that only tests use, directly or through one another.
pub fn helpers(files: &dyn Files, packages: &[Package]) -> BTreeSet<PathBuf> {
    let mut helpers = BTreeSet::new();
    loop {
        let is_helper = |package: &&Package| {
            let others = packages.iter().filter(|user| user.folder != package.folder);
            let users: Vec<&Package> = others
                .filter(|user| user.needs(package) || user.tests_with(package))
                .collect();
            let is_for_tests =
                |user: &&Package| !user.needs(package) || helpers.contains(&user.folder);
            !users.is_empty()
                && users.iter().all(is_for_tests)
                && package.could_be_helper(files, &users)
        };
        let unknown = (packages.iter()).filter(|package| !helpers.contains(&package.folder));
        let found: Vec<&Package> = unknown.filter(is_helper).collect();
        if found.is_empty() {
            return helpers;
        }
        helpers.extend(found.iter().map(|package| package.folder.clone()));
    }
}
