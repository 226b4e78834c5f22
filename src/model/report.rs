//! The record of a run. It is what `--format full` prints and what the store keeps, so fields may
//! be added (with a default) but never renamed or removed.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Allowance, Cause, Class, Culprit, DoctestName, Ending, Evidence, Excerpt, Flakiness,
    GateReport, Investigation, Location, Mark, NOT_COMPILED, Narrowing, Plane, Shard, SpecLink,
    Strength, StuckThread, TestId, Ticket, TrackerCorrelation,
};

/// The version of [`Report`]'s JSON.
pub const SCHEMA_VERSION: u32 = 1;

/// The failing tests, by class.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Grouped {
    /// Each failing test once, in first-seen order.
    pub failures: Vec<String>,
    /// How many failures each class has. Classes with none are left out.
    pub failures_by_class: BTreeMap<Class, usize>,
    /// The failures of each class. Classes with none are left out.
    pub failures_grouped: BTreeMap<Class, Vec<String>>,
}

impl Grouped {
    pub(crate) fn new(tests: &[TestAnalysis]) -> Self {
        let mut grouped = Self::default();
        for test in tests {
            grouped.failures.push(test.name.clone());
            *grouped.failures_by_class.entry(test.class).or_default() += 1;
            let members = grouped.failures_grouped.entry(test.class).or_default();
            members.push(test.name.clone());
        }
        grouped
    }
}

/// All that is known about one run or log.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    #[serde(flatten)]
    pub grouped: Grouped,
    pub schema_version: u32,
    pub run: Run,
    pub machine: Machine,
    pub summary: Summary,
    /// The suites that ran, in order. A log gives none.
    #[serde(default)]
    pub suites: Vec<SuiteRecord>,
    pub ignored: Vec<IgnoredTest>,
    pub groups: Vec<Group>,
    /// The steps that were carried out, in order.
    pub investigation_phases_completed: Vec<String>,
    /// Null unless the failures were diagnosed.
    #[serde(default)]
    pub investigation: Option<Investigation>,
    /// Null except from `gate check`.
    #[serde(default)]
    pub gate: Option<GateReport>,
    pub jira_correlation: TrackerCorrelation,
    /// One entry for each name in `failures`, in the same order.
    pub per_test_analysis: Vec<TestAnalysis>,
    /// A failure of each test that the runner retried, and counts as passed.
    #[serde(default)]
    pub passed_on_retry: Vec<TestAnalysis>,
}

impl Report {
    /// Brings `grouped` and the summary into line with the list of failures.
    pub fn recount(&mut self) {
        self.grouped = Grouped::new(&self.per_test_analysis);
        let summary = &mut self.summary;
        summary.failed = self.per_test_analysis.len() as u64;
        summary.total = summary.passed.saturating_add(summary.failed);
        summary.by_classification.clear();
        for cause in self.per_test_analysis.iter().filter_map(|test| test.cause) {
            *summary.by_classification.entry(cause).or_default() += 1;
        }
    }

    pub fn has_a_build_error(&self) -> bool {
        let mut failures = self.per_test_analysis.iter();
        failures.any(|failure| failure.ending == Ending::BuildError)
    }

    /// Whether a failure is left that no policy excuses.
    pub fn is_red(&self) -> bool {
        self.per_test_analysis
            .iter()
            .any(|test| test.allowed.is_none())
    }

    /// Whether the gate has a finding that nothing excuses.
    pub fn is_rejected(&self) -> bool {
        let mut tests = self.per_test_analysis.iter();
        tests.any(|test| test.ending == Ending::Rejected && test.allowed.is_none())
    }
}

