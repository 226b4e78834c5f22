//! What a search adds to a diagnosis, by how far it got.

use super::bench::Test;
use super::blame::Blame;
use super::describe;
use super::history::History;
use super::today::without;
use super::verdict::Verdict;
use crate::diagnose::Guilty;
use crate::model::{Culprit, Evidence, Location, Proof, SEARCH, Snapshot, Strength};
use crate::source::hunks::{Hunk, Undo};
use crate::text::count;

/// The search's name in reports.
pub const PHASE: &str = SEARCH;

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub culprit: Option<Culprit>,
    pub lines: Vec<Location>,
    /// How it ended, where the culprit does not say that.
    pub evidence: Option<Evidence>,
    pub guilty: Option<Guilty>,
    /// Why the search was not made, or not finished.
    pub trouble: Option<String>,
}

/// An outcome, with what it takes to go on from it.
pub struct Found<T> {
    pub outcome: Outcome,
    /// The working tree without the culprit, if the test passes there.
    pub mended: Option<T>,
    /// The parent of the commit that is named, if one is.
    pub parent: Option<String>,
    pub blames_tests: bool,
    /// Whether what it blames is more test code or data, as a new case would be.
    pub only_adds_to_tests: bool,
}

/// Where a fault came from.
pub enum Origin {
    /// The test fails at this version, and passes at its parent.
    Shown { version: usize, parent: String },
    /// One or more of these versions, which could not be tried one by one.
    Among(Vec<usize>),
}

impl<T> From<Outcome> for Found<T> {
    fn from(outcome: Outcome) -> Self {
        Self {
            outcome,
            mended: None,
            parent: None,
            blames_tests: false,
            only_adds_to_tests: false,
        }
    }
}

impl<T: Snapshot> Found<T> {
    /// `today` has the blamed hunks in the working tree, if they are still there.
    pub fn lines(
        history: &History<'_, T>,
        test: Test<'_>,
        origin: Origin,
        blame: &Blame,
        today: Option<Blame>,
    ) -> Self {
        let (versions, places) = (history.versions, describe::among(&blame.hunks));
        let working = &versions.working;
        let today = match (today, &origin) {
            (_, Origin::Among(editors)) if editors.is_empty() => {
                let base = &history.floor.name;
                let detail =
                    format!("it passes with {places} that only {base} has; merge or rebase");
                return Outcome::evidence(detail).into();
            }
            (Some(today), _) => today,
            (None, &Origin::Shown { version, .. }) => {
                let finding = format!("the fault was {places}, moved or rewritten since");
                let is_the_product = blame.hunks.iter().all(|hunk| !hunk.is_test);
                return Outcome::commit(history, version, finding, is_the_product).into();
            }
            (None, Origin::Among(editors)) => return Outcome::range(history, editors).into(),
        };

        let mut culprit = describe::with_lines(&today, working, &test.failure.new_cases);
        let mut passes_at = None;
        match origin {
            Origin::Shown { version, parent } => {
                name_commit(&mut culprit, history, version);
                passes_at = culprit.commit.as_ref().and(Some(parent));
            }
            Origin::Among(editors) => name_candidates(&mut culprit, history, &editors),
        }
        let is_certain = culprit.candidates.is_empty();
        let mut found = Self::from(Outcome {
            lines: describe::locations(&culprit, &versions.workspace),
            culprit: Some(culprit),
            ..Outcome::default()
        });
        // A new test that contradicts old ones may itself be wrong.
        let is_contested =
            test.facts.is_new() && today.breaks.as_ref().is_some_and(|tests| !tests.is_empty());
        // A fault that is not today's only one does not decide today's cause.
        if !today.still_fails_today && !is_contested {
            found.outcome.guilty = describe::guilty(&today, working);
        }
        if today.proof == Proof::Undoing && is_certain {
            found.mended = Some(without(working, &today.hunks));
        }
        found.parent = passes_at;
        found.blames_tests = today.hunks.iter().any(|hunk| hunk.is_test);
        found.only_adds_to_tests = today
            .hunks
            .iter()
            .all(|hunk| hunk.is_test && only_adds(hunk, working));
        found
    }

    /// For an outcome with no lines. The test passes at `parent`.
    pub fn with_commit(outcome: Outcome, parent: String) -> Self {
        let commit = outcome
            .culprit
            .as_ref()
            .and_then(|culprit| culprit.commit.as_ref());
        Self {
            parent: commit.and(Some(parent)),
            ..outcome.into()
        }
    }

