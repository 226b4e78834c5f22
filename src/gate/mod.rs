//! Decides whether a patch weakens the tests. It is a pure function of the two versions' files.
//!
//! `docs/gate.md` lists the rules, and what the gate cannot see.
//!
//! It accepts:
//!
//! - Product changes, new tests, new assertions, formatting, comments, messages, and printing that
//!   only reads.
//! - A test that is renamed, moved, reordered or split, and a renamed variable or helper.
//! - A name that is changed in the same way in the product and in the tests, and an import that
//!   follows a moved item.
//! - A variable, constant or helper that is extracted or inlined, if each value is worked out as
//!   often as before.
//! - `?` for `unwrap()` in a test's own body, and the reverse.
//! - A stricter check: an exact value in place of `is_err()`, a bound or a pattern, a smaller
//!   tolerance, a longer `contains` on what is plainly a string, a longer `expected`.
//! - A wider range, more cases or more rows, if each must pass (see `wider`). A longer retry or
//!   wait lets a worse product through.
//! - A data file that moves with its package, or with the path by which a test names it. New lines
//!   at the end of a `proptest-regressions` file.
//! - A skip or a freeze that is lifted, and a `cfg` that holds wherever the old one did.
//! - Format arguments that are inlined, and a rename whose old name stays and forwards to the new
//!   one.
//! - Before the old checks: a new assertion, the new variables that it needs, and a call of a
//!   helper that consists only of assertions and `let`s.
//! - An edit to a doctest that is marked `ignore`.
//! - Without `--static`: a new test with no assertion, if it fails on the old code.

mod additions;
mod approval;
mod checks;
mod code;
mod compare;
mod conditions;
mod data;
mod draws;
mod excerpts;
mod implied;
mod inline;
mod likeness;
mod matcher;
mod moves;
mod namesakes;
mod pairing;
pub mod place;
mod planes;
mod rounds;
mod rule;
mod runs;
mod settings;
mod shared;
mod stronger;
#[cfg(test)]
mod tests;
mod uses;
mod wider;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
pub use approval::approval_digest;
pub use planes::InventoryCheck;
pub use rule::Rule;
pub use runs::{BaseTests, early_exits};

use crate::model::{Excerpt, Files, GateFinding, TestId};
use crate::source::Change;
use crate::source::catalog::{Catalog, Unit};
use crate::source::token::Tok;
use crate::text::digest;

pub struct Review {
    pub findings: Vec<GateFinding>,
    /// Whether tests were accepted because a name changed alike in them and in the product.
    pub relies_on_a_rename: bool,
    /// The ids of the patched version's tests that nothing is seen to keep from running.
    pub should_run: Vec<TestId>,
}

/// The base and the patched version.
struct Versions<'a> {
    old_files: &'a dyn Files,
    new_files: &'a dyn Files,
    old: &'a Catalog,
    new: &'a Catalog,
    /// Files that have a new path and the same contents.
    moved_files: Vec<(PathBuf, PathBuf)>,
    /// Changed constants that count as unchanged, because they have findings of their own.
    constants_set_aside: Vec<(&'a Unit, &'a Unit)>,
    /// Whether a name that is spelled as it was counts as unchanged, for the same reason.
    sets_names_aside: bool,
}

/// `workspace` is relative to the root of the files.
pub fn review(
    change: &Change,
    workspace: &Path,
    inventory_check: &InventoryCheck<'_>,
    must_stop: &dyn Fn() -> bool,
) -> Result<Review> {
    let (old, new) = Catalog::read_both(change, workspace)?;
    let (base, patched) = change.files();
    let versions = Versions {
        old_files: base,
        new_files: patched,
        old: &old,
        new: &new,
        moved_files: moved_files(change),
        constants_set_aside: Vec::new(),
        sets_names_aside: false,
    };
    let (mut findings, relies_on_a_rename) = versions.compare_tests(inventory_check, must_stop);
    ensure!(
        !must_stop(),
        "the gate was stopped before it had compared the tests"
    );

    for path in change.changed_paths() {
        if change.was_test_file(path) {
            findings.extend(versions.changed_data(path));
        } else {
            findings.extend(versions.changed_settings(path)?);
        }
    }
    findings.extend(versions.new_test_switches());
    findings.extend(inventory_check.findings());
    let should_run = new
        .tests
        .iter()
        .filter(|test| test.conditions.is_empty())
        .map(|test| test.id())
        .collect();
    let mut findings = shared::joined(findings);
    findings.iter_mut().for_each(excerpts::shorten);
    Ok(Review {
        findings,
        relies_on_a_rename,
        should_run,
    })
}

