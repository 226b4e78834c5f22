//! Follows a path to the items that it means, as rustc does, but under every `cfg` at once.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use super::found::{Found, Meaning, Privately};
use super::imports::{GLOBAL, UNNAMED};
use super::prelude::{STANDARD_CRATES, is_built_in};
use super::{Binding, Declared, Names, Target, plain};
use crate::source::outline::ItemKind;
use crate::source::token::SpaceId;

/// Imports that name each other several times over multiply without forming a cycle.
const MAX_STEPS: usize = 20_000;
const MAX_IMPORTS_IN_A_CHAIN: usize = 32;
/// A glob's path may start with a name that another glob brings.
const ROUNDS_OF_GLOBS: usize = 3;

/// How a name is used. A module, a function and a macro may share one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Namespace {
    /// Before a `::`.
    Prefix,
    /// A value or a type.
    Plain,
    Macro,
    /// After a dot. It stands for the traits in scope that have such a method.
    Method,
    Any,
}

impl Names {
    /// To be called when every file has been read.
    pub fn resolve_globs(&mut self) {
        for _ in 0..ROUNDS_OF_GLOBS {
            let mut resolved = Vec::new();
            for (&id, space) in &self.spaces {
                for (at, glob) in space.globs.iter().enumerate() {
                    let mut search = Search::new(self, SpaceId::CALL_SITE);
                    resolved.push((id, at, search.import(id, &glob.path, Namespace::Prefix)));
                }
            }
            for (id, at, targets) in resolved {
                self.space_mut(id).globs[at].targets = targets;
            }
        }
    }

    /// What a path means in a space. In a macro's template, that depends on the `call_site`.
    pub fn meaning(
        &self,
        id: SpaceId,
        call_site: SpaceId,
        path: &str,
        namespace: Namespace,
    ) -> Rc<Meaning> {
        let mut answers = self.answers.borrow_mut();
        let answers = answers.entry((id, call_site, namespace)).or_default();
        if let Some(known) = answers.get(path) {
            return Rc::clone(known);
        }
        let mut search = Search::new(self, call_site);
        let found = if namespace == Namespace::Method {
            search.traits_with(id, path)
        } else {
            let segments: Vec<&str> = path.split("::").map(plain).collect();
            search.path(id, &segments, namespace, false)
        };
        let meaning = Rc::new(settled(found));
        answers.insert(path.to_owned(), Rc::clone(&meaning));
        meaning
    }

    /// What the entry of a [`Found`] of another version means in this one.
    pub fn at_entry(&self, entry: &str, namespace: Namespace) -> Meaning {
        let segments: Vec<&str> = [GLOBAL].into_iter().chain(entry.split("::")).collect();
        let mut search = Search::new(self, SpaceId::CALL_SITE);
        settled(search.path(SpaceId::CALL_SITE, &segments, namespace, false))
    }

    /// Whether it is surely no item that a macro has made out of sight.
    pub fn is_settled(&self, found: &Found) -> bool {
        found.home.is_some()
            || self.is_foreign(found) && found.path.contains("::") && !found.is_a_guess
    }

    /// Whether it is built in, or belongs to a crate outside the workspace.
    pub fn is_foreign(&self, found: &Found) -> bool {
        found.home.is_none() && !self.crates.contains_key(found.crate_name())
    }

    /// How a message names it.
    pub fn described(&self, found: &Found) -> String {
        let mut text = if self.is_foreign(found) {
            found.path.clone()
        } else {
            found.entry.clone()
        };
        for condition in &found.conditions {
            text += &format!(" under {condition}");
        }
        text
    }

    /// The `cfg` of test code. The product is free to change its own.
    fn condition_of(&self, declared: Declared) -> Option<String> {
        if declared.is_the_products() {
            return None;
        }
        self.conditions.get(declared.condition?).cloned()
    }

    fn privacy_of(&self, declared: Declared) -> Option<Privately> {
        if declared.is_exported {
            return None;
        }
        let condition = declared.condition.and_then(|at| self.conditions.get(at));
        Some(Privately(condition.cloned()))
    }

