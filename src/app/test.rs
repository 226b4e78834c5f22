//! The default command: run the tests, and classify the failures.

use std::time::Duration;

use anyhow::Result;

use super::history::{Provenance, conditions};
use super::pipeline::{Pipeline, keep};
use super::session::{Session, SessionOptions, Staged, today};
use super::{failed, filters};
use crate::config::planes;
use crate::diagnose::Plan;
use crate::lab::{self, DiagnoseOptions, Place, Scenario, Tested};
use crate::model::{
    Allowance, Ending, Failure, Inventory, Observation, OwnError, Report, Results, Shard,
};
use crate::policy::Policy;
use crate::runner::{Parallel, Reporter, Selection};

pub struct Request {
    pub fail_fast: bool,
    /// Whether a run of no test, or a filter that matches none, is red.
    pub needs_tests: bool,
    /// `None` leaves it to the configuration.
    pub parallel: Option<bool>,
    pub failed: bool,
    pub staged: bool,
    pub shard: Option<Shard>,
    pub names_only: bool,
    pub diagnose: bool,
    pub base: Option<String>,
    pub reruns: u32,
    pub budget: Option<Duration>,
    pub allow: Vec<Allowance>,
}

pub fn run(request: &Request, options: SessionOptions<'_>) -> Result<Report> {
    let mut session = Session::open(options)?;
    let select = match request.shard {
        _ if request.failed => failed::select(&mut session)?,
        Some(shard) => Selection::Shard(shard),
        None => Selection::All,
    };
    let staged = request.staged.then(|| session.staged()).transpose()?;
    let place = staged.as_ref().map_or(Place::WorkingTree, Staged::place);
    let session = &session;
    let mut lab = session.lab();
    lab.options.fail_fast = request.fail_fast && !session.project.args.has("--no-fail-fast");
    lab.options.parallel = parallel(request, session);
    let pipeline = Pipeline::of_place(&mut lab, place, request.names_only)?;
    let inventory = inventory(session, &pipeline, request.base.as_deref())?;

    // The facts are fixed before any test can write a file, or the user save one.
    let state = session.repo().and_then(|repo| repo.state()).ok();
    let origin = request.diagnose.then(|| {
        let repo = session.repo()?;
        let tree = staged.as_ref().map(|staged| Ok(staged.tree.clone()));
        let tree = tree.unwrap_or_else(|| repo.working_tree())?;
        Ok((repo, tree, repo.base(request.base.as_deref())?))
    });
    // The state is the working tree's, and says nothing of a sandbox.
    let conditions = (state.as_ref())
        .filter(|_| matches!(place, Place::WorkingTree))
        .map(|state| conditions(session, state, &lab.options, &select));

    session.recorder.begin(session.store.as_ref());
    let observation = lab.run(&Scenario {
        place,
        select: select.clone(),
        ..Scenario::default()
    })?;
    let (results, warnings) = account(request, session, &select, &observation);
    let mut analysis = pipeline.analyse_run(session, &observation, results);
    analysis.run.warnings.extend(warnings);

    if let Some(origin) = origin.filter(|_| !analysis.cases.is_empty() && analysis.run.complete) {
        let tested = Tested {
            place,
            select: &select,
            observation: &observation,
            origin,
        };
        let options = DiagnoseOptions {
            plan: Plan {
                reruns: request.reruns,
                may_allow: !request.allow.is_empty(),
            },
            budget: request.budget,
            spec: &pipeline.config.spec,
            classifier: &pipeline.classifier,
        };
        lab::diagnose(&mut lab, tested, &options, &mut analysis)?;
    }
    analysis.run = crate::model::Run {
        commit: state.and_then(|state| state.commit),
        shard: request.shard,
        warnings: analysis.run.warnings,
        ..session.run()
    };

    let mut provenance = Provenance::new(&observation, &analysis);
    provenance.conditions = conditions;
    let policy = Policy {
        allow: &request.allow,
        inventory: &inventory,
        today: today(),
        is_approved: false,
        ran_everything: observation.suites_not_reached() == 0,
    };
    let report = pipeline.conclude(analysis, Some(&policy));
    let store = session.store.as_ref();
    if let Some(store) = store.filter(|_| !matches!(select, Selection::AtLeast(_))) {
        // Without them, suites only start in another order.
        let _ = store.record_durations(&report.suites);
    }
    Ok(keep(report, Some(&provenance), store, &session.recorder))
}

/// Suites that overlap start in the order that their last durations suggest.
fn parallel(request: &Request, session: &Session<'_>) -> Option<Parallel> {
    let configured = &session.config.run;
    (request.parallel.unwrap_or(configured.parallel)).then(|| Parallel {
        serial: configured.apart.clone(),
        expected: (session.store.iter().flat_map(|store| store.durations())).collect(),
    })
}

/// The results, and a warning for each thing that was asked for and did not run.
fn account(
    request: &Request,
    session: &Session<'_>,
    select: &Selection,
    observation: &Observation,
) -> (Results, Vec<String>) {
    let (mut results, mut warnings) = (observation.results(), Vec::new());
    let (left, total) = (observation.suites_not_reached(), observation.suites.len());
    if observation.was_stopped || !observation.build_errors.is_empty() {
        // The report says so itself.
    } else if left > 0 {
        warnings.push(format!("--fail-fast left {left} of {total} suites unrun"));
    } else {
        let is_a_part = *select != Selection::All;
        warnings = filters::complaints(&session.project.args, observation, is_a_part);
        if request.needs_tests {
            results.failures.extend(warnings.drain(..).map(no_tests));
        }
    }
    if let Selection::AtLeast(wanted) = select {
        warnings.extend(failed::caveat(wanted, observation));
    }
    (results, warnings)
}

fn no_tests(message: String) -> Failure {
    Failure {
        suite: "cargo".to_owned(),
        ending: Ending::Unnamed,
        error: OwnError {
            message,
            ..OwnError::default()
        },
        ..Failure::default()
    }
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