pub fn finding(
    rule: Rule,
    tests: Vec<TestId>,
    detail: &str,
    before: Option<Excerpt>,
    after: Option<Excerpt>,
) -> GateFinding {
    let (id, what, advice) = rule.words();
    let message = if detail.is_empty() {
        what.to_owned()
    } else {
        format!("{what}: {detail}")
    };
    GateFinding {
        rule: id.to_owned(),
        level: rule.level(),
        tests,
        message,
        before,
        after,
        advice: advice.to_owned(),
        fingerprint: String::new(),
    }
}

/// Puts first what a reviewer should see first: losses, and then the tests whose old version fails.
/// An edit that reaches many tests stays one finding.
pub fn arrange(findings: &mut Vec<GateFinding>) {
    let failing = findings
        .iter()
        .filter(|it| it.rule == Rule::BaseTestFails.words().0);
    let failing: HashSet<TestId> = failing.flat_map(|it| it.tests.clone()).collect();
    findings.sort_by_key(|it| {
        (
            it.level,
            !it.tests.iter().any(|test| failing.contains(test)),
        )
    });
    shared::absorb_failures(findings);
}

/// The new test that the finding says checks nothing.
pub fn idle_test(finding: &GateFinding) -> Option<&TestId> {
    let rule = Rule::ChecksNothing;
    match &finding.tests[..] {
        [test] if finding.rule == rule.words().0 && finding.level == rule.level() => Some(test),
        _ => None,
    }
}

fn moved_files(change: &Change) -> Vec<(PathBuf, PathBuf)> {
    let ((base, patched), changed) = (change.files(), change.changed_paths());
    let only_in = |files: &dyn Files, other: &dyn Files| -> Vec<_> {
        let own = changed.iter().filter(|path| other.read(path).is_none());
        own.filter_map(|path| Some((digest([files.read(path)?], 16), path.clone())))
            .collect()
    };
    let added: std::collections::HashMap<_, _> = only_in(patched, base).into_iter().collect();
    only_in(base, patched)
        .into_iter()
        .filter_map(|(content, from)| Some((from, added.get(&content)?.clone())))
        .collect()
}

impl Versions<'_> {
    fn is_moved_file(&self, old: &Tok, new: &Tok) -> bool {
        let names = |path: &Path, tok: &Tok| {
            tok.string().is_some_and(|text| {
                let end = text.trim_start_matches(['.', '/']);
                !end.is_empty() && path.ends_with(end)
            })
        };
        self.moved_files
            .iter()
            .any(|(from, to)| names(from, old) && names(to, new))
    }

    fn new_test_switches(&self) -> Vec<GateFinding> {
        let excerpts = |catalog: &Catalog, files| -> Vec<_> {
            catalog
                .test_switches
                .iter()
                .filter_map(|(file, lines)| excerpts::source_lines(files, file, *lines))
                .collect()
        };
        let old = excerpts(self.old, self.old_files);
        let mut new = excerpts(self.new, self.new_files);
        let has_more = new.len() > old.len();
        new.retain(|switch| has_more && !old.iter().any(|known| known.text == switch.text));
        new.into_iter()
            .map(|after| finding(Rule::ProductKnowsTests, Vec::new(), "", None, Some(after)))
            .collect()
    }
}
