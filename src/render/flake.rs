//! Why a test is flaky, and where a hung one waits.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::diagnostic::{Code, WIDEST_SOURCE, write_output};
use super::screen::Lines;
use super::style::clip;
use crate::model::{FlakeReport, FlakeSeries, FlakeVerdict, Flakiness, Location, StuckThread};
use crate::text::count;
use crate::text::escape::printable;

const ROOM: usize = 40;

/// The answer of `why-flaky`.
pub fn answer(report: &FlakeReport, width: Option<usize>) -> String {
    let (mut out, flakiness) = (Lines::new(width, ROOM), &report.flakiness);
    let (level, code, title) = title(report);
    let title = format!("{} {title}", printable(&clip(&report.test)));
    let mut group = Group::with_title(level.primary_title(title).id(code));
    let marks = [
        (&flakiness.location, "a wait here makes it fail"),
        (&report.failed_at, "it fails here"),
    ];
    let mut last_line = 0;
    for (place, label) in marks {
        if let Some((snippet, line)) = place
            .as_ref()
            .and_then(|place| snippet(report, place, label))
        {
            group = group.element(snippet);
            last_line = last_line.max(line);
        }
    }
    out.gutter = last_line.to_string().len();
    out.text += &Renderer::styled()
        .term_width(out.width.unwrap_or(WIDEST_SOURCE))
        .render(&[group]);
    out.text.push('\n');
    if let (Some(place), true) = (&report.failed_at, report.excerpts.is_empty()) {
        out.note("at", &place.with_column());
    }
    if report.output.is_empty() {
        write_output(
            "error",
            report.message.as_deref().unwrap_or_default(),
            3,
            &mut out,
        );
    } else {
        write_output("output", report.output.trim(), 1, &mut out);
    }
    write_stuck(&report.stuck, None, &mut out);
    write_search(flakiness, true, &mut out);
    if let Some(advice) = advice(report) {
        out.note("help", advice);
    }
    write_command(flakiness, &mut out);
    out.text
}

fn title(report: &FlakeReport) -> (Level<'static>, &'static str, String) {
    let flakiness = &report.flakiness;
    let runs = count(flakiness.runs, "run");
    let (level, code, title) = match (report.verdict, flakiness.source) {
        (FlakeVerdict::Flaky, Some(source)) => (
            Level::ERROR,
            "flaky",
            format!("depends on {}", source.in_words()),
        ),
        (FlakeVerdict::Flaky, None) => (
            Level::ERROR,
            "flaky",
            "is flaky, and unexplained".to_owned(),
        ),
        (FlakeVerdict::AlwaysFails, _) if report.has_always_hung => {
            (Level::ERROR, "steady", format!("hung in each of {runs}"))
        }
        (FlakeVerdict::AlwaysFails, _) => {
            (Level::ERROR, "steady", format!("failed in each of {runs}"))
        }
        (FlakeVerdict::NeverFailed, _) => {
            (Level::NOTE, "passed", format!("never failed in {runs}"))
        }
        (FlakeVerdict::Reproduced, _) => (Level::ERROR, "replay", "failed".to_owned()),
        (FlakeVerdict::NotReproduced, _) => (Level::NOTE, "replay", "did not fail".to_owned()),
        (FlakeVerdict::Fixed, _) => (
            Level::NOTE,
            "verify",
            "no longer fails in that way".to_owned(),
        ),
        (FlakeVerdict::StillFails, _) => {
            (Level::ERROR, "verify", "still fails in that way".to_owned())
        }
        (FlakeVerdict::Unclear, _) => (
            Level::WARNING,
            "verify",
            "is not shown to be fixed".to_owned(),
        ),
        (FlakeVerdict::FailsOtherwise, _) => (
            Level::ERROR,
            "verify",
            "now fails in another way".to_owned(),
        ),
    };
    (level, code, title)
}

