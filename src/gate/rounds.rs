//! Whether each round of a loop must pass.
//!
//! Only then is a longer loop stricter. A retry, a wait or a warm-up gives the product more chances.
//!
//! Each round must pass if all of these hold:
//!
//! - The loop has an assertion, an `unwrap` or a `?`, itself or in a helper, and no `break` or
//!   `return`.
//! - It is not inside a closure, a `match` or another expression.
//! - It ends the test. Or else it consists only of `let`s and assertions, uses no variable from
//!   outside, and is not a `while`. A helper's loop never ends the test.

use std::ptr;

use super::code::{binding, calls_a_guard, is_assertion, operands, variables};
use super::matcher::Matcher;
use crate::source::catalog::{Role, Unit, WAYS_OUT, helpers_of};
use crate::source::token::{Kind, Tok, flatten, mentions, render, starts_with, statements};

/// A statement that runs the same code many times.
pub struct Loop<'t> {
    pub statement: &'t [Tok],
    /// What comes before the inputs.
    pub head: &'t [Tok],
    /// What it goes through, or the condition of a `while`.
    pub inputs: &'t [Tok],
    /// What comes after the inputs: a block, or the call that is given a closure.
    pub tail: &'t [Tok],
}

impl<'t> Loop<'t> {
    /// A `for`, a `while`, a call of `for_each`, or an assertion that `all` hold.
    pub fn of(statement: &'t [Tok]) -> Option<Self> {
        let (head, rest, method) = if starts_with(statement, &["for"]) {
            let at = statement.iter().position(|tok| tok.is("in"))?;
            (&statement[..=at], &statement[at + 1..], None)
        } else if starts_with(statement, &["while"]) {
            (&statement[..1], &statement[1..], None)
        } else if let Some([condition]) = operands(statement, "assert") {
            (&statement[..2], condition, Some("all"))
        } else {
            (&statement[..0], statement, Some("for_each"))
        };
        let (inputs, tail) = match (rest, method) {
            ([inputs @ .., block], None) if block.is("{") => rest.split_at(inputs.len()),
            ([inputs @ .., dot, name, _], Some(method))
                if dot.is(".") && name.is(method) && is_a_chain(inputs) =>
            {
                rest.split_at(inputs.len())
            }
            _ => return None,
        };
        Some(Self {
            statement,
            head,
            inputs,
            tail,
        })
    }

    /// The code of one round.
    fn body(&self) -> &'t [Tok] {
        let code = match self.tail {
            [_, _, call] => call.inner.splitn(3, |tok| tok.is("|")).last(),
            block => Some(block),
        };
        match code.unwrap_or_default() {
            [block] if block.is("{") => &block.inner,
            code => code,
        }
    }
}

/// Whether the code is one value and its method calls. An operator, such as `!`, could turn the
/// result around.
fn is_a_chain(toks: &[Tok]) -> bool {
    toks.iter().enumerate().all(|(at, tok)| {
        let is_a_macros = tok.is("!") && at > 0 && toks[at - 1].kind == Kind::Name;
        tok.kind != Kind::Sign || tok.is(".") || tok.is("&") && at == 0 || is_a_macros
    })
}

/// Where a statement stands in the code of its test or helper.
#[derive(Default)]
struct Position<'t> {
    /// The nearest loop around it.
    in_loop: Option<&'t [Tok]>,
    /// Whether more code may run after it.
    is_followed: bool,
    /// The code that runs before it, and may have bound variables.
    earlier: Vec<&'t [Tok]>,
}

