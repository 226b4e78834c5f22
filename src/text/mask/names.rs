//! Judges whether a name is a secret's.
//!
//! By its name, in any case style, a value is masked as follows:
//!
//! - Ends in `password`, `passwd`, `passphrase`, `pwd` or `secret`; `api_key`, `private_key`,
//!   `access_token` and similar; `*_TOKEN`, `*_PASS`: always; under a plural, each member is.
//! - `pass`, `auth`, `credentials`; a well-known service's key, such as `stripe_key`; `*_KEY`,
//!   `*_PAT`; `SECRET_KEY_BASE`, `api_key_v2` and similar: if it looks generated: 6 characters that
//!   mix letters and digits, or 16 that are not a type's name.
//! - `token`: the same, unless it is an identifier such as `value1`.
//! - Any other `*_key`; `tokens`; a kind of token, as in `token: Ident("…")`: if it looks random:
//!   12 characters or more that are not words and numbers.
//! - `key`; `primary_key`, `cache_key`, `sort_key`, `public_key` and similar; `TOKEN_FILE`,
//!   `SECRET_ID`: never.

use super::values::{is_identifier, looks_generated, looks_random};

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
#[rustfmt::skip]
const KEY_KINDS: &[&str] = &[
    "api", "access", "secret", "private", "signing", "encryption", "decryption", "master",
    "account", "license", "auth", "client", "deploy", "ssh", "hmac", "aes", "jwt",
];
#[rustfmt::skip]
const TOKEN_KINDS: &[&str] = &[
    "api", "access", "auth", "refresh", "bearer", "session", "security", "private", "secret", "id",
    "csrf", "oauth", "registry", "github", "gitlab", "slack", "bot",
];
/// Their keys and tokens are credentials. Those of any other service must look random.
#[rustfmt::skip]
const SERVICES: &[&str] = &[
    "stripe", "openai", "anthropic", "gemini", "aws", "azure", "gcp", "google", "firebase",
    "supabase", "github", "gitlab", "slack", "discord", "telegram", "twilio", "sendgrid",
    "mailgun", "datadog", "sentry", "algolia", "cloudflare", "vault", "npm", "webhook",
];
/// Keys that find things, and public ones. They are often hashes or UUIDs, so no value tells.
#[rustfmt::skip]
const PLAIN_KEY_KINDS: &[&str] = &[
    "primary", "foreign", "sort", "sorting", "partition", "range", "hash", "row", "column",
    "index", "unique", "composite", "natural", "surrogate", "shard", "cluster", "clustering",
    "cache", "map", "lookup", "search", "query", "group", "grouping", "join", "routing",
    "idempotency", "dedup", "dedupe", "deduplication", "object", "blob", "bucket", "file", "path",
    "entry", "item", "record", "node", "parent", "child", "lock", "message", "event", "task",
    "job", "trace", "correlation", "content", "config", "translation", "redis", "storage", "state",
    "start", "end", "first", "last", "next", "prev", "previous", "current", "min", "max", "old",
    "new", "left", "right", "expected", "actual", "missing", "duplicate", "unknown", "public",
    "pub", "publishable", "verifying", "verification", "host",
];
/// Last words that name a fact about a secret, as in `TOKEN_FILE`.
#[rustfmt::skip]
const FACTS: &[&str] = &[
    "file", "path", "dir", "url", "uri", "endpoint", "host", "id", "name", "user", "username",
    "type", "kind", "provider", "helper", "sock", "header", "env", "var",
];
/// Last words that tell one copy of a secret from another, as in `api_key_v2`.
#[rustfmt::skip]
const EDITIONS: &[&str] = &[
    "v", "prod", "production", "staging", "dev", "live", "pem", "string", "confirmation",
];
/// Further facts, which records keep beside a secret.
#[rustfmt::skip]
const DETAILS: &[&str] = &[
    "label", "description", "message", "reason", "error", "format", "algorithm", "encoding",
    "backend", "source", "scope", "scopes", "namespace", "version", "at", "length", "count",
    "enabled", "required", "ref", "span",
];
/// Last words of settings that people need to read, however random they look.
#[rustfmt::skip]
const PLAIN_SETTINGS: &[&str] = &[
    "host", "hostname", "addr", "address", "domain", "region", "bucket", "file", "path", "dir",
    "name", "version", "commit", "revision", "log", "model",
];
/// The fields in which a record keeps the thing that it is named for.
#[rustfmt::skip]
const CARRIERS: &[&str] = &[
    "value", "values", "val", "inner", "data", "raw", "plain", "plaintext", "text", "string",
    "bytes", "content", "contents", "key", "item", "default", "current", "previous", "old", "new",
];

/// How strongly a name says that its value is secret, from the weakest up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secrecy {
    /// `acme_key`, `tokens`: only if the value looks random.
    Unlikely,
    /// `token`: lexers use the word too, so an identifier is no secret.
    Ambiguous,
    /// `auth`, `pass`: if the value looks generated.
    Possible,
    /// `passwords`: each member is certain, but a single value may be a count.
    Plural,
    /// `password`, `api_key`: whatever the value is.
    Certain,
}

