//! What a search adds to a diagnosis, by how far it got.

use std::collections::BTreeSet;

use super::blame::Blame;
use super::describe;
use super::history::History;
use crate::diagnose::Guilty;
use crate::model::{Culprit, Evidence, Location, Proof, Snapshot, Strength};
use crate::source::hunks::{Hunk, undo};
use crate::text::count;

/// The search's name in reports.
pub const PHASE: &str = "culprit";

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub culprit: Option<Culprit>,
    pub lines: Vec<Location>,
    /// How far it got, where that is not as far as a commit.
    pub evidence: Option<Evidence>,
    pub guilty: Option<Guilty>,
    /// Why the search was not made, or not finished.
    pub trouble: Option<String>,
}

/// An outcome, with what it takes to try it on another test.
pub struct Found<T> {
    pub outcome: Outcome,
    pub proof: Option<Mending<T>>,
}

/// Two versions that show a culprit.
pub struct Mending<T> {
    /// The version that brought it, in which the test fails.
    pub blamed: T,
    /// The working tree without it, in which the test passes.
    pub mended: T,
}

impl<T> From<Outcome> for Found<T> {
    fn from(outcome: Outcome) -> Self {
        Self {
            outcome,
            proof: None,
        }
    }
}

impl<T: Snapshot> Found<T> {
    /// `editors` holds, for each blamed hunk, the versions that edited its lines. `today` has the same
    /// hunks in the working tree, if they are still there.
    pub fn lines(
        history: &History<'_, T>,
        editors: &[Vec<usize>],
        blame: &Blame,
        today: Option<Blame>,
    ) -> Self {
        let versions = history.versions;
        let places = describe::among(&blame.hunks);
        let distinct: BTreeSet<usize> = editors.iter().flatten().copied().collect();
        let all: Vec<usize> = distinct.into_iter().collect();
        let Some((&last, earlier)) = all.split_last() else {
            let base = &versions.base.name;
            let detail = format!("it passes with {places} that only {base} has; merge or rebase");
            return Outcome::evidence(detail).into();
        };
        let is_commit_certain = editors.iter().all(|of_a_hunk| of_a_hunk.len() < 2);
        let Some(today) = today else {
            if is_commit_certain {
                let finding = format!("the fault was {places}, moved or rewritten since");
                return Outcome::commit(history, last, finding).into();
            }
            return Outcome::range(history, &all).into();
        };

        let working = &versions.working;
        let mut culprit = describe::with_lines(&today, working);
        if is_commit_certain {
            name_commit(&mut culprit, history, last);
            if !earlier.is_empty() {
                let names: Vec<String> = earlier.iter().map(|&one| history.name(one)).collect();
                culprit.finding += &format!("; part of it came with {}", names.join(", "));
            }
        } else {
            for &version in &all {
                let id = history.commit(version).map(|commit| commit.id.clone());
                culprit.candidates.push(id);
            }
        }
        let mut found = Self::from(Outcome {
            lines: describe::locations(&culprit, &versions.workspace),
            culprit: Some(culprit),
            ..Outcome::default()
        });
        // What holds only in an old commit does not decide today's cause.
        if today.proof != Proof::UndoingInCommit {
            found.outcome.guilty = describe::guilty(&today, working);
        }
        if today.proof == Proof::Undoing
            && let Ok(blamed) = history.files(last)
        {
            let hunks: Vec<&Hunk> = today.hunks.iter().collect();
            let mended = working.edited(&undo(working, &hunks));
            found.proof = Some(Mending { blamed, mended });
        }
        found
    }
}

impl Outcome {
    /// For a search that got as far as the commit.
    pub(super) fn commit<T: Snapshot>(
        history: &History<'_, T>,
        version: usize,
        finding: String,
    ) -> Self {
        let mut culprit = Culprit {
            finding,
            ..Culprit::default()
        };
        name_commit(&mut culprit, history, version);
        Self {
            culprit: Some(culprit),
            ..Self::default()
        }
    }

    /// For a search that could not tell these versions apart. It says nothing of a single one.
    pub(super) fn range<T: Snapshot>(history: &History<'_, T>, suspects: &[usize]) -> Self {
        let &[first, .., last] = suspects else {
            return Self::default();
        };
        let commits = count(suspects.len(), "commit");
        let (first, last) = (history.name(first), history.name(last));
        Self::evidence(format!(
            "it began to fail in one of {commits}, from {first} to {last}"
        ))
    }

    fn evidence(detail: String) -> Self {
        let evidence = Evidence {
            strength: Strength::Experiment,
            source: PHASE.to_owned(),
            detail,
        };
        Self {
            evidence: Some(evidence),
            ..Self::default()
        }
    }
}

fn name_commit<T: Snapshot>(culprit: &mut Culprit, history: &History<'_, T>, version: usize) {
    if let Some(commit) = history.commit(version) {
        culprit.commit = Some(commit.id.clone());
        culprit.subject = Some(commit.subject.clone());
    }
}
