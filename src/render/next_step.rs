//! Chooses the command that the summary ends with.

use super::diagnostic::Diagnostic;
use super::fold::Family;
use super::style::clip;
use crate::model::{Cause, Ending, Origin, Report, TestAnalysis, store_option};
use crate::parse::Update;
use crate::text::escape::printable;
use crate::text::shell_line;

/// The one command that is likeliest to help. `None` where the screen has said it all.
pub fn command(report: &Report, families: &[Family<'_>]) -> Option<String> {
    let (run, test) = (&report.run, families.first()?.first());
    let stored = run.id.as_ref().filter(|_| report.is_red())?;
    let store = run.store.iter().map(store_option);
    let mut words = vec!["cargo".to_owned(), "failure-classify".to_owned()];
    // A merged report has no workspace here.
    if run.origin == Origin::Log || report.gate.is_some() || run.shard.is_some() || run.is_merged {
        // A name that cannot be shown as it is cannot be pasted either.
        let can_be_pasted =
            clip(&test.name) == printable(&test.name) && !test.name.starts_with('-');
        let name = if can_be_pasted { &test.name } else { "TEST" };
        words.extend(["explain", name, "--run", stored].map(str::to_owned));
        return Some(shell_line(words.into_iter().chain(store)));
    }
    if families
        .iter()
        .flat_map(Family::tests)
        .all(|it| it.cause == Some(Cause::Flaky))
    {
        return Some(why_flaky(test, store));
    }
    // A variable would accept a new result unseen, and is no step to recommend. Nor is a review, while
    // other failures suggest that the new results are wrong.
    let is_a_snapshot = |it: &TestAnalysis| Diagnostic::update_of(it).is_some();
    if let Some(Update::Command(review)) = Diagnostic::update_of(test)
        && test.cause.is_none()
        && families
            .iter()
            .flat_map(Family::tests)
            .all(|it| it.is_noise() || is_a_snapshot(it))
    {
        return Some(review.to_owned());
    }
    if test.ending == Ending::BuildError {
        return None;
    }
    let can_diagnose = report.investigation.is_none() && run.commit.is_some();
    let options = [
        ("--failed", true),
        ("--staged", run.staged),
        ("--diagnose", can_diagnose),
    ];
    words.extend(
        options
            .into_iter()
            .filter(|it| it.1)
            .map(|it| it.0.to_owned()),
    );
    words.extend(
        run.commit
            .iter()
            .filter(|_| run.commit_only)
            .map(|it| format!("--commit={it}")),
    );
    // `--failed` remembers the arguments, but must first find the workspace and its store.
    let arguments = run
        .arguments
        .iter()
        .filter(|_| run.store.is_some())
        .cloned();
    Some(shell_line(words.into_iter().chain(store).chain(arguments)))
}

/// A rerun of a flaky test would most likely pass, and teach nothing.
fn why_flaky(test: &TestAnalysis, store: impl Iterator<Item = String>) -> String {
    let name = test.test.as_ref().filter(|it| !it.starts_with('-'));
    let name = name.map_or("TEST", |it| it.as_str());
    let words = ["cargo", "failure-classify", "why-flaky", name].map(str::to_owned);
    let mut line = shell_line(words.into_iter().chain(store));
    // Those of its rerun build it, and unlike the run's own they hold no filter.
    if let Some(arguments) = test
        .rerun
        .as_ref()
        .and_then(|it| it.strip_prefix("cargo test"))
    {
        line += arguments.split(" -- ").next().unwrap_or_default();
    }
    line
}
