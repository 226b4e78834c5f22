//! The `[changed]` table.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

use super::ConfigError;
use super::document::Document;
use super::run::globs;
use crate::model::FileRoles;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ChangedTable {
    harmless: Vec<Spanned<String>>,
    read_by: BTreeMap<String, Vec<Spanned<String>>>,
}

pub fn check(table: ChangedTable, document: &Document) -> Result<FileRoles, ConfigError> {
    let paths = |patterns: &[Spanned<String>]| {
        globs(
            patterns,
            "write a path, with * for any part of it",
            document,
        )
    };
    let read_by = table
        .read_by
        .into_iter()
        .map(|(package, patterns)| Ok((package, paths(&patterns)?)));
    Ok(FileRoles {
        harmless: paths(&table.harmless)?,
        harmless_patterns: table
            .harmless
            .into_iter()
            .map(Spanned::into_inner)
            .collect(),
        read_by: read_by.collect::<Result<_, _>>()?,
    })
}
