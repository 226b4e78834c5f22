//! Runs the known failures in each build that they failed in, and makes one report of it.

use anyhow::{Context, Result};

use super::KnownFailures;
use crate::app::pipeline::keep;
use crate::app::session::Session;
use crate::model::Report;
use crate::report;
use crate::runner::{Event, Reporter};
use crate::text::count;

/// Calls `run` for each set of features, profile or platform, with the session's arguments set to it.
pub fn run_each(
    session: &mut Session<'_>,
    fail_fast: bool,
    mut run: impl FnMut(&mut Session<'_>, &KnownFailures) -> Result<Report>,
) -> Result<Report> {
    let parts = KnownFailures::read(session)?;
    if let [known] = &parts[..] {
        session.project.args = known.args.clone();
        return run(session, known);
    }
    let mut reports = Vec::new();
    for (index, known) in parts.iter().enumerate() {
        let command = known.args.command_line();
        let heading = format!("   Rerunning what failed with `{command}`");
        session.recorder.report(Event::BuildLine(&heading));
        session.project.args = known.args.clone();
        let mut report = run(session, known)?;

        let is_the_last = !report.run.complete || fail_fast && report.is_red();
        let (failures, left) = (report.per_test_analysis.len(), parts.len() - index - 1);
        let warnings = &mut report.run.warnings;
        if failures > 0 {
            warnings.push(format!("{} with `{command}`", count(failures, "failure")));
        }
        if is_the_last && left > 0 {
            let builds = count(left, "other build");
            warnings.push(format!("the known failures of {builds} did not run"));
        }
        reports.push(report);
        if is_the_last {
            break;
        }
    }
    // Each run is in the history already. This one is stored so that `explain` finds every failure.
    let joined = report::join(reports).context("--failed found nothing to run")?;
    let store = session.store.as_ref();
    session.recorder.begin(store);
    Ok(keep(joined, None, store, &session.recorder))
}
