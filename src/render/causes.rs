//! The summary of a diagnosed run: one entry for each root cause, the change's own doing first.

use std::collections::HashMap;
use std::io::{self, Write};

use super::style::{self, BOLD, RED, YELLOW, clip, note};
use super::{Detail, entry};
use crate::model::{Allowance, Cause, Investigation, Report, Strength, TestAnalysis};
use crate::text::count;
use crate::text::escape::printable;

const MAX_IN_FULL: usize = 12;
const MAX_NAMES: usize = 3;

/// Failures with one cause, one finding and one place to look.
pub struct Root<'a> {
    pub tests: Vec<&'a TestAnalysis>,
    /// The failures that only followed from these.
    pub cascade: Vec<&'a TestAnalysis>,
}

pub fn roots(report: &Report) -> Vec<Root<'_>> {
    let mut roots: Vec<Root<'_>> = Vec::new();
    let mut by_key = HashMap::new();
    let mut by_test = HashMap::new();
    let mut tests: Vec<_> = report.per_test_analysis.iter().collect();
    tests.sort_by_key(|test| (test.allowed.is_some(), rank(test.cause)));
    for test in tests {
        let first_failure = test
            .caused_by
            .first()
            .filter(|_| test.cause == Some(Cause::NoBug));
        if let Some(&index) = first_failure.and_then(|name| by_test.get(&(&test.suite, Some(name))))
        {
            let root: &mut Root<'_> = &mut roots[index];
            root.cascade.push(test);
            continue;
        }
        let place = test.changed_lines.first().or(test.location.as_ref());
        let key = (test.cause, &test.finding, place, test.allowed.is_some());
        let index = *by_key.entry(key).or_insert_with(|| {
            roots.push(Root {
                tests: Vec::new(),
                cascade: Vec::new(),
            });
            roots.len() - 1
        });
        roots[index].tests.push(test);
        by_test.insert((&test.suite, test.test.as_ref()), index);
    }
    roots
}

pub fn rank(cause: Option<Cause>) -> u8 {
    match cause {
        Some(Cause::ProductBug) => 0,
        Some(Cause::Mixed) => 1,
        Some(Cause::TestBug) => 2,
        Some(Cause::Unknown) | None => 3,
        Some(Cause::SpecMismatch) => 4,
        Some(Cause::Flaky) => 5,
        Some(Cause::Infrastructure) => 6,
        Some(Cause::NoBug) => 7,
    }
}

fn in_words(cause: Cause) -> &'static str {
    match cause {
        Cause::ProductBug => "product bug",
        Cause::TestBug => "test bug",
        Cause::SpecMismatch => "specification mismatch",
        Cause::Infrastructure => "infrastructure",
        Cause::Flaky => "flaky",
        Cause::NoBug => "no bug",
        Cause::Mixed => "mixed",
        Cause::Unknown => "cause unknown",
    }
}

