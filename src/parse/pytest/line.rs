//! The shapes of pytest's lines.

use crate::parse::summary::Summary;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TestStatus {
    Failed,
    /// In collection, set-up or tear-down.
    Error,
    Passed,
    Skipped,
    /// A rerun, or an expected failure.
    Other,
}

/// The title in `=== title ===`. A long one has a single mark on each side.
pub fn title(line: &str, mark: char) -> Option<&str> {
    let inner = line
        .strip_prefix(mark)?
        .strip_suffix(mark)?
        .trim_matches(mark);
    let title = inner.strip_prefix(' ')?.strip_suffix(' ')?;
    title.contains(|c| c != mark && c != ' ').then_some(title)
}

/// Reads `2 failed, 1 passed in 0.04s`.
pub fn totals(text: &str) -> Option<Summary> {
    if !text.starts_with(|c: char| c.is_ascii_digit()) && !text.starts_with("no tests ran") {
        return None;
    }
    let (counts, time) = text.split_once(" in ")?;
    let unit = time.strip_prefix(|c: char| c.is_ascii_digit())?;
    let unit = unit.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    if !(unit == "s" || unit == " seconds" || unit.starts_with("s (")) {
        return None;
    }
    let mut totals = Summary::default();
    let mut is_known = false;
    for part in counts.split(", ").filter(|_| counts != "no tests ran") {
        let (number, word) = part.split_once(' ')?;
        let number: u64 = number.parse().ok()?;
        match word {
            "failed" | "error" | "errors" | "subtests failed" => {
                totals.failed = totals.failed.saturating_add(number);
            }
            "passed" => totals.passed = number,
            "skipped" => totals.ignored = number,
            "deselected" => totals.filtered_out = number,
            "xfailed" | "xpassed" | "warning" | "warnings" => {}
            _ => continue,
        }
        is_known = true;
    }
    (is_known || counts == "no tests ran").then_some(totals)
}

/// The word for a result at the start of a text, and what follows it.
pub fn outcome(text: &str) -> Option<(TestStatus, &str)> {
    let end = text.bytes().position(|byte| !byte.is_ascii_uppercase());
    let (word, rest) = text.split_at(end.unwrap_or(text.len()));
    let outcome = match word {
        "SUBFAILED" | "SUBFAIL" => return Some((TestStatus::Failed, after_subtest(rest))),
        "FAILED" => TestStatus::Failed,
        "ERROR" => TestStatus::Error,
        "PASSED" => TestStatus::Passed,
        "SKIPPED" => TestStatus::Skipped,
        "XFAIL" | "XPASS" | "RERUN" => TestStatus::Other,
        _ => return None,
    };
    (rest.is_empty() || rest.starts_with(' ')).then_some((outcome, rest.trim_start()))
}

/// Skips the `[message] (key=value)` that stands before a subtest's id.
fn after_subtest(text: &str) -> &str {
    let path_end = text.find(".py::").unwrap_or(0);
    let start = text[..path_end].rfind(' ').map_or(text.len(), |at| at + 1);
    &text[start..]
}

/// Splits a node id or a heading from what follows it. Parameters may hold anything, so they end
/// at the first `]` before something that `follows` accepts, balanced brackets preferred.
pub fn split_id(text: &str, follows: impl Fn(&str) -> bool) -> (&str, &str) {
    // A path may hold spaces.
    let path = text
        .find(".py::")
        .filter(|&at| !text[..at].contains(['[', ':']));
    let path = path.filter(|&at| !text[..at].contains(" - ")).unwrap_or(0);
    let Some(stop) = text[path..].find([' ', '[']).map(|at| at + path) else {
        return (text, "");
    };
    let mut end = stop;
    if text[stop..].starts_with('[') {
        let (mut depth, mut first) = (0_i64, None);
        let balanced = text.bytes().enumerate().skip(stop).find(|&(at, byte)| {
            depth += i64::from(byte == b'[') - i64::from(byte == b']');
            let may_end = byte == b']' && (at + 1 == text.len() || follows(&text[at + 1..]));
            if may_end {
                first.get_or_insert(at);
            }
            may_end && depth <= 0
        });
        end = balanced
            .map(|(at, _)| at)
            .or(first)
            .map_or(text.len(), |at| at + 1);
    }
    (&text[..end], text[end..].trim_start())
}

