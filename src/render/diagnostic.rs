//! One failure, in the shape of rustc's diagnostics, which people and editors already read.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::accept::Acceptance;
use super::screen::Lines;
use super::style::clip;
use super::{diff, facts};
use crate::model::{Ending, Excerpt, Location, TestAnalysis};
use crate::parse::{Comparison, FailureText, Update};
use crate::text::at_panics_column;
use crate::text::escape::printable;

/// What `assert_eq!` and `assert_ne!` begin with, in any version, and what that means.
const ASSERTIONS: [(&str, &str); 4] = [
    ("assertion `left == right` failed", "left and right differ"),
    (
        "assertion failed: `(left == right)`",
        "left and right differ",
    ),
    (
        "assertion `left != right` failed",
        "left and right are equal",
    ),
    (
        "assertion failed: `(left != right)`",
        "left and right are equal",
    ),
];
/// Longer source lines are cut around the place.
pub const WIDEST_SOURCE: usize = 140;

pub struct Diagnostic<'a> {
    pub test: &'a TestAnalysis,
    pub text: FailureText,
    /// Whether a later attempt passed.
    pub has_passed: bool,
}

impl<'a> Diagnostic<'a> {
    pub fn new(test: &'a TestAnalysis) -> Self {
        let mut text = FailureText::read(&test.message, &test.output, test.location.as_ref());
        for (words, meaning) in ASSERTIONS
            .into_iter()
            .filter(|_| !text.comparisons.is_empty())
        {
            if let Some(rest) = text.message.strip_prefix(words) {
                text.message = format!("{meaning}{rest}");
            }
        }
        Self {
            test,
            text,
            has_passed: false,
        }
    }

    /// How to accept the test's new result, at little cost for the usual failure, which has no way.
    pub fn update_of(test: &TestAnalysis) -> Option<Update> {
        FailureText::update_in(&test.message, &test.output)
    }

    /// "5 != 6", for an assertion that says no more than that.
    pub fn difference(&self) -> Option<String> {
        let first = self.text.message.lines().next()?;
        let [only] = &self.text.comparisons[..] else {
            return None;
        };
        if !only.is_debug || ASSERTIONS.iter().all(|it| it.1 != first) {
            return None;
        }
        let [left, right] = &only.values;
        let sign = if left == right { "==" } else { "!=" };
        Some(format!("{left} {sign} {right}"))
    }

    /// What went wrong, in one line.
    pub fn headline(&self) -> String {
        if let Some(values) = self.difference() {
            return values;
        }
        let first = self.text.message.lines().next().unwrap_or_default();
        match &self.text.comparisons[..] {
            // A library that runs many cases sums them up in its message.
            [
                Comparison {
                    subject: Some(subject),
                    ..
                },
                ..,
            ] if first.ends_with(" tests failed") => format!("{subject} differs"),
            _ => first.to_owned(),
        }
    }

    /// All of it, without styles and without its title, for a format that has a title of its own.
    pub fn plain(&self, room: usize) -> String {
        let mut out = Lines::new(None, room);
        self.write_error(&mut out);
        self.write_printed(&mut out);
        facts::write_cause(self.test, true, &mut out);
        self.write_next_steps(&mut out);
        without_title(&out)
    }

    pub fn write_next_steps(&self, out: &mut Lines) {
        if let Some(advice) = facts::advice(self.test) {
            out.note("help", advice);
        }
        if let Some(acceptance) = self.acceptance() {
            acceptance.write(out);
        }
        if let Some(command) = &self.test.rerun {
            out.command("rerun", command);
        }
    }

    /// How a snapshot library takes the new result for the right one.
    pub fn acceptance(&self) -> Option<Acceptance> {
        Some(Acceptance::new(self.text.update?, &[self.test]))
    }

    pub fn write_title(&self, remark: &str, out: &mut Lines) {
        let title = format!("{}{remark}", printable(&clip(&self.test.name)));
        let group = Group::with_title(Level::ERROR.primary_title(title).id(facts::code(self.test)));
        out.text += &Renderer::styled().render(&[group]);
        out.text.push('\n');
    }

    /// The title, the place, the code there, the message, the values and the frames.
    pub fn write_error(&self, out: &mut Lines) {
        let test = self.test;
        let condition = self.text.message.strip_prefix("assertion failed: ");
        let is_in_sight = condition
            .zip(test.source.as_ref())
            .is_some_and(|(it, source)| source.text.contains(it));
        let message = if is_in_sight {
            "assertion failed"
        } else if self.text.message.is_empty()
            && test.output.is_empty()
            && test.ending == Ending::Failed
        {
            "it failed, and its error was not printed"
        } else {
            &self.text.message
        };
        let message = out.fitted(message.lines(), 3);
        let is_a_panic = self.is_placed_by_a_panic();
        let shown = test.source.as_ref().zip(test.location.as_ref());
        let shown =
            shown.and_then(|(source, place)| Some((source, Code::at(source, place, is_a_panic)?)));
        let last_line = shown
            .as_ref()
            .map(|(source, _)| source.line as usize + source.text.lines().count().max(1) - 1);
        let last_line = last_line.or(test.location.as_ref().map(|it| it.line as usize));
        out.gutter = last_line.map_or(2, |line| line.to_string().len());

        let level = if test.allowed.is_some() || self.has_passed {
            Level::WARNING
        } else {
            Level::ERROR
        };
        let name = printable(&clip(&test.name)).into_owned();
        let mut group = Group::with_title(level.primary_title(name).id(facts::code(test)));
        let mut rest = &message[..];
        // Any other snippet comes with an empty line.
        let has_code = shown.is_some();
        let is_marked_last =
            has_code && last_line == test.location.as_ref().map(|it| it.line as usize);
        if let Some((source, code)) = shown {
            let fits = |line: &&String| code.column + line.chars().count() + 2 <= out.columns();
            let label = message.first().filter(fits);
            rest = &message[usize::from(label.is_some())..];
            let snippet = Snippet::source(code.text)
                .line_start(source.line as usize)
                .fold(false);
            let mark = AnnotationKind::Primary.span(code.at).label(label.cloned());
            group = group.element(
                snippet
                    .path(printable(&source.file).into_owned())
                    .annotation(mark),
            );
        } else if let Some(place) = &test.location {
            // Problem matchers need a column.
            let origin =
                Origin::path(printable(&clip(&place.file)).into_owned()).line(place.line as usize);
            group = group.element(origin.char_column(place.column.unwrap_or(1) as usize));
        }
        let renderer = Renderer::styled().term_width(out.width.unwrap_or(WIDEST_SOURCE));
        let mut rendered = renderer.render(&[group]);
        // A place with no code under it is not indented to the gutter.
        if !has_code {
            rendered = rendered.replacen('\n', &format!("\n{:1$}", "", out.gutter), 1);
        }
        out.text += &rendered;
        out.text.push('\n');
        rest.iter().for_each(|line| out.quote(line));
        if is_marked_last && rest.is_empty() {
            out.quote("");
        }
        self.write_comparisons(out);
        self.write_frames(out);
    }

