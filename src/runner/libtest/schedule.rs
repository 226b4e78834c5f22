//! Runs suites one after another, or several at once.

use std::collections::{BTreeMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Instant;

use super::launch::Launcher;
use super::recovery;
use super::spool::{News, Spool};
use crate::model::{SuiteRun, SuiteState};
use crate::runner::{Event, Job, Parallel, Reporter, Share, Standing};

/// Returns one run for each share, in their order.
pub fn run(launcher: &dyn Launcher, shares: &[Share<'_>], job: Job<'_>) -> Vec<SuiteRun> {
    let mut runs: Vec<SuiteRun> = Vec::new();
    for share in shares {
        runs.push(SuiteRun::new(&share.suite.name, SuiteState::NotReached));
    }
    job.reporter.report(Event::SuitesDue(shares.len()));
    let mut serial: Vec<(usize, Share<'_>)> = shares.iter().copied().enumerate().collect();
    // A lone suite overlaps with nothing, so its output need not be held back.
    if let Some(parallel) = &job.options.parallel
        && shares.len() > 1
    {
        let together = take_overlapping(&mut serial, parallel);
        overlap(launcher, together, job, &mut runs);
    }
    for (index, share) in serial {
        if job.may_go_on(&runs) {
            runs[index] = run_one(launcher, share, job);
        }
    }
    runs
}

/// Those that may run beside others. The longest are first, so that none is left running alone at
/// the end. A new one may be long.
fn take_overlapping<'a>(
    shares: &mut Vec<(usize, Share<'a>)>,
    parallel: &Parallel,
) -> VecDeque<(usize, Share<'a>)> {
    let may_overlap =
        |(_, share): &mut (usize, Share<'a>)| !parallel.serial.is_match(share.suite.name.as_str());
    let mut together: Vec<(usize, Share<'a>)> = shares.extract_if(.., may_overlap).collect();
    let seconds = |share: &Share<'_>| {
        let known = parallel.expected.get(share.suite.name.as_str());
        known.copied().unwrap_or(f64::INFINITY)
    };
    together.sort_by(|(_, a), (_, b)| seconds(b).total_cmp(&seconds(a)));
    together.into()
}

fn run_one(launcher: &dyn Launcher, share: Share<'_>, job: Job<'_>) -> SuiteRun {
    job.reporter.report(Event::SuiteStarted(&share.suite.name));
    let started = Instant::now();
    let mut run = recovery::run_to_the_end(launcher, share, job);
    run.duration = started.elapsed();
    job.reporter.report(Event::SuiteFinished(&run));
    run
}

fn overlap(
    launcher: &dyn Launcher,
    mut waiting: VecDeque<(usize, Share<'_>)>,
    job: Job<'_>,
    runs: &mut [SuiteRun],
) {
    let workers = thread::available_parallelism().map_or(2, |cores| cores.get().max(2));
    let (output, options, opens) = (job.output, job.options, job.opens);
    let (sender, news) = mpsc::channel();
    thread::scope(|scope| {
        let mut running: BTreeMap<usize, &str> = BTreeMap::new();
        let mut standings: BTreeMap<usize, Standing> = BTreeMap::new();
        loop {
            while running.len() < workers
                && job.may_go_on(runs)
                && let Some((index, share)) = waiting.pop_front()
            {
                let sender = sender.clone();
                scope.spawn(move || {
                    let spool = Spool::new(index, sender.clone());
                    let job = Job {
                        output,
                        options,
                        reporter: &spool,
                        opens,
                    };
                    let run = catch_unwind(AssertUnwindSafe(|| run_one(launcher, share, job)));
                    // Nobody listens any more if another suite's thread has panicked.
                    let _ = sender.send(News::Finished(index, Box::new((run, spool))));
                });
                running.insert(index, &share.suite.name);
            }
            if running.is_empty() {
                return;
            }
            let names: Vec<&str> = running.values().copied().collect();
            job.reporter.report(Event::SuitesRunning(&names));
            let Some((index, run)) = next_to_finish(&news, &mut standings, job.reporter) else {
                return;
            };
            running.remove(&index);
            runs[index] = run;
        }
    });
}

/// Passes on what the running suites tell until one ends, and then all that it printed.
fn next_to_finish(
    news: &Receiver<News>,
    standings: &mut BTreeMap<usize, Standing>,
    reporter: &dyn Reporter,
) -> Option<(usize, SuiteRun)> {
    loop {
        let mut together = Standing::default();
        for standing in standings.values() {
            together.add(standing);
        }
        reporter.report(Event::Standing(&together));
        match news.recv().ok()? {
            News::Failed(test) => reporter.report(Event::TestFailed(&test)),
            News::Slow(test, time) => reporter.report(Event::TestIsSlow(&test, time)),
            News::Standing(index, standing) => drop(standings.insert(index, standing)),
            News::Finished(index, ending) => {
                standings.remove(&index);
                let (run, spool) = *ending;
                let run = run.unwrap_or_else(|panic| resume_unwind(panic));
                spool.replay(&run, reporter);
                return Some((index, run));
            }
        }
    }
}
