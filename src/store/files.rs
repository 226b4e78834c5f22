//! The files of the store, and how they are read, written and locked.

use std::fs::{self, File, TryLockError};
use std::io::Read;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use serde::{Deserialize, Serialize};

use super::versioned::{self, AnyFile, Unreadable, Versioned};
use crate::model::{CommandRecord, Report, SCHEMA_VERSION};
use crate::process::write_atomically;
use crate::text::decode;

pub const STORE_LOCK: &str = "store.lock";
pub const RUN_LOCK: &str = "writing.lock";
pub const REPORT: &str = "analysis-results.json";
pub const COMMANDS: &str = "commands.json";
pub const OUTPUT: &str = "output.log";

/// The version of a run's folder. The report has a version of its own.
pub const FORMAT_VERSION: u32 = 1;

/// A suspended process may hold a lock for ever, and the store is not worth a hang.
const LOCK_PATIENCE: Duration = Duration::from_secs(10);

/// The contents of [`COMMANDS`].
#[derive(Debug, Serialize, Deserialize)]
pub struct Commands {
    pub format_version: u32,
    pub commands: Vec<CommandRecord>,
}

/// The report is written last, so it marks a run as finished.
pub fn is_finished(run: &Path) -> bool {
    run.join(REPORT).exists()
}

pub fn read_report(run: &Path) -> Result<Report> {
    check_version(&run.join(COMMANDS), FORMAT_VERSION)?;
    if !is_finished(run) {
        bail!(
            "the run in {} is still going or was killed, so it has no report; \
             what it printed is in {OUTPUT} there",
            run.display()
        );
    }
    read_stored(&run.join(REPORT), SCHEMA_VERSION)
}

/// Reads a full report that was saved outside the store, in any encoding.
pub fn read_report_file(path: &Path) -> Result<Report> {
    let name = path.display();
    let mut bytes = Vec::new();
    (File::open(path).and_then(decode))
        .and_then(|mut file| file.read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {name}"))?;
    versioned::parse(&bytes, SCHEMA_VERSION).map_err(|unreadable| match unreadable {
        Unreadable::Corrupt(error) => anyhow!(error).context(format!(
            "{name} is not a full report; write one with `--output full=PATH`"
        )),
        later => anyhow!("{name} {later}; upgrade cargo-failure-classify"),
    })
}

/// Fails if the run is damaged or from a later version.
pub fn check_versions(run: &Path) -> Result<()> {
    check_version(&run.join(COMMANDS), FORMAT_VERSION)?;
    check_version(&run.join(REPORT), SCHEMA_VERSION)
}

fn check_version(path: &Path, known: u32) -> Result<()> {
    if path.exists() {
        read_stored::<AnyFile>(path, known)?;
    }
    Ok(())
}

fn read_stored<T: Versioned>(path: &Path, known: u32) -> Result<T> {
    let shown = path.display();
    let bytes = fs::read(path).with_context(|| format!("cannot read {shown}"))?;
    versioned::parse(&bytes, known).map_err(|unreadable| {
        let way_out = match unreadable {
            Unreadable::Corrupt(_) => "run the tests again, or name another run",
            Unreadable::Later { .. } => "upgrade cargo-failure-classify, or run the tests again",
        };
        anyhow!("{shown} {unreadable}; {way_out}")
    })
}

/// Indented, for people to read.
pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write_line(path, serde_json::to_string_pretty(value)?)
}

/// On one line, for a file that every run reads and writes whole.
pub fn write_compact_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write_line(path, serde_json::to_string(value)?)
}

fn write_line(path: &Path, text: String) -> Result<()> {
    write_atomically(path, (text + "\n").as_bytes())
        .with_context(|| format!("cannot write {}", path.display()))
}

/// An exclusive lock on a file. The system frees it if the process dies.
#[derive(Debug)]
pub struct Lock(File);

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a child that is being spawned shares the open file.
        let _ = self.0.unlock();
    }
}

pub fn lock(path: &Path) -> Result<Lock> {
    let file = File::options()
        .create(true)
        .write(true)
        .truncate(false)
        .open(path)?;
    let started = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(Lock(file)),
            Err(TryLockError::WouldBlock) if started.elapsed() < LOCK_PATIENCE => {
                thread::sleep(Duration::from_millis(2));
            }
            Err(TryLockError::WouldBlock) => {
                bail!(
                    "another process will not let go of {}; try again when it ends",
                    path.display()
                )
            }
            Err(TryLockError::Error(error)) => {
                return Err(error).with_context(|| format!("cannot lock {}", path.display()));
            }
        }
    }
}

/// Whether a living process is writing the run. In doubt, one is.
pub fn is_being_written(run: &Path) -> bool {
    match File::options().write(true).open(run.join(RUN_LOCK)) {
        Ok(file) => file.try_lock().map(|()| Lock(file)).is_err(),
        Err(error) => error.kind() != std::io::ErrorKind::NotFound,
    }
}
