//! Secrets that are known by the name in front of them: `password=…`, `"api_key": "…"`,
//! `password: Some("…")`, `--token …`.
//!
//! Named values are read in `Debug` output, JSON, YAML, TOML and XML, on one line or indented over
//! several, and also inside escaped strings.
//!
//! An unquoted value after `: ` or ` = ` is masked only if it looks generated, or is the only word
//! after a name that starts the line. This keeps `unexpected token: Comma` readable. Unquoted
//! paths, booleans and `None` are left alone.

use std::ops::Range;

use super::cursor::Cursor;
use super::margin::Margin;
use super::names::{self, Secrecy};
use super::nest::Kind;
use super::{Found, MASK, openings, parts, values};

/// A bare value is judged by this many bytes, so that a huge line takes linear time.
const SAMPLE: usize = 256;
/// What follows a flag that is being talked about, not given.
const PROSE: &[&str] = &[
    "is", "was", "to", "or", "and", "must", "cannot", "can", "requires", "required", "needs",
    "not", "flag", "option", "argument", "with", "for", "in", "instead",
];

/// What stands between a name's colon and its value in a declaration, which a compiler may quote.
#[rustfmt::skip]
const TYPES: &[&str] = &[" &str =", " &'static str =", " String =", " &[u8] =", " str ="];

/// How a name is joined to its value.
#[derive(Clone, Copy, PartialEq)]
enum Joint {
    /// `name=value`
    Assignment,
    /// `--name value`
    Flag,
    /// `name: value` or `name = value`, which is also how messages and code read.
    Label,
    /// `("name", "value")`, `"name" => "value"`
    Pair,
}

/// Reads the field whose name holds the byte at `hint`. Returns the offset to go on from.
pub fn read(line: &str, hint: usize, found: &mut Found) -> usize {
    let bytes = line.as_bytes();
    let is_name = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    let start = hint - bytes[..hint].iter().rev().take_while(is_name).count();
    let end = hint + bytes[hint..].iter().take_while(is_name).count();
    let name = without_escape(&line[..start], &line[start..end]);
    let (before, start) = (&line[..start], end - name.len());

    let mut cursor = Cursor { line, at: end };
    let field = cursor.dotted_field();
    let Some(joint) = cursor.joint(before, name) else {
        openings::read(line, start..end, found);
        return end;
    };
    let in_query = before.ends_with(['?', '&']);
    // `stripe.key` says more than `key`.
    let dotted = &line[openings::start_of_name(line, start, b".")..end];
    let secrecy = names::secrecy(name).or_else(|| names::secrecy(dotted).filter(|_| name == "key"));
    let secrecy = match field.map_or(secrecy, |field| secrecy?.of_field(field)) {
        None => return end,
        Some(Secrecy::Ambiguous | Secrecy::Possible) if in_query || name.starts_with("--") => {
            Secrecy::Certain
        }
        Some(Secrecy::Ambiguous) if joint == Joint::Assignment => Secrecy::Possible,
        Some(secrecy) => secrecy,
    };
    let margin = Margin::around(Cursor { line, at: start });
    let is_first = margin.end == start || before.bytes().rev().all(|it| b" \t+-<>".contains(&it));
    let starts_a_string = before.ends_with('"') && Cursor { line, at: end }.quote().is_none();
    let mut open = |cursor, kind, secrecy| parts::open(cursor, kind, secrecy, margin, found);

    cursor.skip_space();
    let mut ahead = cursor;
    let secret = if let Some(content) = ahead.string() {
        let is_triple_quote = content.start - cursor.at == 3 && ahead.at == content.start;
        if is_triple_quote {
            open(ahead, Kind::Next, Some(secrecy));
        }
        secrecy.covers(&line[content.clone()]).then_some(content)
    } else if joint == Joint::Label && ahead.text_marker() {
        open(ahead, Kind::Text, Some(secrecy));
        None
    } else if ahead.is_at_break() {
        // After other words, it is a prompt or a message.
        if joint == Joint::Label && (is_first || starts_a_string || before.ends_with(": ")) {
            open(ahead, Kind::Block, Some(secrecy));
        }
        None
    } else {
        if let Some(bracket) = ahead.bracket() {
            // `failed to hash password: Params("…")` ends in an error.
            let after_word = before.trim_end_matches(' ').ends_with(char::is_alphabetic);
            let is_an_error = after_word && before.ends_with(' ') && bracket.has_own_name();
            let most = if is_an_error {
                Secrecy::Possible
            } else {
                Secrecy::Certain
            };
            open(ahead, bracket.kind, bracket.passes_on(secrecy.min(most)));
        }
        let is_path = before.ends_with('/') && joint == Joint::Label;
        let value = cursor.bare_value(joint, secrecy, is_first, in_query);
        value.filter(|_| !is_path)
    };
    let resume = secret.as_ref().map_or(end, |value| value.end);
    found.spans.extend(secret);
    resume
}

