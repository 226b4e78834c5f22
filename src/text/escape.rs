//! Keeps users' text from acting on a terminal or on a CI runner.

use std::borrow::Cow;
use std::fmt::Write;

/// One line of text, made safe to show.
///
/// Control and direction characters are spelled out, and a backslash breaks whatever a CI runner
/// would obey: `::` at the start of the line, and `##[` or `##vso[` anywhere in it.
pub fn printable(line: &str) -> Cow<'_, str> {
    let command = leading_command(line);
    if command.is_none() && !line.contains("##") && !line.contains(is_hidden) {
        return Cow::Borrowed(line);
    }
    let mut shown = String::with_capacity(line.len() + 8);
    for (at, c) in line.char_indices() {
        if command == Some(at) || (c == '[' && ends_in_command_tag(&line[..at])) {
            shown.push('\\');
        }
        if is_hidden(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    Cow::Owned(shown)
}

/// The same JSON value, spelled so that it is safe to show.
///
/// The characters concerned can only occur inside strings, where `\uXXXX` means the same.
pub fn printable_json(json: &str) -> String {
    let mut shown = String::with_capacity(json.len());
    for (at, c) in json.char_indices() {
        if (c != '\n' && is_hidden(c)) || (c == '[' && ends_in_command_tag(&json[..at])) {
            // Writing to a string cannot fail.
            let _ = write!(shown, "\\u{:04x}", u32::from(c));
        } else {
            shown.push(c);
        }
    }
    shown
}

/// More backticks than the text has in a row, so that Markdown shows all of it as code.
pub fn code_fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

/// Whether a character moves the cursor, reorders text or hides in it.
fn is_hidden(c: char) -> bool {
    let is_direction = matches!(
        c,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
    );
    let is_invisible = matches!(
        c,
        '\u{200b}' | '\u{2028}' | '\u{2029}' | '\u{2060}' | '\u{feff}'
    );
    (c.is_control() && c != '\t') || is_direction || is_invisible
}

/// Where a GitHub Actions `::command::` starts.
fn leading_command(line: &str) -> Option<usize> {
    let rest = line.trim_start_matches(|c: char| !c.is_ascii_graphic() && !c.is_alphanumeric());
    // `::: file` is how rustc points at a second file, and names no command.
    (rest.starts_with("::") && !rest.starts_with("::: ")).then(|| line.len() - rest.len())
}

/// Whether a `[` after this text would open a command of GitHub Actions, Azure or TeamCity.
fn ends_in_command_tag(before: &str) -> bool {
    ["##", "##vso", "##teamcity"]
        .iter()
        .any(|tag| before.ends_with(tag))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_text_is_left_alone() {
        for line in ["a::b::c", "\t#[test] naïve 日本", "  ::: src/a.rs:1:2", ""] {
            assert!(matches!(printable(line), Cow::Borrowed(_)), "{line}");
        }
    }

    #[test]
    fn hidden_characters_are_spelled_out() {
        assert_eq!(printable("\x1b[2Ja\rb\n"), r"\u{1b}[2Ja\rb\n");
        assert_eq!(printable("a\u{202e}b\u{9b}"), r"a\u{202e}b\u{9b}");
    }

    #[test]
    fn ci_commands_are_broken_once() {
        for (line, shown) in [
            ("::error::x", r"\::error::x"),
            (" \t\u{a0}::add-mask::x", " \t\u{a0}\\::add-mask::x"),
            ("a ###[error]b ##vso[c]", r"a ###\[error]b ##vso\[c]"),
        ] {
            assert_eq!(printable(line), shown);
            assert_eq!(printable(shown), shown);
        }
    }

    #[test]
    fn json_keeps_its_value() {
        let names = ["##[error]", "a\u{202e}\u{7f}\u{9b}\x1b\n", r"\##["];
        let shown = printable_json(&serde_json::to_string_pretty(&names).unwrap());
        assert!(shown.lines().all(|line| printable(line) == line), "{shown}");
        assert_eq!(serde_json::from_str::<Vec<String>>(&shown).unwrap(), names);
    }
}
