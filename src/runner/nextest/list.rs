//! Asks nextest which tests it would run.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use serde::Deserialize;

use super::Batch;
use super::progress::error_in;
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
        if !exit.is_success() {
            let printed = String::from_utf8_lossy(&stderr);
            match error_in(&printed) {
                Some(error) => bail!("{error}"),
                None => bail!("nextest cannot list the tests ({exit})\n{}", printed.trim()),
            }
        }
        serde_json::from_slice(&stdout).context("cannot read nextest's list of tests")
    }
}

impl Listing {
    /// With those that are ignored, as libtest lists them.
    pub fn tests_of(&self, suite: &str) -> Vec<String> {
        let tests = self.chosen(suite, Some("ignored"));
        tests.into_iter().map(str::to_owned).collect()
    }

    /// Those that a run must give a result for. It may leave out the listing's `--partition`.
    pub fn to_be_run(&self, suite: &str, is_partitioned: bool) -> Vec<&str> {
        match is_partitioned {
            true => self.chosen(suite, None),
            false => self.chosen(suite, Some("partition")),
        }
    }

    /// The tests that match, and those that are left out only for this reason.
    fn chosen(&self, suite: &str, or_left_out_for: Option<&str>) -> Vec<&str> {
        let Some(binary) = self.rust_suites.get(suite) else {
            return Vec::new();
        };
        let mut names = Vec::new();
        for (name, test) in &binary.testcases {
            let FilterMatch { status, reason } = &test.filter_match;
            if status == "matches" || reason.is_some() && reason.as_deref() == or_left_out_for {
                names.push(name.as_str());
            }
        }
        names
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
                changed_variables: BTreeMap::new(),
                threads: None,
                batch: None,
                listing: Default::default(),
                _argfile: None,
            })
        };
        self.rust_suites.iter().filter_map(suite).collect()
    }
}
