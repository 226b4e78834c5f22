//! Opens the record of passes for a run, and adds the run to it.

use anyhow::{Result, ensure};

use super::session::Session;
use crate::cargo::CargoArgs;
use crate::changed::{Outcome, TreeOutcomes};
use crate::config;
use crate::lab::{Lab, PassBook, Place};
use crate::model::{Failure, FileRoles, Observation, SuiteState};
use crate::runner::{Reporter, Selection};
use crate::text::digest;

/// The most passed tests that are recorded by name, when only a part of a suite ran.
const MAX_LISTED: usize = 1_000;

/// Opens the record of passes. `None` without a store. With `skips`, suites that have passed are
/// not run again. `tree` is git's digest of the files that are tested, if that is known.
pub fn open(
    session: &Session<'_>,
    roles: &FileRoles,
    tree: Option<&str>,
    skips: bool,
) -> Option<PassBook> {
    let store = session.store.as_ref()?;
    let folder = session.project.directory.join(store.dir());
    let mut book = PassBook::new(store.passes(), roles.clone(), folder, skips);
    book.version = tree.map(str::to_owned);
    Some(book)
}

/// Checks that each name under `[changed.read-by]` is a package's. A mistyped one would leave a
/// file unwatched without a word.
pub fn check_readers(lab: &mut Lab<'_>, place: Place<'_>, roles: &FileRoles) -> Result<()> {
    if roles.read_by.is_empty() {
        return Ok(());
    }
    // The build will say what is wrong with the workspace.
    let Ok(metadata) = lab.project(place)?.metadata() else {
        return Ok(());
    };
    for name in roles.read_by.keys() {
        let is_a_package = metadata
            .packages
            .iter()
            .any(|package| *package.name == *name);
        ensure!(
            is_a_package,
            "`{name}`, under [changed.read-by] in {}, is not a package of the workspace; correct its name",
            config::FILE
        );
    }
    Ok(())
}

/// Adds the run to the record. `tree` is git's digest of the files that were tested, if that is
/// known.
pub fn save(
    session: &Session<'_>,
    lab: &mut Lab<'_>,
    observation: &Observation,
    select: &Selection,
    tree: Option<&str>,
) {
    let (Some(store), Some(book)) = (&session.store, &mut lab.book) else {
        return;
    };
    if !session.recorder.is_storing() {
        return;
    }
    if observation.rounds.is_some() {
        book.withdraw_failed(&observation.suites);
    }
    let args = &session.project.args;
    let saved = store.update_passes(book.digests.take(), |passes| {
        book.add_news_to(passes);
        if let Some(tree) = tree {
            passes.add_outcomes(outcomes(tree, args, observation, select));
        }
    });
    if let Err(error) = saved {
        let problem = error.context("--changed will not know of this run");
        session.recorder.warn(problem);
    }
}

/// A digest of the options that decide how a test is built and run.
pub fn configuration(args: &CargoArgs) -> String {
    digest([args.configuration().command_line()], 8)
}

/// Which tests of each suite this run has shown to pass on `tree`.
fn outcomes(
    tree: &str,
    args: &CargoArgs,
    observation: &Observation,
    select: &Selection,
) -> TreeOutcomes {
    let has_no_filter =
        *select == Selection::All && args.reaches_the_tests_of(&CargoArgs::default());
    let mut outcomes = TreeOutcomes::new(tree.to_owned(), configuration(args));
    for run in &observation.suites {
        let has_ended = matches!(run.state, SuiteState::Complete | SuiteState::Skipped);
        // After a failure that belongs to no test, any test may be without a result.
        let has_every_result = has_ended && run.failures().all(|failure| failure.test.is_some());
        if has_no_filter && has_every_result {
            outcomes.set(
                &run.suite,
                Outcome::all_but(run.failures().map(Failure::id)),
            );
        } else if (1..=MAX_LISTED).contains(&run.passed().count()) {
            outcomes.set(&run.suite, Outcome::only(run.passed().map(|(id, _)| id)));
        }
    }
    outcomes
}
