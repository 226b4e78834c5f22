//! What issue trackers know about failures.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::TestId;

/// What the tracker said about each group.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TrackerCorrelation {
    pub status: TrackerStatus,
    /// Why not every group was searched for, if a search was wanted.
    #[serde(default)]
    pub reason: Option<String>,
    /// The groups that were searched for.
    #[serde(default)]
    pub groups: Vec<GroupTickets>,
}

/// Whether a tracker answered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TrackerStatus {
    /// No tracker was asked, or none answered.
    #[default]
    Unavailable,
    /// It answered for some of the groups.
    Partial,
    /// It answered for every group.
    Available,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct GroupTickets {
    /// The id of an entry in `groups`.
    pub group: String,
    pub matches: Vec<Ticket>,
}

/// An issue in a tracker, and what ties it to a failure.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Ticket {
    pub key: String,
    pub url: Option<String>,
    /// Null for a link from the configuration, as is `is_open`.
    pub title: Option<String>,
    pub is_open: Option<bool>,
    pub why: String,
}

/// A person's link from one way of failing to a ticket.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownIssue {
    pub test: TestId,
    pub signature: String,
    pub ticket: String,
}
