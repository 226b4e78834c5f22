//! The column of a panic, which counts the width of what comes before it and not its characters.

use textwrap::core::display_width;

const TAB: usize = 4;

/// The byte at which this column of the line begins, if a character does. The first is 1.
pub fn at_panics_column(line: &str, column: u32) -> Option<usize> {
    let mut reached = 1;
    for (at, c) in line.char_indices() {
        let width = match c {
            '\t' => TAB,
            _ => display_width(c.encode_utf8(&mut [0; 4])),
        };
        if reached == column as usize && width > 0 {
            return Some(at);
        }
        reached += width;
    }
    None
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_tab_counts_four_and_a_wide_character_two() {
        let found = [0, 1, 2, 5, 7, 8].map(|column| super::at_panics_column("\t界a", column));
        assert_eq!(found, [None, Some(0), None, Some(1), Some(4), None]);
    }
}
