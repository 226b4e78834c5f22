//! What the command line asks of a run, and how the configuration completes it.

use std::collections::BTreeSet;
use std::env;
use std::path::PathBuf;
use std::sync::mpsc::Sender;
use std::time::Duration;

use anyhow::{Result, anyhow};
use clap::ValueEnum;

use crate::app::session::Session;
use crate::app::under_test::Subject;
use crate::config::{NoTests, RunSettings};
use crate::git::Baseline;
use crate::model::{Allowance, Shard, TestId};
use crate::runner::{Reporter, nextest};

const NO_TESTS_VARIABLE: &str = "NEXTEST_NO_TESTS";

/// Which tests to run, of those that cargo's arguments choose.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tests {
    #[default]
    All,
    Shard(Shard),
    /// Those that are known to fail.
    Failed,
    /// The suites that have not passed on these inputs.
    Changed,
}

/// What is `None`, false or empty is left to the configuration.
#[derive(Default)]
pub struct Request {
    pub subject: Subject,
    pub tests: Tests,
    /// Under `--watch`, it is sent the files that were compiled, before any test starts. The tests that are
    /// known to fail then also run ahead of the others. It excludes `repeat`.
    pub watcher: Option<Sender<Vec<PathBuf>>>,
    /// How many times to run them.
    pub repeat: Option<u32>,
    pub fail_fast: bool,
    pub no_tests: Option<NoTests>,
    pub parallel: Option<bool>,
    pub names_only: bool,
    pub diagnose: Option<bool>,
    pub base: Option<String>,
    /// Stands in for `base`, where that need not be a commit.
    pub accepted: Option<Accepted>,
    pub reruns: Option<u32>,
    pub budget: Option<Duration>,
    pub allow: Vec<Allowance>,
}

/// A version that an earlier check has accepted.
pub struct Accepted {
    pub baseline: Baseline,
    /// The tests that failed then, if the check knows. All the others passed.
    pub failing: Option<BTreeSet<TestId>>,
    /// The ids of those that a person has accepted as failing.
    pub waived: BTreeSet<String>,
}

impl Request {
    pub(super) fn settings(&self, configured: &RunSettings) -> RunSettings {
        // The change under test may have written the file, so it cannot choose the base that excuses it.
        let allow = if self.allow.is_empty() && self.base.is_some() && self.diagnose != Some(false)
        {
            configured.allow.clone()
        } else {
            self.allow.clone()
        };
        RunSettings {
            fail_fast: self.fail_fast || configured.fail_fast,
            names_only: self.names_only || configured.names_only,
            diagnose: self.diagnose.unwrap_or(configured.diagnose) || !allow.is_empty(),
            base: self.base.clone().or(configured.base.clone()),
            reruns: self.reruns.or(configured.reruns),
            budget: self.budget.or(configured.budget),
            allow,
            parallel: self.parallel.unwrap_or(configured.parallel),
            ..configured.clone()
        }
    }

    /// Whether a search for a culprit may go behind the base. A hook or a check of a change asks only
    /// about that change, and somebody waits for it.
    pub(super) fn may_look_back(&self, settings: &RunSettings) -> bool {
        let is_a_hook = self.subject == Subject::Staged || self.tests == Tests::Changed;
        !is_a_hook && settings.base.is_none() && settings.allow.is_empty()
    }

    /// The option, or else nextest's variable for it, or else the configuration.
    pub(super) fn no_tests(&self, session: &Session<'_>) -> Result<Option<NoTests>> {
        if self.no_tests.is_none()
            && session.project.args.uses_nextest()
            && let Some(value) = env::var_os(NO_TESTS_VARIABLE)
        {
            let value = value.to_string_lossy();
            let action = NoTests::from_str(&value, false).map_err(|_| {
                anyhow!("{NO_TESTS_VARIABLE} is `{value}`; set it to auto, pass, warn or fail")
            })?;
            return Ok(Some(action));
        }
        Ok(self.no_tests.or(session.config.run.no_tests))
    }

    /// Warns of the options and the settings that will have no effect.
    pub(super) fn warn_of_the_unused(&self, settings: &RunSettings, session: &Session<'_>) {
        let warn = |warning: &str| session.recorder.warn(anyhow!("{warning}"));
        if !settings.diagnose && (self.budget.is_some() || self.reruns.is_some()) {
            warn("--reruns and --budget do nothing without --diagnose");
        }
        if settings.diagnose && settings.allow.is_empty() && !session.config.run.allow.is_empty() {
            warn("`allow` under [run] applies only with --base on the command line");
        }
        let (args, root) = (&session.project.args, &session.project.workspace.root);
        if session.runner.is_none()
            && !args.uses_nextest()
            && root.join(nextest::CONFIG_FILE).exists()
        {
            let file = nextest::CONFIG_FILE;
            warn(&format!(
                "{file} is not used; give --runner nextest, or set `runner` under [run]"
            ));
        }
    }
}
