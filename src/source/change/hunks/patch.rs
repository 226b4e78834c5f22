//! Writes hunks as a patch for `git apply`.

use std::fmt::Write;

use similar::TextDiff;

use super::{Hunk, undo};
use crate::model::Files;

/// These hunks alone, with the context that `files` gives them. `None` unless all is plain text.
pub fn patch(files: &dyn Files, hunks: &[&Hunk]) -> Option<String> {
    let mut patch = String::new();
    for (path, undone) in undo(files, hunks) {
        let name = Vec::from_iter(path.iter().map(|part| part.to_str()));
        let name = Option::<Vec<_>>::from_iter(name)?.join("/");
        let versions = [undone, files.read(&path)];
        let [old, new] =
            (versions.each_ref()).map(|it| str::from_utf8(it.as_deref().unwrap_or_default()));
        let (old, new) = (old.ok()?, new.ok()?);
        // Git would want such a name quoted, and other headers for an empty or binary file.
        let is_odd = |it: char| it.is_control() || "\"\\".contains(it);
        if name.contains(is_odd) || old == new || old.contains('\0') || new.contains('\0') {
            return None;
        }
        let [from, to] = [("a", &versions[0]), ("b", &versions[1])].map(|(side, it)| match it {
            Some(_) => format!("{side}/{name}"),
            None => "/dev/null".to_owned(),
        });
        let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
        let diff = (TextDiff::configure().newline_terminated(true)).diff_slices(&old, &new);
        write!(patch, "{}", diff.unified_diff().header(&from, &to)).ok()?;
    }
    Some(patch)
}
