//! The commit and the lines that broke a test, as a diff under the failure.

use super::diff;
use super::screen::Lines;
use super::style::BOLD;
use crate::model::{Culprit, CulpritHunk};
use crate::text::escape::printable;

/// The patch and the JSON have the rest.
const MAX_CALLED: usize = 4;

pub fn write(culprit: &Culprit, out: &mut Lines) {
    out.note(
        "culprit",
        &format!("{}; {}", culprit.origin(), culprit.finding),
    );
    let (called, own): (Vec<_>, Vec<_>) = culprit.hunks.iter().partition(|it| it.called);
    for hunk in &own {
        let note = hunk.note.as_ref().map(|note| format!(" ({note})"));
        let title = printable(&(place(hunk) + &note.unwrap_or_default())).into_owned();
        out.indented(&format!("{BOLD}{title}{BOLD:#}"));
        let room = (out.room.saturating_mul(2) / own.len()).max(12);
        diff::write_edit([&hunk.removed, &hunk.added], room, out);
    }
    if !called.is_empty() {
        let mut places =
            Vec::from_iter(called.iter().take(MAX_CALLED).map(|it| place(it))).join(", ");
        if called.len() > MAX_CALLED {
            places += &format!(" and {} more", called.len() - MAX_CALLED);
        }
        out.note(
            "note",
            &format!("the fault may be in the new code that this uses: {places}"),
        );
    }
}

/// For a failure that shares its culprit with one that is shown later.
pub fn write_pointer(culprit: &Culprit, out: &mut Lines) {
    let place = culprit
        .hunks
        .first()
        .map_or_else(|| culprit.origin(), place);
    out.note("culprit", &format!("{place}, shown below"));
}

/// "src/eval.rs:99"
pub fn place(hunk: &CulpritHunk) -> String {
    format!("{}:{}", hunk.file, hunk.start)
}
