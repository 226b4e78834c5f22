//! The edits of one statement that can only make a test stricter.

use std::slice::from_ref;

use super::code::{binding, is_assertion, number};
use super::implied::bound;
use super::matcher::{Match, Matcher, require};
use crate::source::catalog::{Usage, meanings};
use crate::source::token::{Kind, Tok, arguments, flatten, mentions, statements};
use crate::text::starts_with_any;

/// What comes before a number of cases.
const CASE_COUNTS: &[&str] = &[
    "cases",
    "with_cases",
    "tests",
    "max_tests",
    "with_iterations",
    "take",
];

/// How the words start that name a source of random inputs.
const GENERATORS: &[&str] = &[
    "rand",
    "fastrand",
    "nanorand",
    "oorandom",
    "QuickCheck",
    "TestRunner",
];

impl Matcher<'_, '_> {
    pub fn statement(&mut self, old: &[Tok], new: &[Tok]) -> Match {
        let (old, new) = (without_discard(old), without_discard(new));
        let exact = self.attempt(|it| it.same(old, new));
        if exact.is_ok() {
            return exact;
        }
        let stronger = self.attempt(|it| match (old, new) {
            ([first, header @ .., body], [new_first, new_header @ .., new_body])
                if first.is("for") && new_first.is("for") =>
            {
                it.wider(header, new_header)?;
                it.block(&body.inner, &new_body.inner, false)
            }
            ([first, header @ .., body], [new_first, new_header @ .., new_body])
                if first.is("while") && new_first.is("while") =>
            {
                let ((counter, sign, limit), (new_counter, new_sign, new_limit)) =
                    bound(header).zip(bound(new_header)).ok_or(None)?;
                require(sign.starts_with('<') && sign == new_sign && new_limit >= limit)?;
                it.same(counter, new_counter)?;
                it.block(&body.inner, &new_body.inner, false)
            }
            ([_, _], _) if it.attempt(|it| it.more_cases(old, new)).is_ok() => Ok(()),
            _ if mentions(old, &["for_each"]) && it.all_of_more(old, new) => Ok(()),
            _ if is_assertion(old) => require(it.stricter(old, new)),
            _ if it.is_table(old) || it.draws_at_random(old) => it.wider(old, new),
            _ => Err(None),
        });
        stronger.map_err(|found| found.or(exact.err().flatten()))
    }

