//! Reads and writes the gate's inventory, `.config/failure-classify-planes.toml`.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use toml::{Spanned, Value};
use toml_edit::{DocumentMut, InlineTable, Item, Table};

use super::ConfigError;
use super::document::Document;
use super::edit::{read_or_empty, replace};
use crate::model::{Files, Freeze, Inventory, Placement, Plane, TestId};

/// Where the file is, from the workspace's root.
pub const FILE: &str = ".config/failure-classify-planes.toml";
const VERSION: u32 = 1;
const HEADER: &str = "\
# Every test is in one plane. `cargo failure-classify gate init` keeps this list up to date, and
# keeps your placements and comments.
#
#   \"property\"  an invariant over many inputs
#   \"fixture\"   a known input and its locked result
#   { plane = \"freeze\", reason = \"…\", until = YYYY-MM-DD, signature = \"…\" }  known to be noisy
";

#[derive(Deserialize)]
struct Versioned {
    version: Option<Spanned<u32>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: Option<u32>,
    #[serde(default)]
    tests: BTreeMap<String, BTreeMap<String, Spanned<Value>>>,
}

/// A missing file is an empty inventory.
pub fn on_disk(root: &Path) -> Result<Inventory> {
    Ok(parse(&read(root)?)?)
}

/// `workspace` is relative to the root of the files.
pub fn in_version(files: &dyn Files, workspace: &Path) -> Result<Inventory> {
    let path = workspace.join(FILE);
    let bytes = files.read(&path).unwrap_or_default();
    Ok(parse(&Document::decode(path, &bytes)?)?)
}

fn read(root: &Path) -> Result<Document> {
    let path = root.join(FILE);
    let bytes = read_or_empty(&path)?;
    Ok(Document::decode(path, &bytes)?)
}

fn parse(document: &Document) -> Result<Inventory, ConfigError> {
    if let Some(later) = document
        .deserialize::<Versioned>()?
        .version
        .filter(|it| *it.get_ref() > VERSION)
    {
        return Err(document.error(
            later.span().start,
            "the inventory is from a later version",
            "upgrade cargo-failure-classify",
        ));
    }
    let line_ends: Vec<_> = document
        .text()
        .match_indices('\n')
        .map(|(at, _)| at)
        .collect();
    let mut inventory = Inventory::default();
    for (suite, tests) in document.deserialize::<File>()?.tests {
        for (test, entry) in tests {
            let offset = entry.span().start;
            let line =
                u32::try_from(line_ends.partition_point(|&end| end < offset) + 1).unwrap_or(1);
            let placement = placement(entry.get_ref(), line).map_err(|fix| {
                document.error(offset, &format!("`{test}` is in no valid plane"), fix)
            })?;
            inventory.insert(&TestId::new(&suite, Some(&test)), placement);
        }
    }
    Ok(inventory)
}

/// The error is the fix.
fn placement(entry: &Value, line: u32) -> Result<Placement, &'static str> {
    let name = entry.get("plane").unwrap_or(entry).clone();
    let plane: Plane = name
        .try_into()
        .map_err(|_| "write \"property\", \"fixture\", or a table with plane = \"freeze\"")?;
    let mut keys = entry.as_table().into_iter().flat_map(|table| table.keys());
    if keys.any(|key| !["plane", "reason", "until", "signature", "at"].contains(&key.as_str())) {
        return Err("use only the keys plane, reason, until, signature and at");
    }
    let text = |key| {
        entry.get(key).map(|value| {
            value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned)
        })
    };
    let freeze = || {
        Some(Freeze {
            reason: text("reason").filter(|reason| !reason.trim().is_empty())?,
            until: entry
                .get("until")
                .and_then(Value::as_datetime)
                .map(ToString::to_string)
                .or_else(|| text("until"))?
                .parse()
                .ok()?,
            signature: text("signature"),
            at: text("at"),
        })
    };
    let freeze = (plane == Plane::Freeze)
        .then(|| freeze().ok_or("give the freeze a `reason`, and its last day as until = YYYY-MM-DD, at most 90 days ahead"));
    Ok(Placement {
        plane,
        freeze: freeze.transpose()?,
        line,
    })
}

/// A test that cargo has, and where it goes unless it has a place already.
pub struct Listed {
    pub id: TestId,
    pub placement: Placement,
}

/// Adds the tests that are missing, drops the entries that `is_gone` names, and keeps the rest as
/// people wrote it. Returns how many were added and dropped.
pub fn update(
    root: &Path,
    listed: &[Listed],
    is_gone: &dyn Fn(&TestId) -> bool,
) -> Result<(usize, usize)> {
    let before = read(root)?;
    parse(&before)?;
    let fresh = format!("{HEADER}version = {VERSION}\n");
    let text = if before.text().trim().is_empty() {
        &fresh
    } else {
        before.text()
    };
    let mut document: DocumentMut = text.parse()?;
    let suites = table_in(document.as_table_mut(), "tests")?;
    suites.set_implicit(true);

    let (mut added, mut dropped) = (0, 0);
    for Listed { id, placement } in listed {
        let test = id.test().unwrap_or_default();
        table_in(suites, id.suite())?
            .entry(test)
            .or_insert_with(|| {
                added += 1;
                entry(placement)
            });
    }
    suites.sort_values();
    for (position, (suite, tests)) in (1..).zip(suites.iter_mut()) {
        let Some(tests) = tests.as_table_mut() else {
            continue;
        };
        let count = tests.len();
        tests.retain(|test, _| !is_gone(&TestId::new(suite.get(), Some(test))));
        dropped += count - tests.len();
        // One sorted line a test, so that two branches seldom touch the same lines.
        tests.sort_values();
        tests.set_position(Some(position));
    }
    suites.retain(|_, tests| tests.as_table().is_none_or(|tests| !tests.is_empty()));

    if document.to_string() != before.text() {
        replace(&root.join(FILE), &document.to_string())?;
    }
    Ok((added, dropped))
}

fn table_in<'a>(parent: &'a mut Table, key: &str) -> Result<&'a mut Table> {
    let table = parent
        .entry(key)
        .or_insert_with(toml_edit::table)
        .as_table_mut();
    table.with_context(|| format!("cannot edit {FILE}: write `{key}` as a [table]"))
}

fn entry(placement: &Placement) -> Item {
    let Some(freeze) = &placement.freeze else {
        return toml_edit::value(placement.plane.as_str());
    };
    let mut table = InlineTable::from_iter([("plane", "freeze"), ("reason", &freeze.reason)]);
    let until = freeze.until.to_string();
    table.insert("until", until.parse().unwrap_or_else(|_| until.into()));
    toml_edit::value(table)
}
