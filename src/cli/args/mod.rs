//! The command line, as clap reads it. The comments are the help.

mod reading;
mod running;
mod shared;

use clap::{Parser, Subcommand};

pub use reading::*;
pub use running::*;
pub use shared::*;

const EXIT_CODES: &str = "\
Exit codes:
    0  the tests passed, or the input was read
  101  a test or the build failed
    1  the job could not be done: usage, an unreadable file, bad configuration
    2  self-test failed
    3  gate check, repro, why-flaky, drift or drill found a problem
  130  the run was interrupted";

/// Run a workspace's tests, and sort the failures so that a regression is not lost among noise.
///
/// Each failure gets a class, which says what it looks like: a failed assertion, or noise such as
/// a refused connection or an unset variable. No class makes a red run green.
///
/// Every argument of `cargo test` works here and means the same, and -q, -v and --color apply to
/// the summary too. The report goes to stdout; progress and the summary go to stderr.
#[derive(Parser)]
#[command(
    version,
    bin_name = "cargo failure-classify",
    override_usage = "cargo failure-classify [OPTIONS] [CARGO TEST ARGS] [-- LIBTEST ARGS]\n       \
                      cargo failure-classify <COMMAND> [ARGS]",
    after_help = EXIT_CODES,
    args_conflicts_with_subcommands = true,
    max_term_width = 100
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Action>,
    #[command(flatten)]
    pub test: TestArgs,
}

#[derive(Subcommand)]
pub enum Action {
    /// Run the tests (the default); name it when a filter is also a command's name
    Test(TestArgs),
    /// Classify saved test output
    ///
    /// It reads cargo test, nextest, Swift, pytest, unittest, go test and JUnit XML, also with a
    /// CI system's prefixes. Without --check the exit code is 0, whatever the output contains.
    Log(LogArgs),
    /// Show one failure of a stored run in full
    Explain(ExplainArgs),
    /// Render a stored run in another format
    Report(ReportArgs),
    /// List the tests that are newly failing, still failing or flaky
    History(HistoryArgs),
    /// Record your correction of a failure's class or cause
    ///
    /// It is written to .config/failure-classify.toml, and applies while the test fails in the same
    /// way. It never changes an exit code.
    Override(OverrideArgs),
    /// Compare the tests with a written specification
    ///
    /// The specification is the Markdown files under `[spec]` in .config/failure-classify.toml. A
    /// test links to a clause with a doc comment such as `Spec: AUTH-001`. The exit code is 3 if
    /// a clause has no test, a link has no clause, or an id is defined twice.
    Drift(DriftArgs),
    /// Find, draft or link the GitHub or Jira issue for a failure
    ///
    /// It searches the tracker under `[tracker]` in .config/failure-classify.toml, and prints a
    /// draft where it finds no open issue. It never files one.
    Ticket(TicketArgs),
    /// Judge whether a test reproduces a described bug
    ///
    /// TEST is a test's name, or the end of it. Describe the bug with at least one of --expect,
    /// --through, --expect-hang and --fix. The exit code is 0 if it is reproduced, and 3 if not.
    Repro(ReproArgs),
    /// Find out why a test is flaky, and get a command that makes it fail
    ///
    /// TEST is a test's name, or the end of it. It runs many times: as it is, and then with other
    /// seeds, times of day, pauses and tests beside it. The exit code is 0 if it never failed, 3 if
    /// it is flaky, and 101 if it always fails.
    WhyFlaky(WhyFlakyArgs),
    /// Reject a patch that passes by weakening the tests
    #[command(subcommand)]
    Gate(GateAction),
    /// Check a coding agent's work at the end of its turn
    ///
    /// It reads the agent's event from stdin, runs the tests whose inputs have changed, and reads the
    /// change for weakened tests. It answers in JSON on stdout, and sends the agent back for what
    /// it broke or weakened. The exit code is 0.
    #[command(override_usage = "cargo failure-classify agent-hook [OPTIONS] [CARGO TEST ARGS]")]
    AgentHook(AgentHookArgs),
    /// Join the reports of a run that was split with --shard
    Merge(MergeArgs),
    /// Plant failures in a copy of the workspace, and check that each is caught and classified
    ///
    /// It finds a rule of yours that is too wide, and a target runner that swallows failures. Your
    /// own tests are not run. The exit code is 3 if the drill fails.
    Drill(DrillArgs),
    /// Check every classification rule, yours included, against its examples
    SelfTest(SelfTestArgs),
    /// Print the JSON Schema of a report
    Schema(SchemaArgs),
    /// Create a configuration file, and with --hook install the git hook
    Init(InitArgs),
    /// Remove the copies in which other versions of your workspaces were built
    ///
    /// --diagnose, --staged, repro and the gate make them, outside the repository. They hold
    /// nothing that cannot be built again.
    CleanCache,
    /// Print a shell completion script
    Completions {
        /// The shell that will load the script
        shell: clap_complete::Shell,
    },
}

#[derive(Clone, Debug, clap::Subcommand)]
pub enum GateAction {
    /// Write or update the inventory, a list of every test to commit with the code
    ///
    /// The inventory is .config/failure-classify-planes.toml. It puts each test in a plane:
    /// `property` (an invariant over many inputs), `fixture` (a known input and its result) or
    /// `freeze` (quarantined until a date). Your own placements and comments are kept.
    #[command(override_usage = "cargo failure-classify gate init [CARGO TEST ARGS]")]
    Init,
    /// Compare the tests with those of an earlier commit, and reject any that check less
    ///
    /// It reads both versions, runs the patch's tests, and then runs the old tests on the patched
    /// code. It needs no inventory. The exit code is 3 for a finding, and 101 for red tests with
    /// no finding.
    #[command(override_usage = "cargo failure-classify gate check [OPTIONS] [CARGO TEST ARGS]")]
    Check(GateCheckArgs),
}