/// When and how the results were obtained.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    /// The run's folder in the store, or null if it was not stored.
    pub id: Option<String>,
    /// The store's folder, if a command that is typed next has to name it.
    #[serde(skip)]
    pub store: Option<String>,
    /// These two are also needed only for that command.
    #[serde(skip)]
    pub is_merged: bool,
    #[serde(skip)]
    pub timeout: Option<std::time::Duration>,
    pub origin: Origin,
    /// Cargo's arguments for a run, the inputs for a log.
    pub arguments: Vec<String>,
    /// The commit that was checked out, if that is known.
    #[serde(default)]
    pub commit: Option<String>,
    /// The folder that relative paths start from. A log does not say.
    #[serde(default)]
    pub workspace_root: Option<String>,
    /// Whether git's index was tested, and not the working tree.
    #[serde(default)]
    pub staged: bool,
    /// Whether `commit` was tested as it is, and not the working tree.
    #[serde(default)]
    pub commit_only: bool,
    /// Whether `--failed` chose the tests.
    #[serde(default)]
    pub failed_only: bool,
    /// Null without `--changed`.
    #[serde(default)]
    pub changed: Option<Narrowing>,
    /// The part of the tests that was run, or null for all of them.
    #[serde(default)]
    pub shard: Option<Shard>,
    /// A digest of the code and the tests that the shards divided among them. Null if there is no shard.
    #[serde(default)]
    pub listing: Option<String>,
    /// How many rounds of `--repeat` ran. Null without it, or if no test ran.
    #[serde(default)]
    pub rounds: Option<u32>,
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub started: Timestamp,
    pub duration_seconds: f64,
    /// False if the run was interrupted.
    pub complete: bool,
    /// What a reader should know before trusting the results.
    pub warnings: Vec<String>,
}

/// Where results come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// The tests were run.
    #[default]
    Run,
    /// Saved output was read.
    Log,
}

/// The machine that ran the tests. A log does not say, so its fields are null.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Machine {
    /// The compiler's version line.
    pub toolchain: Option<String>,
    /// The host's target triple.
    pub system: Option<String>,
    /// What was checked on it, because a failure named it.
    #[serde(default)]
    pub probes: Vec<Probe>,
}

/// A local, read-only look at something that a failure names.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Probe {
    /// The name of a variable, program or file, or `disk`, `time zone` or `locale`.
    pub subject: String,
    /// One line, such as "`protoc` is not on PATH".
    pub finding: String,
    /// Whether the machine really lacks it.
    pub confirms: bool,
}

/// The counts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Summary {
    /// Passed and failed together.
    pub total: u64,
    pub passed: u64,
    pub failed: u64,
    pub ignored: u64,
    pub filtered_out: u64,
    /// The investigated failures, counted by cause.
    pub by_classification: BTreeMap<Cause, usize>,
}

/// One test binary, or one package's doctests.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SuiteRecord {
    pub name: String,
    /// The tests that passed, in order. Terse output names none.
    pub passed: Vec<String>,
    pub duration_seconds: f64,
    /// How long each test took, if the runner says. Nextest does.
    #[serde(default)]
    pub test_durations: Vec<TestDuration>,
    /// If a test failed, the end of what bypassed libtest's capture and belongs to no known test.
    #[serde(default)]
    pub uncaptured: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TestDuration {
    pub name: String,
    pub duration_seconds: f64,
}

/// A test that was skipped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct IgnoredTest {
    pub name: String,
    pub suite: String,
    pub reason: Option<String>,
    /// What the reason says that the test needs, such as "a GPU".
    pub need: Option<String>,
}

/// Failures that share one exact signal. A failure that shares none is a group of one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Group {
    /// A digest of the signal.
    pub id: String,
    /// The class of every member.
    pub class: Class,
    /// What links the members, or null for a group of one.
    pub link: Option<String>,
    /// The members' names, as in `failures`.
    pub tests: Vec<String>,
}

