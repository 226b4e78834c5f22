//! The single lines of libtest's text formats.

use crate::model::DoctestName;
use crate::parse::summary::Summary;
use crate::text::Landmark;

/// How one test ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestStatus<'a> {
    Passed,
    Failed,
    Ignored(Option<&'a str>),
}

/// Reads `test result: ok. 1 passed; 0 failed; ...`.
pub fn summary(line: &str) -> Option<Summary> {
    let (_, counts) = line.strip_prefix("test result: ")?.split_once(". ")?;
    let count = |label| {
        let mut parts = counts.split(';');
        parts.find_map(|part| part.trim().strip_suffix(label)?.parse().ok())
    };
    Some(Summary {
        passed: count(" passed")?,
        failed: count(" failed")?,
        ignored: count(" ignored").unwrap_or(0),
        measured: count(" measured").unwrap_or(0),
        filtered_out: count(" filtered out").unwrap_or(0),
    })
}

/// Reads `running 3 tests`.
pub fn announcement(line: &str) -> Option<u64> {
    let (count, rest) = line.strip_prefix("running ")?.split_once(' ')?;
    let is_libtest = matches!(rest.trim_end(), "test" | "tests")
        || rest.starts_with("tests (shuffle")
        || rest.starts_with("test (shuffle");
    count.parse().ok().filter(|_| is_libtest)
}

/// Whether it is `test LABEL ... ok`, as nearly every line of a long log is.
#[inline]
pub fn is_plain_pass(line: &str) -> bool {
    // A build for size would call a function to compare strings.
    matches!(
        line.as_bytes(),
        [b't', b'e', b's', b't', b' ', rest @ ..]
            if matches!(rest, [.., b' ', b'.', b'.', b'.', b' ', b'o', b'k'])
    )
}

/// Splits `test LABEL ... REST`, even behind half a line of other output.
pub fn test_line(line: &str) -> Option<(&str, &str)> {
    if is_plain_pass(line) {
        return Some((&line["test ".len()..line.len() - " ... ok".len()], "ok"));
    }
    let (_, rest) = line.split_once("test ")?;
    rest.split_once(" ... ")
        .or_else(|| Some((rest.strip_suffix(" ...")?, "")))
}

/// Reads what follows the dots.
pub fn verdict(text: &str) -> Option<TestStatus<'_>> {
    if text == "ok" {
        return Some(TestStatus::Passed);
    }
    if let Some(reason) = text.strip_prefix("ignored, ") {
        return Some(TestStatus::Ignored(Some(reason)));
    }
    // A time or a remark may follow: `ok <0.1s>`, `FAILED (time limit exceeded)`.
    let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
    let alone = rest.trim().is_empty() || rest.starts_with(['<', '(']);
    match word {
        "ok" if alone => Some(TestStatus::Passed),
        "bench:" => Some(TestStatus::Passed),
        "FAILED" | "FAIL" if alone => Some(TestStatus::Failed),
        "ignored" if alone => Some(TestStatus::Ignored(None)),
        _ => None,
    }
}

/// Splits a result line's label into the test's name and the marker that its suffix stands for.
pub fn name_and_marker(label: &str) -> (&str, Option<&'static str>) {
    let label = label.trim();
    let suffixes = [
        (" - should panic", Some("#[should_panic]")),
        (" - compile fail", Some("compile_fail")),
        (" - compile", None),
    ];
    let mut suffixes = suffixes.into_iter();
    let split = suffixes.find_map(|(suffix, marker)| Some((label.strip_suffix(suffix)?, marker)));
    split.unwrap_or((label, None))
}

/// libtest-mimic puts `[kind]` before a name in its result lines, and nowhere else.
pub fn without_kind(name: &str) -> &str {
    let rest = name
        .strip_prefix('[')
        .and_then(|rest| rest.split_once("] "));
    rest.map_or(name, |(_, name)| name.trim_start())
}

