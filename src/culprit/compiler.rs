//! Reads, from a build's errors, which hunks must go together.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::Set;
use crate::source::hunks::{Hunk, line_before_undoing};
use crate::text::{identifiers, pattern};

static PLACE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^ *(?:-->|:::) (.+):(\d+):\d+$"));
static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^error.*?`.*`"));

/// The hunks that a build's errors point to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Implicated {
    /// Those at the errors' lines, and those that declare what they name.
    pub surely: Set,
    /// The same, with the other hunks of the items that have errors.
    pub by_item: Set,
    /// Those that share a name with the errors.
    pub loosely: Set,
}

/// The errors are as rustc printed them, in `workspace`, once the `undone` hunks were undone.
pub fn implicated(errors: &str, workspace: &Path, hunks: &[Hunk], undone: &[&Hunk]) -> Implicated {
    let place = |found: regex::Captures<'_>| {
        let file = workspace.join(&found[1]);
        let line = line_before_undoing(undone, &file, found[2].parse().ok()?);
        Some((file, line))
    };
    let places = Vec::from_iter(PLACE.captures_iter(errors).filter_map(place));
    let quoted = QUOTED
        .find_iter(errors)
        .flat_map(|line| line.as_str().split('`').skip(1).step_by(2));
    let named = BTreeSet::from_iter(quoted.flat_map(identifiers).map(str::to_owned));
    let words = BTreeSet::from_iter(identifiers(errors).map(str::to_owned));

    let surely = |hunk: &Hunk| {
        let is_at =
            |(file, line): &(PathBuf, u32)| hunk.file == *file && hunk.touches(&(*line..=*line));
        places.iter().any(is_at) || !hunk.declares.is_disjoint(&named)
    };
    let by_item = |hunk: &Hunk| {
        surely(hunk)
            || places
                .iter()
                .any(|(file, line)| hunk.is_around(file, *line))
    };
    let loosely = |hunk: &Hunk| {
        let name = hunk.file.file_name().unwrap_or_default().to_string_lossy();
        !hunk.declares.is_disjoint(&words)
            || !hunk.words.is_disjoint(&named)
            || hunk.declares.is_empty() && !name.ends_with(".rs") && errors.contains(&*name)
    };
    let those = |is_meant: &dyn Fn(&Hunk) -> bool| {
        (0..hunks.len())
            .filter(|&it| is_meant(&hunks[it]))
            .collect()
    };
    Implicated {
        surely: those(&surely),
        by_item: those(&by_item),
        loosely: those(&loosely),
    }
}
