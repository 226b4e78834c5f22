//! The `[tracker]` and `[[known-issue]]` tables.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use serde::Deserialize;
use toml::Spanned;
use url::Url;

use super::ConfigError;
use super::document::Document;
use super::edit::{edit, find_or_add_table, set};
use crate::model::KnownIssue;

const TIMEOUT_SECONDS: u16 = 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TrackerKind {
    Github,
    JiraCloud,
    JiraDataCenter,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct TrackerTable {
    kind: TrackerKind,
    project: Spanned<String>,
    url: Option<Spanned<String>>,
    project_id: Option<u64>,
    issue_type_id: Option<u64>,
    timeout: Option<std::num::NonZeroU16>,
}

#[derive(Clone, Debug)]
pub struct TrackerSettings {
    pub kind: TrackerKind,
    /// `owner/repository`, or a Jira project's key. It is safe to put in a query.
    pub project: String,
    /// It comes from the repository, so it is never sent credentials.
    pub url: Option<Url>,
    /// The numbers of the project and the issue type, which Jira's form asks for.
    pub form_ids: Option<(u64, u64)>,
    pub timeout: Duration,
}

pub fn check(table: TrackerTable, document: &Document) -> Result<TrackerSettings, ConfigError> {
    let is_name = |part: &str| {
        !part.is_empty()
            && part
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
    };
    let (parts, fix) = match table.kind {
        TrackerKind::Github => (2, "write it as \"owner/repository\""),
        _ => (1, "give the project's key, such as \"SHOP\""),
    };
    let project = table.project.get_ref();
    if project.split('/').count() != parts || !project.split('/').all(is_name) {
        return Err(document.error(
            table.project.span().start,
            "this is not a project's name",
            fix,
        ));
    }
    let parse = |text: Spanned<String>| {
        let is_plain = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && url.username().is_empty()
                && url.password().is_none()
        };
        let fix = "write it as \"https://host/path\", with no user or password";
        Url::parse(text.get_ref())
            .ok()
            .filter(is_plain)
            .ok_or_else(|| {
                document.error(text.span().start, "this is not a tracker's address", fix)
            })
    };
    Ok(TrackerSettings {
        kind: table.kind,
        project: project.clone(),
        url: table.url.map(parse).transpose()?,
        form_ids: table.project_id.zip(table.issue_type_id),
        timeout: Duration::from_secs(table.timeout.map_or(TIMEOUT_SECONDS, Into::into).into()),
    })
}

/// Replaces an earlier link of the same failure.
pub fn save_known_issue(root: &Path, known: &KnownIssue) -> Result<()> {
    edit(root, |document| {
        let keys = [("test", &*known.test), ("signature", &*known.signature)];
        let table = find_or_add_table(document, "known-issue", |table| {
            keys.iter()
                .all(|(key, value)| table.get(key).and_then(|item| item.as_str()) == Some(value))
        })?;
        for (key, value) in keys.into_iter().chain([("ticket", &*known.ticket)]) {
            set(table, key, Some(value));
        }
        Ok(())
    })
}
