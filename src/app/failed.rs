//! `--failed`: run the tests that are known to fail, until they pass or are gone.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};

use super::session::Session;
use crate::cargo::{CargoArgs, RUNNER, Workspace};
use crate::lab::{Lab, Place, Purpose, Scenario};
use crate::model::{Attempt, Ending, Observation, Origin, Report, SuiteState, Target, TestId};
use crate::process::masker;
use crate::report::Mask;
use crate::runner::{Harness, Reporter, Selection, nextest};
use crate::store::Failing;
use crate::text::{Masker, count};

/// They change what is shown, and not what is run.
const SHOWING: &[&str] = &["--color", "--quiet", "--verbose"];

pub struct KnownFailures {
    runs: Vec<Failing>,
    /// If so, a test that cannot be found was not left out on purpose.
    has_the_same_arguments: bool,
    /// Those that need another profile or platform than the latest, and so another run.
    postponed: Vec<Failing>,
}

impl KnownFailures {
    /// With no arguments of its own, the session takes those with which the tests failed.
    pub fn read(session: &mut Session<'_>) -> Result<Self> {
        let store = session
            .store
            .as_ref()
            .context("--failed needs a stored run")?;
        let mut runs = match store.failing()? {
            Some(runs) => runs,
            None => vec![of_report(store.load(None)?)?],
        };
        // A test that is known to hang would otherwise hang this run too.
        session.timeout = (session.timeout).or(runs.iter().filter_map(|run| run.timeout).max());
        let latest = runs.iter().find(|it| !it.tests.is_empty()).map(arguments);
        let has_the_same_arguments = asks_for_nothing_new(session, latest.as_ref());
        let needs_another_run = |run: &mut Failing| {
            let latest = latest
                .as_ref()
                .filter(|_| has_the_same_arguments && !run.tests.is_empty());
            latest.is_some_and(|it| !it.can_be_joined_with(&arguments(run)))
        };
        let known = Self {
            postponed: runs.extract_if(.., needs_another_run).collect(),
            runs,
            has_the_same_arguments,
        };
        if has_the_same_arguments {
            ensure!(
                !known
                    .runs
                    .iter()
                    .flat_map(|run| &run.arguments)
                    .any(|it| Masker::hid_something(it)),
                "the last run's arguments held a secret, which is not stored; give them again beside --failed"
            );
            let targets = BTreeSet::from_iter(
                known
                    .ids()
                    .iter()
                    .filter_map(|id| Target::of_suite(id.suite())),
            );
            let packages = Vec::from_iter(BTreeSet::from_iter(
                targets.iter().map(|it| it.package.as_str()),
            ));
            // A build that failed may have been given a mistyped name.
            let runs = known
                .runs
                .iter()
                .filter(|run| !run.tests.is_empty() || known.is_only_the_build());
            let args = CargoArgs::covering(&Vec::from_iter(runs.map(arguments)), &packages);
            let args = args.without(SHOWING).with_runner(session.runner);
            let args = args.with_nextests_variables();
            // Cargo would refuse the name of a target that is gone.
            let is_gone = |target| Workspace::lacks(&session.project, target);
            session.project.args =
                match args != args.without_targets() && targets.iter().any(is_gone) {
                    true => args.without_targets(),
                    false => args,
                };
        }
        Ok(known)
    }

    pub fn ids(&self) -> BTreeSet<TestId> {
        self.runs
            .iter()
            .flat_map(|run| run.tests.iter().cloned())
            .collect()
    }

    /// `tree` is the digest of the files that are tested.
    pub fn run(
        &self,
        lab: &mut Lab<'_>,
        place: Place<'_>,
        tree: Option<&str>,
    ) -> Result<(Selection, Observation)> {
        let mut select = self.selection(lab, place)?;
        let scenario = |select: &Selection| Scenario {
            purpose: Purpose::Run,
            place,
            select: select.clone(),
            ..Scenario::default()
        };
        let mut observation = lab.run(&scenario(&select))?;
        // One that passes though nothing was edited may fail only beside the rest of its suite.
        let unedited = self
            .runs
            .iter()
            .filter(|run| tree.is_some() && run.tree.as_deref() == tree);
        let passed = unedited
            .flat_map(|run| &run.tests)
            .filter(|id| has_passed(id, &observation));
        let suites = Vec::from_iter(passed.map(|id| TestId::new(id.suite(), None)));
        if let Selection::AtLeast(ids) = &mut select
            && !suites.iter().all(|suite| ids.contains(suite))
        {
            ids.extend(suites);
            observation = lab.run(&scenario(&select))?;
        }
        Ok((select, observation))
    }

