//! What the live line says, in the columns that it has.

use crate::runner::Standing;

/// A name that is cut shorter tells nothing.
const SHORTEST_NAME: usize = 16;

/// Such as `12/40, 1 failed in kiln::api (2/7): fires, glazes +2`. The numbers are never cut.
/// `place` is the suite's among the suites, or empty.
pub fn standing(standing: &Standing, suite: &str, place: &str, columns: usize) -> String {
    let Standing {
        done,
        failed,
        total,
        running,
    } = standing;
    let mut line = match done <= total && *total > 0 {
        true => format!("{done}/{total}"),
        false => format!("{done} done"),
    };
    if *failed > 0 {
        line += &format!(", {failed} failed");
    }
    let room = columns.saturating_sub(width(&line) + " in ".len() + width(place));
    // A test's name tells more than its suite's.
    let for_a_test = running.first().map_or(0, |test| {
        ": ".len() + width(test) + more(running.len() - 1).len()
    });
    let suite = end_of(suite, room.saturating_sub(for_a_test).max(SHORTEST_NAME));
    line += &format!(" in {suite}{place}");

    let mut named = 0;
    for test in running {
        let after = more(running.len() - named - 1);
        let room = columns.saturating_sub(width(&line) + ": ".len() + after.len());
        if named == 0 {
            line += &format!(": {}", end_of(test, room));
        } else if width(test) <= room {
            line += &format!(", {test}");
        } else {
            break;
        }
        named += 1;
    }
    line + &more(running.len() - named)
}

fn more(tests: usize) -> String {
    match tests {
        0 => String::new(),
        _ => format!(" +{tests}"),
    }
}

fn width(text: &str) -> usize {
    text.chars().count()
}

/// The end of a path is what tells it from its neighbours.
fn end_of(name: &str, columns: usize) -> String {
    match width(name).saturating_sub(columns) {
        0 => name.to_owned(),
        excess => format!("…{}", String::from_iter(name.chars().skip(excess + 1))),
    }
}

/// From cargo's `Compiling serde v1.0.0`.
pub fn crate_begun(line: &str) -> Option<&str> {
    line.strip_prefix("   Compiling ")?.split(' ').next()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_line_keeps_its_numbers_and_the_end_of_a_name() {
        let line = |suite, running: &[&str]| {
            let running = running.iter().map(|it| (*it).to_owned()).collect();
            let so_far = Standing {
                done: 12,
                failed: 1,
                total: 40,
                running,
            };
            standing(&so_far, suite, " (2/7)", 61)
        };
        assert_eq!(line("kiln", &[]), "12/40, 1 failed in kiln (2/7)");
        assert_eq!(
            line("kiln", &["a", "b"]),
            "12/40, 1 failed in kiln (2/7): a, b"
        );
        let long = line(
            "a-long-package::integration",
            &["oven::tests::heats_up_slowly"; 3],
        );
        assert_eq!(
            long,
            "12/40, 1 failed in …ge::integration (2/7): …eats_up_slowly +2"
        );
    }
}
