//! What outlives a run. `store` describes the file.
//!
//! Only a test that has failed has a record, so the file does not grow with the suite.
//!
//! A test's record starts at its first failure, and includes its earlier passes under identical
//! conditions.
//!
//! - A test in a saved `cargo test` log shares a record with the same test in a run, if only one
//!   matches. A doctest that was first seen in a log keeps a separate record until it fails in a
//!   run.
//! - The latest 8 sets of conditions are kept, and each test's latest 8 signatures.

mod file;
mod fingerprint;
mod record;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::model::{
    DoctestName, Ending, Moment, Past, Report, SuiteName, SuiteRecord, Tally, TestId, Trend,
};
use crate::text::digest;
use fingerprint::SuiteFingerprints;
use record::Record;

const MAX_CONDITIONS: usize = 8;
const MAX_RECORDS: usize = 2_000;
const LONGEST_ABSENCE: SignedDuration = SignedDuration::from_hours(90 * 24);

/// What one run adds to the history.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub report: &'a Report,
    /// All that must be equal for two runs to be identical. `None` is identical to nothing.
    pub conditions: Option<&'a [String]>,
    /// The report's suites in which tests ran.
    pub ran: &'a [&'a SuiteRecord],
    /// How often each failure passed and failed when it was repeated unchanged.
    pub reruns: &'a HashMap<TestId, Tally>,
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
    /// How often each suite's fingerprint was seen.
    #[serde(rename = "rosters")]
    fingerprints: BTreeMap<String, u32>,
}

impl History {
    /// `None` if no failure of the test is remembered.
    pub fn past(&self, id: &TestId) -> Option<Past> {
        self.tests.get(&self.key_of(id)).map(Record::past)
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

    fn add(&mut self, entry: Entry<'_>) {
        self.runs = self.runs.saturating_add(1);
        let now = Moment {
            time: entry.report.run.started,
            commit: entry.report.run.commit.clone(),
        };
        // These say nothing about any test, and no pass would ever end their records.
        let retried = &entry.report.passed_on_retry;
        let failures = (entry.report.per_test_analysis.iter().chain(retried))
            .filter(|test| !matches!(test.ending, Ending::BuildError | Ending::Rejected));
        self.adopt_logged(entry);
        let failures: HashMap<_, _> = failures.map(|it| (self.key_of(&it.id), it)).collect();
        let passed = self.passed_in(entry.ran);
        for (key, test) in &failures {
            let record = self.tests.entry(key.clone());
            record.or_insert_with(|| Record::new(test, now.time));
        }

        let mut conditions = entry.conditions.map(|parts| self.take_conditions(parts));
        let fingerprints = SuiteFingerprints::new(entry.ran, failures.values().copied());
        for (id, record) in &mut self.tests {
            let failure = failures.get(id);
            if let Some(conditions) = &conditions {
                let took_part = failure.is_some() || passed.contains(id);
                let fingerprint = fingerprints.key(&record.suite).filter(|_| took_part);
                let runs = fingerprint.and_then(|key| conditions.fingerprints.get(&key).copied());
                record.recall(&conditions.digest, runs.unwrap_or(0));
            }
            let digest = conditions.as_ref().map(|known| known.digest.as_str());
            if let Some(failure) = failure {
                let mut reruns = entry.reruns.get(id).copied().unwrap_or_default();
                reruns.passed += u32::from(retried.iter().any(|it| it.id == failure.id));
                record.fail(failure, reruns, digest, &now);
            } else if passed.contains(id) {
                record.pass(digest, &now);
            }
        }
        if let Some(mut conditions) = conditions.take() {
            fingerprints.count_in(&mut conditions.fingerprints);
            self.conditions.insert(0, conditions);
        }
    }

    /// A log's test has the record of the one test of a run that it can be.
    fn key_of(&self, id: &TestId) -> TestId {
        let is_logged = id.suite().target().is_none() && !self.tests.contains_key(id);
        let known = is_logged.then(|| only(self.tests.keys().filter(|known| known.may_be(id))));
        known.flatten().unwrap_or(id).clone()
    }

    /// A record that a log began goes to the one test of this run that it can be.
    fn adopt_logged(&mut self, entry: Entry<'_>) {
        let is_logged = |id: &&TestId| id.suite().target().is_none();
        for logged in Vec::from_iter(self.tests.keys().filter(is_logged).cloned()) {
            let suites = entry
                .ran
                .iter()
                .filter(|suite| SuiteName::from(&suite.name).is_logged_as(logged.suite()));
            let tests = suites.flat_map(|suite| {
                let failures = entry.report.per_test_analysis.iter();
                let failed = failures
                    .filter(|it| it.suite == suite.name)
                    .map(|it| it.id.clone());
                let passed = suite
                    .passed
                    .iter()
                    .map(|it| TestId::new(&suite.name, Some(it)));
                failed.chain(passed)
            });
            if let Some(id) = only(tests.filter(|id| id.may_be(&logged)))
                && !self.tests.contains_key(&id)
                && let Some(mut record) = self.tests.remove(&logged)
            {
                record.suite = id.suite().to_string();
                self.tests.insert(id, record);
            }
        }
    }

    fn digest(&self, conditions: &[String]) -> String {
        digest([&self.salt].into_iter().chain(conditions), 12)
    }

    fn take_conditions(&mut self, parts: &[String]) -> Conditions {
        let digest = self.digest(parts);
        match self.conditions.iter().position(|c| c.digest == digest) {
            Some(index) => self.conditions.remove(index),
            None => Conditions {
                digest,
                fingerprints: BTreeMap::new(),
            },
        }
    }

    /// The ids of the records whose tests are among those that passed.
    fn passed_in(&self, ran: &[&SuiteRecord]) -> HashSet<TestId> {
        let mut by_suite: HashMap<&str, BTreeMap<Option<&str>, Vec<&TestId>>> = HashMap::new();
        for (id, record) in &self.tests {
            let name = record.test.as_deref().map(DoctestName::without_line);
            let suite = by_suite.entry(&record.suite).or_default();
            suite.entry(name).or_default().push(id);
        }
        let mut ids = HashSet::new();
        for suite in ran {
            let Some(records) = by_suite.get(suite.name.as_str()) else {
                continue;
            };
            // `None` stands for a failure of the whole suite.
            let names = suite
                .passed
                .iter()
                .map(|name| Some(DoctestName::without_line(name)));
            let found = names.chain([None]).filter_map(|name| records.get(&name));
            ids.extend(found.flatten().map(|&id| id.clone()));
        }
        ids
    }

    fn prune(&mut self, now: Timestamp) {
        self.conditions.truncate(MAX_CONDITIONS);
        let mut records: Vec<_> = std::mem::take(&mut self.tests).into_iter().collect();
        records.sort_by_key(|(_, record)| Reverse(record.last_failed));
        for (id, mut record) in records {
            let is_gone = now.duration_since(record.last_ran) > LONGEST_ABSENCE;
            if is_gone || record.has_recovered() || self.tests.len() == MAX_RECORDS {
                // Without the record, its failures in those runs would be taken for passes.
                (self.conditions).retain(|known| !record.failed_under(&known.digest));
            } else {
                record.keep_conditions(|digest| self.conditions.iter().any(|c| c.digest == digest));
                self.tests.insert(id, record);
            }
        }
    }
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
