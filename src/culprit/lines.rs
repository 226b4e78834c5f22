//! Searches the change from a good version to a bad one for the hunks that make the test fail.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::bench::Places;
use super::blame::{Blame, Blames, MAX_LINES, length};
use super::compiler::implicated;
use super::sift::{Answer, Question, sift};
use super::suspects::{Clues, Suspect};
use super::switched::{self, Leads};
use super::today;
use super::trials::{Decisive, Trials};
use super::verdict::{Set, Verdict};
use crate::diagnose::{self, NEW_TESTS_ON_OLD_CODE};
use crate::model::{Line, Snapshot};
use crate::source::hunks::{Hunk, undo};
use crate::source::{Change, statement_lines};
use crate::text::count;

/// When to give up on a rewrite, and answer with its commit and functions. A switchboard has tried the
/// easy undoings already.
const MAX_FAILED_BUILDS: usize = 12;
const MAX_FAILED_BUILDS_AFTER_SWITCHES: usize = 6;
/// Fewer hunks are tried directly, which takes no more builds than a switchboard would.
const FEWEST_TO_SWITCH: usize = 3;

/// Two versions, of which the test fails only in the second.
pub struct Interval<'a, T> {
    pub good: &'a T,
    pub bad: &'a T,
    /// Whether only the product is searched.
    pub spares_tests: bool,
    /// As the bad version shows it.
    pub places: &'a Places,
    /// Whether its failure there is another than today's.
    pub fails_otherwise: bool,
}

pub enum Lines {
    Found(Blames),
    /// The fault is in these, which could not be told apart or are too long to show.
    Among(Vec<Hunk>),
    /// No hunks were seen to mend the test. These are the ones that it calls, or else all of the product's.
    Nothing(Vec<Hunk>),
}

pub struct Searched {
    pub lines: Lines,
    /// The edited functions that the test is known to call.
    pub called: Vec<String>,
    /// Whether any of the hunks is in the tests.
    pub edits_tests: bool,
}

/// `compiled` has the files that the run's build read.
pub fn search<T: Snapshot>(
    trials: &mut Trials<'_, T>,
    interval: &Interval<'_, T>,
    compiled: &BTreeSet<PathBuf>,
) -> Searched {
    let Interval {
        good, bad, places, ..
    } = *interval;
    let (versions, facts) = (trials.versions, trials.test.facts);
    let workspace = &versions.workspace;
    let change = Change::between(good, bad, &good.changed_paths(bad));
    let hunks = change.hunks();

    // An edited test that passes on the old code has only brought a fault to light.
    let are_tests_cleared = interval.spares_tests
        || facts.passes_in(&NEW_TESTS_ON_OLD_CODE)
        || is_new_check(&change, places, workspace);
    let is_whole_change = *good == versions.at_base && *bad == versions.working;
    let is_product_cleared = is_whole_change && diagnose::is_product_cleared(facts);
    let mut suspects = clues(&change, places, workspace, compiled).suspects(&hunks);
    let mut product: Set = (0..hunks.len()).collect();
    product.retain(|&index| !hunks[index].is_test);
    let mut leads = Leads::default();
    let in_rust = product.iter().filter(|&&index| hunks[index].item.is_some());
    if !is_product_cleared && in_rust.count() >= FEWEST_TO_SWITCH {
        leads = switched::leads(trials, bad, &hunks, &product, &mut suspects);
    }
    let question = Question {
        suspects: &suspects,
        likely: &leads.likely,
        stubborn: &leads.stubborn,
        most_failed_builds: if leads.called.is_empty() {
            MAX_FAILED_BUILDS
        } else {
            MAX_FAILED_BUILDS_AFTER_SWITCHES
        },
        are_tests_cleared,
        is_product_cleared,
    };
    let mut try_without = |set: &Set, decisive: Decisive| {
        let undone = pick(&hunks, set);
        // A switch has shown it in this version. To show it in the working tree is worth more, and must be
        // done anyway.
        if leads.likely.contains(set) && today::is_mended_without(trials, bad, &undone) {
            return Verdict::Passed;
        }
        let what = format!("without {} of {}", set.len(), count(hunks.len(), "hunk"));
        let tried = trials.run(&bad.edited(&undo(bad, &undone)), &what, decisive);
        match tried.verdict {
            Verdict::NoBuild(_) => Verdict::NoBuild(implicated(
                &tried.sighting.build_errors,
                workspace,
                &hunks,
                &undone,
            )),
            // A failure that is unchanged clears the hunks, whichever it is.
            Verdict::Different if interval.fails_otherwise => Verdict::Same,
            Verdict::Different => Verdict::Undecided,
            verdict => verdict,
        }
    };

    let owned = |set: &Set| pick(&hunks, set).into_iter().cloned().collect();
    let (called, their_hunks): (Vec<String>, Vec<Set>) = leads.called.iter().cloned().unzip();
    let lines = match sift(&question, &mut try_without) {
        Answer::Found(set, proof) if length(bad, &pick(&hunks, &set)) <= MAX_LINES => {
            let called = new_code_called(&pick(&hunks, &set), &change, &versions.at_base, bad);
            Lines::Found(Blames {
                whole_items: whole_items(&set, &suspects).map(|whole| owned(&whole)),
                fewest: Blame {
                    hunks: owned(&set),
                    called,
                    proof,
                    is_edited_since: false,
                    breaks: None,
                    still_fails_today: false,
                },
            })
        }
        Answer::Found(set, _) | Answer::Among(set) => Lines::Among(owned(&set)),
        Answer::Nothing if called.is_empty() => Lines::Nothing(owned(&product)),
        Answer::Nothing => Lines::Nothing(owned(&their_hunks.concat())),
    };
    let edits_tests = product.len() < hunks.len();
    Searched {
        lines,
        called,
        edits_tests,
    }
}

/// All the hunks of the items that these are in, if that is more.
fn whole_items(set: &Set, suspects: &[Suspect]) -> Option<Set> {
    let is_beside = |other: usize| {
        set.iter()
            .any(|&hunk| suspects[hunk].item == suspects[other].item)
    };
    let whole: Set = (0..suspects.len())
        .filter(|&other| is_beside(other))
        .collect();
    (whole.len() > set.len()).then_some(whole)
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

fn is_new_check(change: &Change<'_>, places: &Places, workspace: &Path) -> bool {
    let definition = Line::of(places.definition.as_ref(), workspace);
    let site = Line::of(places.site.as_ref(), workspace);
    change.is_new_check(
        definition.as_ref().map(Line::parts),
        site.as_ref().map(Line::parts),
    )
}

fn clues<'a>(
    change: &Change<'_>,
    places: &Places,
    workspace: &Path,
    compiled: &'a BTreeSet<PathBuf>,
) -> Clues<'a> {
    let definition = Line::of(places.definition.as_ref(), workspace);
    let site = Line::of(places.site.as_ref(), workspace);
    let mut clues = Clues {
        places: site.iter().cloned().collect(),
        check: None,
        distances: Default::default(),
        compiled,
    };
    for frame in &places.frames {
        clues.places.extend(Line::of(Some(frame), workspace));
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
