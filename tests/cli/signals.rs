//! Interrupts, and processes that tests leave behind.

use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

use crate::causes::committed;
use crate::support::{Answer, PROGRAM, Project};

/// Starts a child that outlives it, ignores SIGTERM, and holds its stdout.
const LEAVES_A_CHILD: &str = r#"
    let script = "trap '' TERM; echo $$ > pid.tmp; mv pid.tmp pid; exec sleep 600";
    std::process::Command::new("sh").args(["-c", script]).spawn().unwrap();
"#;

fn eventually(what: &str, holds: impl Fn() -> bool) {
    let has_happened = (0..6000).any(|_| {
        std::thread::sleep(Duration::from_millis(20));
        holds()
    });
    assert!(has_happened, "{what}");
}

fn grandchild(project: &Project) -> Pid {
    eventually("the test starts its child", || project.path("pid").exists());
    Pid::from_raw(project.read("pid").trim().parse().unwrap())
}

/// In a container with no init, the dead stay listed.
fn is_running(pid: Pid) -> bool {
    let state = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    kill(pid, None).is_ok() && !state.contains(") Z ")
}

#[test]
fn an_interrupt_stops_every_child_and_keeps_the_report() {
    let project = Project::with_lib("#[test] fn fails() { panic!() }");
    project.write(
        "tests/slow.rs",
        format!("#[test] fn waits() {{ {LEAVES_A_CHILD} loop {{ std::thread::park() }} }}"),
    );
    for signal in [Signal::SIGINT, Signal::SIGTERM] {
        let mut command = project.command("--format full");
        let run = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let grandchild = grandchild(&project);
        kill(Pid::from_raw(run.id().cast_signed()), signal).unwrap();

        let answer = Answer::from(run.wait_with_output().unwrap()).exits(130);
        assert_eq!(answer.failures(), ["fails"]);
        assert_eq!(answer.json()["run"]["complete"], false);
        assert!(project.stored("analysis-results.json").contains("fails"));
        eventually("the grandchild is stopped", || !is_running(grandchild));
        std::fs::remove_file(project.path("pid")).unwrap();
    }
}

/// Interrupts a run whose first test has failed with `fails`, once for each file that appears.
fn interrupt_after_a_failure(fails: &str, files: &[&str]) -> Answer {
    let project = Project::with_lib(&format!(
        r#"fn hang(file: &str) {{ std::fs::write(file, "").unwrap(); loop {{ std::thread::park() }} }}
        #[test] fn a_fails() {{ let is_first = std::fs::create_dir("once").is_ok(); {fails} }}
        #[test] fn b_hangs() {{ hang("begun") }}"#
    ));
    let mut command = project.command("--lib --format full -- --test-threads 1");
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let run = command.spawn().unwrap();
    for file in files {
        eventually(file, || project.path(file).exists());
        kill(Pid::from_raw(run.id().cast_signed()), Signal::SIGINT).unwrap();
    }
    let answer = Answer::from(run.wait_with_output().unwrap()).exits(130);
    assert_eq!(answer.failures(), ["a_fails"]);
    assert_eq!(answer.json()["run"]["complete"], false);
    answer.says("while b_hangs was running")
}

#[test]
fn an_interrupt_keeps_the_errors_of_the_tests_that_had_failed() {
    let answer = interrupt_after_a_failure(r#"panic!("off by one")"#, &["begun"]);
    assert_eq!(answer.test("a_fails")["message"], "off by one");
    interrupt_after_a_failure("assert!(!is_first)", &["begun"]).says("a second try passed");
}

#[test]
fn a_second_interrupt_ends_the_search_for_errors() {
    let fails = r#"if !is_first {
        let script = ": > again; sleep 3";
        std::process::Command::new("sh").args(["-c", script]).status().unwrap();
    }
    panic!()"#;
    interrupt_after_a_failure(fails, &["begun", "again"]).says("a second try gave no result");
}

