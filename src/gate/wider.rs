//! Whether new inputs hold all the old ones. That makes a test stricter only if each input must pass.
//!
//! What may grow, and on what condition:
//!
//! - The range, list or `take` of a `for`, a `for_each` or an asserted `all`; the limit of a
//!   `while`; a table that only such loops use: each round must pass, and the inputs go through
//!   nothing but `iter`, `map`, `filter` and the like.
//! - The range of a random draw in a `let`: it is in such a loop, and sets no other loop's length.
//!   A draw is `gen_range`, `random_range`, one of `fastrand`, or a method of the tests that
//!   returns `state % end` or `start + state % (end - start)`.
//! - A range or a list in a test's parameters, as in proptest, or in `#[test_matrix]`: it is not an
//!   argument of one of the project's own functions.
//! - Proptest's or quickcheck's number of cases: it is given to that library.
//!
//! Nothing may grow or get stricter in a `should_panic` test, or in a helper of a test that expects
//! or catches a panic. A number that is passed to a helper, as in `for_all(100, check)`, may not
//! grow, whatever its parameter is called.

use std::slice::from_ref;

use super::code::number;
use super::draws::{drawn_bounds, is_a_librarys_draw};
use super::matcher::{Match, Matcher, require};
use crate::source::catalog::{Unit, meanings};
use crate::source::token::{Kind, Tok, arguments, render};

/// What comes before a number of cases, in proptest and quickcheck.
const CASE_COUNTS: &[&str] = &["cases", "with_cases", "tests", "max_tests"];

/// The methods of an iterator that yield no less when they are given more.
const KEEP_EVERY_INPUT: &[&str] = &[
    "chain",
    "cloned",
    "copied",
    "enumerate",
    "filter",
    "filter_map",
    "flat_map",
    "into_iter",
    "iter",
    "map",
    "rev",
];

/// What may have grown in a piece of code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Growth {
    Nothing,
    /// The ranges, lists and numbers of cases that a property's library is given.
    Strategies,
    CaseCounts,
    /// The ranges of random draws.
    Draws,
}

impl Matcher<'_, '_> {
    /// For what a loop goes through: a wider range or a longer list, passed on in the same way.
    pub fn more_inputs(&mut self, old: &[Tok], new: &[Tok]) -> Match {
        match (old, new) {
            ([inputs @ .., dot, method, call], [new_inputs @ .., _, _, new_call])
                if dot.is(".") && call.is("(") =>
            {
                require(old[inputs.len()..][..2] == new[new_inputs.len()..][..2])?;
                if method.is("take") {
                    require(is_no_smaller(&call.inner, &new_call.inner))?;
                    return self.same(inputs, new_inputs);
                }
                require(method.is_any(KEEP_EVERY_INPUT))?;
                self.more_inputs(inputs, new_inputs)?;
                self.same(from_ref(call), from_ref(new_call))
            }
            ([before], [after]) if before.is("(") && after.is("(") => {
                self.more_inputs(&before.inner, &after.inner)
            }
            ([start @ .., rows], [new_start @ .., new_rows])
                if rows.is("[") && new_rows.is("[") =>
            {
                require(matches!(&*render(start), "" | "&" | "vec!" | "&vec!"))?;
                self.same(start, new_start)?;
                self.more_rows(&rows.inner, &new_rows.inner)
            }
            _ => require(wider_range(old, new) == Some((old.len(), new.len()))),
        }
    }

