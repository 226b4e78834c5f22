//! The formats in which a report can be written.

use serde::Deserialize;

/// A view of the record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// JSON: the failing tests, by class
    #[default]
    Grouped,
    /// JSON: the whole record of the run
    Full,
    /// Plain text: the summary, with every failure
    Human,
    /// One offline page, with search and each test's history
    Html,
    /// A table of the failures, for a pull request or a job's summary
    Markdown,
    /// JUnit XML, for Jenkins and GitLab
    Junit,
    /// GitHub Actions' annotations, and the step summary
    Github,
    /// Nothing; the summary still goes to stderr
    None,
}
