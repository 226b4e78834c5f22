//! The bench on which a flaky test is run.

mod launch;

use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use jiff::Timestamp;

use super::library::Library;
use super::processes::{self, Part};
use super::symbols::Symbols;
use super::timeouts::Timeouts;
use crate::cargo::Workspace;
use crate::flake::protocol::{Action, Call, ENDED_FOR_SAFETY};
use crate::flake::{Bench, Company, Fault, Lever, Neighbour, Outcome, Run, Stopped, Trace};
use crate::lab::stops::Stops;
use crate::lab::{Lab, Place};
use crate::model::{Attempt, Ending, Failure, SuiteName, TestId};
use crate::process::{hold_leaks, masker, must_stop, stop_leaks};
use crate::runner::{Event, Harness, Runner, Suite};

pub struct Rig<'a> {
    runner: Runner<'a>,
    /// The subject's, and those whose tests run beside it.
    suites: Vec<Suite>,
    subject: TestId,
    workspace: Workspace,
    /// Whether its binary can be started without its runner.
    is_direct: bool,
    is_known_to_run_directly: bool,
    /// `None` until it is needed. The error says why it cannot be used.
    library: Option<Result<Library, String>>,
    includes_main: bool,
    symbols: HashMap<SuiteName, Symbols>,
    /// The sites at which the subject reads a clock for a seed, once they are known.
    seeding_sites: Option<Vec<u64>>,
    /// The tests that had a result in the last run of the suites, in the order of their start.
    company: Vec<TestId>,
    timeouts: Timeouts,
    stops: Stops,
    started: Instant,
    budget: Duration,
    /// How many runs the current step has made, and how many of them failed.
    progress: [u64; 2],
    /// Whether each step gets a line of its own.
    pub is_talkative: bool,
    /// What the subject printed when it last failed, masked.
    pub output: String,
}

impl<'l> Lab<'l> {
    /// `suites` are this place's build, and the subject is in one of them. No run is begun after the `budget`.
    pub fn rig(
        &mut self,
        place: Place<'_>,
        suites: &[Suite],
        subject: &TestId,
        budget: Duration,
    ) -> Result<Rig<'_>> {
        let Some(own) = suites.iter().find(|suite| suite.name == *subject.suite()) else {
            bail!("`{subject}` was not built");
        };
        let is_beside = |suite: &&Suite| {
            suite.name != own.name && [suite.harness, own.harness] == [Harness::Nextest; 2]
        };
        let mut suites: Vec<Suite> = [own]
            .into_iter()
            .chain(suites.iter().filter(is_beside))
            .cloned()
            .collect();
        if let Some(sandbox) = self.sandbox_at(place) {
            sandbox.admit(&mut suites);
        }
        let workspace = self.project(place)?.workspace.clone();
        self.list(&suites[0]);
        hold_leaks(true);
        Ok(Rig {
            runner: self.runner(),
            is_direct: own.runs_by_itself(),
            is_known_to_run_directly: own.harness != Harness::Nextest,
            suites,
            subject: subject.clone(),
            workspace,
            library: None,
            includes_main: false,
            symbols: HashMap::new(),
            seeding_sites: None,
            company: Vec::new(),
            timeouts: Timeouts::new(self.options.timeout, budget),
            stops: Stops::default(),
            started: Instant::now(),
            budget,
            progress: [0; 2],
            is_talkative: false,
            output: String::new(),
        })
    }
}

impl Rig<'_> {
    fn suite_of(&self, test: &TestId) -> Option<&Suite> {
        self.suites.iter().find(|suite| suite.name == *test.suite())
    }

    fn library(&self) -> Option<&Library> {
        self.library.as_ref()?.as_ref().ok()
    }

    /// Call it before each run. The budget never stops one that has begun, since a test that is stopped
    /// half-way could leave the user's files half changed.
    fn check_the_time(&self) -> Result<(), Stopped> {
        if must_stop() || self.elapsed() >= self.budget {
            return Err(Stopped);
        }
        Ok(())
    }

    /// Call it after each run. What one leaves running would take part in the next.
    fn tidy(&mut self, has_failed: bool) -> Result<(), Stopped> {
        stop_leaks();
        if must_stop() {
            return Err(Stopped);
        }
        self.progress = [
            self.progress[0] + 1,
            self.progress[1] + u64::from(has_failed),
        ];
        let [results, failed] = self.progress;
        self.runner
            .reporter
            .report(Event::Progress { results, failed });
        Ok(())
    }

    /// Has the library built, and sees whether it gets into the test.
    fn load_the_library(&mut self) -> Result<(), Stopped> {
        if self.library.is_some() {
            return Ok(());
        }
        if !self.is_direct {
            self.library = Some(Err(
                "the test is a doctest, was built elsewhere, or needs nextest's scripts or variables"
                    .to_owned(),
            ));
            return Ok(());
        }
        let opened = Library::open(self.runner.backend.toolchain(), &self.workspace.root);
        self.library = Some(opened.map_err(|error| format!("{error:#}")));
        let trace = self.record(None, true)?.unwrap_or_default();
        // Any test allocates, so this one has run on the main thread.
        self.includes_main = trace.count(Call::Allocate) + trace.count(Call::Free) == 0
            && self.suites[0].harness != Harness::Libtest;
        if self.library().is_some() && trace.count(Call::Loaded) == 0 {
            let reason = "no library can be preloaded into its binary, which is static or for another system";
            self.library = Some(Err(reason.to_owned()));
        }
        Ok(())
    }
}

