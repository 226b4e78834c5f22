//! What people and programs read, word for word. `SNAPSHOTS=overwrite` updates `testdata/snapshots/`.
//!
//! The example's errors are worded by the system, so these run on Linux only.

use std::path::Path;

use regex::Regex;
use snapbox::{Data, assert_data_eq};

use crate::causes::committed;
use crate::support::{Answer, Project};

/// What differs between runs and between machines, and what stands for it. Applied in order.
const REDACTIONS: &[(&str, &str)] = &[
    // Cargo's own lines, which change with its version.
    (r"(?m)^ +(Compiling|Finished|Locking|Blocking) .*\n", ""),
    (r"\S+/copies/[0-9a-f]{8}", "[COPIES]"),
    (r"(thread \S+) \(\d+\)", "$1"),
    (r#"[^\s"]*/rustdoctest\w+/[\w.]+:\d+:\d+"#, "[DOCTEST]"),
    (r"\d{8}-\d{6}-\d{3}", "[RUN]"),
    (r"\d{4}-\d\d-\d\d[T ][\d:.]+(Z| UTC)?", "[TIME]"),
    (r#"(seconds": )[\d.e-]+"#, "${1}0"),
    (r#"time="[\d.]+""#, r#"time="0""#),
    (r"\b(\d+m ?|\d+\.)\d+s\b", "[ELAPSED]"),
    (r"(/deps/\w+)-[0-9a-f]{16}", "$1-[HASH]"),
    (r"\{\{closure\}\}|\{closure#\d+\}", "[CLOSURE]"),
    (r"rustc 1\.\d+\S*( \([^)]*\))*", "[TOOLCHAIN]"),
    (r"\w+-\w+-linux-\w+", "[HOST]"),
];

/// Runs the tests one at a time, so that their order is fixed.
fn run(project: &Project, args: &str, code: i32) -> Answer {
    let mut command = project.command(args);
    command.envs([("RUST_TEST_THREADS", "1"), ("COLUMNS", "100")]);
    Answer::of(command.env_remove("HARBOUR_STATION")).exits(code)
}

fn redacted(project: &Project, text: &str) -> String {
    let root = project.root().canonicalize().unwrap();
    let mut text = text.replace(root.to_str().unwrap(), "[ROOT]");
    if project.path(".git").exists() {
        for commit in project.git("rev-list --all").lines() {
            let hash = Regex::new(&format!(r"\b{}[0-9a-f]*", &commit[..7])).unwrap();
            text = hash.replace_all(&text, "[COMMIT]").into_owned();
        }
    }
    REDACTIONS.iter().fold(text, |text, (pattern, label)| {
        let pattern = Regex::new(pattern).unwrap();
        pattern.replace_all(&text, *label).into_owned()
    })
}

#[track_caller]
fn assert_snapshot(project: &Project, name: &str, text: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/snapshots");
    std::fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
    let expected = Data::read_from(&folder.join(format!("{name}.txt")), None);
    assert_data_eq!(redacted(project, text), expected.raw());
}

/// Runs a command, and compares its stdout and its stderr.
#[track_caller]
fn assert_streams(project: &Project, name: &str, args: &str, code: i32) {
    let Answer { stdout, stderr, .. } = run(project, args, code);
    let text = format!("$ cargo failure-classify {args}\n{stdout}--- stderr ---\n{stderr}");
    assert_snapshot(project, name, &text);
}

/// Compares the latest stored run in each format.
#[track_caller]
fn assert_formats(project: &Project, name: &str, formats: &[&str]) {
    for format in formats {
        let report = run(project, &format!("report --format {format}"), 0).stdout;
        assert_snapshot(project, &format!("{name}/{format}"), &report);
    }
}

const FORMATS: &[&str] = &["full", "human", "markdown", "junit", "github"];

#[test]
fn the_help_of_every_command() {
    let project = Project::empty();
    let mut pending = vec![Vec::<String>::new()];
    while let Some(words) = pending.pop() {
        let help = run(&project, &format!("{} --help", words.join(" ")), 0).stdout;
        let name = [&["help/failure-classify".to_owned()], &words[..]].concat();
        assert_snapshot(&project, &name.join("-"), &help);
        let commands = (help.lines())
            .skip_while(|line| *line != "Commands:")
            .take_while(|line| !line.is_empty())
            .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
            .filter(|command| !matches!(*command, "" | "help"));
        pending.extend(commands.map(|command| [&words[..], &[command.to_owned()]].concat()));
    }
}

#[test]
fn a_run_of_the_example() {
    let project = Project::copy_of("example");
    project.commit();
    assert_streams(&project, "run/grouped", "test", 101);
    assert_formats(&project, "run", FORMATS);
    assert_streams(&project, "run/explain", "explain minute_later", 0);
    assert_streams(&project, "run/history", "history", 0);
    assert_streams(&project, "run/history-json", "history --format json", 0);
}

#[test]
fn a_diagnosis() {
    let project = committed(&[]);
    project.edit("src/lib.rs", "n * 2", "n + 2");
    assert_streams(&project, "diagnose/grouped", "--lib --diagnose", 101);
    assert_formats(&project, "diagnose", FORMATS);
    assert_streams(&project, "diagnose/explain", "explain doubles", 0);
}

#[test]
fn a_rejected_patch() {
    let project = committed(&[]);
    project
        .edit("src/lib.rs", "n * 2", "n + 2")
        .edit("src/lib.rs", "(3), 6", "(3), 5");
    assert_streams(&project, "gate/grouped", "gate check --base HEAD", 3);
    assert_formats(&project, "gate", FORMATS);
}

#[test]
fn a_reproduced_bug() {
    let project = Project::copy_of("reproducers");
    assert_streams(&project, "repro", "repro partial_page --expect missing", 0);
}

#[test]
fn merged_shards() {
    let project = Project::with_lib(
        "fn check(n: u32) { assert!(n > 2, \"too few\") }
#[test] fn one() { check(1) }
#[test] fn two() { check(2) }
#[test] fn three() { check(3) }
#[test] fn four() { assert_eq!(2 + 2, 5) }",
    );
    for shard in 1..=2 {
        let args = format!("--lib --shard {shard}/2 --output full={shard}.json");
        Answer::of(project.command(&args).env("RUST_TEST_THREADS", "1"));
    }
    assert_streams(&project, "merge", "merge 1.json 2.json --format full", 101);
}

#[test]
fn drift_from_a_specification() {
    let project = Project::with_lib("/// Spec: TIDE-001, TIDE-009\n#[test]\nfn turns() {}\n");
    project
        .write(
            ".config/failure-classify.toml",
            "[spec]\nfiles = [\"tides.md\"]\n",
        )
        .write("tides.md", "- TIDE-001: It turns.\n- TIDE-002: It falls.\n");
    assert_streams(&project, "drift", "drift", 3);
}

#[test]
fn the_schema_of_the_full_report() {
    let project = Project::empty();
    assert_snapshot(&project, "schema", &run(&project, "schema full", 0).stdout);
}
