//! Looks into the first bad version for the lines, and says no more than its trials have shown.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use super::bench::Places;
use super::bisect::{Bracket, ancestry};
use super::blame::Blame;
use super::describe;
use super::history::History;
use super::lines::{self, Interval, Lines, Searched};
use super::outcome::{Found, Origin, Outcome};
use super::today;
use super::trials::Trials;
use super::verdict::Verdict;
use super::visit::{Visit, Visitor};
use crate::model::{Proof, Snapshot, short_id};
use crate::source::Helpers;
use crate::source::hunks::Hunk;

const PASSES_BEFORE: &str = "the test passes just before it";

pub struct Explained<T> {
    pub found: Found<T>,
    /// Whether the test was seen to pass before the suspects.
    pub passes_before: bool,
    /// Whether it fails there in another way than today.
    pub fails_otherwise: bool,
    /// Whether the very lines that are blamed are still there, and still guilty. Then no later commit
    /// can have mended them.
    pub holds_today: bool,
    /// The hunks that are guilty or suspected, in the first bad version.
    pub hunks: Vec<Hunk>,
    /// That version's, with the test in them.
    pub files: T,
}

/// A version before the fault, from which the hunks are counted.
struct Start<T> {
    visit: Visit<T>,
    /// The commit, if it is the parent of the only suspect.
    parent: Option<String>,
    /// The versions after it, up to the first bad one.
    suspects: Vec<usize>,
}

/// The first bad version and the one before it, as their trials showed them.
struct Step<'a, 'h, T> {
    visitor: &'a Visitor,
    history: &'a History<'h, T>,
    version: usize,
    start: Start<T>,
    bad: Visit<T>,
}

pub fn explain<T: Snapshot>(
    trials: &mut Trials<'_, T>,
    visitor: &Visitor,
    history: &History<'_, T>,
    bracket: &Bracket,
    compiled: &BTreeSet<PathBuf>,
) -> Result<Explained<T>> {
    let version = bracket.bad;
    let bad = visitor.visit(trials, &history.files(version)?, &history.describe(version));
    let step = Step {
        visitor,
        history,
        version,
        start: start(trials, visitor, history, bracket)?,
        bad,
    };
    let (before, bad) = (&step.start.visit, &step.bad);
    // Behind the base, the lines of a feature that never worked would take many builds for little.
    let is_in_the_change = history.floor.commit == history.versions.base.commit;
    if !step.passes_before() && !is_in_the_change {
        let outcome = Outcome::never_passed(history, version, &before.verdict);
        return Ok(step.explained(outcome.into(), Vec::new()));
    }

    let places = bad
        .places
        .clone()
        .unwrap_or_else(|| Places::of(trials.test.failure));
    let interval = Interval {
        good: &before.files,
        bad: &bad.files,
        spares_tests: before.is_carried() || before.verdict == Verdict::Absent,
        places: &places,
        fails_otherwise: bad.verdict == Verdict::Different,
    };
    let Searched {
        lines,
        called,
        edits_tests,
    } = lines::search(trials, &interval, compiled);
    let (hunks, finding) = match lines {
        Lines::Found(blames) => {
            let (blame, today) = today::check(trials, &bad.files, blames);
            return step.with_lines(trials, blame, today);
        }
        Lines::Among(hunks) => {
            let finding = format!("the fault is among {}", describe::among(&hunks));
            (hunks, finding)
        }
        Lines::Nothing(hunks) if trials.bench.must_stop() => (hunks, PASSES_BEFORE.to_owned()),
        Lines::Nothing(hunks) => (
            hunks,
            format!("{PASSES_BEFORE}, but no small part of it could be undone to show the fault"),
        ),
    };
    let finding = finding + &describe::called(&called);
    step.without_lines(trials, hunks, finding, edits_tests)
}

impl<T: Snapshot> Step<'_, '_, T> {
    fn passes_before(&self) -> bool {
        self.start.visit.verdict == Verdict::Passed
    }

    fn origin(&self) -> Origin {
        match &self.start.parent {
            Some(parent) if self.passes_before() => Origin::Shown {
                version: self.version,
                parent: parent.clone(),
            },
            _ => Origin::Among(self.start.suspects.clone()),
        }
    }

    fn explained(&self, found: Found<T>, hunks: Vec<Hunk>) -> Explained<T> {
        Explained {
            found,
            passes_before: self.passes_before(),
            fails_otherwise: self.bad.verdict == Verdict::Different,
            holds_today: false,
            hunks,
            files: self.bad.files.clone(),
        }
    }