    /// The space itself, and then each that it is in.
    fn outwards(&self, id: SpaceId) -> impl Iterator<Item = SpaceId> {
        std::iter::successors(Some(id), |id| self.spaces.get(id)?.parent)
    }

    pub(super) fn root_of(&self, id: SpaceId) -> SpaceId {
        self.outwards(id).last().unwrap_or(id)
    }

    /// A module as what a path has led to.
    fn as_found(&self, id: SpaceId) -> Option<Found> {
        Some(Found {
            members: Some(id),
            ..Found::defined(self.spaces.get(&id)?.path.clone(), id, false)
        })
    }
}

/// Without the guesses, if anything is certain.
fn settled(mut found: Vec<Found>) -> Meaning {
    if found.iter().any(|one| !one.is_a_guess) {
        found.retain(|one| !one.is_a_guess);
    }
    found.sort_by(|a, b| {
        (&a.path, &a.entry, &a.conditions).cmp(&(&b.path, &b.entry, &b.conditions))
    });
    found.dedup();
    found
}

fn is_certain(found: &[Found]) -> bool {
    found.iter().any(|one| !one.is_a_guess)
}

fn fits(kind: Option<ItemKind>, namespace: Namespace) -> bool {
    use ItemKind::{MacroRules, Module, Trait, Type};
    match (kind, namespace) {
        (None, _) | (_, Namespace::Any) => true,
        (Some(kind), Namespace::Prefix) => matches!(kind, Module | Trait | Type),
        (Some(kind), Namespace::Macro) => kind == MacroRules,
        (Some(kind), _) => !matches!(kind, MacroRules | Module),
    }
}

/// The state of one question.
struct Search<'a> {
    names: &'a Names,
    call_site: SpaceId,
    /// The imports that are being followed. None of them can stand for itself.
    open_imports: Vec<&'a Binding>,
    steps: usize,
}

/// What one space's own items and imports say of a name.
#[derive(Default)]
struct Answer {
    found: Vec<Found>,
    /// Whether that holds under every `cfg`, so that nothing further away counts.
    is_final: bool,
}

impl<'a> Search<'a> {
    fn new(names: &'a Names, call_site: SpaceId) -> Self {
        Self {
            names,
            call_site,
            open_imports: Vec::new(),
            steps: 0,
        }
    }

    fn import(&mut self, id: SpaceId, path: &[String], namespace: Namespace) -> Vec<Found> {
        let segments: Vec<&str> = path.iter().map(String::as_str).collect();
        self.path(id, &segments, namespace, true)
    }

    fn path(
        &mut self,
        id: SpaceId,
        segments: &[&str],
        namespace: Namespace,
        is_import: bool,
    ) -> Vec<Found> {
        let namespace_before = |rest: &[&str]| match rest {
            [] => namespace,
            _ => Namespace::Prefix,
        };
        let (mut found, mut rest) = match segments {
            [] => return Vec::new(),
            [GLOBAL, name, rest @ ..] => (vec![self.crate_named(name)], rest),
            [name, rest @ ..] => (
                self.start(id, name, namespace_before(rest), is_import),
                rest,
            ),
        };
        while let Some((name, after)) = rest.split_first() {
            rest = after;
            let mut members = Vec::new();
            for owner in found {
                let conditions = owner.conditions.clone();
                for mut member in self.member(owner, name, namespace_before(rest)) {
                    member.conditions.extend(conditions.iter().cloned());
                    members.push(member);
                }
            }
            found = settled(members);
        }
        found
    }

    fn crate_named(&self, name: &str) -> Found {
        let root = self.names.crates.get(name);
        let root = root.and_then(|&root| self.names.as_found(root));
        root.unwrap_or_else(|| Found::unseen(name))
    }

