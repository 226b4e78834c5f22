//! The hunks that a search holds responsible.

use crate::model::Proof;
use crate::source::hunks::Hunk;

#[derive(Clone)]
pub struct Blame {
    pub hunks: Vec<Hunk>,
    /// The new code that they call.
    pub called: Vec<Hunk>,
    pub proof: Proof,
    /// Whether later commits have edited the same lines.
    pub is_edited_since: bool,
    /// The other tests that fail once the hunks are undone in the working tree, if those were run.
    pub breaks: Option<Vec<String>>,
}

/// What a search of one change has come to.
pub struct Blames {
    pub fewest: Blame,
    /// Those hunks with the others of the same items, if there are others. A part of an edit may mend a
    /// test for the wrong reason.
    pub whole_items: Option<Vec<Hunk>>,
}
