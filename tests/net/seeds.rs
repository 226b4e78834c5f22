//! Plays the seeds that the variables choose, each in a folder of its own, and prints what came of them.

use std::num::NonZero;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;
use std::{env, path, thread};

use crate::traits::{self, Trait};
use crate::world::remove_folder;

/// More scenarios at once would only slow down each other's builds.
const MOST_WORKERS: usize = 8;

pub struct Seeds {
    /// A word of the test's name that no other test has.
    net: &'static str,
    first: u64,
    pub count: u64,
    pub program: PathBuf,
    /// The traits to draw from.
    pub pool: Vec<Trait>,
}

#[derive(Default)]
pub struct Outcome {
    name: String,
    /// Each step, with its findings.
    account: String,
    has_failed: bool,
}

impl Outcome {
    pub fn name_after(&mut self, traits: &[Trait]) {
        let names: Vec<_> = traits.iter().map(|part| part.name.as_str()).collect();
        self.name = names.join(" + ");
    }

    pub fn note(&mut self, line: &str) {
        self.account += &format!("  {line}\n");
    }

    pub fn fail(&mut self, finding: &str) {
        self.has_failed = true;
        self.note(&format!("  !! {}", finding.replace('\n', "\n       ")));
    }
}

impl Seeds {
    pub fn chosen(net: &'static str, usual_count: u64, traits: Vec<Trait>) -> Self {
        let built = env!("CARGO_BIN_EXE_cargo-failure-classify");
        let program = env::var_os("NET_PROGRAM").unwrap_or(built.into());
        Self {
            net,
            first: number("NET_SEED", 0),
            count: number("NET_SCENARIOS", usual_count),
            program: path::absolute(program).unwrap(),
            pool: traits::named(traits, &env::var("NET_TRAITS").unwrap_or_default()),
        }
    }

    /// Calls `scenario` with each seed and an empty folder. Gives the seeds that failed.
    pub fn play(&self, scenario: impl Fn(u64, &Path, &mut Outcome) + Sync) -> Vec<u64> {
        let next = AtomicU64::new(self.first);
        let failed = Mutex::new(Vec::new());
        let work = || {
            loop {
                let seed = next.fetch_add(1, Ordering::Relaxed);
                if seed >= self.first + self.count {
                    break;
                }
                let started = Instant::now();
                let outcome = in_own_folder(|root, outcome| scenario(seed, root, outcome));
                let summary = format!("{:.1?}, {}", started.elapsed(), outcome.name);
                if outcome.has_failed {
                    let (account, replay) = (outcome.account, self.replay(seed));
                    println!("seed {seed} FAILED: {summary}\n{account}  replay: {replay}\n");
                    failed.lock().unwrap().push(seed);
                } else if self.count == 1 {
                    println!("seed {seed} ok: {summary}\n{}", outcome.account);
                } else {
                    println!("seed {seed} ok: {summary}");
                }
            }
        };
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let workers = number("NET_WORKERS", cores.min(MOST_WORKERS) as u64);
        thread::scope(|scope| {
            for _ in 0..workers.max(1) {
                scope.spawn(work);
            }
        });

        let mut failed = failed.into_inner().unwrap();
        failed.sort();
        failed
    }

    /// The shell command that plays this seed alone.
    fn replay(&self, seed: u64) -> String {
        let mut line = String::new();
        for variable in ["NET_PROGRAM", "NET_TRAITS"] {
            if let Ok(value) = env::var(variable) {
                line += &format!("{variable}={} ", shlex::try_quote(&value).unwrap());
            }
        }
        let net = self.net;
        line + &format!("NET_SEED={seed} NET_SCENARIOS=1 NET_KEEP=1 cargo test --test net {net}")
    }
}

fn number(variable: &str, default: u64) -> u64 {
    match env::var(variable) {
        Ok(text) => text.parse().expect(variable),
        Err(_) => default,
    }
}

fn in_own_folder(play: impl FnOnce(&Path, &mut Outcome)) -> Outcome {
    let folder = tempfile::Builder::new().prefix("net").tempdir().unwrap();
    let root = folder.keep().canonicalize().unwrap();
    let mut outcome = Outcome::default();

    // After harm a later step may be impossible, and the account so far must not be lost.
    if let Err(panic) = panic::catch_unwind(AssertUnwindSafe(|| play(&root, &mut outcome))) {
        let message = panic.downcast_ref::<String>().map_or("", String::as_str);
        outcome.fail(&format!("the scenario cannot go on: {message}"));
    }
    if outcome.has_failed && env::var_os("NET_KEEP").is_some() {
        outcome.note(&format!("kept in {}", root.display()));
    } else {
        remove_folder(&root);
    }
    outcome
}
