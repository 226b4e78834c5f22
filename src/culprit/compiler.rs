//! Reads, from a build's errors, which hunks must go together.

use std::collections::BTreeSet;
use std::path::Path;

use super::verdict::Implicated;
use crate::model::{CompileError, Line};
use crate::source::hunks::{Hunk, line_before_undoing};
use crate::text::identifiers;

/// The errors are those of a build in `workspace`, once the `undone` hunks were undone.
pub fn implicated(
    errors: &[CompileError],
    workspace: &Path,
    hunks: &[Hunk],
    undone: &[&Hunk],
) -> Implicated {
    let mut places: Vec<Line> = Vec::new();
    let mut quoted: BTreeSet<String> = BTreeSet::new();
    let mut words: BTreeSet<String> = BTreeSet::new();
    for error in errors {
        for place in &error.places {
            let file = workspace.join(&place.file);
            let number = line_before_undoing(undone, &file, place.line);
            places.push(Line { file, number });
        }
        for code in error.message.split('`').skip(1).step_by(2) {
            quoted.extend(identifiers(code).map(str::to_owned));
        }
        words.extend(identifiers(&error.rendered).map(str::to_owned));
    }

    let mut implicated = Implicated::default();
    for (index, hunk) in hunks.iter().enumerate() {
        let is_at = |at: &Line| hunk.file == at.file && hunk.touches(&(at.number..=at.number));
        let is_sure = places.iter().any(is_at) || !hunk.declares.is_disjoint(&quoted);
        if is_sure {
            implicated.surely.push(index);
        }
        if is_sure || places.iter().any(|at| hunk.is_around(&at.file, at.number)) {
            implicated.by_item.push(index);
        }
        let shares_a_name = !hunk.declares.is_disjoint(&words) || !hunk.words.is_disjoint(&quoted);
        if shares_a_name || is_in_a_data_file_that_is_named(hunk, errors) {
            implicated.loosely.push(index);
        }
    }
    implicated
}

fn is_in_a_data_file_that_is_named(hunk: &Hunk, errors: &[CompileError]) -> bool {
    let name = hunk.file.file_name().unwrap_or_default().to_string_lossy();
    hunk.declares.is_empty()
        && !name.ends_with(".rs")
        && errors.iter().any(|error| error.rendered.contains(&*name))
}