    /// For a search that was stopped before it had ruled out that a later commit mended this one.
    pub fn unconfirmed(mut self) -> Self {
        if let Some(culprit) = &mut self.outcome.culprit {
            culprit.finding +=
                "; the search was stopped before it had checked that this is still today's fault";
        }
        self.outcome.guilty = None;
        self
    }
}

/// Whether its lines have all the words that they had, in their order, and more.
fn only_adds<T: Snapshot>(hunk: &Hunk, working: &T) -> bool {
    let text = working.text(&hunk.file).unwrap_or_default();
    let lines: Vec<&str> = text.lines().collect();
    let words = |text: &str| -> Vec<String> {
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
        words
            .filter(|word| !word.is_empty())
            .map(str::to_owned)
            .collect()
    };
    for splice in hunk.splices() {
        let old = words(&splice.old.concat());
        let new = words(
            &lines
                .get(splice.lines.clone())
                .unwrap_or_default()
                .join(" "),
        );
        let mut rest = new.iter();
        if new.len() <= old.len() || !old.iter().all(|word| rest.any(|other| other == word)) {
            return false;
        }
    }
    matches!(hunk.undo, Undo::Lines(_) | Undo::File(None))
}

impl Outcome {
    /// For a search that got as far as the commit. `is_the_product` if its tests are known to be innocent.
    pub(super) fn commit<T: Snapshot>(
        history: &History<'_, T>,
        version: usize,
        finding: String,
        is_the_product: bool,
    ) -> Self {
        let mut culprit = Culprit {
            finding,
            ..Culprit::default()
        };
        name_commit(&mut culprit, history, version);
        Self {
            culprit: Some(culprit),
            guilty: is_the_product.then_some(Guilty::Product),
            ..Self::default()
        }
    }

    /// For a search that could not tell these versions apart.
    pub(super) fn range<T: Snapshot>(history: &History<'_, T>, suspects: &[usize]) -> Self {
        let detail = match *suspects {
            [] => return Self::default(),
            [only] => format!(
                "it fails at {}, and was not seen to pass just before",
                history.title(only)
            ),
            [first, .., last] => {
                let commits = count(suspects.len(), "commit");
                let (first, last) = (history.title(first), history.title(last));
                format!("it began to fail in one of {commits}, from {first} to {last}")
            }
        };
        Self::evidence(detail)
    }

    /// For a test that fails at this version and all later ones. `before` is what it does before that.
    pub(super) fn never_passed<T: Snapshot>(
        history: &History<'_, T>,
        version: usize,
        before: &Verdict,
    ) -> Self {
        let title = history.title(version);
        Self::evidence(match before {
            Verdict::Stopped => return Self::default(),
            Verdict::Absent if history.commit(version).is_none() => {
                "it cannot be built without your change, and no part of that was shown to be the fault".to_owned()
            }
            Verdict::Absent => format!("it fails as far back as it can be built, at {title}"),
            Verdict::Different => format!("it has failed in this way since {title}, and in another before"),
            Verdict::NoBuild(_) => format!("it fails as far back as {title}; older commits do not build here"),
            _ => format!("it fails as far back as {title}"),
        })
    }

    pub(super) fn evidence(detail: String) -> Self {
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

    /// Adds why the search went no further, and what would take it on.
    pub(super) fn add_way_on(&mut self, way_on: &str) {
        match &mut self.evidence {
            Some(evidence) => evidence.detail += &format!("; {way_on}"),
            None => self.evidence = Self::evidence(way_on.to_owned()).evidence,
        }
    }
}

fn name_commit<T: Snapshot>(culprit: &mut Culprit, history: &History<'_, T>, version: usize) {
    if let Some(commit) = history.commit(version) {
        culprit.commit = Some(commit.id.clone());
        culprit.subject = Some(commit.subject.clone());
    }
}

/// The uncommitted change alone needs no naming: its lines say where they are from.
fn name_candidates<T: Snapshot>(
    culprit: &mut Culprit,
    history: &History<'_, T>,
    editors: &[usize],
) {
    if editors
        .iter()
        .all(|&version| history.commit(version).is_none())
    {
        return;
    }
    for &version in editors {
        culprit
            .candidates
            .push(history.commit(version).map(|commit| commit.id.clone()));
    }
    let titles: Vec<String> = editors
        .iter()
        .map(|&version| history.title(version))
        .collect();
    culprit.finding += &format!(
        "; the lines were edited by {}, and the test could not be run just before",
        titles.join(" and ")
    );
}
