//! When one assertion must hold because another does.

use super::code::{number, operands};
use super::matcher::Matcher;
use crate::source::catalog::meanings;
use crate::source::token::{Kind, Tok, arguments};

/// The standard library's functions whose result is a string.
const MAKE_TEXT: &[&str] = &[
    "String::from_utf8_lossy",
    "as_str",
    "to_lowercase",
    "to_string",
    "trim",
];

impl Matcher<'_, '_> {
    pub fn stricter(&mut self, old: &[Tok], new: &[Tok]) -> bool {
        // What follows holds for the standard macros, and the tests' own may do anything.
        let is_own_macro = !meanings(self.versions.new, self.new, new, 0).is_empty();
        if is_own_macro && !self.is_same(&old[..2], new.get(..2).unwrap_or(new)) {
            return false;
        }
        for name in ["assert_eq", "assert_ne"] {
            if let (Some([left, right]), Some([new_left, new_right])) =
                (operands(old, name), operands(new, name))
            {
                return self.is_same(&old[..2], &new[..2])
                    && self.is_same(left, new_right)
                    && self.is_same(right, new_left);
            }
        }
        let equal = operands(new, "assert_eq");
        if let (Some([subject, excluded]), Some([new_subject, value])) =
            (operands(old, "assert_ne"), equal)
        {
            return are_other_numbers(excluded, value) && self.is_same(subject, new_subject);
        }
        let Some([condition]) = operands(old, "assert") else {
            return false;
        };
        if let Some([left, right]) = equal {
            return [(left, right), (right, left)]
                .into_iter()
                .any(|(subject, value)| {
                    self.follows_from_value(condition, subject, value)
                        || self.follows_from_number(condition, subject, value)
                        || self.follows_from_unwrap(condition, subject)
                });
        }
        let Some([stricter]) = operands(new, "assert") else {
            return false;
        };
        match operands(stricter, "matches") {
            Some([subject, pattern]) => self.follows_from_value(condition, subject, pattern),
            _ => self.tighter_bound(condition, stricter) || self.longer_text(condition, stricter),
        }
    }

    /// Whether `subject.is_err()` or its like must hold, once the subject equals `value`.
    fn follows_from_value(&mut self, condition: &[Tok], subject: &[Tok], value: &[Tok]) -> bool {
        if let Some([tested, pattern]) = operands(condition, "matches") {
            return admits(pattern, value) && self.is_same(tested, subject);
        }
        let [tested @ .., _, method, argument] = condition else {
            return false;
        };
        let (variant, text) = match value {
            [only] => (only.last_name(), only.string()),
            [variant, _] => (variant.last_name(), None),
            _ => ("", None),
        };
        let texts = argument.inner.first().and_then(Tok::string).zip(text);
        let follows = match (method.text.as_str(), texts) {
            ("contains", Some((part, whole))) => whole.contains(&part),
            ("starts_with", Some((part, whole))) => whole.starts_with(&part),
            ("ends_with", Some((part, whole))) => whole.ends_with(&part),
            (method, _) => matches!(
                (method, variant),
                ("is_ok", "Ok") | ("is_err", "Err") | ("is_some", "Some") | ("is_none", "None")
            ),
        };
        follows && self.is_same(tested, subject)
    }

    /// A bound, a tolerance or `!is_empty()`, once the subject equals `value`.
    fn follows_from_number(&mut self, condition: &[Tok], subject: &[Tok], value: &[Tok]) -> bool {
        if let ([not, tested @ .., method, _], [measured @ .., len, _]) = (condition, subject)
            && not.is("!")
            && method.is("is_empty")
            && len.is("len")
        {
            return number(value).is_some_and(|length| length > 0.0)
                && self.is_same(tested, measured);
        }
        let Some((tested, sign, limit)) = bound(condition) else {
            return false;
        };
        if let [difference, _, abs, _] = tested
            && abs.is("abs")
            && sign.starts_with('<')
            && let [left, right] = difference.inner.split(|it| it.is("-")).collect::<Vec<_>>()[..]
            && !right.iter().any(|tok| tok.is("+"))
            && self.is_same(left, subject)
        {
            return self.is_same(right, value);
        }
        let is_within = number(value).is_some_and(|value| match sign {
            "<" => value < limit,
            "<=" => value <= limit,
            ">" => value > limit,
            _ => value >= limit,
        });
        is_within && self.is_same(tested, subject)
    }

