//! The search for one test: first the commit, and then the lines.

use anyhow::Result;

use super::history::{History, short};
use super::lines::{Lines, Step};
use super::trials::Trials;
use super::{Hunt, Outcome, describe};
use crate::culprit::{Bracket, Verdict, ancestry, bisect};
use crate::diagnose;
use crate::git::Tree;
use crate::lab::diagnosis::Subject;

impl Hunt<'_> {
    pub(super) fn find(
        &self,
        trials: &mut Trials<'_, '_>,
        history: &History<'_>,
        subject: &Subject<'_>,
    ) -> Result<Outcome> {
        let mut try_version = |version| {
            let what = format!("commit {}", history.name(version));
            // A submodule may lack the commit.
            (history.tree(version)).map_or(Verdict::Undecided, |tree| {
                trials.run(subject, &tree, &what, true).verdict
            })
        };
        let bracket = bisect(&history.parents, history.likely_good(), &mut try_version);
        let bad = history.tree(bracket.bad)?;
        let is_a_commit = bad != self.versions.working;
        let failure = trials
            .run(subject, &bad, "the first bad commit", is_a_commit)
            .failure;
        let failure = failure.as_ref().unwrap_or(&subject.case.failure);

        // What to say unless an older starting point shows more.
        let mut so_far = None;
        let mut has_blamed_tests = false;
        for (at, (good, name, versions)) in self
            .starting_points(history, &bracket)?
            .into_iter()
            .enumerate()
        {
            let before = trials.run(subject, &good, &name, false).verdict;
            // A parent that the bisection took for good need not be: it may be older than the base.
            if before == Verdict::Same {
                continue;
            }
            let only = Some(bracket.bad).filter(|_| at == 0 && versions.len() == 1);
            let step = Step {
                good: &good,
                bad: &bad,
                spares_tests: before == Verdict::Absent || has_blamed_tests,
                failure,
            };
            match (self.search(trials, subject, &step), only) {
                (Lines::Found(guilt), _) => {
                    let edits = match only {
                        Some(version) => vec![vec![version]],
                        None => history.blame(bracket.bad, &versions, &guilt.hunks)?,
                    };
                    let carried = self.carry(trials, subject, &bad, &guilt);
                    so_far = Some(Outcome::lines(
                        self.versions,
                        history,
                        &edits,
                        &guilt,
                        carried,
                    ));
                    // An honest edit to a test may have brought an earlier commit's fault to light.
                    has_blamed_tests = guilt.hunks.iter().any(|it| it.is_test);
                    if !has_blamed_tests || diagnose::is_product_cleared(&subject.facts) {
                        break;
                    }
                }
                (Lines::Among(_), _) if has_blamed_tests => so_far = None,
                (Lines::Among(hunks), Some(version)) => {
                    let finding = format!("the fault is among {}", describe::among(&hunks));
                    return Ok(Outcome::commit(history, version, finding));
                }
                (Lines::Nothing(false), Some(version)) if before == Verdict::Passed => {
                    let finding = "the test passes just before it, but no small part of it was shown to be the fault";
                    return Ok(Outcome::commit(history, version, finding.to_owned()));
                }
                (Lines::Nothing(true), _) => {}
                _ => break,
            }
        }
        Ok(so_far.unwrap_or_else(|| Outcome::range(history, &bracket.suspects)))
    }

    /// The version just before the suspects, and then the base: each with its name, and with the
    /// versions between it and the first bad one.
    fn starting_points(
        &self,
        history: &History<'_>,
        bracket: &Bracket,
    ) -> Result<Vec<(Tree, String, Vec<usize>)>> {
        let oldest = bracket.suspects.first().copied().unwrap_or(bracket.bad);
        let mut points = Vec::new();
        if let Some(id) = history.parent_ids(oldest).first() {
            points.push((
                self.repo.tree_at(id)?,
                format!("commit {}", short(id)),
                bracket.suspects.clone(),
            ));
        }
        let (base, all) = (
            &self.versions.at_base,
            ancestry(&history.parents, bracket.bad),
        );
        if points.iter().all(|(parent, ..)| parent != base) {
            points.push((
                base.clone(),
                self.versions.base.name.clone(),
                all.into_iter().collect(),
            ));
        }
        Ok(points)
    }
}
