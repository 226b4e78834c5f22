//! Runs a command of cargo's, a runner's or a test's, and reports it.

use std::io;
use std::process::Command;
use std::time::{Duration, Instant};

use super::{Event, Reporter};
use crate::model::CommandRecord;
use crate::process::{ChildExit, Streams, Supervised, masker, must_stop};
use crate::text::shell_line;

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
