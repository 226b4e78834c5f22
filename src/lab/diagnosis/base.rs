//! What a run at the base is worth: whether it shows the same failure, and could have passed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Subject;
use super::versions::Versions;
use crate::diagnose::FailedIn;
use crate::git::Tree;
use crate::lab::compare::seen;
use crate::lab::{Lab, Leaks, Place, Scenario, Slot};
use crate::model::{Edits, ErrorKind, Failure, Files, Location, Match, Observation, Seen};
use crate::runner::{Output, Selection};
use crate::source::{Statements, last_statement};

/// How often a flaky test is run, to see where it fails.
const TRIES_OF_A_FLAKE: u32 = 30;

pub fn failure_in<'a>(known: &Failure, observation: &'a Observation) -> Option<&'a Failure> {
    observation.suite(&known.suite)?.failure(&known.id())
}

/// One `unwrap` reads like the next, so at the base it must be the same one too.
pub fn seen_at_base(subject: &Subject<'_>, observation: &Observation, versions: &Versions) -> Seen {
    let known = &subject.case.failure;
    let name_in = |tree: &Tree, site: Option<&Location>| {
        Statements::read(&tree.text(&versions.workspace.join(&site?.file))?)?.name_at(site?)
    };
    let is_elsewhere = failure_in(known, observation).is_some_and(|failure| {
        let place = failure.error.location.as_ref();
        (place.zip(subject.lines_at_base.as_ref())).is_some_and(|(it, lines)| {
            !lines.contains(&it.line)
                || name_in(&versions.at_base, place) != name_in(&versions.working, known.site())
        }) || place_in_doctest(known) != place_in_doctest(failure)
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

/// Notes what the base's build took from today's files, and what its copy lacked.
pub fn note_sources(
    lab: &mut Lab<'_>,
    base: &Tree,
    members: &mut [&mut Subject<'_>],
) -> Result<()> {
    let place = Place::sandbox(Slot::Base, base);
    let shortfall = lab.shortfall(place);
    let server = Leaks::doubt(&lab.home.project.workspace.target_dir);
    let found = lab.unversioned(place, base)?;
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
        change.not_isolated.extend(shortfall.clone());
        change.not_isolated.extend(server.clone());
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
    let workspace = &versions.workspace;
    let now = members
        .iter()
        .map(|it| (&it.case.failure, it.facts.failed_in));
    let working = marked(&versions.working, workspace, now);
    let then = members
        .iter()
        .filter_map(|it| Some((it.failure_at_base.as_ref()?, it.facts.failed_in)));
    let at_base = marked(&versions.at_base, workspace, then);
    let mut compare = |subject: &Subject<'_>| {
        let known = &subject.case.failure;
        let mut reached = Vec::new();
        for (slot, tree) in [(Slot::Work, &working), (Slot::Base, &at_base)] {
            let scenario = Scenario {
                place: Place::sandbox(slot, tree),
                targets: Scenario::narrowed_to([known].into_iter()).0,
                select: Selection::Only([known.id()].into()),
                output: Output::Transcribed,
                ..Scenario::default()
            };
            let mut observation = lab.run(&scenario)?;
            for _ in 1..TRIES_OF_A_FLAKE {
                if subject.facts.is_flaky() && seen(known, &observation).passed() {
                    observation = lab.run(&scenario)?;
                }
            }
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
    members.iter().map(|it| compare(it)).collect()
}

/// Marks the statements of each test that failed, and of the helper in which it did.
fn marked<'a>(
    tree: &Tree,
    workspace: &Path,
    failures: impl Iterator<Item = (&'a Failure, FailedIn)>,
) -> Tree {
    let mut by_file: BTreeMap<PathBuf, [Vec<u32>; 2]> = BTreeMap::new();
    for (failure, failed_in) in failures {
        let helper = failure.site().filter(|_| failed_in == FailedIn::Test);
        for (role, place) in [failure.definition.as_ref(), helper]
            .into_iter()
            .enumerate()
        {
            if let Some(place) = place {
                by_file.entry(workspace.join(&place.file)).or_default()[role].push(place.line);
            }
        }
    }
    let edits = by_file.into_iter().filter_map(|(file, [tests, helpers])| {
        let text = Statements::read(&tree.text(&file)?)?.marked(&tests, &helpers);
        Some((file, Some(text.into_bytes())))
    });
    tree.edited(&Edits::from_iter(edits))
}
