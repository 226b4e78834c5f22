//! A change as the smallest edits that can be undone one by one.

mod cut;
mod follow;
mod new_code;
mod patch;
pub mod switches;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};

use crate::model::{Edits, Files};
use crate::source::paths::{is_lock_file, is_manifest};
pub use patch::patch;

/// One edit, without context. Its lines are those of the newer version.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    pub file: PathBuf,
    pub undo: Undo,
    pub is_test: bool,
    /// The function or other item that it is in.
    pub item: Option<Item>,
    /// The names whose declarations it alters. Other hunks may need these to build.
    pub declares: BTreeSet<String>,
    /// The words on the lines that it removes and adds.
    pub words: BTreeSet<String>,
    /// Those of them that are on the lines that it adds.
    pub uses: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Undo {
    /// More than one where they share brackets, or a package of the lock file.
    Lines(Vec<Splice>),
    /// The whole file as it was, if there was one.
    File(Option<Vec<u8>>),
    /// The file's former path.
    Rename(PathBuf),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Splice {
    /// Counted from 0. Empty where lines were only removed.
    pub lines: Range<usize>,
    /// What stood there, with its line endings.
    pub old: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    pub name: String,
    /// For people: `Type::method`.
    pub label: String,
    pub lines: RangeInclusive<u32>,
}

impl Splice {
    /// Counted from 1. A removal stands on the line before the gap.
    pub fn numbers(&self) -> RangeInclusive<u32> {
        let last = number(self.lines.end).max(1);
        number(self.lines.start + 1).min(last)..=last
    }
}

impl Hunk {
    pub fn splices(&self) -> &[Splice] {
        match &self.undo {
            Undo::Lines(splices) => splices,
            Undo::File(_) | Undo::Rename(_) => &[],
        }
    }

    /// Its lines in the version that it leads to.
    pub fn spans(&self, files: &dyn Files) -> Vec<RangeInclusive<u32>> {
        let length = match &self.undo {
            Undo::Lines(splices) => return splices.iter().map(Splice::numbers).collect(),
            Undo::File(_) => files.text(&self.file).map_or(0, |it| it.lines().count()),
            Undo::Rename(_) => 0,
        };
        vec![1..=number(length).max(1)]
    }

    /// Whether it alters one of these lines, or removes something from among them.
    pub fn touches(&self, lines: &RangeInclusive<u32>) -> bool {
        let overlaps = |splice: &Splice| {
            number(splice.lines.start) < *lines.end() && number(splice.lines.end) >= *lines.start()
        };
        self.splices().is_empty() || self.splices().iter().any(overlaps)
    }

    pub fn is_of_a_manifest(&self) -> bool {
        is_manifest(&self.file) || is_lock_file(&self.file)
    }

    /// Whether the line is its own, or its item's.
    pub fn is_around(&self, file: &Path, line: u32) -> bool {
        let in_its_item = self.item.iter().any(|it| it.lines.contains(&line));
        self.file == file && (in_its_item || self.touches(&(line..=line)))
    }
}

/// The edits that undo these hunks in the version that they lead to.
pub fn undo(files: &dyn Files, hunks: &[&Hunk]) -> Edits {
    let mut edits = Edits::new();
    for hunk in hunks {
        match &hunk.undo {
            Undo::Rename(_) => continue,
            _ if edits.contains_key(&hunk.file) => continue,
            Undo::File(old) => edits.insert(hunk.file.clone(), old.clone()),
            Undo::Lines(_) => {
                let text = files.text(&hunk.file).unwrap_or_default();
                let undone = spliced(&text, &splices_in(&hunk.file, hunks));
                edits.insert(hunk.file.clone(), Some(undone.into_bytes()))
            }
        };
    }
    for hunk in hunks {
        if let Undo::Rename(former) = &hunk.undo {
            let edited = edits.insert(hunk.file.clone(), None);
            let bytes = edited.unwrap_or_else(|| files.read(&hunk.file));
            edits.insert(former.clone(), bytes);
        }
    }
    edits
}

/// The number that a line had before these hunks were undone. A restored line has its hunk's.
pub fn line_before_undoing(hunks: &[&Hunk], file: &Path, line: u32) -> u32 {
    let mut index = line.saturating_sub(1) as usize;
    for splice in splices_in(file, hunks) {
        match index.checked_sub(splice.lines.start) {
            None => break,
            Some(offset) if offset < splice.old.len() => return *splice.numbers().start(),
            Some(_) => index = index - splice.old.len() + splice.lines.len(),
        }
    }
    number(index + 1)
}

fn splices_in<'a>(file: &Path, hunks: &[&'a Hunk]) -> Vec<&'a Splice> {
    let in_file = hunks.iter().filter(|hunk| hunk.file == file);
    let mut splices = Vec::from_iter(in_file.flat_map(|hunk| hunk.splices()));
    splices.sort_by_key(|splice| (splice.lines.start, splice.lines.end));
    splices
}

fn spliced(text: &str, splices: &[&Splice]) -> String {
    let lines = Vec::from_iter(text.split_inclusive('\n'));
    let (mut kept, mut start) = (Vec::new(), 0);
    for splice in splices {
        kept.extend(lines.get(start..splice.lines.start).unwrap_or_default());
        kept.extend(splice.old.iter().map(String::as_str));
        start = splice.lines.end.max(start);
    }
    kept.extend(lines.get(start..).unwrap_or_default());
    let mut undone = String::new();
    for line in kept {
        // A line that ended its file may now be followed by another.
        if !undone.is_empty() && !undone.ends_with('\n') {
            undone.push('\n');
        }
        undone.push_str(line);
    }
    undone
}

fn number(count: usize) -> u32 {
    count.try_into().unwrap_or(u32::MAX)
}
