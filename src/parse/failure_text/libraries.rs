//! The libraries that say what differed in a way of their own.

use std::sync::LazyLock;

use regex::Regex;

use super::{Comparison, FailureText, Update, printed};
use crate::parse::location::location;
use crate::text::{pattern, starts_with_any};

#[derive(Clone, Copy)]
pub enum Library {
    ExpectTest,
    Insta,
    PrettyAssertions,
    Proptest,
    /// And trycmd, which is built on it.
    Snapbox,
    Trybuild,
}

const EXPECTED_AND_ACTUAL: [&str; 2] = ["expected", "actual"];
const INSTA: &str = " Snapshot Summary ━";
const PRETTY: &str = "Diff < left / right > :\n";
const SNAPBOX: &str = "---- expected";
/// Stands in both values for the equal lines that a library has left out.
const GAP: &str = "⋮";

impl Library {
    pub fn behind(message: &str, output: &str) -> Option<Self> {
        Some(match () {
            () if message.starts_with("snapshot assertion") && output.contains(INSTA) => {
                Self::Insta
            }
            () if message.contains("expect test failed") => Self::ExpectTest,
            () if message.contains("\nminimal failing input: ") => Self::Proptest,
            () if message.contains(PRETTY) => Self::PrettyAssertions,
            () if output.contains("/trybuild-") && message.ends_with(" tests failed") => {
                Self::Trybuild
            }
            () if output.contains(SNAPBOX) && output.contains("\n++++ actual") => Self::Snapbox,
            () => return None,
        })
    }

    /// Leaves the text as it is where the library's is not as expected.
    pub fn read(self, text: &mut FailureText, output: &str) {
        match self {
            Self::ExpectTest => expect_test(text, output),
            Self::Insta => insta(text),
            Self::PrettyAssertions => pretty_assertions(text),
            Self::Proptest => proptest(text, output),
            Self::Snapbox => snapbox(text),
            Self::Trybuild => trybuild(text),
        };
    }
}

/// The two texts that a diff was made from. `-` marks a line of the first, and `+` of the second.
fn compared<'a>(
    subject: Option<&str>,
    labels: [&'static str; 2],
    rows: impl Iterator<Item = (char, &'a str)> + Clone,
) -> Comparison {
    let without = |other| {
        let own = rows.clone().filter(move |(sign, _)| *sign != other);
        Vec::from_iter(own.map(|(_, line)| line)).join("\n")
    };
    Comparison {
        subject: subject.map(str::to_owned),
        labels,
        values: [without('+'), without('-')],
        is_debug: false,
    }
}

fn signed(row: &str) -> (char, &str) {
    let mut chars = row.chars();
    (chars.next().unwrap_or(' '), chars.as_str())
}

fn field<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    text.lines()
        .find_map(|line| line.trim_start().strip_prefix(label))
}

fn insta(text: &mut FailureText) -> Option<()> {
    let (before, summary) = text.printed.rsplit_once(INSTA)?;
    let (head, table) = summary.split_once('┬')?;
    let (table, after) = table.split_once('┴')?;
    let rows = table.lines().filter_map(|line| match line.split_once('│') {
        Some((_, row)) => Some(signed(row)),
        None => line.contains('┼').then_some((' ', GAP)),
    });
    let comparison = compared(field(head, "Snapshot file: "), ["old", "new"], rows);
    text.message = match comparison.values[0].is_empty() && !head.contains("-old snapshot") {
        true => "there is no snapshot yet",
        false => "the snapshot differs",
    }
    .to_owned();
    text.comparisons.push(comparison);
    text.place = field(head, "Source: ").and_then(location);
    text.update = Some(Update::Command("cargo insta review"));
    let advice = ["─", "To update snapshots", "Stopped on the first failure"];
    let after = after.lines().filter(|it| !starts_with_any(it, &advice));
    text.printed = before.trim_end_matches('━').to_owned() + &Vec::from_iter(after).join("\n");
    Some(())
}

fn expect_test(text: &mut FailureText, output: &str) -> Option<()> {
    let (before, report) = output.rsplit_once("error: expect test failed")?;
    let (_, values) = report.split_once("\nExpect:\n----\n")?;
    let (expected, rest) = values.split_once("\n----\n\nActual:\n----\n")?;
    let (actual, _) = rest.rsplit_once("\n----\n\nDiff:\n")?;
    text.comparisons.push(Comparison {
        subject: None,
        labels: EXPECTED_AND_ACTUAL,
        values: [expected, actual].map(str::to_owned),
        is_debug: false,
    });
    text.message = "expect test failed".to_owned();
    text.printed = before.to_owned();
    text.place = field(report, "--> ").and_then(location);
    text.update = Some(Update::Variable("UPDATE_EXPECT=1"));
    Some(())
}

fn pretty_assertions(text: &mut FailureText) -> Option<()> {
    let (before, diff) = text.message.split_once(PRETTY)?;
    let rows = diff.lines().map(|row| match signed(row) {
        ('<', line) => ('-', line),
        ('>', line) => ('+', line),
        (_, line) => (' ', line),
    });
    text.comparisons
        .push(compared(None, ["left", "right"], rows));
    text.message = before.trim_end().to_owned();
    Some(())
}

