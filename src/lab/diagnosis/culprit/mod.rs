//! Finds the commit and the lines that broke each test, by making the trials that `culprit` chooses.

mod describe;
mod history;
mod lines;
mod trials;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use super::Subject;
use super::experiments::Account;
use super::versions::Versions;
use crate::culprit::{Bracket, Verdict, bisect};
use crate::diagnose::{self, Guilty};
use crate::git::{Repo, Tree};
use crate::lab::Lab;
use crate::model::{Cause, Culprit, Ending, Evidence, Location, Proof, Strength, TestId};
use crate::process::must_stop;
use crate::runner::{Event, Selection};
use crate::source::hunks::undo;
use crate::text::count;
use history::{History, short};
use lines::{Guilt, Lines, Step};
use trials::Trials;

const PHASE: &str = "culprit";
/// The failures after these get only a culprit that they share with one of them.
const MAX_SEARCHES: usize = 10;

pub struct Hunt<'a> {
    pub repo: &'a Repo,
    pub versions: &'a Versions,
    /// The files that the run's build read, from the repository's root.
    pub compiled: BTreeSet<PathBuf>,
    pub select: &'a Selection,
    pub failing: &'a [(TestId, Ending)],
}

/// What the search adds to a diagnosis.
#[derive(Clone, Default)]
pub struct Outcome {
    pub culprit: Option<Culprit>,
    pub lines: Vec<Location>,
    /// How far it got, where that is not as far as a commit.
    pub evidence: Option<Evidence>,
    guilty: Option<Guilty>,
    /// The working tree without the culprit, in which the test passes.
    mended: Option<Tree>,
}

