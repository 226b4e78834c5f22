//! The lines that a finding shows.
//!
//! A finding shows up to 12 lines of each version, and says how many more there are. Of a longer
//! item, it shows only those that differ.

use std::path::Path;

use similar::{Algorithm, DiffTag};

use crate::model::{Excerpt, Files, GateFinding};
use crate::text::compare;

const MAX_LINES: usize = 12;

pub fn source_lines(files: &dyn Files, file: &Path, (first, last): (u32, u32)) -> Option<Excerpt> {
    let text = files.text(file)?;
    let count = last.saturating_sub(first) as usize + 1;
    let lines = text.lines().skip((first as usize).saturating_sub(1));
    let top = lines.clone().next().unwrap_or_default();
    let margin = &top[..top.len() - top.trim_start().len()];
    let lines = lines.map(|line| line.strip_prefix(margin).unwrap_or(line));
    let text = Vec::from_iter(lines.take(count)).join("\n");
    Some(Excerpt::new(file, first, text))
}

/// Cuts long excerpts down to the first lines that differ, and says how many more there are.
pub fn shorten(finding: &mut GateFinding) {
    let is_long = |it: &Excerpt| it.text.lines().count() > MAX_LINES;
    if let (Some(old), Some(new)) = (&mut finding.before, &mut finding.after)
        && (is_long(old) || is_long(new))
    {
        keep_differences(old, new);
    }
    let mut left_out = 0;
    for excerpt in [&mut finding.before, &mut finding.after]
        .into_iter()
        .flatten()
    {
        if is_long(excerpt) {
            let lines = Vec::from_iter(excerpt.text.lines());
            left_out += lines.len() - MAX_LINES;
            excerpt.text = lines[..MAX_LINES].join("\n");
        }
    }
    match left_out {
        0 => {}
        1 => finding.message += " (1 more line is not shown)",
        _ => finding.message += &format!(" ({left_out} more lines are not shown)"),
    }
}

fn keep_differences(old: &mut Excerpt, new: &mut Excerpt) {
    let texts = [old.text.clone(), new.text.clone()];
    let [olds, news] = texts.each_ref().map(|text| Vec::from_iter(text.lines()));
    let edits = compare(Algorithm::Myers, &olds, &news);
    let Some(first) = edits.iter().find(|it| it.tag() != DiffTag::Equal) else {
        return;
    };
    let (mut before, mut after) = (Vec::new(), Vec::new());
    for edit in &edits {
        // A private key is masked only between its first line and its last.
        let is_shown = |line: &&&str| edit.tag() != DiffTag::Equal || line.contains("PRIVATE KEY");
        before.extend(olds[edit.old_range()].iter().filter(is_shown).copied());
        after.extend(news[edit.new_range()].iter().filter(is_shown).copied());
    }
    let same_lines = u32::try_from(first.old_range().start).unwrap_or(0);
    for (excerpt, lines) in [(old, before), (new, after)] {
        excerpt.line = excerpt.line.saturating_add(same_lines);
        excerpt.text = lines.join("\n");
    }
}
