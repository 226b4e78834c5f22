//! The test runners whose text can be read.

use super::cargo::CargoTest;
use super::go::GoTest;
use super::nextest::Nextest;
use super::pytest::Pytest;
use super::runner::Runner;
use super::swift::SwiftTest;
use super::unittest::Unittest;
use crate::model::Language;

/// A runner that can be read.
pub struct Supported {
    pub name: &'static str,
    pub language: Language,
    pub reader: fn() -> Box<dyn Runner>,
}

const fn supported<R: Runner + Default + 'static>(
    name: &'static str,
    language: Language,
) -> Supported {
    Supported {
        name,
        language,
        reader: || Box::new(R::default()),
    }
}

/// In the order that they are first asked. One that wraps another stands before it.
const RUNNERS: &[Supported] = &[
    // Rust
    supported::<Nextest>("cargo nextest", Language::Rust),
    supported::<CargoTest>("cargo test", Language::Rust),
    // Swift
    supported::<SwiftTest>("Swift Testing, XCTest", Language::Swift),
    // Python
    supported::<Pytest>("pytest", Language::Python),
    supported::<Unittest>("unittest", Language::Python),
    // Go
    supported::<GoTest>("go test", Language::Go),
];

/// The names of what can be read, for a message.
pub fn supported_formats(language: Option<Language>) -> Vec<&'static str> {
    let runners = runners_of(language).map(|runner| runner.name);
    runners
        .chain(["JUnit XML", "Jenkins' test report"])
        .collect()
}

/// The runners of one language, or of all.
pub fn runners_of(language: Option<Language>) -> impl Iterator<Item = &'static Supported> {
    RUNNERS
        .iter()
        .filter(move |runner| language.is_none_or(|only| runner.language == only))
}
