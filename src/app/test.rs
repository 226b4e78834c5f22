//! The default command: run the tests, and classify the failures.

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Result, anyhow};

use super::changed::{self, Compared};
use super::failed::{KnownFailures, remember};
use super::filters;
use super::history::{Provenance, conditions, saw_pass};
use super::pipeline::{Pipeline, keep};
use super::session::{Session, SessionOptions, today};
use super::staged::Staged;
use crate::config::{NoTests, RunSettings, planes};
use crate::diagnose::Plan;
use crate::lab::{self, DiagnoseOptions, Lab, Origin, Place, Purpose, Scenario, Tested};
use crate::model::{
    Allowance, Base, Failure, Inventory, Observation, Report, Results, Shard, SuiteRun, TestId,
};
use crate::policy::Policy;
use crate::process::interrupted;
use crate::runner::{Parallel, Reporter, Selection, nextest};

const DEFAULT_RERUNS: u32 = 2;

/// What is `None`, false or empty is left to the configuration.
#[derive(Default)]
pub struct Request {
    pub fail_fast: bool,
    pub no_tests: Option<NoTests>,
    pub parallel: Option<bool>,
    pub failed: bool,
    pub changed: bool,
    pub staged: bool,
    pub commit: Option<String>,
    pub shard: Option<Shard>,
    pub names_only: bool,
    pub diagnose: Option<bool>,
    pub base: Option<String>,
    pub reruns: Option<u32>,
    pub budget: Option<Duration>,
    pub allow: Vec<Allowance>,
}

impl Request {
    fn settings(&self, configured: &RunSettings) -> RunSettings {
        // The change under test may have written the file, so it cannot choose the base that excuses it.
        let allow =
            match self.allow.is_empty() && self.base.is_some() && self.diagnose != Some(false) {
                true => configured.allow.clone(),
                false => self.allow.clone(),
            };
        RunSettings {
            fail_fast: self.fail_fast || configured.fail_fast,
            no_tests: self.no_tests.or(configured.no_tests),
            names_only: self.names_only || configured.names_only,
            diagnose: self.diagnose.unwrap_or(configured.diagnose) || !allow.is_empty(),
            base: self.base.clone().or(configured.base.clone()),
            reruns: self.reruns.or(configured.reruns),
            budget: self.budget.or(configured.budget),
            allow,
            parallel: self.parallel.unwrap_or(configured.parallel),
            ..configured.clone()
        }
    }
}

pub fn run(request: Request, options: SessionOptions<'_>) -> Result<Report> {
    run_in(Session::open(options)?, request)
}

