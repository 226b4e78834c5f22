//! The planes that tests are in, and what the gate finds.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Base, TestId};
use crate::text::with_slashes;

/// What kind of promise a test makes, and so which edits weaken it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Plane {
    /// An invariant over many inputs.
    Property,
    /// A known input and its locked result.
    Fixture,
    /// Known to be noisy, with a reason and a date.
    Freeze,
}

impl Plane {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Property => "property",
            Self::Fixture => "fixture",
            Self::Freeze => "freeze",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Freeze {
    pub reason: String,
    /// The last day on which it holds.
    pub until: Date,
    /// The one way in which the test may fail. Without it nothing is excused.
    pub signature: Option<String>,
    /// The one statement at which it may fail. Without it, any.
    pub at: Option<String>,
}

impl Freeze {
    pub const MAX_DAYS: i32 = 90;

    /// A date too far ahead counts as little as one that has passed.
    pub fn is_in_force(&self, today: Date) -> bool {
        (0..=Self::MAX_DAYS).contains(&(self.until - today).get_days())
    }
}

/// One test's entry in the inventory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placement {
    pub plane: Plane,
    /// Set exactly when the plane is [`Plane::Freeze`].
    pub freeze: Option<Freeze>,
    pub line: u32,
}

impl Placement {
    /// Whether this excuses all that `other` does.
    pub fn is_at_least_as_lenient_as(&self, other: &Self) -> bool {
        match (&self.freeze, &other.freeze) {
            (Some(own), Some(other)) => {
                other.until <= own.until
                    && (other.signature.is_none() || other.signature == own.signature)
                    && (other.signature.is_none() || own.at.is_none() || other.at == own.at)
            }
            (_, other) => other.is_none(),
        }
    }
}

impl fmt::Display for Placement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.plane.as_str())?;
        let Some(Freeze {
            reason,
            until,
            signature,
            at,
        }) = &self.freeze
        else {
            return Ok(());
        };
        write!(
            f,
            " until {until} ({reason}), signature {}",
            signature.as_deref().unwrap_or("none")
        )?;
        at.iter().try_for_each(|at| write!(f, ", at {at}"))
    }
}

/// The tests' placements, by id.
#[derive(Clone, Debug, Default)]
pub struct Inventory(BTreeMap<TestId, Placement>);

impl Inventory {
    pub fn insert(&mut self, id: &TestId, placement: Placement) {
        self.0.insert(Self::key(id), placement);
    }

    /// Rustdoc names a method's type with its parameters, and source is read without them.
    pub fn key(id: &TestId) -> TestId {
        let id = with_slashes(id);
        TestId::from(match (id.find('<'), id.rfind('>')) {
            (Some(open), Some(close)) if open < close => [&id[..open], &id[close + 1..]].concat(),
            _ => id,
        })
    }

    pub fn get(&self, id: &TestId) -> Option<&Placement> {
        self.0.get(&Self::key(id))
    }

    /// The entry of a test, or of the first case that is generated under its name.
    pub fn find(&self, id: &TestId) -> Option<&Placement> {
        let prefix = format!("{id}::");
        let case = || {
            let next = self.0.range(TestId::from(prefix.as_str())..).next();
            next.filter(|(case, _)| case.as_str().starts_with(&prefix))
        };
        self.get(id).or_else(|| Some(case()?.1))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&TestId, &Placement)> {
        self.0.iter()
    }
}

/// What `gate check` adds to a report.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct GateReport {
    pub base: Base,
    pub findings: Vec<GateFinding>,
    /// What `--approve` must be given to pass exactly these findings. Null if there are none.
    pub digest: Option<String>,
    pub approved: bool,
    /// Whether findings of the level `review` pass.
    #[serde(default)]
    pub lenient: bool,
}

/// How much a finding weighs.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// A test or a check is lost.
    #[default]
    Block,
    /// An expectation has changed, or a test was rewritten.
    Review,
}

/// One way in which a patch weakens the tests.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct GateFinding {
    pub rule: String,
    #[serde(default)]
    pub level: Level,
    /// The ids of the tests concerned, where they are known.
    pub tests: Vec<TestId>,
    pub message: String,
    pub before: Option<Excerpt>,
    pub after: Option<Excerpt>,
    pub advice: String,
    /// A digest of what the excerpts may not show in full.
    #[serde(skip)]
    pub fingerprint: String,
}

/// Some lines of a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Excerpt {
    /// In a finding of the gate, from the repository's root.
    pub file: String,
    pub line: u32,
    pub text: String,
}

impl Excerpt {
    pub fn new(file: &Path, line: u32, text: String) -> Self {
        Self {
            file: with_slashes(&file.to_string_lossy()),
            line,
            text,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Inventory;

    #[test]
    fn a_doctest_has_one_key_on_every_system() {
        for id in [
            r"src\a.rs - Bin<T>::put",
            "src/a.rs - Bin<T>::put",
            r"src\a.rs - Bin::put",
        ] {
            assert_eq!(Inventory::key(&id.into()).as_str(), "src/a.rs - Bin::put");
        }
    }
}
