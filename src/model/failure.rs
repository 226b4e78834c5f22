use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DoctestName, Location, SuiteName, TestId};

/// One failing test, or a failure of a whole suite, before it is classified.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Failure {
    /// The binary, package or file that it belongs to. Empty if the log does not say.
    pub suite: SuiteName,
    /// The runner's own name for the test. A build error or a dead binary may have none.
    pub test: Option<String>,
    /// Stands for the test in its id when the runner's name is unstable, as a doctest's line is.
    pub stable_name: Option<String>,
    /// `None` where the format does not tell.
    pub language: Option<Language>,
    pub ending: Ending,
    /// The code that its process exited with, if that is how it ended, or if the code says more
    /// than that tests failed.
    pub exit_code: Option<i32>,
    /// Set for a doctest, which is compiled only when it is run.
    pub does_not_compile: bool,
    pub error: OwnError,
    /// The error's message with the workspace's folders replaced by names, if it holds them.
    pub portable_message: Option<String>,
    /// Where the test is written, if its source was read.
    pub definition: Option<Location>,
    /// The clauses that the test's `Spec:` lines name.
    pub spec_ids: Vec<String>,
    /// Attributes and guards on the test, spelled as in source: `#[should_panic]`,
    /// `#[ignore = "needs a GPU"]`, `require_env!("HOST")`, or a doctest's `compile_fail`.
    pub markers: Vec<String>,
    /// What the test printed, its error included. Long output is cut in the middle, with a mark.
    pub output: String,
    /// A shell command that runs it again.
    pub rerun: Option<String>,
    /// A command that runs only those tests of its suite whose names are put behind it.
    pub rerun_prefix: Option<String>,
    /// One that runs its whole suite.
    pub suite_rerun: Option<String>,
    /// Whether it was seen not to fail by itself.
    pub needs_company: bool,
    /// If the test runs many cases and some failed at the base too, the others. Only they are followed.
    pub new_cases: Vec<String>,
}

impl Failure {
    /// Something that should have run, and did not.
    pub fn unnamed(suite: &str, message: String) -> Self {
        Self {
            suite: suite.into(),
            ending: Ending::Unnamed,
            error: OwnError {
                message,
                ..OwnError::default()
            },
            ..Self::default()
        }
    }

    pub fn id(&self) -> TestId {
        let test = self.stable_name.as_ref().or(self.test.as_ref());
        TestId::new(&self.suite, test.map(String::as_str))
    }

    pub fn is_doctest(&self) -> bool {
        self.test.as_deref().and_then(DoctestName::parse).is_some()
    }

    /// Where the error says that it happened. The test's own line only stands in for that.
    pub fn site(&self) -> Option<&Location> {
        self.error
            .location
            .as_ref()
            .filter(|&site| Some(site) != self.definition.as_ref())
    }
}

/// The language that a test is written in, which selects the rules for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Rust,
    Swift,
    Python,
    Go,
    /// Any other, as met in a JUnit report. Rules for Java and its kin apply to it.
    Other,
}

/// How a failure came about, as seen from outside the test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// The runner reported the test as failed.
    #[default]
    Failed,
    /// The code did not compile or link.
    BuildError,
    /// The process aborted, overflowed its stack or was killed by a signal.
    Crashed,
    /// The process exited before it had reported every test, or failed without naming one.
    Exited,
    /// No result came in the time allowed.
    TimedOut,
    /// The runner counted a failure that its output does not name.
    Unnamed,
    /// No test failed: the gate rejected a change to one.
    Rejected,
}

impl Ending {
    /// Part of stored signatures, so never to be reworded.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::BuildError => "build_error",
            Self::Crashed => "crashed",
            Self::Exited => "exited",
            Self::TimedOut => "timed_out",
            Self::Unnamed => "unnamed",
            Self::Rejected => "rejected",
        }
    }
}

/// The error that ended a test, as opposed to anything that it printed on the way.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OwnError {
    pub kind: ErrorKind,
    /// The whole message, compared values included.
    pub message: String,
    /// The part of the message that rules may read. Compared values, diffs and quoted output are
    /// data, and are left out.
    pub trusted: String,
    pub location: Option<Location>,
}

/// The shape of a test's own error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    /// The output holds no error.
    #[default]
    Absent,
    /// The test ran as far as comparing two values.
    Comparison,
    /// A condition was asserted, and was false.
    Assertion,
    /// An error was unwrapped, returned or thrown, or the code panicked.
    Raised,
}
