//! All that a report knows about one failure, with nothing cut.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::style::{BOLD, note, quote, time_to_the_second};
use super::{causes, entry};
use crate::model::{Origin, Report, TestAnalysis};
use crate::text::escape::printable;

const MAX_LINKED_NAMES: usize = 20;

/// Writes one failure of the report, with ANSI styles. `log` holds the run's whole output.
pub fn write_failure(
    report: &Report,
    test: &TestAnalysis,
    log: &Path,
    out: &mut dyn Write,
) -> io::Result<()> {
    let out = &mut BufWriter::new(out);
    entry::write_title(test, out)?;
    writeln!(out)?;
    entry::write_location(test, out)?;
    test.message.lines().try_for_each(|line| quote(out, line))?;
    if let Some(cause) = test.cause {
        let parts = [
            Some(cause.as_str()),
            test.finding.as_deref(),
            test.allowed.map(causes::allowed),
        ];
        note(
            out,
            "cause",
            &parts.into_iter().flatten().collect::<Vec<_>>().join(", "),
        )?;
    }
    entry::write_notes(&[test], true, out)?;
    causes::write_reasoning(test, out)?;
    write_group(report, test, out)?;

    if test.output.trim().is_empty() {
        writeln!(
            out,
            "\n{BOLD}Output{BOLD:#}: none was kept for this failure"
        )?;
    } else {
        writeln!(out, "\n{BOLD}Output{BOLD:#}")?;
        test.output.lines().try_for_each(|line| quote(out, line))?;
    }

    writeln!(out, "\n{BOLD}Record{BOLD:#}")?;
    note(out, "id", &test.id)?;
    write_run(report, out)?;
    note(out, "whole output", &log.display().to_string())?;
    out.flush()
}

fn write_group(report: &Report, test: &TestAnalysis, out: &mut dyn Write) -> io::Result<()> {
    let Some(group) = report.groups.iter().find(|group| group.id == test.group) else {
        return Ok(());
    };
    let link = match &group.link {
        Some(link) => format!("{} failures share {link}", group.tests.len()),
        None => "no other failure is linked to this one".to_owned(),
    };
    let text = format!("{}: {link}", group.id);
    writeln!(out, "\n{BOLD}Group{BOLD:#} {}", printable(&text))?;
    let mut others = group.tests.iter().filter(|name| **name != test.name);
    for name in others.by_ref().take(MAX_LINKED_NAMES) {
        writeln!(out, "   - {}", printable(name))?;
    }
    match others.count() {
        0 => Ok(()),
        more => writeln!(out, "   and {more} more"),
    }
}

fn write_run(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let run = &report.run;
    let id = run.id.as_deref().unwrap_or("not stored");
    let ending = if run.complete { "" } else { ", incomplete" };
    let started = time_to_the_second(run.started);
    note(out, "run", &format!("{id}, started {started}{ending}"))?;
    if !run.arguments.is_empty() {
        let label = match run.origin {
            Origin::Run => "arguments",
            Origin::Log => "read from",
        };
        note(out, label, &run.arguments.join(" "))?;
    }
    let machine = &report.machine;
    for (label, value) in [
        ("toolchain", &machine.toolchain),
        ("system", &machine.system),
    ] {
        if let Some(value) = value {
            note(out, label, value)?;
        }
    }
    (run.warnings.iter()).try_for_each(|warning| note(out, "warning", warning))
}
