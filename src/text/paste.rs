//! Recovers a short log from the message that it was pasted into.
//!
//! What becomes of each thing in a paste, here and in the readers that follow:
//!
//! - Any indentation or prefix, also where the first line lacks it: It is found from the runner's
//!   own lines, for each fence and each suite apart.
//! - A panic with none of the runner's lines: A failure of the test that its thread is named after:
//!   a name with `::` or `_`, or any name if the panic is in `tests/`.
//! - The closing list without its heading or indentation: Its names are read.
//! - One test in several fences, or in the tail that Nix repeats: It is listed once. If its errors
//!   differ, it is not noise.
//! - Prose under a panic: After a blank line, it is no evidence of noise.
//! - `<pre>`, HTML entities, curly quotes, leftover colour codes, a panic's first line rewrapped:
//!   They are undone.
//!
//! A panic alone is not proof: its test may have been `#[should_panic]`. So it adds no failure to a
//! suite whose result line follows it. After the result line it does, unless that test passed as
//! `#[should_panic]`, or the output is terse and does not say. If cargo says that a binary failed
//! and its tests' lines cannot be read, it is one failure, and never noise.

use std::collections::HashSet;
use std::ops::Range;

use super::margin::without_margin;
use super::prefix::{MAX_PREFIXES, next_prefix};
use super::retyped::as_printed;
use super::saved::SavedLines;
use super::starts_with_any;

/// Anything longer in front of a line is other output.
const MAX_MARGIN: usize = 200;

pub fn is_fence(line: &str) -> bool {
    let line = line.trim_start_matches(' ');
    (line.starts_with("```") || line.starts_with("~~~")) && {
        let info = line.trim_start_matches(['`', '~']).trim();
        // Python underlines an expression with `~~~^^^`, or with tildes alone.
        info.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') && !line.starts_with("~~~~")
    }
}

/// Where a runner's own text starts in a line that shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Landmark {
    pub start: usize,
    /// Whether it means the same in the middle of a sentence.
    pub stands_alone: bool,
    /// Whether it is a suite's last line.
    pub ends_suite: bool,
}

/// A message's lines, without the prefixes that its first line or most of them have.
pub struct Paste {
    lines: Vec<String>,
    /// Whether the prefixes named several jobs or services, whose lines are now mixed.
    pub is_mixed: bool,
    /// Whether the first line lacks a prefix that most have.
    starts_bare: bool,
    /// How many prefixes were taken off a line, at most.
    depth: usize,
}

/// What stands in front of each line of a log: known prefixes, and then a margin like the example.
pub struct Margin {
    depth: usize,
    example: String,
}

impl Margin {
    pub fn take_off<'a>(&self, line: &'a str) -> &'a str {
        let last = prefixes(line).take(self.depth).last();
        let line = last.map_or(line, |prefix| prefix.rest);
        without_margin(line, &self.example).unwrap_or(line)
    }
}

fn prefixes(line: &str) -> impl Iterator<Item = super::Prefix<'_>> {
    std::iter::successors(next_prefix(line), |prefix| next_prefix(prefix.rest)).take(MAX_PREFIXES)
}

/// A paste with its margins taken off.
pub struct Aligned {
    pub text: String,
    /// Whether it had one that a reading of its lines, one by one, does not take off.
    pub has_moved: bool,
    /// Whether they differed, so that a reading of its lines may have seen only some suites.
    pub is_uneven: bool,
}

impl Paste {
    pub fn new(pasted: &[u8]) -> Self {
        let mut lines = Vec::new();
        // Web pages indent with spaces that do not break.
        let mut keep = |line: &str| lines.push(line.trim_end().replace('\u{a0}', " "));
        let mut saved = SavedLines::new(pasted);
        saved.push(pasted, &mut keep);
        saved.finish(&mut keep);

        let filled = lines.iter().filter(|line| !line.is_empty());
        let mut depths = Vec::from_iter(filled.map(|line| prefixes(line).count()));
        let first = depths.first().copied();
        depths.sort_unstable();
        let depth = first.max(depths.get(depths.len() / 2).copied());

        let mut streams = HashSet::new();
        let bare = lines.iter().map(|line| {
            let taken = prefixes(line).take(depth.unwrap_or(0));
            let last = taken.inspect(|it| streams.extend(it.stream)).last();
            last.map_or(line.as_str(), |it| it.rest).to_owned()
        });
        Self {
            lines: bare.collect(),
            is_mixed: streams.len() > 1,
            starts_bare: first < depth,
            depth: depth.unwrap_or(0),
        }
    }

    /// Whether it is a message with code in it, and no log that happens to print a fence.
    pub fn is_fenced(&self, landmark: fn(&str) -> Option<Landmark>) -> bool {
        let prose = self.lines.iter().position(|line| is_fence(line));
        prose.is_some_and(|end| self.lines[..end].iter().all(|it| landmark(it).is_none()))
    }

    /// What is in the first code fence, or else all, without the indentation that its indented
    /// lines share.
    pub fn first_block(&self) -> String {
        // A fence after the start of a document belongs to the document.
        let first = self.lines.iter().find(|line| !line.is_empty());
        let is_document =
            first.is_some_and(|line| starts_with_any(line.trim_start(), &["<?xml", "<test"]));
        let mut parts = self.lines.split(|line| is_fence(line));
        let fenced = parts.nth(1).filter(|_| !is_document);
        let lines = fenced.unwrap_or(&self.lines);
        let indent_of = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
        let indents = lines.iter().map(|line| indent_of(line));
        let shared = indents.filter(|&indent| indent > 0).min().unwrap_or(0);
        lines
            .iter()
            .flat_map(|line| [&line[shared.min(indent_of(line))..], "\n"])
            .collect()
    }

