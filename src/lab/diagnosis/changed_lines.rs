//! Picks, from all the lines that a change touched, those to look at first.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use crate::model::Location;

const MAX_CHANGED_LINES: usize = 3;

pub type Hunk = (PathBuf, RangeInclusive<u32>);

/// The changed lines nearest to a failure, in each half of the change.
#[derive(Default)]
pub struct ChangedLines {
    pub product: Vec<Location>,
    pub tests: Vec<Location>,
}

/// First the hunks in the failing file, by distance; then those in its backtrace; then other code.
pub fn nearest(
    hunks: &[Hunk],
    failed_at: Option<(&Path, u32)>,
    output: &str,
    workspace: &Path,
) -> Vec<Location> {
    let rank = |(path, lines): &Hunk| {
        let file = path.strip_prefix(workspace).unwrap_or(path);
        let file = file.display().to_string();
        let (rank, line) = match failed_at {
            Some((failed_in, at)) if failed_in == path => {
                let line = at.min(*lines.end()).max(*lines.start());
                ((0, line.abs_diff(at)), line)
            }
            _ if output.contains(&file) => ((1, 0), *lines.start()),
            _ => ((2, u32::from(!file.ends_with(".rs"))), *lines.start()),
        };
        let column = None;
        (rank, Location { file, line, column })
    };
    let mut ranked: Vec<_> = hunks.iter().map(rank).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.truncate(MAX_CHANGED_LINES);
    ranked.into_iter().map(|(_, location)| location).collect()
}
