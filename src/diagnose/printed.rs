//! Compares what a failing test prints now with what it printed at the base.
//!
//! A test may print each bad case and then fail with a fixed message, so its error does not tell
//! one failure from another. Something is *new* if every failing run now prints it more often than
//! any failing run at the base did. Noise is not in every run, and a mended case only prints less.
//!
//! Runs of the whole suite decide, since a row may fail only beside other tests. While something
//! seems new, runs are added until each side has failed ten times, or has run 30 times more than
//! `--reruns`. The last run is of the current code, so that a clock cannot pass for a new value.
//!
//! Whether a failure is excused, if compared with the base the test prints:
//!
//! - Another bad row, as well as the old one or in its place: no.
//! - Any other line that is new in every run, such as a new log message, `case 5 ok` or a changed
//!   total: no.
//! - Fewer lines, or the same in another order: yes.
//! - What differs from run to run: times, addresses, ids, temporary paths: yes.
//! - Other places in Rust files, such as `src/lib.rs:10:5`, or another backtrace: yes.

use super::effort::RUNS_TO_EXCUSE;
use super::experiment::{AGAIN, BASE, COPY, Experiment};
use super::marks::{Mark, marks};
use super::series::Scope;
use crate::text::BoundedText;

/// What one test printed in the runs in which it failed with the same signature.
///
/// Only counts are kept, and only of marks that can still be new, so it shrinks as runs are added.
#[derive(Clone, Debug, Default)]
pub struct Printed {
    /// The output of the run that is being explained.
    original: String,
    gap: Option<Gap>,
    /// The marks that every run of the suite has now, in order.
    marks: Vec<Counted>,
    /// These decide: a case may fail only beside the suite's other tests, or only without them.
    suite_runs: Runs,
    /// With the narrow ones, which can confirm what is new at less cost.
    all_runs: Runs,
    /// Whether the last run was of today's code.
    ends_now: bool,
}

/// Why not all that a test printed is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    Uncaptured,
    /// It was too long to keep.
    Cut,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    NothingNew,
    New {
        runs_now: u32,
        runs_at_base: u32,
    },
    Incomplete(Gap),
    /// One side has no run of the suite.
    NotMade,
}

#[derive(Clone, Copy, Debug, Default)]
struct Runs {
    now: u32,
    at_base: u32,
    /// Whether they show a new mark. The plan asks often, so it is worked out once for each run.
    has_new: bool,
}

#[derive(Clone, Copy, Debug)]
struct Counted {
    mark: Mark,
    in_suite_runs: Times,
    in_all_runs: Times,
}

/// How often one run has a mark.
#[derive(Clone, Copy, Debug)]
struct Times {
    least_now: u16,
    most_at_base: u16,
}

impl Times {
    const BEFORE_ANY_RUN: Self = Self {
        least_now: u16::MAX,
        most_at_base: 0,
    };

    fn add(&mut self, times: u16, is_now: bool) {
        if is_now {
            self.least_now = self.least_now.min(times);
        } else {
            self.most_at_base = self.most_at_base.max(times);
        }
    }

    fn is_new(self) -> bool {
        self.least_now > self.most_at_base
    }
}

impl Runs {
    fn add(&mut self, is_now: bool) {
        if is_now {
            self.now += 1;
        } else {
            self.at_base += 1;
        }
    }
}

impl Printed {
    /// With no runs yet. The output serves only to point at a line: [`Self::add`] makes it count.
    pub fn new(original: &str) -> Self {
        Self {
            original: original.to_owned(),
            ..Self::default()
        }
    }

    pub fn uncaptured() -> Self {
        Self {
            gap: Some(Gap::Uncaptured),
            ..Self::default()
        }
    }

