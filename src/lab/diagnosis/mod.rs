//! `--diagnose`: makes the experiments that the plan asks for, and gives each failure its cause.

mod base;
mod bench;
mod experiments;
mod interference;
mod output;
mod phase_log;
mod probe;
mod request;
mod statements;
mod subject;
mod versions;

use std::time::Duration;

use anyhow::{Result, bail};

use super::Lab;
use super::renamed::Examples;
use crate::culprit;
use crate::diagnose::{BASE, Facts, Versions};
use crate::git::{Baseline, Tree};
use crate::model::{Analysis, Investigation, Observation};
use crate::process::Deadline;
use bench::LabBench;
use experiments::Experiments;
use phase_log::PhaseLog;
#[cfg(any(fuzzing, test))]
pub use probe::named::things as probed_subjects;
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
    let _deadline = options.budget.map(Deadline::after);
    prepare_for_experiments(lab, tested.observation);
    let suites = lab.build(tested.place, &[])?.suites;
    let root = &lab.project(tested.place)?.workspace.root;
    lab.examples = Examples::of(analysis.cases.iter().map(|case| &case.failure), root);
    let (mut subjects, probes) =
        subject::subjects(&mut analysis.cases, &suites, options.classifier);
    analysis.machine.probes.extend(probes);

    let mut diagnosis = Diagnosis {
        lab,
        tested: &tested,
        options,
        narrow_runs: NarrowRuns::of(&subjects),
        log: PhaseLog::default(),
    };
    let versions = diagnosis.find_causes(|origin| &origin.base, &mut subjects);

    // What fails at the base too may still be the doing of the branch's earlier commits.
    let (mut older, mut earlier_versions) = (Vec::new(), None);
    if let Ok(origin) = &tested.origin
        && let Some(earlier_base) = &origin.earlier_base
    {
        (older, subjects) = subjects.into_iter().partition(fails_at_the_base_too);
        if !older.is_empty() {
            earlier_versions = diagnosis.find_causes(|_| earlier_base, &mut older);
        }
    }

    // Every cause is known before any search begins, so a search cannot use up another's time.
    let _search_deadline = match options.budget {
        Some(_) => None,
        None => Some(Deadline::after(SEARCH_BUDGET)),
    };
    if let Some(versions) = &versions {
        diagnosis.find_culprits(versions, &mut subjects);
    }
    if let Some(versions) = &earlier_versions {
        diagnosis.find_culprits(versions, &mut older);
    }

    let log = diagnosis.log;
    let rerun = lab.rerun(tested.place);
    for subject in subjects.into_iter().chain(older) {
        subject.conclude(&rerun);
    }
    analysis.experiments = log.completed();
    analysis.investigation = Some(Investigation {
        not_run: log.not_run(),
        base: versions.map(|versions| versions.base),
        earlier_base: earlier_versions.map(|versions| versions.base),
        builds: lab.builds,
    });
    Ok(())
}

/// Each suite gets a time limit and the machine to itself, and none is left out.
fn prepare_for_experiments(lab: &mut Lab<'_>, observation: &Observation) {
    let durations = observation.suites.iter().map(|run| run.duration);
    let slowest = durations.max().unwrap_or_default();
    let timeout = MIN_TIMEOUT.max(slowest * TIMEOUT_FACTOR);
    lab.options.timeout.get_or_insert(timeout);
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
    narrow_runs: NarrowRuns,
    log: PhaseLog,
}

impl<'a> Diagnosis<'a, '_> {
    /// Makes every experiment that could tell something. `base` picks what to compare with.
    /// Returns the versions that were compared, if there is a base and it can be read.
    fn find_causes(
        &mut self,
        base: impl FnOnce(&'a Origin<'a>) -> &'a Baseline,
        subjects: &mut [Subject<'_>],
    ) -> Option<Versions<Tree>> {
        // What another base has shown must not stand for this one, even if this one cannot be read.
        for subject in subjects.iter_mut() {
            subject.facts.compare_with(Facts::new().change);
        }
        let versions = self.read_versions(base, subjects);
        let versions = versions.map_err(|error| format!("{error:#}"));
        let mut experiments = Experiments {
            lab: self.lab,
            tested: self.tested,
            options: self.options,
            narrow_runs: &self.narrow_runs,
            versions: &versions,
            log: &mut self.log,
            announced: String::new(),
        };
        experiments.follow_the_plan(subjects);
        // A test may need another target's program, or what another suite wrote.
        for subject in subjects.iter_mut() {
            subject.facts.widen_if_needed();
        }
        experiments.follow_the_plan(subjects);
        versions.ok()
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
        versions::read(origin, base(origin), ignored, self.options.spec, subjects)
    }

    fn find_culprits(&mut self, versions: &Versions<Tree>, subjects: &mut [Subject<'_>]) {
        let mut bench = LabBench::new(self.lab, self.tested, &self.narrow_runs);
        if let Err(error) = bench.search(versions, subjects, &mut self.log) {
            self.log.skip(culprit::PHASE, &format!("{error:#}"));
        }
    }
}