    /// Token for token, but for what may have grown.
    pub fn wider(&mut self, old: &[Tok], new: &[Tok], growth: Growth) -> Match {
        let (mut at, mut new_at) = (0, 0);
        while let (Some(before), Some(after)) = (old.get(at), new.get(new_at)) {
            let (rest, new_rest) = (&old[at..], &new[new_at..]);
            let (taken, given) = if let Some(lengths) = self.grown(rest, new_rest, growth) {
                lengths
            } else if before.kind == Kind::Group && before.text == after.text {
                // What the project's own functions do with a range or a list is not known.
                let is_own_call = at > 0 && self.is_the_projects(old, at - 1);
                let growth = match growth {
                    Growth::Strategies if is_own_call => Growth::Nothing,
                    growth => growth,
                };
                self.wider(&before.inner, &after.inner, growth)?;
                (1, 1)
            } else if growth == Growth::Draws && self.is_a_wider_draw(rest, new_rest) {
                // The method's own code must be compared too.
                self.same(&rest[..2], &new_rest[..2])?;
                (3, 3)
            } else {
                let length = compared_as_one(&rest[..rest.len().min(new_rest.len())]);
                self.same(&rest[..length], &new_rest[..length])?;
                (length, length)
            };
            (at, new_at) = (at + taken, new_at + given);
        }
        require(at == old.len() && new_at == new.len())
    }

    /// If both start with something that may grow and has not shrunk, its number of tokens in each.
    fn grown(&mut self, old: &[Tok], new: &[Tok], growth: Growth) -> Option<(usize, usize)> {
        match growth {
            Growth::Nothing => None,
            Growth::CaseCounts => more_cases(old, new),
            Growth::Draws => {
                let ([name, call, ..], [new_name, new_call, ..]) = (old, new) else {
                    return None;
                };
                let is_a_draw = is_a_librarys_draw(name) && !self.is_the_projects(old, 0);
                let whole = (call.inner.len(), new_call.inner.len());
                let is_wider = wider_range(&call.inner, &new_call.inner) == Some(whole);
                (is_a_draw && name == new_name && is_wider).then_some((2, 2))
            }
            Growth::Strategies if old[0].is("[") && new[0].is("[") => {
                let rows = self.attempt(|matcher| matcher.more_rows(&old[0].inner, &new[0].inner));
                rows.is_ok().then_some((1, 1))
            }
            Growth::Strategies if is_any_value(new) => Some((range(old)?.2, 6)),
            Growth::Strategies => more_cases(old, new).or(wider_range(old, new)),
        }
    }

    pub fn more_rows(&mut self, old: &[Tok], new: &[Tok]) -> Match {
        let rows = arguments(new);
        let is_kept = |row| rows.iter().any(|candidate| self.is_same(row, candidate));
        require(arguments(old).into_iter().all(is_kept))
    }

    /// Whether the product or its tests define the name at `index` of this old code.
    fn is_the_projects(&self, toks: &[Tok], index: usize) -> bool {
        let catalog = self.versions.old;
        catalog.definitions.contains_key(toks[index].last_name())
            || !meanings(catalog, self.old, toks, index).is_empty()
    }

    /// `.method(start, end)` or `.method(end)` at the start, of the tests' own random generator,
    /// with neither end moved inwards.
    fn is_a_wider_draw(&self, old: &[Tok], new: &[Tok]) -> bool {
        let ([dot, _, call, ..], [_, _, new_call, ..]) = (old, new) else {
            return false;
        };
        let bounds = arguments(&call.inner);
        let is_wider = match (&bounds[..], &arguments(&new_call.inner)[..]) {
            ([end], [new_end]) => is_no_smaller(end, new_end),
            ([start, end], [new_start, new_end]) => {
                is_no_smaller(new_start, start) && is_no_smaller(end, new_end)
            }
            _ => false,
        };
        if !dot.is(".") || !is_wider {
            return false;
        }
        let methods = meanings(self.versions.old, self.old, old, 1);
        let is_a_draw = |method: &Unit| drawn_bounds(method) == Some(bounds.len());
        // The receiver's type is not known, so the product must have no method of that name.
        !self.versions.old.definitions.contains_key(&old[1].text)
            && !methods.is_empty()
            && methods.into_iter().all(is_a_draw)
    }
}

