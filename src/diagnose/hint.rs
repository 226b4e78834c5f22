//! What a failure's own error says about its cause.

use crate::classify::Classifier;
use crate::model::{Class, Ending, Failure, Layer};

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

/// Words in a rule's id, and the layer that the rule speaks of. The first match wins.
const LAYERS: [(&[&str], Layer); 8] = [
    (
        &["connection", "lookup", "network", "address"],
        Layer::Network,
    ),
    (&["disk", "checkout"], Layer::Storage),
    (&["credentials"], Layer::Credentials),
    (&["variable", "zone"], Layer::Configuration),
    (&["build-tool"], Layer::Toolchain),
    (&["library"], Layer::Dependency),
    (&["program", "docker", "service"], Layer::ExternalProgram),
    (&["permission"], Layer::OperatingSystem),
];

impl Hint {
    /// A name or a marker may give a class, but only the error may speak of a cause.
    pub fn of_error(failure: &Failure, classifier: &Classifier) -> Self {
        let is_build = failure.ending == Ending::BuildError;
        let error_alone = Failure {
            language: failure.language,
            ending: failure.ending,
            error: failure.error.clone(),
            markers: if is_build {
                failure.markers.clone()
            } else {
                Vec::new()
            },
            ..Failure::default()
        };
        let found = classifier.classify(&error_alone);
        Self::of(found.class, &found.evidence.source, &found.evidence.detail)
    }

    /// From the class that the error alone gives, and the rule that gave it.
    fn of(class: Class, rule: &str, detail: &str) -> Self {
        let outside = |otherwise| {
            let named = LAYERS
                .iter()
                .find(|(words, _)| words.iter().any(|word| rule.contains(word)));
            Self::Outside(
                named.map_or(otherwise, |(_, layer)| *layer),
                detail.to_owned(),
            )
        };
        match class {
            Class::TestScaffold if rule == "rust-poisoned" => Self::Poisoned,
            Class::TestScaffold => Self::SetUp(detail.to_owned()),
            Class::PreconditionMissing => outside(Layer::Configuration),
            Class::EnvironmentError => outside(Layer::Machine),
            Class::IoBackend => outside(Layer::OperatingSystem),
            Class::ExpectedFailure | Class::AssertionFailure | Class::Unknown => Self::None,
        }
    }
}
