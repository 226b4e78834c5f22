//! Where a tracker is, and whether it may be given credentials.
//!
//! The configuration's `url` never gets credentials, even under atlassian.net and ghe.com, where a
//! name may be any customer's.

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
    let given = |name| address_in(name).ok().flatten();
    match tracker.kind {
        TrackerKind::Github => given("GITHUB_SERVER_URL")
            .or(tracker.url.clone())
            .or_else(|| enterprise_site(&given("GITHUB_API_URL")?))
            .or(Url::parse(GITHUB).ok()),
        // Scoped tokens work only at api.atlassian.com/ex/jira/ID, which has no pages.
        _ => (given("JIRA_URL").into_iter().chain(tracker.url.clone()))
            .find(|url| !url.path().starts_with("/ex/jira/")),
    }
}

pub fn is_enterprise_server(api: &Url) -> bool {
    api.path().trim_end_matches('/').ends_with("/api/v3")
}

/// `None` for github.com.
fn enterprise_api(site: &Url) -> Option<Url> {
    match site.host_str()? {
        "github.com" | "www.github.com" => None,
        host if host.ends_with(".ghe.com") => Url::parse(&format!("https://api.{host}")).ok(),
        _ => Some(below(site, "api/v3", &[])),
    }
}

fn enterprise_site(api: &Url) -> Option<Url> {
    if is_enterprise_server(api) {
        return below(api, "", &[]).join("../..").ok();
    }
    let host = api.host_str()?.strip_prefix("api.")?;
    Url::parse(&format!("https://{host}"))
        .ok()
        .filter(|_| host.ends_with(".ghe.com"))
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
/// is sent credentials: anyone who can edit the repository can edit the configured one. That goes
/// for atlassian.net and ghe.com too, where the name may be any customer's.
pub fn connect(tracker: &TrackerSettings) -> Result<(Url, Client)> {
    let (name, configured, public) = match tracker.kind {
        TrackerKind::Github => {
            let enterprise = tracker.url.as_ref().and_then(enterprise_api);
            let public = Url::parse(GITHUB_API).ok().filter(|_| enterprise.is_none());
            ("GITHUB_API_URL", enterprise, public)
        }
        _ => ("JIRA_URL", tracker.url.clone(), None),
    };
    let trusted = address_in(name)?.or(public);
    let is_trusted = trusted.is_some();
    let api = trusted.or(configured);
    let api = api.context("Jira has no address; set JIRA_URL")?;

    let (variables, authorization) = credentials(tracker.kind)?;
    let credentials_hint = match (is_trusted, &authorization) {
        (true, None) => format!("set {variables}"),
        (true, Some(_)) if tracker.kind == TrackerKind::JiraCloud => format!(
            "check {variables}; a token with scopes needs read:jira-work, and JIRA_URL set to https://api.atlassian.com/ex/jira/CLOUD_ID"
        ),
        (true, Some(_)) => format!("check that {variables} is valid and may read the project"),
        (false, None) => format!("set {variables}, and {name} to {api} if you trust that address"),
        (false, Some(_)) => format!(
            "set {name} to {api} if you trust that address: your token is not sent to one that only the configuration names"
        ),
    };
    let client = Client {
        authorization: authorization.filter(|_| is_trusted),
        credentials_hint,
        timeout: tracker.timeout,
    };
    Ok((api, client))
}

/// The variables that hold them, and the `Authorization` header if those are set.
fn credentials(kind: TrackerKind) -> Result<(&'static str, Option<String>)> {
    let bearer = |name| (name, variable(name).map(|token| format!("Bearer {token}")));
    Ok(match kind {
        TrackerKind::Github if variable("GH_TOKEN").is_some() => bearer("GH_TOKEN"),
        TrackerKind::Github => bearer("GITHUB_TOKEN"),
        TrackerKind::JiraDataCenter => bearer("JIRA_TOKEN"),
        TrackerKind::JiraCloud => match (variable("JIRA_EMAIL"), variable("JIRA_TOKEN")) {
            (None, Some(_)) => bail!(
                "Jira Cloud needs JIRA_EMAIL beside JIRA_TOKEN; set it to the address of the token's owner"
            ),
            (email, token) => (
                "JIRA_EMAIL and JIRA_TOKEN",
                email.zip(token).map(|(email, token)| basic(&email, &token)),
            ),
        },
    })
}

#[cfg(test)]
mod tests {
    use super::{enterprise_api, enterprise_site};

    #[test]
    fn an_enterprises_site_and_its_api_lead_to_each_other() {
        for (site, api) in [
            ("https://acme.ghe.com/", "https://api.acme.ghe.com/"),
            ("https://notghe.com/", "https://notghe.com/api/v3"),
            ("http://git.invalid:81/", "http://git.invalid:81/api/v3"),
        ] {
            let (site, api) = (site.parse().unwrap(), api.parse().unwrap());
            assert_eq!(enterprise_api(&site).as_ref(), Some(&api));
            assert_eq!(enterprise_site(&api), Some(site));
        }
        assert_eq!(enterprise_api(&super::GITHUB.parse().unwrap()), None);
        assert_eq!(enterprise_site(&super::GITHUB_API.parse().unwrap()), None);
    }
}
