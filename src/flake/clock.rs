//! The times of day that a test can be shown.
//!
//! The times of files do not move with them, so a test that sees another day may delete or overwrite
//! real files. So it is ended if it tries to change anything outside its process. One that is ended even
//! at the real time has its clock stopped, or moved by two seconds at most.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};

use super::protocol::Action;

const NANOS: u64 = 1_000_000_000;
const MINUTE: u64 = 60;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Clock {
    /// Every reading is the same, for two seconds at a time.
    Stopped,
    /// So many readings are just before the period begins, and the rest just after.
    Crossing {
        period: Period,
        readings_before: u64,
    },
    /// It is far from the edges of the period, and of each shorter one.
    Middle(Period),
    /// It gains this many milliseconds at each of its first readings.
    Leaping(u64),
    At(Timestamp),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Period {
    /// The second that is about to begin. The others are in the past.
    NextSecond,
    Second,
    Minute,
    Hour,
    Day,
    Year,
}

impl Period {
    /// The shortest first. The times of files do not move with the clock, so a small shift is best.
    pub const ALL: [Self; 5] = [
        Self::Second,
        Self::Minute,
        Self::Hour,
        Self::Day,
        Self::Year,
    ];

    /// When the last whole one before this time began, in UTC, as seconds since 1970.
    fn last_start(self, today: Timestamp) -> u64 {
        let before =
            |length: u64| (today.as_second().max(0) as u64 / length).saturating_sub(1) * length;
        match self {
            Self::NextSecond => today.as_second().max(0) as u64 + 1,
            // A second that begins no round period, so that the result is the same in each run.
            Self::Second => before(MINUTE) + 53,
            Self::Minute => before(MINUTE),
            Self::Hour => before(HOUR),
            Self::Day => before(DAY),
            Self::Year => {
                let new_year = Date::new(Offset::UTC.to_datetime(today).year() - 1, 1, 1);
                let start = new_year.and_then(|date| Offset::UTC.to_timestamp(date.into()));
                start.map_or(before(DAY), |start| start.as_second().max(0) as u64)
            }
        }
    }

    /// Whole seconds from its start to about its middle.
    fn to_the_middle(self) -> u64 {
        match self {
            Self::NextSecond | Self::Second => 0,
            Self::Minute => 32,
            Self::Hour => 32 * MINUTE + Self::Minute.to_the_middle(),
            Self::Day => 12 * HOUR + Self::Hour.to_the_middle(),
            Self::Year => 165 * DAY + Self::Day.to_the_middle(),
        }
    }
}

impl Clock {
    pub fn action(self, today: Timestamp) -> Action {
        let nanos = |time: Timestamp| time.as_nanosecond().max(0) as u64;
        let (start, held, leap) = match self {
            Self::Stopped => (nanos(today), u64::MAX, 0),
            Self::Crossing {
                period,
                readings_before,
            } => (period.last_start(today) * NANOS, readings_before, 0),
            Self::Middle(period) => {
                let second = period.last_start(today) + period.to_the_middle();
                (second * NANOS + NANOS / 2, 0, 0)
            }
            Self::Leaping(millis) => (nanos(today), 0, millis * 1_000_000),
            Self::At(time) => (nanos(time), 0, 0),
        };
        let is_near = matches!(
            self,
            Self::Stopped
                | Self::Leaping(..=10)
                | Self::Middle(Period::NextSecond)
                | Self::Crossing {
                    period: Period::NextSecond,
                    ..
                }
        );
        Action::Clock {
            start,
            held,
            leap,
            is_far: !is_near,
        }
    }
}
