//! Runs one child to its end.

use std::fmt;
use std::fs::File;
use std::io::{self, PipeReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::drain::Draining;
use super::platform::{self, ProcessTree};
use super::watchdog::{self, Watched};
use super::{GRACE, leaks, must_stop};

/// Written to the child's pipe once it has ended. Waiting for the end of the file instead would
/// wait for every grandchild that inherited the pipe.
const END_MARK: &[u8] = b"\0\xffcargo-failure-classify: the child has ended\xff\0";
/// How often the time limit, interrupts and leaks are checked while the child is silent.
const POLL: Duration = Duration::from_millis(10);
/// Ctrl-C reaches the child and us together, and our handler needs this long to say so.
const HANDLERS_DELAY: Duration = Duration::from_millis(25);

/// How a child ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ChildExit {
    Code(i32),
    /// A signal or an exception, described.
    Crash(String),
    /// We stopped it, after this long with no progress.
    TimedOut(Duration),
    /// We stopped it, on an interrupt or at a deadline.
    Interrupted,
}

impl ChildExit {
    pub fn is_success(&self) -> bool {
        *self == Self::Code(0)
    }

    pub fn code(&self) -> Option<i32> {
        match self {
            Self::Code(code) => Some(*code),
            _ => None,
        }
    }

    fn from_status(status: ExitStatus) -> Self {
        match platform::crash(status) {
            Some(description) => Self::Crash(description),
            None => Self::Code(status.code().unwrap_or(-1)),
        }
    }
}

impl fmt::Display for ChildExit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exit status: {code}"),
            Self::Crash(description) => f.write_str(description),
            Self::TimedOut(limit) => write!(f, "no result for {limit:?}"),
            Self::Interrupted => f.write_str("interrupted"),
        }
    }
}

/// Which of the child's streams are passed on as they arrive.
pub enum Streams {
    /// Both, through one pipe, so that their order is kept.
    Merged,
    /// Stderr. Stdout goes to this file.
    StdoutTo(File),
    /// Stderr. Stdout is collected, for [`Supervised::stdout`].
    StdoutCollected,
}

/// A running child. If it is dropped before its end, it is killed with its descendants.
pub struct Supervised {
    pid: u32,
    chunks: Receiver<Vec<u8>>,
    /// It hands the child back: Windows gives the id to no other process while that is held.
    waiter: Option<JoinHandle<io::Result<(ExitStatus, Child)>>>,
    collector: Option<JoinHandle<io::Result<Vec<u8>>>>,
}

impl Supervised {
    pub fn start(mut command: Command, streams: Streams) -> io::Result<Self> {
        let (pipe, mut writer) = io::pipe()?;
        command.stderr(writer.try_clone()?);
        match streams {
            Streams::Merged => command.stdout(writer.try_clone()?),
            Streams::StdoutTo(file) => command.stdout(file),
            Streams::StdoutCollected => command.stdout(Stdio::piped()),
        };
        platform::prepare(&mut command);
        watchdog::start();
        let mut child = command.spawn()?;
        let pid = child.id();
        let watched = Watched::new(pid);
        drop(command);

        let collector = child.stdout.take().map(|mut stdout| {
            thread::spawn(move || {
                let mut bytes = Vec::new();
                stdout.read_to_end(&mut bytes).map(|_| bytes)
            })
        });
        let (sender, chunks) = mpsc::sync_channel(16);
        let reader = thread::spawn(move || forward(pipe, sender));
        let waiter = thread::spawn(move || {
            let status = child.wait();
            drop(watched);
            let marked = writer.write_all(END_MARK);
            reader.thread().unpark();
            Ok((marked.and(status)?, child))
        });
        Ok(Self {
            pid,
            chunks,
            waiter: Some(waiter),
            collector,
        })
    }

