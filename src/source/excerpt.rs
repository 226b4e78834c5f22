//! The lines of source that are shown with a failure.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::{Component, Path};

use super::doc_comments::{Examples, plain_path};
use super::example::{Example, may_panic};
use crate::model::{Case, DoctestName, Excerpt, Failure, Files, Location};
use crate::parse::error_in;
use crate::text::{at_panics_column, trim_bom};

const MAX_STATEMENT_LINES: usize = 7;
const MAX_EXAMPLE_LINES: usize = 16;
const LEADING_LINES: usize = 3;
/// Rustdoc puts fewer lines than this in front of an example.
const MAX_PREAMBLE_LINES: usize = 16;

/// What a failure's place is in.
enum Spot {
    Statement,
    /// A line of the example that this line opens.
    InExample(u32),
    /// The fence of an example, in which the line is not known.
    Example,
    /// Only the line in a doctest's name is known, which may hold anything.
    Unknown,
}

/// The workspace's files, each read once.
struct Sources<'a> {
    files: &'a dyn Files,
    lines: HashMap<String, Vec<String>>,
    examples: HashMap<String, Examples>,
}

/// Gives each case the code at its place. `files` are the workspace's.
pub fn add_excerpts(cases: &mut [Case], files: &dyn Files) {
    let mut sources = Sources {
        files,
        lines: HashMap::new(),
        examples: HashMap::new(),
    };
    for case in cases {
        let Some(place) = &mut case.place else {
            continue;
        };
        let mut spot = Spot::Statement;
        if let Some(found) = sources.in_doctest(&case.failure, place) {
            (*place, spot) = found;
        }
        let lines = sources.lines_of(&place.file);
        let shown = match spot {
            Spot::Statement => statement_at(lines, place.line),
            Spot::InExample(fence) => example_up_to(lines, fence, place.line),
            Spot::Example => example_at(lines, place.line),
            Spot::Unknown => None,
        };
        case.source = shown.map(|(first, last)| Excerpt {
            file: place.file.clone(),
            line: first as u32 + 1,
            text: lines[first..=last].join("\n"),
        });
    }
}

impl Sources<'_> {
    /// None, of a file that is not ours to show.
    fn lines_of(&mut self, file: &str) -> &[String] {
        self.lines.entry(file.to_owned()).or_insert_with(|| {
            let text = is_a_source_file(file).then(|| self.files.text(file.as_ref()));
            let text = text.flatten().unwrap_or_default();
            trim_bom(&text).lines().map(str::to_owned).collect()
        })
    }

    /// Rustdoc gives a line of the program that it wrote, under the name of the example's file.
    /// This is the true place. `None` if `place` is true already.
    fn in_doctest(&mut self, failure: &Failure, place: &Location) -> Option<(Location, Spot)> {
        let name = DoctestName::parse(failure.test.as_deref()?)?;
        let mut start = name.start().filter(|it| it.file == place.file)?;
        start.file = plain_path(start.file.as_ref());
        // The failure no longer has a place that was in rustdoc's temporary file.
        let error = error_in(failure.test.as_deref(), &failure.output);
        let site = (error.location.as_ref())
            .filter(|it| it.file == place.file || it.file.contains("doctest_bundle_"));
        // The code that the example calls may be in the same file.
        let lines = self.lines_of(&start.file);
        let is_in_code = !failure.does_not_compile && is_code(lines, place);
        let may_be_true = is_in_code && may_panic_at(lines, place, &error.message);

        let Some(example) = self.example(&start.file, name) else {
            return (!may_be_true).then_some((start, Spot::Unknown));
        };
        let places = match (site, site.and_then(|it| it.column)) {
            (Some(site), _) if failure.does_not_compile => {
                example.may_be_quoted_at(site, &error.message)
            }
            (_, Some(column)) => example.may_panic_at(column, &error.message),
            _ => Vec::new(),
        };
        let is_past_the_program = !example.body.is_empty()
            && place.line as usize > example.body.len() + MAX_PREAMBLE_LINES;
        match &places[..] {
            _ if is_in_code && is_past_the_program => None,
            [] if may_be_true => None,
            [only] if !may_be_true => Some((only.clone(), Spot::InExample(example.fence))),
            _ => Some((example.start(), Spot::Example)),
        }
    }

    fn example(&mut self, file: &str, name: DoctestName<'_>) -> Option<&Example> {
        if !is_a_source_file(file) {
            return None;
        }
        let examples = self.examples.entry(file.to_owned());
        (examples.or_insert_with(|| Examples::read(file, self.files))).named(name)
    }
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

/// Whether a statement could be there. What begins a line is an item.
fn is_code(lines: &[String], place: &Location) -> bool {
    let line = lines.get((place.line as usize).wrapping_sub(1));
    let (Some(line), Some(column @ 2..)) = (line, place.column) else {
        return false;
    };
    place.file.ends_with(".rs")
        && !line.trim_start().starts_with("//")
        && (line.chars().count() >= column as usize || at_panics_column(line, column).is_some())
}

/// Whether the file's own code could have panicked there with this message.
fn may_panic_at(lines: &[String], place: &Location, message: &str) -> bool {
    let from_there = lines.get((place.line as usize).wrapping_sub(1)..);
    let (Some([line, below @ ..]), Some(column)) = (from_there, place.column) else {
        return false;
    };
    may_panic(line, below.iter().map(String::as_str), column, message)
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