/// Reads `---- NAME stdout ----`, or libtest-mimic's `---- NAME ----`.
pub fn block_header(line: &str) -> Option<&str> {
    let name = line
        .strip_prefix("---- ")?
        .trim_end()
        .strip_suffix(" ----")?;
    Some(name.strip_suffix(" stdout").unwrap_or(name))
}

/// The marks of a terse line such as `..i.F 88/120`.
pub fn terse_marks(line: &str) -> Option<&str> {
    let rest = line.trim_start_matches(['.', 'i', 'F']);
    let is_progress = |text: &str| {
        let numbers = text.trim().split_once('/');
        numbers.is_some_and(|(done, all)| done.parse::<u64>().is_ok() && all.parse::<u64>().is_ok())
    };
    let marks = &line[..line.len() - rest.len()];
    (!marks.is_empty() && rest.is_empty() || rest.starts_with(' ') && is_progress(rest))
        .then_some(marks)
}

/// Whether it could be a Rust path.
pub fn is_path(name: &str) -> bool {
    let in_path = |c: char| c.is_alphanumeric() || matches!(c, '_' | '#');
    let is_word =
        |word: &str| word.starts_with(|c: char| !c.is_numeric()) && word.chars().all(in_path);
    name.split("::").all(is_word)
}

/// Whether it is a path, and no mere word.
pub fn is_test_name(name: &str) -> bool {
    name.contains(['_', ':']) && is_path(name)
}

/// Whether it is a name in the closing list, where nothing else shows that.
pub fn is_listed(name: &str) -> bool {
    is_test_name(name)
        || name.starts_with(char::is_lowercase) && is_path(name)
        || DoctestName::parse(name).is_some()
}

/// Whether the line is enough to show that a log starts in the middle of a suite.
pub fn is_libtests(line: &str) -> bool {
    // Some harnesses pad their names, and put types in them.
    let is_name = |label: &str| is_test_name(label) || label.contains("::") && !label.contains(' ');
    let is_test_line = |(label, rest)| verdict(rest).is_some() || is_name(str::trim_end(label));
    let is_header = |name: &str| name.strip_suffix(" output").is_some_and(is_test_name);
    line.starts_with("test ")
        && (test_line(line).is_some_and(is_test_line) || summary(line).is_some())
        || line.starts_with("---- ")
            && (line.trim_end().ends_with(" stdout ----")
                || block_header(line).is_some_and(is_header))
        || line.ends_with(" --- FAILED")
        || matches!(line, "failures:" | "successes:")
}

/// Finds a line of libtest's, or a panic, behind whatever was put in front of it.
pub fn landmark(line: &str) -> Option<Landmark> {
    let starts = ["thread '", "---- ", "test ", "running ", "failures:"].into_iter();
    // A margin may hold one of these words too.
    let places = starts.flat_map(|start| line.match_indices(start).take(2));
    let marks = places.filter_map(|(start, word)| {
        let text = &line[start..];
        let is_panic = word == "thread '" && panicking_thread(text).is_some();
        // After a quotation mark it is data, such as a string in JSON.
        let stands_alone = is_panic && !line[..start].contains('"');
        let is_own = match test_line(text) {
            Some((label, _)) => is_listed(name_and_marker(label).0) && is_libtests(text),
            None => is_libtests(text) || announcement(text).is_some(),
        };
        (is_panic || is_own).then_some(Landmark {
            start,
            stands_alone,
            ends_suite: text.starts_with("test result: "),
        })
    });
    marks.min_by_key(|mark| mark.start)
}

/// Whether the text has a panic on the main thread, with or without that thread's number.
pub fn has_panic_in_main(text: &str) -> bool {
    text.lines()
        .any(|line| panicking_thread(line) == Some("main") && line.contains(" panicked at "))
}

pub fn panicking_thread(line: &str) -> Option<&str> {
    let (name, rest) = line.split_once("thread '")?.1.split_once("' ")?;
    (rest.contains("panicked at") || rest.ends_with("has overflowed its stack")).then_some(name)
}
