//! Which tests a change cannot have touched, so that only the others need be compared.

use std::collections::{HashMap, HashSet};

use super::{Catalog, Namespace, Unit, meanings};
use crate::source::token::{Kind, Tok, flatten};

/// What may be different for a test whose own code is not.
pub struct Differences<'a> {
    old: &'a Catalog,
    new: &'a Catalog,
    /// The names of the supporting items that differ, and of those that use them.
    names: HashSet<String>,
}

impl<'a> Differences<'a> {
    pub fn between(old: &'a Catalog, new: &'a Catalog) -> Self {
        let mut differences = Self {
            old,
            new,
            names: HashSet::new(),
        };
        let mut pending: Vec<&str> = Vec::new();
        let all: HashSet<&String> = old.support.keys().chain(new.support.keys()).collect();
        for name in all {
            let [olds, news] =
                [old, new].map(|catalog| catalog.support.get(name).map_or(&[][..], Vec::as_slice));
            let is_same = old.helper_suites == new.helper_suites
                && olds.len() == news.len()
                && olds
                    .iter()
                    .zip(news)
                    .all(|(old, new)| differences.are_alike(old, new));
            if !is_same {
                pending.push(name);
            }
        }
        let mut users: HashMap<String, HashSet<&str>> = HashMap::new();
        for (name, units) in &old.support {
            for unit in units {
                for used in names_in(old, unit) {
                    users.entry(used).or_default().insert(name);
                }
            }
        }
        while let Some(name) = pending.pop() {
            if differences.names.insert(name.to_owned()) {
                pending.extend(users.get(name).into_iter().flatten());
            }
        }
        differences
    }

    /// Whether the two are the same test, with the same helpers.
    pub fn spare(&self, old: &Unit, new: &Unit) -> bool {
        self.are_alike(old, new) && self.names.is_disjoint(&names_in(self.old, old))
    }

    /// Whether they have the same code, in which each name means the same.
    fn are_alike(&self, old: &Unit, new: &Unit) -> bool {
        let mut templates = HashSet::new();
        old.is_same_as(new)
            && old
                .code()
                .zip(new.code())
                .all(|code| self.mean_the_same((old, new), code, &mut templates))
    }

    /// For equal code. A macro's template is read as a part of each caller, unless it is in `seen`.
    fn mean_the_same(
        &self,
        (old_user, new_user): (&Unit, &Unit),
        (old, new): (&[Tok], &[Tok]),
        seen: &mut HashSet<*const Unit>,
    ) -> bool {
        for (index, (before, after)) in old.iter().zip(new).enumerate() {
            let meaning = self.old.meaning(old_user, old, index);
            if meaning != self.new.meaning(new_user, new, index)
                || !self.mean_the_same((old_user, new_user), (&before.inner, &after.inner), seen)
            {
                return false;
            }
            if !matches!(meaning, Some((_, Namespace::Macro))) {
                continue;
            }
            for called in meanings(self.old, old_user, old, index) {
                let callers = (
                    &called.called_at(old_user.call_site(before)),
                    &called.called_at(new_user.call_site(after)),
                );
                let namesakes = self.new.support.get(&called.name).into_iter().flatten();
                let mut twins = namesakes.filter(|twin| called.is_same_as(twin));
                if seen.insert(std::ptr::from_ref(called))
                    && !twins
                        .any(|twin| self.mean_the_same(callers, (&called.body, &twin.body), seen))
                {
                    return false;
                }
            }
        }
        true
    }
}

/// Each part of each path in the unit's code, and the items' own names where those are aliases.
fn names_in(catalog: &Catalog, unit: &Unit) -> HashSet<String> {
    let mut names = HashSet::new();
    for tok in unit.code().flat_map(flatten) {
        if tok.kind == Kind::Name {
            names.extend(tok.text.split("::").map(str::to_owned));
        }
    }
    for path in catalog.items_named_by(unit) {
        names.extend(path.rsplit("::").next().map(str::to_owned));
    }
    names
}

impl Unit {
    /// Wherever in its file it stands.
    fn is_same_as(&self, other: &Self) -> bool {
        let place = |it: &Self| (it.role, it.is_private, it.implements_for.clone(), it.id());
        self.has_the_code_of(other)
            && self.conditions == other.conditions
            && place(self) == place(other)
    }
}
