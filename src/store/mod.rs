//! Keeps runs on disk, one folder each. `docs/history.md` describes the layout. The files
//! that only this program reads are:
//!
//! - `passes.json`: The record of passes: digests of the inputs on which each suite passed, and the
//!   names of the files that it read. Deleting it costs one run of every suite.
//! - `failing.json`: The tests that `--failed` runs. Each of its `runs`, latest first, has the
//!   `tests` that have not passed since, cargo's `arguments`, a digest of the `tree`, `staged`,
//!   `did_not_build`, `did_not_compile`, and the `timeout` if a test hung.
//! - `history.json`: `salt`, `runs`, `conditions` (each a `digest`, and `rosters`: how often each
//!   suite ran with exactly the same tests) and `tests` (the records, by id). No messages are kept.
//! - `flaky/DIGEST.json`: For each test that `why-flaky` can make fail: the `lever`, the `symptom`
//!   (a place, and digests of the message) and `runs_per_failure`.
//! - `history-durations.json`: How long each suite last took, for ordering a parallel run.
//! - `store.lock`, `history.lock`, `runs/ID/writing.lock`: Nothing. They are locks.
//!
//! `commands.json`, `failing.json`, `history.json`, `passes.json` and the files in `flaky/` have a
//! `format_version`, and the report has a `schema_version`. All are 1. `agent-hook` keeps its
//! `agent-hook.json`, at version 2, outside the store. Fields may be added within a version.
//! `testdata/stores` has a sample of each version.
//!
//! A run's conditions (its files, arguments, toolchain and environment) are stored only as one
//! salted digest.
//!
//! When something goes wrong:
//!
//! - The store cannot be written: The run continues unstored, with a warning and the same exit
//!   code.
//! - Several runs use one store at once: Each gets its own folder. One that waits 10 seconds for
//!   `store.lock` continues unstored.
//! - The process is killed: The run has no report, and `output.log` may lack its last 8 KiB.
//! - The disk fills up: `output.log` stops there, with a warning. JSON files are either whole or
//!   absent.
//! - The power fails: Nothing is synced to disk, so the last runs may be lost or corrupt.
//! - A run is corrupt, or from a later version: Reading it is an error. An older run is never shown
//!   in its place.
//! - `history.json` is corrupt, or from a later version: It is left alone, and each run warns that
//!   it was not added. Delete it to start afresh.
//! - `failing.json` is corrupt, or from a later version: `--failed` is an error. The next ordinary
//!   run replaces a corrupt file, and leaves a later version's alone.

mod agent;
mod durations;
mod failing;
mod files;
mod history;
mod id;
mod passes;
mod prune;
mod reproducers;
#[cfg(test)]
mod tests;
mod versioned;
mod writer;

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use jiff::Timestamp;

use crate::model::{Report, store_option};
use crate::process::{OwnFolder, create_target_dir};
pub use agent::{AcceptedTree, AgentMemory, AgentStore, Block};
pub use failing::Failing;
pub use files::read_report_file;
pub use history::Entry;
use prune::Limits;
pub use writer::RunWriter;

/// A folder of stored runs, which several processes may use at once.
#[derive(Clone, Debug)]
pub struct Store {
    dir: PathBuf,
    limits: Limits,
    /// Cargo's target folder, if the store is in it.
    target_dir: Option<PathBuf>,
    /// Whether it takes an option to find it.
    needs_naming: bool,
}

impl Store {
    /// Touches nothing until a run begins.
    pub fn at(dir: PathBuf) -> Self {
        Self {
            dir,
            limits: Limits::default(),
            target_dir: None,
            needs_naming: true,
        }
    }

    /// The store's usual place.
    pub fn in_target_dir(target_dir: PathBuf, needs_naming: bool) -> Self {
        let store = Self::at(target_dir.join("failure-classify"));
        Self {
            target_dir: Some(target_dir),
            needs_naming,
            ..store
        }
    }

    /// Makes room for a new run, and starts it.
    pub fn begin(&self) -> Result<RunWriter> {
        let begin = || -> Result<RunWriter> {
            if let Some(target_dir) = &self.target_dir {
                create_target_dir(target_dir)?;
            }
            fs::create_dir_all(self.runs_dir())?;
            // Held until the run has its own lock, so that nobody takes it for abandoned.
            let _lock = files::lock(&self.dir.join(files::STORE_LOCK))?;
            let ids = self.ids()?;
            let runs = OwnFolder::open(&self.runs_dir())?;
            prune::prune(&runs, ids.iter().map(|id| self.run_dir(id)), self.limits);
            let id = id::next(Timestamp::now(), ids.first().map(String::as_str));
            let to_name = self.needs_naming.then(|| self.dir.clone());
            RunWriter::create(self.run_dir(&id), id, to_name)
        };
        begin().with_context(|| format!("cannot write to the store {}", self.dir.display()))
    }

    /// The report of the run `id`, or of the latest finished run.
    pub fn load(&self, id: Option<&str>) -> Result<Report> {
        let id = self.find(id)?;
        let mut report = files::read_report(&self.run_dir(&id))?;
        report.run.id = Some(id);
        Ok(report)
    }

    /// Those that can be read, the latest first.
    pub fn latest_reports(&self) -> impl Iterator<Item = Report> {
        let ids = self.ids().unwrap_or_default().into_iter();
        ids.filter_map(|id| self.load(Some(&id)).ok())
    }

    /// The option with which another command finds the store, if it needs one.
    pub fn option(&self) -> Option<String> {
        self.needs_naming.then(|| store_option(self.dir.display()))
    }

    /// Replaces the report of a finished run.
    pub fn update(&self, report: &Report) -> Result<()> {
        let run = self.run_dir(report.run.id.as_deref().unwrap_or_default());
        let _lock = files::lock(&self.dir.join(files::STORE_LOCK))?;
        files::write_json(&run.join(files::REPORT), report)
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The folder of a run.
    pub fn run_dir(&self, id: &str) -> PathBuf {
        self.runs_dir().join(id)
    }

    /// The file that holds all that a run printed.
    pub fn output_path(&self, id: &str) -> PathBuf {
        self.run_dir(id).join(files::OUTPUT)
    }

    fn runs_dir(&self) -> PathBuf {
        self.dir.join("runs")
    }

    fn find(&self, wanted: Option<&str>) -> Result<String> {
        let store = self.dir.display();
        let ids = self
            .ids()
            .with_context(|| format!("cannot read the store {store}"))?;
        if let Some(id) = ids.iter().find(|id| Some(id.as_str()) == wanted) {
            return Ok(id.clone());
        }
        let latest = ids.iter().find(|id| files::is_finished(&self.run_dir(id)));
        match (wanted, latest) {
            (None, Some(latest)) => Ok(latest.clone()),
            (Some(wanted), Some(latest)) => {
                bail!("the store {store} has no run {wanted:?}; its latest is {latest}")
            }
            (_, None) => bail!(
                "the store {store} has no finished run; \
                 run `cargo failure-classify` first, or name another store with --store"
            ),
        }
    }

    /// Newest first. Whatever is not named like a run belongs to somebody else.
    fn ids(&self) -> Result<Vec<String>> {
        let entries = match fs::read_dir(self.runs_dir()) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?,
        };
        let mut ids: Vec<String> = entries
            .filter_map(|entry| entry.ok()?.file_name().into_string().ok())
            .filter(|name| id::is_id(name))
            .collect();
        ids.sort_unstable_by(|a, b| b.cmp(a));
        Ok(ids)
    }
}
