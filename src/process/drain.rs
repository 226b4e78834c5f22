//! Keeps reading the pipes of children that have ended, for the sake of what they left running.

use std::io::{self, PipeReader};
use std::process::Stdio;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::thread;
use std::time::{Duration, Instant};

use super::platform;

/// How long the pipe of a child that has just ended may take to be closed.
const CLOSING: Duration = Duration::from_millis(20);

static OPEN_PIPES: Mutex<Vec<Weak<PipeReader>>> = Mutex::new(Vec::new());

/// A pipe that some process may still be writing to.
pub struct Draining(Arc<PipeReader>);

impl Draining {
    pub fn new(pipe: PipeReader) -> Self {
        let pipe = Arc::new(pipe);
        let mut open = OPEN_PIPES.lock().unwrap_or_else(PoisonError::into_inner);
        open.retain(|other| other.strong_count() > 0);
        open.push(Arc::downgrade(&pipe));
        Self(pipe)
    }

    /// Discards what comes until the last writer is gone, who must neither block nor die.
    pub fn run(self) {
        let _ = io::copy(&mut &*self.0, &mut io::sink());
    }
}

/// Call it last. A server that a test left would die at its next line of output, once we have
/// closed our end. So a small program takes that over, and ends with the server.
pub fn hand_over_pipes() {
    let open = OPEN_PIPES.lock().unwrap_or_else(PoisonError::into_inner);
    let since = Instant::now();
    while open.iter().any(|pipe| pipe.strong_count() > 0) && since.elapsed() < CLOSING {
        thread::sleep(Duration::from_millis(1));
    }
    for pipe in open.iter().filter_map(Weak::upgrade) {
        if let (Some(mut reader), Ok(pipe)) = (platform::discarding_reader(), pipe.try_clone()) {
            reader
                .stdin(pipe)
                .stdout(Stdio::null())
                .stderr(Stdio::null());
            let _ = reader.spawn();
        }
    }
}
