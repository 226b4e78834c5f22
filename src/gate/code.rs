//! Questions about a piece of test code.

use std::collections::HashSet;

use crate::source::catalog::{Catalog, Role, Unit, helpers_of, is_a_reader, meanings};
use crate::source::token::{Kind, Tok, arguments, flatten, mentions, starts_with, statements};
use crate::text::{contains_any, starts_with_any};

/// How the names of the standard library's mutating methods start.
const MUTATING_METHODS: &[&str] = &[
    "pop", "push", "insert", "remove", "clear", "drain", "retain", "truncate", "sort", "dedup",
    "swap", "extend",
];

/// How the names start of the standard library's methods that change what is shared.
const WRITING_THROUGH_A_REFERENCE: &[&str] = &[
    "borrow_mut",
    "fetch_",
    "get_or_init",
    "lock",
    "recv",
    "replace",
    "send",
    "set",
    "store",
    "swap",
    "take",
    "try_",
    "write",
];

/// The macros that are known to check nothing themselves.
const PLAIN_MACROS: &[&str] = &[
    "dbg", "debug", "eprint", "eprintln", "error", "format", "info", "join", "select", "pin",
    "pin_mut", "print", "println", "trace", "vec", "warn", "write", "writeln",
];

const PRIMITIVE_TYPES: &[&str] = &[
    "bool", "char", "f32", "f64", "i8", "i16", "i32", "i64", "i128", "isize", "str", "u8", "u16",
    "u32", "u64", "u128", "usize",
];

/// The macro's name and input, if the statement is a call of one that may make a check.
pub fn checking_macro(statement: &[Tok]) -> Option<(&Tok, &[Tok])> {
    let [name, bang, input] = statement else {
        return None;
    };
    let is_a_call = name.kind == Kind::Name && bang.is("!") && input.kind == Kind::Group;
    (is_a_call && !PLAIN_MACROS.contains(&name.last_name())).then_some((name, &input.inner))
}

pub fn is_assertion(statement: &[Tok]) -> bool {
    let name = statement.first().map_or("", Tok::last_name);
    name.contains("assert") && matches!(statement, [_, _, _] | [_, _])
}

pub fn is_loop(statement: &[Tok]) -> bool {
    starts_with(statement, &["for", "while", "loop"])
}

/// Whether a test's condition is in its source, as opposed to a manifest or a wrapping macro.
pub fn is_skip(condition: &str) -> bool {
    condition.starts_with(['#', '`'])
}

/// The operands of an assertion macro with this name, if there are `N` of them.
pub fn operands<'a, const N: usize>(statement: &'a [Tok], wanted: &str) -> Option<[&'a [Tok]; N]> {
    let [name, bang, group] = statement else {
        return None;
    };
    let is_wanted = name.last_name().trim_start_matches("prop_") == wanted && bang.is("!");
    is_wanted.then(|| arguments(&group.inner).try_into().ok())?
}

pub fn number(toks: &[Tok]) -> Option<f64> {
    match toks {
        [minus, rest @ ..] if minus.is("-") && rest.len() <= 3 => {
            number(rest).map(|number| -number)
        }
        [left, times, right] if times.is("*") => {
            Some(number(std::slice::from_ref(left))? * number(std::slice::from_ref(right))?)
        }
        [name] if name.is("f64::EPSILON") => Some(f64::EPSILON),
        [name] if name.is("f32::EPSILON") => Some(f32::EPSILON.into()),
        [literal] if literal.kind == Kind::Literal => {
            literal.text.split(['u', 'i', 'f']).next()?.parse().ok()
        }
        _ => None,
    }
}

/// The variables that a pattern binds.
pub fn bound_by(pattern: &[Tok]) -> impl Iterator<Item = &str> {
    let is_variable = |tok: &&Tok| {
        let is_lower = tok.text.starts_with(|c: char| c.is_lowercase() || c == '_');
        tok.kind == Kind::Name
            && is_lower
            && !tok.text.contains("::")
            && !tok.is_any(&["mut", "ref", "true", "false", "_", "self"])
            && !tok.is_any(PRIMITIVE_TYPES)
    };
    flatten(pattern)
        .filter(is_variable)
        .map(|tok| tok.text.as_str())
}

/// A `let`'s pattern and value.
pub fn binding(statement: &[Tok]) -> Option<(&[Tok], &[Tok])> {
    let equals = statement.iter().position(|tok| tok.is("="))?;
    statement[0]
        .is("let")
        .then(|| (&statement[1..equals], &statement[equals + 1..]))
}

/// Every variable that the unit binds, as far as its tokens show.
pub fn variables(unit: &Unit) -> HashSet<String> {
    fn collect(toks: &[Tok], found: &mut HashSet<String>) {
        for (at, tok) in toks.iter().enumerate() {
            let opens_closure = tok.is("|")
                && toks[..at]
                    .last()
                    .is_none_or(|before| before.is_any(&[",", "=", "move"]));
            if tok.is_any(&["let", "for"]) || opens_closure {
                let pattern = toks[at + 1..]
                    .split(|tok| tok.is_any(&["=", "in", "|", ";"]))
                    .next();
                found.extend(bound_by(pattern.unwrap_or_default()).map(str::to_owned));
            } else if tok.is("=>") && at > 0 {
                found.extend(bound_by(&toks[at - 1].inner).map(str::to_owned));
            }
            collect(&tok.inner, found);
        }
    }
    let names = arguments(&unit.parameters)
        .into_iter()
        .filter_map(|it| it.split(|tok| tok.is_any(&[":", "in"])).next());
    let mut found = names.flat_map(bound_by).map(str::to_owned).collect();
    collect(&unit.body, &mut found);
    found
}