    /// A failure may go on under another name, so what is not found is sought more widely.
    fn selection(&self, lab: &mut Lab<'_>, place: Place<'_>) -> Result<Selection> {
        let (known, suites) = (self.ids(), lab.build(place, &[])?.suites);
        let is_there = |id: &TestId| {
            suites.iter().any(|it| it.name == id.suite()) || Masker::hid_something(id)
        };
        if self.is_only_the_build() || self.has_the_same_arguments && !known.iter().all(is_there) {
            return Ok(Selection::All);
        }
        let mut ids = known.clone();
        for suite in suites.iter().filter(|it| it.harness != Harness::Custom) {
            let wanted = Vec::from_iter(known.iter().filter(|id| id.suite() == suite.name));
            if wanted.is_empty() {
                continue;
            }
            lab.list(suite);
            let listed = BTreeSet::from_iter(suite.tests().into_iter().map(|(id, _)| id));
            if self.has_the_same_arguments && !wanted.iter().all(|id| listed.contains(*id)) {
                ids.insert(TestId::new(&suite.name, None));
            }
            // A doctest's number moves when another is put before it.
            let item = |id: &TestId| Some(id.rsplit_once(" #")?.0.to_owned());
            let items = BTreeSet::from_iter(wanted.into_iter().filter_map(item));
            ids.extend(
                listed
                    .into_iter()
                    .filter(|id| item(id).is_some_and(|it| items.contains(&it))),
            );
        }
        Ok(Selection::AtLeast(ids))
    }

    fn is_only_the_build(&self) -> bool {
        self.runs.iter().any(|run| run.did_not_build) && self.ids().is_empty()
    }

    /// What a reader must know before taking this run for good news.
    pub fn caveat(&self, observation: &Observation) -> Option<String> {
        if let Some(run) = self.postponed.first() {
            let number = count(
                self.postponed
                    .iter()
                    .map(|it| it.tests.len())
                    .sum::<usize>(),
                "known failure",
            );
            let command = arguments(run).command_line();
            return Some(format!(
                "{number} did not run, and failed with `{command}`; once these pass, --failed runs those"
            ));
        }
        let wanted = Some(self.ids())
            .filter(|_| !self.is_only_the_build() && observation.build_errors.is_empty())?;
        if wanted.is_empty() {
            return Some("no test is known to fail, so there is nothing to run again".to_owned());
        }
        let has_run = |id: &TestId| {
            // Nextest's own failure is in no suite, and is tried again by running them all.
            if *id == TestId::new(nextest::NAME, None) && self.has_the_same_arguments {
                return true;
            }
            let run = observation.suite(id.suite()).filter(|run| run.has_run());
            run.is_some_and(|run| {
                // Terse output names no test that passes.
                let is_terse = (run.passed().count() as u64) < run.counts.passed;
                id.test().is_none()
                    || is_terse
                    || run.attempts(id).iter().any(|it| !it.is_ignored())
            })
        };
        // All that a masked name may stand for was run.
        let is_missed = |id: &&TestId| !has_run(id) && !Masker::hid_something(id);
        let missed: Vec<_> = wanted.iter().filter(is_missed).collect();
        let first = missed.first()?;
        Some(format!(
            "{} of the known failures did not run, such as `{first}`; they are gone, or these arguments leave them out",
            missed.len()
        ))
    }
}

/// Whether the session has no arguments of its own. One of nextest's variables counts as one, unless
/// the `latest` failure was with it: it may be set for good, and must not cost the other arguments.
fn asks_for_nothing_new(session: &Session<'_>, latest: Option<&CargoArgs>) -> bool {
    let given = session.project.args.without(SHOWING).without(&[RUNNER]);
    let untyped = CargoArgs::default().with_runner(session.runner);
    let of_variables = untyped.with_nextests_variables().without(&[RUNNER]);
    given == of_variables && latest.is_none_or(|latest| latest.has_the_options_of(&given))
}

/// For a store that an earlier version wrote.
fn of_report(last: Report) -> Result<Failing> {
    ensure!(
        last.run.origin == Origin::Run && last.gate.is_none() && last.run.complete,
        "the last stored run is a log, a gate check or was interrupted; run the tests once without --failed"
    );
    let (of_the_build, tests): (Vec<_>, Vec<_>) =
        (last.per_test_analysis.into_iter()).partition(|it| it.ending == Ending::BuildError);
    // A suite that died twice has a number in its id.
    let ids = tests
        .into_iter()
        .map(|it| it.test.map_or(TestId::new(&it.suite, None), |_| it.id));
    Ok(Failing {
        arguments: last.run.arguments,
        did_not_build: !of_the_build.is_empty(),
        tests: ids.collect(),
        ..Failing::default()
    })
}

