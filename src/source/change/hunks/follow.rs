//! Finds a hunk again in another version of its file.

use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::{Hunk, Splice, Undo};
use crate::source::change::Change;

impl Change<'_> {
    /// A hunk that leads to the base, as it stands in the new version. It takes in any later edit
    /// to its lines. `None` if its file is gone.
    pub fn follow(&self, hunk: &Hunk) -> Option<Hunk> {
        let renamed = self.renames().into_iter().find(|it| it.1 == hunk.file);
        let file = renamed.map_or(hunk.file.clone(), |(path, _)| path);
        let undo = match &hunk.undo {
            Undo::Lines(splices) => {
                let texts = [
                    self.base.files.text(&hunk.file)?,
                    self.new.files.text(&file)?,
                ];
                let [then, now] =
                    (texts.each_ref()).map(|it| Vec::from_iter(it.split_inclusive('\n')));
                Undo::Lines(splices.iter().map(|it| follow(it, &then, &now)).collect())
            }
            whole if self.base.has(&hunk.file) == self.new.has(&file) => whole.clone(),
            _ => return None,
        };
        Some(Hunk {
            file,
            undo,
            ..hunk.clone()
        })
    }

    /// Whether the new version has the edit just as the base has it.
    pub fn keeps(&self, hunk: &Hunk) -> bool {
        self.follow(hunk).is_some_and(|followed| {
            let [then, now] =
                [(self.base.files, hunk), (self.new.files, &followed)].map(|(files, it)| {
                    let text = files.text(&it.file).unwrap_or_default();
                    let lines = Vec::from_iter(text.lines().map(str::trim));
                    let read = |it: &Splice| {
                        (
                            it.old.len(),
                            lines.get(it.lines.clone()).map(|it| it.join("\n")),
                        )
                    };
                    match it.undo {
                        Undo::File(_) => vec![(0, Some(lines.join("\n")))],
                        _ => it.splices().iter().map(read).collect(),
                    }
                });
            then == now
        })
    }
}

fn follow(splice: &Splice, then: &[&str], now: &[&str]) -> Splice {
    let [old, new] = [then, now].map(|lines| Vec::from_iter(lines.iter().map(|line| line.trim())));
    let own = &splice.lines;
    let (mut taken, mut lines): (Range<usize>, Range<usize>) = (own.clone(), 0..0);
    for operation in capture_diff_slices(Algorithm::Patience, &old, &new) {
        let (tag, was, is) = operation.as_tag_tuple();
        let moved = |index: usize| is.start + index - was.start;
        // A gap is known by the lines on both of its sides.
        let overlaps = match own.is_empty() {
            true => was.start <= own.start && own.start <= was.end,
            false => was.start < own.end && own.start < was.end,
        };
        let (has_start, has_end) = (was.start <= own.start, own.end <= was.end);
        match tag {
            _ if !overlaps => {}
            DiffTag::Equal => {
                if has_start {
                    (taken.start, lines.start) = (own.start, moved(own.start));
                }
                if has_end {
                    (taken.end, lines.end) = (own.end, moved(own.end));
                }
            }
            _ => {
                if has_start {
                    (taken.start, lines.start) = (was.start, is.start);
                }
                if has_end {
                    (taken.end, lines.end) = (was.end, is.end);
                }
                if own.is_empty() {
                    break;
                }
            }
        }
    }
    let part = |range| then.get::<Range<usize>>(range).unwrap_or_default().iter();
    let before = part(taken.start..own.start).map(ToString::to_string);
    let after = part(own.end..taken.end).map(ToString::to_string);
    let old = before.chain(splice.old.clone()).chain(after).collect();
    Splice { lines, old }
}
