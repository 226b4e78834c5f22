//! JUnit XML, in the dialect that Jenkins and GitLab share.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::diagnostic::Diagnostic;
use super::facts;
use super::gather::gather;
use super::style::clip;
use crate::model::{Ending, Report, TestAnalysis};
use crate::text::count;
use crate::text::escape::printable;

/// The suite of what belongs to no other.
const WHOLE_RUN: &str = "(run)";

/// The whole message and the whole output are there besides.
const ROOM: usize = 60;

type Xml<'a> = Writer<&'a mut dyn Write>;

struct Suite<'a> {
    name: &'a str,
    seconds: f64,
    /// Of each test, where the runner has said.
    durations: HashMap<&'a str, f64>,
    cases: Vec<Case<'a>>,
}

struct Case<'a> {
    name: String,
    outcome: Outcome<'a>,
}

#[derive(Clone, Copy)]
enum Outcome<'a> {
    Passed,
    Ignored(Option<&'a str>),
    Failed(&'a TestAnalysis),
    Unfinished,
}

impl Outcome<'_> {
    /// The element that tells a reader how the case ended.
    fn element(self) -> Option<&'static str> {
        match self {
            Self::Passed => None,
            Self::Ignored(_) => Some("skipped"),
            // As a failure it would turn the build red against the written policy.
            Self::Failed(test) if test.allowed.is_some() => Some("skipped"),
            Self::Failed(test) if test.ending == Ending::Failed => Some("failure"),
            Self::Failed(_) | Self::Unfinished => Some("error"),
        }
    }
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let suites = suites(report);
    let started = report.run.started.strftime("%Y-%m-%dT%H:%M:%S").to_string();
    let mut xml = Writer::new_with_indent(out, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let all = suites.iter().flat_map(|suite| &suite.cases);
    let totals = tally("cargo failure-classify", report.run.duration_seconds, all);
    xml.create_element("testsuites")
        .with_attributes(borrowed(&totals))
        .write_inner_content(|xml| {
            for suite in &suites {
                xml.create_element("testsuite")
                    .with_attributes(borrowed(&tally(suite.name, suite.seconds, &suite.cases)))
                    .with_attribute(("timestamp", started.as_str()))
                    .write_inner_content(|xml| write_cases(suite, xml))?;
            }
            Ok(())
        })?;
    writeln!(xml.get_mut())
}

fn suites(report: &Report) -> Vec<Suite<'_>> {
    let mut cases = Vec::new();
    for test in super::fold::by_urgency(report) {
        let name = test.test.as_ref().unwrap_or(&test.name);
        cases.push((test.suite.as_str(), name.clone(), Outcome::Failed(test)));
    }
    let mut unnamed = report.summary.passed;
    let mut seconds: HashMap<&str, f64> = HashMap::new();
    for suite in &report.suites {
        let passed = suite.passed.iter();
        cases.extend(passed.map(|name| (suite.name.as_str(), name.clone(), Outcome::Passed)));
        unnamed = unnamed.saturating_sub(suite.passed.len() as u64);
        *seconds.entry(&suite.name).or_default() += suite.duration_seconds;
    }
    for test in &report.ignored {
        let outcome = Outcome::Ignored(test.reason.as_deref());
        cases.push((&test.suite, test.name.clone(), outcome));
    }
    if unnamed > 0 {
        let name = format!("({} passed, not named)", count(unnamed, "test"));
        cases.push((WHOLE_RUN, name, Outcome::Passed));
    }
    for suite in report.run.changed.iter().flat_map(|it| &it.left_out) {
        cases.push((
            suite,
            "(not run)".into(),
            Outcome::Ignored(Some("left out by --changed")),
        ));
    }
    if !report.run.complete {
        cases.push((WHOLE_RUN, "(incomplete)".into(), Outcome::Unfinished));
    }
    if cases.is_empty() {
        // Jenkins fails a build whose report has no case.
        cases.push((WHOLE_RUN, "(no tests ran)".into(), Outcome::Ignored(None)));
    }

    let named = |suite| match suite {
        "" => WHOLE_RUN,
        _ => suite,
    };
    let suites = gather(cases, |&(suite, ..)| named(suite))
        .into_iter()
        .map(|cases| {
            let name = named(cases[0].0);
            Suite {
                name,
                seconds: seconds.get(name).copied().unwrap_or_default(),
                durations: (report.suites.iter().filter(|it| it.name == name))
                    .flat_map(|it| &it.test_durations)
                    .map(|it| (it.name.as_str(), it.duration_seconds))
                    .collect(),
                cases: cases
                    .into_iter()
                    .map(|(_, name, outcome)| Case { name, outcome })
                    .collect(),
            }
        });
    suites.collect()
}

