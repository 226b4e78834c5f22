//! Finds the few new tests that an old one may have become, so that not every pair is compared.

use std::collections::{HashMap, HashSet};

use crate::source::catalog::Unit;
use crate::source::token::{Kind, flatten};

const MAX_CANDIDATES: usize = 12;
/// A word that more tests share tells none of them apart.
const MAX_SHARERS: usize = 200;

pub struct Likeness<'a> {
    tests: Vec<&'a Unit>,
    by_word: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Likeness<'a> {
    pub fn new(tests: Vec<&'a Unit>) -> Self {
        let mut by_word: HashMap<_, Vec<_>> = HashMap::new();
        for (at, test) in tests.iter().enumerate() {
            words(test).for_each(|word| by_word.entry(word).or_default().push(at));
        }
        Self { tests, by_word }
    }

    /// Those that share the rarest words with it, in their own order. To miss one only costs a finding.
    pub fn nearest(&self, old: &Unit) -> Vec<&'a Unit> {
        if self.tests.len() <= MAX_CANDIDATES {
            return self.tests.clone();
        }
        let mut scores: HashMap<usize, usize> = HashMap::new();
        for sharers in words(old).filter_map(|word| self.by_word.get(word)) {
            for &at in sharers.iter().take(MAX_SHARERS) {
                *scores.entry(at).or_default() += 1 + 10 * MAX_SHARERS / sharers.len();
            }
        }
        let mut best = Vec::from_iter(scores);
        best.sort_by_key(|&(at, score)| (std::cmp::Reverse(score), at));
        best.truncate(MAX_CANDIDATES);
        best.sort();
        best.into_iter().map(|(at, _)| self.tests[at]).collect()
    }
}

fn words(test: &Unit) -> impl Iterator<Item = &str> {
    let toks = flatten(&test.body).filter(|tok| matches!(tok.kind, Kind::Name | Kind::Literal));
    HashSet::<&str>::from_iter(toks.map(|tok| tok.last_name()).chain([test.name.as_str()]))
        .into_iter()
}
