//! Guesses which hunks to try first. A guess only orders the trials, and is never reported.

use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::path::PathBuf;

use crate::source::hunks::Hunk;

/// The weights of a hunk that the test names, and of one that it is not seen to reach.
const NAMED: usize = 256;
const UNREACHED: usize = 8;
const FARTHEST: usize = 3;

#[derive(Clone, Debug, Default)]
pub struct Suspect {
    pub is_test: bool,
    /// Whether it is part of the statement that fails.
    pub is_at_the_check: bool,
    /// Whether other hunks are likely to need it in order to build.
    pub is_tangled: bool,
    /// The same for the hunks of one item.
    pub item: usize,
    pub weight: usize,
}

/// What is known of where the test goes, in the version that fails.
#[derive(Default)]
pub struct Clues {
    /// The place of the panic, and those in its backtrace.
    pub places: Vec<(PathBuf, u32)>,
    /// The test's statement that fails.
    pub check: Option<(PathBuf, RangeInclusive<u32>)>,
    /// Through how many items the test reaches each name.
    pub distances: HashMap<String, usize>,
    /// The files that its build reads.
    pub compiled: BTreeSet<PathBuf>,
}

impl Clues {
    pub fn suspects(&self, hunks: &[Hunk]) -> Vec<Suspect> {
        let suspect = |(at, hunk): (usize, &Hunk)| {
            let is_its_item =
                |it: &Hunk| it.item.is_some() && (&it.file, &it.item) == (&hunk.file, &hunk.item);
            let mut others = hunks.iter().enumerate().filter(|it| it.0 != at);
            let uses = |other: &Hunk| !other.words.is_disjoint(&hunk.declares);
            Suspect {
                is_test: hunk.is_test,
                is_at_the_check: self.is_at_the_check(hunk),
                is_tangled: others.any(|(_, other)| uses(other))
                    || hunk.file.ends_with("Cargo.toml"),
                item: hunks.iter().position(is_its_item).unwrap_or(at),
                weight: self.weight(hunk),
            }
        };
        hunks.iter().enumerate().map(suspect).collect()
    }

    fn is_at_the_check(&self, hunk: &Hunk) -> bool {
        (self.check.iter()).any(|(file, lines)| hunk.file == *file && hunk.touches(lines))
    }

    fn weight(&self, hunk: &Hunk) -> usize {
        let distance = hunk
            .item
            .as_ref()
            .and_then(|it| self.distances.get(&it.name));
        match distance {
            _ if !self.compiled.contains(&hunk.file) => 1,
            _ if self.is_at_the_check(hunk) => NAMED * 8,
            _ if (self.places.iter()).any(|(file, line)| hunk.is_around(file, *line)) => NAMED * 2,
            Some(distance) => NAMED >> distance.saturating_sub(1).min(FARTHEST),
            None => UNREACHED,
        }
    }
}
