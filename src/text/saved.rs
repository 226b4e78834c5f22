//! Splits a saved log into lines, undoing what terminals and CI systems did inside them.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::{memchr, memchr2, memchr3};
use regex::Regex;

use super::prefix::{MAX_PREFIXES, gitlab_piece, next_prefix};
use super::wrapped::WrappedLines;
use super::{LineSplitter, pattern, starts_with_any, starts_with_byte, without_colour};

const BYTE_ORDER_MARK: &str = "\u{feff}";
const NO_BREAK_SPACE: &str = "\u{a0}";
/// So many lines show whether a log is padded.
const SAMPLED_LINES: usize = 200;
/// A line of this length may have filled the screen's width.
const FULL_LINE: usize = 60;
/// A longer line is passed on in pieces.
const MAX_JOINED: usize = 1024 * 1024;
/// Only whole codes, since `^[` also starts a regular expression such as `^[a-z]`.
static SPELLED_CODE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\^\[(\[[0-9;]*[mK]|\(B)"));

/// Yields lines that still have their prefixes, except GitLab's.
#[derive(Debug, Default)]
pub struct SavedLines {
    splitter: LineSplitter,
    lines_end_in_cr: bool,
    after_cr: bool,
    /// Whether spaces were added to the ends of its lines, as when a terminal's screen is copied.
    is_padded: bool,
    gitlab: GitlabLine,
    wrapped: Option<WrappedLines>,
}

impl SavedLines {
    /// `start` is the log's beginning, which shows how its lines end. It must still be pushed.
    pub fn new(start: &[u8]) -> Self {
        let start = start.trim_ascii_end();
        let wrapped = WrappedLines::new(start);
        Self {
            lines_end_in_cr: memchr(b'\n', start).is_none() && memchr(b'\r', start).is_some(),
            is_padded: wrapped.is_none() && is_padded(start),
            wrapped,
            ..Self::default()
        }
    }

    pub fn push(&mut self, block: &[u8], on_line: &mut impl FnMut(&str)) {
        let Some(mut wrapped) = self.wrapped.take() else {
            return self.split(block, on_line);
        };
        self.split(block, &mut |line| wrapped.line(line, on_line));
        self.wrapped = Some(wrapped);
    }

    fn split(&mut self, block: &[u8], on_line: &mut impl FnMut(&str)) {
        let block = self.with_line_feeds(block);
        // Looking at a block is several times faster than looking at each of its lines.
        let is_plain = !self.is_padded && is_plain(&block) && is_plain(self.splitter.pending());
        let (gitlab, is_padded) = (&mut self.gitlab, self.is_padded);
        self.splitter.push(&block, &mut |line| match is_plain {
            true => gitlab.line(line, on_line),
            false => gitlab.line(&as_printed(line, is_padded), on_line),
        });
    }

    pub fn finish(mut self, on_line: &mut impl FnMut(&str)) {
        let Some(mut wrapped) = self.wrapped.take() else {
            return self.flush(on_line);
        };
        self.flush(&mut |line| wrapped.line(line, on_line));
        wrapped.flush(on_line);
    }

    fn flush(mut self, on_line: &mut impl FnMut(&str)) {
        let (gitlab, is_padded) = (&mut self.gitlab, self.is_padded);
        self.splitter
            .finish(&mut |line| gitlab.line(&as_printed(line, is_padded), on_line));
        gitlab.flush(on_line);
    }

    fn with_line_feeds<'a>(&mut self, block: &'a [u8]) -> Cow<'a, [u8]> {
        if !self.lines_end_in_cr {
            return Cow::Borrowed(block);
        }
        let convert =
            |&byte: &u8| match (std::mem::replace(&mut self.after_cr, byte == b'\r'), byte) {
                (true, b'\n') => None,
                (_, b'\r') => Some(b'\n'),
                _ => Some(byte),
            };
        block.iter().filter_map(convert).collect()
    }
}

fn is_plain(bytes: &[u8]) -> bool {
    memchr3(b'\0', b'^', BYTE_ORDER_MARK.as_bytes()[0], bytes).is_none()
        && memchr2(b'\r', NO_BREAK_SPACE.as_bytes()[0], bytes).is_none()
}

/// Whether most of the first lines end in a space, and each short one does. A test may print many
/// such lines, but its runner does not.
fn is_padded(start: &[u8]) -> bool {
    let lines = start.split(|byte| matches!(byte, b'\n' | b'\r'));
    let mut lines: Vec<&[u8]> = lines
        .filter(|line| !line.is_empty())
        .take(SAMPLED_LINES)
        .collect();
    // The last has been trimmed.
    lines.pop();
    let (padded, bare): (Vec<&[u8]>, Vec<&[u8]>) =
        lines.iter().partition(|line| line.ends_with(b" "));
    padded.len() > bare.len() && bare.iter().all(|line| line.len() >= FULL_LINE)
}

/// The line without what was done to it on its way into the log.
fn as_printed(line: &str, is_padded: bool) -> Cow<'_, str> {
    let line = if is_padded {
        line.trim_end_matches(' ')
    } else {
        line
    };
    if is_plain(line.as_bytes()) {
        return Cow::Borrowed(line);
    }
    Cow::Owned(with_plain_spaces(&as_drawn(&without_litter(line))))
}