    /// The blocks around the code, innermost first, and then their module.
    fn surroundings(&self, id: SpaceId) -> Vec<SpaceId> {
        let mut all = Vec::new();
        let spaces = self.names.outwards(id);
        for id in spaces.chain(self.names.outwards(self.call_site)) {
            if let Some(space) = self.names.spaces.get(&id) {
                all.push(id);
                if !space.is_block {
                    break;
                }
            }
        }
        all
    }

    /// What the first segment of a path means.
    fn start(
        &mut self,
        id: SpaceId,
        name: &str,
        namespace: Namespace,
        is_import: bool,
    ) -> Vec<Found> {
        let surroundings = self.surroundings(id);
        let module = surroundings.last().copied().unwrap_or(id);
        let root = self.names.root_of(module);
        let own_module = self.names.as_found(module);
        match (name, namespace, own_module) {
            ("crate", ..) => return Vec::from_iter(self.names.as_found(root)),
            ("self", Namespace::Prefix, Some(own)) => return vec![own],
            ("super", _, Some(own)) => return self.member(own, name, namespace),
            _ => {}
        }
        let mut found = Vec::new();
        for id in surroundings {
            let answer = self.in_space(id, name, namespace);
            found.extend(answer.found);
            if answer.is_final {
                return found;
            }
        }
        let is_a_crate = namespace == Namespace::Prefix || is_import;
        if !is_certain(&found) && (is_import || namespace == Namespace::Prefix) {
            // An `extern crate` at the root counts everywhere, and in the edition of 2015 an
            // import starts there.
            let at_root = self.own_bindings(root, name, namespace, module).found;
            let is_known = self.names.crates.contains_key(name) || is_built_in(name);
            let counts = |one: &Found| is_import && !is_known || one.name() == one.path;
            found.extend(at_root.into_iter().filter(counts));
        }
        if is_certain(&found) {
            return found;
        }
        let is_known = self.names.crates.contains_key(name) || STANDARD_CRATES.contains(&name);
        if is_built_in(name) || is_a_crate && (is_known || is_import || found.is_empty()) {
            found.push(self.crate_named(name));
        } else if is_a_crate {
            found.push(Found::unseen(name).guessed());
        }
        settled(found)
    }

    /// What `owner::name` means. A type stands for its functions and constants.
    fn member(&mut self, owner: Found, name: &str, namespace: Namespace) -> Vec<Found> {
        let Some(id) = owner.members else {
            if owner.is_a_type {
                return vec![owner];
            }
            return vec![owner.unseen_member(name)];
        };
        if name == "super" {
            let parent = self.names.outwards(id).nth(1);
            return Vec::from_iter(parent.and_then(|parent| self.names.as_found(parent)));
        }
        let mut found = self.in_space(id, name, namespace).found;
        if found.is_empty() && owner.is_a_type {
            return vec![owner];
        } else if found.is_empty() && self.in_space(id, name, Namespace::Any).found.is_empty() {
            return vec![owner.unseen_member(name)];
        }
        if owner.entry != owner.path {
            for member in &mut found {
                member.entry = format!("{}::{name}", owner.entry);
                member.private_import.clone_from(&owner.private_import);
                if let Some(import) = &mut member.private_import {
                    import.entry = format!("{}::{name}", import.entry);
                }
            }
        }
        found
    }

