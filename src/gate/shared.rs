//! Lays a difference at the constants and helpers that changed, so that one edit is one finding.
//!
//! If the old versions of the tests that it reaches fail on the new code, the finding says how many
//! do, in place of a `base-test-fails` for each. A test that was edited too also gets a finding of
//! its own.

use std::collections::HashSet;

use indexmap::IndexMap;
use indexmap::map::Entry;

use super::approval::{EXPECTED_FAILURES, cover};
use super::compare::Weakening;
use super::matcher::Mismatch;
use super::uses::with_helpers;
use super::{Rule, Versions};
use crate::model::GateFinding;
use crate::source::catalog::{Role, Unit, helpers_of};
use crate::source::token::{Tok, arguments, flatten, starts_with, statements};

pub const FEWER_CHECKS: &str = "; fewer checks are sure to be made";

impl<'a> Versions<'a> {
    /// The same versions, compared as if no constant or import of these two tests had changed.
    pub fn apart_from_shared_edits(&'a self, old: &'a Unit, new: &'a Unit) -> Self {
        let mut constants = self.changed_helpers(old, new);
        constants.retain(|(old, _)| old.role == Role::Constant);
        self.setting_aside(constants)
    }

    fn setting_aside(&self, constants: Vec<(&'a Unit, &'a Unit)>) -> Self {
        Self {
            moved_files: self.moved_files.clone(),
            constants_set_aside: constants,
            sets_names_aside: true,
            ..*self
        }
    }

    /// Each constant that was set aside, judged as if no other had changed.
    pub fn changed_constants(&'a self, old: &'a Unit, new: &'a Unit) -> Vec<Weakening<'a>> {
        let place = |it: &Weakening<'_>| {
            let start = it.mismatch.before.first().map(|tok| tok.lines);
            (it.old.map(Unit::id), start)
        };
        let other_edit = self.covers(old, new).err().map(|it| place(&it));
        let mut changed = Vec::new();
        for &(constant, new_constant) in &self.constants_set_aside {
            // One that is set aside would hide those that it is made of.
            let mut others = self.constants_set_aside.clone();
            others.retain(|&(other, _)| {
                let parts = with_helpers(self.old, other);
                !parts.iter().any(|&it| std::ptr::eq(it, constant))
            });
            let alone = self.setting_aside(others);
            let Err(effect) = alone.covers(old, new) else {
                continue;
            };
            // Only the first difference is found, so another edit may hide what this one does.
            let effect = (Some(place(&effect)) != other_edit).then_some(effect);
            let rule = match effect.as_ref().map(|it| it.mismatch.rule) {
                Some(rule @ (Rule::PropertyShrunk | Rule::AssertionErased)) => rule,
                _ => Rule::ExpectedValueChanged,
            };
            let mut weakening =
                Weakening::new(rule, Some(constant), Some(new_constant), &constant.name);
            weakening.is_a_loss = effect.as_ref().is_some_and(|it| it.is_a_loss);
            if effect.is_some_and(|it| has_fewer_rows(&it.mismatch))
                || is_a_shorter_list(&constant.body, &new_constant.body)
                    && self.loops_over(old, constant)
            {
                weakening.is_a_loss = true;
                weakening.detail += FEWER_CHECKS;
            }
            changed.push(weakening);
        }
        changed
    }

    /// Whether a `for` in the test or in a helper of it takes its inputs from the constant.
    fn loops_over(&self, test: &Unit, constant: &Unit) -> bool {
        for unit in with_helpers(self.old, test) {
            let blocks = flatten(&unit.body)
                .map(|tok| &tok.inner)
                .chain([&unit.body]);
            for statement in blocks.flat_map(|block| statements(block)) {
                if let [word, header @ .., _] = statement
                    && word.is("for")
                    && (helpers_of(self.old, unit, header).iter())
                        .any(|&it| std::ptr::eq(it, constant))
                {
                    return true;
                }
            }
        }
        false
    }

