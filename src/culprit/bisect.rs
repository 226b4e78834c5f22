//! Finds the first version that fails.

use std::collections::{BTreeSet, VecDeque};

use super::verdict::Verdict;

/// Which of the open versions is tried, in eighths, after each in a row that decided nothing. What does
/// not build often has neighbours that do not either, so each leaps further. Then the search gives up.
const LEAPS: [usize; 6] = [4, 2, 6, 1, 7, 0];
/// Among fewer versions, two at once would spare no round.
const FEWEST_FOR_A_PAIR: usize = 4;

/// Where the failure came in.
#[derive(Debug, PartialEq, Eq)]
pub struct Bracket {
    /// The first version that was seen to fail.
    pub bad: usize,
    /// That version, after those of its ancestors that could not be judged. Oldest first.
    pub suspects: Vec<usize>,
}

/// What is known beforehand. It only orders the trials.
#[derive(Default)]
pub struct Guide {
    /// These are tried first, in this order, if they are still suspects.
    pub first: Vec<usize>,
    /// These changed nothing that the test is thought to depend on.
    pub idle: BTreeSet<usize>,
    /// Whether to try two versions in each round.
    pub in_pairs: bool,
}

/// Runs the test at a version. If it fails there, the second version will be asked for next.
pub type Probe<'a> = &'a mut dyn FnMut(usize, Option<usize>) -> Verdict;

/// `parents` holds those of each version since the base, oldest first. The last is known to fail.
pub fn bisect(parents: &[Vec<usize>], guide: &Guide, probe: Probe<'_>) -> Bracket {
    let mut bad = parents.len().saturating_sub(1);
    let mut suspects = ancestry(parents, bad);
    let mut skipped: BTreeSet<usize> = BTreeSet::new();
    let mut skips_in_a_row = 0;
    let mut queue: VecDeque<usize> = guide.first.iter().copied().collect();
    let mut has_tried_an_idle_one = false;
    while let Some(eighths) = LEAPS.get(skips_in_a_row) {
        let mut open: Vec<usize> = suspects.difference(&skipped).copied().collect();
        open.retain(|&version| version != bad);
        let Some(&newest) = open.last() else {
            break;
        };
        queue.retain(|version| open.contains(version));
        let mut pool = open.clone();
        pool.retain(|version| has_tried_an_idle_one || !guide.idle.contains(version));

        let mut then = None;
        let next = if let Some(next) = queue.pop_front() {
            next
        } else if pool.is_empty() {
            // A commit is named only if the test passes just before it. That clears the others too.
            has_tried_an_idle_one = true;
            newest
        } else if guide.in_pairs && pool.len() >= FEWEST_FOR_A_PAIR && skips_in_a_row == 0 {
            then = Some(pool[pool.len() / 3]);
            queue.extend(then);
            pool[pool.len() * 2 / 3]
        } else {
            pool[pool.len() * eighths / 8]
        };
        match probe(next, then) {
            Verdict::Same | Verdict::Different => {
                bad = next;
                suspects = &suspects & &ancestry(parents, next);
            }
            Verdict::Passed | Verdict::Absent => suspects = &suspects - &ancestry(parents, next),
            Verdict::Undecided | Verdict::NoBuild(_) => {
                skipped.insert(next);
                skips_in_a_row += 1;
                continue;
            }
            Verdict::Stopped => break,
        }
        skips_in_a_row = 0;
    }
    let suspects = suspects.into_iter().collect();
    Bracket { bad, suspects }
}

/// The version, and all that it descends from.
pub fn ancestry(parents: &[Vec<usize>], version: usize) -> BTreeSet<usize> {
    let (mut found, mut pending) = (BTreeSet::new(), vec![version]);
    while let Some(next) = pending.pop() {
        if found.insert(next) {
            pending.extend(parents.get(next).into_iter().flatten());
        }
    }
    found
}
