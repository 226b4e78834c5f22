//! A machine, a store or a test that misbehaves. Kills and strays are in `signals.rs`.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::process::Stdio;

use crate::support::{Answer, PROGRAM, Project};

const STORE: &str = "target/failure-classify";
const GREEN: &str = "--lib passes --format full";
const RED: &str = "--lib fails --format full";

fn project() -> Project {
    Project::with_lib("#[test] fn passes() {} #[test] fn fails() { panic!() }")
}

/// A panic exits with 101 too, so the code alone proves nothing.
#[track_caller]
fn is_red(answer: Answer) -> Answer {
    assert_eq!(answer.failures(), ["fails"]);
    answer.exits(101)
}

#[track_caller]
fn id(answer: &Answer) -> String {
    answer.json()["run"]["id"].as_str().unwrap().to_owned()
}

#[track_caller]
fn is_kept(project: &Project, id: &str) {
    let report = project.run(&format!("report {id} --format full"));
    assert_eq!(report.failures(), ["fails"]);
}

/// Runs a script in which `$0` is the program.
fn in_shell(project: &Project, script: &str) -> Answer {
    Answer::of(project.program("sh").args(["-c", script, PROGRAM]))
}

#[test]
fn a_report_that_meets_a_full_disk_is_an_error_and_hides_no_failure() {
    let project = project();
    for (args, code) in [(GREEN, 1), (RED, 101)] {
        in_shell(&project, &format!("\"$0\" {args} >/dev/full"))
            .exits(code)
            .says("cannot write to stdout");
        project
            .run(&format!("{args} --output junit=/dev/full"))
            .exits(code)
            .says("cannot write /dev/full");
    }
    is_red(in_shell(&project, &format!("\"$0\" {RED} 2>/dev/full")));
}

#[test]
fn a_store_that_fills_up_costs_a_warning_and_no_earlier_run() {
    let project = Project::with_lib(
        r#"fn talk() { for line in 0..20_000 { println!("this is line {line}") } }
        #[test] fn passes() { talk() }
        #[test] fn fails() { talk(); panic!() }"#,
    );
    let earlier = id(&project.run(RED));
    // With the signal ignored, a write past the limit fails as it does on a full disk.
    let cramped = |args| {
        let script = format!("trap '' XFSZ; ulimit -f 128; \"$0\" {args} -- --nocapture");
        in_shell(&project, &script).says("not stored in full")
    };
    cramped(GREEN).exits(0);
    is_red(cramped(RED));
    is_kept(&project, &earlier);
}

#[test]
fn a_store_that_cannot_be_written_changes_no_verdict() {
    let project = project();
    // Not even root can make a folder in /proc, or in a file.
    for store in ["/proc/self/store", "Cargo.toml"] {
        let run = |args| project.run(&format!("{args} --store {store}"));
        run(GREEN).exits(0).says("not stored");
        is_red(run(RED)).says("not stored");
    }
}

#[test]
fn a_damaged_or_later_store_is_named_and_left_as_it_is() {
    let project = project();
    for (contents, complaint) in [
        ("", "is corrupt"),
        ("{\"format_version\": 1, \"te\0\0", "is corrupt"),
        ("{\"format_version\": 99}", "from a later version"),
    ] {
        let earlier = id(&project.run(RED));
        let latest = id(&project.run(RED));
        let report = format!("{STORE}/runs/{latest}/analysis-results.json");
        let history = format!("{STORE}/history.json");
        project.write(&report, contents).write(&history, contents);

        for reader in ["report", "explain fails", "history"] {
            project.run(reader).exits(1).says(complaint);
        }
        project.run(GREEN).exits(0).says(complaint);
        let next = id(&is_red(project.run(RED)));

        is_kept(&project, &earlier);
        is_kept(&project, &next);
        assert_eq!(project.read(&report), contents);
        assert_eq!(project.read(&history), contents);
    }
}

#[test]
fn eight_runs_at_once_each_keep_their_own_result() {
    let project = project();
    let answers = std::thread::scope(|scope| {
        let runs = [GREEN, RED, GREEN, RED, GREEN, RED, GREEN, RED];
        let project = &project;
        runs.map(|args| scope.spawn(move || (args, project.run(args))))
            .map(|run| run.join().unwrap())
    });
    let ids: BTreeSet<_> = answers.iter().map(|(_, answer)| id(answer)).collect();
    assert_eq!(ids.len(), 8);
    for (args, answer) in answers {
        let stored = project.run(&format!("report {} --format full", id(&answer)));
        assert_eq!(stored.failures(), answer.failures());
        match args {
            RED => is_red(answer),
            _ => answer.exits(0),
        };
    }
    let history = project.read(&format!("{STORE}/history.json"));
    let history: serde_json::Value = serde_json::from_str(&history).unwrap();
    assert_eq!(history["runs"], 8);
}