    /// Any other place is the compiler's, or is from a backtrace.
    fn is_placed_by_a_panic(&self) -> bool {
        let (test, place) = (self.test, self.test.location.as_ref());
        let place = place.map(Location::with_column).unwrap_or_default();
        let is_a_frames =
            test.output.contains(&place) && !test.output.contains(&format!("panicked at {place}"));
        test.ending != Ending::BuildError && !self.text.is_the_compilers && !is_a_frames
    }

    fn write_comparisons(&self, out: &mut Lines) {
        let (all, room) = (&self.text.comparisons, out.room);
        let shown = all.len().min((room / 8).max(1));
        out.room = (room / shown.max(1)).max(room.min(16));
        all[..shown].iter().for_each(|it| diff::write(it, out));
        out.room = room;
        if shown < all.len() {
            out.note(
                "diff",
                &format!("{} more; `explain` shows them", all.len() - shown),
            );
        }
    }

    /// One that only repeats the place says nothing.
    fn write_frames(&self, out: &mut Lines) {
        let mut frames = Vec::from_iter(&self.text.frames);
        // `#[test]` calls the test from a closure.
        frames.pop_if(|last| last.function.contains("{closure"));
        let line_of = |place: &Option<Location>| place.as_ref().map(|it| it.line);
        if frames.len() < 2
            && frames.iter().all(|it| {
                it.location.is_none() || line_of(&it.location) == line_of(&self.test.location)
            })
        {
            return;
        }
        let lines = Vec::from_iter(frames.iter().map(|frame| match &frame.location {
            Some(place) => format!("{} at {}", frame.function, place.with_column()),
            None => frame.function.clone(),
        }));
        out.note("backtrace", "");
        for line in out.fitted(lines.iter().map(String::as_str), 3) {
            out.indented(&line);
        }
    }

    pub fn write_printed(&self, out: &mut Lines) {
        let is_the_compilers = self.test.ending == Ending::BuildError || self.text.is_the_compilers;
        // Output says the most at its end, and a compiler at its start.
        let (label, head) = match is_the_compilers {
            true => ("compiler", 4),
            false => ("output", 1),
        };
        write_output(label, &self.text.printed, head, out);
    }
}

pub fn write_output(label: &str, text: &str, head: usize, out: &mut Lines) {
    match &out.fitted(text.lines(), head)[..] {
        [] => {}
        [only] => out.styled_note(label, only),
        lines => {
            out.note(label, "");
            lines.iter().for_each(|line| out.indented(line));
        }
    }
}

pub fn without_title(out: &Lines) -> String {
    let plain = anstream::adapter::strip_str(&out.text).to_string();
    plain
        .split_once('\n')
        .unwrap_or_default()
        .1
        .trim_end()
        .to_owned()
}

/// An excerpt that is safe to show.
pub struct Code {
    pub text: String,
    /// The bytes of the word at which it failed.
    pub at: std::ops::Range<usize>,
    /// Where that word ends on its line.
    column: usize,
}

impl Code {
    /// A panic's column counts the widths of characters, and any other their number.
    pub fn at(source: &Excerpt, place: &Location, is_a_panic: bool) -> Option<Self> {
        let lines = Vec::from_iter(source.text.lines().map(printable));
        let index = place.line.checked_sub(source.line)? as usize;
        let line = lines.get(index)?;
        let given = place.column.and_then(|column| match is_a_panic {
            true => at_panics_column(line, column),
            false => Some(
                line.char_indices()
                    .nth((column as usize).checked_sub(1)?)?
                    .0,
            ),
        });
        let start = given.or_else(|| line.find(|c: char| !c.is_whitespace()))?;
        let first = line[start..].chars().next()?;
        let in_a_word = |c: char| c.is_alphanumeric() || "_!".contains(c);
        let word = line[start..]
            .find(|c| !in_a_word(c))
            .unwrap_or(line.len() - start);
        let end = start + word.max(first.len_utf8());
        let above: usize = lines[..index].iter().map(|it| it.len() + 1).sum();
        Some(Self {
            column: line[..end].chars().count(),
            at: above + start..above + end,
            text: lines.join("\n"),
        })
    }
}