/// Drops the end of a colour code or of `\n` that has run into the name.
fn without_escape<'a>(before: &str, name: &'a str) -> &'a str {
    let after_digits = name.trim_start_matches(|c: char| c.is_ascii_digit());
    let stripped = if before.ends_with('\\') {
        name.strip_prefix(['n', 'r', 't'])
    } else if after_digits.len() < name.len() {
        after_digits.strip_prefix('m')
    } else {
        None
    };
    stripped.unwrap_or(name)
}

impl<'a> Cursor<'a> {
    /// Takes the `.db` of `secrets.db = "…"`. Before a colon, that would be a file's extension.
    fn dotted_field(&mut self) -> Option<&'a str> {
        let mut ahead = *self;
        let start = ahead.eat(".").then_some(ahead.at)?;
        ahead.eat_while(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        let (field, mut next) = (&self.line[start..ahead.at], ahead);
        next.skip_space();
        // A name of its own is read in its turn.
        (next.eat("=") && names::secrecy(field).is_none()).then(|| {
            *self = ahead;
            field
        })
    }

    fn joint(&mut self, before: &str, name: &str) -> Option<Joint> {
        let closing = self.quote();
        let is_spaced = self.skip_space();
        let is_flag = name.starts_with("--");
        if self.rest().starts_with("::") || self.rest().starts_with("==") {
            None
        } else if self.eat("=>") {
            Some(Joint::Pair)
        } else if self.eat("=") {
            let is_spaced = self.skip_space() || is_spaced;
            Some(if is_spaced {
                Joint::Label
            } else {
                Joint::Assignment
            })
        } else if self.eat(":") {
            TYPES.iter().any(|it| self.eat(it));
            Some(Joint::Label)
        } else if let Some((mark, escapes)) = closing {
            let outside = before
                .strip_suffix(char::from(mark))?
                .strip_suffix(&"\\".repeat(escapes))?;
            let is_pair = if self.eat(",") {
                outside.ends_with('(') || (is_flag && !outside.trim_end().ends_with([':', '\\']))
            } else {
                is_flag && is_spaced
            };
            is_pair.then_some(Joint::Pair)
        } else {
            (is_flag && is_spaced).then_some(Joint::Flag)
        }
    }

    fn bare_value(
        mut self,
        joint: Joint,
        secrecy: Secrecy,
        starts_line: bool,
        in_query: bool,
    ) -> Option<Range<usize>> {
        self.skip_space();
        let rest = self.rest();
        let length_within = |limit: usize| {
            let ends =
                |c: char| c.is_whitespace() || "\"'`\\;\x1b".contains(c) || (in_query && c == '&');
            let end = rest.char_indices().find(|&(at, c)| at >= limit || ends(c));
            let value = &rest[..end.map_or(rest.len(), |(at, _)| at)];
            // In a form's body, `&` starts the next field; in a password it is just a character.
            let next_field = value.match_indices('&').map(|(at, _)| at).find(|&at| {
                let name =
                    value[at + 1..].trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
                name.starts_with('=')
            });
            value[..next_field.unwrap_or(value.len())]
                .trim_end_matches([',', ')', ']', '}', '.', ':'])
                .len()
        };
        let value = &rest[..length_within(SAMPLE)];
        if !values::is_data(value) {
            return None;
        }
        let is_secret = match joint {
            Joint::Pair => false,
            Joint::Flag => {
                let is_prose = PROSE.iter().any(|word| value.eq_ignore_ascii_case(word));
                !value.starts_with('-') && !is_prose && secrecy.covers(value)
            }
            Joint::Assignment => secrecy.covers(value),
            Joint::Label => {
                let is_setting = secrecy == Secrecy::Certain
                    && starts_line
                    && Cursor {
                        at: self.at + value.len(),
                        ..self
                    }
                    .is_at_break()
                    && !values::is_type_name(value);
                is_setting
                    || (secrecy.min(Secrecy::Possible).covers(value) && !value.contains(MASK))
            }
        };
        is_secret.then(|| self.at..self.at + length_within(usize::MAX))
    }
}
