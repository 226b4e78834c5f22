//! What a run at the base is worth: whether it shows the same failure, and could have passed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Subject;
use super::versions::Versions;
use crate::git::Tree;
use crate::lab::compare::seen;
use crate::lab::{Lab, Place, Scenario, Slot};
use crate::model::{Edits, ErrorKind, Failure, Files, Location, Match, Observation, Seen};
use crate::runner::{Output, Selection};
use crate::source::{Statements, last_statement};

pub fn failure_in<'a>(known: &Failure, observation: &'a Observation) -> Option<&'a Failure> {
    observation.suite(&known.suite)?.failure(&known.id())
}

/// One `unwrap` reads like the next, so at the base the line must be the same one too.
pub fn seen_at_base(subject: &Subject<'_>, observation: &Observation) -> Seen {
    let known = &subject.case.failure;
    let is_elsewhere = failure_in(known, observation).is_some_and(|failure| {
        let place = failure.error.location.as_ref();
        (place.zip(subject.lines_at_base.as_ref()))
            .is_some_and(|(it, lines)| !lines.contains(&it.line))
            || place_in_doctest(known) != place_in_doctest(failure)
    });
    match seen(known, observation) {
        Seen::Failed(_) if is_elsewhere => Seen::Failed(Match::Different),
        seen => seen,
    }
}

/// `LINE:COLUMN` in the program that rustdoc wrote. Where that holds all the doctests, an edit to
/// another moves it, so it counts only for an error that does not quote its assertion.
fn place_in_doctest(failure: &Failure) -> Option<Vec<&str>> {
    let (_, rest) = failure.output.rsplit_once(" panicked at ")?;
    let place = rest.lines().next()?.trim_end_matches(':');
    let is_steady = !place.contains("doctest_bundle_") || failure.error.kind == ErrorKind::Raised;
    (failure.is_doctest() && is_steady).then(|| place.rsplit(':').take(2).collect())
}

/// Notes what the base's build took from today's files.
pub fn note_sources(
    lab: &mut Lab<'_>,
    base: &Tree,
    members: &mut [&mut Subject<'_>],
) -> Result<()> {
    let found = lab.unversioned(Place::sandbox(Slot::Base, base), base)?;
    let is_rust = |path: &&PathBuf| path.extension().is_some_and(|it| it == "rs");
    let reached = (found.of_the_working_tree.first()).map(|path| {
        format!(
            "an absolute path leads its build to today's {}",
            path.display()
        )
    });
    for subject in members {
        let change = &mut subject.facts.change;
        change.not_isolated.extend(reached.clone());
        change.ignored_source =
            (found.ignored.iter().find(is_rust)).map(|it| it.display().to_string());
    }
    Ok(())
}

/// Runs each test in both versions with its statements marked, and compares how far it gets. A
/// returned error has no place, and the place of a panic in a helper or a loop does not tell.
pub fn compare_statements(
    lab: &mut Lab<'_>,
    versions: &Versions,
    members: &[&mut Subject<'_>],
) -> Result<Vec<Seen>> {
    let workspace = lab.repo()?.workspace();
    let now = members.iter().flat_map(|it| &it.case.failure.definition);
    let working = marked(&versions.working, workspace, now);
    let then = members.iter().flat_map(|it| &it.definition_at_base);
    let at_base = marked(&versions.at_base, workspace, then);
    let mut compare = |known: &Failure| {
        let mut reached = Vec::new();
        for (slot, tree) in [(Slot::Work, &working), (Slot::Base, &at_base)] {
            let observation = lab.run(&Scenario {
                place: Place::sandbox(slot, tree),
                targets: Scenario::narrowed_to([known].into_iter()).0,
                select: Selection::Only([known.id()].into()),
                output: Output::Transcribed,
                ..Scenario::default()
            })?;
            let last = failure_in(known, &observation).and_then(|it| last_statement(&it.output));
            match (seen(known, &observation), last) {
                (Seen::Failed(Match::Same), Some(last)) => reached.push(last),
                (no_result @ Seen::NoResult(_), _) => return Ok(no_result),
                _ => {
                    return Ok(Seen::NoResult(
                        "alone, it does not fail in the same way".into(),
                    ));
                }
            }
        }
        let is_the_same = reached.first() == reached.last();
        Ok(Seen::Failed(if is_the_same {
            Match::Same
        } else {
            Match::Different
        }))
    };
    members.iter().map(|it| compare(&it.case.failure)).collect()
}

fn marked<'a>(tree: &Tree, workspace: &Path, tests: impl Iterator<Item = &'a Location>) -> Tree {
    let mut by_file: BTreeMap<PathBuf, Vec<u32>> = BTreeMap::new();
    for test in tests {
        by_file
            .entry(workspace.join(&test.file))
            .or_default()
            .push(test.line);
    }
    let edits = by_file.into_iter().filter_map(|(file, lines)| {
        let text = Statements::read(&tree.text(&file)?)?.marked(lines.into_iter());
        Some((file, Some(text.into_bytes())))
    });
    tree.edited(&Edits::from_iter(edits))
}