    /// `subject.unwrap()` fails wherever `subject.is_ok()` is false.
    fn follows_from_unwrap(&mut self, condition: &[Tok], operand: &[Tok]) -> bool {
        let [tested @ .., method, _] = condition else {
            return false;
        };
        let unwrap = match method.text.as_str() {
            "is_ok" | "is_some" => "unwrap",
            "is_err" => "unwrap_err",
            _ => return false,
        };
        let is_a_chain = tested
            .iter()
            .all(|tok| tok.kind != Kind::Sign || tok.is("."));
        is_a_chain
            && operand.get(tested.len()).is_some_and(|it| it.is(unwrap))
            && self.is_same(tested, &operand[..tested.len()])
    }

    fn tighter_bound(&mut self, old: &[Tok], new: &[Tok]) -> bool {
        let (Some((tested, sign, limit)), Some((new_tested, new_sign, new_limit))) =
            (bound(old), bound(new))
        else {
            return false;
        };
        let is_tighter = if sign.starts_with('<') {
            new_limit <= limit
        } else {
            new_limit >= limit
        };
        sign.starts_with(new_sign) && is_tighter && self.is_same(tested, new_tested)
    }

    fn longer_text(&mut self, old: &[Tok], new: &[Tok]) -> bool {
        let ([subject @ .., part], [new_subject @ .., longer]) = (old, new) else {
            return false;
        };
        let text = |group: &Tok| group.inner.first().and_then(Tok::string);
        let is_longer = text(part)
            .zip(text(longer))
            .is_some_and(|(part, longer)| longer.contains(&part));
        let is_plain = subject.last().is_some_and(|method| method.is("contains"))
            && !subject.iter().any(|tok| tok.is_any(&["!", "||"]));
        // A set that holds the longer text need not hold the shorter.
        let is_text = matches!(subject, [.., source, _, _, _] if source.is_any(MAKE_TEXT))
            || matches!(subject, [name, _, _, _, _] if name.is("format"));
        is_longer && is_plain && is_text && self.is_same(subject, new_subject)
    }
}

/// The parts of `subject < 5`.
pub fn bound(toks: &[Tok]) -> Option<(&[Tok], &str, f64)> {
    let at = toks
        .iter()
        .rposition(|tok| tok.is_any(&["<", "<=", ">", ">="]))?;
    let is_plain = !toks.iter().any(|tok| tok.is("||"));
    let limit = number(&toks[at + 1..]).filter(|_| is_plain)?;
    Some((&toks[..at], &toks[at].text, limit))
}

/// Whether the pattern matches the value, or all that the narrower pattern does.
fn admits(pattern: &[Tok], value: &[Tok]) -> bool {
    match (pattern, value) {
        ([any], _) if any.is("_") => true,
        ([variant, fields], [same, values, guard @ ..])
            if variant == same && fields.kind == Kind::Group =>
        {
            let (fields, values) = (arguments(&fields.inner), arguments(&values.inner));
            let is_open = matches!(fields[..], [[rest]] if rest.is(".."));
            guard.first().is_none_or(|word| word.is("if"))
                && (is_open
                    || fields.len() == values.len()
                        && fields.iter().zip(values).all(|(a, b)| admits(a, b)))
        }
        _ => pattern == value,
    }
}

/// `0` and `5`, or `Some(0)` and `Some(5)`.
fn are_other_numbers(one: &[Tok], other: &[Tok]) -> bool {
    match (one, other) {
        ([name, inner], [same, other]) if name == same && name.kind == Kind::Name => {
            name.last_name().starts_with(char::is_uppercase)
                && are_other_numbers(&inner.inner, &other.inner)
        }
        _ => number(one).zip(number(other)).is_some_and(|(a, b)| a != b),
    }
}