    /// The narrowest margin that its landmarks show, if that is not empty. Lines of several jobs
    /// have none, since their prefixes must stay.
    pub fn margin(&self, landmark: fn(&str) -> Option<Landmark>) -> Option<Margin> {
        let lines: Vec<&str> = self.lines.iter().map(String::as_str).collect();
        let example = margin(&lines, &landmarks(&lines, landmark))?;
        if example.is_empty() || self.is_mixed {
            return None;
        }
        Some(Margin {
            depth: self.depth,
            example: example.to_owned(),
        })
    }

    /// The text with each stretch moved to the left, as far as its landmarks show. `None` if it
    /// has none.
    pub fn aligned(&self, landmark: fn(&str) -> Option<Landmark>) -> Option<Aligned> {
        let first = self.lines.iter().find(|line| !line.is_empty())?;
        let printed = as_printed(self.lines.join("\n"));
        let lines = Vec::from_iter(printed.lines());
        let marks = landmarks(&lines, landmark);
        marks.iter().flatten().next()?;

        let mut aligned = Aligned {
            text: String::new(),
            has_moved: self.starts_bare && landmark(first).is_some(),
            is_uneven: false,
        };
        let mut current: Option<&str> = None;
        for stretch in stretches(&lines, &marks) {
            let (part, marks) = (&lines[stretch.clone()], &marks[stretch]);
            let own = margin(part, marks);
            if let Some((old, new)) = current.zip(own) {
                aligned.is_uneven |= without_margin(new, old) != Some("");
                aligned.is_uneven |= without_margin(old, new) != Some("");
            }
            let margin = own.or(current).unwrap_or_default();
            aligned.has_moved |= !margin.is_empty();
            for (line, &mark) in part.iter().zip(marks) {
                aligned.text.extend([align(line, mark, margin), "\n"]);
            }
            let is_fenced = part.last().is_some_and(|line| is_fence(line));
            current = own.or(current).filter(|_| !is_fenced);
        }
        Some(aligned)
    }
}

/// One for each line that has one near its start.
fn landmarks(lines: &[&str], landmark: fn(&str) -> Option<Landmark>) -> Vec<Option<Landmark>> {
    let is_near = |mark: &Landmark| mark.start <= MAX_MARGIN;
    lines
        .iter()
        .map(|line| landmark(line).filter(is_near))
        .collect()
}

/// The margin may change at a fence, and after the end of a suite that is not being quoted.
fn stretches(lines: &[&str], marks: &[Option<Landmark>]) -> Vec<Range<usize>> {
    let (mut all, mut start, mut narrowest) = (Vec::new(), 0, usize::MAX);
    for (at, (line, mark)) in lines.iter().zip(marks).enumerate() {
        narrowest = mark.map_or(narrowest, |it| it.start.min(narrowest));
        if is_fence(line) || mark.is_some_and(|it| it.ends_suite && it.start == narrowest) {
            all.push(start..at + 1);
            (start, narrowest) = (at + 1, usize::MAX);
        }
    }
    all.push(start..lines.len());
    all
}

/// The narrowest margin is the log's own: behind a wider one, a test is quoting.
fn margin<'a>(lines: &[&'a str], marks: &[Option<Landmark>]) -> Option<&'a str> {
    let narrowest = |from: usize| {
        let marked = lines.iter().zip(marks).skip(from);
        let marked = marked.filter_map(|(&line, &mark)| Some((line, mark?)));
        let (line, mark) = marked.min_by_key(|(_, mark)| mark.start)?;
        let margin = line.get(..mark.start)?;
        let mut fitting = lines.iter().filter_map(|line| without_margin(line, margin));
        (mark.stands_alone || fitting.nth(1).is_some() || margin.trim().is_empty())
            .then_some(margin)
    };
    // A selection often starts inside its first line's margin.
    let (second, line) = (lines.iter().enumerate().filter(|it| !it.1.is_empty()))
        .nth(1)
        .unzip();
    let is_on_second = |margin: &&str| match margin.trim() {
        "" => line.is_some_and(|line| line.starts_with(margin)),
        _ => line.is_some_and(|line| without_margin(line, margin).is_some()),
    };
    let of_others = second.and_then(narrowest).filter(is_on_second);
    of_others.or_else(|| narrowest(0))
}

fn align<'a>(line: &'a str, mark: Option<Landmark>, margin: &str) -> &'a str {
    if is_fence(line) {
        return line;
    }
    // Backticks may open or close the code on one of its own lines.
    let line = line.strip_suffix("```").unwrap_or(line);
    match mark.and_then(|mark| line.split_at_checked(mark.start)) {
        Some((ticks, rest)) if ticks.contains('`') && ticks.trim_matches(['`', ' ']).is_empty() => {
            let is_closed = rest.matches('`').count() % 2 == 1;
            rest.strip_suffix('`').filter(|_| is_closed).unwrap_or(rest)
        }
        _ => without_margin(line, margin).unwrap_or(line),
    }
}