#[test]
fn a_hang_up_stops_the_run_unless_it_is_under_nohup() {
    // The suite itself may be under `nohup`. A child inherits an ignored signal, but not a handler.
    signal_hook::flag::register(signal_hook::consts::SIGHUP, Arc::default()).unwrap();
    let project = Project::with_lib(
        r#"#[test] fn hangs_up() {
            let pids = [std::os::unix::process::parent_id(), std::process::id()].map(|it| it.to_string());
            std::process::Command::new("sh").args(["-c", "kill -HUP $0 $1"]).args(pids).status().unwrap();
        }"#,
    );
    project.run("--lib").exits(130);
    Answer::of(project.program("nohup").args([PROGRAM, "--lib"])).exits(0);
}

/// Kills a run once the project's code hangs, and sees that nothing of it lives on.
fn kill_a_run(project: &Project, send: fn(Pid, Signal) -> nix::Result<()>) {
    let mut command = project.command("--lib");
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let run = command.process_group(0).spawn().unwrap();
    let grandchild = grandchild(project);
    let child = Pid::from_raw(project.read("parent").parse().unwrap());
    send(Pid::from_raw(run.id().cast_signed()), Signal::SIGKILL).unwrap();

    assert_eq!(run.wait_with_output().unwrap().status.code(), None);
    eventually("the child is killed", || !is_running(child));
    eventually("the grandchild is killed", || !is_running(grandchild));
    std::fs::remove_file(project.path("pid")).unwrap();
}

fn hangs() -> String {
    format!(
        r#"std::fs::write("parent", std::process::id().to_string()).unwrap();
        {LEAVES_A_CHILD}
        std::thread::sleep(std::time::Duration::from_secs(600));"#
    )
}

#[test]
fn a_kill_during_a_test_leaves_no_process_and_loses_no_run() {
    let project = Project::with_lib("#[test] fn fails() { panic!() }");
    project.run("--lib").exits(101);
    let waits = format!("#[test] fn waits() {{ {} }}", hangs());
    project.write("src/lib.rs", waits);
    kill_a_run(&project, kill);
    kill_a_run(&project, killpg);
    assert_eq!(project.run("report --format full").failures(), ["fails"]);
}

#[test]
fn a_kill_at_any_moment_loses_no_run_and_spoils_no_history() {
    const MOMENTS: u32 = 30;
    // With many failures, storing them is a good part of the run.
    let tests = (0..200).map(|n| format!("#[test] fn t{n}() {{ panic!() }}\n"));
    let project = Project::with_lib(&tests.collect::<String>());
    let first = project.run("--lib --format full").exits(101).json();
    let started = Instant::now();
    project.run("--lib").exits(101);
    let whole_run = started.elapsed();

    for moment in 0..MOMENTS {
        let mut command = project.command("--lib");
        let silent = command.stdout(Stdio::null()).stderr(Stdio::null());
        let mut run = silent.spawn().unwrap();
        std::thread::sleep(whole_run * moment / MOMENTS);
        run.kill().unwrap();
        assert!(!run.wait().unwrap().success());
        assert_eq!(project.run("report").exits(0).failures().len(), 200);
        project.run("history").exits(0);
    }
    let first = format!("report {}", first["run"]["id"].as_str().unwrap());
    assert_eq!(project.run(&first).failures().len(), 200);
    assert!(!project.run("--lib").exits(101).stderr.contains("warning"));
}

#[test]
fn a_kill_during_the_build_leaves_no_process_and_no_lock() {
    let project = Project::with_lib("#[test] fn fails() { panic!() }");
    project.run("--lib").exits(101);
    project.write("build.rs", format!("fn main() {{ {} }}", hangs()));
    kill_a_run(&project, kill);
    assert_eq!(project.run("report --format full").failures(), ["fails"]);

    std::fs::remove_file(project.path("build.rs")).unwrap();
    let next = project.run("--lib --format full").exits(101);
    assert_eq!(next.failures(), ["fails"]);
}

/// Starts a daemon that keeps nothing of the test: no parent, session, stream or variable.
const STARTS_A_DAEMON: &str = r#"
    let daemon = "echo $$ > pid.tmp; mv pid.tmp pid; exec sleep 600";
    let script = format!("env -i setsid sh -c '{daemon}' <&- >&- 2>&- &");
    std::process::Command::new("sh").args(["-c", &script]).status().unwrap();
    while std::fs::metadata("pid").is_err() { std::thread::yield_now() }
"#;

