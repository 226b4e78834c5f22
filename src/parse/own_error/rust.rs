//! Chooses, among a Rust test's panics and errors, the one that ended it.

use super::event::{ErrorCandidate, Origin, events, is_trailer};
use super::last_words::last_words;
use super::start_up::refusal_to_start;
use super::trust::judge;
use crate::model::{DoctestName, Ending, ErrorKind, Failure, Language, OwnError};
use crate::parse::location::location;
use crate::text::{contains_any, starts_with_any};

/// How much of an output with no recognisable error stands in for a message.
const PLAIN_LINES: usize = 40;

/// Errors that only say that another thread or task died first.
const AFTERMATH: &[&str] = &[
    ": Any",
    "Box<Any>",
    "Box<dyn Any>",
    "JoinError::Panic",
    "a scoped thread panicked",
    "panicked with message",
    "RecvError",
    "SendError",
    "Disconnected",
];

/// The same for a thread that served a socket. These have many other causes.
const LOST_PEER: &[&str] = &[
    "Connection refused",
    "ConnectionRefused",
    "Connection reset",
    "ConnectionReset",
    "Broken pipe",
];

const LAST_WORDS: [&str; 6] = [
    "memory allocation of ",
    "fatal runtime error: ",
    "thread caused non-unwinding panic",
    "thread panicked while ",
    "' has overflowed its stack",
    ") has overflowed its stack",
];

/// The rules by which the error is chosen.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Rules {
    Current,
    /// Those of 0.2 and before, whose choice is in the signatures that people have recorded.
    Former,
}

/// Whether the runtime prints this line just before it aborts.
pub fn is_last_words(line: &str) -> bool {
    contains_any(line, &LAST_WORDS)
}

/// The error in what a test printed. Output with no error in it is shown, but is no evidence: the
/// test may have logged it and gone on.
pub fn error_in(test: Option<&str>, output: &str) -> OwnError {
    error_by(Rules::Current, test, output)
}

/// The same for a process that died. With no error to be found, its last words stand in.
pub fn dying_error_in(test: Option<&str>, output: &str) -> OwnError {
    let error = error_in(test, output);
    let is_chatter = error.kind == ErrorKind::Raised && error.trusted.is_empty();
    if !is_chatter || !events(test, output).is_empty() {
        return error;
    }
    match last_words(output) {
        Some(message) => OwnError { message, ..error },
        None => OwnError::default(),
    }
}

/// The error that 0.2 gave this failure, if that was another.
pub fn former_error(failure: &Failure) -> Option<OwnError> {
    if failure.language != Some(Language::Rust) {
        return None;
    }
    let (test, output) = (failure.test.as_deref(), failure.output.as_str());
    let current = match failure.ending {
        // With one panic there was no choice to make, and to read it twice more takes a while.
        Ending::Failed if output.matches("panicked at").count() == 1 && !failure.is_doctest() => {
            return None;
        }
        Ending::Failed => error_in(test, output),
        Ending::Crashed | Ending::Exited => dying_error_in(test, output),
        _ => return None,
    };
    let mut former = error_by(Rules::Former, test, output);
    if current.message.is_empty() || former.message == current.message {
        return None;
    }
    // A runner adds how the process ended, and a place if the error has none that is of use.
    former.message += failure.error.message.strip_prefix(&current.message)?;
    if former.location.is_none() || failure.error.location != current.location {
        former.location.clone_from(&failure.error.location);
    }
    Some(former)
}

fn error_by(rules: Rules, test: Option<&str>, output: &str) -> OwnError {
    let mut error = choose(rules, test, output);
    let signs = [
        "panicked at",
        "Error: ",
        "note: ",
        "Test executable ",
        "Test compiled successfully",
        "Some expected error codes",
        "Couldn't compile the test",
    ];
    let is_known = error.location.is_some() || contains_any(output, &signs);
    if !is_known && !output.lines().any(is_last_words) {
        error.trusted.clear();
        return refusal_to_start(output).unwrap_or(error);
    }
    error
}

/// The error that ended a test, given all that the test printed.
///
/// Output with no panic and no `Error:` line is taken to be the message itself, as libtest-mimic
/// prints it.
pub fn rust(test: Option<&str>, output: &str) -> OwnError {
    choose(Rules::Current, test, output)
}

