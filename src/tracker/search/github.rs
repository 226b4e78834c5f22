//! The search of GitHub's issues.
//!
//! On GitHub, pull requests and other repositories' issues are dropped. GitHub is asked for its
//! advanced search, and Enterprise Server in the older syntax that every version has.

use anyhow::Result;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Found, Issue, MAX_PAGES, PAGE_SIZE, TOO_MANY, Tracker, any_of};
use crate::tracker::site::is_enterprise_server;

#[derive(Deserialize)]
struct Page {
    total_count: usize,
    #[serde(default)]
    incomplete_results: bool,
    items: Vec<Item>,
}

#[derive(Deserialize)]
struct Item {
    number: u64,
    title: String,
    body: Option<String>,
    state: String,
    repository_url: Option<String>,
    pull_request: Option<IgnoredAny>,
}

impl Item {
    /// An `OR` that the server reads otherwise than we meant escapes the query's qualifiers.
    fn is_issue_of(&self, project: &str) -> bool {
        let own = format!("/repos/{project}").to_lowercase();
        let is_own = |url: &String| url.to_lowercase().ends_with(&own);
        self.pull_request.is_none() && self.repository_url.as_ref().is_none_or(is_own)
    }
}

pub fn search(tracker: &Tracker, phrases: &[String]) -> Result<Found> {
    let project = &tracker.settings.project;
    let any = any_of(phrases, |phrase| format!("\"{phrase}\""));
    // In advanced search AND binds tighter than OR. Enterprise Server has it, and brackets, only from 3.18.
    let (any, engine) = match is_enterprise_server(&tracker.api) {
        true => (any, None),
        false => (format!("({any})"), Some(("advanced_search", "true"))),
    };
    let text = format!("repo:{project} is:issue {any}");
    let (mut found, mut read) = (Found::default(), 0);
    for number in 1..=MAX_PAGES {
        let number = number.to_string();
        let mut query = vec![("q", &*text), ("per_page", PAGE_SIZE), ("page", &number)];
        query.extend(engine);
        let page: Page = tracker.get("search/issues", &query)?;
        if page.incomplete_results {
            found.doubt =
                Some("GitHub's search timed out, and may have missed issues; try again".to_owned());
        }
        read += page.items.len();
        let is_last = page.items.is_empty() || read >= page.total_count;
        let own = (page.items.into_iter()).filter(|item| item.is_issue_of(project));
        found.issues.extend(own.map(|item| Issue {
            key: format!("#{}", item.number),
            title: item.title,
            body: item.body.unwrap_or_default(),
            is_open: item.state == "open",
        }));
        if is_last {
            return Ok(found);
        }
    }
    found.doubt = Some(TOO_MANY.to_owned());
    Ok(found)
}
