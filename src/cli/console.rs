//! Messages for people, on stderr. A stderr that cannot be written is no reason to stop.

use std::io::{IsTerminal, Write};

use anstream::{AutoStream, ColorChoice};
use anstyle::Style;

use super::args::Verbosity;
use crate::app::Status;
use crate::cargo::CargoArgs;
use crate::model::Report;
use crate::process::masker;
use crate::render::style::{GREEN, RED, YELLOW};
use crate::render::{self, Detail, Screen};
use crate::text::escape::printable;

impl Verbosity {
    /// In a run the options are cargo's, and we follow them too.
    pub fn from_cargo(args: &CargoArgs) -> Self {
        let color = args.values("--color").last();
        Self {
            quiet: args.has("--quiet"),
            verbose: u8::from(args.has("--verbose")),
            color: color.and_then(|when| when.to_str()?.parse().ok()),
        }
    }

    /// Applies the choice of colour to all later output, and says how much detail is wanted.
    pub fn apply(&self) -> Detail {
        let configured = || std::env::var("CARGO_TERM_COLOR").ok()?.parse().ok();
        match self.color.or_else(configured) {
            Some(clap::ColorChoice::Always) => ColorChoice::Always.write_global(),
            Some(clap::ColorChoice::Never) => ColorChoice::Never.write_global(),
            Some(clap::ColorChoice::Auto) | None => {}
        }
        match (self.quiet, self.verbose) {
            (true, _) => Detail::Quiet,
            (false, 0) => Detail::Normal,
            (false, _) => Detail::Verbose,
        }
    }
}

pub fn is_in_colour() -> bool {
    AutoStream::choice(&std::io::stderr()) != ColorChoice::Never
}

/// `None` if stderr, or stdout, is no terminal.
pub fn width_of(stream: impl IsTerminal) -> Option<usize> {
    let (width, _) = terminal_size::terminal_size().filter(|_| stream.is_terminal())?;
    Some(width.0.into())
}

/// Writes styled text in one piece.
pub fn say(styled: &[u8]) {
    let _ = anstream::stderr().write_all(styled);
}

pub fn summary(report: &Report, detail: Detail) {
    let width = width_of(std::io::stderr());
    say(render::summary(report, Screen { detail, width }).as_bytes());
}

/// Its verb is set to the right, as cargo's are.
pub fn status(Status { verb, what }: &Status) {
    say(format!("{GREEN}{verb:>12}{GREEN:#} {}\n", printable(what)).as_bytes());
}

pub fn error(error: &anyhow::Error) {
    labelled(RED, "error", error);
}

pub fn warning(problem: &anyhow::Error) {
    labelled(YELLOW, "warning", problem);
}

fn labelled(style: Style, label: &str, problem: &anyhow::Error) {
    let text = masker().mask(&format!("{problem:#}")).into_owned();
    let lines: Vec<_> = text.lines().map(printable).collect();
    say(format!("{style}{label}{style:#}: {}\n", lines.join("\n")).as_bytes());
}
