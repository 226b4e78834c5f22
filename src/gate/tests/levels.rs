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

#[test]
fn a_lost_row_of_a_macro_blocks() {
    let row = "macro_rules! row { ($a:expr => $b:expr) => { assert_eq!(heat($a), $b); }; }";
    let rows = "macro_rules! rows { ($($a:expr => $b:expr),*) => { $(row!($a => $b);)* }; }";
    let (calls, table) = ("row!(1 => 2); row!(3 => 6);", "rows!(1 => 2, 3 => 6);");
    for text in [
        format!("#[test] fn t() {{ {row} {calls} }}"),
        format!("#[test] fn t() {{ {row} {rows} {table} }}"),
        format!("{row} #[test] fn t() {{ {calls} }}"),
        format!("{row} {rows} #[test] fn t() {{ {table} }}"),
        format!("{row} fn all() {{ {calls} }} #[test] fn t() {{ all(); }}"),
        // The macros of another crate.
        format!("#[test] fn t() {{ {calls} }}"),
        format!("#[test] fn t() {{ {table} }}"),
        table.to_owned(),
    ] {
        let lost = text.replace(" row!(3 => 6);", "").replace(", 3 => 6", "");
        for (new, level) in [
            (text.replace("=> 2", "=> 5"), Review),
            (lost.replace("=> 2", "=> 5"), Block),
            (lost, Block),
        ] {
            let found = findings(&[("tests/a.rs", &text)], &[("tests/a.rs", &new)]).unwrap();
            assert_eq!(
                Vec::from_iter(found.iter().map(|it| it.level)),
                [level],
                "{new}"
            );
        }
    }
}

#[test]
fn a_macros_input_that_only_loses_values_blocks() {
    for (call, from, to, level) in [
        ("each!(heat, (1, 2, 0))", ", 0", "", Block),
        ("each!(u8 u16 i8)", " i8", "", Block),
        ("each!(-1 -2 3)", " 3", "", Block),
        ("each!(-1 -2 3)", "-2", "2", Review),
        ("each!(heat(1, 2), &pot.clone())", ", 2", "", Review),
        (
            "each!(heat(1, 2), &pot.clone())",
            "&pot.clone()",
            "pot",
            Review,
        ),
    ] {
        let found = after_edits(&format!("#[test] fn t() {{ {call}; }}"), &[(from, to)]);
        assert_eq!(found[0].level, level, "{call} without {from}");
    }
}
