//! Makes a document's bytes fit for a strict parser.

use std::borrow::Cow;
use std::io::{self, BufRead, Read};

use crate::text::without_colour;

const BLOCK: usize = 64 * 1024;
/// A noncharacter stands for the escape character until the document is parsed, so that a stray
/// one cannot swallow markup.
const ESCAPE: &str = "\u{fdd0}";

/// Yields valid UTF-8, without byte order marks or other control characters than tabs and line
/// feeds. Each text in it must still go through [`clean`].
pub struct CleanInput<R> {
    source: R,
    /// Ends with the start of a character, if a block ended inside one.
    raw: Vec<u8>,
    text: String,
    read: usize,
    lines_before: usize,
}

impl<R: BufRead> CleanInput<R> {
    pub fn new(source: R) -> Self {
        Self {
            source,
            raw: Vec::new(),
            text: String::new(),
            read: 0,
            lines_before: 0,
        }
    }

    /// The unread text: at least `length` bytes, unless the input ends first.
    pub fn ahead(&mut self, length: usize) -> io::Result<&str> {
        while self.text.len() - self.read < length && self.refill()? {}
        Ok(self.text.get(self.read..).unwrap_or_default())
    }

    /// The line that has been reached, counted from 1.
    pub fn line(&self) -> usize {
        let read = &self.text.as_bytes()[..self.read];
        self.lines_before + memchr::memchr_iter(b'\n', read).count() + 1
    }

    fn refill(&mut self) -> io::Result<bool> {
        if self.text.is_char_boundary(self.read) {
            self.lines_before = self.line() - 1;
            self.text.drain(..self.read);
            self.read = 0;
        }
        let mut block = self.source.by_ref().take(BLOCK as u64);
        let has_more = block.read_to_end(&mut self.raw)? > 0;
        let last_start = self.raw.iter().rev().take(3).position(|&byte| byte >= 0xc0);
        let held = last_start.filter(|_| has_more).map_or(0, |back| back + 1);
        let whole = &self.raw[..self.raw.len() - held];
        self.text += &without_controls(&String::from_utf8_lossy(whole));
        self.raw.drain(..whole.len());
        Ok(has_more)
    }
}

impl<R: BufRead> BufRead for CleanInput<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.read == self.text.len() && self.refill()? {}
        Ok(&self.text.as_bytes()[self.read..])
    }

    fn consume(&mut self, length: usize) {
        self.read = self.text.len().min(self.read + length);
    }
}

impl<R: BufRead> Read for CleanInput<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(into)?;
        self.consume(length);
        Ok(length)
    }
}

/// Cleans a text that the parser took from a [`CleanInput`].
pub fn clean(text: &str) -> String {
    // pytest spells the escape character out, since XML cannot hold it.
    let text = text.replace("#x1B[", "\x1b[").replace(ESCAPE, "\x1b");
    let lines: Vec<_> = text.split('\n').map(without_colour).collect();
    without_controls(&lines.join("\n")).into_owned()
}

fn without_controls(text: &str) -> Cow<'_, str> {
    let is_suspect = |byte: u8| byte < 0x20 && byte != b'\n' && byte != b'\t' || byte == 0xef;
    if !text.bytes().fold(false, |any, byte| any | is_suspect(byte)) {
        return Cow::Borrowed(text);
    }
    let is_control = |c| !matches!(c, '\n' | '\t' | ' '..) || c == '\u{feff}';
    Cow::Owned(text.replace('\x1b', ESCAPE).replace(is_control, ""))
}
