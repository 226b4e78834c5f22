//! Finds the first version that fails.

use std::collections::BTreeSet;

use super::Verdict;

/// How many versions in a row may decide nothing before the search goes on without them.
const MAX_SKIPS: usize = 6;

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
    let (mut skipped, mut skips) = (BTreeSet::new(), 0);
    while skips < MAX_SKIPS {
        let is_open = |it: &&usize| **it != bad && !skipped.contains(*it);
        let open = Vec::from_iter(suspects.iter().filter(is_open));
        // What does not build often has neighbours that do not either, so each skip leaps further.
        let leap = [4, 2, 6, 1, 7, 0][skips];
        let Some(next) = likely
            .take()
            .or(open.get(open.len() * leap / 8).map(|it| **it))
        else {
            break;
        };
        match trial(next) {
            Verdict::Same => (bad, suspects) = (next, &suspects & &ancestry(parents, next)),
            Verdict::Passed | Verdict::Absent => suspects = &suspects - &ancestry(parents, next),
            Verdict::Undecided | Verdict::NoBuild(_) => {
                skipped.insert(next);
                skips += 1;
                continue;
            }
            Verdict::Stopped => break,
        }
        skips = 0;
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
