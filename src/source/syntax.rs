//! Parses Rust without overflowing the stack.
//!
//! syn recurses as deep as the code nests, both to parse and to drop. So nesting is measured
//! first, on the tokens, and the work is done on a stack that is known to be large enough.

use std::{io, thread};

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};

use crate::text::trim_bom;

const MAX_NESTING: usize = 2000;
/// Address space only: pages are taken as they are used.
const STACK_SIZE: usize = 256 << 20;

/// Runs `work` where [`parse`] is safe to call.
///
/// The thread's end also frees the copy of each file that proc-macro2 keeps for its spans.
pub fn on_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> io::Result<T> {
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(STACK_SIZE);
        let result = thread.spawn_scoped(scope, work)?.join();
        result.map_err(|_| io::Error::other("the parser panicked"))
    })
}

/// The file's syntax tree, whose spans' byte ranges index `text`.
pub fn parse(text: &str) -> Option<syn::File> {
    let code = trim_bom(text);
    let padding = " ".repeat(text.len() - code.len());
    let code = match code.strip_prefix("#!") {
        Some(shebang) if !shebang.trim_start().starts_with('[') => format!("{padding}//{shebang}"),
        _ => padding + code,
    };
    let tokens: TokenStream = code.parse().ok()?;
    if nests_too_deeply(tokens.clone()) {
        return None;
    }
    syn::parse2(tokens).ok()
}

/// The first and the last line.
pub fn lines_of(span: Span) -> (u32, u32) {
    let number = |line: usize| line.try_into().unwrap_or(u32::MAX);
    (number(span.start().line), number(span.end().line))
}

pub fn is_sign(token: &TokenTree, sign: char) -> bool {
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
