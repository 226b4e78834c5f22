//! The targets of a workspace at any commit, and what its manifests do to their tests.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use toml::{Table, Value};

use crate::source::manifest::{TargetKind, TargetRoot, package_field, target_roots};
use crate::source::paths::normalize;

pub struct Target {
    /// The suite's name in reports.
    pub suite: String,
    pub root: PathBuf,
    /// Whether all its code is test code.
    pub is_test: bool,
    pub has_own_harness: bool,
    /// The suite of its doctests, if it is a library.
    pub doctests: Option<(String, BTreeSet<String>)>,
    /// The settings that keep `cargo test` from running it, or could.
    pub conditions: BTreeSet<String>,
}

/// The targets of the package in `folder`, each under the `inherited` conditions too.
pub fn of_package(
    manifest: &Table,
    folder: &Path,
    paths: &BTreeSet<PathBuf>,
    inherited: &BTreeSet<String>,
) -> Vec<Target> {
    let Some(package) = package_field(manifest, "name").and_then(Value::as_str) else {
        return Vec::new();
    };
    let kinds = [&TargetKind::OF_PRODUCT[..], &TargetKind::OF_TESTS].concat();
    (target_roots(manifest, folder, paths, &kinds).into_iter())
        .map(|root| describe(root, package, manifest, inherited.clone()))
        .collect()
}

fn describe(
    root: TargetRoot<'_>,
    package: &str,
    manifest: &Table,
    mut conditions: BTreeSet<String>,
) -> Target {
    let TargetRoot {
        kind,
        name,
        path,
        table,
    } = root;
    let setting = |key| table?.get(key);
    let flag = |key| setting(key)?.as_bool();
    let turned_off = |key| (flag(key) == Some(false)).then(|| format!("{key} = false"));

    let switch = kind.discovery_switch();
    if table.is_none() && package_field(manifest, switch) == Some(&Value::Boolean(false)) {
        conditions.insert(format!("{switch} = false"));
    }
    let features = setting("required-features").and_then(Value::as_array);
    let features = features.into_iter().flatten();
    conditions.extend(features.map(|feature| format!("required-features = [{feature}]")));
    let mut of_doctests = conditions.clone();
    of_doctests.extend(turned_off("doctest"));
    conditions.extend(["test", "harness"].into_iter().filter_map(turned_off));
    if matches!(kind, TargetKind::Example | TargetKind::Bench) && flag("test") != Some(true) {
        conditions.insert(format!("in an {} target without test = true", kind.table()));
    }
    Target {
        suite: match kind {
            TargetKind::Lib => package.to_owned(),
            TargetKind::Test => format!("{package}::{name}"),
            _ => format!("{package}::{}/{name}", kind.table()),
        },
        root: path,
        is_test: kind == TargetKind::Test,
        has_own_harness: kind == TargetKind::Test && flag("harness") == Some(false),
        doctests: (kind == TargetKind::Lib).then(|| (format!("{package}::doc/lib"), of_doctests)),
        conditions,
    }
}

/// What the workspace's manifest does to the package in `folder`, which is relative to it.
pub fn membership(workspace: &Table, folder: &Path, is_fixture: bool) -> BTreeSet<String> {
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
    let conditions = [
        (
            !is_root && lists("members") != Some(true),
            "not among workspace.members",
        ),
        (lists("exclude") == Some(true), "in workspace.exclude"),
        (
            lists("default-members") == Some(false),
            "not among workspace.default-members",
        ),
    ];
    conditions
        .into_iter()
        .filter(|(holds, _)| *holds)
        .map(|(_, words)| words.to_owned())
        .collect()
}
