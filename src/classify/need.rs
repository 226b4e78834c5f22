//! Reads what an `ignore` attribute says that a test needs.

use std::env::consts::{FAMILY, OS};

use crate::text::contains_any;

const VERBS: &[&str] = &[
    "needs",
    "need",
    "requires",
    "require",
    "requiring",
    "depends on",
    "relies on",
    "only works with",
    "only runs with",
    "must be run as",
    "must run as",
];

/// Words that follow the need, as in "Docker required".
const SUFFIXES: &[&str] = &[
    " is required",
    " are required",
    " required",
    " is needed",
    " needed",
    " must be set",
    " must be installed",
    " must be running",
    " is not set",
    " not set",
    " is not installed",
    " not installed",
    " is not available",
    " not available",
];

/// How words start that speak of unfinished work or of patience, which nobody can supply.
const NOT_SUPPLIES: &[&str] = &[
    "fix ",
    "fixe",
    "fixing",
    "fixme",
    "bug",
    "investigat",
    "rewrit",
    "rework",
    "refactor",
    "implement",
    "unimplement",
    "updat",
    "review",
    "todo",
    "work ",
    "debugging",
    "redesign",
    "triage",
    "cleanup",
    "porting",
    "issue",
    "time ",
    "minute",
    "hour",
    "second",
    "patience",
    "flaky",
    "broken",
    "attention",
    "thought",
    "timing",
    "order",
];

const NEGATIONS: &[&str] = &["not ", "n't ", "no ", "no longer ", "never "];

/// Conditions under which a test is ignored for a tool's sake, not for want of something.
const TOOLS: &[&str] = &[
    "miri",
    "sanitize",
    "tarpaulin",
    "coverage",
    "wasm",
    "debug_assertions",
];

/// What an ignore reason says that the test needs: "needs a GPU" gives "a GPU", and "slow" nothing.
pub fn need_in(reason: &str) -> Option<String> {
    let reason = reason.replace(['(', ')', '\n'], ";");
    let clauses = reason.split(';').flat_map(|clause| clause.split(". "));
    let mut needs = clauses.filter_map(need_in_clause);
    needs.find(|need| is_supply(need)).map(str::to_owned)
}

fn need_in_clause(clause: &str) -> Option<&str> {
    let lower = clause.to_ascii_lowercase();
    let is_negated = |before: &str| {
        let before = format!(" {before}");
        let ends_with = |word: &&str| match word.starts_with("n't") {
            true => before.ends_with(*word),
            false => before.ends_with(&format!(" {word}")),
        };
        NEGATIONS.iter().any(ends_with)
    };
    let after_verb = VERBS.iter().find_map(|verb| {
        let (start, _) = lower.match_indices(verb).find(|&(start, _)| {
            !lower[..start].ends_with(char::is_alphanumeric)
                && lower[start + verb.len()..].starts_with([' ', ':'])
        })?;
        (!is_negated(&lower[..start])).then(|| &clause[start + verb.len()..])
    });
    let need = after_verb.or_else(|| {
        let end = SUFFIXES.iter().find_map(|suffix| lower.find(suffix))?;
        let is_denied = lower.starts_with("no ") || is_negated(&lower[..=end]);
        clause[..end]
            .rsplit([',', ':'])
            .next()
            .filter(|_| !is_denied)
    })?;
    let need = need.split(" - ").next().unwrap_or(need);
    Some(need.trim_matches([' ', ':', '.', ',', '!']))
}

fn is_supply(need: &str) -> bool {
    let lower = format!(" {} ", need.to_ascii_lowercase());
    let is_task = lower.starts_with(" to ") && !lower.contains(" run");
    let is_work = |word: &&str| lower.contains(&format!(" {word}"));
    !(need.is_empty() || is_task || need.contains('#') || NOT_SUPPLIES.iter().any(is_work))
}

/// The need in `#[ignore = "…"]` or `#[cfg_attr(CONDITION, ignore = "…")]`.
pub(super) fn need_of_marker(marker: &str) -> Option<String> {
    let (before, reason) = marker.rsplit_once("ignore = ")?;
    if let Some(condition) = before.strip_prefix("#[cfg_attr(") {
        if !may_hold(condition.trim_end_matches([' ', ','])) {
            return None;
        }
    } else if before != "#[" {
        return None;
    }
    let (_, reason) = reason.split_once('"')?;
    need_in(&reason.rsplit_once('"')?.0.replace("\\\"", "\""))
}

/// A reason for ignoring a test on another system says nothing about its failure on this one.
fn may_hold(condition: &str) -> bool {
    if contains_any(condition, TOOLS) {
        return false;
    }
    let negated = condition
        .strip_prefix("not(")
        .and_then(|c| c.strip_suffix(')'));
    let system = match negated.unwrap_or(condition) {
        family @ ("unix" | "windows") => family,
        other => match other.strip_prefix("target_os = ") {
            Some(os) => os.trim_matches('"'),
            None => return true,
        },
    };
    [OS, FAMILY].contains(&system) != negated.is_some()
}