    /// Takes the output of a run that failed with the same signature.
    pub fn add(&mut self, experiment: &Experiment, scope: Scope, output: &str) {
        let is_now = [AGAIN, COPY].contains(experiment);
        if !is_now && *experiment != BASE {
            return;
        }
        // The first run of the suite decides which marks are counted.
        let is_first = self.suite_runs.now == 0;
        if self.gap.is_some() || is_first && !(is_now && scope == Scope::Suite) {
            return;
        }
        if is_now && BoundedText::was_cut(output) {
            (self.gap, self.marks) = (Some(Gap::Cut), Vec::new());
            return;
        }

        let counts = counts(output);
        if is_first {
            for &(mark, _) in &counts {
                self.marks.push(Counted {
                    mark,
                    in_suite_runs: Times::BEFORE_ANY_RUN,
                    in_all_runs: Times::BEFORE_ANY_RUN,
                });
            }
        }
        for counted in &mut self.marks {
            let found = counts.binary_search_by_key(&counted.mark, |&(mark, _)| mark);
            let times = found.map_or(0, |at| counts[at].1);
            counted.in_all_runs.add(times, is_now);
            if scope == Scope::Suite {
                counted.in_suite_runs.add(times, is_now);
            }
        }
        self.all_runs.add(is_now);
        if scope == Scope::Suite {
            self.suite_runs.add(is_now);
        }
        self.ends_now = is_now;
        self.take_stock();
    }

    /// For another base, or for the same one run in another way.
    pub fn forget_base(&mut self) {
        for counted in &mut self.marks {
            counted.in_suite_runs.most_at_base = 0;
            counted.in_all_runs.most_at_base = 0;
        }
        (self.suite_runs.at_base, self.all_runs.at_base) = (0, 0);
        self.take_stock();
    }

    fn take_stock(&mut self) {
        let marks = &mut self.marks;
        marks.retain(|counted| counted.in_suite_runs.least_now > 0);
        marks.shrink_to_fit();
        self.suite_runs.has_new = marks.iter().any(|counted| counted.in_suite_runs.is_new());
        self.all_runs.has_new = marks.iter().any(|counted| counted.in_all_runs.is_new());
    }

    pub fn comparison(&self) -> Comparison {
        if let Some(gap) = self.gap {
            Comparison::Incomplete(gap)
        } else if self.suite_runs.at_base == 0 {
            Comparison::NotMade
        } else if self.suite_runs.has_new {
            let runs = self.witnesses();
            Comparison::New {
                runs_now: runs.now,
                runs_at_base: runs.at_base,
            }
        } else {
            Comparison::NothingNew
        }
    }

    /// The most runs that show what is new.
    fn witnesses(&self) -> Runs {
        if self.all_runs.has_new {
            self.all_runs
        } else {
            self.suite_runs
        }
    }

    /// Whether more runs could show that what seems new is noise.
    fn is_open(&self) -> bool {
        matches!(
            self.comparison(),
            Comparison::New { .. } | Comparison::NotMade
        )
    }

    pub(super) fn needs_a_run_at_base(&self) -> bool {
        self.is_open() && self.suite_runs.now > 0 && self.witnesses().at_base < RUNS_TO_EXCUSE
    }

    /// The last run must be of today's code. A clock that reads the same before the base's runs and
    /// after them read the same during them, so it cannot pass for something new.
    pub(super) fn needs_a_run_now(&self) -> bool {
        self.is_open() && (self.witnesses().now < RUNS_TO_EXCUSE || !self.ends_now)
    }

    /// The index of the line of the original output that best shows what is new: the first with
    /// something that the base never printed, or else the first that goes past the base's count.
    pub(super) fn new_line(&self) -> Option<usize> {
        let mut so_far = vec![0_u16; self.marks.len()];
        let mut one_too_many = None;
        for (line, mark) in marks(&self.original) {
            let Ok(at) = self.marks.binary_search_by_key(&mark, |known| known.mark) else {
                continue;
            };
            let times = if self.all_runs.has_new {
                self.marks[at].in_all_runs
            } else {
                self.marks[at].in_suite_runs
            };
            so_far[at] = so_far[at].saturating_add(1);
            if times.is_new() && times.most_at_base == 0 {
                return Some(line);
            }
            if times.is_new() && so_far[at] > times.most_at_base {
                one_too_many.get_or_insert(line);
            }
        }
        one_too_many
    }
}

/// The output's marks in order, each with how often it occurs.
fn counts(output: &str) -> Vec<(Mark, u16)> {
    let mut all: Vec<Mark> = marks(output).into_iter().map(|(_, mark)| mark).collect();
    all.sort_unstable();
    let mut counts = Vec::new();
    for same in all.chunk_by(|a, b| a == b) {
        counts.push((same[0], u16::try_from(same.len()).unwrap_or(u16::MAX)));
    }
    counts
}
