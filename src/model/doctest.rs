//! The names that rustdoc gives to doctests.

use super::Location;

/// Rustdoc's verdict, which follows the compiler's errors.
pub const NOT_COMPILED: &str = "Couldn't compile the test.";

/// The parts of a name such as `src/lib.rs - Kiln::fire (line 3)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DoctestName<'a> {
    /// All but the line: `src/lib.rs - Kiln::fire`.
    pub item: &'a str,
    pub line: u32,
}

impl<'a> DoctestName<'a> {
    /// `None` for the name of any other test.
    pub fn parse(name: &'a str) -> Option<Self> {
        let (item, line) = name.strip_suffix(')')?.rsplit_once("(line ")?;
        Some(Self {
            item: item.trim_end(),
            line: line.parse().ok()?,
        })
    }

    /// Any test's name, without the line that moves with every edit above a doctest.
    pub fn without_line(name: &'a str) -> &'a str {
        Self::parse(name).map_or(name, |doctest| doctest.item)
    }

    /// The name in a test's id. An item's doctests are counted from 1, in the order of their lines.
    pub fn numbered(item: &str, number: usize) -> String {
        format!("{item} #{number}")
    }

    /// The item's path: `Kiln::fire`. It is empty for a crate's own documentation.
    pub fn path(self) -> &'a str {
        self.item.split_once(" - ").map_or("", |(_, path)| path)
    }

    /// Where the example begins.
    pub fn start(self) -> Option<Location> {
        Some(Location {
            file: self.item.split_once(" -")?.0.to_owned(),
            line: self.line,
            column: None,
        })
    }
}
