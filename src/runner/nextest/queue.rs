//! Tells which tests nextest is running, for the live line. It says only which have ended, but it
//! starts them in the order of their binaries and names, as many at once as it has threads.

use std::collections::VecDeque;

use super::outcome::Due;

/// By default it knows of no test.
#[derive(Default)]
pub struct Queue {
    /// The suite and the name of each test that has no result.
    left: VecDeque<(String, String)>,
    threads: usize,
}

impl Queue {
    pub fn new(due: &[Due<'_>], threads: usize) -> Self {
        let mut due = Vec::from_iter(due);
        due.sort_by_key(|it| rank(it.suite.name.as_str()));
        let mut left = VecDeque::new();
        for Due { suite, tests } in due {
            for &test in tests {
                left.push_back((suite.name.to_string(), test.to_owned()));
            }
        }
        Self { left, threads }
    }

    pub fn running(&self) -> Vec<String> {
        let first = self.left.iter().take(self.threads);
        first.map(|(_, test)| test.clone()).collect()
    }

    /// A test that was not thought to be running shows that the order is another. Then none is named.
    pub fn has_ended(&mut self, suite: &str, test: &str) {
        let mut first = self.left.iter().take(self.threads);
        match first.position(|it| it.0 == suite && it.1 == test) {
            Some(at) => drop(self.left.remove(at)),
            None => self.left.clear(),
        }
    }
}

/// In a package the library is first, then come the integration tests, and then ids with a kind.
fn rank(suite: &str) -> (&str, bool, &str) {
    let (package, binary) = suite.split_once("::").unwrap_or((suite, ""));
    (package, binary.contains('/'), binary)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::fake::suite;

    #[test]
    fn tests_are_named_until_one_ends_out_of_turn() {
        let (api, web) = (suite("api", []), suite("web", []));
        let due = [(&web, ["d", "e"]), (&api, ["a", "b"])].map(|(suite, tests)| Due {
            suite,
            tests: tests.into(),
        });
        let mut queue = Queue::new(&due, 2);
        queue.has_ended("kiln::api", "b");
        assert_eq!(queue.running(), ["a", "d"]);
        queue.has_ended("kiln::web", "e");
        assert!(queue.running().is_empty());
    }
}
