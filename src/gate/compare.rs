//! Compares one old test with one new test, and then the helpers that they use.

use std::collections::HashSet;
use std::ptr;

use super::code::{is_assertion, is_skip, mutated, variables};
use super::inline::{flattened, with_constants};
use super::matcher::{Bindings, Counterparts, MUST_FAIL, Match, Matcher, Mismatch};
use super::wider::Growth;
use super::{Rule, Versions, conditions};
use crate::source::catalog::{Found, Role, Unit, helpers_of};
use crate::source::token::{Kind, Tok, flatten, mentions, render, statements};

/// Attributes that say only that a function is a test, or whether it runs.
const NOT_COMPARED: &[&str] = &["test", "ignore", "cfg", "cfg_attr", "should_panic"];

/// The attributes that give a test its inputs, or say how many it gets.
const OF_INPUTS: &[&str] = &[
    "property_test",
    "proptest",
    "proptest_config",
    "quickcheck",
    "test_matrix",
];

/// The attributes that run a function as a test, and do no more.
const TEST_ATTRIBUTES: &[&str] = &["test", "async_std::test", "test_log::test", "tokio::test"];

/// These add a case or a limit. `->` starts a helper's return type.
const MAY_BE_ADDED: &[&str] = &["->", "case", "rstest", "serial", "test_case", "timeout"];

/// Proptest's default number of cases.
const PROPTEST_CASES: u32 = 256;

/// A mismatch, and the items that it is in: the tests themselves, or helpers of theirs.
pub struct Weakening<'a> {
    pub mismatch: Mismatch,
    pub old: Option<&'a Unit>,
    pub new: Option<&'a Unit>,
    pub detail: String,
    /// Whether a check is lost, though the rule does not say so.
    pub is_a_loss: bool,
}

impl<'a> Weakening<'a> {
    pub fn new(rule: Rule, old: Option<&'a Unit>, new: Option<&'a Unit>, detail: &str) -> Self {
        Self {
            mismatch: Mismatch::new(rule, &[], &[]),
            old,
            new,
            detail: detail.to_owned(),
            is_a_loss: false,
        }
    }

    /// A name's new meaning is told as such, since the helper's own code may be as it was.
    pub fn of_helper(mut mismatch: Mismatch, old: &'a Unit, new: Option<&'a Unit>) -> Self {
        let is_a_loss = mismatch.rule.is_a_loss();
        if !mismatch.rule.is_about_a_name() {
            mismatch.rule = Rule::HelperWeakened;
        }
        Self {
            mismatch,
            old: Some(old),
            new,
            detail: old.name.clone(),
            is_a_loss,
        }
    }

    pub fn shadowed_by(item: &'a Unit) -> Self {
        Self::new(Rule::Shadowed, None, Some(item), &item.name)
    }
}

