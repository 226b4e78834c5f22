//! Finds the commit and the lines that broke each test, by making the trials that `culprit` chooses.

mod describe;
mod find;
mod history;
mod lines;
mod outcome;
mod trials;

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::Subject;
use super::experiments::Account;
use super::versions::Versions;
use crate::culprit::Verdict;
use crate::diagnose::{self, Guilty};
use crate::git::Repo;
use crate::lab::Lab;
use crate::model::{Cause, Ending, TestId};
use crate::process::must_stop;
use crate::runner::{Event, Selection};
use history::History;
pub use outcome::Outcome;
use trials::Trials;

const PHASE: &str = "culprit";
/// The failures after these get only a culprit that they share with one of them.
const MAX_SEARCHES: usize = 10;

pub struct Hunt<'a> {
    pub repo: &'a Repo,
    /// The commit that was tested, or that the tested files are on top of.
    pub head: Option<&'a str>,
    pub versions: &'a Versions,
    /// The files that the run's build read, from the repository's root.
    pub compiled: BTreeSet<PathBuf>,
    pub select: &'a Selection,
    pub failing: &'a [(TestId, Ending)],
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
            let mut explains = |it: &&Outcome| {
                // Taking away a new check would mend any test.
                let may_share = it.guilty != Some(Guilty::Tests) || !subject.facts.is_new();
                let mut verdict = |tree| {
                    trials
                        .run(subject, tree, "the same culprit for another test", false)
                        .verdict
                };
                (it.proven_in.as_ref().filter(|_| may_share)).is_some_and(|(bad, mended)| {
                    verdict(mended) == Verdict::Passed && verdict(bad) != Verdict::Passed
                })
            };
            if let Some(shared) = found.iter().find(&mut explains) {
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
                None if must_stop() && subject.outcome.proven_in.is_none() => {
                    account.skip(PHASE, "")
                }
                None => account.complete(PHASE),
            }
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
