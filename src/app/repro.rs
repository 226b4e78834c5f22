//! `repro`: judge whether a test reproduces a described bug.

use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use regex::Regex;

use super::session::{Session, SessionOptions};
use crate::classify::Classifier;
use crate::config::BugFile;
use crate::git::Repo;
use crate::lab::{Fix, Reproducer};
use crate::model::{Reproduction, Snapshot};
use crate::process::{Folder, masker};
use crate::report::publish_reproduction;
use crate::repro::Bug;
use crate::runner::Reporter;
use crate::source::Change;
use crate::source::catalog::Catalog;

const RUNS: u16 = 3;
const TIMEOUT: Duration = Duration::from_secs(60);
const TIMEOUT_FOR_A_HANG: Duration = Duration::from_secs(10);

pub struct Request {
    /// The bug as the options describe it. They take precedence over the file.
    pub bug: BugFile,
    pub file: Option<PathBuf>,
}

pub fn run(request: Request, mut options: SessionOptions<'_>) -> Result<Reproduction> {
    let [test] = options.cargo.names() else {
        bail!("name one test: `cargo failure-classify repro TEST --expect REGEX`");
    };
    let test = test.to_string_lossy().into_owned();
    let given = request.bug;
    let file = match &request.file {
        Some(path) => BugFile::read(path)?,
        None => BugFile::default(),
    };
    let fix_name = given.fix.or(file.fix);
    let expect = match given.expect.or(file.expect) {
        Some(pattern) => Some(symptom(&pattern)?),
        None => None,
    };
    let bug = Bug {
        expect,
        through: given.through.or(file.through),
        expect_hang: given.expect_hang || file.expect_hang,
        has_fix: fix_name.is_some(),
    };
    options.cargo = options.cargo.options_only();
    let timeout = if bug.expect_hang {
        TIMEOUT_FOR_A_HANG
    } else {
        TIMEOUT
    };
    options.timeout.get_or_insert(timeout);
    let session = Session::open(options)?;
    let mut fix = None;
    if let Some(name) = &fix_name {
        let cannot_use = || format!("cannot use the fix `{name}`");
        let repo = session.repo().with_context(cannot_use)?;
        fix = Some(read_fix(repo, name).with_context(cannot_use)?);
    }

    let catalog = Catalog::read(&Folder(&session.project.workspace.root), "".as_ref()).ok();
    let reproducer = Reproducer {
        test: &test,
        bug: &bug,
        runs: given.runs.or(file.runs).map_or(RUNS, NonZeroU16::get),
        classifier: &Classifier::new(session.config.rules.clone(), false),
        catalog: catalog.as_ref(),
    };
    let mut lab = session.lab();
    let record = reproducer.run(&mut lab, fix.as_ref())?;
    for warning in lab.leaks.conclude() {
        session.recorder.warn(anyhow!(warning));
    }
    Ok(publish_reproduction(record, masker()))
}

fn symptom(pattern: &str) -> Result<Regex> {
    let regex = Regex::new(pattern)
        .map_err(|error| anyhow!("--expect is not a regular expression: {error}\n  fix: put a backslash before a literal ( [ {{ * + or ?"))?;
    ensure!(
        !regex.is_match(""),
        "--expect matches every error, so it describes none; quote some words of the bug's message"
    );
    Ok(regex)
}

/// Reads a fix from a patch file or a commit. Only its product code is taken: it must not make the
/// failure vanish by editing the test.
fn read_fix(repo: &Repo, fix: &str) -> Result<Fix> {
    let unfixed = repo.working_tree()?;
    let whole = match std::fs::read(fix) {
        Ok(patch) => repo.patched(&unfixed, &patch)?,
        Err(_) => {
            let named = repo.base(Some(fix)).context("there is no such file")?;
            repo.tree_at(&named.commit)?
        }
    };
    let changed = whole.changed_paths(&unfixed);
    let edits = Change::between(&whole, &unfixed, &changed).new_tests_on_old_code();
    Ok(Fix {
        fixed: unfixed.edited(&edits),
        unfixed,
    })
}
