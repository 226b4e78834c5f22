//! Looks into the first bad version for the lines, and says no more than its trials have shown.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use super::bench::Places;
use super::bisect::{Bracket, ancestry};
use super::describe;
use super::history::History;
use super::lines::{self, Interval, Lines, Searched};
use super::outcome::{Found, Origin, Outcome};
use super::today;
use super::trials::Trials;
use super::verdict::Verdict;
use super::visit::{Visit, Visitor};
use crate::model::{Proof, Snapshot, short_id};
use crate::source::hunks::Hunk;

const PASSES_BEFORE: &str = "the test passes just before it";

pub struct Explained<T> {
    pub found: Found<T>,
    /// Whether the test was seen to pass before the suspects.
    pub passes_before: bool,
    /// Whether it fails there in another way than today.
    pub fails_otherwise: bool,
    /// Whether the answer was seen to be true of the working tree.
    pub holds_today: bool,
    /// The hunks that are guilty or suspected, in the first bad version.
    pub hunks: Vec<Hunk>,
    /// That version's, with the test in them.
    pub files: T,
}

/// A version before the fault, from which the hunks are counted.
struct Start<T> {
    visit: Visit<T>,
    /// The commit, if it is the parent of the only suspect.
    parent: Option<String>,
    /// The versions after it, up to the first bad one.
    suspects: Vec<usize>,
}

pub fn explain<T: Snapshot>(
    trials: &mut Trials<'_, T>,
    visitor: &Visitor,
    history: &History<'_, T>,
    bracket: &Bracket,
    compiled: &BTreeSet<PathBuf>,
) -> Result<Explained<T>> {
    let (version, own_files) = (bracket.bad, history.files(bracket.bad)?);
    let what = history.describe(version);
    let bad = visitor.visit(trials, &own_files, &what);
    let start = start(trials, visitor, history, bracket)?;
    let mut explained = Explained {
        found: Outcome::default().into(),
        passes_before: start.visit.verdict == Verdict::Passed,
        fails_otherwise: bad.verdict == Verdict::Different,
        holds_today: false,
        hunks: Vec::new(),
        files: bad.files.clone(),
    };
    // Behind the base, the lines of a feature that never worked would take many builds for little.
    let is_in_the_change = history.floor.commit == history.versions.base.commit;
    if !explained.passes_before && !is_in_the_change {
        explained.found = Outcome::never_passed(history, version, &start.visit.verdict).into();
        return Ok(explained);
    }

    let places = bad
        .places
        .clone()
        .unwrap_or_else(|| Places::of(trials.test.failure));
    let interval = Interval {
        good: &start.visit.files,
        bad: &bad.files,
        spares_tests: start.visit.is_carried || start.visit.verdict == Verdict::Absent,
        places: &places,
        fails_otherwise: explained.fails_otherwise,
    };
    let Searched {
        lines,
        called,
        edits_tests,
    } = lines::search(trials, &interval, compiled);
    let mut origin = match &start.parent {
        Some(parent) if explained.passes_before => Origin::Shown {
            version,
            parent: parent.clone(),
        },
        _ => Origin::Among(start.suspects.clone()),
    };

    let (hunks, finding) = match lines {
        Lines::Found(blames) => {
            let (blame, today) = today::check(trials, &bad.files, blames);
            if matches!(origin, Origin::Among(_)) {
                let must_stop = || trials.bench.must_stop();
                let editors =
                    history.editors(&blame.hunks, &bad.files, &start.suspects, &must_stop)?;
                let editors: BTreeSet<usize> = editors.into_iter().flatten().collect();
                origin = Origin::Among(editors.into_iter().collect());
            }
            explained.holds_today = today
                .as_ref()
                .is_some_and(|today| today.proof != Proof::UndoingInCommit);
            explained.found = Found::lines(history, origin, &blame, today);
            explained.hunks = blame.hunks;
            return Ok(explained);
        }
        Lines::Among(hunks) => {
            let finding = format!("the fault is among {}", describe::among(&hunks));
            (hunks, finding)
        }
        Lines::Nothing(hunks) if trials.bench.must_stop() => (hunks, PASSES_BEFORE.to_owned()),
        Lines::Nothing(hunks) => (
            hunks,
            format!("{PASSES_BEFORE}, but no small part of it could be undone to show the fault"),
        ),
    };
    let finding = finding + &describe::called(&called);
    explained.hunks = hunks;
    // A carried test is compared with itself: the commit's own may have neighbours that upset it.
    if start.visit.is_carried && !bad.is_carried && explained.passes_before {
        let carried = visitor.visit_carrying(trials, &own_files, &what).verdict;
        if !matches!(carried, Verdict::Same | Verdict::Different) {
            let detail = "it was not seen to fail without the other tests of its suite".to_owned();
            explained.passes_before = false;
            explained.found = Outcome::evidence(detail).into();
            return Ok(explained);
        }
    }
    let is_the_product = start.visit.is_carried || !edits_tests;
    explained.found = match origin {
        Origin::Shown { parent, .. } => {
            let outcome = Outcome::commit(history, version, finding, is_the_product);
            explained.found = Found::with_commit(outcome, parent);
            return Ok(explained);
        }
        Origin::Among(suspects) if explained.passes_before => Outcome::range(history, &suspects),
        Origin::Among(_) => Outcome::never_passed(history, version, &start.visit.verdict),
    }
    .into();
    Ok(explained)
}

/// The version just before the suspects. If the test fails there too, that is on a branch from before
/// the floor, and the floor is taken.
fn start<T: Snapshot>(
    trials: &mut Trials<'_, T>,
    visitor: &Visitor,
    history: &History<'_, T>,
    bracket: &Bracket,
) -> Result<Start<T>> {
    let floor = &history.floor;
    let oldest = bracket.suspects.first().copied().unwrap_or(bracket.bad);
    if let Some(parent) = history.parent_ids(oldest).first() {
        // The base may have edits that were never committed.
        let files = if *parent == floor.commit {
            floor.files.clone()
        } else {
            history.files_of(parent)?
        };
        let visit = visitor.visit(trials, &files, &format!("commit {}", short_id(parent)));
        if visit.verdict != Verdict::Same {
            return Ok(Start {
                visit,
                parent: (bracket.suspects.len() == 1).then(|| parent.clone()),
                suspects: bracket.suspects.clone(),
            });
        }
    }
    Ok(Start {
        visit: visitor.visit(trials, &floor.files, &floor.name),
        parent: None,
        suspects: ancestry(&history.parents, bracket.bad)
            .into_iter()
            .collect(),
    })
}
