//! What earlier runs say about a test.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{FlakeSource, Tally, TestId};

/// How a test fared in one run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    Passed,
    Failed,
    /// It failed, and passed when it was repeated in the same run.
    Flaky,
}

/// The past of a test, as seen from the latest run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Past {
    /// Its earlier runs, reruns included, under the conditions of the latest run.
    pub under_same_conditions: Tally,
    /// Whether the earlier runs alone showed it to be flaky.
    pub was_flaky: bool,
    /// Whether its latest failure is unlike all that are remembered. A first failure is.
    pub is_new_signature: bool,
    /// Its first failure since it last passed.
    pub failing_since: Option<Moment>,
    /// Oldest first, the latest run included.
    pub recent: Vec<Mark>,
}

impl Past {
    /// The `source` of the evidence that it gives.
    pub const SOURCE: &str = "history";
}

/// A run at which something began.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Moment {
    pub time: Timestamp,
    pub commit: Option<String>,
}

/// One test, as `history` lists it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Trend {
    pub id: TestId,
    pub status: Standing,
    /// Since its record began, reruns included.
    pub passed: u32,
    pub failed: u32,
    /// How many of its runs have failed since it last passed.
    pub failing_runs: u32,
    pub failing_since: Option<Moment>,
    /// When it had first both passed and failed under identical conditions.
    pub flaky_since: Option<Moment>,
    /// Why it is flaky, if a diagnosis has shown that.
    pub source: Option<FlakeSource>,
    pub last_failed: Timestamp,
    /// Oldest first.
    pub recent: Vec<Mark>,
}

/// Where a test stood when it last ran, whatever its past.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    /// It has just begun to fail, or to fail in this way.
    New,
    /// It fails as it did before.
    Ongoing,
    /// It passed, if only in a rerun.
    Passing,
}
