//! Compares what each name means that both versions of a test use, whatever else was edited.

use std::collections::HashSet;
use std::ptr;
use std::rc::Rc;

use indexmap::IndexMap;

use super::Versions;
use super::code::variables;
use super::compare::Weakening;
use crate::source::catalog::{Catalog, Meaning, Namespace, Role, Unit, helpers_of, meanings};
use crate::source::token::Tok;

/// One place where a name is used.
pub struct Use<'a> {
    /// A name in a macro's template is on the lines of the call.
    pub name: Tok,
    pub namespace: Namespace,
    pub meaning: Rc<Meaning>,
    /// The supporting item that it means, which is judged by its code.
    helper: Option<&'a Unit>,
    user: &'a Unit,
    is_a_variable: bool,
}

/// A helper's name and owner, or nothing for the test itself; and a name as it is used there.
type Key<'a> = (Option<(&'a str, &'a Option<String>)>, String, Namespace);

/// The test, and the supporting items that it uses.
pub fn with_helpers<'a>(catalog: &'a Catalog, test: &'a Unit) -> Vec<&'a Unit> {
    let code = Vec::from_iter(test.code().flatten().cloned());
    [vec![test], helpers_of(catalog, test, &code)].concat()
}

/// The names in the unit's code, in order, and those in the templates of the macros that it calls.
pub fn uses_in<'a>(catalog: &'a Catalog, unit: &'a Unit) -> Vec<Use<'a>> {
    let mut uses = Vec::new();
    let mut called = HashSet::new();
    let mut pending = vec![(unit.clone(), None)];
    while let Some((reader, call_lines)) = pending.pop() {
        let variables = variables(&reader);
        let mut groups = Vec::from_iter(reader.code());
        while let Some(toks) = groups.pop() {
            for (index, tok) in toks.iter().enumerate() {
                groups.push(&tok.inner);
                let Some((meaning, namespace)) = catalog.meaning(&reader, toks, index) else {
                    continue;
                };
                let mut name = tok.clone();
                name.lines = call_lines.unwrap_or(tok.lines);
                let mut helpers = meanings(catalog, &reader, toks, index);
                helpers.retain(|it| it.role != Role::Method);
                let site = reader.call_site(tok);
                for &helper in &helpers {
                    if helper.role == Role::Macro && called.insert((ptr::from_ref(helper), site)) {
                        pending.push((helper.called_at(site), Some(name.lines)));
                    }
                }
                uses.push(Use {
                    name,
                    namespace,
                    meaning,
                    helper: helpers.first().copied(),
                    user: unit,
                    is_a_variable: namespace == Namespace::Plain && variables.contains(&tok.text),
                });
            }
        }
    }
    uses
}

impl<'a> Versions<'a> {
    /// Each name that has lost one meaning and gained another, in the test or in a helper.
    pub fn changed_names(&'a self, old: &'a Unit, new: &'a Unit) -> Vec<Weakening<'a>> {
        let (olds, news) = (with_helpers(self.old, old), with_helpers(self.new, new));
        let before = by_name(self.old, &olds, &news);
        let mut changed = Vec::new();
        for (key, afters) in by_name(self.new, &news, &olds) {
            let Some(befores) = before.get(&key) else {
                continue;
            };
            let is_kept = |before, after| self.change_of(before, after).is_none();
            let lost = (befores.iter()).find(|old| !afters.iter().any(|new| is_kept(*old, new)));
            let gained = (afters.iter()).find(|new| !befores.iter().any(|old| is_kept(old, *new)));
            if let (Some(lost), Some(gained)) = (lost, gained) {
                changed.extend(self.change_of(lost, gained));
            }
        }
        changed
    }

    fn change_of(&self, before: &Use<'a>, after: &Use<'a>) -> Option<Weakening<'a>> {
        if before.helper.is_some() {
            return None;
        } else if let Some(helper) = after.helper {
            // A name that was not seen to mean anything may be a field's or a variable's.
            let was_an_item = before.meaning.iter().any(|it| !it.is_a_guess);
            return was_an_item.then(|| Weakening::shadowed_by(helper));
        }
        let (old, new) = (
            (&before.name, &before.meaning[..]),
            (&after.name, &after.meaning[..]),
        );
        let mismatch = self.same_meaning(old, new, before.namespace).err()?;
        let whole = Weakening::new(mismatch.rule, Some(before.user), Some(after.user), "");
        Some(Weakening { mismatch, ..whole })
    }
}

/// `units` is a test and its helpers. One that is not among `theirs` counts as a part of the test,
/// since it may have been extracted from there.
fn by_name<'a>(
    catalog: &'a Catalog,
    units: &[&'a Unit],
    theirs: &[&Unit],
) -> IndexMap<Key<'a>, Vec<Use<'a>>> {
    let mut found: IndexMap<_, Vec<Use<'_>>> = IndexMap::new();
    for (at, &unit) in units.iter().enumerate() {
        // A template is read where it is called.
        if unit.role == Role::Macro {
            continue;
        }
        let is_its_like = |it: &&Unit| (&it.name, &it.owner) == (&unit.name, &unit.owner);
        let is_in_both = at > 0 && theirs.iter().skip(1).any(is_its_like);
        let place = is_in_both.then_some((unit.name.as_str(), &unit.owner));
        for one in uses_in(catalog, unit) {
            let key = (place, one.name.text.clone(), one.namespace);
            let known = found.entry(key).or_default();
            if !one.is_a_variable && !known.iter().any(|it| it.meaning == one.meaning) {
                known.push(one);
            }
        }
    }
    found
}
