//! The colours and small phrases that the views for people share.

use std::sync::LazyLock;

use anstyle::{AnsiColor, Style};
use jiff::Timestamp;
use regex::Regex;

use crate::model::Ending;
use crate::text::{pattern, shorten};

pub const RED: Style = AnsiColor::Red.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub const GREEN: Style = AnsiColor::Green.on_default().bold();
pub const GUTTER: Style = AnsiColor::BrightBlue.on_default().bold();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

/// The most characters shown of one line of users' text, where it is cut at all.
const WIDTH: usize = 160;

/// The start of a long line.
pub fn clip(line: &str) -> String {
    shorten(line, WIDTH)
}

/// Whether the text names a file and a line, which people click on.
pub fn has_a_place(text: &str) -> bool {
    static PLACE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\.[a-z]+:[0-9]"));
    PLACE.is_match(text)
}

/// As much of a line as fills so many columns, and a mark if there is more. A place is kept whole,
/// or not at all.
pub fn fit(line: &str, columns: usize) -> String {
    let widths = line.chars().scan(0, |so_far, c| {
        *so_far += textwrap::core::display_width(c.encode_utf8(&mut [0; 4]));
        Some(*so_far)
    });
    let short = shorten(line, widths.take_while(|&it| it <= columns).count());
    if short == line {
        return short;
    }
    let word = short.rfind(' ').map_or(0, |at| at + 1);
    match line.get(word..).and_then(|rest| rest.split(' ').next()) {
        Some(cut) if has_a_place(cut) => format!("{}…", &line[..word]),
        _ => short,
    }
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
