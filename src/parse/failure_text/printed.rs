//! What is left of a test's output without the error that is shown anyway.

use crate::parse::backtrace::without_backtraces;
use crate::parse::own_error::is_of_rustdoc;
use crate::text::starts_with_any;

/// Lines of the runtime and of rustdoc that are the same for any failure.
const BOILERPLATE: [&str; 4] = [
    "note: run with `RUST_BACKTRACE",
    "note: Some details are omitted",
    "Test executable failed (",
    "Couldn't compile the test.",
];

pub fn without_error(output: &str, message: &str) -> String {
    // Up to two lines on how the process ended follow the test's own words.
    let starts = std::iter::successors(Some(message.trim()), |it| Some(it.rsplit_once('\n')?.0));
    let found = (starts.take(3).filter(|it| !it.is_empty())).find_map(|it| output.rsplit_once(it));
    let rest = match found {
        Some((before, after)) => {
            let after = after.split_once('\n').map_or("", |(_, rest)| rest);
            format!("{}\n{after}", without_heading(before).trim_end())
        }
        None => output.to_owned(),
    };
    let is_a_doctest = output.trim_start().starts_with(BOILERPLATE[2]);
    let rest = without_backtraces(&rest);
    let lines = rest.lines().filter(|line| {
        !(starts_with_any(line, &BOILERPLATE)
            || is_of_rustdoc(line)
            || is_a_doctest && matches!(*line, "stdout:" | "stderr:"))
    });
    Vec::from_iter(lines).join("\n")
}

/// The text before a message, without the `panicked at` or `Error:` that leads into it.
fn without_heading(before: &str) -> &str {
    let start_of_line = |text: &str| text.rfind('\n').map_or(0, |at| at + 1);
    let trimmed = before.trim_end();
    let last = &trimmed[start_of_line(trimmed)..];
    match last
        .find("thread '")
        .filter(|_| last.contains(" panicked at "))
    {
        Some(at) => &trimmed[..start_of_line(trimmed) + at],
        None => &before[..start_of_line(before)],
    }
}

/// Without any panic, each of which has a message of this many lines, and perhaps a backtrace.
pub fn without_panics(output: &str, length: usize) -> String {
    let (mut left, mut in_backtrace) = (0_usize, false);
    let lines = output.lines().filter(|line| {
        left = if line.contains(" panicked at ") {
            length + 1
        } else {
            left.saturating_sub(1)
        };
        in_backtrace = *line == "stack backtrace:" || in_backtrace && line.starts_with(' ');
        left == 0 && !in_backtrace && !line.is_empty() && !line.contains("`RUST_BACKTRACE=")
    });
    Vec::from_iter(lines).join("\n")
}
