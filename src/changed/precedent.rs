//! The last time that each test passed. It shows what that test's failure today is not: if only the
//! code has changed since, nothing that the test needs can have gone missing.

use std::collections::BTreeSet;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::record::key;
use super::{Passes, Reads, Tree};
use crate::model::{DoctestName, Failure, SincePass, TestId};
use crate::text::digest;

const PRECEDENTS_OF_A_SUITE: usize = 8;

/// The run in which some tests of a suite last passed. Each string is a digest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Precedent {
    /// Of the folder, the variables and cargo's options.
    setting: String,
    code: String,
    /// Of the names and modes of the tree's files.
    names: String,
    pub(super) reads: String,
    time: SystemTime,
    tests: BTreeSet<String>,
}

/// A suite in one run.
pub struct Occasion<'a> {
    pub suite: &'a str,
    pub setting: &'a str,
    pub code: &'a str,
    pub tree: &'a dyn Tree,
}

/// What a test is known by, given the runner's name for it. A doctest is known by its place too, since
/// its name changes with the item's. There are many tests, and taking one for another costs little.
fn keys(test: &TestId, name: &str) -> Vec<String> {
    let mut keys = vec![digest([test.as_str()], 4)];
    if let Some(start) = DoctestName::parse(name).and_then(DoctestName::start) {
        keys.push(digest([start.to_string()], 4));
    }
    keys
}

impl Passes {
    pub fn add_precedent(&mut self, suite: &str, mut new: Precedent, reads: Reads) {
        new.reads = self.keep_reads(reads);
        let precedents = self.precedents.entry(key(suite)).or_default();
        for old in precedents.iter_mut() {
            if old.setting == new.setting {
                old.tests.retain(|test| !new.tests.contains(test));
            }
        }
        precedents.retain(|old| !old.tests.is_empty());
        precedents.insert(0, new);
        precedents.truncate(PRECEDENTS_OF_A_SUITE);
    }

    /// The suite's precedents in this setting.
    pub fn precedents_of(&self, now: &Occasion<'_>) -> Earlier<'_> {
        let mut earlier = Vec::new();
        for then in self.precedents.get(&key(now.suite)).into_iter().flatten() {
            if then.setting == now.setting {
                earlier.push((then, self.change_since(then, now)));
            }
        }
        Earlier(earlier)
    }

    fn change_since(&self, then: &Precedent, now: &Occasion<'_>) -> Option<SincePass> {
        let reads = self.reads.get(&then.reads)?;
        let mut has_other_code = then.code != now.code;
        // Where reads are not observed, any file that is gone may have been one.
        let mut has_other_data = reads.everything.is_some() && then.names != now.tree.names();
        for (file, content) in &reads.files {
            if now.tree.content(file).as_ref() == Some(content) {
                continue;
            }
            if now.tree.is_code(file) {
                has_other_code = true;
            } else {
                has_other_data = true;
            }
        }
        match (has_other_code, has_other_data) {
            (false, _) => None,
            (true, false) => Some(SincePass::OnlyCode),
            (true, true) => Some(SincePass::CodeAndMore),
        }
    }
}

/// Some precedents of one suite, each with what has changed since if the code has.
pub struct Earlier<'a>(Vec<(&'a Precedent, Option<SincePass>)>);

impl Earlier<'_> {
    /// When the test last passed, and what has changed since.
    pub fn since_pass(&self, failure: &Failure) -> Option<(SystemTime, SincePass)> {
        for key in keys(&failure.id(), failure.test.as_deref()?) {
            if let Some((then, since)) = self.0.iter().find(|(then, _)| then.tests.contains(&key)) {
                return Some((then.time, (*since)?));
            }
        }
        None
    }
}

impl Precedent {
    pub fn new<'a>(
        occasion: &Occasion<'_>,
        time: SystemTime,
        passed: impl Iterator<Item = (&'a TestId, &'a String)>,
    ) -> Self {
        Self {
            setting: occasion.setting.to_owned(),
            code: occasion.code.to_owned(),
            names: occasion.tree.names().to_owned(),
            reads: String::new(),
            time,
            tests: passed.flat_map(|(test, name)| keys(test, name)).collect(),
        }
    }
}
