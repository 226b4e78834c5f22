//! Hands each command to `app`, and prints what comes back.

use std::io::Write;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use clap::CommandFactory;
use schemars::generate::SchemaSettings;

use super::args::*;
use super::output::to_stdout;
use super::progress::Progress;
use super::{Exit, console, self_test};
use crate::app::test::{Subject, Tests};
use crate::app::{self, RequiredFilter, SessionOptions, Status, StoreLocation};
use crate::cargo::{CargoArgs, TestRunner};
use crate::config::BugFile;
use crate::model::{Grouped, Report, ReproVerdict};
use crate::process::interrupted;
use crate::render::{self, Detail, HistoryView};
use crate::runner::libtest::Libtest;
use crate::runner::nextest::Nextest;
use crate::text::escape::printable;

/// The words that were left for cargo.
#[derive(Clone)]
pub(super) struct ForCargo {
    args: CargoArgs,
    required_filters: Vec<RequiredFilter>,
}

/// `lookalike` is the filter, if it resembles a command or an option.
pub fn dispatch(
    action: Action,
    args: CargoArgs,
    mut lookalike: Option<RequiredFilter>,
) -> Result<Exit> {
    // Its word is a test's name, and a test that is not found reproduces nothing.
    if let Action::Repro(_) | Action::WhyFlaky(_) = action {
        lookalike = None;
    }
    let runs_what_is_chosen = match &action {
        Action::Test(_) | Action::AgentHook(_) => true,
        Action::Gate(GateAction::Check(check)) => !check.is_static,
        _ => false,
    };
    if let Some(lookalike) = &lookalike
        && !runs_what_is_chosen
    {
        bail!("{}", lookalike.complaint);
    }
    let cargo = ForCargo {
        args,
        required_filters: Vec::from_iter(lookalike),
    };
    match action {
        Action::Test(args) if args.watch => super::watch::watch(&args, &cargo),
        Action::Test(args) => test(&args, cargo),
        Action::Gate(GateAction::Check(args)) => match gate_check(args, cargo) {
            Err(_) if interrupted() => Ok(Exit::Interrupted),
            verdict => verdict,
        },
        Action::Gate(GateAction::Init) => {
            match running((cargo, None), None, StoreLocation(None), app::gate::init) {
                Err(_) if interrupted() => Ok(Exit::Interrupted),
                listed => done([listed?.0]),
            }
        }
        Action::Repro(args) => repro(args, cargo),
        Action::WhyFlaky(args) => super::why_flaky::answer(args, cargo),
        Action::AgentHook(args) => super::agent::answer(args, cargo),
        Action::Drill(args) => drill(&args, cargo),
        Action::Log(args) => log(args),
        Action::Merge(args) => {
            let (detail, store) = (args.verbosity.apply(), args.output.store.location());
            let report = app::stored::merge(&args.files, &store, &Progress::default())?;
            finish(&report, &args.output, detail)
        }
        Action::Explain(args) => {
            let found =
                app::stored::explain(&args.test, args.run.as_deref(), &args.store.location())?;
            found.choice.iter().for_each(console::status);
            if args.patch {
                // Not through the stream that takes out colours, which would alter it.
                let written = std::io::stdout().write_all(found.patch()?.as_bytes());
                return Exit::Success.after(written.map_err(Into::into));
            }
            let width = console::width_of(std::io::stdout());
            let text = render::explanation(&found.report, &found.failure, &found.output, width);
            print(|out| out.write_all(text.as_bytes()))
        }
        Action::Report(args) => {
            let report = app::stored::report(
                args.run.or(args.named_run).as_deref(),
                &args.store.location(),
            )?;
            Exit::Success.after(args.views.write(&report))
        }
        Action::History(args) => history(&args),
        Action::Override(args) if args.remove => done([app::overrides::remove(&args.test)?]),
        Action::Override(args) => done([app::overrides::save(&app::overrides::Request {
            store: args.store.location(),
            test: args.test,
            cause: args.cause,
            class: args.class,
            why: args.why.unwrap_or_default(),
            run: args.run,
        })?]),
        Action::Drift(args) => drift(&args),
        Action::Ticket(args) => ticket(args),
        Action::Init(args) => done(app::init::run(
            args.manifest.manifest_path.as_deref(),
            args.hook,
        )?),
        Action::CleanCache => done(app::clean_cache::run()?),
        Action::SelfTest(args) => self_test::run(&args.libtest_args),
        Action::Schema(args) => {
            let generator = SchemaSettings::draft2020_12()
                .for_serialize()
                .into_generator();
            let schema = match args.format {
                JsonFormat::Grouped => generator.into_root_schema_for::<Grouped>(),
                JsonFormat::Full => generator.into_root_schema_for::<Report>(),
            };
            print(|out| render::write_json(&schema, out))
        }
        // For `cargo-failure-classify`: the completion of `cargo` itself is rustup's.
        Action::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(
                shell,
                &mut Cli::command(),
                env!("CARGO_PKG_NAME"),
                &mut script,
            );
            print(|out| out.write_all(&script))
        }
    }
}

