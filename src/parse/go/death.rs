//! How a test binary ended, when it ended before its tests did.

use crate::model::Ending;
use crate::parse::own_error::go::is_go_panic;
use crate::text::starts_with_any;

/// Whether an unindented line starts the report of a dying process.
pub fn starts_report(text: &str) -> bool {
    let signals = [
        "SIGSEGV: ",
        "SIGABRT: ",
        "SIGQUIT: ",
        "signal: ",
        "*** Test killed",
    ];
    is_go_panic(text) || starts_with_any(text, &signals)
}

pub fn ending(report: &str) -> Ending {
    if report.contains("panic: test timed out") || report.contains("*** Test killed") {
        Ending::TimedOut
    } else {
        Ending::Crashed
    }
}

/// Whether the test framework caught the panic, and so printed the test's result just before it.
pub fn follows_its_result(report: &str) -> bool {
    let first = report.lines().next().unwrap_or_default();
    first.contains(" [recovered") || report.contains("testing.tRunner.func1")
}

/// The tests that a time-out lists as running.
pub fn running_tests(report: &str) -> Vec<&str> {
    let lines = report.lines().map(str::trim);
    lines
        .skip_while(|line| *line != "running tests:")
        .skip(1)
        .map_while(|line| line.split_once(" (").filter(|_| line.ends_with("s)")))
        .map(|(name, _)| name)
        .collect()
}

/// The test function on the stack of the goroutine that died, or on any stack after a time-out.
pub fn test_on_stack(report: &str) -> Option<&str> {
    let most_goroutines = match ending(report) {
        Ending::TimedOut => usize::MAX,
        _ => 1,
    };
    let goroutines = report.split("goroutine ").filter(|part| {
        let heading = part.lines().next().unwrap_or_default();
        heading.ends_with("]:")
    });
    let frames = goroutines.take(most_goroutines).flat_map(str::lines);
    frames
        .filter(|frame| !frame.contains(".go:"))
        .find_map(|frame| {
            let function = frame.split('(').next()?.rsplit('/').next()?;
            let name = function
                .split(['.', ' '])
                .find(|part| part.starts_with("Test"))?;
            (name != "TestMain").then_some(name)
        })
}
