//! Finds the statements with which a test checks that the machine can run it.
//!
//! A guard can put a failure in a noise class, so names that the code under test might have
//! (`skip_whitespace`, `require_admin`) are not taken for one.

use syn::{Block, Expr, Stmt};

use super::attributes::last_segment;
use super::spelling::spell;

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

/// The guards among the body's own statements, as they are spelled.
pub fn guards(body: &Block) -> Vec<String> {
    body.stmts.iter().filter_map(in_statement).collect()
}

fn in_statement(statement: &Stmt) -> Option<String> {
    match statement {
        Stmt::Macro(call) => in_macro(&call.mac),
        Stmt::Local(binding) => in_expression(&binding.init.as_ref()?.expr),
        Stmt::Expr(Expr::If(branch), _) => match branch.then_branch.stmts.last()? {
            Stmt::Expr(Expr::Return(_), _) => in_expression(&branch.cond),
            _ => None,
        },
        Stmt::Expr(expression, _) => in_expression(expression),
        _ => None,
    }
}

fn in_expression(expression: &Expr) -> Option<String> {
    match expression {
        Expr::Macro(call) => in_macro(&call.mac),
        Expr::Try(inner) => in_expression(&inner.expr),
        Expr::Await(inner) => in_expression(&inner.base),
        Expr::Unary(inner) => in_expression(&inner.expr),
        Expr::Call(call) => {
            let Expr::Path(function) = &*call.func else {
                return None;
            };
            // A guard is told what to look for; the code under test is handed values.
            let is_constant = |argument| matches!(argument, &Expr::Lit(_));
            let is_guard = call.args.iter().all(is_constant)
                && is_guard_name(&function.path, |word| NEEDS.contains(&word));
            is_guard.then(|| spell(call))
        }
        _ => None,
    }
}

fn in_macro(call: &syn::Macro) -> Option<String> {
    let is_comparison = last_segment(&call.path)
        .split('_')
        .any(|word| COMPARISONS.contains(&word));
    is_guard_name(&call.path, |_| !is_comparison).then(|| spell(call))
}

fn is_guard_name(path: &syn::Path, is_need: impl Fn(&str) -> bool) -> bool {
    match last_segment(path).split('_').collect::<Vec<_>>()[..] {
        ["skip" | "ignore", condition, ..] => SKIP_CONDITIONS.contains(&condition),
        ["maybe", "skip", ..] | [.., "or", "skip"] => true,
        ["require" | "requires" | "need" | "needs", ref what @ ..] => {
            what.iter().any(|word| is_need(word))
        }
        _ => false,
    }
}
