//! The default command: run the tests, and classify the failures.

mod comparison;
mod noise;
mod repeats;
mod request;

use anyhow::{Result, ensure};

use super::failed::{self, KnownFailures, remember};
use super::history::{Provenance, conditions};
use super::pipeline::{Pipeline, keep};
use super::session::{Session, SessionOptions, today};
pub use super::under_test::Subject;
use super::under_test::UnderTest;
use super::{filters, passes, why_flaky};
use crate::cargo::Workspace;
use crate::config::{NoTests, RunSettings};
use crate::diagnose::Effort;
use crate::lab::{self, DiagnoseOptions, Lab, Purpose, Scenario, Tested};
use crate::model::{Analysis, Failure, Format, Observation, Report, Results};
use crate::policy::Policy;
use crate::process::interrupted;
use crate::runner::{Parallel, Selection};
use comparison::EarlierPasses;
pub use request::{Accepted, Request, Tests};

const DEFAULT_RERUNS: u32 = 2;

pub struct Response {
    pub report: Report,
    /// What the configuration wants on stdout.
    pub format: Option<Format>,
}

pub fn run(request: &Request, options: SessionOptions<'_>) -> Result<Response> {
    ensure!(
        !matches!(request.subject, Subject::Commit(_)) || Workspace::has_manifest(&options.cargo),
        "--commit needs the workspace in the working tree too, for its settings and its target \
         directory, and there is no Cargo.toml here; switch to a branch that has one"
    );
    let mut session = Session::open(options)?;
    Ok(Response {
        report: run_in(&mut session, request)?,
        format: session.config.run.format,
    })
}

pub(super) fn run_in(session: &mut Session<'_>, request: &Request) -> Result<Report> {
    if request.tests != Tests::Failed {
        return run_once(session, request, None);
    }
    let fail_fast = request.settings(&session.config.run).fail_fast;
    failed::run_each(session, fail_fast, |session, known| {
        run_once(session, request, Some(known))
    })
}

fn run_once(
    session: &mut Session<'_>,
    request: &Request,
    known_failures: Option<&KnownFailures>,
) -> Result<Report> {
    let mut settings = request.settings(&session.config.run);
    settings.no_tests = request.no_tests(session)?;
    request.warn_of_the_unused(&settings, session);
    if settings.diagnose {
        session.project.args.refuse_prebuilt("--diagnose")?;
    }
    let under_test = UnderTest::resolve(session, &request.subject)?;
    let (session, place) = (&*session, under_test.place());

    let mut lab = session.lab();
    lab.options.fail_fast = settings.fail_fast && !session.project.args.has("--no-fail-fast");
    lab.options.parallel = parallel(&settings, session);
    lab.commit.clone_from(&under_test.commit);
    let pipeline = Pipeline::of_place(session, &mut lab, place, settings.names_only)?;
    let inventory = comparison::inventory(request, session, &pipeline)?;
    let (roles, skips) = (&pipeline.config.changed, request.tests == Tests::Changed);
    if skips {
        passes::check_readers(&mut lab, place, roles)?;
    }
    lab.book = passes::open(session, roles, under_test.digest(), skips);
    // The facts are fixed before any test can write a file, or the user save one.
    let mut origin = None;
    if settings.diagnose {
        let named = settings.base.as_deref();
        origin = Some(comparison::origin(
            request,
            named,
            session,
            &under_test,
            &mut lab,
        ));
    }

    session.recorder.begin(session.store.as_ref());
    let run = TestRun::make(request, known_failures, &under_test, session, &mut lab)?;
    let mut analysis = run.analyse(&settings, &pipeline, session, &mut lab)?;
    let observation = &run.observation;
    if let Some(origin) = origin
        && !analysis.cases.is_empty()
        && analysis.run.complete
    {
        // A diagnosis may take long, and whatever ends it must not cost the results.
        session.recorder.store_draft(&analysis);
        let tested = Tested {
            place,
            select: &run.select,
            observation,
            origin,
            is_unchanged: &|| under_test.is_unchanged(session),
        };
        let record = lab.book.take().map(|book| book.passes);
        let earlier = EarlierPasses::new(request, session, record.unwrap_or_default());
        let options = DiagnoseOptions {
            effort: Effort {
                reruns: settings.reruns.unwrap_or(DEFAULT_RERUNS),
                may_allow: !settings.allow.is_empty(),
            },
            budget: settings.budget,
            may_look_back: request.may_look_back(&settings),
            spec: &pipeline.config.spec,
            classifier: &pipeline.classifier,
            passed_before: &|base, test| earlier.saw_pass(base, test),
            keep_reproducer: &|test, name, it| why_flaky::keep(session, test, name, it),
        };
        lab::diagnose(&mut lab, tested, &options, &mut analysis)?;
        repeats::reconcile(&mut analysis.cases);
    }
    analysis.run.complete &= !interrupted();
    analysis.run.duration_seconds = session.run().duration_seconds;
    analysis.run.warnings.extend(lab.leaks.conclude());

    let mut provenance = Provenance::new(observation, &analysis);
    provenance.conditions = run.conditions;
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
    if let Some(store) = store
        && request.tests != Tests::Failed
    {
        // Without them, suites only start in another order.
        let _ = store.record_durations(&report.suites);
    }
    Ok(keep(report, Some(&provenance), store, &session.recorder))
}

