//! Finds each old test's successor, under whatever name and in whatever file.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::checks::Checks;
use super::compare::Weakening;
use super::likeness::Likeness;
use super::matcher::Mismatch;
use super::planes::CHECKS_NOTHING;
use super::{InventoryCheck, Rule, Versions, place};
use crate::model::{Excerpt, Files, GateFinding, Level, Plane, TestId};
use crate::source::catalog::{Differences, Role, Unit, helpers_of};
use crate::source::token::{Tok, arguments, flatten, render, starts_with};
use crate::text::digest;

const MAX_LINES: usize = 12;

impl<'a> Versions<'a> {
    /// The findings, and whether a test was accepted thanks to a rename in the product.
    pub fn compare_tests(
        &'a self,
        inventory_check: &InventoryCheck<'_>,
        must_stop: &dyn Fn() -> bool,
    ) -> (Vec<GateFinding>, bool) {
        let (olds, news) = (by_id(&self.old.tests), by_id(&self.new.tests));
        let is_unchanged = |new: &Unit| {
            olds.get(&new.id())
                .is_some_and(|all| all.iter().any(|old| old.body == new.body))
        };
        let likeness = Likeness::new(
            self.new
                .tests
                .iter()
                .filter(|new| !is_unchanged(new))
                .collect(),
        );
        let differences = Differences::between(self.old, self.new);
        let mut predecessors = HashMap::new();
        let mut findings = Vec::new();
        let mut relies_on_a_rename = false;

        for old in self.old.tests.iter().take_while(|_| !must_stop()) {
            let namesakes = news.get(&old.id()).map_or(&[][..], Vec::as_slice);
            // A stronger namesake must not take its place, or it would pass for a new test.
            let itself = namesakes.iter().find(|&&new| {
                new.body == old.body && !predecessors.contains_key(&std::ptr::from_ref(new))
            });
            let never_ran = old.role == Role::Doctest && old.conditions.contains("```ignore");
            if never_ran || itself.is_some_and(|new| differences.spare(old, new)) {
                predecessors.extend(itself.map(|&new| (std::ptr::from_ref(new), old)));
                continue;
            }
            let touched = likeness.nearest(old);
            let mut candidates = itself.into_iter().chain(namesakes).chain(&touched).copied();
            if let Some((new, by_rename)) =
                candidates.find_map(|new| Some((new, self.covers(old, new).ok()?)))
            {
                predecessors.insert(std::ptr::from_ref(new), old);
                relies_on_a_rename |= by_rename;
            } else if !self.is_split_over(old, &touched) {
                let moved = touched.iter().find(|new| {
                    !olds.contains_key(&new.id()) && (new.name == old.name || new.body == old.body)
                });
                let successor = namesakes.first().or(moved).copied();
                predecessors.extend(successor.map(|new| (std::ptr::from_ref(new), old)));
                findings.extend(self.explain(old, successor));
            }
        }

        let mut reported = HashSet::new();
        for new in &self.new.tests {
            let old = predecessors.get(&std::ptr::from_ref(new)).copied();
            let is_new = old.is_none();
            let as_new = is_new.then(|| inventory_check.objection_to_new(self, new));
            let strictly = || inventory_check.strict_objection(self, old, new);
            if let Some((rule, detail)) = as_new.flatten().or_else(strictly)
                && reported.insert(new.id())
            {
                let weakening = Weakening::new(rule, None, Some(new), detail);
                let is_a_loss = rule == Rule::Unplaced && detail != CHECKS_NOTHING;
                findings.push(self.report(
                    new,
                    Some(new),
                    &Weakening {
                        is_a_loss,
                        ..weakening
                    },
                ));
            }
        }
        (findings, relies_on_a_rename)
    }

