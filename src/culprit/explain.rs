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
use crate::source::Helpers;
use crate::source::hunks::Hunk;

const PASSES_BEFORE: &str = "the test passes just before it";

pub struct Explained<T> {
    pub found: Found<T>,
    /// Whether the test was seen to pass before the suspects.
    pub passes_before: bool,
    /// Whether it fails there in another way than today.
    pub fails_otherwise: bool,
    /// Whether the very lines that are blamed are still there, and still guilty. Then no later commit
    /// can have mended them.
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
    let version = bracket.bad;
    let bad = visitor.visit(trials, &history.files(version)?, &history.describe(version));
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
        spares_tests: start.visit.is_carried() || start.visit.verdict == Verdict::Absent,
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
            // Lines that are gone cannot be tried today, so the commit rests on its own two trials.
            if today.is_none()
                && explained.passes_before
                && let Some(detail) = doubt(trials, visitor, history, version, &start.visit, &bad)?
            {
                explained.passes_before = false;
                explained.found = Outcome::evidence(detail).into();
                return Ok(explained);
            }
            let proof = today.as_ref().map(|today| today.proof);
            if proof != Some(Proof::Undoing) {
                trials.confirm([&start.visit.files, &bad.files]);
            }
            explained.holds_today = today.as_ref().is_some_and(|today| {
                today.proof != Proof::UndoingInCommit && !today.is_edited_since
            });
            explained.found = Found::lines(history, trials.test, origin, &blame, today);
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
    if explained.passes_before {
        if let Some(detail) = doubt(trials, visitor, history, version, &start.visit, &bad)? {
            explained.passes_before = false;
            explained.found = Outcome::evidence(detail).into();
            return Ok(explained);
        }
        trials.confirm([&start.visit.files, &bad.files]);
    }
    let is_the_product = start.visit.is_carried() || !edits_tests;
    explained.found = match origin {
        Origin::Shown { parent, .. } => {
            let outcome = Outcome::commit(history, version, finding, is_the_product);
            explained.found = Found::with_commit(outcome, parent);
            explained.found.blames_tests =
                !is_the_product && visitor.differs_between(trials, &start.visit.files, &bad.files);
            return Ok(explained);
        }
        Origin::Among(suspects) if explained.passes_before => Outcome::range(history, &suspects),
        Origin::Among(_) => Outcome::never_passed(history, version, &start.visit.verdict),
    }
    .into();
    Ok(explained)
}

/// Why the pass `before` and the failure at `version` may be those of two different tests, if they may.
fn doubt<T: Snapshot>(
    trials: &mut Trials<'_, T>,
    visitor: &Visitor,
    history: &History<'_, T>,
    version: usize,
    before: &Visit<T>,
    bad: &Visit<T>,
) -> Result<Option<String>> {
    let Some(helpers) = before.helpers else {
        return Ok(None);
    };
    let with_other_helpers = format!(
        "it fails as far back as it can be built, at {}; it passes before that, but with other helpers",
        history.title(version)
    );
    let mut alike = bad.clone();
    if bad.helpers != Some(helpers) {
        let (files, what) = (history.files(version)?, history.describe(version));
        alike = visitor.visit_with(trials, &files, &what, helpers);
    }
    let fails = alike.verdict.fails();
    if helpers == Helpers::OfTheHost
        && (!fails || visitor.differs_between(trials, &before.files, &alike.files))
    {
        return Ok(Some(with_other_helpers));
    }
    if !fails {
        let detail = "it was not seen to fail without the other tests of its suite";
        return Ok(Some(detail.to_owned()));
    }
    Ok(None)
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
