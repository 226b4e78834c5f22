//! Runs a failing test in one version after another, and builds none twice for the same question.

use anyhow::Result;

use super::Hunt;
use crate::culprit::Verdict;
use crate::diagnose::Experiment;
use crate::git::Tree;
use crate::lab::compare::seen;
use crate::lab::diagnosis::Subject;
use crate::lab::diagnosis::base::failure_in;
use crate::lab::{Lab, Place, Scenario, Slot};
use crate::model::{Ending, Failure, Match, Observation, Seen, Target};
use crate::runner::{Event, Output, Selection};

pub struct Trials<'a, 'l> {
    pub lab: &'a mut Lab<'l>,
    hunt: &'a Hunt<'a>,
    made: Vec<Trial>,
    /// Why trials could not go on, if the reason was not the time.
    pub trouble: Option<String>,
}

struct Trial {
    /// The digest of its files.
    tree: String,
    targets: Vec<Target>,
    select: Selection,
    runs: Vec<Observation>,
}

/// What a version showed.
pub struct Tried {
    /// That of a failed build implicates nothing yet.
    pub verdict: Verdict,
    /// The test's, where it was seen to fail.
    pub failure: Option<Failure>,
    /// What the compiler printed, where the build failed.
    pub errors: String,
}

impl From<Verdict> for Tried {
    fn from(verdict: Verdict) -> Self {
        Self {
            verdict,
            failure: None,
            errors: String::new(),
        }
    }
}

impl<'a, 'l> Trials<'a, 'l> {
    pub fn new(lab: &'a mut Lab<'l>, hunt: &'a Hunt<'a>) -> Self {
        Self {
            lab,
            hunt,
            made: Vec::new(),
            trouble: None,
        }
    }

    /// A pass is repeated until chance is ruled out, and so is a failure that would be proof.
    pub fn run(
        &mut self,
        subject: &Subject<'_>,
        tree: &Tree,
        what: &str,
        failure_is_proof: bool,
    ) -> Tried {
        if let Some(known) = self
            .known(subject, tree)
            .filter(|it| *it != Verdict::Same || !failure_is_proof)
        {
            return known.into();
        }
        self.repeat(subject, tree, what, failure_is_proof)
            .unwrap_or_else(|error| {
                self.trouble = Some(format!("{error:#}"));
                Verdict::Stopped.into()
            })
    }

    /// From the experiments that found the cause.
    fn known(&self, subject: &Subject<'_>, tree: &Tree) -> Option<Verdict> {
        use Experiment::{Base, Copy, NewTestsOnOldCode, OldTestsOnNewCode};
        let facts = &subject.facts;
        let mut made = [Copy, Base, OldTestsOnNewCode, NewTestsOnOldCode].into_iter();
        let series = facts.series(made.find(|&it| self.hunt.versions.tree(it) == tree)?);
        match series.first() {
            _ if facts.passes_in(series) => Some(Verdict::Passed),
            Seen::Failed(Match::Same) if series.always_fails() => Some(Verdict::Same),
            Seen::Failed(_) => Some(Verdict::Undecided),
            Seen::Absent => Some(Verdict::Absent),
            _ => None,
        }
    }

    fn repeat(
        &mut self,
        subject: &Subject<'_>,
        tree: &Tree,
        what: &str,
        failure_is_proof: bool,
    ) -> Result<Tried> {
        let (known, facts) = (&subject.case.failure, &subject.facts);
        let scenario = self.scenario(subject, tree);
        let tree = tree.digest();
        let is_it = |it: &Trial| {
            it.targets == scenario.targets && it.select == scenario.select && it.tree == tree
        };
        let at = self.made.iter().position(is_it).unwrap_or_else(|| {
            self.made.push(Trial {
                tree: tree.clone(),
                targets: scenario.targets.clone(),
                select: scenario.select.clone(),
                runs: Vec::new(),
            });
            self.made.len() - 1
        });
        let runs = &mut self.made[at].runs;
        let needed = facts.passes_needed(&facts.change.base) as usize;
        loop {
            let results = Vec::from_iter(runs.iter().map(|run| seen(known, run)));
            let is_proof = |first: &Seen| match first {
                Seen::Failed(Match::Same) => failure_is_proof && facts.ending != Ending::TimedOut,
                other => other.passed(),
            };
            match results.first() {
                Some(first) if results.iter().any(|it| it != first) => {
                    return Ok(Verdict::Undecided.into());
                }
                Some(first) if results.len() >= needed || !is_proof(first) => {
                    return Ok(judge(known, first, &runs[0]));
                }
                _ => {}
            }
            self.lab.reporter.report(Event::Trial(what));
            let observation = self.lab.run(&scenario)?;
            if observation.was_stopped {
                return Ok(Verdict::Stopped.into());
            }
            runs.push(observation);
        }
    }

    /// The tests that the control in a copy had, in the failing target alone.
    fn scenario<'t>(&self, subject: &Subject<'_>, tree: &'t Tree) -> Scenario<'t> {
        let facts = &subject.facts;
        let is_plain = |ending| ending == Ending::Failed;
        let company =
            (self.hunt.failing.iter()).filter(|it| is_plain(it.1) == is_plain(facts.ending));
        Scenario {
            place: Place::sandbox(Slot::Work, tree),
            targets: match subject.needs_all_targets {
                true => Vec::new(),
                false => Scenario::narrowed_to([&subject.case.failure].into_iter()).0,
            },
            select: match facts.has_a_name && facts.fails_narrowly() {
                true => Selection::Only(company.map(|(id, _)| id.clone()).collect()),
                false => self.hunt.select.clone(),
            },
            output: Output::Named,
            ..Scenario::default()
        }
    }
}

fn judge(known: &Failure, result: &Seen, run: &Observation) -> Tried {
    let errors = run.build_errors.values().flatten();
    let errors = Vec::from_iter(errors.map(|it| it.output.as_str())).join("\n");
    let verdict = match result {
        Seen::Passed => Verdict::Passed,
        Seen::Failed(Match::Same) => Verdict::Same,
        Seen::Absent => Verdict::Absent,
        _ if !run.build_errors.is_empty() => Verdict::NoBuild(Default::default()),
        _ => Verdict::Undecided,
    };
    Tried {
        verdict,
        failure: failure_in(known, run).cloned(),
        errors,
    }
}
