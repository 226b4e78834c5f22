//! Places a test in a plane by reading it.

use super::code::{is_assertion, operands};
use crate::model::Plane;
use crate::source::catalog::{Catalog, Role, Unit, WAYS_OUT, helpers_of, meanings};
use crate::source::token::{Kind, Tok, flatten, mentions, render, starts_with, statements};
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

/// A rough count of what a test and its helpers check. It tells a loss from a rewrite.
pub struct Checks {
    /// Assertions, and calls of the helpers that make one.
    assertions: usize,
    /// With `unwrap` and its kin, and without those that a condition, a loop or a closure stands over.
    certain: usize,
    ways_out: usize,
    has_a_plane: bool,
    must_fail: bool,
}

impl Checks {
    pub fn of(catalog: &Catalog, test: &Unit) -> Self {
        let helpers = helpers_of(catalog, test, &test.body);
        let bodies = || helpers.iter().copied().chain([test]).map(|unit| &unit.body);
        let is_assertion = |tok: &Tok| {
            tok.kind == Kind::Name
                && tok.last_name().contains("assert")
                && !tok.text.starts_with("debug_")
        };
        let checking = helpers
            .iter()
            .filter(|it| flatten(&it.body).any(is_assertion));
        let checking = Vec::from_iter(checking.map(|it| it.name.as_str()));
        let is_a_check = |tok: &Tok| is_assertion(tok) || checking.contains(&tok.last_name());
        let can_fail = |tok: &Tok| is_a_check(tok) || tok.is_any(&["?", "unwrap", "unwrap_err"]);
        let is_a_way_out =
            |tok: &&Tok| WAYS_OUT.contains(&tok.last_name()) || tok.last_name() == "catch_unwind";
        let is_certain = |it: &&[Tok]| {
            !starts_with(it, &["if", "match", "for", "while", "#", "{"])
                && !it.iter().any(|tok| tok.is_any(&["|", "||"]))
        };
        let certain = bodies().flat_map(|it| statements(it)).filter(is_certain);
        Self {
            assertions: bodies().map(|it| count_in(it, &is_a_check)).sum(),
            certain: certain.map(|it| count_in(it, &can_fail)).sum(),
            ways_out: bodies()
                .flat_map(|it| flatten(it))
                .filter(is_a_way_out)
                .count(),
            has_a_plane: plane(catalog, test).is_some(),
            must_fail: test.attribute("should_panic").is_some(),
        }
    }

    pub fn lack_some_of(&self, old: &Self) -> bool {
        self.assertions < old.assertions
            || self.certain < old.certain
            || self.ways_out > old.ways_out
            || old.has_a_plane && !self.has_a_plane
            || self.must_fail && !old.must_fail
    }
}

/// At any depth, outside the statements that cannot fail.
fn count_in(toks: &[Tok], is_counted: &dyn Fn(&Tok) -> bool) -> usize {
    let live = statements(toks).into_iter().filter(|it| !cannot_fail(it));
    live.flatten()
        .map(|tok| usize::from(is_counted(tok)) + count_in(&tok.inner, is_counted))
        .sum()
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
fn cannot_fail(statement: &[Tok]) -> bool {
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
