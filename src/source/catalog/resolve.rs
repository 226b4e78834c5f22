//! Works out which supporting items a name can mean.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::names::{Meaning, Namespace};
use super::{Catalog, Role, Unit};
use crate::source::token::{Kind, Tok};

impl Catalog {
    /// What the path at `index` means, or `None` if there is none: a field's name, for example.
    pub fn meaning(
        &self,
        user: &Unit,
        toks: &[Tok],
        index: usize,
    ) -> Option<(Rc<Meaning>, Namespace)> {
        let tok = &toks[index];
        let namespace = match (&toks[..index], &toks[index + 1..]) {
            _ if tok.kind != Kind::Name => return None,
            ([.., dot], _) if dot.is(".") => Namespace::Method,
            ([.., sign], _) if sign.is_any(&["$", "'"]) && !tok.text.starts_with("crate::") => {
                return None;
            }
            ([.., angle, joint], _) if angle.is(">") && joint.is("::") => return None,
            (_, [colon, ..]) if colon.is(":") => return None,
            (_, [bang, ..]) if bang.is("!") => Namespace::Macro,
            _ => Namespace::Plain,
        };
        let meaning = self
            .names
            .meaning(tok.space, user.space, &tok.text, namespace);
        Some((meaning, namespace))
    }

    /// The path of each item that a name in the unit's own code is seen to mean.
    pub fn items_named_by(&self, unit: &Unit) -> BTreeSet<String> {
        let mut paths = BTreeSet::new();
        let mut pending = Vec::from_iter(unit.code());
        while let Some(toks) = pending.pop() {
            for (index, tok) in toks.iter().enumerate() {
                pending.push(&tok.inner);
                if let Some((meaning, _)) = self.meaning(unit, toks, index) {
                    let certain = meaning.iter().filter(|found| !found.is_a_guess);
                    paths.extend(certain.map(|found| found.path.clone()));
                }
            }
        }
        paths
    }

    /// The supporting items that a name in `user` can mean: the nearest ones, by module. This is
    /// for a method, and for a name that no item or import is seen to bring.
    fn resolve(&self, user: &Unit, name: &str, usage: Usage) -> Vec<&Unit> {
        let fits = |unit: &&Unit| {
            self.is_reachable(unit, user)
                && unit.is_visible_to(user)
                && match usage {
                    Usage::Method => unit.role == Role::Method && unit.name == name,
                    Usage::Macro => unit.role == Role::Macro,
                    Usage::Plain => {
                        unit.role != Role::Macro && (unit.role != Role::Method || unit.name != name)
                    }
                }
        };
        let nearness = |unit: &Unit| {
            if usage != Usage::Method && user.module.starts_with(&unit.module) {
                1 + unit.module.len()
            } else {
                0
            }
        };
        let mut found: Vec<_> = self.support_named(name).filter(fits).collect();
        let nearest = found.iter().map(|unit| nearness(unit)).max();
        found.retain(|unit| Some(nearness(unit)) == nearest);
        found
    }

    fn support_named(&self, name: &str) -> impl Iterator<Item = &Unit> {
        self.support.get(name).into_iter().flatten().map(Rc::as_ref)
    }

    /// The supporting items that a path means. With a type come the methods of its traits.
    fn units_at(&self, user: &Unit, tok: &Tok, path: &str, usage: Usage) -> Vec<&Unit> {
        let namespace = match usage {
            Usage::Macro => Namespace::Macro,
            _ => Namespace::Plain,
        };
        let meaning = self.names.meaning(tok.space, user.space, path, namespace);
        let mut units = Vec::new();
        for found in meaning.iter() {
            let name = found.name();
            for unit in self.support_named(name) {
                let is_meant = match unit.role {
                    Role::Method => unit.name != name && self.is_reachable(unit, user),
                    role => {
                        found.home == Some(unit.space)
                            && (role == Role::Macro) == (usage == Usage::Macro)
                    }
                };
                if is_meant && !found.is_a_guess {
                    units.push(unit);
                }
            }
        }
        // A macro is also in scope below its definition, and a template's names are its caller's.
        let is_settled = usage != Usage::Macro
            && user.role != Role::Macro
            && meaning.iter().any(|found| self.names.is_settled(found));
        if units.is_empty() && !is_settled {
            return self.resolve(user, path.rsplit("::").next().unwrap_or(path), usage);
        }
        units
    }

    fn is_reachable(&self, unit: &Unit, user: &Unit) -> bool {
        unit.suite == user.suite || self.helper_suites.contains(&unit.suite)
    }
}

/// How a name is used, which decides what it can mean.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Usage {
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
    let tok = &toks[index];
    if tok.kind != Kind::Name {
        return Vec::new();
    }
    let usage = match (&toks[..index], &toks[index + 1..]) {
        ([.., dot], _) if dot.is(".") => return catalog.resolve(user, &tok.text, Usage::Method),
        (_, [bang, ..]) if bang.is("!") => Usage::Macro,
        _ => Usage::Plain,
    };
    let is_a_type = |path: &str| {
        let name = path.rsplit("::").next().unwrap_or(path);
        name.starts_with(char::is_uppercase)
    };
    match tok.text.rsplit_once("::") {
        // `Type::method`, where the type is the tests' own.
        Some((owner, method)) if is_a_type(owner) => {
            let mut found = catalog.units_at(user, tok, owner, Usage::Plain);
            if !found.is_empty() || owner == "Self" {
                found.extend(catalog.resolve(user, method, Usage::Method));
            }
            found
        }
        _ => catalog.units_at(user, tok, &tok.text, usage),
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
