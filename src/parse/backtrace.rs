//! Reads a Rust backtrace.

use super::location::location_with_column;
use crate::model::{Frame, Location};
use crate::text::{contains_any, starts_with_any};

const RUNTIME: [&str; 10] = [
    "fn(",
    "std::",
    "core::",
    "alloc::",
    "test::",
    "__",
    "_start",
    "rust_begin_unwind",
    "unknown",
    "rust_out::main",
];

/// The frames of the panic at `site`, or else of the last one, without the runtime's own.
pub fn frames(output: &str, site: Option<&Location>) -> Vec<Frame> {
    let from_the_panic = site
        .and_then(|site| output.rfind(&format!("panicked at {site}")))
        .map(|at| &output[at..]);
    let trace = from_the_panic
        .and_then(|text| text.split_once("stack backtrace:"))
        .or_else(|| output.rsplit_once("tack backtrace:"));
    let mut frames: Vec<Frame> = Vec::new();
    let lines = trace.map_or("", |(_, trace)| trace).lines().skip(1);
    for line in lines
        .take_while(|line| line.starts_with(' '))
        .map(str::trim)
    {
        if let (Some(place), Some(frame)) = (line.strip_prefix("at "), frames.last_mut()) {
            frame.location =
                location_with_column(place.trim_start_matches("./").trim_start_matches(".\\"));
        } else if let Some((_, function)) = line.split_once(": ") {
            // A full backtrace has the address in front.
            let address = function
                .split_once(" - ")
                .filter(|it| it.0.trim().starts_with("0x"));
            frames.push(Frame {
                function: address.map_or(function, |(_, name)| name).to_owned(),
                location: None,
            });
        }
    }
    frames.retain(|frame| match &frame.location {
        Some(place) => {
            !(place.is_foreign() && contains_any(&place.file, &["/rustc/", "/rustlib/"]))
        }
        None => !starts_with_any(frame.function.trim_start_matches('<'), &RUNTIME),
    });
    frames
}

pub fn without_backtraces(output: &str) -> String {
    let mut in_trace = false;
    let is_kept = |line: &&str| {
        in_trace = line.eq_ignore_ascii_case("stack backtrace:")
            || in_trace && (line.starts_with(' ') || line.contains("RUST_BACKTRACE"));
        !in_trace
    };
    Vec::from_iter(output.lines().filter(is_kept)).join("\n")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_projects_folder_may_be_named_after_the_compiler() {
        let output = "stack backtrace:\n   0: kiln::fire\n      at ./src/rustc/mod.rs:7:5";
        assert_eq!(super::frames(output, None).len(), 1);
    }

    #[test]
    fn the_runtimes_frames_are_left_out() {
        let output = "stack backtrace:\n   0: core::panicking::panic\n   1: <usize as Index>::index\n      at /rustc/1a/library/core/src/index.rs:2:1\n   2: kiln::fire\n      at ./src/lib.rs:7:5\n   3: <fn() as core::ops::FnOnce<()>>::call_once\nnote: more\n   3: printed later";
        let frames = super::frames(output, None);
        assert_eq!(frames.len(), 1);
        assert_eq!(
            (
                &*frames[0].function,
                frames[0].location.as_ref().unwrap().to_string()
            ),
            ("kiln::fire", "src/lib.rs:7".into())
        );
    }
}
