//! Rewrites code so that what does not matter to a test is gone: formatting, messages, printing.

use super::format::with_plain_format;
use crate::source::token::{Kind, Tok, arguments, mentions, statements};

/// What lets code leave before its checks are made.
pub const WAYS_OUT: &[&str] = &[
    "return",
    "break",
    "continue",
    "exit",
    "_exit",
    "exec",
    "prop_assume",
    "discard",
];
const PRINTING: &[&str] = &["println", "eprintln", "print", "eprint", "dbg"];

pub fn normalise(toks: &[Tok]) -> Vec<Tok> {
    let mut normal: Vec<Tok> = Vec::new();
    let mut rest = toks;
    while let Some((tok, after)) = rest.split_first() {
        rest = after;
        let inner = if tok.is("{") {
            block(&tok.inner)
        } else {
            normalise(&tok.inner)
        };
        match (&mut normal[..], tok.text.as_str()) {
            ([.., path, joint], _)
                if joint.is("::") && path.kind == Kind::Name && tok.kind == Kind::Name =>
            {
                path.text = format!("{}::{}", path.text, tok.text);
                normal.pop();
            }
            // Rustfmt adds and removes the braces around a closure's body or an arm's.
            ([.., before], "{") if before.is_any(&["|", "||", "=>"]) => {
                let is_arm = before.is("=>");
                match statements(&inner)[..] {
                    [only] if only.len() == inner.len() || is_arm && mentions(only, WAYS_OUT) => {
                        normal.extend_from_slice(only)
                    }
                    _ => normal.push(tok.holding(inner)),
                }
                if is_arm && !after.first().is_some_and(|next| next.is(",")) {
                    normal.push(tok.sibling(Kind::Sign, ","));
                }
            }
            ([.., name, bang], "(" | "[" | "{") if bang.is("!") && name.kind == Kind::Name => {
                let inner = without_message(name, inner);
                let inner = with_plain_format(name, inner);
                normal.push(tok.holding(inner));
            }
            ([.., dot, method], "(")
                if dot.is(".")
                    && method.is_any(&["expect", "expect_err"])
                    && is_only_a_message(&inner) =>
            {
                method.text = method.text.replace("expect", "unwrap");
                normal.push(tok.holding(Vec::new()));
            }
            ([.., dot, method], "(")
                if dot.is(".") && method.is("unwrap_or_else") && only_panics(&inner) =>
            {
                "unwrap".clone_into(&mut method.text);
                normal.push(tok.holding(Vec::new()));
            }
            _ => normal.push(tok.holding(inner)),
        }
    }
    normal.pop_if(|last| last.is(","));
    normal
}

fn only_panics(closure: &[Tok]) -> bool {
    let ([_, name, _, message] | [_, _, _, name, _, message]) = closure else {
        return false;
    };
    closure[0].is_any(&["|", "||"]) && name.is("panic") && message.inner.is_empty()
}

fn is_only_a_message(toks: &[Tok]) -> bool {
    let is_text =
        toks.first().is_some_and(|first| first.string().is_some()) || mentions(toks, &["format"]);
    is_text && !mentions(toks, WAYS_OUT)
}

/// Also spells `assert!(a == b)` as `assert_eq!(a, b)`.
fn without_message(name: &mut Tok, toks: Vec<Tok>) -> Vec<Tok> {
    let operands = match name
        .last_name()
        .trim_start_matches("prop_")
        .trim_start_matches("debug_")
    {
        "panic" | "unreachable" => 0,
        "assert" => 1,
        "assert_eq" | "assert_ne" => 2,
        _ => return toks,
    };
    let length = arguments(&toks)
        .iter()
        .take(operands)
        .map(|operand| operand.len() + 1)
        .sum::<usize>();
    let (kept, message) = toks.split_at(length.saturating_sub(1).min(toks.len()));
    if mentions(message, WAYS_OUT) {
        return toks;
    }
    let mut kept = kept.to_vec();
    let is_logical = kept.iter().any(|tok| tok.is_any(&["&&", "||"]));
    if let Some(sign) = kept
        .iter_mut()
        .find(|tok| operands == 1 && !is_logical && tok.is_any(&["==", "!="]))
    {
        name.text += if sign.is("==") { "_eq" } else { "_ne" };
        *sign = sign.renamed(",");
    }
    kept
}

/// A block's statements, one assertion for each condition. All but a last value end in `;`.
pub fn block(toks: &[Tok]) -> Vec<Tok> {
    if toks.iter().any(|tok| tok.is("=>")) {
        return normalise(toks);
    }
    let mut normal = Vec::new();
    for statement in statements(toks)
        .into_iter()
        .filter(|statement| !is_beside_the_point(statement))
    {
        for part in conditions(without_type(statement)) {
            normal.extend(normalise(&part));
            normal.push(statement[0].sibling(Kind::Sign, ";"));
        }
    }
    if toks.last().is_some_and(|last| !last.is(";")) {
        normal.pop();
    }
    normal
}

fn is_beside_the_point(statement: &[Tok]) -> bool {
    match statement {
        [name, bang, arguments] if bang.is("!") && name.is_any(PRINTING) => !mentions(
            &arguments.inner,
            &[WAYS_OUT, &["unwrap", "expect"]].concat(),
        ),
        [first, ..] if first.is("use") => !mentions(statement, &["as"]),
        [first, second, ..] => {
            first.is("extern") && second.is("crate") || first.is("#") && second.is("!")
        }
        _ => false,
    }
}

fn without_type(statement: &[Tok]) -> Vec<Tok> {
    let place = |sign| statement.iter().position(|tok| tok.is(sign));
    match (place(":"), place("=")) {
        (Some(colon), Some(equals)) if statement[0].is("let") && colon < equals => {
            [&statement[..colon], &statement[equals..]].concat()
        }
        _ => statement.to_vec(),
    }
}

/// `assert!(a && b)` as `assert!(a)` and `assert!(b)`.
fn conditions(statement: Vec<Tok>) -> Vec<Vec<Tok>> {
    if let [name, bang, group] = &statement[..]
        && name.is("assert")
        && !mentions(&group.inner, WAYS_OUT)
        && let Some(condition) = arguments(&group.inner)
            .first()
            .filter(|it| !it.iter().any(|tok| tok.is("||")))
    {
        let parts = condition.split(|tok| tok.is("&&"));
        return parts
            .map(|part| vec![name.clone(), bang.clone(), group.holding(part.to_vec())])
            .collect();
    }
    vec![statement]
}
