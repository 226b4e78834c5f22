//! Reads a Rust backtrace.

use std::sync::LazyLock;

use regex::Regex;

use super::location::location_with_column;
use crate::model::{Frame, Location};
use crate::text::{contains_any, pattern, starts_with_any};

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

/// Where a thread begins.
const OF_THE_C_LIBRARY: [&str; 3] = ["start_thread", "clone", "clone3"];

/// The frames of the panic at `site`, or of the last one if none is there, without the runtime's own.
pub fn frames(output: &str, site: Option<&Location>) -> Vec<Frame> {
    let trace = match site.and_then(|site| output.rsplit_once(&format!("panicked at {site}"))) {
        // A panic during this one's unwinding prints a trace even if this one did not.
        Some((_, rest)) => rest
            .split_once("stack backtrace:")
            .filter(|(between, _)| !between.contains(" panicked at ")),
        None => output.rsplit_once("tack backtrace:"),
    };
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
                function: without_hashes(address.map_or(function, |(_, name)| name)),
                location: None,
            });
        }
    }
    frames.retain(|frame| match &frame.location {
        _ if OF_THE_C_LIBRARY.contains(&frame.function.as_str()) => false,
        Some(place) => {
            !(place.is_foreign() && contains_any(&place.file, &["/rustc/", "/rustlib/"]))
        }
        None => !starts_with_any(frame.function.trim_start_matches('<'), &RUNTIME),
    });
    frames
}

/// A full backtrace has one behind a function's name, or behind each crate's.
fn without_hashes(function: &str) -> String {
    static HASH: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"::h[0-9a-f]{16}$|\[[0-9a-f]{12,16}\]"));
    HASH.replace_all(function, "").into_owned()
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
    fn a_full_trace_is_tidied_and_belongs_only_to_its_own_panic() {
        let output =
            "thread 't' panicked at src/a.rs:1:1:\nhot\nthread 't' panicked at src/b.rs:2:1:\ncold
stack backtrace:
   0: 0x1 - core[c1f1a4ba060b9bfa]::fmt::write
   1: 0x2 - kiln::cool::h0123456789abcdef
   2: 0x3 - start_thread
      at nptl/pthread_create.c:442:8
   3: 0x4 - clone3";
        let functions = |site| {
            let frames = super::frames(output, super::location_with_column(site).as_ref());
            Vec::from_iter(frames.into_iter().map(|frame| frame.function))
        };
        assert_eq!(functions("src/a.rs:1:1"), [""; 0]);
        assert_eq!(functions("src/b.rs:2:1"), ["kiln::cool"]);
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
