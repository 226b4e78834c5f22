//! Chooses the tests of a suite that are to run.

use std::collections::BTreeSet;

use sha2::{Digest, Sha256};

use super::{Harness, Suite, arguments};
use crate::model::{Shard, TestId};

/// Which tests to run, of those that the user's filters leave.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Selection {
    #[default]
    All,
    Shard(Shard),
    /// These tests, and the whole of these suites.
    Only(BTreeSet<TestId>),
    /// The same for ids from a report. Where they cannot be followed for sure, more is run.
    AtLeast(BTreeSet<TestId>),
}

/// Gets the runner's names for a suite's tests, which may take a process.
type List<'f, 'a> = &'f dyn Fn() -> &'a [String];

/// A selection, applied to one suite.
pub(super) enum Part<'a> {
    Nothing,
    Whole,
    /// By the runner's names.
    Tests(Vec<&'a str>),
}

impl Selection {
    /// For a scenario that only builds.
    pub fn nothing() -> Self {
        Self::Only(BTreeSet::new())
    }

    pub(super) fn part<'a>(&'a self, suite: &'a Suite, list: List<'_, 'a>) -> Part<'a> {
        let (ids, is_from_a_report) = match self {
            Self::All => return Part::Whole,
            Self::Shard(shard) => return of_shard(*shard, suite, list),
            Self::Only(ids) => (ids, false),
            Self::AtLeast(ids) => (ids, true),
        };
        let own: Vec<&TestId> = ids.iter().filter(|id| *id.suite() == suite.name).collect();
        if own.is_empty() {
            return Part::Nothing;
        }
        if own.iter().any(|id| id.test().is_none())
            || is_from_a_report && suite.harness == Harness::Custom
        {
            return Part::Whole;
        }
        let names: Vec<_> = if !is_from_a_report && suite.harness != Harness::Rustdoc {
            own.into_iter().filter_map(TestId::test).collect()
        } else if list().is_empty() {
            return Part::Whole;
        } else {
            let wanted = suite.tests().into_iter().filter(|(id, _)| ids.contains(id));
            wanted.map(|(_, name)| name).collect()
        };
        match names {
            _ if names.is_empty() => Part::Nothing,
            _ if !arguments::fits(names.iter().copied()) => Part::Whole,
            _ => Part::Tests(names),
        }
    }

    /// How many tests the user's filters left out, from libtest's count, which includes those of
    /// the other shards. One shard alone reports them, so that the shards' counts add up.
    pub(super) fn filtered_out(&self, suite: &Suite, part: &Part<'_>, as_reported: u64) -> u64 {
        let (Self::Shard(shard), Part::Tests(own)) = (self, part) else {
            return as_reported;
        };
        if suite.harness == Harness::Nextest {
            return as_reported;
        }
        let listed = suite.listed().unwrap_or_default();
        let owners = listed.iter().map(|test| owner(&suite.name, test, *shard));
        if owners.min() == Some(shard.index) {
            as_reported.saturating_sub((listed.len() - own.len()) as u64)
        } else {
            0
        }
    }
}

fn of_shard<'a>(shard: Shard, suite: &'a Suite, list: List<'_, 'a>) -> Part<'a> {
    // Doctests cannot be named exactly.
    let listed = match suite.harness {
        Harness::Libtest | Harness::Nextest => list(),
        Harness::Rustdoc | Harness::Custom => &[],
    };
    let mut parts = std::collections::BTreeMap::<u32, Vec<&str>>::new();
    for test in listed {
        let index = owner(&suite.name, test, shard);
        parts.entry(index).or_default().push(test);
    }
    // Every shard must come to the same decision, so each looks at all the parts.
    let fit = (parts.values()).all(|part| arguments::fits(part.iter().copied()));
    if fit && !listed.is_empty() {
        parts
            .remove(&shard.index)
            .map_or(Part::Nothing, Part::Tests)
    } else if owner(&suite.name, "", shard) == shard.index {
        Part::Whole
    } else {
        Part::Nothing
    }
}

/// Depends on nothing but the names, so a test keeps its shard when others come and go.
fn owner(suite: &str, test: &str, shard: Shard) -> u32 {
    let hash = Sha256::new()
        .chain_update(suite)
        .chain_update([0])
        .chain_update(test)
        .finalize();
    u32::from_be_bytes([hash[0], hash[1], hash[2], hash[3]]) % shard.count + 1
}
