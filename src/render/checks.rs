//! The summaries of `drift` and `drill`.

use super::style::{GREEN, RED, YELLOW};
use crate::model::{Drift, Drill, DrillCheck, Location};
use crate::text::escape::printable;
use crate::text::{count, shorten};

/// How many characters of a clause are shown.
const EXCERPT: usize = 72;

pub fn drift_summary(drift: &Drift) -> String {
    let untested = (drift.clauses_without_test.iter())
        .map(|it| format!("{}  {}", it.location, shorten(&it.clause, EXCERPT)));
    let broken = (drift.links_without_clause.iter())
        .map(|it| format!("{}  {} in {}", it.location, it.id, it.test));
    let twice = drift.defined_twice.iter().map(|it| {
        let places: Vec<String> = it.locations.iter().map(Location::to_string).collect();
        format!("{}  {}", places.join(", "), it.id)
    });
    let (clauses, links) = (count(drift.clauses, "clause"), count(drift.links, "link"));
    let verdict = match drift.findings() {
        0 => format!("{GREEN}no drift{GREEN:#}"),
        findings => format!("{RED}drift{RED:#}: {}", count(findings, "finding")),
    };
    let untested = section(
        "Clauses with no test",
        "put `/// Spec: ID` on a test",
        untested,
    );
    let broken = section(
        "Links with no clause",
        "correct the id, or write the clause",
        broken,
    );
    let twice = section(
        "Ids defined twice",
        "give each clause an id of its own",
        twice,
    );
    format!("{untested}{broken}{twice}{verdict} in {clauses} and {links}\n")
}

fn section(title: &str, fix: &str, lines: impl Iterator<Item = String>) -> String {
    let lines: String = lines.map(|it| format!("  {}\n", printable(&it))).collect();
    if lines.is_empty() {
        return lines;
    }
    format!("{YELLOW}{title}{YELLOW:#}\n{lines}  fix: {fix}\n\n")
}

pub fn drill_summary(drill: &Drill) -> String {
    let line = |check: &DrillCheck| {
        let what = format!("{} ({})", check.expected, check.test);
        let rule = printable(check.rule.as_deref().unwrap_or_default());
        match check.found {
            Some(found) if found == check.expected => (GREEN, "Caught", what),
            Some(found) => (
                RED,
                "Misplaced",
                format!("{what}: the rule `{rule}` made it {found}"),
            ),
            None => (RED, "Missed", format!("{what}: it was not reported")),
        }
    };
    let (style, verb, verdict) = match (drill.passed, drill.run_is_red) {
        (true, _) => (
            GREEN,
            "PASSED",
            "the run went red, and each failure is in its class",
        ),
        (false, true) => (
            RED,
            "FAILED",
            "check your rules in .config/failure-classify.toml",
        ),
        (false, false) => (
            RED,
            "FAILED",
            "the run stayed green; check the target runner in cargo's configuration",
        ),
    };
    let lines = drill.checks.iter().map(line);
    (lines.chain([(style, verb, verdict.to_owned())]))
        .map(|(style, verb, what)| format!("{style}{verb:>12}{style:#} {what}\n"))
        .collect()
}
