//! Reads the known failures, and runs them again.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};

use super::arguments::{self, SHOWING};
use super::remember::{did_not_compile, has_passed, is_masked, may_be_in};
use crate::app::session::Session;
use crate::cargo::{CargoArgs, RUNNER};
use crate::lab::{Lab, Place, Purpose, Scenario};
use crate::model::{Attempt, Ending, Observation, Origin, Report, Target, TestId};
use crate::runner::{Event, Harness, Reporter, Selection, Suite, nextest};
use crate::store::Failing;
use crate::text::{Masker, some_of};

const MAX_NAMED_SUITES: usize = 3;

/// The failures that one run of `--failed` runs again.
pub struct KnownFailures {
    runs: Vec<Failing>,
    /// Whether they run with the arguments that they failed with. If so, a test that cannot be found
    /// was not left out on purpose.
    pub has_the_same_arguments: bool,
    /// A feature or a manifest that their arguments name, and that the workspace no longer has.
    gone: Option<String>,
    /// Those to run them with.
    pub args: CargoArgs,
}

impl KnownFailures {
    /// Reads the known failures from the store. For a session with no arguments of its own, they are
    /// divided by the build that they failed in. There is always one part.
    pub fn read(session: &mut Session<'_>) -> Result<Vec<Self>> {
        let store = session.store.as_ref();
        let store = store.context("--failed needs a stored run")?;
        let runs = match store.failing()? {
            Some(runs) => runs,
            None => vec![of_report(store.load(None)?)?],
        };
        // A test that is known to hang would otherwise hang this run too.
        if session.timeout.is_none() {
            session.timeout = runs.iter().filter_map(|run| run.timeout).max();
        }
        let latest = runs.iter().find(|run| !run.tests.is_empty());
        let has_the_same_arguments =
            asks_for_nothing_new(session, latest.map(arguments::of).as_ref());
        let parts = if has_the_same_arguments {
            by_build(runs)
        } else {
            vec![runs]
        };
        let mut all = Vec::new();
        for runs in parts {
            let gone = |run| arguments::what_is_gone(run, &session.project);
            let mut known = Self {
                gone: runs.iter().find_map(gone),
                runs,
                has_the_same_arguments,
                args: session.project.args.clone(),
            };
            if has_the_same_arguments {
                known.args = known.covering_arguments(session)?;
            }
            all.push(known);
        }
        Ok(all)
    }

    /// The arguments of one run that reaches all the known failures.
    fn covering_arguments(&self, session: &Session<'_>) -> Result<CargoArgs> {
        let mut words = self.runs.iter().flat_map(|run| &run.arguments);
        ensure!(
            !words.any(|word| Masker::hid_something(word)),
            "the last run's arguments held a secret, which is not stored; give them again beside --failed"
        );
        let mut targets: BTreeSet<Target> = BTreeSet::new();
        for id in self.ids() {
            if let Some(target) = id.suite().target() {
                targets.insert(target.clone());
            }
        }
        let packages: BTreeSet<&str> = targets.iter().map(|target| &*target.package).collect();
        let packages: Vec<&str> = packages.into_iter().collect();
        let mut earlier = Vec::new();
        for run in &self.runs {
            // A build that failed may have been given a mistyped name.
            if !run.tests.is_empty() || self.is_only_the_build() {
                earlier.push(arguments::to_replay(run, &session.project));
            }
        }
        let args = CargoArgs::covering(&earlier, &packages).without(SHOWING);
        // A pass under another runner settles nothing, so the configured one does not take over.
        let typed = session
            .runner
            .filter(|_| session.runner != session.config.run.runner);
        let args = args.with_runner(typed).with_nextests_variables();

        // Cargo would refuse the name of a target that is gone.
        let is_gone = |target: &Target| session.project.lacks(target);
        if args != args.without_targets() && targets.iter().any(is_gone) {
            return Ok(args.without_targets());
        }
        Ok(args)
    }

    pub fn ids(&self) -> BTreeSet<TestId> {
        let tests = self.runs.iter().flat_map(|run| &run.tests);
        tests.cloned().collect()
    }

