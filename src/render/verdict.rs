//! The last lines of the summary, which are the first that people see.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use anstyle::Style;

use super::style::{BOLD, GREEN, RED, YELLOW, clip};
use super::{Detail, fold};
use crate::model::{GateReport, Origin, Report, TestAnalysis};
use crate::text::count;
use crate::text::escape::printable;

const MAX_NEEDS: usize = 4;

/// `foremost` is the failure to look at first.
pub fn write(
    report: &Report,
    foremost: Option<&TestAnalysis>,
    detail: Detail,
    out: &mut dyn Write,
) -> io::Result<()> {
    for warning in &report.run.warnings {
        writeln!(out, "{YELLOW}warning{YELLOW:#}: {}", printable(warning))?;
    }
    if let Some(needs) = needs(report, detail) {
        status(out, YELLOW, "Ignored", &needs)?;
    }
    let (colour, word) = verdict(report);
    status(out, colour, word, &counts(report))?;
    if let Some(investigation) = &report.investigation {
        let causes = report.summary.by_classification.iter();
        let causes: Vec<_> = causes
            .map(|(cause, number)| format!("{number} {cause}"))
            .collect();
        status(out, BOLD, "Causes", &causes.join(", "))?;
        for base in investigation.base.iter().chain(&investigation.earlier_base) {
            let commit = base.short_commit();
            status(
                out,
                BOLD,
                "Base",
                &format!("{} ({commit}): {}", base.name, base.reason),
            )?;
        }
    } else if report.gate.is_none() {
        for (colour, label, noise) in [(RED, "Suspect", false), (YELLOW, "Noise", true)] {
            if let Some(classes) = classes(report, noise) {
                status(out, colour, label, &classes)?;
            }
        }
    }
    if let (Some(id), Some(test)) = (&report.run.id, foremost) {
        status(
            out,
            BOLD,
            "More",
            &explain_command(id, report.run.store.as_deref(), test),
        )?;
    }
    Ok(())
}

/// A line in the shape of cargo's own.
fn status(out: &mut dyn Write, colour: Style, label: &str, text: &str) -> io::Result<()> {
    writeln!(out, "{colour}{label:>12}{colour:#} {}", printable(text))
}

pub fn verdict(report: &Report) -> (Style, &'static str) {
    match report.run.origin {
        Origin::Run if !report.run.complete => (RED, "INTERRUPTED"),
        Origin::Log if !report.run.complete => (RED, "INCOMPLETE"),
        _ if report.gate.as_ref().is_some_and(GateReport::rejects) => (RED, "REJECTED"),
        _ if report.gate.is_some() && !report.is_red() => (GREEN, "ACCEPTED"),
        _ if report.is_red() => (RED, "FAILED"),
        _ if !report.per_test_analysis.is_empty() => (YELLOW, "ALLOWED"),
        _ if report.summary.passed == 0 => (YELLOW, "NO TESTS"),
        _ => (GREEN, "PASSED"),
    }
}

fn counts(report: &Report) -> String {
    let summary = &report.summary;
    let findings = report
        .gate
        .as_ref()
        .map_or(0, |gate| gate.findings.len() as u64);
    let parts: Vec<String> = [
        (findings, "found by the gate"),
        (summary.failed.saturating_sub(findings), "failed"),
        (summary.passed, "passed"),
        (summary.ignored, "ignored"),
        (summary.filtered_out, "filtered out"),
    ]
    .iter()
    .filter(|(number, what)| *number > 0 || *what == "passed")
    .map(|(number, what)| format!("{number} {what}"))
    .collect();
    let mut text = parts.join(", ");
    if report.run.origin == Origin::Run {
        text += &format!(" in {:.2}s", report.run.duration_seconds);
    }
    if !report.run.complete {
        text += "; the other tests have no result";
    }
    text
}

/// "2 ASSERTION_FAILURE, 1 UNKNOWN", for the noise classes or for the others.
fn classes(report: &Report, noise: bool) -> Option<String> {
    let mut classes: Vec<_> = report.grouped.failures_by_class.iter().collect();
    classes.retain(|(class, _)| class.is_noise() == noise);
    classes.sort_by_key(|(class, _)| fold::rank(**class));
    let parts: Vec<_> = (classes.iter())
        .map(|(class, number)| format!("{number} {class}"))
        .collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// "3 tests that need a GPU (2), Docker (1)", if any reason names a need.
fn needs(report: &Report, detail: Detail) -> Option<String> {
    let mut tally: BTreeMap<&str, usize> = BTreeMap::new();
    for need in report.ignored.iter().filter_map(|t| t.need.as_deref()) {
        *tally.entry(need).or_default() += 1;
    }
    let tests: usize = tally.values().sum();
    let most = match detail {
        _ if tests == 0 => return None,
        Detail::Quiet => return None,
        Detail::Normal => MAX_NEEDS,
        Detail::Verbose => tally.len(),
    };
    let mut needs: Vec<_> = tally.into_iter().collect();
    needs.sort_by_key(|&(_, tests)| Reverse(tests));
    let mut parts: Vec<_> = (needs.iter().take(most))
        .map(|(need, tests)| match needs.len() {
            1 => clip(need),
            _ => format!("{} ({tests})", clip(need)),
        })
        .collect();
    if needs.len() > most {
        parts.push(format!("and {} more", needs.len() - most));
    }
    let verb = if tests == 1 { "needs" } else { "need" };
    Some(format!(
        "{} that {verb} {}",
        count(tests, "test"),
        parts.join(", ")
    ))
}

fn explain_command(run: &str, store: Option<&str>, test: &TestAnalysis) -> String {
    // A name that cannot be shown as it is cannot be pasted either.
    let name = Some(test.name.as_str())
        .filter(|name| clip(name) == printable(name) && !name.starts_with('-'))
        .and_then(|name| shlex::try_quote(name).ok())
        .unwrap_or("TEST".into());
    let store = (store.and_then(|store| shlex::try_quote(store).ok()))
        .map_or(String::new(), |store| format!(" --store={store}"));
    format!("cargo failure-classify explain {name} --run {run}{store}")
}
