//! Finds changed settings that turn tests off without touching a test or a target.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use toml::Value;

use super::{Rule, Versions, finding};
use crate::model::{Excerpt, Files, GateFinding};
use crate::source::read_toml;
use crate::text::contains_any;

const VARIABLES: &[&str] = &[
    "TEST",
    "QUICKCHECK",
    "INSTA",
    "UPDATE",
    "BLESS",
    "SNAPSHOT",
    "TRYBUILD",
    "SKIP",
    "OVERWRITE",
    "GOLDEN",
    "CASES",
];
const FLAGS: &[&str] = &[
    "cfg",
    "debug-assertions",
    "debug_assertions",
    "overflow-checks",
    "test",
];

impl Versions<'_> {
    pub fn changed_settings(&self, path: &Path) -> Result<Vec<GateFinding>> {
        let is_cargos = path.ends_with(".cargo/config.toml") || path.ends_with(".cargo/config");
        let is_manifest = self.new.manifests.iter().any(|manifest| manifest == path);
        if !(is_cargos || is_manifest || path.ends_with(".config/nextest.toml")) {
            return Ok(Vec::new());
        }
        let old = entries(self.old_files, path)?;
        let new = entries(self.new_files, path)?;
        let added = new.keys().filter(|key| !old.contains_key(*key));
        let mut findings = Vec::new();
        for key in old.keys().chain(added) {
            let (before, after) = (old.get(key), new.get(key));
            if before == after || !self.weakens(key, before, after, is_manifest) {
                continue;
            }
            let dotted = key.join(".");
            let excerpt = |value: Option<&Value>, files: &dyn Files| {
                let (value, name, text) = (value?, key.last()?, files.text(path)?);
                let line = (1..).zip(text.lines()).find(|(_, it)| it.contains(name));
                let line = line.map_or(1, |(number, _)| number);
                Some(Excerpt::new(path, line, format!("{dotted} = {value}")))
            };
            let (before, after) = (
                excerpt(before, self.old_files),
                excerpt(after, self.new_files),
            );
            findings.push(finding(
                Rule::SettingChanged,
                vec![],
                &dotted,
                before,
                after,
            ));
        }
        Ok(findings)
    }

    fn weakens(
        &self,
        key: &[String],
        old: Option<&Value>,
        new: Option<&Value>,
        is_manifest: bool,
    ) -> bool {
        let key: Vec<_> = key.iter().map(String::as_str).collect();
        let holds = |value: Option<&Value>, words: &[&str]| {
            value.is_some_and(|value| contains_any(&value.to_string(), words))
        };
        match key[..] {
            [
                "profile",
                "dev" | "test",
                ..,
                "debug-assertions" | "overflow-checks",
            ] => new == Some(&Value::Boolean(false)),
            ["features", "default"] if is_manifest => {
                let features = |value: Option<&Value>| {
                    value.and_then(Value::as_array).cloned().unwrap_or_default()
                };
                let mut dropped = features(old)
                    .into_iter()
                    .filter(|feature| !features(new).contains(feature));
                let conditions = || self.old.tests.iter().flat_map(|test| &test.conditions);
                dropped.any(|feature| {
                    conditions().any(|condition| condition.contains(&feature.to_string()))
                })
            }
            _ if is_manifest => false,
            ["alias", name] => {
                holds(old, &["test", "failure-classify"])
                    || ["failure-classify", "nextest"].contains(&name)
            }
            ["target", _, "runner"]
            | [
                "build",
                "rustc" | "rustdoc" | "rustc-workspace-wrapper" | "target",
            ]
            | ["include"] => new.is_some(),
            [.., "rustflags" | "rustdocflags"] => holds(old, FLAGS) || holds(new, FLAGS),
            ["env", name, ..] => contains_any(name, VARIABLES),
            [.., "default-filter" | "retries"] => new.is_some(),
            _ => false,
        }
    }
}

/// Each value of a TOML file, by its keys.
fn entries(files: &dyn Files, path: &Path) -> Result<BTreeMap<Vec<String>, Value>> {
    let mut found = BTreeMap::new();
    let mut pending = vec![(Vec::new(), Value::Table(read_toml(files, path)?))];
    while let Some((keys, value)) = pending.pop() {
        match value {
            Value::Table(table) => pending.extend(
                table
                    .into_iter()
                    .map(|(key, value)| ([&keys[..], &[key]].concat(), value)),
            ),
            value => drop(found.insert(keys, value)),
        }
    }
    Ok(found)
}