    /// Whether the statement binds rows that the test then goes through one by one.
    pub fn is_table(&self, statement: &[Tok]) -> bool {
        let Some(([name], _)) = binding(statement) else {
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

    /// For code that yields inputs: the same, with ranges, tables and counts that may have grown.
    pub fn wider(&mut self, mut old: &[Tok], mut new: &[Tok]) -> Match {
        while let (Some(before), Some(after)) = (old.first(), new.first()) {
            // A number of cases grows as a range from zero does.
            let span = |toks| match case_count(toks) {
                Some((count, length)) if before == after => Some((0.0, count, length)),
                _ => range(toks),
            };
            let (taken, given) = match (span(old), span(new)) {
                (Some((low, high, taken)), Some((new_low, new_high, given))) => {
                    let is_wider = new_low <= low && new_high >= high;
                    is_wider.then_some((taken, given)).ok_or(None)?
                }
                (Some((.., taken)), None) if is_any_value(new) => (taken, 6),
                _ if larger_modulus(old, new) => (old.len(), new.len()),
                _ if is_range_call(before) && before == after && widens_arguments(old, new) => {
                    (2, 2)
                }
                _ if before.is("[") && after.is("[") => self
                    .more_rows(&before.inner, &after.inner)
                    .map(|()| (1, 1))?,
                _ if before.kind == Kind::Group && before.text == after.text => {
                    self.wider(&before.inner, &after.inner).map(|()| (1, 1))?
                }
                _ => {
                    let length = compared_as_one(&old[..old.len().min(new.len())]);
                    self.same(&old[..length], &new[..length])?;
                    (length, length)
                }
            };
            (old, new) = (&old[taken..], &new[given..]);
        }
        require(old.is_empty() && new.is_empty())
    }

    pub fn is_wider(&mut self, old: &[Tok], new: &[Tok]) -> bool {
        self.attempt(|it| it.wider(old, new)).is_ok()
    }

    pub fn more_rows(&mut self, old: &[Tok], new: &[Tok]) -> Match {
        let rows = arguments(new);
        let is_kept = |row| rows.iter().any(|candidate| self.is_same(row, candidate));
        require(arguments(old).into_iter().all(is_kept))
    }

    /// Whether the statement takes a value from a random generator, be it the tests' own.
    fn draws_at_random(&self, statement: &[Tok]) -> bool {
        let is_generator = |tok: &Tok| {
            let names_one = |word: &str| word.contains("rng") || starts_with_any(word, GENERATORS);
            // The product may have a `Config` too.
            let sets_cases = tok.text.contains("Config") && mentions(statement, CASE_COUNTS);
            tok.kind == Kind::Name && (sets_cases || tok.text.split([':', '_']).any(names_one))
        };
        let is_own_draw = |tok: &Tok| {
            let methods = || {
                self.versions
                    .old
                    .resolve(self.old, &tok.text, Usage::Method)
            };
            (is_range_call(tok) || tok.text.starts_with("next")) && !methods().is_empty()
        };
        !flatten(statement).any(|tok| tok.text.contains("assert"))
            && flatten(statement).any(|tok| is_generator(tok) || is_own_draw(tok))
    }

    /// A call of a helper such as `for_all(cases, check)`, with more cases.
    fn more_cases(&mut self, old: &[Tok], new: &[Tok]) -> Match {
        let ([_, values], [_, new_values]) = (old, new) else {
            return Err(None);
        };
        let [helper] = meanings(self.versions.old, self.old, old, 0)[..] else {
            return Err(None);
        };
        let (values, new_values) = (arguments(&values.inner), arguments(&new_values.inner));
        let parameters = arguments(&helper.parameters);
        require(values.len() == new_values.len() && values.len() == parameters.len())?;
        for ((before, after), parameter) in values.iter().zip(new_values).zip(parameters) {
            let is_a_count = parameter[0].is_any(&[
                "cases",
                "runs",
                "rounds",
                "iterations",
                "trials",
                "samples",
            ]);
            if !(is_a_count && is_no_smaller(before, after)) {
                self.same(before, after)?;
            }
        }
        self.same(&old[..1], &new[..1])
    }
}

/// `let _ = call()` does what `call()` does.
fn without_discard(statement: &[Tok]) -> &[Tok] {
    match binding(statement) {
        Some(([name], value)) if name.is("_") && !value.is_empty() => value,
        _ => statement,
    }
}

fn is_no_smaller(old: &[Tok], new: &[Tok]) -> bool {
    number(old).zip(number(new)).is_some_and(|(a, b)| b >= a)
}

/// `.next() % 100` at the end, with a modulus that is no smaller.
fn larger_modulus(old: &[Tok], new: &[Tok]) -> bool {
    matches!((old, new), ([_, draw, _, sign, before], [_, _, _, _, after])
        if draw.text.starts_with("next") && sign.is("%") && old[..4] == new[..4]
            && is_no_smaller(from_ref(before), from_ref(after)))
}

/// Proptest's `any::<T>()`, with nothing after it that could narrow it.
fn is_any_value(toks: &[Tok]) -> bool {
    matches!(toks, [any, _, _, _, _, call, rest @ ..]
        if any.last_name() == "any" && call.is("(") && rest.first().is_none_or(|next| next.is(",")))
}

/// How many tokens at the start must stay as they are.
fn compared_as_one(toks: &[Tok]) -> usize {
    let may_grow =
        |method: &Tok| is_range_call(method) || CASE_COUNTS.contains(&method.last_name());
    match toks {
        [dot, method, _, ..] if dot.is(".") && is_filter(method) => 3,
        // A method's name is taken with its dot, to be known as one.
        [dot, method, ..] if dot.is(".") && !may_grow(method) => 2,
        _ => 1,
    }
}

/// A longer list or a wider range in such a call may leave more inputs out.
fn is_filter(method: &Tok) -> bool {
    method.text.contains("filter") || method.text.ends_with("_while")
}

fn is_range_call(tok: &Tok) -> bool {
    tok.kind == Kind::Name
        && ["range", "between", "below", "up_to"]
            .iter()
            .any(|word| tok.last_name().ends_with(word))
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

/// `name(low, high)` or `name(high)` at the start, with neither end moved inwards.
fn widens_arguments(old: &[Tok], new: &[Tok]) -> bool {
    let ([_, old, ..], [_, new, ..]) = (old, new) else {
        return false;
    };
    match (&arguments(&old.inner)[..], &arguments(&new.inner)[..]) {
        ([high], [new_high]) => is_no_smaller(high, new_high),
        ([low, high], [new_low, new_high]) => {
            is_no_smaller(new_low, low) && is_no_smaller(high, new_high)
        }
        _ => false,
    }
}
