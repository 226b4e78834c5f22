//! Follows cargo's builds in a log, to see one that was killed.

use std::collections::HashSet;

use crate::text::starts_with_any;

const TESTS_ARE_BUILT: [&str; 2] = ["Finished `test` profile", "Finished test ["];
/// Cargo names a package once in a build, under one of these words.
const PACKAGE_STEPS: [&str; 2] = ["Compiling ", "Checking "];
/// More than any build has. It bounds the memory that a log can take.
const MOST_PACKAGES: usize = 20_000;

#[derive(Default)]
pub struct Builds {
    /// The steps of the build that has not finished yet, such as `Compiling kiln v0.1.0`.
    steps: HashSet<String>,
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
        if !self.steps.is_empty() {
            self.was_cut_short = true;
            self.steps.clear();
        }
    }

    pub fn other_line(&mut self, line: &str) {
        let text = line.trim_ascii();
        if starts_with_any(text, &["Finished ", "Executable "]) {
            self.steps.clear();
            self.awaits_tests = line.starts_with(' ') && starts_with_any(text, &TESTS_ARE_BUILT);
        } else if line.starts_with(' ') && is_a_packages_step(text) {
            if self.steps.contains(text) {
                self.was_cut_short = true;
            } else if self.steps.len() < MOST_PACKAGES {
                self.steps.insert(text.to_owned());
            }
        } else if self.awaits_tests && is_listed_by_nextest(text) {
            self.awaits_tests = false;
        }
    }

    /// Why the builds keep the log from passing, if they do.
    pub fn loose_end(&self) -> Option<String> {
        if self.was_cut_short {
            Some("cargo began a build, and another command started before it finished".to_owned())
        } else if self.awaits_tests || !self.steps.is_empty() {
            Some("the output stops after cargo began to build".to_owned())
        } else {
            None
        }
    }
}

/// Such as `Compiling kiln v0.1.0`. Other build tools say `Compiling` too, with no such version.
fn is_a_packages_step(text: &str) -> bool {
    if !starts_with_any(text, &PACKAGE_STEPS) {
        return false;
    }
    let version = text.split(' ').nth(2).unwrap_or_default();
    matches!(version.as_bytes(), [b'v', b'0'..=b'9', ..])
}

/// Such as `kiln tests::fires` or `kiln::api fires`. Without a `::` it could be any two words.
fn is_listed_by_nextest(text: &str) -> bool {
    let is_in_a_name = |c: char| c.is_alphanumeric() || "_-:/ ".contains(c);
    text.contains("::")
        && text.starts_with(char::is_alphabetic)
        && text.split(' ').count() <= 2
        && text.chars().all(is_in_a_name)
}
