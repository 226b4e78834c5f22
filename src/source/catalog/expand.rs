//! Expands a `macro_rules!` call, far enough to see the tests that it makes.

use std::collections::HashMap;

use crate::source::token::{Kind, Tok, arguments, flatten, statements};

#[derive(Clone)]
enum Capture {
    One(Vec<Tok>),
    /// One for each round of a repetition.
    Many(Vec<Self>),
}

type Captures = HashMap<String, Capture>;

/// `None` if no rule is seen to match.
pub fn expand(rules: &[Tok], call: &[Tok]) -> Option<Vec<Tok>> {
    let groups: Vec<_> = rules.iter().filter(|tok| tok.kind == Kind::Group).collect();
    groups.chunks_exact(2).find_map(|rule| {
        let mut captures = Captures::new();
        let rest = take(&rule[0].inner, call, &mut captures)?;
        rest.is_empty().then(|| fill(&rule[1].inner, &captures))
    })
}

/// `$( … ) , *`: the group, the separator, and what follows.
fn repetition(after_dollar: &[Tok]) -> Option<(&[Tok], Option<&Tok>, &[Tok])> {
    let is_count = |tok: &Tok| tok.is_any(&["*", "+", "?"]);
    match after_dollar {
        [group, count, rest @ ..] if group.is("(") && is_count(count) => {
            Some((&group.inner, None, rest))
        }
        [group, separator, count, rest @ ..] if group.is("(") && is_count(count) => {
            Some((&group.inner, Some(separator), rest))
        }
        _ => None,
    }
}

/// Matches the pattern against the start of the input, and returns what is left.
fn take<'a>(
    mut pattern: &[Tok],
    mut input: &'a [Tok],
    captures: &mut Captures,
) -> Option<&'a [Tok]> {
    while let Some((first, after)) = pattern.split_first() {
        if let Some((inner, separator, rest)) = repetition(after).filter(|_| first.is("$")) {
            input = take_many(inner, separator, input, captures);
            pattern = rest;
        } else if let ("$", [name, _, fragment, rest @ ..]) = (first.text.as_str(), after) {
            let (taken, left) =
                input.split_at_checked(fragment_length(&fragment.text, input, rest.first())?)?;
            captures.insert(name.text.clone(), Capture::One(taken.to_vec()));
            (pattern, input) = (rest, left);
        } else {
            let (next, left) = input
                .split_first()
                .filter(|(next, _)| next.text == first.text)?;
            take(&first.inner, &next.inner, captures).filter(|rest| rest.is_empty())?;
            (pattern, input) = (after, left);
        }
    }
    Some(input)
}

fn take_many<'a>(
    pattern: &[Tok],
    separator: Option<&Tok>,
    mut input: &'a [Tok],
    captures: &mut Captures,
) -> &'a [Tok] {
    let mut rounds = Vec::new();
    loop {
        let next = match separator.filter(|_| !rounds.is_empty()) {
            Some(separator) => input.strip_prefix(std::slice::from_ref(separator)),
            None => Some(input),
        };
        let mut round = Captures::new();
        match next
            .and_then(|next| take(pattern, next, &mut round).filter(|rest| rest.len() < next.len()))
        {
            Some(rest) => input = rest,
            None => break,
        }
        rounds.push(round);
    }
    for name in variables(pattern) {
        let each = rounds.iter().filter_map(|round| round.get(name).cloned());
        captures.insert(name.to_owned(), Capture::Many(each.collect()));
    }
    input
}

fn fragment_length(fragment: &str, input: &[Tok], follower: Option<&Tok>) -> Option<usize> {
    let first = input.first()?;
    let length = match fragment {
        "ident" => usize::from(first.kind == Kind::Name),
        "tt" | "block" => 1,
        "lifetime" => 2,
        "literal" => 1 + usize::from(first.is("-")),
        "vis" => return Some(usize::from(first.is("pub"))),
        "item" => {
            let length = statements(input).first()?.len();
            length + usize::from(input.get(length).is_some_and(|next| next.is(";")))
        }
        _ => {
            let is_end = |tok: &Tok| {
                tok.is_any(&[";", "=>"])
                    || follower.is_some_and(|it| !it.is("$") && it.text == tok.text)
            };
            let argument = arguments(input).first().filter(|_| !first.is(","))?.len();
            input[..argument]
                .iter()
                .position(is_end)
                .unwrap_or(argument)
        }
    };
    (length > 0).then_some(length)
}

fn variables(toks: &[Tok]) -> Vec<&str> {
    let all: Vec<_> = flatten(toks).collect();
    let named = all
        .windows(2)
        .filter(|pair| pair[0].is("$") && pair[1].kind == Kind::Name);
    named.map(|pair| pair[1].text.as_str()).collect()
}

fn fill(mut template: &[Tok], captures: &Captures) -> Vec<Tok> {
    let mut filled = Vec::new();
    while let Some((first, after)) = template.split_first() {
        template = after;
        if !first.is("$") {
            filled.push(first.holding(fill(&first.inner, captures)));
        } else if let Some((inner, separator, rest)) = repetition(after) {
            for (index, round) in rounds(inner, captures).iter().enumerate() {
                filled.extend(separator.filter(|_| index > 0).cloned());
                filled.extend(fill(inner, round));
            }
            template = rest;
        } else if let Some(Capture::One(toks)) =
            after.first().and_then(|name| captures.get(&name.text))
        {
            filled.extend(toks.iter().cloned());
            template = &after[1..];
        }
    }
    filled
}

/// The captures for each round of a repetition.
fn rounds(template: &[Tok], captures: &Captures) -> Vec<Captures> {
    let named = variables(template).into_iter();
    let used = Vec::from_iter(named.filter_map(|name| captures.get_key_value(name)));
    let lengths = used.iter().map(|(_, capture)| match capture {
        Capture::Many(each) => each.len(),
        Capture::One(_) => 0,
    });
    let round = |index: usize| {
        let own = used.iter().filter_map(|&(name, capture)| match capture {
            Capture::Many(each) => Some((name.clone(), each.get(index)?.clone())),
            one => Some((name.clone(), one.clone())),
        });
        own.collect()
    };
    (0..lengths.max().unwrap_or(0)).map(round).collect()
}
