//! Runs suites one after another, or several at once.

use std::collections::{BTreeMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use globset::GlobSet;
use indexmap::IndexMap;

use super::selection::Part;
use super::spool::{News, Spool};
use super::{Backend, Event, Launch, Output, Reporter, Selection, Share, Suite, recovery};
use crate::model::{SuiteRun, SuiteState};
use crate::process::must_stop;

#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    /// How long a process may go without a result.
    pub timeout: Option<Duration>,
    pub fail_fast: bool,
    pub parallel: Option<Parallel>,
}

#[derive(Clone, Debug)]
pub struct Parallel {
    /// The suites that must have the machine to themselves.
    pub serial: GlobSet,
    /// How many seconds each suite took last time.
    pub expected: BTreeMap<String, f64>,
}

#[derive(Clone, Copy)]
pub struct Runner<'a> {
    pub backend: &'a dyn Backend,
    pub options: &'a RunOptions,
    pub reporter: &'a dyn Reporter,
}

impl Runner<'_> {
    /// The suite is asked only once.
    pub fn list<'s>(&self, suite: &'s Suite) -> &'s [String] {
        let ask = || (self.backend).list(suite, self.options.timeout, self.reporter);
        suite.listing.get_or_init(ask)
    }

    /// Returns one run for each suite, in their order.
    pub fn run(&self, suites: &[Suite], selection: &Selection, output: Output) -> Vec<SuiteRun> {
        let not_reached = |suite: &Suite| SuiteRun::new(&suite.name, SuiteState::NotReached);
        let mut runs: Vec<_> = suites.iter().map(not_reached).collect();
        // A lone suite overlaps with nothing, so its output need not be held back.
        let parallel = self.options.parallel.as_ref().filter(|_| suites.len() > 1);
        let (batched, suites): (Vec<_>, Vec<_>) =
            (suites.iter().enumerate()).partition(|(_, it)| it.batch.is_some());
        self.run_batches(&batched, selection, output, &mut runs);
        let (mut together, serial): (Vec<_>, Vec<_>) = (suites.into_iter())
            .partition(|(_, suite)| parallel.is_some_and(|it| !it.serial.is_match(&suite.name)));
        if let Some(parallel) = parallel {
            // The longest first, so that none is left running alone at the end. A new one may be long.
            let expected =
                |suite: &Suite| *parallel.expected.get(&suite.name).unwrap_or(&f64::INFINITY);
            together.sort_by(|(_, a), (_, b)| expected(b).total_cmp(&expected(a)));
            self.overlap(together.into(), selection, output, &mut runs);
        }
        for (index, suite) in serial {
            if self.may_go_on(&runs) {
                runs[index] = self.run_one(suite, selection, output);
            }
        }
        runs
    }

    fn may_go_on(&self, runs: &[SuiteRun]) -> bool {
        let has_failed = |run: &SuiteRun| run.failures().next().is_some();
        !(must_stop() || self.options.fail_fast && runs.iter().any(has_failed))
    }

    fn run_batches(
        &self,
        suites: &[(usize, &Suite)],
        selection: &Selection,
        output: Output,
        runs: &mut [SuiteRun],
    ) {
        let parts = Vec::from_iter(suites.iter().map(|(_, suite)| selection.part(suite, self)));
        let mut batches: IndexMap<_, (Vec<usize>, Vec<Share<'_>>)> = IndexMap::new();
        for (&(index, suite), part) in suites.iter().zip(&parts) {
            let tests = match part {
                Part::Tests(tests) => Some(tests.as_slice()),
                Part::Whole => None,
                Part::Nothing => {
                    runs[index] = not_selected(suite);
                    continue;
                }
            };
            let (indices, shares) = batches
                .entry(suite.batch.as_ref().map(Arc::as_ptr))
                .or_default();
            indices.push(index);
            shares.push((suite, tests));
        }
        for (indices, shares) in batches.into_values() {
            if self.may_go_on(runs) {
                // The results are held against the listing. It is made first, since what cargo opens
                // for it must not be taken for what the tests read.
                for (suite, _) in &shares {
                    self.list(suite);
                }
                let results = self.backend.execute_together(&shares, self, output);
                indices
                    .into_iter()
                    .zip(results)
                    .for_each(|(index, run)| runs[index] = run);
            }
        }
    }

    fn run_one(&self, suite: &Suite, selection: &Selection, output: Output) -> SuiteRun {
        let part = selection.part(suite, self);
        let tests = match &part {
            Part::Tests(tests) => Some(tests.as_slice()),
            Part::Whole => None,
            Part::Nothing => return not_selected(suite),
        };
        let launch = Launch {
            tests,
            output,
            timeout: self.options.timeout,
        };
        self.reporter.report(Event::SuiteStarted(&suite.name));
        let started = Instant::now();
        let mut run = recovery::run_to_the_end(self, suite, launch);
        run.duration = started.elapsed();
        run.counts.filtered_out = selection.filtered_out(suite, &part, run.counts.filtered_out);
        self.reporter.report(Event::SuiteFinished(&run));
        run
    }

    fn overlap(
        &self,
        mut waiting: VecDeque<(usize, &Suite)>,
        selection: &Selection,
        output: Output,
        runs: &mut [SuiteRun],
    ) {
        let workers = thread::available_parallelism().map_or(2, |cores| cores.get().max(2));
        let (backend, options) = (self.backend, self.options);
        let (sender, finished) = mpsc::channel();
        thread::scope(|scope| {
            let mut running = BTreeMap::new();
            loop {
                while running.len() < workers
                    && self.may_go_on(runs)
                    && let Some((index, suite)) = waiting.pop_front()
                {
                    let sender = sender.clone();
                    scope.spawn(move || {
                        let spool = Spool::new(sender.clone());
                        let runner = Runner {
                            backend,
                            options,
                            reporter: &spool,
                        };
                        let work = AssertUnwindSafe(|| runner.run_one(suite, selection, output));
                        let run = catch_unwind(work);
                        sender
                            .send(News::Finished(index, Box::new((run, spool))))
                            .is_ok()
                    });
                    running.insert(index, suite.name.as_str());
                }
                if running.is_empty() {
                    return;
                }
                let names = Vec::from_iter(running.values().copied());
                self.reporter.report(Event::SuitesRunning(&names));
                let (index, (run, spool)) = loop {
                    match finished.recv() {
                        Ok(News::Failed(test)) => self.reporter.report(Event::TestFailed(&test)),
                        Ok(News::Slow(test, time)) => {
                            self.reporter.report(Event::TestIsSlow(&test, time))
                        }
                        Ok(News::Finished(index, all)) => break (index, *all),
                        Err(_) => return,
                    }
                };
                running.remove(&index);
                let run = run.unwrap_or_else(|panic| resume_unwind(panic));
                spool.replay(&run, self.reporter);
                runs[index] = run;
            }
        });
    }
}

fn not_selected(suite: &Suite) -> SuiteRun {
    let mut run = SuiteRun::new(&suite.name, SuiteState::NotSelected);
    run.listed = suite.listed().map(Vec::from);
    run
}
