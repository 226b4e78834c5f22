//! The levers that have other tests run before the subject, or in the middle of it.

use std::time::Duration;

use super::answer::{Claim, Findings};
use super::bench::{Company, Neighbour, Stopped};
use super::holds::{MAX_SPOTS, overlaps, spots_to_hold};
use super::lever::{Hold, Lever};
use super::proof::{Standard, State};
use super::protocol::Call;
use super::runs::Runs;
use super::spot::Spot;
use super::wording;
use crate::culprit::fewest;
use crate::model::{FlakeSource, TestId};
use crate::text::count;

/// So many of the nearest tests are suspects with no other evidence, since they overlap it most.
const NEAR: usize = 6;
/// The most spots of the subject that are tried with all the other tests at once.
const MAX_SPOTS_WITH_ALL: usize = 12;
/// The most that the other tests' time adds to the patience of a hold.
const MAX_WAIT_FOR_OTHERS: Duration = Duration::from_secs(2);
/// So many tests that share a port or a path are held together with the subject. Each takes up to 288 runs.
const MAX_SHARERS: usize = 2;
/// A test that fails at any pause would have every neighbour accused in turn.
const MAX_ACQUITTALS: u32 = 3;

pub fn try_neighbours(
    runs: &mut Runs<'_>,
    findings: &mut Findings,
    has_library: bool,
) -> Result<(), Stopped> {
    let neighbours = runs.bench.neighbours();
    if neighbours.is_empty() {
        return Ok(());
    }
    let may_hold = has_library && runs.bench.may_overlap();
    if has_library && !may_hold {
        findings
            .notes
            .push("no test was run beside it, since your settings keep tests apart".to_owned());
    }
    if runs.bench.is_isolated() && !may_hold {
        return Ok(());
    }
    let mut search = Neighbours {
        patience: patience(runs),
        is_isolated: runs.bench.is_isolated(),
        runs,
        findings,
        may_hold,
        acquittals: 0,
        sharers: Vec::new(),
    };
    search.try_all(&neighbours)?;
    let how = if may_hold {
        "before it and beside it"
    } else {
        "before it"
    };
    findings
        .tried
        .push(format!("{} {how}", count(neighbours.len(), "other test")));
    Ok(())
}

/// For a test that always fails by itself, and passes in its suite: which test must come first?
pub fn try_predecessors(runs: &mut Runs<'_>, findings: &mut Findings) -> Result<(), Stopped> {
    runs.bench.begin("the other tests before it");
    let (mut neighbours, may_overlap) = (runs.bench.neighbours(), runs.bench.may_overlap());
    neighbours.retain(|neighbour| may_overlap || neighbour.is_earlier);
    let others: Vec<TestId> = neighbours.into_iter().map(|it| it.id).collect();
    let after_all = if may_overlap {
        Lever::Hold(Hold {
            others,
            holds_the_other: false,
            spot: None,
            second_spot: None,
            patience: patience(runs),
        })
    } else {
        Lever::After(others)
    };
    let passes =
        |runs: &mut Runs<'_>, lever: &Lever| Ok(runs.run(lever, Company::Alone)?.has_passed());
    if !runs.bench.is_isolated() && passes(runs, &after_all)? {
        let claim = Claim {
            source: FlakeSource::OtherTest,
            lever: Lever::Nothing,
            cures: vec![with_fewest(runs, &after_all, &passes)?],
            standard: Standard::Contrast,
        };
        findings.prove(runs, claim)?;
    }
    Ok(())
}

fn patience(runs: &Runs<'_>) -> Duration {
    let suites = runs.natural(Some(Company::Suite)).map(|run| run.took);
    runs.pause() + MAX_WAIT_FOR_OTHERS.min(suites.min().unwrap_or_default())
}

