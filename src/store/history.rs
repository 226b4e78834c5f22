//! What outlives a run. `docs/history.md` describes the file.
//!
//! Only a test that has failed has a record, so the file does not grow with the suite.

mod file;
mod record;
mod roster;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::model::{DoctestName, Ending, Moment, Past, Report, TestAnalysis, TestId, Trend};
use crate::text::digest;
pub(super) use file::ReadAhead;
use record::{Record, Tally};
use roster::Rosters;

const MOST_CONDITIONS: usize = 8;
const MOST_RECORDS: usize = 2_000;
const LONGEST_ABSENCE: SignedDuration = SignedDuration::from_hours(90 * 24);

/// What one run adds to the history.
#[derive(Clone, Copy)]
pub struct Observation<'a> {
    pub report: &'a Report,
    pub commit: Option<&'a str>,
    /// All that must be equal for two runs to be identical. `None` is identical to nothing.
    pub conditions: Option<&'a [String]>,
    /// Each suite that ran, with the runner's own names for the tests that passed in it.
    pub passed: &'a [(&'a str, &'a [String])],
    /// A failure's id, and how often it passed and failed when it was repeated unchanged.
    pub reruns: &'a [(String, u32, u32)],
}

/// The tests that have failed lately.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct History {
    format_version: u32,
    /// Keeps the digests of conditions from being compared with those of another store.
    salt: String,
    runs: u64,
    /// The latest first.
    conditions: Vec<Conditions>,
    tests: BTreeMap<TestId, Record>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Conditions {
    digest: String,
    /// How often each roster has run.
    rosters: BTreeMap<String, u32>,
}

impl History {
    /// `None` if no failure of the test is remembered.
    pub fn of(&self, id: &str) -> Option<Past> {
        self.tests.get(id).map(Record::past)
    }

    /// How many runs were recorded.
    pub fn runs(&self) -> u64 {
        self.runs
    }

    /// In the order of their ids.
    pub fn trends(&self) -> Vec<Trend> {
        let trends = self.tests.iter().map(|(id, record)| record.trend(id));
        trends.collect()
    }

    fn add(&mut self, entry: Observation<'_>) {
        self.runs = self.runs.saturating_add(1);
        let now = Moment {
            time: entry.report.run.started,
            commit: entry.commit.map(str::to_owned),
        };
        // A build error says nothing about any test, and no pass would ever end its record.
        let failures: HashMap<&str, &TestAnalysis> = (entry.report.per_test_analysis.iter())
            .filter(|test| test.ending != Ending::BuildError)
            .map(|test| (test.id.as_str(), test))
            .collect();
        let reruns: HashMap<&str, Tally> = (entry.reruns.iter())
            .map(|&(ref id, passed, failed)| (id.as_str(), Tally { passed, failed }))
            .collect();
        let passed = self.passed_in(entry.passed);
        for test in failures.values() {
            let record = self.tests.entry(test.id.clone());
            record.or_insert_with(|| Record::new(test, now.time));
        }

        let mut conditions = entry.conditions.map(|parts| self.take_conditions(parts));
        let rosters = Rosters::of(entry.passed, failures.values().copied());
        for (id, record) in &mut self.tests {
            let failure = failures.get(id.as_str());
            if let Some(conditions) = &conditions {
                let took_part = failure.is_some() || passed.contains(id);
                let roster = rosters.key(&record.suite).filter(|_| took_part);
                let runs = roster.and_then(|key| conditions.rosters.get(&key).copied());
                record.recall(&conditions.digest, runs.unwrap_or(0));
            }
            let digest = conditions.as_ref().map(|known| known.digest.as_str());
            if let Some(failure) = failure {
                let reruns = reruns.get(id.as_str()).copied().unwrap_or_default();
                record.fail(failure, reruns, digest, &now);
            } else if passed.contains(id) {
                record.pass(digest, &now);
            }
        }
        if let Some(mut conditions) = conditions.take() {
            rosters.count_in(&mut conditions.rosters);
            self.conditions.insert(0, conditions);
        }
    }

    fn take_conditions(&mut self, parts: &[String]) -> Conditions {
        let digest = digest([&self.salt].into_iter().chain(parts), 12);
        match self.conditions.iter().position(|c| c.digest == digest) {
            Some(index) => self.conditions.remove(index),
            None => Conditions {
                digest,
                rosters: BTreeMap::new(),
            },
        }
    }

    /// The ids of the records whose tests are among those that passed.
    fn passed_in(&self, passed: &[(&str, &[String])]) -> HashSet<TestId> {
        let mut by_suite: HashMap<&str, BTreeMap<Option<&str>, Vec<&TestId>>> = HashMap::new();
        for (id, record) in &self.tests {
            let name = record.test.as_deref().map(DoctestName::without_line);
            let suite = by_suite.entry(&record.suite).or_default();
            suite.entry(name).or_default().push(id);
        }
        let mut ids = HashSet::new();
        for (suite, names) in passed {
            let Some(records) = by_suite.get(suite) else {
                continue;
            };
            // `None` stands for a failure of the whole suite.
            let names = names
                .iter()
                .map(|name| Some(DoctestName::without_line(name)));
            let found = names.chain([None]).filter_map(|name| records.get(&name));
            ids.extend(found.flatten().map(|&id| id.clone()));
        }
        ids
    }

    fn prune(&mut self, now: Timestamp) {
        self.conditions.truncate(MOST_CONDITIONS);
        let mut records: Vec<_> = std::mem::take(&mut self.tests).into_iter().collect();
        records.sort_by_key(|(_, record)| Reverse(record.last_failed));
        for (id, mut record) in records {
            let is_gone = now.duration_since(record.last_ran) > LONGEST_ABSENCE;
            if is_gone || record.has_recovered() || self.tests.len() == MOST_RECORDS {
                // Without the record, its failures in those rosters would be taken for passes.
                (self.conditions).retain(|known| !record.failed_under(&known.digest));
            } else {
                record.keep_conditions(|digest| self.conditions.iter().any(|c| c.digest == digest));
                self.tests.insert(id, record);
            }
        }
    }
}
