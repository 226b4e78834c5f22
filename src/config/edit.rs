//! Changes the file, and keeps its comments and layout.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result};
use toml_edit::{ArrayOfTables, DocumentMut, Item, RawString, Table, Value};

use super::document::Document;
use super::{Config, FILE};
use crate::process::write_atomically;

/// Applies `change` to the workspace's configuration, which is created if need be.
///
/// Nothing is written unless the file is valid both before and after.
pub fn edit(root: &Path, change: impl FnOnce(&mut DocumentMut) -> Result<()>) -> Result<()> {
    // Keeps two edits from losing one another, where the system can lock a folder.
    let _lock = File::open(root).and_then(|folder| folder.lock().map(|()| folder));
    let path = root.join(FILE);
    let bytes = read_or_empty(&path)?;
    let before = Document::decode(path.clone(), &bytes)?;
    Config::parse(&before)?;
    let mut document: DocumentMut =
        (before.text().parse()).with_context(|| format!("cannot edit {}", path.display()))?;
    change(&mut document)?;

    let mut text = document.to_string();
    if text == before.text() {
        return Ok(());
    }
    Config::parse(&Document::decode(path.clone(), text.as_bytes())?)
        .context("the change would spoil the configuration, so it was not made")?;
    if bytes.contains(&b'\r') {
        text = text.replace('\n', "\r\n");
    }
    if bytes.starts_with("\u{feff}".as_bytes()) {
        text.insert(0, '\u{feff}');
    }
    replace(&path, &text)
}

pub(super) fn read_or_empty(path: &Path) -> Result<Vec<u8>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        bytes => bytes.with_context(|| format!("cannot read {}", path.display())),
    }
}

/// Follows a link first, so that the file behind it is replaced in one step too.
pub(super) fn replace(path: &Path, text: &str) -> Result<()> {
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    write_atomically(&target, text.as_bytes())
        .with_context(|| format!("cannot write {}", path.display()))
}

/// The first `[[name]]` table that `is_it` accepts, or else a new one after the others.
pub fn find_or_add_table<'a>(
    document: &'a mut DocumentMut,
    name: &str,
    is_it: impl Fn(&Table) -> bool,
) -> Result<&'a mut Table> {
    let found = tables(document, name)?.iter().position(is_it);
    let count = tables(document, name)?.len();
    if found.is_none() {
        let mut table = Table::new();
        // The first of its kind ends the file, so the comments that ended it stay above.
        let closing = text_of(Some(document.trailing())).trim_end().to_owned();
        if count == 0 && !closing.is_empty() {
            table.decor_mut().set_prefix(closing + "\n\n");
            document.set_trailing("");
        }
        tables(document, name)?.push(table);
    }
    let table = tables(document, name)?.get_mut(found.unwrap_or(count));
    table.with_context(|| format!("cannot add a [[{name}]] table"))
}

/// Removes the `[[name]]` tables that `is_it` accepts. The comments above them stay.
pub fn remove_tables(
    document: &mut DocumentMut,
    name: &str,
    is_it: impl Fn(&Table) -> bool,
) -> Result<()> {
    loop {
        let tables = tables(document, name)?;
        let Some(index) = tables.iter().position(&is_it) else {
            return Ok(());
        };
        let removed = tables.remove(index);
        let comments = text_of(removed.decor().prefix());
        if !comments.contains('#') {
            continue;
        }
        let next = (document.iter_mut())
            .flat_map(|(_, item)| match item {
                Item::Table(table) => vec![table],
                Item::ArrayOfTables(tables) => tables.iter_mut().collect(),
                Item::None | Item::Value(_) => Vec::new(),
            })
            .filter(|table| table.position() > removed.position())
            .min_by_key(|table| table.position());
        if let Some(next) = next {
            let prefix = format!("{comments}{}", text_of(next.decor().prefix()));
            next.decor_mut().set_prefix(prefix);
        } else {
            document.set_trailing(format!("{comments}{}", text_of(Some(document.trailing()))));
        }
    }
}

/// Sets a key and keeps the comments around it, or removes the key.
pub fn set(table: &mut Table, key: &str, value: Option<impl Into<Value>>) {
    let Some(mut value) = value.map(Into::into) else {
        table.remove(key);
        return;
    };
    if let Some(old) = table.get(key).and_then(Item::as_value) {
        *value.decor_mut() = old.decor().clone();
    }
    table[key] = Item::Value(value);
}

fn tables<'a>(document: &'a mut DocumentMut, name: &str) -> Result<&'a mut ArrayOfTables> {
    let item = document.entry(name).or_insert(Item::None);
    // They may be missing, or written as a list on one line.
    let tables = std::mem::take(item).into_array_of_tables();
    *item = Item::ArrayOfTables(tables.unwrap_or_default());
    (item.as_array_of_tables_mut()).with_context(|| format!("`{name}` is not a list of tables"))
}

fn text_of(raw: Option<&RawString>) -> &str {
    raw.and_then(RawString::as_str).unwrap_or_default()
}
