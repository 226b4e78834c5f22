//! Picks the variables' values that must not be shown.

use percent_encoding::percent_decode_str;

use super::names::{self, Secrecy};
use super::values;

const SHORTEST_VALUE: usize = 8;
/// A password such as `postgres` is also a word in test names and paths, which must stay whole.
const SHORTEST_WORD_OR_NUMBER: usize = 12;
/// The short lines of a value that has several are punctuation and headings.
const SHORTEST_LINE: usize = 16;

/// The secrets that a variable holds.
pub fn secrets_of(name: &str, value: &str) -> Vec<String> {
    let value = value.trim();
    let mut secrets = passwords_in(value);
    if let Some(secrecy) = names::secrecy(&name.to_ascii_uppercase()) {
        secrets.extend(under_a_secrets_name(value, secrecy));
    }
    secrets
}

/// A URL or a connection string holds a password, whatever the variable is called.
fn passwords_in(value: &str) -> Vec<String> {
    let mut passwords = Vec::new();
    if value.contains(['@', '=']) && !value.contains('\n') {
        for password in super::secrets_in(value) {
            passwords.push(password.to_owned());
            passwords.push(percent_decode_str(password).decode_utf8_lossy().into());
        }
    }
    passwords.retain(|password| could_be_secret(password, Secrecy::Certain));
    passwords
}

/// The value, and those of its parts that a program may print alone.
fn under_a_secrets_name(value: &str, secrecy: Secrecy) -> Vec<String> {
    let mut secrets = Vec::new();
    if could_be_secret(value, secrecy) {
        secrets.push(value.to_owned());
    }
    if value.contains('\n') {
        for line in value.lines().map(str::trim) {
            if line.len() >= SHORTEST_LINE && !line.starts_with("-----") {
                secrets.push(line.to_owned());
            }
        }
    } else if !value.starts_with('{') {
        // One variable may hold a list of keys.
        for member in value.split([',', ' ']) {
            if could_be_secret(member, Secrecy::Unlikely) {
                secrets.push(member.to_owned());
            }
        }
    }
    secrets
}

fn could_be_secret(value: &str, secrecy: Secrecy) -> bool {
    let is_word = value
        .bytes()
        .all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    let is_number = value.bytes().all(|byte| byte.is_ascii_digit());
    let shortest = if is_word || is_number {
        SHORTEST_WORD_OR_NUMBER
    } else {
        SHORTEST_VALUE
    };
    value.len() >= shortest
        && !values::is_place(value)
        && (secrecy.covers(value) || value.starts_with('{'))
}
