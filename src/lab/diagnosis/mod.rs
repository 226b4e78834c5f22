//! `--diagnose`: makes the experiments that the planner asks for, and gives each failure its cause.

mod base;
mod culprit;
mod experiments;
mod interference;
mod output;
mod probe;
mod versions;

use std::ops::Range;
use std::time::Duration;

use anyhow::Result;

use super::{Lab, Place};
use crate::classify::Classifier;
use crate::diagnose::{self, Experiment, Facts, Hint, Plan};
use crate::git::{Baseline, Repo, Tree};
use crate::model::{
    Analysis, Base, Case, Failure, Investigation, Observation, Probe, SuiteRun, TestId,
};
use crate::process::Deadline;
use crate::runner::{Harness, Rerun, Selection, Suite};
use crate::source::SpecFiles;
use culprit::{Hunt, Outcome};
use experiments::{Account, Experiments};
#[cfg(any(fuzzing, test))]
pub use probe::named::things as probed_subjects;
use versions::Versions;

/// A suite that finished here may hang elsewhere. With no `--timeout`, it gets this many times
/// what the slowest suite took, and at least the floor.
const TIMEOUT_FACTOR: u32 = 10;
const MIN_TIMEOUT: Duration = Duration::from_secs(60);
/// For all searches for a culprit together, with no `--budget`.
const SEARCH_BUDGET: Duration = Duration::from_secs(5 * 60);

pub struct DiagnoseOptions<'a> {
    pub plan: Plan,
    pub budget: Option<Duration>,
    pub spec: &'a SpecFiles,
    pub classifier: &'a Classifier,
    /// Whether the test is on record as passing on the base's files. The run is of its suite there.
    pub passed_before: &'a dyn Fn(&Base, &SuiteRun, &TestId) -> bool,
}

/// The run that is to be explained.
pub struct Tested<'a> {
    pub place: Place<'a>,
    pub select: &'a Selection,
    pub observation: &'a Observation,
    pub origin: Result<Origin<'a>>,
    /// Whether its files are still as they were before the run.
    pub is_unchanged: &'a dyn Fn() -> bool,
}

/// What was tested, and what to compare it with, as they were before any test ran.
pub struct Origin<'a> {
    pub repo: &'a Repo,
    pub tree: Tree,
    /// The commit that it is, or is on top of.
    pub head: Option<String>,
    pub base: Baseline,
    /// Where to look for a failure that the base shows too.
    pub earlier_base: Option<Baseline>,
}

