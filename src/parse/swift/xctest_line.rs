//! One line of XCTest, as macOS, Linux and a parallel `xcodebuild` print it.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line<'a> {
    Suite { failed: bool },
    Case(Name<'a>, XcTestEvent),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum XcTestEvent {
    Started,
    Passed,
    Skipped,
    Failed,
    TimedOut,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name<'a> {
    /// Printed only on macOS.
    pub module: &'a str,
    /// Empty for a test of Swift Testing that `xcodebuild` reports.
    pub class: &'a str,
    pub method: &'a str,
    /// The simulator or machine, in a parallel run.
    pub device: &'a str,
}

impl<'a> Name<'a> {
    /// From `-[Module.Class method]`, `Class.method` or `Class.method()`.
    pub fn parse(text: &'a str) -> Self {
        let bracketed = text.strip_prefix("-[").and_then(|t| t.strip_suffix(']'));
        let (class, method) = match bracketed {
            Some(inner) => inner.split_once(' '),
            None => text.split_once('.'),
        }
        .unwrap_or(("", text));
        let (module, class) = class.split_once('.').unwrap_or(("", class));
        let method = method.strip_suffix("()").unwrap_or(method);
        Self {
            module,
            class,
            method,
            device: "",
        }
    }

    pub fn test(&self) -> String {
        match self.class {
            "" => self.method.to_owned(),
            class => format!("{class}.{}", self.method),
        }
    }
}

pub fn parse(line: &str) -> Option<Line<'_>> {
    let rest = match line.strip_prefix("Test ") {
        Some(rest) => rest,
        // A test's last words may have had no line end.
        None if line.ends_with("seconds)") || line.ends_with("seconds).") => {
            &line[line.rfind("Test Case '")? + "Test ".len()..]
        }
        None => return None,
    };
    let (noun, rest) = rest.split_once(" '")?;
    let (name, event, rest) = rest.match_indices("' ").find_map(|(at, _)| {
        let after = &rest[at + 2..];
        Some((&rest[..at], event(after)?, after))
    })?;
    match noun {
        "Suite" | "suite" => Some(Line::Suite {
            failed: event == XcTestEvent::Failed,
        }),
        "Case" | "case" => {
            let device = device(rest).unwrap_or_default();
            Some(Line::Case(
                Name {
                    device,
                    ..Name::parse(name)
                },
                event,
            ))
        }
        _ => None,
    }
}

fn event(text: &str) -> Option<XcTestEvent> {
    const EVENTS: [(&str, XcTestEvent); 5] = [
        ("started", XcTestEvent::Started),
        ("passed ", XcTestEvent::Passed),
        ("skipped ", XcTestEvent::Skipped),
        ("failed ", XcTestEvent::Failed),
        ("exceeded execution time", XcTestEvent::TimedOut),
    ];
    let found = EVENTS.iter().find(|(word, _)| text.starts_with(word));
    found.map(|&(_, event)| event)
}

/// From `failed on 'Clone 2 of iPad - App (812)'`. A retry may get another clone and process.
fn device(text: &str) -> Option<&str> {
    let (_, place) = text.split_once(" on '")?;
    let clone = place
        .strip_prefix("Clone ")
        .and_then(|p| p.split_once(" of "));
    let place = clone.map_or(place, |(_, place)| place);
    Some(place.split_once(" - ")?.0)
}

/// The test in `file:line: error: NAME : text`.
pub fn issue(line: &str) -> Option<Name<'_>> {
    let (place, rest) = line.split_once(": error: ")?;
    let (name, _) = rest.split_once(" : ")?;
    let is_name = name.starts_with("-[") || name.contains('.') && !name.contains(' ');
    (is_name && place.ends_with(|c: char| c.is_ascii_digit())).then(|| Name::parse(name))
}
