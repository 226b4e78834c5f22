//! The hunks that a search holds responsible.

use crate::model::Proof;
use crate::source::hunks::Hunk;

pub struct Blame {
    pub hunks: Vec<Hunk>,
    /// The new code that they call.
    pub called: Vec<Hunk>,
    pub proof: Proof,
    /// Whether later commits have edited the same lines.
    pub is_edited_since: bool,
}