impl<'u> Matcher<'_, 'u> {
    /// Whether more rounds of this old loop can only make the test fail more often. `table` is a
    /// variable that holds nothing but its inputs.
    pub fn each_round_must_pass(&self, rounds: &Loop<'_>, table: Option<&str>) -> bool {
        let Some(position) = self.position(rounds.statement) else {
            return false;
        };
        !self.is_meant_to_fail
            && self.checks(rounds.statement)
            && !self.can_leave(rounds.body())
            && (!position.is_followed || self.leaves_no_trace(rounds, &position, table))
    }

    /// The nearest loop around this old statement.
    pub fn loop_around(&self, statement: &[Tok]) -> Option<Loop<'u>> {
        Loop::of(self.position(statement)?.in_loop?)
    }

    /// `None` inside a closure or an expression, where a failure may be caught or even wanted.
    fn position(&self, statement: &[Tok]) -> Option<Position<'u>> {
        let start = statement.first()?;
        let holds_it = |toks: &[Tok]| flatten(toks).any(|tok| ptr::eq(tok, start));
        let mut position = Position {
            // A helper's caller goes on.
            is_followed: !matches!(self.old.role, Role::Test | Role::Doctest),
            ..Position::default()
        };
        let mut block = &self.old.body[..];
        loop {
            let all = statements(block);
            let at = all.iter().position(|other| holds_it(other))?;
            let (before, own, after) = (&all[..at], all[at], &all[at + 1..]);
            position.earlier.extend(before);
            position.is_followed |= after.iter().any(|other| render(other) != "Ok(())");
            // In a loop, what comes first also comes after the last round.
            position.is_followed |=
                position.in_loop.is_some() && before.iter().any(|other| binding(other).is_none());
            if ptr::eq(&own[0], start) {
                return Some(position);
            }
            if starts_with(own, &["for", "while"]) {
                position.in_loop = Some(own);
            } else if !starts_with(own, &["if", "{"]) {
                return None;
            }
            let inside = own.iter().position(|tok| holds_it(&tok.inner))?;
            if !own[inside].is("{") {
                return None;
            }
            position.earlier.push(&own[..inside]);
            block = &own[inside].inner;
        }
    }

    /// Whether the code, or a helper that it calls, has something that can fail the test.
    fn checks(&self, toks: &[Tok]) -> bool {
        let has_a_check = |toks: &[Tok]| {
            let all: Vec<_> = flatten(toks).collect();
            all.windows(2).any(|pair| {
                let name = pair[0].last_name();
                pair[1].is("!") && (name.contains("assert") || name == "panic")
                    || pair[0].is(".") && pair[1].is_any(&["unwrap", "unwrap_err"])
                    || pair[1].is("?")
            })
        };
        let helpers = helpers_of(self.versions.old, self.old, toks);
        has_a_check(toks) || helpers.iter().any(|helper| has_a_check(&helper.body))
    }

    /// Whether a round can end the loop without failing the test.
    fn can_leave(&self, body: &[Tok]) -> bool {
        let has = |text| flatten(body).any(|tok| tok.is(text));
        let is_a_test = matches!(self.old.role, Role::Test | Role::Doctest);
        let is_a_way_out = |word: &&str| *word != "continue" && mentions(body, &[word]);
        WAYS_OUT.iter().any(is_a_way_out)
            || has("?") && !is_a_test
            || calls_a_guard(self.versions.old, self.old, body)
    }

    /// Whether the code after the loop sees the same however many rounds it had, as far as the
    /// source shows: the rounds only name values and check them, and use no variable from outside.
    fn leaves_no_trace(
        &self,
        rounds: &Loop<'_>,
        position: &Position<'_>,
        table: Option<&str>,
    ) -> bool {
        let mut earlier = Vec::new();
        for code in &position.earlier {
            earlier.extend_from_slice(code);
            earlier.push(rounds.statement[0].renamed(";"));
        }
        let outside = variables(&Unit {
            body: earlier,
            ..self.old.clone()
        });
        let mut outside: Vec<&str> = outside.iter().map(String::as_str).collect();
        outside.retain(|&name| Some(name) != table);
        outside.push("self");
        only_checks(rounds.statement) && !mentions(rounds.statement, &outside)
    }
}

/// Whether the statement names a value or checks one, or is a loop or an `if` over such statements.
/// Any other is there for its effect.
fn only_checks(statement: &[Tok]) -> bool {
    let block_only_checks = |block: &[Tok]| statements(block).into_iter().all(only_checks);
    if starts_with(statement, &["while"]) {
        // Something must change for it to end.
        false
    } else if let Some(rounds) = Loop::of(statement) {
        let mut steps = statements(rounds.body());
        if is_assertion(statement) {
            // The last is the value that is asserted.
            steps.pop();
        }
        steps.into_iter().all(only_checks)
    } else if starts_with(statement, &["if"]) {
        let mut blocks = statement.iter().filter(|tok| tok.is("{"));
        blocks.all(|block| block_only_checks(&block.inner))
    } else if let Some((pattern, _)) = binding(statement) {
        !starts_with(pattern, &["_"])
    } else {
        is_assertion(statement) || render(statement) == "continue"
    }
}
