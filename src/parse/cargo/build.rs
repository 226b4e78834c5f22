//! Reads a failed build: one failure for each unit that did not compile.

use std::ops::Range;

use indexmap::IndexMap;

use super::diagnostic::Diagnostic;
use crate::model::{Ending, ErrorKind, Failure, Language, Location};
use crate::text::{BoundedText, starts_with_any};

/// A log can hold any number of lines that start with `error:`.
const MAX_DIAGNOSTICS: usize = 200;
const MAX_UNITS: usize = 1000;

/// How cargo says that it gave up before compiling.
const CARGO_ERRORS: [&str; 8] = [
    "error: failed to select a version",
    "error: no matching package",
    "error: failed to parse manifest",
    "error: failed to parse lock file",
    "error: failed to load manifest",
    "error: failed to load source",
    "error: failed to get `",
    "error: failed to download `",
];

#[derive(Debug, Default)]
pub struct BuildReader {
    diagnostics: Vec<Diagnostic>,
    /// How many of them came before the last failed unit.
    claimed: usize,
    /// The error being printed.
    open: Option<BoundedText>,
    units: Vec<Unit>,
    /// The last unit has only just failed, so a cause that follows is its own.
    awaits_cause: bool,
}

#[derive(Debug)]
struct Unit {
    package: String,
    /// As cargo describes it: `lib`, `lib test`, `test "api"`. Old versions do not.
    target: String,
    /// The errors printed since the unit before.
    errors: Range<usize>,
    /// How the compiler ended, such as `(signal: 9, SIGKILL: kill)`, if cargo says.
    ending: Option<String>,
}

impl BuildReader {
    pub fn line(&mut self, line: &str) {
        if line.starts_with(r#"{"reason":"compiler-message""#) {
            return self.json_message(line);
        }
        if self.awaits_cause && !matches!(line.trim(), "" | "Caused by:") {
            self.awaits_cause = false;
            if let Some(unit) = self.units.last_mut() {
                unit.ending = compiler_ending(line).map(str::to_owned);
            }
        }
        if let Some((package, target)) = failed_unit(line) {
            self.close();
            self.awaits_cause = self.units.len() < MAX_UNITS;
            self.add_unit(package, target);
        } else if Diagnostic::starts_at(line) {
            self.close();
            self.open = (!line.starts_with("error: aborting due to")).then(BoundedText::default);
        } else if ends_diagnostic(line) {
            self.close();
        }
        if let Some(text) = &mut self.open {
            text.push_line(line);
        }
    }

    fn json_message(&mut self, line: &str) {
        let json: serde_json::Value = serde_json::from_str(line).unwrap_or_default();
        let rendered = json["message"]["rendered"].as_str().unwrap_or_default();
        if json["message"]["level"] == "error" && !rendered.starts_with('{') {
            rendered
                .lines()
                .filter(|line| !line.starts_with('{'))
                .for_each(|line| self.line(line));
            self.close();
        }
    }

    fn close(&mut self) {
        let Some(text) = self.open.take() else {
            return;
        };
        let text = text.into_string().trim_end().to_owned();
        let script = text.strip_prefix("error: failed to run custom build command for `");
        let package = script.and_then(|rest| rest.split([' ', '`']).next());
        let unit = match package {
            Some(package) => Some((package.to_owned(), "build script")),
            None => starts_with_any(&text, &CARGO_ERRORS).then(|| ("cargo".to_owned(), "")),
        };
        if unit.is_some() || self.diagnostics.len() - self.claimed < MAX_DIAGNOSTICS {
            self.diagnostics.push(Diagnostic::new(text));
        }
        if let Some((package, target)) = unit {
            self.claimed = self.diagnostics.len() - 1;
            self.add_unit(&package, target);
        }
    }

    fn add_unit(&mut self, package: &str, target: &str) {
        let errors = self.claimed..self.diagnostics.len();
        self.claimed = errors.end;
        let (package, target) = (package.to_owned(), target.to_owned());
        if self.units.len() < MAX_UNITS {
            self.units.push(Unit {
                package,
                target,
                errors,
                ending: None,
            });
        }
    }

    /// Forgets the errors that failed no unit: the build went on, or they were not a compiler's.
    pub fn succeeded(&mut self) {
        if self.open.is_some() || self.diagnostics.len() > self.claimed {
            self.close();
            self.diagnostics.truncate(self.claimed);
        }
    }

    pub fn finish(mut self) -> Vec<Failure> {
        self.close();
        // The log may be cut before cargo's last line, or hold only its stdout.
        if self.units.is_empty() {
            let is_rust = |place: &Location| place.file.ends_with(".rs");
            self.diagnostics
                .retain(|error| error.location.as_ref().is_some_and(is_rust));
            if !self.diagnostics.is_empty() {
                self.add_unit("build", "");
            }
        }
        // A target and its test build are the same code, which goes by the shorter name.
        let mut failed: IndexMap<_, (&Unit, Vec<&Diagnostic>)> = IndexMap::new();
        let is_owned = self.owned_errors();
        for unit in &self.units {
            let code = (&unit.package, unit.target.trim_end_matches(" test"));
            let (named, known) = failed.entry(code).or_insert((unit, Vec::new()));
            if unit.target.len() < named.target.len() {
                *named = unit;
            }
            let mut errors = self.errors_of(unit, &is_owned);
            errors.retain(|error| known.iter().all(|old| old.text != error.text));
            known.extend(errors);
        }
        let units = || failed.values();
        let only_tests = units().all(|(unit, errors)| unit.is_test_code(errors));
        units()
            .map(|(unit, errors)| unit.failure(errors, only_tests))
            .collect()
    }