fn arguments(run: &Failing) -> CargoArgs {
    CargoArgs::parse(run.arguments.iter().map(Into::into))
}

fn has_passed(id: &TestId, observation: &Observation) -> bool {
    observation
        .suite(id.suite())
        .is_some_and(|run| run.attempts(id) == [Attempt::Passed])
}

/// Adds what failed or was not reached to the known failures, and takes out what passed or is gone.
pub fn remember(
    session: &Session<'_>,
    observation: &Observation,
    select: &Selection,
    place: Place<'_>,
    tree: Option<&str>,
) {
    let Some(store) = session
        .store
        .as_ref()
        .filter(|_| session.recorder.is_storing())
    else {
        return;
    };
    let is_left = |state| matches!(state, SuiteState::NotReached | SuiteState::Stopped);
    let left = observation
        .suites
        .iter()
        .filter(|run| is_left(run.state) && *select == Selection::All);
    let failures = || observation.suites.iter().flat_map(|run| run.failures());
    let has_hung = failures().any(|it| it.ending == Ending::TimedOut);
    let failed = failures().map(|it| it.id());
    let mut tests = Vec::from_iter(failed.chain(left.map(|run| TestId::new(&run.suite, None))));
    tests.mask(masker());
    let now = Failing {
        arguments: masker().mask_words(&session.run().arguments),
        tree: tree.map(str::to_owned),
        staged: !matches!(place, Place::WorkingTree),
        did_not_build: !observation.build_errors.is_empty(),
        timeout: session.timeout.filter(|_| has_hung),
        tests: tests.into_iter().collect(),
    };
    let run = LatestRun {
        session,
        observation,
        select,
        args: arguments(&now),
    };
    let updated = store.update_failing(|known| {
        // That the index passes says nothing of the working tree.
        for earlier in known.iter_mut().filter(|it| it.staged || !now.staged) {
            let args = arguments(earlier);
            earlier.tests.retain(|id| !run.settles(id, &args));
            earlier.did_not_build &= !now.did_not_build && !run.supersedes_build(&args);
            earlier.tests.retain(|id| !now.tests.contains(id));
        }
        known.insert(0, now);
        known.retain(|it| it.did_not_build || !it.tests.is_empty());
    });
    updated.unwrap_or_else(|error| {
        session
            .recorder
            .warn(error.context("--failed will not know of this run"))
    });
}

/// What a run says of the failures before it.
struct LatestRun<'a> {
    session: &'a Session<'a>,
    observation: &'a Observation,
    select: &'a Selection,
    args: CargoArgs,
}

impl LatestRun<'_> {
    /// Whether the test, which failed with `args`, was run again or is gone.
    fn settles(&self, id: &TestId, args: &CargoArgs) -> bool {
        let is_asked_for = matches!(self.select, Selection::AtLeast(_));
        // It may pass, or not exist, only for want of a feature.
        if !(self.args.has_the_configuration_of(args)
            || is_asked_for
                && self.args.can_be_joined_with(args)
                && has_passed(id, self.observation))
        {
            return false;
        }
        let has_its_filters = self.args.reaches_the_tests_of(args);
        let is_reached = has_its_filters && !matches!(self.select, Selection::Shard(_));
        let mut suites = (self.observation.suites.iter())
            .filter(|run| run.suite == id.suite() || Masker::hid_something(id.suite()))
            .peekable();
        if suites.peek().is_none() {
            let is_whole =
                self.observation.build_errors.is_empty() && !self.observation.was_stopped;
            let lacks = |target| Workspace::lacks(&self.session.project, &target);
            return is_whole
                && self.args == self.args.without_targets()
                && Target::of_suite(id.suite()).is_some_and(lacks);
        }
        has_passed(id, self.observation)
            || is_reached && suites.all(|run| run.state == SuiteState::Complete)
    }

    /// Whether it has built what `args` did not.
    fn supersedes_build(&self, args: &CargoArgs) -> bool {
        let is_whole = self.args == self.args.without_targets() && !self.args.has("--package");
        !self.observation.was_stopped && (is_whole || self.args == *args)
    }
}
