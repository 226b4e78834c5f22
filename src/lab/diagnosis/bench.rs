//! Makes the trials that the search for a culprit asks for, and builds no version twice for one question.

mod side_effects;

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{Context, Result};

use super::base::failure_in;
use super::memory::TrialMemory;
use super::subject::{Fate, NarrowRuns};
use crate::changed::Variables;
use crate::classify::signature_text;
use crate::culprit::{Bench, Places, Sighting, Test, Trial};
use crate::diagnose;
use crate::git::Tree;
use crate::lab::compare::seen;
use crate::lab::{Lab, Place, Purpose, Scenario, Slot};
use crate::model::{Cause, CompileError, Conditions, Observation, Target};
use crate::process::must_stop;
use crate::runner::{Event, Output, Selection};
use crate::source::hunks::switches::{CALLS_VARIABLE, SWITCHES_VARIABLE, turning_on};
use crate::text::digest;

/// With fewer, one build keeps the machine busy.
const CORES_FOR_TWO_BUILDS: usize = 6;
/// A switch may make an endless loop. It gets this many times what its suite took, and at least the floor.
const PATIENCE_FACTOR: u32 = 4;
const MIN_PATIENCE: Duration = Duration::from_secs(2);

/// A digest of the variables that count. This program never changes its own.
static VARIABLES: LazyLock<String> =
    LazyLock::new(|| digest(Variables::that_count(&env::vars_os().collect()), 16));

pub struct LabBench<'a, 'l> {
    pub lab: &'a mut Lab<'l>,
    /// The user's run.
    pub observation: &'a Observation,
    /// The tests of a run of whole suites.
    pub select: &'a Selection,
    pub narrow_runs: &'a NarrowRuns,
    pub memory: &'a mut TrialMemory,
    pub runs: HashMap<Setup, Vec<Run>>,
    /// The version that was built ahead in the copy for the base.
    pub in_the_other_copy: Option<Tree>,
}

/// What was run. Tests that have the same setup share its runs.
#[derive(PartialEq, Eq, Hash)]
pub struct Setup {
    /// The digest of its files.
    tree: String,
    switches: Option<Vec<usize>>,
    /// With none, all that the user's arguments choose.
    targets: Vec<Target>,
    /// With `None`, the whole of each suite is run.
    narrow: Option<Fate>,
}

pub struct Run {
    observation: Observation,
    /// The functions of a switchboard that were called.
    called: BTreeSet<usize>,
}

impl Setup {
    /// The tests that the control in a copy had, in the failing target alone.
    fn of(test: Test<'_>, trial: &Trial<'_, Tree>) -> Self {
        let mut setup = Self {
            tree: trial.files.digest(),
            switches: trial.switches.map(Vec::from),
            targets: targets_of(test),
            narrow: None,
        };
        if test.facts.has_a_name && test.facts.fails_narrowly() {
            setup.narrow = Some(Fate::of(test.facts.ending));
        }
        setup
    }
}

fn targets_of(test: Test<'_>) -> Vec<Target> {
    if test.facts.needs_all_targets {
        return Vec::new();
    }
    Scenario::targets_of([test.failure])
}

impl LabBench<'_, '_> {
    fn observe(
        &mut self,
        test: Test<'_>,
        trial: &Trial<'_, Tree>,
        targets: Vec<Target>,
        select: &Selection,
    ) -> Result<Run> {
        let is_built_ahead = self.in_the_other_copy.as_ref() == Some(trial.files);
        let slot = if is_built_ahead {
            Slot::Base
        } else {
            Slot::Work
        };
        let mut scenario = Scenario {
            purpose: Purpose::Trial,
            place: Place::sandbox(slot, trial.files),
            targets,
            select: select.clone(),
            output: Output::Named,
            ..Scenario::default()
        };
        let Some(switches) = trial.switches else {
            return Ok(Run {
                observation: self.lab.run(&scenario)?,
                called: BTreeSet::new(),
            });
        };

        let calls = tempfile::tempdir().context("cannot create a temporary folder")?;
        scenario.conditions = Conditions {
            variables: [
                (SWITCHES_VARIABLE.to_owned(), turning_on(switches)),
                (
                    CALLS_VARIABLE.to_owned(),
                    calls.path().display().to_string(),
                ),
            ]
            .into(),
            threads: None,
        };
        let took = self
            .observation
            .suite(&test.failure.suite)
            .map(|run| run.duration);
        let patience = MIN_PATIENCE.max(took.unwrap_or_default() * PATIENCE_FACTOR);
        scenario.timeout = Some(patience);
        let observation = self.lab.run(&scenario)?;

        let mut called = BTreeSet::new();
        for note in fs::read_dir(calls.path())?.flatten() {
            called.extend(
                note.file_name()
                    .to_str()
                    .and_then(|name| name.parse::<usize>().ok()),
            );
        }
        Ok(Run {
            observation,
            called,
        })
    }