    /// Hands the output to `listen` until the child ends, and nothing while it is silent. The child and
    /// its descendants are stopped on an interrupt, or after `limit` in which `listen` saw no progress.
    pub fn wait(
        &mut self,
        limit: Option<Duration>,
        listen: &mut dyn FnMut(&[u8]) -> bool,
    ) -> io::Result<ChildExit> {
        let mut last_progress = Instant::now();
        let mut stopping: Option<Stopping> = None;
        loop {
            let chunk = match self.chunks.recv_timeout(POLL) {
                Err(RecvTimeoutError::Disconnected) => break,
                received => received.unwrap_or_default(),
            };
            if listen(&chunk) {
                last_progress = Instant::now();
            }
            leaks::reap();
            let overdue = limit.filter(|&limit| last_progress.elapsed() > limit);
            let stop = |reason| Some(Stopping::begin(self.pid, reason));
            match (&stopping, overdue) {
                (Some(stopping), _) if stopping.since.elapsed() > GRACE => stopping.tree.kill(),
                (None, _) if must_stop() => stopping = stop(ChildExit::Interrupted),
                (None, Some(limit)) if self.is_running() => {
                    stopping = stop(ChildExit::TimedOut(limit))
                }
                _ => {}
            }
        }

        let (status, _child) = join(self.waiter.take())?;
        let exit = ChildExit::from_status(status);
        if let Some(stopping) = stopping {
            stopping.tree.kill();
            return Ok(stopping.reason);
        }
        if matches!(exit, ChildExit::Crash(_)) {
            thread::sleep(HANDLERS_DELAY);
        }
        Ok(if must_stop() && !exit.is_success() {
            ChildExit::Interrupted
        } else {
            exit
        })
    }

    /// Empty unless it was collected. Waits until all who share it have closed it.
    pub fn stdout(&mut self) -> io::Result<Vec<u8>> {
        let collector = self.collector.take();
        collector.map_or(Ok(Vec::new()), |it| join(Some(it)))
    }

    fn is_running(&self) -> bool {
        self.waiter.as_ref().is_some_and(|it| !it.is_finished())
    }
}

impl Drop for Supervised {
    fn drop(&mut self) {
        if self.is_running() {
            ProcessTree::new(self.pid).kill();
            self.chunks.iter().for_each(drop);
        }
    }
}

struct Stopping {
    tree: ProcessTree,
    since: Instant,
    reason: ChildExit,
}

impl Stopping {
    fn begin(pid: u32, reason: ChildExit) -> Self {
        let tree = ProcessTree::new(pid);
        tree.ask_to_stop();
        Self {
            tree,
            since: Instant::now(),
            reason,
        }
    }
}

fn join<T>(thread: Option<JoinHandle<io::Result<T>>>) -> io::Result<T> {
    let joined = thread.and_then(|thread| thread.join().ok());
    joined.ok_or_else(|| io::Error::other("a thread that watched the child failed"))?
}

/// Sends on what comes before the end mark.
fn forward(mut pipe: PipeReader, chunks: SyncSender<Vec<u8>>) {
    let mut buffer = vec![0; 64 * 1024];
    let mut unsent = Vec::new();
    loop {
        let length = match pipe.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Ok(0) | Err(_) => break,
            Ok(length) => length,
        };
        unsent.extend_from_slice(&buffer[..length]);
        let mark = memchr::memmem::find(&unsent, END_MARK);
        let held_back = unsent.split_off(mark.unwrap_or_else(|| start_of_partial_mark(&unsent)));
        let chunk = std::mem::replace(&mut unsent, held_back);
        if chunks.send(chunk).is_err() || mark.is_some() {
            break;
        }
        if length < 1024 {
            // libtest writes a few bytes at a time; waking for each would take a core from the tests.
            thread::park_timeout(Duration::from_millis(3));
        }
    }
    // A grandchild may still be writing.
    let draining = Draining::new(pipe);
    drop(chunks);
    draining.run();
}

/// Where the end mark may have begun, if a read cut it in two; else the length.
fn start_of_partial_mark(bytes: &[u8]) -> usize {
    let earliest = bytes.len().saturating_sub(END_MARK.len());
    let start = (earliest..bytes.len()).find(|&start| END_MARK.starts_with(&bytes[start..]));
    start.unwrap_or(bytes.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_that_is_cut_in_two_is_held_back() {
        assert_eq!(start_of_partial_mark(&[b"out", &END_MARK[..9]].concat()), 3);
        assert_eq!(start_of_partial_mark(b"out\0put"), 7);
    }
}
