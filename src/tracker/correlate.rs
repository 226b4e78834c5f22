//! Ties a report's failures to tickets.
//!
//! The search is for the failure's signature and the words of up to three tests' names. An issue is
//! a match only if its title or description contains the signature or a whole name, and the report
//! says which. Comments are not read.

use std::collections::HashMap;

use anyhow::{Context, Result};

use super::search::{Issue, Tracker};
use super::site::page_of;
use crate::config::{Config, TrackerSettings};
use crate::model::{
    DoctestName, Group, GroupTickets, Report, TestAnalysis, Ticket, TrackerCorrelation,
    TrackerStatus,
};

/// GitHub allows 30 searches a minute with a token. Without one it stops us after 10.
const MAX_GROUPS: usize = 30;
const MAX_NAMES: usize = 3;
const MAX_MATCHES: usize = 5;

/// Needs no network. Doing so twice changes nothing.
pub fn link_known_issues(report: &mut Report, config: &Config) {
    for test in &mut report.per_test_analysis {
        test.tickets.retain(|ticket| ticket.title.is_some());
        let signatures = [&*test.signature, test.narrowest_signature()].map(str::to_owned);
        let links = (config.known_issues.iter())
            .filter(|known| known.test.may_be(&test.id) && signatures.contains(&known.signature));
        let ticket = |key: &String| Ticket {
            key: key.clone(),
            url: match &config.tracker {
                _ if key.starts_with("https://") => Some(key.clone()),
                Some(tracker) => page_of(tracker, key).map(String::from),
                None => None,
            },
            title: None,
            is_open: None,
            why: "the configuration links it to this failure".to_owned(),
        };
        test.tickets
            .splice(..0, links.map(|known| ticket(&known.ticket)));
    }
}

/// Searches once for each group that `is_wanted`. Trouble is recorded in the report, and is no error.
/// What it adds is not masked yet.
pub fn correlate(
    report: &mut Report,
    tracker: Option<&TrackerSettings>,
    is_wanted: &dyn Fn(&Group) -> bool,
) {
    let mut groups: Vec<_> = report
        .groups
        .iter()
        .filter(|group| is_wanted(group))
        .collect();
    let earlier = std::mem::take(&mut report.jira_correlation.groups);
    let earlier_for = |group: &Group| earlier.iter().find(|old| old.group == group.id);
    // A search that a limit cut short is carried on by the next.
    groups.sort_by_key(|group| (earlier_for(group).is_some(), group.class.is_noise()));
    let (mut searched, mut doubt) = (Vec::new(), None);
    let mut search_all = || -> Result<()> {
        let settings = tracker.context(
            "no tracker is set up; add a [tracker] table to .config/failure-classify.toml",
        )?;
        let tracker = Tracker::new(settings)?;
        for group in groups.iter().take(MAX_GROUPS) {
            let members: Vec<_> = report
                .per_test_analysis
                .iter()
                .filter(|test| test.group == group.id)
                .collect();
            let names = members.iter().take(MAX_NAMES).map(|test| name_of(test));
            let signature = members.first().map(|test| test.narrowest_signature());
            let texts = Vec::from_iter(signature.into_iter().chain(names));
            let found = tracker.search(&texts)?;
            let mut matches: Vec<_> = (found.issues.iter())
                .filter_map(|issue| ticket(issue, &members, settings))
                .collect();
            // What such a search finds is true, but what it does not find may still be there.
            if found.doubt.is_some() {
                doubt = found.doubt;
                if matches.is_empty() {
                    continue;
                }
                for old in earlier_for(group).iter().flat_map(|old| &old.matches) {
                    if matches.iter().all(|new| new.key != old.key) {
                        matches.push(old.clone());
                    }
                }
            }
            matches.sort_by_key(|ticket| ticket.is_open != Some(true));
            matches.truncate(MAX_MATCHES);
            searched.push(GroupTickets {
                group: group.id.clone(),
                matches,
            });
        }
        anyhow::ensure!(
            groups.len() <= MAX_GROUPS,
            "only {MAX_GROUPS} groups are searched for at once; run `ticket` again for the rest, or name a test"
        );
        Ok(())
    };
    let error = search_all().err().map(|error| format!("{error:#}"));
    let is_in_doubt = doubt.is_some();
    let reason = (doubt.into_iter().chain(error)).reduce(|one, other| format!("{one}; {other}"));

    // What an earlier search found for the other groups still holds.
    let earlier: Vec<_> = earlier
        .into_iter()
        .filter(|old| searched.iter().all(|new| new.group != old.group))
        .collect();
    let status = match searched.len() + earlier.len() {
        _ if reason.is_some() && searched.is_empty() => TrackerStatus::Unavailable,
        known if is_in_doubt || known < report.groups.len() => TrackerStatus::Partial,
        _ => TrackerStatus::Available,
    };
    let found: HashMap<_, _> = searched.iter().map(|it| (&it.group, &it.matches)).collect();
    for test in &mut report.per_test_analysis {
        if let Some(matches) = found.get(&test.group) {
            test.tickets.retain(|ticket| ticket.title.is_none());
            test.tickets.extend(matches.iter().cloned());
        }
    }
    report.jira_correlation = TrackerCorrelation {
        status,
        reason,
        groups: [earlier, searched].concat(),
    };
}

fn name_of(test: &TestAnalysis) -> &str {
    DoctestName::without_line(test.test.as_deref().unwrap_or(&test.suite))
}

/// Trackers match loosely, so an issue counts only for what can be seen in its own text.
fn ticket(issue: &Issue, members: &[&TestAnalysis], settings: &TrackerSettings) -> Option<Ticket> {
    let text = format!("{}\n{}", issue.title, issue.body);
    let is_word_character = |c: char| c.is_alphanumeric() || c == '_';
    let holds = |words: &str| {
        let is_whole = |(at, _): (usize, _)| {
            !text[..at].ends_with(is_word_character)
                && !text[at + words.len()..].starts_with(is_word_character)
        };
        !words.is_empty() && text.match_indices(words).any(is_whole)
    };
    let why = if members.iter().any(|test| holds(test.narrowest_signature())) {
        "it contains this failure's signature".to_owned()
    } else {
        let test = members.iter().find(|test| holds(name_of(test)))?;
        let error = if holds(test.message.lines().next().unwrap_or_default()) {
            "and its error"
        } else {
            "but not its error"
        };
        format!("it names {}, {error}", name_of(test))
    };
    Some(Ticket {
        url: page_of(settings, &issue.key).map(String::from),
        key: issue.key.clone(),
        title: Some(issue.title.clone()),
        is_open: Some(issue.is_open),
        why,
    })
}
