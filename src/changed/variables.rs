//! The variables that count among a suite's inputs.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use crate::text::{Masker, digest};

/// What shells, rustup and git change by themselves, between two commands
/// that are otherwise the same.
const INCIDENTAL: [&str; 16] = [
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
];
/// Turns our own log on. It is no input, since one use of the log is to see why a suite runs.
pub const LOG_VARIABLE: &str = "CARGO_FAILURE_CLASSIFY_LOG";
/// How the `pre-commit` program's variables start, and the folder in which it builds this program.
const PRE_COMMIT: &str = "PRE_COMMIT";
const PRE_COMMITS_FOLDER: &str = "rustenv-";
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
            if INCIDENTAL.contains(&&*name) || name.starts_with(PRE_COMMIT) || name == LOG_VARIABLE
            {
                continue;
            }
            if name.ends_with("PATH") {
                let mut folders: Vec<&[u8]> = Vec::new();
                for folder in value.split(|&byte| byte == LIST_SEPARATOR) {
                    // Each level of rustup and cargo adds its folders again, to no effect.
                    let is_incidental = is_added_for_a_hook(folder) || is_a_units_output(folder);
                    if !folders.contains(&folder) && !is_incidental {
                        folders.push(folder);
                    }
                }
                value = folders.join(&LIST_SEPARATOR);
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

/// Git adds the folder of its own helpers, and `pre-commit` the one that holds only this program.
fn is_added_for_a_hook(folder: &[u8]) -> bool {
    let folder = String::from_utf8_lossy(folder);
    folder.ends_with("git-core") || folder.contains(PRE_COMMITS_FOLDER)
}

/// `build/PACKAGE/HASH/out`. Cargo puts one of those on the library path, and not the same one each time.
/// What a test loads from there is among the files that it opens.
fn is_a_units_output(folder: &[u8]) -> bool {
    let folder = String::from_utf8_lossy(folder);
    let from_the_end: Vec<&str> = folder.rsplit(['/', '\\']).collect();
    match from_the_end[..] {
        ["out", hash, _, "build", ..] => {
            hash.len() == 16 && hash.bytes().all(|digit| digit.is_ascii_hexdigit())
        }
        _ => false,
    }
}
