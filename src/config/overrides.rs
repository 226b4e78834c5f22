//! The `[[override]]` tables.

use std::collections::HashMap;
use std::path::Path;

use serde::Deserialize;
use toml::Spanned;
use toml_edit::{Datetime, Item, Table};

use super::ConfigError;
use super::document::Document;
use super::edit::{edit, find_or_add_table, remove_tables, set};
use crate::model::{Cause, Class, Override};

const NAME: &str = "override";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct OverrideTable {
    test: Spanned<String>,
    signature: Spanned<String>,
    class: Option<Class>,
    cause: Option<Cause>,
    why: Spanned<String>,
    date: Option<Spanned<toml::Value>>,
}

pub(super) fn check(
    tables: Vec<OverrideTable>,
    document: &Document,
) -> Result<Vec<Override>, ConfigError> {
    let mut first_uses = HashMap::new();
    let mut overrides = Vec::new();
    for table in tables {
        let offset = table.test.span().start;
        let (test, signature) = (table.test.get_ref(), table.signature.get_ref());
        let refuse = |offset, problem: &str, fix| Err(document.error(offset, problem, fix));
        if test.trim().is_empty() {
            let fix = "give the failure's `id`, as `--format full` prints it";
            return refuse(offset, "an override names no test", fix);
        }
        if signature.len() != 16 || !signature.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            let problem = "an override's signature must be 16 hexadecimal digits";
            let fix = "copy it from `--format full`, or remove this table and run `override`";
            return refuse(table.signature.span().start, problem, fix);
        }
        if table.class.is_none() && table.cause.is_none() {
            let fix = "add `class` or `cause` to it";
            return refuse(offset, "an override corrects nothing", fix);
        }
        if table.why.get_ref().trim().is_empty() {
            let fix = "say in `why` what you know about the failure";
            return refuse(table.why.span().start, "an override gives no reason", fix);
        }
        let signature = signature.to_ascii_lowercase();
        if let Some(first) = first_uses.insert((test.clone(), signature.clone()), offset) {
            let line = document.line_of(first);
            let problem = format!("this failure is already overridden on line {line}");
            return refuse(offset, &problem, "keep one of the two");
        }
        let date = table.date.map(|date| {
            let text = match date.get_ref() {
                toml::Value::String(text) => text.clone(),
                toml::Value::Datetime(date) => date.to_string(),
                _ => String::new(),
            };
            text.parse().map_err(|_| {
                let fix = "write it as in date = 2026-03-04";
                document.error(date.span().start, "this is not a date", fix)
            })
        });
        overrides.push(Override {
            date: date.transpose()?,
            test: table.test.into_inner().into(),
            signature,
            class: table.class,
            cause: table.cause,
            why: table.why.into_inner(),
        });
    }
    Ok(overrides)
}

/// Writes the override, in the place of an earlier one for the same failure.
pub fn save_override(root: &Path, new: &Override) -> anyhow::Result<()> {
    let date = new.date.map(|date| date.to_string().parse::<Datetime>());
    let date = date.transpose()?;
    edit(root, |document| {
        let table = find_or_add_table(document, NAME, |table| {
            text(table, "test") == new.test.as_str()
                && text(table, "signature").eq_ignore_ascii_case(&new.signature)
        })?;
        set(table, "test", Some(new.test.as_str()));
        set(table, "signature", Some(&new.signature));
        set(table, "class", new.class.map(Class::as_str));
        set(table, "cause", new.cause.map(Cause::as_str));
        set(table, "why", Some(&new.why));
        set(table, "date", date);
        Ok(())
    })
}

/// Removes every override of the test with this id.
pub fn remove_overrides(root: &Path, test: &str) -> anyhow::Result<()> {
    edit(root, |document| {
        remove_tables(document, NAME, |table| text(table, "test") == test)
    })
}

fn text<'a>(table: &'a Table, key: &str) -> &'a str {
    table.get(key).and_then(Item::as_str).unwrap_or_default()
}
