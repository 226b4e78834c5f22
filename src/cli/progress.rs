//! Shows a run while it lasts: one live line on a terminal, plain lines anywhere else.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::io::IsTerminal;
use std::time::Duration;

use anstyle::Style;
use indicatif::{ProgressBar, ProgressStyle};

use super::console;
use crate::model::SuiteRun;
use crate::render::Detail;
use crate::render::style::{GREEN, RED, YELLOW};
use crate::runner::{Event, Reporter};
use crate::text::escape::printable;

/// More would push the summary off the screen, and a count follows anyway.
const MAX_NAMED_FAILURES: usize = 20;
/// Without a live line, only about so many rounds are announced.
const MAX_ANNOUNCED_ROUNDS: u32 = 10;

/// The default has no live line, for a command that runs no test.
#[derive(Default)]
pub struct Progress {
    live_line: Option<ProgressBar>,
    detail: Detail,
    shows_output: bool,
    /// The suite or the experiment that is running, safe to show.
    running: RefCell<String>,
    /// What an experiment prints is shown only with `-v`.
    in_experiment: Cell<bool>,
    /// The round of `--repeat` that is running, and how many there are to be.
    round: Cell<Option<(u32, u32)>>,
    /// The failures that have been named. A suite that dies may report one twice.
    named: RefCell<HashSet<String>>,
    /// What has been said of slow tests.
    slow: RefCell<HashSet<String>>,
}

impl Progress {
    /// A live line would get in the way of the tests' own output, if that is shown.
    pub fn new(detail: Detail, shows_output: bool) -> Self {
        let is_live = detail == Detail::Normal
            && !shows_output
            && std::io::stderr().is_terminal()
            && std::env::var_os("CI").is_none()
            && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        let live_line = is_live.then(|| {
            let style = ProgressStyle::with_template("{prefix:>12} [{elapsed:>3}] {wide_msg}");
            let line = ProgressBar::new_spinner()
                .with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()))
                .with_prefix("Building");
            line.enable_steady_tick(Duration::from_millis(250));
            line
        });
        Self {
            live_line,
            detail,
            shows_output,
            running: RefCell::default(),
            in_experiment: false.into(),
            round: Cell::default(),
            named: RefCell::default(),
            slow: RefCell::default(),
        }
    }

    fn above_live_line(&self, print: impl FnOnce()) {
        match &self.live_line {
            Some(live_line) => live_line.suspend(print),
            None => print(),
        }
    }

    /// Prints a line that is already safe to show.
    fn print(&self, line: &str) {
        self.above_live_line(|| console::say(format!("{line}\n").as_bytes()));
    }

    fn begin(&self, verb: &'static str, what: &str) {
        self.running.replace(printable(what).into_owned());
        self.doing(verb, &self.running.borrow());
    }

    fn round_begins(&self, number: u32, times: u32) {
        self.round.set(Some((number, times)));
        let is_due = number.is_multiple_of(times.div_ceil(MAX_ANNOUNCED_ROUNDS)) || number == times;
        // The first may not get past its build.
        if number > 1 && self.live_line.is_none() && (is_due || !self.is_repeating()) {
            self.status(GREEN, "Round", &format!("{number} of {times}"));
        }
    }

    /// Whether this is a later round, whose lines would only repeat the first's.
    fn is_repeating(&self) -> bool {
        let shows_all = self.detail == Detail::Verbose || self.shows_output;
        !shows_all && self.round.get().is_some_and(|(number, _)| number > 1)
    }

    fn show_live(&self, live_line: &ProgressBar, what: &str) {
        live_line.set_message(match self.round.get() {
            Some((number, times)) => format!("round {number} of {times}: {what}"),
            None => what.to_owned(),
        });
    }

    fn suite_finished(&self, run: &SuiteRun) {
        let (passed, failed) = (run.counts.passed, run.failures().count());
        let (suite, took) = (printable(&run.suite), run.duration.as_secs_f64());
        let passes = format!("{passed} passed in {took:.2}s");
        if failed > 0 {
            self.status(
                RED,
                "Finished",
                &format!("{suite}: {failed} failed, {passes}"),
            );
        } else if passed > 0 && self.live_line.is_some() && !crate::process::interrupted() {
            self.status(GREEN, "Passed", &format!("{suite}: {passes}"));
        }
    }

    fn doing(&self, verb: &'static str, what: &str) {
        match &self.live_line {
            Some(live_line) => {
                live_line.set_prefix(verb);
                self.show_live(live_line, what);
            }
            None if self.is_repeating() => {}
            None => self.status(GREEN, verb, what),
        }
    }

    fn status(&self, style: Style, verb: &str, what: &str) {
        if self.detail != Detail::Quiet {
            self.print(&format!("{style}{verb:>12}{style:#} {what}"));
        }
    }
}

