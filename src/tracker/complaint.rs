//! What a server says in the body of an error.
//!
//! A report's `reason` quotes it, masked and cut to 300 characters.

use std::io::Read;

use serde_json::Value;

use crate::process::masker;
use crate::text::escape::printable;

const LARGEST_BODY: u64 = 64 << 10;
const LONGEST_QUOTE: usize = 300;

/// One line that is safe to show. `None` for an empty body or a web page.
pub fn read(body: impl Read, authorization: Option<&str>) -> Option<String> {
    let mut bytes = Vec::new();
    body.take(LARGEST_BODY).read_to_end(&mut bytes).ok()?;
    let mut text = match serde_json::from_slice(&bytes) {
        Ok(json) => messages(&json).join(" "),
        Err(_) => Some(String::from_utf8_lossy(&bytes).into_owned())
            .filter(|text| !text.trim_start().starts_with('<'))?,
    };
    // The masker knows a token, but not the encoded form in which we sent it.
    if let Some((_, credentials)) = authorization.and_then(|header| header.split_once(' ')) {
        text = text.replace(credentials, "[REDACTED]");
    }
    let text = anstream::adapter::strip_str(&text).to_string();
    // Masked before it is cut, or the start of a secret would be left.
    let text = masker().mask(&text);
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    let line = Vec::from_iter(words.filter(|word| !word.is_empty())).join(" ");
    let line = printable(&line);
    match line.char_indices().nth(LONGEST_QUOTE) {
        Some((end, _)) => Some(format!("{}...", &line[..end])),
        None => (!line.is_empty()).then(|| line.into_owned()),
    }
}

/// GitHub has `message` and `errors[].message`, and Jira `errorMessages[]` and `errors.FIELD`.
fn messages(json: &Value) -> Vec<&str> {
    let listed = ["errorMessages", "errors"].map(|key| json[key].as_array());
    let by_field = json["errors"].as_object().into_iter();
    std::iter::once(json)
        .chain(listed.into_iter().flatten().flatten())
        .chain(by_field.flat_map(|fields| fields.values()))
        .filter_map(|error| error.as_str().or(error["message"].as_str()))
        .collect()
}
