//! Puts what a search found as a report gives it.

use std::path::Path;

use indexmap::IndexSet;

use super::blame::Blame;
use crate::diagnose::Guilty;
use crate::model::{Culprit, CulpritHunk, Files, Location, Proof};
use crate::source::hunks::{Hunk, Undo, patch};
use crate::text::{count, some_of, with_slashes};

const MAX_ITEMS: usize = 3;

/// The hunks are the working tree's. The commit is left to the caller. `cases` are those of the test's
/// that were followed, unless all were.
pub fn with_lines(blame: &Blame, working: &dyn Files, cases: &[String]) -> Culprit {
    let mut hunks = Vec::new();
    for hunk in &blame.hunks {
        hunks.extend(parts(hunk, working));
    }
    for hunk in &blame.called {
        for part in parts(hunk, working) {
            let called = true;
            hunks.push(CulpritHunk { called, ..part });
        }
    }
    let mended = if cases.is_empty() {
        "the test".to_owned()
    } else {
        some_of(cases.iter().collect::<IndexSet<_>>(), MAX_ITEMS)
    };
    let mut finding = match blame.proof {
        Proof::Undoing => format!("undoing this makes {mended} pass"),
        Proof::UndoingInCommit => format!("undoing this makes {mended} pass in that commit"),
        Proof::Applying => "this alone makes the older code fail in the same way".to_owned(),
    };
    if blame.still_fails_today {
        finding += ", but not in the working tree, which has another fault too";
    }
    if blame.is_edited_since {
        finding += "; it is shown with later edits to the same lines";
    }
    let blamed: Vec<&Hunk> = blame.hunks.iter().collect();
    Culprit {
        hunks,
        patch: patch(working, &blamed),
        proof: Some(blame.proof),
        finding,
        breaks: blame.breaks.clone(),
        ..Culprit::default()
    }
}

/// One for each run of lines that the hunk alters, or else one for its whole file.
fn parts(hunk: &Hunk, working: &dyn Files) -> Vec<CulpritHunk> {
    let text = working.text(&hunk.file).unwrap_or_default();
    let lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let mut whole = CulpritHunk {
        file: name(&hunk.file),
        start: 1,
        end: hunk.spans(working).first().map_or(1, |span| *span.end()),
        ..CulpritHunk::default()
    };
    let note = match &hunk.undo {
        Undo::Lines(splices) => {
            let mut parts = Vec::new();
            for splice in splices {
                parts.push(CulpritHunk {
                    start: *splice.numbers().start(),
                    end: *splice.numbers().end(),
                    removed: splice.old.concat().lines().map(str::to_owned).collect(),
                    added: lines.get(splice.lines.clone()).unwrap_or_default().to_vec(),
                    ..whole.clone()
                });
            }
            return parts;
        }
        Undo::Rename(former) => format!("renamed from {}", name(former)),
        Undo::File(None) => {
            whole.added = lines;
            "added".to_owned()
        }
        Undo::File(_) if working.paths().contains(&hunk.file) => "changed, and not text".to_owned(),
        Undo::File(_) => "deleted".to_owned(),
    };
    whole.note = Some(note);
    vec![whole]
}

/// "6 hunks in `parse`, `Stream::next` and 2 more"
pub fn among(hunks: &[Hunk]) -> String {
    let mut items: IndexSet<String> = IndexSet::new();
    for hunk in hunks {
        match &hunk.item {
            Some(item) => items.insert(format!("`{}`", item.label)),
            None => items.insert(format!("`{}`", name(&hunk.file))),
        };
    }
    format!(
        "{} in {}",
        count(hunks.len(), "hunk"),
        some_of(&items, MAX_ITEMS)
    )
}

/// What a finding that has no lines ends with, given the edited functions that the test calls.
pub fn called(labels: &[String]) -> String {
    if labels.is_empty() {
        return String::new();
    }
    let items: IndexSet<String> = labels.iter().map(|label| format!("`{label}`")).collect();
    format!(
        "; of the edited functions, the test calls {}",
        some_of(&items, MAX_ITEMS)
    )
}

/// Whose code the hunks are in. `None` if they, or the code that a test's hunks call, are on both sides.
pub fn guilty(blame: &Blame, working: &dyn Files) -> Option<Guilty> {
    let hunks = &blame.hunks;
    let is_in_product = hunks.iter().all(|hunk| !hunk.is_test);
    if is_in_product && hunks.iter().all(Hunk::is_of_a_manifest) {
        let upgrades = hunks.iter().filter_map(|hunk| upgrade(hunk, working));
        Some(Guilty::Dependencies(upgrades.collect()))
    } else if is_in_product {
        Some(Guilty::Product)
    } else if hunks.iter().chain(&blame.called).all(|hunk| hunk.is_test) {
        Some(Guilty::Tests)
    } else {
        None
    }
}

/// "semver 1.0.20 → 1.0.27", for a package of the lock file.
fn upgrade(hunk: &Hunk, working: &dyn Files) -> Option<String> {
    let package = &hunk.item.as_ref()?.name;
    for part in parts(hunk, working) {
        if let (Some(old), Some(new)) = (version_in(&part.removed), version_in(&part.added)) {
            return Some(format!("{package} {old} → {new}"));
        }
    }
    None
}

fn version_in(lines: &[String]) -> Option<&str> {
    let quoted = lines
        .iter()
        .find_map(|line| line.strip_prefix("version = "))?;
    Some(quoted.trim_matches('"'))
}

/// Each line of the hunks, with paths from the workspace's root.
pub fn locations(culprit: &Culprit, workspace: &Path) -> Vec<Location> {
    let mut locations = Vec::new();
    for hunk in culprit.hunks.iter().filter(|hunk| !hunk.called) {
        let file = from_workspace(Path::new(&hunk.file), workspace);
        for line in hunk.start..=hunk.end {
            locations.push(Location {
                file: file.clone(),
                line,
                column: None,
            });
        }
    }
    locations
}

/// Both paths are from the repository's root.
fn from_workspace(file: &Path, workspace: &Path) -> String {
    for (levels_up, folder) in workspace.ancestors().enumerate() {
        if let Ok(rest) = file.strip_prefix(folder) {
            return "../".repeat(levels_up) + &name(rest);
        }
    }
    name(file)
}

fn name(path: &Path) -> String {
    with_slashes(&path.to_string_lossy()).to_string()
}
