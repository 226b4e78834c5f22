//! Tells whoever watches a run what happens in it.

use std::io;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::model::{CommandRecord, Results};
use crate::process::{Exit, Heard, Streams, Supervised, adopt_strays, must_stop};

/// Is told what happens during a run, to show it or to keep it.
pub trait Observer {
    /// A line from cargo or the compiler, in colour if cargo was asked for that.
    fn build_line(&mut self, line: &str);
    /// These run at once. What each prints is told later, in one piece.
    fn suites_running(&mut self, suites: &[&str]);
    fn suite_started(&mut self, suite: &str);
    /// A line that the running suite printed.
    fn test_line(&mut self, line: &str);
    /// The running suite has this many results so far, of which `failed` are failures.
    fn progress(&mut self, results: u64, failed: u64);
    /// Something that takes time is about to happen to the running suite.
    fn activity(&mut self, description: &str);
    fn suite_finished(&mut self, results: &Results, took: Duration);
    /// The run itself is over, and what follows belongs to this experiment.
    fn experiment(&mut self, description: &str);
    fn command_finished(&mut self, record: CommandRecord);
}

/// A command that was started, and that the observer hears of when it ends.
pub(super) struct Observed {
    /// `None` if it was too late to start it.
    child: Option<io::Result<Supervised>>,
    record: CommandRecord,
    started: Instant,
}

impl Observed {
    pub fn start(command: Command, streams: Streams) -> Self {
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        let directory = command.get_current_dir().unwrap_or(".".as_ref());
        Self {
            record: CommandRecord {
                command: words.map(|word| word.display().to_string()).collect(),
                directory: directory.display().to_string(),
                outcome: String::new(),
                duration_seconds: 0.0,
            },
            started: Instant::now(),
            child: (!must_stop()).then(|| Supervised::start(command, streams)),
        }
    }

    /// How it ended, and the child, if there was one.
    pub fn wait(
        self,
        limit: Option<Duration>,
        observer: &mut dyn Observer,
        listen: &mut dyn FnMut(&[u8], &mut dyn Observer) -> Heard,
    ) -> io::Result<(Exit, Option<Supervised>)> {
        let ended = match self.child {
            Some(child) => child.and_then(|mut child| {
                let exit = child.wait(limit, &mut |bytes| listen(bytes, observer))?;
                Ok((exit, Some(child)))
            }),
            None => Ok((Exit::Interrupted, None)),
        };
        observer.command_finished(CommandRecord {
            outcome: match &ended {
                Ok((exit, _)) => exit.to_string(),
                Err(error) => error.to_string(),
            },
            duration_seconds: self.started.elapsed().as_secs_f64(),
            ..self.record
        });
        ended
    }
}

/// Runs a suite's command to its end, and keeps hold of the processes that it leaves behind.
pub(super) fn observe_tests(
    command: Command,
    streams: Streams,
    limit: Option<Duration>,
    observer: &mut dyn Observer,
    listen: &mut dyn FnMut(&[u8], &mut dyn Observer) -> Heard,
) -> io::Result<Exit> {
    adopt_strays();
    let (exit, _) = Observed::start(command, streams).wait(limit, observer, listen)?;
    Ok(exit)
}
