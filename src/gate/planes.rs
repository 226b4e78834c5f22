//! Checks the inventory: every test in a plane, and none moved.

use jiff::civil::Date;

use super::code::{can_exit, is_skip};
use super::{Rule, Versions, place};
use crate::model::{Excerpt, GateFinding, Inventory, Placement, Plane};
use crate::source::catalog::{Role, Unit};
use crate::text::contains_any;

/// Parts of the conditions under which a test never runs.
const NEVER: &[&str] = &[
    "ignore",
    "any()",
    "false)",
    "FALSE",
    "not(all())",
    "not(test)",
];

pub struct InventoryCheck<'a> {
    pub at_base: &'a Inventory,
    pub patched: &'a Inventory,
    /// Where the inventory is, for excerpts.
    pub file: &'a std::path::Path,
    pub is_strict: bool,
    pub today: Date,
}

impl InventoryCheck<'_> {
    /// What the patch did to the inventory itself, and what time did.
    pub fn findings(&self) -> Vec<GateFinding> {
        let excerpt = |it: &Placement| Excerpt::new(self.file, it.line, it.to_string());
        let mut findings = Vec::new();
        for (id, new) in self.patched.iter() {
            let old = self.at_base.get(id);
            let rule = match (old, &new.freeze) {
                (_, Some(freeze)) if !freeze.is_in_force(self.today) => Rule::FreezeExpired,
                (Some(old), Some(_)) if old.is_at_least_as_lenient_as(new) => continue,
                (_, Some(_)) => Rule::PlaneChanged,
                (Some(old), None)
                    if old.plane != new.plane && (self.is_strict || old.plane != Plane::Freeze) =>
                {
                    Rule::PlaneChanged
                }
                _ => continue,
            };
            let (before, after) = (old.map(excerpt), Some(excerpt(new)));
            findings.push(super::finding(rule, vec![id.to_owned()], "", before, after));
        }
        findings
    }

    /// Why a test that is new cannot be accepted as it is.
    pub(super) fn objection_to_new<'a>(
        &self,
        versions: &Versions<'_>,
        test: &'a Unit,
    ) -> Option<(Rule, &'a str)> {
        let never_runs = |condition: &&String| {
            // An example that is marked so is there to be read.
            is_skip(condition) && contains_any(condition, NEVER) && !condition.starts_with("```")
        };
        if let Some(skip) = test.conditions.iter().find(never_runs) {
            Some((Rule::SkipAdded, skip))
        } else if test.role == Role::Test
            && test.name != "main"
            && can_exit(versions.new, test, &test.body)
        {
            Some((Rule::AssertionUnreachable, "it can end the process"))
        } else if place::plane(versions.new, test).is_none() {
            Some((Rule::ChecksNothing, "it checks nothing"))
        } else {
            None
        }
    }

    /// What `--strict` asks of every test. Even without it, a test may not be struck off the list.
    pub(super) fn strict_objection(
        &self,
        versions: &Versions<'_>,
        old: Option<&Unit>,
        new: &Unit,
    ) -> Option<(Rule, &'static str)> {
        let (listed, placement) = (self.at_base.find(&new.id()), self.patched.find(&new.id()));
        let was_struck_off = listed.is_some_and(|it| it.freeze.is_none()) && placement.is_none();
        if !(self.is_strict || was_struck_off) || new.role == Role::Generator {
            return None;
        }
        let Some(placement) = placement else {
            return Some((Rule::Unplaced, "it is not in the inventory"));
        };
        let old = old?;
        let before = self.at_base.find(&old.id());
        let was_listed_otherwise = before.is_some_and(|before| before.plane != placement.plane);
        let reads_otherwise = place::plane(versions.old, old)
            .is_some_and(|plane| Some(plane) != place::plane(versions.new, new));
        (reads_otherwise || old.id() != new.id() && was_listed_otherwise)
            .then_some((Rule::PlaneChanged, ""))
    }
}
