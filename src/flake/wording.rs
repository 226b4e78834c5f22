//! Puts levers into words.

use std::time::Duration;

use super::bench::Company;
use super::clock::{Clock, Period};
use super::lever::{Hold, Lever};
use super::protocol::{CLOCK_SLOWDOWN, Call, TEST_THREAD};
use super::runs::Count;
use super::spot::Spot;
use crate::model::{FlakeSeries, TestId};
use crate::text::count;

pub fn series(condition: &str, count: Count) -> FlakeSeries {
    FlakeSeries {
        condition: condition.to_owned(),
        failed: count.alike,
        runs: count.runs,
    }
}

pub fn company(company: Company) -> &'static str {
    match company {
        Company::Alone => "by itself",
        Company::Suite => "with the other tests",
    }
}

/// A few words that head a series of runs.
pub fn condition(lever: &Lever) -> String {
    match lever {
        Lever::Nothing => company(Company::Alone).to_owned(),
        Lever::Seed(seed) => format!("with seed {seed}"),
        Lever::Listing(order) => format!("with entries {}", listed(*order)),
        Lever::Clock(clock) => time_of_day(*clock),
        Lever::Pause { length, .. } => format!("with a pause of {} there", millis(*length)),
        Lever::StartTogether => "with its threads started together".to_owned(),
        Lever::LateChild { .. } => "with that process late".to_owned(),
        Lever::Slow {
            thread, is_spared, ..
        } => match (*thread == TEST_THREAD, is_spared) {
            (true, false) => "with the test's thread slowed".to_owned(),
            (true, true) => "with all but the test's thread slowed".to_owned(),
            (false, _) => "with the other threads slowed".to_owned(),
        },
        Lever::SlowClock => format!("with `Instant` {CLOCK_SLOWDOWN} times slower"),
        Lever::After(others)
        | Lever::Hold(Hold {
            others, spot: None, ..
        }) => format!("after {}", names(others)),
        Lever::Hold(hold) => format!("in turns with {}", names(&hold.others)),
    }
}

/// What follows "it fails".
pub fn trigger(lever: &Lever) -> String {
    match lever {
        Lever::Seed(_) => "with some random numbers, hash orders or addresses".to_owned(),
        Lever::Listing(order) => format!("if a folder's entries are {}", listed(*order)),
        Lever::Clock(Clock::Stopped) => "if the clock gives the same time twice".to_owned(),
        Lever::Clock(Clock::Crossing {
            period,
            readings_before: 1..,
        }) => {
            format!(
                "if a new {} begins between two readings of the clock",
                period_name(*period)
            )
        }
        Lever::Pause { spot, .. } if spot.call == Call::Start => {
            format!("if the thread that is spawned {} starts late", place(spot))
        }
        Lever::Pause { spot, .. } => {
            let who = if spot.thread == TEST_THREAD {
                "the test's thread"
            } else {
                "another thread"
            };
            format!("if {who} is late {}", moment(spot))
        }
        Lever::LateChild { index, .. } => match ["first", "second", "third"].get(*index as usize) {
            Some(nth) => format!("if the {nth} program that it starts, directly or not, is late"),
            None => format!(
                "if program {} of those that it starts, directly or not, is late",
                index + 1
            ),
        },
        Lever::StartTogether => "if its threads run at the same moment".to_owned(),
        Lever::Hold(Hold {
            others,
            spot: Some(spot),
            second_spot: Some(second_spot),
            holds_the_other,
            ..
        }) => {
            let [mut first, mut second] = ["it".to_owned(), names(others)];
            if *holds_the_other {
                (first, second) = (second, first);
            }
            let (begins, ends) = (moment(spot), moment(second_spot));
            format!(
                "if {second} begins while {first} is {begins}, and {first} ends while {second} is {ends}"
            )
        }
        Lever::Hold(Hold {
            others,
            spot: Some(spot),
            holds_the_other,
            ..
        }) => {
            let (others, moment) = (names(others), moment(spot));
            if *holds_the_other {
                format!("if it runs while {others} is {moment}")
            } else {
                format!("if {others} runs while it is {moment}")
            }
        }
        _ => condition(lever),
    }
}

pub fn names(tests: &[TestId]) -> String {
    match tests {
        [_, _, _, _, ..] => count(tests.len(), "other test"),
        _ => Vec::from_iter(tests.iter().filter_map(TestId::test)).join(" and "),
    }
}

/// "just after a write at src/log.rs:12"
fn moment(spot: &Spot) -> String {
    let side = if spot.is_after {
        "just after"
    } else {
        "just before"
    };
    let call = match spot.call {
        Call::Start => "a new thread's start",
        Call::Spawn => "spawning a thread",
        Call::Launch => "starting a process",
        Call::Wait => "a wait",
        Call::Wake => "waking a thread",
        Call::Sleep => "a sleep",
        Call::Read => "a read",
        Call::Write => "a write",
        Call::Open => "opening a file",
        Call::Change => "making or removing a file",
        Call::Close => "closing a file or a socket",
        Call::Bind => "binding a socket",
        Call::Connect => "connecting",
        Call::SetGlobal => "changing the environment",
        Call::GetVariable => "reading a variable",
        Call::Lock => "taking a lock or using an atomic",
        Call::Allocate => "allocating",
        Call::Free => "freeing memory",
        Call::Clock | Call::Instant => "reading the clock",
        Call::List => "listing a folder",
        Call::Loaded | Call::Stuck => "a call",
    };
    let nth = if spot.nth > 1 {
        format!(" (call {})", spot.nth)
    } else {
        String::new()
    };
    format!("{side} {call} {}{nth}", place(spot))
}

fn place(spot: &Spot) -> String {
    match (spot.location(), spot.frames.first()) {
        (Some(location), _) => format!("at {location}"),
        (None, Some(frame)) => format!("in `{}`", frame.function),
        (None, None) => "in code with no symbols".to_owned(),
    }
}

fn listed(order: u64) -> &'static str {
    match order {
        0 => "sorted by name",
        1 => "in reverse order",
        _ => "shuffled",
    }
}

fn time_of_day(clock: Clock) -> String {
    match clock {
        Clock::Stopped => "with the clock stopped".to_owned(),
        Clock::Crossing {
            period,
            readings_before: 0,
        } => format!("at the start of a new {}", period_name(period)),
        Clock::Crossing { period, .. } => {
            format!("across the start of a new {}", period_name(period))
        }
        Clock::Middle(period) => format!("in the middle of the {}", period_name(period)),
        Clock::Leaping(millis) => format!("with readings of the clock {millis} ms apart"),
        Clock::At(time) => format!("at {time:.3}"),
    }
}

fn period_name(period: Period) -> &'static str {
    match period {
        Period::NextSecond | Period::Second => "second",
        Period::Minute => "minute",
        Period::Hour => "hour",
        Period::Day => "day",
        Period::Year => "year",
    }
}

fn millis(length: Duration) -> String {
    format!("{} ms", length.as_millis())
}