type Effect<'e> = &'e dyn Fn(&mut Runs<'_>, &Lever) -> Result<bool, Stopped>;

/// The lever with only those other tests that it takes to have the effect.
fn with_fewest(
    runs: &mut Runs<'_>,
    lever: &Lever,
    has_effect: Effect<'_>,
) -> Result<Lever, Stopped> {
    let with = |tests: &[&TestId]| lever.with_others(tests.iter().copied().cloned().collect());
    let suspects: Vec<&TestId> = lever.others().iter().collect();
    let needed = fewest(&suspects, &mut |tests| has_effect(runs, &with(tests)).ok());
    Ok(with(&needed.ok_or(Stopped)?))
}

struct Neighbours<'a, 'b> {
    runs: &'a mut Runs<'b>,
    findings: &'a mut Findings,
    may_hold: bool,
    is_isolated: bool,
    patience: Duration,
    acquittals: u32,
    /// The tests that have been seen to use one of the subject's ports or paths, the nearest first.
    sharers: Vec<TestId>,
}

/// How another test could get in the subject's way.
struct Motive {
    has_a_resource: bool,
    changes_the_process: bool,
}

impl Neighbours<'_, '_> {
    /// The cheapest first.
    fn try_all(&mut self, neighbours: &[Neighbour]) -> Result<(), Stopped> {
        let all: Vec<TestId> = neighbours.iter().map(|it| it.id.clone()).collect();
        let near = if self.is_isolated {
            0
        } else {
            NEAR.min(all.len())
        };
        if !self.is_isolated {
            self.runs.bench.begin("the earlier tests before it");
            let earlier = neighbours.iter().filter(|it| it.is_earlier);
            self.try_lever(Lever::After(earlier.map(|it| it.id.clone()).collect()))?;
        }
        if !self.may_hold {
            return Ok(());
        }
        self.hold_the_subject(&all[..near], MAX_SPOTS)?;
        for other in &all[..near] {
            self.hold_the_other(other)?;
        }
        self.try_those_with_a_motive(&all[near..])?;
        if !self.is_isolated && all.len() > near {
            self.hold_the_subject(&all, MAX_SPOTS_WITH_ALL)?;
        }
        for other in all[..near].iter().rev() {
            if !self.is_over() && self.shares_with(other)?.has_a_resource {
                self.sharers.insert(0, other.clone());
            }
        }
        for other in self.sharers.clone().iter().take(MAX_SHARERS) {
            self.hold_both(other)?;
        }
        Ok(())
    }

    fn shares_with(&mut self, other: &TestId) -> Result<Motive, Stopped> {
        let trace = self.runs.bench.record(Some(other), false)?;
        let trace = trace.unwrap_or_default();
        Ok(Motive {
            has_a_resource: trace.shared_with(self.runs.trace()?).is_some(),
            changes_the_process: !self.is_isolated && trace.count(Call::SetGlobal) > 0,
        })
    }

    /// Those that use one of the subject's ports or paths, or change its process's environment.
    fn try_those_with_a_motive(&mut self, others: &[TestId]) -> Result<(), Stopped> {
        let step = format!(
            "which of {} share something with it",
            count(others.len(), "test")
        );
        let mut is_announced = false;
        for other in others {
            if self.is_over() {
                break;
            }
            if !std::mem::replace(&mut is_announced, true) {
                self.runs.bench.begin(&step);
            }
            let motive = self.shares_with(other)?;
            if motive.has_a_resource {
                self.sharers.push(other.clone());
            }
            if motive.has_a_resource || motive.changes_the_process {
                self.hold_the_other(other)?;
                self.hold_the_subject(std::slice::from_ref(other), MAX_SPOTS)?;
                is_announced = false;
            }
        }
        Ok(())
    }

    fn hold_the_subject(&mut self, others: &[TestId], most_spots: usize) -> Result<(), Stopped> {
        if self.is_over() || others.is_empty() {
            return Ok(());
        }
        let step = format!(
            "{} before it, and in the middle of it",
            wording::names(others)
        );
        self.runs.bench.begin(&step);
        self.try_lever(self.hold(others, false, None))?;
        for spot in spots_to_hold(self.runs, None)?.into_iter().take(most_spots) {
            self.try_lever(self.hold(others, false, Some(spot)))?;
        }
        Ok(())
    }

    fn hold_the_other(&mut self, other: &TestId) -> Result<(), Stopped> {
        if self.is_over() {
            return Ok(());
        }
        let others = std::slice::from_ref(other);
        self.runs
            .bench
            .begin(&format!("it in the middle of {}", wording::names(others)));
        for spot in spots_to_hold(self.runs, Some(other))? {
            self.try_lever(self.hold(others, true, Some(spot)))?;
        }
        Ok(())
    }

    /// For a failure that takes two waits, as when a test uses another's server, which that then stops.
    fn hold_both(&mut self, other: &TestId) -> Result<(), Stopped> {
        if self.is_over() {
            return Ok(());
        }
        let others = std::slice::from_ref(other);
        let step = format!(
            "it and {} in the middle of each other",
            wording::names(others)
        );
        self.runs.bench.begin(&step);
        for lever in overlaps(self.runs, other, self.patience)? {
            self.try_lever(lever)?;
        }
        Ok(())
    }

    fn hold(&self, others: &[TestId], holds_the_other: bool, spot: Option<Spot>) -> Lever {
        Lever::Hold(Hold {
            others: others.to_vec(),
            holds_the_other,
            spot,
            second_spot: None,
            patience: self.patience,
        })
    }

    fn is_over(&self) -> bool {
        self.findings.is_proven() || self.acquittals >= MAX_ACQUITTALS
    }

    /// If the lever gives the failure, finds the tests that it needs, and puts them to the proof.
    fn try_lever(&mut self, lever: Lever) -> Result<(), Stopped> {
        if self.is_over() || lever.others().is_empty() || !self.runs.is_promising(&lever)? {
            return Ok(());
        }
        // Another test is blamed only if the same wait without it does no harm.
        let control = match lever.subjects_spot() {
            Some(spot) => Lever::Pause {
                spot: spot.clone(),
                length: self.patience,
            },
            None => Lever::Nothing,
        };
        if self.runs.fails(&control, 1)? {
            self.acquittals += 1;
            return Ok(());
        }
        let lever = with_fewest(self.runs, &lever, &|runs, lever| runs.fails(lever, 2))?;
        let trace = self.runs.bench.record(lever.others().first(), false)?;
        let own = self.runs.trace()?;
        self.findings.resource = trace.and_then(|trace| trace.shared_with(own));
        // What tests share even from separate processes is outside them.
        let source = match self.is_isolated {
            true => FlakeSource::SharedResource,
            false => FlakeSource::OtherTest,
        };
        let claim = Claim {
            source,
            lever,
            cures: vec![control],
            standard: Standard::Contrast,
        };
        if self.findings.prove(self.runs, claim)? == State::NotCured {
            self.acquittals += 1;
        }
        Ok(())
    }
}
