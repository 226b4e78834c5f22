//! Gives the host's manifest the dependencies and the target that carried tests need.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use crate::model::{Edits, Files, TargetKind};
use crate::source::manifest::{Package, TargetRoot, parse, read_toml};

const FOR_TESTS: &str = "dev-dependencies";
const SEEN_BY_TESTS: [&str; 2] = ["dependencies", FOR_TESTS];

pub struct ManifestNeeds {
    path: PathBuf,
    /// Those that the tests name, with nothing inherited from the workspace.
    dependencies: Table,
    /// The `[[test]]` table that would declare the target.
    target: Option<Table>,
    /// Whether cargo would find that target without it.
    is_usual: bool,
}

impl ManifestNeeds {
    /// `words` are those of the tests' code. Doctests have no `root`.
    pub fn new(
        files: &dyn Files,
        workspace: &Path,
        package: &Package,
        root: Option<&TargetRoot>,
        words: &BTreeSet<String>,
    ) -> Self {
        let top = read_toml(files, &workspace.join("Cargo.toml")).unwrap_or_default();
        let shared = top
            .get("workspace")
            .and_then(|table| table.get("dependencies"));
        let mut dependencies = Table::new();
        for (name, entry) in dependencies_of(&package.manifest) {
            if words.contains(&name.replace('-', "_"))
                && let Some(entry) = standalone(entry, shared.and_then(|all| all.get(name)))
            {
                dependencies.insert(name.clone(), entry);
            }
        }
        let root = root.filter(|root| root.target.kind == TargetKind::Test);
        Self {
            path: package.folder.join("Cargo.toml"),
            dependencies,
            target: root.map(|root| declaration(package, root)),
            is_usual: root.is_some_and(|root| root.table.is_none()),
        }
    }

    /// `None` if the host has no such package.
    pub fn edits_to(&self, host: &dyn Files) -> Option<Edits> {
        let before = parse(&host.text(&self.path)?).ok()?;
        let mut manifest = before.clone();
        for (name, entry) in &self.dependencies {
            if dependencies_of(&before).all(|(known, _)| known != name) {
                let table = manifest.entry(FOR_TESTS).or_insert(Table::new().into());
                table.as_table_mut()?.insert(name.clone(), entry.clone());
            }
        }
        let finds_tests = before.get("package")?.get("autotests") != Some(&Value::Boolean(false));
        if let Some(target) = &self.target
            && !(self.is_usual && finds_tests)
        {
            let declared = manifest.entry("test").or_insert(Value::Array(Vec::new()));
            let declared = declared.as_array_mut()?;
            if declared
                .iter()
                .all(|known| known.get("name") != target.get("name"))
            {
                declared.push(target.clone().into());
            }
        }
        let mut edits = Edits::new();
        if manifest != before {
            edits.insert(
                self.path.clone(),
                Some(toml::to_string(&manifest).ok()?.into()),
            );
        }
        Some(edits)
    }
}

fn dependencies_of(manifest: &Table) -> impl Iterator<Item = (&String, &Value)> {
    let tables = SEEN_BY_TESTS.iter().filter_map(|kind| manifest.get(*kind));
    tables.filter_map(Value::as_table).flatten()
}

/// The entry as a dev-dependency that needs nothing of the workspace. `None` for a package of the
/// repository, which the host has in its own version or not at all.
fn standalone(entry: &Value, inherited: Option<&Value>) -> Option<Value> {
    let as_table = |entry: &Value| match entry {
        Value::Table(table) => table.clone(),
        version => Table::from_iter([("version".to_owned(), version.clone())]),
    };
    let mut table = as_table(entry);
    if table.remove("workspace").is_some() {
        table.extend(as_table(inherited?));
    }
    table.remove("optional");
    if table.contains_key("path") {
        return None;
    }
    Some(table.into())
}

fn declaration(package: &Package, root: &TargetRoot) -> Table {
    let declared = root.table.as_ref().and_then(Value::as_table);
    let mut table = declared.cloned().unwrap_or_default();
    let path = root
        .path
        .strip_prefix(&package.folder)
        .unwrap_or(&root.path);
    table.insert("name".to_owned(), root.target.name.clone().into());
    table.insert(
        "path".to_owned(),
        path.to_string_lossy().into_owned().into(),
    );
    // The host may not have those features.
    table.remove("required-features");
    table
}
