//! Asks nextest which tests it would run.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use serde::Deserialize;

use super::Batch;
use crate::model::Target;
use crate::process::{Invocation, Streams};
use crate::runner::libtest::supervise;
use crate::runner::{Harness, Reporter, Suite};

/// As much of `cargo nextest list --message-format json` as we need.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Listing {
    rust_suites: BTreeMap<String, Binary>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Binary {
    binary_path: PathBuf,
    cwd: PathBuf,
    testcases: BTreeMap<String, Test>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Test {
    filter_match: FilterMatch,
}

#[derive(Deserialize)]
struct FilterMatch {
    status: String,
    reason: Option<String>,
}

impl Batch {
    /// Nextest is asked only once.
    pub(super) fn listing(&self, reporter: &dyn Reporter) -> Result<&Listing> {
        let listing = self
            .listing
            .get_or_init(|| self.ask(reporter).map_err(|it| format!("{it:#}")));
        listing.as_ref().map_err(|reason| anyhow!("{reason}"))
    }

    fn ask(&self, reporter: &dyn Reporter) -> Result<Listing> {
        let mut args = self.project.args.for_nextest_list();
        args.push("--message-format", Some("json".into()));
        let mut stderr = Vec::new();
        let mut listen = |bytes: &[u8]| {
            stderr.extend(bytes);
            false
        };
        let command = self.command("list", &args);
        let (exit, stdout) = supervise(
            command,
            Streams::StdoutCollected,
            None,
            reporter,
            &mut listen,
        )?;
        let complaint = String::from_utf8_lossy(&stderr);
        ensure!(
            exit.is_success(),
            "nextest cannot list the tests:\n{}",
            complaint.trim()
        );
        Ok(serde_json::from_slice(&stdout)?)
    }
}

impl Listing {
    /// With those that are ignored, as libtest lists them.
    pub fn tests_of(&self, suite: &str) -> Vec<String> {
        let tests = self
            .rust_suites
            .get(suite)
            .into_iter()
            .flat_map(|it| &it.testcases);
        let is_chosen =
            |it: &FilterMatch| it.status == "matches" || it.reason.as_deref() == Some("ignored");
        let chosen = tests.filter(|(_, test)| is_chosen(&test.filter_match));
        chosen.map(|(name, _)| name.clone()).collect()
    }

    /// For binaries that were built elsewhere.
    pub fn as_suites(&self) -> Vec<Suite> {
        let suite = |(name, binary): (&String, &Binary)| {
            Some(Suite {
                name: name.clone(),
                target: Target::of_suite(name)?,
                harness: Harness::Nextest,
                source: None,
                executable: None,
                launcher: Invocation {
                    program: binary.binary_path.clone().into(),
                    args: Vec::new(),
                    directory: binary.cwd.clone(),
                    environment: BTreeMap::new(),
                },
                test_args: Vec::new(),
                redirected: BTreeMap::new(),
                batch: None,
                listing: Default::default(),
                _argfile: None,
            })
        };
        self.rust_suites.iter().filter_map(suite).collect()
    }
}
