//! Keeps the list of known failures up to date after each run.

use std::collections::BTreeMap;

use anyhow::anyhow;

use super::arguments::{self, SHOWING};
use crate::app::session::Session;
use crate::cargo::CargoArgs;
use crate::lab::Place;
use crate::model::{Attempt, Ending, Observation, SuiteName, SuiteRun, SuiteState, TestId};
use crate::process::masker;
use crate::report::Mask;
use crate::runner::{Reporter, Selection};
use crate::store::Failing;
use crate::text::{Masker, some_of};

const MAX_NAMED: usize = 3;

/// How cargo says that a program which it started has failed.
const BUILDERS_FAILED: [&str; 2] = ["could not compile", "failed to run custom build command"];

/// Adds what failed or was not reached to the known failures, and takes out what passed or is gone.
/// A run `is_a_replay` if `--failed` chose its arguments.
pub fn remember(
    session: &Session<'_>,
    observation: &Observation,
    select: &Selection,
    place: Place<'_>,
    tree: Option<&str>,
    is_a_replay: bool,
) {
    let Some(store) = &session.store else {
        return;
    };
    if !session.recorder.is_storing() {
        return;
    }
    let mut now = Failing {
        arguments: arguments::to_store(&session.project),
        tree: tree.map(str::to_owned),
        staged: !matches!(place, Place::WorkingTree),
        did_not_build: !observation.build_errors.is_empty(),
        did_not_compile: did_not_compile(observation),
        ..Failing::default()
    };
    let mut tests: Vec<TestId> = Vec::new();
    for run in &observation.suites {
        for failure in run.failures() {
            tests.push(failure.id());
            if failure.ending == Ending::TimedOut {
                now.timeout = session.timeout;
            }
        }
        let is_unfinished = matches!(run.state, SuiteState::NotReached | SuiteState::Stopped);
        if is_unfinished && *select == Selection::All {
            tests.push(TestId::new(&run.suite, None));
        }
    }
    tests.mask(masker());
    now.tests.extend(tests);

    let run = LatestRun {
        session,
        observation,
        select,
        args: arguments::of(&now),
    };
    // Arguments that no longer work give way to the next that a person chooses.
    let mut obsolete: Vec<(Failing, String)> = Vec::new();
    for earlier in store.failing().ok().flatten().unwrap_or_default() {
        if !is_a_replay
            && earlier.arguments != now.arguments
            && let Some(gone) = arguments::what_is_gone(&earlier, &session.project)
        {
            obsolete.push((earlier, gone));
        }
    }
    // By what is gone. They may go on failing with the arguments that have replaced theirs.
    let mut forgotten: BTreeMap<&str, Vec<TestId>> = BTreeMap::new();
    let updated = store.update_failing(|known| {
        for earlier in known.iter_mut() {
            // That the index passes says nothing of the working tree.
            if now.staged && !earlier.staged {
                continue;
            }
            let mut args = arguments::of(earlier);
            let gone = obsolete
                .iter()
                .find(|(failing, _)| failing == earlier)
                .map(|(_, gone)| gone);
            if gone.is_some() {
                args = run.args.configuration().with_the_tests_of(&args);
            }
            // A failure with other features or in another profile may have another cause.
            let builds_alike = run.args.can_be_joined_with(&args);
            let is_listed_anew = |id: &TestId| builds_alike && now.tests.contains(id);
            earlier.tests.retain(|id| {
                if is_listed_anew(id) {
                    return false;
                }
                let is_settled =
                    run.settles(id, &args) || gone.is_some() && has_passed(id, observation);
                if is_settled && let Some(gone) = gone {
                    forgotten.entry(gone).or_default().push(id.clone());
                }
                !is_settled
            });
            let is_superseded = if earlier.did_not_compile {
                let has_built = !now.did_not_build && run.supersedes_build(&args);
                builds_alike && (now.did_not_compile || has_built)
            } else {
                now.did_not_build || run.supersedes_build(&args)
            };
            if is_superseded {
                (earlier.did_not_build, earlier.did_not_compile) = (false, false);
            }
        }
        known.insert(0, now);
        known.retain(|failing| failing.did_not_build || !failing.tests.is_empty());
    });
    for (gone, tests) in forgotten {
        session.recorder.warn(anyhow!(
            "--failed forgets {}, which failed with {gone} and not in this run; that is gone, so test what has replaced it",
            some_of(tests.iter().map(TestId::as_str), MAX_NAMED)
        ));
    }
    if let Err(error) = updated {
        let problem = error.context("--failed will not know of this run");
        session.recorder.warn(problem);
    }
}

/// Whether the compiler or a build script failed. Any other error is cargo's refusal to begin.
pub fn did_not_compile(observation: &Observation) -> bool {
    let mut errors = observation.build_errors.values().flatten();
    errors.any(|error| {
        error.suite != "cargo" || BUILDERS_FAILED.iter().any(|it| error.output.contains(it))
    })
}

/// Whether the stored id has lost a part that held a secret.
pub fn is_masked(id: &TestId) -> bool {
    Masker::hid_something(id)
}

/// Whether a stored id can be that of one of the suite's tests. A masked suite could be any.
pub fn may_be_in(id: &TestId, suite: &SuiteName) -> bool {
    id.suite() == suite || Masker::hid_something(id.suite())
}

pub fn has_passed(id: &TestId, observation: &Observation) -> bool {
    let run = observation.suite(id.suite());
    run.is_some_and(|run| run.attempts(id) == [Attempt::Passed])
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
        let passes = has_passed(id, self.observation);
        if !self.args.has_the_configuration_of(args) {
            // It may pass only for want of a test argument. So only `--failed` can tell.
            let was_asked_for = matches!(self.select, Selection::AtLeast(_));
            return passes && was_asked_for && self.args.can_be_joined_with(args);
        }
        let mut suites: Vec<&SuiteRun> = self.observation.suites.iter().collect();
        suites.retain(|run| may_be_in(id, &run.suite));
        if suites.is_empty() {
            return self.shows_to_be_gone(id.suite());
        }
        let is_reached =
            self.args.reaches_the_tests_of(args) && !matches!(self.select, Selection::Shard(_));
        passes || is_reached && suites.iter().all(|run| run.state == SuiteState::Complete)
    }

    /// Whether this run built every target, and the workspace no longer has the suite's.
    fn shows_to_be_gone(&self, suite: &SuiteName) -> bool {
        let is_whole = self.observation.build_errors.is_empty()
            && !self.observation.was_stopped
            && self.args == self.args.without_targets();
        let Some(target) = suite.target() else {
            return false;
        };
        is_whole && self.session.project.lacks(target)
    }

    /// Whether this run tried to build all that a failed build with `args` did.
    fn supersedes_build(&self, args: &CargoArgs) -> bool {
        let is_whole = self.args == self.args.without_targets() && !self.args.has("--package");
        let is_the_same = self.args.without(SHOWING) == args.without(SHOWING);
        !self.observation.was_stopped && (is_whole || is_the_same)
    }
}
