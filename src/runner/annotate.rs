//! Adds to a suite's failures what their output cannot tell.

use std::path::Path;

use super::{Rerun, Suite};
use crate::model::{Location, SuiteRun};
use crate::process::Folder;
use crate::source::TestIndex;

/// Gives each its rerun command, and what the test's source says.
pub fn annotate(run: &mut SuiteRun, suite: &Suite, root: &Path, rerun: &Rerun) {
    let failed = Vec::from_iter(
        run.failures()
            .chain(run.retried())
            .map(|it| it.test.as_deref()),
    );
    if failed.is_empty() {
        return;
    }
    let index = (suite.source.as_deref())
        .map(|source| TestIndex::read_towards(&Folder(root), source, failed.into_iter().flatten()));
    let names = (run.listed.clone()).unwrap_or_else(|| run.names().cloned().collect());
    // What is staged or committed is tested in a copy, and cargo alone would test other files.
    let prefix = suite
        .rerun_prefix(&rerun.args)
        .filter(|_| rerun.version.is_none())
        .map(|args| args.command_line());
    let whole = suite.rerun(&[], &names, &rerun.args);
    for failure in run.failures_mut() {
        let test = failure.test.as_deref();
        let alone = suite.rerun(test.as_slice(), &names, &rerun.args);
        failure.rerun = Some(rerun.command(failure, &alone));
        failure.suite_rerun = Some(rerun.command(failure, &whole));
        failure.rerun_prefix = test.and(prefix.clone());
        let Some(source) = index
            .as_ref()
            .zip(test)
            .and_then(|(it, test)| it.find(test))
        else {
            continue;
        };
        let file = source.file.strip_prefix(root);
        let place = Location {
            file: file.unwrap_or(&source.file).display().to_string(),
            line: source.line,
            column: None,
        };
        failure.markers.extend(source.markers.iter().cloned());
        failure.spec_ids.clone_from(&source.spec_ids);
        failure.definition = Some(place.clone());
        failure.error.location.get_or_insert(place);
    }
}
