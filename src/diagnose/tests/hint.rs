//! What a failure's own error may say of its cause.

use super::*;
use crate::classify::Classifier;
use crate::model::{Failure, Language};
use crate::parse::own_error;

fn raised(message: &str) -> Failure {
    let output = format!("thread 't' panicked at src/lib.rs:1:1:\n{message}\n");
    Failure {
        test: Some("t".to_owned()),
        language: Some(Language::Rust),
        error: own_error::rust(Some("t"), &output),
        ..Failure::default()
    }
}

fn hint(failure: &Failure) -> Hint {
    Hint::of_error(failure, &Classifier::new(Vec::new(), false))
}

#[test]
fn the_error_speaks_of_a_cause() {
    let poisoned = raised("called `Result::unwrap()` on an `Err` value: PoisonError { .. }");
    assert_eq!(hint(&poisoned), Hint::Poisoned);
    let refused = hint(&raised("Connection refused (os error 111)"));
    assert!(
        matches!(refused, Hint::Outside(Layer::Network, _)),
        "{refused:?}"
    );
}

#[test]
fn a_name_a_marker_or_the_last_error_before_a_hang_does_not() {
    let marked = Failure {
        test: Some("network_link_up".to_owned()),
        markers: vec!["require_env!(\"X\")".to_owned()],
        ..raised("oh no")
    };
    assert_eq!(hint(&marked), Hint::None);
    let hung = Failure {
        ending: Ending::TimedOut,
        ..raised("Connection refused (os error 111)")
    };
    assert_eq!(hint(&hung), Hint::None);
}

#[test]
fn the_words_of_another_language_do_not() {
    let quoted = raised("ModuleNotFoundError: No module named 'kiln'");
    assert_eq!(hint(&quoted), Hint::None);
    let python = Failure {
        language: Some(Language::Python),
        ..quoted
    };
    assert!(matches!(hint(&python), Hint::Outside(Layer::Dependency, _)));
}

#[test]
fn test_code_that_does_not_build_is_set_up() {
    let failure = Failure {
        ending: Ending::BuildError,
        markers: vec!["test code".to_owned()],
        ..Failure::default()
    };
    assert!(matches!(hint(&failure), Hint::SetUp(_)));
}
