//! Proves that a test passed before its first failure, without keeping every passing name.
//!
//! A suite's fingerprint covers all its tests that had a result. If an earlier run had today's,
//! each of today's tests ran then too, and one with no failure on record passed. A run that was cut
//! short has another fingerprint, and so proves nothing.

use std::collections::{BTreeMap, HashMap};

use crate::model::{SuiteRecord, TestAnalysis};

/// More than this under one set of conditions means that the names change from run to run.
const MAX_SPARE: usize = 256;

pub struct SuiteFingerprints<'a>(HashMap<&'a str, u64>);

impl<'a> SuiteFingerprints<'a> {
    pub fn new(ran: &[&'a SuiteRecord], failures: impl Iterator<Item = &'a TestAnalysis>) -> Self {
        let mut sums = HashMap::new();
        // A sum, because tests finish in any order.
        let mut add = |suite: &'a str, names: &[String]| {
            let sum = sums.entry(suite).or_insert_with(|| !fingerprint(suite));
            *sum = (names.iter().map(|name| fingerprint(name))).fold(*sum, u64::wrapping_add);
        };
        for suite in ran {
            add(&suite.name, &suite.passed);
        }
        for failure in failures {
            add(&failure.suite, failure.test.as_slice());
        }
        Self(sums)
    }

    pub fn key(&self, suite: &str) -> Option<String> {
        self.0.get(suite).map(|sum| format!("{sum:016x}"))
    }

    pub fn count_in(&self, counts: &mut BTreeMap<String, u32>) {
        if counts.len() > self.0.len() + MAX_SPARE {
            counts.clear();
        }
        for key in self.0.keys().filter_map(|suite| self.key(suite)) {
            let count = counts.entry(key).or_default();
            *count = count.saturating_add(1);
        }
    }
}

/// Stored, so it must never change, as the standard hasher may. SHA-256 is too slow for every name.
fn fingerprint(name: &str) -> u64 {
    let mix = |state: u64, word: [u8; 8]| {
        let product = u128::from(state ^ u64::from_le_bytes(word)) * 0x9e37_79b9_7f4a_7c15;
        (product as u64) ^ (product >> 64) as u64
    };
    let (words, rest) = name.as_bytes().as_chunks();
    let mut last = [0; 8];
    last[..rest.len()].copy_from_slice(rest);
    let length = (name.len() as u64).to_le_bytes();
    let words = words.iter().copied().chain([last, length]);
    words.fold(0x243f_6a88_85a3_08d3, mix)
}
