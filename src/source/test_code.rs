//! Says which attributes and macros make a test, or make an item test code.

use super::attributes::expand;
use super::token::{Kind, Tok, arguments};

const TEST_ATTRIBUTES: [&str; 6] = [
    "test",
    "rstest",
    "test_case",
    "test_matrix",
    "proptest",
    "quickcheck",
];
/// Macros that expand to tests and nothing else.
pub const TEST_MACROS: [&str; 4] = ["proptest", "quickcheck", "rusty_fork_test", "doctest"];

/// Whether the attribute turns a function into tests, in some build.
pub fn makes_a_test(attribute: &[Tok]) -> bool {
    let mut names = expand([attribute]).into_iter().map(|it| it.name());
    names.any(|name| TEST_ATTRIBUTES.contains(&name) || name.ends_with("_test"))
}

/// Wider than [`makes_a_test`], for looking up a name that a runner has printed.
pub fn may_make_a_test(name: &str) -> bool {
    name.contains("test") || ["quickcheck", "parameterized", "apply", "bench"].contains(&name)
}

/// Whether the macro gives `#[test]` to each function in it.
pub fn adds_test_attribute(macro_name: &str) -> bool {
    macro_name == "quickcheck"
}

/// Whether the attribute keeps its item out of the product.
///
/// On a type, `#[proptest(…)]` only sets up a derive. A benchmark is test code, but checks nothing.
pub fn marks_test_code(attribute: &[Tok], is_function: bool) -> bool {
    is_cfg_test(attribute)
        || is_function
            && (makes_a_test(attribute)
                || expand([attribute]).iter().any(|it| it.name() == "bench"))
}

/// Whether the attribute is a `cfg` that holds only when tests or doctests are built.
pub fn is_cfg_test(attribute: &[Tok]) -> bool {
    matches!(attribute, [name, condition] if name.is("cfg") && arguments(&condition.inner).into_iter().any(needs_test))
}

fn needs_test(condition: &[Tok]) -> bool {
    match condition {
        [name] => name.is_any(&["test", "doctest"]),
        [name, group] => {
            let mut parts = arguments(&group.inner).into_iter();
            match name.text.as_str() {
                "all" => parts.any(needs_test),
                "any" => parts.len() > 0 && parts.all(needs_test),
                _ => false,
            }
        }
        _ => false,
    }
}

/// Whether a call expands to tests and nothing else.
pub fn is_test_call(macro_name: &str, input: &[Tok]) -> bool {
    TEST_MACROS.contains(&macro_name) || count_tests(input).is_some_and(|count| count > 0)
}

/// Whether the rules of a `macro_rules!` expand to tests and nothing else.
pub fn is_test_template(rules: &[Tok]) -> bool {
    let groups = rules.iter().filter(|tok| tok.kind == Kind::Group);
    let templates = groups.skip(1).step_by(2);
    let total: Option<usize> = templates.map(|group| count_tests(&group.inner)).sum();
    total.is_some_and(|count| count > 0)
}

/// How many test items the tokens hold, or `None` if they hold any other item but `use`.
fn count_tests(toks: &[Tok]) -> Option<usize> {
    let ends_item = |tok: &&Tok| tok.is_any(&["{", ";"]);
    let mut count = 0;
    let mut toks = toks.iter();
    while let Some(tok) = toks.next() {
        match (tok.kind, tok.text.as_str()) {
            (_, "#") => {
                if marks_test_code(&toks.next()?.inner, true) {
                    toks.find(ends_item)?;
                    count += 1;
                }
            }
            // The signs around a repetition, `$( … )*`.
            (Kind::Sign, _) => {}
            (Kind::Group, _) => count += count_tests(&tok.inner)?,
            (_, "use") => _ = toks.find(|tok| tok.is(";"))?,
            (_, "mod") => {
                let body = toks.find(ends_item).filter(|end| end.is("{"))?;
                count += count_tests(&body.inner)?;
            }
            _ => return None,
        }
    }
    Some(count)
}