/// What a loop's inputs come from, without the methods that only pass them on.
pub fn source_of(inputs: &[Tok]) -> &[Tok] {
    match inputs {
        [source @ .., dot, method, _] if dot.is(".") && method.is_any(KEEP_EVERY_INPUT) => {
            source_of(source)
        }
        [sign, source @ ..] if sign.is("&") => source,
        _ => inputs,
    }
}

/// If both start with a range and the new one holds the old, their numbers of tokens.
fn wider_range(old: &[Tok], new: &[Tok]) -> Option<(usize, usize)> {
    let ((low, high, taken), (new_low, new_high, given)) = (range(old)?, range(new)?);
    (new_low <= low && new_high >= high).then_some((taken, given))
}

/// If both start with a number of cases and it has not fallen, their numbers of tokens.
fn more_cases(old: &[Tok], new: &[Tok]) -> Option<(usize, usize)> {
    let ((count, taken), (new_count, given)) = (case_count(old)?, case_count(new)?);
    (old[0] == new[0] && new_count >= count).then_some((taken, given))
}

fn is_no_smaller(old: &[Tok], new: &[Tok]) -> bool {
    number(old).zip(number(new)).is_some_and(|(a, b)| b >= a)
}

/// Proptest's `any::<T>()`, with nothing after it that could narrow it.
fn is_any_value(toks: &[Tok]) -> bool {
    matches!(toks, [any, _, _, _, _, call, rest @ ..]
        if any.last_name() == "any" && call.is("(") && rest.first().is_none_or(|next| next.is(",")))
}

/// How many tokens at the start must stay as they are.
fn compared_as_one(toks: &[Tok]) -> usize {
    let may_grow =
        |method: &Tok| is_a_librarys_draw(method) || CASE_COUNTS.contains(&method.last_name());
    match toks {
        [dot, method, _, ..] if dot.is(".") && is_filter(method) => 3,
        // A method's name is taken with its dot, to be known as one.
        [dot, method, ..] if dot.is(".") && !may_grow(method) => 2,
        // So is a macro's with its `!`.
        [_, bang, ..] if bang.is("!") => 2,
        _ => 1,
    }
}

/// A longer list or a wider range in such a call may leave more inputs out.
pub fn is_filter(method: &Tok) -> bool {
    method.text.contains("filter") || method.text.ends_with("_while")
}

/// `low..high` at the start: the ends, both included, and the number of tokens.
fn range(toks: &[Tok]) -> Option<(f64, f64, usize)> {
    let length = |toks: &[Tok]| 1 + usize::from(toks.first().is_some_and(|first| first.is("-")));
    let (low, rest) = toks.split_at_checked(length(toks))?;
    let (dots, rest) = rest
        .split_first()
        .filter(|(dots, _)| dots.is_any(&["..", "..="]))?;
    let high = rest.split(|tok| tok.is(",")).next()?;
    let is_float = low
        .iter()
        .chain(high)
        .any(|tok| tok.text.contains(['.', 'e', 'f']) && !tok.text.ends_with("size"));
    let last = match number(high)? {
        end if dots.is("..=") => end,
        end if is_float => end.next_down(),
        end => end - 1.0,
    };
    Some((number(low)?, last, low.len() + 1 + high.len()))
}

/// `cases(100)`, `cases: 100` or `cases = 100` at the start: the count, and the number of tokens.
fn case_count(toks: &[Tok]) -> Option<(f64, usize)> {
    let (_, rest) = toks
        .split_first()
        .filter(|(name, _)| CASE_COUNTS.contains(&name.last_name()))?;
    match rest {
        [group, ..] if group.is("(") => Some((number(&group.inner)?, 2)),
        [sign, value, rest @ ..]
            if sign.is_any(&[":", "="]) && rest.first().is_none_or(|next| next.is(",")) =>
        {
            Some((number(from_ref(value))?, 3))
        }
        _ => None,
    }
}
