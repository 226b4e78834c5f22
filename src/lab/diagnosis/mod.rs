//! `--diagnose`: makes the experiments that the plan asks for, and gives each failure its cause.

mod base;
mod bench;
mod closer;
mod experiments;
mod interference;
mod memory;
mod output;
mod phase_log;
mod probe;
mod repository;
mod request;
mod statements;
mod subject;
mod versions;

use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::narrowing::Narrowing;
use super::renamed::Examples;
use super::{Lab, Slot};
use crate::copy::relative;
use crate::culprit::{self, History, Search, Solved, Test};
use crate::diagnose::{self, BASE, Facts, Versions};
use crate::git::{Baseline, Tree};
use crate::lab::stops::Stops;
use crate::model::{Analysis, Ending, Investigation, Observation};
use crate::process::{Deadline, resolved};
use crate::runner::Selection;
use bench::LabBench;
use closer::CloserLook;
use experiments::Experiments;
use memory::TrialMemory;
use phase_log::PhaseLog;
#[cfg(any(fuzzing, test))]
pub use probe::named::things as probed_subjects;
use repository::Commits;
pub use request::{DiagnoseOptions, Origin, Tested};
use subject::{NarrowRuns, Subject};

/// A suite that finished here may hang elsewhere. With no `--timeout`, it gets this many times
/// what the slowest suite took, and at least the floor.
const TIMEOUT_FACTOR: u32 = 10;
const MIN_TIMEOUT: Duration = Duration::from_secs(60);
/// For all searches for a culprit together, with no `--budget`.
const SEARCH_BUDGET: Duration = Duration::from_secs(5 * 60);

pub fn diagnose(
    lab: &mut Lab<'_>,
    tested: Tested<'_>,
    options: &DiagnoseOptions<'_>,
    analysis: &mut Analysis,
) -> Result<()> {
    let (started, deadline) = (Instant::now(), options.budget.map(Deadline::after));
    prepare_for_experiments(lab, tested.observation);
    let suites = lab.build(tested.place, &[])?.suites;
    lab.narrowing = Narrowing::among(
        suites
            .iter()
            .map(|suite| suite.target.package.clone())
            .collect(),
    );
    let root = &lab.project(tested.place)?.workspace.root;
    lab.examples = Examples::of(analysis.cases.iter().map(|case| &case.failure), root);
    let (mut subjects, probes) =
        subject::subjects(&mut analysis.cases, &suites, options.classifier);
    analysis.machine.probes.extend(probes);

    for subject in &mut subjects {
        subject.facts.may_look_back = options.may_look_back;
    }

    let mut diagnosis = Diagnosis {
        lab,
        tested: &tested,
        options,
        select: subject::without_hangs(tested.select, tested.observation),
        narrow_runs: NarrowRuns::of(&subjects),
        log: PhaseLog::default(),
        investigation: Investigation::default(),
        solved: Solved::default(),
        memory: TrialMemory::default(),
        time_to_search: SEARCH_BUDGET,
    };
    // A failure that takes a moment goes before one that takes a time-out, and may explain it.
    let (hangs, quick) = subjects
        .into_iter()
        .partition(|subject| subject.facts.ending == Ending::TimedOut);
    let mut subjects = diagnosis.explain(quick);
    diagnosis.select = tested.select.clone();
    subjects.extend(diagnosis.explain(hangs));

    let Diagnosis {
        mut log,
        mut investigation,
        memory,
        ..
    } = diagnosis;
    memory.save(
        !subjects
            .iter()
            .any(|subject| subject.was_searched && subject.facts.is_flaky()),
    );
    let rerun = lab.rerun(tested.place);
    for subject in subjects {
        subject.conclude(&rerun);
    }
    let mut look = CloserLook {
        lab,
        tested: &tested,
        options,
        suites: &suites,
        log: &mut log,
    };
    look.at_hangs(&mut analysis.cases);
    // The search in a flaky test keeps to the budget by itself, and lets its last run finish.
    drop(deadline);
    let time_left = options
        .budget
        .map(|budget| budget.saturating_sub(started.elapsed()));
    look.at_flakes(&mut analysis.cases, time_left);
    analysis.experiments = log.completed();
    investigation.not_run = log.not_run();
    investigation.builds = lab.builds;
    if let Ok(origin) = &tested.origin {
        let way = relative(origin.repo.root(), &resolved(&lab.home.project.directory));
        investigation.repository = Some(way.display().to_string()).filter(|way| !way.is_empty());
    }
    analysis.investigation = Some(investigation);
    Ok(())
}

/// Each suite gets a time limit and the machine to itself, and none is left out.
fn prepare_for_experiments(lab: &mut Lab<'_>, observation: &Observation) {
    let durations = observation.suites.iter().map(|run| run.duration);
    let slowest = durations.max().unwrap_or_default();
    if lab.options.timeout.is_none() {
        lab.options.timeout = Some(MIN_TIMEOUT.max(slowest * TIMEOUT_FACTOR));
        lab.stops = Some(Stops::default());
    }
    lab.options.parallel = None;
    lab.options.fail_fast = false;
}

fn fails_at_the_base_too(subject: &Subject<'_>) -> bool {
    subject.facts.is_steady() && subject.facts.series(&BASE).always_fails()
}

/// What lasts from the first experiment to the last search.
struct Diagnosis<'a, 'l> {
    lab: &'a mut Lab<'l>,
    tested: &'a Tested<'a>,
    options: &'a DiagnoseOptions<'a>,
    /// The tests of a run of whole suites.
    select: Selection,
    narrow_runs: NarrowRuns,
    log: PhaseLog,
    investigation: Investigation,
    solved: Solved<Tree>,
    memory: TrialMemory,
    /// What is left of [`SEARCH_BUDGET`].
    time_to_search: Duration,
}