impl<'a> Versions<'a> {
    /// If `new` checks all that `old` did, whether that relies on a name changed in the product.
    pub fn covers(&'a self, old: &'a Unit, new: &'a Unit) -> Result<bool, Weakening<'a>> {
        self.covers_part(old, old, new)
    }

    /// Whether each of `old`'s assertions, with the set-up before it, is in one of `news`.
    pub fn is_split_over(&'a self, old: &'a Unit, news: &[&'a Unit]) -> bool {
        let all = statements(&old.body);
        let is_covered = |part: Vec<&[Tok]>| {
            let part = Unit {
                body: part.join(&old.body[0].sibling(Kind::Sign, ";")),
                ..old.clone()
            };
            news.iter()
                .any(|new| self.covers_part(old, &part, new).is_ok())
        };
        let with_set_up = |index: usize| {
            all[..index]
                .iter()
                .copied()
                .filter(|it| !is_assertion(it) || !mutated(self.old, old, it).is_empty())
                .chain([all[index]])
                .collect()
        };
        let mut checks = (0..all.len()).filter(|&index| is_assertion(all[index]));
        all.last().is_some_and(|last| is_assertion(last))
            && checks.all(|index| is_covered(with_set_up(index)))
    }

    fn covers_part(
        &'a self,
        old: &'a Unit,
        part: &Unit,
        new: &'a Unit,
    ) -> Result<bool, Weakening<'a>> {
        if let Some(condition) =
            conditions::added(&old.conditions, &new.conditions, old.role == Role::Doctest)
        {
            let rule = if is_skip(condition) {
                Rule::SkipAdded
            } else {
                Rule::TestTurnedOff
            };
            return Err(Weakening::new(rule, Some(old), Some(new), condition));
        }
        let weakening = |mismatch| Weakening {
            mismatch,
            old: Some(old),
            new: Some(new),
            detail: String::new(),
            is_a_loss: false,
        };
        let must_fail = MUST_FAIL.iter().any(|name| old.attribute(name).is_some());
        let mut bindings = self.units(part, new, must_fail).map_err(weakening)?;
        let helpers_may_fail =
            must_fail || !bindings.helpers.is_empty() && self.catches_a_panic(old);
        let mut compared = HashSet::new();
        while let Some(pair) = bindings.helpers.pop() {
            let (olds, news) = (&pair.olds, &pair.news);
            if let ([], [new, ..]) = (&olds[..], &news[..]) {
                return Err(Weakening::shadowed_by(new));
            }
            let addresses =
                |units: &[&Unit]| Vec::from_iter(units.iter().copied().map(ptr::from_ref));
            if compared.insert((addresses(olds), addresses(news), pair.call_sites)) {
                for old in olds {
                    self.helper(old, &pair, helpers_may_fail, &mut bindings)?;
                }
            }
        }
        Ok(bindings.relies_on_a_rename)
    }

    fn catches_a_panic(&self, test: &Unit) -> bool {
        let catches = |unit: &Unit| mentions(&unit.body, &["catch_unwind"]);
        catches(test)
            || helpers_of(self.old, test, &test.body)
                .into_iter()
                .any(catches)
    }

    fn helper(
        &'a self,
        old: &'a Unit,
        pair: &Counterparts<'a>,
        is_meant_to_fail: bool,
        bindings: &mut Bindings<'a>,
    ) -> Result<(), Weakening<'a>> {
        let (olds, news) = (&pair.olds, &pair.news);
        // Among namesakes, such as a trait's methods, the one that is unchanged is its own.
        let twin = news.iter().copied().find(|new| {
            (new.role, &new.implements_for, &new.body) == (old.role, &old.implements_for, &old.body)
        });
        // Of several that stand under different conditions, each must answer for its own.
        let has_its_like = news
            .iter()
            .any(|new| new.name == old.name && new.conditions == old.conditions);
        let is_counterpart = |new: &&Unit| {
            new.role == old.role
                && (new.name == old.name || olds.len() == 1)
                && (olds.len() == 1 || !has_its_like || new.conditions == old.conditions)
        };
        let mut first_failure = None;
        // A second definition under another condition may be the one that is compiled.
        let is_doubled = news.len() > olds.len() && !matches!(old.role, Role::Method | Role::Other);
        for new in twin
            .into_iter()
            .chain(news.iter().copied())
            .filter(is_counterpart)
        {
            let compared = match pair.call_sites {
                Some((site, new_site)) => self.units(
                    &old.called_at(site),
                    &new.called_at(new_site),
                    is_meant_to_fail,
                ),
                None => self.units(old, new, is_meant_to_fail),
            };
            match compared {
                Ok(more) => {
                    bindings.helpers.extend(more.helpers);
                    bindings.relies_on_a_rename |= more.relies_on_a_rename;
                    if !is_doubled {
                        return Ok(());
                    }
                }
                Err(mismatch) => drop(first_failure.get_or_insert((Some(new), mismatch))),
            }
        }
        let (new, mismatch) = match first_failure {
            Some(failure) => failure,
            None if news.iter().any(is_counterpart) => return Ok(()),
            None => (None, Mismatch::new(Rule::HelperWeakened, &[], &[])),
        };
        Err(Weakening::of_helper(mismatch, old, new))
    }

    /// Compares directly; if that fails, inlines the helpers that only one version has, and retries.
    pub fn units(
        &'a self,
        old: &Unit,
        new: &Unit,
        is_meant_to_fail: bool,
    ) -> Result<Bindings<'a>, Mismatch> {
        self.bodies(old, new, is_meant_to_fail).or_else(|mismatch| {
            let olds = helpers_of(self.old, old, &old.body);
            let news = helpers_of(self.new, new, &new.body);
            let inlining = |kept: &HashSet<String>| {
                let before = flattened(self.old, old, &news, kept, &[]);
                let after = flattened(self.new, new, &olds, kept, &old.body);
                self.bodies(&before, &after, is_meant_to_fail)
            };
            inlining(&(&variables(old) & &variables(new)))
                .or_else(|_| inlining(&HashSet::new()))
                .map_err(|_| mismatch)
        })
    }

    fn bodies(
        &'a self,
        old: &Unit,
        new: &Unit,
        is_meant_to_fail: bool,
    ) -> Result<Bindings<'a>, Mismatch> {
        let old = &with_constants(self.old, old, &self.constants_set_aside);
        let new = &with_constants(self.new, new, &self.constants_set_aside);
        let mut matcher = Matcher::new(self, old, new, is_meant_to_fail);
        let or_whole = |found: Match, rule, before, after| {
            found.map_err(|inner| inner.unwrap_or_else(|| Mismatch::new(rule, before, after)))
        };
        matcher.attributes()?;
        let (before, after) = (&old.parameters, &new.parameters);
        let (found, rule) = match old.role {
            Role::Test => (matcher.more_strategies(before, after), Rule::PropertyShrunk),
            _ => (matcher.same(before, after), Rule::SetUpChanged),
        };
        or_whole(found, rule, before, after)?;
        let found = match (old.role, &old.body[..], &new.body[..]) {
            (Role::Test | Role::Doctest, before, after) => matcher.block(before, after, true),
            (Role::Function | Role::Method, before, after) => matcher.block(before, after, false),
            (Role::Generator, [name @ .., rows], [new_name @ .., new_rows]) => matcher
                .same(name, new_name)
                .and_then(|()| matcher.more_rows(&rows.inner, &new_rows.inner)),
            (_, before, after) => matcher.same(before, after),
        };
        or_whole(found, Rule::SetUpChanged, &old.body, &new.body)?;
        Ok(matcher.bindings)
    }
}