    fn with_lines(
        &self,
        trials: &mut Trials<'_, T>,
        blame: Blame,
        today: Option<Blame>,
    ) -> Result<Explained<T>> {
        let (history, mut origin) = (self.history, self.origin());
        if let Origin::Among(suspects) = &origin {
            let must_stop = || trials.bench.must_stop();
            let editors = history.editors(&blame.hunks, &self.bad.files, suspects, &must_stop)?;
            let editors: BTreeSet<usize> = editors.into_iter().flatten().collect();
            origin = Origin::Among(editors.into_iter().collect());
        }
        // Lines that are gone cannot be tried today, so the commit rests on its own two trials.
        let stands_alone = today.is_none() && self.passes_before();
        if let Some(doubted) = self.check(trials, stands_alone)? {
            return Ok(doubted);
        }
        let holds_today = today
            .as_ref()
            .is_some_and(|today| today.proof != Proof::UndoingInCommit && !today.is_edited_since);
        let found = Found::lines(history, trials.test, origin, &blame, today);
        Ok(Explained {
            holds_today,
            ..self.explained(found, blame.hunks)
        })
    }

    /// The `hunks` are only suspected.
    fn without_lines(
        &self,
        trials: &mut Trials<'_, T>,
        hunks: Vec<Hunk>,
        finding: String,
        edits_tests: bool,
    ) -> Result<Explained<T>> {
        let (history, before) = (self.history, &self.start.visit);
        if !self.passes_before() {
            let outcome = Outcome::never_passed(history, self.version, &before.verdict);
            return Ok(self.explained(outcome.into(), hunks));
        }
        if let Some(doubted) = self.check(trials, true)? {
            return Ok(Explained { hunks, ..doubted });
        }
        let found = match self.origin() {
            Origin::Shown { version, parent } => {
                let is_the_product = before.is_carried() || !edits_tests;
                let outcome = Outcome::commit(history, version, finding, is_the_product);
                let mut found = Found::with_commit(outcome, parent);
                found.blames_tests = !is_the_product
                    && (self.visitor).differs_between(trials, &before.files, &self.bad.files);
                found
            }
            Origin::Among(suspects) => Outcome::range(history, &suspects).into(),
        };
        Ok(self.explained(found, hunks))
    }

    /// Sees that neither of the two trials is only remembered. If the answer `stands_alone` on them and
    /// they are in doubt, returns what is to be said in its place.
    fn check(
        &self,
        trials: &mut Trials<'_, T>,
        stands_alone: bool,
    ) -> Result<Option<Explained<T>>> {
        if stands_alone && let Some(detail) = self.doubt(trials)? {
            return Ok(Some(Explained {
                passes_before: false,
                ..self.explained(Outcome::evidence(detail).into(), Vec::new())
            }));
        }
        trials.confirm([&self.start.visit.files, &self.bad.files]);
        Ok(None)
    }

    /// Why the pass and the failure may be those of two different tests, if they may.
    fn doubt(&self, trials: &mut Trials<'_, T>) -> Result<Option<String>> {
        let (visitor, history, version) = (self.visitor, self.history, self.version);
        let (before, bad) = (&self.start.visit, &self.bad);
        let Some(helpers) = before.helpers else {
            return Ok(None);
        };
        let with_other_helpers = format!(
            "it fails as far back as it can be built, at {}; it passes before that, but with other helpers",
            history.title(version)
        );
        let mut alike = bad.clone();
        if bad.helpers != Some(helpers) {
            let (files, what) = (history.files(version)?, history.describe(version));
            alike = visitor.visit_with(trials, &files, &what, helpers);
        }
        let fails = alike.verdict.fails();
        if helpers == Helpers::OfTheHost
            && (!fails || visitor.differs_between(trials, &before.files, &alike.files))
        {
            return Ok(Some(with_other_helpers));
        }
        if !fails {
            let detail = "it was not seen to fail without the other tests of its suite";
            return Ok(Some(detail.to_owned()));
        }
        Ok(None)
    }
}

/// The version just before the suspects. If the test fails there too, that is on a branch from before
/// the floor, and the floor is taken.
fn start<T: Snapshot>(
    trials: &mut Trials<'_, T>,
    visitor: &Visitor,
    history: &History<'_, T>,
    bracket: &Bracket,
) -> Result<Start<T>> {
    let floor = &history.floor;
    let oldest = bracket.suspects.first().copied().unwrap_or(bracket.bad);
    if let Some(parent) = history.parent_ids(oldest).first() {
        // The base may have edits that were never committed.
        let files = if *parent == floor.commit {
            floor.files.clone()
        } else {
            history.files_of(parent)?
        };
        let visit = visitor.visit(trials, &files, &format!("commit {}", short_id(parent)));
        if visit.verdict != Verdict::Same {
            return Ok(Start {
                visit,
                parent: (bracket.suspects.len() == 1).then(|| parent.clone()),
                suspects: bracket.suspects.clone(),
            });
        }
    }
    Ok(Start {
        visit: visitor.visit(trials, &floor.files, &floor.name),
        parent: None,
        suspects: ancestry(&history.parents, bracket.bad)
            .into_iter()
            .collect(),
    })
}