fn choose(rules: Rules, test: Option<&str>, output: &str) -> OwnError {
    if let Some(error) = doctest_build_error(test, output) {
        return error;
    }
    let (wrapper, output) = unwrap_doctest(output);
    let events = events(test, output);
    let Some(event) = culprit(rules, test, &events) else {
        let Some(status) = wrapper else {
            return plain(output);
        };
        let message = match last_words(output) {
            Some(words) if rules == Rules::Current => format!("{words}\n{status}"),
            _ => status.to_owned(),
        };
        return refusal_to_start(output).unwrap_or_else(|| untrusted(&message));
    };
    let mut error = describe(event);
    if event.origin == Origin::Verdict && error.location.is_none() {
        error.location = events.iter().rev().find_map(|event| event.location.clone());
    }
    error
}

fn culprit<'e, 'a>(
    rules: Rules,
    test: Option<&str>,
    events: &'e [ErrorCandidate<'a>],
) -> Option<&'e ErrorCandidate<'a>> {
    let last_of = |origin| events.iter().rfind(|event| event.origin == origin);
    if let Some(fatal) = events.iter().find(|event| event.origin == Origin::Fatal) {
        // A failed panic is reported as fatal too, after the panic that says more.
        if !says(fatal, "panic") || events.len() == 1 {
            return Some(fatal);
        }
    }
    if let Some(verdict) = last_of(Origin::Verdict) {
        return Some(verdict);
    }
    let events = without_runtime_panics(events);
    let index = last_own(test, events)?;
    let (earlier, own) = (&events[..index], &events[index]);
    if says(own, "the test returned a termination value") {
        let returned = earlier.iter().rfind(|e| e.origin == Origin::Returned);
        return Some(returned.map_or(own, |error| first_cause(rules, error, earlier)));
    }
    Some(first_cause(rules, own, earlier))
}

/// Drops the panics that the runtime adds on its way to an abort.
fn without_runtime_panics<'e, 'a>(events: &'e [ErrorCandidate<'a>]) -> &'e [ErrorCandidate<'a>] {
    for (index, event) in events.iter().enumerate().skip(1) {
        if says(event, "panic in a destructor during cleanup") {
            return &events[..(index - 1).max(1)];
        }
        if says(event, "panic in a function that cannot unwind") {
            return &events[..index];
        }
    }
    events
}

/// The last event on the test's own thread: earlier panics there were caught.
fn last_own(test: Option<&str>, events: &[ErrorCandidate]) -> Option<usize> {
    let on = |thread| move |event: &ErrorCandidate| event.origin == Origin::Panic(thread);
    let named = test.and_then(|test| events.iter().rposition(on(test)));
    let panic = named.or_else(|| {
        // With one thread, tests run on `main`, and so does a child that an assertion quotes.
        let quoting = |event: &ErrorCandidate| on("main")(event) && quotes_a_child(event);
        let first_quoting = events.iter().position(quoting);
        first_quoting.or_else(|| events.iter().rposition(on("main")))
    });
    let returned = events.iter().rposition(|e| e.origin == Origin::Returned);
    match (panic, returned) {
        (Some(panic), Some(_)) if quotes_a_child(&events[panic]) => Some(panic),
        (None, None) => events.len().checked_sub(1),
        // An `Error:` line before the last panic was only printed.
        (None, Some(_)) if test.is_none() => events.len().checked_sub(1),
        _ => panic.max(returned),
    }
}

fn quotes_a_child(event: &ErrorCandidate) -> bool {
    let names_a_stream = |line: &&str| line.contains("stderr") || line.contains("stdout");
    event.lines.iter().any(names_a_stream) || describe(event).kind != ErrorKind::Raised
}

