//! Finds the line of a doc comment at which its example panicked.
//!
//! Rustdoc reports a line of the program that it wrote, and how much it puts in front varies with
//! its version and the crate's attributes. The column is the example's own. So a line is named only
//! if the column and the message rule out every other.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::{pattern, starts_with_any};

/// How a message begins, and the macros and methods that word it so.
const WORDINGS: [(&str, &[&str]); 5] = [
    ("assertion `left == right` failed", &["assert_eq!"]),
    ("assertion `left != right` failed", &["assert_ne!"]),
    ("assertion failed: ", &["assert!"]),
    ("called `Option::unwrap()`", &["unwrap"]),
    ("called `Result::unwrap()`", &["unwrap"]),
];
/// These report a panic in their arguments at the argument's own column.
const KNOWN_MACROS: [&str; 8] = [
    "assert!",
    "assert_eq!",
    "assert_ne!",
    "println!",
    "print!",
    "eprintln!",
    "format!",
    "vec!",
];
const NO_EXPRESSION: [&str; 9] = [
    "let ", "use ", "fn ", "struct ", "enum ", "impl ", "}", "//", "#[",
];

/// One line of an example, as rustdoc compiles it.
struct Line<'a> {
    code: &'a str,
    /// How many characters of the file's line come before it.
    margin: usize,
}

/// The line and the column in the file. `fence` is the line that opens the example, and `column`
/// the one that the panic gave.
pub fn failing_line(file: &[String], fence: u32, column: u32, message: &str) -> Option<(u32, u32)> {
    let lines = body(file.get((fence as usize).checked_sub(1)?..)?)?;
    let skipped = (column as usize).checked_sub(1)?;
    let mut found = None;
    for (index, line) in lines.iter().enumerate() {
        let Some((at, _)) = line.code.char_indices().nth(skipped) else {
            continue;
        };
        let (before, code) = line.code.split_at(at);
        let is_in_a_word = before.ends_with(is_of_a_name) && code.starts_with(is_of_a_name);
        if is_in_a_word || !may_say(&statement(code, &lines[index + 1..]), message) {
            continue;
        }
        if found.is_some() {
            return None;
        }
        found = Some((fence + 1 + index as u32, column + line.margin as u32));
    }
    found
}

/// The lines between the fence that `lines` begin with and the one that closes it.
fn body(lines: &[String]) -> Option<Vec<Line<'_>>> {
    let (opening, rest) = lines.split_first()?;
    let (prefix, _) = opening.split_once("```")?;
    if !matches!(prefix.trim(), "" | "///" | "//!") {
        return None;
    }
    let mut body = Vec::new();
    for line in rest {
        let code = match line.strip_prefix(prefix) {
            Some(code) => code,
            None if line.trim() == prefix.trim() => "",
            None => return None,
        };
        if code.trim_start().starts_with("```") {
            return Some(body);
        }
        // Rustdoc takes the mark off a hidden line, and the indentation before it.
        let code = code.trim_start().strip_prefix("# ").unwrap_or(code);
        let margin = line.chars().count() - code.chars().count();
        body.push(Line { code, margin });
    }
    None
}

