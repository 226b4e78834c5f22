//! The ways in which the rig starts a test: directly, through its runner, or under a debugger.

use std::io::{self, IsTerminal};
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::Rig;
use crate::flake::protocol::Action;
use crate::flake::{Bench, Company, Lever, Stopped};
use crate::lab::flake::library::Aim;
use crate::lab::flake::processes::{self, Part};
use crate::lab::lending::Silent;
use crate::model::{Attempt, Ending, TestId};
use crate::process::must_stop;
use crate::runner::libtest::Once;
use crate::runner::{Output, RunOptions, Runner, Selection};

/// For the tests that run beside a debugger.
const TIMEOUT: Duration = Duration::from_secs(60);

impl Rig<'_> {
    /// Makes one run with the subject's binary under a debugger, which has the terminal.
    pub fn debug(
        &mut self,
        lever: &Lever,
        debugger: &str,
        arguments: &[String],
    ) -> Result<ExitStatus> {
        let pinned = self.seeding_sites.clone().unwrap_or_default();
        let launches = self.launches(processes::parts(
            lever,
            &self.subject,
            &pinned,
            self.is_isolated(),
        ));
        let Some([own, others @ ..]) = launches.as_deref().filter(|_| self.is_direct) else {
            bail!("`{}` cannot be started without its runner", self.subject);
        };
        let mut command = own.under(debugger, arguments);
        if !io::stdout().is_terminal() {
            // Whoever reads it expects the JSON alone.
            command.stdout(io::stderr());
        }
        let (status, _) = processes::beside(others, TIMEOUT, || command.status());
        status.with_context(|| format!("cannot start the debugger `{debugger}`"))
    }

    /// `None` if a test or the library is not to be had.
    fn launches<'t>(&self, parts: Vec<Part<'t>>) -> Option<Vec<Once<'t>>> {
        let mut launches = Vec::new();
        for part in parts {
            let mut suite = self.suite_of(part.tests.first()?)?.clone();
            if let Some(action) = part.action {
                let aim = Aim {
                    includes_main: self.includes_main,
                    ..Aim::default()
                };
                self.library()?.reset().ok()?;
                suite.impose(&self.library()?.conditions(&suite, aim, action));
            }
            let names = part.tests.iter().filter_map(|test| test.test()).collect();
            launches.push(Once::new(suite, names, part.threads));
        }
        Some(launches)
    }

    /// What became of `test`, which is in the first of these processes.
    pub(super) fn run_directly(
        &mut self,
        parts: Vec<Part<'_>>,
        test: &TestId,
        timeout: Duration,
    ) -> Option<Attempt> {
        let (launches, name) = (self.launches(parts)?, test.test()?);
        let (own, others) = launches.split_first()?;
        let ((attempt, stopped), others_stopped) =
            processes::beside(others, timeout, || own.run(name, timeout, &Silent));
        for test in stopped.iter().chain(&others_stopped) {
            self.stops.add(test, self.runner.reporter);
        }
        attempt
    }

    /// What became of the subject at its first attempt.
    pub(super) fn run_through_the_runner(
        &mut self,
        action: Option<Action>,
        company: Company,
        timeout: Duration,
    ) -> Option<Attempt> {
        let mut suites = self.suites.clone();
        if let Some(action) = action {
            let mut aim = Aim {
                includes_main: self.includes_main,
                ..Aim::default()
            };
            if self.is_isolated() {
                aim.argument = self.subject.test()?;
            } else {
                aim.test = Some(self.company.iter().position(|test| *test == self.subject)? as u64);
            }
            self.library()?.reset().ok()?;
            let conditions = self.library()?.conditions(&suites[0], aim, action);
            for suite in &mut suites {
                suite.impose(&conditions);
            }
        }
        let select = match company {
            Company::Alone => Selection::Only([self.subject.clone()].into()),
            Company::Suite => Selection::All,
        };
        let options = RunOptions {
            timeout: Some(timeout),
            recovers_until: self.started.checked_add(self.budget),
            ..RunOptions::default()
        };
        let runner = Runner {
            backend: self.runner.backend,
            options: &options,
            reporter: &Silent,
        };
        let started = Instant::now();
        let runs = runner.run(&suites, &select, Output::Named);
        let has_hung = self.stops.add_from(&runs, self.runner.reporter);
        if company == Company::Suite && !has_hung {
            self.timeouts.note(company, started.elapsed());
        }
        if company == Company::Suite && !must_stop() {
            self.company.clear();
            for run in &runs {
                let mut tests: Vec<TestId> = run.passed().map(|(id, _)| id.clone()).collect();
                tests.extend(
                    run.failures()
                        .filter(|it| it.test.is_some())
                        .map(|it| it.id()),
                );
                tests.sort();
                self.company.append(&mut tests);
            }
        }
        runs.first()?.attempts(&self.subject).first().cloned()
    }

    /// At the subject's first run alone and with no lever, learns whether it can be started directly.
    /// Returns the run that stands.
    pub(super) fn learn_from_a_plain_run(
        &mut self,
        attempt: Option<Attempt>,
    ) -> Result<Option<Attempt>, Stopped> {
        let failure = attempt.as_ref().and_then(Attempt::failure);
        let has_hung = failure.is_some_and(|it| it.ending == Ending::TimedOut);
        let is_in_doubt = self.is_direct && !self.is_known_to_run_directly;
        self.is_known_to_run_directly = true;
        if is_in_doubt && !has_hung && attempt != Some(Attempt::Passed) {
            return self.unless_it_needs_nextest(attempt);
        }
        Ok(attempt)
    }

    /// A test may need one of the many variables that nextest sets. So one that has only failed
    /// without nextest, and passes with it, is left to it.
    fn unless_it_needs_nextest(
        &mut self,
        failed: Option<Attempt>,
    ) -> Result<Option<Attempt>, Stopped> {
        const TRIES: usize = 8;
        let (subject, passed) = (self.subject.clone(), Some(Attempt::Passed));
        let timeout = self.timeouts.plain(Company::Alone);
        for _ in 0..TRIES {
            self.check_the_time()?;
            if self.run_directly(vec![Part::alone(&subject, None)], &subject, timeout) == passed {
                return Ok(failed);
            }
        }
        for _ in 0..TRIES / 2 {
            self.check_the_time()?;
            if self.run_through_the_runner(None, Company::Alone, timeout) != passed {
                return Ok(failed);
            }
        }
        self.is_direct = false;
        Ok(passed)
    }
}
