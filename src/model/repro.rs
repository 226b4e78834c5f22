//! The record of `repro`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Location;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ReproOutcome {
    Pass,
    CompileError,
    TestDiscoveryError,
    SetupError,
    UnrelatedRuntimeError,
    UnrelatedAssertion,
    RelatedRuntimeError,
    RelatedAssertion,
    FlakyOrNondeterministic,
    Timeout,
    NeedsExternalSystem,
    OracleAmbiguous,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ReproVerdict {
    /// Related, every time, and gone with the fix if one is given.
    Reproduced,
    /// It fired only sometimes, or matches only in part.
    Candidate,
    NotReproduced,
    /// It cannot be run here, or nothing says what is right.
    Blocked,
}

#[derive(Clone, Debug, Serialize)]
pub struct Reproduction {
    pub verdict: ReproVerdict,
    pub outcome: ReproOutcome,
    pub test: String,
    pub reason: String,
    pub next_action: String,
    /// How many of the runs without the fix failed.
    pub failed: usize,
    pub attempts: usize,
    pub runs: Vec<ReproRun>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ReproRun {
    pub phase: ReproPhase,
    pub command: String,
    /// A `cargo test` command that does the same.
    pub rerun: Option<String>,
    /// Null if a signal or the time limit ended it.
    pub exit_code: Option<i32>,
    pub outcome: ReproOutcome,
    /// Why it is, or is not, the bug.
    pub relevance: String,
    pub message: String,
    pub stdout: String,
    pub stderr: String,
    pub frames: Vec<Frame>,
    pub next_action: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ReproPhase {
    WorkingTree,
    /// The working tree in a copy, which shows that the copy can be trusted.
    Copy,
    WithFix,
}

/// One call in a backtrace.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Frame {
    pub function: String,
    pub location: Option<Location>,
}
