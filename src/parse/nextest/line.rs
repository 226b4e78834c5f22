//! The single lines of nextest's output for people. Each function takes a trimmed line.

use crate::model::Ending;
use crate::text::{Landmark, starts_with_any};

/// The longest label is `TRY 10 SLOW+TMPASS`, or thereabouts.
const LONGEST_LABEL: usize = 24;
/// The columns in which a status line's bracket and an indented header stand.
const BRACKET_COLUMN: usize = 13;
const HEADER_COLUMN: usize = 2;
/// How many words of an unknown prefix are tried.
const MAX_PREFIX_WORDS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatusKind {
    Passed,
    /// It passed on a retry.
    Recovered,
    /// It passed on a retry, and the profile counts that as a failure.
    FlakyFailure,
    Failed(Ending),
    Skipped,
    /// Its output follows as it is printed, and then its result.
    Started,
    /// It is slow, or waits for a retry.
    Pending,
}

/// Such as `TRY 2 FAIL [   0.018s] (2/2) kiln::api fires`.
#[derive(Debug, PartialEq, Eq)]
pub struct Status<'a> {
    /// The word or words before the time, without the attempt.
    pub label: &'a str,
    /// Where the time's bracket opens, which nextest keeps in one column.
    pub bracket: usize,
    pub verdict: StatusKind,
    pub binary: &'a str,
    /// A set-up script has none.
    pub test: Option<&'a str>,
}

pub fn status(line: &str) -> Option<Status<'_>> {
    let is_label =
        |byte: &u8| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b' ' | b'/' | b'+' | b'-');
    let bracket = line
        .bytes()
        .take(LONGEST_LABEL)
        .take_while(is_label)
        .count();
    let (label, rest) = line.split_at(bracket);
    let (label, time, rest) = match rest.strip_prefix('[') {
        Some(rest) => {
            let (time, rest) = rest.split_once(']')?;
            (label.strip_suffix(' ')?, time.trim(), rest)
        }
        // Old versions leave the place of the time blank.
        None => ("START", "", line.strip_prefix("START      ")?),
    };
    let is_time = |byte: u8| byte.is_ascii_digit() || b" >.:hms".contains(&byte);
    if !time.bytes().all(is_time) || !time.is_empty() && !time.contains(['s', ':']) {
        return None;
    }
    let attempt = label.strip_prefix("TRY ").and_then(|it| it.split_once(' '));
    let label = attempt.map_or(label, |(_, label)| label).trim();
    let (is_stress, rest) = without_counter(rest, '[', ']');
    let (_, rest) = without_counter(rest, '(', ')');
    let (binary, test) = rest.split_once(' ')?;
    let verdict = match verdict(label, attempt.is_some())? {
        _ if time.starts_with('>') => StatusKind::Pending,
        // One good iteration does not make up for another.
        StatusKind::Recovered if is_stress => StatusKind::Passed,
        verdict => verdict,
    };
    let is_script = label.starts_with("SETUP");
    Some(Status {
        label,
        bracket,
        verdict,
        binary: binary.trim_end_matches(':'),
        test: (!is_script).then(|| test.trim_start()),
    })
}

fn without_counter(text: &str, open: char, close: char) -> (bool, &str) {
    let text = text.trim_start();
    match text.strip_prefix(open).and_then(|it| it.split_once(close)) {
        Some((_, rest)) => (true, rest.trim_start()),
        None => (false, text),
    }
}

fn verdict(label: &str, is_retry: bool) -> Option<StatusKind> {
    let (word, rest) = label.split_once(' ').unwrap_or((label, ""));
    Some(match word {
        "PASS" | "LEAK" | "SLOW" | "TIMEOUT-PASS" | "TMPASS" | "SLOW+TMPASS" => match is_retry {
            true => StatusKind::Recovered,
            false => StatusKind::Passed,
        },
        "FLAKY" => StatusKind::Recovered,
        "FLKY-FL" => StatusKind::FlakyFailure,
        "SKIP" => StatusKind::Skipped,
        "START" => StatusKind::Started,
        "RETRY" | "DELAY" | "TERMINATING" | "TRMNTG" => StatusKind::Pending,
        "SETUP" => match verdict(rest.split(' ').next()?, false) {
            Some(failed @ StatusKind::Failed(_)) => failed,
            _ => StatusKind::Pending,
        },
        "FAIL" | "FL+LK" | "LEAK-FAIL" | "LKFAIL" => StatusKind::Failed(Ending::Failed),
        "XFAIL" => StatusKind::Failed(Ending::Exited),
        "TIMEOUT" | "TMT" => StatusKind::Failed(Ending::TimedOut),
        // The first versions marked a failed attempt as `1/3 RETRY`.
        _ if rest == "RETRY" => StatusKind::Failed(Ending::Failed),
        // After an attempt's number, a signal goes by its short name.
        _ if is_retry || word == "ABORT" || word.starts_with("SIG") => {
            StatusKind::Failed(Ending::Crashed)
        }
        _ => return None,
    })
}

/// The line above a test's captured output.
#[derive(Debug, PartialEq, Eq)]
pub enum Header<'a> {
    /// `stdout ───`
    Indented,
    /// `── stdout ──`
    Flush,
    /// `--- STDOUT: BINARY TEST ---`, from old versions.
    Named(&'a str, &'a str),
}

