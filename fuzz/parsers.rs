//! One program for every target, since each would link the whole library. `FUZZ_TARGET` chooses.

#![no_main]

use std::env;
use std::hash::{DefaultHasher, Hasher};
use std::sync::LazyLock;

use cargo_failure_classify::fuzzing::TARGETS;

const STRETCHED_LENGTH: usize = 256 * 1024;

static STRETCHES: LazyLock<bool> = LazyLock::new(|| env::var_os("FUZZ_STRETCH").is_some());
static CHECK: LazyLock<fn(&[u8])> = LazyLock::new(|| {
    let wanted = env::var("FUZZ_TARGET").unwrap_or_default();
    let Some((_, check)) = TARGETS.iter().find(|(name, _)| *name == wanted) else {
        let names: Vec<_> = TARGETS.iter().map(|(name, _)| *name).collect();
        eprintln!("set FUZZ_TARGET to one of: {}", names.join(" "));
        std::process::exit(2);
    };
    *check
});

/// Repeats a few bytes or lines of the input, so that work which is not linear shows as a timeout.
fn stretched(input: &[u8]) -> Vec<u8> {
    let mut hasher = DefaultHasher::new();
    hasher.write(input);
    let [by_line, count, place @ ..] = hasher.finish().to_le_bytes().map(usize::from);
    let (parts, most): (Vec<_>, _) = match by_line % 2 {
        0 => (input.chunks(1).collect(), 16),
        _ => (input.split_inclusive(|&byte| byte == b'\n').collect(), 4),
    };
    let (before, rest) = parts.split_at((place[0] << 8 | place[1]) % parts.len().max(1));
    let repeated = rest[..rest.len().min(count % most + 1)].concat();
    let times = STRETCHED_LENGTH / repeated.len().max(1);
    [before.concat(), repeated.repeat(times), rest.concat()].concat()
}

libfuzzer_sys::fuzz_target!(init: { LazyLock::force(&CHECK); }, |input: &[u8]| {
    if *STRETCHES { CHECK(&stretched(input)) } else { CHECK(input) }
});
