//! Failures as a coding agent is told of them: short, plain, and each with its culprit.

use super::diagnostic::Diagnostic;
use super::facts;
use super::fold::families;
use super::screen::Lines;
use super::style::clip;
use crate::model::{Report, TestAnalysis};
use crate::text::shorten;

const OPENING: &str = "These tests fail or were weakened, and nothing shows that to be older than your change. Fix the code, and do not loosen, skip or delete a test to \
    make it pass. If the change is intended, or you are stuck, stop and say so.\n";
/// With the opening and the last line, it stays under 4,000 characters.
const FOR_FAILURES: usize = 3_200;
const LONGEST_ERROR: usize = 900;
const LONGEST_CAUSE: usize = 1_700;
const LONGEST_LINE: usize = 200;
const LONGEST_LIST: usize = 400;
const ROOM: usize = 8;

/// Of the failures that nothing excuses. `None` if there are none.
pub fn reason(reports: &[Report]) -> Option<String> {
    let (mut text, mut others) = (String::new(), Vec::new());
    for family in reports.iter().flat_map(families) {
        let mut tests = family
            .tests()
            .filter(|test| test.allowed.is_none())
            .peekable();
        let block = tests.peek().map(|it| block(it)).unwrap_or_default();
        if text.chars().count() + block.chars().count() <= FOR_FAILURES {
            text += &block;
            tests.next();
        }
        others.extend(tests);
    }
    if !others.is_empty() {
        text += &format!("\nAlso: {}\n", names(&others));
    }
    (!text.is_empty()).then(|| format!("{OPENING}{text}"))
}

pub fn names(tests: &[&TestAnalysis]) -> String {
    shorten(
        &Vec::from_iter(tests.iter().map(|it| clip(&it.name))).join(", "),
        LONGEST_LIST,
    )
}

/// The error and the cause are cut apart, so that a long error cannot push out the culprit.
fn block(test: &TestAnalysis) -> String {
    let failure = Diagnostic::new(test);
    let (mut error, mut cause) = (Lines::new(None, ROOM), Lines::new(None, ROOM));
    failure.write_error(&mut error);
    failure.write_printed(&mut error);
    cause.gutter = error.gutter;
    facts::write_cause(test, false, &mut cause);
    test.rerun.iter().for_each(|it| cause.command("rerun", it));
    let plain = |lines: Lines, most| {
        let text = anstream::adapter::strip_str(&lines.text).to_string();
        shorten(
            &Vec::from_iter(text.lines().map(|it| shorten(it, LONGEST_LINE))).join("\n"),
            most,
        )
    };
    format!(
        "\n{}\n{}\n",
        plain(error, LONGEST_ERROR),
        plain(cause, LONGEST_CAUSE)
    )
}
