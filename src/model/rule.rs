use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

use super::{Class, Ending, Language, Layer};

/// Gives a class to the failures whose `field` matches `pattern`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Rule {
    pub id: String,
    pub class: Class,
    /// Where the cause of such a failure lies, if the class does not say enough.
    pub layer: Option<Layer>,
    /// Whether such a failure follows from another test's, as a poisoned lock does.
    #[serde(default)]
    pub cascade: bool,
    /// Whether such an error is a service's answer, which may change while nothing here does.
    #[serde(default)]
    pub service: bool,
    /// Leaves out an error that an integration test met in the code under test.
    #[serde(default)]
    pub only_in_tests: bool,
    /// Empty means every language.
    #[serde(default)]
    pub languages: Vec<Language>,
    /// Limits the rule to failures that came about in these ways.
    #[serde(default)]
    pub endings: Vec<Ending>,
    pub field: Field,
    pub pattern: Pattern,
    /// Stops the rule from matching a text in which this is found too.
    pub unless: Option<Pattern>,
    /// What to do about such a failure.
    pub advice: String,
    /// Texts of `field` that the rule must match.
    pub examples: Vec<String>,
    /// Texts of `field` that it must not match.
    pub counter_examples: Vec<String>,
}

impl Rule {
    /// Where the rule matches in a text of its field.
    pub fn find(&self, text: &str) -> Option<Range<usize>> {
        let found = self.pattern.find(text)?;
        let exception = self.unless.as_ref().and_then(|unless| unless.find(text));
        exception.is_none().then_some(found)
    }
}

/// The part of a failure that a rule reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Field {
    /// The error that ended the test, without compared values and quoted output.
    #[default]
    Error,
    /// That error in full.
    Message,
    /// All that the test printed.
    Output,
    /// Each attribute and guard on the test, as spelled in its source.
    Marker,
    /// What each `ignore` attribute says that the test needs.
    Need,
    /// The test's name, as the runner prints it.
    Name,
    /// The name in snake case, with `/` between its parts: `Parser::rejectsZero` is
    /// `parser/rejects_zero`.
    Words,
    /// The binary, package or file that holds the test.
    Suite,
}

/// A regular expression.
///
/// One that is deserialized is a built-in rule's. It is a list of alternatives, knows only ASCII
/// classes and is compiled on first use, which keeps start-up short.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Vec<String>")]
pub struct Pattern {
    source: String,
    compiled: OnceLock<Result<Regex, regex::Error>>,
}

impl Pattern {
    /// Compiles a user's pattern.
    pub fn new(source: &str) -> Result<Self, regex::Error> {
        Ok(Self {
            source: source.to_owned(),
            compiled: OnceLock::from(Ok(Regex::new(source)?)),
        })
    }

    /// Why a built-in pattern does not compile, if it does not.
    pub fn error(&self) -> Option<&regex::Error> {
        self.regex().as_ref().err()
    }

    /// Whether it matches texts that have nothing in common, and so cannot tell failures apart.
    pub fn matches_everything(&self) -> bool {
        const UNRELATED: [&str; 3] = ["tests::adds_up", "Error: 7 of 9", "Quick nymph"];
        UNRELATED.iter().all(|text| self.find(text).is_some())
    }

    fn find(&self, text: &str) -> Option<Range<usize>> {
        let found = self.regex().as_ref().ok()?.find(text.as_bytes())?;
        Some(found.range())
    }

    fn regex(&self) -> &Result<Regex, regex::Error> {
        self.compiled
            .get_or_init(|| RegexBuilder::new(&self.source).unicode(false).build())
    }
}

impl From<Vec<String>> for Pattern {
    fn from(alternatives: Vec<String>) -> Self {
        Self {
            source: format!("(?:{})", alternatives.join(")|(?:")),
            compiled: OnceLock::new(),
        }
    }
}
