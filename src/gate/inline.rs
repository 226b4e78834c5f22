//! Puts constants, helpers and variables back where they are used, so that extracting one is no change.

use std::collections::HashSet;
use std::ptr;

use super::code::{binding, bound_by, can_move_into, is_assertion};
use crate::source::catalog::{Catalog, Role, Unit, WAYS_OUT, is_inert, meanings};
use crate::source::token::{
    Kind, Tok, arguments, flatten, mentions, render, statements, with_lines,
};

const MAX_DEPTH: usize = 4;
/// Variables that each use the one before twice would double the code at each step.
const MAX_COPIED_TOKENS: usize = 1_000;

const OPERATORS: &[&str] = &["+", "-", "*", "/", "%", "^", "&&", "||", "as"];

/// A constant's value may be a bound, a table or an expectation. Only its use can tell which.
/// Those that are `set_aside` get their own name as their value.
pub fn with_constants(catalog: &Catalog, unit: &Unit, set_aside: &[(&Unit, &Unit)]) -> Unit {
    let is_set_aside = |it: &Unit| {
        set_aside
            .iter()
            .any(|&(old, new)| ptr::eq(old, it) || ptr::eq(new, it))
    };
    let replace = |toks: &Vec<Tok>| with_values(catalog, unit, toks, &is_set_aside, 0);
    Unit {
        attributes: unit.attributes.iter().map(replace).collect(),
        parameters: replace(&unit.parameters),
        body: replace(&unit.body),
        ..unit.clone()
    }
}

fn with_values(
    catalog: &Catalog,
    user: &Unit,
    toks: &[Tok],
    is_set_aside: &dyn Fn(&Unit) -> bool,
    depth: usize,
) -> Vec<Tok> {
    let mut done = Vec::new();
    for (index, tok) in toks.iter().enumerate() {
        match meanings(catalog, user, toks, index)[..] {
            [constant] if is_set_aside(constant) => {
                done.push(tok.sibling(Kind::Literal, &constant.name))
            }
            [constant]
                if constant.role == Role::Constant
                    && depth < MAX_DEPTH
                    && can_move_into(catalog, constant, user) =>
            {
                let value = with_values(catalog, constant, &constant.body, is_set_aside, depth + 1);
                done.extend(in_place_of(
                    toks,
                    index,
                    &with_lines(&value, &|_| tok.lines),
                ));
            }
            _ => {
                done.push(tok.holding(with_values(catalog, user, &tok.inner, is_set_aside, depth)))
            }
        }
    }
    done
}

/// Inlines the helpers with no namesake in `theirs`, and each variable used once and not `kept`.
/// A variable that several assertions share is inlined too, if `earlier` computed its value once.
pub fn flattened(
    catalog: &Catalog,
    unit: &Unit,
    theirs: &[&Unit],
    kept: &HashSet<String>,
    earlier: &[Tok],
) -> Unit {
    let mut body = unit.body.clone();
    if unit.role == Role::Test {
        body = with_unwraps(&body);
        if render(&body).ends_with("; Ok(())") {
            body.truncate(body.len() - 2);
        }
    }
    for _ in 0..MAX_DEPTH {
        body = with_helpers(catalog, unit, &body, theirs);
    }
    Unit {
        body: with_variables(&body, kept, &render(earlier)),
        ..unit.clone()
    }
}

/// In a test's own body, `?` fails it as `.unwrap()` does. In a closure or an inner block it may not.
fn with_unwraps(toks: &[Tok]) -> Vec<Tok> {
    let mut done = Vec::new();
    let mut is_nested = false;
    for tok in toks {
        is_nested =
            !tok.is(";") && (is_nested || tok.is_any(&["|", "||", "async", "fn", "try", "impl"]));
        if is_nested {
            done.push(tok.clone());
        } else if tok.is("?") {
            done.extend([
                tok.renamed("."),
                tok.sibling(Kind::Name, "unwrap"),
                tok.sibling(Kind::Group, "("),
            ]);
        } else {
            done.push(tok.holding(with_unwraps(&tok.inner)));
        }
    }
    done
}

fn with_helpers(catalog: &Catalog, user: &Unit, toks: &[Tok], theirs: &[&Unit]) -> Vec<Tok> {
    let mut done = Vec::new();
    let inlined = |index: usize| {
        let call = toks.get(index + 1).filter(|next| next.is("("))?;
        let [helper] = meanings(catalog, user, toks, index)[..] else {
            return None;
        };
        let is_one_sided = theirs.iter().all(|other| other.name != helper.name);
        (is_one_sided && can_move_into(catalog, helper, user)).then(|| called(helper, call))?
    };
    let mut rest = toks.iter().enumerate();
    while let Some((index, tok)) = rest.next() {
        if let Some(body) = inlined(index) {
            splice(&mut done, with_lines(&body, &|_| tok.lines));
            rest.next();
        } else {
            done.push(tok.holding(with_helpers(catalog, user, &tok.inner, theirs)));
        }
    }
    done
}

/// A helper that builds a value in several steps has them put before the `let` that calls it.
fn splice(done: &mut Vec<Tok>, body: Vec<Tok>) {
    let last_statement = |toks: &[Tok]| {
        toks.iter()
            .rposition(|tok| tok.is(";"))
            .map_or(0, |at| at + 1)
    };
    let (start, tail) = (last_statement(done), last_statement(&body));
    let variable = binding(&done[start..])
        .filter(|(_, value)| value.is_empty())
        .and_then(|(pattern, _)| pattern.last().cloned());
    match (variable, &body[tail..]) {
        (Some(variable), [built]) if tail > 0 && built.kind == Kind::Name => {
            done.truncate(start);
            done.extend(substitute(&body[..tail - 1], &built.text, &[variable]));
        }
        _ => done.extend(body),
    }
}

