//! `why-flaky`: find why one test is flaky, make it fail again, or check a fix.

mod known;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::session::{Session, SessionOptions};
use crate::flake::{self, Bench, Fault, Lever, Reproducer, Stopped};
use crate::lab::{Lab, Place, Rig, where_stuck};
use crate::model::{Ending, FlakeReport, FlakeVerdict, TestId};
use crate::process::{Folder, interrupted, masker};
use crate::report::Mask;
use crate::runner::{Event, Reporter, Suite};
use crate::source::excerpt_at;
use crate::text::count;
use crate::text::escape::printable;

/// Fewer are no reason to say that a test never fails.
const RUNS_FOR_A_PASS: u32 = 20;
/// Fewer do not show that a test always fails.
const RUNS_FOR_A_FAILURE: u32 = 3;

pub struct Request {
    pub job: Job,
    pub budget: Duration,
}

pub enum Job {
    /// With neither, the failure to explain is the first that comes.
    Explain {
        log: Option<PathBuf>,
        run: Option<PathBuf>,
    },
    /// With the words of a debugger's command, if one is to run the test.
    Replay(Vec<String>),
    Verify,
}

pub fn run(request: &Request, mut options: SessionOptions<'_>) -> Result<FlakeReport> {
    let [wanted] = options.cargo.names() else {
        bail!("name one test: `cargo failure-classify why-flaky TEST`");
    };
    let wanted = wanted.to_string_lossy().into_owned();
    options.cargo = options.cargo.without_names();
    let session = Session::open(options)?;
    let mut lab = session.lab();
    let built = lab.build(Place::WorkingTree, &[])?;
    ensure!(built.errors.is_empty(), "the tests do not build");
    let test = lab.find(&wanted, &built.suites).map_err(|reason| {
        anyhow!(
            "{}; give its whole name, and the cargo arguments that build it",
            printable(&reason)
        )
    })?;
    let mut rig = lab.rig(Place::WorkingTree, &built.suites, &test.id, request.budget)?;
    let mut report = FlakeReport {
        test: test.name.to_owned(),
        id: test.id.clone(),
        ..FlakeReport::default()
    };
    let fault = match &request.job {
        Job::Explain { log, run } => {
            let given = known::given(&session, &test, log.as_deref(), run.as_deref())?;
            session
                .recorder
                .report(Event::ManyRuns(test.name, request.budget));
            rig.is_talkative = true;
            let fallback = known::latest(&session, &test);
            let answer = flake::investigate(&mut rig, given, fallback, request.budget);
            (report.verdict, report.flakiness) = (answer.verdict, answer.flakiness);
            if let Some(reproducer) = &answer.reproducer {
                report.flakiness.command = keep(&session, &test.id, &wanted, reproducer);
            }
            if let Some(waited) = answer.hangs_for {
                ensure!(
                    report.flakiness.runs >= RUNS_FOR_A_FAILURE,
                    "`{}` hung, and that left time for only {}; give a --timeout that is a little longer than it needs to pass",
                    printable(test.name),
                    count(report.flakiness.runs, "run")
                );
                let limit = session.timeout.unwrap_or(waited).min(waited);
                look_at_the_hang(&mut lab, &built.suites, limit, &session, &mut report);
            }
            answer.fault
        }
        Job::Replay(debugger) => {
            let reproducer = stored(&session, &test.id, &mut rig)?;
            replay(&mut rig, &reproducer, debugger, &mut report)?
        }
        Job::Verify => {
            let reproducer = stored(&session, &test.id, &mut rig)?;
            session
                .recorder
                .report(Event::ManyRuns(test.name, request.budget));
            rig.is_talkative = true;
            let found = flake::verify(&mut rig, &reproducer).map_err(out_of_time)?;
            (report.verdict, report.flakiness) = (found.verdict, found.flakiness);
            found.fault
        }
    };
    ensure!(
        report.verdict != FlakeVerdict::NeverFailed || report.flakiness.runs >= RUNS_FOR_A_PASS,
        "`{}` has not failed, but had a result in only {}; give a longer --budget",
        printable(test.name),
        count(report.flakiness.runs, "run")
    );
    ensure!(
        report.verdict != FlakeVerdict::AlwaysFails || report.flakiness.runs >= RUNS_FOR_A_FAILURE,
        "`{}` has failed, but had a result in only {}; give a longer --budget, or a shorter --timeout",
        printable(test.name),
        count(report.flakiness.runs, "run")
    );
    if let Some(fault) = fault {
        (report.message, report.failed_at) = (Some(fault.message), fault.location);
    }
    let files = Folder(&session.project.workspace.root);
    let places = report.flakiness.location.iter().chain(&report.failed_at);
    report.excerpts = places
        .filter_map(|place| excerpt_at(place, &files))
        .collect();
    report.mask(masker());
    Ok(report)
}

