//! The `Failing tests:` list that `xcodebuild` prints last. With `-quiet` nothing else names them.

use std::collections::HashSet;

use super::collector::Collector;
use super::xctest_line::Name;
use crate::model::Ending;

#[derive(Default)]
pub struct ClosingList {
    is_open: bool,
    /// Each test's name with and without its class.
    tests: Vec<(String, String)>,
}

impl ClosingList {
    /// Says whether the line is part of the list.
    pub fn line(&mut self, line: &str) -> bool {
        if !self.is_open {
            self.is_open = line == "Failing tests:";
            return false;
        }
        let is_one_word = !line.contains(' ');
        if line.starts_with("-[") && line.ends_with(']') || is_one_word && line.ends_with(')') {
            let name = Name::parse(line);
            self.tests.push((name.test(), name.method.to_owned()));
            return true;
        }
        // Older versions put each target's tests under its name.
        self.is_open = is_one_word && line.ends_with(':');
        false
    }

    /// Adds the tests that the log has not named before, and says whether some are still missing.
    pub fn finish(self, collector: &mut Collector) -> bool {
        let entries = collector.entries.iter();
        let known: HashSet<_> = entries.filter_map(|entry| entry.test.clone()).collect();
        let mut seen = HashSet::new();
        let mut new = Vec::new();
        for (test, method) in &self.tests {
            let is_known = known.contains(test) || known.contains(method);
            if seen.insert(test) && !is_known {
                new.push(test);
            }
        }
        // The list has function names, so any of them may be a test known by its display name.
        let listed: HashSet<_> = self.tests.iter().flat_map(|(a, b)| [a, b]).collect();
        let is_alias =
            |name: &&String| !listed.contains(name) && (name.contains(' ') || !name.contains('.'));
        let aliases = known.iter().filter(is_alias).count();
        if aliases > 0 {
            return new.len() > aliases;
        }
        for test in new {
            collector.add("", Some(test), Ending::Failed);
        }
        false
    }
}