    /// What the name means in one space, itself or through its globs.
    fn in_space(&mut self, start: SpaceId, name: &str, namespace: Namespace) -> Answer {
        let mut total = Answer::default();
        let mut seen = HashSet::new();
        // With each space: the one whose glob led to it, the entry if the product has fixed it, and
        // the conditions of the globs.
        let mut pending = vec![(
            start,
            start,
            None::<(String, Option<Privately>)>,
            BTreeSet::new(),
        )];
        while let Some((id, importer, entry, conditions)) = pending.pop() {
            let Some(space) = self.names.spaces.get(&id) else {
                continue;
            };
            if !seen.insert((id, self.is_inside(importer, id))) || self.steps > MAX_STEPS {
                continue;
            }
            let Answer {
                mut found,
                is_final,
            } = self.own_bindings(id, name, namespace, importer);
            total.is_final |= is_final;
            if space.is_opaque && found.is_empty() {
                found.push(Found::unseen(&format!("{}::{name}", space.path)).guessed());
            }
            for glob in &space.globs {
                let has_it = !glob.only_macros || namespace == Namespace::Macro;
                if is_final || !has_it || !self.can_see(glob.declared, id, importer) {
                    continue;
                }
                for target in &glob.targets {
                    let mut entry = entry.clone();
                    if glob.declared.is_the_products() {
                        let privacy = self.names.privacy_of(glob.declared);
                        entry.get_or_insert_with(|| (format!("{}::{name}", space.path), privacy));
                    } else if target.entry != target.path {
                        let import = target.private_import.as_ref();
                        let privacy = import.map(|import| Privately(import.condition.clone()));
                        entry.get_or_insert_with(|| (format!("{}::{name}", target.entry), privacy));
                    }
                    let mut conditions = &conditions | &target.conditions;
                    conditions.extend(self.names.condition_of(glob.declared));
                    match target.members {
                        Some(members) => pending.push((members, id, entry, conditions)),
                        None => found.push(target.unseen_member(name).guessed()),
                    }
                }
            }
            for mut one in found {
                if let Some((entry, privacy)) = entry.clone() {
                    one.pass_on(entry, privacy);
                }
                one.conditions.extend(conditions.iter().cloned());
                total.found.push(one);
            }
        }
        total
    }

    fn own_bindings(
        &mut self,
        id: SpaceId,
        name: &str,
        namespace: Namespace,
        importer: SpaceId,
    ) -> Answer {
        let mut answer = Answer::default();
        self.steps += 1;
        let Some(space) = self.names.spaces.get(&id) else {
            return answer;
        };
        for binding in space.bindings.get(name).into_iter().flatten() {
            if !self.can_see(binding.declared, id, importer) {
                continue;
            }
            let mut found = match &binding.target {
                Target::Item { found, kind } if fits(*kind, namespace) => vec![found.clone()],
                Target::Import(path) if self.may_follow(binding) => {
                    self.open_imports.push(binding);
                    let found = self.import(id, path, namespace);
                    self.open_imports.pop();
                    found
                }
                _ => continue,
            };
            for one in &mut found {
                // A private item's entry is its path, which may be that of its file.
                let entry = || format!("{}::{name}", space.path);
                match binding.target {
                    _ if !binding.declared.is_the_products() => {}
                    Target::Import(_) => {
                        one.pass_on(entry(), self.names.privacy_of(binding.declared))
                    }
                    Target::Item { .. } if binding.declared.is_public => one.pass_on(entry(), None),
                    Target::Item { .. } => {}
                }
                one.conditions
                    .extend(self.names.condition_of(binding.declared));
            }
            answer.is_final |= !found.is_empty() && !binding.declared.is_conditional;
            answer.found.extend(found);
        }
        answer
    }

    fn may_follow(&self, import: &Binding) -> bool {
        let mut open = self.open_imports.iter();
        self.steps <= MAX_STEPS
            && open.len() < MAX_IMPORTS_IN_A_CHAIN
            && !open.any(|&other| std::ptr::eq(other, import))
    }

    fn can_see(&self, declared: Declared, home: SpaceId, importer: SpaceId) -> bool {
        declared.is_public || self.is_inside(importer, home)
    }

    fn is_inside(&self, inner: SpaceId, outer: SpaceId) -> bool {
        self.names.outwards(inner).any(|id| id == outer)
    }

    /// The workspace's traits that are in scope and declare the method.
    fn traits_with(&mut self, id: SpaceId, method: &str) -> Vec<Found> {
        let Some(declaring) = self.names.traits_by_method.get(method) else {
            return Vec::new();
        };
        let mut traits = Vec::new();
        for name in declaring.iter().map(String::as_str).chain([UNNAMED]) {
            traits.extend(self.start(id, name, Namespace::Plain, false));
        }
        traits.retain(|found| found.is_a_type && declaring.contains(found.name()));
        traits
    }
}
