//! Decides which failures are told together, and in which order.

use super::causes;
use super::gather::gather;
use crate::model::{Cause, Class, Culprit, Ending, Location, Report, TestAnalysis};

/// Failures with one thing to look at: a culprit or a cause that was found, or else a place.
pub struct Family<'a> {
    /// Those with the same error are together. None is empty.
    pub errors: Vec<Vec<&'a TestAnalysis>>,
    /// The failures that only followed from these.
    pub cascade: Vec<&'a TestAnalysis>,
}

impl<'a> Family<'a> {
    pub fn first(&self) -> &'a TestAnalysis {
        self.errors[0][0]
    }

    /// Without the cascade.
    pub fn tests(&self) -> impl Iterator<Item = &'a TestAnalysis> {
        self.errors.iter().flatten().copied()
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Kin<'a> {
    Culprit(Option<Cause>, &'a Culprit),
    Cause(Option<Cause>, &'a str, Option<&'a Location>),
    /// The place of a hang is only its test's first line, so those of a suite are told as one.
    Hang(Option<Cause>, Option<&'a str>, &'a str, bool),
    Place(Class, &'a Location),
    Group(&'a str),
}

fn kin(test: &TestAnalysis) -> Kin<'_> {
    if let Some(culprit) = &test.culprit {
        return Kin::Culprit(test.cause, culprit);
    }
    if test.ending == Ending::TimedOut && test.flakiness.is_none() {
        return Kin::Hang(
            test.cause,
            test.finding.as_deref(),
            &test.suite,
            test.is_noise(),
        );
    }
    match (&test.finding, &test.location) {
        (Some(finding), place) => Kin::Cause(test.cause, finding, place.as_ref()),
        (None, Some(place)) => Kin::Place(test.class, place),
        (None, None) => Kin::Group(&test.group),
    }
}

/// Such a test tells the most, so it speaks for its family.
fn fails_beside_its_culprit(test: &TestAnalysis) -> bool {
    let mut hunks = test.culprit.iter().flat_map(|it| &it.hunks);
    let place = test.location.as_ref();
    place.is_some_and(|place| hunks.any(|hunk| hunk.file.ends_with(&place.file)))
}

/// What tests with the same error share.
fn error_of(test: &TestAnalysis) -> &str {
    match test.ending {
        Ending::TimedOut => &test.message,
        _ => &test.group,
    }
}

/// The failures, likely regressions first, so that a size limit never drops one for noise.
pub fn by_urgency(report: &Report) -> Vec<&TestAnalysis> {
    let mut tests: Vec<_> = report.per_test_analysis.iter().collect();
    tests.sort_by_key(|test| {
        (
            test.allowed.is_some(),
            test.is_noise(),
            causes::rank(test.cause),
            rank(test.class),
            test.ending != Ending::BuildError,
        )
    });
    tests
}

/// The likeliest regressions first.
pub fn families(report: &Report) -> Vec<Family<'_>> {
    let (cascade, tests): (Vec<_>, Vec<_>) =
        (by_urgency(report).into_iter()).partition(|test| test.cause == Some(Cause::NoBug));
    let family = |mut tests: Vec<_>| {
        tests.sort_by_key(|&test| !fails_beside_its_culprit(test));
        Family {
            errors: gather(tests, |&test| error_of(test)),
            cascade: Vec::new(),
        }
    };
    let related = gather(tests, |&test| (kin(test), test.allowed));
    let mut families = Vec::from_iter(related.into_iter().map(family));
    for test in cascade {
        let is_its_cause = |other: &TestAnalysis| {
            other.suite == test.suite
                && other.test.is_some()
                && other.test.as_ref() == test.caused_by.first()
        };
        match families.iter_mut().find(|it| it.tests().any(is_its_cause)) {
            Some(found) => found.cascade.push(test),
            None => families.push(family(vec![test])),
        }
    }
    families
}

/// Lower for a class that is likelier to be a regression.
pub fn rank(class: Class) -> u8 {
    match class {
        Class::AssertionFailure => 0,
        Class::ExpectedFailure => 1,
        Class::Unknown => 2,
        Class::TestScaffold => 3,
        Class::PreconditionMissing => 4,
        Class::EnvironmentError => 5,
        Class::IoBackend => 6,
    }
}