fn advice(report: &FlakeReport) -> Option<&'static str> {
    Some(match (report.verdict, report.flakiness.source) {
        (FlakeVerdict::Flaky, Some(source)) => source.advice(),
        (FlakeVerdict::Flaky, None) if report.flakiness.command.is_none() => {
            "Look for what no lever reaches: a race inside a dependency, a service, a leftover file. --repeat tells whether a fix helps."
        }
        (FlakeVerdict::NeverFailed, _) if report.message.is_none() => {
            "If it fails on another machine, give that run's output with --log FILE."
        }
        (FlakeVerdict::AlwaysFails, _) if report.has_always_hung => {
            "So few runs cannot tell always from often; --repeat with a short --timeout can. --diagnose looks for what broke it."
        }
        (FlakeVerdict::AlwaysFails, _) => {
            "It is not flaky here. --diagnose looks for what broke it."
        }
        (FlakeVerdict::NotReproduced, _) => "If you have fixed it, --verify tries harder.",
        (FlakeVerdict::Unclear, _) => "Run why-flaky again without --verify.",
        _ => return None,
    })
}

/// The code at a place, and the number of its last line.
fn snippet<'a>(
    report: &FlakeReport,
    place: &Location,
    label: &'a str,
) -> Option<(Snippet<'a, annotate_snippets::Annotation<'a>>, usize)> {
    let is_a_panic = report.failed_at.as_ref() == Some(place);
    let mut excerpts = report
        .excerpts
        .iter()
        .filter(|excerpt| excerpt.file == place.file);
    let (excerpt, code) =
        excerpts.find_map(|excerpt| Some((excerpt, Code::at(excerpt, place, is_a_panic)?)))?;
    let last_line = excerpt.line as usize + code.text.lines().count().max(1) - 1;
    let snippet = Snippet::source(code.text)
        .line_start(excerpt.line as usize)
        .fold(false);
    let snippet = snippet.path(printable(&excerpt.file).into_owned());
    Some((
        snippet.annotation(AnnotationKind::Primary.span(code.at).label(label)),
        last_line,
    ))
}

/// What a report says of a flaky test. If it `is_thorough`, with the runs and what was tried in vain.
pub fn write(flakiness: &Flakiness, is_thorough: bool, out: &mut Lines) {
    if flakiness.trigger.is_some() || is_thorough {
        write_search(flakiness, is_thorough, out);
    }
    write_command(flakiness, out);
}

fn write_search(flakiness: &Flakiness, is_thorough: bool, out: &mut Lines) {
    if let Some(trigger) = &flakiness.trigger {
        out.note(
            if flakiness.source.is_some() {
                "source"
            } else {
                "reproducer"
            },
            trigger,
        );
    }
    let tally = |series: &FlakeSeries| format!("fails {} of {}", series.failed, series.runs);
    if is_thorough {
        for series in &flakiness.series {
            out.note(&printable(&series.condition), &tally(series));
        }
    }
    for note in &flakiness.notes {
        out.note("note", note);
    }
}

fn write_command(flakiness: &Flakiness, out: &mut Lines) {
    if let Some(command) = &flakiness.command {
        out.command("make it fail", command);
        out.note("after a fix", "the same with --verify in place of --replay");
    }
}

/// `test` is whose they are, if that is not the one in the title above.
pub fn write_stuck(threads: &[StuckThread], test: Option<&str>, out: &mut Lines) {
    for thread in threads {
        let mut who = match (thread.is_the_tests, thread.count) {
            (true, _) => "the test's thread".to_owned(),
            (false, 1) => "another thread".to_owned(),
            (false, many) => format!("{many} other threads"),
        };
        who += match thread.awaits {
            true => ", at an `await` that no stack shows; the executor was called from",
            false => ", in",
        };
        match test {
            Some(test) => out.note("stuck", &format!("{}: {who}", clip(test))),
            None => out.note("stuck", &who),
        }
        for frame in &thread.frames {
            let place = frame
                .location
                .as_ref()
                .map(Location::with_column)
                .unwrap_or_default();
            out.indented(&printable(&format!("{} at {place}", clip(&frame.function))));
        }
    }
}
