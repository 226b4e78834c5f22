//! Places in source files, as tools print them.

use crate::model::Location;

/// Reads `FILE:LINE` or `FILE:LINE:COLUMN`, with or without a closing colon.
pub fn location(place: &str) -> Option<Location> {
    let (rest, last) = place.trim().trim_end_matches(':').rsplit_once(':')?;
    let last = last.parse().ok()?;
    let with_column = rest
        .rsplit_once(':')
        .and_then(|(file, line)| Some((file, line.parse().ok()?, Some(last))));
    let (file, line, column) = with_column.unwrap_or((rest, last, None));
    Some(Location {
        file: file.to_owned(),
        line,
        column: column.filter(|&column| column > 0),
    })
}

/// Reads only `FILE:LINE:COLUMN`, where other text could pass for the shorter form.
pub fn location_with_column(place: &str) -> Option<Location> {
    location(place).filter(|place| place.column.is_some())
}

pub fn line_in(file: &str, line: u32) -> Location {
    Location {
        file: file.to_owned(),
        line,
        column: None,
    }
}