/// Whether the item's code would mean the same if it stood in `user`.
pub fn can_move_into(catalog: &Catalog, item: &Unit, user: &Unit) -> bool {
    helpers_of(catalog, item, &item.body)
        .iter()
        .all(|used| used.is_visible_to(user))
}

/// Whether the code starts with a place, such as `pots[0].size`, and assigns to it.
fn assigns(toks: &[Tok]) -> bool {
    let place = toks
        .iter()
        .take_while(|tok| tok.kind != Kind::Sign || tok.is("."))
        .count();
    match &toks[place..] {
        [sign, ..] if sign.is_any(&["=", "+=", "-=", "*=", "/="]) => true,
        [sign, equals, ..] => sign.is_any(&["%", "&", "|", "^"]) && equals.is("="),
        _ => false,
    }
}

/// The unit's mutable variables that the code may change.
pub fn mutated<'a>(catalog: &Catalog, unit: &'a Unit, toks: &[Tok]) -> Vec<&'a str> {
    let all = Vec::from_iter(flatten(&unit.parameters).chain(flatten(&unit.body)));
    let mut found = Vec::new();
    for at in 0..all.len() {
        let name = match all[at..] {
            [word, name, ..] if word.is("mut") => name,
            [name, sign, and, word, ..]
                if sign.is_any(&[":", "="]) && and.is("&") && word.is("mut") =>
            {
                name
            }
            _ => continue,
        };
        if mutates(catalog, toks, &name.text) {
            found.push(name.text.as_str());
        }
    }
    found
}

/// Whether the code assigns to the variable, lends it mutably, or calls a method on it that is not
/// known to leave it as it was.
fn mutates(catalog: &Catalog, toks: &[Tok], variable: &str) -> bool {
    let only_reads = |method: &str| {
        !catalog.mutating_methods.contains(method)
            && !starts_with_any(method, MUTATING_METHODS)
            && (is_a_reader(method) || catalog.definitions.contains_key(method))
    };
    toks.iter().enumerate().any(|(at, tok)| {
        let is_changed = || {
            let mut chain = toks[at..]
                .windows(2)
                .take_while(|it| it[0].kind != Kind::Sign || it[0].is("."));
            let first_call = chain.find(|it| it[1].is_any(&["(", "::"]));
            at > 0 && toks[at - 1].is("mut")
                || assigns(&toks[at..])
                || first_call.is_some_and(|it| !only_reads(&it[0].text))
        };
        tok.is(variable) && is_changed() || mutates(catalog, &tok.inner, variable)
    })
}

/// Whether the code calls a helper that makes a check, and no helper of it does more than read.
pub fn only_looks(catalog: &Catalog, user: &Unit, toks: &[Tok]) -> bool {
    let calls_a_helper = !meanings(catalog, user, toks, 0).is_empty();
    let helpers = helpers_of(catalog, user, toks);
    let mut inside = helpers.iter().flat_map(|unit| flatten(&unit.body));
    let may_write = |tok: &Tok| {
        tok.is("unsafe")
            || catalog.mutating_methods.contains(&tok.text)
            || starts_with_any(&tok.text, WRITING_THROUGH_A_REFERENCE)
    };
    !mentions(toks, &["mut"])
        && calls_a_helper
        && helpers
            .iter()
            .filter(|it| matches!(it.role, Role::Function | Role::Method))
            .all(|it| has_no_step(&it.body))
        && helpers
            .iter()
            .any(|unit| flatten(&unit.body).any(|tok| tok.text.contains("assert")))
        && !inside.any(may_write)
}

/// Whether the block only names values, checks them and returns one. Any other statement is there
/// for its effect.
fn has_no_step(block: &[Tok]) -> bool {
    let mut all = statements(block);
    all.pop_if(|_| block.last().is_some_and(|last| !last.is_any(&[";", "{"])));
    all.into_iter().all(|it| {
        is_assertion(it) || binding(it).is_some_and(|(name, _)| !starts_with(name, &["_"]))
    })
}

/// Whether the test, or a helper of it, can end the whole process with the tests unreported.
pub fn can_exit(catalog: &Catalog, user: &Unit, toks: &[Tok]) -> bool {
    let exits = |tok: &Tok| {
        tok.is_any(&["exit", "_exit"])
            || tok.text.ends_with("process::exit")
            || tok.text.ends_with("libc::exit")
    };
    let helpers = helpers_of(catalog, user, toks);
    flatten(toks).any(exits) || helpers.iter().any(|unit| flatten(&unit.body).any(exits))
}

/// Whether a macro that the code calls can return on its behalf.
pub fn calls_a_guard(catalog: &Catalog, user: &Unit, toks: &[Tok]) -> bool {
    let all: Vec<_> = flatten(toks).collect();
    let is_guard = |name| contains_any(name, &["skip", "require", "assume", "ignore", "bail_if"]);
    all.windows(2)
        .any(|pair| pair[1].is("!") && pair[0].kind == Kind::Name && is_guard(pair[0].last_name()))
        || helpers_of(catalog, user, toks).iter().any(|unit| {
            unit.role == Role::Macro && mentions(&unit.body, &["return", "continue", "break"])
        })
}
