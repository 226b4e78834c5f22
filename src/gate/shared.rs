//! Lays a difference at the constants and helpers that changed, so that one edit is one finding.

use std::collections::HashSet;

use indexmap::IndexMap;
use indexmap::map::Entry;

use super::compare::Weakening;
use super::matcher::Mismatch;
use super::{Rule, Versions, approval_digest};
use crate::model::GateFinding;
use crate::source::catalog::{Catalog, Role, Unit, helpers_of};
use crate::source::token::flatten;
use crate::text::digest;

impl<'a> Versions<'a> {
    /// The same versions, compared as if no constant of these two tests had changed.
    pub fn apart_from_constants(&'a self, old: &Unit, new: &Unit) -> Self {
        let mut constants = self.changed_helpers(old, new);
        constants.retain(|(old, _)| old.role == Role::Constant);
        Self {
            moved_files: self.moved_files.clone(),
            constants_set_aside: constants,
            ..*self
        }
    }

    /// What to tell of a test whose first difference is `first`: each constant that was set aside,
    /// the first difference that is left, and each other helper that is weaker.
    pub fn causes(
        &'a self,
        first: Weakening<'a>,
        old: &'a Unit,
        new: &'a Unit,
    ) -> Vec<Weakening<'a>> {
        let mut causes = Vec::new();
        if self.constants_set_aside.is_empty() {
            causes.push(first);
        } else {
            let other = self.covers(old, new).err();
            for &(old, new) in &self.constants_set_aside {
                causes.push(changed_constant(
                    old,
                    new,
                    other.is_none().then_some(&first),
                ));
            }
            causes.extend(other);
        }
        for (old, new) in self.changed_helpers(old, new) {
            let is_told = causes
                .iter()
                .any(|it| it.old.is_some_and(|told| std::ptr::eq(told, old)));
            if !is_told && let Err(mismatch) = self.units(old, new, false) {
                causes.push(Weakening::of_helper(mismatch, old, Some(new)));
            }
        }
        causes
    }

    /// The supporting items that both tests use, and whose code differs.
    fn changed_helpers(&'a self, old: &Unit, new: &Unit) -> Vec<(&'a Unit, &'a Unit)> {
        let used = |catalog: &'a Catalog, test: &Unit| {
            helpers_of(
                catalog,
                test,
                &Vec::from_iter(test.code().flatten().cloned()),
            )
        };
        let news = used(self.new, new);
        let mut changed = Vec::new();
        for old in used(self.old, old) {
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

/// `effect` is what it does to one test, if that is known.
fn changed_constant<'a>(
    old: &'a Unit,
    new: &'a Unit,
    effect: Option<&Weakening<'_>>,
) -> Weakening<'a> {
    let rule = match effect.map(|it| it.mismatch.rule) {
        Some(rule @ (Rule::PropertyShrunk | Rule::AssertionErased)) => rule,
        _ => Rule::ExpectedValueChanged,
    };
    let mut weakening = Weakening::new(rule, Some(old), Some(new), &old.name);
    weakening.is_a_loss = effect.is_some_and(|it| it.is_a_loss);
    // An excerpt of a long table starts where the two part.
    let mut pairs = flatten(&old.body).zip(flatten(&new.body));
    if let Some((before, after)) = pairs.find(|(before, after)| before.text != after.text)
        && let (Some(end), Some(new_end)) = (old.body.last(), new.body.last())
    {
        let (before, after) = (
            [before.clone(), end.clone()],
            [after.clone(), new_end.clone()],
        );
        weakening.mismatch = Mismatch::new(rule, &before, &after);
    }
    weakening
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
                known.fingerprint = digest([&known.fingerprint, &finding.fingerprint], 8);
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
        if edit.tests.len() < 2 || edit.before.is_none() {
            continue;
        }
        let mut own = failures.clone();
        own.retain(|failure| failure.tests.iter().all(|test| edit.tests.contains(test)));
        if !own.is_empty() {
            let (count, total) = (own.len(), edit.tests.len());
            edit.message += &format!("; the base's version fails for {count} of its {total} tests");
            edit.fingerprint = digest([&edit.fingerprint, &approval_digest(&own)], 8);
            absorbed.extend(own.into_iter().map(|failure| failure.tests));
        }
    }
    findings.retain(|it| it.rule != Rule::BaseTestFails.words().0 || !absorbed.contains(&it.tests));
}
