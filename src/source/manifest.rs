//! A repository's packages and their targets, found as cargo finds them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use toml::{Table, Value};

use super::paths::{below, is_manifest, is_rust};
use crate::model::TargetKind::{self, Bench, Bin, Doc, Example, Lib, Test};
use crate::model::{Files, Target};
use crate::text::{normalize, trim_bom};

pub const DEV_DEPENDENCIES: [&str; 2] = ["dev-dependencies", "dev_dependencies"];
const DEPENDENCIES: [&str; 3] = ["dependencies", "build-dependencies", "build_dependencies"];
/// The kinds of target that are not the product.
pub const TEST_KINDS: [TargetKind; 3] = [Test, Example, Bench];

pub fn parse(text: &str) -> Result<Table, toml::de::Error> {
    trim_bom(text).parse()
}

/// A TOML file. One that is absent is empty.
pub fn read_toml(files: &dyn Files, path: &Path) -> Result<Table> {
    parse(&files.text(path).unwrap_or_default())
        .with_context(|| format!("cannot parse {}", path.display()))
}

/// Whether the target has `harness = false`. `None` if the manifest does not parse.
pub fn has_own_harness(manifest_text: &str, target: &Target) -> Option<bool> {
    let manifest = parse(manifest_text).ok()?;
    let is_this =
        |table: &&Value| target.kind == Lib || text(table, "name") == Some(target.name.as_str());
    let table = declarations(&manifest, target.kind).iter().find(is_this);
    Some(table.and_then(|table| table.get("harness")?.as_bool()) == Some(false))
}

/// Where cargo finds undeclared targets, and the key under `[package]` that stops it from looking.
pub fn discovery(kind: TargetKind) -> (&'static str, &'static str) {
    match kind {
        Lib | Doc => ("src", "autolib"),
        Bin => ("src/bin", "autobins"),
        Test => ("tests", "autotests"),
        Example => ("examples", "autoexamples"),
        Bench => ("benches", "autobenches"),
    }
}

/// A manifest and its folder. A virtual workspace is one with no name.
#[derive(Default)]
pub struct Package {
    pub name: String,
    pub folder: PathBuf,
    /// Empty if it does not parse.
    pub manifest: Table,
    /// Those whose root file exists, even if their discovery is switched off.
    pub targets: Vec<TargetRoot>,
    build_script: Option<PathBuf>,
}

pub struct TargetRoot {
    pub target: Target,
    pub path: PathBuf,
    /// `None` if the manifest does not declare it.
    pub table: Option<Value>,
}

impl Package {
    pub fn all(files: &dyn Files, paths: &BTreeSet<PathBuf>) -> Vec<Self> {
        let manifests = paths.iter().filter(|path| is_manifest(path));
        Vec::from_iter(manifests.map(|path| Self::new(files, path, paths)))
    }

    fn new(files: &dyn Files, manifest: &Path, paths: &BTreeSet<PathBuf>) -> Self {
        let mut package = Self {
            folder: manifest.parent().unwrap_or(manifest).to_owned(),
            manifest: read_toml(files, manifest).unwrap_or_default(),
            ..Self::default()
        };
        let text = |key| package.field(key).and_then(Value::as_str);
        let build_script = normalize(&package.folder.join(text("build").unwrap_or("build.rs")));
        package.name = text("name").unwrap_or_default().to_owned();
        package.build_script = paths.get(&build_script).cloned();
        for kind in [Lib, Bin, Test, Example, Bench] {
            package.add_targets(kind, paths);
        }
        package.targets.retain(|root| paths.contains(&root.path));
        package
    }

    /// A value under `[package]`.
    pub fn field(&self, key: &str) -> Option<&Value> {
        self.manifest.get("package")?.get(key)
    }

    /// The name by which other crates import its library.
    pub fn library_name(&self) -> String {
        let declared = self.manifest.get("lib").and_then(|lib| text(lib, "name"));
        declared.unwrap_or(&self.name).replace('-', "_")
    }

