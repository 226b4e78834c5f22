//! Separates what a manifest says about tests from what it says about the product.

use std::collections::BTreeSet;

use toml::{Table, Value};

use super::split::Split;
use crate::model::TargetKind;
use crate::source::manifest::{DEV_DEPENDENCIES, TEST_KINDS, discovery, parse};
use crate::text::trim_bom;

pub fn split(base: &str, new: &str) -> Option<Split> {
    let (mut old_code, mut new_code) = (parse(base).ok()?, parse(new).ok()?);
    let (old_tests, new_tests) = (take_tests(&mut old_code), take_tests(&mut new_code));
    let is_shared = share_added_dependencies(&mut old_code, &new_code);
    Some(match (old_tests != new_tests, old_code != new_code) {
        (false, false) => Split::Neutral,
        (true, false) => Split::Test,
        (false, true) if !is_shared => Split::Product,
        (false, true) => Split::ProductInPart(joined(old_code, new_tests)?),
        (true, true) => Split::Both {
            old_tests_on_new_code: joined(new_code, old_tests)?,
            new_tests_on_old_code: Some(joined(old_code, new_tests)?),
        },
    })
}

/// The lines of the tables that are about tests.
pub fn test_lines(text: &str) -> BTreeSet<u32> {
    let mut lines = BTreeSet::new();
    let mut in_tests = false;
    for (number, line) in (1..).zip(trim_bom(text).lines()) {
        if line.trim_start().starts_with('[')
            && let Ok(mut header) = parse(line)
        {
            in_tests = !take_tests(&mut header).is_empty();
        }
        if in_tests {
            lines.insert(number);
        }
    }
    lines
}

fn take_tests(manifest: &mut Table) -> Table {
    let mut tests = take(manifest, &DEV_DEPENDENCIES);
    tests.extend(take(manifest, &TEST_KINDS.map(TargetKind::as_str)));
    tests.extend(take_within(manifest, "package", |package| {
        take(package, &TEST_KINDS.map(|kind| discovery(kind).1))
    }));
    tests.extend(take_within(manifest, "target", |targets| {
        let platforms: Vec<String> = targets.keys().cloned().collect();
        let of_platform =
            |name: &String| take_within(targets, name, |table| take(table, &DEV_DEPENDENCIES));
        platforms.iter().filter_map(of_platform).collect()
    }));
    tests
}

fn take(table: &mut Table, keys: &[&str]) -> Table {
    keys.iter()
        .filter_map(|&key| Some((key.to_owned(), table.remove(key)?)))
        .collect()
}

/// Takes from a nested table, and leaves no empty one behind.
fn take_within(
    table: &mut Table,
    key: &str,
    take: impl FnOnce(&mut Table) -> Table,
) -> Option<(String, Value)> {
    let inner = table.get_mut(key)?.as_table_mut()?;
    let taken = take(inner);
    if inner.is_empty() {
        table.remove(key);
    }
    (!taken.is_empty()).then(|| (key.to_owned(), taken.into()))
}

/// An entry of `[workspace.dependencies]` does nothing until it is used, and new tests may use it.
fn share_added_dependencies(old: &mut Table, new: &Table) -> bool {
    let added = new
        .get("workspace")
        .and_then(|workspace| workspace.get("dependencies")?.as_table());
    let (Some(Value::Table(workspace)), Some(added)) = (old.get_mut("workspace"), added) else {
        return false;
    };
    let known = workspace.entry("dependencies");
    let Value::Table(known) = known.or_insert(Table::new().into()) else {
        return false;
    };
    let count = known.len();
    for (name, dependency) in added {
        known.entry(name).or_insert(dependency.clone());
    }
    known.len() > count
}

fn joined(mut code: Table, tests: Table) -> Option<String> {
    merge(&mut code, tests);
    toml::to_string(&code).ok()
}

fn merge(into: &mut Table, from: Table) {
    for (key, value) in from {
        match (into.get_mut(&key), value) {
            (Some(Value::Table(into)), Value::Table(from)) => merge(into, from),
            (_, value) => drop(into.insert(key, value)),
        }
    }
}
