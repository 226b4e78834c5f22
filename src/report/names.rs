//! Gives each failure a name and an id that no other in the report has.

use std::collections::{HashMap, HashSet};

use crate::model::{Ending, TestAnalysis};

/// Fills in `name` and `id`. `stable_names` has one entry for each test.
pub fn assign(tests: &mut [TestAnalysis], stable_names: &[Option<String>]) {
    let mut uses: HashMap<String, usize> = HashMap::new();
    for test in tests.iter() {
        *uses.entry(own_name(test).to_owned()).or_default() += 1;
    }
    // A name that is already unique is never displaced by one that is made up here.
    uses.retain(|_, uses| *uses == 1);
    let mut names = Unique {
        taken: uses.keys().cloned().collect(),
        ..Unique::default()
    };
    let mut ids = Unique::default();

    for (test, stable_name) in tests.iter_mut().zip(stable_names) {
        let (suite, own) = match test_name(test) {
            Some(name) => (test.suite.as_str(), name),
            None => (own_name(test), ""),
        };
        let name = if uses.contains_key(own_name(test)) {
            own_name(test).to_owned()
        } else {
            names.claim(suite, own)
        };
        test.id = ids
            .claim(suite, stable_name.as_deref().unwrap_or(own))
            .into();
        test.name = name;
    }
}

fn test_name(test: &TestAnalysis) -> Option<&str> {
    test.test.as_deref().filter(|name| !name.trim().is_empty())
}

/// The test's name, or else the suite's, or else a word on what happened.
fn own_name(test: &TestAnalysis) -> &str {
    test_name(test).unwrap_or(match test.ending {
        _ if !test.suite.trim().is_empty() => &test.suite,
        Ending::BuildError => "(build)",
        Ending::Crashed | Ending::Exited | Ending::TimedOut => "(test binary)",
        Ending::Failed | Ending::Unnamed | Ending::Rejected => "(unnamed)",
    })
}

#[derive(Default)]
struct Unique {
    taken: HashSet<String>,
    /// Saves counting from 2 again for each repeat.
    last_number: HashMap<String, usize>,
}

impl Unique {
    /// `SUITE NAME`, or else `SUITE #2 NAME`: it always ends in the runner's own name.
    fn claim(&mut self, suite: &str, name: &str) -> String {
        let mut claimed = join(&[suite, name]);
        let number = self.last_number.entry(claimed.clone()).or_insert(1);
        while !self.taken.insert(claimed.clone()) {
            *number += 1;
            claimed = join(&[suite, &format!("#{number}"), name]);
        }
        claimed
    }
}

fn join(parts: &[&str]) -> String {
    let parts: Vec<_> = parts.iter().copied().filter(|p| !p.is_empty()).collect();
    parts.join(" ")
}
