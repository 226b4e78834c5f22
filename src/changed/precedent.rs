//! The last time that each test passed. If only the code has changed since, a failure that speaks of
//! something missing is most likely the change's doing.

use std::collections::BTreeSet;
use std::time::SystemTime;

use super::record::{Precedent, Setback, Unnamed, key};
use super::{Passes, Reads, Tree};
use crate::model::{Counts, DoctestName, Failure, SincePass, TestId};
use crate::text::digest;

const PRECEDENTS_OF_A_SUITE: usize = 8;

/// A suite in one run.
pub struct Occasion<'a> {
    pub suite: &'a str,
    pub setting: &'a str,
    pub code: &'a str,
    /// Git's digest of the project's files. Unlike `code`, it is the same in every setting.
    pub version: Option<&'a str>,
    pub counts: Counts,
    pub failed: u64,
    pub tree: &'a dyn Tree,
}

/// How the project differs from what it was at a precedent.
#[derive(Clone, Copy, PartialEq)]
enum Change {
    Nothing,
    /// In another setting, and with no version on either side, there is nothing to compare.
    Unknown,
    OnlyOtherFiles,
    Since(SincePass),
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
            // A pass in any setting shows that an outage is over.
            let ends_an_outage = old.setback == Some(Setback::Unchanged) && new.setback.is_none();
            if ends_an_outage && new.unnamed.is_some() {
                old.tests.clear();
            } else if ends_an_outage || old.setting == new.setting {
                old.tests.retain(|test| !new.tests.contains(test));
                old.unnamed.take_if(|_| new.unnamed.is_some());
            }
        }
        precedents.retain(|old| !old.tests.is_empty() || old.unnamed.is_some());
        precedents.insert(0, new);
        precedents.truncate(PRECEDENTS_OF_A_SUITE);
    }

    /// The suite's precedents: those in this setting first, and then the latest first.
    pub fn precedents_of<'a>(&'a self, now: &'a Occasion<'a>) -> Earlier<'a> {
        let mut precedents = Vec::new();
        for then in self.precedents.get(&key(now.suite)).into_iter().flatten() {
            if let Some(reads) = self.reads.get(&then.reads) {
                precedents.push((then, reads, then.change(reads, now)));
            }
        }
        precedents.sort_by_key(|(then, ..)| then.setting != now.setting);
        Earlier { now, precedents }
    }
}

/// The precedents of one suite, each with what it read and what has changed since.
pub struct Earlier<'a> {
    now: &'a Occasion<'a>,
    precedents: Vec<(&'a Precedent, &'a Reads, Change)>,
}

impl Earlier<'_> {
    /// When the test last passed, and what has changed since.
    pub fn since_pass(&self, failure: &Failure) -> Option<(SystemTime, SincePass)> {
        let (then, _, change) = self.precedents[self.place_of(failure)?];
        let is_plain_pass = then.setback.is_none() && then.unnamed.is_none();
        match change {
            _ if then.setback == Some(Setback::Unchanged) => None,
            Change::Nothing | Change::Unknown => None,
            Change::Since(since) if is_plain_pass => Some((then.time, since)),
            Change::Since(_) | Change::OnlyOtherFiles => Some((then.time, SincePass::NotOnlyCode)),
        }
    }

    /// What replaces the precedents of the tests that have failed on the code with which they passed.
    pub fn setbacks<'f>(
        &self,
        failures: impl Iterator<Item = &'f Failure>,
    ) -> Vec<(Precedent, Reads)> {
        let mut failed = vec![BTreeSet::new(); self.precedents.len()];
        for failure in failures {
            if let (Some(at), Some(name)) = (self.place_of(failure), &failure.test) {
                failed[at].extend(keys(&failure.id(), name));
            }
        }
        let mut setbacks = Vec::new();
        for (&(then, reads, change), tests) in self.precedents.iter().zip(failed) {
            let setback = match change {
                _ if tests.is_empty() || then.setback == Some(Setback::Unchanged) => continue,
                Change::Nothing => Setback::Unchanged,
                Change::OnlyOtherFiles => Setback::SameCode,
                Change::Unknown | Change::Since(_) => continue,
            };
            let replacement = Precedent {
                setting: self.now.setting.to_owned(),
                tests,
                unnamed: None,
                setback: Some(setback),
                ..then.clone()
            };
            setbacks.push((replacement, reads.clone()));
        }
        setbacks
    }

    fn place_of(&self, failure: &Failure) -> Option<usize> {
        for key in keys(&failure.id(), failure.test.as_deref()?) {
            let mut precedents = self.precedents.iter();
            let place = precedents
                .position(|(then, ..)| then.tests.contains(&key) || then.ran_all_of(self.now));
            if place.is_some() {
                return place;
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
            version: occasion.version.map(str::to_owned),
            names: occasion.tree.names().to_owned(),
            reads: String::new(),
            time,
            tests: passed.flat_map(|(test, name)| keys(test, name)).collect(),
            unnamed: None,
            setback: None,
        }
    }

    /// For a suite that has passed whole, in output that names no test.
    pub fn of_a_whole_suite(occasion: &Occasion<'_>, time: SystemTime) -> Self {
        let Counts {
            passed, ignored, ..
        } = occasion.counts;
        Self {
            unnamed: Some(Unnamed { passed, ignored }),
            ..Self::new(occasion, time, std::iter::empty())
        }
    }

    /// Whether it was of the whole suite, and no test seems to be new or to have been ignored then.
    fn ran_all_of(&self, now: &Occasion<'_>) -> bool {
        let Some(then) = self.unnamed else {
            return false;
        };
        let now_running = now.counts.passed + now.failed;
        let now_all = now_running + now.counts.ignored + now.counts.filtered_out;
        let ignores_as_many = now.counts.ignored == then.ignored || self.setting == now.setting;
        now_running <= then.passed && now_all <= then.passed + then.ignored && ignores_as_many
    }

    fn change(&self, reads: &Reads, now: &Occasion<'_>) -> Change {
        let versions = self.version.as_deref().zip(now.version);
        let is_another_version = versions.map(|(then, now)| then != now);
        // Other options give another binary from the same code.
        if self.setting != now.setting {
            return match is_another_version {
                Some(true) => Change::Since(SincePass::NotOnlyCode),
                Some(false) => Change::Nothing,
                None => Change::Unknown,
            };
        }
        let mut has_other_code = self.code != now.code;
        // Where reads are not observed, any file that is gone may have been one.
        let mut has_other_data = reads.everything.is_some() && self.names != now.tree.names();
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
            (true, false) => Change::Since(SincePass::OnlyCode),
            (true, true) => Change::Since(SincePass::NotOnlyCode),
            // A file that git ignores, such as `.env`, is a part of the machine.
            (false, _) if is_another_version.unwrap_or(has_other_data) => Change::OnlyOtherFiles,
            (false, _) => Change::Nothing,
        }
    }
}