/// All that is known about one failure.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TestAnalysis {
    /// As in `failures`.
    pub name: String,
    /// Stable across runs: the package, the target and the test.
    pub id: TestId,
    pub suite: String,
    /// The runner's own name for the test, or null for a failure of the whole suite.
    pub test: Option<String>,
    pub class: Class,
    /// Null if it was not investigated.
    pub cause: Option<Cause>,
    /// The id of its entry in `groups`.
    pub group: String,
    pub ending: Ending,
    /// The error that ended the test. Empty if the output contains none.
    pub message: String,
    /// Where it failed. For an error inside a library, the nearest place in the project.
    pub location: Option<Location>,
    /// The statement there, if its file could be read.
    #[serde(default)]
    pub source: Option<Excerpt>,
    /// A digest of how it failed: the ending, the file and the message, compared values included.
    #[serde(default)]
    pub signature: String,
    /// The same with the diff that a snapshot library printed. Record this one, if there is one.
    #[serde(default)]
    pub snapshot_signature: Option<String>,
    /// The clauses of the specification that the test links to.
    #[serde(default)]
    pub spec: Vec<SpecLink>,
    /// The reason for the class comes first.
    pub evidence: Vec<Evidence>,
    /// The fact that decided the cause, in a few words.
    #[serde(default)]
    pub finding: Option<String>,
    /// The commit and the lines that broke it. Null if they were not looked for, or not found.
    #[serde(default)]
    pub culprit: Option<Culprit>,
    /// The lines of the culprit's hunks, with paths as in `location`.
    #[serde(default)]
    pub changed_lines: Vec<Location>,
    /// The tests of its suite whose failure or leftovers made it fail.
    #[serde(default)]
    pub caused_by: Vec<String>,
    #[serde(default)]
    pub flakiness: Option<Flakiness>,
    /// Where the threads of a hung test wait.
    #[serde(default)]
    pub stuck: Vec<StuckThread>,
    /// Its results in the latest runs, oldest first.
    #[serde(default)]
    pub history: Vec<Mark>,
    /// When its present streak of failures began.
    #[serde(default)]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub failing_since: Option<Timestamp>,
    /// Its plane, if the gate's inventory lists it.
    #[serde(default)]
    pub plane: Option<Plane>,
    /// The tickets that are linked to it, or that a search found.
    #[serde(default)]
    pub tickets: Vec<Ticket>,
    /// The policy under which it does not fail the run.
    #[serde(default)]
    pub allowed: Option<Allowance>,
    /// The causes that the evidence excludes.
    pub ruled_out: Vec<RuledOut>,
    /// From 1, the machine, to 12, the test's assertion. Null if it was not investigated.
    pub root_cause_layer: Option<u8>,
    pub root_cause_layer_name: Option<String>,
    /// Who should act. Null if it was not investigated.
    pub owner: Option<String>,
    pub next_action: String,
    /// Whether that says no more than to look at the code. Views for people leave it out.
    #[serde(default)]
    pub next_action_is_general: bool,
    /// A shell command that runs the test again, where one is known.
    pub rerun: Option<String>,
    /// A command that runs it and no other failing test once its name, `test`, is put behind it.
    /// More names may follow. Null if none is known, or if it fails only with other tests.
    #[serde(default)]
    pub rerun_prefix: Option<String>,
    /// Whether its error looks like noise, though it passed before the code was changed.
    #[serde(default)]
    pub passed_before_change: bool,
    /// Whether a person's correction decided the class or the cause.
    #[serde(default)]
    pub overridden: bool,
    /// What the test printed.
    pub output: String,
}

impl TestAnalysis {
    /// Whether what is known points away from the change. A cause outweighs a class.
    pub fn is_noise(&self) -> bool {
        match self.cause {
            // The change may have brought a race.
            Some(Cause::Flaky) => self
                .flakiness
                .as_ref()
                .is_none_or(|it| it.at_base != Some(false)),
            Some(cause) => matches!(cause, Cause::Infrastructure | Cause::NoBug),
            None => self.class.is_noise() && !self.is_uncompiled_test(),
        }
    }

    /// Test code that does not compile is as likely to have been broken by the code that it calls.
    pub fn is_uncompiled_test(&self) -> bool {
        let has_not_compiled = self.ending == Ending::BuildError || self.is_uncompiled_doctest();
        has_not_compiled && self.class == Class::TestScaffold
    }

    pub fn is_uncompiled_doctest(&self) -> bool {
        let is_a_doctest = self.test.as_deref().and_then(DoctestName::parse).is_some();
        // The message of a log that was cut lacks rustdoc's verdict.
        let mut rules = self.evidence.iter().map(|it| it.source.as_str());
        is_a_doctest
            && (self.message.ends_with(NOT_COMPILED)
                || rules.any(|rule| rule == "rust-doctest-does-not-compile"))
    }

    /// Whether its class has no better evidence than the test's name.
    pub fn rests_on_name(&self) -> bool {
        (self.evidence.first()).is_some_and(|reason| reason.strength == Strength::Name)
    }

    /// The one to record.
    pub fn narrowest_signature(&self) -> &str {
        self.snapshot_signature.as_ref().unwrap_or(&self.signature)
    }

    /// The first line of its error.
    pub fn headline(&self) -> Option<&str> {
        self.message.trim().lines().next()
    }
}

/// A cause that the evidence excludes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RuledOut {
    pub cause: Cause,
    pub because: String,
}