/// Whether the process was ended to keep a moved clock from doing harm. Nextest has no name for SIGSYS.
fn is_by_the_guard(death: &Failure) -> bool {
    let is_named = |signal: &&str| death.error.message.contains(signal);
    death.exit_code == Some(ENDED_FOR_SAFETY)
        || death.ending == Ending::Crashed && ["SIGSYS", "signal 31"].iter().any(is_named)
}

impl Bench for Rig<'_> {
    fn run(&mut self, lever: &Lever, company: Company) -> Result<Run, Stopped> {
        if lever.needs_the_library() {
            self.load_the_library()?;
        }
        if matches!(lever, Lever::Seed(_)) && self.seeding_sites.is_none() {
            self.seeding_sites = Some(
                self.record(None, false)?
                    .unwrap_or_default()
                    .seeding_sites(),
            );
        }
        let pinned = self.seeding_sites.clone().unwrap_or_default();
        let (started, clock, timeout) = (
            Timestamp::now(),
            Instant::now(),
            self.timeouts.of(lever, company),
        );
        self.check_the_time()?;
        let mut attempt = if self.is_direct && company == Company::Alone {
            let subject = self.subject.clone();
            let parts = processes::parts(lever, &subject, &pinned, self.is_isolated());
            self.run_directly(parts, &subject, timeout)
        } else {
            self.run_through_the_runner(processes::action(lever, &pinned), company, timeout)
        };
        let took = clock.elapsed();
        if *lever == Lever::Nothing && company == Company::Alone {
            if attempt == Some(Attempt::Passed) {
                self.timeouts.note(company, took);
            }
            attempt = self.learn_from_a_plain_run(attempt)?;
        }
        let mut failure = attempt.as_ref().and_then(Attempt::failure);
        if matches!(lever, Lever::Clock(_)) {
            failure.take_if(|death| is_by_the_guard(death));
        }
        self.tidy(failure.is_some())?;
        let outcome = match failure {
            Some(failure) => {
                self.output = masker().mask(&failure.output).into_owned();
                Outcome::Failed(Fault::of(failure, masker()).into())
            }
            None if attempt == Some(Attempt::Passed) => Outcome::Passed,
            None => Outcome::NoResult,
        };
        Ok(Run {
            outcome,
            started,
            took,
        })
    }

    fn record(
        &mut self,
        test: Option<&TestId>,
        with_memory: bool,
    ) -> Result<Option<Trace>, Stopped> {
        self.load_the_library()?;
        let timeout = match test {
            None => self.timeouts.slowed(Company::Alone),
            Some(_) => self.timeouts.plain(Company::Suite),
        };
        let test = test.unwrap_or(&self.subject).clone();
        let part = Part::alone(&test, Some(Action::Record { with_memory }));
        self.check_the_time()?;
        let attempt = self.run_directly(vec![part], &test, timeout);
        self.tidy(false)?;
        let (Some(_), Some(library), Some(suite)) = (attempt, self.library(), self.suite_of(&test))
        else {
            return Ok(None);
        };
        let (records, executable) = (library.records(), suite.executable.clone());
        let symbols = self.symbols.entry(test.suite().clone());
        let symbols =
            symbols.or_insert_with(|| Symbols::of(executable.as_deref(), &self.workspace));
        let events: Vec<_> = records
            .into_iter()
            .filter_map(|record| symbols.event(record))
            .collect();
        Ok(Some(Trace { events }))
    }

    fn without_library(&mut self) -> Result<Option<String>, Stopped> {
        self.load_the_library()?;
        Ok(self
            .library
            .as_ref()
            .and_then(|opened| opened.as_ref().err().cloned()))
    }

    fn has_company(&self) -> bool {
        let others = self.suites[0].listed().unwrap_or_default().len() > 1;
        self.suites[0].harness != Harness::Rustdoc && (others || self.suites.len() > 1)
    }

    fn is_isolated(&self) -> bool {
        self.suites[0].harness == Harness::Nextest
    }

    fn may_overlap(&self) -> bool {
        self.suites[0].may_overlap()
    }

    fn neighbours(&self) -> Vec<Neighbour> {
        let Some(own) = self.company.iter().position(|test| *test == self.subject) else {
            return Vec::new();
        };
        let mut others: Vec<(usize, &TestId)> = self.company.iter().enumerate().collect();
        others.retain(|&(index, _)| index != own && self.is_direct);
        others.sort_by_key(|&(index, _)| index.abs_diff(own));
        let neighbour = |(index, id): (usize, &TestId)| Neighbour {
            id: id.clone(),
            is_earlier: index < own,
        };
        others.into_iter().map(neighbour).collect()
    }

    fn begin(&mut self, step: &str) {
        self.progress = [0; 2];
        let step = masker().mask(step);
        let event = if self.is_talkative {
            Event::Experiment(&step)
        } else {
            Event::Trial(&step)
        };
        self.runner.reporter.report(event);
    }

    fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }
}
