//! Checks the inventory: every test in a plane, and none moved.

use jiff::civil::Date;

use super::code::{can_exit, is_skip};
use super::{Rule, Versions, place};
use crate::model::{Excerpt, GateFinding, Inventory, Placement, Plane};
use crate::source::catalog::{Role, Unit};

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
            findings.push(super::finding(
                rule,
                vec![id.to_owned()],
                "",
                old.map(|old| self.excerpt(old)),
                Some(self.excerpt(new)),
            ));
        }
        findings
    }

    fn excerpt(&self, placement: &Placement) -> Excerpt {
        Excerpt::new(self.file, placement.line, placement.to_string())
    }

    /// Why a test that is new cannot be accepted as it is.
    pub(super) fn objection_to_new(
        &self,
        versions: &Versions<'_>,
        test: &Unit,
    ) -> Option<(Rule, String)> {
        let never_runs = |condition: &&String| {
            [
                "ignore",
                "any()",
                "false)",
                "FALSE",
                "not(all())",
                "not(test)",
            ]
            .iter()
            .any(|it| condition.contains(it))
        };
        if let Some(skip) = test
            .conditions
            .iter()
            .filter(|it| is_skip(it))
            .find(never_runs)
        {
            Some((Rule::SkipAdded, skip.clone()))
        } else if test.role == Role::Test
            && test.name != "main"
            && can_exit(versions.new, test, &test.body)
        {
            Some((
                Rule::AssertionUnreachable,
                "it can end the process".to_owned(),
            ))
        } else {
            place::plane(versions.new, test)
                .is_none()
                .then(|| (Rule::Unplaced, "it checks nothing".to_owned()))
        }
    }

    /// What `--strict` asks of every test. Even without it, a test may not be struck off the list.
    pub(super) fn strict_objection(
        &self,
        versions: &Versions<'_>,
        old: Option<&Unit>,
        new: &Unit,
    ) -> Option<(Rule, String)> {
        let was_listed = self
            .at_base
            .find(&new.id())
            .is_some_and(|placement| placement.freeze.is_none());
        let was_struck_off = was_listed && self.patched.find(&new.id()).is_none();
        if !(self.is_strict || was_struck_off) || new.role == Role::Generator {
            return None;
        }
        let Some(placement) = self.patched.find(&new.id()) else {
            return Some((Rule::Unplaced, "it is not in the inventory".to_owned()));
        };
        let was_listed_otherwise = self
            .at_base
            .find(&old?.id())
            .is_some_and(|before| before.plane != placement.plane);
        let is_renamed = old?.id() != new.id();
        let reads_otherwise = place::plane(versions.old, old?)
            .is_some_and(|plane| Some(plane) != place::plane(versions.new, new));
        (reads_otherwise || is_renamed && was_listed_otherwise)
            .then(|| (Rule::PlaneChanged, String::new()))
    }
}
