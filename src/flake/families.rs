//! The levers that give the test other values: times of day, listings and seeds.

use super::answer::{Claim, Findings};
use super::bench::{Company, Stopped};
use super::clock::{Clock, Period};
use super::lever::Lever;
use super::proof::{Standard, State};
use super::protocol::Call;
use super::runs::Runs;
use super::symptom::Symptom;
use super::wording;
use crate::model::FlakeSource;
use crate::text::count;

/// An edge is put before each of the first readings, and before the last.
const EARLY_READINGS: u64 = 8;
const ORDERS: u64 = 12;
const MIN_SEEDS: u32 = 30;
const MAX_SEEDS: u32 = 300;
/// If a seed decided the result, one that failed would fail again.
const MAX_FICKLE_SEEDS: u32 = 4;
/// How many values that passed once are tried as the cure.
const HARMLESS_VALUES: usize = 2;

/// Empty if the test never reads the time of day.
pub fn clocks(runs: &mut Runs<'_>) -> Result<Vec<Clock>, Stopped> {
    let readings = runs.trace()?.count(Call::Clock) as u64;
    // The next second may begin any period, so only a crossing gives the same result each time.
    let (periods, first): (&[Period], u64) = match runs.may_shift_the_clock()? {
        true => (&Period::ALL, 0),
        false => (&[Period::NextSecond], 1),
    };
    let mut clocks = Vec::new();
    if readings > 1 {
        clocks.push(Clock::Stopped);
    }
    for &period in periods {
        for readings_before in first..readings {
            if readings_before < EARLY_READINGS || readings_before == readings - 1 {
                clocks.push(Clock::Crossing {
                    period,
                    readings_before,
                });
            }
        }
    }
    Ok(clocks)
}

pub fn try_clocks(runs: &mut Runs<'_>, findings: &mut Findings) -> Result<(), Stopped> {
    if runs.trace()?.count(Call::Clock) == 0 {
        return Ok(());
    }
    runs.bench.begin("other times of day");
    let mut ended: Option<Lever> = None;
    for clock in clocks(runs)? {
        let (lever, before) = (Lever::Clock(clock), runs.without_a_result);
        let is_promising = runs.is_promising(&lever)?;
        if runs.without_a_result > before {
            ended.get_or_insert(lever);
        }
        if is_promising && prove_clock(runs, findings, clock)? != State::Unreliable {
            break;
        }
    }
    if let Some(lever) = ended.filter(|_| !findings.is_proven()) {
        findings.notes.push(format!(
            "{} it tried to change something outside its process, as it does not now, and was ended; it may fail then",
            wording::condition(&lever)
        ));
    }
    let tried = if runs.may_shift_the_clock()? {
        "the clock stopped, and at the edges of a second to a year"
    } else {
        "the clock stopped, and at the next second, but at no other time, since the test may change something outside its process"
    };
    findings.tried.push(tried.to_owned());
    Ok(())
}

/// A test that fails each time may do so only at this hour.
pub fn try_another_time(runs: &mut Runs<'_>, findings: &mut Findings) -> Result<(), Stopped> {
    let latest = runs.natural(None).last().map(|run| run.started);
    if let Some(time) = latest
        && runs.trace()?.count(Call::Clock) > 0
        && runs.may_shift_the_clock()?
    {
        prove_clock(runs, findings, Clock::At(time))?;
    }
    Ok(())
}

fn prove_clock(
    runs: &mut Runs<'_>,
    findings: &mut Findings,
    clock: Clock,
) -> Result<State, Stopped> {
    let cures = match clock {
        Clock::Stopped if runs.may_shift_the_clock()? => {
            vec![Clock::Leaping(2), Clock::Leaping(1100)]
        }
        Clock::Stopped => vec![Clock::Leaping(2)],
        Clock::Crossing {
            period,
            readings_before: 0,
        } => vec![Clock::Middle(period)],
        // A test that takes a while needs the whole second.
        Clock::Crossing { period, .. } => vec![Clock::Middle(period), Clock::Stopped],
        _ => Period::ALL.map(Clock::Middle).to_vec(),
    };
    let claim = Claim {
        source: FlakeSource::Clock,
        lever: Lever::Clock(clock),
        cures: cures.into_iter().map(Lever::Clock).collect(),
        standard: Standard::Rate,
    };
    findings.prove(runs, claim)
}

