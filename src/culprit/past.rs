//! Looks behind the base for a commit at which the test passes.

use std::collections::BTreeSet;

use anyhow::Result;

use super::history::{Floor, History};
use super::trials::Trials;
use super::verdict::Verdict;
use super::visit::Visitor;
use crate::model::{Commit, Snapshot, short_id};

/// Without tags, each leap is this many times as long as the last.
const STRIDE: usize = 8;
/// So many landmarks in a row that do not build end the way back. Older ones are no likelier to.
const MAX_THAT_DO_NOT_BUILD: usize = 2;

/// How the way back ended.
pub enum Past<T> {
    /// The fault may have come after this version.
    Floor {
        floor: Floor<T>,
        /// What the test did there.
        verdict: Verdict,
        /// The oldest commit after it at which the test was seen to fail as it does today.
        oldest_failure: String,
    },
    /// It fails as it does today wherever it was tried, even at this commit, the oldest that there is.
    NoPass(Commit),
    /// The time ran out. It was seen to fail as far back as this commit.
    Stopped(Commit),
}

/// The test is known to fail at the history's floor.
pub fn go_back<T: Snapshot>(
    trials: &mut Trials<'_, T>,
    visitor: &Visitor,
    history: &History<'_, T>,
) -> Result<Option<Past<T>>> {
    let line = history.repository.line_from(&history.floor.commit)?;
    let Some(mut oldest_failure) = line.first() else {
        return Ok(None);
    };
    // The newest version, behind the oldest failure, that shows something else than a pass.
    let mut fallback: Option<(Floor<T>, Verdict)> = None;
    let mut not_built = 0;
    let landmarks = landmarks(&line);
    for commit in &landmarks {
        let Some((floor, verdict)) = visit(trials, visitor, history, commit) else {
            continue;
        };
        match verdict {
            Verdict::Stopped => return Ok(Some(Past::Stopped(oldest_failure.clone()))),
            Verdict::Same => (oldest_failure, fallback, not_built) = (*commit, None, 0),
            Verdict::Passed => {
                fallback = Some((floor, verdict));
                break;
            }
            _ => {
                not_built += usize::from(matches!(verdict, Verdict::NoBuild(_) | Verdict::Absent));
                fallback.get_or_insert((floor, verdict));
                if not_built >= MAX_THAT_DO_NOT_BUILD {
                    break;
                }
            }
        }
    }
    if let Some((floor, verdict)) = fallback {
        return Ok(Some(Past::Floor {
            floor,
            verdict,
            oldest_failure: oldest_failure.id.clone(),
        }));
    }

    // A bug as old as the history may have been mended for a while, and have come back.
    for commit in gaps(&line) {
        if landmarks.iter().all(|landmark| landmark.id != commit.id)
            && let Some((floor, Verdict::Passed)) = visit(trials, visitor, history, commit)
        {
            return Ok(Some(Past::Floor {
                floor,
                verdict: Verdict::Passed,
                oldest_failure: history.floor.commit.clone(),
            }));
        }
    }
    Ok(Some(Past::NoPass(oldest_failure.clone())))
}

/// `None` if the commit's files cannot be read.
fn visit<T: Snapshot>(
    trials: &mut Trials<'_, T>,
    visitor: &Visitor,
    history: &History<'_, T>,
    commit: &Commit,
) -> Option<(Floor<T>, Verdict)> {
    let name = match &commit.tag {
        Some(tag) => tag.clone(),
        None => format!("commit {}", short_id(&commit.id)),
    };
    let files = history.files_of(&commit.id).ok()?;
    let verdict = visitor.visit(trials, &files, &name).verdict;
    let commit = commit.id.clone();
    Some((
        Floor {
            commit,
            name,
            files,
        },
        verdict,
    ))
}

/// Some commits that the landmarks leap over: two recent ones, and the one in the middle of the history.
fn gaps(line: &[Commit]) -> Vec<&Commit> {
    let places = BTreeSet::from([2, 4, line.len() / 2]);
    let behind_the_base = places.into_iter().filter(|&place| place > 0);
    behind_the_base
        .filter_map(|place| line.get(place))
        .collect()
}

/// The commits to try, newest first: the 1st, 2nd, 4th and 8th tag and so on, since most regressions
/// are recent; then ever longer leaps; and last the oldest. `line` starts with the base.
fn landmarks(line: &[Commit]) -> Vec<&Commit> {
    let mut places: Vec<usize> = Vec::new();
    let tagged = (1..line.len()).filter(|&place| line[place].tag.is_some());
    for (rank, place) in (1_usize..).zip(tagged) {
        if rank.is_power_of_two() {
            places.push(place);
        }
    }
    let oldest = line.len().saturating_sub(1);
    let mut last = places.last().copied().unwrap_or_default();
    while last < oldest {
        last = oldest.min(last.max(1).saturating_mul(STRIDE));
        places.push(last);
    }
    places.into_iter().map(|place| &line[place]).collect()
}
