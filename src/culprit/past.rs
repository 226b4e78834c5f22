//! Looks behind the base for a commit at which the test passes.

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
    /// It fails as it does today even at this commit, the oldest that there is.
    Beginning(Commit),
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
    for commit in landmarks(&line) {
        let name = commit
            .tag
            .clone()
            .unwrap_or(format!("commit {}", short_id(&commit.id)));
        let Ok(files) = history.files_of(&commit.id) else {
            continue;
        };
        let verdict = visitor.visit(trials, &files, &name).verdict;
        let floor = Floor {
            commit: commit.id.clone(),
            name,
            files,
        };
        match verdict {
            Verdict::Stopped => return Ok(Some(Past::Stopped(oldest_failure.clone()))),
            Verdict::Same => (oldest_failure, fallback, not_built) = (commit, None, 0),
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
    Ok(Some(match fallback {
        Some((floor, verdict)) => Past::Floor {
            floor,
            verdict,
            oldest_failure: oldest_failure.id.clone(),
        },
        None => Past::Beginning(oldest_failure.clone()),
    }))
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