impl Matcher<'_, '_> {
    /// For a test's parameters or attributes. Its library runs it once for each input.
    fn more_strategies(&mut self, old: &[Tok], new: &[Tok]) -> Match {
        let growth = if self.is_meant_to_fail {
            Growth::Nothing
        } else {
            Growth::Strategies
        };
        self.attempt(|matcher| matcher.wider(old, new, growth))
    }

    /// An attribute of the new version must be an old one or a harmless one. Any other macro may
    /// retry the test, or drop its code.
    fn known_attribute(&mut self, attribute: &[Tok]) -> Result<(), Mismatch> {
        let Some(first) = attribute.first() else {
            return Ok(());
        };
        let name = first.last_name();
        let is_harmless = match name {
            "test" => {
                let meaning = self.versions.new.meaning(self.new, attribute, 0);
                let is_plain = |found: &Found| TEST_ATTRIBUTES.contains(&found.path.as_str());
                attribute.len() == 1 && meaning.is_some_and(|(all, _)| all.iter().all(is_plain))
            }
            _ => [NOT_COMPARED, OF_INPUTS, MAY_BE_ADDED]
                .concat()
                .contains(&name),
        };
        let mut mismatch = Mismatch::new(Rule::SetUpChanged, &[], attribute);
        if is_harmless {
            return Ok(());
        }
        let old = self.old;
        for before in &old.attributes {
            match self.attempt(|matcher| matcher.same(before, attribute)) {
                Ok(()) => return Ok(()),
                Err(Some(inner)) => mismatch = inner,
                Err(None) => {}
            }
        }
        Err(mismatch)
    }

    fn attributes(&mut self) -> Result<(), Mismatch> {
        let (old, new) = (self.old, self.new);
        let expected =
            |attribute: &[Tok]| flatten(attribute).find_map(Tok::string).unwrap_or_default();
        for name in MUST_FAIL {
            match (old.attribute(name), new.attribute(name)) {
                (None, None) => {}
                (Some(before), Some(after)) if expected(after).contains(&expected(before)) => {}
                (before, after) => {
                    return Err(Mismatch::new(
                        Rule::AssertionLoosened,
                        before.unwrap_or_default(),
                        after.unwrap_or_default(),
                    ));
                }
            }
        }
        let is_compared = |attribute: &&Vec<Tok>| {
            attribute
                .first()
                .is_some_and(|first| !NOT_COMPARED.contains(&first.last_name()))
        };
        for before in old.attributes.iter().filter(is_compared) {
            let mut afters = new.attributes.iter();
            let (is_kept, rule) = if before[0].text.contains("case") {
                (
                    afters.any(|after| self.is_same(before, after)),
                    Rule::AssertionErased,
                )
            } else {
                let gives_inputs = OF_INPUTS.contains(&before[0].last_name());
                (
                    afters.any(|after| {
                        self.is_same(before, after)
                            || gives_inputs && self.more_strategies(before, after).is_ok()
                    }),
                    Rule::PropertyShrunk,
                )
            };
            if !is_kept {
                return Err(Mismatch::new(rule, before, &[]));
            }
        }
        for after in &new.attributes {
            self.known_attribute(after)?;
        }
        // A number of cases where there was none replaces the library's default.
        let lowers_cases = |after: &&Vec<Tok>| {
            let count = flatten(after).find_map(|tok| tok.text.parse::<u32>().ok());
            mentions(after, &["cases", "with_cases"])
                && count.is_none_or(|count| count < PROPTEST_CASES)
        };
        let has_a_count = |before: &Vec<Tok>| render(before).contains("cases");
        match new.attributes.iter().find(lowers_cases) {
            Some(after) if !old.attributes.iter().any(has_a_count) => {
                Err(Mismatch::new(Rule::PropertyShrunk, &[], after))
            }
            _ => Ok(()),
        }
    }
}