    /// Runs the known failures, and returns what was selected and what it showed. `tree` is the
    /// digest of the files that are tested.
    pub fn run(
        &self,
        lab: &mut Lab<'_>,
        place: Place<'_>,
        tree: Option<&str>,
        repeat: Option<u32>,
        reporter: &dyn Reporter,
    ) -> Result<(Selection, Observation)> {
        let mut select = self.selection(lab, place)?;
        let mut whole = self.ids();
        whole.retain(|id| id.test().is_none());
        let why = "an earlier run was cut short there, or failed outside any test";
        say_why_whole(&whole, why, reporter);
        let scenario = |select: &Selection| Scenario {
            purpose: Purpose::Run,
            place,
            select: select.clone(),
            ..Scenario::default()
        };
        let mut observation = lab.run_rounds(&scenario(&select), repeat)?;

        // One that passes though nothing was edited may fail only beside the rest of its suite.
        let mut suites: BTreeSet<TestId> = BTreeSet::new();
        for run in &self.runs {
            let is_unedited = tree.is_some() && run.tree.as_deref() == tree;
            for id in &run.tests {
                if is_unedited && has_passed(id, &observation) {
                    suites.insert(TestId::new(id.suite(), None));
                }
            }
        }
        if let Selection::AtLeast(ids) = &mut select
            && !suites.is_subset(ids)
        {
            suites.retain(|suite| !ids.contains(suite));
            let why =
                "a known failure passed with no file changed, and may need other tests to fail";
            say_why_whole(&suites, why, reporter);
            ids.extend(suites.clone());
            let wider = scenario(&Selection::AtLeast(suites));
            observation = lab.run_after(observation, &wider, repeat)?;
        }
        Ok((select, observation))
    }

    /// What to run. A failure may go on under another name, so one that is not found is sought more widely.
    fn selection(&self, lab: &mut Lab<'_>, place: Place<'_>) -> Result<Selection> {
        let (known, suites) = (self.ids(), lab.build(place, &[])?.suites);
        let has_its_suite = |id: &TestId| suites.iter().any(|suite| may_be_in(id, &suite.name));
        let lacks_a_suite = self.has_the_same_arguments && !known.iter().all(has_its_suite);
        if self.is_only_the_build() || lacks_a_suite {
            return Ok(Selection::All);
        }
        let mut ids = known.clone();
        for suite in &suites {
            let mut wanted: Vec<&TestId> = known.iter().collect();
            wanted.retain(|id| may_be_in(id, &suite.name));
            if wanted.iter().any(|id| is_masked(id)) {
                ids.insert(TestId::new(&suite.name, None));
            } else if !wanted.is_empty() && suite.harness != Harness::Custom {
                lab.list(suite);
                ids.extend(self.other_names_for(&wanted, suite));
            }
        }
        Ok(Selection::AtLeast(ids))
    }

    /// What else of a listed suite must run, in case the `wanted` tests have been renamed.
    fn other_names_for(&self, wanted: &[&TestId], suite: &Suite) -> Vec<TestId> {
        let listed: BTreeSet<TestId> = suite.tests().into_iter().map(|(id, _)| id).collect();
        let mut others = Vec::new();
        if self.has_the_same_arguments && !wanted.iter().all(|&id| listed.contains(id)) {
            others.push(TestId::new(&suite.name, None));
        }
        // A doctest's number moves when another is put before it.
        let items: BTreeSet<&str> = wanted.iter().filter_map(|id| documented_item(id)).collect();
        for id in &listed {
            if documented_item(id).is_some_and(|item| items.contains(item)) {
                others.push(id.clone());
            }
        }
        others
    }

    /// Whether a build is known to have failed, and no test is.
    fn is_only_the_build(&self) -> bool {
        self.runs.iter().any(|run| run.did_not_build) && self.ids().is_empty()
    }

    /// What a reader must know before taking this run for good news.
    pub fn caveat(&self, session: &Session<'_>, observation: &Observation) -> Option<String> {
        if let Some(way_out) = self.way_out_of_a_refusal(session, observation) {
            let command = self.args.command_line();
            return Some(format!(
                "what failed with `{command}` may still fail, but {way_out}"
            ));
        }
        let now = arguments::parse(&arguments::to_store(&session.project));
        for run in &self.runs {
            let then = arguments::of(run);
            if is_of_the_code(run)
                && !now.can_be_joined_with(&then)
                && arguments::what_is_gone(run, &session.project).is_none()
            {
                return Some(format!(
                    "what failed with `{}` stays known, since this run has other options; --failed alone runs it",
                    then.command_line()
                ));
            }
        }
        if self.is_only_the_build() || !observation.build_errors.is_empty() {
            return None;
        }
        let mut missed = self.ids();
        if missed.is_empty() {
            return Some("no test is known to fail, so there is nothing to run again".to_owned());
        }
        missed.retain(|id| !self.has_run(id, observation));
        let first = missed.first()?;
        Some(format!(
            "{} of the known failures did not run, such as `{first}`; they are gone or were not reached, or these arguments leave them out",
            missed.len()
        ))
    }