/// The code on one line, up to the first that ends in a semicolon.
fn statement(first: &str, below: &[Line<'_>]) -> String {
    let mut text = first.trim_end().to_owned();
    for line in below {
        if text.ends_with(';') || text.is_empty() {
            break;
        }
        text = format!("{text} {}", line.code.trim());
    }
    text
}

fn is_of_a_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Whether the code that begins at the panic's column could have panicked with this message.
fn may_say(code: &str, message: &str) -> bool {
    if code.is_empty() || code.starts_with(' ') || starts_with_any(code, &NO_EXPRESSION) {
        return false;
    }
    let path = code.split(|c| !is_of_a_name(c) && !":!".contains(c)).next();
    let path = path.unwrap_or_default();
    let name = path.rsplit(':').next().unwrap_or_default();
    let name = name.strip_prefix("debug_").unwrap_or(name);
    let Some((_, speakers)) = WORDINGS.iter().find(|it| message.starts_with(it.0)) else {
        return !matches!(name, "assert_eq!" | "assert_ne!");
    };
    if !speakers.contains(&name) {
        // A macro of the project's may expand to anything.
        return name.ends_with('!') && !KNOWN_MACROS.contains(&name);
    }
    let arguments = code[path.len()..].strip_prefix('(');
    match arguments.and_then(|it| it.strip_suffix(");")) {
        Some(arguments) if !arguments.contains([';', '/']) => fits(name, arguments, message),
        _ => true,
    }
}

/// Whether an assertion with these arguments agrees with what the message quotes.
fn fits(name: &str, arguments: &str, message: &str) -> bool {
    let arguments = arguments.trim().trim_end_matches(',');
    if name == "assert!" {
        // The compiler spaces the condition in its own way.
        let letters = |text: &str| text.replace(|c| !is_of_a_name(c), "");
        let first = message.lines().next().unwrap_or_default();
        let condition = first.trim_start_matches("assertion failed: ");
        return letters(arguments).contains(&letters(condition));
    }
    // With a message of its own, an assertion's last argument is not what it compared.
    let values = message.split_once("` failed\n  left: ");
    let Some((left, right)) = values.and_then(|it| it.1.split_once("\n right: ")) else {
        return true;
    };
    let right = right.lines().next().unwrap_or_default();
    for (comma, _) in arguments.match_indices(',') {
        for (written, value) in [
            (&arguments[..comma], left),
            (&arguments[comma + 1..], right),
        ] {
            if as_printed(written).is_some_and(|it| it != value.replace([' ', ','], "")) {
                return false;
            }
        }
    }
    true
}

/// What `{:?}` prints for a plain literal, without its spaces and commas. `None` for other code.
fn as_printed(code: &str) -> Option<String> {
    static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
        let atom = r#"(?:0|-?[1-9][0-9]*|true|false|None|"[ !#-\[\]-~]*")"#;
        let list = format!(r"\[(?:{atom}(?:, ?{atom})*,?)?\]");
        let value = format!("(?:{atom}|{list})");
        pattern(&format!(r"^(?:{value}|(?:Some|Ok|Err)\({value}\))$"))
    });
    let code = code.trim().trim_start_matches('&');
    let code = code.strip_prefix("vec!").unwrap_or(code);
    LITERAL.is_match(code).then(|| code.replace([' ', ','], ""))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(code: &str, column: u32, message: &str) -> Option<(u32, u32)> {
        let text = format!("```\n{code}\n```");
        let file = Vec::from_iter(text.lines().map(|line| format!("/// {line}")));
        failing_line(&file, 1, column, message)
    }

    const DIFFERS: &str = "assertion `left == right` failed\n  left: 1\n right: 2";

    #[test]
    fn the_column_and_the_message_tell_the_line() {
        let code = "let a = 1;\nassert!(a > 0);\nif a > 0 {\n    assert!(a>1);\n}\n# assert!(a>1);";
        assert_eq!(found(code, 5, "assertion failed: a > 1"), Some((5, 9)));
        assert_eq!(found(code, 1, "assertion failed: a > 1"), Some((7, 7)));
        assert_eq!(found(code, 1, DIFFERS), None);
    }

    #[test]
    fn a_literal_rules_out_an_assertion() {
        let code =
            "assert_eq!(f(1, 2), 1);\nassert_eq!(\n    f(3, 4),\n    2,\n);\nassert_eq!(7, g());";
        assert_eq!(found(code, 1, DIFFERS), Some((3, 5)));
    }

    #[test]
    fn no_line_is_named_if_another_could_be_it() {
        for other in ["assert_eq!(b, c);", "check!(b);", "assert_eq!(b, 0x2);"] {
            let code = format!("assert_eq!(a, 2);\n{other}");
            assert_eq!(found(&code, 1, DIFFERS), None, "{other}");
        }
    }
}