/// Follows a failed join, a closed channel or a lock that this very test poisoned to the panic
/// behind it.
fn first_cause<'e, 'a>(
    rules: Rules,
    own: &'e ErrorCandidate<'a>,
    earlier: &'e [ErrorCandidate<'a>],
) -> &'e ErrorCandidate<'a> {
    let is_poison = says(own, "oison");
    let is_aftermath =
        AFTERMATH.iter().any(|words| says(own, words)) || own.lines.first() == Some(&" Any { .. }");
    let has_lost_peer = LOST_PEER.iter().any(|words| says(own, words));
    if !(is_poison || is_aftermath || has_lost_peer) || describe(own).kind != ErrorKind::Raised {
        return own;
    }
    let panics = earlier
        .iter()
        .filter(|event| matches!(event.origin, Origin::Panic(_)));
    // On a runtime with one thread, a task panics under the test's own name. So does a panic that the
    // test has caught, and only a failed join tells the two apart.
    let may_be_a_task = rules == Rules::Current
        && says(own, "JoinError::Panic")
        && panics.clone().all(|event| event.origin == own.origin);
    let mut panics =
        panics.filter(|event| is_poison || may_be_a_task || event.origin != own.origin);
    let failed_check = panics
        .clone()
        .find(|event| describe(event).kind != ErrorKind::Raised);
    failed_check.or_else(|| panics.next()).unwrap_or(own)
}

fn says(event: &ErrorCandidate, words: &str) -> bool {
    event.lines.iter().take(3).any(|line| line.contains(words))
}

fn describe(event: &ErrorCandidate) -> OwnError {
    let message = event.lines.join("\n").trim().to_owned();
    let (kind, trusted) = match event.origin {
        Origin::Verdict => (ErrorKind::Assertion, event.lines[0].to_owned()),
        Origin::Fatal => (ErrorKind::Raised, message.clone()),
        Origin::Panic(_) | Origin::Returned => judge(&message),
    };
    OwnError {
        kind,
        message,
        trusted,
        location: event.location.clone(),
    }
}

/// Splits rustdoc's `Test executable failed` line from the doctest's stderr.
fn unwrap_doctest(output: &str) -> (Option<&str>, &str) {
    let text = output.trim_start();
    if !text.starts_with("Test executable failed") {
        return (None, output);
    }
    let stderr = text.split_once("\nstderr:").map(|(_, stderr)| stderr);
    (text.lines().next(), stderr.unwrap_or_default())
}

fn doctest_build_error(test: Option<&str>, output: &str) -> Option<OwnError> {
    const VERDICT: &str = "Couldn't compile the test.";
    let is_verdict = |line: &str| {
        line.starts_with(VERDICT) || line.contains("panicked at 'couldn't compile the test")
    };
    let is_error = |line: &&str| starts_with_any(line.trim_start(), &["error:", "error["]);
    let diagnostics = output.lines().take_while(|line| !is_verdict(line));
    let first = diagnostics.clone().find(|line| !line.trim().is_empty())?;
    // Anything else in front means that a running test is quoting rustdoc.
    let is_rustc = is_error(&first) || first.trim_start().starts_with("warning");
    // A paste may stop before rustdoc's verdict.
    let is_cut_short = test.and_then(DoctestName::parse).is_some()
        && first.starts_with("error[E")
        && events(test, output).is_empty();
    if !is_rustc || !(is_cut_short || output.lines().any(is_verdict)) {
        return None;
    }
    let lines: Vec<&str> = diagnostics.skip_while(|line| !is_error(line)).collect();
    let mut places = lines.iter().filter_map(|l| l.trim().strip_prefix("--> "));
    Some(OwnError {
        kind: ErrorKind::Raised,
        message: format!("{}\n{VERDICT}", lines.join("\n").trim())
            .trim()
            .to_owned(),
        trusted: VERDICT.to_owned(),
        location: places.next().and_then(location),
    })
}

fn plain(output: &str) -> OwnError {
    let text = output.trim();
    let text = text.strip_prefix("test panicked: ").unwrap_or(text);
    let lines = text.lines().take_while(|line| !is_trailer(line));
    let message = lines.take(PLAIN_LINES).collect::<Vec<_>>().join("\n");
    if message.is_empty() {
        return OwnError::default();
    }
    let (kind, mut trusted) = judge(&message);
    // Several lines may be mere chatter from a test that then returned a failing exit code.
    let second = message.lines().filter(|line| !line.is_empty()).nth(1);
    if kind == ErrorKind::Raised && second.is_some_and(|line| !line.starts_with("Caused by")) {
        trusted.clear();
    }
    OwnError {
        kind,
        message,
        trusted,
        location: None,
    }
}

fn untrusted(message: &str) -> OwnError {
    OwnError {
        kind: ErrorKind::Raised,
        message: message.to_owned(),
        ..OwnError::default()
    }
}
