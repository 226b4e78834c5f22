//! Takes the prefixes off a log's lines, and keeps apart the jobs and services that they name.

use super::Joined;
use super::leftovers::Leftovers;
use super::readers::{Readers, drop_echoes};
use crate::model::{ErrorKind, Language, Results};
use crate::text::{MAX_PREFIXES, Prefix, is_fence, next_prefix, starts_with_any, starts_with_byte};

/// The lines of any further stream are read as if they named none.
const MAX_STREAMS: usize = 256;
/// The lines that name no job or service.
const MAIN: usize = 0;
/// The label of the lines inside Markdown's code fences.
const FENCED: &str = "(fenced)";

pub struct Streams {
    language: Option<Language>,
    streams: Vec<Stream>,
    /// The stream that was last looked up.
    recent: usize,
    in_fence: bool,
}

struct Stream {
    label: String,
    readers: Readers,
    leftovers: Leftovers,
    /// How many prefixes the current suite's first line had. Any more were printed by a test.
    depth: usize,
    /// Whether its prefixes are followed by two spaces, as on Jenkins's console page.
    has_wide_gap: Option<bool>,
}

impl Streams {
    pub fn new(language: Option<Language>) -> Self {
        Self {
            language,
            streams: vec![Stream::new("", language)],
            recent: MAIN,
            in_fence: false,
        }
    }

    #[inline]
    pub fn line(&mut self, line: &str) {
        let main = &mut self.streams[MAIN];
        if main.depth == 0 && main.readers.claimant_is_in_suite() {
            main.read(line);
        } else {
            self.line_with_prefixes(line);
        }
    }

    fn line_with_prefixes(&mut self, mut line: &str) {
        let mut index = if self.in_fence {
            self.index_of(FENCED)
        } else {
            MAIN
        };
        let mut depth = 0;
        while depth < MAX_PREFIXES
            && let Some(prefix) = next_prefix(line)
            && (depth < self.streams[index].depth || !self.streams[index].is_in_suite())
        {
            if self.is_a_repeat(&prefix) {
                return;
            }
            index = prefix.stream.map_or(index, |label| self.index_of(label));
            (line, depth) = (prefix.rest, depth + 1);
        }
        let stream = &mut self.streams[index];
        if is_fence(line) && (self.in_fence || index == MAIN && !stream.is_in_suite()) {
            if self.in_fence {
                stream.readers.end_excerpt();
            }
            self.in_fence = !self.in_fence;
            return;
        }
        if depth > 0 && stream.has_wide_gap != Some(false) {
            line = stream.without_gap(line);
        }
        if depth != stream.depth && !stream.is_in_suite() {
            stream.depth = depth;
        }
        stream.read(line);
    }

    /// Buildx prints a failed step's last lines again, without the step's number.
    fn is_a_repeat(&self, prefix: &Prefix<'_>) -> bool {
        prefix.is_bare_buildx
            && self
                .streams
                .iter()
                .any(|stream| stream.label.starts_with('#'))
    }

    fn index_of(&mut self, label: &str) -> usize {
        if self.streams[self.recent].label != label {
            let known = self.streams.iter().position(|stream| stream.label == label);
            self.recent = known.unwrap_or_else(|| {
                if self.streams.len() == MAX_STREAMS {
                    return MAIN;
                }
                self.streams.push(Stream::new(label, self.language));
                self.streams.len() - 1
            });
        }
        self.recent
    }

    pub fn is_in_suite(&self) -> bool {
        self.streams.iter().any(Stream::is_in_suite)
    }

    pub fn end_excerpt(&mut self) {
        for stream in &mut self.streams {
            stream.readers.end_excerpt();
        }
    }

    pub fn finish(self) -> Option<Results> {
        let mut found = Vec::new();
        let mut loose_ends = Vec::new();
        for stream in self.streams {
            loose_ends.extend(stream.leftovers.into_loose_end());
            if let Some(results) = stream.readers.finish() {
                found.push((stream.label, results));
            }
        }
        if found.iter().any(|(label, _)| label == FENCED) {
            found.retain(|(label, results)| !(label.is_empty() && is_only_a_mention(results)));
            if let [(label, prose), (_, fenced)] = &mut found[..]
                && label.is_empty()
            {
                drop_echoes(fenced, prose);
                drop_echoes(prose, fenced);
            }
        }
        if found.is_empty() {
            return None;
        }
        let mut results = Joined { parts: found }.finish();
        for reason in loose_ends {
            results.add_loose_end(reason);
        }
        Some(results)
    }
}

/// Prose around a fence may quote a result line, but holds no errors and no counts.
fn is_only_a_mention(results: &Results) -> bool {
    let mut errors = results.failures.iter().map(|failure| failure.error.kind);
    results.counts.passed == 0 && errors.all(|kind| kind == ErrorKind::Absent)
}

impl Stream {
    fn new(label: &str, language: Option<Language>) -> Self {
        Self {
            label: label.to_owned(),
            readers: Readers::new(language),
            leftovers: Leftovers::default(),
            depth: 0,
            has_wide_gap: None,
        }
    }

    fn is_in_suite(&self) -> bool {
        self.readers.is_in_suite()
    }

    /// One line with a single space more shows the gap, and any line with none disproves it.
    fn without_gap<'a>(&mut self, line: &'a str) -> &'a str {
        match line.as_bytes() {
            [] | [b' '] | [b' ', b' ', ..] => {}
            [b' ', ..] => self.has_wide_gap = Some(true),
            _ => self.has_wide_gap = Some(false),
        }
        let rest = line.strip_prefix(' ');
        rest.filter(|_| self.has_wide_gap == Some(true))
            .unwrap_or(line)
    }

    #[inline]
    fn read(&mut self, line: &str) {
        let line = without_annotation(line);
        if self.readers.line(line) || self.readers.may_be_printing() {
            self.leftovers.line_of_a_run();
        } else {
            self.leftovers.other_line(line);
        }
    }
}

/// GitHub's problem matchers tag the compiler's and the tests' own lines. Any other `##[error]`
/// only repeats that the step failed.
#[inline]
fn without_annotation(line: &str) -> &str {
    if !starts_with_byte(line, b'#') {
        return line;
    }
    let is_original = |rest: &&str| starts_with_any(rest, &[" ", "\t", "./", "error[", "thread '"]);
    line.strip_prefix("##[error]")
        .filter(is_original)
        .unwrap_or(line)
}
