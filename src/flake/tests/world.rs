//! Made-up flaky tests, whose true source is known.

use std::rc::Rc;
use std::time::Duration;

use jiff::Timestamp;

use crate::flake::clock::{Clock, Period};
use crate::flake::protocol::{Call, TEST_THREAD, mix};
use crate::flake::spot::Spot;
use crate::flake::*;
use crate::model::{Ending, FlakeSource, Location, TestId};

pub const BUDGET: Duration = Duration::from_secs(300);
const WORKER: u64 = 2;
/// The worker's calls are on these lines. A race's window is after the second.
pub const LINES: [u32; 3] = [10, 20, 30];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Sound,
    Broken,
    Seeded,
    Listed,
    Clocked,
    /// It fails if the worker is later than this many milliseconds.
    Race(u64),
    /// The same, but by itself only under the load of the other tests.
    RaceUnderLoad,
    /// It fails if the test of this number runs in the middle of it.
    Clash(usize),
    /// The same through a port, where each test has a process of its own.
    SharedPort(usize),
    /// It fails for a reason that no lever reaches.
    Outside,
    /// The same, in bursts.
    Bursts,
    /// The same, and a long pause gives the very same failure.
    LookAlike,
    /// The same, and so does an order that its folder never has.
    ListingLookAlike,
}

impl Kind {
    pub fn source(self) -> Option<FlakeSource> {
        Some(match self {
            Self::Seeded => FlakeSource::RandomSeed,
            Self::Listed => FlakeSource::FileOrder,
            Self::Clocked => FlakeSource::Clock,
            Self::Race(_) | Self::RaceUnderLoad => FlakeSource::Timing,
            Self::Clash(_) => FlakeSource::OtherTest,
            Self::SharedPort(_) => FlakeSource::SharedResource,
            _ => return None,
        })
    }
}

pub struct World {
    pub kind: Kind,
    /// How often it fails by itself, in percent.
    pub rate: u64,
    pub others: usize,
    pub has_library: bool,
    /// How far an edit has moved the lines.
    pub shift: u32,
    pub budget: Duration,
    seed: u64,
    draws: u64,
    elapsed: Duration,
    fault: Fault,
}

pub fn other(number: usize) -> TestId {
    TestId::new("kiln::lib", Some(&format!("other_{number}")))
}

pub fn fault() -> Fault {
    Fault::new(Ending::Failed, "not ready".into(), Some(place(99)))
}

fn place(line: u32) -> Location {
    let (file, column) = ("src/lib.rs".to_owned(), None);
    Location { file, line, column }
}

impl World {
    pub fn new(kind: Kind, rate: u64, seed: u64) -> Self {
        Self {
            kind,
            rate,
            others: 3,
            has_library: true,
            shift: 0,
            budget: BUDGET,
            seed,
            draws: 0,
            elapsed: Duration::ZERO,
            fault: fault(),
        }
    }

    fn by_chance(&mut self) -> bool {
        self.draws += 1;
        mix(self.seed, self.draws) % 100 < self.rate
    }

    /// How many milliseconds the lever holds the worker up in its window.
    fn lateness(&self, lever: &Lever) -> u64 {
        let is_in_the_window = |it: &&Spot| {
            it.location()
                .is_some_and(|at| at.line <= LINES[1] + self.shift)
        };
        match lever {
            _ if lever.spot().filter(is_in_the_window).is_none() || lever.held_test().is_some() => {
                0
            }
            Lever::Pause { length, .. } => length.as_millis() as u64,
            _ => 100,
        }
    }

