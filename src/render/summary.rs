//! The summary for people: the failures, likely regressions first, and then the verdict.

use std::collections::HashSet;

use super::accept::Acceptance;
use super::diagnostic::{Diagnostic, write_output};
use super::fold::{Family, families};
use super::gather::gather;
use super::screen::{Detail, Lines, Screen};
use super::style::{BOLD, YELLOW, clip};
use super::{culprit, facts, flake, verdict};
use crate::model::{
    Cause, Culprit, DoctestName, Ending, Frame, Origin, PRELOADING_SYSTEMS, Report, TestAnalysis,
};
use crate::parse::Update;
use crate::text::escape::printable;

/// So many errors are each shown whole.
const FEW: usize = 8;
/// The lines that those share for each of their parts, and the least that one gets.
const SHARED_ROOM: usize = 120;
const MIN_ROOM: usize = 24;
/// Of more errors, only the first of each family is shown, with this much room.
const TIGHT_ROOM: usize = 10;
/// No more are begun after so many lines. Noise has its own, and never pushes out a regression.
const REGRESSION_LINES: usize = 100;
const NOISE_LINES: usize = 15;
const MAX_NAMES: usize = 4;
/// A command that names more tests than this fills the screen.
const MAX_ACCEPTED: usize = 50;

/// With ANSI styles.
pub fn summary(report: &Report, screen: Screen) -> String {
    let families = families(report);
    let errors: usize = families.iter().map(|it| it.errors.len()).sum();
    let is_crowded = errors > FEW && screen.detail != Detail::Verbose;
    let room = match screen.detail {
        Detail::Verbose => usize::MAX,
        _ if is_crowded => TIGHT_ROOM,
        _ => MIN_ROOM.max(SHARED_ROOM / errors.max(2)),
    };
    let mut page = Page {
        report,
        out: Lines::new(screen.width, room),
        is_verbose: screen.detail == Detail::Verbose,
        is_crowded,
        last_advice: None,
        snapshots: snapshots(&families),
        shown_culprits: Vec::new(),
    };
    if screen.detail != Detail::Quiet {
        let (regressions, noise): (Vec<_>, Vec<_>) =
            families.iter().partition(|it| !it.first().is_noise());
        let (flaky, noise): (Vec<_>, Vec<&Family<'_>>) = (noise.into_iter())
            .partition(|it: &&Family<'_>| it.first().cause == Some(Cause::Flaky));
        page.section(None, &regressions, REGRESSION_LINES);
        page.section(Some("Flaky"), &flaky, NOISE_LINES);
        page.section(Some("Likely noise"), &noise, NOISE_LINES);
        page.retried();
        page.uncaptured();
        page.accept();
        page.hangs();
    }
    verdict::write(report, &families, screen.detail, &mut page.out);
    page.out.text
}

struct Page<'a> {
    report: &'a Report,
    out: Lines,
    is_verbose: bool,
    is_crowded: bool,
    /// The same advice for one failure after another would bury what differs.
    last_advice: Option<&'a str>,
    /// The stale snapshots for which no command has been given yet, by library.
    snapshots: Vec<Vec<(Update, &'a TestAnalysis)>>,
    shown_culprits: Vec<&'a Culprit>,
}

impl<'a> Page<'a> {
    fn section(&mut self, title: Option<&str>, families: &[&Family<'a>], most_lines: usize) {
        if let Some(title) = title.filter(|_| !families.is_empty()) {
            self.rule(title);
        }
        let start = self.out.text.len();
        // Where not all fit, each different error is shown before any is shown again.
        let (mut families, mut seen) = (families.to_vec(), HashSet::new());
        let is_a_repeat =
            |it: &mut &Family<'a>| self.is_crowded && !seen.insert(&it.first().message);
        let repeats = Vec::from_iter(families.extract_if(.., is_a_repeat));
        for family in families.into_iter().chain(repeats) {
            if self.is_crowded && self.out.text[start..].lines().count() >= most_lines {
                break;
            }
            self.family(family);
        }
    }

    fn rule(&mut self, title: &str) {
        let (title, width) = (format!("── {title} "), self.out.width.unwrap_or(78).min(78));
        self.out.text += &format!("\n{YELLOW}{title:─<width$}{YELLOW:#}\n");
    }

    fn retried(&mut self) {
        let tests = &self.report.passed_on_retry;
        if !tests.is_empty() {
            self.rule("Passed on a retry");
        }
        for test in tests.iter().take(if self.is_verbose {
            usize::MAX
        } else {
            MAX_NAMES
        }) {
            let failure = Diagnostic {
                has_passed: true,
                ..Diagnostic::new(test)
            };
            self.out.text.push('\n');
            failure.write_error(&mut self.out);
            failure.write_printed(&mut self.out);
        }
    }

    /// What is known of its cause is said once, under the last error that is shown.
    fn family(&mut self, family: &Family<'a>) {
        let entries = match self.is_crowded {
            true => vec![family.tests().collect()],
            false => Vec::from_iter(
                family
                    .errors
                    .iter()
                    .flat_map(|tests| apart_by_output(tests)),
            ),
        };
        for (index, tests) in entries.iter().enumerate() {
            let (failure, is_last) = (Diagnostic::new(tests[0]), index + 1 == entries.len());
            let out = &mut self.out;
            out.text.push('\n');
            // Cargo has just printed a build's errors, and better than we could.
            let is_shown = self.report.run.origin == Origin::Run && !self.is_verbose;
            if is_shown && tests[0].ending == Ending::BuildError {
                failure.write_title("; see the error above", out);
            } else {
                failure.write_error(out);
                failure.write_printed(out);
            }
            let label = match self.is_crowded && family.errors.len() > 1 {
                true => "also",
                false => "same error",
            };
            write_names(label, &tests[1..], self.is_verbose, out);
            if is_last {
                write_names(
                    "then, on a poisoned lock",
                    &family.cascade,
                    self.is_verbose,
                    out,
                );
            }
            if is_last || tests[0].finding.is_none() || self.is_verbose {
                facts::write_cause(tests[0], self.is_verbose, out);
                self.shown_culprits.extend(&tests[0].culprit);
            } else {
                flake::write_stuck(&tests[0].stuck, None, out);
                if let Some(found) = &tests[0].culprit {
                    culprit::write_pointer(found, out);
                }
            }
            let mut others = tests[1..].to_vec();
            others.extend(family.cascade.iter().filter(|_| is_last));
            write_others_stuck(tests[0], &others, self.is_verbose, out);
            if let Some(advice) = facts::advice(tests[0])
                && is_last
                && self.last_advice != Some(advice)
                && (self.is_verbose || !facts::is_stock_advice(advice))
            {
                out.note("help", advice);
                self.last_advice = Some(advice);
            }
            let is_the_only = |stale: &Vec<(Update, &TestAnalysis)>| matches!(stale[..], [(_, only)] if only.id == tests[0].id);
            if let Some(library) = self.snapshots.iter().position(is_the_only)
                && let Some(acceptance) = failure.acceptance()
            {
                self.snapshots.remove(library);
                acceptance.write(out);
            }
            if let Some(command) = &tests[0].rerun {
                out.command("rerun", command);
            }
            if is_last {
                culprit::write_undo(self.report, tests[0], out);
            }
        }
    }

    /// One command for each library. A snapshot whose culprit found no room is left out of it.
    fn accept(&mut self) {
        for stale in &self.snapshots {
            let mut tests = Vec::from_iter(stale.iter().map(|&(_, test)| test));
            tests.retain(|test| {
                test.culprit
                    .iter()
                    .all(|it| self.shown_culprits.contains(&it))
            });
            let Some(first) = tests.first() else {
                continue;
            };
            let title = match tests.len() {
                1 => format!("the snapshot of {} differs", printable(&clip(&first.name))),
                number => format!("the snapshots of {number} tests differ"),
            };
            self.out.text += &format!("\n{BOLD}note{BOLD:#}: {title}\n");
            self.out.gutter = 2;
            let named = tests.len().min(MAX_ACCEPTED);
            let (update, _) = stale[0];
            let acceptance = Acceptance::new(update, &tests[..named]);
            acceptance.write(&mut self.out);
            let names_tests = matches!(update, Update::Variable(_)) && acceptance.command.is_some();
            if named < tests.len() && names_tests {
                self.out
                    .note("note", &format!("that names the first {named}"));
            }
        }
    }

    /// Says once what `--diagnose` would add.
    fn hangs(&mut self) {
        let report = self.report;
        let has_hung = |it: &TestAnalysis| {
            let is_in_a_binary = it
                .test
                .as_deref()
                .is_some_and(|it| DoctestName::parse(it).is_none());
            it.ending == Ending::TimedOut && is_in_a_binary
        };
        let system = report.machine.system.as_deref().unwrap_or_default();
        if report.investigation.is_none()
            && report.gate.is_none()
            && PRELOADING_SYSTEMS.contains(&system)
            && report.per_test_analysis.iter().any(has_hung)
        {
            let note = "--diagnose shows where the threads of a hung test are stuck";
            self.out.text += &format!("\n{BOLD}note{BOLD:#}: {note}\n");
        }
    }

    /// A child process, or a write straight to stderr, gets past libtest's capture.
    fn uncaptured(&mut self) {
        let suites = self
            .report
            .suites
            .iter()
            .filter(|it| !it.uncaptured.is_empty());
        for suite in suites.take(if self.is_crowded { 1 } else { usize::MAX }) {
            let name = printable(&suite.name);
            self.out.text += &format!(
                "\n{BOLD}note{BOLD:#}: some test of {name} printed this, and it was not captured\n"
            );
            (self.out.gutter, self.out.room) = (
                2,
                if self.is_verbose {
                    usize::MAX
                } else {
                    TIGHT_ROOM
                },
            );
            write_output("output", &suite.uncaptured, 0, &mut self.out);
        }
    }
}

fn snapshots<'a>(families: &[Family<'a>]) -> Vec<Vec<(Update, &'a TestAnalysis)>> {
    let tests = families.iter().flat_map(Family::tests);
    let stale = tests.filter_map(|test| Some((Diagnostic::update_of(test)?, test)));
    gather(stale, |&(update, _)| update)
}

/// A few tests with one error are shown apart if each printed something else.
fn apart_by_output<'a>(tests: &[&'a TestAnalysis]) -> Vec<Vec<&'a TestAnalysis>> {
    let printed = |test: &&TestAnalysis| {
        (tests.len() <= MAX_NAMES).then(|| Diagnostic::new(test).text.printed)
    };
    gather(tests.iter().copied(), printed)
}

