//! Searches the change from a good version to a bad one, and finds its answer in the working tree.

use std::path::PathBuf;

use super::Hunt;
use super::trials::Trials;
use crate::culprit::{Answer, Clues, Question, Set, Verdict, implicated, search};
use crate::diagnose;
use crate::git::Tree;
use crate::lab::diagnosis::Subject;
use crate::lab::diagnosis::versions::borrowed;
use crate::model::{Failure, Files, Location, Proof};
use crate::parse::FailureText;
use crate::source::hunks::{Hunk, undo};
use crate::source::{Change, statement_lines};
use crate::text::count;

/// More lines than this are a rewrite, and would show nobody where to look.
const MAX_LINES: usize = 60;

/// Two versions, and what the test does in each.
pub struct Step<'a> {
    pub good: &'a Tree,
    pub bad: &'a Tree,
    /// Whether only the product is searched.
    pub spares_tests: bool,
    /// As the bad version shows it.
    pub failure: &'a Failure,
}

pub enum Lines {
    Found(Guilt),
    /// The fault is in these, which could not be told apart or are too long to show.
    Among(Vec<Hunk>),
    /// With whether the tests were spared, in which case the fault may be older than this step.
    Nothing(bool),
}

pub struct Guilt {
    pub hunks: Vec<Hunk>,
    /// The new code that they call.
    pub called: Vec<Hunk>,
    pub proof: Proof,
    /// Whether later commits have edited the same lines.
    pub is_edited_since: bool,
}

impl Hunt<'_> {
    pub(super) fn search(
        &self,
        trials: &mut Trials<'_, '_>,
        subject: &Subject<'_>,
        step: &Step<'_>,
    ) -> Lines {
        let Step {
            good, bad, failure, ..
        } = *step;
        let change = Change::between(good, bad, &good.changed_paths(bad));
        let hunks = change.hunks();
        let [definition, site] =
            [failure.definition.as_ref(), failure.site()].map(|it| self.place(it));
        let is_whole_change = *good == self.versions.at_base && *bad == self.versions.working;
        // An edited test that passes on the old code has only brought a fault to light.
        let facts = &subject.facts;
        let are_tests_cleared = step.spares_tests
            || facts.passes_in(&facts.change.new_tests_on_old_code)
            || change.is_new_check(borrowed(&definition), borrowed(&site));
        let question = Question {
            suspects: &self.clues(&change, failure).suspects(&hunks),
            are_tests_cleared,
            is_product_cleared: is_whole_change && diagnose::is_product_cleared(&subject.facts),
        };
        let those = |set: &Set| Vec::from_iter(set.iter().map(|&it| &hunks[it]));
        let mut trial = |set: &Set, failure_is_proof| {
            let undone = those(set);
            let what = format!("without {} of {}", set.len(), count(hunks.len(), "hunk"));
            let tried = trials.run(
                subject,
                &bad.edited(&undo(bad, &undone)),
                &what,
                failure_is_proof,
            );
            match tried.verdict {
                Verdict::NoBuild(_) => Verdict::NoBuild(implicated(
                    &tried.errors,
                    &self.versions.workspace,
                    &hunks,
                    &undone,
                )),
                verdict => verdict,
            }
        };
        let owned = |set: &Set| those(set).into_iter().cloned().collect();
        match search(&question, &mut trial) {
            Answer::Found(set, proof) if length(bad, &those(&set)) <= MAX_LINES => {
                Lines::Found(Guilt {
                    called: self.new_code(&change, bad, &those(&set)),
                    hunks: owned(&set),
                    proof,
                    is_edited_since: false,
                })
            }
            Answer::Found(set, _) | Answer::Among(set) => Lines::Among(owned(&set)),
            Answer::Nothing => Lines::Nothing(are_tests_cleared),
        }
    }

    /// The same hunks in the working tree, or `None` if they are not there to be shown.
    pub(super) fn carry(
        &self,
        trials: &mut Trials<'_, '_>,
        subject: &Subject<'_>,
        bad: &Tree,
        guilt: &Guilt,
    ) -> Option<Guilt> {
        let working = &self.versions.working;
        let since = Change::between(bad, working, &bad.changed_paths(working));
        let hunks = Option::<Vec<_>>::from_iter(guilt.hunks.iter().map(|it| since.follow(it)))?;
        let undone = Vec::from_iter(&hunks);
        let mended = working.edited(&undo(working, &undone));
        let mut mends = || {
            trials
                .run(
                    subject,
                    &mended,
                    "the working tree without those lines",
                    false,
                )
                .verdict
                == Verdict::Passed
        };
        let are_kept = guilt.hunks.iter().all(|it| since.keeps(it));
        let proof = match guilt.proof {
            Proof::Applying if are_kept => Proof::Applying,
            _ if length(working, &undone) <= MAX_LINES && mends() => Proof::Undoing,
            _ if are_kept => Proof::UndoingInCommit,
            _ => return None,
        };
        let called = guilt
            .called
            .iter()
            .filter_map(|it| since.follow(it))
            .collect();
        Some(Guilt {
            hunks,
            called,
            proof,
            is_edited_since: !are_kept,
        })
    }

    /// A test may have been moved to code that an earlier commit added, and that never worked.
    fn new_code(&self, step: &Change<'_>, bad: &Tree, hunks: &[&Hunk]) -> Vec<Hunk> {
        let base = &self.versions.at_base;
        match hunks.iter().any(|it| it.is_test) {
            true => Change::between(base, bad, &base.changed_paths(bad)).new_code_used_by(hunks),
            false => step.new_code_used_by(hunks),
        }
    }

    fn clues(&self, change: &Change<'_>, failure: &Failure) -> Clues {
        let (site, definition) = (
            self.place(failure.site()),
            self.place(failure.definition.as_ref()),
        );
        let frames = FailureText::read(&failure.error.message, &failure.output, None).frames;
        let frames = frames
            .iter()
            .filter_map(|it| self.place(it.location.as_ref()));
        let check = site.clone().and_then(|(file, line)| {
            let lines = statement_lines(&change.files().1.text(&file)?, line)?;
            change.is_test_code(&file, line)?.then_some((file, lines))
        });
        let distances = borrowed(&definition)
            .or(borrowed(&site))
            .map(|test| change.distances(self.compiled.iter(), test));
        Clues {
            places: site.into_iter().chain(frames).collect(),
            check,
            distances: distances.unwrap_or_default(),
            compiled: self.compiled.clone(),
        }
    }

    /// From the repository's root.
    fn place(&self, location: Option<&Location>) -> Option<(PathBuf, u32)> {
        location.map(|it| (self.versions.workspace.join(&it.file), it.line))
    }
}

/// The lines that they add and remove.
fn length(files: &dyn Files, hunks: &[&Hunk]) -> usize {
    let added = hunks
        .iter()
        .flat_map(|it| it.spans(files))
        .map(Iterator::count);
    let removed = hunks
        .iter()
        .flat_map(|it| it.splices())
        .map(|it| it.old.len());
    added.chain(removed).sum()
}
