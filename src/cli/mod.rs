//! Arguments in, exit code out.

mod agent;
mod args;
mod bug;
mod commands;
mod console;
mod exit;
mod output;
mod progress;
mod self_test;
pub mod split;
mod trace;
mod typo;
mod watch;
mod why_flaky;

use std::env;
use std::ffi::OsString;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, anyhow, ensure};
use clap::{CommandFactory, Parser};

use crate::runner::libtest::shim;
use crate::{app, process};
pub use args::Cli;
use args::{Action, GateAction};
use exit::Exit;
use split::{Split, split};

/// The argument with which the watchdog starts this program, after a run has been killed.
const SWEEP: &str = "__sweep";

/// The whole program.
pub fn main() -> ExitCode {
    let mut args = env::args_os();
    let (called, args) = (args.next().unwrap_or_default(), Vec::from_iter(args));
    bug::note_panics();
    let outcome = bug::catch(|| match shim::play(called.as_ref(), &args) {
        Some(outcome) => outcome.context("cannot stand in for cargo's runner"),
        None if args == [SWEEP] => app::clean_cache::sweep().map(|()| ExitCode::SUCCESS),
        None => run(args),
    });
    // Each run of tests has seen to its own, unless it ended in an error or an interrupt.
    if process::interrupted() {
        process::spare_nothing();
    }
    process::stop_leaks();
    process::hand_over_pipes();
    process::dismiss_watchdog();
    outcome.unwrap_or_else(|error| {
        console::error(&error);
        Exit::CouldNotRun.into()
    })
}

fn run(mut args: Vec<OsString>) -> Result<ExitCode> {
    // Cargo passes the subcommand's name; a direct call has none.
    if args
        .first()
        .is_some_and(|first| first == "failure-classify")
    {
        args.remove(0);
    }
    if let Some(toolchain) = args
        .first()
        .and_then(|first| first.to_str()?.strip_prefix('+'))
    {
        return restart_with_toolchain(toolchain, &args[1..]);
    }
    trace::start_if_asked()?;
    if let Ok(program) = env::current_exe() {
        process::run_if_killed(vec![program.into(), SWEEP.into()]);
    }
    let mut root = Cli::command();
    root.build();
    let Split {
        command,
        ours,
        cargo,
    } = split(&root, args)?;
    let cli = match Cli::try_parse_from([OsString::new()].into_iter().chain(ours)) {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            return Ok(if error.use_stderr() {
                Exit::CouldNotRun
            } else {
                Exit::Success
            }
            .into());
        }
    };
    if cargo.runs_nothing() {
        ensure!(
            matches!(cli.command, None | Some(Action::Test(_))),
            "this command must run the tests; leave out --no-run, --list and `-- --help`"
        );
        let runner = match &cli.command {
            Some(Action::Test(args)) => args.runner,
            _ => cli.test.runner,
        };
        return process::replace_with(cargo.with_runner(runner).passthrough())
            .context("cannot start cargo");
    }
    let action = cli.command.unwrap_or(Action::Test(cli.test));
    let tip = typo::tip(command, &cargo);
    let lookalike = typo::lookalike(&root, command, &cargo);
    let outcome = match action {
        // Cargo would never see the option, so the gate would pass without it.
        Action::Gate(GateAction::Check(check)) if check.is_static && tip.is_some() => {
            Err(anyhow!("unknown option"))
        }
        action => commands::dispatch(action, cargo, lookalike),
    };
    outcome.map(ExitCode::from).map_err(|error| match tip {
        Some(tip) => anyhow!("{error:#}\n  tip: {tip}"),
        None => error,
    })
}

/// Has rustup choose the toolchain for every cargo that we start.
fn restart_with_toolchain(toolchain: &str, args: &[OsString]) -> Result<ExitCode> {
    let mut command = Command::new(env::current_exe()?);
    command.arg("failure-classify").args(args);
    command
        .env("RUSTUP_TOOLCHAIN", toolchain)
        .env("RUSTUP_TOOLCHAIN_SOURCE", "cli")
        .env_remove("CARGO");
    process::replace_with(command).context("cannot restart with that toolchain")
}
