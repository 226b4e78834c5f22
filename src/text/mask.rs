//! Hides secrets in text before it is stored or shown.
//!
//! All test output passes through here, so a line costs one scan for literal hints, and only a
//! hint leads to a closer look. Only the secret itself is replaced: the line breaks, quotes and
//! verdicts around it stay, so that masked output parses as the original did.
//!
//! Besides the values of variables and the project's own patterns, these are masked:
//!
//! - Tokens with a known shape: GitHub, GitLab, AWS key ids, Slack, Slack and Discord webhooks,
//!   crates.io, npm, PyPI, Docker Hub, Hugging Face, Google, Stripe, OpenAI, Anthropic, SendGrid,
//!   Vault, age, JSON Web Tokens.
//! - Headers: `Authorization`, `Bearer …`, `Cookie`, `Set-Cookie`, `X-Api-Key`.
//! - URLs: the password; a user name of 20 characters or more; parameters with a secret's name;
//!   `key`, `code`, `sig` and `signature` of 12 characters or more.
//! - Named values: `password=…`, `"api_key": "…"`, `("password", "…")`, `<password>…</password>`,
//!   `ApiKey("…")`.
//! - Their parts: `api_keys: ["…"]`, `secret_key: [1, 2]`,
//!   `password: Some(Password { value: "…" })`, a YAML block, a TOML table.
//! - Settings: the `value` after `name: "DB_PASSWORD"`, as in `<add key="ApiKey" value="…"/>`.
//! - Command lines: `--token …`, `["--password", "…"]`, `curl -u user:…`.
//! - Private keys: the Base64 of a PEM or PGP private key.

mod cursor;
mod custom;
mod encodings;
mod environment;
mod fields;
mod found;
mod margin;
mod names;
mod nest;
mod openings;
mod parts;
mod pem;
mod scanner;
mod shapes;
#[cfg(test)]
mod tests;
mod values;
mod xml;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

pub use custom::MaskPatterns;
pub use environment::VariableSource;
use found::Found;
use nest::Nest;
use scanner::Scanner;

/// What stands in a secret's place.
const MASK: &str = "[REDACTED]";

/// Hiding one secret can lay the edge of another bare, so a changed line is looked at again.
const MAX_PASSES: usize = 8;

/// Byte ranges of a line that are to be hidden, in any order.
type Spans = Vec<Range<usize>>;

static PATTERNS_ONLY: LazyLock<Scanner> = LazyLock::new(|| Scanner::new(&BTreeSet::new()));

/// Replaces secrets with `[REDACTED]`. The default knows them by their patterns alone.
#[derive(Clone, Default)]
pub struct Masker {
    /// A search for the built-in hints and the values of secret variables. It is built on first
    /// use, since a command learns of secrets in several steps.
    with_values: OnceLock<Scanner>,
    values: BTreeSet<String>,
    custom: MaskPatterns,
}

impl Masker {
    /// A masker that also hides the values of those variables whose names mark them as secret.
    pub fn new(variables: impl IntoIterator<Item = (String, String)>) -> Self {
        Self::default().with_variables(variables, VariableSource::Environment)
    }

    /// The same masker, which knows these variables too.
    pub fn with_variables(
        mut self,
        variables: impl IntoIterator<Item = (String, String)>,
        source: VariableSource,
    ) -> Self {
        for (name, value) in variables {
            let secrets = environment::secrets_of(&name, &value, source);
            self.values.extend(secrets);
        }
        self.with_values = OnceLock::new();
        self
    }

    /// The same masker, which follows a project's own patterns too.
    pub fn with_patterns(mut self, patterns: &MaskPatterns) -> Self {
        self.custom.extend(patterns);
        self
    }

    /// Whether it has learnt anything since it was made from `earlier`.
    pub fn knows_more_than(&self, earlier: &Self) -> bool {
        let size = |it: &Self| it.values.len() + it.custom.add.len() + it.custom.exempt.len();
        size(self) > size(earlier)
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
        if self.values.is_empty() {
            return &PATTERNS_ONLY;
        }
        self.with_values.get_or_init(|| Scanner::new(&self.values))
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
    /// The secrets' values that earlier lines left open.
    nest: Nest,
    /// Whether the last line ended in a parenthesis.
    is_in_tuple: bool,
}

impl<'m> LineMasker<'m> {
    /// Starts a stream.
    pub fn new(masker: &'m Masker) -> Self {
        Self {
            masker,
            private_key: pem::PrivateKey::default(),
            nest: Nest::default(),
            is_in_tuple: false,
        }
    }

    /// Goes on with the same stream, and a masker that may know more.
    pub fn switch_to(&mut self, masker: &'m Masker) {
        self.masker = masker;
    }

    /// Masks the stream's next line, given with or without its line ending.
    pub fn line<'a>(&mut self, line: &'a str) -> Cow<'a, str> {
        let mut masked = Cow::Borrowed(line);
        let mut nest = Nest::default();
        for pass in 0..MAX_PASSES {
            let start = Found::after(self.nest.clone(), self.is_in_tuple);
            let mut found = self.masker.scanner().scan(&masked, start);
            if pass == 0 {
                self.private_key
                    .read(line, found.mentions_private_key, &mut found.spans);
            }
            self.masker.custom.apply(&masked, &mut found.spans);
            found.spans.append(&mut found.values);
            // What the masked line leaves open counts, so that masking it again finds the same.
            nest = found.nest;
            match hide(&masked, found.spans) {
                Some(again) => masked = Cow::Owned(again),
                None => break,
            }
        }
        (self.nest, self.is_in_tuple) = (nest, masked.trim_end().ends_with('('));
        masked
    }
}

/// What the built-in patterns would hide in a line.
fn secrets_in(line: &str) -> impl Iterator<Item = &str> {
    let found = PATTERNS_ONLY.scan(line, Found::default());
    found.spans.into_iter().filter_map(|span| line.get(span))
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
