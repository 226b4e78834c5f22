//! The rule by which a source is named.
//!
//! The lever must give the failure in at least 18 of 20 runs, and a harmless value must cure it.
//! Rates drift with the machine's load, so the runs of each kind are shuffled together.

use super::bench::{Company, Stopped};
use super::lever::Lever;
use super::protocol::mix;
use super::runs::{Count, Runs};

pub const RUNS: u32 = 20;
const MAX_MISSES: u32 = 2;
/// A lever whose proof was cut short is still worth offering after so many runs.
const RUNS_TO_OFFER: u32 = 8;
/// The odds against a first cure's passing by luck. They double for each further one that is tried,
/// so that all together stay below 1 in 500.
const ODDS: f64 = 1000.0;
/// The runs of the cure for each with no lever. This takes the fewest in all.
const CURES_PER_ROUND: usize = 3;
const MAX_CURES: u32 = 3000;
const CURES_FOR_A_MARGIN: [u32; 2] = [RUNS, 100];
/// A pause names a line, and a reproducer is stored. So their failures must not be those of a test that
/// mostly fails anyway, by these odds, within so many runs.
const ODDS_FOR_A_LEVER: f64 = 500.0;
const MAX_PAUSES: u32 = 100;

/// What shows that a harmless value cures the failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standard {
    /// The lever and the cure differ in one value, which may be either in a real run. So it is
    /// enough that one fails and the other does not.
    Contrast,
    /// The lever is a delay as short as those of any busy machine, so it shows that the failure
    /// does come that way. The cure must last for five natural failures, within [`CURES_FOR_A_MARGIN`].
    Margin,
    /// The lever exaggerates, and can imitate a failure that has another source. So the cure must
    /// end the failures that come by themselves: it must pass for longer than luck explains.
    Rate,
}

/// The runs for one lever and one cure.
#[derive(Clone, Debug)]
pub struct Proof {
    pub lever: Lever,
    pub cure: Lever,
    pub with_lever: Count,
    pub with_cure: Count,
    pub state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// It was stopped, or the failure is too rare.
    Unfinished,
    Unreliable,
    NotCured,
    Proven,
}

impl Proof {
    pub fn new(lever: Lever, cure: Lever) -> Self {
        Self {
            lever,
            cure,
            with_lever: Count::default(),
            with_cure: Count::default(),
            state: State::Unfinished,
        }
    }

    /// Whether the lever makes the test fail, whatever the reason.
    pub fn has_a_reproducer(&self, runs: &Runs<'_>) -> bool {
        let count = self.with_lever;
        let is_regular =
            count.runs >= RUNS_TO_OFFER && count.misses() * RUNS <= count.runs * MAX_MISSES;
        is_regular && self.state != State::Unreliable && self.beats_chance(runs)
    }

    /// Whether the test fails more often with the lever than it does anyway.
    fn beats_chance(&self, runs: &Runs<'_>) -> bool {
        chance_by_itself(runs.natural_count(Some(Company::Alone)), self.with_lever)
            * ODDS_FOR_A_LEVER
            <= 1.0
    }

