//! What the hook says to the agent, and to the person.

use serde::Serialize;

use crate::process::masker;
use crate::text::shorten;

const PREFIX: &str = "cargo failure-classify";
const LONGEST_MESSAGE: usize = 2_000;
const LONGEST_REASON: usize = 3_990;

/// What the check of one workspace has come to.
#[derive(Default)]
pub struct Verdict {
    /// Why the agent is sent back, if it is.
    pub reasons: Vec<String>,
    /// For the person.
    pub notes: Vec<String>,
}

impl Verdict {
    pub fn unchecked(error: &anyhow::Error) -> Self {
        Self {
            reasons: Vec::new(),
            notes: vec![format!("the tests were NOT checked: {error:#}")],
        }
    }
}

/// The hook's JSON output. It has only the fields that all agents know, since some refuse any
/// other.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    #[serde(skip_serializing_if = "Option::is_none")]
    decision: Option<&'static str>,
    /// For the agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    /// For the person.
    #[serde(skip_serializing_if = "Option::is_none")]
    system_message: Option<String>,
}

impl Answer {
    pub fn of_trouble(error: &anyhow::Error) -> Self {
        Verdict::unchecked(error).into()
    }
}

impl From<Verdict> for Answer {
    fn from(verdict: Verdict) -> Self {
        let mut answer = Self::default();
        if !verdict.reasons.is_empty() {
            let reason = verdict.reasons.join("\n");
            answer.decision = Some("block");
            answer.reason = Some(shorten(&masker().mask(&reason), LONGEST_REASON));
        }
        if !verdict.notes.is_empty() {
            let message = format!("{PREFIX}: {}", verdict.notes.join("; "));
            answer.system_message = Some(shorten(&masker().mask(&message), LONGEST_MESSAGE));
        }
        answer
    }
}
