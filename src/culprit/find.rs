//! The search for one test's culprit: first the commit, and then the lines.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use super::bisect::{Bracket, ancestry, bisect};
use super::blame::Blame;
use super::describe;
use super::history::History;
use super::lines::{self, Interval, Lines};
use super::outcome::{Found, Outcome};
use super::trials::{Decisive, Trials};
use super::verdict::Verdict;
use crate::diagnose;
use crate::model::{Snapshot, short_id};

/// A version before the fault, from which the hunks are counted.
struct Start<T> {
    files: T,
    name: String,
    /// The versions after it, up to the first bad one.
    versions: Vec<usize>,
    /// The first bad version, if this is the one just before it.
    sole_suspect: Option<usize>,
}

pub fn find<T: Snapshot>(
    trials: &mut Trials<'_, T>,
    history: &History<'_, T>,
    compiled: &BTreeSet<PathBuf>,
) -> Result<Found<T>> {
    let bracket = first_bad_version(trials, history);
    let bad = history.files(bracket.bad)?;
    // The diagnosis has repeated the working tree's failure already.
    let decisive = if bad == history.versions.working {
        Decisive::Pass
    } else {
        Decisive::PassOrFailure
    };
    let failure_there = trials.run(&bad, "the first bad commit", decisive).failure;
    let failure = failure_there.as_ref().unwrap_or(trials.test.failure);

    // An honest edit to a test may have brought an older fault of the product to light. So an answer
    // in the tests is held back, while the product is searched from an older start.
    let mut in_the_tests: Option<Found<T>> = None;
    let mut has_blamed_tests = false;
    for start in starts(history, &bracket)? {
        let before = trials
            .run(&start.files, &start.name, Decisive::Pass)
            .verdict;
        // A parent that the bisection took for good need not be: it may be older than the base.
        if before == Verdict::Same {
            continue;
        }
        let interval = Interval {
            good: &start.files,
            bad: &bad,
            spares_tests: before == Verdict::Absent || has_blamed_tests,
            failure,
        };
        let (version, finding) = match (
            lines::search(trials, &interval, compiled),
            start.sole_suspect,
        ) {
            (Lines::Found(blame), _) => {
                let found = attribute(trials, history, &start, bracket.bad, &blame)?;
                has_blamed_tests = blame.hunks.iter().any(|hunk| hunk.is_test);
                if !has_blamed_tests || diagnose::is_product_cleared(trials.test.facts) {
                    return Ok(found);
                }
                in_the_tests = Some(found);
                continue;
            }
            // The product has a fault somewhere, so the tests are not to blame.
            (Lines::Among(_), _) if has_blamed_tests => {
                in_the_tests = None;
                continue;
            }
            (Lines::NotInTheProduct, _) => continue,
            (Lines::Among(hunks), Some(version)) => {
                let finding = format!("the fault is among {}", describe::among(&hunks));
                (version, finding)
            }
            (Lines::Nothing, Some(version)) if before == Verdict::Passed => {
                let finding = "the test passes just before it, but no small part of it was shown to be the fault";
                (version, finding.to_owned())
            }
            (Lines::Among(_) | Lines::Nothing, _) => break,
        };
        return Ok(Outcome::commit(history, version, finding).into());
    }
    Ok(in_the_tests.unwrap_or_else(|| Outcome::range(history, &bracket.suspects).into()))
}

fn first_bad_version<T: Snapshot>(trials: &mut Trials<'_, T>, history: &History<'_, T>) -> Bracket {
    let mut try_version = |version: usize| {
        // A submodule may lack the commit.
        let Ok(files) = history.files(version) else {
            return Verdict::Undecided;
        };
        let what = format!("commit {}", history.name(version));
        trials.run(&files, &what, Decisive::PassOrFailure).verdict
    };
    bisect(&history.parents, history.likely_good(), &mut try_version)
}

/// The version just before the suspects, and then the base.
fn starts<T: Snapshot>(history: &History<'_, T>, bracket: &Bracket) -> Result<Vec<Start<T>>> {
    let oldest = bracket.suspects.first().copied().unwrap_or(bracket.bad);
    let mut starts = Vec::new();
    if let Some(parent) = history.parent_ids(oldest).first() {
        starts.push(Start {
            files: history.files_of(parent)?,
            name: format!("commit {}", short_id(parent)),
            versions: bracket.suspects.clone(),
            sole_suspect: None,
        });
    }
    let base = &history.versions.at_base;
    if starts.iter().all(|start| start.files != *base) {
        let versions = ancestry(&history.parents, bracket.bad);
        starts.push(Start {
            files: base.clone(),
            name: history.versions.base.name.clone(),
            versions: versions.into_iter().collect(),
            sole_suspect: None,
        });
    }
    if let Some(nearest) = starts.first_mut()
        && nearest.versions.len() == 1
    {
        nearest.sole_suspect = Some(bracket.bad);
    }
    Ok(starts)
}

/// Finds which versions brought the blamed hunks, and where those are in the working tree.
fn attribute<T: Snapshot>(
    trials: &mut Trials<'_, T>,
    history: &History<'_, T>,
    start: &Start<T>,
    bad: usize,
    blame: &Blame,
) -> Result<Found<T>> {
    let editors = match start.sole_suspect {
        Some(version) => vec![vec![version]],
        None => {
            let must_stop = || trials.bench.must_stop();
            history.editors(&blame.hunks, bad, &start.versions, &must_stop)?
        }
    };
    let today = lines::carry_to_working_tree(trials, &history.files(bad)?, blame);
    Ok(Found::lines(history, &editors, blame, today))
}
