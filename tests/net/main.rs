//! Two nets for faults. Each seed makes a small repository with a few *traits*, and plays a short
//! history of edits and commands in it.
//!
//! - **`copies`** has awkward but ordinary traits. After each command, all that is outside the cache
//!   and the store must be as `cargo test` would have left it, and the verdict must be that of
//!   `cargo test` in a fresh checkout.
//! - **`passes`** has a trait for each kind of input that a test may have. Whenever the commit hook,
//!   `--changed` or `agent-hook` says green, `cargo test` of that version must be green.
//!
//! `cargo test --test net` is the short run. A long one is
//! `NET_SCENARIOS=300 cargo test --test net passes -- --nocapture`. A failure prints the command that
//! replays it alone. Read-only folders do not stop root, so run `copies` as another user if you can.
//!
//! | Variable | Chooses | Default |
//! |---|---|---|
//! | `NET_SEED` | the first seed | 0 |
//! | `NET_SCENARIOS` | how many seeds | 8 for `copies`, 5 for `passes` |
//! | `NET_WORKERS` | how many are played at once | one for each core, up to 8 |
//! | `NET_PROGRAM` | the program under test | the one just built |
//! | `NET_TRAITS` | one net's traits to draw from, by the starts of their names: `plain,cache_in` | all |
//! | `NET_KEEP` | if set, to keep the folder of a scenario that fails | |

#![cfg(unix)]
#![allow(clippy::disallowed_methods)]

mod acts;
mod checks;
mod commands;
mod fresh;
mod history;
mod passes;
mod project;
mod random;
mod scenario;
mod seeds;
mod snapshot;
mod traits;
mod world;

use std::sync::Mutex;

use passes::{History, Tally};
use scenario::Scenario;
use seeds::Seeds;

/// This many histories are enough to expect both a skipped suite and a red verdict.
const SHORT_RUN_OF_PASSES: u64 = 5;

#[test]
fn copies_harm_nothing_and_agree_with_a_fresh_checkout() {
    let seeds = Seeds::chosen("copies", 8, traits::awkward());
    let failed = seeds.play(|seed, root, outcome| {
        Scenario::new(seed, &seeds.pool).play(root, &seeds.program, outcome);
    });
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}

#[test]
fn recorded_passes_never_turn_red_into_green() {
    let seeds = Seeds::chosen("passes", SHORT_RUN_OF_PASSES, traits::inputs::all());
    let tally = Mutex::new(Tally::default());
    let failed = seeds.play(|seed, root, outcome| {
        let rulings = History::new(seed, &seeds.pool).play(root, &seeds.program, outcome);
        tally.lock().unwrap().add(&rulings);
    });
    let tally = tally.into_inner().unwrap();
    println!("{tally}");
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");

    // A program that never skips, or histories that break nothing, would pass without being tried.
    if seeds.count >= SHORT_RUN_OF_PASSES {
        assert!(tally.has_skipped(), "no suite was ever skipped");
        assert!(tally.has_been_red(), "no verdict was ever red");
    }
}
