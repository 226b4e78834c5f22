//! Parses Rust without overflowing the stack.
//!
//! syn recurses as deep as the code nests, both to parse and to drop. So nesting is measured
//! first, on the tokens, and the work is done on a stack that is known to be large enough.

use std::ops::Range;
use std::{io, thread};

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};

use super::token::{Tok, lex};
use crate::text::trim_bom;

const MAX_NESTING: usize = 2000;
/// Address space only: pages are taken as they are used.
const STACK_SIZE: usize = 256 << 20;

/// The tokens of a file, if it is valid Rust. `&&` and `||` are one token only as operators.
pub fn parse(text: &str) -> io::Result<Option<Vec<Tok>>> {
    on_deep_stack(|| Some(lex(syntax_tree::<syn::File>(text)?.into_token_stream())))
}

/// The tokens of any text whose brackets match.
pub fn skim(text: &str) -> Option<Vec<Tok>> {
    on_deep_stack(|| tokenize(text).map(lex)).ok()?
}

/// Where each statement of a block is, at any depth, outer ones first.
pub fn statement_ranges(block: &str) -> Option<Vec<Range<usize>>> {
    Some(ranges_in(block, |ranges, block| ranges.visit_block(block))?.statements)
}

/// The same for all the blocks of a file.
pub fn ranges_of_file(file: &str) -> Option<Ranges> {
    ranges_in(file, |ranges, file| ranges.visit_file(file))
}

#[derive(Default)]
pub struct Ranges {
    pub statements: Vec<Range<usize>>,
    /// The bodies of closures that have no block.
    pub closures: Vec<Range<usize>>,
    pub constants: Vec<Range<usize>>,
}

impl Visit<'_> for Ranges {
    fn visit_stmt(&mut self, statement: &syn::Stmt) {
        self.statements.push(statement.span().byte_range());
        visit::visit_stmt(self, statement);
    }

    fn visit_expr_closure(&mut self, closure: &syn::ExprClosure) {
        if !matches!(*closure.body, syn::Expr::Block(_)) {
            self.closures.push(closure.body.span().byte_range());
        }
        visit::visit_expr_closure(self, closure);
    }

    fn visit_item_const(&mut self, constant: &syn::ItemConst) {
        self.constants.push(constant.expr.span().byte_range());
        visit::visit_item_const(self, constant);
    }
}

fn ranges_in<T: syn::parse::Parse>(text: &str, walk: fn(&mut Ranges, &T)) -> Option<Ranges> {
    on_deep_stack(|| {
        let mut ranges = Ranges::default();
        walk(&mut ranges, &syntax_tree(text)?);
        Some(ranges)
    })
    .ok()?
}

/// The thread's end also frees the copy of the text that proc-macro2 keeps for its spans.
fn on_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> io::Result<T> {
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(STACK_SIZE);
        let result = thread.spawn_scoped(scope, work)?.join();
        result.map_err(|_| io::Error::other("the parser panicked"))
    })
}

fn syntax_tree<T: syn::parse::Parse>(text: &str) -> Option<T> {
    let tokens = tokenize(text).filter(|tokens| !nests_too_deeply(tokens.clone()))?;
    syn::parse2(tokens).ok()
}

/// The spans' byte ranges index `text`.
fn tokenize(text: &str) -> Option<TokenStream> {
    let code = trim_bom(text);
    let padding = " ".repeat(text.len() - code.len());
    let code = match code.strip_prefix("#!") {
        Some(shebang) if !shebang.trim_start().starts_with('[') => format!("{padding}//{shebang}"),
        _ => padding + code,
    };
    code.parse().ok()
}

fn is_sign(token: &TokenTree, sign: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == sign)
}

/// Brackets nest, but so do `!!!x`, `a + b + c` and `A<B<C>>`. Any token is therefore taken to
/// add a level, until a separator shows that what it opened has ended.
fn nests_too_deeply(tokens: TokenStream) -> bool {
    let mut pending = vec![(tokens, 0)];
    while let Some((tokens, outer)) = pending.pop() {
        // Generics and closures' parameters hold commas, so they stay open past one.
        let (mut depth, mut open_lists) = (outer, 0);
        let mut after_block = false;
        let mut tokens = tokens.into_iter().peekable();
        while let Some(token) = tokens.next() {
            let starts_item = match &token {
                TokenTree::Ident(word) => !(word == "else" || word == "as" || word == "in"),
                other => is_sign(other, '#'),
            };
            if std::mem::take(&mut after_block) && starts_item {
                (depth, open_lists) = (outer, 0);
            }
            depth += 1;
            match token {
                TokenTree::Group(group) => {
                    after_block = group.delimiter() == Delimiter::Brace;
                    pending.push((group.stream(), depth));
                }
                TokenTree::Punct(punct) => match punct.as_char() {
                    ';' => (depth, open_lists) = (outer, 0),
                    ',' => depth = outer + open_lists,
                    '<' | '|' => open_lists += 1,
                    // Each line of a doc comment is an attribute, and they do not nest.
                    '#' => {
                        tokens.next_if(|next| is_sign(next, '!'));
                        if let Some(TokenTree::Group(group)) =
                            tokens.next_if(|next| matches!(next, TokenTree::Group(_)))
                        {
                            pending.push((group.stream(), depth));
                        }
                        depth -= 1;
                    }
                    _ => {}
                },
                _ => {}
            }
            if depth > MAX_NESTING {
                return true;
            }
        }
    }
    false
}
