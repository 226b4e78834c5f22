//! The settings in manifests that keep `cargo test` from running a target, or could.

use std::collections::BTreeSet;
use std::path::Path;

use globset::GlobBuilder;
use toml::{Table, Value};

use crate::model::TargetKind;
use crate::source::manifest::{Package, TargetRoot, discovery};
use crate::text::normalize;

/// `kind` is the target's own, or `Doc` for its doctests.
pub fn of_target(package: &Package, root: &TargetRoot, kind: TargetKind) -> BTreeSet<String> {
    let setting = |key: &str| root.table.as_ref()?.get(key);
    let flag = |key: &str| setting(key)?.as_bool();
    let switches: &[&str] = match kind {
        TargetKind::Doc => &["doctest"],
        _ => &["test", "harness"],
    };
    let turned_off = switches.iter().filter(|key| flag(key) == Some(false));
    let mut conditions = BTreeSet::from_iter(turned_off.map(|key| format!("{key} = false")));

    let (_, switch) = discovery(kind);
    if root.table.is_none() && package.field(switch) == Some(&Value::Boolean(false)) {
        conditions.insert(format!("{switch} = false"));
    }
    let features = setting("required-features").and_then(Value::as_array);
    let features = features.into_iter().flatten();
    conditions.extend(features.map(|feature| format!("required-features = [{feature}]")));
    if matches!(kind, TargetKind::Example | TargetKind::Bench) && flag("test") != Some(true) {
        conditions.insert(format!(
            "in an {} target without test = true",
            kind.as_str()
        ));
    }
    conditions
}

/// What the workspace's manifest does to the package in `folder`, which is relative to it.
pub fn of_member(workspace: &Table, folder: &Path, is_fixture: bool) -> BTreeSet<String> {
    let matches = |pattern: &str| {
        let pattern = normalize(Path::new(pattern));
        // Cargo's `*` stops at a slash. But a package inside a member, unless it is a fixture, is
        // usually a member too, by being a path dependency.
        let glob = GlobBuilder::new(&pattern.to_string_lossy())
            .literal_separator(is_fixture)
            .build();
        pattern == folder || glob.is_ok_and(|glob| glob.compile_matcher().is_match(folder))
    };
    let lists = |key| {
        let patterns = workspace.get("workspace")?.get(key)?.as_array()?;
        Some(patterns.iter().filter_map(Value::as_str).any(matches))
    };
    let is_root = folder.as_os_str().is_empty();
    let mut conditions = BTreeSet::new();
    if !is_root && lists("members") != Some(true) {
        conditions.insert("not among workspace.members".to_owned());
    }
    if lists("exclude") == Some(true) {
        conditions.insert("in workspace.exclude".to_owned());
    }
    if lists("default-members") == Some(false) {
        conditions.insert("not among workspace.default-members".to_owned());
    }
    conditions
}
