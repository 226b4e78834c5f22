//! The forms in which programs print a value that they were given.
//!
//! - Strings: escaped by `Debug` or as JSON, once or twice.
//! - URLs: percent-encoded in either case, with `%20` or `+` for a space.
//! - Base64: standard and URL-safe, also inside a longer text such as `user:key`.
//! - Bytes: hex in either case; a list on one line, such as `[109, 97, …]`.
//! - Markup: escaped for XML or HTML.

use std::collections::BTreeSet;
use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

/// Some forms are five times as long as their value, and no key is longer than this.
const LONGEST_ENCODED: usize = 16 << 10;

/// The punctuation that each common percent-encoder leaves as it is.
const KEPT_IN_URLS: [&str; 8] = [
    // Nothing, RFC 3986, Python's `quote`, a form, JavaScript's `encodeURIComponent`
    "",
    "-._~",
    "-._~/",
    "-._*",
    "-._~!*'()",
    // A URL's password, its path and its query
    "-._~!*'()$%&+,",
    "-._~!*'()$%&+,/:;=@[]^|",
    "-._~!*()$%&+,/:;=@[]^|\\?`{}",
];

/// How each common writer of XML or HTML spells `"`, `'` and `/`.
const SPELLINGS_IN_MARKUP: [[&str; 3]; 7] = [
    ["\"", "'", "/"],
    ["&quot;", "'", "/"],
    ["&quot;", "&apos;", "/"],
    ["&quot;", "&#39;", "/"],
    ["&quot;", "&#x27;", "/"],
    ["&quot;", "&#x27;", "&#x2F;"],
    ["&#34;", "&#39;", "/"],
];

/// The value itself, and each encoding of it.
pub fn forms_of(value: &str) -> BTreeSet<String> {
    let mut forms = BTreeSet::from([value.to_owned()]);
    if value.len() > LONGEST_ENCODED {
        return forms;
    }
    forms.extend(in_base64(value));
    forms.extend(as_numbers(value));
    // The other encodings leave letters and digits as they are.
    if !value.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        forms.extend(in_strings(value));
        forms.extend(in_urls(value));
        forms.extend(in_markup(value));
    }
    forms
}

/// Base64 takes three bytes at a time, so a value in a longer text has three spellings.
fn in_base64(value: &str) -> Vec<String> {
    let mut forms = Vec::new();
    for offset in 0..3_usize {
        let bytes = [&[0; 2][..offset], value.as_bytes()].concat();
        let standard = STANDARD.encode(&bytes);
        let url_safe = standard.replace('+', "-").replace('/', "_");
        // A character at either edge may share its six bits with the value's neighbour.
        let start = (offset * 8).div_ceil(6);
        let end = bytes.len() * 8 / 6;
        for encoded in [standard, url_safe] {
            forms.push(encoded[start..end].to_owned());
            // Where the value ends the text, the rest is its own too.
            forms.push(encoded[start..].trim_end_matches('=').to_owned());
            forms.push(encoded[start..].to_owned());
        }
    }
    forms
}

/// Hex, and a list of bytes as `{:?}`, `{:x?}` and JSON write it.
fn as_numbers(value: &str) -> [String; 6] {
    let decimal: Vec<String> = value.bytes().map(|byte| byte.to_string()).collect();
    let hex: Vec<String> = value.bytes().map(|byte| format!("{byte:02x}")).collect();
    [
        hex.concat(),
        hex.concat().to_ascii_uppercase(),
        hex.join(", "),
        hex.join(", ").to_ascii_uppercase(),
        decimal.join(", "),
        decimal.join(","),
    ]
}

/// Escaped by `Debug` or as JSON, and again by what quotes that text in turn.
fn in_strings(value: &str) -> Vec<String> {
    let json = without_quotes(&serde_json::Value::from(value).to_string());
    let ascii_json = with_unicode_escapes(&json, |c| !c.is_ascii());
    let once = [
        without_quotes(&format!("{value:?}")),
        value.as_bytes().escape_ascii().to_string(),
        // As Go and PHP write JSON.
        with_unicode_escapes(&json, |c| matches!(c, '<' | '>' | '&')),
        ascii_json.replace('/', "\\/"),
        ascii_json,
        json,
    ];
    let mut forms = Vec::new();
    for escaped in once {
        forms.push(without_quotes(&format!("{escaped:?}")));
        forms.push(escaped);
    }
    forms
}

fn without_quotes(quoted: &str) -> String {
    quoted[1..quoted.len() - 1].to_owned()
}

fn with_unicode_escapes(json: &str, is_escaped: fn(char) -> bool) -> String {
    let mut escaped = String::new();
    for c in json.chars() {
        if is_escaped(c) {
            for unit in c.encode_utf16(&mut [0; 2]) {
                _ = write!(escaped, "\\u{unit:04x}");
            }
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Percent-encoded, in either case, and with either spelling of a space.
fn in_urls(value: &str) -> Vec<String> {
    let mut forms = Vec::new();
    for kept in KEPT_IN_URLS {
        let (mut upper, mut lower) = (String::new(), String::new());
        for byte in value.bytes() {
            if byte.is_ascii_alphanumeric() || kept.as_bytes().contains(&byte) {
                upper.push(char::from(byte));
                lower.push(char::from(byte));
            } else {
                _ = write!(upper, "%{byte:02X}");
                _ = write!(lower, "%{byte:02x}");
            }
        }
        for encoded in [upper, lower] {
            forms.push(encoded.replace("%20", "+"));
            forms.push(encoded);
        }
    }
    forms
}

fn in_markup(value: &str) -> Vec<String> {
    let text = value.replace('&', "&amp;");
    let text = text.replace('<', "&lt;").replace('>', "&gt;");
    let mut forms = Vec::new();
    for [quote, apostrophe, slash] in SPELLINGS_IN_MARKUP {
        let escaped = text.replace('"', quote).replace('\'', apostrophe);
        forms.push(escaped.replace('/', slash));
    }
    forms
}
