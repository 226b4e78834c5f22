//! Builds the library in `levers/` with the user's rustc, and preloads it into a test.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, bail, ensure};
use tempfile::{NamedTempFile, TempDir};

use super::locks::lock_functions;
use crate::cargo::Toolchain;
use crate::copy::cache_folder;
use crate::flake::protocol::{self, Action, LockFunction, Record, Setting};
use crate::model::Conditions;
use crate::model::PRELOADING_SYSTEMS;
use crate::process::{pause_adoption, resolved, write_atomically};
use crate::runner::Suite;
use crate::text::digest;

macro_rules! sources {
    ($($path:literal)*) => { [$(($path, include_str!(concat!("../../../", $path)))),*] };
}

/// The first is the crate's root.
const SOURCES: [(&str, &str); 16] = sources! {
    "levers/lib.rs" "levers/calls.rs" "levers/clock.rs" "levers/hold.rs" "levers/listing.rs" "levers/random.rs"
    "levers/start.rs" "levers/state.rs" "levers/stuck.rs" "levers/sys.rs" "levers/threads.rs" "levers/trace.rs"
    "levers/guard.rs" "levers/locks.rs" "levers/watch.rs" "src/flake/protocol.rs"
};
const OPTIONS: &str = "--edition=2021 --crate-name=levers --crate-type=cdylib -Copt-level=1 -Cstrip=symbols --cap-lints=allow";
const PRELOAD: &str = "LD_PRELOAD";

/// The library, and the file that it maps in each run.
pub struct Library {
    path: PathBuf,
    file: NamedTempFile,
    /// The lock functions of each test binary that has been read.
    locks: RefCell<HashMap<PathBuf, Vec<LockFunction>>>,
}

/// Which of a suite's tests an action is for.
#[derive(Clone, Copy, Default)]
pub struct Aim<'a> {
    /// Its number among the tests of the process. With none, all are meant.
    pub test: Option<u64>,
    /// The test's name, where each has a process of its own.
    pub argument: &'a str,
    pub includes_main: bool,
}

impl Library {
    /// The error is the end of a sentence: "… since ERROR".
    pub fn open(toolchain: Option<&Toolchain>, workspace: &Path) -> Result<Self> {
        static BUILT: OnceLock<Result<PathBuf, String>> = OnceLock::new();
        let built = BUILT.get_or_init(|| {
            find_or_build(toolchain, workspace).map_err(|error| format!("{error:#}"))
        });
        Ok(Self {
            path: built.clone().map_err(|reason| anyhow!(reason))?,
            file: NamedTempFile::new().context("there is no temporary folder")?,
            locks: RefCell::default(),
        })
    }

    /// Call it before each run.
    pub fn reset(&self) -> Result<()> {
        self.file.as_file().set_len(0)?;
        Ok(self.file.as_file().set_len(protocol::FILE_BYTES as u64)?)
    }

    /// The variables with which the suite's binary does this.
    pub fn conditions(&self, suite: &Suite, aim: Aim<'_>, action: Action) -> Conditions {
        let program = resolved(suite.executable.as_deref().unwrap_or(Path::new("")));
        let mut locks: Vec<LockFunction> = Vec::new();
        if action.watches_locks() {
            let mut known = self.locks.borrow_mut();
            let find = || lock_functions(&program).unwrap_or_default();
            locks.clone_from(known.entry(program.clone()).or_insert_with(find));
        }
        let setting = Setting {
            locks,
            program: program.display().to_string(),
            argument: aim.argument.to_owned(),
            file: self.file.path().display().to_string(),
            includes_main: aim.includes_main,
            test: aim.test,
            action,
        };
        let mut preloads = self.path.display().to_string();
        if let Some(own) = suite.launcher.variable(PRELOAD).and_then(OsStr::to_str) {
            preloads += &format!(":{own}");
        }
        Conditions {
            variables: [
                (PRELOAD.to_owned(), preloads),
                (protocol::VARIABLE.to_owned(), setting.encode()),
            ]
            .into(),
            threads: None,
        }
    }

    /// Those of the last run.
    pub fn records(&self) -> Vec<Record> {
        let read = || -> io::Result<Vec<u8>> {
            let (mut file, mut start, mut trace) =
                (self.file.reopen()?, [0; protocol::TRACE_START], Vec::new());
            file.read_exact(&mut start)?;
            let length = u64::from_ne_bytes(*start.first_chunk().unwrap_or(&[0; 8]));
            file.take(length).read_to_end(&mut trace)?;
            Ok(trace)
        };
        let trace = read().unwrap_or_default();
        String::from_utf8_lossy(&trace)
            .lines()
            .filter_map(Record::parse)
            .collect()
    }
}

fn find_or_build(toolchain: Option<&Toolchain>, workspace: &Path) -> Result<PathBuf> {
    let is_supported = |toolchain: &&Toolchain| {
        PRELOADING_SYSTEMS.contains(&toolchain.host.as_deref().unwrap_or_default())
    };
    let Some(toolchain) = toolchain.filter(is_supported) else {
        bail!(
            "the library that is preloaded into a test needs Linux with glibc, on x86-64 or AArch64"
        );
    };
    let cache = cache_folder(workspace)?;
    ensure!(
        cache
            .to_str()
            .is_some_and(|path| !path.contains([' ', ':', '\n'])),
        "no library can be preloaded from {}; set CARGO_FAILURE_CLASSIFY_CACHE to a path with no space or colon",
        cache.display()
    );
    let texts = SOURCES.iter().map(|(_, text)| *text);
    let path = cache.join(format!(
        "levers-{}.so",
        digest(texts.chain([OPTIONS, &toolchain.version]), 8)
    ));
    if !path.is_file() {
        let built = build(&cache)
            .context("the library that is preloaded into a test could not be built")?;
        write_atomically(&path, &built)?;
    }
    Ok(path)
}

fn build(cache: &Path) -> Result<Vec<u8>> {
    let folder = TempDir::new_in(cache)?;
    for (path, text) in SOURCES {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap_or(folder.path()))?;
        fs::write(path, text)?;
    }
    let built = folder.path().join("levers.so");
    // It stays in the current folder, by which rustup chooses the toolchain.
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
    rustc
        .args(OPTIONS.split(' '))
        .arg(folder.path().join(SOURCES[0].0))
        .arg("-o")
        .arg(&built);
    pause_adoption();
    let output = rustc.output().context("cannot start rustc")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "it needs Rust 1.82 and a linker, and rustc said: {}",
        complaint.lines().next().unwrap_or_default()
    );
    Ok(fs::read(built)?)
}
