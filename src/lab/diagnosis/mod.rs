//! `--diagnose`: makes the experiments that the planner asks for, and gives each failure its cause.

mod changed_lines;
mod experiments;
mod interference;
mod probe;
mod versions;

use std::ops::Range;
use std::time::Duration;

use anyhow::Result;

use super::{Lab, Place};
use crate::classify::Classifier;
use crate::diagnose::{self, Facts, Hint, Plan};
use crate::git::{Repo, Tree};
use crate::model::{Analysis, Base, Case, Cause, Investigation, Observation, Probe};
use crate::process::Deadline;
use crate::runner::{Harness, Selection, Suite};
use crate::source::SpecFiles;
use changed_lines::ChangedLines;
use experiments::Experiments;
#[cfg(any(fuzzing, test))]
pub use probe::named::things as probed_subjects;
use versions::Versions;

/// A suite that finished here may hang elsewhere. With no `--timeout`, it gets this many times
/// what the slowest suite took, and at least the floor.
const TIMEOUT_FACTOR: u32 = 10;
const MIN_TIMEOUT: Duration = Duration::from_secs(60);

pub struct DiagnoseOptions<'a> {
    pub plan: Plan,
    pub budget: Option<Duration>,
    pub spec: &'a SpecFiles,
    pub classifier: &'a Classifier,
}

/// The run that is to be explained.
pub struct Tested<'a> {
    pub place: Place<'a>,
    pub select: &'a Selection,
    pub observation: &'a Observation,
    /// Its repository, its files and their base, as they were before any test ran.
    pub origin: Result<(&'a Repo, Tree, Base)>,
}

/// A failure under investigation.
struct Subject<'a> {
    case: &'a mut Case,
    /// A failure of the build has none.
    suite: Option<&'a Suite>,
    facts: Facts,
    changed_lines: ChangedLines,
    /// Where the line that failed was at the base, if that is known.
    lines_at_base: Option<Range<u32>>,
}

pub fn diagnose(
    lab: &mut Lab<'_>,
    tested: Tested<'_>,
    options: &DiagnoseOptions<'_>,
    analysis: &mut Analysis,
) -> Result<()> {
    let _deadline = options.budget.map(Deadline::after);
    let durations = tested.observation.suites.iter().map(|run| run.duration);
    let timeout = MIN_TIMEOUT.max(durations.max().unwrap_or_default() * TIMEOUT_FACTOR);
    lab.options.timeout.get_or_insert(timeout);
    // Each suite has the machine to itself, and none is left out.
    (lab.options.parallel, lab.options.fail_fast) = (None, false);

    let suites = lab.build(tested.place, &[])?.suites;
    let probes = &mut analysis.machine.probes;
    let mut subjects = subjects(&mut analysis.cases, &suites, options.classifier, probes);
    let versions = tested.origin.and_then(|(repo, tree, base)| {
        Versions::read(repo, tree, base, options.spec, &mut subjects)
    });
    let versions = versions.map_err(|error| format!("{error:#}"));

    let mut experiments = Experiments {
        lab,
        place: tested.place,
        select: tested.select,
        versions: &versions,
        completed: Vec::new(),
        not_run: Vec::new(),
    };
    while let Some(step) = options.plan.next(subjects.iter().map(|it| &it.facts)) {
        let members = subjects.iter_mut().filter(|it| step.includes(&it.facts));
        experiments.make(step.experiment, members.collect());
    }
    subjects.into_iter().for_each(conclude);
    analysis.experiments = Vec::from_iter(experiments.completed.iter().map(|it| it.id().into()));
    analysis.investigation = Some(Investigation {
        not_run: experiments.not_run,
        base: versions.ok().map(|versions| versions.base),
    });
    Ok(())
}

fn subjects<'a>(
    cases: &'a mut [Case],
    suites: &'a [Suite],
    classifier: &Classifier,
    probes: &mut Vec<Probe>,
) -> Vec<Subject<'a>> {
    let subject = |case: &'a mut Case| {
        let failure = &case.failure;
        let suite = suites.iter().find(|suite| suite.name == failure.suite);
        let found = suite.map_or(Vec::new(), |Suite { launcher, .. }| {
            let variable = |name: &str| launcher.variable(name).map(Into::into);
            probe::probe(failure, &launcher.directory, &variable)
        });
        let lacking = found.iter().filter(|probe| probe.confirms);
        let facts = Facts {
            ending: failure.ending,
            error: failure.error.kind,
            can_run_alone: failure.test.is_some()
                && suite.is_some_and(|suite| suite.harness != Harness::Rustdoc),
            hint: Hint::of_error(failure, classifier),
            lacking: lacking.map(|probe| probe.finding.clone()).collect(),
            base_name: "the base".to_owned(),
            spec: case.spec.clone(),
            ..Facts::default()
        };
        for probe in found {
            if !probes.contains(&probe) {
                probes.push(probe);
            }
        }
        Subject {
            case,
            suite,
            facts,
            changed_lines: ChangedLines::default(),
            lines_at_base: None,
        }
    };
    let mut subjects: Vec<_> = cases.iter_mut().map(subject).collect();

    let (poisoned, others): (Vec<_>, Vec<_>) =
        (subjects.iter_mut()).partition(|subject| subject.facts.hint == Hint::Poisoned);
    for subject in poisoned {
        let failures = others.iter().map(|other| &other.case.failure);
        let neighbours = failures.filter(|other| other.suite == subject.case.failure.suite);
        subject.facts.first_failures = neighbours.filter_map(|it| it.test.clone()).collect();
    }
    subjects
}

fn conclude(subject: Subject<'_>) {
    let (facts, lines) = (&subject.facts, subject.changed_lines);
    let mut diagnosis = diagnose::diagnose(facts);
    let is_the_changes_doing = facts.base.passed() || facts.new_tests_on_old_code.passed();
    diagnosis.changed_lines = match diagnosis.cause {
        Cause::ProductBug if is_the_changes_doing => lines.product,
        Cause::TestBug if is_the_changes_doing => lines.tests,
        Cause::Mixed => [lines.product, lines.tests].concat(),
        _ => Vec::new(),
    };
    subject.case.diagnosis = Some(diagnosis);
}
