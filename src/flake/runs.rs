//! Makes runs on the bench, and keeps what they have shown so far.

use std::time::Duration;

use super::bench::{Bench, Company, Outcome, Run, Stopped};
use super::clock::Clock;
use super::lever::Lever;
use super::spot::{Spot, spots};
use super::symptom::{Fault, Symptom};
use super::trace::Trace;
use crate::model::{Ending, TestId};

/// Calls come and go: a thread is woken only if it sleeps.
const RECORDINGS: usize = 3;
const MIN_PAUSE: Duration = Duration::from_millis(50);

/// What became of some runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Count {
    pub runs: u32,
    pub passed: u32,
    /// Those that failed in the way that is being explained.
    pub alike: u32,
}

impl Count {
    pub fn add(&mut self, run: &Run, symptom: Option<&Symptom>) {
        self.runs += 1;
        self.passed += u32::from(run.has_passed());
        let pair = symptom.zip(run.fault());
        self.alike += u32::from(pair.is_some_and(|(symptom, fault)| symptom.fits(&fault.symptom)));
    }

    /// Those that did not fail in that way.
    pub fn misses(self) -> u32 {
        self.runs - self.alike
    }

    /// How many runs it should take to see that failure so many times, if it has been seen.
    pub fn runs_for(self, failures: u32) -> Option<u32> {
        (failures * self.runs).checked_div(self.alike)
    }
}

pub struct Runs<'b> {
    pub bench: &'b mut dyn Bench,
    /// The failure that is being explained, once there is one.
    pub fault: Option<Fault>,
    /// How many runs have had none.
    pub without_a_result: u32,
    /// The runs with no lever.
    natural: Vec<(Company, Run)>,
    /// The subject's, without and with its calls for memory.
    traces: [Vec<Trace>; 2],
    /// `None` until it has been tried.
    may_shift_the_clock: Option<bool>,
}

impl<'b> Runs<'b> {
    pub fn new(bench: &'b mut dyn Bench) -> Self {
        Self {
            bench,
            fault: None,
            without_a_result: 0,
            natural: Vec::new(),
            traces: Default::default(),
            may_shift_the_clock: None,
        }
    }

    pub fn run(&mut self, lever: &Lever, company: Company) -> Result<Run, Stopped> {
        let run = self.bench.run(lever, company)?;
        // A run that was spoilt says nothing of how often the test fails.
        if matches!(run.outcome, Outcome::NoResult) {
            self.without_a_result += 1;
        } else if *lever == Lever::Nothing {
            self.natural.push((company, run.clone()));
        }
        Ok(run)
    }

    /// Makes one run, and counts it.
    pub fn add(
        &mut self,
        lever: &Lever,
        company: Company,
        count: &mut Count,
    ) -> Result<Run, Stopped> {
        let run = self.run(lever, company)?;
        count.add(&run, self.symptom());
        Ok(run)
    }

    /// Whether it fails in that way in each of so many runs.
    pub fn fails(&mut self, lever: &Lever, times: u32) -> Result<bool, Stopped> {
        let mut count = Count::default();
        while count.runs < times && count.misses() == 0 {
            self.add(lever, Company::Alone, &mut count)?;
        }
        Ok(count.misses() == 0)
    }

    /// Whether the lever is worth a proof: it gives the failure more often in a row than chance would.
    pub fn is_promising(&mut self, lever: &Lever) -> Result<bool, Stopped> {
        let alone = self.natural_count(Some(Company::Alone));
        self.fails(lever, if alone.alike * 5 > alone.runs { 4 } else { 2 })
    }

    pub fn symptom(&self) -> Option<&Symptom> {
        self.fault.as_ref().map(|fault| &fault.symptom)
    }

    /// In one kind of company, or in both.
    pub fn natural(&self, company: Option<Company>) -> impl Iterator<Item = &Run> {
        let runs = self.natural.iter();
        let runs = runs.filter(move |(own, _)| company.is_none_or(|wanted| wanted == *own));
        runs.map(|(_, run)| run)
    }

