//! Learns from one build which hunks the test runs, and which of them mend it when they are undone.
//!
//! That build is of a program that nobody wrote, so what it shows only orders the real trials.

use std::collections::BTreeSet;

use super::bench::Trial;
use super::fewest::fewest;
use super::suspects::Suspect;
use super::trials::{Decisive, Trials};
use super::verdict::{Set, Verdict};
use crate::model::{Line, Snapshot};
use crate::source::hunks::Hunk;
use crate::source::hunks::switches::Switchboard;

/// The compiler reports errors in stages, so it may take a few builds to drop all that does not compile.
const MAX_BUILDS: usize = 4;
const MAX_SWITCHES_TRIED: usize = 100;
/// More hunks that each mend the test are rather the steps of one new path than one fault.
const MAX_PARTNERS: usize = 3;
/// The weight of a hunk that the test runs and that could not be tried alone.
const CALLED: usize = 256;

#[derive(Default)]
pub struct Leads {
    /// The sets of hunks to try first, in this order.
    pub likely: Vec<Set>,
    /// The hunks of each function that the test calls, and that no switch has cleared.
    pub stubborn: Vec<Set>,
    /// The edited functions that the test calls, each with its hunks.
    pub called: Vec<(String, Set)>,
}

/// `suspects` are weighed anew. The `chosen` hunks lead to `bad`.
pub fn leads<T: Snapshot>(
    trials: &mut Trials<'_, T>,
    bad: &T,
    hunks: &[Hunk],
    chosen: &[usize],
    suspects: &mut [Suspect],
) -> Leads {
    let mut board = Switchboard::new(bad, hunks, chosen);
    let Some((files, called)) = build(trials, bad, &mut board) else {
        return Leads::default();
    };
    let mut bench = Switched {
        trials,
        board: &board,
        files: &files,
    };
    let mut switches: Vec<usize> = (0..board.switches.len()).collect();
    switches
        .retain(|&switch| board.has(switch) && called.contains(&board.switches[switch].function));
    switches.sort_by_key(|&switch| {
        let hunks = &board.switches[switch].hunks;
        (hunks.len(), std::cmp::Reverse(suspects[hunks[0]].weight))
    });
    switches.truncate(MAX_SWITCHES_TRIED);

    let (mut mending, mut futile): (Vec<usize>, BTreeSet<usize>) = (Vec::new(), BTreeSet::new());
    for &switch in &switches {
        let function = board.switches[switch].function;
        let is_whole = board.switches[switch].hunks.len() > 1;
        if is_whole
            && mending
                .iter()
                .any(|&other| board.switches[other].function == function)
        {
            continue;
        }
        match bench.verdict(&[switch]) {
            Verdict::Passed => mending.push(switch),
            Verdict::Same => futile.extend(&board.switches[switch].hunks),
            Verdict::Stopped => break,
            _ => {}
        }
    }
    let likely = if mending.is_empty() {
        bench.in_several_functions(&switches).into_iter().collect()
    } else {
        bench.harmless_first(mending)
    };
    reweigh(&board, &called, &futile, suspects);

    let mut leads = Leads {
        likely,
        ..Leads::default()
    };
    for (number, function) in board.functions.iter().enumerate() {
        if !called.contains(&number) {
            continue;
        }
        leads
            .called
            .push((function.label.clone(), function.hunks.clone()));
        if !function.hunks.iter().all(|hunk| futile.contains(hunk)) {
            leads.stubborn.push(function.hunks.clone());
        }
    }
    leads
}

/// The files with the switchboard in them, and the functions that the test calls there. `None` if they
/// cannot be built, or if the test does not fail there.
fn build<T: Snapshot>(
    trials: &mut Trials<'_, T>,
    bad: &T,
    board: &mut Switchboard,
) -> Option<(T, BTreeSet<usize>)> {
    for _ in 0..MAX_BUILDS {
        let edits = board.write(bad);
        if edits.is_empty() {
            return None;
        }
        let files = bad.edited(&edits);
        let trial = Trial {
            files: &files,
            switches: Some(&[]),
        };
        let tried = trials.make(&trial, "with a switch for each hunk", Decisive::Pass);
        if tried.verdict.fails() {
            return Some((files, tried.sighting.called));
        }
        let mut has_learnt = false;
        for error in &tried.sighting.build_errors {
            // The first place that is in the switchboard: an error may be inside a macro that it calls.
            for place in &error.places {
                let line = Line::of(Some(place), &trials.versions.workspace)?;
                if board.give_up_at(&line) {
                    has_learnt = true;
                    break;
                }
            }
        }
        if !has_learnt {
            return None;
        }
    }
    None
}

