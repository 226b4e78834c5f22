//! The `[mask]` table.

use regex::Regex;
use serde::Deserialize;
use toml::Spanned;

use super::ConfigError;
use super::document::Document;
use super::rules::{REGEX_FIX, regex_fault};
use crate::text::MaskPatterns;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct MaskTable {
    add: Vec<Spanned<String>>,
    exempt: Vec<Spanned<String>>,
}

pub(super) fn check(table: MaskTable, document: &Document) -> Result<MaskPatterns, ConfigError> {
    let all = |key, sources: &[Spanned<String>]| {
        let compiled = sources.iter().map(|it| compile(key, it, document));
        compiled.collect::<Result<_, _>>()
    };
    Ok(MaskPatterns {
        add: all("add", &table.add)?,
        exempt: all("exempt", &table.exempt)?,
    })
}

/// The error does not quote the pattern, which may spell out a secret.
fn compile(key: &str, source: &Spanned<String>, document: &Document) -> Result<Regex, ConfigError> {
    let refuse = |fault: &str, fix| {
        let problem = format!("`{key}` under [mask] has {fault}");
        document.error(source.span().start, &problem, fix)
    };
    // It would look right, and leave the secret in the open.
    if source.get_ref().contains(is_odd_space) {
        let fix = r"type its spaces again, or write \s for a space of any kind";
        return Err(refuse("a pattern with a no-break or invisible space", fix));
    }
    let pattern = Regex::new(source.get_ref()).map_err(|error| {
        let cause = regex_fault(&error);
        let fix = match cause.contains("look-around") {
            true => r"match the surroundings too, and put the value in a group, as in 'pin=(\d+)'",
            false => REGEX_FIX,
        };
        refuse(&format!("a bad pattern: {cause}"), fix)
    })?;
    // `\b` matches an empty string only beside a word.
    let matches_nothing_in = |text| pattern.find_iter(text).any(|it| it.is_empty());
    if matches_nothing_in("") || matches_nothing_in("a b") {
        return Err(refuse(
            "a pattern that matches the empty string",
            "make it match at least one character, and check for a stray `|`, `*` or `?`",
        ));
    }
    Ok(pattern)
}

/// A space that looks like a plain one, as text from a web page or a chat has.
fn is_odd_space(c: char) -> bool {
    (c.is_whitespace() && !c.is_ascii()) || c == '\u{200b}'
}
