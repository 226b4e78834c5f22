//! Says what a failure looks like. A class is a pure function of the failure and the rules.
//!
//! In the logs of other languages:
//!
//! - Swift: The test's name is tried before its error. No error makes a test noise if it also has a
//!   failed check, or if its errors differ.
//! - Python: The class comes from the first line of the last exception in the chain, never from
//!   captured output or an assertion's text. If the code under test raises on import or in a
//!   fixture, that is an `ASSERTION_FAILURE`.
//! - Go: The class comes from the test's panic, or else its first failed comparison, or else its
//!   last message. A crash outside the test's own goroutine is never noise.
//! - Java, which stands for any other: The class comes from the first line of the exception and of
//!   each cause.

mod built_in;
mod examples;
mod live;
mod need;
mod signature;
mod subject;
#[cfg(test)]
mod tests;

pub use built_in::built_in_rules;
pub use examples::{check_built_in, check_rule};
pub use live::Circumstances;
pub use need::need_in;
pub use signature::{signature_text, text_with_snapshot};

use crate::model::{
    Class, Classification, Ending, ErrorKind, Evidence, Failure, Field, Language, Rule, Strength,
};
use crate::text::with_slashes;
use built_in::{deciding_rules, suspect_rules};
use subject::Subject;

/// Applies the user's rules and then the built-in ones.
pub struct Classifier {
    user_rules: Vec<Rule>,
    names_only: bool,
}

/// The kinds of evidence. Each is exhausted before the next is read.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Error,
    Marker,
    Name,
}

impl Step {
    fn of(rule: &Rule) -> Self {
        match rule.field {
            Field::Error | Field::Message | Field::Output => Self::Error,
            Field::Marker | Field::Need => Self::Marker,
            Field::Name | Field::Words | Field::Suite => Self::Name,
        }
    }
}

impl Classifier {
    /// With `names_only`, the built-in name table is all that is applied.
    pub fn new(user_rules: Vec<Rule>, names_only: bool) -> Self {
        Self {
            user_rules,
            names_only,
        }
    }

    pub fn classify(&self, failure: &Failure) -> Classification {
        let subject = Subject::new(failure);
        self.by_rules(&subject)
            .or_else(|| self.as_suspect(&subject))
            .unwrap_or_else(|| by_default(failure))
    }

    /// What a rule makes of the failure's own error, without its name, markers or other output.
    pub fn classify_error(&self, failure: &Failure) -> Option<Classification> {
        self.by_rules(&Subject::error_only(failure))
    }

    fn by_rules(&self, subject: &Subject) -> Option<Classification> {
        let user_rules = self.user_rules.iter().filter(|_| !self.names_only);
        user_rules
            .filter(|rule| applies(rule, subject.failure))
            .find_map(|rule| apply(rule, subject))
            .or_else(|| self.by_built_in_rules(subject, true))
    }

    fn as_suspect(&self, subject: &Subject) -> Option<Classification> {
        if self.names_only || subject.failure.error.kind != ErrorKind::Raised {
            return None;
        }
        let rules = suspect_rules().iter();
        rules
            .filter(|rule| applies(rule, subject.failure))
            .find_map(|rule| apply(rule, subject))
    }

    fn by_built_in_rules(&self, subject: &Subject, allows_noise: bool) -> Option<Classification> {
        let failure = subject.failure;
        let is_swift = failure.language == Some(Language::Swift);
        let steps: &[Step] = match (self.names_only, is_swift) {
            (true, _) => &[Step::Name],
            (false, true) => &[Step::Name, Step::Error, Step::Marker],
            // A doctest is named after the item that it documents, not after what it checks.
            (false, false) if failure.is_doctest() => &[Step::Error, Step::Marker],
            (false, false) => &[Step::Error, Step::Marker, Step::Name],
        };
        // A rule of the default class marks a sure sign of a bug. It rules out the noise classes,
        // but a later rule may still tell that the test was one of refusal.
        let mut sign_of_a_bug = None;
        for &step in steps {
            let trusts_name = step == Step::Name && (self.names_only || is_swift);
            for rule in deciding_rules().iter().filter(|r| Step::of(r) == step) {
                let may_be_noise = allows_noise
                    && sign_of_a_bug.is_none()
                    && (trusts_name || may_be_noise(rule, failure));
                if !applies(rule, failure) || rule.class.is_noise() && !may_be_noise {
                    continue;
                }
                let Some(mut found) = apply(rule, subject) else {
                    continue;
                };
                found.is_advice_general = !found.class.is_noise();
                if found.class != Class::AssertionFailure {
                    return Some(found);
                }
                sign_of_a_bug.get_or_insert(found);
            }
        }
        sign_of_a_bug
    }
}

