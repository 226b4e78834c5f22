use super::*;
use crate::model::Level::{Block, Review};

#[test]
fn a_loss_blocks_even_behind_a_changed_expectation() {
    let text = "fn check(n: i32) { assert!(n > 0); assert!(n < 9) }
        #[test] fn t() { assert_eq!(heat(1), 1); assert_eq!(cool(2), 2); check(heat(3)); check(heat(4));
        open().unwrap(); for n in [5, 6] { check(n); } }";
    let changed = text.replace("(1), 1", "(1), 5");
    for (new, level) in [
        (changed.clone(), Review),
        (text.replace("n < 9", "n < 99"), Review),
        (text.replace("check(heat(4));", ""), Block),
        (text.replace("[5, 6]", "[5]"), Block),
        (changed.replace(".unwrap()", ".ok()"), Block),
        (text.replace("; assert!(n < 9)", ""), Block),
        (
            text.replace("assert_eq!(cool(2), 2)", "assert!(true)"),
            Block,
        ),
        (text.replace("#[test]", "#[test] #[should_panic]"), Block),
        (changed.replace("assert_eq!(cool(2), 2);", ""), Block),
        (changed.replace("check(heat(3));", ""), Block),
        (
            changed.replace("assert_eq!(cool", "if slow() { return } assert_eq!(cool"),
            Block,
        ),
        (
            changed.replace(
                "assert_eq!(cool(2), 2);",
                "if slow() { assert_eq!(cool(2), 2); }",
            ),
            Block,
        ),
    ] {
        let found = findings(&[("tests/a.rs", text)], &[("tests/a.rs", &new)]).unwrap();
        assert_eq!(
            Vec::from_iter(found.iter().map(|it| it.level)),
            [level],
            "{new}"
        );
    }
}
