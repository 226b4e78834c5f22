//! What a test is called, from one run to the next.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;

use serde::{Deserialize, Serialize};

use super::SuiteName;

/// A test, or a whole suite, as reports, the history and the configuration spell it: `SUITE NAME`.
///
/// Two ids are equal if they are spelled alike.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct TestId {
    text: String,
    suite: SuiteName,
}

impl TestId {
    /// With no `test`, it stands for the whole suite. A log may name no suite.
    pub fn new(suite: impl Into<SuiteName>, test: Option<&str>) -> Self {
        let suite = suite.into();
        let text = match test {
            None | Some("") => suite.to_string(),
            Some(test) if suite.is_empty() => test.to_owned(),
            Some(test) => format!("{suite} {test}"),
        };
        Self { text, suite }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn suite(&self) -> &SuiteName {
        &self.suite
    }

    /// `None` for a whole suite. A doctest's name has its number in place of its line.
    pub fn test(&self) -> Option<&str> {
        let rest = &self.text[self.suite.len()..];
        (!rest.is_empty()).then(|| rest.strip_prefix(' ').unwrap_or(rest))
    }

    /// Text alone cannot always tell where the suite ends: a test may be named after a file.
    pub fn split_after(&mut self, suite: &str) {
        let rest = self.text.strip_prefix(suite);
        if rest.is_some_and(|rest| suite.is_empty() || rest.is_empty() || rest.starts_with(' ')) {
            self.suite = suite.into();
        }
    }

    /// Whether both can be one test. Cargo's own output says less of a suite than a run knows, and
    /// cannot number a doctest, so a log's id may fit several of a run's.
    pub fn may_be(&self, other: &Self) -> bool {
        let fits = |logged: &Self, run: &Self| {
            let is_doctest = |test: &str| logged.test() == test.rsplit_once(" #").map(|it| it.0);
            (logged.test() == run.test() || run.test().is_some_and(is_doctest))
                && run.suite().is_logged_as(logged.suite())
        };
        self == other || fits(self, other) || fits(other, self)
    }
}

impl From<String> for TestId {
    /// A run's suite is one word. In cargo's output a second may follow: a file, or `doctests`.
    fn from(text: String) -> Self {
        let mut words = text.split(' ');
        let first = words.next().unwrap_or_default();
        let (is_a_runs, first) = (first.contains("::"), first.len());
        let suite_length = match (words.next(), words.next()) {
            _ if is_a_runs => first,
            (Some(second), third)
                if third != Some("-") && (second == "doctests" || second.ends_with(".rs")) =>
            {
                first + 1 + second.len()
            }
            _ => first,
        };
        let suite = text[..suite_length].into();
        Self { text, suite }
    }
}

impl From<&str> for TestId {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<TestId> for String {
    fn from(id: TestId) -> Self {
        id.text
    }
}

impl fmt::Display for TestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl schemars::JsonSchema for TestId {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        String::schema_name()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        String::json_schema(generator)
    }
}

impl Deref for TestId {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl Borrow<str> for TestId {
    fn borrow(&self) -> &str {
        &self.text
    }
}

impl PartialEq for TestId {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for TestId {}

impl PartialOrd for TestId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for TestId {
    fn cmp(&self, other: &Self) -> Ordering {
        self.text.cmp(&other.text)
    }
}

impl Hash for TestId {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_read_back_into_its_parts() {
        for (suite, test) in [
            ("kiln::api", Some("fires::at_900")),
            ("kiln::bin/kiln", None),
            ("kiln::ui", Some("check::a.rs")),
            ("kiln::doc/lib", Some("src/lib.rs - fire #2")),
            ("kiln src/lib.rs", Some("fires")),
            ("kiln doctests", Some("src/lib.rs - fire")),
        ] {
            let id = TestId::from(TestId::new(suite, test).as_str());
            assert_eq!((id.suite().as_str(), id.test()), (suite, test));
        }
    }

    #[test]
    fn a_logs_test_is_matched_with_a_runs() {
        let may_be = |run: &str, logged: &str| {
            let (run, logged) = (TestId::from(run), TestId::from(logged));
            assert_eq!(run.may_be(&logged), logged.may_be(&run));
            run.may_be(&logged)
        };
        assert!(may_be("kiln::api t", "tests/api.rs t"));
        assert!(may_be("kiln::api t", "kiln tests/api/main.rs t"));
        assert!(may_be("gas-kiln t", "gas_kiln src/lib.rs t"));
        assert!(may_be("kiln::bin/fire t", "fire src/main.rs t"));
        assert!(may_be("kiln::bench/heat t", "benches/heat.rs t"));
        assert!(may_be(
            "kiln::doc/lib src/lib.rs - f #2",
            "kiln doctests src/lib.rs - f"
        ));

        assert!(!may_be("kiln::api t", "tests/api.rs u"));
        assert!(!may_be("kiln::api t", "oven tests/api.rs t"));
        assert!(!may_be("kiln::api t", "oven::api t"));
        assert!(!may_be("kiln t", "kiln src/main.rs t"));
        assert!(!may_be("kiln::bin/kiln t", "kiln src/lib.rs t"));
        assert!(!may_be(
            "kiln::doc/lib src/lib.rs - f #1",
            "kiln::doc/lib src/lib.rs - f #2"
        ));
    }
}
