//! Finds the line of a doc comment at which its example panicked, or did not compile.
//!
//! Rustdoc reports a line of the program that it wrote, and how much it puts in front varies with
//! its version and the crate's attributes. The column is the example's own. So a line is named only
//! if the column and the message, or the code that the compiler quotes, rule out every other.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::Location;
use crate::text::{at_panics_column, pattern, starts_with_any};

/// How a message begins, and the macros and methods that word it so.
const WORDINGS: [(&str, &[&str]); 7] = [
    ("assertion `left == right` failed", &["assert_eq!"]),
    ("assertion `left != right` failed", &["assert_ne!"]),
    // Before Rust 1.73.
    ("assertion failed: `(left == right)`", &["assert_eq!"]),
    ("assertion failed: `(left != right)`", &["assert_ne!"]),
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

pub struct Example {
    pub file: String,
    /// The line that opens it.
    pub fence: u32,
    /// The lines that follow. Empty if they are not all known.
    pub body: Vec<Line>,
}

/// One line of an example, as rustdoc compiles it.
pub struct Line {
    pub code: String,
    /// How many characters of the file's line come before it.
    pub margin: usize,
}

impl Example {
    pub fn start(&self) -> Location {
        Location {
            file: self.file.clone(),
            line: self.fence,
            column: None,
        }
    }

    /// Each place that could have panicked with this message, at the column that the panic gave.
    pub fn may_panic_at(&self, column: u32, message: &str) -> Vec<Location> {
        let mut places = Vec::new();
        for (index, line) in self.body.iter().enumerate() {
            let below = self.body[index + 1..].iter().map(|it| it.code.as_str());
            if may_panic(&line.code, below.clone(), column, message) {
                places.push(self.place(index, column));
            }
            // Rustdoc may take the spaces from the first line.
            let trimmed = line.code.trim_start();
            let spaces = (line.code.len() - trimmed.len()) as u32;
            let is_the_first = self.body[..index]
                .iter()
                .all(|it| it.code.trim().is_empty());
            if spaces > 0 && is_the_first && may_panic(trimmed, below, column, message) {
                places.push(self.place(index, column.saturating_add(spaces)));
            }
        }
        places
    }

    /// Each place that has the code which the compiler's `message` quotes for `site`.
    pub fn may_be_quoted_at(&self, site: &Location, message: &str) -> Vec<Location> {
        let gutter = format!("{} |", site.line);
        let mut lines = message.lines();
        let quote = lines.find_map(|line| line.trim_start().strip_prefix(&gutter));
        let quote = quote.unwrap_or_default().trim();
        // The compiler draws a span of several lines in front of them, and cuts a long line.
        let bare = quote.trim_start_matches([' ', '/', '|']);
        let part = bare.trim_start_matches("...").trim_end_matches("...");
        let mut places = Vec::new();
        for (index, line) in self.body.iter().enumerate() {
            let code = line.code.trim();
            // Rustdoc drops a comment at the end of the last line.
            let is_all_of = |quote: &str| {
                let rest = code.strip_prefix(quote).map(str::trim_start);
                rest.is_some_and(|it| it.is_empty() || starts_with_any(it, &["//", "/*"]))
            };
            let is_quoted =
                is_all_of(quote) || is_all_of(bare) || part != bare && code.contains(part);
            if is_quoted && !part.is_empty() {
                places.push(self.place(index, site.column.unwrap_or(1)));
            }
        }
        places
    }

    fn place(&self, index: usize, column: u32) -> Location {
        Location {
            file: self.file.clone(),
            line: self.fence + 1 + index as u32,
            column: Some(column.saturating_add(self.body[index].margin as u32)),
        }
    }
}

/// Whether a panic with this message could be reported at this column of the line.
pub fn may_panic<'a>(
    line: &str,
    below: impl Iterator<Item = &'a str>,
    column: u32,
    message: &str,
) -> bool {
    let Some(at) = at_panics_column(line, column) else {
        return false;
    };
    let (before, code) = line.split_at(at);
    let is_in_a_word = before.ends_with(is_of_a_name) && code.starts_with(is_of_a_name);
    !is_in_a_word && may_say(&statement(code, below), message)
}

