//! The lines of source that are shown with a failure.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::{Component, Path};

use super::example::failing_line;
use crate::model::{Case, Excerpt, Failure, Files, Location};
use crate::parse::error_in;
use crate::text::trim_bom;

const MAX_STATEMENT_LINES: usize = 7;
const MAX_EXAMPLE_LINES: usize = 16;
const LEADING_LINES: usize = 3;

/// Gives each case the code at its place. `files` are the workspace's.
pub fn add_excerpts(cases: &mut [Case], files: &dyn Files) {
    let mut read: HashMap<String, Vec<String>> = HashMap::new();
    for case in cases {
        let Some(place) = case.place.as_mut().filter(|it| is_a_source_file(&it.file)) else {
            continue;
        };
        let lines = read.entry(place.file.clone()).or_insert_with(|| {
            let text = files.text(place.file.as_ref()).unwrap_or_default();
            trim_bom(&text).lines().map(str::to_owned).collect()
        });
        // Rustdoc gives the line in the program that it wrote, under the name of the example's file.
        let example = case.failure.definition.as_ref();
        let example = example.filter(|it| case.failure.is_doctest() && it.file == place.file);
        let shown =
            match example.filter(|_| !case.failure.does_not_compile && !is_code(lines, place)) {
                Some(start) => match panic_in_example(&case.failure, start, lines) {
                    Some(found) => {
                        *place = found;
                        example_up_to(lines, start.line, place.line)
                    }
                    None => {
                        *place = start.clone();
                        example_at(lines, start.line)
                    }
                },
                None => statement_at(lines, place.line),
            };
        case.source = shown.map(|(first, last)| Excerpt {
            file: place.file.clone(),
            line: first as u32 + 1,
            text: lines[first..=last].join("\n"),
        });
    }
}

/// Where in its doc comment the example that begins at `start` panicked, if that is certain.
fn panic_in_example(failure: &Failure, start: &Location, lines: &[String]) -> Option<Location> {
    // The failure no longer has a place that was in rustdoc's temporary file.
    let error = error_in(failure.test.as_deref(), &failure.output);
    let site = error.location?;
    if site.file != start.file && !site.file.contains("doctest_bundle_") {
        return None;
    }
    let (line, column) = failing_line(lines, start.line, site.column?, &error.message)?;
    Some(Location {
        file: start.file.clone(),
        line,
        column: Some(column),
    })
}

/// The statement at a place in the workspace's `files`.
pub fn excerpt_at(place: &Location, files: &dyn Files) -> Option<Excerpt> {
    let text = is_a_source_file(&place.file).then(|| files.text(place.file.as_ref()))??;
    let lines = Vec::from_iter(trim_bom(&text).lines().map(str::to_owned));
    let (first, last) = statement_at(&lines, place.line)?;
    Some(Excerpt {
        file: place.file.clone(),
        line: first as u32 + 1,
        text: lines[first..=last].join("\n"),
    })
}

/// The first and the last line of the statement at this line.
pub fn statement_lines(text: &str, line: u32) -> Option<RangeInclusive<u32>> {
    let (first, last) = statement_at(&Vec::from_iter(text.lines().map(str::to_owned)), line)?;
    Some(first as u32 + 1..=last as u32 + 1)
}

/// A test's output can name any file, and only the project's code is ours to show.
fn is_a_source_file(file: &str) -> bool {
    let is_inside = Path::new(file)
        .components()
        .all(|it| matches!(it, Component::Normal(_)));
    is_inside
        && [".rs", ".md", ".trycmd"]
            .iter()
            .any(|it| file.ends_with(it))
}

/// Whether an expression could begin there.
fn is_code(lines: &[String], place: &Location) -> bool {
    let (Some(line), Some(column @ 2..)) = (
        lines.get((place.line as usize).wrapping_sub(1)),
        place.column,
    ) else {
        return false;
    };
    let mut chars = line.chars().skip(column as usize - 2);
    let begins = chars.next().zip(chars.next());
    place.file.ends_with(".rs")
        && !line.trim_start().starts_with("//")
        && begins.is_some_and(|(before, first)| !before.is_alphanumeric() && !first.is_whitespace())
}

/// The indices of the first and the last line.
fn example_at(lines: &[String], line: u32) -> Option<(usize, usize)> {
    let first = (line as usize)
        .checked_sub(1)
        .filter(|&it| it < lines.len())?;
    let mut rest = lines[first + 1..].iter().take(MAX_EXAMPLE_LINES);
    let length = rest.position(|it| it.contains("```"));
    Some((first, first + length.map_or(0, |it| it + 1)))
}

/// The same for the few lines of an example that lead to `line`.
fn example_up_to(lines: &[String], fence: u32, line: u32) -> Option<(usize, usize)> {
    let at = (line as usize).checked_sub(1)?;
    let first = at.saturating_sub(LEADING_LINES).max(fence as usize);
    let rest = lines.get(at..)?.iter().take(MAX_STATEMENT_LINES);
    let mut rest = rest.take_while(|it| !it.contains("```"));
    Some((
        first,
        at + rest.position(|it| it.contains(';')).unwrap_or(0),
    ))
}

/// The same for a statement: from the start of its chain of calls, to the bracket that closes it.
/// Indentation tells well enough, and costs no parse.
fn statement_at(lines: &[String], line: u32) -> Option<(usize, usize)> {
    let at = (line as usize)
        .checked_sub(1)
        .filter(|&it| it < lines.len())?;
    let indent = |index: usize| lines[index].len() - lines[index].trim_start().len();
    let continues = |index: usize| lines[index].trim_start().starts_with(['.', ')', '}']);
    let above = (at.saturating_sub(MAX_STATEMENT_LINES - 1)..=at).rev();
    let first = (above
        .clone()
        .find(|&it| !continues(it) && indent(it) <= indent(at)))
    .unwrap_or(at);
    let is_open = lines[at].trim_end().ends_with(['(', '[', ',']);
    let mut below = (at + 1..lines.len())
        .take(MAX_STATEMENT_LINES - 1)
        .filter(|_| is_open);
    let last = below.find(|&it| indent(it) <= indent(at) && !lines[it].is_empty());
    Some((
        first,
        last.filter(|&it| continues(it) || lines[it].trim_start().starts_with(']'))
            .unwrap_or(at),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &str = "\
/// ```
/// assert!(false);
/// ```
fn t() {
    assert_eq!(
        a,
        b
    );
    open(path)
        .read()
        .unwrap();
}";

    #[test]
    fn a_statement_is_shown_whole() {
        let lines = Vec::from_iter(SOURCE.lines().map(str::to_owned));
        let shown = [4, 5, 11, 0, 13].map(|line| statement_at(&lines, line));
        assert_eq!(
            shown,
            [Some((3, 3)), Some((4, 7)), Some((8, 10)), None, None]
        );
        assert_eq!(example_at(&lines, 1), Some((0, 2)));
    }

    #[test]
    fn only_the_projects_code_is_read() {
        assert!(is_a_source_file("src/lib.rs"));
        assert!(
            !["../x.rs", "/x.rs", ".env"]
                .into_iter()
                .any(is_a_source_file)
        );
    }
}