/// The helper's body, with the call's arguments in place of its parameters.
fn called(helper: &Unit, call: &Tok) -> Option<Vec<Tok>> {
    let (parameters, values) = (arguments(&helper.parameters), arguments(&call.inner));
    let is_plain = helper.role == Role::Function
        && helper.conditions.iter().all(|it| !it.starts_with("#["))
        && !mentions(&helper.body, WAYS_OUT);
    if !is_plain || parameters.len() != values.len() {
        return None;
    }
    let mut body = helper.body.clone();
    body.pop_if(|last| last.is(";"));
    // By way of names that no argument can hold.
    for (index, parameter) in parameters.iter().enumerate() {
        let name = parameter.first()?;
        // An argument is worked out once, however often the helper uses it.
        if !is_inert(values[index]) && !is_worked_out_once(&helper.body, &name.text) {
            return None;
        }
        body = substitute(&body, &name.text, &[name.renamed(&format!("${index}"))]);
    }
    for (index, value) in values.iter().enumerate() {
        body = substitute(&body, &format!("${index}"), value);
    }
    Some(body)
}

/// The value as it must be written to replace the token at `index`: `1 + 2` needs brackets before `* 3`.
fn in_place_of(toks: &[Tok], index: usize, value: &[Tok]) -> Vec<Tok> {
    let is_an_operator = |tok: &Tok| tok.is_any(OPERATORS);
    let is_compound = value.iter().skip(1).any(is_an_operator);
    let is_an_operand = toks[..index]
        .last()
        .is_some_and(|it| is_an_operator(it) || it.is("!"))
        || toks
            .get(index + 1)
            .is_some_and(|it| is_an_operator(it) || it.is("."));
    if is_compound && is_an_operand {
        return vec![
            toks[index]
                .sibling(Kind::Group, "(")
                .holding(value.to_vec()),
        ];
    }
    value.to_vec()
}

fn substitute(toks: &[Tok], name: &str, value: &[Tok]) -> Vec<Tok> {
    let each = toks.iter().enumerate().flat_map(|(index, tok)| {
        let is_field = index > 0 && toks[index - 1].is(".");
        match tok.is(name) && !is_field {
            // A method or a field is reached through a reference as it is without one.
            true if toks.get(index + 1).is_some_and(|next| next.is(".")) => {
                let borrows = value.iter().take_while(|it| it.is_any(&["&", "mut"]));
                in_place_of(toks, index, &value[borrows.count()..])
            }
            true => in_place_of(toks, index, value),
            false => vec![tok.holding(substitute(&tok.inner, name, value))],
        }
    });
    each.collect()
}

/// Whether the code names the variable once, and not in a block or a closure, which may run any
/// number of times.
fn is_worked_out_once(toks: &[Tok], variable: &str) -> bool {
    fn is_reached(toks: &[Tok], variable: &str) -> bool {
        statements(toks).into_iter().any(|statement| {
            let mut certain = statement
                .iter()
                .take_while(|tok| !tok.is_any(&["|", "||", "while"]));
            certain.any(|tok| tok.is(variable) || !tok.is("{") && is_reached(&tok.inner, variable))
        })
    }
    flatten(toks).filter(|tok| tok.is(variable)).count() == 1 && is_reached(toks, variable)
}

fn with_variables(toks: &[Tok], kept: &HashSet<String>, earlier: &str) -> Vec<Tok> {
    let toks: Vec<_> = toks
        .iter()
        .map(|tok| tok.holding(with_variables(&tok.inner, kept, earlier)))
        .collect();
    let mut all: Vec<_> = statements(&toks).into_iter().map(<[Tok]>::to_vec).collect();
    let count = all.len();
    // From the end, so that a chain of variables folds into the statement that uses them.
    for index in (1..count).rev() {
        let Some(([name], value)) = binding(&all[index - 1]) else {
            continue;
        };
        let uses = |statements: &[Vec<Tok>]| {
            statements
                .iter()
                .flat_map(|it| flatten(it))
                .filter(|tok| tok.is(&name.text))
                .count()
        };
        let checks = all[index..]
            .iter()
            .take_while(|it| is_assertion(it))
            .count();
        let total = uses(&all[index..]);
        let is_shared = total > 0
            && total * flatten(value).count() <= MAX_COPIED_TOKENS
            && uses(&all[index..index + checks]) == total
            && earlier.matches(&render(value)).count() == 1;
        let is_used_at_once = total == 1
            && uses(all.get(index..=index).unwrap_or_default()) == 1
            && (is_inert(value) || is_worked_out_once(&all[index], &name.text));
        if bound_by(std::slice::from_ref(name)).count() == 1
            && !kept.contains(&name.text)
            && (is_shared || is_used_at_once)
        {
            let (name, value) = (name.text.clone(), value.to_vec());
            for statement in &mut all[index..] {
                *statement = substitute(statement, &name, &value);
            }
            all.remove(index - 1);
        }
    }
    if all.len() == count {
        return toks;
    }
    all.join(&toks[0].sibling(Kind::Sign, ";"))
}
