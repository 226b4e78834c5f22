//! The command that starts a suite's process.

use std::ffi::OsString;
use std::io;
use std::process::Command;
use std::time::Duration;

use super::launch::Launch;
use crate::process::{ChildExit, Streams, adopt_leaks};
use crate::runner::supervise::supervise;
use crate::runner::{Harness, Output, Reporter, Suite};

pub fn test_args(suite: &Suite, launch: Launch<'_>) -> Vec<OsString> {
    let given = suite.libtest_args();
    let Some(tests) = launch.tests else {
        let is_terse = given.has_any(&["--format", "--quiet", "-q"]);
        // Dots do not tell which tests hang, and nobody is shown them.
        let needs_names = launch.timeout.is_some()
            && suite.harness == Harness::Libtest
            && !given.has_any(&["--format"])
            && !given.shows_output();
        return match launch.output {
            Output::AsGiven if is_terse && needs_names => given.spelled_out(),
            Output::Named | Output::Round if is_terse => given.spelled_out(),
            _ => suite.test_args.clone(),
        };
    };
    // Rustdoc keeps each doctest's output itself.
    let options = match (launch.output, suite.harness) {
        (Output::Transcribed, Harness::Rustdoc) => vec!["--include-ignored".into()],
        (Output::Transcribed, _) => vec!["--include-ignored".into(), "--nocapture".into()],
        (Output::Uncaptured, Harness::Libtest | Harness::Custom) => given.uncaptured(),
        _ => given.carried_over(),
    };
    let selection = suite.select(tests, suite.listed().unwrap_or_default());
    [options, selection].concat()
}

/// Cargo's command, with these arguments for the tests.
pub fn command(suite: &Suite, test_args: &[OsString]) -> Command {
    let mut command = suite.launcher.command();
    let flag = (suite.harness == Harness::Rustdoc).then_some("--test-args");
    for arg in test_args {
        command.args(flag).arg(arg);
    }
    command
}

/// Runs a suite's command to its end, and keeps hold of the processes that it leaves behind.
pub fn run_tests(
    command: Command,
    streams: Streams,
    timeout: Option<Duration>,
    reporter: &dyn Reporter,
    listen: &mut dyn FnMut(&[u8]) -> bool,
) -> io::Result<ChildExit> {
    adopt_leaks();
    Ok(supervise(command, streams, timeout, reporter, listen)?.0)
}

/// Says so as the suite's last line, and returns the shell's code for it.
pub fn cannot_start(suite: &Suite, error: &io::Error, say: &mut dyn FnMut(&str)) -> ChildExit {
    let program = suite.launcher.program.display();
    say(&format!("cannot start {program}: {error}"));
    ChildExit::Code(126)
}
