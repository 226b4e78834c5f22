//! Measures what a diagnosis, a large run and a full store cost, each beside a plainer case.
//!
//! `cargo bench --bench scale`, with `-- PART` for the measures whose names hold `PART`.

#![allow(clippy::disallowed_methods)]

mod support;

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use support::{MANIFEST, PROGRAM, command, generated, is_chosen, medians, published, timed};

const ROUNDS: usize = 5;
/// A line of semver that tests depend on.
const SOUND: &str = "ver.major > cmp.major";
const RED: Option<i32> = Some(101);

/// Rustc takes many minutes over 100,000 test functions, so this prints what libtest would.
const MANY_TESTS: &str = r#"
use std::io::Write;
fn main() -> std::io::Result<()> {
    let tests: u32 = std::env::var("TESTS").unwrap().parse().unwrap();
    let (failed, mut out) = (tests / 10, std::io::stdout().lock());
    writeln!(out, "\nrunning {tests} tests")?;
    for n in 0..tests {
        writeln!(out, "test case_{n} ... {}", if n < failed { "FAILED" } else { "ok" })?;
    }
    writeln!(out, "\nfailures:\n")?;
    for n in 0..failed {
        writeln!(out, "---- case_{n} stdout ----\n\nthread 'case_{n}' panicked at tests/it.rs:{n}:5:")?;
        writeln!(out, "assertion `left == right` failed\n  left: {n}\n right: 0\n")?;
    }
    writeln!(out, "\nfailures:")?;
    (0..failed).try_for_each(|n| writeln!(out, "    case_{n}"))?;
    let passed = tests - failed;
    writeln!(out, "\ntest result: FAILED. {passed} passed; {failed} failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s")?;
    std::process::exit(101)
}"#;

const PRINTS_A_GIGABYTE: &str = r#"
    use std::io::Write;
    let block = format!("{}\n", "x".repeat(99)).repeat(10_000);
    (0..1_000).for_each(|_| std::io::stdout().write_all(block.as_bytes()).unwrap());
    panic!()"#;

type Measure = fn(&Path) -> Result<String>;

const MEASURES: [(&str, Measure); 6] = [
    ("`--diagnose` on a one-line fault in semver", diagnosis),
    (
        "the same fault, among the changes from semver 1.0.9 to 1.0.26",
        culprit,
    ),
    (
        "`--diagnose` on 10,000 failures of one fault",
        many_diagnoses,
    ),
    ("100,000 tests with 10,000 failures", many_tests),
    ("a test that prints 1 GB", much_output),
    ("a run after 1,000 stored ones", many_runs),
];

fn main() -> Result<()> {
    println!("| Measure | Result |\n|---|---|");
    for (name, measure) in MEASURES.into_iter().filter(|(name, _)| is_chosen(name)) {
        let folder = tempfile::tempdir()?;
        println!("| {name} | {} |", measure(folder.path())?);
    }
    Ok(())
}

fn red_run(command: &mut Command) -> Result<f64> {
    let (seconds, code) = timed(command)?;
    ensure!(code == RED, "{command:?} exited with {code:?}");
    Ok(seconds)
}

/// The seconds of a red run, and the peak megabytes of our own process. Only Linux tells them.
fn red_run_with_memory(command: &mut Command) -> Result<[f64; 2]> {
    let started = Instant::now();
    let mut child = command.spawn()?;
    let mut peak = f64::NAN;
    while child.try_wait()?.is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let mut words = status
            .split_whitespace()
            .skip_while(|word| *word != "VmHWM:");
        let kilobytes = words.nth(1).and_then(|number| number.parse::<f64>().ok());
        peak = kilobytes.map_or(peak, |kilobytes| kilobytes / 1024.0);
        std::thread::sleep(Duration::from_millis(1));
    }
    ensure!(child.wait()?.code() == RED, "{command:?} was not red");
    Ok([started.elapsed().as_secs_f64(), peak])
}

fn commit_semver(root: &Path, version: &str) -> Result<()> {
    published(root, "semver", version)?;
    commit_all(root)
}

fn commit_all(root: &Path) -> Result<()> {
    fs::write(root.join(".gitignore"), "target\nCargo.lock\n")?;
    let commit =
        "git init && git add . && git -c user.name=b -c user.email=b@b.invalid commit -m b";
    ensure!(command(&["sh", "-c", commit], root).status()?.success());
    Ok(())
}

fn culprit(root: &Path) -> Result<String> {
    commit_semver(root, "1.0.9")?;
    published(root, "semver", "1.0.26")?;
    let (file, cache) = (root.join("src/eval.rs"), tempfile::tempdir()?);
    let source = fs::read_to_string(&file)?;
    let run = |fault: &str, words: &[&str]| {
        fs::write(&file, source.replacen(SOUND, fault, 1))?;
        red_run(command(words, root).env("CARGO_FAILURE_CLASSIFY_CACHE", cache.path()))
    };
    run("ver.major < cmp.major + 0", &[PROGRAM])?;
    let red = run("ver.major < cmp.major - 0", &[PROGRAM])?;
    let diagnosed = run(
        "ver.major < cmp.major",
        &[PROGRAM, "--diagnose", "--output=full=target/r.json"],
    )?;
    let report: serde_json::Value = serde_json::from_slice(&fs::read(root.join("target/r.json"))?)?;
    let added = &report["per_test_analysis"][0]["culprit"]["hunks"][0]["added"];
    ensure!(
        added.to_string().contains("ver.major < cmp.major"),
        "the line was not found"
    );
    let (ratio, builds) = (diagnosed / red, &report["investigation"]["builds"]);
    Ok(format!(
        "the line is found in {builds} builds, and {ratio:.1}× the red run"
    ))
}

