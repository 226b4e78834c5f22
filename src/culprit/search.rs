//! Gives each failing test its culprit: one that was found for another test, or else its own.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::bench::{Bench, Test};
use super::find::find;
use super::history::History;
use super::outcome::{Found, Outcome};
use super::trials::{Memory, Trials};
use super::verdict::Verdict;
use super::visit::{Carry, Visitor};
use crate::diagnose::Guilty;
use crate::model::{Culprit, Snapshot, short_id};

/// The failures after these get only a culprit that they share with one of them. A search that takes no
/// build counts less, since it asks only what others have asked.
pub(super) const MAX_SEARCHES: usize = 10;
const MAX_WITHOUT_A_BUILD: usize = 40;

/// What each search of one run has come to so far.
pub struct Solved<T> {
    found: Vec<Found<T>>,
    /// How many of the searches took a build.
    costly: usize,
}

impl<T> Default for Solved<T> {
    fn default() -> Self {
        Self {
            found: Vec::new(),
            costly: 0,
        }
    }
}

pub struct Search<'a, T> {
    pub history: &'a History<'a, T>,
    /// The files that the run's build read, from the repository's root.
    pub compiled: &'a BTreeSet<PathBuf>,
    pub solved: &'a mut Solved<T>,
}

impl<T: Snapshot> Search<'_, T> {
    pub fn culprit_of(&mut self, test: Test<'_>, bench: &mut dyn Bench<T>) -> Outcome {
        let mut trials = Trials {
            test,
            versions: self.history.versions,
            bench,
            trouble: None,
            memory: Memory::Trusted,
        };
        let visitor = Visitor::new(Carry::IfLacking);
        let mut solved = self.solved.found.iter();
        if let Some(shared) = solved.find(|found| self.explains(found, &visitor, &mut trials)) {
            return shared.outcome.clone();
        }
        let Solved { found, costly } = &*self.solved;
        if *costly >= MAX_SEARCHES || found.len() - costly >= MAX_WITHOUT_A_BUILD {
            return self.without_a_search(&visitor, &mut trials);
        }

        let builds_before = trials.bench.builds();
        trials.bench.begin_search(test);
        let mut found = self.find(&mut trials);
        if trials.memory == Memory::Contradicted {
            trials.memory = Memory::Ignored;
            found = self.find(&mut trials);
        }
        let outcome = &mut found.outcome;
        let has_lines = outcome
            .culprit
            .as_ref()
            .is_some_and(|culprit| culprit.proof.is_some());
        if let Some(trouble) = trials.trouble {
            outcome.add_way_on(&format!("the search could not go on: {trouble}"));
            outcome.trouble = Some(trouble);
        } else if !has_lines && trials.bench.must_stop() {
            outcome.add_way_on("the search was stopped; diagnose again, or with a longer --budget, and it goes on from there");
            outcome.trouble = Some("it was stopped".to_owned());
        }
        let outcome = outcome.clone();
        self.solved.costly += usize::from(trials.bench.builds() > builds_before);
        self.solved.found.push(found);
        outcome
    }

    fn find(&self, trials: &mut Trials<'_, T>) -> Found<T> {
        let found = find(trials, self.history, self.compiled);
        let found = trials.unless_in_trouble(found);
        found.unwrap_or_else(|| Outcome::default().into())
    }

    /// At most a commit that was named for another test.
    fn without_a_search(&self, visitor: &Visitor, trials: &mut Trials<'_, T>) -> Outcome {
        let mut outcome = Outcome::default();
        let mut solved = self.solved.found.iter();
        if let Some(found) = solved.find(|found| self.began_at_its_commit(found, visitor, trials))
            && let Some(culprit) = &found.outcome.culprit
        {
            outcome.culprit = Some(Culprit {
                commit: culprit.commit.clone(),
                subject: culprit.subject.clone(),
                finding: "the test passes just before it, and fails there".to_owned(),
                ..Culprit::default()
            });
        }
        let trouble = format!("it is made only {MAX_SEARCHES} times in a run");
        outcome.add_way_on(&format!(
            "{trouble}; to have it made for this test, give its name as a filter"
        ));
        outcome.trouble = Some(trouble);
        outcome
    }

    /// Whether another test's culprit is this one's too: undoing it mends this test, which began to fail
    /// at the same commit.
    fn explains(&self, found: &Found<T>, visitor: &Visitor, trials: &mut Trials<'_, T>) -> bool {
        let Some(mended) = &found.mended else {
            return false;
        };
        // Taking away a new check would mend any test.
        if found.outcome.guilty == Some(Guilty::Tests) && trials.test.facts.is_new() {
            return false;
        }
        trials.passes(mended, "the same culprit for another test")
            && (found.parent.is_none() || self.began_at_its_commit(found, visitor, trials))
    }

    fn began_at_its_commit(
        &self,
        found: &Found<T>,
        visitor: &Visitor,
        trials: &mut Trials<'_, T>,
    ) -> bool {
        let commit = found
            .outcome
            .culprit
            .as_ref()
            .and_then(|culprit| culprit.commit.as_ref());
        let (Some(commit), Some(parent)) = (commit, &found.parent) else {
            return false;
        };
        let mut verdict_at = |commit: &str| {
            let files = self.history.files_of(commit).ok()?;
            let what = format!("commit {}", short_id(commit));
            Some(visitor.visit(trials, &files, &what).verdict)
        };
        verdict_at(parent) == Some(Verdict::Passed)
            && verdict_at(commit).is_some_and(|verdict| verdict.fails())
    }
}
