//! Spares a copy the build of the packages that an experiment does not test.

use std::collections::{BTreeMap, BTreeSet};

use crate::cargo::Project;
use crate::model::Target;

/// By default it narrows nothing.
#[derive(Default)]
pub struct Narrowing {
    /// The packages that the user's run had suites of.
    tested: BTreeSet<String>,
    /// Whether each set of packages is built alone as it is among all.
    answers: BTreeMap<BTreeSet<String>, bool>,
}

impl Narrowing {
    pub fn among(tested: BTreeSet<String>) -> Self {
        let answers = BTreeMap::new();
        Self { tested, answers }
    }

    /// The packages of these targets, if it is worth building only those and changes nothing.
    pub fn packages_for(&mut self, targets: &[Target], home: &Project) -> Option<BTreeSet<String>> {
        let packages: BTreeSet<String> = targets
            .iter()
            .map(|target| target.package.clone())
            .collect();
        if packages.is_empty() || self.tested.is_subset(&packages) {
            return None;
        }
        let ask = || home.builds_alike_with_only(&packages);
        let is_alike = *self.answers.entry(packages.clone()).or_insert_with(ask);
        is_alike.then_some(packages)
    }
}