fn print(write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<Exit> {
    Exit::Success.after(to_stdout(write))
}

fn done(statuses: impl IntoIterator<Item = Status>) -> Result<Exit> {
    statuses.into_iter().for_each(|it| console::status(&it));
    Ok(Exit::Success)
}

fn finish(report: &Report, output: &OutputOptions, detail: Detail) -> Result<Exit> {
    Exit::of_run(report).after(output.views.write_with_summary(report, detail))
}

/// Shows the progress of a command that runs tests, as cargo's -q, -v and --color ask.
pub(super) fn running<T>(
    (cargo, runner): (ForCargo, Option<TestRunner>),
    timeout: Option<Duration>,
    store: StoreLocation,
    command: impl FnOnce(SessionOptions<'_>) -> Result<T>,
) -> Result<(T, Detail)> {
    let detail = Verbosity::from_cargo(&cargo.args).apply();
    let libtest = Libtest::new(console::is_in_colour())?;
    let response = command(SessionOptions {
        reporter: &Progress::new(detail, cargo.args.shows_output()),
        cargo: cargo.args,
        required_filters: cargo.required_filters,
        runner,
        timeout,
        store,
        backends: app::Backends {
            cargo: &libtest,
            nextest: &Nextest::new(&libtest),
        },
    });
    Ok((response?, detail))
}

pub(super) fn test_request(args: &TestArgs) -> app::test::Request {
    let subject = match args.commit.clone() {
        Some(rev) => Subject::Commit(rev),
        None if args.staged => Subject::Staged,
        None => Subject::WorkingTree,
    };
    let tests = match args.shard {
        _ if args.failed => Tests::Failed,
        _ if args.changed || args.watch => Tests::Changed,
        Some(shard) => Tests::Shard(shard),
        None => Tests::All,
    };
    let causes = args.causes.clone();
    app::test::Request {
        repeat: args.repeat,
        fail_fast: args.fail_fast,
        no_tests: args.no_tests,
        parallel: (args.parallel || args.no_parallel).then_some(args.parallel),
        subject,
        tests,
        watcher: None,
        names_only: args.output.names_only,
        diagnose: (causes.diagnose || causes.no_diagnose).then_some(causes.diagnose),
        base: causes.base,
        accepted: None,
        reruns: causes.reruns,
        budget: causes.budget,
        allow: causes.allow,
    }
}

fn test(args: &TestArgs, cargo: ForCargo) -> Result<Exit> {
    let (request, store) = (test_request(args), args.output.store.location());
    let (response, detail) = running((cargo, args.runner), args.timeout, store, |it| {
        app::test::run(&request, it)
    })?;
    let views = args.output.views.or_format(response.format);
    Exit::of_run(&response.report).after(views.write_with_summary(&response.report, detail))
}

fn gate_check(args: GateCheckArgs, mut cargo: ForCargo) -> Result<Exit> {
    for filter in cargo.args.libtest().certain_filters() {
        let filter = filter.to_string_lossy().into_owned();
        let complaint = format!(
            "the filter `{filter}` matches no test, so the gate cannot accept; correct it or leave it out"
        );
        cargo
            .required_filters
            .push(RequiredFilter { filter, complaint });
    }
    let request = app::gate::Request {
        base: args.base,
        staged: args.staged,
        is_static: args.is_static,
        is_strict: args.strict,
        is_lenient: args.lenient,
        approve: args.approve,
        names_only: args.output.names_only,
    };
    let store = args.output.store.location();
    let (report, detail) = running((cargo, args.runner), args.timeout, store, |it| {
        app::gate::check(&request, it)
    })?;
    finish(&report, &args.output, detail)
}

fn repro(args: ReproArgs, cargo: ForCargo) -> Result<Exit> {
    let request = app::repro::Request {
        bug: BugFile {
            expect: args.expect,
            through: args.through,
            expect_hang: args.expect_hang,
            fix: args.fix,
            runs: args.runs,
        },
        file: args.bug,
    };
    let store = StoreLocation(None);
    let (record, _) = running((cargo, args.runner), args.timeout, store, |it| {
        app::repro::run(request, it)
    })?;
    if interrupted() {
        return Ok(Exit::Interrupted);
    }
    let mut markdown = Vec::new();
    render::write_reproduction(&record, &mut markdown)?;
    let json = (args.format == ReproFormat::Json).then_some(&record);
    print_check(json, &markdown, record.verdict == ReproVerdict::Reproduced)
}

fn drill(args: &DrillArgs, cargo: ForCargo) -> Result<Exit> {
    let (drill, _) = running(
        (cargo, Some(TestRunner::Cargo)),
        args.timeout,
        StoreLocation(None),
        app::drill::run,
    )?;
    if interrupted() {
        return Ok(Exit::Interrupted);
    }
    print_check(
        Some(&drill),
        render::drill_summary(&drill).as_bytes(),
        drill.passed,
    )
}

fn drift(args: &DriftArgs) -> Result<Exit> {
    let drift = app::drift::run(args.manifest.manifest_path.as_deref())?;
    let json = matches!(args.format, DriftFormat::Json).then_some(&drift);
    print_check(
        json,
        render::drift_summary(&drift).as_bytes(),
        drift.findings() == 0,
    )
}

/// Where JSON takes stdout, the summary goes to stderr.
fn print_check(
    json: Option<&impl serde::Serialize>,
    summary: &[u8],
    has_passed: bool,
) -> Result<Exit> {
    match json {
        Some(record) => {
            to_stdout(|out| render::write_json(record, out))?;
            console::say(summary);
        }
        None => to_stdout(|out| out.write_all(summary))?,
    }
    Ok(Exit::of_check(has_passed))
}

fn log(args: LogArgs) -> Result<Exit> {
    let detail = args.verbosity.apply();
    let request = app::log::Request {
        inputs: args.inputs,
        language: args.language,
        names_only: args.output.names_only,
        store: args.output.store.location(),
    };
    let read = app::log::run(&request, &Progress::default())?;
    let exit = match args.check {
        true if read.report.is_red() => Exit::TestsFailed,
        true if !read.is_whole => Exit::CouldNotRun,
        _ => Exit::Success,
    };
    exit.after(args.output.views.write_with_summary(&read.report, detail))
}

fn history(args: &HistoryArgs) -> Result<Exit> {
    let (runs, trends) = app::stored::history(args.test.as_deref(), &args.store.location())?;
    let view = HistoryView::new(runs, &trends);
    print(|out| match (args.format, &args.test) {
        (HistoryFormat::Json, _) => render::write_json(&view, out),
        (HistoryFormat::Human, Some(wanted)) if trends.is_empty() => {
            writeln!(
                out,
                "no test that failed recently matches `{}`",
                printable(wanted)
            )
        }
        (HistoryFormat::Human, _) => view.write_human(out),
    })
}

fn ticket(args: TicketArgs) -> Result<Exit> {
    let request = app::ticket::Request {
        store: args.store.location(),
        test: args.test,
        run: args.run,
    };
    if let Some(key) = &args.link {
        return done([app::ticket::link(&request, key, &Progress::default())?]);
    }
    let tickets = app::ticket::search(&request, &Progress::default())?;
    if let Some(reason) = &tickets.correlation.reason {
        console::warning(&anyhow!(
            "the search is incomplete, so a draft may be filed already: {reason}"
        ));
    }
    print(|out| match args.json {
        true => render::write_json(&tickets, out),
        false if tickets.groups.is_empty() => writeln!(out, "the run has no failures"),
        false => tickets.groups.iter().try_for_each(|members| {
            let is_its =
                |draft: &&crate::tracker::Draft| members.iter().any(|it| it.group == draft.group);
            render::write_tickets(members, tickets.drafts.iter().find(is_its), out)
        }),
    })
}
