//! Which tests nextest would run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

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

    /// Each suite's name, its binary, and the folder that it runs in.
    pub fn binaries(&self) -> impl Iterator<Item = (&str, &Path, &Path)> {
        let binaries = self.rust_suites.iter();
        binaries.map(|(name, binary)| (name.as_str(), &*binary.binary_path, &*binary.cwd))
    }
}