impl Secrecy {
    /// Whether this value is a secret under such a name.
    pub fn covers(self, value: &str) -> bool {
        match self {
            Self::Certain => true,
            Self::Plural | Self::Possible => looks_generated(value),
            Self::Ambiguous => looks_generated(value) && !is_identifier(value),
            Self::Unlikely => looks_random(value),
        }
    }

    /// That of a member of a list with such a name.
    pub fn of_member(self) -> Self {
        match self {
            Self::Plural => Self::Certain,
            other => other,
        }
    }

    /// That of a field of a record with such a name.
    pub fn of_field(self, field: &str) -> Option<Self> {
        if ends_in(field, FACTS) || ends_in(field, DETAILS) || is_plain_key(&words(field)) {
            None
        } else if self == Self::Plural || ends_in(field, CARRIERS) {
            Some(self.of_member())
        } else {
            Some(Self::Unlikely)
        }
    }
}

/// Reads a name in any case style. `None` is an ordinary name.
pub fn secrecy(name: &str) -> Option<Secrecy> {
    let mut words = words(name);
    of_words(name, &words).or_else(|| {
        words.last_mut()?.pop().filter(|&end| end == 's')?;
        Some(match of_words(name, &words)? {
            // Models and lexers count tokens.
            Secrecy::Certain
                if words.last()? == "token" && !is_of_kind(&words, "token", TOKEN_KINDS) =>
            {
                Secrecy::Possible
            }
            Secrecy::Certain => Secrecy::Plural,
            Secrecy::Ambiguous => Secrecy::Unlikely,
            other => other,
        })
    })
}

fn of_words(name: &str, words: &[String]) -> Option<Secrecy> {
    let (last, before) = words.split_last()?;
    let is_variable = !name.bytes().any(|byte| byte.is_ascii_lowercase());
    let is_certain = |word: &str| CERTAIN_ENDINGS.iter().any(|end| word.ends_with(end));

    if is_certain(last)
        || is_of_kind(words, "key", KEY_KINDS)
        || is_of_kind(words, "token", TOKEN_KINDS)
    {
        return Some(Secrecy::Certain);
    }
    let is_qualified_variable = is_variable && !before.is_empty();
    let names_a_service = before.iter().any(|word| SERVICES.contains(&&**word));
    match last.as_str() {
        // On its own, this is a test runner's verdict.
        "pass" if before.is_empty() && name != "pass" && !name.starts_with("--") => None,
        "pwd" => Some(Secrecy::Certain),
        "token" | "pass" if is_qualified_variable => Some(Secrecy::Certain),
        "token" if !is_variable && !names_a_service => Some(Secrecy::Ambiguous),
        // Cloud services call the first of an account's two keys so: `COSMOS_PRIMARY_KEY`.
        "key" if before.len() > 1 && name.ends_with("PRIMARY_KEY") => Some(Secrecy::Unlikely),
        "key" if before.is_empty() || is_plain_key(words) => None,
        "key" | "pat" if is_qualified_variable || names_a_service => Some(Secrecy::Possible),
        "key" => Some(Secrecy::Unlikely),
        "token" | "pass" | "auth" | "authorization" | "credential" | "credentials" => {
            Some(Secrecy::Possible)
        }
        _ if EDITIONS.contains(&last.as_str()) && words.len() <= 8 => {
            of_words(name, before).map(|it| it.min(Secrecy::Possible))
        }
        _ if is_variable && !FACTS.contains(&last.as_str()) => {
            let holds_secret = before
                .iter()
                .any(|word| is_certain(word) || word == "token")
                || name.contains("API_KEY");
            holds_secret.then_some(Secrecy::Possible)
        }
        // `secret_key_base`, `password_value`
        "base" | "value" | "hex" if words.len() <= 8 => {
            of_words(name, before).map(|_| Secrecy::Unlikely)
        }
        _ => None,
    }
}

/// Whether the name ends in the noun after one of the kinds, as two words or as one.
fn is_of_kind(words: &[String], noun: &str, kinds: &[&str]) -> bool {
    let Some((last, before)) = words.split_last() else {
        return false;
    };
    match last.strip_suffix(noun) {
        Some("") => before.last().is_some_and(|kind| kinds.contains(&&**kind)),
        Some(kind) => kinds.contains(&kind),
        None => false,
    }
}

fn is_plain_key(words: &[String]) -> bool {
    // Digits part words, so this is `s3_key`.
    is_of_kind(words, "key", PLAIN_KEY_KINDS) || words == ["s", "key"]
}

/// Whether the field holds the name of a setting, as in `name: "DB_PASSWORD", value: "…"`.
pub fn holds_a_name(field: &str) -> bool {
    ends_in(field, &["name", "key", "var", "variable", "header"])
}

/// Whether the field holds the value of such a setting.
pub fn holds_a_value(field: &str) -> bool {
    ends_in(field, &["value", "values", "val", "string"])
}

/// Whether the variable says where or which, as `DB_HOST` and `GIT_COMMIT` do.
pub fn is_of_a_plain_setting(name: &str) -> bool {
    ends_in(name, PLAIN_SETTINGS)
}

fn ends_in(name: &str, endings: &[&str]) -> bool {
    (words(name).last()).is_some_and(|last| endings.contains(&last.as_str()))
}

/// A name's words, in lower case.
pub fn words(name: &str) -> Vec<String> {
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
