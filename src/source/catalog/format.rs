//! Spells a format string's arguments in one way, whether they were inlined, named or numbered.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::source::token::{Kind, Tok, arguments};
use crate::text::pattern;

/// An escaped brace, or a placeholder's argument and its specification.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{\{|\}\}|\{(\w*)(:[^{}]*)?\}"));

/// A macro's input with `{}` for each placeholder, and the arguments in that order.
pub fn with_plain_format(name: &Tok, input: Vec<Tok>) -> Vec<Tok> {
    let at = match name.last_name() {
        "format" | "format_args" | "anyhow" | "bail" | "print" | "println" | "eprint"
        | "eprintln" => 0,
        "write" | "writeln" => 1,
        _ => return input,
    };
    rewritten(&arguments(&input), at).unwrap_or(input)
}

/// `None` where the rewriting might hide a difference.
fn rewritten(all: &[&[Tok]], at: usize) -> Option<Vec<Tok>> {
    let (before, [[literal], given @ ..]) = all.split_at_checked(at)? else {
        return None;
    };
    let text = literal.string().filter(|it| !it.contains(['$', '*']))?;
    let (mut values, mut next): (Vec<Option<Vec<Tok>>>, _) = (Vec::new(), given.iter());
    let plain = PLACEHOLDER.replace_all(&text, |found: &Captures<'_>| {
        let Some(argument) = found.get(1).map(|it| it.as_str()) else {
            return found[0].to_owned();
        };
        let named = given.iter().find_map(|it| match it {
            [name, equals, value @ ..] if name.is(argument) && equals.is("=") => Some(value),
            _ => None,
        });
        values.push(match argument.parse::<usize>() {
            _ if argument.is_empty() => next.next().map(|it| it.to_vec()),
            Ok(index) => given.get(index).map(|it| it.to_vec()),
            Err(_) => Some(named.map_or_else(
                || vec![literal.sibling(Kind::Name, argument)],
                <[Tok]>::to_vec,
            )),
        });
        format!("{{{}}}", found.get(2).map_or("", |it| it.as_str()))
    });
    let literal = literal.renamed(&serde_json::Value::from(plain).to_string());
    let comma = literal.sibling(Kind::Sign, ",");
    let parts = before
        .iter()
        .map(|it| Some(it.to_vec()))
        .chain([Some(vec![literal])])
        .chain(values);
    Some(Option::<Vec<_>>::from_iter(parts)?.join(&comma))
}