    /// What an earlier diagnosis must have had in common with this one.
    fn key_in_memory(&self, test: Test<'_>, trial: &Trial<'_, Tree>) -> String {
        let setup = Setup::of(test, trial);
        let toolchain = self
            .lab
            .backend
            .toolchain()
            .map(|toolchain| toolchain.version.clone());
        let parts = [
            setup.tree,
            format!(
                "{:?} {:?} {}",
                setup.switches,
                setup.targets,
                setup.narrow.is_some()
            ),
            test.failure.id().to_string(),
            signature_text(test.failure),
            test.failure.new_cases.join(" "),
            self.lab.home.project.args.command_line(),
            toolchain.unwrap_or_default(),
            VARIABLES.clone(),
        ];
        digest(parts, 16)
    }
}

impl Bench<Tree> for LabBench<'_, '_> {
    fn sightings(&self, test: Test<'_>, trial: &Trial<'_, Tree>) -> Vec<Sighting> {
        let mut sightings = Vec::new();
        for run in self.runs.get(&Setup::of(test, trial)).into_iter().flatten() {
            sightings.push(Sighting {
                seen: seen(test.failure, &run.observation),
                places: failure_in(test.failure, &run.observation).map(Places::of),
                build_errors: build_errors(&run.observation),
                called: run.called.clone(),
            });
        }
        sightings
    }

    fn run(&mut self, test: Test<'_>, trial: &Trial<'_, Tree>, what: &str) -> Result<()> {
        if must_stop() {
            return Ok(());
        }
        let setup = Setup::of(test, trial);
        let select = match setup.narrow {
            Some(fate) => self.narrow_runs.with(fate),
            None => self.select,
        };
        self.lab.reporter.report(Event::Trial(what));
        let run = self.observe(test, trial, setup.targets.clone(), select)?;
        if !run.observation.was_stopped {
            self.runs.entry(setup).or_default().push(run);
        }
        Ok(())
    }

    fn broken_by(
        &mut self,
        test: Test<'_>,
        trial: &Trial<'_, Tree>,
        control: Option<&Tree>,
        what: &str,
    ) -> Result<Option<Vec<String>>> {
        self.other_failures(test, trial, control, what)
    }

    fn recollection(&self, test: Test<'_>, trial: &Trial<'_, Tree>) -> Option<Sighting> {
        self.memory.recall(&self.key_in_memory(test, trial))
    }

    fn remember(&mut self, test: Test<'_>, trial: &Trial<'_, Tree>, sighting: &Sighting) {
        let key = self.key_in_memory(test, trial);
        self.memory.add(key, sighting);
    }

    /// The user's choice of how many jobs cargo runs counts as the number of cores.
    fn has_idle_cores(&self) -> bool {
        let args = self.lab.home.project.args.for_cargo();
        let jobs = args
            .values("--jobs")
            .last()
            .map(Into::into)
            .or_else(|| env::var_os("CARGO_BUILD_JOBS"));
        let jobs: Option<usize> = jobs.and_then(|jobs| jobs.to_str()?.parse().ok());
        let cores = thread::available_parallelism().map_or(1, usize::from);
        jobs.unwrap_or(cores) >= CORES_FOR_TWO_BUILDS
    }

    fn build_ahead(&mut self, test: Test<'_>, versions: [&Tree; 2], what: &str) -> Result<()> {
        if must_stop() {
            return Ok(());
        }
        self.lab.reporter.report(Event::Trial(what));
        self.in_the_other_copy = Some(versions[1].clone());
        self.lab.build_two(versions, &targets_of(test))
    }

    fn builds(&self) -> usize {
        self.lab.builds as usize
    }

    fn must_stop(&self) -> bool {
        must_stop()
    }

    /// The search may take minutes, and seldom changes a cause that is known, so the user is told that now.
    fn begin_search(&mut self, test: Test<'_>) {
        let known = match diagnose::diagnose(test.facts).cause {
            cause @ (Cause::ProductBug | Cause::TestBug) => Some(cause),
            _ => None,
        };
        if !must_stop() {
            self.lab.reporter.report(Event::Searching(test.name, known));
        }
    }
}

/// The compiler's errors, or else cargo's own, as for a bad manifest or a build script that fails.
fn build_errors(run: &Observation) -> Vec<CompileError> {
    if run.build_errors.is_empty() {
        return Vec::new();
    }
    if !run.compile_errors.is_empty() {
        return run.compile_errors.clone();
    }
    let mut errors = Vec::new();
    for failure in run.build_errors.values().flatten() {
        errors.push(CompileError {
            message: failure.error.message.clone(),
            places: failure.error.location.iter().cloned().collect(),
            rendered: failure.output.clone(),
        });
    }
    errors
}
