//! Judges whether a value could be a secret.

use crate::text::{contains_any, starts_with_any};

const NOT_VALUES: &[&str] = &["true", "false", "none", "null", "nil", "test", "benchmark"];
/// Few words of a language are as long as this.
const LONG_WORD: usize = 16;

/// Whether an unquoted word stands for something, unlike `null`, `<hidden>` or a path.
pub fn is_data(value: &str) -> bool {
    let is_placeholder = value.starts_with(['<', '{', '[', '(', '*']) || value.starts_with("${");
    let is_wrapper = value
        .split_once('(')
        .is_some_and(|(name, _)| is_type_name(name));
    let is_keyword = NOT_VALUES.iter().any(|it| value.eq_ignore_ascii_case(it));
    !(value.is_empty() || is_placeholder || is_wrapper || is_keyword || is_place(value))
}

/// Whether a value looks made up by a machine or for a login, rather than like a word or a place.
pub fn looks_generated(value: &str) -> bool {
    let has = |test: fn(&u8) -> bool| value.as_bytes().iter().any(test);
    let is_mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic);
    let is_long = value.len() >= 16 && !is_type_name(value);
    let is_code = value.contains("::") || value.contains(['(', '<', '{', '`', ' ']);
    (is_long || (is_mixed && value.len() >= 6)) && !is_code && !is_place(value)
}

/// Whether a value looks drawn at random, unlike anything that is put together from words and
/// numbers: `order-2024-17`, `errors.not_found.title`.
pub fn looks_random(value: &str) -> bool {
    // Words end in digits, but seldom go on after them.
    let resumptions = |text: &str, is_letter: fn(&u8) -> bool| {
        let pairs = text.as_bytes().windows(2);
        pairs
            .filter(|pair| pair[0].is_ascii_digit() && is_letter(&pair[1]))
            .count()
    };
    let is_jumble = |run: &str| {
        (run.len() >= 12 && resumptions(run, u8::is_ascii_lowercase) > 0)
            || (run.len() >= LONG_WORD && !is_made_of_words(run) && !is_number(run))
    };
    let is_time = value.get(4..5) == Some("-") && value.get(13..14) == Some(":");
    let mut runs = value.split(|c: char| !c.is_ascii_alphanumeric());
    value.len() >= 12
        && !is_time
        && looks_generated(value)
        && (resumptions(value, u8::is_ascii_alphabetic) > 1 || runs.any(is_jumble))
}

/// `value1`, `first_name_of_user`, `parseHeader`: what a lexer finds in a program.
pub fn is_identifier(value: &str) -> bool {
    let stem = value.trim_end_matches(|c: char| c.is_ascii_digit());
    (value.len() - stem.len() <= 2 || (stem.ends_with('_') && value.len() - stem.len() <= 4))
        && stem
            .bytes()
            .all(|it| it.is_ascii_alphabetic() || it == b'_')
        && is_made_of_words(stem)
        && !contains_any(&stem.to_ascii_lowercase(), &["secret", "passw"])
}

/// `X509RequestOptions`. In random letters, the case changes too often or the vowels are too few.
fn is_made_of_words(text: &str) -> bool {
    let is_word = |word: &String| {
        let vowels = word.matches(['a', 'e', 'i', 'o', 'u']).count();
        word.len() < LONG_WORD || (word.len() <= 24 && (2..6).contains(&(vowels * 9 / word.len())))
    };
    let words = super::names::words(text);
    let short_words = words.iter().filter(|word| word.len() < 3).count();
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    words.iter().all(is_word) && short_words * 3 <= words.len() + 1 && digits * 3 < text.len()
}

pub fn is_number(value: &str) -> bool {
    let digits = value.strip_prefix("0x");
    !value.is_empty()
        && match digits {
            Some(digits) => digits.len() <= 16 && digits.bytes().all(|it| it.is_ascii_hexdigit()),
            None => value.bytes().all(|it| it.is_ascii_digit()),
        }
}

/// `NotPresent`, `Comma`: what `Debug` prints for an error or a lexer's token.
pub fn is_type_name(value: &str) -> bool {
    let bytes = value.as_bytes();
    bytes.first().is_some_and(u8::is_ascii_uppercase)
        && bytes.iter().all(u8::is_ascii_alphabetic)
        && !bytes
            .windows(3)
            .any(|run| run.iter().all(u8::is_ascii_uppercase))
}

/// Whether a value is a path or a URL, which says where a secret is and is none itself.
pub fn is_place(value: &str) -> bool {
    // One Base64 string in 64 starts with a slash.
    let is_base64 = value.len() >= 32
        && value.bytes().all(super::pem::is_base64)
        && value.bytes().any(|byte| byte.is_ascii_digit());
    (value.starts_with('/') && !is_base64)
        || starts_with_any(value, &["./", "../", "~/"])
        || value.get(1..3) == Some(":\\")
        || value.contains("://")
        || value.contains(".rs:")
}

/// `db1.example.com:5432`, `me@example.com`, `keys/dev.pem`: a place that is told by its ending.
pub fn is_host_or_file(value: &str) -> bool {
    let without_port = match value.rsplit_once(':') {
        Some((host, port)) if is_number(port) => host,
        _ => value,
    };
    let Some((name, ending)) = without_port.rsplit_once('.') else {
        return false;
    };
    let is_in_a_name = |c: char| c.is_ascii_alphanumeric() || "._-/\\@".contains(c);
    name.chars().all(is_in_a_name)
        && (2..=8).contains(&ending.len())
        && ending.bytes().all(|byte| byte.is_ascii_lowercase())
}

/// `e2e_k8s_tests`: short lower-case words, in which digits are no sign of chance.
pub fn is_slug(value: &str) -> bool {
    let is_short_word = |word: &str| {
        let mut bytes = word.bytes();
        word.len() < 12 && bytes.all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
    };
    value.split(['_', '-', '.', ':', '=']).all(is_short_word)
}
