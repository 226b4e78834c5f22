//! Puts what a search found as a report gives it.

use std::path::Path;

use indexmap::IndexSet;

use super::lines::Guilt;
use crate::diagnose::Guilty;
use crate::git::Tree;
use crate::model::{Culprit, CulpritHunk, Files, Location, Proof};
use crate::source::hunks::{Hunk, Undo, patch};
use crate::text::{count, with_slashes};

const MAX_ITEMS: usize = 3;

/// The hunks are the working tree's. The commit is left to the caller.
pub fn with_lines(guilt: &Guilt, working: &Tree) -> Culprit {
    let own = guilt.hunks.iter().flat_map(|it| parts(it, working, false));
    let called = guilt.called.iter().flat_map(|it| parts(it, working, true));
    let finding = match guilt.proof {
        Proof::Undoing => "undoing this makes the test pass",
        Proof::UndoingInCommit => "undoing this makes the test pass in that commit",
        Proof::Applying => "this alone makes the older code fail in the same way",
    };
    Culprit {
        hunks: own.chain(called).collect(),
        patch: patch(working, &Vec::from_iter(&guilt.hunks)),
        proof: Some(guilt.proof),
        finding: match guilt.is_edited_since {
            true => format!("{finding}; it is shown with later edits to the same lines"),
            false => finding.to_owned(),
        },
        ..Culprit::default()
    }
}

fn parts(hunk: &Hunk, working: &Tree, called: bool) -> Vec<CulpritHunk> {
    let text = working.text(&hunk.file);
    let lines = Vec::from_iter(text.iter().flat_map(|it| it.lines()).map(str::to_owned));
    let whole = CulpritHunk {
        file: name(&hunk.file),
        start: 1,
        end: hunk.spans(working).first().map_or(1, |it| *it.end()),
        called,
        ..CulpritHunk::default()
    };
    let (note, added) = match &hunk.undo {
        Undo::Rename(former) => (format!("renamed from {}", name(former)), Vec::new()),
        Undo::File(None) => ("added".to_owned(), lines),
        Undo::File(_) if working.holds(&hunk.file) => {
            ("changed, and not text".to_owned(), Vec::new())
        }
        Undo::File(_) => ("deleted".to_owned(), Vec::new()),
        Undo::Lines(splices) => {
            let parts = splices.iter().map(|splice| CulpritHunk {
                start: *splice.numbers().start(),
                end: *splice.numbers().end(),
                removed: splice.old.concat().lines().map(str::to_owned).collect(),
                added: lines.get(splice.lines.clone()).unwrap_or_default().to_vec(),
                ..whole.clone()
            });
            return parts.collect();
        }
    };
    let note = Some(note);
    vec![CulpritHunk {
        note,
        added,
        ..whole
    }]
}

/// "6 hunks in `parse`, `Stream::next` and 2 more"
pub fn among(hunks: &[Hunk]) -> String {
    let label = |hunk: &Hunk| {
        hunk.item
            .as_ref()
            .map_or(name(&hunk.file), |it| it.label.clone())
    };
    let items = IndexSet::<_>::from_iter(hunks.iter().map(label));
    let mut list =
        Vec::from_iter(items.iter().take(MAX_ITEMS).map(|it| format!("`{it}`"))).join(", ");
    if items.len() > MAX_ITEMS {
        list += &format!(" and {} more", items.len() - MAX_ITEMS);
    }
    format!("{} in {list}", count(hunks.len(), "hunk"))
}

/// `None` if the hunks, or the code that they call, are on both sides.
pub fn guilty(guilt: &Guilt, working: &Tree) -> Option<Guilty> {
    let mut all = guilt.hunks.iter().chain(&guilt.called);
    if guilt
        .hunks
        .iter()
        .all(|it| it.is_of_a_manifest() && !it.is_test)
    {
        let upgrades = guilt.hunks.iter().filter_map(|it| upgrade(it, working));
        Some(Guilty::Dependencies(upgrades.collect()))
    } else if guilt.hunks.iter().all(|it| !it.is_test) {
        Some(Guilty::Product)
    } else {
        all.all(|it| it.is_test).then_some(Guilty::Tests)
    }
}

/// "semver 1.0.20 → 1.0.27", for a package of the lock file.
fn upgrade(hunk: &Hunk, working: &Tree) -> Option<String> {
    let version = |lines: &[String]| {
        let version = lines.iter().find_map(|it| it.strip_prefix("version = "))?;
        Some(version.trim_matches('"').to_owned())
    };
    let mut parts = parts(hunk, working, false).into_iter();
    let (old, new) = parts.find_map(|it| version(&it.removed).zip(version(&it.added)))?;
    Some(format!("{} {old} → {new}", hunk.item.as_ref()?.name))
}

/// Each line of the hunks, with paths from the workspace's root.
pub fn locations(culprit: &Culprit, workspace: &Path) -> Vec<Location> {
    let own = culprit.hunks.iter().filter(|it| !it.called);
    let lines = own.flat_map(|hunk| {
        let up = workspace
            .ancestors()
            .position(|it| Path::new(&hunk.file).starts_with(it));
        let shared = workspace
            .ancestors()
            .nth(up.unwrap_or_default())
            .unwrap_or(workspace);
        let rest = Path::new(&hunk.file)
            .strip_prefix(shared)
            .unwrap_or(hunk.file.as_ref());
        let file = "../".repeat(up.unwrap_or_default()) + &name(rest);
        (hunk.start..=hunk.end).map(move |line| Location {
            file: file.clone(),
            line,
            column: None,
        })
    });
    lines.collect()
}

fn name(path: &Path) -> String {
    with_slashes(&path.to_string_lossy()).to_string()
}
