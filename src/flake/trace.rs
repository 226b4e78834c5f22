//! The calls that a test was seen to make.

use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::protocol::{Call, TEST_THREAD};
use crate::model::Location;

/// One run of a test, in the order of its calls.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub events: Vec<Event>,
}

#[derive(Clone, Debug)]
pub struct Event {
    pub thread: u64,
    /// Whether it is in a process that the test started.
    pub is_a_childs: bool,
    pub call: Call,
    /// The innermost first, without those of the standard library.
    pub frames: Vec<Rc<Frame>>,
    /// The path, the port or the thread's name, if there is one.
    pub object: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Frame {
    /// It holds for one build only. Inlined functions share their caller's.
    #[serde(skip)]
    pub address: u64,
    pub function: String,
    /// Only the workspace's own code has one, and only with line tables.
    pub location: Option<Location>,
}

impl Event {
    /// The workspace's own frames, or else the innermost of a dependency's.
    pub fn telling_frames(&self) -> Vec<Frame> {
        let mut frames: Vec<&Rc<Frame>> = self.frames.iter().collect();
        if frames.iter().any(|frame| frame.location.is_some()) {
            frames.retain(|frame| frame.location.is_some());
        } else {
            frames.truncate(1);
        }
        frames
            .into_iter()
            .map(|frame| Frame::clone(frame))
            .collect()
    }

    /// Whether it is for a path or a port through which two tests could meet.
    fn has_a_resource(&self) -> bool {
        let is_the_systems = ["/dev/", "/proc/", "/sys/"]
            .iter()
            .any(|it| self.object.starts_with(it));
        !self.object.is_empty() && !is_the_systems
    }
}

impl Trace {
    pub fn count(&self, call: Call) -> usize {
        self.events
            .iter()
            .filter(|event| event.call == call)
            .count()
    }

    /// How many programs that the test started, or that those did, have loaded the library.
    pub fn children(&self) -> usize {
        self.count(Call::Loaded).saturating_sub(1)
    }

    /// Whether the library got into each process that the test itself started.
    pub fn reaches_each_child(&self) -> bool {
        let (mut launches, mut reached) = (0, BTreeSet::new());
        for event in &self.events {
            match event.call {
                Call::Launch if !event.is_a_childs => launches += 1,
                Call::Loaded if !event.object.is_empty() => {
                    reached.insert(&event.object);
                }
                _ => {}
            }
        }
        reached.len() >= launches
    }

    /// Whether anything runs beside the test's own thread.
    pub fn has_helpers(&self) -> bool {
        let is_a_helpers =
            |event: &Event| event.thread != TEST_THREAD || event.call == Call::Launch;
        self.events.iter().any(is_a_helpers)
    }

    /// The sites at which a clock is read to make a seed, as fastrand and foldhash do.
    pub fn seeding_sites(&self) -> Vec<u64> {
        let mut sites = BTreeSet::new();
        for event in &self.events {
            let Some(caller) = event
                .frames
                .first()
                .filter(|it| it.function.contains("seed"))
            else {
                continue;
            };
            // Any other `seed_database` wants the real time, and could act on a false one.
            let is_for_a_seed = match event.call {
                Call::Instant => caller.location.is_none(),
                Call::Clock => caller.function.starts_with("foldhash::"),
                _ => false,
            };
            if is_for_a_seed {
                sites.insert(caller.address);
            }
        }
        sites.into_iter().collect()
    }

    /// A port or a path that one of two tests takes or changes, and the other uses.
    pub fn shared_with(&self, other: &Self) -> Option<String> {
        self.taken_from(other).or_else(|| other.taken_from(self))
    }

    fn taken_from(&self, other: &Self) -> Option<String> {
        let used: BTreeSet<&str> = (other.events.iter())
            .filter(|event| event.has_a_resource())
            .map(|event| event.object.as_str())
            .collect();
        for event in &self.events {
            let is_taken =
                matches!(event.call, Call::Bind | Call::Change) && event.has_a_resource();
            if is_taken
                && used
                    .iter()
                    .any(|it| Path::new(it).starts_with(&event.object))
            {
                return Some(event.object.clone());
            }
        }
        None
    }
}
