//! The default command: run the tests, and classify the failures.

use std::time::Duration;

use anyhow::Result;

use super::causes::CauseOptions;
use super::output::{OutputOptions, begin_storing};
use super::session::{Session, parse_duration, today};
use super::staged::Staged;
use super::{Exit, console, failed, remember, strays};
use crate::classify::Classifier;
use crate::config::planes;
use crate::experiment::{self, Findings};
use crate::model::{Failure, Inventory, Report, Shard, SpecLink};
use crate::process;
use crate::process::{Folder, files_below};
use crate::run::{self, CargoArgs, NoTests, Outcome};
use crate::source::Specification;
use crate::{report, tracker};

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Running")]
pub struct Args {
    /// Stop a test binary after this long with no result, such as 30s or 5m
    #[arg(long, value_name = "T", value_parser = parse_duration)]
    timeout: Option<Duration>,
    /// Stop after the first test binary that fails
    #[arg(long)]
    fail_fast: bool,
    /// What to do when a filter matches no test, or no test runs
    #[arg(long, value_name = "ACTION", value_enum, default_value_t)]
    no_tests: NoTests,
    /// Run several test binaries at once, the longest first
    #[arg(long, overrides_with = "no_parallel")]
    parallel: bool,
    /// Run one at a time, whatever the configuration says
    #[arg(long)]
    no_parallel: bool,
    /// Run only what failed in the last run
    #[arg(long, conflicts_with = "shard")]
    failed: bool,
    /// Test what is staged in git, and not the working tree
    #[arg(long)]
    staged: bool,
    /// Run only part M of N of the tests
    #[arg(long, value_name = "M/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    causes: CauseOptions,
    #[command(flatten)]
    output: OutputOptions,
}

pub fn run(args: &Args, cargo: &CargoArgs) -> Result<Exit> {
    let mut session = args.open_session(cargo)?;
    let staged = args
        .staged
        .then(|| Staged::enter(&mut session))
        .transpose()?;
    let session = &session;

    let inventory = inventory(session, args.causes.base.as_deref())?;
    let mut stored = begin_storing(session.store.clone());
    let mut witness = session.witness(stored.as_mut());
    let classifier = Classifier::new(session.config.rules.clone(), args.output.names_only);
    // What does not need the results is done while cargo builds, so that it costs no time.
    let (outcome, repo) = process::side_by_side(
        || run::run_tests(&session.settings, &mut witness),
        || {
            let repo = session.repo().map(|repo| (repo.state().ok(), repo));
            session.prepare_to_report(&classifier);
            repo
        },
    );
    let mut outcome = outcome?;
    if let Some(only) = &session.settings.only {
        outcome.warnings.extend(failed::caveat(only, &outcome));
    }
    let state = repo.as_ref().ok().and_then(|(state, _)| state.clone());

    let mut report = session.report(&outcome, &classifier);
    report.run.commit = state.as_ref().and_then(|state| state.commit.clone());
    link_to_specification(&mut report, &outcome.results.failures, session);

    let mut reruns = Vec::new();
    if args.causes.are_wanted() && report.is_red() && report.run.complete {
        let tested = repo.and_then(|(_, repo)| {
            let tree = staged.as_ref().map(|staged| Ok(staged.tree.clone()));
            Ok((tree.unwrap_or_else(|| repo.working_tree())?, repo))
        });
        let brief = args.causes.brief(session, tested, &classifier);
        let findings =
            experiment::investigate(brief, &outcome, &report.per_test_analysis, &mut witness);
        reruns = add_causes(&mut report, findings, &outcome, &args.causes, session);
    }
    drop(witness);
    report.run.warnings.extend(strays::stop(&session.masker));
    report::apply_planes(&mut report, &inventory, today(), !outcome.stopped_early);

    let _saving = stored.is_some().then(|| {
        // The state is the working tree's, and says nothing of a copy.
        let state = state.filter(|_| !staged.as_ref().is_some_and(Staged::is_in_a_copy));
        remember::run(session, &mut report, &outcome, state.as_ref(), &reruns)
    });
    report.run.duration_seconds = session.seconds_elapsed();
    let delivered = args.output.deliver(&mut report, stored, session.detail);
    let exit = Exit::after(&report, delivered);
    // The process is about to end, and freeing thousands of failures one by one takes time.
    std::mem::forget((report, outcome.results));
    exit
}

impl Args {
    fn open_session(&self, cargo: &CargoArgs) -> Result<Session> {
        let mut session = Session::open(cargo, self.timeout, &self.output.store)?;
        session.settings.fail_fast = self.fail_fast && !cargo.has("--no-fail-fast");
        session.settings.no_tests = self.no_tests;
        session.settings.shard = self.shard;
        if self.parallel || session.config.run.parallel && !self.no_parallel {
            session.run_in_parallel();
        }
        self.causes.warn_if_idle();
        if self.failed {
            failed::narrow(&mut session)?;
        }
        Ok(session)
    }
}

/// Returns each failure's id, and how often it passed and failed when it was repeated.
fn add_causes(
    report: &mut Report,
    findings: Findings,
    outcome: &Outcome,
    options: &CauseOptions,
    session: &Session,
) -> Vec<(String, u32, u32)> {
    let reruns = (report.per_test_analysis.iter().zip(&findings.tests))
        .map(|(test, finding)| (test.id.to_string(), finding.reruns.0, finding.reruns.1))
        .collect();
    options.write(findings, !outcome.stopped_early, report, &session.masker);
    report::apply_overrides(report, &session.config.overrides);
    if let Some(settings) = &session.config.tracker {
        tracker::correlate(report, Some(settings), &|_| true, &session.masker);
        let trouble = report.jira_correlation.reason.iter();
        let warnings = trouble.map(|reason| format!("the tracker is unavailable: {reason}"));
        report.run.warnings.extend(warnings);
    }
    report.run.complete = !process::interrupted();
    reruns
}

/// With a base, the change under test cannot freeze its own failures.
fn inventory(session: &Session, base: Option<&str>) -> Result<Inventory> {
    let Some(base) = base else {
        return planes::on_disk(&session.settings.workspace.root);
    };
    let at_base = || {
        let repo = session.repo()?;
        planes::in_version(
            &repo.tree_at(&repo.base(Some(base))?.commit)?,
            repo.workspace(),
        )
    };
    Ok(at_base().unwrap_or_else(|error| {
        if session.settings.workspace.root.join(planes::FILE).exists() {
            console::warning(&error.context("no freeze applies, since the base cannot be read"));
        }
        Inventory::default()
    }))
}

fn link_to_specification(report: &mut Report, failures: &[Failure], session: &Session) {
    if failures.iter().all(|failure| failure.spec_ids.is_empty()) {
        return;
    }
    let root = &session.settings.workspace.root;
    match Specification::read(&Folder(root), root, &session.config.spec, files_below) {
        Ok(specification) => {
            let link = |id: &String| {
                let link = specification.link(id);
                let clause = link
                    .clause
                    .as_deref()
                    .map(|text| session.masker.mask(text).into_owned());
                SpecLink { clause, ..link }
            };
            for (test, failure) in report.per_test_analysis.iter_mut().zip(failures) {
                test.spec = failure.spec_ids.iter().map(link).collect();
            }
        }
        Err(error) => report.run.warnings.push(format!("{error:#}")),
    }
}