/// Splits a verbose line into the id, and the result or whatever the test printed.
pub fn split_progress(text: &str) -> (&str, &str) {
    let is_result = |rest: &str| {
        let word = rest
            .strip_prefix(' ')
            .and_then(|rest| rest.split(' ').next());
        word.is_some_and(|word| word == "<-" || outcome(word).is_some())
    };
    match split_id(text, is_result) {
        (id, "") if !id.ends_with(']') => split_id(text, |rest| rest.starts_with(' ')),
        split => split,
    }
}

/// Whether a text is surely a node id, and not a word of some other log.
pub fn is_node_id(text: &str) -> bool {
    let path = text.split_once("::").map_or(text, |(path, _)| path);
    let is_doctest =
        text.len() > path.len() && [".rst", ".txt", ".md"].iter().any(|e| path.ends_with(e));
    (path.ends_with(".py") || is_doctest) && !path.contains(": ")
}

/// Reads `FAILED id - message`.
pub fn summary(line: &str) -> Option<(TestStatus, &str, &str)> {
    let (outcome, rest) = outcome(line)?;
    let (id, rest) = split_id(rest, |rest| rest.starts_with(" - "));
    let message = if rest.is_empty() {
        rest
    } else {
        rest.strip_prefix('-')?
    };
    (!id.is_empty()).then_some((outcome, id, message.trim_start()))
}

/// A line without its closing `[ 50%]` or `[3/8]`.
pub fn before_percentage(line: &str) -> Option<&str> {
    let rest = line.strip_suffix(']')?;
    let rest = rest.strip_suffix(|c: char| c == '%' || c.is_ascii_digit())?;
    let rest = rest.trim_end_matches(|c: char| c.is_ascii_digit() || matches!(c, ' ' | '/'));
    let rest = rest.strip_suffix('[')?;
    rest.ends_with(' ').then(|| rest.trim_end())
}

/// The file and the marks in `tests/test_a.py ..F`. Later lines of a file have only marks.
pub fn marks(text: &str) -> Option<(&str, &str)> {
    let (file, marks) = text.rsplit_once(' ').unwrap_or(("", text));
    let are_marks = !marks.is_empty() && marks.bytes().all(|mark| b".FEsxXRu,".contains(&mark));
    (are_marks && (file.is_empty() || file.ends_with(".py"))).then_some((file, marks))
}

/// How a section's heading spells a node id: `Class.test[a::b]`.
pub fn heading_of(id: &str) -> String {
    let name = id.split_once("::").map_or(id, |(_, name)| name);
    let (name, parameters) = name.split_at(name.find('[').unwrap_or(name.len()));
    name.replace("::", ".") + parameters
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parameters_may_hold_anything() {
        for id in [
            "a.py::t[1 - 2]",
            "a.py::t[[1] - 2]",
            "a.py::t[(]",
            "my dir/a.py::t",
        ] {
            let line = format!("FAILED {id} - assert [1] - 2");
            assert_eq!(
                summary(&line),
                Some((TestStatus::Failed, id, "assert [1] - 2"))
            );
        }
    }

    #[test]
    fn a_result_inside_parameters_is_not_the_result() {
        assert_eq!(
            split_progress("a.py::t[1] PASSED] FAILED"),
            ("a.py::t[1] PASSED]", "FAILED")
        );
        assert_eq!(split_progress("a.py::t[1] hello"), ("a.py::t[1]", "hello"));
    }

    #[test]
    fn totals_are_told_from_prose() {
        let failed = |text| totals(text).map(|totals| totals.failed);
        assert_eq!(
            failed("2 failed, 1 rerun, 3 errors in 61.20s (0:01:01)"),
            Some(5)
        );
        assert_eq!(failed("1 passed in 0.12 seconds"), Some(0));
        assert_eq!(failed("3 errors in 2 files"), None);
        assert_eq!(failed("3 modules in 2s"), None);
    }
}
