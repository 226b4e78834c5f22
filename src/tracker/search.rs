//! One search of a tracker, over all its pages.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::http::{Client, below};
use super::site;
use crate::config::{TrackerKind, TrackerSettings};

const MAX_PAGES: usize = 5;
const PAGE_SIZE: &str = "50";
const LONGEST_PHRASE: usize = 55;
/// GitHub takes 256 characters, not counting operators and qualifiers.
const LONGEST_QUERY: usize = 240;

pub struct Issue {
    pub key: String,
    pub title: String,
    pub body: String,
    pub is_open: bool,
}

pub struct Tracker<'a> {
    settings: &'a TrackerSettings,
    api: Url,
    client: Client,
}

#[derive(Deserialize)]
struct GithubPage {
    total_count: usize,
    #[serde(default)]
    incomplete_results: bool,
    items: Vec<GithubIssue>,
}

#[derive(Deserialize)]
struct GithubIssue {
    number: u64,
    title: String,
    body: Option<String>,
    state: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JiraPage {
    issues: Vec<JiraIssue>,
    /// Cloud pages by a token.
    next_page_token: Option<String>,
    /// Data Center pages by an offset.
    total: Option<usize>,
}

#[derive(Deserialize)]
struct JiraIssue {
    key: String,
    fields: Value,
}

impl<'a> Tracker<'a> {
    pub fn new(settings: &'a TrackerSettings) -> Result<Self> {
        let (api, client) = site::connect(settings)?;
        Ok(Self {
            settings,
            api,
            client,
        })
    }

    /// The issues that hold any of the texts.
    pub fn search(&self, texts: &[&str]) -> Result<Vec<Issue>> {
        let mut length = 0;
        let fits = |phrase: &String| {
            length += phrase.len();
            length <= LONGEST_QUERY
        };
        let phrases: Vec<_> = texts
            .iter()
            .map(|text| phrase(text))
            .filter(|phrase| !phrase.is_empty())
            .take_while(fits)
            .collect();
        match self.settings.kind {
            TrackerKind::Github => self.github(&phrases),
            _ => self.jira(&phrases),
        }
    }

    fn get<T: serde::de::DeserializeOwned>(&self, path: &str, query: &[(&str, &str)]) -> Result<T> {
        let reply = self.client.json(&below(&self.api, path, query))?;
        reply.with_context(|| {
            format!(
                "{} has no {path}; check the tracker's kind and address",
                self.api
            )
        })
    }

    fn github(&self, phrases: &[String]) -> Result<Vec<Issue>> {
        let any = any_of(phrases, |phrase| format!("\"{phrase}\""));
        let query = format!("repo:{} is:issue {any}", self.settings.project);
        let mut found = Vec::new();
        for number in 1..=MAX_PAGES {
            let page: GithubPage = self.get(
                "search/issues",
                &[
                    ("q", &query),
                    ("per_page", PAGE_SIZE),
                    ("page", &number.to_string()),
                ],
            )?;
            ensure!(
                !page.incomplete_results,
                "GitHub's search timed out; try again"
            );
            let is_empty = page.items.is_empty();
            found.extend(page.items.into_iter().map(|issue| Issue {
                key: format!("#{}", issue.number),
                title: issue.title,
                body: issue.body.unwrap_or_default(),
                is_open: issue.state == "open",
            }));
            if is_empty || found.len() >= page.total_count {
                break;
            }
        }
        Ok(found)
    }

    fn jira(&self, phrases: &[String]) -> Result<Vec<Issue>> {
        let any = any_of(phrases, |phrase| format!(r#"text ~ "\"{phrase}\"""#));
        let jql = format!(
            "project = \"{}\" AND ({any}) ORDER BY updated DESC",
            self.settings.project
        );
        let is_cloud = self.settings.kind == TrackerKind::JiraCloud;
        let (path, cursor_name) = if is_cloud {
            ("rest/api/3/search/jql", "nextPageToken")
        } else {
            ("rest/api/2/search", "startAt")
        };
        let mut found = Vec::new();
        let mut cursor: Option<String> = None;
        for _ in 0..MAX_PAGES {
            let mut query = vec![
                ("jql", jql.as_str()),
                ("fields", "summary,description,status"),
                ("maxResults", PAGE_SIZE),
            ];
            query.extend(cursor.as_deref().map(|cursor| (cursor_name, cursor)));
            let page: JiraPage = self.get(path, &query)?;
            let is_empty = page.issues.is_empty();
            found.extend(page.issues.into_iter().map(|issue| Issue {
                key: issue.key,
                title: text_of(&issue.fields["summary"]),
                body: text_of(&issue.fields["description"]),
                is_open: issue.fields["status"]["statusCategory"]["key"] != "done",
            }));
            let has_more = !is_empty && page.total.is_some_and(|total| found.len() < total);
            cursor = if is_cloud {
                page.next_page_token
            } else {
                has_more.then(|| found.len().to_string())
            };
            if cursor.is_none() {
                break;
            }
        }
        Ok(found)
    }
}

fn any_of(phrases: &[String], term: impl Fn(&String) -> String) -> String {
    Vec::from_iter(phrases.iter().map(term)).join(" OR ")
}

/// Only the words. Neither tracker searches punctuation, and without it a name cannot be syntax.
fn phrase(text: &str) -> String {
    let words = text
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty());
    // The end of a name says the most.
    let mut length = 0;
    let mut kept: Vec<_> = words
        .rev()
        .take_while(|word| {
            let is_the_last = length == 0;
            length += word.len() + 1;
            is_the_last || length <= LONGEST_PHRASE + 1
        })
        .collect();
    kept.reverse();
    kept.join(" ")
}

/// Jira Cloud gives rich text as a tree of nodes.
fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(nodes) => nodes.iter().map(text_of).collect::<Vec<_>>().join("\n"),
        Value::Object(node) => node
            .get("text")
            .or(node.get("content"))
            .map(text_of)
            .unwrap_or_default(),
        _ => String::new(),
    }
}
