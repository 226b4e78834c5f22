//! How often a flaky test fails, and why.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Excerpt, Frame, Location, TestId};

/// How often a flaky test failed, and what is known of the reason.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Flakiness {
    /// How many of `runs` failed. Nothing was done to the test in these.
    pub failed: u32,
    pub runs: u32,
    /// Whether it passed and failed at the base too. Null if it could not be run there.
    pub at_base: Option<bool>,
    /// Null unless it is proven.
    #[serde(default)]
    pub source: Option<FlakeSource>,
    /// The other tests that it needs in order to fail.
    #[serde(default)]
    pub with: Vec<String>,
    /// The line at which a delay matters.
    #[serde(default)]
    pub location: Option<Location>,
    /// A shell command that makes it fail in the same way. There may be one with no `source`.
    #[serde(default)]
    pub command: Option<String>,
    /// What makes it fail, in words.
    #[serde(default)]
    pub trigger: Option<String>,
    /// The runs that the answer rests on.
    #[serde(default)]
    pub series: Vec<FlakeSeries>,
    /// What else was tried or could not be, and what the answer leaves open.
    #[serde(default)]
    pub notes: Vec<String>,
}

/// What varies between the runs of a flaky test, and decides its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FlakeSource {
    /// Random numbers, the order of a hash table, or addresses.
    RandomSeed,
    /// Something that another test does to their process.
    OtherTest,
    /// A port or a path that another test uses, even from another process.
    SharedResource,
    /// Which thread or process is quicker.
    Timing,
    /// The time of day.
    Clock,
    /// The order of a folder's listing.
    FileOrder,
}

impl FlakeSource {
    /// What follows "depends on".
    pub fn in_words(self) -> &'static str {
        match self {
            Self::RandomSeed => "a random seed",
            Self::OtherTest => "another test",
            Self::SharedResource => "a resource that another test uses",
            Self::Timing => "timing",
            Self::Clock => "the clock",
            Self::FileOrder => "the order of a folder's listing",
        }
    }

    pub fn advice(self) -> &'static str {
        match self {
            Self::RandomSeed => {
                "Make the code or the check right for every value and order: sort, or compare as sets."
            }
            Self::OtherTest => {
                "Give each test its own state, port or folder, or have them take one lock."
            }
            Self::SharedResource => "Give each test its own: port 0, or a temporary folder.",
            Self::Timing => {
                "Wait for what you check, store it before you signal, or read and write in one step."
            }
            Self::Clock => "Read the clock once, or pass the time in.",
            Self::FileOrder => "Sort the entries, or choose one by its name.",
        }
    }
}

/// Runs of a test under one condition.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FlakeSeries {
    pub condition: String,
    /// How many of `runs` failed in the way that is being explained.
    pub failed: u32,
    pub runs: u32,
}

/// The answer of `why-flaky`.
#[derive(Clone, Debug, Default, Serialize)]
pub struct FlakeReport {
    /// The runner's name for it.
    pub test: String,
    pub id: TestId,
    pub verdict: FlakeVerdict,
    #[serde(flatten)]
    pub flakiness: Flakiness,
    /// The error of the failure that this is about, and its place.
    pub message: Option<String>,
    pub failed_at: Option<Location>,
    #[serde(skip)]
    pub has_always_hung: bool,
    /// Where its threads wait, if it has.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stuck: Vec<StuckThread>,
    /// The code at that place and at `location`.
    #[serde(skip)]
    pub excerpts: Vec<Excerpt>,
    /// What the test printed in a replay.
    #[serde(skip)]
    pub output: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FlakeVerdict {
    #[default]
    NeverFailed,
    Flaky,
    AlwaysFails,
    /// These two are for `--replay`.
    Reproduced,
    NotReproduced,
    /// These four are for `--verify`.
    Fixed,
    StillFails,
    FailsOtherwise,
    /// It has not failed in the old way, but what made it fail could not be done again.
    Unclear,
}

/// Where threads of a hung test were when its time was up.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StuckThread {
    /// Whether it is the thread on which the test began.
    pub is_the_tests: bool,
    /// Whether it only runs async tasks, which all wait. No stack shows at which `await`.
    pub awaits: bool,
    /// How many threads have these frames.
    pub count: u32,
    /// The workspace's own, the innermost first.
    pub frames: Vec<Frame>,
}

impl StuckThread {
    /// The line at which it waits, if that is known.
    pub fn place(&self) -> Option<&Location> {
        self.frames
            .first()
            .filter(|_| !self.awaits)?
            .location
            .as_ref()
    }
}

/// Where a library can be preloaded into a test, to make it fail or to see where it is stuck.
pub const PRELOADING_SYSTEMS: [&str; 2] = ["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"];
