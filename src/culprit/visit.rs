//! Runs the failing test at a commit: the commit's own version of it, or else today's, carried there.

use std::cell::OnceCell;

use super::bench::Places;
use super::trials::{Decisive, Trials};
use super::verdict::Verdict;
use crate::model::{CompileError, Line, Location, Snapshot};
use crate::source::{Carried, Change, Helpers};

/// When a commit gets today's test.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Carry {
    /// If it lacks the test, or the check in it that fails.
    IfLacking,
    /// The test may have gained a case, which no reading can tell from a wrong edit.
    Always,
}

/// What the test did at one commit.
#[derive(Clone)]
pub struct Visit<T> {
    /// The commit's, with the test in them.
    pub files: T,
    /// Whose helpers today's test had. `None` if the commit's own test was run.
    pub helpers: Option<Helpers>,
    pub verdict: Verdict,
    /// Set if it was seen to fail.
    pub places: Option<Places>,
}

impl<T> Visit<T> {
    pub fn is_carried(&self) -> bool {
        self.helpers.is_some()
    }
}

pub struct Visitor {
    pub carry: Carry,
    /// `None` inside if the test cannot be carried.
    carried: OnceCell<Option<Carried>>,
}

impl Visitor {
    pub fn new(carry: Carry) -> Self {
        let carried = OnceCell::new();
        Self { carry, carried }
    }

    /// `what` names the commit, whose own files these are.
    pub fn visit<T: Snapshot>(
        &self,
        trials: &mut Trials<'_, T>,
        files: &T,
        what: &str,
    ) -> Visit<T> {
        if !self.needs_carrying(trials, files) {
            let own = visit_as_it_is(trials, files.clone(), what);
            if own.verdict != Verdict::Absent {
                return own;
            }
        }
        self.visit_carrying(trials, files, what)
    }

    /// The files that [`Self::visit`] would build first.
    pub fn first_try<T: Snapshot>(&self, trials: &Trials<'_, T>, files: &T) -> Option<T> {
        if !self.needs_carrying(trials, files) {
            return Some(files.clone());
        }
        Some(files.edited(&self.carried(trials)?.edits_to(files, Helpers::Todays)?))
    }

    /// With today's test, whatever the commit has.
    fn visit_carrying<T: Snapshot>(
        &self,
        trials: &mut Trials<'_, T>,
        files: &T,
        what: &str,
    ) -> Visit<T> {
        let visit = self.visit_with(trials, files, what, Helpers::Todays);
        // Other helpers cannot mend an error in the test's own lines.
        let carried = self.carried(trials);
        if visit.verdict == Verdict::Absent
            && carried.is_some_and(|carried| carried.has_other_helpers_in(files))
        {
            return self.visit_with(trials, files, what, Helpers::OfTheHost);
        }
        visit
    }

    /// With today's test, and these helpers.
    pub fn visit_with<T: Snapshot>(
        &self,
        trials: &mut Trials<'_, T>,
        files: &T,
        what: &str,
        helpers: Helpers,
    ) -> Visit<T> {
        let mut visit = Visit {
            files: files.clone(),
            helpers: Some(helpers),
            verdict: Verdict::Absent,
            places: None,
        };
        let carried = self.carried(trials);
        let Some(edits) = carried.and_then(|carried| carried.edits_to(files, helpers)) else {
            return visit;
        };
        visit.files = files.edited(&edits);
        let what = format!("{what} with today's test");
        let tried = trials.run(&visit.files, &what, Decisive::PassOrFailure);
        if !are_in_test_code(trials, &visit.files, &tried.sighting.build_errors) {
            visit.verdict = tried.verdict;
        }
        visit.places = tried.sighting.places;
        visit
    }

    /// Whether the test or one of its helpers is seen to differ between two versions.
    pub fn differs_between<T: Snapshot>(&self, trials: &Trials<'_, T>, one: &T, other: &T) -> bool {
        self.carried(trials)
            .is_some_and(|carried| !carried.is_alike_in(one, other))
    }

    fn carried<T: Snapshot>(&self, trials: &Trials<'_, T>) -> Option<&Carried> {
        let (test, versions) = (trials.test, trials.versions);
        let pack = || {
            // Without its neighbours, a test that needs them would pass everywhere.
            if !test.facts.fails_narrowly() {
                return None;
            }
            Carried::pack(&versions.working, &versions.workspace, &[test.failure])
        };
        self.carried.get_or_init(pack).as_ref()
    }

    fn needs_carrying<T: Snapshot>(&self, trials: &Trials<'_, T>, files: &T) -> bool {
        let (failure, versions) = (trials.test.failure, trials.versions);
        let Some(carried) = self.carried(trials) else {
            return false;
        };
        if *files == versions.working {
            return false;
        }
        if self.carry == Carry::Always || carried.is_missing_from(files) {
            return true;
        }
        let definition = Line::of(failure.definition.as_ref(), &versions.workspace);
        let site = Line::of(failure.site(), &versions.workspace);
        let paths: Vec<_> = definition
            .iter()
            .chain(&site)
            .map(|line| line.file.clone())
            .collect();
        let since = Change::between(files, &versions.working, &paths);
        since.is_new_check(
            definition.as_ref().map(Line::parts),
            site.as_ref().map(Line::parts),
        )
    }
}

fn visit_as_it_is<T: Snapshot>(trials: &mut Trials<'_, T>, files: T, what: &str) -> Visit<T> {
    let tried = trials.run(&files, what, Decisive::PassOrFailure);
    Visit {
        files,
        helpers: None,
        verdict: tried.verdict,
        places: tried.sighting.places,
    }
}

/// Whether a build failed for the tests' sake alone, as when they use what the product has yet to get.
fn are_in_test_code<T: Snapshot>(
    trials: &Trials<'_, T>,
    files: &T,
    errors: &[CompileError],
) -> bool {
    let version = Change::between(files, files, &[]);
    let is_test_code = |place: &Location| {
        let file = trials.versions.workspace.join(&place.file);
        version.is_test_code(&file, place.line) == Some(true)
    };
    let is_in_a_test = |error: &CompileError| error.places.iter().any(is_test_code);
    let mut placed = errors
        .iter()
        .filter(|error| !error.places.is_empty())
        .peekable();
    placed.peek().is_some() && placed.all(is_in_a_test)
}
