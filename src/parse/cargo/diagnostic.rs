//! One error from rustc or cargo.

use crate::model::{ErrorKind, Location, OwnError};
use crate::parse::location::location_with_column;
use crate::parse::own_error;
use crate::text::contains_any;

#[derive(Debug)]
pub struct Diagnostic {
    pub text: String,
    pub location: Option<Location>,
}

impl Diagnostic {
    pub fn new(text: String) -> Self {
        let mut lines = text.lines();
        let arrow = lines.find_map(|line| line.trim_start().strip_prefix("--> "));
        // `--message-format short` puts the place in front.
        let place = arrow.or_else(|| Some(text.lines().next()?.split_once(": error")?.0));
        let location = place.and_then(location_with_column);
        Self { text, location }
    }

    pub fn starts_at(line: &str) -> bool {
        line.starts_with("error: ")
            || line.starts_with("error[E")
            || line.split_once(": error").is_some_and(|(place, _)| {
                place.contains(".rs:") && location_with_column(place).is_some()
            })
    }

    pub fn own_error(&self) -> OwnError {
        let mut lines = self.text.lines();
        let headline = lines.next().unwrap_or_default();
        let headline = headline.strip_prefix("error: ").unwrap_or(headline);
        let mut error = OwnError {
            kind: ErrorKind::Raised,
            message: headline.to_owned(),
            trusted: headline.to_owned(),
            location: self.location.clone(),
        };
        if self.location.is_some() {
            // The rest is source code, which is data.
            return error;
        }
        // A linker's or a build script's reason comes below the headline.
        let details: Vec<_> = lines
            .map(str::trim)
            .filter(|line| is_reason(line))
            .collect();
        let details = details.join("\n");
        let script = own_error::rust(None, &details);
        let (message, trusted) = match script.kind {
            ErrorKind::Absent => (details.clone(), details),
            _ => (script.message, script.trusted),
        };
        if !message.is_empty() {
            error.message = format!("{headline}\n{message}");
            error.trusted = format!("{headline}\n{trusted}");
        }
        error.location = script.location;
        error
    }

    /// Whether it points into the target of this name, such as `tests/NAME.rs`.
    pub fn is_in_target(&self, name: &str) -> bool {
        self.path_parts().skip(1).any(|part| part == name)
    }

    pub fn is_in_test_file(&self) -> bool {
        self.path_parts()
            .any(|part| matches!(part, "tests" | "test" | "benches") || part.ends_with("_tests"))
    }

    /// Whether the source that it quotes can only be a test's.
    pub fn quotes_a_test(&self) -> bool {
        let signs = [
            "#[test]",
            "#[cfg(test)]",
            "mod tests",
            "tests::",
            " assert_eq!(",
            " assert_ne!(",
        ];
        contains_any(&self.text, &signs)
    }

    fn path_parts(&self) -> impl Iterator<Item = &str> {
        let file = self.location.as_ref().map_or("", |place| &place.file);
        file.trim_end_matches(".rs").split(['/', '\\'])
    }
}

/// Leaves out rules, a build script's directives, and the linker's very long command line.
fn is_reason(line: &str) -> bool {
    !matches!(line, "" | "|" | "Caused by:")
        && !line.starts_with("cargo:")
        && !line.contains("\" \"")
}