/// The versions that are compared, or why there is nothing to compare with.
type Compared = Result<Versions<Tree>, String>;

impl<'a> Diagnosis<'a, '_> {
    /// Finds the causes of these failures, and then their culprits.
    fn explain<'s>(&mut self, mut subjects: Vec<Subject<'s>>) -> Vec<Subject<'s>> {
        if subjects.is_empty() {
            return subjects;
        }
        let versions = self.find_causes(|origin| &origin.base, &mut subjects);
        self.investigation.base = versions.as_ref().ok().map(|versions| versions.base.clone());

        // What fails at the base too may still be the doing of the branch's earlier commits.
        let mut earlier = None;
        if let Ok(origin) = &self.tested.origin
            && let Some(earlier_base) = &origin.earlier_base
            && subjects.iter().any(fails_at_the_base_too)
        {
            let mut older;
            (older, subjects) = subjects.into_iter().partition(fails_at_the_base_too);
            let versions = self.find_causes(|_| earlier_base, &mut older);
            self.investigation.earlier_base =
                versions.as_ref().ok().map(|versions| versions.base.clone());
            earlier = Some((versions, older));
        }

        self.find_culprits(&versions, &mut subjects);
        if let Some((versions, mut older)) = earlier {
            self.find_culprits(&versions, &mut older);
            subjects.append(&mut older);
        }
        subjects
    }

    /// Makes every experiment that could tell something. `base` picks what to compare with.
    fn find_causes(
        &mut self,
        base: impl FnOnce(&'a Origin<'a>) -> &'a Baseline,
        subjects: &mut [Subject<'_>],
    ) -> Compared {
        // What another base has shown must not stand for this one, even if this one cannot be read.
        for subject in subjects.iter_mut() {
            subject.facts.compare_with(Facts::new().change);
        }
        let versions = self.read_versions(base, subjects);
        let versions = versions.map_err(|error| format!("{error:#}"));
        self.follow_the_plan(&versions, subjects);
        // A test may need another target's program, or what another suite wrote.
        for subject in subjects.iter_mut() {
            subject.facts.widen_if_needed();
        }
        self.follow_the_plan(&versions, subjects);
        versions
    }

    fn follow_the_plan(&mut self, versions: &Compared, subjects: &mut [Subject<'_>]) {
        let mut experiments = Experiments {
            lab: self.lab,
            tested: self.tested,
            options: self.options,
            select: &self.select,
            narrow_runs: &self.narrow_runs,
            versions,
            log: &mut self.log,
            announced: String::new(),
        };
        experiments.follow_the_plan(subjects);
    }

    fn read_versions(
        &mut self,
        base: impl FnOnce(&'a Origin<'a>) -> &'a Baseline,
        subjects: &mut [Subject<'_>],
    ) -> Result<Versions<Tree>> {
        let origin = match &self.tested.origin {
            Ok(origin) => origin,
            Err(error) => bail!("{error:#}"),
        };
        let ignored = self.lab.ignored_files()?;
        versions::read(origin, base(origin), ignored, self.options, subjects)
    }

    /// Searches, and then makes the experiments that waited for the search, ending on the failing side.
    fn find_culprits(&mut self, versions: &Compared, subjects: &mut [Subject<'_>]) {
        if let Ok(versions) = versions {
            let started = Instant::now();
            let _deadline = match self.options.budget {
                Some(_) => None,
                None => Some(Deadline::after(self.time_to_search)),
            };
            if let Err(error) = self.search(versions, subjects) {
                self.log.skip(culprit::PHASE, &format!("{error:#}"));
            }
            self.time_to_search = self.time_to_search.saturating_sub(started.elapsed());
        }
        for subject in subjects.iter_mut() {
            subject.facts.is_searched = true;
        }
        self.follow_the_plan(versions, subjects);
    }

    /// Gives each subject that is worth a search its outcome.
    fn search(&mut self, versions: &Versions<Tree>, subjects: &mut [Subject<'_>]) -> Result<()> {
        let mut subjects: Vec<&mut Subject<'_>> = subjects.iter_mut().collect();
        subjects.retain(|subject| diagnose::is_worth_a_search(&subject.facts));
        let (Ok(origin), false) = (&self.tested.origin, subjects.is_empty()) else {
            return Ok(());
        };
        // Rustdoc compiles a doctest for each run of it.
        subjects.sort_by_key(|subject| subject.case.failure.is_doctest());
        let commits = Commits(origin.repo);
        let head = origin.head.as_ref().unwrap_or(&versions.base.commit);
        let mut search = Search {
            history: &History::new(versions, &commits, head)?,
            compiled: &self.lab.compiled(self.tested.place)?,
            solved: &mut self.solved,
        };
        if let Some(sandbox) = self.lab.sandboxes.get(&Slot::Work) {
            self.memory.open(sandbox.checkout.folder_of_copies());
        }
        let mut bench = LabBench {
            lab: self.lab,
            observation: self.tested.observation,
            select: &self.select,
            narrow_runs: &self.narrow_runs,
            memory: &mut self.memory,
            runs: HashMap::new(),
            in_the_other_copy: None,
        };
        for subject in subjects {
            let test = Test {
                name: &subject.case.name,
                failure: &subject.case.failure,
                facts: &subject.facts,
            };
            subject.outcome = search.culprit_of(test, &mut bench);
            subject.was_searched = true;
            subject.facts.change.guilty = subject.outcome.guilty.clone();
            subject.facts.awaits_a_failure |= subject.outcome.culprit.is_some();
            match &subject.outcome.trouble {
                Some(trouble) => self.log.skip(culprit::PHASE, trouble),
                None => self.log.complete(culprit::PHASE),
            }
        }
        Ok(())
    }
}