#[test]
fn closed_streams_change_no_verdict() {
    let project = project();
    let unread = || Stdio::from(std::io::pipe().unwrap().1);
    for (args, code, failures) in [(GREEN, 0, 0), (RED, 101, 1)] {
        let was_stored = || {
            let report = project.run("report --format full");
            assert_eq!(report.failures().len(), failures);
            fs::remove_dir_all(project.path(STORE)).unwrap();
        };
        Answer::of(project.command(args).stdout(unread()).stderr(unread())).exits(code);
        was_stored();
        in_shell(&project, &format!("\"$0\" {args} <&- >&- 2>&-")).exits(code);
        was_stored();
    }
}

#[test]
fn paths_may_hold_spaces_and_any_letter() {
    let project = project();
    let folder = project.path("größe 大 it's");
    fs::create_dir(&folder).unwrap();
    project.write(
        "src/lib.rs",
        "/// ```\n/// panic!()\n/// ```\npub fn f() {}",
    );
    project.write("tests/it.rs", "#[test] fn größe() { panic!() }");
    for name in ["Cargo.toml", "src", "tests"] {
        fs::rename(project.path(name), folder.join(name)).unwrap();
    }
    let mut command = project.command("--format full --output 'junit=é è/a b.xml'");
    let answer = Answer::of(command.current_dir(&folder)).exits(101);
    assert_eq!(answer.failures(), ["größe", "src/lib.rs - f (line 1)"]);
    let junit = fs::read_to_string(folder.join("é è/a b.xml")).unwrap();
    assert!(junit.contains("größe"));
}

#[test]
fn names_that_are_not_utf8_are_passed_on() {
    let name = OsStr::from_bytes(b"caf\xe9");
    let project = project();
    fs::write(project.root().join(name), "tracked").unwrap();
    project.commit();
    fs::write(project.root().join(name), "changed").unwrap();
    let store = project.path("target").join(name);
    let run = |args| {
        let mut command = project.command(args);
        Answer::of(command.arg("--store").arg(&store).env(name, name))
    };
    is_red(run(RED));
    assert!(store.join("runs").is_dir());
    assert_eq!(run("report --format full").failures(), ["fails"]);
}

#[test]
fn a_workspace_whose_path_is_not_utf8_is_never_green() {
    // Rustc refuses such a path, so the build fails as it does under cargo.
    let project = project();
    let folder = project.root().join(OsStr::from_bytes(b"caf\xe9"));
    fs::create_dir(&folder).unwrap();
    for name in ["Cargo.toml", "src"] {
        fs::rename(project.path(name), folder.join(name)).unwrap();
    }
    let answer = Answer::of(project.command(RED).current_dir(&folder)).exits(101);
    assert_eq!(answer.failures().len(), 1);
}

#[test]
fn a_daemon_neither_holds_the_run_nor_hides_a_failure() {
    // It leaves its parent and its group, holds the output open, and ends with the project.
    let project = Project::with_lib(
        r#"#[test] fn fails() {
            use std::os::unix::process::CommandExt;
            let script = "while [ -e Cargo.toml ]; do sleep 1; done &";
            let mut shell = std::process::Command::new("sh");
            shell.args(["-c", script]).process_group(0).status().unwrap();
            panic!()
        }"#,
    );
    is_red(project.run(RED));
}

#[test]
fn a_test_reads_our_stdin_to_its_end() {
    let project = Project::with_lib(
        r#"#[test] fn passes() {
            std::fs::write("heard", std::io::read_to_string(std::io::stdin()).unwrap()).unwrap();
        }"#,
    );
    project.write("said", "one\ntwo\n");
    let said = File::open(project.path("said")).unwrap();
    Answer::of(project.command(GREEN).stdin(said)).exits(0);
    assert_eq!(project.read("heard"), "one\ntwo\n");

    in_shell(&project, &format!("\"$0\" {GREEN} <&-")).exits(0);
    assert_eq!(project.read("heard"), "");
}

#[test]
fn a_test_may_run_this_program_in_the_same_workspace() {
    let project = Project::with_lib(&format!(
        r#"fn run(test: &str) -> Option<i32> {{
            let mut program = std::process::Command::new({PROGRAM:?});
            program.args(["--lib", test]).status().unwrap().code()
        }}
        #[test] fn inner_green() {{}}
        #[test] fn inner_red() {{ panic!() }}
        #[test] fn passes() {{ assert_eq!(run("inner_red"), Some(101)) }}
        #[test] fn fails() {{ assert_ne!(run("inner_green"), Some(0)) }}"#
    ));
    assert!(project.run(GREEN).exits(0).failures().is_empty());
    is_kept(&project, &id(&is_red(project.run(RED))));
    let runs = fs::read_dir(project.path(STORE).join("runs")).unwrap();
    assert_eq!(runs.count(), 4);
}