    pub fn natural_count(&self, company: Option<Company>) -> Count {
        let mut count = Count::default();
        for run in self.natural(company) {
            count.add(run, self.symptom());
        }
        count
    }

    /// Whether it has run, and each run with no lever has hung.
    pub fn has_always_hung(&self) -> bool {
        let has_hung = |run: &Run| {
            run.fault()
                .is_some_and(|it| it.symptom.ending == Ending::TimedOut)
        };
        !self.natural.is_empty() && self.natural(None).all(has_hung)
    }

    pub fn time_spent(&self, company: Company) -> Duration {
        self.natural(Some(company)).map(|run| run.took).sum()
    }

    /// Where the failure comes by itself most often for the time spent.
    pub fn fruitful_company(&self) -> Company {
        let failures = |company| self.natural_count(Some(company)).alike;
        let in_the_suite = self.time_spent(Company::Alone) * failures(Company::Suite);
        if in_the_suite > self.time_spent(Company::Suite) * failures(Company::Alone) {
            Company::Suite
        } else {
            Company::Alone
        }
    }

    /// The median of its runs alone.
    pub fn duration(&self) -> Duration {
        let mut times: Vec<Duration> = self
            .natural(Some(Company::Alone))
            .map(|run| run.took)
            .collect();
        times.sort();
        times.get(times.len() / 2).copied().unwrap_or_default()
    }

    /// Long enough to outlast the test's own sleeps, and too short for a generous time-out.
    pub fn pause(&self) -> Duration {
        self.duration() * 2 + MIN_PAUSE
    }

    /// The subject's, of a few runs.
    pub fn traces(&mut self, with_memory: bool) -> Result<&[Trace], Stopped> {
        let kind = usize::from(with_memory);
        if self.traces[kind].is_empty() {
            self.traces[kind] = self.record(None, with_memory)?;
        }
        Ok(&self.traces[kind])
    }

    /// The longest of them.
    pub fn trace(&mut self) -> Result<&Trace, Stopped> {
        const EMPTY: &Trace = &Trace { events: Vec::new() };
        let traces = self.traces(false)?.iter();
        Ok(traces
            .max_by_key(|trace| trace.events.len())
            .unwrap_or(EMPTY))
    }

    /// Whether the subject can be shown another day: the guard that comes with one lets it finish
    /// at the time of its last run.
    pub fn may_shift_the_clock(&mut self) -> Result<bool, Stopped> {
        if let Some(known) = self.may_shift_the_clock {
            return Ok(known);
        }
        let Some(now) = self.natural(None).last().map(|run| run.started) else {
            return Ok(false);
        };
        let (guarded, mut finishes) = (Lever::Clock(Clock::At(now)), true);
        for _ in 0..RECORDINGS {
            finishes = finishes
                && !matches!(
                    self.run(&guarded, Company::Alone)?.outcome,
                    Outcome::NoResult
                );
        }
        self.may_shift_the_clock = Some(finishes);
        Ok(finishes)
    }

    /// Those of the subject or of another test: at its calls for memory, or else at its other calls.
    pub fn spots(&mut self, test: Option<&TestId>, at_memory: bool) -> Result<Vec<Spot>, Stopped> {
        let statement = self.fault.as_ref().and_then(|fault| fault.location.clone());
        let mut found = match test {
            None => spots(self.traces(at_memory)?, statement.as_ref()),
            Some(_) => spots(&self.record(test, at_memory)?, None),
        };
        found.retain(|spot| spot.call.is_memory() == at_memory);
        Ok(found)
    }

    /// The next spots are from new runs.
    pub fn forget_traces(&mut self) {
        self.traces = Default::default();
    }

    fn record(&mut self, test: Option<&TestId>, with_memory: bool) -> Result<Vec<Trace>, Stopped> {
        let mut traces = Vec::new();
        for _ in 0..RECORDINGS {
            traces.extend(self.bench.record(test, with_memory)?);
        }
        Ok(traces)
    }
}
