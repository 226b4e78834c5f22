//! What `--diagnose` adds to a report.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What the experiments were compared with, and which of them could not be made.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Investigation {
    /// Null if there is none to be had.
    pub base: Option<Base>,
    /// Where the branch began, if failures that `base` shows too were followed on to there.
    #[serde(default)]
    pub earlier_base: Option<Base>,
    pub not_run: Vec<NotRun>,
    /// How often cargo was called to build a copy.
    #[serde(default)]
    pub builds: u32,
    /// The path from the folder of the run to the repository's root, where a culprit's patch applies.
    /// Null if they are the same.
    #[serde(default)]
    pub repository: Option<String>,
}

/// The commit that a change is measured against.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Base {
    pub commit: String,
    /// As a person would say it: `HEAD`, `origin/main`.
    pub name: String,
    /// Why it was chosen.
    pub reason: String,
}

impl Base {
    pub fn short_commit(&self) -> &str {
        self.commit.get(..9).unwrap_or(&self.commit)
    }
}

/// An experiment that was wanted and could not be made.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct NotRun {
    pub phase: String,
    pub reason: String,
}

/// The phases that try half of a change: its code, and its tests.
pub const HALVES: [&str; 2] = ["old-tests-on-new-code", "new-tests-on-old-code"];

/// A written policy under which a failure does not fail the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Allowance {
    /// It is flaky, and was flaky in the same way at the base.
    Flaky,
    /// It failed in the same way at the base.
    Preexisting,
    /// The inventory freezes it, and it failed as recorded there.
    Freeze,
    /// It is a finding of the gate that a maintainer approved.
    Approved,
    /// It is a finding of the gate that `--lenient` leaves to a reviewer.
    Review,
}

/// Where a root cause lies, from the machine up to the test's assertion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Layer {
    Machine = 1,
    OperatingSystem,
    Network,
    Storage,
    Configuration,
    Credentials,
    ExternalProgram,
    Toolchain,
    Dependency,
    ProductCode,
    TestSetUp,
    TestAssertion,
}

impl Layer {
    pub fn name(self) -> &'static str {
        match self {
            Self::Machine => "machine",
            Self::OperatingSystem => "operating system",
            Self::Network => "network",
            Self::Storage => "storage",
            Self::Configuration => "configuration",
            Self::Credentials => "credentials",
            Self::ExternalProgram => "external program or service",
            Self::Toolchain => "toolchain",
            Self::Dependency => "dependency",
            Self::ProductCode => "product code",
            Self::TestSetUp => "test set-up",
            Self::TestAssertion => "test assertion",
        }
    }
}