impl Hunt<'_> {
    pub(super) fn run(
        &self,
        lab: &mut Lab<'_>,
        subjects: &mut [Subject<'_>],
        account: &mut Account,
    ) {
        let is_worth_it = |it: &&mut Subject<'_>| diagnose::is_worth_a_search(&it.facts);
        let subjects = Vec::from_iter(subjects.iter_mut().filter(is_worth_it));
        let history = match History::read(self) {
            _ if subjects.is_empty() => return,
            Ok(history) => history,
            Err(error) => return account.skip(PHASE, &format!("{error:#}")),
        };
        let mut trials = Trials::new(lab, self);
        let mut found: Vec<Outcome> = Vec::new();
        for subject in subjects {
            let mut mends = |it: &&Outcome| {
                // Taking away a new check would mend any test.
                let may_share = it.guilty != Some(Guilty::Tests) || !subject.facts.is_new();
                (it.mended.as_ref().filter(|_| may_share)).is_some_and(|tree| {
                    trials
                        .run(subject, tree, "the same undoing in another suite", false)
                        .verdict
                        == Verdict::Passed
                })
            };
            if let Some(shared) = found.iter().find(&mut mends) {
                subject.outcome = shared.clone();
            } else if found.len() >= MAX_SEARCHES {
                account.skip(
                    PHASE,
                    &format!("it is looked for only {MAX_SEARCHES} times in a run"),
                );
            } else {
                announce(trials.lab, subject);
                match self.find(&mut trials, &history, subject) {
                    Ok(outcome) => subject.outcome = outcome,
                    Err(error) => trials.trouble = Some(format!("{error:#}")),
                }
                found.push(subject.outcome.clone());
            }
            subject.facts.change.guilty = subject.outcome.guilty.clone();
            match trials.trouble.take() {
                Some(trouble) => account.skip(PHASE, &trouble),
                None if must_stop() && subject.outcome.lines.is_empty() => account.skip(PHASE, ""),
                None => account.complete(PHASE),
            }
        }
    }

    fn find(
        &self,
        trials: &mut Trials<'_, '_>,
        history: &History<'_>,
        subject: &Subject<'_>,
    ) -> Result<Outcome> {
        let mut try_version = |version| match history.tree(version) {
            Ok(tree) => {
                trials
                    .run(
                        subject,
                        &tree,
                        &format!("commit {}", history.name(version)),
                        true,
                    )
                    .verdict
            }
            // A submodule may lack the commit.
            Err(_) => Verdict::Undecided,
        };
        let bracket = bisect(&history.parents, history.likely_good(), &mut try_version);
        let bad = history.tree(bracket.bad)?;
        let failure = trials
            .run(
                subject,
                &bad,
                "the first bad commit",
                bad != self.versions.working,
            )
            .failure;
        let failure = failure.as_ref().unwrap_or(&subject.case.failure);

        // A parent that the bisection took for good need not be: it may be older than the base.
        let oldest = bracket.suspects.first().copied().unwrap_or(bracket.bad);
        let mut goods = Vec::new();
        if let Some(id) = history.parent_ids(oldest).first() {
            goods.push((self.repo.tree_at(id)?, format!("commit {}", short(id))));
        }
        goods.push((
            self.versions.at_base.clone(),
            self.versions.base.name.clone(),
        ));
        goods.dedup_by(|base, parent| base.0 == parent.0);

        let mut is_first_bad = false;
        for (at, (good, name)) in goods.iter().enumerate() {
            let before = trials.run(subject, good, name, false).verdict;
            if before == Verdict::Same {
                continue;
            }
            let is_one_step = at == 0 && bracket.suspects.len() == 1;
            let step = Step {
                good,
                bad: &bad,
                is_absent_before: before == Verdict::Absent,
                failure,
            };
            match self.search(trials, subject, &step) {
                Lines::Found(guilt) => {
                    let version = match is_one_step {
                        true => Some(bracket.bad),
                        false => history.blame(bracket.bad, &Vec::from_iter(&guilt.hunks))?,
                    };
                    let carried = self.carry(trials, subject, &bad, &guilt);
                    return Ok(self.outcome(history, version, &guilt, carried));
                }
                Lines::Among(hunks) if is_one_step => {
                    return Ok(without_lines(history, bracket.bad, describe::among(&hunks)));
                }
                // A check that this step added may have found an older fault.
                Lines::Nothing(true) => continue,
                Lines::Nothing(false) | Lines::Among(_) => {
                    is_first_bad = is_one_step && before == Verdict::Passed
                }
            }
            break;
        }
        let finding = "the test passes just before it, but no small part of it could be shown to be the fault";
        Ok(match is_first_bad {
            true => without_lines(history, bracket.bad, finding.to_owned()),
            false => only_a_range(history, &bracket),
        })
    }

    /// `carried` is the same guilt in the working tree.
    fn outcome(
        &self,
        history: &History<'_>,
        version: Option<usize>,
        guilt: &Guilt,
        carried: Option<Guilt>,
    ) -> Outcome {
        let working = &self.versions.working;
        let places = describe::among(&guilt.hunks);
        let (version, carried) = match (version, carried) {
            (Some(version), Some(carried)) => (version, carried),
            (Some(version), None) => {
                return without_lines(history, version, format!("{places}, rewritten since"));
            }
            (None, _) => {
                return only_evidence(format!(
                    "it lacks a change that {} has, {places}",
                    self.versions.base.name
                ));
            }
        };
        let culprit = in_version(history, version, describe::with_lines(&carried, working));
        let undone = || working.edited(&undo(working, &Vec::from_iter(&carried.hunks)));
        Outcome {
            lines: describe::locations(&culprit, &self.versions.workspace),
            culprit: Some(culprit),
            evidence: None,
            guilty: describe::guilty(&carried, working)
                .filter(|_| carried.proof != Proof::UndoingInCommit),
            mended: (carried.proof == Proof::Undoing).then(undone),
        }
    }
}

/// The search may take minutes, and seldom changes a cause that is known.
fn announce(lab: &Lab<'_>, subject: &Subject<'_>) {
    let cause = diagnose::diagnose(&subject.facts).cause;
    let known = matches!(cause, Cause::ProductBug | Cause::TestBug).then_some(cause);
    if !must_stop() {
        lab.reporter
            .report(Event::Searching(&subject.case.name, known));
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

fn without_lines(history: &History<'_>, version: usize, finding: String) -> Outcome {
    let culprit = Culprit {
        finding,
        ..Culprit::default()
    };
    Outcome {
        culprit: Some(in_version(history, version, culprit)),
        ..Outcome::default()
    }
}

fn only_a_range(history: &History<'_>, bracket: &Bracket) -> Outcome {
    match bracket.suspects[..] {
        [first, .., last] => only_evidence(format!(
            "it began to fail in one of {}, from {} to {}",
            count(bracket.suspects.len(), "version"),
            history.name(first),
            history.name(last)
        )),
        _ => Outcome::default(),
    }
}

fn only_evidence(detail: String) -> Outcome {
    let evidence = Evidence {
        strength: Strength::Experiment,
        source: PHASE.to_owned(),
        detail,
    };
    Outcome {
        evidence: Some(evidence),
        ..Outcome::default()
    }
}
