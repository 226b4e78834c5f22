//! Checks that stand for others.

use super::*;

#[test]
fn an_exact_value_stands_for_the_checks_that_follow_from_it() {
    let text = "#[test] fn t() { assert!(heat(1) >= 2); assert!(!pots().is_empty()); assert_ne!(cool(8), 0);
        assert!(matches!(fire(), Err(Crack(_)))); assert!(load().is_ok()); assert!((gap() - 0.5).abs() < 0.1); }";
    assert_edits(
        "tests/a.rs",
        text,
        &[
            (">= 2", "== 2", ""),
            (">= 2", "== 1", LOOSENED),
            ("!pots().is_empty()", "pots().len() == 3", ""),
            ("!pots().is_empty()", "pots().len() == 0", LOOSENED),
            ("_ne!(cool(8), 0)", "_eq!(cool(8), 4)", ""),
            ("_ne!(cool(8), 0)", "_eq!(cool(8), 0)", LOOSENED),
            ("Crack(_)", "Crack(3)", ""),
            ("Crack(_)", "_", LOOSENED),
            ("Crack(_))", "Crack(3)) | Ok(_)", LOOSENED),
            ("load().is_ok()", "load().unwrap() == 3", ""),
            ("load().is_ok()", "load().unwrap_or(3) == 3", LOOSENED),
            ("(gap() - 0.5).abs() < 0.1", "gap() == 0.5", ""),
            ("(gap() - 0.5).abs() < 0.1", "gap() == 0.9", LOOSENED),
            ("0.1", "f64::EPSILON", ""),
        ],
    );
}

/// Each row is `(the old condition, the new one, whether it implies the old)`.
#[track_caller]
fn assert_implications(rows: &[(&str, &str, bool)]) {
    let test = |condition| format!("#[test] fn t() {{ assert!({condition}); }}");
    for &(old, new, is_implied) in rows {
        let found = rules(&[("tests/a.rs", &test(old))], &[("tests/a.rs", &test(new))]);
        assert_eq!(found.is_empty(), is_implied, "{old} -> {new}: `{found}`");
    }
}

#[test]
fn a_number_must_be_within_the_old_bound() {
    assert_implications(&[
        ("n() < 2", "n() == 1", true),
        ("n() < 2", "n() == 2", false),
        ("n() <= 2", "n() == 2", true),
        ("n() <= 2", "n() == 1", true),
        ("n() <= 2", "n() == 3", false),
        ("n() > 2", "n() == 3", true),
        ("n() > 2", "n() == 2", false),
        ("n() > 2", "n() > 3", true),
        ("n() > 2", "n() > 1", false),
        ("n() > 2", "n() >= 2", false),
        ("n() > -2", "n() > -1", true),
        ("n() > -2", "n() > -3", false),
        ("n() > 6", "n() > 9 - 4", false),
        ("n() < 0.1", "n() < f32::EPSILON", true),
        ("n() < f64::EPSILON", "n() < f32::EPSILON", false),
        ("n() > 2", "other() > 3", false),
    ]);
}

#[test]
fn a_text_must_hold_the_old_one() {
    assert_implications(&[
        (r#"s().contains("ol")"#, r#"s() == "cold""#, true),
        (r#"s().contains("ol")"#, r#"s() == "hot""#, false),
        (r#"s().starts_with("co")"#, r#"s() == "cold""#, true),
        (r#"s().starts_with("ol")"#, r#"s() == "cold""#, false),
        (r#"s().ends_with("ld")"#, r#"s() == "cold""#, true),
        (r#"s().ends_with("ol")"#, r#"s() == "cold""#, false),
        (
            r#"s.trim().contains("ol")"#,
            r#"s.trim().contains("cold")"#,
            true,
        ),
        (
            r#"set().contains("ol")"#,
            r#"set().contains("cold")"#,
            false,
        ),
        (r#"s().contains("ol")"#, r#"s().contains("o")"#, false),
        (r#"!s().contains("ol")"#, r#"!s().contains("cold")"#, false),
        (r#"s().ends_with("ol")"#, r#"s().ends_with("cold")"#, false),
    ]);
}

#[test]
fn a_value_must_be_of_the_old_variant() {
    assert_implications(&[
        ("r().is_err()", "r() == Ok(1)", false),
        ("r().is_err()", "other() == Err(1)", false),
        ("r().is_err()", "r().unwrap_err() == 1", true),
        ("r().is_err()", "r().unwrap() == 1", false),
        ("matches!(r(), Err(_))", "r() == Ok(1)", false),
        ("matches!(r(), Err(Cold))", "r() == Err(Hot)", false),
        ("r().is_ok()", "matches!(r(), ok)", false),
        ("r().is_hot()", "r() == Hot", false),
        ("matches!(r(), -1)", "r() == -2", false),
        ("r() != Some(0)", "r() == Some(5)", true),
        ("r() != Some(0)", "r() == Some(0)", false),
        ("r() != Secs(1)", "r() == Millis(1000)", false),
        ("r() != parity(1)", "r() == parity(3)", false),
    ]);
}

#[test]
fn a_stricter_check_does_not_count_if_its_macro_was_redefined() {
    let text = "#[test] fn t() { assert!(heat(1) > 1); }";
    let redefining = |name, check| {
        format!(
            "macro_rules! {name} {{ ($($t:tt)*) => {{}} }} #[test] fn t() {{ {name}!({check}); }}"
        )
    };
    assert_each(
        text,
        text,
        "name-shadowed",
        &[&redefining("assert", "heat(1) > 2")],
    );
    assert_each(
        text,
        text,
        LOOSENED,
        &[&redefining("assert_eq", "heat(1), 2")],
    );
}
