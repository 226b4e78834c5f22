//! What an experiment changes around the tests.

use std::collections::BTreeMap;

/// The default changes nothing: the tests run as they did for the user.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Conditions {
    /// Set for the tests, and not for their build.
    pub variables: BTreeMap<String, String>,
    /// How many tests run at once.
    pub threads: Option<u32>,
}

impl Conditions {
    pub const UNCHANGED: Self = Self {
        variables: BTreeMap::new(),
        threads: None,
    };

    /// One phrase for each, such as "with TZ=UTC".
    pub fn phrases(&self) -> Vec<String> {
        let mut phrases = Vec::new();
        for (name, value) in &self.variables {
            phrases.push(format!("with {name}={value}"));
        }
        if let Some(threads) = self.threads {
            phrases.push(format!("with --test-threads={threads}"));
        }
        phrases
    }
}