    fn explain(&'a self, old: &'a Unit, successor: Option<&'a Unit>) -> Vec<GateFinding> {
        let became_a_fixture = place::plane(self.old, old) == Some(Plane::Property)
            && successor.is_some_and(|new| place::plane(self.new, new) == Some(Plane::Fixture));
        let weakening = if became_a_fixture {
            let detail = "from property to fixture";
            Weakening::new(Rule::PlaneChanged, Some(old), successor, detail)
        } else {
            let found = successor.and_then(|new| self.covers(old, new).err());
            found.unwrap_or_else(|| Weakening::new(Rule::TestRemoved, Some(old), None, ""))
        };
        // Only the first difference in the test itself is told, and a later one may be worse.
        let lacks_checks = |new| Checks::of(self.new, new).lack_some_of(&Checks::of(self.old, old));
        let has_lost = successor.is_some_and(lacks_checks) || has_fewer_rows(&weakening.mismatch);
        let apart;
        let causes = match successor {
            Some(new) if !became_a_fixture => {
                apart = self.apart_from_constants(old, new);
                apart.causes(weakening, old, new)
            }
            _ => vec![weakening],
        };
        let mut findings = Vec::from_iter(causes.iter().map(|it| self.report(old, successor, it)));
        if has_lost && findings.iter().all(|it| it.level == Level::Review) {
            for finding in &mut findings {
                finding.level = Level::Block;
                finding.message += "; fewer checks are sure to be made";
            }
        }
        findings
    }

    fn report(
        &self,
        test: &Unit,
        successor: Option<&Unit>,
        weakening: &Weakening<'_>,
    ) -> GateFinding {
        let Mismatch { before, after, .. } = &weakening.mismatch;
        let rule = weakening.mismatch.rule;
        let is_whole = before.is_empty() && after.is_empty();
        // A setting is the same for all the tests that it turns off, and is not in their source.
        let is_in_source = rule != Rule::TestTurnedOff;
        let excerpt = |unit: Option<&Unit>, toks: &[Tok], files| {
            let unit = unit.filter(|_| is_in_source)?;
            let lines = if is_whole {
                unit.lines
            } else {
                (toks.first()?.lines.0, toks.last()?.lines.1)
            };
            source_lines(files, &unit.file, lines)
        };
        let mut old = excerpt(weakening.old, before, self.old_files);
        let mut new = excerpt(weakening.new, after, self.new_files);
        if let (Some(old), Some(new)) = (&mut old, &mut new)
            && old.text == new.text
            && !is_whole
        {
            // The difference is in a constant or a macro, so show the code with that put in.
            (old.text, new.text) = (render(before), render(after));
        }
        let detail = match (&before[..], &after[..]) {
            ([was], [is]) if rule == Rule::Shadowed => {
                format!("{} instead of {}", is.text, was.text)
            }
            _ => weakening.detail.clone(),
        };
        let mut finding = super::finding(rule, vec![test.id()], &detail, old, new);
        if weakening.is_a_loss {
            finding.level = Level::Block;
        }
        if let Some(new) = successor.filter(|new| new.role != Role::Generator) {
            let units = helpers_of(
                self.new,
                new,
                &Vec::from_iter(new.code().flatten().cloned()),
            )
            .into_iter()
            .chain([new]);
            let mut parts = Vec::from_iter(new.conditions.iter().cloned());
            for unit in units {
                parts.extend(unit.code().map(render));
                parts.extend(self.new.items_named_by(unit));
            }
            finding.fingerprint = digest(parts, 8);
        }
        finding
    }
}

/// Whether a loop goes through a shorter list.
fn has_fewer_rows(mismatch: &Mismatch) -> bool {
    let rows = |toks: &[Tok]| {
        flatten(toks)
            .find(|tok| tok.is("["))
            .map(|list| arguments(&list.inner).len())
    };
    let both = rows(&mismatch.before).zip(rows(&mismatch.after));
    let is_of_inputs =
        mismatch.rule == Rule::PropertyShrunk || starts_with(&mismatch.before, &["for"]);
    is_of_inputs && both.is_some_and(|(old, new)| new < old)
}

/// Tests under different conditions may share an id.
fn by_id(tests: &[Unit]) -> HashMap<TestId, Vec<&Unit>> {
    let mut found: HashMap<_, Vec<_>> = HashMap::new();
    for test in tests {
        found.entry(test.id()).or_default().push(test);
    }
    found
}

pub fn source_lines(files: &dyn Files, file: &Path, (first, last): (u32, u32)) -> Option<Excerpt> {
    let text = files.text(file)?;
    let count = (last.saturating_sub(first) as usize + 1).min(MAX_LINES);
    let lines = text.lines().skip((first as usize).saturating_sub(1));
    let top = lines.clone().next().unwrap_or_default();
    let margin = &top[..top.len() - top.trim_start().len()];
    let lines = lines.map(|line| line.strip_prefix(margin).unwrap_or(line));
    let text = Vec::from_iter(lines.take(count)).join("\n");
    Some(Excerpt::new(file, first, text))
}