    /// The first difference that is not set aside, and each other helper that is weaker.
    pub fn other_edits(&'a self, old: &'a Unit, new: &'a Unit) -> Vec<Weakening<'a>> {
        let mut causes = Vec::from_iter(self.covers(old, new).err());
        for (old, new) in self.changed_helpers(old, new) {
            let is_told = causes
                .iter()
                .any(|it| it.old.is_some_and(|told| std::ptr::eq(told, old)));
            if !is_told
                && old.role != Role::Constant
                && let Err(mismatch) = self.units(old, new, false)
            {
                causes.push(Weakening::of_helper(mismatch, old, Some(new)));
            }
        }
        causes
    }

    /// The supporting items that both tests use, and whose code differs.
    fn changed_helpers(&'a self, old: &'a Unit, new: &'a Unit) -> Vec<(&'a Unit, &'a Unit)> {
        let news = with_helpers(self.new, new).split_off(1);
        let mut changed = Vec::new();
        for old in with_helpers(self.old, old).split_off(1) {
            let mut namesakes = news.clone();
            namesakes.retain(|new| {
                (new.role, &new.name, &new.owner) == (old.role, &old.name, &old.owner)
            });
            if namesakes.iter().any(|new| new.module == old.module) {
                namesakes.retain(|new| new.module == old.module);
            }
            if !namesakes.iter().any(|new| old.has_the_code_of(new)) {
                changed.extend(namesakes.first().map(|&new| (old, new)));
            }
        }
        changed
    }
}

/// Whether a loop goes through a shorter list.
pub fn has_fewer_rows(mismatch: &Mismatch) -> bool {
    let is_of_inputs =
        mismatch.rule == Rule::PropertyShrunk || starts_with(&mismatch.before, &["for"]);
    is_of_inputs && is_a_shorter_list(&mismatch.before, &mismatch.after)
}

fn is_a_shorter_list(old: &[Tok], new: &[Tok]) -> bool {
    let rows = |toks: &[Tok]| {
        flatten(toks)
            .find(|tok| tok.is("["))
            .map(|list| arguments(&list.inner).len())
    };
    rows(old).zip(rows(new)).is_some_and(|(old, new)| new < old)
}

/// One edit that weakens many tests is one finding, of the gravest kind that any of them has.
pub fn joined(findings: Vec<GateFinding>) -> Vec<GateFinding> {
    let mut joined: IndexMap<_, GateFinding> = IndexMap::new();
    for mut finding in findings {
        let (message, before, after) = (
            finding.message.clone(),
            finding.before.clone(),
            finding.after.clone(),
        );
        let edit = match (&before, &after) {
            // The message names both items, and the excerpts are of one use.
            (Some(_), Some(_)) if finding.rule == Rule::Shadowed.words().0 => (message, None, None),
            (Some(_), Some(_)) if !finding.tests.is_empty() => (String::new(), before, after),
            _ => (message, before, after),
        };
        match joined.entry(edit) {
            Entry::Occupied(known) => {
                let known = known.into_mut();
                cover(known, finding.fingerprint.lines());
                known.tests.append(&mut finding.tests);
                if finding.level < known.level {
                    (known.level, known.rule) = (finding.level, finding.rule);
                    (known.message, known.advice) = (finding.message, finding.advice);
                }
            }
            Entry::Vacant(vacant) => drop(vacant.insert(finding)),
        }
    }
    let mut findings = Vec::from_iter(joined.into_values());
    for finding in &mut findings {
        let mut seen = HashSet::new();
        finding.tests.retain(|test| seen.insert(test.clone()));
    }
    findings
}

/// Where one edit reaches several tests, that their old versions fail is told in its finding.
pub fn absorb_failures(findings: &mut Vec<GateFinding>) {
    let mut absorbed = HashSet::new();
    let mut failures = findings.clone();
    failures.retain(|it| it.rule == Rule::BaseTestFails.words().0);
    for edit in findings.iter_mut() {
        if edit.tests.len() < 2 || edit.before.is_none() || edit.fingerprint.is_empty() {
            continue;
        }
        let mut own = failures.clone();
        own.retain(|failure| failure.tests.iter().all(|test| edit.tests.contains(test)));
        if !own.is_empty() {
            let (count, total) = (own.len(), edit.tests.len());
            edit.message += &format!("; the base's version fails for {count} of its {total} tests");
            cover(edit, [EXPECTED_FAILURES]);
            absorbed.extend(own.into_iter().map(|failure| failure.tests));
        }
    }
    findings.retain(|it| it.rule != Rule::BaseTestFails.words().0 || !absorbed.contains(&it.tests));
}
