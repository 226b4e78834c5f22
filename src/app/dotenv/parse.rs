//! Reads a dotenv file in each way that a loader might.
//!
//! Loaders differ over escapes, comments and `$`, and we cannot know which one a test uses. So a
//! variable has several values here, and any of them may be the one that is printed.

use std::collections::{BTreeSet, HashMap};
use std::io::Read;

use super::Variable;
use crate::text::decode;

/// How much of a file is read.
const MAX_FILE_BYTES: u64 = 256 << 10;
/// The longest value that is expanded. Values that refer to each other can double on every line.
const MAX_EXPANDED_BYTES: usize = 1 << 10;

/// Each variable, with every value that it may be given. A bad line is skipped.
pub fn variables(file: impl Read) -> BTreeSet<Variable> {
    let text = text_of(file);
    let mut variables = BTreeSet::new();
    let mut earlier: HashMap<&str, String> = HashMap::new();
    let mut line_end = 0;
    for line in text.split_inclusive('\n') {
        line_end += line.len();
        let Some((name, rest_of_line)) = assignment(line) else {
            continue;
        };
        let rest_of_file = &text[line_end - rest_of_line.len()..];
        let plain = plain_value(rest_of_line, rest_of_file);
        let expanded = expand(plain, &earlier);
        // Dotenvy is given one entry at a time, since an open quote would swallow all the others.
        let entry = through_line_at(rest_of_file, plain.len());
        let loaded = dotenvy_value(entry);
        let whole_line = rest_of_line.trim().trim_matches(['"', '\'']);
        let values = [
            Some(plain),
            Some(whole_line),
            expanded.as_deref(),
            loaded.as_deref(),
        ];
        for value in values.into_iter().flatten() {
            if !value.is_empty() && !value.starts_with("${") {
                variables.insert((name.to_owned(), value.to_owned()));
            }
        }
        earlier.insert(name, expanded.unwrap_or_else(|| plain.to_owned()));
    }
    variables
}

fn text_of(file: impl Read) -> String {
    let mut bytes = Vec::new();
    if let Ok(decoded) = decode(file) {
        // What was read before an error is still worth masking.
        _ = decoded.take(MAX_FILE_BYTES).read_to_end(&mut bytes);
    }
    String::from_utf8_lossy(&bytes).replace("\r\n", "\n")
}

/// The name that a line sets, and the rest of the line from the value's start.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let (before, rest) = line.split_once('=')?;
    // A word such as `export` may come first.
    let name = before.split_whitespace().next_back()?;
    let is_only_a_comment = rest.starts_with([' ', '\t']) && rest.trim_start().starts_with('#');
    if before.contains('#') || is_only_a_comment {
        return None;
    }
    Some((name, rest.trim_start_matches([' ', '\t'])))
}

/// The value as it is written, without its quotes or a comment. Quotes may span lines.
fn plain_value<'a>(rest_of_line: &'a str, rest_of_file: &'a str) -> &'a str {
    for quote in ['"', '\'', '`'] {
        let Some(inside) = rest_of_file.strip_prefix(quote) else {
            continue;
        };
        let mut is_escaped = false;
        for (at, c) in inside.char_indices() {
            if c == quote && !is_escaped {
                return &inside[..at];
            }
            is_escaped = c == '\\' && !is_escaped;
        }
        return rest_of_line[1..].trim();
    }
    let comments = [" #", "\t#"].map(|start| rest_of_line.find(start));
    let end = comments.into_iter().flatten().min();
    rest_of_line[..end.unwrap_or(rest_of_line.len())].trim()
}

/// The text up to the end of the line on which a value of this length ends.
fn through_line_at(text: &str, length: usize) -> &str {
    let mut end = 0;
    for line in text.split_inclusive('\n') {
        end += line.len();
        // An opening quote comes before the value.
        if end > length + 1 {
            break;
        }
    }
    &text[..end]
}

/// The value with each `${NAME}` of an earlier line filled in. `None` if that cannot be done.
fn expand(value: &str, earlier: &HashMap<&str, String>) -> Option<String> {
    let mut pieces = value.split("${");
    let mut expanded = pieces.next()?.to_owned();
    for piece in pieces {
        let (name, rest) = piece.split_once('}')?;
        expanded.push_str(earlier.get(name)?);
        expanded.push_str(rest);
        if expanded.len() > MAX_EXPANDED_BYTES {
            return None;
        }
    }
    Some(expanded)
}

/// What Rust's usual loader makes of a value. Its iterator sets no variable.
fn dotenvy_value(written: &str) -> Option<String> {
    let entry = format!("NAME={}\n", written.trim_end());
    let (_, value) = dotenvy::from_read_iter(entry.as_bytes()).next()?.ok()?;
    Some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_reads(text: &str, value: &str) {
        let found = variables(text.as_bytes());
        assert!(found.contains(&("KEY".into(), value.into())), "{found:?}");
    }

    #[test]
    fn every_way_to_write_a_value_gives_that_value() {
        for text in [
            "KEY=made-up",
            "\u{feff}KEY=made-up\r\n",
            "  export KEY = made-up \n",
            "KEY=made-up # it's = old\n",
            "KEY=\"made-up\" # \"old\"\n",
            "KEY='made-up'\nKEY=other\n",
            "KEY=`made-up`\n",
            "KEY=\"made-up\n",
            "KEY='made'-\"up\"\n",
            "no sense\nA=\"open\nB=it's\nC=\n=\nKEY=made-up\nD=\"é\"",
            "A=made\nB=${A}-\nKEY=${B}up\n",
        ] {
            assert_reads(text, "made-up");
        }
    }

    #[test]
    fn a_value_may_have_several_lines() {
        assert_reads("KEY=\"made\r\nup\"\r\n", "made\nup");
        assert_reads("KEY=\"made\\nup\"\n", "made\nup");
        assert_reads("KEY=\"\\\"made\nup\n\"\n", "\"made\nup\n");
    }

    #[test]
    fn each_loaders_reading_is_kept() {
        let text = "KEY=made$NoSuchVariable-up #1\n";
        assert_reads(text, "made-up");
        assert_reads(text, "made$NoSuchVariable-up");
        assert_reads(text, "made$NoSuchVariable-up #1");
    }

    #[test]
    fn comments_and_references_are_no_values() {
        let text = "# KEY=made-up\nA=\nB=${NO_SUCH_VARIABLE}\nC= # fill this in\n";
        assert_eq!(variables(text.as_bytes()), BTreeSet::new());
    }

    #[test]
    fn neither_an_endless_file_nor_a_doubling_value_fills_the_memory() {
        let text = format!("KEY=ab\n{}", "KEY=${KEY}${KEY}\n".repeat(100));
        let found = variables(text.as_bytes().chain(std::io::repeat(b'\n')));
        assert!(found.contains(&("KEY".into(), "abab".into())));
    }
}
