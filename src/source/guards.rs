//! Finds the statements with which a test checks that the machine can run it.
//!
//! A guard can put a failure in a noise class, so names that the code under test might have
//! (`skip_whitespace`, `require_admin`) are not taken for one.

use super::token::{Kind, Tok, arguments, statements, without_attributes};

/// The second word of `skip_if_offline` and its like.
const SKIP_CONDITIONS: &[&str] = &["if", "unless", "without", "when", "on", "test"];
/// What a function, which unlike a macro cannot return for its caller, must say that it requires.
const NEEDS: &[&str] = &[
    "env",
    "root",
    "sudo",
    "network",
    "internet",
    "docker",
    "database",
    "program",
    "binary",
    "tool",
    "command",
    "capability",
    "credentials",
    "gpu",
    "display",
    "kernel",
];
/// `require_eq!` is an assertion.
const COMPARISONS: &[&str] = &[
    "eq", "ne", "neq", "gt", "gte", "ge", "lt", "lte", "le", "ok", "err", "error", "some", "none",
    "true", "false", "matches", "that", "equal", "contains",
];

/// The calls of guards among the body's own statements.
pub fn guards(body: &[Tok]) -> impl Iterator<Item = &[Tok]> {
    let expressions = statements(body).into_iter().filter_map(expression);
    expressions.filter_map(guard)
}

/// A `let`'s value, the condition of an `if` that returns, or else the whole statement.
fn expression(statement: &[Tok]) -> Option<&[Tok]> {
    match without_attributes(statement) {
        [first, rest @ ..] if first.is("let") => {
            rest.split(|tok| tok.is_any(&["=", "else"])).nth(1)
        }
        [first, rest @ ..] if first.is("if") => {
            let at = rest.iter().position(|tok| tok.is("{"))?;
            let last = statements(&rest[at].inner).pop()?;
            last.first()?.is("return").then(|| &rest[..at])
        }
        whole => Some(whole),
    }
}

/// The call that is the whole expression, but for any `!` before it and `?` or `.await` after.
fn guard(expression: &[Tok]) -> Option<&[Tok]> {
    let start = (expression.iter()).position(|tok| !tok.is_any(&["!", "-", "*"]))?;
    let end = expression.iter().position(|tok| tok.kind == Kind::Group)?;
    let (head, input) = (&expression[start..end], &expression[end]);
    let path = head.split(|tok| tok.is_any(&["!", "<"])).next()?;
    let name = &path.iter().rfind(|tok| tok.kind == Kind::Name)?.text;
    let is_guard = if head.len() == path.len() + 1 {
        let is_comparison = name.split('_').any(|word| COMPARISONS.contains(&word));
        is_guard_name(name, |_| !is_comparison)
    } else {
        // A guard is told what to look for; the code under test is handed values.
        let is_constant = |argument: &&[Tok]| matches!(argument, [only] if only.kind == Kind::Literal || only.is_any(&["true", "false"]));
        input.is("(")
            && arguments(&input.inner).iter().all(is_constant)
            && is_guard_name(name, |word| NEEDS.contains(&word))
    };
    let is_alone = path.split(|tok| tok.is("::")).all(|part| part.len() <= 1)
        && (expression[end + 1..].iter()).all(|tok| tok.is_any(&["?", ".", "await"]));
    (is_guard && is_alone).then(|| &expression[start..=end])
}

fn is_guard_name(name: &str, is_need: impl Fn(&str) -> bool) -> bool {
    match name.split('_').collect::<Vec<_>>()[..] {
        ["skip" | "ignore", condition, ..] => SKIP_CONDITIONS.contains(&condition),
        ["maybe", "skip", ..] | [.., "or", "skip"] => true,
        ["require" | "requires" | "need" | "needs", ref what @ ..] => {
            what.iter().any(|word| is_need(word))
        }
        _ => false,
    }
}