    /// Makes the runs. `earlier_cures` have been tried for this test already.
    pub fn make(
        &mut self,
        runs: &mut Runs<'_>,
        standard: Standard,
        earlier_cures: u32,
    ) -> Result<(), Stopped> {
        let (company, cures_per_round) = match standard {
            Standard::Contrast => (Company::Alone, 1),
            Standard::Margin | Standard::Rate => (runs.fruitful_company(), CURES_PER_ROUND),
        };
        let odds = ODDS * 2f64.powi(earlier_cures as i32);
        let mut meanwhile = Count::default();
        while self.with_cure.runs < MAX_CURES {
            let mut round = vec![Arm::Cure; cures_per_round];
            round.extend((!self.is_reliable(runs)).then_some(Arm::Lever));
            round.extend((standard != Standard::Contrast).then_some(Arm::Natural));
            shuffle(
                &mut round,
                mix(earlier_cures.into(), self.with_cure.runs.into()),
            );
            for arm in round {
                match arm {
                    Arm::Lever => runs.add(&self.lever, Company::Alone, &mut self.with_lever)?,
                    Arm::Cure => runs.add(&self.cure, company, &mut self.with_cure)?,
                    Arm::Natural => runs.add(&Lever::Nothing, company, &mut meanwhile)?,
                };
                if let Some(state) = self.refutation() {
                    self.state = state;
                    return Ok(());
                }
            }
            let natural = runs.natural_count(Some(company));
            let (cured, [fewest, most]) = (self.with_cure.passed, CURES_FOR_A_MARGIN);
            let is_cured = match standard {
                Standard::Contrast => true,
                _ if natural.alike == 0 => true,
                Standard::Margin => {
                    Some(cured) >= natural.runs_for(5).map(|runs| runs.clamp(fewest, most))
                }
                Standard::Rate => {
                    meanwhile.alike > 0 && chance_of_luck(natural, cured) * odds <= 1.0
                }
            };
            if is_cured && cured >= RUNS && self.is_reliable(runs) {
                self.state = State::Proven;
                break;
            }
        }
        Ok(())
    }

    /// Whether the lever has had its runs.
    fn is_reliable(&self, runs: &Runs<'_>) -> bool {
        let is_a_pause = matches!(self.lever, Lever::Pause { .. } | Lever::LateChild { .. });
        self.with_lever.runs >= RUNS && (!is_a_pause || self.beats_chance(runs))
    }

    fn is_unreliable(&self) -> bool {
        self.with_lever.misses() > MAX_MISSES || self.with_lever.runs > MAX_PAUSES
    }

    fn refutation(&self) -> Option<State> {
        let cure = self.with_cure;
        // A failure of another kind may be hiding this one.
        let is_spoilt = (cure.runs - cure.passed) * 4 > cure.runs.max(RUNS / 2);
        if self.is_unreliable() {
            Some(State::Unreliable)
        } else if cure.alike > 0 || is_spoilt {
            Some(State::NotCured)
        } else {
            None
        }
    }

    /// Runs the lever until it is known to be reliable, or not to be.
    pub fn finish_the_lever(&mut self, runs: &mut Runs<'_>) -> Result<(), Stopped> {
        while !self.is_reliable(runs) && !self.is_unreliable() {
            runs.add(&self.lever, Company::Alone, &mut self.with_lever)?;
            runs.run(&Lever::Nothing, Company::Alone)?;
        }
        if self.is_unreliable() {
            self.state = State::Unreliable;
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
enum Arm {
    Lever,
    Cure,
    Natural,
}

fn shuffle(round: &mut [Arm], seed: u64) {
    for last in 1..round.len() {
        round.swap(last, (mix(seed, last as u64) % (last as u64 + 1)) as usize);
    }
}

/// The chance that every failure would fall among the natural runs and none among the cure's, if the
/// cure did nothing. This is Fisher's exact test.
fn chance_of_luck(natural: Count, cured: u32) -> f64 {
    let mut chance = 1.0;
    for failure in 0..natural.alike {
        chance *= f64::from(natural.runs - failure) / f64::from(natural.runs + cured - failure);
    }
    chance
}

/// The chance of so few misses, if the lever did nothing.
fn chance_by_itself(natural: Count, with_lever: Count) -> f64 {
    let rate = f64::from(natural.alike + 1) / f64::from(natural.runs + 2);
    let (mut chance, mut of_so_many) = (0.0, rate.powi(with_lever.runs as i32));
    for misses in 0..=with_lever.misses() {
        chance += of_so_many;
        of_so_many *=
            f64::from(with_lever.runs - misses) / f64::from(misses + 1) * (1.0 - rate) / rate;
    }
    chance
}
