//! A TOML file's text, and errors that point into it.

use std::path::PathBuf;

use serde::de::DeserializeOwned;

use super::ConfigError;
use crate::text::trim_bom;

/// Words of the TOML library's messages, and the fix for each. The first that is found wins.
const ADVICE: [(&str, &str); 7] = [
    (
        "escape",
        r"put a pattern in single quotes, as in '\d+', so that its backslashes are kept",
    ),
    (
        "map, expected a sequence",
        "write a repeated table with two brackets, as in [[rule]]",
    ),
    (
        "expected a sequence",
        r#"write a list, as in ["one", "two"]"#,
    ),
    ("expected a boolean", "write true or false, without quotes"),
    (
        "expected a nonzero u16",
        "write a bare number, without quotes or a unit",
    ),
    ("expected u64", "write a bare number, without quotes"),
    (
        "duplicate key",
        "keep one of the two, or start a new table between them",
    ),
];

/// Serde's names for things, and TOML's.
const JARGON: [(&str, &str); 5] = [
    ("invalid type: map", "invalid type: table"),
    ("invalid type: sequence", "invalid type: list"),
    ("expected a sequence", "expected a list"),
    (
        "expected a nonzero u16",
        "expected a number from 1 to 65535",
    ),
    ("expected u64", "expected a number"),
];

pub(super) struct Document {
    path: PathBuf,
    text: String,
}

impl Document {
    /// Reads UTF-8 or UTF-16, with or without a byte order mark, and with any line ends.
    pub fn decode(path: PathBuf, bytes: &[u8]) -> Result<Self, ConfigError> {
        let (text, is_whole) = match bytes {
            [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => utf16(bytes, u16::from_le_bytes),
            [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => utf16(bytes, u16::from_be_bytes),
            _ => match bytes.utf8_chunks().next() {
                Some(chunk) => (chunk.valid().to_owned(), chunk.invalid().is_empty()),
                None => (String::new(), true),
            },
        };
        let text = trim_bom(&text);
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let document = Self { path, text };
        if !is_whole {
            let problem = "the text is neither UTF-8 nor UTF-16";
            return Err(document.error(document.text.len(), problem, "save the file as UTF-8"));
        }
        Ok(document)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<T, ConfigError> {
        toml::from_str(&self.text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            let (problem, mut fix) = explain(error.message().trim());
            // Text pasted from a web page or a chat looks right, and is not.
            let line = self.text.lines().nth(self.line_of(offset) - 1);
            if line.is_some_and(|line| line.contains(['\u{a0}', '“', '”', '‘', '’'])) {
                fix.push_str("; retype the line's no-break spaces and curly quotes as plain ones");
            }
            self.error(offset, &problem, &fix)
        })
    }

    pub fn error(&self, offset: usize, problem: &str, fix: &str) -> ConfigError {
        ConfigError::Invalid {
            path: self.path.clone(),
            line: self.line_of(offset),
            problem: problem.to_owned(),
            fix: fix.to_owned(),
        }
    }

    pub fn line_of(&self, offset: usize) -> usize {
        let before = self.text.bytes().take(offset);
        before.filter(|&byte| byte == b'\n').count() + 1
    }
}

/// The text up to the first fault, and whether that is all of it.
fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> (String, bool) {
    let (pairs, odd) = bytes.as_chunks();
    let chars = char::decode_utf16(pairs.iter().copied().map(unit));
    let text: String = chars.map_while(Result::ok).collect();
    let is_whole = odd.is_empty() && text.encode_utf16().count() == pairs.len();
    (text, is_whole)
}

/// Turns the TOML library's message into a problem and its fix.
fn explain(message: &str) -> (String, String) {
    if let Some((unknown, known)) = message.rsplit_once(", expected ")
        && unknown.starts_with("unknown ")
    {
        return match unknown.strip_prefix("unknown field ") {
            Some(key) => (
                format!("unknown key {key}"),
                format!("remove it, or use {known}"),
            ),
            None => (
                unknown.replacen("variant", "value", 1),
                format!("use {known}"),
            ),
        };
    }
    if let Some(key) = message.strip_prefix("missing field ") {
        return (
            format!("this table has no {key}"),
            format!("add {key} to it"),
        );
    }
    let advice = ADVICE.iter().find(|(words, _)| message.contains(words));
    let fix = advice.map_or(
        r#"correct this line; a setting is written as key = "value""#,
        |(_, fix)| fix,
    );
    let problem = (JARGON.iter()).fold(message.to_owned(), |text, (from, to)| {
        text.replace(from, to)
    });
    (problem, fix.to_owned())
}
