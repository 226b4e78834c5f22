//! Follows cargo's builds in a log, to see one that was killed.

use std::collections::HashMap;

use crate::text::starts_with_any;

const TESTS_ARE_BUILT: [&str; 2] = ["Finished `test` profile", "Finished test ["];
/// More than any build has. It bounds the memory that a log can take.
const MOST_PACKAGES: usize = 20_000;

#[derive(Default)]
pub struct Builds {
    /// The work of the builds that have not finished, such as `kiln v0.1.0`. Cargo names each piece
    /// once in a build, so the count is that of the builds which have begun it.
    steps: HashMap<String, u32>,
    /// Whether tests have run during those builds. That may be stdout getting ahead of stderr.
    tests_came_between: bool,
    /// Whether a build has finished while another had not.
    is_outlived: bool,
    /// Whether tests were built, and have been neither listed nor started.
    awaits_tests: bool,
    /// Whether another command began before a build had finished.
    was_cut_short: bool,
}

impl Builds {
    /// Notes a line that is a runner's own, or may be its tests' output.
    #[inline]
    pub fn line_of_a_run(&mut self) {
        self.awaits_tests = false;
        self.tests_came_between = !self.steps.is_empty();
        self.was_cut_short |= self.is_outlived;
    }

    pub fn other_line(&mut self, line: &str) {
        let text = line.trim_ascii();
        if line.starts_with(' ') && text.starts_with("Finished ") {
            self.awaits_tests = starts_with_any(text, &TESTS_ARE_BUILT);
            self.finish_one();
        } else if line.starts_with(' ')
            && let Some(work) = work_in(text)
        {
            self.was_cut_short |= self.tests_came_between;
            if self.steps.len() < MOST_PACKAGES {
                *self.steps.entry(work.to_owned()).or_default() += 1;
            }
        } else if self.awaits_tests
            && (text.starts_with("Executable ") || is_listed_by_nextest(text))
        {
            self.awaits_tests = false;
        }
    }

    fn finish_one(&mut self) {
        // Only a build of tests can be overtaken by their output.
        self.was_cut_short |= self.tests_came_between && !self.awaits_tests;
        self.tests_came_between = false;
        self.steps.retain(|_, builds| {
            *builds -= 1;
            *builds > 0
        });
        self.is_outlived = !self.steps.is_empty();
    }

    /// Why the builds keep the log from passing, if they do.
    pub fn loose_end(&self) -> Option<String> {
        if self.was_cut_short || self.tests_came_between {
            Some("cargo began a build, and another command started before it finished".to_owned())
        } else if self.awaits_tests || !self.steps.is_empty() {
            Some("the output stops after cargo began to build".to_owned())
        } else {
            None
        }
    }
}

/// What a line such as `Compiling kiln v0.1.0` begins. Other build tools use that word too, with no
/// such version.
fn work_in(text: &str) -> Option<&str> {
    let (verb, package) = text.split_once(' ')?;
    let work = match verb {
        // Cargo says one or the other of a package.
        "Compiling" | "Checking" => package,
        "Documenting" => text,
        _ => return None,
    };
    let version = package.split(' ').nth(1)?;
    matches!(version.as_bytes(), [b'v', b'0'..=b'9', ..]).then_some(work)
}

/// Such as `kiln tests::fires` or `kiln::api fires`. Without a `::` it could be any two words.
fn is_listed_by_nextest(text: &str) -> bool {
    let is_in_a_name = |c: char| c.is_alphanumeric() || "_-:/ ".contains(c);
    text.contains("::")
        && text.starts_with(char::is_alphabetic)
        && text.split(' ').count() <= 2
        && text.chars().all(is_in_a_name)
}
