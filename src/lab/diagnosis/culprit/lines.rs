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
    pub is_absent_before: bool,
    /// As the bad version shows it.
    pub failure: &'a Failure,
}

pub enum Lines {
    Found(Guilt),
    /// The fault is in these, which could not be told apart or are too long to show.
    Among(Vec<Hunk>),
    /// With whether the check that fails came with this step, which then shows nothing.
    Nothing(bool),
}

pub struct Guilt {
    pub hunks: Vec<Hunk>,
    /// The new code that they call.
    pub called: Vec<Hunk>,
    pub proof: Proof,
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
        let is_new_check =
            step.is_absent_before || change.is_new_check(borrowed(&definition), borrowed(&site));
        let question = Question {
            suspects: &self.clues(&change, failure).suspects(&hunks),
            is_new_check,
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
                    called: change.new_code_used_by(&those(&set)),
                    hunks: owned(&set),
                    proof,
                })
            }
            Answer::Found(set, _) | Answer::Among(set) => Lines::Among(owned(&set)),
            Answer::Nothing => Lines::Nothing(is_new_check),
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
        })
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

fn length(files: &dyn Files, hunks: &[&Hunk]) -> usize {
    let of = |hunk: &&Hunk| {
        hunk.spans(files)
            .iter()
            .map(|it| it.clone().count())
            .sum::<usize>()
    };
    hunks.iter().map(of).sum()
}
