//! Times this program beside `cargo test` and nextest, interleaved in one run, and prints ratios.
//!
//! `cargo bench`, or `cargo bench -- PART` for the workloads whose names hold `PART`.

mod support;

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use support::{PROGRAM, command, generated, is_chosen, medians, published, timed};

const ROUNDS: usize = 7;
const NEXTEST: &str = "cargo nextest run --no-fail-fast; test ! -e src/lib.rs || cargo test --doc";

type LayOut = fn(&Path) -> Result<()>;

const WORKLOADS: [(&str, LayOut); 5] = [
    ("500 quick tests", |root| generated(root, 1, 500, "")),
    ("500 failures", |root| {
        generated(root, 1, 500, "assert_eq!(1, 2);")
    }),
    ("8 binaries, one busy test each", |root| {
        generated(
            root,
            8,
            1,
            "for n in 0..20_000_000 { std::hint::black_box(n); }",
        )
    }),
    ("semver 1.0.26", |root| published(root, "semver", "1.0.26")),
    ("heck 0.5.0", |root| published(root, "heck", "0.5.0")),
];

fn main() -> Result<()> {
    let has_nextest = Command::new("cargo")
        .args(["nextest", "--version"])
        .output()?
        .status
        .success();
    let mut commands = vec![
        vec!["cargo", "test", "--no-fail-fast"],
        vec![PROGRAM],
        vec![PROGRAM, "--parallel"],
    ];
    commands.extend(has_nextest.then(|| vec!["sh", "-c", NEXTEST]));
    println!(
        "| Workload | `cargo test` | default | `--parallel` | nextest |\n|---|---|---|---|---|"
    );
    for (name, lay_out) in WORKLOADS.into_iter().filter(|(name, _)| is_chosen(name)) {
        let folder = tempfile::tempdir()?;
        lay_out(folder.path())?;
        let times = race(&commands, folder.path())?;
        let ratios: Vec<_> = times[1..]
            .iter()
            .map(|time| format!("{:.2}×", time / times[0]))
            .collect();
        println!("| {name} | {:.2} s | {} |", times[0], ratios.join(" | "));
    }
    Ok(())
}

/// Each command's median time.
fn race(commands: &[Vec<&str>], root: &Path) -> Result<Vec<f64>> {
    medians(ROUNDS, || {
        let runs = commands
            .iter()
            .map(|words| timed(&mut command(words, root)));
        let (times, codes): (Vec<_>, Vec<_>) = runs.collect::<Result<_>>()?;
        ensure!(
            codes[1..3].iter().all(|code| *code == codes[0]),
            "the verdicts differ: {codes:?}"
        );
        Ok(times)
    })
}
