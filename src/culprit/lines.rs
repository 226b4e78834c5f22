//! Searches the change from a good version to a bad one, and finds its answer in the working tree.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::blame::Blame;
use super::compiler::implicated;
use super::sift::{Answer, Question, sift};
use super::suspects::Clues;
use super::trials::{Decisive, Trials};
use super::verdict::{Set, Verdict};
use crate::diagnose::{self, NEW_TESTS_ON_OLD_CODE};
use crate::model::{Failure, Files, Line, Proof, Snapshot};
use crate::parse::FailureText;
use crate::source::hunks::{Hunk, undo};
use crate::source::{Change, statement_lines};
use crate::text::count;

/// More lines than this are a rewrite, and would show nobody where to look.
const MAX_LINES: usize = 60;

/// Two versions, of which the test fails only in the second.
pub struct Interval<'a, T> {
    pub good: &'a T,
    pub bad: &'a T,
    /// Whether only the product is searched.
    pub spares_tests: bool,
    /// As the bad version shows it.
    pub failure: &'a Failure,
}

pub enum Lines {
    Found(Blame),
    /// The fault is in these, which could not be told apart or are too long to show.
    Among(Vec<Hunk>),
    /// Only the product's hunks were searched, in vain. Its fault may be older than the interval.
    NotInTheProduct,
    /// All the hunks were searched in vain.
    Nothing,
}

/// `compiled` has the files that the run's build read.
pub fn search<T: Snapshot>(
    trials: &mut Trials<'_, T>,
    interval: &Interval<'_, T>,
    compiled: &BTreeSet<PathBuf>,
) -> Lines {
    let Interval {
        good, bad, failure, ..
    } = *interval;
    let (versions, facts) = (trials.versions, trials.test.facts);
    let workspace = &versions.workspace;
    let change = Change::between(good, bad, &good.changed_paths(bad));
    let hunks = change.hunks();

    // An edited test that passes on the old code has only brought a fault to light.
    let are_tests_cleared = interval.spares_tests
        || facts.passes_in(&NEW_TESTS_ON_OLD_CODE)
        || is_new_check(&change, failure, workspace);
    let is_whole_change = *good == versions.at_base && *bad == versions.working;
    let question = Question {
        suspects: &clues(&change, failure, workspace, compiled).suspects(&hunks),
        are_tests_cleared,
        is_product_cleared: is_whole_change && diagnose::is_product_cleared(facts),
    };
    let mut try_without = |set: &Set, decisive: Decisive| {
        let undone = pick(&hunks, set);
        let what = format!("without {} of {}", set.len(), count(hunks.len(), "hunk"));
        let tried = trials.run(&bad.edited(&undo(bad, &undone)), &what, decisive);
        match tried.verdict {
            Verdict::NoBuild(_) => {
                Verdict::NoBuild(implicated(&tried.build_errors, workspace, &hunks, &undone))
            }
            verdict => verdict,
        }
    };

    let owned = |set: &Set| pick(&hunks, set).into_iter().cloned().collect();
    match sift(&question, &mut try_without) {
        Answer::Found(set, proof) if length(bad, &pick(&hunks, &set)) <= MAX_LINES => {
            Lines::Found(Blame {
                hunks: owned(&set),
                called: new_code_called(&pick(&hunks, &set), &change, &versions.at_base, bad),
                proof,
                is_edited_since: false,
            })
        }
        Answer::Found(set, _) | Answer::Among(set) => Lines::Among(owned(&set)),
        Answer::Nothing if are_tests_cleared => Lines::NotInTheProduct,
        Answer::Nothing => Lines::Nothing,
    }
}

/// The same hunks in the working tree, or `None` if they are not there to be shown.
pub fn carry_to_working_tree<T: Snapshot>(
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
    let undone: Vec<&Hunk> = hunks.iter().collect();
    let mended = working.edited(&undo(working, &undone));
    let are_kept = blame.hunks.iter().all(|hunk| since.keeps(hunk));

    let proof = if blame.proof == Proof::Applying && are_kept {
        Proof::Applying
    } else if length(working, &undone) <= MAX_LINES
        && trials.passes(&mended, "the working tree without those lines")
    {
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
    })
}

fn pick<'a>(hunks: &'a [Hunk], set: &Set) -> Vec<&'a Hunk> {
    set.iter().map(|&index| &hunks[index]).collect()
}

/// For a test's hunks that is all that came since the base: a test may have been pointed at code that
/// an earlier commit added, and that never worked.
fn new_code_called<T: Snapshot>(
    hunks: &[&Hunk],
    change: &Change<'_>,
    base: &T,
    bad: &T,
) -> Vec<Hunk> {
    if hunks.iter().any(|hunk| hunk.is_test) {
        Change::between(base, bad, &base.changed_paths(bad)).new_code_used_by(hunks)
    } else {
        change.new_code_used_by(hunks)
    }
}

fn is_new_check(change: &Change<'_>, failure: &Failure, workspace: &Path) -> bool {
    let definition = Line::of(failure.definition.as_ref(), workspace);
    let site = Line::of(failure.site(), workspace);
    change.is_new_check(
        definition.as_ref().map(Line::parts),
        site.as_ref().map(Line::parts),
    )
}

fn clues<'a>(
    change: &Change<'_>,
    failure: &Failure,
    workspace: &Path,
    compiled: &'a BTreeSet<PathBuf>,
) -> Clues<'a> {
    let definition = Line::of(failure.definition.as_ref(), workspace);
    let site = Line::of(failure.site(), workspace);
    let mut clues = Clues {
        places: site.iter().cloned().collect(),
        check: None,
        distances: Default::default(),
        compiled,
    };
    for frame in FailureText::read(&failure.error.message, &failure.output, None).frames {
        clues
            .places
            .extend(Line::of(frame.location.as_ref(), workspace));
    }
    let (_, bad) = change.files();
    if let Some(site) = &site
        && change.is_test_code(&site.file, site.number) == Some(true)
        && let Some(text) = bad.text(&site.file)
        && let Some(lines) = statement_lines(&text, site.number)
    {
        clues.check = Some((site.file.clone(), lines));
    }
    if let Some(test) = definition.or(site) {
        clues.distances = change.distances(compiled.iter(), test.parts());
    }
    clues
}

/// How many lines they add and remove.
fn length(files: &dyn Files, hunks: &[&Hunk]) -> usize {
    let mut lines = 0;
    for hunk in hunks {
        for span in hunk.spans(files) {
            lines += span.count();
        }
        for splice in hunk.splices() {
            lines += splice.old.len();
        }
    }
    lines
}
