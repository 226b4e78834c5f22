//! Guesses which hunks to try first. A guess only orders the trials, and is never reported.

use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::path::PathBuf;

use crate::model::Line;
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
    /// Whether it is known not to build when it alone is undone.
    pub needs_others: bool,
    /// The same for the hunks of one item.
    pub item: usize,
    /// How likely it is to be the fault, compared with the others.
    pub weight: usize,
}

/// What is known of where the test goes, in the version that fails.
pub struct Clues<'a> {
    /// The place of the panic, and those in its backtrace.
    pub places: Vec<Line>,
    /// The test's statement that fails.
    pub check: Option<(PathBuf, RangeInclusive<u32>)>,
    /// Through how many items the test reaches each name.
    pub distances: HashMap<String, usize>,
    /// The files that its build reads.
    pub compiled: &'a BTreeSet<PathBuf>,
}

impl Clues<'_> {
    pub fn suspects(&self, hunks: &[Hunk]) -> Vec<Suspect> {
        let mut suspects = Vec::new();
        for (index, hunk) in hunks.iter().enumerate() {
            let is_in_its_item = |other: &Hunk| {
                hunk.item.is_some() && other.item == hunk.item && other.file == hunk.file
            };
            let uses_it = |other: &Hunk| !other.words.is_disjoint(&hunk.declares);
            let mut others = hunks[..index].iter().chain(&hunks[index + 1..]);
            suspects.push(Suspect {
                is_test: hunk.is_test,
                is_at_the_check: self.is_at_the_check(hunk),
                is_tangled: others.any(uses_it) || hunk.file.ends_with("Cargo.toml"),
                needs_others: false,
                item: hunks.iter().position(is_in_its_item).unwrap_or(index),
                weight: self.weight(hunk),
            });
        }
        suspects
    }

    fn is_at_the_check(&self, hunk: &Hunk) -> bool {
        match &self.check {
            Some((file, lines)) => hunk.file == *file && hunk.touches(lines),
            None => false,
        }
    }

    fn weight(&self, hunk: &Hunk) -> usize {
        let is_around = |place: &Line| hunk.is_around(&place.file, place.number);
        if !self.compiled.contains(&hunk.file) {
            1
        } else if self.is_at_the_check(hunk) {
            NAMED * 8
        } else if self.places.iter().any(is_around) {
            NAMED * 2
        } else if let Some(item) = &hunk.item
            && let Some(distance) = self.distances.get(&item.name)
        {
            // Each step away from the test halves it.
            NAMED >> distance.saturating_sub(1).min(FARTHEST)
        } else {
            UNREACHED
        }
    }
}
