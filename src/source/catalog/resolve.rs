//! Works out which supporting items a name can mean.

use super::{Catalog, Role, Unit};
use crate::source::token::Tok;

impl Catalog {
    /// Whether a `use` in the user's module names the item and its module.
    fn is_imported(&self, user: &Unit, item: &Unit) -> bool {
        let imports = self.imports.get(&(user.suite.clone(), user.module.clone()));
        let names_it = |words: &Vec<String>| {
            words.contains(&item.name)
                && item
                    .module
                    .last()
                    .is_some_and(|module| words.contains(module))
        };
        imports.into_iter().flatten().any(names_it)
    }

    /// The supporting items that a name in `user` can mean: the nearest ones, by module.
    pub fn resolve(&self, user: &Unit, name: &str, usage: Usage) -> Vec<&Unit> {
        let named = self
            .by_name
            .get(name)
            .into_iter()
            .flatten()
            .map(|&index| &self.support[index]);
        let fits = |unit: &&Unit| {
            let is_reachable = unit.suite == user.suite || self.helper_suites.contains(&unit.suite);
            is_reachable
                && unit.is_visible_to(user)
                && match usage {
                    Usage::Method => unit.role == Role::Method && unit.name == name,
                    Usage::Macro => matches!(unit.role, Role::Macro | Role::Other),
                    Usage::Plain => {
                        unit.role != Role::Macro && (unit.role != Role::Method || unit.name != name)
                    }
                }
        };
        let nearness = |unit: &Unit| match usage {
            Usage::Method => 0,
            _ if user.module.starts_with(&unit.module) => 2 + unit.module.len(),
            _ => usize::from(self.is_imported(user, unit)),
        };
        let mut found: Vec<_> = named.filter(fits).collect();
        let nearest = found.iter().map(|unit| nearness(unit)).max();
        found.retain(|unit| Some(nearness(unit)) == nearest);
        found
    }
}

/// How a name is used, which decides what it can mean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    Plain,
    Method,
    Macro,
}

impl Usage {
    pub fn at(toks: &[Tok], index: usize) -> Self {
        match (
            index.checked_sub(1).map(|before| &toks[before]),
            toks.get(index + 1),
        ) {
            (Some(dot), _) if dot.is(".") => Self::Method,
            (_, Some(bang)) if bang.is("!") => Self::Macro,
            _ => Self::Plain,
        }
    }
}
