//! Finds, among a failed case's texts, the error that ended it.

use super::{Case, Problem, language};
use crate::model::{Ending, ErrorKind, Failure, Language, OwnError};
use crate::parse::repeats::is_check;
use crate::parse::{error_in, go, own_error};

/// Messages that say no more than that the test failed.
const EMPTY_WORDS: &[&str] = &[
    "",
    "failed",
    "failure",
    "error",
    "test failed",
    "test failure",
];

pub fn new(case: &Case, language: Option<Language>) -> Failure {
    let language = language.unwrap_or_else(|| language::detect(case));
    let no_problem = Problem::default();
    let first = case.problems.first().unwrap_or(&no_problem);
    let mut later = case
        .problems
        .iter()
        .skip(1)
        .map(|p| error(case, p, language));
    let error = match error(case, first, language) {
        error if is_check(error.kind) => error,
        error => later.find(|error| is_check(error.kind)).unwrap_or(error),
    };
    let (is_test, ending) = ending(case, first, language);
    let error = match ending {
        Ending::BuildError => go::build_failure(case.suite(), text(first).to_owned()).error,
        _ => error,
    };
    let texts = case.problems.iter().map(text);
    let texts = texts.chain([case.stdout.as_str(), &case.stderr]);
    let texts: Vec<_> = texts.filter(|text| !text.trim().is_empty()).collect();
    Failure {
        suite: case.suite().into(),
        test: is_test.then(|| case.name.clone()),
        language: Some(language),
        ending,
        error,
        output: texts.join("\n").trim_end().to_owned(),
        ..Failure::default()
    }
}

/// Whether the case is a test, for Go's converters make up cases for a package, and how it ended.
fn ending(case: &Case, problem: &Problem, language: Language) -> (bool, Ending) {
    let is_go = language == Language::Go;
    let says = |words| problem.body.contains(words);
    match (case.name.as_str(), problem.kind.as_str()) {
        ("[build failed]" | "[setup failed]", _) => (false, Ending::BuildError),
        ("TestMain", _) if says("[build failed]") || says("[setup failed]") => {
            (false, Ending::BuildError)
        }
        ("TestMain" | "Failure", _) if is_go => (false, Ending::Exited),
        ("", _) => (false, Ending::Failed),
        (_, "test timeout" | "timeout") => (true, Ending::TimedOut),
        (_, kind) if kind.starts_with("test abort") => (true, Ending::Crashed),
        _ if is_go && says("panic: test timed out after") => (true, Ending::TimedOut),
        _ => (true, Ending::Failed),
    }
}

fn text(problem: &Problem) -> &str {
    match problem.body.trim() {
        "" => &problem.message,
        _ => &problem.body,
    }
}

fn error(case: &Case, problem: &Problem, language: Language) -> OwnError {
    let own = text(problem);
    let is_empty = |words: &&str| own.trim().eq_ignore_ascii_case(words);
    let is_silent = EMPTY_WORDS.iter().any(is_empty);
    let streams = [case.stderr.as_str(), &case.stdout];
    let printed = streams.into_iter().find(|text| !text.trim().is_empty());
    let printed = printed.filter(|_| is_silent);
    let error = match language {
        Language::Rust => rust(case, own, printed),
        // Only pytest's message tells that a fixture raised.
        Language::Python if problem.message.starts_with("failed on setup with") => {
            let heading = problem.message.lines().next().unwrap_or_default();
            own_error::python(&format!("{heading}\n{}", problem.body))
        }
        Language::Python => own_error::python(printed.unwrap_or(own)),
        Language::Go => own_error::go(printed.unwrap_or(own)),
        Language::Swift => own_error::swift(printed.unwrap_or(&with_message(problem))),
        Language::Other => match printed {
            Some(printed) => own_error::jvm_printed(printed),
            None => own_error::jvm(&with_type(problem)),
        },
    };
    if error.kind != ErrorKind::Absent {
        return error;
    }
    // Words in no shape that the language knows are worth showing, but are no evidence.
    OwnError {
        trusted: String::new(),
        ..own_error::jvm(own)
    }
}

fn rust(case: &Case, own: &str, printed: Option<&str>) -> OwnError {
    let test = Some(case.name.as_str());
    // libtest's verdict on a `should_panic` test is on stdout, and outranks any panic.
    let is_verdict = |line: &str| {
        line.starts_with("note: test did not panic") || line.starts_with("note: panic did not")
    };
    if case.stdout.lines().any(is_verdict) {
        return error_in(test, &format!("{}\n{}", case.stderr, case.stdout));
    }
    let has_panic = |text: &&str| text.contains("panicked at") || text.contains("fatal runtime");
    // Runners put only the first line of a panic in a message.
    let is_whole = own.trim().contains('\n') && has_panic(&own) || own.starts_with("Error: ");
    let stream = [case.stderr.as_str(), &case.stdout]
        .into_iter()
        .find(has_panic);
    match stream.filter(|_| !is_whole).or(printed) {
        Some(stream) => error_in(test, stream),
        None => own_error::rust(test, own),
    }
}

/// The body, after the message unless it repeats it: some bodies hold only a place or frames.
fn with_message(problem: &Problem) -> String {
    let (message, body) = (problem.message.trim(), problem.body.as_str());
    let is_empty = EMPTY_WORDS.iter().any(|w| message.eq_ignore_ascii_case(w));
    if is_empty || body.contains(message.lines().next().unwrap_or_default()) {
        text(problem).to_owned()
    } else {
        format!("{message}\n{body}")
    }
}

/// The same, beginning with the exception's type as a stack trace does.
fn with_type(problem: &Problem) -> String {
    let (kind, text) = (problem.kind.as_str(), with_message(problem));
    if own_error::is_exception(kind) && !text.trim_start().starts_with(kind) {
        format!("{kind}: {}", text.trim_start())
    } else {
        text
    }
}
