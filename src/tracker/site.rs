//! Where a tracker is, and whether it may be given credentials.

use anyhow::{Context, Result, bail};
use url::Url;

use super::http::{Client, basic, below, variable};
use crate::config::{TrackerKind, TrackerSettings};

const GITHUB: &str = "https://github.com";
const GITHUB_API: &str = "https://api.github.com";

fn address_in(name: &str) -> Result<Option<Url>> {
    let is_plain = |url: &Url| url.username().is_empty() && url.password().is_none();
    let parse = |text: String| {
        Url::parse(&text)
            .ok()
            .filter(is_plain)
            .with_context(|| format!("{name} must be a URL, with no user or password in it"))
    };
    variable(name).map(parse).transpose()
}

/// Where people see the tracker.
pub fn web_address(tracker: &TrackerSettings) -> Option<Url> {
    let (name, default) = match tracker.kind {
        TrackerKind::Github => ("GITHUB_SERVER_URL", Url::parse(GITHUB).ok()),
        _ => ("JIRA_URL", None),
    };
    address_in(name)
        .ok()
        .flatten()
        .or(tracker.url.clone())
        .or(default)
}

pub fn page_of(tracker: &TrackerSettings, key: &str) -> Option<Url> {
    let path = match tracker.kind {
        TrackerKind::Github => format!(
            "{}/issues/{}",
            tracker.project,
            key.trim_start_matches('#').parse::<u64>().ok()?
        ),
        _ => format!("browse/{key}"),
    };
    Some(below(&web_address(tracker)?, &path, &[]))
}

/// The API's address, and a client for it. Only an address from the environment, or GitHub's own,
/// is sent credentials: anyone who can edit the repository can edit the configured one.
pub fn connect(tracker: &TrackerSettings) -> Result<(Url, Client)> {
    let bearer = |token| format!("Bearer {token}");
    let (trusted, configured, authorization, credentials_hint) = match tracker.kind {
        TrackerKind::Github => {
            let enterprise = tracker
                .url
                .as_ref()
                .filter(|url| url.host_str() != Some("github.com"));
            let public = Url::parse(GITHUB_API).ok().filter(|_| enterprise.is_none());
            (
                address_in("GITHUB_API_URL")?.or(public),
                enterprise.map(|url| below(url, "api/v3", &[])),
                variable("GH_TOKEN")
                    .or_else(|| variable("GITHUB_TOKEN"))
                    .map(bearer),
                "set GITHUB_TOKEN, and for GitHub Enterprise GITHUB_API_URL too",
            )
        }
        TrackerKind::JiraCloud => {
            let authorization = match (variable("JIRA_EMAIL"), variable("JIRA_TOKEN")) {
                // Searching without credentials would find nothing, and seem to have worked.
                (None, Some(_)) => bail!(
                    "Jira Cloud needs JIRA_EMAIL beside JIRA_TOKEN; set it to the address of the token's owner"
                ),
                (email, token) => email.zip(token).map(|(email, token)| basic(&email, &token)),
            };
            (
                address_in("JIRA_URL")?,
                tracker.url.clone(),
                authorization,
                "set JIRA_URL, JIRA_EMAIL and JIRA_TOKEN",
            )
        }
        TrackerKind::JiraDataCenter => (
            address_in("JIRA_URL")?,
            tracker.url.clone(),
            variable("JIRA_TOKEN").map(bearer),
            "set JIRA_URL and JIRA_TOKEN",
        ),
    };
    let client = Client {
        authorization: authorization.filter(|_| trusted.is_some()),
        credentials_hint,
        timeout: tracker.timeout,
    };
    let api = trusted.or(configured);
    Ok((api.context("Jira has no address; set JIRA_URL")?, client))
}
