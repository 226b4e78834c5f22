//! A log may hold all of stdout and then all of stderr. Each heading is then far from its suite, and
//! each panic from its test's result. This remembers what is needed to pair them.

use std::collections::HashSet;

use super::binary::Binary;
use crate::model::Failure;
use crate::parse::ignored::MAX_NAMED;
use crate::parse::libtest::Stage;

/// No real test has a longer name.
const LONGEST_NAME: usize = 1_000;

#[derive(Debug, Default)]
pub struct Apart {
    /// How many suites have ended with no heading, and not been given one since.
    spare_suites: u64,
    has_named_tests: bool,
    /// Whether a suite was terse. That is most likely `-q`, with which cargo prints no heading.
    has_unnamed_tests: bool,
    /// The `#[should_panic]` tests that have passed.
    panicking: HashSet<String>,
}

impl Apart {
    #[inline]
    pub fn line(&mut self, text: &str) {
        if let Some(start) = text.strip_suffix(" - should panic ... ok")
            && let Some((_, name)) = start.rsplit_once("test ")
            && name.len() <= LONGEST_NAME
            && self.panicking.len() < MAX_NAMED
        {
            self.panicking.insert(name.to_owned());
        }
    }

    /// Notes a binary that has ended. Returns whether it is a heading whose suite came earlier.
    pub fn pair(&mut self, binary: &Binary) -> bool {
        if binary.is_bare_heading() {
            let has_a_suite =
                self.spare_suites > 0 && self.has_named_tests && !self.has_unnamed_tests;
            self.spare_suites = self.spare_suites.saturating_sub(1);
            return has_a_suite;
        }
        let has_ended = matches!(binary.reader.stage(), Stage::Closed | Stage::SeemsClosed);
        self.has_unnamed_tests |=
            has_ended && !binary.names_a_test && binary.reader.results_seen() > 0;
        if binary.heading.is_some() {
            // The streams are together.
            self.spare_suites = 0;
        } else if has_ended {
            self.spare_suites += 1;
            self.has_named_tests |= binary.names_a_test;
        }
        false
    }

    /// Whether a panic outside every suite may be that of a test which has passed by panicking.
    pub fn may_expect(&self, panic: &Failure) -> bool {
        let is_named = |test: &String| self.panicking.contains(test);
        self.has_unnamed_tests || panic.test.as_ref().is_some_and(is_named)
    }
}
