//! What is said of a failure besides its error. A line that would fit any failure is left out.

use std::sync::LazyLock;

use regex::Regex;

use super::screen::Lines;
use super::{causes, culprit, flake, style};
use crate::model::{
    Cause, Class, Ending, Proof, SEARCH, SpecLink, SpecStatus, Strength, TestAnalysis, Ticket,
};
use crate::text::{pattern, starts_with_any};

/// "ASSERTION_FAILURE, cause FLAKY, allowed as flaky"
pub fn classification(test: &TestAnalysis) -> String {
    let mut parts = vec![test.class.to_string()];
    parts.extend(test.cause.map(|cause| format!("cause {cause}")));
    parts.extend(test.allowed.map(|policy| causes::allowed(policy).into()));
    parts.join(", ")
}

/// What stands in the brackets of `error[...]`. The default class would tell less than the ending.
pub fn code(test: &TestAnalysis) -> &'static str {
    match test.ending {
        Ending::Rejected => "gate",
        _ if test.class.is_noise() && !test.is_uncompiled_test() => test.class.as_str(),
        Ending::BuildError => "build",
        Ending::Failed if test.is_uncompiled_doctest() => "build",
        Ending::Crashed => "crash",
        Ending::Exited => "exit",
        Ending::TimedOut => "timeout",
        Ending::Failed | Ending::Unnamed => test.class.as_str(),
    }
}

/// Why it has its class and its cause. If it `is_thorough`, with each reason's source and what was ruled out.
pub fn write_cause(test: &TestAnalysis, is_thorough: bool, out: &mut Lines) {
    // The summary says it in the reason for the class, where there is one.
    let is_a_refusal = test.class == Class::ExpectedFailure;
    let is_said_below = !is_thorough && test.rests_on_name() && !test.overridden;
    if is_a_refusal && !is_said_below {
        out.note(
            "note",
            "a real failure, in a test that expects bad input to be refused",
        );
    }
    let verdict = [
        test.cause
            .map(|it| causes::in_words(it).trim_start_matches("cause ")),
        test.finding.as_deref(),
        test.allowed.map(causes::allowed),
    ];
    let verdict = Vec::from_iter(verdict.into_iter().flatten()).join("; ");
    if !verdict.is_empty() {
        out.note(
            if test.cause.is_some() {
                "cause"
            } else {
                "note"
            },
            &verdict,
        );
    }
    // The first reason is for the class. The default class needs none, and a refusal has its note.
    let is_plain = match test.class {
        _ if test.overridden => false,
        // Any other finding's says which tests it concerns.
        _ if test.ending == Ending::Rejected => !is_thorough && test.test.is_some(),
        Class::ExpectedFailure => !test.rests_on_name() && !is_thorough,
        _ if test.passed_before_change => false,
        class => class == Class::AssertionFailure || test.is_uncompiled_test() && !is_thorough,
    };
    let reasons = test.evidence.iter().skip(usize::from(is_plain));
    let (searches, reasons): (Vec<_>, Vec<_>) = reasons.partition(|it| it.source == SEARCH);
    let (mut experiments, others): (Vec<_>, Vec<_>) = reasons
        .into_iter()
        .partition(|it| it.strength == Strength::Experiment && !is_thorough);
    for reason in others {
        let by_name = match reason.strength {
            Strength::Name if is_a_refusal && is_said_below => {
                "; a real failure, classed by name alone"
            }
            Strength::Name => "; the class rests on the name alone",
            _ => "",
        };
        let source = if is_thorough {
            format!(" [{}]", reason.source)
        } else {
            String::new()
        };
        out.note("why", &format!("{}{by_name}{source}", reason.detail));
    }
    if test.passed_before_change && test.is_noise() && test.cause.is_none() {
        out.note(
            "note",
            "it passed before the change; --diagnose tells whether that or the machine broke it",
        );
    }
    // Lines whose undoing mends the test say more than the experiments that led to them.
    if test
        .culprit
        .as_ref()
        .is_some_and(|it| it.proof == Some(Proof::Undoing))
    {
        experiments.clear();
    }
    if test.cause != Some(Cause::Flaky) && test.flakiness.is_none() {
        experiments.retain(|it| !is_routine(&it.detail));
    }
    if !experiments.is_empty() {
        out.note(
            "evidence",
            &Vec::from_iter(experiments.iter().map(|it| it.detail.as_str())).join("; "),
        );
    }
    if let Some(flakiness) = &test.flakiness {
        flake::write(flakiness, is_thorough, out);
    }
    flake::write_stuck(&test.stuck, None, out);
    test.culprit.iter().for_each(|it| culprit::write(it, out));
    for search in searches {
        out.note("search", &search.detail);
    }
    promises(test).for_each(|(label, text)| out.note(label, &text));
    if is_thorough {
        for other in &test.ruled_out {
            out.note(
                "ruled out",
                &format!("{}, since {}", other.cause, other.because),
            );
        }
        for (label, value) in [
            ("layer", &test.root_cause_layer_name),
            ("owner", &test.owner),
        ] {
            value.iter().for_each(|value| out.note(label, value));
        }
    }
}

/// Whether an experiment showed only what it shows of any steady failure.
fn is_routine(detail: &str) -> bool {
    static ROUTINE: LazyLock<Regex> = LazyLock::new(|| {
        let result = r"it (?:fails in the same way|failed (\d+) of (\d+) runs)";
        let how = "(?:under identical conditions|alone|in a copy of the working tree)";
        pattern(&format!("^{result} {how}$"))
    });
    ROUTINE.captures(detail).is_some_and(|found| {
        let [failed, runs] = [1, 2].map(|group| found.get(group).map(|it| it.as_str()));
        failed == runs
    })
}

/// Whether the advice only says the cause again.
pub fn is_stock_advice(advice: &str) -> bool {
    let stock = [
        "Fix the changed code.",
        "Decide whether the code, the test or the machine is wrong.",
    ];
    starts_with_any(advice, &stock)
}

/// `None` if there is nothing to say but that the code should be looked at.
pub fn advice(test: &TestAnalysis) -> Option<&str> {
    if test.next_action_is_general || test.next_action.is_empty() {
        return None;
    }
    Some(&test.next_action)
}

/// The test's plane and tickets, and the clauses that it is meant to check.
fn promises(test: &TestAnalysis) -> impl Iterator<Item = (&'static str, String)> {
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

/// What every report says of a run that did not reach its end.
pub const INCOMPLETE: &str =
    "The run did not finish. The tests that it did not reach have no result.";
