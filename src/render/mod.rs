//! The views of a report. `docs/output.md` describes the formats.

mod causes;
mod checks;
mod detail;
mod entry;
mod facts;
mod fold;
mod gather;
mod github;
mod history;
mod html;
mod junit;
mod markdown;
mod repro;
pub mod style;
mod summary;
#[cfg(test)]
mod tests;
mod tickets;
mod verdict;

use std::io::{self, Write};

use serde::Serialize;

use crate::model::Report;
use crate::text::escape::printable_json;
pub use checks::{drift_summary, drill_summary};
pub use detail::write_failure;
pub use history::HistoryView;
pub use repro::write_reproduction;
pub use summary::{Detail, write_summary};
pub use tickets::write_tickets;

/// A view of the record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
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
}

/// Writes the report in one format. It is never coloured.
pub fn render(format: Format, report: &Report, out: &mut dyn Write) -> io::Result<()> {
    match format {
        Format::Grouped => write_json(&report.grouped, out),
        Format::Full => write_json(report, out),
        Format::Html => html::write(report, out),
        Format::Markdown => markdown::write(report, out),
        Format::Junit => junit::write(report, out),
        Format::Github => github::write(report, out),
        Format::Human => {
            let mut styled = Vec::new();
            write_summary(report, Detail::Verbose, &mut styled)?;
            out.write_all(&anstream::adapter::strip_bytes(&styled).into_vec())
        }
    }
}

/// Pretty, and safe to show in a terminal or a CI log.
pub fn write_json(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    let json = serde_json::to_string_pretty(value)?;
    writeln!(out, "{}", printable_json(&json))
}
