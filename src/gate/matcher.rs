//! Decides whether a new piece of test code still checks all that an old one did.
//!
//! It does if each old statement is still there, as it was or stronger, and nothing that was put
//! between them could change what they see or keep them from running.

use std::collections::{HashMap, HashSet};

use super::code::{self, checking_macro, is_assertion, is_loop};
use super::{Rule, Versions};
use crate::source::catalog::{Role, Unit, meanings};
use crate::source::token::{Kind, SpaceId, Tok, flatten, mentions, render, statements};

/// How a path is spelled, compared with the one in its place.
pub enum PathMatch {
    Same,
    /// It changed as a name in the product did.
    Renamed,
    Different,
}

/// The attributes of a test that passes by failing.
pub const MUST_FAIL: [&str; 2] = ["should_panic", "compile_fail"];

/// Where new code checks less than the old, and by which rule.
pub struct Mismatch {
    pub rule: Rule,
    pub before: Vec<Tok>,
    pub after: Vec<Tok>,
}

impl Mismatch {
    pub fn new(rule: Rule, before: &[Tok], after: &[Tok]) -> Self {
        Self {
            rule,
            before: before.to_vec(),
            after: after.to_vec(),
        }
    }
}

/// `Err(None)` is a difference that the statement around it must describe.
pub type Match = Result<(), Option<Mismatch>>;

pub fn require(holds: bool) -> Match {
    holds.then_some(()).ok_or(None)
}

/// Supporting items that stand for each other, and must be compared in turn.
#[derive(Clone)]
pub struct Counterparts<'a> {
    pub olds: Vec<&'a Unit>,
    pub news: Vec<&'a Unit>,
    /// For macros, where each version calls them. That decides what their names mean.
    pub call_sites: Option<(SpaceId, SpaceId)>,
}

/// What matching has settled so far. It is put back when an attempt fails.
#[derive(Clone, Default)]
pub struct Bindings<'a> {
    /// The old names of variables, and their new ones.
    pub variables: HashMap<String, String>,
    pub helpers: Vec<Counterparts<'a>>,
    pub relies_on_a_rename: bool,
}

pub struct Matcher<'a, 'u> {
    pub versions: &'a Versions<'a>,
    pub old: &'u Unit,
    pub new: &'u Unit,
    /// Whether a panic here may be what the test wants, so that a stricter check is a weaker test.
    pub is_meant_to_fail: bool,
    pub old_variables: HashSet<String>,
    pub new_variables: HashSet<String>,
    pub bindings: Bindings<'a>,
}

impl<'a, 'u> Matcher<'a, 'u> {
    pub fn new(
        versions: &'a Versions<'a>,
        old: &'u Unit,
        new: &'u Unit,
        is_meant_to_fail: bool,
    ) -> Self {
        Self {
            versions,
            old,
            new,
            is_meant_to_fail,
            old_variables: code::variables(old),
            new_variables: code::variables(new),
            bindings: Bindings::default(),
        }
    }

    /// Keeps what `attempt` settles only if it succeeds.
    pub fn attempt(&mut self, attempt: impl FnOnce(&mut Self) -> Match) -> Match {
        let (variables, helpers) = (self.bindings.variables.clone(), self.bindings.helpers.len());
        attempt(self).inspect_err(|_| {
            self.bindings.variables = variables;
            self.bindings.helpers.truncate(helpers);
        })
    }

    pub fn block(&mut self, old: &[Tok], new: &[Tok], is_test_body: bool) -> Match {
        let (olds, news) = (statements(old), statements(new));
        let mut next = 0;
        // Assertions that were passed over since the last other statement; they may swap places.
        let mut passed_over: Vec<&[Tok]> = Vec::new();
        for (index, &statement) in olds.iter().enumerate() {
            let mut holds = |candidate: &[Tok]| {
                self.attempt(|it| it.statement(statement, candidate))
                    .is_ok()
            };
            if passed_over.iter().any(|candidate| holds(candidate)) {
                continue;
            }
            let Some(found) = news[next..].iter().position(|candidate| holds(candidate)) else {
                return Err(Some(self.describe(&olds[index..], &news[next..])));
            };
            let added = &news[next..next + found];
            added
                .iter()
                .try_for_each(|added| self.harmless(added, &olds[index..], false))?;
            passed_over.extend(added.iter().filter(|added| is_assertion(added)));
            passed_over.retain(|_| is_assertion(statement));
            next += found + 1;
        }
        let is_value = |last: &&[Tok]| !is_assertion(last) && !is_loop(last);
        let ends_in_a_value =
            old.last().is_some_and(|last| !last.is(";")) && olds.last().is_some_and(is_value);
        match news.get(next) {
            Some(added) if ends_in_a_value && !is_test_body => {
                Err(Some(Mismatch::new(Rule::SetUpChanged, &[], added)))
            }
            // In a loop, what comes last also comes before the next round.
            _ => news[next..].iter().try_for_each(|added| {
                self.harmless(added, if is_test_body { &[] } else { &olds }, is_test_body)
            }),
        }
    }

    pub fn old_name(&self, variable: &str) -> Option<&str> {
        let mut pairs = self.bindings.variables.iter();
        pairs.find_map(|(old, new)| (new == variable).then_some(old.as_str()))
    }

