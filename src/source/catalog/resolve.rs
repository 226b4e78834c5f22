//! Works out which supporting items a name can mean.

use std::rc::Rc;

use super::{Catalog, Role, Unit};
use crate::source::token::{Kind, Tok};

impl Catalog {
    /// Whether a `use` in the user's module names the item and its module.
    fn is_imported(&self, user: &Unit, item: &Unit) -> bool {
        let imports = self.imports.get(&(user.suite.clone(), user.module.clone()));
        let has_module = |words: &[String]| item.module.last().is_some_and(|it| words.contains(it));
        let names_it = |words: &Vec<String>| words.contains(&item.name) && has_module(words);
        imports.into_iter().flatten().any(names_it)
    }

    /// The supporting items that a name in `user` can mean: the nearest ones, by module.
    pub fn resolve(&self, user: &Unit, name: &str, usage: Usage) -> Vec<&Unit> {
        let named = self.support.get(name).into_iter().flatten().map(Rc::as_ref);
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

/// The supporting items that the name at `index` can mean.
pub fn meanings<'a>(
    catalog: &'a Catalog,
    user: &Unit,
    toks: &[Tok],
    index: usize,
) -> Vec<&'a Unit> {
    if toks[index].kind != Kind::Name {
        return Vec::new();
    }
    let segments: Vec<_> = toks[index].text.split("::").collect();
    let usage = match (&toks[..index], &toks[index + 1..]) {
        ([.., dot], _) if dot.is(".") => Usage::Method,
        (_, [bang, ..]) if bang.is("!") => Usage::Macro,
        _ => Usage::Plain,
    };
    match segments[..] {
        // `Type::method`, where the type is the tests' own.
        [.., owner, method] if owner.starts_with(char::is_uppercase) => {
            let mut found = catalog.resolve(user, owner, Usage::Plain);
            if !found.is_empty() || owner == "Self" {
                found.extend(catalog.resolve(user, method, Usage::Method));
            }
            found
        }
        _ => catalog.resolve(user, toks[index].last_name(), usage),
    }
}

/// The supporting items that the code uses, directly or not.
pub fn helpers_of<'a>(catalog: &'a Catalog, user: &Unit, toks: &[Tok]) -> Vec<&'a Unit> {
    fn direct<'a>(catalog: &'a Catalog, user: &Unit, toks: &[Tok], found: &mut Vec<&'a Unit>) {
        for (index, tok) in toks.iter().enumerate() {
            direct(catalog, user, &tok.inner, found);
            for unit in meanings(catalog, user, toks, index) {
                if !found.iter().any(|known| std::ptr::eq(*known, unit)) {
                    found.push(unit);
                }
            }
        }
    }
    let mut found = Vec::new();
    direct(catalog, user, toks, &mut found);
    let mut next = 0;
    while let Some(&unit) = found.get(next) {
        direct(catalog, unit, &unit.body, &mut found);
        next += 1;
    }
    found
}
