//! What can be done to a test. A lever is stored for `--replay`, so its names are never changed.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::clock::Clock;
use super::spot::Spot;
use crate::model::TestId;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Lever {
    Nothing,
    /// Decides random numbers, the order of hash tables, and addresses.
    Seed(u64),
    /// Folders are listed sorted for 0, reversed for 1, and else shuffled with this seed.
    Listing(u64),
    Clock(Clock),
    Pause {
        spot: Spot,
        length: Duration,
    },
    /// Its threads begin at the same moment.
    StartTogether,
    /// One of the processes that it starts, counted from 0, pauses at its start.
    LateChild {
        index: u64,
        pause: Duration,
    },
    /// One thread, or all but that, pauses after each handover or after each call.
    Slow {
        thread: u64,
        is_spared: bool,
        at_every_call: bool,
        pause: Duration,
    },
    /// Time seems to pass more slowly, so each time-out is longer.
    SlowClock,
    /// These tests, which the harness starts earlier, run first on one thread. It needs no library.
    After(Vec<TestId>),
    Hold(Hold),
}

/// The subject and other tests take turns: one waits at a spot while the rest run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hold {
    pub others: Vec<TestId>,
    /// Whether the one that waits is the first of `others`, and not the subject.
    pub holds_the_other: bool,
    /// With none, it waits before it begins.
    pub spot: Option<Spot>,
    /// Where the other of the two then waits in its turn, until the first has ended.
    #[serde(default)]
    pub second_spot: Option<Spot>,
    /// The longest that a test waits for the next step. One may need a lock that the other holds.
    pub patience: Duration,
}

impl Lever {
    pub fn needs_the_library(&self) -> bool {
        !matches!(self, Self::Nothing | Self::After(_))
    }

    /// The other tests that take part.
    pub fn others(&self) -> &[TestId] {
        match self {
            Self::After(others) | Self::Hold(Hold { others, .. }) => others,
            _ => &[],
        }
    }

    pub fn with_others(&self, tests: Vec<TestId>) -> Self {
        let mut lever = self.clone();
        if let Self::After(others) | Self::Hold(Hold { others, .. }) = &mut lever {
            *others = tests;
        }
        lever
    }

    pub fn spot(&self) -> Option<&Spot> {
        match self {
            Self::Pause { spot, .. } => Some(spot),
            Self::Hold(hold) => hold.spot.as_ref(),
            _ => None,
        }
    }

    pub fn at(&self, other: Spot) -> Self {
        let mut lever = self.clone();
        match &mut lever {
            Self::Pause { spot, .. } => *spot = other,
            Self::Hold(hold) => hold.spot = Some(other),
            _ => {}
        }
        lever
    }

    /// Its second spot, and the other test in which that is, if it is not in the subject.
    pub fn second_spot(&self) -> Option<(&Spot, Option<&TestId>)> {
        let Self::Hold(hold) = self else {
            return None;
        };
        let other = hold.others.first().filter(|_| !hold.holds_the_other);
        Some((hold.second_spot.as_ref()?, other))
    }

    /// Where the subject itself waits.
    pub fn subjects_spot(&self) -> Option<&Spot> {
        match self.held_test() {
            None => self.spot(),
            Some(_) => Some(self.second_spot()?.0),
        }
    }

    /// The other test in which its spot is, if that is not in the subject.
    pub fn held_test(&self) -> Option<&TestId> {
        match self {
            Self::Hold(hold) if hold.holds_the_other => hold.others.first(),
            _ => None,
        }
    }
}
