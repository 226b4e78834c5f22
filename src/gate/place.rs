//! Places a test in a plane by reading it.

use super::code::{is_assertion, operands};
use crate::model::Plane;
use crate::source::catalog::{Catalog, Role, Unit, helpers_of, meanings};
use crate::source::token::{Kind, Tok, flatten, mentions, render, statements};
use crate::text::contains_any;

const GENERATORS: &[&str] = &[
    "proptest",
    "quickcheck",
    "QuickCheck",
    "TestRunner",
    "bolero",
    "arbtest",
    "prop_assert",
    "prop_assert_eq",
];
const FAILS_BY_ITSELF: &[&str] = &[
    "unwrap",
    "unwrap_err",
    "expect",
    "expect_err",
    "panic",
    "unreachable",
    "Err",
    "bail",
    "ensure",
];
/// Parts of the names with which test libraries check: `.assert()`, `.compile_fail(…)`, `expect![…]`.
const CHECKING_WORDS: &[&str] = &[
    "assert",
    "Assert",
    "check",
    "verify",
    "expect",
    "compile_fail",
    "should",
    "TestCases",
];
const NOISY_WORDS: &[&str] = &[
    "flak",
    "nois",
    "intermittent",
    "sporadic",
    "racy",
    "unstable",
];

/// `None` if it checks nothing. A freeze is for a person to decide, and is never read from code.
pub fn plane(catalog: &Catalog, test: &Unit) -> Option<Plane> {
    let helpers = helpers_of(catalog, test, &test.body);
    let units = helpers.into_iter().chain([test]);
    let mut bodies = units.map(|unit| &unit.body);
    let has_a_check = bodies.clone().any(|body| checks(catalog, test, body));
    let generates = |toks: &Vec<Tok>| {
        flatten(toks).any(|tok| tok.text.split("::").any(|part| GENERATORS.contains(&part)))
    };
    let is_generated = test.attributes.iter().any(generates) || bodies.any(generates);
    if is_generated || has_a_check && loops_over_a_range(&test.body) {
        return Some(Plane::Property);
    }
    // An example that compiles and runs has shown what it is there for.
    let is_a_check_itself =
        test.role != Role::Test || test.name == "main" || test.attribute("should_panic").is_some();
    (is_a_check_itself || has_a_check).then_some(Plane::Fixture)
}

/// The reason of an `#[ignore]` that calls the test noisy, or that starts with a date.
pub fn noise(test: &Unit) -> Option<String> {
    let reason = test.attribute("ignore")?.last()?.string()?;
    let is_dated = reason
        .get(..10)
        .is_some_and(|start| start.parse::<jiff::civil::Date>().is_ok());
    (is_dated || contains_any(&reason.to_lowercase(), NOISY_WORDS)).then_some(reason)
}

fn loops_over_a_range(toks: &[Tok]) -> bool {
    statements(toks).into_iter().any(|statement| {
        let Some((body, header)) = statement.split_last() else {
            return false;
        };
        let is_over_a_range = flatten(header).any(|tok| tok.is_any(&["..", "..="]));
        let has_a_check = flatten(&body.inner)
            .any(|tok| tok.text.contains("assert") || tok.text.contains("check"));
        statement[0].is("for")
            && (is_over_a_range && has_a_check || loops_over_a_range(&body.inner))
    })
}

fn checks(catalog: &Catalog, test: &Unit, toks: &[Tok]) -> bool {
    statements(toks)
        .into_iter()
        .filter(|statement| !cannot_fail(statement) || is_arithmetic(statement))
        .any(|statement| {
            statement.iter().enumerate().any(|(index, tok)| {
                let is_own_helper = || !meanings(catalog, test, statement, index).is_empty();
                let is_checking = tok.kind == Kind::Name && contains_any(&tok.text, CHECKING_WORDS);
                let is_called = statement
                    .get(index + 1)
                    .is_some_and(|next| next.is_any(&["(", "!", "::"]));
                tok.is("?")
                    || is_called
                        && (FAILS_BY_ITSELF.contains(&tok.last_name())
                            || is_checking && !is_own_helper())
                    || checks(catalog, test, &tok.inner)
            })
        })
}

/// A sum of literals is a poor check, but it is one.
fn is_arithmetic(statement: &[Tok]) -> bool {
    let has_a_sum = |side: &[Tok]| side.iter().any(|tok| tok.is_any(&["+", "*", "/", "%"]));
    matches!(operands(statement, "assert_eq"), Some([left, right]) if left != right && (has_a_sum(left) || has_a_sum(right)))
}

/// An assertion about literals alone, or of a thing against itself, or code that never runs.
pub fn cannot_fail(statement: &[Tok]) -> bool {
    let is_constant = |toks: &[Tok]| {
        flatten(toks).all(|tok| tok.kind != Kind::Name || tok.is_any(&["true", "false"]))
    };
    let is_against_itself = matches!(operands(statement, "assert_eq"), Some([left, right]) if left == right && !left.iter().any(|tok| tok.is("(")));
    let text = render(statement);
    is_assertion(statement)
        && (is_against_itself
            || statement.len() == 3 && is_constant(&statement[2..])
            || text.ends_with("|| true)")
            || text.contains("!(true ||"))
        || text.starts_with("if false")
        || text.starts_with("let _ =") && mentions(statement, &["catch_unwind"])
}