/// A failure under investigation.
struct Subject<'a> {
    case: &'a mut Case,
    /// A failure of the build has none.
    suite: Option<&'a Suite>,
    facts: Facts,
    /// Whether its suite fails as it did only with the run's other targets.
    needs_all_targets: bool,
    outcome: Outcome,
    /// Where the line that failed was at the base, if that is known.
    lines_at_base: Option<Range<u32>>,
    failure_at_base: Option<Failure>,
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
    let root = &lab.project(tested.place)?.workspace.root;
    lab.examples =
        super::renamed::Examples::of(analysis.cases.iter().map(|case| &case.failure), root);
    let probes = &mut analysis.machine.probes;
    let mut subjects = subjects(&mut analysis.cases, &suites, options.classifier, probes);
    let named = subjects.iter().filter(|it| it.facts.has_a_name);
    let failing = Vec::from_iter(named.map(|it| (it.case.failure.id(), it.facts.ending)));
    let origin = tested.origin.as_ref().map_err(|error| format!("{error:#}"));
    let mut account = Account::default();

    // Returns the versions, if the failures could be compared with the base.
    let mut investigate = |base: Result<&Baseline, String>, subjects: &mut [Subject<'_>]| {
        let versions = origin.clone().and_then(|Origin { repo, tree, .. }| {
            let (tree, base) = (tree.clone(), base?.clone());
            let versions = (lab.ignored_files()).and_then(|ignored| {
                Versions::read(repo, tree, ignored, base, options.spec, subjects)
            });
            versions.map_err(|error| format!("{error:#}"))
        });
        let mut experiments = Experiments {
            lab,
            options,
            place: tested.place,
            select: tested.select,
            failing: &failing,
            versions: &versions,
            account: &mut account,
            has_all_targets: false,
        };
        follow_plan(&mut experiments, subjects, tested.is_unchanged);
        // A test may need another target's program, or what another suite wrote.
        for subject in subjects.iter_mut() {
            if subject.facts.needs_other_targets() {
                subject.facts.forget_copies();
                (subject.needs_all_targets, experiments.has_all_targets) = (true, true);
            }
        }
        follow_plan(&mut experiments, subjects, tested.is_unchanged);
        versions.ok()
    };
    let versions = investigate(origin.clone().map(|it| &it.base), &mut subjects);
    let is_older =
        |it: &mut Subject<'_>| it.facts.is_steady() && it.facts.change.base.always_fails();
    let earlier = origin.clone().ok().and_then(|it| it.earlier_base.as_ref());
    let mut older = Vec::from_iter(subjects.extract_if(.., |it| earlier.is_some() && is_older(it)));
    let earlier_versions =
        (earlier.filter(|_| !older.is_empty())).and_then(|it| investigate(Ok(it), &mut older));

    // Every cause is known before any search begins, so a search cannot use up another's time.
    let _default_deadline = options
        .budget
        .is_none()
        .then(|| Deadline::after(SEARCH_BUDGET));
    for (versions, subjects) in [(&versions, &mut subjects), (&earlier_versions, &mut older)] {
        if let (Ok(origin), Some(versions)) = (&origin, versions) {
            let hunt = Hunt {
                repo: origin.repo,
                head: origin.head.as_deref(),
                versions,
                compiled: lab.compiled(tested.place)?,
                select: tested.select,
                failing: &failing,
            };
            hunt.run(lab, subjects, &mut account);
        }
    }

    let rerun = lab.rerun(tested.place);
    (subjects.into_iter().chain(older)).for_each(|it| conclude(it, &rerun));
    analysis.experiments = account.completed;
    analysis.investigation = Some(Investigation {
        not_run: account.not_run,
        base: versions.map(|it| it.base),
        earlier_base: earlier_versions.map(|it| it.base),
        builds: lab.builds,
    });
    Ok(())
}

fn follow_plan(
    experiments: &mut Experiments<'_, '_>,
    subjects: &mut [Subject<'_>],
    is_unchanged: &dyn Fn() -> bool,
) {
    use Experiment::{Again, Alone, Interference, Interferers};
    let plan = experiments.options.plan;
    while let Some(step) = plan.next(subjects.iter().map(|it| &it.facts)) {
        // A test that rewrites its own expectation passes the second time, and is no flake.
        let is_in_place = matches!(step.experiment, Again | Alone | Interference | Interferers)
            && subjects.iter().any(|it| !it.facts.tree_has_changed);
        if is_in_place && !is_unchanged() {
            (subjects.iter_mut()).for_each(|it| it.facts.tree_has_changed = true);
            continue;
        }
        let members = subjects.iter_mut().filter(|it| step.includes(&it.facts));
        experiments.make(&step, members.collect());
    }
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
            has_a_name: failure.test.is_some(),
            spec: case.spec.clone(),
            ..Facts::new()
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
            needs_all_targets: false,
            outcome: Outcome::default(),
            lines_at_base: None,
            failure_at_base: None,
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

fn conclude(subject: Subject<'_>, rerun: &Rerun) {
    let (facts, outcome) = (&subject.facts, subject.outcome);
    let mut diagnosis = diagnose::diagnose(facts);
    diagnosis.evidence.extend(outcome.evidence);
    (diagnosis.culprit, diagnosis.changed_lines) = (outcome.culprit, outcome.lines);
    let failure = &mut subject.case.failure;
    match subject.suite.filter(|_| !diagnosis.caused_by.is_empty()) {
        Some(suite) => {
            let tests = diagnosis.caused_by.iter().chain(&failure.test);
            let args = suite.rerun(&Vec::from_iter(tests.map(String::as_str)), &[], &rerun.args);
            (failure.rerun, failure.needs_company) = (Some(rerun.command(failure, &args)), false);
        }
        None => failure.needs_company |= facts.alone.always_passes(),
    }
    subject.case.diagnosis = Some(diagnosis);
}
