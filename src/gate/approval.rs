//! The digest that approves a patch's findings.
//!
//! A finding's fingerprint is a set of lines, each of which stands for one version of one edited
//! item. What the patch leaves alone is not in it, so the digest outlasts a rebase.
//!
//! The digest covers each edited test with its helpers, each edited constant or helper, and what
//! their names mean. If a test is removed, it also covers every new or edited test, since one of
//! them may be its replacement. It outlasts even a rebase that brings more tests which use an
//! edited constant.

use std::collections::{BTreeSet, HashSet};

use super::uses::{uses_in, with_helpers};
use super::{Rule, Versions};
use crate::model::{Excerpt, GateFinding, TestId};
use crate::source::catalog::{Catalog, Unit};
use crate::source::token::render;
use crate::text::digest;

/// Stands for the failures of the base's tests that an edit of those tests accounts for.
pub const EXPECTED_FAILURES: &str = "failures";

/// What `--approve` must be given.
pub fn approval_digest(findings: &[GateFinding]) -> String {
    let text = |excerpt: &Option<Excerpt>| match excerpt {
        Some(it) => format!("{}\n{}", it.file, it.text),
        None => String::new(),
    };
    let edits = findings.iter().filter(|it| !it.fingerprint.is_empty());
    let edited: HashSet<&TestId> = edits.flat_map(|it| &it.tests).collect();
    let mut parts = BTreeSet::new();
    for it in findings {
        let is_a_failure = it.rule == Rule::BaseTestFails.words().0;
        if !it.fingerprint.is_empty() {
            parts.extend(it.fingerprint.lines().map(str::to_owned));
        } else if is_a_failure && it.tests.iter().all(|test| edited.contains(test)) {
            parts.insert(EXPECTED_FAILURES.to_owned());
        } else {
            let tests = Vec::from_iter(it.tests.iter().map(TestId::as_str)).join("\n");
            let (before, after) = (text(&it.before), text(&it.after));
            parts.insert(digest([&it.rule, &tests, &before, &after], 16));
        }
    }
    digest(parts, 16)
}

/// Adds to what the finding's approval covers.
pub fn cover(finding: &mut GateFinding, lines: impl IntoIterator<Item = impl AsRef<str>>) {
    for line in lines {
        finding.fingerprint += line.as_ref();
        finding.fingerprint.push('\n');
    }
}

impl Versions<'_> {
    /// Both versions of whatever differs in a test and its helpers.
    pub fn edits(&self, old: &Unit, new: Option<&Unit>) -> BTreeSet<String> {
        match new {
            Some(new) => &whole_test(self.old, old) ^ &whole_test(self.new, new),
            None => BTreeSet::from([item(old)]),
        }
    }
}

/// A line for the test and for each of its helpers, and one for each meaning of a name in them.
pub fn whole_test(catalog: &Catalog, test: &Unit) -> BTreeSet<String> {
    let mut lines = BTreeSet::new();
    for unit in with_helpers(catalog, test) {
        lines.insert(item(unit));
        let module = unit.module.join("::");
        for (at, used) in uses_in(catalog, unit).iter().enumerate() {
            // An import serves all of a module. One in a block serves only the uses in there.
            let place = if used.name.space == unit.space {
                module.clone()
            } else {
                format!("{} {at}", unit.path())
            };
            for found in used.meaning.iter().filter(|it| !it.is_a_guess) {
                let name = [&unit.suite, &place, &used.name.text, &found.path];
                lines.insert(digest(name.into_iter().chain(&found.conditions), 16));
            }
        }
    }
    lines
}

/// A digest of its name, its conditions and its code.
fn item(unit: &Unit) -> String {
    let mut parts = vec![unit.id().as_str().to_owned()];
    parts.extend(unit.owner.clone());
    parts.extend(unit.conditions.iter().cloned());
    parts.extend(unit.code().map(render));
    digest(parts, 16)
}