struct Switched<'a, 't, T> {
    trials: &'a mut Trials<'t, T>,
    board: &'a Switchboard,
    files: &'a T,
}

impl<T: Snapshot> Switched<'_, '_, T> {
    fn verdict(&mut self, switches: &[usize]) -> Verdict {
        let trial = Trial {
            files: self.files,
            switches: Some(switches),
        };
        self.trials
            .make(&trial, "each switch in turn", Decisive::Pass)
            .verdict
    }

    fn hunks_of(&self, switches: &[usize]) -> Set {
        let hunks = switches
            .iter()
            .flat_map(|&switch| &self.board.switches[switch].hunks);
        let hunks: BTreeSet<usize> = hunks.copied().collect();
        hunks.into_iter().collect()
    }

    /// Each of these switches mends the test. Those that break the fewest other tests come first, and
    /// together if they are few: two edits may fail only together.
    fn harmless_first(&mut self, mending: Vec<usize>) -> Vec<Set> {
        let mut ranked: Vec<(usize, usize)> = Vec::new();
        for &switch in &mending {
            let mut broken = 0;
            if mending.len() > 1 {
                let trial = Trial {
                    files: self.files,
                    switches: Some(&[switch]),
                };
                let others = self
                    .trials
                    .broken_by(&trial, None, "the other tests with a switch");
                broken = others.map_or(usize::MAX, |tests| tests.len());
            }
            ranked.push((broken, switch));
        }
        ranked.sort_by_key(|&(broken, switch)| (broken, self.board.switches[switch].hunks.len()));
        let best = ranked
            .iter()
            .take_while(|(broken, _)| *broken == ranked[0].0);
        let best: Vec<usize> = best.map(|&(_, switch)| switch).collect();
        let mut likely = Vec::new();
        if (2..=MAX_PARTNERS).contains(&best.len()) {
            likely.push(self.hunks_of(&best));
        }
        for (_, switch) in ranked.into_iter().take(MAX_PARTNERS) {
            likely.push(self.hunks_of(&[switch]));
        }
        likely
    }

    /// The fewest functions whose former bodies together mend the test, if all of them do.
    fn in_several_functions(&mut self, switches: &[usize]) -> Option<Set> {
        let mut whole = switches.to_vec();
        whole.retain(|&switch| {
            let switch = &self.board.switches[switch];
            switch.hunks == self.board.functions[switch.function].hunks
        });
        if whole.len() < 2 || self.verdict(&whole) != Verdict::Passed {
            return None;
        }
        let mut mends = |some: &[usize]| match self.verdict(some) {
            Verdict::Stopped => None,
            verdict => Some(verdict == Verdict::Passed),
        };
        let needed = fewest(&whole, &mut mends)?;
        Some(self.hunks_of(&needed))
    }
}

/// `futile` are the hunks whose undoing made no difference. They and those that the test does not
/// reach are tried last, and not left out: two faults may hide each other.
fn reweigh(
    board: &Switchboard,
    called: &BTreeSet<usize>,
    futile: &BTreeSet<usize>,
    suspects: &mut [Suspect],
) {
    for (number, function) in board.functions.iter().enumerate() {
        if !function.leaves_a_note {
            continue;
        }
        for &hunk in &function.hunks {
            let is_open = called.contains(&number) && !futile.contains(&hunk);
            suspects[hunk].weight = if is_open {
                suspects[hunk].weight.max(CALLED)
            } else {
                1
            };
        }
    }
    for switch in &board.switches {
        if let ([hunk], false) = (&switch.hunks[..], switch.compiles) {
            suspects[*hunk].needs_others = true;
        }
    }
}
