//! Tells a test case's language from what it printed.

use std::sync::LazyLock;

use regex::RegexSet;

use super::Case;
use crate::model::Language;

/// The first that matches wins. A stack of frames is surest: its message may quote anything.
const SIGNS: &[(Language, &str)] = &[
    (
        Language::Other,
        r"(?m)^\s+at \S.*\.(java|kt|scala|groovy|[cm]?[jt]sx?|cs):(line )?[0-9]",
    ),
    (
        Language::Go,
        r"(?m)^\s*(--- FAIL: |=== RUN |\S+\.go:[0-9]+:)|^goroutine [0-9]+ \[",
    ),
    (
        Language::Python,
        r"(?m)^E   |^Traceback \(most recent call last\)|^\S+\.py:[0-9]+: ",
    ),
    (
        Language::Rust,
        r"(?m)^thread '.*panicked at |^running 1 test$|^test (failure|abort|timeout)",
    ),
    (
        Language::Swift,
        r"\.swift:[0-9]|XCT(Assert|Unwrap|Fail)|Expectation failed: |Caught error: ",
    ),
    (
        Language::Python,
        r"(?m)^failed on (setup|teardown) with|^Failed: DID NOT RAISE|\[Errno -?[0-9]",
    ),
];

pub fn detect(case: &Case) -> Language {
    let problems = case.problems.iter();
    let mut own = problems.flat_map(|problem| [&problem.body, &problem.message, &problem.kind]);
    own.find_map(|text| in_text(text))
        .or_else(|| in_names(case))
        .or_else(|| in_text(&case.stderr))
        .or_else(|| in_text(&case.stdout))
        .unwrap_or(Language::Other)
}

fn in_text(text: &str) -> Option<Language> {
    static PATTERNS: LazyLock<RegexSet> = LazyLock::new(|| {
        RegexSet::new(SIGNS.iter().map(|(_, sign)| sign)).expect("the unit tests compile these")
    });
    let first = PATTERNS.matches(text).into_iter().next()?;
    Some(SIGNS[first].0)
}

fn in_names(case: &Case) -> Option<Language> {
    match case.group.as_str() {
        "pytest" => Some(Language::Python),
        // Swift's package manager gives every report's one suite this name.
        "TestResults" => Some(Language::Swift),
        _ => None,
    }
}
