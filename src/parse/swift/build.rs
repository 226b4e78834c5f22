//! The Swift compiler's errors.

use indexmap::IndexMap;

use super::collector::Collector;
use crate::model::Ending;
use crate::text::starts_with_any;

/// Linters print errors in the same shape, so they count only where one of these is printed too.
const SIGNS_OF_A_BUILD: [&str; 4] = [
    "Building for debugging",
    "Building for production",
    "error: fatalError",
    "** BUILD FAILED **",
];

#[derive(Default)]
pub struct BuildReader {
    is_build: bool,
    /// Each file, with its first error.
    errors: IndexMap<String, String>,
}

impl BuildReader {
    pub fn line(&mut self, line: &str) {
        match line.as_bytes() {
            [b'/', ..] | [_, b':', b'\\' | b'/', ..] => {
                if let Some(file) = file_in_error(line) {
                    self.errors
                        .entry(file.to_owned())
                        .or_insert(line.to_owned());
                }
            }
            [b'B' | b'e' | b'*', ..] => {
                self.is_build |= starts_with_any(line, &SIGNS_OF_A_BUILD);
                if line.starts_with("Build complete!") {
                    *self = Self::default();
                }
            }
            _ => {}
        }
    }

    pub fn finish(&self, is_red: bool, collector: &mut Collector) {
        for (file, error) in self.errors.iter().filter(|_| self.is_build || is_red) {
            collector.add(file, None, Ending::BuildError).record(error);
        }
    }
}

/// The file in `File.swift:3:9: error: text`.
fn file_in_error(line: &str) -> Option<&str> {
    let (place, _) = line.split_once(": error: ")?;
    let file = place.rsplitn(3, ':').nth(2)?;
    file.ends_with(".swift").then_some(file)
}
