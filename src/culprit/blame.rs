//! The hunks that a search holds responsible.

use crate::model::{Files, Proof};
use crate::source::hunks::Hunk;

/// More lines than this are a rewrite, and would show nobody where to look.
pub const MAX_LINES: usize = 60;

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
    /// Whether the test was seen to fail in the working tree even with the hunks undone.
    pub still_fails_today: bool,
}

/// What a search of one change has come to.
pub struct Blames {
    pub fewest: Blame,
    /// Those hunks with the others of the same items, if there are others. A part of an edit may mend a
    /// test for the wrong reason.
    pub whole_items: Option<Vec<Hunk>>,
}

/// How many lines they add and remove.
pub fn length(files: &dyn Files, hunks: &[&Hunk]) -> usize {
    let mut lines = 0;
    for hunk in hunks {
        for span in hunk.spans(files) {
            lines += span.count();
        }
        for splice in hunk.splices() {
            lines += splice.old.len();
        }
    }
    lines
}