pub(super) fn run_in(mut session: Session<'_>, request: Request) -> Result<Report> {
    let settings = request.settings(&session.config.run);
    if !settings.diagnose && (request.budget.is_some() || request.reruns.is_some()) {
        session.recorder.warn(anyhow!(
            "--reruns and --budget do nothing without --diagnose"
        ));
    }
    if request.allow.is_empty()
        && !session.config.run.allow.is_empty()
        && settings.allow.is_empty()
        && settings.diagnose
    {
        session.recorder.warn(anyhow!(
            "`allow` under [run] applies only with --base on the command line"
        ));
    }
    let failed = (request.failed.then(|| KnownFailures::read(&mut session))).transpose()?;
    let (args, root) = (&session.project.args, &session.project.workspace.root);
    if session.runner.is_none() && !args.uses_nextest() && root.join(nextest::CONFIG_FILE).exists()
    {
        session.recorder.warn(anyhow!(
            "{} is not used; give --runner nextest, or set `runner` under [run]",
            nextest::CONFIG_FILE
        ));
    }
    let select = match (&failed, request.shard) {
        (Some(failed), _) => Selection::AtLeast(failed.ids()),
        (None, Some(shard)) => Selection::Shard(shard),
        (None, None) => Selection::All,
    };
    if settings.diagnose {
        session.project.args.refuse_prebuilt("--diagnose")?;
    }
    let staged = match &request.commit {
        Some(rev) => Some(Staged::of_commit(&mut session, rev)?),
        None => (request.staged.then(|| Staged::read(&mut session))).transpose()?,
    };
    let commit = staged.as_ref().and_then(|it| it.commit.clone());
    let place = staged.as_ref().map_or(Place::WorkingTree, Staged::place);
    let session = &session;
    let mut lab = session.lab();
    lab.options.fail_fast = settings.fail_fast && !session.project.args.has("--no-fail-fast");
    lab.commit.clone_from(&commit);
    lab.options.parallel = parallel(&settings, session);
    let pipeline = Pipeline::of_place(&mut lab, place, settings.names_only)?;
    let inventory = inventory(session, &pipeline, request.base.as_deref())?;

    // The facts are fixed before any test can write a file, or the user save one.
    let state = session.repo().and_then(|repo| repo.state()).ok();
    let origin = (settings.diagnose).then(|| origin(&settings, session, staged.as_ref(), &mut lab));
    let compared = request.changed.then(|| {
        // A hook is to judge its own commit, whatever base the configuration has for a diagnosis.
        let named = request.base.as_deref().or(request.staged.then_some("HEAD"));
        let base = base(
            session,
            named.or(settings.base.as_deref()),
            commit.as_deref(),
        );
        Compared::read(session, base, staged.as_ref().map(|it| &it.tree))
    });
    // The state is the working tree's, and says nothing of a sandbox.
    let in_place = state
        .as_ref()
        .filter(|_| matches!(place, Place::WorkingTree));

    session.recorder.begin(session.store.as_ref());
    let narrowed =
        compared.map(|it| changed::select(session, &mut lab, place, it, &pipeline.config.changed));
    let (narrowed, narrowing) = narrowed.transpose()?.unzip();
    let select = narrowed.unwrap_or(select);
    let (run_options, asked_for) = (lab.options.clone(), select.clone());
    let conditions_on = |tree: &str| conditions(session, tree, &run_options, &asked_for);
    let tree = in_place.map(|state| state.digest.as_str());
    let (select, observation) = match &failed {
        Some(failed) => failed.run(&mut lab, place, tree)?,
        None => (
            select.clone(),
            lab.run(&Scenario {
                purpose: Purpose::Run,
                place,
                select: select.clone(),
                ..Scenario::default()
            })?,
        ),
    };
    let select = &select;
    remember(session, &observation, select, place, tree);
    let (results, mut warnings) = account(&settings, session, select, &observation);
    warnings.extend(failed.and_then(|failed| failed.caveat(&observation)));
    if let Some(staged) = &staged {
        warnings.extend(staged.check(&mut lab, session.repo()?, &observation)?);
    }
    let mut analysis = pipeline.analyse_run(session, &observation, results);
    analysis.run.complete &= !observation.was_stopped;
    analysis.run.warnings.extend(warnings);
    analysis.run.commit_only = commit.is_some();
    analysis.run.commit = commit.or(state.as_ref().and_then(|state| state.commit.clone()));
    analysis.run.changed = narrowing;
    analysis.run.staged = request.staged;
    analysis.run.shard = request.shard;
    if request.shard.is_some() {
        analysis.run.listing = Some(observation.listing(&lab.code_digest(place)?));
    }

    if let Some(origin) = origin.filter(|_| !analysis.cases.is_empty() && analysis.run.complete) {
        // A diagnosis may take long, and whatever ends it must not cost the results.
        session.recorder.store_draft(&analysis);
        let tested = Tested {
            place,
            select,
            observation: &observation,
            origin,
            is_unchanged: &|| {
                let now = || session.repo().and_then(|repo| repo.state());
                in_place.is_none_or(|then| now().is_ok_and(|now| now.digest == then.digest))
            },
        };
        let history = session.store.as_ref().and_then(|it| it.history().ok());
        let at_bases = RefCell::new(HashMap::new());
        let passed_before = |base: &Base, run: &SuiteRun, id: &TestId| {
            let mut at_bases = at_bases.borrow_mut();
            let conditions = at_bases.entry(base.commit.clone()).or_insert_with(|| {
                let tree = session.repo().and_then(|repo| repo.digest_at(&base.commit));
                conditions_on(&tree.unwrap_or_default())
            });
            history
                .as_ref()
                .is_some_and(|it| saw_pass(it, conditions, run, id))
        };
        let options = DiagnoseOptions {
            plan: Plan {
                reruns: settings.reruns.unwrap_or(DEFAULT_RERUNS),
                may_allow: !settings.allow.is_empty(),
            },
            budget: settings.budget,
            spec: &pipeline.config.spec,
            classifier: &pipeline.classifier,
            passed_before: &passed_before,
        };
        lab::diagnose(&mut lab, tested, &options, &mut analysis)?;
    }
    analysis.run.complete &= !interrupted();
    analysis.run.duration_seconds = session.run().duration_seconds;
    analysis.run.warnings.extend(lab.leaks.conclude());

    let mut provenance = Provenance::new(&observation, &analysis);
    provenance.conditions = in_place.map(|state| conditions_on(&state.digest));
    let policy = Policy {
        allow: &settings.allow,
        inventory: &inventory,
        today: today(),
        is_approved: false,
        is_lenient: false,
        ran_everything: observation.ran_everything(),
    };
    let report = pipeline.conclude(analysis, Some(&policy));
    let store = session.store.as_ref();
    if let Some(store) =
        store.filter(|_| !matches!(select, Selection::AtLeast(_)) && !request.failed)
    {
        // Without them, suites only start in another order.
        let _ = store.record_durations(&report.suites);
    }
    Ok(keep(report, Some(&provenance), store, &session.recorder))
}

