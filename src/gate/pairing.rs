//! Finds each old test's successor, under whatever name and in whatever file.

use std::collections::{HashMap, HashSet};

use super::approval::{cover, whole_test};
use super::checks::Checks;
use super::compare::Weakening;
use super::excerpts::source_lines;
use super::likeness::Likeness;
use super::matcher::Mismatch;
use super::shared::{FEWER_CHECKS, has_fewer_rows};
use super::{InventoryCheck, Rule, Versions, place};
use crate::model::{GateFinding, Level, Plane, TestId};
use crate::source::catalog::{Differences, Role, Unit};
use crate::source::token::{Tok, render};
use crate::text::digest;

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
                let edited = namesakes.iter().find(|new| !is_unchanged(new));
                let successor = itself.or(edited).or(namesakes.first()).or(moved).copied();
                predecessors.extend(successor.map(|new| (std::ptr::from_ref(new), old)));
                findings.extend(self.explain(old, successor));
            }
        }

        // Any test that is new or edited may be what became of one that seems to be gone.
        for new in &self.new.tests {
            if findings.is_empty()
                || is_unchanged(new) && predecessors.contains_key(&std::ptr::from_ref(new))
            {
                continue;
            }
            let (id, mut lines) = (new.id(), None);
            for finding in &mut findings {
                if finding.rule == Rule::TestRemoved.words().0 || finding.tests.contains(&id) {
                    cover(
                        finding,
                        &*lines.get_or_insert_with(|| whole_test(self.new, new)),
                    );
                }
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
                let mut finding = self.report(new, &weakening);
                cover(&mut finding, whole_test(self.new, new));
                findings.push(finding);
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
        let mut findings = match successor {
            Some(new) if !became_a_fixture => self.each_cause(&weakening, old, new),
            _ => vec![self.report(old, &weakening)],
        };
        let edits = self.edits(old, successor);
        for finding in &mut findings {
            cover(finding, &edits);
        }
        findings
    }

    /// A finding for each constant and each name that changed, and for what else did. `first` is the
    /// first difference of any kind.
    fn each_cause(
        &'a self,
        first: &Weakening<'_>,
        old: &'a Unit,
        new: &'a Unit,
    ) -> Vec<GateFinding> {
        let apart = self.apart_from_shared_edits(old, new);
        let (constants, edits) = (
            apart.changed_constants(old, new),
            apart.other_edits(old, new),
        );
        let names = self.changed_names(old, new);
        let mut shared = Vec::from_iter(
            constants
                .iter()
                .chain(&names)
                .map(|it| self.report(old, it)),
        );
        let mut own = Vec::from_iter(edits.iter().map(|it| self.report(old, it)));
        if first.mismatch.rule.is_about_a_name() || shared.is_empty() && own.is_empty() {
            shared.push(self.report(old, first));
        }
        // Only the first difference in the test itself is told, and a later one may be worse.
        let has_lost = Checks::of(self.new, new).lack_some_of(&Checks::of(self.old, old))
            || edits.iter().any(|it| has_fewer_rows(&it.mismatch));
        let blamed = if own.is_empty() {
            &mut shared
        } else {
            &mut own
        };
        if has_lost && blamed.iter().all(|it| it.level == Level::Review) {
            for finding in blamed {
                finding.level = Level::Block;
                finding.message += FEWER_CHECKS;
            }
        }
        [shared, own].concat()
    }

    fn report(&self, test: &Unit, weakening: &Weakening<'_>) -> GateFinding {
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
            ([was], [is]) if rule.is_about_a_name() => {
                format!("{} instead of {}", is.text, was.text)
            }
            _ => weakening.detail.clone(),
        };
        let mut finding = super::finding(rule, vec![test.id()], &detail, old, new);
        if weakening.is_a_loss {
            finding.level = Level::Block;
        }
        // What a shared edit is called depends on which tests it reaches.
        let is_in_the_test = weakening
            .new
            .or(weakening.old)
            .is_some_and(|it| matches!(it.role, Role::Test | Role::Doctest | Role::Generator));
        if rule.is_about_a_name() {
            cover(&mut finding, [digest([&detail], 16)]);
        } else if is_in_the_test {
            cover(
                &mut finding,
                [digest([rule.words().0, test.id().as_str()], 16)],
            );
        }
        finding
    }
}

/// Tests under different conditions may share an id.
fn by_id(tests: &[Unit]) -> HashMap<TestId, Vec<&Unit>> {
    let mut found: HashMap<_, Vec<_>> = HashMap::new();
    for test in tests {
        found.entry(test.id()).or_default().push(test);
    }
    found
}
