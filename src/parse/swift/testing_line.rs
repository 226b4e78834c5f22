//! One line of Swift Testing. The words decide, since the mark differs by system and by release.

use super::count_of;

/// Room for a mark, even a garbled one, and the dots of a test's tags.
const LONGEST_MARK: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line<'a> {
    RunStarted,
    RunEnded {
        failed: bool,
        issues: u64,
    },
    /// The name is as printed, with its `()` or its quotes.
    Test(&'a str, TestingEvent<'a>),
    Suite(&'a str, TestingEvent<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestingEvent<'a> {
    Started,
    Passed,
    Skipped {
        reason: Option<&'a str>,
    },
    Issue {
        file: &'a str,
    },
    Failed {
        issues: u64,
    },
    /// A known issue, a warning or a repetition.
    Remark,
}

pub fn parse(line: &str) -> Option<Line<'_>> {
    let mut start = line.bytes().take(LONGEST_MARK);
    let words = &line[start.position(|byte| byte.is_ascii_alphanumeric())?..];
    if let Some(rest) = words.strip_prefix("Suite ") {
        let (name, event) = named(rest, " ")?;
        return Some(Line::Suite(name, event));
    }
    let rest = words.strip_prefix("Test ")?;
    if rest == "run started." {
        return Some(Line::RunStarted);
    }
    if let Some(run) = rest.strip_prefix("run with ") {
        let failed = run.contains(" failed after ");
        let issues = if failed { real_issues(run) } else { 0 };
        return (failed || run.contains(" passed after "))
            .then_some(Line::RunEnded { failed, issues });
    }
    if let Some(rest) = rest.strip_prefix("«unknown» ") {
        return Some(Line::Suite("", event(rest)?));
    }
    let (name, event) = named(rest, ") ")?;
    Some(Line::Test(name, event))
}

/// A name without its quotes, or without an empty `()`.
pub fn plain(name: &str) -> &str {
    let unquoted = name
        .strip_prefix('"')
        .and_then(|name| name.strip_suffix('"'));
    unquoted.or(name.strip_suffix("()")).unwrap_or(name)
}

/// Splits a name, which is in quotes or else ends at `end`, from what happened.
fn named<'a>(text: &'a str, end: &str) -> Option<(&'a str, TestingEvent<'a>)> {
    if text.starts_with('"') {
        // A display name may hold quotes of its own.
        let mut ends = text.match_indices("\" ").take(16);
        return ends.find_map(|(at, _)| Some((&text[..=at], event(&text[at + 2..])?)));
    }
    let space = match text.strip_prefix('`') {
        Some(_) => text.find(end)? + end.len() - 1,
        None => text.bytes().position(|byte| byte == b' ')?,
    };
    let (name, rest) = text.split_at(space + 1);
    Some((name.ends_with(end).then(|| &name[..space])?, event(rest)?))
}

fn event(mut text: &str) -> Option<TestingEvent<'_>> {
    if text.starts_with("(aka '") {
        text = text.split_once("') ")?.1;
    }
    if text.starts_with("with ") {
        text = text.split_once(" test case")?.1.split_once(' ')?.1;
    }
    if text == "started." {
        Some(TestingEvent::Started)
    } else if text.starts_with("passed after ") {
        Some(TestingEvent::Passed)
    } else if text.starts_with("failed after ") {
        let issues = real_issues(text);
        Some(TestingEvent::Failed { issues })
    } else if let Some(rest) = text.strip_prefix("recorded an issue") {
        let place = rest.split_once(".swift:").map(|(place, _)| place);
        let file = place.and_then(|place| place.rsplit([' ', '/']).next());
        let file = file.unwrap_or_default();
        Some(TestingEvent::Issue { file })
    } else if text.starts_with("skipped") || text.starts_with("was cancelled") {
        let reason = text.split_once(": ").map(|(_, reason)| plain(reason));
        Some(TestingEvent::Skipped { reason })
    } else {
        (text.starts_with("recorded a ") || text.starts_with("started ("))
            .then_some(TestingEvent::Remark)
    }
}

/// From `with 4 issues (including 1 warning and 2 known issues)`.
fn real_issues(text: &str) -> u64 {
    let count = |noun| count_of(noun, text).unwrap_or(0);
    let harmless = count(" known issue").saturating_add(count(" warning"));
    count(" issue").saturating_sub(harmless)
}
