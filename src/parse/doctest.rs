//! The names that rustdoc gives to doctests.

use crate::model::Location;

/// `src/lib.rs - add` for `src/lib.rs - add (line 3)`.
pub fn without_doctest_line(name: &str) -> Option<String> {
    split_doctest_name(name).map(|(item, _)| item.to_owned())
}

/// Splits `src/lib.rs - add (line 3)` into the item and the line.
pub fn split_doctest_name(name: &str) -> Option<(&str, u32)> {
    let (item, line) = name.strip_suffix(')')?.rsplit_once("(line ")?;
    Some((item.trim_end(), line.parse().ok()?))
}

pub fn start_of_doctest(name: &str) -> Option<Location> {
    let (item, line) = split_doctest_name(name)?;
    let file = item.split_once(" -")?.0.to_owned();
    Some(Location {
        file,
        line,
        column: None,
    })
}
