//! Draws one entry of the summary, in the manner of a rustc diagnostic.

use std::collections::HashSet;
use std::io::{self, Write};

use super::fold::Entry;
use super::style::{self, BOLD, DIM, GUTTER, clip, note, quote};
use super::{Detail, facts};
use crate::model::{Class, Ending, TestAnalysis};
use crate::text::count;
use crate::text::escape::printable;

const MAX_NAMES: usize = 3;
const MAX_MESSAGE_LINES: usize = 12;
const MAX_NOISE_LINES: usize = 5;
const MAX_OTHER_ERRORS: usize = 2;

const EXPECTED_MEANS: &str = "a real failure, in a test that expects bad input to be refused";
const NAME_ALONE: &str = "the class rests on the name alone, so read the error yourself";

/// The class, the first name and the place, on one line.
pub fn write_line(entry: &Entry<'_>, out: &mut dyn Write) -> io::Result<()> {
    write_title(entry.first, out)?;
    if entry.tests.len() > 1 {
        write!(out, " and {} more", entry.tests.len() - 1)?;
    }
    if let Some(location) = &entry.first.location {
        write!(out, " at {}", printable(&clip(&location.to_string())))?;
    }
    if entry.first.class == Class::ExpectedFailure {
        write!(out, ", a real failure in a test of refusal")?;
    }
    if entry.first.rests_on_name() {
        write!(out, " {DIM}(by its name alone){DIM:#}")?;
    }
    writeln!(out)
}

/// The first line of the error, if there is one.
pub fn write_headline(test: &TestAnalysis, out: &mut dyn Write) -> io::Result<()> {
    test.headline()
        .map_or(Ok(()), |line| quote(out, &clip(line)))
}

pub fn write(
    entry: &Entry<'_>,
    detail: Detail,
    advise: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    let first = entry.first;
    write_title(first, out)?;
    writeln!(out)?;
    write_other_names(entry, detail, out)?;
    write_location(first, out)?;
    write_message(first, detail, out)?;
    if entry.groups > 1 {
        write_other_errors(entry, out)?;
    }
    write_notes(&entry.tests, advise, out)
}

/// Leaves the line open.
pub fn write_title(test: &TestAnalysis, out: &mut dyn Write) -> io::Result<()> {
    let (class, colour) = (test.class, style::of_class(test.class));
    let name = clip(&test.name);
    if test.ending == Ending::Rejected {
        let verdict = if test.allowed.is_some() {
            "approved"
        } else {
            "rejected"
        };
        return write!(
            out,
            "{colour}{verdict}{colour:#}{BOLD}: {}{BOLD:#}",
            printable(&name)
        );
    }
    write!(
        out,
        "{colour}{class}{colour:#}{BOLD}: {}{BOLD:#}",
        printable(&name)
    )?;
    match style::ending(test.ending) {
        Some(ending) => write!(out, " ({ending})"),
        None => Ok(()),
    }
}

pub fn write_location(test: &TestAnalysis, out: &mut dyn Write) -> io::Result<()> {
    let Some(location) = &test.location else {
        return Ok(());
    };
    let site = location.with_column();
    writeln!(out, "  {GUTTER}-->{GUTTER:#} {}", printable(&site))
}

/// The evidence, the advice and the command, told for the first of `tests`.
pub fn write_notes(tests: &[&TestAnalysis], advise: bool, out: &mut dyn Write) -> io::Result<()> {
    let Some(first) = tests.first() else {
        return Ok(());
    };
    if first.class == Class::ExpectedFailure {
        note(out, "means", EXPECTED_MEANS)?;
    }
    for evidence in &first.evidence {
        note(out, "why", &style::evidence(evidence))?;
    }
    match tests.iter().filter(|test| test.rests_on_name()).count() {
        0 => {}
        all if all == tests.len() => note(out, "note", NAME_ALONE)?,
        some => {
            let text = format!("for {some} of these, {NAME_ALONE}");
            note(out, "note", &text)?;
        }
    }
    write_promises(first, out)?;
    if advise && !first.next_action.is_empty() {
        note(out, "help", &first.next_action)?;
    }
    match &first.rerun {
        Some(command) => note(out, "rerun", command),
        None => Ok(()),
    }
}

pub fn write_promises(test: &TestAnalysis, out: &mut dyn Write) -> io::Result<()> {
    facts::promises(test).try_for_each(|(label, text)| note(out, label, &text))
}

/// Lists the names under the first, the last line counting the rest.
fn write_other_names(entry: &Entry<'_>, detail: Detail, out: &mut dyn Write) -> io::Result<()> {
    let total = entry.tests.len();
    let shown = match detail {
        Detail::Verbose => total,
        _ if total <= MAX_NAMES + 1 => total,
        _ => MAX_NAMES,
    };
    let width = entry.first.class.as_str().len() + 1;
    for test in entry.tests.iter().take(shown).skip(1) {
        let name = clip(&test.name);
        writeln!(out, "{:>width$} {BOLD}{}{BOLD:#}", "and", printable(&name))?;
    }
    if shown < total {
        writeln!(out, "{:>width$} {} more", "and", total - shown)?;
    }
    Ok(())
}

pub fn write_message(test: &TestAnalysis, detail: Detail, out: &mut dyn Write) -> io::Result<()> {
    // Without an error, what the test printed is all that there is to go on.
    let has_error = !test.message.trim().is_empty();
    let text = if has_error {
        &test.message
    } else {
        &test.output
    };
    let lines = || text.trim_end().lines().skip_while(|l| l.trim().is_empty());
    if detail == Detail::Verbose {
        return lines().try_for_each(|line| quote(out, line));
    }
    let most = if test.class.is_noise() {
        MAX_NOISE_LINES
    } else {
        MAX_MESSAGE_LINES
    };
    let total = lines().count();
    // The mark for a cut takes a line itself, so one line alone is never cut.
    let cut = if total > most + 1 { total - most } else { 0 };
    // An error says the most at its start, and output at its end.
    let head = if has_error { most - most / 4 } else { 0 };
    for (index, line) in lines().enumerate() {
        if !(head..head + cut).contains(&index) {
            quote(out, &clip(line))?;
        } else if index == head {
            let more = count(cut, "more line");
            writeln!(out, "  {GUTTER}...{GUTTER:#} {DIM}{more}{DIM:#}")?;
        }
    }
    Ok(())
}

/// Says that a folded entry holds more than the one error that it shows.
fn write_other_errors(entry: &Entry<'_>, out: &mut dyn Write) -> io::Result<()> {
    let text = format!(
        "{} failed here, in {} groups; the first error is shown",
        count(entry.tests.len(), "test"),
        entry.groups
    );
    note(out, "note", &text)?;
    let mut seen = HashSet::new();
    let headlines = (entry.tests.iter())
        .map(|test| test.headline().unwrap_or_default())
        // Errors that differ in more than a number are the ones worth a line.
        .filter(|line| seen.insert(line.replace(|c: char| c.is_ascii_digit(), "")));
    for headline in headlines.skip(1).take(MAX_OTHER_ERRORS) {
        note(out, "also", &clip(headline))?;
    }
    Ok(())
}
