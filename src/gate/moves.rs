//! Whether an item of the patched version is one of the base's, under another path.

use super::Versions;
use crate::source::catalog::Found;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Move {
    Seen,
    /// A namesake of one of the two is as likely a partner for the other.
    Possible,
    No,
}

impl Versions<'_> {
    /// It takes that `old` is gone, that `new` has come, and that neither has a likelier partner.
    /// Renaming a crate or a module moves all of its namesakes at once.
    pub fn move_between(&self, old: &Found, new: &Found) -> Move {
        let (before, after) = (&self.old.names, &self.new.names);
        if after.has_a_place_for(old) || before.has_a_place_for(new) {
            return Move::No;
        }
        // Test code is judged by its text, wherever it is.
        if old.is_test_code {
            return Move::Seen;
        }
        // Each rival's distance from the other version's item, and its code.
        let mut rivals: Vec<(usize, Option<u64>)> = Vec::new();
        for name in [old.name(), new.name()] {
            for (gone, code) in before.namesakes_missing_from(after, name) {
                if gone != old.path {
                    rivals.push((distance(gone, &new.path), code));
                }
            }
            for (come, code) in after.namesakes_missing_from(before, name) {
                if come != new.path {
                    rivals.push((distance(&old.path, come), code));
                }
            }
        }
        let own_distance = distance(&old.path, &new.path);
        let mut found = Move::Seen;
        for (distance, code) in rivals {
            // What has no code of its own is told by its members, or by its enum's name.
            let is_told_by_code = old.code == new.code && (code != old.code || code.is_none());
            if distance < own_distance {
                return Move::No;
            } else if distance == own_distance && !is_told_by_code {
                found = Move::Possible;
            }
        }
        found
    }
}

/// How many segments must be added, removed or replaced to make one path into the other.
fn distance(one: &str, other: &str) -> usize {
    let one: Vec<&str> = one.split("::").collect();
    let other: Vec<&str> = other.split("::").collect();
    strsim::generic_levenshtein(&one, &other)
}
