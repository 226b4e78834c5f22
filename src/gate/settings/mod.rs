//! Finds changed settings of cargo and nextest. Each is a finding unless it is known to be harmless.

mod features;
mod harmless;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use harmless::{Edit, Owner};
use toml::Value;

use super::{Rule, Versions, finding};
use crate::model::{Excerpt, Files, GateFinding};
use crate::source::read_toml;

/// Each value of a TOML file, by its keys.
type Entries = BTreeMap<Vec<String>, Value>;

const BUILT_IN_PROFILES: &[&str] = &["bench", "dev", "doc", "release", "test"];

impl Versions<'_> {
    pub fn changed_settings(&self, path: &Path) -> Result<Vec<GateFinding>> {
        let Some(owner) = self.owner_of(path) else {
            return Ok(Vec::new());
        };
        let old = entries(Value::Table(read_toml(self.old_files, path)?));
        let new = entries(Value::Table(read_toml(self.new_files, path)?));
        let has_a_limit = |entries: &Entries| format!("{entries:?}").contains("terminate-after");
        let stops_slow_tests = has_a_limit(&old) || has_a_limit(&new);
        let mut findings = Vec::new();
        for key in BTreeSet::from_iter(old.keys().chain(new.keys())) {
            let edit = Edit {
                key: &Vec::from_iter(key.iter().map(String::as_str)),
                old: old.get(key),
                new: new.get(key),
                stops_slow_tests,
            };
            let is_harmless = match (owner, edit.key) {
                _ if edit.old == edit.new => true,
                (Owner::Manifest, ["features", name]) => self.keeps_features(name, &old, &new),
                (Owner::Manifest | Owner::Cargo, ["profile", name, "inherits"]) => {
                    !self.had_profile(name, path)
                }
                _ => edit.is_harmless(owner),
            };
            if !is_harmless {
                let before = excerpt(self.old_files, path, key, edit.old);
                let after = excerpt(self.new_files, path, key, edit.new);
                findings.push(finding(
                    Rule::SettingChanged,
                    Vec::new(),
                    &key.join("."),
                    before,
                    after,
                ));
            }
        }
        Ok(findings)
    }

    /// Whether tests could be built with this cargo profile at the base. `edited` names it now.
    fn had_profile(&self, name: &str, edited: &Path) -> bool {
        let mut files = BTreeSet::from([edited.to_owned()]);
        for manifest in &self.old.manifests {
            files.insert(manifest.clone());
            for folder in manifest.ancestors().skip(1) {
                files.extend(["config.toml", "config"].map(|it| folder.join(".cargo").join(it)));
            }
        }
        let defines_it = |file: &Path| {
            let table = read_toml(self.old_files, file).unwrap_or_default();
            table.get("profile").and_then(|all| all.get(name)).is_some()
        };
        BUILT_IN_PROFILES.contains(&name) || files.iter().any(|file| defines_it(file))
    }

    fn owner_of(&self, path: &Path) -> Option<Owner> {
        if self.new.manifests.iter().any(|manifest| manifest == path) {
            Some(Owner::Manifest)
        } else if path.ends_with(".config/nextest.toml") {
            Some(Owner::Nextest)
        } else {
            self.is_cargos_config(path).then_some(Owner::Cargo)
        }
    }

    /// Whether it is `.cargo/config.toml`, or a file in that folder which that one includes.
    fn is_cargos_config(&self, path: &Path) -> bool {
        let Some(folder) = path.ancestors().skip(1).find(|it| it.ends_with(".cargo")) else {
            return false;
        };
        let includes_it = |config: &Path| {
            let table = read_toml(self.new_files, config).unwrap_or_default();
            let names = table.get("include").zip(path.file_name());
            names.is_some_and(|(all, name)| all.to_string().contains(&*name.to_string_lossy()))
        };
        let configs = ["config.toml", "config"].map(|name| folder.join(name));
        configs
            .iter()
            .any(|config| config == path || includes_it(config))
    }
}

/// An array stays one value, since the order of its tables matters.
fn entries(root: Value) -> Entries {
    let mut found = BTreeMap::new();
    let mut pending = vec![(Vec::new(), root)];
    while let Some((keys, value)) = pending.pop() {
        match value {
            Value::Table(table) => {
                for (key, value) in table {
                    pending.push(([&keys[..], &[key]].concat(), value));
                }
            }
            value => drop(found.insert(keys, value)),
        }
    }
    found
}

/// One line for each table of an array, so that those which stay are not shown as changed.
fn excerpt(
    files: &dyn Files,
    path: &Path,
    key: &[String],
    value: Option<&Value>,
) -> Option<Excerpt> {
    let (value, name, text) = (value?, key.last()?, files.text(path)?);
    let line = (1..).zip(text.lines()).find(|(_, it)| it.contains(name));
    let line = line.map_or(1, |(number, _)| number);
    let dotted = key.join(".");
    let text = match value.as_array() {
        Some(tables) if tables.iter().any(Value::is_table) => {
            Vec::from_iter(tables.iter().map(|table| format!("[[{dotted}]] {table}"))).join("\n")
        }
        _ => format!("{dotted} = {value}"),
    };
    Some(Excerpt::new(path, line, text))
}
