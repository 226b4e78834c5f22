//! A net for faults of the copies. Each seed makes a small repository with a few awkward but
//! ordinary *traits*, and a short history of edits and commands against one cache. After each
//! command, all that is outside the cache and the store must be as `cargo test` would have left it,
//! and the verdict must be that of `cargo test` in a fresh checkout.
//!
//! `cargo test --test net` is the short run. The long one is
//! `NET_SCENARIOS=300 cargo test --test net -- --nocapture`. A failure prints the command that
//! replays it alone. Read-only folders do not stop root, so run it as another user if you can.
//!
//! | Variable | Chooses | Default |
//! |---|---|---|
//! | `NET_SEED` | the first seed | 0 |
//! | `NET_SCENARIOS` | how many seeds | 8 |
//! | `NET_PROGRAM` | the program under test | the one just built |
//! | `NET_TRAITS` | the traits to draw from, by the starts of their names: `plain,cache_in` | all |
//! | `NET_KEEP` | if set, to keep the folder of a scenario that fails | |

#![cfg(unix)]
#![allow(clippy::disallowed_methods)]

mod acts;
mod checks;
mod commands;
mod fresh;
mod history;
mod project;
mod random;
mod scenario;
mod snapshot;
mod traits;
mod world;

use std::num::NonZero;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;
use std::{env, path, thread};

use scenario::{Scenario, Settings};

/// More scenarios at once would only slow down each other's builds.
const MOST_WORKERS: usize = 8;

fn number(variable: &str, default: u64) -> u64 {
    match env::var(variable) {
        Ok(text) => text.parse().expect(variable),
        Err(_) => default,
    }
}

#[test]
fn copies_harm_nothing_and_agree_with_a_fresh_checkout() {
    let built = env!("CARGO_BIN_EXE_cargo-failure-classify");
    let program = env::var_os("NET_PROGRAM").unwrap_or(built.into());
    let settings = Settings {
        program: path::absolute(program).unwrap(),
        keeps_failures: env::var_os("NET_KEEP").is_some(),
    };
    let pool = traits::named(&env::var("NET_TRAITS").unwrap_or_default());
    let first = number("NET_SEED", 0);
    let end = first + number("NET_SCENARIOS", 8);

    let next = AtomicU64::new(first);
    let failed = Mutex::new(Vec::new());
    let work = || {
        loop {
            let seed = next.fetch_add(1, Ordering::Relaxed);
            if seed >= end {
                break;
            }
            let started = Instant::now();
            let scenario = Scenario::new(seed, &pool);
            let outcome = scenario.play(&settings);
            let summary = format!("{:.1?}, {}", started.elapsed(), scenario.trait_names());
            if outcome.has_failed {
                let (account, replay) = (outcome.account, replay(seed));
                println!("seed {seed} FAILED: {summary}\n{account}  replay: {replay}\n");
                failed.lock().unwrap().push(seed);
            } else if end == first + 1 {
                println!("seed {seed} ok: {summary}\n{}", outcome.account);
            } else {
                println!("seed {seed} ok: {summary}");
            }
        }
    };
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    thread::scope(|scope| {
        for _ in 0..cores.min(MOST_WORKERS) {
            scope.spawn(work);
        }
    });

    let mut failed = failed.into_inner().unwrap();
    failed.sort();
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}

/// The shell command that plays this seed alone.
fn replay(seed: u64) -> String {
    let mut line = String::new();
    for variable in ["NET_PROGRAM", "NET_TRAITS"] {
        if let Ok(value) = env::var(variable) {
            line += &format!("{variable}={} ", shlex::try_quote(&value).unwrap());
        }
    }
    line + &format!("NET_SEED={seed} NET_SCENARIOS=1 NET_KEEP=1 cargo test --test net")
}
