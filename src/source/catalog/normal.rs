//! Rewrites code so that what does not matter to a test is gone: formatting, messages, printing.

use super::format::with_plain_format;
use crate::source::token::{Kind, Tok, arguments, flatten, mentions, starts_with, statements};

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
/// Attributes that change nothing about what a test checks.
pub const HARMLESS_ATTRIBUTES: &[&str] = &[
    "allow",
    "deny",
    "doc",
    "expect",
    "feature",
    "forbid",
    "inline",
    "must_use",
    "rustfmt",
    "track_caller",
    "warn",
];
/// The standard library's methods that leave what they are called on as it was.
const READERS: &str = "abs all any as_bytes as_deref as_path as_ref as_slice as_str borrow bytes \
    capacity chars clone cmp contains contains_key count_ones debug deref display elapsed ends_with \
    eq exists first get is_absolute is_dir is_empty is_err is_file is_finite is_nan is_none is_ok \
    is_some iter join keys kind last len lines ne parse partial_cmp split starts_with to_lowercase \
    to_owned to_str to_string to_string_lossy to_uppercase to_vec trim values windows";

pub fn is_a_reader(method: &str) -> bool {
    READERS.split(' ').any(|name| name == method)
}

/// Whether the expressions surely change nothing and cannot fail: they are made of literals,
/// variables, constructors, and the standard library's ways to read and to format.
pub fn is_inert(toks: &[Tok]) -> bool {
    let is_a_constructor = |name: &Tok| name.last_name().starts_with(char::is_uppercase);
    toks.iter().enumerate().all(|(at, tok)| {
        let is_harmless = match (&toks[..at], tok.text.as_str()) {
            (_, "?" | "await" | "mut" | "+=" | "-=" | "*=" | "/=") => false,
            // Only a named argument of a format may be assigned to.
            ([.., comma, _], "=") => comma.is(",") && toks[0].string().is_some(),
            (_, "=") => false,
            ([.., name, bang], "(" | "[" | "{") if bang.is("!") && name.kind == Kind::Name => {
                name.is_any(&["concat", "env", "format", "stringify", "vec"])
            }
            ([.., dot, method], "(") if dot.is(".") => is_a_reader(&method.text),
            ([.., name], "(" | "{") if name.kind == Kind::Name => {
                is_a_constructor(name) || name.last_name() == "from_utf8_lossy"
            }
            ([.., callee], "(") => callee.kind == Kind::Sign && !callee.is(">"),
            (_, "{") => false,
            (_, word) => !WAYS_OUT.contains(&word),
        };
        is_harmless && is_inert(&tok.inner)
    })
}

/// A type as a lint would not change it.
pub fn without_lifetimes(toks: &[Tok]) -> Vec<Tok> {
    let mut kept: Vec<Tok> = Vec::new();
    let mut rest = toks.iter().peekable();
    while let Some(tok) = rest.next() {
        if tok.is("'") {
            rest.next();
            rest.next_if(|next| next.is(","));
        } else if !(tok.is(">") && kept.pop_if(|last| last.is("<")).is_some()) {
            kept.push(tok.holding(without_lifetimes(&tok.inner)));
        }
    }
    kept
}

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
    is_text && is_inert(toks)
}

/// Whether an assertion's message may end the test in its own way before the assertion fails it.
fn can_leave(message: &[Tok]) -> bool {
    let all: Vec<_> = flatten(message).collect();
    let is_an_unknown_macro = |pair: &[&Tok]| {
        pair[0].kind == Kind::Name
            && pair[1].is("!")
            && !pair[0].is_any(&[
                "concat",
                "file",
                "format",
                "format_args",
                "line",
                "stringify",
            ])
    };
    mentions(message, WAYS_OUT) || all.windows(2).any(is_an_unknown_macro)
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
    if can_leave(message) {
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
        for part in conditions(statement.to_vec()) {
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
        [name, bang, arguments] if bang.is("!") && name.is_any(PRINTING) => {
            is_inert(&arguments.inner)
        }
        [hash, bang, attribute] if hash.is("#") && bang.is("!") => {
            starts_with(&attribute.inner, HARMLESS_ATTRIBUTES)
        }
        // What they import is known from the names' meanings.
        [first, second, ..] => first.is("use") || first.is("extern") && second.is("crate"),
        _ => false,
    }
}

/// `assert!(a && b)` as `assert!(a)` and `assert!(b)`.
fn conditions(statement: Vec<Tok>) -> Vec<Vec<Tok>> {
    if let [name, bang, group] = &statement[..]
        && name.is("assert")
        && !mentions(&group.inner, WAYS_OUT)
        && let [condition, message @ ..] = &arguments(&group.inner)[..]
        && !message.iter().any(|part| can_leave(part))
        && !condition.iter().any(|tok| tok.is("||"))
    {
        let parts = condition.split(|tok| tok.is("&&"));
        return parts
            .map(|part| vec![name.clone(), bang.clone(), group.holding(part.to_vec())])
            .collect();
    }
    vec![statement]
}
