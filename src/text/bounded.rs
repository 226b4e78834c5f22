//! Text that cannot outgrow a limit.

use super::{LineSplitter, head};

/// How much is kept at each end.
const END: usize = 128 * 1024;
/// How the line ends that stands for the middle of a long text.
const CUT: &str = " bytes cut ...]\n";

/// Collects lines, and keeps only the start and the end of a long text. A test's error is usually
/// its last words, and what it was doing its first.
#[derive(Clone, Debug, Default)]
pub struct BoundedText {
    head: String,
    tail: String,
    dropped: usize,
}

impl BoundedText {
    /// Output that came whole, as inside a JSON event, without its colour codes.
    pub fn of_output(output: &str) -> Self {
        let mut text = Self::default();
        let mut keep = |line: &str| text.push_line(line);
        let mut lines = LineSplitter::default();
        lines.push(output.as_bytes(), &mut keep);
        lines.finish(&mut keep);
        text
    }

    pub fn push_line(&mut self, line: &str) {
        self.push(line);
        self.push("\n");
    }

    pub fn push(&mut self, mut text: &str) {
        if self.tail.is_empty() {
            let room = END.saturating_sub(self.head.len());
            let (start, rest) = text.split_at(head(text, room).len());
            self.head.push_str(start);
            text = rest;
        }
        self.tail.push_str(text);
        // Trimming only now and then keeps the cost linear.
        if self.tail.len() > 2 * END {
            self.trim_tail();
        }
    }

    pub fn into_string(mut self) -> String {
        self.trim_tail();
        if self.dropped > 0 {
            self.head.push_str(&format!("\n[... {}{CUT}", self.dropped));
        }
        self.head + &self.tail
    }

    /// Whether the text is one of ours that lost its middle.
    pub fn was_cut(text: &str) -> bool {
        text.contains(CUT)
    }

    fn trim_tail(&mut self) {
        let excess = self.tail.len().saturating_sub(END);
        let cut = (excess..self.tail.len()).find(|&at| self.tail.is_char_boundary(at));
        let cut = cut.unwrap_or(0);
        self.tail.drain(..cut);
        self.dropped = self.dropped.saturating_add(cut);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_text_is_kept_whole() {
        let mut text = BoundedText::default();
        text.push_line("one");
        text.push("two");
        assert_eq!(text.into_string(), "one\ntwo");
    }

    #[test]
    fn long_text_keeps_both_ends() {
        let mut text = BoundedText::default();
        text.push_line("first!");
        (0..200_000).for_each(|_| text.push_line("é€"));
        text.push_line("last");
        let text = text.into_string();
        assert!(text.starts_with("first!\n") && text.ends_with("last\n"));
        assert!(text.contains(" bytes cut ...]"));
        assert!(text.len() < 2 * END + 100);
    }
}
