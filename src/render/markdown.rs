//! The report in GitHub's Markdown, for a step summary or a comment on a pull request.

use std::io::{self, Write};

use super::diagnostic::Diagnostic;
use super::style::{clip, time_to_the_second};
use super::{culprit, facts, narrowing, verdict};
use crate::model::{Origin, Report, Summary, TestAnalysis};
use crate::text::escape::{code_fence, printable};
use crate::text::{count, shorten};

// Together with the heading, these stay below the 65,536 characters of a comment.
const WARNING_BYTES: usize = 4_000;
const TABLE_BYTES: usize = 36_000;
const DETAIL_BYTES: usize = 20_000;

const ROOM: usize = 24;
const MAX_SPEC_IDS: usize = 8;
const LONGEST_ERROR: usize = 80;
const LONGEST_SENTENCE: usize = 600;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "## Test results: {}\n", verdict::verdict(report).1)?;
    if !report.run.complete {
        writeln!(out, "> **{}**\n", facts::INCOMPLETE)?;
    }
    write_counts(report, out)?;
    let warnings = report.run.warnings.iter();
    let warnings = warnings.map(|warning| format!("\n> **Warning:** {}\n", prose(warning)));
    write_within(WARNING_BYTES, warnings, "more warning", out)?;

    let tests = super::fold::by_urgency(report);
    if tests.is_empty() {
        return Ok(());
    }
    let has_links = tests.iter().any(|test| !test.spec.is_empty());
    let (title, rule) = if has_links {
        (" Spec ID |", "---|")
    } else {
        ("", "")
    };
    writeln!(
        out,
        "\n| Test |{title} Classification | Error | Recommended Action |\n|---|{rule}---|---|---|"
    )?;
    let rows = tests.iter().map(|test| row(test, has_links));
    write_within(TABLE_BYTES, rows, "more failure", out)?;
    let details = tests.iter().copied().map(details);
    write_within(DETAIL_BYTES, details, "more message", out)
}

fn write_counts(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let (run, summary) = (&report.run, &report.summary);
    let time = time_to_the_second(run.started);
    match run.origin {
        Origin::Run => writeln!(out, "- **Run:** {time}, {:.2}s", run.duration_seconds)?,
        Origin::Log => writeln!(out, "- **Log read:** {time}")?,
    }
    if let Some(text) = narrowing::describe(report) {
        writeln!(out, "- **Ran:** {}", prose(&text))?;
    }
    writeln!(out, "- **Total:** {}", summary.total)?;
    writeln!(out, "- **Passed:** {}", passed(summary, run.complete))?;
    writeln!(out, "- **Failed:** {}", summary.failed)?;
    let tests = report.per_test_analysis.iter();
    let allowed = tests.filter(|test| test.allowed.is_some()).count();
    if allowed > 0 {
        writeln!(out, "- **Failed, but allowed:** {allowed}")?;
    }
    if summary.ignored > 0 {
        writeln!(out, "- **Ignored:** {}", summary.ignored)?;
    }
    let investigation = report.investigation.iter();
    for base in investigation.flat_map(|it| it.base.iter().chain(&it.earlier_base)) {
        writeln!(
            out,
            "- **Base:** {} ({})",
            name(&base.name),
            name(base.short_commit())
        )?;
    }
    Ok(())
}

fn passed(summary: &Summary, complete: bool) -> String {
    let passed = summary.passed;
    // Rounded down, so that one failure in thousands is not 100%.
    match (u128::from(passed) * 1000).checked_div(summary.total.into()) {
        _ if !complete => format!("{passed} so far"),
        Some(share) => format!("{passed} ({}.{}%)", share / 10, share % 10),
        None => passed.to_string(),
    }
}

/// Writes as many of the first pieces as fit, and counts the rest.
fn write_within(
    mut room: usize,
    pieces: impl ExactSizeIterator<Item = String>,
    noun: &str,
    out: &mut dyn Write,
) -> io::Result<()> {
    let total = pieces.len();
    for (written, piece) in pieces.enumerate() {
        let Some(left) = room.checked_sub(piece.len()) else {
            let rest = count(total - written, noun);
            return writeln!(out, "\n*And {rest}: see the full report.*");
        };
        room = left;
        out.write_all(piece.as_bytes())?;
    }
    Ok(())
}

fn row(test: &TestAnalysis, has_links: bool) -> String {
    let mut ids: Vec<_> = (test.spec.iter().take(MAX_SPEC_IDS))
        .map(|link| name(&link.id))
        .collect();
    if test.spec.len() > MAX_SPEC_IDS {
        ids.push("…".to_owned());
    }
    let failure = Diagnostic::new(test);
    let error = shorten(&failure.headline(), LONGEST_ERROR);
    // How to accept a result that has a culprit is in the details, under the culprit's lines.
    let action = test.culprit.as_ref().map(|it| {
        let place = it
            .hunks
            .first()
            .map(|it| format!(" at `{}`", culprit::place(it)));
        format!("Broken{} by {}", place.unwrap_or_default(), it.origin())
    });
    let update = failure.acceptance().and_then(|it| match it.command {
        Some(command) => Some(format!("`{command}`")),
        None => it.advice,
    });
    let action = action.or(update.map(|it| format!("To accept the new result: {it}")));
    let action = action.or(facts::advice(test).map(str::to_owned));
    let cells = [
        Some(name(&test.name)),
        has_links.then(|| ids.join(", ")),
        Some(facts::classification(test)),
        Some(if error.is_empty() {
            error
        } else {
            name(&error)
        }),
        Some(action.map_or_else(
            || test.rerun.as_deref().map(name).unwrap_or_default(),
            |it| prose(&it),
        )),
    ];
    // A table is split into cells before code spans are read.
    let cells = Vec::from_iter(
        cells
            .into_iter()
            .flatten()
            .map(|cell| cell.replace('|', r"\|")),
    );
    format!("| {} |\n", cells.join(" | "))
}

fn details(test: &TestAnalysis) -> String {
    let text = shorten(&Diagnostic::new(test).plain(ROOM), DETAIL_BYTES / 5);
    let fence = code_fence(&text, 3);
    let title = quick_xml::escape::escape(printable(&clip(&test.name))).into_owned();
    format!(
        "\n<details><summary><code>{title}</code></summary>\n\n\
         {fence}text\n{text}\n{fence}\n\n</details>\n"
    )
}

fn name(text: &str) -> String {
    code(&printable(&clip(text)))
}

pub(super) fn code(text: &str) -> String {
    let fence = code_fence(text, 1);
    let needs_padding = text.is_empty() || text.starts_with(['`', ' ']) || text.ends_with('`');
    let pad = if needs_padding { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// A sentence, in which the only markup is what it quotes in backticks.
pub(super) fn prose(text: &str) -> String {
    let text = printable(&shorten(text, LONGEST_SENTENCE)).into_owned();
    let parts: Vec<_> = text.split('`').collect();
    if parts.len() % 2 == 0 || text.contains("``") {
        return plain(&text);
    }
    let styles = [plain, code].into_iter().cycle();
    styles.zip(parts).map(|(style, part)| style(part)).collect()
}

fn plain(text: &str) -> String {
    let words = text.split(' ').map(|word| {
        // No backslash keeps GitHub from making a link or a mention of these.
        if word.contains(['@', '#']) || word.contains("://") || word.contains("www.") {
            return code(word);
        }
        let mut escaped = String::new();
        for c in word.chars() {
            if r"\`*_[]<>&~$".contains(c) {
                escaped.push('\\');
            }
            escaped.push(c);
        }
        escaped
    });
    words.collect::<Vec<_>>().join(" ")
}
