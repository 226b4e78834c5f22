//! What a suite is called.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use super::{Target, TargetKind};

/// A suite's name, read once. It is cheap to clone, since every test's id holds one.
///
/// A run names a suite after cargo's target. A log names it as its runner printed it, or not at all.
#[derive(Clone, Default)]
pub struct SuiteName(Arc<Parsed>);

#[derive(Default)]
struct Parsed {
    text: String,
    target: Option<Target>,
}

impl SuiteName {
    pub fn as_str(&self) -> &str {
        &self.0.text
    }

    /// `None` for a name that only a log would give.
    pub fn target(&self) -> Option<&Target> {
        self.0.target.as_ref()
    }

    /// Whether a run gave this name to a package's doctests.
    pub fn is_doctests(&self) -> bool {
        self.target()
            .is_some_and(|target| target.kind == TargetKind::Doc)
    }

    /// Whether it is a run's suite that a log of `cargo test` can call `logged`.
    pub fn is_logged_as(&self, logged: &str) -> bool {
        self.target()
            .is_some_and(|target| target.is_logged_as(logged))
    }
}

impl From<String> for SuiteName {
    fn from(text: String) -> Self {
        let target = Target::of_suite(&text);
        Self(Arc::new(Parsed { text, target }))
    }
}

impl From<&str> for SuiteName {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<&String> for SuiteName {
    fn from(text: &String) -> Self {
        text.clone().into()
    }
}

impl From<&Self> for SuiteName {
    fn from(name: &Self) -> Self {
        name.clone()
    }
}

impl Deref for SuiteName {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl AsRef<str> for SuiteName {
    fn as_ref(&self) -> &str {
        self.as_str()
    }
}

impl fmt::Display for SuiteName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for SuiteName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

/// It is equal to any text that is spelled alike.
impl<T: AsRef<str> + ?Sized> PartialEq<T> for SuiteName {
    fn eq(&self, other: &T) -> bool {
        self.as_str() == other.as_ref()
    }
}

impl Eq for SuiteName {}

impl Hash for SuiteName {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}
