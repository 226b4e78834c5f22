//! Finds the test that a person means by a name, or by a part of one.

use super::{DoctestName, TestId};
use crate::text::escape::printable;

/// How a typed name fits a test, the closest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Name,
    Id,
    /// The name without the suite in front of it.
    WithoutSuite,
    EndOfPath,
    /// The end of the path of a doctest's item.
    DoctestItem,
    Part,
}

impl Fit {
    pub fn between(typed: &str, name: &str, id: &TestId) -> Option<Self> {
        let before = name.strip_suffix(typed).unwrap_or_default();
        let item = DoctestName::parse(name).map(|doctest| format!("::{}", doctest.path()));
        let ways = [
            (Self::Name, name == typed),
            (
                Self::Id,
                **id == *typed || *TestId::new(id.suite(), Some(name)) == *typed,
            ),
            (Self::WithoutSuite, before.ends_with(' ')),
            (Self::EndOfPath, before.ends_with(':')),
            (
                Self::DoctestItem,
                item.is_some_and(|it| it.ends_with(&format!("::{typed}"))),
            ),
            // People copy names from the summary, where they are escaped.
            (Self::Part, printable(name).contains(&*printable(typed))),
        ];
        let found = ways
            .into_iter()
            .find(|(_, holds)| *holds && !typed.is_empty());
        found.map(|(fit, _)| fit)
    }

    /// The candidates that fit most closely.
    pub fn best<T>(all: impl IntoIterator<Item = T>, fit: impl Fn(&T) -> Option<Self>) -> Vec<T> {
        let fitting: Vec<_> = (all.into_iter())
            .filter_map(|candidate| Some((fit(&candidate)?, candidate)))
            .collect();
        let best = fitting.iter().map(|(fit, _)| *fit).min();
        let closest = fitting.into_iter().filter(|(fit, _)| Some(*fit) == best);
        closest.map(|(_, candidate)| candidate).collect()
    }
}
