//! All that a report knows about one failure, with nothing cut.

use std::path::Path;

use super::diagnostic::Diagnostic;
use super::screen::Lines;
use super::style::{BOLD, time_to_the_second};
use super::{culprit, facts};
use crate::model::{Origin, Report, TestAnalysis};
use crate::text::escape::printable;

const MAX_LINKED_NAMES: usize = 20;

/// One failure of the report, with ANSI styles. `log` holds the run's whole output.
pub fn explanation(
    report: &Report,
    test: &TestAnalysis,
    log: &Path,
    width: Option<usize>,
) -> String {
    let (failure, mut out) = (Diagnostic::new(test), Lines::new(width, usize::MAX));
    failure.write_error(&mut out);
    facts::write_cause(test, true, &mut out);
    failure.write_next_steps(&mut out);
    culprit::write_undo(report, test, &mut out);
    write_group(report, test, &mut out);
    out.gutter = 2;
    if !test.output.trim().is_empty() {
        out.text += &format!("\n{BOLD}Output{BOLD:#}\n");
        test.output
            .lines()
            .for_each(|line| out.quote(&printable(line)));
    }
    out.text += &format!("\n{BOLD}Record{BOLD:#}\n");
    out.note("id", &test.id);
    write_run(report, &mut out);
    out.command("whole output", &log.display().to_string());
    out.text
}

fn write_group(report: &Report, test: &TestAnalysis, out: &mut Lines) {
    let group = report.groups.iter().find(|group| group.id == test.group);
    let Some((group, link)) = group.and_then(|it| Some((it, it.link.as_ref()?))) else {
        return;
    };
    let text = format!("{}: {} failures share {link}", group.id, group.tests.len());
    out.text += &format!("\n{BOLD}Group{BOLD:#} {}\n", printable(&text));
    let mut others = group.tests.iter().filter(|name| **name != test.name);
    for name in others.by_ref().take(MAX_LINKED_NAMES) {
        out.text += &format!("   - {}\n", printable(name));
    }
    if let more @ 1.. = others.count() {
        out.text += &format!("   and {more} more\n");
    }
}

fn write_run(report: &Report, out: &mut Lines) {
    let run = &report.run;
    let id = run.id.as_deref().unwrap_or("not stored");
    let ending = if run.complete { "" } else { ", incomplete" };
    let started = time_to_the_second(run.started);
    out.note("run", &format!("{id}, started {started}{ending}"));
    if !run.arguments.is_empty() {
        let label = match run.origin {
            Origin::Run => "arguments",
            Origin::Log => "read from",
        };
        out.note(label, &run.arguments.join(" "));
    }
    let machine = &report.machine;
    for (label, value) in [
        ("toolchain", &machine.toolchain),
        ("system", &machine.system),
    ] {
        if let Some(value) = value {
            out.note(label, value);
        }
    }
    (run.warnings.iter()).for_each(|warning| out.note("warning", warning));
}
