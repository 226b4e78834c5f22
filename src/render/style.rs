//! The colours and small phrases that the views for people share.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use jiff::Timestamp;

use crate::model::{Class, Ending, Evidence};
use crate::text::escape::printable;
use crate::text::shorten;

pub const RED: Style = AnsiColor::Red.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub const GREEN: Style = AnsiColor::Green.on_default().bold();
pub const GUTTER: Style = AnsiColor::BrightBlue.on_default().bold();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

/// The most characters shown of one line of users' text, where it is cut at all.
const WIDTH: usize = 160;

pub fn of_class(class: Class) -> Style {
    if class.is_noise() { YELLOW } else { RED }
}

/// Writes `= label: text` under a message, as rustc does.
pub fn note(out: &mut dyn Write, label: &str, text: &str) -> io::Result<()> {
    let text = printable(text);
    writeln!(out, "   {GUTTER}={GUTTER:#} {BOLD}{label}:{BOLD:#} {text}")
}

/// Writes one line of a message behind the gutter.
pub fn quote(out: &mut dyn Write, line: &str) -> io::Result<()> {
    let gap = if line.is_empty() { "" } else { " " };
    writeln!(out, "   {GUTTER}|{GUTTER:#}{gap}{}", printable(line))
}

/// The start of a long line.
pub fn clip(line: &str) -> String {
    shorten(line, WIDTH)
}

pub fn evidence(evidence: &Evidence) -> String {
    format!("{} [{}]", evidence.detail, evidence.source)
}

/// A word on an ending that is not a plain failed test.
pub fn ending(ending: Ending) -> Option<&'static str> {
    match ending {
        Ending::Failed => None,
        Ending::BuildError => Some("did not build"),
        Ending::Crashed => Some("crashed"),
        Ending::Exited => Some("exited"),
        Ending::TimedOut => Some("timed out"),
        Ending::Rejected => Some("rejected by the gate"),
        Ending::Unnamed => Some("not named in the output"),
    }
}

pub fn time(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

pub fn time_to_the_second(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()
}
