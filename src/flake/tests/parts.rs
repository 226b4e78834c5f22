//! Symptoms, clocks, and what the library is told.

use jiff::Timestamp;

use crate::flake::Fault;
use crate::flake::clock::{Clock, Period};
use crate::flake::protocol::{Action, Call, LockFunction, Moment, Record, Setting};
use crate::flake::symptom::Symptom;
use crate::model::{Ending, Location};

fn symptom(message: &str, line: u32) -> Symptom {
    let (file, column) = ("src/lib.rs".to_owned(), None);
    Fault::new(
        Ending::Failed,
        message.into(),
        Some(Location { file, line, column }),
    )
    .symptom
}

#[test]
fn numbers_and_paths_may_differ_but_not_words_or_the_line() {
    let known = symptom("took 12ms in /tmp/a\nleft: Err(Timeout)", 7);
    assert!(known.fits(&symptom("took 3.5s in /home/b/c\nleft: Err(Timeout)", 7)));
    assert!(!known.fits(&symptom("took 12ms in /tmp/a\nleft: Err(Closed)", 7)));
    let moved = symptom("took 12ms in /tmp/a\nleft: Err(Timeout)", 8);
    assert!(!known.fits(&moved) && known.on_any_line().fits(&moved));
}

#[test]
fn what_varies_by_itself_no_longer_counts() {
    let mut known = symptom("not equal\nleft: [a, b]", 7);
    known.widen(&symptom("not equal\nleft: [b, a]", 7));
    assert!(known.fits(&symptom("not equal\nleft: [c]", 7)));
    assert!(!known.fits(&symptom("timed out\nleft: [c]", 7)));
}

#[test]
fn an_edge_is_that_of_the_last_whole_period() {
    let today: Timestamp = "2031-03-04T05:06:59.5Z".parse().unwrap();
    let edges = Period::ALL.map(|period| {
        let Action::Clock { start, .. } = (Clock::Crossing {
            period,
            readings_before: 1,
        })
        .action(today) else {
            panic!("a clock sets the clock");
        };
        Timestamp::from_nanosecond(start.into())
            .unwrap()
            .to_string()
    });
    let wanted = [
        "2031-03-04T05:05:53Z",
        "2031-03-04T05:05:00Z",
        "2031-03-04T04:00:00Z",
        "2031-03-03T00:00:00Z",
        "2030-01-01T00:00:00Z",
    ];
    assert_eq!(edges, wanted);
}

#[test]
fn the_library_reads_each_action_as_it_was_written() {
    let at = Moment {
        call: Call::Write,
        is_after: true,
        nth: 3,
        sites: vec![7, 9],
    };
    for action in [
        Action::Record { with_memory: true },
        Action::FindStuck { micros: 5 },
        Action::Seed {
            seed: 4,
            pinned: vec![8],
        },
        Action::List { order: 1 },
        Action::Clock {
            start: 1,
            held: u64::MAX,
            leap: 3,
            is_far: true,
        },
        Action::SlowClock,
        Action::Pause {
            at: at.clone(),
            micros: 6,
        },
        Action::LateChild {
            index: 1,
            micros: 7,
        },
        Action::StartTogether,
        Action::Slow {
            thread: 1,
            is_spared: true,
            at_every_call: false,
            micros: 2,
        },
        Action::Hold {
            leader: None,
            at: None,
            then: None,
            followers: 2,
            micros: 3,
        },
        Action::Hold {
            leader: Some(0),
            at: Some(at.clone()),
            then: Some(Moment { nth: 1, ..at }),
            followers: 2,
            micros: 3,
        },
    ] {
        let setting = Setting {
            locks: vec![LockFunction {
                address: 11,
                movable_bytes: 5,
                first_bytes: u64::MAX,
            }],
            program: "/my tests/a".into(),
            argument: String::new(),
            file: "/tmp/b".into(),
            includes_main: true,
            test: Some(2),
            action,
        };
        assert_eq!(Setting::decode(&setting.encode()), Some(setting));
    }
}

#[test]
fn a_path_cannot_add_a_record() {
    let mut line = Vec::new();
    Record::write(
        &mut line,
        [0, 1],
        Call::Open,
        &[5],
        "a\tb\nbind\t0 1\tport 1",
    )
    .unwrap();
    let text = String::from_utf8(line).unwrap();
    let records = Vec::from_iter(text.lines().filter_map(Record::parse));
    assert_eq!((records.len(), &*records[0].object), (1, "a\tb"));
}
