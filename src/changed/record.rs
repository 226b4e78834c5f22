//! What is remembered of the suites that have passed.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::Variables;
use crate::model::TestId;
use crate::text::digest;

/// Enough for the working tree and its copy, an edit that is undone, and another branch.
const PASSES_OF_A_SUITE: usize = 8;
const MAX_SUITES: usize = 5_000;
const MAX_TREES: usize = 30;

/// Names of suites and tests may hold a secret, so only their digests are here.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Passes {
    /// For each suite, the latest first.
    suites: BTreeMap<String, Vec<Pass>>,
    /// Many passes have the same, so each is kept once, under its digest.
    pub(super) reads: BTreeMap<String, Reads>,
    variables: BTreeMap<String, Variables>,
    /// The latest first.
    trees: Vec<TreeOutcomes>,
    /// For each suite, the latest first.
    #[serde(default)]
    pub(super) precedents: BTreeMap<String, Vec<Precedent>>,
}

/// One suite has passed, whole, on these inputs. Each string is a digest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pass {
    pub code: String,
    pub command: String,
    /// Of the names and modes of the tree's files.
    pub names: String,
    /// It went no longer than this without a result.
    pub longest_wait: Duration,
    reads: String,
    variables: String,
}

/// The run in which some tests of a suite last passed. Each string is a digest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Precedent {
    /// Of the folder, the variables and cargo's options.
    pub(super) setting: String,
    pub(super) code: String,
    /// Git's, of the project's files.
    pub(super) version: Option<String>,
    /// Of the names and modes of the tree's files.
    pub(super) names: String,
    pub(super) reads: String,
    pub(super) time: SystemTime,
    pub(super) tests: BTreeSet<String>,
    /// In place of `tests`, if the whole suite passed and its output named none.
    pub(super) unnamed: Option<Unnamed>,
    /// How these tests have failed since, if that limits what their pass shows.
    pub(super) setback: Option<Setback>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Unnamed {
    pub(super) passed: u64,
    pub(super) ignored: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Setback {
    /// Before anything was changed, so no later change is what broke them.
    Unchanged,
    /// After a change to other files, so a later one to the code is not the only suspect.
    SameCode,
}

/// What a suite read while it ran.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reads {
    /// The digest of each file.
    pub files: BTreeMap<String, String>,
    /// The digest of all files that are not harmless, if it may have read any.
    pub everything: Option<String>,
}

/// Which tests passed on one version of the files. That a test has passed there shows that its
/// failure there today is not that version's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TreeOutcomes {
    /// Git's digest of the files.
    pub tree: String,
    /// A digest of the options that decide how a test is built and run.
    pub configuration: String,
    suites: BTreeMap<String, Outcome>,
}

/// Which tests of one suite passed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    AllBut(BTreeSet<String>),
    Only(BTreeSet<String>),
}

/// What stands for a suite's name or a test's id.
pub(super) fn key(name: &str) -> String {
    digest([name], 8)
}

impl Pass {
    pub fn new(code: String, command: String, names: String, longest_wait: Duration) -> Self {
        Self {
            code,
            command,
            names,
            longest_wait,
            ..Self::default()
        }
    }

    fn has_the_inputs_of(&self, other: &Self) -> bool {
        let inputs = |pass: &'_ Self| {
            [&pass.code, &pass.command, &pass.names, &pass.reads].map(String::clone)
        };
        inputs(self) == inputs(other)
    }
}

impl Passes {
    pub(super) fn of_suite(&self, suite: &str) -> &[Pass] {
        self.suites.get(&key(suite)).map_or(&[], Vec::as_slice)
    }

    pub(super) fn reads_of(&self, pass: &Pass) -> Option<&Reads> {
        self.reads.get(&pass.reads)
    }

    pub(super) fn variables_of(&self, pass: &Pass) -> Option<&Variables> {
        self.variables.get(&pass.variables)
    }

    pub fn has_any_of(&self, suite: &str) -> bool {
        !self.of_suite(suite).is_empty()
    }

    /// Returns its id.
    pub(super) fn keep_reads(&mut self, reads: Reads) -> String {
        let files = reads.files.iter();
        let parts = files.flat_map(|(file, content)| [file, content]);
        let id = digest(parts.chain(&reads.everything), 16);
        self.reads.insert(id.clone(), reads);
        id
    }