/// The code on one line, up to the first that ends in a semicolon.
fn statement<'a>(first: &str, below: impl Iterator<Item = &'a str>) -> String {
    let mut text = first.trim_end().to_owned();
    for line in below {
        if text.ends_with(';') || text.is_empty() {
            break;
        }
        text = format!("{text} {}", line.trim());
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
        return match name {
            "assert_eq!" | "assert_ne!" => false,
            "assert!" => may_have_own_words(code),
            _ => true,
        };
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

/// Whether an `assert!` may have a message, which takes a comma outside its condition's brackets.
fn may_have_own_words(code: &str) -> bool {
    // A bracket in a literal or a comment would upset the count.
    if code.contains(['"', '\'', '/']) {
        return true;
    }
    let mut depth = 0;
    for c in code.chars() {
        match c {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            ',' if depth == 1 => return true,
            _ => {}
        }
    }
    depth != 0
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
        let tuple = format!(r"\({atom}(?:, ?{atom})+\)");
        let value = format!("(?:{atom}|{list}|{tuple})");
        pattern(&format!(r"^(?:{value}|(?:Some|Ok|Err)\({value}\))$"))
    });
    let code = code.trim().trim_start_matches('&');
    let code = code.strip_prefix("vec!").unwrap_or(code);
    LITERAL.is_match(code).then(|| code.replace([' ', ','], ""))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn example(code: &str) -> Example {
        let line = |code: &str| Line {
            code: code.to_owned(),
            margin: 4,
        };
        Example {
            file: "src/lib.rs".into(),
            fence: 1,
            body: code.lines().map(line).collect(),
        }
    }

    fn found(code: &str, column: u32, message: &str) -> Option<(u32, u32)> {
        match &example(code).may_panic_at(column, message)[..] {
            [only] => Some((only.line, only.column?)),
            _ => None,
        }
    }

    const DIFFERS: &str = "assertion `left == right` failed\n  left: 1\n right: 2";

    #[test]
    fn the_column_and_the_message_tell_the_line() {
        let code = "let a = 1;\nassert!(a > 0);\nif a > 0 {\n    assert!(a>1);\n}\nassert!(a>1);";
        assert_eq!(found(code, 5, "assertion failed: a > 1"), Some((5, 9)));
        assert_eq!(found(code, 1, "assertion failed: a > 1"), Some((7, 5)));
        assert_eq!(found(code, 1, DIFFERS), None);
        let of_old = "assertion failed: `(left == right)`";
        assert_eq!(
            found("assert!(a);\nassert_eq!(a, b);", 1, of_old),
            Some((3, 5))
        );
    }

    #[test]
    fn a_tab_or_an_indented_first_line_misleads_to_no_other_line() {
        let tabbed = "if a {\n\tassert_eq!(a, b);\n    assert_eq!(a, a);";
        assert_eq!(found(tabbed, 5, DIFFERS), None);
        let indented = "    assert_eq!(a, b);";
        assert_eq!(found(indented, 1, DIFFERS), Some((2, 9)));
        assert_eq!(
            found(&format!("{indented}\nassert_eq!(a, a);"), 1, DIFFERS),
            None
        );
    }

    #[test]
    fn a_literal_rules_out_an_assertion() {
        let code =
            "assert_eq!(f(1, 2), 1);\nassert_eq!(\n    f(3, 4),\n    2,\n);\nassert_eq!(7, g());";
        assert_eq!(found(code, 1, DIFFERS), Some((3, 5)));
        let pairs = "assert_eq!(f(), (0, 0));\nassert_eq!(g(), (2, 1));";
        let message = "assertion `left == right` failed\n  left: (1, 2)\n right: (2, 1)";
        assert_eq!(found(pairs, 1, message), Some((3, 5)));
    }

    #[test]
    fn an_assertion_with_no_message_says_none() {
        let code = "assert!(f(1, 2));\nassert!(b, \"too cold\");";
        assert_eq!(found(code, 1, "too cold"), Some((3, 5)));
        assert_eq!(
            found(&format!("{code}\nassert!(c, why!());"), 1, "too cold"),
            None
        );
    }

    #[test]
    fn the_compilers_quote_tells_the_line() {
        let example = example("let a = fire(\n    1);\ndrop(a);\ndrop(a); // again");
        let site = Location {
            line: 9,
            ..example.start()
        };
        let lines = |quote: &str| {
            let places = example.may_be_quoted_at(&site, &format!("error\n 8 | 1);\n 9 |{quote}"));
            Vec::from_iter(places.iter().map(|it| it.line))
        };
        for quote in [" let a = fire(", " / let a = fire(", " ...= fi..."] {
            assert_eq!(lines(quote), [2], "{quote}");
        }
        assert_eq!(lines(" drop(a);"), [4, 5]);
        assert!(lines("").is_empty() && lines(" fn main() {").is_empty());
    }

    #[test]
    fn no_line_is_named_if_another_could_be_it() {
        for other in ["assert_eq!(b, c);", "check!(b);", "assert_eq!(b, 0x2);"] {
            let code = format!("assert_eq!(a, 2);\n{other}");
            assert_eq!(found(&code, 1, DIFFERS), None, "{other}");
        }
    }
}
