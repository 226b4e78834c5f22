//! The places at which a test is made to wait for another.

use std::time::Duration;

use indexmap::IndexMap;

use super::bench::Stopped;
use super::lever::{Hold, Lever};
use super::runs::Runs;
use super::spot::Spot;
use crate::model::TestId;

/// Of one test.
pub const MAX_SPOTS: usize = 120;
/// Of each of two tests that both wait, since every pair takes two runs.
const MAX_LINES: usize = 12;

/// The spots at which a test is worth holding: those of the workspace's own code, if any are known.
pub fn spots_to_hold(runs: &mut Runs<'_>, test: Option<&TestId>) -> Result<Vec<Spot>, Stopped> {
    let mut spots = [runs.spots(test, false)?, runs.spots(test, true)?].concat();
    if spots.iter().any(|spot| spot.location().is_some()) {
        spots.retain(|spot| spot.location().is_some());
    }
    spots.truncate(MAX_SPOTS);
    Ok(spots)
}

/// Each way in which one of two tests can begin during a line of the other, and outlast it in a line of its own.
pub fn overlaps(
    runs: &mut Runs<'_>,
    other: &TestId,
    patience: Duration,
) -> Result<Vec<Lever>, Stopped> {
    let (own, others) = (
        starts_of_lines(runs, None)?,
        starts_of_lines(runs, Some(other))?,
    );
    let mut levers = Vec::new();
    for (holds_the_other, firsts, seconds) in [(true, &others, &own), (false, &own, &others)] {
        for first in firsts {
            for second in seconds {
                levers.push(Lever::Hold(Hold {
                    others: vec![other.clone()],
                    holds_the_other,
                    spot: Some(first.clone()),
                    second_spot: Some(second.clone()),
                    patience,
                }));
            }
        }
    }
    Ok(levers)
}

/// The first call to the system of each line of the workspace's own, the latest lines first.
fn starts_of_lines(runs: &mut Runs<'_>, test: Option<&TestId>) -> Result<Vec<Spot>, Stopped> {
    let mut by_line: IndexMap<Vec<Option<(String, u32)>>, Spot> = IndexMap::new();
    for spot in runs.spots(test, false)? {
        if spot.location().is_some() && !spot.is_after {
            let places = spot.frames.iter().map(|frame| frame.location.clone());
            let lines = places.map(|place| place.map(|it| (it.file, it.line)));
            // Each is earlier than the one that it replaces.
            by_line.insert(lines.collect(), spot);
        }
    }
    Ok(by_line.into_values().take(MAX_LINES).collect())
}
