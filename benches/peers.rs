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

/// Neither runs the doctests.
const THROUGH_NEXTEST: [&[&str]; 2] = [
    &["cargo", "nextest", "run", "--no-fail-fast", "--tests"],
    &[PROGRAM, "--runner", "nextest", "--tests"],
];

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
    let mut through_nextest = Vec::new();
    for (name, lay_out) in WORKLOADS.into_iter().filter(|(name, _)| is_chosen(name)) {
        let folder = tempfile::tempdir()?;
        lay_out(folder.path())?;
        let times = race(&commands, folder.path())?;
        let ratios: Vec<_> = times[1..]
            .iter()
            .map(|time| format!("{:.2}×", time / times[0]))
            .collect();
        println!("| {name} | {:.2} s | {} |", times[0], ratios.join(" | "));
        if has_nextest {
            through_nextest.push((
                name,
                race(&THROUGH_NEXTEST.map(<[_]>::to_vec), folder.path())?,
            ));
        }
    }
    println!("\n| Workload | nextest | `--runner nextest` |\n|---|---|---|");
    for (name, times) in through_nextest {
        let (ratio, more) = (times[1] / times[0], (times[1] - times[0]) * 1000.0);
        println!(
            "| {name} | {:.2} s | {ratio:.2}× ({more:+.0} ms) |",
            times[0]
        );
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
        // Nextest has its own code for a red run.
        let mut ours = commands
            .iter()
            .zip(&codes)
            .filter(|(words, _)| words[0] == PROGRAM);
        ensure!(
            ours.all(|(_, code)| (*code == Some(0)) == (codes[0] == Some(0))),
            "the verdicts differ: {codes:?}"
        );
        Ok(times)
    })
}
