//! `ticket`: find, draft or link the tracker's issue for a failure.

use anyhow::{Result, ensure};

use super::locate::{config_root, load_config};
use super::{Status, StoreLocation, choose};
use crate::config;
use crate::model::{Group, KnownIssue, TestAnalysis, TrackerCorrelation};
use crate::process::masker;
use crate::report::Mask;
use crate::runner::Reporter;
use crate::tracker::{self, Draft};

pub struct Request {
    /// The failure's name, or a part of it. With `None`, every failure.
    pub test: Option<String>,
    /// The run's id. With `None`, the latest.
    pub run: Option<String>,
    pub store: StoreLocation,
}

#[derive(serde::Serialize)]
pub struct Tickets {
    #[serde(rename = "jira_correlation")]
    pub correlation: TrackerCorrelation,
    /// One for each group that has no open ticket.
    pub drafts: Vec<Draft>,
    /// Each group's members.
    #[serde(skip)]
    pub groups: Vec<Vec<TestAnalysis>>,
}

pub fn search(request: &Request, reporter: &dyn Reporter) -> Result<Tickets> {
    let (config, store) = (load_config(&config_root()?)?, request.store.find()?);
    let mut report = store.load(request.run.as_deref())?;
    let mut chosen = None;
    if let Some(test) = &request.test {
        chosen = Some(choose::failure(&report, test)?.group.clone());
    }
    let is_wanted = |group: &Group| chosen.as_ref().is_none_or(|id| *id == group.id);
    tracker::link_known_issues(&mut report, &config);
    tracker::correlate(&mut report, config.tracker.as_ref(), &is_wanted);
    report.mask(masker());
    if let Err(error) = store.update(&report) {
        reporter.warn(error);
    }

    let (mut groups, mut drafts) = (Vec::new(), Vec::new());
    for group in report.groups.iter().filter(|group| is_wanted(group)) {
        let tests = report.per_test_analysis.iter();
        let members: Vec<_> = tests.filter(|test| test.group == group.id).collect();
        // A closed ticket is worth knowing of, but nobody is working on it.
        let mut tickets = members.iter().flat_map(|test| &test.tickets);
        let has_none_open = tickets.all(|ticket| ticket.is_open == Some(false));
        if has_none_open && let Some(draft) = Draft::new(&members, &report, config.tracker.as_ref())
        {
            drafts.push(draft);
        }
        groups.push(members.into_iter().cloned().collect());
    }
    Ok(Tickets {
        correlation: report.jira_correlation,
        drafts,
        groups,
    })
}

/// Records in the configuration that the failure's ticket is `key`.
pub fn link(request: &Request, key: &str, reporter: &dyn Reporter) -> Result<Status> {
    let (root, store) = (config_root()?, request.store.find()?);
    let mut report = store.load(request.run.as_deref())?;
    let test = choose::failure(&report, request.test.as_deref().unwrap_or_default())?;
    let key = key.trim();
    ensure!(
        !key.is_empty() && !key.contains(char::is_whitespace),
        "--link needs the ticket's key or address, as one word, such as SHOP-12 or '#12'"
    );
    let known = KnownIssue {
        test: test.id.clone(),
        signature: test.narrowest_signature().to_owned(),
        ticket: key.to_owned(),
    };
    config::save_known_issue(&root, &known)?;
    tracker::link_known_issues(&mut report, &load_config(&root)?);
    if let Err(error) = store.update(&report) {
        reporter.warn(error);
    }
    Ok(Status {
        verb: "Linked",
        what: format!(
            "this failure of `{}` to {key} in {}",
            known.test,
            config::FILE
        ),
    })
}
