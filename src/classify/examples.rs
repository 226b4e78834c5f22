//! Checks a rule against its own examples.

use super::Classifier;
use super::subject::Subject;
use crate::model::{ErrorKind, Failure, Field, Rule};

/// What is wrong with a rule, judging by its examples and counter-examples.
pub fn check_rule(rule: &Rule) -> Vec<String> {
    let matches = |text: &&String| {
        let failure = failure_with(rule, text);
        Subject::new(&failure).matched_by(rule).is_some()
    };
    let missed = rule.examples.iter().filter(|text| !matches(text));
    let taken = rule.counter_examples.iter().filter(matches);
    missed
        .map(|text| format!("does not match its example {text:?}"))
        .chain(taken.map(|text| format!("matches its counter-example {text:?}")))
        .collect()
}

/// The same for a built-in rule, which must also win its examples against the other ones.
pub fn check_built_in(rule: &Rule) -> Vec<String> {
    let mut patterns = [Some(&rule.pattern), rule.unless.as_ref()].into_iter();
    if let Some(error) = patterns.find_map(|pattern| pattern?.error()) {
        return vec![format!("has a bad pattern: {error}")];
    }
    let mut problems = check_rule(rule);
    if rule.examples.is_empty() || rule.counter_examples.is_empty() {
        problems.push("needs an example and a counter-example".to_owned());
    }
    let classifier = Classifier::new(Vec::new(), false);
    for text in &rule.examples {
        let winner = classifier
            .classify(&failure_with(rule, text))
            .evidence
            .source;
        if winner != rule.id {
            problems.push(format!("loses its example {text:?} to `{winner}`"));
        }
    }
    // A broader rule must not excuse what this one was written to leave alone.
    for text in &rule.counter_examples {
        let found = classifier.classify(&failure_with(rule, text));
        let taker = found.evidence.source;
        if rule.class.is_noise() && found.class == rule.class && taker != rule.id {
            problems.push(format!(
                "has its counter-example {text:?} taken by `{taker}`"
            ));
        }
    }
    problems
}

/// A failure of the kind that the rule is for, with `text` in the field that it reads.
fn failure_with(rule: &Rule, text: &str) -> Failure {
    let mut failure = Failure {
        language: rule.languages.first().copied(),
        ending: rule.endings.first().copied().unwrap_or_default(),
        ..Failure::default()
    };
    let text = text.to_owned();
    match rule.field {
        Field::Error | Field::Message => {
            failure.error.kind = ErrorKind::Raised;
            failure.error.trusted.clone_from(&text);
            failure.error.message = text;
        }
        Field::Output => failure.output = text,
        Field::Marker | Field::Need => failure.markers.push(text),
        Field::Name | Field::Words => failure.test = Some(text),
        Field::Suite => failure.suite = text.into(),
    }
    failure
}
