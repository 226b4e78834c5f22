//! The commit and the lines that broke a test, as a diff under the failure.

use super::diff;
use super::screen::Lines;
use super::style::{BOLD, clip};
use crate::model::{
    Culprit, CulpritHunk, Narrowing, Proof, Report, SuiteName, TestAnalysis, store_option,
};
use crate::text::escape::printable;
use crate::text::{shell_line, some_of};

/// The patch and the JSON have the rest.
const MAX_CALLED: usize = 4;
const MAX_BROKEN: usize = 4;

pub fn write(culprit: &Culprit, out: &mut Lines) {
    out.note(
        "culprit",
        &format!("{}; {}", culprit.origin(), culprit.finding),
    );
    let (called, own): (Vec<_>, Vec<_>) = culprit.hunks.iter().partition(|it| it.called);
    for hunk in &own {
        let note = hunk.note.as_ref().map(|note| format!(" ({note})"));
        let title = printable(&(place(hunk) + &note.unwrap_or_default())).into_owned();
        out.indented(&format!("{BOLD}{title}{BOLD:#}"));
        let room = (out.room.saturating_mul(2) / own.len()).max(12);
        diff::write_edit([&hunk.removed, &hunk.added], room, out);
    }
    if let Some(broken) = culprit.breaks.as_ref().filter(|broken| !broken.is_empty()) {
        let names = some_of(broken.iter().map(|name| clip(name)), MAX_BROKEN);
        out.note("warning", &format!("but undoing it breaks {names}"));
    }
    if !called.is_empty() {
        let places = some_of(called.into_iter().map(place), MAX_CALLED);
        out.note(
            "note",
            &format!("the fault may be in the new code that this uses: {places}"),
        );
    }
}

/// The command that undoes the test's culprit, if that was seen to mend it in the user's own files.
pub fn write_undo(report: &Report, test: &TestAnalysis, out: &mut Lines) {
    let (run, culprit) = (&report.run, test.culprit.as_ref());
    let patch = culprit.and_then(|culprit| culprit.patch.as_deref());
    // No command of ours deletes a file, which git may not know.
    let keeps_files = patch.is_some_and(|patch| !patch.contains("--- /dev/null\n"));
    let mends = keeps_files && culprit.is_some_and(|culprit| culprit.proof == Some(Proof::Undoing));
    let can_be_pasted = clip(&test.name) == printable(&test.name) && !test.name.starts_with('-');
    if !mends || !can_be_pasted || run.commit_only || run.is_merged {
        return;
    }
    let Some(id) = &run.id else {
        return;
    };
    let mut explain = [
        "cargo",
        "failure-classify",
        "explain",
        &test.name,
        "--patch",
        "--run",
        id,
    ]
    .map(str::to_owned)
    .to_vec();
    explain.extend(run.store.iter().map(store_option));
    let mut apply = vec!["git"];
    if let Some(root) = report
        .investigation
        .as_ref()
        .and_then(|found| found.repository.as_deref())
    {
        apply.extend(["-C", root]);
    }
    apply.extend(["apply", "-R"]);
    out.command(
        "undo",
        &format!("{} | {}", shell_line(explain), shell_line(apply)),
    );
    if is_narrow(report) || has_other_packages(report, test) {
        out.note(
            "note",
            "the undoing was tried only on this package's tests that ran",
        );
    }
}

/// Whether the run may have left tests out, as with `--failed`, `--changed` or a filter.
fn is_narrow(report: &Report) -> bool {
    let has_left_out = |it: &Narrowing| !it.left_out.is_empty();
    report.summary.filtered_out > 0
        || report.run.failed_only
        || report.run.changed.as_ref().is_some_and(has_left_out)
}

fn has_other_packages(report: &Report, test: &TestAnalysis) -> bool {
    let package_of = |suite: &str| Some(SuiteName::from(suite).target()?.package.clone());
    let own = package_of(&test.suite);
    let mut packages = report.suites.iter().map(|record| package_of(&record.name));
    packages.any(|package| package != own)
}

/// For a failure that shares its culprit with one that is shown later.
pub fn write_pointer(culprit: &Culprit, out: &mut Lines) {
    let place = culprit
        .hunks
        .first()
        .map_or_else(|| culprit.origin(), place);
    out.note("culprit", &format!("{place}, shown below"));
}

/// "src/eval.rs:99"
pub fn place(hunk: &CulpritHunk) -> String {
    format!("{}:{}", hunk.file, hunk.start)
}
