//! What the fuzzer calls. Each target takes any bytes, and panics only if it has found a fault.
//!
//! Tests compile it too, so that it keeps up with the code. `fuzz/README.md` says how to run it.

mod logs;
mod settings;
mod sources;
#[cfg(test)]
mod tests;
mod text;

/// A target's name, and its check.
pub type Target = (&'static str, fn(&[u8]));

/// Every target.
pub const TARGETS: &[Target] = &[
    ("rust-log", logs::rust_log),
    ("any-log", logs::any_log),
    ("documents", logs::documents),
    ("live", logs::live),
    ("red-stays-red", logs::red_stays_red),
    ("report", logs::report),
    ("own-error", text::own_errors),
    ("mask", text::mask),
    ("saved-text", text::saved_text),
    ("arguments", settings::arguments),
    ("tool-output", settings::tool_output),
    ("config", settings::config),
    ("markdown", sources::markdown),
    ("source", sources::source),
];

/// Cuts the input into reads whose lengths depend on its bytes, so that the fuzzer steers them.
fn reads(input: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut lengths = input.iter().rev().map(|&byte| usize::from(byte % 16) + 1);
    let mut rest = input;
    std::iter::from_fn(move || {
        let length = lengths.next()?.min(rest.len());
        rest.split_off(..length).filter(|read| !read.is_empty())
    })
}