/// Empty if the test lists no folder.
pub fn listings(runs: &mut Runs<'_>) -> Result<Vec<Lever>, Stopped> {
    let orders = if runs.trace()?.count(Call::List) > 0 {
        ORDERS
    } else {
        0
    };
    Ok((0..orders).map(Lever::Listing).collect())
}

pub fn try_listings(runs: &mut Runs<'_>, findings: &mut Findings) -> Result<(), Stopped> {
    let listings = listings(runs)?;
    if !listings.is_empty() {
        runs.bench.begin("other orders of a folder's entries");
        let tried = try_values(runs, findings, FlakeSource::FileOrder, &listings)?;
        findings
            .tried
            .push(format!("{} of a folder's entries", count(tried, "order")));
    }
    Ok(())
}

/// As many as it should take to fail six times.
pub fn seeds(runs_per_failure: Option<u32>) -> Vec<Lever> {
    let enough = runs_per_failure.map_or(MAX_SEEDS, |runs| runs.saturating_mul(6));
    (1..=enough.clamp(MIN_SEEDS, MAX_SEEDS).into())
        .map(Lever::Seed)
        .collect()
}

pub fn try_seeds(runs: &mut Runs<'_>, findings: &mut Findings) -> Result<(), Stopped> {
    runs.bench.begin("seeds for its random numbers");
    let seeds = seeds(runs.natural_count(Some(Company::Alone)).runs_for(1));
    let tried = try_values(runs, findings, FlakeSource::RandomSeed, &seeds)?;
    findings.tried.push(count(tried, "seed"));
    Ok(())
}

/// Looks for a value that always fails, and one that always passes. Returns how many were tried.
fn try_values(
    runs: &mut Runs<'_>,
    findings: &mut Findings,
    source: FlakeSource,
    values: &[Lever],
) -> Result<usize, Stopped> {
    let (mut harmless, mut failing, mut fickle) = (Vec::new(), None, 0);
    for (index, value) in values.iter().enumerate() {
        let run = runs.run(value, Company::Alone)?;
        if run.has_passed() {
            harmless.push(value.clone());
        } else if failing.is_none()
            && let Some((wanted, seen)) = runs.symptom().zip(run.fault())
            && wanted.is_at_the_place_of(&seen.symptom)
        {
            let is_promising = match source {
                FlakeSource::RandomSeed => {
                    is_promising_with_any_values(runs, value, &seen.symptom)?
                }
                _ => runs.is_promising(value)?,
            };
            failing = is_promising.then(|| value.clone());
            fickle += u32::from(!is_promising);
        }
        if let Some(lever) = failing.take_if(|_| !harmless.is_empty()) {
            let claim = Claim {
                source,
                lever,
                cures: harmless
                    .iter()
                    .rev()
                    .take(HARMLESS_VALUES)
                    .cloned()
                    .collect(),
                // Any seed can come by itself, but an order may be one that this folder never has.
                standard: if source == FlakeSource::RandomSeed {
                    Standard::Contrast
                } else {
                    Standard::Rate
                },
            };
            findings.prove(runs, claim)?;
            fickle += 1;
        }
        if findings.is_proven() || fickle >= MAX_FICKLE_SEEDS {
            return Ok(index + 1);
        }
    }
    Ok(values.len())
}

/// A random value may be in the message, and no other seed would give that one. So the values in
/// which `seen` differs do not count, and if the seed is promising they stay so.
fn is_promising_with_any_values(
    runs: &mut Runs<'_>,
    seed: &Lever,
    seen: &Symptom,
) -> Result<bool, Stopped> {
    let exact = runs.fault.clone();
    if let Some(wanted) = &mut runs.fault {
        wanted.symptom.widen_values(seen);
    }
    let is_promising = runs.is_promising(seed)?;
    if !is_promising {
        runs.fault = exact;
    }
    Ok(is_promising)
}
