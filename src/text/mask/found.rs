//! What the scan of one line has found.

use super::Spans;
use super::nest::Nest;

/// What is known of a line so far.
#[derive(Default)]
pub struct Found {
    /// What the built-in patterns hide.
    pub spans: Spans,
    /// Where secret variables' values are, which nothing exempts.
    pub values: Spans,
    pub mentions_private_key: bool,
    pub nest: Nest,
    /// How far values with parts have been read.
    pub parts_end: usize,
    /// Whether the line before ended in a parenthesis.
    pub is_in_tuple: bool,
}

impl Found {
    /// The start of a line, given what the last one left open.
    pub fn after(nest: Nest, is_in_tuple: bool) -> Self {
        Self {
            nest,
            is_in_tuple,
            ..Self::default()
        }
    }
}
