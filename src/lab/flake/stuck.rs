//! Runs hung tests once more, to see where their threads wait.

use std::time::Duration;

use anyhow::{Result, ensure};

use super::library::{Aim, Library};
use super::symbols::Symbols;
use crate::flake::protocol::{Action, Call, TEST_THREAD};
use crate::lab::lending::Silent;
use crate::lab::{Lab, Place};
use crate::model::{Frame, StuckThread};
use crate::process::{hold_leaks, stop_leaks};
use crate::runner::Suite;
use crate::runner::libtest::Once;

/// For the library to look at the threads in.
const GRACE: Duration = Duration::from_secs(5);
const MAX_THREADS: usize = 8;
const MAX_FRAMES: usize = 8;

/// The threads of each of `tests`, which are sorted, after they have run together for `limit`. A thread
/// that is in none of the workspace's own code is left out.
pub fn where_stuck(
    lab: &mut Lab<'_>,
    place: Place<'_>,
    suite: &Suite,
    tests: &[&str],
    limit: Duration,
) -> Result<Vec<Vec<StuckThread>>> {
    let mut suite = [suite.clone()];
    if let Some(sandbox) = lab.sandbox_at(place) {
        sandbox.admit(&mut suite);
    }
    let [mut suite] = suite;
    let workspace = lab.project(place)?.workspace.clone();
    let library = Library::open(lab.backend.toolchain(), &workspace.root)?;
    let mut symbols = Symbols::of(suite.executable.as_deref(), &workspace);
    let action = Action::FindStuck {
        micros: limit.as_micros() as u64,
    };
    suite.impose(&library.conditions(&suite, Aim::default(), action));
    library.reset()?;
    hold_leaks(true);
    Once::new(suite, tests.to_vec(), tests.len().max(2)).run("", limit + GRACE, &Silent);
    stop_leaks();

    let mut records = library.records();
    ensure!(
        !records.is_empty(),
        "no library can be preloaded into the test's binary"
    );
    records.retain(|record| record.call == Call::Stuck);
    records.sort_by_key(|record| (record.thread != TEST_THREAD, record.thread));
    let mut found: Vec<Vec<StuckThread>> = vec![Vec::new(); tests.len()];
    for record in records {
        let Some(threads) = found.get_mut(record.test as usize) else {
            continue;
        };
        let Some(event) = symbols.event(record) else {
            continue;
        };
        let mut frames: Vec<Frame> = Vec::new();
        for frame in event.frames.iter().filter(|frame| frame.location.is_some()) {
            frames.push(Frame {
                function: frame.function.clone(),
                location: frame.location.clone(),
            });
        }
        // `#[test]` calls the test from a closure.
        if event.thread == TEST_THREAD && frames.len() > 1 {
            frames.pop_if(|last| last.function.contains("{closure"));
        }
        frames.truncate(MAX_FRAMES);
        if let Some(alike) = threads.iter_mut().find(|thread| thread.frames == frames) {
            alike.count += 1;
        } else if !frames.is_empty() && threads.len() < MAX_THREADS {
            threads.push(StuckThread {
                is_the_tests: event.thread == TEST_THREAD,
                count: 1,
                frames,
            });
        }
    }
    Ok(found)
}
