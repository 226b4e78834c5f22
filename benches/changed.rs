//! Measures `--changed`, and what the record of passes adds to a plain run, on twelve packages.
//!
//! `cargo bench --bench changed`, with `-- small` or `-- large` for one size of test binaries.

// Each benchmark uses a part of it.
#[allow(dead_code)]
mod support;

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::Value;

use support::{PROGRAM, command, is_chosen, medians, timed};

const ROUNDS: usize = 5;
const PACKAGES: usize = 12;
/// The one that no other depends on.
const LEAF: &str = "p11/src/lib.rs";
const GIT: [&str; 5] = [
    "git",
    "-c",
    "user.name=bench",
    "-c",
    "user.email=bench@example.invalid",
];

/// Each package uses the one before it, and has a test of half a second, a fixture and a doctest.
const LIBRARY: &str = r#"
/// ```
/// assert!(NAME::value() > 0);
/// ```
pub fn value() -> u32 { BEFORE + 1 }

#[test]
fn reads_its_fixture() {
    std::thread::sleep(std::time::Duration::from_millis(500));
    assert!(std::fs::read("data/one").unwrap().len() < value() as usize);
}
"#;
/// The `R` keeps the linker from dropping it.
const PADDING: &str = r#"#[cfg(test)] std::arch::global_asm!(".pushsection .padding, \"aR\"", ".fill 200000000, 1, 7", ".popsection");"#;

fn main() -> Result<()> {
    println!(
        "| Test binaries | `cargo test` | a plain run | with a new record | a commit after it | tests after a leaf's edit |"
    );
    println!("|---|---|---|---|---|---|");
    for (size, padding) in [("small", ""), ("large, 200 MB", PADDING)] {
        if is_chosen(size) {
            let folder = tempfile::tempdir()?;
            generate(folder.path(), padding)?;
            println!("| {size} | {} |", measure(folder.path())?);
        }
    }
    Ok(())
}

fn generate(root: &Path, padding: &str) -> Result<()> {
    fs::write(
        root.join("Cargo.toml"),
        "workspace = { members = ['p*'], resolver = '2' }",
    )?;
    fs::write(root.join(".gitignore"), "/target")?;
    for number in 0..PACKAGES {
        let name = format!("p{number}");
        let mut manifest = format!("package = {{ name = '{name}', edition = '2021' }}\n");
        let mut before = "0".to_owned();
        if let Some(last) = number.checked_sub(1) {
            manifest += &format!("dependencies.p{last}.path = '../p{last}'");
            before = format!("p{last}::value()");
        }
        let library = LIBRARY.replace("NAME", &name).replace("BEFORE", &before) + padding;
        let package = root.join(name);
        for (file, text) in [
            ("Cargo.toml", &*manifest),
            ("src/lib.rs", &library),
            ("data/one", ""),
        ] {
            fs::create_dir_all(package.join(file).with_file_name(""))?;
            fs::write(package.join(file), text)?;
        }
    }
    green(&["cargo", "generate-lockfile"], root)?;
    for words in [&["init"][..], &["add", "-A"], &["commit", "-m", "start"]] {
        green(&[&GIT, words].concat(), root)?;
    }
    Ok(())
}

fn measure(root: &Path) -> Result<String> {
    let plain = [PROGRAM, "--workspace"];
    let hook = [PROGRAM, "--staged", "--changed", "--workspace"];
    let mut edits = 0;
    let figures = medians(ROUNDS, || {
        green(&["cargo", "test", "--workspace", "--no-run"], root)?;
        let cargo = green(&["cargo", "test", "--workspace"], root)?;
        // An empty file is no record, so every binary is read again.
        let _ = fs::write(root.join("target/failure-classify/passes.json"), "");
        let first = green(&plain, root)?;
        let again = green(&plain, root)?;
        let all_tests = testing_time(root)?;
        let commit = green(&hook, root)?;

        edits += 1;
        let leaf = fs::read_to_string(root.join(LEAF))?;
        fs::write(
            root.join(LEAF),
            leaf + &format!("\npub fn added_{edits}() {{}}"),
        )?;
        green(&[&GIT[..], &["add", "-A"]].concat(), root)?;
        green(&hook, root)?;
        let share = testing_time(root)? / all_tests;
        Ok(vec![cargo, again / cargo, first / cargo, commit, share])
    })?;
    let [cargo, again, first, commit, share] = figures[..] else {
        anyhow::bail!("a round gave other figures");
    };
    Ok(format!(
        "{cargo:.2} s | {again:.3}× | {first:.3}× | {commit:.2} s | {share:.2} of a full run's"
    ))
}

/// The seconds of a command that must succeed.
fn green(words: &[&str], root: &Path) -> Result<f64> {
    let (seconds, code) = timed(&mut command(words, root))?;
    ensure!(code == Some(0), "{words:?} exited with {code:?}");
    Ok(seconds)
}

/// The seconds that the suites of the latest run took.
fn testing_time(root: &Path) -> Result<f64> {
    let mut report = command(&[PROGRAM, "report", "--format", "full"], root);
    let output = report.stdout(std::process::Stdio::piped()).output()?;
    let report: Value = serde_json::from_slice(&output.stdout)?;
    let suites = report["suites"].as_array().into_iter().flatten();
    Ok(suites
        .filter_map(|suite| suite["duration_seconds"].as_f64())
        .sum())
}
