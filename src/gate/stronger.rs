//! The edits of one statement that can only make a test stricter.

use super::Rule;
use super::code::{binding, bound_by, is_assertion};
use super::implied::bound;
use super::matcher::{Match, Matcher, Mismatch, require};
use super::rounds::Loop;
use super::wider::{Growth, is_filter, source_of};
use crate::source::token::{Tok, flatten, mentions, statements};

impl Matcher<'_, '_> {
    pub fn statement(&mut self, old: &[Tok], new: &[Tok]) -> Match {
        let (old, new) = (without_discard(old), without_discard(new));
        let exact = self.attempt(|matcher| matcher.same(old, new));
        if exact.is_ok() {
            return exact;
        }
        let stronger = self.attempt(|matcher| match Loop::of(old).zip(Loop::of(new)) {
            Some((rounds, new_rounds)) => matcher.longer_loop(&rounds, &new_rounds),
            None if matcher.is_meant_to_fail => Err(None),
            None if is_assertion(old) => require(matcher.stricter(old, new)),
            None if matcher.is_table(old) => matcher.longer_table(old, new),
            None if matcher.sets_cases(old) => matcher.wider(old, new, Growth::CaseCounts),
            None if matcher.may_draw_more(old) => matcher.wider(old, new, Growth::Draws),
            None => Err(None),
        });
        stronger.map_err(|found| found.or(exact.err().flatten()))
    }

    fn longer_loop(&mut self, old: &Loop<'_>, new: &Loop<'_>) -> Match {
        self.wider(old.head, new.head, Growth::Nothing)?;
        if !self.is_same(old.inputs, new.inputs) {
            if old.statement[0].is("while") {
                self.higher_limit(old.inputs, new.inputs)?;
            } else {
                self.more_inputs(old.inputs, new.inputs)?;
            }
            if !self.each_round_must_pass(old, None) {
                let mismatch = Mismatch::new(Rule::SetUpChanged, old.inputs, new.inputs);
                return Err(Some(mismatch));
            }
        }
        match (old.tail, new.tail) {
            ([body], [new_body]) => self.block(&body.inner, &new_body.inner, false),
            _ => self.same(old.tail, new.tail),
        }
    }

    /// For the condition of a `while`.
    fn higher_limit(&mut self, old: &[Tok], new: &[Tok]) -> Match {
        let (counter, sign, limit) = bound(old).ok_or(None)?;
        let (new_counter, new_sign, new_limit) = bound(new).ok_or(None)?;
        require(sign.starts_with('<') && sign == new_sign && new_limit >= limit)?;
        self.same(counter, new_counter)
    }

    /// Whether the statement binds rows that the test then goes through one by one.
    pub fn is_table(&self, statement: &[Tok]) -> bool {
        let Some(([name], _)) = untyped_binding(statement) else {
            return false;
        };
        let mut uses = statements(&self.old.body)
            .into_iter()
            .filter(|other| *other != statement && mentions(other, &[&name.text]));
        let consults_it = |call: &[Tok]| {
            (is_filter(&call[0]) || call[0].is("for_each")) && mentions(&call[1..], &[&name.text])
        };
        let is_loop = |other: &[Tok]| {
            let goes_through_it = other[0].is("for")
                && !mentions(&other[other.len() - 1..], &[&name.text])
                || mentions(other, &["for_each"]);
            goes_through_it && !other.windows(2).any(consults_it)
        };
        uses.next().is_some_and(is_loop) && uses.all(is_loop)
    }

    /// A table with more rows, each of which must pass in every loop that uses it.
    fn longer_table(&mut self, old: &[Tok], new: &[Tok]) -> Match {
        let (pattern, rows) = untyped_binding(old).ok_or(None)?;
        let (new_pattern, new_rows) = untyped_binding(new).ok_or(None)?;
        let name = pattern[0].text.as_str();
        for other in statements(&self.old.body) {
            if other != old && mentions(other, &[name]) {
                let rounds = Loop::of(other).ok_or(None)?;
                require(source_of(rounds.inputs) == pattern)?;
                require(self.each_round_must_pass(&rounds, Some(name)))?;
            }
        }
        self.same(pattern, new_pattern)?;
        self.more_inputs(rows, new_rows)
    }

    /// Whether the statement sets up proptest's or quickcheck's runner.
    fn sets_cases(&self, statement: &[Tok]) -> bool {
        let is_the_products = |name: &str| self.versions.old.definitions.contains_key(name);
        flatten(statement).any(|tok| {
            let mut names = tok.text.split("::");
            names.any(|name| matches!(name, "ProptestConfig" | "QuickCheck"))
                || tok.text.ends_with("Config::with_cases") && !is_the_products("with_cases")
        })
    }

    /// Whether the statement binds an input of a round that must pass. A value that says how long
    /// another loop runs may be a number of retries.
    fn may_draw_more(&self, statement: &[Tok]) -> bool {
        let (Some((pattern, _)), Some(rounds)) = (binding(statement), self.loop_around(statement))
        else {
            return false;
        };
        let names: Vec<&str> = bound_by(pattern).collect();
        let mut blocks = flatten(rounds.statement).filter(|tok| tok.is("{"));
        let sets_a_length = blocks.any(|block| {
            let mut loops = statements(&block.inner).into_iter().filter_map(Loop::of);
            loops.any(|inner| mentions(inner.inputs, &names))
        });
        !sets_a_length && self.each_round_must_pass(&rounds, None)
    }
}

/// `let _ = call()` does what `call()` does.
fn without_discard(statement: &[Tok]) -> &[Tok] {
    match binding(statement) {
        Some(([name], value)) if name.is("_") && !value.is_empty() => value,
        _ => statement,
    }
}

/// A `let`'s pattern and value, for a table, whose type may hold its number of rows.
fn untyped_binding(statement: &[Tok]) -> Option<(&[Tok], &[Tok])> {
    let (pattern, value) = binding(statement)?;
    Some((pattern.split(|tok| tok.is(":")).next()?, value))
}