impl Reporter for Progress {
    fn report(&self, event: Event<'_>) {
        let (is_verbose, in_run) = (self.detail == Detail::Verbose, !self.in_experiment.get());
        match (event, &self.live_line) {
            (Event::BuildLine(line), _) if in_run || is_verbose => {
                // Cargo's colours survive unless the line has to be changed.
                let plain = anstream::adapter::strip_str(line).to_string();
                let shown = printable(&plain);
                self.print(if shown == plain { line } else { &shown });
            }
            (Event::TestLine(line), _) if in_run && self.shows_output || is_verbose => {
                self.print(&printable(line));
            }
            (Event::Round(number, times), _) => self.round_begins(number, times),
            (Event::SuitesRunning(suites), Some(_)) => self.begin("Running", &suites.join(", ")),
            (Event::SuiteStarted(suite), _) if in_run => self.begin("Running", suite),
            (Event::Progress { results, failed }, Some(live_line)) => {
                let failed = (failed > 0).then(|| format!(", {failed} failed"));
                let (running, failed) = (self.running.borrow(), failed.unwrap_or_default());
                self.show_live(live_line, &format!("{running}: {results} done{failed}"));
            }
            (Event::TestFailed(test), _) if in_run && !self.shows_output && !is_verbose => {
                let mut named = self.named.borrow_mut();
                let key = format!("{} {test}", self.running.borrow());
                if named.len() < MAX_NAMED_FAILURES && named.insert(key) {
                    self.status(RED, "Failed", &printable(test));
                }
            }
            (Event::TestIsSlow(test, time), _) => {
                let what = format!("{} has run for {}s", printable(test), time.as_secs());
                let is_news = self.slow.borrow_mut().insert(what.clone());
                if is_news || !self.is_repeating() {
                    self.status(YELLOW, "Slow", &what);
                }
            }
            (Event::Retrying(what), _) if in_run => {
                let what = format!("{}: {}", self.running.borrow(), printable(what));
                self.doing("Retrying", &what);
            }
            (Event::SuiteFinished(run), _) if in_run && !self.is_repeating() => {
                self.suite_finished(run)
            }
            (Event::Experiment(description), _) => {
                self.in_experiment.set(true);
                self.round.set(None);
                self.begin("Trying", description);
            }
            (Event::FirstCopy(folder), _) => {
                let folder = printable(&folder.to_string_lossy()).into_owned();
                let what = format!("the workspace to {folder}; `clean-cache` removes the copies");
                self.status(GREEN, "Copying", &what);
            }
            (Event::Borrowing, _) => {
                let what = "the working tree once, so that the copy can reuse its dependencies";
                self.status(GREEN, "Building", what);
            }
            (Event::Searching(test, cause), _) => {
                let cause = cause.map(|it| format!(", a {}", crate::render::cause_in_words(it)));
                let what = format!(
                    "for what broke {}{}",
                    printable(test),
                    cause.unwrap_or_default()
                );
                self.status(GREEN, "Searching", &what);
            }
            (Event::Trial(description), live_line) if live_line.is_some() || is_verbose => {
                self.begin("Trying", description);
            }
            (Event::ManyRuns(test, budget), _) => {
                let (test, seconds) = (printable(test), budget.as_secs_f64().ceil());
                let what =
                    format!("{test} many times, alone and with other tests, for up to {seconds}s");
                self.status(GREEN, "Running", &what);
            }
            (Event::Warning(problem), _) => self.above_live_line(|| console::warning(problem)),
            _ => {}
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(live_line) = &self.live_line {
            live_line.finish_and_clear();
        }
    }
}
