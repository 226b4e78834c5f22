//! Hides secrets in text before it is stored or shown.
//!
//! All test output passes through here, so a line costs one scan for literal hints, and only a
//! hint leads to a closer look. Only the secret itself is replaced: the line breaks, quotes and
//! verdicts around it stay, so that masked output parses as the original did.

mod environment;
mod fields;
mod names;
mod pem;
mod shapes;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::head;

/// What stands in a secret's place.
const MASK: &str = "[REDACTED]";

/// Hiding one secret can lay the edge of another bare, so a changed line is looked at again.
const MAX_PASSES: usize = 8;

/// Byte ranges of a line that are to be hidden, in any order.
type Spans = Vec<Range<usize>>;

/// Replaces secrets with `[REDACTED]`. The default knows them by their patterns alone.
#[derive(Clone, Default)]
pub struct Masker {
    /// A search for the built-in hints and the values of secret variables, if there are any.
    with_values: Option<Scanner>,
}

impl Masker {
    /// A masker that also hides the values of those variables whose names mark them as secret.
    pub fn new(variables: impl IntoIterator<Item = (String, String)>) -> Self {
        let values = environment::secret_values(variables);
        let with_values = (!values.is_empty()).then(|| Scanner::new(values));
        Self { with_values }
    }

    /// Whether the text has been masked, and so is not what it was.
    pub fn hid_something(text: &str) -> bool {
        text.contains(MASK)
    }

    /// Masks one line or many. Masking the result again changes nothing.
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut masker = LineMasker::new(self);
        let lines = text.split_inclusive('\n');
        let masked: String = lines.map(|line| masker.line(line)).collect();
        if masked == text {
            return Cow::Borrowed(text);
        }
        Cow::Owned(masked)
    }

    /// Masks a command's words, where an option's name can mark the next word as a secret.
    pub fn mask_words(&self, words: &[String]) -> Vec<String> {
        let previous = std::iter::once("").chain(words.iter().map(String::as_str));
        let mask = |(previous, word): (&str, &String)| {
            let option = format!("{previous} ");
            let both = format!("{option}{word}");
            match self.mask(&both).strip_prefix(&option) {
                Some(masked) if previous.starts_with('-') => masked.to_owned(),
                _ => self.mask(word).into_owned(),
            }
        };
        previous.zip(words).map(mask).collect()
    }

    fn scanner(&self) -> &Scanner {
        static PATTERNS_ONLY: LazyLock<Scanner> = LazyLock::new(|| Scanner::new(Vec::new()));
        self.with_values.as_ref().unwrap_or_else(|| &PATTERNS_ONLY)
    }
}

/// Written by hand, so that the secret values are not printed.
impl std::fmt::Debug for Masker {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Masker").finish_non_exhaustive()
    }
}

/// Masks a stream line by line, including the secrets that span lines.
#[derive(Debug)]
pub struct LineMasker<'m> {
    masker: &'m Masker,
    private_key: pem::PrivateKey,
    /// The last line was like `password: Some(`, whose value `{:#?}` puts on the next.
    open_field: Option<names::Secrecy>,
}

impl<'m> LineMasker<'m> {
    /// Starts a stream.
    pub fn new(masker: &'m Masker) -> Self {
        Self {
            masker,
            private_key: pem::PrivateKey::default(),
            open_field: None,
        }
    }

    /// Masks the stream's next line, given with or without its line ending.
    pub fn line<'a>(&mut self, line: &'a str) -> Cow<'a, str> {
        let scanner = self.masker.scanner();
        let mut found = scanner.scan(line);
        if let Some(secrecy) = self.open_field {
            fields::continue_field(line, secrecy, &mut found);
        }
        self.open_field = found.open_field;
        self.private_key
            .read(line, found.mentions_private_key, &mut found.spans);

        let Some(mut masked) = hide(line, found.spans) else {
            return Cow::Borrowed(line);
        };
        for _ in 1..MAX_PASSES {
            match hide(&masked, scanner.scan(&masked).spans) {
                Some(again) => masked = again,
                None => break,
            }
        }
        Cow::Owned(masked)
    }
}

/// What the sight of a literal calls for.
#[derive(Clone)]
enum Hint {
    /// Run the pattern at this index of [`shapes::SHAPES`].
    Shape(usize),
    /// See whether this is a secret's name with a value after it.
    Field,
    PrivateKey,
    /// Hide it, if its case is this variable's too.
    Value(String),
}

#[derive(Clone)]
struct Scanner {
    literals: AhoCorasick,
    hints: Vec<Hint>,
}

#[derive(Default)]
struct Found {
    spans: Spans,
    mentions_private_key: bool,
    open_field: Option<names::Secrecy>,
}

impl Scanner {
    fn new(values: Vec<String>) -> Self {
        let mut table = vec![(pem::HINT, Hint::PrivateKey)];
        table.extend(names::HINTS.iter().map(|&word| (word, Hint::Field)));
        for (index, shape) in shapes::SHAPES.iter().enumerate() {
            table.extend(shape.hints.iter().map(|&hint| (hint, Hint::Shape(index))));
        }
        // A value's first characters are enough to find it, and keep the automaton small.
        for value in &values {
            table.push((head(value, 12), Hint::Value(value.clone())));
        }
        let literals = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .kind(Some(AhoCorasickKind::DFA))
            .build(table.iter().map(|(literal, _)| literal))
            .expect("short literals are far below the automaton's limits");
        let hints = table.into_iter().map(|(_, hint)| hint).collect();
        Self { literals, hints }
    }

    fn scan(&self, line: &str) -> Found {
        let mut found = Found::default();
        let mut shapes_run = [false; shapes::SHAPES.len()];
        let mut fields_resume = 0;
        for hit in self.literals.find_overlapping_iter(line) {
            let at = hit.start();
            match &self.hints[hit.pattern()] {
                &Hint::Shape(index) if !shapes_run[index] => {
                    shapes_run[index] = true;
                    shapes::find(index, line, &mut found.spans);
                }
                Hint::Field if at >= fields_resume => {
                    fields_resume = fields::read(line, at, &mut found);
                }
                Hint::PrivateKey => found.mentions_private_key = true,
                Hint::Value(value) if line.as_bytes()[at..].starts_with(value.as_bytes()) => {
                    found.spans.push(at..at + value.len());
                }
                _ => {}
            }
        }
        found
    }
}

/// The line with each span replaced, or `None` if that changes nothing.
fn hide(line: &str, mut spans: Spans) -> Option<String> {
    spans.retain(|span| {
        line.get(span.clone()).is_some_and(|text| !text.is_empty()) && !is_in_mask(line, span)
    });
    if spans.is_empty() {
        return None;
    }
    spans.sort_unstable_by_key(|span| span.start);
    let mut masked = String::with_capacity(line.len());
    let mut copied = 0;
    for span in spans {
        if span.start > copied || masked.is_empty() {
            masked.push_str(&line[copied..span.start]);
            masked.push_str(MASK);
        }
        copied = copied.max(span.end);
    }
    masked.push_str(&line[copied..]);
    Some(masked)
}

/// Whether the span is all or part of a mask that is already in the line.
fn is_in_mask(line: &str, span: &Range<usize>) -> bool {
    (span.end.saturating_sub(MASK.len())..=span.start)
        .any(|start| line.as_bytes()[start..].starts_with(MASK.as_bytes()))
}