pub fn write(
    roots: &[Root<'_>],
    investigation: &Investigation,
    detail: Detail,
    out: &mut dyn Write,
) -> io::Result<()> {
    let in_full = match detail {
        Detail::Quiet => 0,
        Detail::Normal => MAX_IN_FULL,
        Detail::Verbose => roots.len(),
    };
    let most = if detail == Detail::Verbose {
        roots.len()
    } else {
        4 * MAX_IN_FULL
    };
    for (index, root) in roots.iter().enumerate().take(most) {
        root.write_headline(out)?;
        if index < in_full {
            root.write_body(detail, out)?;
        }
    }
    if roots.len() > most {
        writeln!(
            out,
            "... and {}: -v shows them all",
            count(roots.len() - most, "more cause")
        )?;
    }
    for skipped in &investigation.not_run {
        let text = format!(
            "the experiment `{}` gave no result: {}",
            skipped.phase, skipped.reason
        );
        writeln!(out, "{YELLOW}warning{YELLOW:#}: {}", printable(&text))?;
    }
    Ok(())
}

impl Root<'_> {
    /// "product bug, 39 tests, src/parse.rs:107 (a line that you changed), passes at HEAD"
    pub fn headline(&self) -> (&'static str, String) {
        let first = self.tests[0];
        let mut parts = vec![count(
            self.tests.len(),
            if first.test.is_some() {
                "test"
            } else {
                "failure"
            },
        )];
        parts.extend(match (first.changed_lines.first(), &first.location) {
            (Some(line), _) => Some(format!("{line} (a line that you changed)")),
            (None, location) => location.as_ref().map(ToString::to_string),
        });
        parts.extend(first.finding.clone());
        parts.extend(first.allowed.map(|allowance| allowed(allowance).to_owned()));
        (
            in_words(first.cause.unwrap_or(Cause::Unknown)),
            parts.join(", "),
        )
    }

    fn write_headline(&self, out: &mut dyn Write) -> io::Result<()> {
        let first = self.tests[0];
        let is_calm = first.allowed.is_some() || rank(first.cause) >= rank(Some(Cause::Flaky));
        let colour = if is_calm { YELLOW } else { RED };
        let (cause, rest) = self.headline();
        writeln!(
            out,
            "{colour}{cause}{colour:#}{BOLD}, {}{BOLD:#}",
            printable(&rest)
        )
    }

    fn write_body(&self, detail: Detail, out: &mut dyn Write) -> io::Result<()> {
        let first = self.tests[0];
        if let Some(command) = &first.rerun {
            note(out, "see it", command)?;
        }
        entry::write_location(first, out)?;
        entry::write_message(first, detail, out)?;
        note(out, "tests", &names(&self.tests, detail))?;
        if !self.cascade.is_empty() {
            note(
                out,
                "and then, on a poisoned lock",
                &names(&self.cascade, detail),
            )?;
        }
        let of_the_cause = first
            .evidence
            .iter()
            .enumerate()
            .filter(|(index, evidence)| {
                *index > 0
                    || first.overridden
                    || first.class.is_noise() && evidence.strength != Strength::Name
            });
        for (_, evidence) in of_the_cause {
            note(out, "why", &style::evidence(evidence))?;
        }
        entry::write_promises(first, out)?;
        if detail == Detail::Verbose {
            write_reasoning(first, out)?;
        }
        note(out, "help", &first.next_action)?;
        writeln!(out)
    }
}

pub fn allowed(allowance: Allowance) -> &'static str {
    match allowance {
        Allowance::Flaky => "allowed as flaky",
        Allowance::Preexisting => "allowed as preexisting",
        Allowance::Freeze => "allowed by its freeze",
        Allowance::Approved => "approved",
    }
}

/// What was ruled out, and where and with whom the cause lies.
pub fn write_reasoning(test: &TestAnalysis, out: &mut dyn Write) -> io::Result<()> {
    for other in &test.ruled_out {
        note(
            out,
            "ruled out",
            &format!("{}, since {}", other.cause, other.because),
        )?;
    }
    let lines: Vec<_> = test.changed_lines.iter().map(ToString::to_string).collect();
    let changed = (!lines.is_empty()).then(|| lines.join(", "));
    for (label, value) in [
        ("changed", &changed),
        ("layer", &test.root_cause_layer_name),
        ("owner", &test.owner),
    ] {
        value.iter().try_for_each(|value| note(out, label, value))?;
    }
    Ok(())
}

fn names(tests: &[&TestAnalysis], detail: Detail) -> String {
    let shown = if detail == Detail::Verbose || tests.len() <= MAX_NAMES + 1 {
        tests.len()
    } else {
        MAX_NAMES
    };
    let list = tests[..shown]
        .iter()
        .map(|test| clip(&test.name))
        .collect::<Vec<_>>()
        .join(", ");
    match tests.len() - shown {
        0 => list,
        more => format!("{list} and {more} more"),
    }
}
