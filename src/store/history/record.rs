//! The history of one test.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{FlakeSource, Mark, Moment, Past, Standing, Tally, TestAnalysis, TestId, Trend};

const MAX_MARKS: usize = 30;
const MAX_SIGNATURES: usize = 8;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    pub suite: String,
    pub test: Option<String>,
    pub last_ran: Timestamp,
    pub last_failed: Timestamp,
    recent: Vec<Mark>,
    total: Tally,
    /// By the digest of the conditions.
    under: BTreeMap<String, Tally>,
    /// The latest first.
    signatures: Vec<String>,
    is_new_signature: bool,
    failing_runs: u32,
    failing_since: Option<Moment>,
    flaky_since: Option<Moment>,
    /// The last that a diagnosis proved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    source: Option<FlakeSource>,
    /// The tally under the conditions of the run just added, without that run.
    #[serde(skip)]
    earlier: Tally,
    #[serde(skip)]
    has_just_flaked: bool,
}

impl Record {
    pub fn new(test: &TestAnalysis, now: Timestamp) -> Self {
        Self {
            suite: test.suite.clone(),
            test: test.test.clone(),
            last_ran: now,
            ..Self::default()
        }
    }

    /// Looks up the past under these conditions, in which the same tests ran `suite_runs` times.
    pub fn recall(&mut self, conditions: &str, suite_runs: u32) {
        // A failure would have left a tally. Only a named test is in a fingerprint.
        if suite_runs > 0 && self.test.is_some() && !self.under.contains_key(conditions) {
            let unrecorded = Tally {
                passed: suite_runs,
                failed: 0,
            };
            self.under.insert(conditions.to_owned(), unrecorded);
            self.total.add(unrecorded);
            if self.recent.is_empty() {
                self.recent = vec![Mark::Passed; MAX_MARKS.min(suite_runs as usize)];
            }
        }
        self.earlier = self.under.get(conditions).copied().unwrap_or_default();
    }

    pub fn pass(&mut self, conditions: Option<&str>, now: &Moment) {
        let tally = Tally {
            passed: 1,
            failed: 0,
        };
        self.count(Mark::Passed, tally, conditions, now);
    }

    pub fn fail(
        &mut self,
        failure: &TestAnalysis,
        mut tally: Tally,
        conditions: Option<&str>,
        now: &Moment,
    ) {
        self.last_failed = now.time;
        let source = failure.flakiness.as_ref().and_then(|found| found.source);
        self.source = source.or(self.source);
        let signature = failure.narrowest_signature().to_owned();
        self.is_new_signature = !self.signatures.contains(&signature);
        self.signatures.retain(|known| *known != signature);
        self.signatures.insert(0, signature);
        self.signatures.truncate(MAX_SIGNATURES);
        tally.failed = tally.failed.saturating_add(1);
        let mark = match tally.passed {
            0 => Mark::Failed,
            _ => Mark::Flaky,
        };
        self.count(mark, tally, conditions, now);
    }

    fn count(&mut self, mark: Mark, mut tally: Tally, conditions: Option<&str>, now: &Moment) {
        self.last_ran = now.time;
        self.recent.push(mark);
        let surplus = self.recent.len().saturating_sub(MAX_MARKS);
        self.recent.drain(..surplus);
        self.total.add(tally);
        if let Some(conditions) = conditions {
            tally.add(self.earlier);
            self.under.insert(conditions.to_owned(), tally);
        }
        if tally.is_mixed() && self.flaky_since.is_none() {
            self.flaky_since = Some(now.clone());
            self.has_just_flaked = true;
        }
        if mark == Mark::Failed {
            self.failing_runs = self.failing_runs.saturating_add(1);
            self.failing_since.get_or_insert_with(|| now.clone());
        } else {
            (self.failing_runs, self.failing_since) = (0, None);
        }
    }

    pub fn has_recovered(&self) -> bool {
        self.recent.iter().all(|&mark| mark == Mark::Passed)
    }

    pub fn failed_under(&self, conditions: &str) -> bool {
        (self.under.get(conditions)).is_some_and(|tally| tally.failed > 0)
    }

    pub fn keep_conditions(&mut self, is_kept: impl Fn(&str) -> bool) {
        self.under.retain(|digest, _| is_kept(digest));
    }

    pub fn past(&self) -> Past {
        Past {
            under_same_conditions: self.earlier,
            was_flaky: self.flaky_since.is_some() && !self.has_just_flaked,
            is_new_signature: self.is_new_signature,
            failing_since: self.failing_since.clone(),
            recent: self.recent.clone(),
        }
    }

    pub fn trend(&self, id: &TestId) -> Trend {
        Trend {
            id: id.to_owned(),
            status: match self.failing_runs {
                0 => Standing::Passing,
                2.. if !self.is_new_signature => Standing::Ongoing,
                _ => Standing::New,
            },
            passed: self.total.passed,
            failed: self.total.failed,
            failing_runs: self.failing_runs,
            failing_since: self.failing_since.clone(),
            flaky_since: self.flaky_since.clone(),
            source: self.source,
            last_failed: self.last_failed,
            recent: self.recent.clone(),
        }
    }
}
