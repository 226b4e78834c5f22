//! The errors of the compiler and of vet, which come long before the package's own line.

use std::collections::BTreeMap;

use crate::model::{Ending, ErrorKind, Failure, Location, OwnError};
use crate::text::{BoundedText, starts_with_any};

/// Each package that depends on a broken one gets a copy of its errors.
const MAX_COPIES: usize = 1000;

#[derive(Default)]
pub struct Builds {
    /// The package in the last `# package` line, while its errors may still follow.
    heading: String,
    errors: BTreeMap<String, Errors>,
}

#[derive(Default)]
struct Errors {
    text: BoundedText,
    reports: usize,
}

impl Builds {
    /// Takes a line of a text log, and says whether it was a build error's.
    pub fn line(&mut self, line: &str, text: &str) -> bool {
        if let Some(heading) = text.strip_prefix("# ") {
            // Vet repeats the heading in brackets.
            if !heading.starts_with('[') {
                self.heading.clear();
                let (path, variant) = heading.split_once(' ').unwrap_or((heading, "["));
                if variant.starts_with('[') {
                    self.heading.push_str(package_of(path));
                }
            }
            return false;
        }
        if self.heading.is_empty() {
            return false;
        }
        let is_error = text.contains(".go:")
            || text.contains("fatal error: ")
            || starts_with_any(text, &["cgo: ", "package ", "no Go files"]);
        let continues = line.contains('\t') && self.errors.contains_key(&self.heading);
        if is_error || continues {
            let errors = self.errors.entry(self.heading.clone()).or_default();
            errors.text.push_line(text);
        } else {
            self.end_block();
        }
        is_error || continues
    }

    pub fn end_block(&mut self) {
        self.heading.clear();
    }

    /// Takes the text of a `build-output` event.
    pub fn output(&mut self, import_path: &str, text: &str) {
        if !text.starts_with("# ") {
            let errors = self.errors.entry(package_of(import_path).to_owned());
            errors.or_default().text.push(text);
        }
    }

    /// The failure of a package that was not built. With no errors of its own, a dependency's are
    /// to blame, which the text does not name.
    pub fn failure(&mut self, package: &str, culprit: Option<&str>) -> Failure {
        let only = self.errors.keys().next().filter(|_| self.errors.len() == 1);
        let only = only.cloned();
        let output = match self.errors.get_mut(package_of(culprit.unwrap_or(package))) {
            Some(errors) => errors.report(),
            None => only
                .and_then(|only| self.errors.get_mut(&only))
                // Nothing depends on another package's tests.
                .filter(|errors| !errors.text.clone().into_string().contains("_test.go:"))
                .map(Errors::report)
                .unwrap_or_default(),
        };
        failure(package, output)
    }

    /// The packages with errors in Go code, for a log that was cut before their own lines.
    pub fn unreported(self) -> impl Iterator<Item = Failure> {
        let errors = self.errors.into_iter().filter(|(_, e)| e.reports == 0);
        errors
            .map(|(package, errors)| failure(&package, errors.text.into_string()))
            .filter(|failure| failure.error.location.is_some())
    }
}

impl Errors {
    fn report(&mut self) -> String {
        self.reports += 1;
        if self.reports > MAX_COPIES {
            return String::new();
        }
        self.text.clone().into_string()
    }
}

/// `kiln` for `kiln_test [kiln.test]`.
fn package_of(import_path: &str) -> &str {
    let path = import_path.split(' ').next().unwrap_or_default();
    let path = path.strip_suffix(".test").unwrap_or(path);
    path.strip_suffix("_test").unwrap_or(path)
}

pub fn failure(package: &str, output: String) -> Failure {
    // One error outside the test files is enough to blame the product.
    let placed = || output.lines().filter(|line| location(line).is_some());
    let first = placed()
        .find(|line| !line.contains("_test.go:"))
        .or_else(|| placed().next())
        .or_else(|| output.lines().next())
        .unwrap_or("the package did not build");
    Failure {
        suite: package.into(),
        ending: Ending::BuildError,
        error: OwnError {
            kind: ErrorKind::Raised,
            message: first.to_owned(),
            trusted: first.to_owned(),
            location: location(first),
        },
        output,
        ..Failure::default()
    }
}

fn location(line: &str) -> Option<Location> {
    let (stem, rest) = line.trim_start_matches("vet: ").split_once(".go:")?;
    let mut numbers = rest.split(':').map(|number| number.parse().ok());
    let (line, column) = (numbers.next()??, numbers.next().flatten());
    (!rest.contains("warning: ")).then(|| Location {
        file: format!("{stem}.go"),
        line,
        column,
    })
}