pub fn header(line: &str) -> Option<Header<'_>> {
    let is_stream = |word| matches!(word, "stdout" | "stderr" | "output" | "execfail");
    if !line.starts_with(['-', '─']) {
        let word = line.strip_suffix(" ───").or(line.strip_suffix(" ---"))?;
        return is_stream(word).then_some(Header::Indented);
    }
    let (rule, rest) = line.split_once(' ')?;
    let rest = rest.strip_suffix(rule).unwrap_or(rest).trim_end();
    if matches!(rule, "──" | "--") && is_stream(rest) {
        return Some(Header::Flush);
    }
    let (stream, name) = rest.split_once(": ")?;
    let stream = match stream.strip_prefix("TRY ") {
        Some(rest) => rest.split_once(' ')?.1,
        None => stream,
    };
    let (binary, test) = name.trim_start().split_once(' ')?;
    matches!(stream, "STDOUT" | "STDERR" | "OUTPUT" | "EXECFAIL")
        .then(|| Header::Named(binary, test.trim_start()))
}

/// Whether it is `Starting 4 tests across 2 binaries`.
pub fn is_start(line: &str) -> bool {
    let rest = line.strip_prefix("Starting ");
    rest.is_some_and(|rest| rest.contains(" across ") && rest.contains(" binar"))
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
    /// A stress run counts iterations instead.
    pub counts_tests: bool,
    /// Whether it says `2/5 tests run`, as it does when the run was cancelled.
    pub is_partial: bool,
}

/// Reads `Summary [ 1.0s] 3 tests run: 1 passed (1 slow), 1 failed, 1 timed out, 0 skipped`.
pub fn summary(line: &str) -> Option<Summary> {
    let (_, rest) = line.strip_prefix("Summary [")?.split_once("] ")?;
    let (what, counts) = rest.split_once(": ")?;
    let mut summary = Summary {
        counts_tests: what.ends_with(" run"),
        is_partial: what.contains('/'),
        ..Summary::default()
    };
    let outside_brackets = counts.split(['(', ')']).step_by(2);
    for part in outside_brackets.flat_map(|text| text.split(',')) {
        let (count, label) = part.trim().split_once(' ').unwrap_or_default();
        let total = match label {
            "passed" => &mut summary.passed,
            "skipped" => &mut summary.skipped,
            "failed" | "exec failed" | "timed out" => &mut summary.failed,
            _ => continue,
        };
        *total = total.saturating_add(count.parse().ok()?);
    }
    (summary.counts_tests || what.contains("stress run")).then_some(summary)
}

/// Whether nextest says it between tests, where it adds nothing to the results.
pub fn is_remark(line: &str) -> bool {
    let starts = [
        "Canceling due to ",
        "Cancelling due to ",
        "Nextest run ID ",
        "Stress test ",
    ];
    matches!(line, "────────────" | "------------") || starts_with_any(line, &starts)
}

/// Whether another runner starts here. Output that is not indented has no other end.
pub fn starts_another_runner(line: &str) -> bool {
    let starts = [
        "Doc-tests ",
        "Running unittests ",
        "Running tests/",
        "Running tests\\",
        "=== RUN ",
        "Test Suite '",
    ];
    starts_with_any(line, &starts)
        || line.starts_with('=') && line.contains(" test session starts ")
}

/// Reads the line under an `ABORT` on Windows: `- with code 0xc0000005: WORDS`.
pub fn abort_code(line: &str) -> Option<&str> {
    let old = || Some(line.strip_prefix("Message [")?.split_once("] ")?.1);
    let words = line.strip_prefix("- with ").or_else(old)?;
    words.starts_with("code 0x").then_some(words)
}

/// Whether it says that a test binary could not list its tests. Early versions number their errors.
pub fn is_failed_listing(line: &str) -> bool {
    matches!(
        line,
        "error: creating test list failed" | "0: error building test list"
    )
}

/// Finds a status line or a header behind whatever was put in front of it. The line is whole.
pub fn landmark(line: &str) -> Option<Landmark> {
    let words = line.split(' ').scan(0, |next, word| {
        Some((std::mem::replace(next, *next + word.len() + 1), word))
    });
    let mut words = words.filter(|it| !it.1.is_empty()).take(MAX_PREFIX_WORDS);
    let (at, padding) = words.find_map(|(at, _)| {
        let text = &line[at..];
        let padding = match (status(text), header(text)) {
            (Some(status), _) => BRACKET_COLUMN.saturating_sub(status.bracket),
            (_, Some(Header::Indented)) if !text.is_ascii() => HEADER_COLUMN,
            (_, Some(Header::Named(..))) => 0,
            _ => summary(text).map(|_| BRACKET_COLUMN - "Summary ".len())?,
        };
        Some((at, padding))
    })?;
    let marks = line[..at].trim_end_matches(' ').len();
    Some(Landmark {
        start: at
            .saturating_sub(padding)
            .max(marks + usize::from(marks > 0)),
        stands_alone: false,
        ends_suite: false,
    })
}
