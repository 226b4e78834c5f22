//! Questions about a piece of test code.

use std::collections::HashSet;

use crate::source::catalog::{Catalog, Role, Unit, helpers_of, meanings};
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

/// Whether the code assigns to the variable, lends it mutably, or calls a method that is known to
/// change it.
pub fn mutates(catalog: &Catalog, toks: &[Tok], variable: &str) -> bool {
    let changes = |method: &Tok| {
        catalog.mutating_methods.contains(&method.text)
            || starts_with_any(&method.text, MUTATING_METHODS)
    };
    toks.iter().enumerate().any(|(at, tok)| {
        let mut chain = toks[at..]
            .windows(2)
            .take_while(|it| it[1].kind != Kind::Sign || it[1].is("."));
        tok.is(variable)
            && (at > 0 && toks[at - 1].is("mut")
                || assigns(&toks[at..])
                || chain.any(|it| it[0].is(".") && changes(&it[1])))
            || mutates(catalog, &tok.inner, variable)
    })
}

/// Whether the code only lends the variable to helpers that read it and make a check.
pub fn only_looks_at(catalog: &Catalog, user: &Unit, toks: &[Tok], variable: &str) -> bool {
    let all = Vec::from_iter(flatten(toks));
    let is_lent = |at: usize| at > 0 && all[at - 1].is("&");
    let calls_a_helper = !meanings(catalog, user, toks, 0).is_empty();
    let helpers = helpers_of(catalog, user, toks);
    let mut inside = helpers.iter().flat_map(|unit| flatten(&unit.body));
    let may_write = |tok: &Tok| {
        tok.is("unsafe")
            || catalog.mutating_methods.contains(&tok.text)
            || starts_with_any(&tok.text, WRITING_THROUGH_A_REFERENCE)
    };
    (0..all.len()).all(|at| !all[at].is(variable) || is_lent(at))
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
