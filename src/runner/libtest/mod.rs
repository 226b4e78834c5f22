//! The backend for `cargo test`.
//!
//! Cargo chooses and builds the tests, and is then made to hand each command over instead of
//! running it ([`shim`]). We run those commands, so each suite has its own output and exit status,
//! and can be run again exactly.

mod build;
mod compile_errors;
mod execute;
pub mod shim;
mod transcript;
mod watch;

use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Backend, Build, ErrorForm, Event, Execution, Launch, Output, Reporter, Suite};
use crate::cargo::{Project, Toolchain};
use crate::model::{CommandRecord, Target};
use crate::process::{ChildExit, Streams, Supervised, masker, must_stop};
use crate::text::shell_line;

pub struct Libtest {
    /// A command that builds nothing needs none.
    pub toolchain: Result<Toolchain>,
    /// This program. Asked for later, the path would be that of a file which an upgrade removed.
    pub program: PathBuf,
    /// Whether cargo is to write in colour.
    pub in_colour: bool,
}

impl Backend for Libtest {
    fn build(
        &self,
        project: &Project,
        targets: &[Target],
        errors: ErrorForm,
        reporter: &dyn Reporter,
    ) -> Result<Build> {
        build::build(self, project, targets, errors, reporter)
    }

    fn list(
        &self,
        suite: &Suite,
        timeout: Option<Duration>,
        reporter: &dyn Reporter,
    ) -> Vec<String> {
        execute::list(suite, timeout, reporter)
    }

    fn execute(&self, suite: &Suite, launch: Launch<'_>, reporter: &dyn Reporter) -> Execution {
        match launch.output {
            Output::Transcribed => transcript::execute(suite, launch, reporter),
            _ => execute::execute(suite, launch, reporter),
        }
    }
}

/// Runs a command to its end, and reports it. `listen` says whether its output showed progress.
/// Returns the stdout too, if it was collected.
pub(super) fn supervise(
    command: Command,
    streams: Streams,
    timeout: Option<Duration>,
    reporter: &dyn Reporter,
    listen: &mut dyn FnMut(&[u8]) -> bool,
) -> io::Result<(ChildExit, Vec<u8>)> {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    let words = words.map(|word| word.display().to_string()).collect();
    let directory = command.get_current_dir().unwrap_or(".".as_ref());
    let (directory, started) = (directory.display().to_string(), Instant::now());
    let ended = if must_stop() {
        Ok((ChildExit::Interrupted, Vec::new()))
    } else {
        Supervised::start(command, streams).and_then(|mut child| {
            let exit = child.wait(timeout, listen)?;
            Ok((exit, child.stdout()?))
        })
    };
    let record = CommandRecord {
        command: words,
        directory,
        outcome: match &ended {
            Ok((exit, _)) => exit.to_string(),
            Err(error) => error.to_string(),
        },
        duration_seconds: started.elapsed().as_secs_f64(),
    };
    tracing::debug!(
        seconds = record.duration_seconds,
        outcome = record.outcome,
        "ran {}",
        shell_line(masker().mask_words(&record.command))
    );
    reporter.report(Event::CommandFinished(&record));
    ended
}
