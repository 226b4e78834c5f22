//! The views of a report. `docs/output.md` describes the formats.

mod accept;
pub mod agent;
mod causes;
mod checks;
mod culprit;
mod detail;
mod diagnostic;
mod diff;
mod facts;
mod flake;
mod fold;
mod gather;
mod github;
mod history;
mod html;
mod junit;
mod list;
mod markdown;
mod narrowing;
mod next_step;
mod repro;
mod screen;
pub mod style;
mod summary;
#[cfg(test)]
mod tests;
mod tickets;
mod verdict;

use std::io::{self, Write};

use serde::Serialize;

use crate::model::{Format, Report};
use crate::text::escape::printable_json;
pub use causes::in_words as cause_in_words;
pub use checks::{drift_summary, drill_summary};
pub use detail::explanation;
pub use flake::answer as flake_answer;
pub use history::HistoryView;
pub use repro::write_reproduction;
pub use screen::{Detail, Screen};
pub use summary::summary;
pub use tickets::write_tickets;

/// Writes the report in one format. It is never coloured.
pub fn render(format: Format, report: &Report, out: &mut dyn Write) -> io::Result<()> {
    match format {
        Format::Grouped => write_json(&report.grouped, out),
        Format::Full => write_json(report, out),
        Format::Html => html::write(report, out),
        Format::Markdown => markdown::write(report, out),
        Format::Junit => junit::write(report, out),
        Format::Github => github::write(report, out),
        Format::None => Ok(()),
        Format::Human => {
            let (detail, width) = (Detail::Verbose, None);
            let styled = summary(report, Screen { detail, width });
            write!(out, "{}", anstream::adapter::strip_str(&styled))
        }
    }
}

/// Pretty, and safe to show in a terminal or a CI log.
pub fn write_json(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    let json = serde_json::to_string_pretty(value)?;
    writeln!(out, "{}", printable_json(&json))
}

/// The same on one line, for a terminal, where the summary should stay in sight.
pub fn write_compact_json(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}", printable_json(&serde_json::to_string(value)?))
}