/// Each size is timed once, with the builds of its copies, since it takes a minute.
fn many_diagnoses(root: &Path) -> Result<String> {
    let mut seconds = Vec::new();
    for tests in [1_000, 10_000] {
        let (root, cache) = (root.join(tests.to_string()), tempfile::tempdir()?);
        let mut source = String::from("pub fn double(n: u32) -> u32 {\n    n * 2\n}\n");
        for n in 3..tests + 3 {
            source +=
                &format!("#[test]\nfn t{n}() {{\n    assert_eq!(double({n}), 2 * {n});\n}}\n");
        }
        fs::create_dir_all(root.join("src"))?;
        fs::write(root.join("Cargo.toml"), MANIFEST)?;
        fs::write(root.join("src/lib.rs"), &source)?;
        commit_all(&root)?;
        fs::write(
            root.join("src/lib.rs"),
            source.replacen("n * 2", "n + 2", 1),
        )?;
        red_run(&mut command(&[PROGRAM], &root))?;
        let mut diagnose = command(&[PROGRAM, "--diagnose"], &root);
        seconds.push(red_run(
            diagnose.env("CARGO_FAILURE_CLASSIFY_CACHE", cache.path()),
        )?);
    }
    let (ratio, seconds) = (seconds[1] / seconds[0], seconds[1]);
    Ok(format!(
        "{ratio:.1}× the time of a tenth as many ({seconds:.0} s)"
    ))
}

fn diagnosis(root: &Path) -> Result<String> {
    commit_semver(root, "1.0.26")?;
    let (file, cache) = (root.join("src/eval.rs"), tempfile::tempdir()?);
    let source = fs::read_to_string(&file)?;
    ensure!(source.contains(SOUND), "there is no line to break");

    let (mut edits, mut first) = (0, None);
    let ratio = medians(ROUNDS, || {
        let mut after_an_edit = |words: &[&str]| {
            edits += 1;
            let fault = format!("ver.major < cmp.major + {edits} - {edits}");
            fs::write(&file, source.replacen(SOUND, &fault, 1))?;
            red_run(command(words, root).env("CARGO_FAILURE_CLASSIFY_CACHE", cache.path()))
        };
        let red = after_an_edit(&[PROGRAM])?;
        let diagnosed = after_an_edit(&[PROGRAM, "--diagnose", "--output=full=target/r.json"])?;
        let report = fs::read_to_string(root.join("target/r.json"))?;
        ensure!(
            report.contains(r#""cause": "PRODUCT_BUG""#),
            "no cause was found"
        );
        first.get_or_insert(diagnosed);
        Ok(vec![diagnosed / red, red])
    })?;
    let first = first.unwrap_or_default() / ratio[1];
    Ok(format!(
        "{:.1}× the red run, rebuild included; {first:.1}× the first time",
        ratio[0]
    ))
}

fn many_tests(root: &Path) -> Result<String> {
    let harness = "[[test]]\nname = \"it\"\npath = \"it.rs\"\nharness = false\n";
    fs::write(root.join("Cargo.toml"), [MANIFEST, harness].concat())?;
    fs::write(root.join("it.rs"), MANY_TESTS)?;
    let run = |tests| {
        let store = format!("--store=target/{tests}");
        red_run_with_memory(command(&[PROGRAM, &store], root).env("TESTS", tests))
    };
    let all = medians(ROUNDS, || Ok([run("10000")?, run("100000")?].concat()))?;
    let (time, memory) = (all[2] / all[0], all[3] / all[1]);
    Ok(format!(
        "{time:.1}× the time and {memory:.1}× the memory of a tenth as many ({:.2} s, {:.0} MB)",
        all[2], all[3]
    ))
}

fn much_output(root: &Path) -> Result<String> {
    generated(root, 1, 1, PRINTS_A_GIGABYTE)?;
    let [_, memory] = red_run_with_memory(&mut command(&[PROGRAM], root))?;
    Ok(format!("{memory:.0} MB of memory"))
}

fn many_runs(root: &Path) -> Result<String> {
    generated(root, 1, 10, "panic!()")?;
    let run = |store| red_run(&mut command(&[PROGRAM, "--store", store], root));
    for _ in 0..1_000 {
        run("used")?;
    }
    // Pruning keeps a store far smaller than this one, which stands for a cache that was restored.
    run("unpruned")?;
    let runs = root.join("unpruned/runs");
    let sample = fs::read_dir(&runs)?.next().context("no run was stored")??;
    let all = medians(15, || {
        for number in 0..1_000 {
            let copy = runs.join(format!("20200101-000000-{number:03}"));
            if fs::create_dir(&copy).is_ok() {
                for file in fs::read_dir(sample.path())? {
                    let file = file?;
                    fs::copy(file.path(), copy.join(file.file_name()))?;
                }
            }
        }
        let _ = fs::remove_dir_all(root.join("empty"));
        Ok(vec![run("empty")?, run("used")?, run("unpruned")?])
    })?;
    Ok(format!(
        "{:.2}× the first run ({:.0} ms); {:.2}× if none was ever pruned",
        all[1] / all[0],
        all[0] * 1e3,
        all[2] / all[0]
    ))
}
