//! Decides when two failures of one test are the same failure.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{Ending, ErrorKind, Failure};
use crate::parse::FailureText;
use crate::text::{pattern, with_slashes};

/// What changes from run to run, whatever the code: temporary names and thread numbers.
static ALWAYS_VARIES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(\.tmp|rustdoctest)[0-9A-Za-z]{6}|' \([0-9]+\) "));
/// Addresses and local ports. Where they were compared, they are the point.
static VARIES_UNLESS_COMPARED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"0x[0-9a-f]{10,}|(127\.0\.0\.1|localhost|\[::1\]):[3-6][0-9]{4}"));

/// Equal for two failures that ended alike, in the same file, with the same error and the same
/// compared values. The line is left out, since edits above it move it.
pub fn signature_text(failure: &Failure) -> String {
    let error = &failure.error;
    let file = with_slashes(failure.site().map_or("", |location| &location.file));
    let file = if file.starts_with('/') || file.contains(":/") {
        file.rsplit('/').next().unwrap_or_default()
    } else {
        &file
    };
    let message = match failure.ending {
        // The message holds only the limit.
        Ending::TimedOut => "",
        _ => failure.portable_message.as_ref().unwrap_or(&error.message),
    };
    let mut message = ALWAYS_VARIES.replace_all(message, "…").into_owned();
    if error.kind != ErrorKind::Comparison {
        message = VARIES_UNLESS_COMPARED
            .replace_all(&message, "…")
            .into_owned();
    }
    format!("{}\n{file}\n{message}", failure.ending.as_str())
}

/// The same with the diff that a snapshot library printed apart from its error, if there is one.
pub fn text_with_snapshot(failure: &Failure) -> Option<String> {
    let message = &failure.error.message;
    let values = FailureText::unsigned_values(message, &failure.output).concat();
    let mut lines = values.iter().flat_map(|value| value.lines());
    lines.any(|line| !message.contains(line)).then(|| {
        let mut whole = failure.clone();
        (whole.error.message, whole.portable_message) = (values.join("\n"), None);
        signature_text(failure) + &signature_text(&whole)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Location, OwnError};

    fn of(kind: ErrorKind, message: &str, line: u32) -> String {
        let location = Some(Location {
            file: "src/lib.rs".into(),
            line,
            column: None,
        });
        let error = OwnError {
            kind,
            message: message.into(),
            location,
            ..OwnError::default()
        };
        signature_text(&Failure {
            error,
            ..Failure::default()
        })
    }

    #[test]
    fn lines_temporary_names_and_ports_do_not_count() {
        assert_eq!(
            of(
                ErrorKind::Raised,
                "/tmp/.tmpAb12Cd: 127.0.0.1:40001 refused",
                3
            ),
            of(
                ErrorKind::Raised,
                "/tmp/.tmpZz98Yy: 127.0.0.1:51234 refused",
                9
            ),
        );
    }

    #[test]
    fn compared_values_do() {
        let compared = |message| of(ErrorKind::Comparison, message, 1);
        assert_ne!(compared("left: 1"), compared("left: 2"));
        assert_ne!(
            compared("left: 127.0.0.1:40001"),
            compared("left: 127.0.0.1:40002")
        );
    }

    #[test]
    fn the_folder_of_a_copy_and_a_time_limit_do_not_count() {
        let hang = |file: &str, message: &str| {
            let location = Some(Location {
                file: file.into(),
                line: 1,
                column: None,
            });
            let error = OwnError {
                message: message.into(),
                location,
                ..OwnError::default()
            };
            signature_text(&Failure {
                ending: Ending::TimedOut,
                error,
                ..Failure::default()
            })
        };
        assert_eq!(hang("/tree/a.rs", "5s"), hang("C:\\copy\\a.rs", "60s"));
        assert_ne!(hang("src/a.rs", "5s"), hang("tests/a.rs", "5s"));
    }
}