    fn siblings(&self, unit: &Unit) -> impl Iterator<Item = &Unit> {
        let units = self.units.iter();
        units.filter(|other| other.package == unit.package)
    }

    /// For each error, whether its file is that of one of its package's units.
    fn owned_errors(&self) -> Vec<bool> {
        let mut is_owned = vec![false; self.diagnostics.len()];
        for unit in &self.units {
            for at in unit.errors.clone() {
                let error = &self.diagnostics[at];
                is_owned[at] = self.siblings(unit).any(|other| other.owns(error));
            }
        }
        is_owned
    }

    /// Units compile side by side, so an error's file says more than its place in the output.
    fn errors_of(&self, unit: &Unit, is_owned: &[bool]) -> Vec<&Diagnostic> {
        let in_package = || self.siblings(unit).flat_map(|other| other.errors.clone());
        let if_owned = |at: usize| is_owned[at].then(|| &self.diagnostics[at]);
        let if_unowned = |at: usize| (!is_owned[at]).then(|| &self.diagnostics[at]);
        let owned = in_package().filter_map(if_owned);
        let by_file: Vec<_> = owned.filter(|error| unit.owns(error)).collect();
        if !by_file.is_empty() {
            return by_file;
        }
        let by_place: Vec<_> = unit.errors.clone().filter_map(if_unowned).collect();
        if !by_place.is_empty() {
            return by_place;
        }
        // Cargo prints an error once, however many units it breaks.
        in_package().filter_map(if_unowned).collect()
    }
}

impl Unit {
    fn owns(&self, error: &Diagnostic) -> bool {
        let name = self.target.split('"').nth(1);
        name.is_some_and(|name| error.is_in_target(name))
    }

    /// `(lib test)` alone proves little: it holds the library too, and may be all that was built.
    fn is_test_code(&self, errors: &[&Diagnostic]) -> bool {
        let is_test = |error: &&Diagnostic| match self.target.as_str() {
            "" => error.is_in_test_file(),
            target if target.starts_with("test ") || target.starts_with("bench ") => {
                error.location.is_some()
            }
            target => {
                target.ends_with(" test") && (error.is_in_test_file() || error.quotes_a_test())
            }
        };
        !errors.is_empty() && errors.iter().all(is_test)
    }

    fn failure(&self, errors: &[&Diagnostic], only_tests: bool) -> Failure {
        let suite = match self.target.replace('"', "").as_str() {
            "" => self.package.clone(),
            target => format!("{} ({target})", self.package),
        };
        let mut error = errors
            .first()
            .map(|first| first.own_error())
            .unwrap_or_default();
        if error.message.is_empty() {
            error.message = format!("could not compile {suite}");
            if let Some(ending) = &self.ending {
                error.message += &format!(": the compiler ended {ending}");
                error.kind = ErrorKind::Raised;
            }
        }
        let mut output = BoundedText::default();
        for error in errors {
            output.push_line(&error.text);
            output.push_line("");
        }
        Failure {
            suite: suite.into(),
            language: Some(Language::Rust),
            ending: Ending::BuildError,
            error,
            markers: Vec::from_iter(only_tests.then(|| "test code".to_owned())),
            output: output.into_string().trim_end().to_owned(),
            ..Failure::default()
        }
    }
}

/// Reads ``error: could not compile `PACKAGE` (TARGET) due to ...``.
fn failed_unit(line: &str) -> Option<(&str, &str)> {
    let rest = line.strip_prefix("error: ")?.strip_prefix(['c', 'C'])?;
    let (package, rest) = rest.strip_prefix("ould not compile `")?.split_once('`')?;
    let target = rest
        .strip_prefix(" (")
        .and_then(|rest| rest.split_once(')'));
    Some((package, target.map_or("", |(target, _)| target)))
}

/// Reads ``process didn't exit successfully: `rustc ...` (ENDING)``.
fn compiler_ending(line: &str) -> Option<&str> {
    let command = line
        .trim()
        .strip_prefix("process didn't exit successfully: `")?;
    Some(command.rsplit_once("` ")?.1)
}

fn ends_diagnostic(line: &str) -> bool {
    let starts = [
        "warning",
        "For more information",
        "Some errors have",
        "   Compiling ",
        "    Checking ",
        "    Finished ",
        "{\"reason\"",
    ];
    starts_with_any(line, &starts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_compiler_that_died_in_silence_is_told_by_its_ending() {
        let message = |between: &str| {
            let log = format!(
                "error: could not compile `kiln` (lib)\n{between}\nCaused by:\n  \
                 process didn't exit successfully: `rustc src/lib.rs` (signal: 9, SIGKILL: kill)"
            );
            let mut build = BuildReader::default();
            log.lines().for_each(|line| build.line(line));
            build.finish().remove(0).error.message
        };
        assert!(message("").ends_with("ended (signal: 9, SIGKILL: kill)"));
        assert_eq!(message("running 1 test"), "could not compile kiln (lib)");
    }

    /// Asking for each unit who owns each error would take minutes.
    #[test]
    fn errors_in_shared_code_go_to_each_of_many_units() {
        let mut build = BuildReader::default();
        for _ in 0..MAX_DIAGNOSTICS {
            build.line("tests/common/mod.rs:1:1: error: no oven");
        }
        for unit in 0..MAX_UNITS {
            build.line(&format!(
                "error: could not compile `kiln` (test \"t{unit}\")"
            ));
        }
        let failures = build.finish();
        assert_eq!(failures.len(), MAX_UNITS);
        assert!(failures.iter().all(|it| it.output.ends_with("no oven")));
    }
}
