//! What the reports for CI systems say about a failure, and in which order.

use super::{causes, fold, style};
use crate::model::{Report, SpecLink, SpecStatus, TestAnalysis, Ticket};
use crate::text::count;

/// The failures, likely regressions first, so that a size limit never drops one for noise.
pub fn by_urgency(report: &Report) -> Vec<&TestAnalysis> {
    let mut tests: Vec<_> = report.per_test_analysis.iter().collect();
    tests.sort_by_key(|test| {
        (
            test.allowed.is_some(),
            test.is_noise(),
            causes::rank(test.cause),
            fold::rank(test.class),
        )
    });
    tests
}

/// "ASSERTION_FAILURE, cause FLAKY, allowed as flaky"
pub fn classification(test: &TestAnalysis) -> String {
    let mut parts = vec![test.class.to_string()];
    parts.extend(test.cause.map(|cause| format!("cause {cause}")));
    parts.extend(test.allowed.map(|policy| causes::allowed(policy).into()));
    parts.join(", ")
}

/// Each labelled fact that is known, beyond the class, the cause and the message.
pub fn notes(test: &TestAnalysis) -> Vec<(&'static str, String)> {
    let mut notes = Vec::new();
    notes.extend(style::ending(test.ending).map(|ending| ("ending", ending.to_owned())));
    notes.extend(test.location.iter().map(|at| ("at", at.with_column())));
    notes.extend(test.finding.clone().map(|finding| ("finding", finding)));
    notes.extend((test.changed_lines.iter()).map(|line| ("changed", line.to_string())));
    notes.extend((test.caused_by.iter()).map(|name| ("caused by", name.clone())));
    notes.extend(promises(test));
    notes.extend((test.evidence.iter()).map(|evidence| ("why", style::evidence(evidence))));
    notes.push(("help", test.next_action.clone()));
    notes.extend(test.rerun.clone().map(|command| ("rerun", command)));
    notes
}

/// The test's plane and tickets, and the clauses that it is meant to check.
pub fn promises(test: &TestAnalysis) -> impl Iterator<Item = (&'static str, String)> {
    let plane = test.plane.map(|it| ("plane", it.as_str().to_owned()));
    let tickets = (test.tickets.iter()).map(|it| ("ticket", describe_ticket(it)));
    let clauses = test.spec.iter().map(|link| ("spec", spec(link)));
    plane.into_iter().chain(tickets).chain(clauses)
}

/// "SHOP-7 Cart is off by one (closed) https://… (it names adds, and its error)"
pub fn describe_ticket(ticket: &Ticket) -> String {
    let title = ticket.title.as_deref().map(style::clip);
    let state = (ticket.is_open == Some(false)).then(|| "(closed)".to_owned());
    let url = ticket.url.clone().filter(|url| *url != ticket.key);
    let parts: Vec<_> = [Some(ticket.key.clone()), title, state, url]
        .into_iter()
        .flatten()
        .collect();
    format!("{} ({})", parts.join(" "), ticket.why)
}

fn spec(link: &SpecLink) -> String {
    let id = &link.id;
    match (link.status, &link.location, &link.clause) {
        (SpecStatus::Missing, ..) => format!("{id} (not in the specification)"),
        (SpecStatus::DefinedTwice, ..) => format!("{id} (defined twice)"),
        (_, Some(at), Some(clause)) => {
            let words: Vec<_> = clause.split_whitespace().collect();
            format!("{id} ({at}): {}", style::clip(&words.join(" ")))
        }
        _ => id.clone(),
    }
}

/// The first lines of a text, each clipped, and a count of the rest.
pub fn excerpt(text: &str, most_lines: usize) -> Vec<String> {
    let mut lines = text.lines();
    let mut shown: Vec<_> = lines.by_ref().take(most_lines).map(style::clip).collect();
    match lines.count() {
        0 => {}
        more => shown.push(format!("... and {}", count(more, "more line"))),
    }
    shown
}

/// What every report says of a run that did not reach its end.
pub const INCOMPLETE: &str =
    "The run did not finish. The tests that it did not reach have no result.";
