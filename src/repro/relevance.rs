//! Judges one failure against the description of the bug.

use regex::Regex;

use super::context::FailureContext;
use crate::diagnose::Hint;
use crate::model::ReproOutcome::{self, *};
use crate::model::{Failure, Frame};
use crate::source::catalog::{Catalog, ProductItem};
use crate::text::with_slashes;

pub struct Bug {
    /// The symptom, in the failure's own error.
    pub expect: Option<Regex>,
    /// A file, a folder or a function.
    pub through: Option<String>,
    pub expect_hang: bool,
    pub has_fix: bool,
}

#[derive(Clone, Debug)]
pub struct Judgement {
    pub outcome: ReproOutcome,
    pub reason: String,
    /// Whether every part of the description holds, and not just one.
    pub matches_in_full: bool,
    /// Whether it is the bug, as far as this one run shows.
    pub is_related: bool,
}

impl Judgement {
    pub fn unrelated(outcome: ReproOutcome, reason: impl Into<String>) -> Self {
        Self {
            outcome,
            reason: reason.into(),
            matches_in_full: false,
            is_related: false,
        }
    }
}

/// `catalog` is `None` if the workspace's source could not be read.
pub fn judge(
    bug: &Bug,
    failure: &Failure,
    hint: &Hint,
    frames: &[Frame],
    catalog: Option<&Catalog>,
) -> Judgement {
    let context = FailureContext::new(failure, frames, catalog);
    let symptom = bug.expect.as_ref().map(|expect| {
        let holds = expect.is_match(what_happened(&failure.error.message));
        let verb = if holds { "matches" } else { "does not match" };
        (holds, format!("its error {verb} `{expect}`"))
    });
    let has_symptom = symptom.as_ref().is_some_and(|(holds, _)| *holds);
    if let Some((outcome, reason)) = dismissal(bug, &context, hint, has_symptom) {
        return Judgement::unrelated(outcome, reason);
    }

    let hang = bug.expect_hang.then(|| (true, "it hangs".to_owned()));
    let path = bug
        .through
        .as_deref()
        .map(|through| path(&context, through));
    let (holding, reasons): (Vec<_>, Vec<_>) = [symptom, hang, path].into_iter().flatten().unzip();
    if holding.is_empty() && !bug.has_fix {
        return Judgement::unrelated(OracleAmbiguous, "nothing describes the bug");
    }
    let is_related = holding.is_empty() || holding.contains(&true);
    let doubt = doubt(bug, &context);
    Judgement {
        outcome: outcome(&context, is_related),
        reason: match doubt {
            _ if reasons.is_empty() => "it involves the product".to_owned(),
            Some(doubt) if is_related => format!("{}; but {doubt}", reasons.join(", and ")),
            _ => reasons.join(", and "),
        },
        matches_in_full: !holding.contains(&false) && doubt.is_none(),
        is_related,
    }
}

fn outcome(context: &FailureContext<'_>, is_related: bool) -> ReproOutcome {
    match (is_related, context.is_asserted) {
        _ if context.is_hang => Timeout,
        (true, true) => RelatedAssertion,
        (true, false) => RelatedRuntimeError,
        (false, true) => UnrelatedAssertion,
        (false, false) => UnrelatedRuntimeError,
    }
}

/// Why the failure cannot be the bug, whatever else of the description holds.
fn dismissal<'a>(
    bug: &Bug,
    context: &FailureContext<'_>,
    hint: &'a Hint,
    has_symptom: bool,
) -> Option<(ReproOutcome, &'a str)> {
    let involves_product = context.involves_product();
    let is_described_error = involves_product && has_symptom;
    Some(match hint {
        _ if bug.expect_hang && bug.expect.is_some() => (
            OracleAmbiguous,
            "the description asks both for a hang and for an error",
        ),
        _ if context.is_hang && !bug.expect_hang => {
            (Timeout, "it hung, and the description speaks of no hang")
        }
        Hint::Outside(_, detail) if !is_described_error => (NeedsExternalSystem, detail),
        Hint::SetUp(detail) if !is_described_error => (SetupError, detail),
        _ if !involves_product && context.is_asserted => (
            UnrelatedAssertion,
            "the assertion is about nothing that the product gave",
        ),
        _ if !involves_product && !context.is_hang => (
            SetupError,
            "it fails in test code, without using the code under test",
        ),
        _ if !involves_product => (Timeout, "it hung without calling the product"),
        _ if bug.expect_hang && !context.is_hang => {
            (outcome(context, false), "it failed, and did not hang")
        }
        _ => return None,
    })
}

/// Whether the failure passes through the file, folder or function, and that in words.
fn path(context: &FailureContext<'_>, through: &str) -> (bool, String) {
    // A panic in the product has its whole path on the stack.
    let has_returned = !context.happens_in_product || context.frames.is_empty();
    let (mut places, mut frames) = (context.places.iter(), context.frames.iter());
    let mut reachable = context.reachable_items.iter().flatten();
    if places.any(|place| is_under(&place.file, through))
        || frames.any(|frame| names(&frame.function, through))
    {
        (true, format!("it passes through {through}"))
    } else if has_returned && reachable.any(|item| is_item(item, through)) {
        (true, format!("what it checks can come from {through}"))
    } else {
        (false, format!("it does not pass through {through}"))
    }
}

/// What keeps a failure that fits the description from being proof.
fn doubt(bug: &Bug, context: &FailureContext<'_>) -> Option<&'static str> {
    if context.happens_in_product || context.is_hang || bug.has_fix {
        None
    } else if context.uses_no_value_from_product() {
        Some(
            "the failing statement uses no value from the product, so only --fix can tie it to the bug",
        )
    } else if context.is_returned_error() && bug.expect.is_none() {
        Some("any `?` in the test may have returned this error, so give --expect or --fix")
    } else {
        None
    }
}

/// Without the words that `should_panic` hoped for: those are the test's, and not a symptom.
fn what_happened(message: &str) -> &str {
    message
        .rsplit_once("\n expected substring: ")
        .map_or(message, |(happened, _)| happened)
}

fn is_under(file: &str, through: &str) -> bool {
    let (file, through) = (with_slashes(file), with_slashes(through));
    let through = through.trim_start_matches("./").trim_end_matches('/');
    format!("/{file}/").contains(&format!("/{through}/")) && through.contains(['/', '.'])
        || through.ends_with(&format!("/{file}"))
}

/// Whether every part of a path such as `Shelf::take` is in the function's name.
fn names(function: &str, through: &str) -> bool {
    let words: Vec<_> = function
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .collect();
    // Backtraces may give a function without its module or type.
    let count = if function.contains("::") {
        usize::MAX
    } else {
        1
    };
    let mut parts = through.rsplit("::").take(count);
    parts.all(|part| words.contains(&part))
}

fn is_item(item: &ProductItem, through: &str) -> bool {
    through.rsplit("::").next() == Some(&item.name)
        || is_under(&item.file.to_string_lossy(), through)
}
