//! The commands that only read stored runs, and `merge`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::pipeline::keep_imported;
use super::{Status, StoreLocation, choose};
use crate::model::{Report, TestAnalysis, Trend};
use crate::runner::Reporter;
use crate::text::escape::printable;
use crate::{report, store};

pub struct Explanation {
    pub report: Report,
    pub failure: TestAnalysis,
    /// Which failure that is, if it was not asked for by its whole name.
    pub choice: Option<Status>,
    /// The file that holds all that the run printed.
    pub output: PathBuf,
}

impl Explanation {
    pub fn patch(&self) -> Result<&str> {
        let name = printable(&self.failure.name);
        let Some(culprit) = &self.failure.culprit else {
            bail!(
                "no culprit is known for `{name}`; run the tests with --diagnose to search for one"
            );
        };
        ensure!(
            !culprit.hunks.is_empty(),
            "the search for `{name}` found only its commit, {}; `git show` has that",
            printable(&culprit.origin())
        );
        let why = "the culprit has no patch, since it is in a file that is not plain text, or holds a secret";
        culprit.patch.as_deref().context(why)
    }
}

/// One failure of a run, or else of the latest.
pub fn explain(test: &str, run: Option<&str>, store: &StoreLocation) -> Result<Explanation> {
    let store = store.find()?;
    let report = store.load(run)?;
    let failure = choose::failure(&report, test)?.clone();
    let verb = "Showing";
    Ok(Explanation {
        choice: choose::remark(test, &failure).map(|what| Status { verb, what }),
        failure,
        output: store.output_path(report.run.id.as_deref().unwrap_or_default()),
        report,
    })
}

/// By a run's id or a full report's path, or else the latest.
pub fn report(run: Option<&Path>, store: &StoreLocation) -> Result<Report> {
    // An id is made of digits and dashes.
    let in_id = |byte: &u8| byte.is_ascii_digit() || *byte == b'-';
    match run {
        Some(path) if path.is_file() || !path.as_os_str().as_encoded_bytes().iter().all(in_id) => {
            store::read_report_file(path)
        }
        id => store.find()?.load(id.and_then(Path::to_str)),
    }
}

/// How many runs were recorded, and the trends of the tests whose ids hold `test`.
pub fn history(test: Option<&str>, store: &StoreLocation) -> Result<(u64, Vec<Trend>)> {
    let history = store.find()?.history()?;
    ensure!(
        history.runs() > 0,
        "the store has no history; \
         run `cargo failure-classify` first, or name another store with --store"
    );
    let mut trends = history.trends();
    let wanted = printable(test.unwrap_or_default());
    trends.retain(|trend| printable(&trend.id).contains(&*wanted));
    Ok((history.runs(), trends))
}

/// Joins the reports of shards, and keeps the result as a run.
pub fn merge(files: &[PathBuf], store: &StoreLocation, reporter: &dyn Reporter) -> Result<Report> {
    let read = |file: &PathBuf| Ok((file.display().to_string(), store::read_report_file(file)?));
    let report = report::merge(files.iter().map(read).collect::<Result<_>>()?)?;
    Ok(keep_imported(report, store, reporter))
}
