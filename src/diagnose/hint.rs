//! What a failure's own error says about its cause.

use crate::classify::Classifier;
use crate::model::{Class, Failure, Layer};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Hint {
    #[default]
    None,
    /// It met a lock that another test's panic had poisoned.
    Poisoned,
    /// Its own set-up failed, as described.
    SetUp(String),
    /// It names something outside the code, as described.
    Outside(Layer, String),
}

impl Hint {
    /// A name or a marker may give a class, but only the error may speak of a cause.
    pub fn of_error(failure: &Failure, classifier: &Classifier) -> Self {
        let Some(found) = classifier.classify_error(failure) else {
            return Self::None;
        };
        let detail = found.evidence.detail;
        let usual_layer = match found.class {
            Class::PreconditionMissing => Layer::Configuration,
            Class::EnvironmentError => Layer::Machine,
            Class::IoBackend => Layer::OperatingSystem,
            Class::TestScaffold if found.is_cascade => return Self::Poisoned,
            Class::TestScaffold => return Self::SetUp(detail),
            Class::ExpectedFailure | Class::AssertionFailure | Class::Unknown => return Self::None,
        };
        Self::Outside(found.layer.unwrap_or(usual_layer), detail)
    }
}