fn origin<'a>(
    settings: &RunSettings,
    session: &'a Session<'_>,
    staged: Option<&Staged>,
    lab: &mut Lab<'_>,
) -> Result<Origin<'a>> {
    let repo = session.repo()?;
    let commit = staged.and_then(|it| it.commit.clone());
    let base = base(session, settings.base.as_deref(), commit.as_deref())?;
    if let Some(doubt) = repo.doubt_about(&base).filter(|_| settings.base.is_none()) {
        session.recorder.warn(anyhow!(doubt));
    }
    let earlier_base =
        (settings.base.is_none() && commit.is_none()).then(|| repo.earlier_base(&base));
    lab.ignored_files()?;
    Ok(Origin {
        repo,
        tree: staged.map_or_else(|| repo.working_tree(), |it| Ok(it.tree.clone()))?,
        head: commit.or(repo.head()?),
        earlier_base: earlier_base.flatten(),
        base,
    })
}

/// The one that is named, or else the one that suits the commit or the working tree.
fn base(session: &Session<'_>, named: Option<&str>, commit: Option<&str>) -> Result<Base> {
    match (named, commit) {
        (None, Some(commit)) => session.repo()?.base_of(commit),
        _ => session.repo()?.base(named),
    }
}

/// Suites that overlap start in the order that their last durations suggest.
fn parallel(settings: &RunSettings, session: &Session<'_>) -> Option<Parallel> {
    settings.parallel.then(|| Parallel {
        serial: settings.apart.clone(),
        expected: (session.store.iter().flat_map(|store| store.durations())).collect(),
    })
}

/// The results, and a warning for each thing that was asked for and did not run.
fn account(
    settings: &RunSettings,
    session: &Session<'_>,
    select: &Selection,
    observation: &Observation,
) -> (Results, Vec<String>) {
    let (mut results, mut warnings) = (observation.results(), Vec::new());
    let (left, total) = (observation.suites_not_reached(), observation.suites.len());
    if observation.was_stopped || !observation.build_errors.is_empty() {
        // The report says so itself.
    } else if left > 0 {
        let why = if settings.fail_fast {
            "--fail-fast"
        } else {
            "an early stop"
        };
        warnings.push(format!("{why} skipped {left} of {total} suites"));
    } else {
        let is_a_part = *select != Selection::All;
        warnings = filters::complaints(&session.project.args, observation, is_a_part);
        let is_nextests_choice = settings.no_tests.is_none() && session.project.args.uses_nextest();
        let has_run_a_test = results.counts.passed > 0 || !results.failures.is_empty();
        if settings.no_tests == Some(NoTests::Fail)
            || is_nextests_choice && !has_run_a_test && !is_a_part
        {
            let failures = warnings.drain(..).map(|it| Failure::unnamed("cargo", it));
            results.failures.extend(failures);
        }
    }
    (results, warnings)
}

/// With a base, the change under test cannot freeze its own failures.
fn inventory(session: &Session<'_>, pipeline: &Pipeline, base: Option<&str>) -> Result<Inventory> {
    let Some(base) = base else {
        return planes::on_disk(&pipeline.root);
    };
    let at_base = || {
        let repo = session.repo()?;
        let tree = repo.tree_at(&repo.base(Some(base))?.commit)?;
        planes::in_version(&tree, repo.workspace())
    };
    Ok(at_base().unwrap_or_else(|error| {
        if pipeline.root.join(planes::FILE).exists() {
            let problem = error.context("no freeze applies, since the base cannot be read");
            session.recorder.warn(problem);
        }
        Inventory::default()
    }))
}
