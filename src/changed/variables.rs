//! The variables that count among a suite's inputs.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use crate::text::{Masker, digest};

/// What shells, rustup, git and the `pre-commit` program change by themselves, between two commands
/// that are otherwise the same.
const INCIDENTAL: [&str; 22] = [
    "_",
    "OLDPWD",
    "PWD",
    "SHLVL",
    "RUST_RECURSION_COUNT",
    "RUSTUP_TOOLCHAIN_SOURCE",
    "GIT_AUTHOR_DATE",
    "GIT_AUTHOR_EMAIL",
    "GIT_AUTHOR_NAME",
    "GIT_CONFIG_PARAMETERS",
    "GIT_DIR",
    "GIT_EDITOR",
    "GIT_EXEC_PATH",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_REFLOG_ACTION",
    "PRE_COMMIT_FROM_REF",
    "PRE_COMMIT_LOCAL_BRANCH",
    "PRE_COMMIT_ORIGIN",
    "PRE_COMMIT_REMOTE_BRANCH",
    "PRE_COMMIT_SOURCE",
    "PRE_COMMIT_TO_REF",
];
const LIST_SEPARATOR: u8 = if cfg!(windows) { b';' } else { b':' };

/// For each variable, one byte of its value's digest. That is enough to say which one differs, nearly
/// always, and too little to tell its value. A secret has not even that.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Variables(BTreeMap<String, String>);

impl Variables {
    /// `NAME=VALUE` for each variable that counts, in order.
    pub fn that_count(all: &BTreeMap<OsString, OsString>) -> Vec<Vec<u8>> {
        let mut lines = Vec::new();
        for (name, value) in all {
            let (name, mut value) = (name.to_string_lossy(), value.as_encoded_bytes().to_vec());
            if INCIDENTAL.contains(&&*name) {
                continue;
            }
            // Each level of rustup and cargo adds its folders again, to no effect.
            if name.ends_with("PATH") {
                let mut seen = BTreeSet::new();
                let folders = value.split(|&byte| byte == LIST_SEPARATOR);
                let first: Vec<&[u8]> = folders.filter(|folder| seen.insert(*folder)).collect();
                value = first.join(&LIST_SEPARATOR);
            }
            lines.push([name.as_bytes(), b"=", &value].concat());
        }
        lines
    }

    pub fn new(all: &BTreeMap<OsString, OsString>, masker: &Masker) -> Self {
        let mut hints = BTreeMap::new();
        for line in Self::that_count(all) {
            let line = String::from_utf8_lossy(&line);
            let masked = masker.mask(&line);
            let name = masked.split('=').next().unwrap_or_default();
            hints.insert(name.to_owned(), digest([&*masked], 1));
        }
        Self(hints)
    }

    pub(super) fn digest(&self) -> String {
        digest(self.0.iter().flat_map(|(name, hint)| [name, hint]), 8)
    }

    pub(super) fn differing_from(&self, other: &Self) -> Vec<String> {
        let mut names: BTreeSet<&String> = self.0.keys().chain(other.0.keys()).collect();
        names.retain(|name| self.0.get(*name) != other.0.get(*name));
        names.into_iter().cloned().collect()
    }
}
