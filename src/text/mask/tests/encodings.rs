//! Known values, as programs encode them.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};

use super::*;

/// Checks that each of the forms is hidden as a whole.
#[track_caller]
fn check_forms(secret: &str, forms: &[&str]) {
    let masker = masker_with(&[("SHOP_SECRET", secret)]);
    for form in forms {
        check_with(&masker, &format!("sent «{form}» twice"));
    }
}

#[test]
fn hides_a_value_that_is_escaped_once_or_twice() {
    let forms = [
        r#"a\"b\\c/é<'9"#,
        r#"a\\\"b\\\\c/é<'9"#,
        r#"a\"b\\c/\u00e9<'9"#,
        r#"a\\\"b\\\\c/\\u00e9<'9"#,
        r#"a\"b\\c\/\u00e9<'9"#,
        r#"a\"b\\c/é\u003c'9"#,
        r#"a\"b\\c/\xc3\xa9<\'9"#,
    ];
    check_forms(r#"a"b\c/é<'9"#, &forms);
    check_forms("made\x01up-9", &[r"made\u{1}up-9", r"made\u0001up-9"]);
}

#[test]
fn hides_a_value_in_a_url() {
    let forms = [
        "a%2Fb%20c%2Bd%2De%21%7E%C3%A9",
        "a%2Fb%20c%2Bd-e%21~%C3%A9",
        "a%2fb%20c%2bd-e%21~%c3%a9",
        "a%2Fb+c%2Bd-e%21%7E%C3%A9",
        "a%2Fb%20c%2Bd-e!~%C3%A9",
        "a/b%20c%2Bd-e%21~%C3%A9",
        "a%2Fb%20c+d-e!~%C3%A9",
        "a/b%20c+d-e!~%C3%A9",
    ];
    check_forms("a/b c+d-e!~é", &forms);
}

#[test]
fn hides_a_value_in_markup() {
    let forms = [
        r#"a&lt;b&gt;&amp;"c'/9"#,
        "a&lt;b&gt;&amp;&quot;c&apos;/9",
        "a&lt;b&gt;&amp;&quot;c&#39;/9",
        "a&lt;b&gt;&amp;&quot;c&#x27;/9",
        "a&lt;b&gt;&amp;&quot;c&#x27;&#x2F;9",
        "a&lt;b&gt;&amp;&#34;c&#39;/9",
    ];
    check_forms(r#"a<b>&"c'/9"#, &forms);
}

#[test]
fn hides_a_values_bytes() {
    let forms = [
        "6d6164652d75702d39",
        "6D6164652D75702D39",
        "109, 97, 100, 101, 45, 117, 112, 45, 57",
        "109,97,100,101,45,117,112,45,57",
        "6d, 61, 64, 65, 2d, 75, 70, 2d, 39",
    ];
    check_forms("made-up-9", &forms);
}

#[test]
fn hides_a_value_wherever_it_lies_in_base64() {
    let secret = "made???up>>>4711";
    let masker = masker_with(&[("SHOP_SECRET", secret)]);
    for engine in [STANDARD, URL_SAFE_NO_PAD] {
        check_with(&masker, &format!("sent «{}» twice", engine.encode(secret)));
        for before in ["", "a", "a:", "me:"] {
            for after in ["", ":", ":x", ":xy"] {
                let encoded = engine.encode(format!("{before}{secret}{after}"));
                let masked = masker.mask(&encoded);
                let (left, right) = masked.split_once(MASK).expect(&encoded);
                assert!(left.len() <= 4 && right.len() <= 8, "{masked}");
            }
        }
    }
}

#[test]
fn the_password_in_a_url_is_known_decoded_too() {
    let masker = masker_with(&[("DATABASE_URL", "postgres://app:plum%404711@db/shop")]);
    check_with(&masker, "«plum%404711» is «plum@4711»");
}

#[test]
fn each_line_of_a_value_is_known_encoded_too() {
    let lines = "first-line-of-the-key\nsecond-line-of-the-key";
    check_forms(lines, &[&STANDARD.encode("second-line-of-the-key")]);
    check_forms("made1\nup2\nkey3", &[r"made1\nup2\nkey3"]);
}

#[test]
fn a_thousand_values_are_all_hidden() {
    let value = |number: u32| crate::text::digest([number.to_string().as_str()], 12);
    let masker = Masker::new((0..1000).map(|number| ("SHOP_SECRET".into(), value(number))));
    check_with(&masker, &format!("«{}» «{}»", value(0), value(999)));
    check_with(&masker, &value(1000));
}
