//! Recognises a random draw from a range, by what its code does.

use super::code::bound_by;
use crate::source::catalog::Unit;
use crate::source::token::{Kind, Tok, arguments, flatten, mentions, render, statements};

/// Whether the name is that of `rand`'s or `fastrand`'s way to draw from a range.
pub fn is_a_librarys_draw(name: &Tok) -> bool {
    name.text.starts_with("fastrand::") || ["gen_range", "random_range"].contains(&name.last_name())
}

/// The number of its parameters, if the method ends with `state % end` or
/// `start + state % (end - start)`, and uses these parameters for nothing else.
pub fn drawn_bounds(method: &Unit) -> Option<usize> {
    if !mentions(&method.body, &["self"]) || mentions(&method.body, &["return"]) {
        return None;
    }
    let mut bounds = Vec::new();
    for parameter in arguments(&method.parameters).into_iter().skip(1) {
        bounds.push(bound_by(parameter).next()?);
    }
    let uses = |name: &str| flatten(&method.body).filter(|tok| tok.is(name)).count();
    let is_a_draw = match (&bounds[..], bare(statements(&method.body).pop()?)) {
        (&[end], value) => modulus(value)? == end && uses(end) == 1,
        (&[start, end], [first, plus, offset @ ..]) if first.is(start) && plus.is("+") => {
            let widths = [format!("{end} - {start}"), format!("{end} - {start} + 1")];
            widths.contains(&modulus(offset)?) && (uses(start), uses(end)) == (2, 1)
        }
        _ => false,
    };
    is_a_draw.then_some(bounds.len())
}

/// The `n` of `state % n`, as text.
fn modulus(toks: &[Tok]) -> Option<String> {
    let toks = bare(toks);
    let is_an_operator = |tok: &Tok| tok.kind == Kind::Sign && !tok.is(".");
    let at = toks.iter().position(is_an_operator)?;
    let modulus = &toks[at + 1..];
    if !toks[at].is("%") || modulus.iter().any(is_an_operator) {
        return None;
    }
    Some(render(bare(modulus)))
}

/// Without the casts at its end, and the parentheses around it.
fn bare(toks: &[Tok]) -> &[Tok] {
    match toks {
        [value @ .., cast, _] if cast.is("as") => bare(value),
        [group] if group.is("(") => bare(&group.inner),
        _ => toks,
    }
}
