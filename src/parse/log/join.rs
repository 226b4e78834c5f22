//! Joins the results of several files, jobs or services.

use std::collections::{HashMap, HashSet};

use crate::model::{Ending, Failure, Results};

/// A pass in one part never cancels a failure in another.
#[derive(Default)]
pub struct Joined {
    pub(super) parts: Vec<(String, Results)>,
}

impl Joined {
    pub fn add(&mut self, label: &str, results: Results) {
        self.parts.push((label.to_owned(), results));
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    /// A test that failed in the same way in several parts is listed once. If it failed in
    /// different ways, each failure's suite gets its part's label.
    pub fn finish(mut self) -> Results {
        let test_of = |failure: &Failure| (failure.suite.clone(), failure.test.clone());
        let way_of = |failure: &Failure| (test_of(failure), failure.error.message.clone());
        let mut seen = HashSet::new();
        let mut parts_with: HashMap<_, usize> = HashMap::new();
        if self.parts.len() > 1 {
            for (_, Results { failures, .. }) in &mut self.parts {
                failures.retain(|failure| {
                    failure.ending == Ending::Unnamed || !seen.contains(&way_of(failure))
                });
                seen.extend(failures.iter().map(way_of));
                for test in failures.iter().map(test_of).collect::<HashSet<_>>() {
                    *parts_with.entry(test).or_default() += 1;
                }
            }
        }
        let mut all = Results::default();
        for (label, mut results) in self.parts {
            for failure in &mut results.failures {
                if parts_with.get(&test_of(failure)) > Some(&1) {
                    failure.suite = format!("{label} {}", failure.suite).trim().into();
                }
            }
            all.extend(results);
        }
        all
    }
}