    pub fn add(&mut self, suite: &str, mut pass: Pass, reads: Reads, variables: &Variables) {
        pass.reads = self.keep_reads(reads);
        pass.variables = variables.digest();
        (self.variables).insert(pass.variables.clone(), variables.clone());

        let passes = self.suites.entry(key(suite)).or_default();
        passes.retain(|earlier| !earlier.has_the_inputs_of(&pass));
        passes.insert(0, pass);
        passes.truncate(PASSES_OF_A_SUITE);
    }

    /// Call it when a test of this binary has failed. It may be flaky, so no pass of it counts.
    pub fn forget(&mut self, suite: &str, code: &str) {
        if let Some(passes) = self.suites.get_mut(&key(suite)) {
            passes.retain(|pass| pass.code != code);
        }
    }

    /// As [`Self::forget`], whatever the binary.
    pub fn forget_all(&mut self, suite: &str) {
        self.suites.remove(&key(suite));
    }

    /// Drops what no pass refers to any more.
    pub fn tidy(&mut self) {
        if self.suites.len().max(self.precedents.len()) > MAX_SUITES {
            self.suites.clear();
            self.precedents.clear();
        }
        self.suites.retain(|_, passes| !passes.is_empty());
        let passes = || self.suites.values().flatten();
        let mut reads: BTreeSet<&String> = passes().map(|pass| &pass.reads).collect();
        let precedents = self.precedents.values().flatten();
        reads.extend(precedents.map(|precedent| &precedent.reads));
        let variables: BTreeSet<&String> = passes().map(|pass| &pass.variables).collect();
        self.reads.retain(|id, _| reads.contains(id));
        self.variables.retain(|id, _| variables.contains(id));
    }

    /// A test that has ever passed on a tree stays on record as having passed there.
    pub fn add_outcomes(&mut self, mut now: TreeOutcomes) {
        let is_the_same = |then: &mut TreeOutcomes| {
            then.tree == now.tree && then.configuration == now.configuration
        };
        let earlier = self.trees.extract_if(.., is_the_same).next();
        for (suite, then) in earlier.into_iter().flat_map(|earlier| earlier.suites) {
            let both = match now.suites.remove(&suite) {
                Some(outcome) => outcome.or(then),
                None => then,
            };
            now.suites.insert(suite, both);
        }
        self.trees.insert(0, now);
        self.trees.truncate(MAX_TREES);
    }

    /// Whether the test, which that tree has, has passed on it.
    pub fn saw_pass(&self, tree: &str, configuration: &str, test: &TestId) -> bool {
        let mut trees = self.trees.iter();
        let outcomes = trees.find(|then| then.tree == tree && then.configuration == configuration);
        match outcomes.and_then(|outcomes| outcomes.suites.get(&key(test.suite()))) {
            Some(Outcome::AllBut(others)) => !others.contains(&key(test)),
            Some(Outcome::Only(passed)) => passed.contains(&key(test)),
            None => false,
        }
    }
}

impl TreeOutcomes {
    pub fn new(tree: String, configuration: String) -> Self {
        Self {
            tree,
            configuration,
            suites: BTreeMap::new(),
        }
    }

    pub fn set(&mut self, suite: &str, outcome: Outcome) {
        self.suites.insert(key(suite), outcome);
    }
}

impl Outcome {
    pub fn all_but(tests: impl Iterator<Item = TestId>) -> Self {
        Self::AllBut(tests.map(|test| key(&test)).collect())
    }

    pub fn only<'a>(tests: impl Iterator<Item = &'a TestId>) -> Self {
        Self::Only(tests.map(|test| key(test)).collect())
    }

    /// The tests that passed in either.
    fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::AllBut(one), Self::AllBut(other)) => Self::AllBut(&one & &other),
            (Self::Only(one), Self::Only(other)) => Self::Only(&one | &other),
            (Self::AllBut(failed), Self::Only(passed))
            | (Self::Only(passed), Self::AllBut(failed)) => Self::AllBut(&failed - &passed),
        }
    }
}
