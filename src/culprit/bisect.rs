//! Finds the first version that fails.

use std::collections::BTreeSet;

use super::verdict::Verdict;

/// Which of the open versions is tried, in eighths, after each in a row that decided nothing. What does
/// not build often has neighbours that do not either, so each leaps further. Then the search gives up.
const LEAPS: [usize; 6] = [4, 2, 6, 1, 7, 0];

/// Where the failure came in.
#[derive(Debug, PartialEq, Eq)]
pub struct Bracket {
    /// The first version that was seen to fail in the same way.
    pub bad: usize,
    /// That version, after those of its ancestors that could not be judged. Oldest first.
    pub suspects: Vec<usize>,
}

/// `parents` holds those of each version since the base, oldest first. The last is known to fail.
/// The one that is `likely` to pass is tried first.
pub fn bisect(
    parents: &[Vec<usize>],
    mut likely: Option<usize>,
    trial: &mut dyn FnMut(usize) -> Verdict,
) -> Bracket {
    let mut bad = parents.len().saturating_sub(1);
    let mut suspects = ancestry(parents, bad);
    let mut skipped: BTreeSet<usize> = BTreeSet::new();
    let mut skips_in_a_row = 0;
    while let Some(eighths) = LEAPS.get(skips_in_a_row) {
        let mut open: Vec<usize> = suspects.difference(&skipped).copied().collect();
        open.retain(|&version| version != bad);
        let midway = open.get(open.len() * eighths / 8).copied();
        let Some(next) = likely.take().or(midway) else {
            break;
        };
        match trial(next) {
            Verdict::Same => {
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