/// Tests that are told together with `first` may each wait somewhere else.
fn write_others_stuck(
    first: &TestAnalysis,
    others: &[&TestAnalysis],
    is_verbose: bool,
    out: &mut Lines,
) {
    // Each test has its own outermost frames.
    fn innermost(test: &TestAnalysis) -> Vec<Option<&Frame>> {
        Vec::from_iter(test.stuck.iter().map(|thread| thread.frames.first()))
    }
    let mut shown = vec![innermost(first)];
    for test in others {
        let places = innermost(test);
        if places.is_empty() || shown.contains(&places) && !is_verbose {
            continue;
        }
        if shown.len() == MAX_NAMES && !is_verbose {
            return out.note("stuck", "more tests, in other places; -v shows them");
        }
        flake::write_stuck(&test.stuck, Some(&test.name), out);
        shown.push(places);
    }
}

fn write_names(label: &str, tests: &[&TestAnalysis], is_verbose: bool, out: &mut Lines) {
    let shown = if is_verbose || tests.len() <= MAX_NAMES {
        tests.len()
    } else {
        MAX_NAMES - 1
    };
    let names = Vec::from_iter(tests[..shown].iter().map(|test| clip(&test.name))).join(", ");
    match tests.len() - shown {
        _ if tests.is_empty() => {}
        0 => out.note(label, &names),
        more => out.note(label, &format!("{names} and {more} more")),
    }
}
