//! Finds a package's targets as cargo does, from a manifest and a list of files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use super::paths::{below, normalize};
use crate::model::Files;
use crate::text::trim_bom;

pub const DEV_DEPENDENCIES: [&str; 2] = ["dev-dependencies", "dev_dependencies"];

pub fn parse(text: &str) -> Result<Table, toml::de::Error> {
    trim_bom(text).parse()
}

/// A manifest that is absent or does not parse is empty.
pub fn read_or_empty(files: &dyn Files, path: &Path) -> Table {
    parse(&files.text(path).unwrap_or_default()).unwrap_or_default()
}

/// A value under `[package]`.
pub fn package_field<'a>(manifest: &'a Table, key: &str) -> Option<&'a Value> {
    manifest.get("package")?.get(key)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TargetKind {
    Lib,
    Bin,
    Test,
    Example,
    Bench,
}

impl TargetKind {
    pub const OF_PRODUCT: [Self; 2] = [Self::Lib, Self::Bin];
    pub const OF_TESTS: [Self; 3] = [Self::Test, Self::Example, Self::Bench];

    /// The table that declares one.
    pub fn table(self) -> &'static str {
        match self {
            Self::Lib => "lib",
            Self::Bin => "bin",
            Self::Test => "test",
            Self::Example => "example",
            Self::Bench => "bench",
        }
    }

    /// Where cargo finds those that are not declared.
    pub fn folder(self) -> &'static str {
        match self {
            Self::Lib => "src",
            Self::Bin => "src/bin",
            Self::Test => "tests",
            Self::Example => "examples",
            Self::Bench => "benches",
        }
    }

    /// The key under `[package]` that stops cargo from looking there.
    pub fn discovery_switch(self) -> &'static str {
        match self {
            Self::Lib => "autolib",
            Self::Bin => "autobins",
            Self::Test => "autotests",
            Self::Example => "autoexamples",
            Self::Bench => "autobenches",
        }
    }
}

pub struct TargetRoot<'a> {
    pub kind: TargetKind,
    pub name: String,
    pub path: PathBuf,
    /// `None` if the manifest does not declare it.
    pub table: Option<&'a Value>,
}

/// The targets of these kinds whose root is among `paths`, even if their discovery is switched off.
pub fn target_roots<'a>(
    manifest: &'a Table,
    folder: &Path,
    paths: &BTreeSet<PathBuf>,
    kinds: &[TargetKind],
) -> Vec<TargetRoot<'a>> {
    let package = package_field(manifest, "name").and_then(Value::as_str);
    let package = package.unwrap_or_default();
    let mut roots = Vec::new();
    for &kind in kinds {
        let root = |(name, path), table| TargetRoot {
            kind,
            name,
            path,
            table,
        };
        let mut found = discovered(kind, package, folder, paths);
        let tables = match manifest.get(kind.table()) {
            Some(Value::Array(tables)) => tables,
            Some(table) => std::slice::from_ref(table),
            None => &[],
        };
        for table in tables {
            let text = |key| table.get(key).and_then(Value::as_str);
            let name = text("name").filter(|_| kind != TargetKind::Lib);
            let name = name.unwrap_or(package);
            let named = text("path").map(|path| normalize(&folder.join(path)));
            let usual = found.iter().find(|(own, _)| own == name);
            let Some(path) = named.or(usual.map(|(_, path)| path.clone())) else {
                continue;
            };
            found.retain(|other| other.0 != name && other.1 != path);
            roots.push(root((name.to_owned(), path), Some(table)));
        }
        roots.extend(found.into_iter().map(|found| root(found, None)));
    }
    roots.retain(|root| paths.contains(&root.path));
    roots
}

/// The name and root of each target that needs no table.
fn discovered(
    kind: TargetKind,
    package: &str,
    folder: &Path,
    paths: &BTreeSet<PathBuf>,
) -> Vec<(String, PathBuf)> {
    let home = folder.join(kind.folder());
    if kind == TargetKind::Lib {
        return vec![(package.to_owned(), home.join("lib.rs"))];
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
    let main = (kind == TargetKind::Bin).then(|| (package.to_owned(), folder.join("src/main.rs")));
    below(&home, paths).filter_map(named).chain(main).collect()
}
