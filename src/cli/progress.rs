//! Shows a run while it lasts: one live line on a terminal, plain lines anywhere else.

#[cfg(test)]
mod tests;
mod wording;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashSet};
use std::io::IsTerminal;
use std::time::Duration;

use anstyle::Style;
use indicatif::{ProgressBar, ProgressStyle};

use super::console;
use crate::model::{Ending, Failure, SuiteRun};
use crate::process::masker;
use crate::render::Detail;
use crate::render::style::{GREEN, RED, YELLOW};
use crate::runner::{Event, Reporter, Standing};
use crate::text::escape::printable;

/// More would push the summary off the screen, and a count follows anyway.
const MAX_NAMED_FAILURES: usize = 20;
/// Without a live line, only about so many rounds are announced.
const MAX_ANNOUNCED_ROUNDS: u32 = 10;
/// The slowest tests are shown at the end: so many, if they took so many seconds.
const MAX_SLOWEST: usize = 3;
const SLOW_SECONDS: f64 = 1.0;
/// What the live line's verb and clock take, up to 99 minutes.
const LEAD_COLUMNS: usize = 19;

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
    /// How many crates this build has begun.
    crates: Cell<usize>,
    /// How many suites have finished, and how many are due. Nextest's are not counted.
    suites: Cell<(usize, usize)>,
    /// The seconds that each slow test took, by its suite and name.
    seconds: RefCell<BTreeMap<String, f64>>,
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
            let line = ProgressBar::new_spinner()
                .with_style(live_style())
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
            crates: Cell::default(),
            suites: Cell::default(),
            seconds: RefCell::default(),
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
        live_line.set_message(self.round_in_words() + what);
    }

    fn round_in_words(&self) -> String {
        match self.round.get() {
            Some((number, times)) => format!("round {number} of {times}: "),
            None => String::new(),
        }
    }

    fn show_standing(&self, live_line: &ProgressBar, standing: &Standing) {
        let suite = self.running.borrow();
        if self.in_experiment.get() {
            let Standing { done, total, .. } = standing;
            if *total > 1 {
                self.show_live(live_line, &format!("{suite}: {done}/{total}"));
            }
            return;
        }
        let mut standing = standing.clone();
        for test in &mut standing.running {
            *test = printable(&masker().mask(test)).into_owned();
        }
        let place = match self.suites.get() {
            (finished, due @ 2..) if finished < due => format!(" ({}/{due})", finished + 1),
            _ => String::new(),
        };
        let columns = console::width_of(std::io::stderr()).unwrap_or(80);
        let columns = columns.saturating_sub(LEAD_COLUMNS + self.round_in_words().len());
        self.show_live(
            live_line,
            &wording::standing(&standing, &suite, &place, columns),
        );
    }

    fn show_crate(&self, line: &str) {
        if self.live_line.is_some()
            && let Some(name) = wording::crate_begun(line)
        {
            self.crates.set(self.crates.get() + 1);
            self.doing("Building", &format!("{name} (crate {})", self.crates.get()));
        }
    }

    fn note_times(&self, run: &SuiteRun) {
        let mut known = self.seconds.borrow_mut();
        for (test, &seconds) in &run.seconds {
            // The time of a test that hung is only the limit.
            let has_hung =
                |it: &Failure| it.ending == Ending::TimedOut && it.test.as_ref() == Some(test);
            if seconds >= SLOW_SECONDS && !run.failures().any(has_hung) {
                let longest = known.entry(format!("{} {test}", run.suite)).or_default();
                *longest = longest.max(seconds);
            }
        }
    }

    fn show_slowest(&self) {
        let mut slowest = Vec::from_iter(self.seconds.take());
        slowest.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        for (rank, (test, seconds)) in slowest.iter().take(MAX_SLOWEST).enumerate() {
            let verb = if rank == 0 { "Slowest" } else { "" };
            let test = masker().mask(test).into_owned();
            self.status(YELLOW, verb, &format!("{seconds:.1}s {}", printable(&test)));
        }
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

/// The cursor waits at the start of the line. At its end, the terminal's echo of Ctrl-C would begin
/// another line, and only that one would be cleared.
fn live_style() -> ProgressStyle {
    let style = ProgressStyle::with_template("{prefix:>12} [{elapsed:>3}] {wide_msg}\r");
    style.unwrap_or_else(|_| ProgressStyle::default_spinner())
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
                self.show_crate(&shown);
            }
            (Event::TestLine(line), _) if in_run && self.shows_output || is_verbose => {
                self.print(&printable(line));
            }
            (Event::Round(number, times), _) => self.round_begins(number, times),
            (Event::SuitesDue(due), _) => self.suites.set((0, due)),
            (Event::Standing(standing), Some(live_line)) => self.show_standing(live_line, standing),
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
            (Event::SuiteFinished(run), _) if in_run => {
                let (finished, due) = self.suites.get();
                self.suites.set((finished + 1, due));
                self.crates.set(0);
                self.note_times(run);
                if !self.is_repeating() {
                    self.suite_finished(run);
                }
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
            self.show_slowest();
            live_line.finish_and_clear();
        }
    }
}
