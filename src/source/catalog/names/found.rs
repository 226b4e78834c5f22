//! What a path leads to.

use std::collections::BTreeSet;

use super::prelude::respelled;
use crate::source::token::SpaceId;

/// An item that a path may mean.
#[derive(Clone, Debug, Default)]
pub struct Found {
    /// Where it is defined. For another crate's, the path by which it is named.
    pub path: String,
    /// The path by which the tests reach it. This differs if the product imports or re-exports it.
    pub entry: String,
    /// The space that defines it, if the workspace is seen to.
    pub home: Option<SpaceId>,
    /// A digest of its definition. A variant has that of its enum's body, and a module has none.
    pub code: Option<u64>,
    pub is_test_code: bool,
    /// Whether it is a type, a trait or a variant.
    pub is_a_type: bool,
    /// Whether it only might exist, behind a glob whose names are not known.
    pub is_a_guess: bool,
    /// Each `cfg` in test code that must hold for the path to lead to it.
    pub conditions: BTreeSet<String>,
    /// The import that it came through, if that is private to the product. Tests get such a name
    /// from `use super::*`.
    pub private_import: Option<PrivateImport>,
    pub(super) members: Option<SpaceId>,
}

/// A `use` in the product that is no part of its interface.
#[derive(Clone, Debug)]
pub struct PrivateImport {
    /// The entry that the item has before this import.
    pub entry: String,
    /// The text of the import's `cfg`.
    pub condition: Option<String>,
}

/// That an import is private, with the text of its `cfg`.
#[derive(Clone)]
pub(super) struct Privately(pub Option<String>);

/// The items that a path may mean, sorted. All of them are guesses, or none is.
pub type Meaning = Vec<Found>;

/// The spaces of two versions are numbered differently.
impl PartialEq for Found {
    fn eq(&self, other: &Self) -> bool {
        (&self.path, &self.entry, self.is_test_code, self.is_a_guess)
            == (
                &other.path,
                &other.entry,
                other.is_test_code,
                other.is_a_guess,
            )
            && self.conditions == other.conditions
    }
}

impl Found {
    pub(super) fn defined(path: String, home: SpaceId, is_test_code: bool) -> Self {
        Self {
            entry: path.clone(),
            path,
            home: Some(home),
            is_test_code,
            ..Self::default()
        }
    }

    pub(super) fn unseen(path: &str) -> Self {
        let path = respelled(path);
        Self {
            entry: path.clone(),
            path,
            ..Self::default()
        }
    }

    /// A member of it whose definition is not seen.
    pub(super) fn unseen_member(&self, name: &str) -> Self {
        Self {
            entry: respelled(&format!("{}::{name}", self.entry)),
            is_test_code: self.is_test_code,
            is_a_guess: self.is_a_guess,
            ..Self::unseen(&format!("{}::{name}", self.path))
        }
    }

    pub(super) fn guessed(self) -> Self {
        Self {
            is_a_guess: true,
            ..self
        }
    }

    /// The same item, as if the tests had imported it themselves.
    pub fn without_private_import(&self) -> Self {
        let mut found = self.clone();
        if let Some(import) = found.private_import.take() {
            found.entry = import.entry;
        }
        found
    }

    /// Notes that the product passes it on as `entry`. `private` is set for a private import.
    pub(super) fn pass_on(&mut self, entry: String, private: Option<Privately>) {
        let before = self.without_private_import().entry;
        self.entry = entry;
        self.private_import = private.map(|Privately(condition)| PrivateImport {
            entry: before,
            condition,
        });
    }

    pub fn name(&self) -> &str {
        self.path.rsplit("::").next().unwrap_or_default()
    }

    pub fn path_in_crate(&self) -> &str {
        self.path.split_once("::").map_or("", |(_, path)| path)
    }

    pub(super) fn crate_name(&self) -> &str {
        self.path.split("::").next().unwrap_or_default()
    }
}