    /// Why cargo has refused the stored arguments, if it has, and what to do.
    fn way_out_of_a_refusal(
        &self,
        session: &Session<'_>,
        observation: &Observation,
    ) -> Option<String> {
        let is_refused = !observation.build_errors.is_empty() && !did_not_compile(observation);
        if !is_refused || !self.has_the_same_arguments {
            return None;
        }
        if let Some(gone) = &self.gone {
            return Some(format!(
                "there is no {gone} now; give --failed the arguments that replace these, or run all the tests once without it"
            ));
        }
        // With no such option, the next run that builds will settle them.
        let has_options = self.args.configuration().options_only() != CargoArgs::default();
        let store = session.store.as_ref().filter(|_| has_options)?;
        Some(format!(
            "cargo cannot run it; if these arguments are gone for good, delete {}, and run all the tests once without --failed",
            store.failing_path().display()
        ))
    }

    fn has_run(&self, id: &TestId, observation: &Observation) -> bool {
        // All that a masked name may stand for was run.
        if is_masked(id) {
            return true;
        }
        // Nextest's own failure is in no suite, and is tried again by running them all.
        if *id == TestId::new(nextest::NAME, None) && self.has_the_same_arguments {
            return true;
        }
        let Some(run) = observation.suite(id.suite()) else {
            return false;
        };
        // Terse output names no test that passes.
        let is_terse = (run.passed().count() as u64) < run.counts.passed;
        let has_a_result = !run.attempts(id).iter().all(Attempt::is_ignored);
        run.has_run() && (id.test().is_none() || is_terse || has_a_result)
    }
}

/// Nobody expects `--failed` to run these suites whole.
fn say_why_whole(suites: &BTreeSet<TestId>, why: &str, reporter: &dyn Reporter) {
    let names: Vec<String> = suites.iter().map(|id| id.suite().to_string()).collect();
    if !names.is_empty() {
        let names = some_of(&names, MAX_NAMED_SUITES);
        let line = format!("   Including all of {names}, since {why}");
        reporter.report(Event::BuildLine(&line));
    }
}

/// Whether the code has failed. If not, cargo may only have been given a mistyped name.
fn is_of_the_code(run: &Failing) -> bool {
    run.did_not_compile || !run.tests.is_empty()
}

/// Divides the runs into those that one run can stand for. A test that fails in several gets its number
/// from their order, so that depends only on their arguments.
fn by_build(runs: Vec<Failing>) -> Vec<Vec<Failing>> {
    if !runs.iter().any(is_of_the_code) {
        return vec![runs];
    }
    let mut parts: Vec<Vec<Failing>> = Vec::new();
    for run in runs.into_iter().filter(is_of_the_code) {
        let args = arguments::of(&run);
        let builds_alike = |other: &Failing| args.can_be_joined_with(&arguments::of(other));
        match parts.iter_mut().find(|part| part.iter().all(builds_alike)) {
            Some(part) => part.push(run),
            None => parts.push(vec![run]),
        }
    }
    parts.sort_by_cached_key(|part| {
        let build = |run| arguments::of(run).configuration().options_only();
        part.first().map(|run| build(run).command_line())
    });
    parts
}

/// A doctest's id without its number.
fn documented_item(id: &TestId) -> Option<&str> {
    id.rsplit_once(" #").map(|(item, _)| item)
}

/// Whether the session has no arguments of its own. One of nextest's variables counts as one, unless
/// the `latest` failure was with it: it may be set for good, and must not cost the other arguments.
fn asks_for_nothing_new(session: &Session<'_>, latest: Option<&CargoArgs>) -> bool {
    let given = session.project.args.without(SHOWING).without(&[RUNNER]);
    let untyped = CargoArgs::default().with_runner(session.runner);
    let of_variables = untyped.with_nextests_variables().without(&[RUNNER]);
    given == of_variables && latest.is_none_or(|latest| latest.has_the_options_of(&given))
}

/// The failures of the last run, for a store that was written before there was a list of them.
fn of_report(last: Report) -> Result<Failing> {
    ensure!(
        last.run.origin == Origin::Run && last.gate.is_none() && last.run.complete,
        "the last stored run is a log, a gate check or was interrupted; run the tests once without --failed"
    );
    let mut failing = Failing {
        arguments: last.run.arguments,
        ..Failing::default()
    };
    for failure in last.per_test_analysis {
        if failure.ending == Ending::BuildError {
            failing.did_not_build = true;
        } else if failure.test.is_some() {
            failing.tests.insert(failure.id);
        } else {
            // A suite that died twice has a number in its id.
            failing.tests.insert(TestId::new(&failure.suite, None));
        }
    }
    Ok(failing)
}
