//! The list of failing tests at the end of the summary, a line for each.

use textwrap::core::display_width;

use super::diagnostic::Diagnostic;
use super::fold::Family;
use super::screen::{Detail, Lines, MARGIN};
use super::style::{BOLD, DIM, RED, YELLOW, clip, fit};
use super::{causes, culprit};
use crate::model::{Allowance, Cause, Class, Ending, StuckThread, TestAnalysis};
use crate::text::escape::printable;

const MAX_LISTED: usize = 20;
/// Less of an error than this is not worth showing beside a name.
const MIN_REMARK: usize = 16;

/// The failing tests, each with as much of its error as fits on its line.
pub fn write(families: &[Family<'_>], detail: Detail, out: &mut Lines) {
    let mut tests = Vec::new();
    for (index, family) in families.iter().enumerate() {
        let members = family.tests().chain(family.cascade.iter().copied());
        tests.extend(
            members
                .enumerate()
                .map(|(place, test)| (place, index, test)),
        );
    }
    let most = if detail == Detail::Verbose {
        usize::MAX
    } else {
        MAX_LISTED
    };
    // One large family must not hide the others.
    tests.sort_by_key(|&(place, _, test)| (test.is_noise(), place));
    let more = tests.split_off(most.min(tests.len()));
    tests.sort_by_key(|&(place, index, _)| (index, place));
    let mut previous: Option<Remark> = None;
    for (.., test) in tests {
        let (colour, label) = match test.ending {
            _ if test.allowed == Some(Allowance::Review) => (YELLOW, "Review"),
            _ if test.allowed.is_some() => (YELLOW, "Allowed"),
            Ending::Rejected => (RED, "Rejected"),
            _ if test.is_noise() && test.cause == Some(Cause::Flaky) => (YELLOW, "Flaky"),
            _ if test.is_noise() => (YELLOW, "Noise"),
            _ => (RED, "Failed"),
        };
        let name = printable(&clip(&test.name)).into_owned();
        let room = (out.columns() + out.gutter).saturating_sub(MARGIN + display_width(&name));
        let remark = remark(test);
        let mut behind = remark.behind_a_name(room, out);
        if behind.contains('\n') && previous.as_ref() == Some(&remark) {
            behind = format!("{DIM}: the same{DIM:#}");
        }
        out.text += &format!("{colour}{label:>12}{colour:#} {name}{behind}\n");
        previous = Some(remark);
    }
    if !more.is_empty() {
        let noise = more.iter().filter(|(.., test)| test.is_noise()).count();
        let noise = if noise > 0 {
            format!(", {noise} of them noise")
        } else {
            String::new()
        };
        out.status(
            BOLD,
            "",
            &format!("and {} more{noise}; -v shows them all", more.len()),
        );
    }
}

/// What the list says of a test.
#[derive(PartialEq)]
enum Remark {
    Words(String),
    /// Two values, of which one alone says nothing.
    Difference(String),
    /// It has a place in the code.
    Place(String),
}

impl Remark {
    /// What must not be cut gets a line of its own, if the name leaves it too little `room`.
    fn behind_a_name(&self, room: usize, out: &Lines) -> String {
        let (Self::Words(text) | Self::Difference(text) | Self::Place(text)) = self;
        let text = printable(text);
        let (width, indent) = (display_width(&text), MARGIN + 2);
        let stays_whole = match self {
            Self::Words(_) => false,
            Self::Difference(_) => out.width.is_some_and(|columns| indent + width <= columns),
            Self::Place(_) => true,
        };
        if stays_whole && width > room {
            let gap = match out.width {
                Some(_) => format!("\n{:indent$}", ""),
                None => " ".to_owned(),
            };
            return format!("{DIM}:{DIM:#}{gap}{DIM}{text}{DIM:#}");
        }
        if text.is_empty() || room < MIN_REMARK.min(width) {
            return String::new();
        }
        format!("{DIM}: {}{DIM:#}", fit(&text, room))
    }
}

fn remark(test: &TestAnalysis) -> Remark {
    let hunks = test.culprit.iter().flat_map(|it| &it.hunks);
    let hunks = Vec::from_iter(hunks.filter(|it| !it.called));
    if let (Some(cause), [hunk, others @ ..]) = (test.cause, &hunks[..]) {
        let mut text = format!("{} at {}", causes::in_words(cause), culprit::place(hunk));
        if !others.is_empty() {
            text += &format!(" and {} more", others.len());
        }
        return Remark::Place(text);
    }
    if let (Some(rate), Some(Cause::Flaky)) = (&test.flakiness, test.cause) {
        let mut text = format!("failed {} of {} runs", rate.failed, rate.runs);
        if rate.at_base == Some(false) {
            text += "; steady at the base";
        }
        return Remark::Words(text);
    }
    let is_unknown = test.cause.is_none_or(|cause| cause == Cause::Unknown);
    if let Some(place) = test
        .stuck
        .iter()
        .find_map(StuckThread::place)
        .filter(|_| is_unknown)
    {
        return Remark::Place(format!("stuck at {place}"));
    }
    // The error tells more than that its cause is unknown.
    match test.cause.filter(|&cause| cause != Cause::Unknown) {
        Some(cause) => Remark::Words(causes::in_words(cause).to_owned()),
        None if test.is_noise() && test.passed_before_change => {
            Remark::Words(format!("{}, but it passed before the change", test.class))
        }
        None if test.is_noise() || test.class == Class::Unknown => {
            Remark::Words(test.class.to_string())
        }
        None => {
            let failure = Diagnostic::new(test);
            match (failure.difference(), &test.location) {
                (Some(values), _) => Remark::Difference(values),
                // The compiler's first error may have left the screen.
                (_, Some(place)) if test.ending == Ending::BuildError => {
                    Remark::Words(format!("{place}: {}", failure.headline()))
                }
                _ => Remark::Words(without_unwrap(failure.headline())),
            }
        }
    }
}

/// The error is what tells, and would be the part that is cut.
fn without_unwrap(headline: String) -> String {
    match headline.strip_prefix("called `Result::unwrap()` on an `Err` value: ") {
        Some(error) => format!("Err({error})"),
        None => headline,
    }
}