/// The user's own run of the tests, before any experiment.
struct TestRun<'a> {
    request: &'a Request,
    under_test: &'a UnderTest,
    select: Selection,
    observation: Observation,
    /// What a reader must know before taking it for good news.
    caveat: Option<String>,
    /// All that must be equal for the history to take another run for identical.
    conditions: Option<Vec<String>>,
}

impl<'a> TestRun<'a> {
    /// Runs the tests, and tells `--failed` and `--changed` how they went.
    fn make(
        request: &'a Request,
        known_failures: Option<&KnownFailures>,
        under_test: &'a UnderTest,
        session: &Session<'_>,
        lab: &mut Lab<'_>,
    ) -> Result<Self> {
        let (place, tree) = (under_test.place(), under_test.digest());
        let asked_for = match (known_failures, request.tests) {
            (Some(known), _) => Selection::AtLeast(known.ids()),
            (None, Tests::Shard(shard)) => Selection::Shard(shard),
            (None, _) => Selection::All,
        };
        let conditions = tree.map(|tree| conditions(session, tree, &lab.options, &asked_for));
        let (select, observation) = match known_failures {
            Some(known) => known.run(lab, place, tree, request.repeat, &session.recorder)?,
            None => {
                let scenario = Scenario {
                    purpose: Purpose::Run,
                    place,
                    select: asked_for.clone(),
                    ..Scenario::default()
                };
                let observation = if let Some(watcher) = &request.watcher {
                    lab.build(place, &[])?;
                    // It listens until the run is over.
                    let _ = watcher.send(lab.sources(place)?);
                    failed::run_them_first(session, lab, &scenario)?
                } else {
                    lab.run_rounds(&scenario, request.repeat)?
                };
                (asked_for, observation)
            }
        };
        let is_a_replay = known_failures.is_some_and(|known| known.has_the_same_arguments);
        remember(session, &observation, &select, place, tree, is_a_replay);
        passes::save(session, lab, &observation, &select, tree);
        Ok(Self {
            request,
            under_test,
            select,
            caveat: known_failures.and_then(|known| known.caveat(session, &observation)),
            observation,
            conditions,
        })
    }

    fn analyse(
        &self,
        settings: &RunSettings,
        pipeline: &Pipeline,
        session: &Session<'_>,
        lab: &mut Lab<'_>,
    ) -> Result<Analysis> {
        let (observation, under_test) = (&self.observation, self.under_test);
        let (results, mut warnings) = account(settings, session, &self.select, observation);
        warnings.extend(self.caveat.clone());
        warnings.extend(under_test.check(lab, session, observation)?);
        let mut analysis = pipeline.analyse_run(session, observation, &self.select, results);
        noise::reconsider(
            &mut analysis.cases,
            &pipeline.classifier,
            lab,
            under_test.place(),
        );
        if let Some(rounds) = &observation.rounds {
            repeats::attach(rounds, !under_test.is_unchanged(session), &mut analysis);
        }
        let run = &mut analysis.run;
        run.complete &= !observation.was_stopped;
        run.warnings.extend(warnings);
        run.commit = under_test.head();
        run.commit_only = under_test.commit.is_some();
        run.failed_only = self.request.tests == Tests::Failed;
        run.staged = self.request.subject == Subject::Staged;
        if self.request.tests == Tests::Changed {
            let narrowing = lab.book.as_ref().and_then(|book| book.narrowing.clone());
            run.changed = Some(narrowing.unwrap_or_default());
        }
        if let Tests::Shard(shard) = self.request.tests {
            run.shard = Some(shard);
            run.listing = Some(observation.listing(&lab.code_digest(under_test.place())?));
        }
        Ok(analysis)
    }
}

/// Suites that overlap start in the order that their last durations suggest.
fn parallel(settings: &RunSettings, session: &Session<'_>) -> Option<Parallel> {
    if !settings.parallel {
        return None;
    }
    Some(Parallel {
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
    if observation.was_stopped
        || observation.was_abandoned()
        || !observation.build_errors.is_empty()
    {
        // The report says so itself.
    } else if left > 0 {
        let why = if settings.fail_fast {
            "--fail-fast"
        } else {
            "an early stop"
        };
        warnings.push(format!("{why} skipped {left} of {total} suites"));
    } else {
        let is_a_part = *select != Selection::All || observation.has_skipped_a_suite();
        let args = &session.project.args;
        warnings = filters::complaints(args, observation, is_a_part);
        let has_run_a_test = results.counts.passed > 0 || !results.failures.is_empty();
        let are_failures = match settings.no_tests.unwrap_or(NoTests::Auto) {
            NoTests::Fail => true,
            NoTests::Warn => false,
            // A recorded run may have left nothing to do.
            NoTests::Auto => {
                args.uses_nextest() && !has_run_a_test && !is_a_part && !args.reruns_a_recording()
            }
        };
        if are_failures {
            let failures = warnings
                .drain(..)
                .map(|warning| Failure::unnamed("cargo", warning));
            results.failures.extend(failures);
        }
    }
    (results, warnings)
}
