//! The places in a test at which it can be made to wait.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::protocol::{Call, Moment, TEST_THREAD};
use super::trace::{Event, Frame, Trace};
use crate::model::Location;

/// Of one trace, the latest. Each costs a run, so no budget would reach further.
const MAX_SITES: usize = 400;
/// A panic names one line of a statement that may have several.
const LINES_OF_A_STATEMENT: u32 = 2;

/// Just before or after one call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spot {
    pub call: Call,
    pub is_after: bool,
    /// Counted from 1, among such calls under these frames.
    pub nth: u64,
    /// The thread that made the call when it was recorded. Any may make it the next time.
    pub thread: u64,
    /// The innermost first.
    pub frames: Vec<Frame>,
}

impl Spot {
    /// The innermost line of the workspace's own.
    pub fn location(&self) -> Option<&Location> {
        self.frames.first()?.location.as_ref()
    }

    pub fn moment(&self) -> Moment {
        Moment {
            call: self.call,
            is_after: self.is_after,
            nth: self.nth,
            sites: self.frames.iter().map(|frame| frame.address).collect(),
        }
    }

    fn is_under(&self, statement: &Location) -> bool {
        let mut places = self.frames.iter().flat_map(|frame| &frame.location);
        places.any(|it| {
            it.file == statement.file && it.line.abs_diff(statement.line) <= LINES_OF_A_STATEMENT
        })
    }

    /// How far it is from a spot of another build.
    pub fn distance(&self, stored: &Self) -> Distance {
        let functions = |spot: &'_ Self| -> Vec<String> {
            spot.frames
                .iter()
                .map(|frame| frame.function.clone())
                .collect()
        };
        let (own, others) = (functions(self), functions(stored));
        let mut lines: u32 = 0;
        for (one, other) in self.frames.iter().zip(&stored.frames) {
            if let (Some(one), Some(other)) = (&one.location, &other.location) {
                lines = lines.saturating_add(one.line.abs_diff(other.line));
            }
        }
        Distance {
            in_another_function: own.first() != others.first(),
            at_another_call: (self.call, self.is_after) != (stored.call, stored.is_after),
            has_other_callers: own != others,
            lines,
            calls: self.nth.abs_diff(stored.nth),
        }
    }
}

/// The fields are in the order of their weight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Distance {
    in_another_function: bool,
    at_another_call: bool,
    has_other_callers: bool,
    lines: u32,
    calls: u64,
}

impl Distance {
    /// Whether the two can be one spot, moved by an edit.
    pub fn may_be_none(self) -> bool {
        !self.in_another_function && !self.at_another_call
    }
}

/// The first and the last call at each site of these traces, the most promising first.
///
/// A thread's latest spots come before its earlier ones: a pause anywhere ahead of a race would
/// show it, and the last that does is the line to read.
pub fn spots(traces: &[Trace], failing_statement: Option<&Location>) -> Vec<Spot> {
    let mut seen = HashSet::new();
    let mut found: Vec<(usize, Spot)> = Vec::new();
    for trace in traces {
        for (calls_left, spot) in spots_of(trace) {
            let moment = spot.moment();
            if seen.insert((moment.call, moment.is_after, moment.nth, moment.sites)) {
                found.push((calls_left, spot));
            }
        }
    }
    found.sort_by_key(|(calls_left, spot)| {
        let is_the_tests = spot.thread == TEST_THREAD;
        // A library's idle threads wait and wake each other all the time.
        let is_a_librarys_own =
            spot.location().is_none() && (is_the_tests || spot.call.is_a_handover());
        let is_suspect =
            is_the_tests && failing_statement.is_some_and(|statement| spot.is_under(statement));
        (
            rank(spot.call),
            is_a_librarys_own,
            is_the_tests,
            spot.call == Call::Start,
            spot.location().is_none(),
            !is_suspect,
            *calls_left,
            !spot.is_after,
        )
    });
    found.into_iter().map(|(_, spot)| spot).collect()
}

/// Calls to the system come first, and then locks, since they are few and threads meet at them.
fn rank(call: Call) -> u8 {
    match call {
        Call::Lock => 1,
        _ if call.is_memory() => 2,
        _ => 0,
    }
}

/// Each with the number of calls that were made later, less those for memory.
fn spots_of(trace: &Trace) -> Vec<(usize, Spot)> {
    let events: Vec<&Event> = trace
        .events
        .iter()
        .filter(|event| !event.is_a_childs)
        .collect();
    // Without a frame, a call on the test's thread is the harness's own, unless the binary has no symbols.
    let has_symbols = events.iter().any(|event| !event.frames.is_empty());
    // The indices of each site's last and first call.
    let mut sites: IndexMap<(Call, Vec<Frame>), [usize; 2]> = IndexMap::new();
    for (index, event) in events.iter().enumerate().rev() {
        if !event.frames.is_empty() || event.thread != TEST_THREAD || !has_symbols {
            sites
                .entry((event.call, event.telling_frames()))
                .or_insert([index; 2])[1] = index;
        }
    }
    sites.sort_by_cached_key(|(call, _), _| rank(*call));
    let mut spots = Vec::new();
    for ((call, frames), indices) in sites.into_iter().take(MAX_SITES) {
        // As the library counts them.
        let is_alike = |event: &&&Event| {
            let has = |site: &Frame| event.frames.iter().any(|it| it.address == site.address);
            event.call == call && frames.iter().all(has)
        };
        for index in indices {
            let thread = events[index].thread;
            let is_later = |event: &&&Event| !event.call.is_memory();
            let calls_left = events[index + 1..].iter().filter(is_later).count();
            let before = Spot {
                call,
                is_after: false,
                nth: events[..=index].iter().filter(is_alike).count() as u64,
                thread,
                frames: frames.clone(),
            };
            // Nothing that another thread could notice lies between the two sides of these.
            if call != Call::Start && !call.is_memory() {
                spots.push((
                    calls_left,
                    Spot {
                        is_after: true,
                        ..before.clone()
                    },
                ));
            }
            spots.push((calls_left, before));
        }
    }
    spots
}

impl Serialize for Call {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Call {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        Self::named(&name)
            .ok_or_else(|| serde::de::Error::custom(format!("no call is named {name}")))
    }
}
