use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Evidence, Layer};

/// What a failure looks like. Every class is red.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum Class {
    /// Something that a person must supply is absent: a variable, credentials, a program.
    PreconditionMissing,
    /// The machine or the network is in the wrong state.
    EnvironmentError,
    /// The system refuses or lacks an API.
    IoBackend,
    /// The test's own set-up is broken.
    TestScaffold,
    /// A test that checks that bad input is refused has failed.
    ExpectedFailure,
    /// Anything else: the default, and a candidate regression.
    #[default]
    AssertionFailure,
    /// A failure happened, and the output does not say which or how.
    Unknown,
}

impl Class {
    /// The name used in reports and configuration, such as `ASSERTION_FAILURE`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::PreconditionMissing => "PRECONDITION_MISSING",
            Self::EnvironmentError => "ENVIRONMENT_ERROR",
            Self::IoBackend => "IO_BACKEND",
            Self::TestScaffold => "TEST_SCAFFOLD",
            Self::ExpectedFailure => "EXPECTED_FAILURE",
            Self::AssertionFailure => "ASSERTION_FAILURE",
            Self::Unknown => "UNKNOWN",
        }
    }

    /// Whether the class points away from the code under test.
    pub fn is_noise(self) -> bool {
        matches!(
            self,
            Self::PreconditionMissing
                | Self::EnvironmentError
                | Self::IoBackend
                | Self::TestScaffold
        )
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// A class, the reason for it, and what to do next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Classification {
    pub class: Class,
    /// As the rule that gave the class says.
    pub layer: Option<Layer>,
    pub is_cascade: bool,
    /// Whether the error is a service's answer, which may change while nothing here does.
    pub is_up_to_a_service: bool,
    /// Whether it looks like noise, though the test passed before the code was changed.
    pub passed_before_change: bool,
    pub evidence: Evidence,
    pub advice: String,
    /// Whether the advice comes to "look at the code", and so is not worth showing.
    pub is_advice_general: bool,
}
