//! Judges whether a name is a secret's, and whether a value could be one.

use crate::text::starts_with_any;

/// Every name that [`secrecy`] accepts holds one of these, in some case.
pub const HINTS: &[&str] = &[
    "pass",
    "pwd",
    "secret",
    "token",
    "key",
    "credential",
    "auth",
    "_pat",
];

const CERTAIN_ENDINGS: &[&str] = &["password", "passwd", "passphrase", "secret"];
const KEY_KINDS: &[&str] = &[
    "api",
    "access",
    "secret",
    "private",
    "signing",
    "encryption",
    "master",
    "account",
    "license",
    "auth",
    "client",
    "deploy",
    "ssh",
];
const TOKEN_KINDS: &[&str] = &[
    "api", "access", "auth", "refresh", "bearer", "session", "security", "private", "secret", "id",
    "csrf", "oauth", "registry", "github", "gitlab", "slack", "bot",
];
/// Last words that name a fact about a secret, as in `TOKEN_FILE`.
const FACTS: &[&str] = &[
    "file", "path", "dir", "url", "uri", "endpoint", "host", "id", "name", "user", "username",
    "type", "kind", "provider", "helper", "sock", "header", "env", "var",
];

/// How strongly a name says that its value is secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Secrecy {
    /// `password`, `api_key`: whatever the value is.
    Certain,
    /// `token`, `auth`: lexers and test runners use these words too, so the value decides.
    Possible,
}

/// Reads a name in any case style. `None` is an ordinary name.
pub fn secrecy(name: &str) -> Option<Secrecy> {
    let words = words(name);
    let (last, before) = words.split_last()?;
    let is_variable = !name.bytes().any(|byte| byte.is_ascii_lowercase());
    let is_of_kind = |noun: &str, kinds: &[&str]| match last.strip_suffix(noun) {
        Some("") => before.last().is_some_and(|kind| kinds.contains(&&**kind)),
        Some(kind) => kinds.contains(&kind),
        None => false,
    };
    let is_certain = |word: &str| CERTAIN_ENDINGS.iter().any(|end| word.ends_with(end));

    if is_certain(last) || is_of_kind("key", KEY_KINDS) || is_of_kind("token", TOKEN_KINDS) {
        return Some(Secrecy::Certain);
    }
    let is_qualified_variable = is_variable && !before.is_empty();
    match last.as_str() {
        // On its own, this is a test runner's verdict.
        "pass" if before.is_empty() && name != "pass" && !name.starts_with("--") => None,
        "pwd" => Some(Secrecy::Certain),
        "token" | "pass" if is_qualified_variable => Some(Secrecy::Certain),
        "key" | "pat" if is_qualified_variable => Some(Secrecy::Possible),
        "token" | "pass" | "auth" | "authorization" | "credential" | "credentials" => {
            Some(Secrecy::Possible)
        }
        _ if is_variable && !FACTS.contains(&last.as_str()) => {
            let holds_secret = before
                .iter()
                .any(|word| is_certain(word) || word == "token")
                || name.contains("API_KEY");
            holds_secret.then_some(Secrecy::Possible)
        }
        _ => None,
    }
}

fn words(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut previous = '_';
    for c in name.chars() {
        if c.is_ascii_alphabetic() {
            let continues = previous.is_ascii_uppercase()
                || (previous.is_ascii_lowercase() && c.is_ascii_lowercase());
            match words.last_mut() {
                Some(word) if continues => word.push(c.to_ascii_lowercase()),
                _ => words.push(c.to_ascii_lowercase().to_string()),
            }
        }
        previous = c;
    }
    words
}

/// Whether a value looks made up by a machine or for a login, rather than like a word or a place.
pub fn looks_generated(value: &str) -> bool {
    let has = |test: fn(&u8) -> bool| value.as_bytes().iter().any(test);
    let is_mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic);
    let is_long = value.len() >= 16 && !is_type_name(value);
    let is_code = value.contains("::") || value.contains(['(', '<', '{', '`', ' ']);
    (is_long || (is_mixed && value.len() >= 6)) && !is_code && !is_place(value)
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