    /// Says what became of the first of `olds`, which none of `news` covers.
    fn describe(&mut self, olds: &[&[Tok]], news: &[&[Tok]]) -> Mismatch {
        let old = olds[0];
        let unclaimed = news.iter().copied().filter(|new| !olds[1..].contains(new));
        let is_akin = |new: &&[Tok]| {
            new[0].last_name() == old[0].last_name() || is_assertion(old) && is_assertion(new)
        };
        let text = render(old);
        if let Some(wrapper) = unclaimed
            .clone()
            .find(|new| new.len() > old.len() || !is_akin(new))
            .filter(|new| render(new).contains(&text))
        {
            return Mismatch::new(Rule::AssertionUnreachable, old, wrapper);
        }
        let Some(new) = unclaimed.clone().find(is_akin) else {
            let rule = match unclaimed.clone().next() {
                _ if old[0].is("for") => Rule::PropertyShrunk,
                Some(_) if is_assertion(old) => Rule::AssertionLoosened,
                None if checking_macro(old).is_some() => Rule::AssertionErased,
                _ if flatten(old).any(|tok| tok.text.contains("assert") || tok.is("unwrap")) => {
                    Rule::AssertionErased
                }
                _ => Rule::SetUpChanged,
            };
            return Mismatch::new(rule, old, unclaimed.clone().next().unwrap_or_default());
        };
        if let Err(Some(inner)) = self.attempt(|it| it.statement(old, new)) {
            return inner;
        }
        let shape = |toks| {
            flatten(toks)
                .filter(|tok| tok.kind != Kind::Literal && !tok.is("-"))
                .map(|tok| &tok.text)
        };
        let rule = match old[0].text.as_str() {
            "for" => Rule::PropertyShrunk,
            _ if self.is_table(old) => Rule::AssertionErased,
            _ if shape(old).eq(shape(new)) && !mentions(old, &["abs"]) => {
                Rule::ExpectedValueChanged
            }
            _ if is_assertion(old) => Rule::AssertionLoosened,
            _ => Rule::SetUpChanged,
        };
        // Of a loop, only the header is shown.
        let body = usize::from(old[0].is("for"));
        Mismatch::new(rule, &old[..old.len() - body], &new[..new.len() - body])
    }

    /// Token for token, but for names that were changed alike and blocks that gained statements.
    pub fn same(&mut self, old: &[Tok], new: &[Tok]) -> Match {
        require(old.len() == new.len())?;
        for (index, (before, after)) in old.iter().zip(new).enumerate() {
            let is_statements =
                |group: &Tok| !group.inner.iter().any(|tok| tok.is_any(&["=>", ",", ":"]));
            match (before.kind, after.kind) {
                (Kind::Name, Kind::Name) => self.same_name(old, new, index)?,
                (Kind::Literal, Kind::Literal) if self.versions.is_moved_file(before, after) => {}
                _ if before.text != after.text => return Err(None),
                _ if before.is("{")
                    && (is_statements(before) && is_statements(after)
                        || before.inner.iter().any(|tok| tok.is(";"))) =>
                {
                    self.block(&before.inner, &after.inner, false)?;
                }
                _ => self.same(&before.inner, &after.inner)?,
            }
        }
        Ok(())
    }

    pub fn is_same(&mut self, old: &[Tok], new: &[Tok]) -> bool {
        self.attempt(|it| it.same(old, new)).is_ok()
    }

    fn same_name(&mut self, old: &[Tok], new: &[Tok], index: usize) -> Match {
        let (before, after) = (&old[index].text, &new[index].text);
        let is_member = index > 0 && old[index - 1].is(".");
        // A value that was ignored may get a name, as long as that hides nothing.
        let is_newly_named =
            before == "_" && index == 0 && old.len() == 1 && !mentions(&self.old.body, &[after]);

        if !is_member
            && (is_newly_named || self.old_variables.contains(before))
            && self.new_variables.contains(after)
        {
            let before = if is_newly_named {
                &format!("_ {after}")
            } else {
                before
            };
            let is_taken = self.old_name(after).is_some_and(|old| old != before);
            let bound = self.bindings.variables.entry(before.clone());
            return require(bound.or_insert_with(|| after.clone()) == after && !is_taken);
        }
        let olds = meanings(self.versions.old, self.old, old, index);
        let mut news = meanings(self.versions.new, self.new, new, index);
        // A method of the tests' own that is new may be any type's.
        news.retain(|unit| !olds.is_empty() || unit.role != Role::Method);
        // A helper is judged by its code. The tests may also add methods to the product's types.
        let is_a_helper = olds
            .iter()
            .chain(&news)
            .any(|unit| unit.role != Role::Method);
        if olds.is_empty() && news.is_empty() {
            match self.versions.match_paths(before, after) {
                PathMatch::Same => {}
                PathMatch::Renamed => self.bindings.relies_on_a_rename = true,
                PathMatch::Different => return Err(None),
            }
        } else if olds.is_empty() && old[index].last_name() != new[index].last_name()
            || news.is_empty() && before != after
        {
            return Err(None);
        } else {
            let is_a_macro = olds.iter().any(|unit| unit.role == Role::Macro);
            let call_sites = (
                self.old.call_site(&old[index]),
                self.new.call_site(&new[index]),
            );
            self.bindings.helpers.push(Counterparts {
                olds,
                news,
                call_sites: is_a_macro.then_some(call_sites),
            });
        }
        if is_a_helper {
            return Ok(());
        }
        self.same_item(old, new, index)
    }
}