/// A web page may turn all the spaces of a line into no-break spaces. Those that a test prints stand
/// among plain ones, or in a number, and stay.
fn with_plain_spaces(line: &str) -> String {
    let is_from_a_page = line.matches(NO_BREAK_SPACE).count() > 1
        && !line.trim().contains(' ')
        && line.contains(char::is_alphabetic);
    if is_from_a_page {
        line.replace(NO_BREAK_SPACE, " ")
    } else {
        line.to_owned()
    }
}

/// Drops NUL, byte order marks, and colour codes whose escape character `gh` has spelled `^[`.
fn without_litter(line: &str) -> String {
    let line = line.replace(['\0', '\u{feff}'], "");
    without_colour(&SPELLED_CODE.replace_all(&line, "\x1b$1")).into_owned()
}

/// What a terminal would show of a line that progress bars or GitLab's markers overwrite. The
/// prefixes were added afterwards, and stay.
fn as_drawn(line: &str) -> Cow<'_, str> {
    if !line.contains('\r') {
        return Cow::Borrowed(line);
    }
    let mut text = gitlab_piece(line).map_or(line, |piece| piece.text);
    for _ in 0..MAX_PREFIXES {
        match next_prefix(text) {
            Some(prefix) if prefix.rest.contains('\r') => text = prefix.rest,
            _ => break,
        }
    }
    let drawn = text.rsplit('\r').next().unwrap_or_default();
    Cow::Owned([&line[..line.len() - text.len()], without_marker(drawn)].concat())
}

/// GitLab folds its log at these markers, and shows none of them.
#[inline]
fn without_marker(text: &str) -> &str {
    let is_marker =
        starts_with_byte(text, b's') && starts_with_any(text, &["section_start:", "section_end:"]);
    if is_marker { "" } else { text }
}

/// GitLab logs a line in the pieces that it was written in.
#[derive(Debug, Default)]
struct GitlabLine {
    /// Empty if no line is being joined.
    stream: String,
    text: String,
}

impl GitlabLine {
    #[inline]
    fn line(&mut self, line: &str, on_line: &mut impl FnMut(&str)) {
        let Some(piece) = gitlab_piece(line) else {
            self.flush(on_line);
            return on_line(without_marker(line));
        };
        if !piece.continues || piece.stream != self.stream || self.text.len() > MAX_JOINED {
            self.flush(on_line);
            self.stream.push_str(piece.stream);
        }
        self.text.push_str(without_marker(piece.text));
    }

    #[inline]
    fn flush(&mut self, on_line: &mut impl FnMut(&str)) {
        if !self.stream.is_empty() {
            on_line(&self.text);
            self.stream.clear();
            self.text.clear();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(log: &str) -> Vec<String> {
        let mut lines = Vec::new();
        let mut keep = |line: &str| lines.push(line.to_owned());
        let mut saved = SavedLines::new(log.as_bytes());
        log.as_bytes()
            .chunks(3)
            .for_each(|block| saved.push(block, &mut keep));
        saved.finish(&mut keep);
        lines
    }

    #[test]
    fn litter_goes_and_a_pattern_stays() {
        assert_eq!(
            lines("a\0b\u{feff} ^[[1;31mc^[(B^[[m ^[a-z]"),
            ["ab c ^[a-z]"]
        );
        assert_eq!(
            lines("\x1b[8mha:AAAA\x1b[0m[Pipeline] sh"),
            ["[Pipeline] sh"]
        );
    }

    #[test]
    fn spaces_are_mended_only_where_a_page_or_a_terminal_has_changed_them() {
        assert_eq!(lines("  running\u{a0}2\u{a0}tests"), ["  running 2 tests"]);
        for printed in ["1\u{a0}000\u{a0}000", "paid 1\u{a0}000\u{a0}€"] {
            assert_eq!(lines(printed), [printed]);
        }
        let full = "x".repeat(80);
        assert_eq!(
            lines(&format!("a  \nb \n{full}\nc \n")),
            ["a", "b", &full, "c"]
        );
        assert_eq!(lines("a\nb \nc \nd \n"), ["a", "b ", "c ", "d "]);
    }

    #[test]
    fn a_carriage_return_ends_a_line_only_where_nothing_else_does() {
        assert_eq!(lines("a\rb\r\rc\r\n"), ["a", "b", "", "c"]);
        assert_eq!(lines("> 10%\rdone\r\nnext"), ["> done", "next"]);
    }

    #[test]
    fn a_marker_goes_whatever_else_is_in_its_block() {
        assert_eq!(lines("section_end:1:a\nb\n"), ["", "b"]);
        assert_eq!(lines("section_end:1:a\n\0b\n"), ["", "b"]);
    }

    #[test]
    fn gitlabs_pieces_are_joined() {
        let log = [
            "00O section_end:1:build\r",
            "00O+$ make",
            "01O conn",
            "01O+ect",
            "01E late",
        ];
        let log = log
            .map(|line| format!("2025-01-02T03:04:05.678901Z {line}\n"))
            .concat();
        assert_eq!(lines(&log), ["$ make", "connect", "late"]);
    }
}
