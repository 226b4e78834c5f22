//! Picks the variables' values that must not be shown.
//!
//! A variable is masked by where it is set:
//!
//! - The environment; cargo's `[env]`, from its files and `--config`, in each version that is run:
//!   if it has a secret's name. Under any name, so is the password in a URL or a connection string.
//! - A dotenv file: the same, and under any name if it looks random.
//! - A dotenv file, with the same value as in a dotenv file or template in git's `HEAD`: as in the
//!   environment, but only if it also looks random. Committed dummies stay readable, and change no
//!   signature.
//! - A template: `.env.example`, `.sample`, `.template`, `.tmpl`, `.tpl`, `.dist`: never.
//!
//! A value must have 8 characters, or 12 if it is a number or a lower-case word, so that
//! `DB_PASSWORD=postgres` does not erase `postgres` from the tests' names. Hosts, paths and URLs
//! stay readable, as does a random value under a name such as `*_HOST`, `*_BUCKET` or `*_COMMIT`.
//! In a multi-line value, each line of 16 characters or more is masked.
//!
//! Dotenv files are `.env`, `.env.*` and `*.env`. They are read before any test runs, and by `log`:
//! from the current folder, the workspace's root and its members, every folder above those, and up
//! to 200 folders below, starting with `tests` and `config`. Only regular files are read, up to 256
//! KiB of each. Without git, no value counts as committed.

use percent_encoding::percent_decode_str;

use super::names::{self, Secrecy};
use super::values;

const SHORTEST_VALUE: usize = 8;
/// A password such as `postgres` is also a word in test names and paths, which must stay whole.
const SHORTEST_WORD_OR_NUMBER: usize = 12;
/// The short lines of a value that has several are punctuation and headings.
const SHORTEST_LINE: usize = 16;

/// Where a variable is set, which says how likely it is to hold a secret.
#[derive(Clone, Copy, Debug)]
pub enum VariableSource {
    /// The environment, or cargo's `[env]`. It is full of hashes and ids, so a name must tell.
    Environment,
    /// A dotenv file that is kept from others, so a random value is secret under any name.
    PrivateFile,
    /// A dotenv file in git. Its dummies are public, and may be words in tests' names and
    /// messages, so a value must have a secret's name and look random too.
    CommittedFile,
}

/// The secrets that a variable holds.
pub fn secrets_of(name: &str, value: &str, source: VariableSource) -> Vec<String> {
    let value = value.trim();
    let mut secrets = passwords_in(value);
    if let Some(secrecy) = names::secrecy(&name.to_ascii_uppercase()) {
        secrets.extend(under_a_secrets_name(value, secrecy));
    }
    match source {
        VariableSource::Environment => {}
        VariableSource::PrivateFile if names::is_of_a_plain_setting(name) => {}
        VariableSource::PrivateFile => secrets.extend(random_words_in(value)),
        VariableSource::CommittedFile => {
            secrets.retain(|secret| !random_words_in(secret).is_empty())
        }
    }
    secrets
}

/// The words that look like keys, in a value that may be a list, a header or JSON.
fn random_words_in(value: &str) -> Vec<String> {
    let mut random = Vec::new();
    for word in value.split(|c: char| c.is_whitespace() || matches!(c, ',' | ';' | '"')) {
        // Base64 has slashes too, but also capitals.
        let is_relative_path = word.contains('/') && !word.contains(char::is_uppercase);
        if is_relative_path || values::is_place(word) || values::is_host_or_file(word) {
            continue;
        }
        // A loader may cut a value at `=`, and a program may split `user:key@host`.
        for part in word.split(['=', ':', '@']).chain([word]) {
            if values::looks_random(part)
                && !values::is_slug(part)
                && !values::is_host_or_file(part)
            {
                random.push(part.to_owned());
            }
        }
    }
    random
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
    let is_pem_heading = value.starts_with("-----") && value.matches("-----").count() == 2;
    // `made.up` is a likely password, but `certs/dev.pem` only says where a key is.
    let may_be_a_place = secrecy != Secrecy::Certain || value.contains('/');
    let is_place = values::is_place(value)
        || (may_be_a_place && values::is_host_or_file(value) && !values::looks_random(value));
    value.len() >= shortest
        && !is_place
        && !is_pem_heading
        && (secrecy.covers(value) || value.starts_with('{'))
}
