//! Reads, from a build's errors, which hunks must go together.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::Set;
use crate::source::hunks::{Hunk, line_before_undoing};
use crate::text::{identifiers, pattern};

static PLACE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^ *(?:-->|:::) (.+):(\d+):\d+$"));
static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^error.*?`.*`"));

/// The hunks at the errors' places or that declare what they name, and then those that share a name.
/// The errors are as rustc printed them, in `workspace`, once the `undone` hunks were undone.
pub fn implicated(errors: &str, workspace: &Path, hunks: &[Hunk], undone: &[&Hunk]) -> [Set; 2] {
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
        places
            .iter()
            .any(|(file, line)| hunk.is_around(file, *line))
            || !hunk.declares.is_disjoint(&named)
    };
    let loosely = |hunk: &Hunk| {
        let is_a_setting = hunk.item.is_none()
            && errors.contains(&*hunk.file.file_name().unwrap_or_default().to_string_lossy());
        !hunk.declares.is_disjoint(&words) || !hunk.words.is_disjoint(&named) || is_a_setting
    };
    let those = |is_meant: &dyn Fn(&Hunk) -> bool| {
        (0..hunks.len())
            .filter(|&it| is_meant(&hunks[it]))
            .collect()
    };
    [those(&surely), those(&loosely)]
}
