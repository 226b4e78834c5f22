//! Runs the `git` program so that it only reads, and only what is on this machine.

use std::ffi::OsStr;
use std::io::{ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Context, Result, anyhow, bail};

use crate::process::path_from_bytes;

/// The variables that git gives a hook. They are removed, since they may be about another
/// repository.
const HOOK_VARIABLES: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_LITERAL_PATHSPECS",
];

/// The settings of every call: no hook runs, and a temporary index leaves nothing behind in `.git`.
const SETTINGS: [&str; 6] = [
    "core.hooksPath=/dev/null",
    // Newer versions also have hooks in their configuration. Our commands could start these two.
    "hook.post-index-change.enabled=false",
    "hook.reference-transaction.enabled=false",
    "core.fsmonitor=",
    "core.splitIndex=false",
    "core.safecrlf=false",
];

/// The variables that keep git from fetching what a partial clone lacks, and git-lfs from
/// downloading.
const OFFLINE: [(&str, &str); 3] = [
    ("GIT_NO_LAZY_FETCH", "1"),
    // For a git that is older than that variable.
    ("GIT_ALLOW_PROTOCOL", "none"),
    ("GIT_LFS_SKIP_SMUDGE", "1"),
];

/// One call of git.
pub struct Git(Command);

impl Git {
    pub fn new(dir: &Path, args: &[&str]) -> Self {
        let mut command = Command::new("git");
        command.arg("-C").arg(dir);
        for setting in SETTINGS {
            command.args(["-c", setting]);
        }
        for variable in HOOK_VARIABLES {
            command.env_remove(variable);
        }
        command.env("GIT_OPTIONAL_LOCKS", "0").env("LC_ALL", "C");
        command.envs(OFFLINE).args(args);
        Self(command)
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.0.arg(arg);
        self
    }

    #[cfg(test)]
    pub fn online(mut self) -> Self {
        for (variable, _) in OFFLINE {
            self.0.env_remove(variable);
        }
        self
    }

    /// Uses another index file than the repository's own.
    pub fn index(mut self, file: Option<&Path>) -> Self {
        if let Some(file) = file {
            self.0.env("GIT_INDEX_FILE", file);
        }
        self
    }

    /// Gives git these bytes on stdin. They go through a file, since a pipe could fill while git's
    /// output is unread.
    pub fn input(mut self, bytes: &[u8]) -> Result<Self> {
        let mut file = tempfile::tempfile().context("cannot create a temporary file")?;
        file.write_all(bytes)?;
        file.rewind()?;
        self.0.stdin(file);
        Ok(self)
    }

    pub fn output(mut self) -> Result<Output> {
        let args: Vec<&OsStr> = self.0.get_args().skip(2 + 2 * SETTINGS.len()).collect();
        let _span = tracing::trace_span!("git", ?args).entered();
        self.0.output().map_err(|error| match error.kind() {
            ErrorKind::NotFound => anyhow!("git is not installed, or is not on PATH"),
            _ => anyhow!("cannot run git: {error}"),
        })
    }

    /// What git prints. Its failure is an error.
    pub fn run(self) -> Result<Vec<u8>> {
        let output = self.output()?;
        if !output.status.success() {
            let complaint = String::from_utf8_lossy(&output.stderr);
            bail!("git failed ({}): {}", output.status, complaint.trim());
        }
        Ok(output.stdout)
    }

    /// The one path that git prints.
    pub fn path(self) -> Result<PathBuf> {
        let line = self.run()?;
        Ok(path_from_bytes(line.strip_suffix(b"\n").unwrap_or(&line)))
    }

    /// The line that git prints, or `None` if it fails, which is how it says no.
    pub fn ask(self) -> Result<Option<String>> {
        let output = self.output()?;
        let line = String::from_utf8_lossy(&output.stdout).trim().to_owned();
        if !output.status.success() {
            return Ok(None);
        }
        Ok(Some(line))
    }
}

/// The records that `-z` prints.
pub fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    let records = output.split(|&byte| byte == 0);
    records.filter(|record| !record.is_empty())
}
