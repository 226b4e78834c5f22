//! Checks the hunks that a search has found against the working tree, and against the other tests.

use super::bench::Trial;
use super::blame::{Blame, Blames, MAX_LINES, length};
use super::trials::Trials;
use super::verdict::Verdict;
use crate::model::{Proof, Snapshot};
use crate::source::Change;
use crate::source::hunks::{Hunk, undo};

const WITHOUT_THEM: &str = "the working tree without those lines";

/// The hunks to blame, as the `bad` version has them, and as the working tree does if they are still there.
pub fn check<T: Snapshot>(
    trials: &mut Trials<'_, T>,
    bad: &T,
    blames: Blames,
) -> (Blame, Option<Blame>) {
    let fewest = blames.fewest;
    let today = in_the_working_tree(trials, bad, &fewest);
    let broken = |today: &Option<Blame>| Some(today.as_ref()?.breaks.as_ref()?.len());
    if let (Some(by_the_fewest @ 1..), Some(hunks)) = (broken(&today), blames.whole_items) {
        let whole = Blame {
            hunks,
            ..fewest.clone()
        };
        let whole_today = in_the_working_tree(trials, bad, &whole);
        if broken(&whole_today).is_some_and(|by_the_whole| by_the_whole < by_the_fewest) {
            return (whole, whole_today);
        }
    }
    (fewest, today)
}

/// The files without these hunks of theirs.
pub fn without<T: Snapshot>(files: &T, hunks: &[Hunk]) -> T {
    let hunks: Vec<&Hunk> = hunks.iter().collect();
    files.edited(&undo(files, &hunks))
}

/// Whether the test passes in the working tree without these hunks of the `bad` version, which later
/// commits have left as they were.
pub fn is_mended_without<T: Snapshot>(
    trials: &mut Trials<'_, T>,
    bad: &T,
    hunks: &[&Hunk],
) -> bool {
    let working = &trials.versions.working;
    let since = Change::between(bad, working, &bad.changed_paths(working));
    let followed: Option<Vec<Hunk>> = hunks.iter().map(|hunk| since.follow(hunk)).collect();
    match followed {
        Some(followed) if hunks.iter().all(|hunk| since.keeps(hunk)) => {
            trials.passes(&without(working, &followed), WITHOUT_THEM)
        }
        _ => false,
    }
}

/// `None` if the hunks are not there to be shown.
fn in_the_working_tree<T: Snapshot>(
    trials: &mut Trials<'_, T>,
    bad: &T,
    blame: &Blame,
) -> Option<Blame> {
    let working = &trials.versions.working;
    let since = Change::between(bad, working, &bad.changed_paths(working));
    let mut hunks = Vec::new();
    for hunk in &blame.hunks {
        hunks.push(since.follow(hunk)?);
    }
    let mended = without(working, &hunks);
    let are_kept = blame.hunks.iter().all(|hunk| since.keeps(hunk));
    let is_short = length(working, &hunks.iter().collect::<Vec<_>>()) <= MAX_LINES;

    let is_shown = blame.proof == Proof::Applying && are_kept;
    let mut verdict = Verdict::Undecided;
    if is_short && !is_shown {
        verdict = trials.verdict_now(&mended, WITHOUT_THEM);
    }
    let mut breaks = None;
    let proof = if is_shown {
        Proof::Applying
    } else if verdict == Verdict::Passed {
        let what = "the other tests without those lines";
        breaks = trials.broken_by(&Trial::of(&mended), Some(working), what);
        Proof::Undoing
    } else if are_kept {
        Proof::UndoingInCommit
    } else {
        return None;
    };
    let called = blame.called.iter().filter_map(|hunk| since.follow(hunk));
    Some(Blame {
        hunks,
        called: called.collect(),
        proof,
        is_edited_since: !are_kept,
        breaks,
        still_fails_today: verdict.fails(),
    })
}
