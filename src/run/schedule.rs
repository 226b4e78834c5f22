//! Runs suites one after another, or several at once.

use std::collections::{BTreeMap, VecDeque};
use std::io::{BufRead, BufReader, BufWriter, Seek, Write};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use globset::GlobSet;
use tempfile::SpooledTempFile;

use super::share::Share;
use super::{Observer, Settings, Suite, SuiteResults, run_suite};
use crate::model::{CommandRecord, Results};
use crate::process::must_stop;

/// A suite's output beyond this waits on disk for its turn to be shown.
const SPOOL_IN_MEMORY: usize = 1 << 20;

#[derive(Clone, Debug)]
pub struct Parallel {
    /// The suites that must have the machine to themselves.
    pub apart: GlobSet,
    /// How many seconds each suite took last time.
    pub expected: BTreeMap<String, f64>,
}

/// What became of one suite.
pub struct Done {
    pub suite: Suite,
    pub share: Share,
    /// `None` if none of its tests fell to this run.
    pub ran: Option<(SuiteResults, Duration)>,
}

/// The suites that were reached, in cargo's order.
pub fn run_all(suites: Vec<Suite>, settings: &Settings, observer: &mut dyn Observer) -> Vec<Done> {
    // A lone suite overlaps with nothing, so its output need not be held back.
    let parallel = settings.parallel.as_ref().filter(|_| suites.len() > 1);
    let (mut together, alone): (Vec<_>, Vec<_>) = (suites.into_iter().enumerate())
        .partition(|(_, suite)| parallel.is_some_and(|it| !it.apart.is_match(&suite.name)));
    let mut done = BTreeMap::new();
    if let Some(parallel) = parallel {
        // The longest first, so that none is left running alone at the end. A new one may be long.
        let expected = |suite: &Suite| {
            parallel
                .expected
                .get(&suite.name)
                .copied()
                .unwrap_or(f64::INFINITY)
        };
        together.sort_by(|(_, a), (_, b)| expected(b).total_cmp(&expected(a)));
        overlap(together.into(), settings, &mut done, observer);
    }
    for (index, suite) in alone {
        if may_go_on(&done, settings) {
            done.insert(index, run_one(suite, settings, observer));
        }
    }
    done.into_values().collect()
}

fn may_go_on(done: &BTreeMap<usize, Done>, settings: &Settings) -> bool {
    let has_failed = |done: &Done| {
        done.ran
            .as_ref()
            .is_some_and(|(ran, _)| !ran.results.failures.is_empty())
    };
    !(must_stop() || settings.fail_fast && done.values().any(has_failed))
}

fn run_one(suite: Suite, settings: &Settings, observer: &mut dyn Observer) -> Done {
    let mut share = Share::of(&suite, settings, observer);
    let Some(suite) = share.suite.take() else {
        return Done {
            suite,
            share,
            ran: None,
        };
    };
    observer.suite_started(&suite.name);
    let started = Instant::now();
    let mut ran = run_suite(&suite, settings, observer);
    let took = started.elapsed();
    observer.suite_finished(&ran.results, took);

    // The order in which libtest starts them. That in which they end varies from run to run.
    let results = &mut ran.results;
    results
        .failures
        .sort_by(|a, b| (a.test.is_none(), &a.test).cmp(&(b.test.is_none(), &b.test)));
    results.ignored.sort_by(|a, b| a.test.cmp(&b.test));
    results.counts.filtered_out = share.filtered_out(results.counts.filtered_out);
    suite.annotate(
        &mut results.failures,
        share.listed.as_ref().unwrap_or(&ran.names),
        settings,
    );
    Done {
        suite,
        share,
        ran: Some((ran, took)),
    }
}

fn overlap(
    mut waiting: VecDeque<(usize, Suite)>,
    settings: &Settings,
    done: &mut BTreeMap<usize, Done>,
    observer: &mut dyn Observer,
) {
    let workers = thread::available_parallelism().map_or(2, |cores| cores.get().max(2));
    let (sender, finished) = mpsc::channel();
    thread::scope(|scope| {
        let mut running = BTreeMap::new();
        loop {
            while running.len() < workers
                && may_go_on(done, settings)
                && let Some((index, suite)) = waiting.pop_front()
            {
                let (name, sender) = (suite.name.clone(), Finished(index, sender.clone()));
                let worker = scope.spawn(move || {
                    let (_sender, mut spool) = (sender, Spool::default());
                    (run_one(suite, settings, &mut spool), spool)
                });
                running.insert(index, (name, worker));
            }
            if running.is_empty() {
                return;
            }
            observer.suites_running(
                &running
                    .values()
                    .map(|(name, _)| name.as_str())
                    .collect::<Vec<_>>(),
            );
            let Some((index, (_, worker))) = finished
                .recv()
                .ok()
                .and_then(|index| running.remove_entry(&index))
            else {
                return;
            };
            let (one, spool) = worker
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            spool.replay(&one, observer);
            done.insert(index, one);
        }
    });
}

/// Says that a worker has ended, however it ended.
struct Finished(usize, mpsc::Sender<usize>);

impl Drop for Finished {
    fn drop(&mut self) {
        let _ = self.1.send(self.0);
    }
}

/// Holds back what one suite prints, so that it is shown and stored in one piece.
struct Spool {
    lines: BufWriter<SpooledTempFile>,
    is_cut: bool,
    commands: Vec<CommandRecord>,
}

impl Default for Spool {
    fn default() -> Self {
        Self {
            lines: BufWriter::new(SpooledTempFile::new(SPOOL_IN_MEMORY)),
            is_cut: false,
            commands: Vec::new(),
        }
    }
}

impl Spool {
    fn replay(self, done: &Done, observer: &mut dyn Observer) {
        self.commands
            .into_iter()
            .for_each(|record| observer.command_finished(record));
        let Some((ran, took)) = &done.ran else { return };
        observer.suite_started(&done.suite.name);
        let replay = || {
            let mut file = self.lines.into_inner()?;
            file.rewind()?;
            BufReader::new(file)
                .lines()
                .try_for_each(|line| line.map(|line| observer.test_line(&line)))
        };
        if { replay }().is_err() || self.is_cut {
            observer.test_line("[... output lost: the temporary folder cannot be written ...]");
        }
        observer.suite_finished(&ran.results, *took);
    }
}

impl Observer for Spool {
    fn test_line(&mut self, line: &str) {
        self.is_cut = self.is_cut || writeln!(self.lines, "{line}").is_err();
    }

    fn activity(&mut self, description: &str) {
        self.test_line(&format!("    Retrying: {description}"));
    }

    fn command_finished(&mut self, record: CommandRecord) {
        self.commands.push(record);
    }

    // The rest is told when the suite is replayed, or does not happen within a suite.
    fn build_line(&mut self, _: &str) {}
    fn suites_running(&mut self, _: &[&str]) {}
    fn suite_started(&mut self, _: &str) {}
    fn progress(&mut self, _: u64, _: u64) {}
    fn suite_finished(&mut self, _: &Results, _: Duration) {}
    fn experiment(&mut self, _: &str) {}
}
