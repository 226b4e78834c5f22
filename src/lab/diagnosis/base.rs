//! What a run at the base is worth: whether it shows the same failure, and could have passed.

use anyhow::Result;

use super::subject::Subject;
use crate::diagnose::Versions;
use crate::git::Tree;
use crate::lab::compare::seen;
use crate::lab::{Lab, Leaks, Place, Slot};
use crate::model::{ErrorKind, Failure, Match, Observation, Seen};
use crate::parse::FailureText;
use crate::source::StatementFiles;
use crate::text::BoundedText;

pub fn failure_in<'a>(known: &Failure, observation: &'a Observation) -> Option<&'a Failure> {
    observation.suite(&known.suite)?.failure(&known.id())
}

/// If the test runs many cases, and the base fails only some of those that fail today, has the others
/// stand for the test from now on.
pub fn set_stale_cases_aside(subject: &mut Subject<'_>, at_base: &Observation) {
    let known = &mut subject.case.failure;
    let Some(then) = failure_in(known, at_base).filter(|then| !BoundedText::was_cut(&then.output))
    else {
        return;
    };
    let (now, then) = (
        FailureText::failing_cases(&known.output),
        FailureText::failing_cases(&then.output),
    );
    let new: Vec<String> = now.difference(&then).cloned().collect();
    if !new.is_empty() && !then.is_empty() {
        known.new_cases.clone_from(&new);
        subject.facts.change.cases = Some([new, then.into_iter().collect()]);
    }
}

/// Judges a run at the base. One `unwrap` reads like the next, so a failure there is the same only if
/// its statement is.
pub struct BaseJudge<'a> {
    at_base: StatementFiles<'a>,
    working: StatementFiles<'a>,
}

impl<'a> BaseJudge<'a> {
    pub fn new(versions: &'a Versions<Tree>) -> Self {
        Self {
            at_base: StatementFiles::new(&versions.at_base, &versions.workspace),
            working: StatementFiles::new(&versions.working, &versions.workspace),
        }
    }

    pub fn seen(&mut self, subject: &Subject<'_>, observation: &Observation) -> Seen {
        let known = &subject.case.failure;
        let seen = seen(known, observation);
        match failure_in(known, observation) {
            Some(failure)
                if seen.failed()
                    && known.new_cases.is_empty()
                    && self.is_elsewhere(subject, failure) =>
            {
                Seen::Failed(Match::Different)
            }
            _ => seen,
        }
    }

    fn is_elsewhere(&mut self, subject: &Subject<'_>, at_base: &Failure) -> bool {
        let known = &subject.case.failure;
        if place_in_doctest(known) != place_in_doctest(at_base) {
            return true;
        }
        let (Some(place), Some(lines)) = (&at_base.error.location, &subject.lines_at_base) else {
            return false;
        };
        let todays = known.site().and_then(|site| self.working.name_at(site));
        !lines.contains(&place.line) || self.at_base.name_at(place) != todays
    }
}

/// `LINE:COLUMN` in the program that rustdoc wrote. Where that holds all the doctests, an edit to
/// another moves it, so it counts only for an error that does not quote its assertion.
fn place_in_doctest(failure: &Failure) -> Option<Vec<&str>> {
    if !failure.is_doctest() {
        return None;
    }
    let (_, rest) = failure.output.rsplit_once(" panicked at ")?;
    let place = rest.lines().next()?.trim_end_matches(':');
    if place.contains("doctest_bundle_") && failure.error.kind != ErrorKind::Raised {
        return None;
    }
    Some(place.rsplit(':').take(2).collect())
}

/// Notes what the base's build took from today's files, and what its copy lacked.
pub fn note_sources(
    lab: &mut Lab<'_>,
    base: &Tree,
    members: &mut [&mut Subject<'_>],
) -> Result<()> {
    let place = Place::sandbox(Slot::Base, base);
    let shortfall = lab.shortfall(place);
    let unversioned = lab.unversioned(place, base)?;
    let mut not_isolated = Vec::new();
    if let Some(path) = unversioned.of_the_working_tree.first() {
        let path = path.display();
        not_isolated.push(format!(
            "an absolute path leads its build to today's {path}"
        ));
    }
    not_isolated.extend(shortfall);
    not_isolated.extend(Leaks::doubt(&lab.home.project.workspace.target_dir));
    let mut ignored = unversioned.ignored.iter();
    let ignored_source = ignored.find(|path| path.extension() == Some("rs".as_ref()));
    for subject in members {
        let change = &mut subject.facts.change;
        change.not_isolated.extend_from_slice(&not_isolated);
        change.ignored_source = ignored_source.map(|path| path.display().to_string());
    }
    Ok(())
}