    /// The Rust files directly in one of its folders.
    pub fn rust_files_in(&self, folder: &str, paths: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
        let folder = normalize(&self.folder.join(folder));
        let own = below(&folder, paths).filter(|it| is_rust(it) && it.parent() == Some(&folder));
        own.cloned().collect()
    }

    /// The root files of its library, programs and build script.
    pub fn product_roots(&self) -> impl Iterator<Item = &PathBuf> {
        self.roots(&[Lib, Bin]).chain(&self.build_script)
    }

    pub fn roots(&self, kinds: &[TargetKind]) -> impl Iterator<Item = &PathBuf> {
        let roots = (self.targets.iter()).filter(|root| kinds.contains(&root.target.kind));
        roots.map(|root| &root.path)
    }

    /// Whether its library, programs or build script use `other`.
    pub fn needs(&self, other: &Self) -> bool {
        self.entries_for(other, &DEPENDENCIES).next().is_some()
    }

    pub fn tests_with(&self, other: &Self) -> bool {
        self.entries_for(other, &DEV_DEPENDENCIES)
            .any(|entry| entry.get("path").or(entry.get("workspace")).is_some())
    }

    fn entries_for(&self, other: &Self, kinds: &[&str]) -> impl Iterator<Item = &Value> {
        let platforms = self.manifest.get("target").and_then(Value::as_table);
        let platforms = platforms.into_iter().flat_map(Table::values);
        let tables = platforms.filter_map(Value::as_table);
        (tables.chain([&self.manifest]))
            .flat_map(|table| kinds.iter().filter_map(|&kind| table.get(kind)?.as_table()))
            .flatten()
            .filter(|(key, entry)| text(entry, "package").unwrap_or(key) == other.name)
            .map(|(_, entry)| entry)
    }

    fn add_targets(&mut self, kind: TargetKind, paths: &BTreeSet<PathBuf>) {
        let root = |name: &str, path, table| TargetRoot {
            target: Target::new(&self.name, kind, name),
            path,
            table,
        };
        let mut found = self.discover(kind, paths);
        for table in declarations(&self.manifest, kind) {
            let name = text(table, "name").filter(|_| kind != Lib);
            let name = name.unwrap_or(&self.name);
            let named = text(table, "path").map(|path| normalize(&self.folder.join(path)));
            let usual = found.iter().find(|(own, _)| own == name);
            if let Some(path) = named.or(usual.map(|(_, path)| path.clone())) {
                found.retain(|other| other.0 != name && other.1 != path);
                self.targets.push(root(name, path, Some(table.clone())));
            }
        }
        for (name, path) in found {
            self.targets.push(root(&name, path, None));
        }
    }

    /// The name and root of each target that needs no table.
    fn discover(&self, kind: TargetKind, paths: &BTreeSet<PathBuf>) -> Vec<(String, PathBuf)> {
        let home = self.folder.join(discovery(kind).0);
        if kind == Lib {
            return vec![(self.name.clone(), home.join("lib.rs"))];
        }
        let named = |path: &PathBuf| {
            let parts = path.strip_prefix(&home).ok()?.iter();
            let name = match Vec::from_iter(parts.filter_map(|part| part.to_str()))[..] {
                [file] => file.strip_suffix(".rs")?,
                [name, "main.rs"] => name,
                _ => return None,
            };
            Some((name.to_owned(), path.clone()))
        };
        let main = (kind == Bin).then(|| (self.name.clone(), self.folder.join("src/main.rs")));
        below(&home, paths).filter_map(named).chain(main).collect()
    }
}

/// The `[lib]` table, or each `[[test]]` and the like.
fn declarations(manifest: &Table, kind: TargetKind) -> &[Value] {
    match manifest.get(kind.as_str()) {
        Some(Value::Array(tables)) => tables,
        Some(table) => std::slice::from_ref(table),
        None => &[],
    }
}

fn text<'a>(table: &'a Value, key: &str) -> Option<&'a str> {
    table.get(key)?.as_str()
}
