//! What broke a test.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::commit::short_id;

/// The source of the evidence that says how a search for a culprit ended, and its phase in a report.
pub const SEARCH: &str = "culprit";

/// The commit and the lines that broke a test, as far as experiments have shown them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Culprit {
    /// The full hash. Null if the change is not committed, or if there are `candidates`.
    pub commit: Option<String>,
    /// The commits that edited the hunks' lines, if the test could not be run just before each. Null
    /// stands for the uncommitted change.
    #[serde(default)]
    pub candidates: Vec<Option<String>>,
    /// The first line of the commit's message.
    #[serde(default)]
    pub subject: Option<String>,
    /// Empty if the search did not get as far as lines.
    pub hunks: Vec<CulpritHunk>,
    /// The hunks alone, such that `git apply -R` undoes them in the working tree.
    pub patch: Option<String>,
    /// The experiment that the hunks rest on.
    #[serde(default)]
    pub proof: Option<Proof>,
    /// What was shown, in a few words.
    #[serde(default)]
    pub finding: String,
    /// The tests of its package that passed in the run, and fail once the patch is undone. Null if they
    /// were not run with it.
    #[serde(default)]
    pub breaks: Option<Vec<String>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct CulpritHunk {
    /// From the repository's root.
    pub file: String,
    /// In the working tree. A hunk that only removes stands on the line before the gap.
    pub start: u32,
    pub end: u32,
    #[serde(default)]
    pub removed: Vec<String>,
    #[serde(default)]
    pub added: Vec<String>,
    /// What happened to the file as a whole, in words: "renamed from src/a.rs".
    #[serde(default)]
    pub note: Option<String>,
    /// Whether it is new code that the other hunks call. The fault may be here, but the patch leaves it.
    #[serde(default)]
    pub called: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Proof {
    /// With the hunks undone in the working tree, the test passes.
    Undoing,
    /// That holds in their commit, and was not seen to hold in the working tree.
    UndoingInCommit,
    /// The code before them passes, and fails in the same way once they alone are applied.
    Applying,
}

impl Culprit {
    /// `3f9c2a7 "Tidy the formatting"`
    pub fn origin(&self) -> String {
        let name = |commit: &Option<String>| match commit {
            Some(commit) => short_id(commit),
            None => "your uncommitted change".to_owned(),
        };
        match &self.subject {
            Some(subject) => format!("{} \"{subject}\"", name(&self.commit)),
            None if self.candidates.is_empty() => name(&self.commit),
            None => Vec::from_iter(self.candidates.iter().map(name)).join(" or "),
        }
    }
}
