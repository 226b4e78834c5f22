//! What a search adds to a diagnosis, by how far it got.

use std::collections::BTreeSet;

use super::history::History;
use super::lines::Guilt;
use super::{PHASE, describe};
use crate::diagnose::Guilty;
use crate::git::Tree;
use crate::lab::diagnosis::versions::Versions;
use crate::model::{Culprit, Evidence, Location, Proof, Strength};
use crate::source::hunks::undo;
use crate::text::count;

#[derive(Clone, Default)]
pub struct Outcome {
    pub culprit: Option<Culprit>,
    pub lines: Vec<Location>,
    /// How far it got, where that is not as far as a commit.
    pub evidence: Option<Evidence>,
    pub(super) guilty: Option<Guilty>,
    /// The version that is blamed, and the working tree without the culprit, in which the test passes.
    pub(super) proven_in: Option<(Tree, Tree)>,
}

impl Outcome {
    /// `edits` holds, for each hunk, the versions that edited its lines. `carried` is the same
    /// guilt in the working tree.
    pub(super) fn lines(
        versions: &Versions,
        history: &History<'_>,
        edits: &[Vec<usize>],
        guilt: &Guilt,
        carried: Option<Guilt>,
    ) -> Self {
        let (working, places) = (&versions.working, describe::among(&guilt.hunks));
        let editors = Vec::from_iter(BTreeSet::from_iter(edits.concat()));
        let Some((&last, earlier)) = editors.split_last() else {
            let base = &versions.base.name;
            return Self::evidence(format!(
                "it passes with {places} that only {base} has; merge or rebase"
            ));
        };
        let is_certain = edits.iter().all(|versions| versions.len() < 2);
        let Some(carried) = carried else {
            return match is_certain {
                true => Self::commit(
                    history,
                    last,
                    format!("the fault was {places}, moved or rewritten since"),
                ),
                false => Self::range(history, &editors),
            };
        };
        let mut culprit = describe::with_lines(&carried, working);
        if is_certain {
            culprit = in_version(history, last, culprit);
            let names = Vec::from_iter(earlier.iter().map(|&it| history.name(it))).join(", ");
            culprit
                .finding
                .extend((!earlier.is_empty()).then(|| format!("; part of it came with {names}")));
        } else {
            culprit.candidates = editors
                .iter()
                .map(|&it| history.commit(it).map(|it| it.id.clone()))
                .collect();
        }
        let mended = || working.edited(&undo(working, &Vec::from_iter(&carried.hunks)));
        Self {
            lines: describe::locations(&culprit, &versions.workspace),
            culprit: Some(culprit),
            evidence: None,
            guilty: describe::guilty(&carried, working)
                .filter(|_| carried.proof != Proof::UndoingInCommit),
            proven_in: history
                .tree(last)
                .ok()
                .zip((carried.proof == Proof::Undoing).then(mended)),
        }
    }

    pub(super) fn commit(history: &History<'_>, version: usize, finding: String) -> Self {
        let culprit = Culprit {
            finding,
            ..Culprit::default()
        };
        Self {
            culprit: Some(in_version(history, version, culprit)),
            ..Self::default()
        }
    }

    pub(super) fn range(history: &History<'_>, suspects: &[usize]) -> Self {
        let &[first, .., last] = suspects else {
            return Self::default();
        };
        let (number, first, last) = (
            count(suspects.len(), "commit"),
            history.name(first),
            history.name(last),
        );
        Self::evidence(format!(
            "it began to fail in one of {number}, from {first} to {last}"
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

fn in_version(history: &History<'_>, version: usize, culprit: Culprit) -> Culprit {
    let commit = history.commit(version);
    Culprit {
        commit: commit.map(|it| it.id.clone()),
        subject: commit.map(|it| it.subject.clone()),
        ..culprit
    }
}
