//! Arguments in, exit code out.

pub mod split;
mod typo;

use std::env;
use std::ffi::OsString;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, anyhow, ensure};
use clap::{CommandFactory, Parser, Subcommand};

use crate::commands::{self, Exit, console};
use crate::process;
use crate::run::{CargoArgs, shim};
use split::{Split, split};

const EXIT_CODES: &str = "\
Exit codes:
    0  the tests passed, or the input was read
  101  a test or the build failed
    1  the job could not be done: usage, an unreadable file, bad configuration
    2  self-test failed
    3  gate check, repro, drift or drill said no
  130  the run was interrupted";

/// Run a workspace's tests, and sort the failures so that a regression is not lost among noise.
///
/// Each failure gets a class, which says what it looks like: a failed assertion, or noise such as
/// a refused connection or an unset variable. No class makes a red run green.
///
/// Every argument of `cargo test` works here and means the same, and -q, -v and --color apply to
/// the summary too. The report goes to stdout; progress and the summary go to stderr.
#[derive(Parser)]
#[command(
    version,
    bin_name = "cargo failure-classify",
    override_usage = "cargo failure-classify [OPTIONS] [CARGO TEST ARGS] [-- LIBTEST ARGS]\n       \
                      cargo failure-classify <COMMAND> [ARGS]",
    after_help = EXIT_CODES,
    args_conflicts_with_subcommands = true,
    max_term_width = 100
)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Action>,
    #[command(flatten)]
    test: commands::test::Args,
}

#[derive(Subcommand)]
enum Action {
    /// Run the tests (the default); name it when a filter is also a command's name
    Test(commands::test::Args),
    /// Classify saved test output
    ///
    /// It reads cargo test, nextest, Swift, pytest, unittest, go test and JUnit XML, also with a
    /// CI system's prefixes. Without --check the exit code is 0, whatever the output holds.
    Log(commands::log::Args),
    /// Show all that is known about one failure of a stored run
    Explain(commands::explain::Args),
    /// Render a stored run in another format
    Report(commands::report::Args),
    /// List the tests that are newly failing, still failing or flaky
    History(commands::history::Args),
    /// Record your correction of a failure's class or cause
    ///
    /// It is written to .config/failure-classify.toml, and holds while the test fails in the same
    /// way. It never changes an exit code.
    Override(commands::overrides::Args),
    /// Find where the tests and a written specification have come apart
    ///
    /// The specification is the Markdown files under `[spec]` in .config/failure-classify.toml. A
    /// test links to a clause with a doc comment such as `Spec: AUTH-001`. The exit code is 3 if
    /// a clause has no test, a link has no clause, or an id is defined twice.
    Drift(commands::drift::Args),
    /// Find, draft or link the GitHub or Jira issue for a failure
    ///
    /// It searches the tracker under `[tracker]` in .config/failure-classify.toml, and prints a
    /// draft where it finds no open issue. It never files one.
    Ticket(commands::ticket::Args),
    /// Judge whether a test reproduces a described bug
    ///
    /// TEST is a test's name, or the end of it. Describe the bug with at least one of --expect,
    /// --through, --expect-hang and --fix. The exit code is 0 if it is reproduced, and 3 if not.
    Repro(commands::repro::Args),
    /// Reject a patch that gets green by weakening the tests
    #[command(subcommand)]
    Gate(commands::gate::Action),
    /// Join the reports of a run that was split with --shard
    Merge(commands::merge::Args),
    /// Plant failures in a copy of the workspace, and check that each is caught and classified
    ///
    /// It finds a rule of yours that is too wide, and a target runner that swallows failures. Your
    /// own tests are not run. The exit code is 3 if the drill fails.
    Drill(commands::drill::Args),
    /// Check every classification rule, yours included, against its examples
    SelfTest(commands::self_test::Args),
    /// Print the JSON Schema of a report
    Schema(commands::schema::Args),
    /// Write a configuration to start from, and with --hook install the git hook
    Init(commands::init::Args),
    /// Print a script that completes this program's arguments in a shell
    Completions {
        /// The shell that will load the script
        shell: clap_complete::Shell,
    },
}

/// The whole program.
pub fn main() -> ExitCode {
    let args: Vec<OsString> = env::args_os().skip(1).collect();
    let outcome = match shim::play(&args) {
        Some(outcome) => outcome.context("cannot stand in for cargo's runner"),
        None => run(args),
    };
    commands::strays::stop_and_warn();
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
        return process::replace_with(crate::run::passthrough(&cargo))
            .context("cannot start cargo");
    }
    let action = cli.command.unwrap_or(Action::Test(cli.test));
    let tip = typo::tip(command, &cargo);
    let outcome = match action {
        // Cargo would never see the option, so the gate would pass without it.
        Action::Gate(gate) if gate.is_static() && tip.is_some() => Err(anyhow!("unknown option")),
        action => dispatch(action, &cargo),
    };
    outcome.map(ExitCode::from).map_err(|error| match tip {
        Some(tip) => anyhow!("{error:#}\n  tip: {tip}"),
        None => error,
    })
}

fn dispatch(action: Action, cargo: &CargoArgs) -> Result<Exit> {
    match action {
        Action::Test(args) => commands::test::run(&args, cargo),
        Action::Log(args) => commands::log::run(&args),
        Action::Explain(args) => commands::explain::run(&args),
        Action::Report(args) => commands::report::run(&args),
        Action::Schema(args) => commands::schema::run(&args),
        Action::History(args) => commands::history::run(&args),
        Action::Override(args) => commands::overrides::run(&args),
        Action::Drift(args) => commands::drift::run(&args),
        Action::Completions { shell } => completions(shell),
        Action::Ticket(args) => commands::ticket::run(&args),
        Action::Repro(args) => commands::repro::run(&args, cargo),
        Action::Gate(action) => commands::gate::run(&action, cargo),
        Action::Merge(args) => commands::merge::run(&args),
        Action::Drill(args) => commands::drill::run(&args, cargo),
        Action::SelfTest(args) => commands::self_test::run(&args),
        Action::Init(args) => commands::init::run(&args),
    }
}

/// For `cargo-failure-classify`: the completion of `cargo` itself is rustup's.
fn completions(shell: clap_complete::Shell) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(
        shell,
        &mut Cli::command(),
        env!("CARGO_PKG_NAME"),
        &mut script,
    );
    commands::to_stdout(|out| out.write_all(&script))?;
    Ok(Exit::Success)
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
