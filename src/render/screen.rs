//! How much room there is, and lines that are made to fit it.

use std::fmt::Write;

use anstyle::Style;
use textwrap::core::display_width;

use super::style::{BOLD, DIM, GUTTER, has_a_place};
use crate::text::escape::printable;
use crate::text::{count, shorten};

/// Where lines are not wrapped, this much of one is kept for each line of room.
const CHARACTERS_PER_LINE: usize = 100;
const MIN_WIDTH: usize = 40;
/// The width of cargo's verbs, and the space behind them.
pub const MARGIN: usize = 13;

/// How much of each failure the summary shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    /// One line for each failure.
    Quiet,
    /// What fits in a few screens.
    #[default]
    Normal,
    /// Every failure, with nothing cut.
    Verbose,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Screen {
    pub detail: Detail,
    /// `None` for a file or a pipe, whose lines are not wrapped.
    pub width: Option<usize>,
}

/// Styled text behind a gutter, as in rustc's diagnostics.
pub struct Lines {
    pub text: String,
    /// The width of the line numbers.
    pub gutter: usize,
    pub width: Option<usize>,
    /// The most lines of one part: the message, a diff, the output.
    pub room: usize,
}

impl Lines {
    pub fn new(width: Option<usize>, room: usize) -> Self {
        Self {
            text: String::new(),
            gutter: 2,
            width: width.map(|it| it.max(MIN_WIDTH)),
            room,
        }
    }

    /// What is left of the width behind the gutter.
    pub fn columns(&self) -> usize {
        (self.width.unwrap_or(CHARACTERS_PER_LINE + 20)).saturating_sub(self.gutter + 3)
    }

    /// Adds a line in the shape of cargo's own.
    pub fn status(&mut self, colour: Style, label: &str, text: &str) {
        let lead = format!("{colour}{label:>12}{colour:#} ");
        self.push(&lead, &" ".repeat(MARGIN), &printable(text));
    }

    /// Adds a line that is safe to show. If it is wrapped, `indent` stands under `lead`.
    pub fn push(&mut self, lead: &str, indent: &str, line: &str) {
        let options = self.width.map(|width| {
            let options =
                textwrap::Options::new(width).word_splitter(textwrap::WordSplitter::NoHyphenation);
            // The terminal folds a long place, and still knows it for one word.
            let room = width.saturating_sub(display_width(indent).max(display_width(lead)));
            let is_a_long_place = |word: &str| display_width(word) > room && has_a_place(word);
            let options = options.break_words(!line.split(' ').any(is_a_long_place));
            options.initial_indent(lead).subsequent_indent(indent)
        });
        let wrapped =
            options.map_or_else(|| format!("{lead}{line}"), |it| textwrap::fill(line, it));
        self.text += wrapped.trim_end_matches(' ');
        self.text.push('\n');
    }

    /// `   | text`
    pub fn quote(&mut self, line: &str) {
        let gap = if line.is_empty() { "" } else { " " };
        let lead = format!("{:1$} {GUTTER}|{GUTTER:#}{gap}", "", self.gutter);
        self.push(&lead, &lead, line);
    }

    /// A line of a note that takes several.
    pub fn indented(&mut self, line: &str) {
        let lead = " ".repeat(self.gutter + 3);
        self.push(&lead, &format!("{lead}  "), line);
    }

    /// `   = label: text`, where the text is safe to show.
    pub fn styled_note(&mut self, label: &str, text: &str) {
        let (lead, indent) = (self.label(label), " ".repeat(self.gutter + 5));
        self.push(&lead, &indent, text);
    }

    pub fn note(&mut self, label: &str, text: &str) {
        self.styled_note(label, &printable(text));
    }

    /// It is never wrapped, so that it can be pasted.
    pub fn command(&mut self, label: &str, command: &str) {
        let label = self.label(label);
        let _ = writeln!(self.text, "{label}{}", printable(command));
    }

    fn label(&self, label: &str) -> String {
        format!(
            "{:1$} {GUTTER}={GUTTER:#} {BOLD}{label}:{BOLD:#} ",
            "", self.gutter
        )
    }

    /// Users' lines, made safe and cut to the room. `head` of every four that are kept are the first.
    pub fn fitted<'a>(&self, lines: impl Iterator<Item = &'a str>, head: usize) -> Vec<String> {
        let lines = Vec::from_iter(lines);
        let longest = (self.room.saturating_mul(CHARACTERS_PER_LINE)
            / lines.len().clamp(1, self.room))
        .max(2 * CHARACTERS_PER_LINE);
        let safe =
            |line: &&str| printable(&shorten(&line.replace('\t', "    "), longest)).into_owned();
        // The mark takes a line itself, so one line alone is never cut.
        if lines.len() <= self.room.saturating_add(1) {
            return lines.iter().map(safe).collect();
        }
        let (start, rest) = lines.split_at(self.room * head / 4);
        let (cut, end) = rest.split_at(lines.len() - self.room);
        let start = start.iter().map(safe).chain([left_out(cut.len())]);
        start.chain(end.iter().map(safe)).collect()
    }
}

/// Says where the rest is.
pub fn left_out(lines: usize) -> String {
    format!(
        "{DIM}... {}; `explain` shows them{DIM:#}",
        count(lines, "more line")
    )
}