/// Whether a rule, the user's or built in, is meant for such a failure.
fn applies(rule: &Rule, failure: &Failure) -> bool {
    let speaks = |language| rule.languages.is_empty() || rule.languages.contains(&language);
    let fits_ending = if rule.endings.is_empty() {
        // No name or marker explains a hang or a dead binary.
        failure.ending == Ending::Failed || !rule.class.is_noise() || Step::of(rule) == Step::Error
    } else {
        rule.endings.contains(&failure.ending)
    };
    let fits_place = !(rule.only_in_tests && is_in_the_product(failure));
    fits_ending && fits_place && failure.language.is_none_or(speaks)
}

/// Whether an integration test failed in a package's `src`. A unit test's place tells nothing.
fn is_in_the_product(failure: &Failure) -> bool {
    let Some(site) = failure.site() else {
        return false;
    };
    let file = with_slashes(&site.file);
    let is_in_src = file.split('/').any(|folder| folder == "src");
    // A dependency's file has a whole path, and a crate of helpers says so in its name.
    let is_others = file.starts_with('/') || file.contains(':') || file.contains("test");
    let mut suite = failure.suite.split(' ');
    is_in_src && !is_others && suite.any(|word| word.starts_with("tests/"))
}

/// Whether a built-in rule may point away from the code under test.
fn may_be_noise(rule: &Rule, failure: &Failure) -> bool {
    match (Step::of(rule), failure.error.kind) {
        (_, ErrorKind::Comparison) | (Step::Error, ErrorKind::Assertion) => false,
        // The last error before a hang or a crash need not be what ended the test.
        (Step::Error, _) if rule.endings.is_empty() => {
            matches!(failure.ending, Ending::Failed | Ending::Exited)
        }
        _ => true,
    }
}

fn apply(rule: &Rule, subject: &Subject) -> Option<Classification> {
    let detail = subject.matched_by(rule)?;
    let strength = match Step::of(rule) {
        Step::Name => Strength::Name,
        Step::Error | Step::Marker => Strength::Output,
    };
    let advice = match rule.advice.as_str() {
        "" => general_advice(rule.class),
        advice => advice,
    };
    Some(Classification {
        class: rule.class,
        layer: rule.layer,
        is_cascade: rule.cascade,
        is_up_to_a_service: rule.service,
        passed_before_change: false,
        evidence: Evidence {
            strength,
            source: rule.id.clone(),
            detail,
        },
        advice: advice.to_owned(),
        is_advice_general: rule.advice.is_empty() && is_about_the_code(rule.class),
    })
}

fn by_default(failure: &Failure) -> Classification {
    use Class::{AssertionFailure, Unknown};
    let is_named = failure.test.is_some();
    let (class, detail) = match (failure.ending, failure.error.kind) {
        (Ending::BuildError, _) => (AssertionFailure, "the code does not build"),
        (Ending::Unnamed, _) => (Unknown, "the runner counted a failure that it did not name"),
        (Ending::TimedOut, _) if is_named => (AssertionFailure, "the test did not finish in time"),
        (Ending::Crashed, _) if is_named => (AssertionFailure, "the test crashed its process"),
        (Ending::Exited, _) if is_named => (AssertionFailure, "the test ended its process"),
        (_, ErrorKind::Comparison) => (AssertionFailure, "the test compared two values"),
        (_, ErrorKind::Assertion) => (AssertionFailure, "an asserted condition was false"),
        (Ending::TimedOut, _) => (Unknown, "the binary hung, and named no test"),
        (Ending::Crashed, _) => (Unknown, "the binary crashed, and named no test"),
        (Ending::Exited, _) => (Unknown, "the binary failed, and named no test"),
        (_, ErrorKind::Absent) if !is_named => (Unknown, "the output names no test and no error"),
        (_, ErrorKind::Absent) => (AssertionFailure, "the output contains no error"),
        (_, ErrorKind::Raised) => (AssertionFailure, "the error names nothing outside the code"),
    };
    let advice = match failure.ending {
        Ending::BuildError => "Fix the first error.",
        Ending::TimedOut => "Look for a deadlock or an endless loop, or allow more time.",
        _ => general_advice(class),
    };
    Classification {
        class,
        layer: None,
        is_cascade: false,
        is_up_to_a_service: false,
        passed_before_change: false,
        evidence: Evidence {
            strength: Strength::Output,
            source: "default".to_owned(),
            detail: detail.to_owned(),
        },
        advice: advice.to_owned(),
        is_advice_general: failure.ending != Ending::TimedOut && is_about_the_code(class),
    }
}

fn is_about_the_code(class: Class) -> bool {
    matches!(class, Class::AssertionFailure | Class::ExpectedFailure)
}

fn general_advice(class: Class) -> &'static str {
    match class {
        Class::PreconditionMissing => "Supply what the test needs, and run it again.",
        Class::EnvironmentError => "Check the machine and the network, and run the test again.",
        Class::IoBackend => "Run the test on a system that offers and permits this API.",
        Class::TestScaffold => "Repair the test's set-up.",
        Class::ExpectedFailure => "Check that the code still refuses this input, in the same way.",
        Class::AssertionFailure => "Check the code that the test covers.",
        Class::Unknown => "Read the whole output, or run the tests one at a time.",
    }
}