/// It panics for each input that it tries, and once more to sum up.
fn proptest(text: &mut FailureText, output: &str) -> Option<()> {
    static PLACE: LazyLock<Regex> = LazyLock::new(|| pattern(r" at (\S+\.rs:\d+)$"));
    let (reason, input) = text.message.split_once(".\nminimal failing input: ")?;
    let input = input.split("\n\tsuccesses: ").next()?;
    let reason = reason.trim_start_matches("Test failed: ");
    let last_try = output
        .rsplit(" panicked at ")
        .nth(1)
        .filter(|_| output.matches(" panicked at ").count() > 1);
    text.place = match PLACE.captures(reason) {
        Some(found) => location(&found[1]),
        None => last_try.and_then(|it| location(it.lines().next()?)),
    }
    .filter(|place| !place.is_foreign());
    // Each try's panic is as long as the last one's, and the next try's output follows at once.
    let tries = output
        .rsplit_once(" panicked at ")
        .and_then(|it| it.0.rsplit_once('\n'));
    let printed = printed::without_panics(tries.unwrap_or_default().0, reason.lines().count());
    text.message = format!(
        "{}\nminimal failing input: {input}",
        PLACE.replace(reason, "")
    );
    let saved = field(output, "proptest: Saving this and future failures in ");
    text.message
        .extend(saved.map(|file| format!("\nit is saved in {file}; commit that file")));
    let own = printed
        .lines()
        .filter(|it| !starts_with_any(it, &["proptest: ", "cc "]));
    text.printed = Vec::from_iter(own).join("\n");
    text.frames.clear();
    Some(())
}

/// Snapbox has the diff in its message, and trycmd prints one for each case.
fn snapbox(text: &mut FailureText) -> Option<()> {
    static ROW: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^[ \d]{4,} [ \d]{4,} ([-+|])(?: (.*))?$"));
    let mut case = None;
    for part in [&mut text.message, &mut text.printed] {
        let (mut kept, mut lines) = (Vec::new(), part.lines().peekable());
        while let Some(line) = lines.next() {
            if let Some(name) = line.strip_prefix(SNAPBOX) {
                lines.next_if(|it| it.starts_with("++++ actual"));
                let row = |line| match ROW.captures(line) {
                    Some(row) => Some((signed(&row[1]).0, row.get(2).map_or("", |it| it.as_str()))),
                    None => (str::trim(line) == GAP).then_some((' ', GAP)),
                };
                let rows = Vec::from_iter(std::iter::from_fn(|| {
                    row(lines.next_if(|it| row(it).is_some())?)
                }));
                let name = name.trim_start_matches([':', ' ']);
                let subject = case
                    .as_ref()
                    .map_or(name.to_owned(), |case| format!("{name} of {case}"));
                let subject = Some(subject.as_str()).filter(|it| !it.is_empty());
                text.comparisons
                    .push(compared(subject, EXPECTED_AND_ACTUAL, rows.into_iter()));
            } else if let Some((name, _)) = line
                .strip_prefix("Testing ")
                .and_then(|it| it.split_once(" ... "))
            {
                case = Some(name.to_owned());
                text.place = text.place.take().or_else(|| location(name));
                text.update = Some(Update::Variable("TRYCMD=overwrite"));
                // A case can fail by its exit code alone.
                kept.extend(
                    lines
                        .peek()
                        .filter(|it| **it != "Exit: success")
                        .map(|_| line),
                );
            } else if line.starts_with("Update with SNAPSHOTS=") {
                text.update = Some(Update::Variable("SNAPSHOTS=overwrite"));
            } else if !matches!(line, "" | "Exit: success" | "stderr:" | "stdout:")
                && !line.contains("`TRYCMD=")
            {
                kept.push(line);
            }
        }
        *part = kept.join("\n");
    }
    if text.message.is_empty() {
        text.message = "expected and actual differ".to_owned();
    }
    Some(())
}

fn trybuild(text: &mut FailureText) -> Option<()> {
    static MISMATCH: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?ms)^test (\S+)[^\n]* \.\.\. mismatch\s+EXPECTED:\n┈+\n(.*?)\n?┈+\s+ACTUAL OUTPUT:\n┈+\n(.*?)\n?┈+\n(?:note: If .*?=overwrite)?",
        )
    });
    for found in MISMATCH.captures_iter(&text.printed) {
        text.comparisons.push(Comparison {
            subject: Some(found[1].to_owned()),
            labels: EXPECTED_AND_ACTUAL,
            values: [found[2].to_owned(), found[3].to_owned()],
            is_debug: false,
        });
        text.update = Some(Update::Variable("TRYBUILD=overwrite"));
    }
    let rest = MISMATCH.replace_all(&text.printed, "");
    let rest = rest
        .lines()
        .filter(|it| !it.is_empty() && !it.starts_with('┈'));
    text.printed = Vec::from_iter(rest).join("\n");
    Some(())
}