fn tally<'a>(
    name: &str,
    seconds: f64,
    cases: impl IntoIterator<Item = &'a Case<'a>>,
) -> [(&'static str, String); 6] {
    let elements: Vec<_> = (cases.into_iter())
        .map(|case| case.outcome.element())
        .collect();
    let number = |wanted| (elements.iter().filter(|e| **e == Some(wanted)).count()).to_string();
    [
        ("name", line(name)),
        ("tests", elements.len().to_string()),
        ("failures", number("failure")),
        ("errors", number("error")),
        ("skipped", number("skipped")),
        ("time", format!("{seconds:.3}")),
    ]
}

fn borrowed<'a>(pairs: &'a [(&'a str, String)]) -> impl Iterator<Item = (&'a str, &'a str)> {
    pairs.iter().map(|(name, value)| (*name, value.as_str()))
}

fn write_cases(suite: &Suite<'_>, xml: &mut Xml<'_>) -> io::Result<()> {
    let mut taken = HashSet::new();
    for case in &suite.cases {
        // GitLab keeps one case of a name, and a pass must not replace a failure.
        let mut name = line(&case.name);
        if taken.contains(&name) {
            name += &format!(" #{}", taken.len() + 1);
        }
        taken.insert(name.clone());
        let mut names = vec![("name", name), ("classname", line(suite.name))];
        names.extend(
            suite
                .durations
                .get(&*case.name)
                .map(|it| ("time", format!("{it:.3}"))),
        );
        let element = xml
            .create_element("testcase")
            .with_attributes(borrowed(&names));
        match case.outcome.element() {
            None => element.write_empty()?,
            Some(tag) => {
                element.write_inner_content(|xml| write_outcome(tag, case.outcome, xml))?
            }
        };
    }
    Ok(())
}

fn write_outcome(tag: &str, outcome: Outcome<'_>, xml: &mut Xml<'_>) -> io::Result<()> {
    let message = match outcome {
        Outcome::Failed(test) => return write_failure(tag, test, xml),
        Outcome::Unfinished => Some(facts::INCOMPLETE),
        Outcome::Ignored(reason) => reason,
        Outcome::Passed => None,
    };
    let message = line(message.unwrap_or("ignored"));
    xml.create_element(tag)
        .with_attribute(("message", message.as_str()))
        .write_text_content(BytesText::new(&message))?;
    Ok(())
}

fn write_failure(tag: &str, test: &TestAnalysis, xml: &mut Xml<'_>) -> io::Result<()> {
    xml.create_element("properties")
        .write_inner_content(|xml| {
            for (name, value) in properties(test) {
                xml.create_element("property")
                    .with_attributes([("name", name), ("value", line(&value).as_str())])
                    .write_empty()?;
            }
            Ok(())
        })?;

    // Jenkins leads with the attribute, GitLab shows the text, and neither needs the properties.
    let classification = facts::classification(test);
    let headline = match test.message.lines().next() {
        Some(first) => format!("{classification}: {}", clip(first)),
        None => classification.clone(),
    };
    let (message, shown) = (
        lines(&test.message),
        lines(&Diagnostic::new(test).plain(ROOM)),
    );
    let text = format!("{classification}\n\n{message}\n\n{shown}");
    let mut element = xml
        .create_element(tag)
        .with_attribute(("message", line(&headline).as_str()));
    if test.allowed.is_none() {
        element = element.with_attribute(("type", test.class.as_str()));
    }
    element.write_text_content(BytesText::new(&text))?;
    if !test.output.trim().is_empty() {
        xml.create_element("system-out")
            .write_text_content(BytesText::new(&lines(&test.output)))?;
    }
    Ok(())
}

fn properties(test: &TestAnalysis) -> Vec<(&'static str, String)> {
    let mut all = vec![("class", test.class.to_string())];
    all.extend(test.cause.map(|cause| ("cause", cause.to_string())));
    all.extend((test.allowed).map(|policy| ("allowed", format!("{policy:?}").to_lowercase())));
    all.extend(test.spec.iter().map(|link| ("spec", link.id.clone())));
    all.extend((test.changed_lines.iter()).map(|at| ("changed_line", at.to_string())));
    all
}

/// Also spells out the two characters that XML forbids beyond the controls, and breaks the tag
/// that has Jenkins and GitLab attach a file.
fn line(text: &str) -> String {
    printable(text)
        .replace('\u{fffe}', r"\u{fffe}")
        .replace('\u{ffff}', r"\u{ffff}")
        .replace("[[ATTACHMENT|", r"[\[ATTACHMENT|")
}

fn lines(text: &str) -> String {
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}