#[test]
#[cfg(target_os = "linux")]
fn what_a_test_leaves_running_serves_later_suites_and_can_be_stopped() {
    for (leaves, args) in [(LEAVES_A_CHILD, ""), (STARTS_A_DAEMON, "--parallel")] {
        let project = Project::with_lib(&format!("#[test] fn starts() {{ {leaves} }}"));
        project.write(
            ".config/failure-classify.toml",
            "run = { apart = ['*later'], leave-processes = false }",
        );
        project.write(
            "tests/later.rs",
            r#"#[test] fn finds_it() {
                while std::fs::metadata("pid").is_err() { std::thread::yield_now() }
                let pid = std::fs::read_to_string("pid").unwrap();
                assert!(std::fs::metadata(format!("/proc/{}/cwd", pid.trim())).is_ok());
            }"#,
        );
        project
            .run(&format!("--tests {args}"))
            .exits(0)
            .says("stopped what the tests left running: s");
        assert!(!is_running(grandchild(&project)));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn what_the_users_run_leaves_is_named_and_goes_on_writing() {
    let project = Project::with_lib(
        r#"#[test] fn starts() {
            let script = "echo $$ > pid; until [ -e go ]; do sleep 0.01; done; echo up; : > wrote";
            std::process::Command::new("sh").args(["-c", script]).spawn().unwrap();
        }"#,
    );
    let answer = project.run("--lib").exits(0);
    answer.says("the tests left running: sh; to have that stopped");
    project.write("go", "");
    eventually("it outlives a write", || project.path("wrote").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn experiments_stop_what_they_leave_and_spare_what_the_run_left() {
    let test = r#"#[test] fn t() {
        let child = std::process::Command::new("sleep").arg("600").spawn().unwrap();
        let list = std::env::var("DEMO_OUTSIDE").unwrap() + "/pids";
        let earlier = std::fs::read_to_string(&list).unwrap_or_default();
        std::fs::write(list, format!("{earlier} {}", child.id())).unwrap();
        assert_eq!(demo::double(3), 6);
    }"#;
    let project = committed(&[("tests/a.rs", test)]);
    project.edit("src/lib.rs", "n * 2", "n + 2");
    project.run("--test a --diagnose").exits(101);
    let pids = std::fs::read_to_string(project.outside().join("pids")).unwrap();
    let pids = Vec::from_iter(
        pids.split_whitespace()
            .map(|it| Pid::from_raw(it.parse().unwrap())),
    );
    let running = Vec::from_iter(pids.iter().filter(|pid| is_running(**pid)));
    assert!(pids.len() > 3);
    assert_eq!(running, [&pids[0]]);
    kill(pids[0], Signal::SIGKILL).unwrap();

    // What the run has left could be answering the base's tests.
    std::fs::remove_file(project.outside().join("pids")).unwrap();
    let answer = project
        .commit()
        .run("--test a --allow preexisting --base HEAD");
    let pids = std::fs::read_to_string(project.outside().join("pids")).unwrap();
    let first = pids.split_whitespace().next().unwrap().parse().unwrap();
    kill(Pid::from_raw(first), Signal::SIGKILL).unwrap();
    answer.exits(101).says("may have served the base's");
}

#[test]
#[cfg(target_os = "linux")]
fn a_time_out_stops_a_daemon_too() {
    let hangs = format!("#[test] fn t() {{ {STARTS_A_DAEMON} loop {{ std::thread::park() }} }}");
    let project = Project::with_lib(&hangs);
    let answer = project.run("--lib --timeout 2s").exits(101);
    answer.says("stopped what the tests left running");
    assert!(!is_running(grandchild(&project)));
}

#[test]
fn a_kill_during_a_diagnosis_keeps_the_report_and_no_secret() {
    let test = r#"#[test] fn t() {
        let outside = std::env::var("DEMO_OUTSIDE").unwrap();
        let here = std::env::current_dir().unwrap();
        if here.iter().any(|name| name == "copies") {
            std::fs::write(format!("{outside}/draft"), here.to_str().unwrap()).unwrap();
            std::fs::rename(format!("{outside}/draft"), format!("{outside}/copy")).unwrap();
            loop { std::thread::park() }
        }
        assert_eq!(demo::double(3), 6);
    }"#;
    let project = committed(&[("tests/a.rs", test), (".gitignore", ".env")]);
    project.write(".env", "KEY=1");
    project.edit("src/lib.rs", "n * 2", "n + 2");
    let mut command = project.command("--test a --diagnose");
    let mut run = command.stderr(Stdio::null()).spawn().unwrap();
    let note = project.outside().join("copy");
    eventually("the test runs in a copy", || note.exists());
    let secret = std::path::Path::new(&std::fs::read_to_string(note).unwrap()).join(".env");
    assert!(secret.exists());
    run.kill().unwrap();
    run.wait().unwrap();

    eventually("the copy loses its secret", || !secret.exists());
    assert_eq!(project.run("report").exits(0).failures(), ["t"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_daemon_that_detaches_late_is_stopped_by_any_command() {
    // The first shell outlasts the suite, and forks only when it is asked to stop.
    let project = Project::with_lib(
        r#"#[test] fn fails() {
            let script = "trap 'setsid sleep 600 & echo $! > pid; exit' TERM; : > ready; while :; do sleep 0.01; done";
            std::process::Command::new("sh").args(["-c", script]).spawn().unwrap();
            while std::fs::remove_file("ready").is_err() { std::thread::yield_now() }
            panic!("no")
        }"#,
    );
    project.write(
        ".config/failure-classify.toml",
        "run.leave-processes = false",
    );
    for command in ["--lib", "repro fails --expect no"] {
        project.run(command).says("the tests left running");
        assert!(!is_running(grandchild(&project)), "{command}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_daemon_that_its_test_stops_is_gone_for_that_test() {
    let project = Project::with_lib(&format!(
        r#"#[test] fn stops_it() {{
            {STARTS_A_DAEMON}
            let script = "pid=$(cat pid); kill $pid; while kill -0 $pid; do sleep 0.01; done";
            std::process::Command::new("sh").args(["-c", script]).status().unwrap();
        }}"#
    ));
    let answer = project.run("--lib --timeout 60s").exits(0);
    assert!(!answer.stderr.contains("left running"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_kill_reaches_the_daemon_of_an_earlier_suite() {
    let project = Project::with_lib(&format!("#[test] fn starts() {{ {STARTS_A_DAEMON} }}"));
    project.write(
        "tests/later.rs",
        r#"#[test] fn waits() { std::fs::write("begun", "").unwrap(); loop { std::thread::park() } }"#,
    );
    let mut command = project.command("--tests");
    let mut run = command.stderr(Stdio::null()).spawn().unwrap();
    eventually("the later suite begins", || project.path("begun").exists());
    run.kill().unwrap();
    run.wait().unwrap();
    let daemon = grandchild(&project);
    eventually("the daemon is killed", || !is_running(daemon));
}

#[test]
#[cfg(target_os = "linux")]
fn a_server_that_the_build_starts_is_left_alone() {
    let project = Project::with_lib("#[test] fn passes() {}");
    project.write("build.rs", format!("fn main() {{ {STARTS_A_DAEMON} }}"));
    project.run("--lib").exits(0);
    assert!(is_running(grandchild(&project)));
    kill(grandchild(&project), Signal::SIGKILL).unwrap();
}

#[test]
fn a_process_that_we_inherit_is_left_alone() {
    let project = Project::with_lib("#[test] fn passes() {}");
    let script = "sleep 600 >&- 2>&- & echo $! > pid; exec \"$0\" --lib";
    Answer::of(project.program("sh").args(["-c", script, PROGRAM])).exits(0);
    assert!(is_running(grandchild(&project)));
    kill(grandchild(&project), Signal::SIGKILL).unwrap();
}

#[test]
fn a_grandchild_that_may_stay_and_holds_the_pipe_does_not_hold_the_run() {
    let project = Project::with_lib(&format!("#[test] fn passes() {{ {LEAVES_A_CHILD} }}"));
    project.write(
        ".config/failure-classify.toml",
        "run.leave-processes = true",
    );
    project.run("--lib").exits(0);
    let grandchild = grandchild(&project);
    assert!(is_running(grandchild), "the run waited for it");
    kill(grandchild, Signal::SIGKILL).unwrap();
}