/// Runs a test that has always hung once more, to see where its threads wait.
fn look_at_the_hang(
    lab: &mut Lab<'_>,
    suites: &[Suite],
    limit: Duration,
    session: &Session<'_>,
    report: &mut FlakeReport,
) {
    report.has_always_hung = true;
    let is_its_own = |suite: &&Suite| suite.name == *report.id.suite() && suite.runs_by_itself();
    let Some(suite) = suites.iter().find(is_its_own).filter(|_| !interrupted()) else {
        return;
    };
    session.recorder.report(Event::Experiment("where it waits"));
    match where_stuck(lab, Place::WorkingTree, suite, &[&report.test], limit) {
        Ok(found) => report.stuck = found.concat(),
        Err(error) => {
            let note = format!("where it waits is not known, since {error:#}");
            report.flakiness.notes.push(note);
        }
    }
}

fn replay(
    rig: &mut Rig<'_>,
    reproducer: &Reproducer,
    debugger: &[String],
    report: &mut FlakeReport,
) -> Result<Option<Fault>> {
    ensure!(
        rig.may_overlap() || !matches!(reproducer.lever, Lever::Hold(_)),
        "it fails when another test overlaps it, and your settings now keep tests apart"
    );
    let Some(replay) = flake::replay(rig, reproducer).map_err(out_of_time)? else {
        bail!(
            "the call at which the test was made to wait is not in this build; if that is the fix, check it with --verify"
        );
    };
    ensure!(
        replay.has_a_result,
        "the test gave no result; at another time of day, it is ended before it changes anything outside its process"
    );
    (report.verdict, report.flakiness) = (FlakeVerdict::NotReproduced, replay.flakiness);
    if replay.fault.is_some() {
        (report.verdict, report.output) = (FlakeVerdict::Reproduced, rig.output.clone());
    }
    if let [program, arguments @ ..] = debugger {
        rig.debug(&replay.lever, program, arguments)?;
    }
    Ok(replay.fault)
}

fn out_of_time(_: Stopped) -> anyhow::Error {
    anyhow!("it was stopped before it had an answer; give a longer --budget")
}

/// The test's reproducer, if it can be used here.
fn stored(session: &Session<'_>, test: &TestId, rig: &mut Rig<'_>) -> Result<Reproducer> {
    let store = session
        .store
        .as_ref()
        .context("there is no store; name one with --store")?;
    let Some(reproducer) = store.reproducer(test)? else {
        bail!(
            "nothing is known that makes `{}` fail; first run why-flaky without this option, and use it only if that prints a command",
            printable(test)
        );
    };
    if reproducer.lever.needs_the_library()
        && let Some(reason) = rig.without_library().map_err(out_of_time)?
    {
        bail!("what made the test fail cannot be done here, since {reason}");
    }
    Ok(reproducer)
}

/// Stores a reproducer, and returns the command that uses it. `name` is how to call the test there.
pub(super) fn keep(
    session: &Session<'_>,
    test: &TestId,
    name: &str,
    reproducer: &Reproducer,
) -> Option<String> {
    let store = session.store.as_ref()?;
    let text = serde_json::to_string(reproducer).ok()?;
    let kept = if masker().mask(&text) == text {
        store.keep_reproducer(test, reproducer)
    } else {
        Err(anyhow!("a name in it holds a secret"))
    };
    if let Err(error) = kept {
        session
            .recorder
            .warn(error.context("what makes the test fail is not stored"));
        return None;
    }
    let mut words = ["why-flaky", name, "--replay"].map(str::to_owned).to_vec();
    words.extend(store.option());
    if reproducer.symptom.ending == Ending::TimedOut {
        words.extend(session.timeout.map(|limit| format!("--timeout={limit:?}")));
    }
    Some(session.project.args.options_only().our_command_line(&words))
}