    fn fails(&mut self, lever: &Lever, company: Company) -> bool {
        let (chance, lateness) = (self.by_chance(), self.lateness(lever));
        let is_slowed = matches!(
            lever,
            Lever::Slow {
                thread: TEST_THREAD,
                is_spared: false,
                ..
            }
        );
        let in_the_suite = company == Company::Suite;
        match (self.kind, lever) {
            (Kind::Sound, _) => false,
            (Kind::Broken, _) => true,
            (Kind::Seeded, Lever::Seed(seed)) => mix(self.seed, !seed) % 100 < self.rate,
            (Kind::ListingLookAlike, Lever::Listing(order)) => *order == 0 || chance,
            (Kind::Listed, Lever::Listing(order)) => order % 3 == 1,
            (Kind::Clocked, Lever::Clock(clock)) => {
                *clock
                    == Clock::Crossing {
                        period: Period::Day,
                        readings_before: 1,
                    }
            }
            (Kind::Race(margin), _) => lateness > margin || chance && !is_slowed,
            (Kind::RaceUnderLoad, _) => lateness > 30 || chance && in_the_suite && !is_slowed,
            (Kind::LookAlike, _) => lateness > 30 || chance,
            (Kind::Clash(partner) | Kind::SharedPort(partner), Lever::Hold(hold)) => {
                lateness > 0 && hold.others.contains(&other(partner))
            }
            (Kind::Clash(_) | Kind::SharedPort(_), _) => chance && in_the_suite,
            (Kind::Bursts, _) => {
                (self.elapsed.as_secs() + self.seed % 100) / 4 % 25 * 4 < self.rate
            }
            _ => chance,
        }
    }

    fn spend(&mut self, time: Duration) -> Result<(), Stopped> {
        self.elapsed += time;
        if self.elapsed > self.budget {
            Err(Stopped)
        } else {
            Ok(())
        }
    }
}

impl Bench for World {
    fn run(&mut self, lever: &Lever, company: Company) -> Result<Run, Stopped> {
        assert!(self.has_library || !lever.needs_the_library(), "{lever:?}");
        let took = Duration::from_millis(100);
        self.spend(took)?;
        let outcome = match self.fails(lever, company) {
            true => Outcome::Failed(self.fault.clone().into()),
            false => Outcome::Passed,
        };
        let started = Timestamp::UNIX_EPOCH;
        Ok(Run {
            outcome,
            started,
            took,
        })
    }

    fn record(&mut self, test: Option<&TestId>, _: bool) -> Result<Option<Trace>, Stopped> {
        self.spend(Duration::from_millis(10))?;
        let event = |thread, call, line: u32| {
            let (address, function) = ((line + self.shift).into(), "kiln::fire".to_owned());
            let location = Some(place(line + self.shift));
            let frames = vec![Rc::new(Frame {
                address,
                function,
                location,
            })];
            Event {
                thread,
                is_a_childs: false,
                call,
                frames,
                object: String::new(),
            }
        };
        let mut events = LINES.map(|line| event(WORKER, Call::Wake, line)).to_vec();
        events.extend(
            [Call::Clock, Call::Clock, Call::List].map(|call| event(TEST_THREAD, call, 90)),
        );
        if let Kind::SharedPort(partner) = self.kind
            && test.is_none_or(|test| *test == other(partner))
        {
            let object = "port 1".to_owned();
            events.push(Event {
                object,
                ..event(TEST_THREAD, Call::Bind, 90)
            });
        }
        Ok(Some(Trace { events }))
    }

    fn without_library(&mut self) -> Result<Option<String>, Stopped> {
        Ok((!self.has_library).then(|| "it is static".to_owned()))
    }

    fn has_company(&self) -> bool {
        self.others > 0
    }

    fn is_isolated(&self) -> bool {
        matches!(self.kind, Kind::SharedPort(_))
    }

    fn may_overlap(&self) -> bool {
        true
    }

    fn neighbours(&self) -> Vec<Neighbour> {
        let neighbour = |number| Neighbour {
            id: other(number),
            is_earlier: number % 2 == 0,
        };
        (0..self.others).map(neighbour).collect()
    }

    fn begin(&mut self, _: &str) {}

    fn elapsed(&self) -> Duration {
        self.elapsed
    }
}
