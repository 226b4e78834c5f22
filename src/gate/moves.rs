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
        let own = Partner::of((&old.path, old.code), (&new.path, new.code));
        let mut rivals: Vec<Partner> = Vec::new();
        for name in [old.name(), new.name()] {
            for gone in before.namesakes_missing_from(after, name) {
                if gone.0 != old.path {
                    rivals.push(Partner::of(gone, (&new.path, new.code)));
                }
            }
            for come in after.namesakes_missing_from(before, name) {
                if come.0 != new.path {
                    rivals.push(Partner::of((&old.path, old.code), come));
                }
            }
        }
        let mut found = Move::Seen;
        for rival in rivals {
            match (own.is_likelier_than(rival), rival.is_likelier_than(own)) {
                (true, false) => {}
                (false, true) => return Move::No,
                _ => found = Move::Possible,
            }
        }
        found
    }
}

/// How well an item of the base and one of the patched version fit each other.
#[derive(Clone, Copy)]
struct Partner {
    distance: usize,
    has_the_same_code: bool,
}

impl Partner {
    /// Each item is given by its path and the digest of its code.
    fn of(old: (&str, Option<u64>), new: (&str, Option<u64>)) -> Self {
        Self {
            distance: distance(old.0, new.0),
            has_the_same_code: old.1.is_some() && old.1 == new.1,
        }
    }

    /// In either respect, so each of two may be likelier than the other.
    fn is_likelier_than(self, other: Self) -> bool {
        self.distance < other.distance || self.has_the_same_code && !other.has_the_same_code
    }
}

/// How many segments must be added, removed or replaced to make one path into the other.
fn distance(one: &str, other: &str) -> usize {
    let one: Vec<&str> = one.split("::").collect();
    let other: Vec<&str> = other.split("::").collect();
    strsim::generic_levenshtein(&one, &other)
}
