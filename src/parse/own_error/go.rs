//! The error of a Go test. `t.Log` and `t.Error` print alike, so a message is known by its wording.

#[cfg(test)]
mod tests;
mod wording;

use crate::model::{ErrorKind, Location, OwnError};
use crate::parse::location::line_in;
use crate::text::contains_any;

/// Finds the error in what a test printed: its panic, else its first failed check, else its last
/// message.
pub fn go(output: &str) -> OwnError {
    let mut failed_check = None;
    let mut last = None;
    let mut panic = None;
    let mut lines = output.lines().peekable();
    while let Some(line) = lines.next() {
        if let Some((file, number, text)) = go_message(line) {
            let depth = indent(line);
            let mut message = text.to_owned();
            while let Some(more) = lines.next_if(|next| next.is_empty() || indent(next) > depth) {
                message.extend(["\n", more.trim()]);
            }
            let error = wording::read(message.trim(), Some(line_in(file, number)));
            panic = None;
            if error.kind == ErrorKind::Raised {
                last = Some(error);
            } else {
                failed_check.get_or_insert(error);
            }
        } else if line.trim() == "got:" {
            let rest: Vec<_> = [line].into_iter().chain(lines).collect();
            return OwnError {
                kind: ErrorKind::Comparison,
                message: rest.join("\n").trim().to_owned(),
                ..OwnError::default()
            };
        } else if is_go_panic(line.trim_start()) {
            panic.get_or_insert_with(|| wording::raised(line.trim()));
        } else if let Some(panic) = panic.as_mut().filter(|panic| panic.location.is_none()) {
            panic.location = own_frame(line);
        }
    }
    match (panic, failed_check) {
        // Whatever the panic says, a check had failed before it.
        (Some(panic), Some(check)) => OwnError {
            kind: check.kind,
            ..panic
        },
        (panic, check) => panic.or(check).or(last).unwrap_or_default(),
    }
}

/// The error in the last line that a process printed before it exited, as `log.Fatal` does.
pub fn go_last_words(line: &str) -> OwnError {
    match line.trim() {
        "" => OwnError::default(),
        line => wording::read(line, None),
    }
}

/// Whether an unindented line starts the runtime's report of a dying process.
pub fn is_go_panic(text: &str) -> bool {
    text.starts_with("panic: ") || text.starts_with("fatal error: ")
}

/// Splits `file.go:12: text`. Go 1.14 put the test's name in front.
pub fn go_message(line: &str) -> Option<(&str, u32, &str)> {
    let mut line = line.trim_start();
    if line.starts_with("Test") {
        let named = line.split_once(": ");
        let named = named.filter(|(name, _)| !name.contains(' ') && !name.contains(".go:"));
        line = named.map_or(line, |(_, rest)| rest);
    }
    let (place, text) = line.split_once(' ').unwrap_or((line, ""));
    let (file, number) = place.strip_suffix(':')?.rsplit_once(':')?;
    let number = number.parse().ok()?;
    file.ends_with(".go").then_some((file, number, text))
}

/// The width of a line's indentation. Old releases mix tabs and spaces.
pub fn indent(line: &str) -> usize {
    let widths = line.bytes().map_while(|byte| match byte {
        b' ' => Some(1),
        b'\t' => Some(8),
        _ => None,
    });
    widths.sum()
}

/// The place in a line of a stack trace, unless it is in the runtime or the test framework.
fn own_frame(line: &str) -> Option<Location> {
    let place = line.trim().split(" +0x").next()?;
    let (file, number) = place.rsplit_once(':')?;
    let go_itself = ["/src/runtime/", "/src/testing/", "/src/internal/runtime/"];
    let number = number.parse().ok()?;
    (file.ends_with(".go") && !contains_any(file, &go_itself)).then(|| line_in(file, number))
}
