//! `why-flaky`, and what `--diagnose` says of flaky and of hung tests.

use serde_json::{Value, json};

use crate::support::{Answer, Project};

const HASH_ORDER: &str = r#"use std::collections::HashSet;
#[test]
fn subject() {
    let glazes = HashSet::from(["ash", "tin"]);
    assert_eq!(Vec::from_iter(glazes), ["ash", "tin"]);
}
"#;

/// It is sound on all but a very busy machine.
const LATE_WORKER: &str = r#"use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
static IS_HOT: AtomicBool = AtomicBool::new(false);
#[test]
fn subject() {
    let worker = std::thread::spawn(|| {
        std::fs::read("Cargo.toml").unwrap();
        IS_HOT.store(true, SeqCst);
    });
    std::thread::sleep(std::time::Duration::from_millis(30));
    assert!(IS_HOT.load(SeqCst), "the kiln is cold");
    drop(worker);
}
"#;

/// The second test has a variable set for a while.
const VARIABLE: &str = r#"#[test]
fn subject() {
    std::thread::sleep(std::time::Duration::from_millis(5));
    assert!(std::env::var("KILN_UNIT").is_err(), "not in Celsius");
}
#[test]
fn uses_fahrenheit() {
    std::env::set_var("KILN_UNIT", "F");
    std::thread::sleep(std::time::Duration::from_millis(30));
    std::env::remove_var("KILN_UNIT");
}
"#;

const SHARED_FILE: &str = r#"fn hold_the_lock(millis: u64) -> bool {
    let path = std::env::var("DEMO_OUTSIDE").unwrap() + "/door.lock";
    let is_ours = std::fs::File::create_new(&path).is_ok();
    std::thread::sleep(std::time::Duration::from_millis(millis));
    is_ours && std::fs::remove_file(&path).is_ok()
}
#[test]
fn subject() {
    std::thread::sleep(std::time::Duration::from_millis(20));
    assert!(hold_the_lock(0), "the door is locked");
}
#[test]
fn unloads() { hold_the_lock(50); }
"#;

fn project(source: &str) -> Project {
    let project = Project::with_lib(source);
    project.cargo("generate-lockfile").exits(0);
    project
}

fn run(project: &Project, args: &str) -> Answer {
    let mut command = project.command(args);
    command.env("CARGO_PROFILE_DEV_DEBUG", "line-tables-only");
    Answer::of(command.env("RUST_TEST_THREADS", "2"))
}

fn why(project: &Project, args: &str) -> Answer {
    run(project, &format!("why-flaky subject --lib {args}"))
}

fn source(answer: &Value) -> Value {
    json!([answer["source"], answer["with"]])
}

/// What a run on another machine printed.
fn save_log(project: &Project, line: u32, message: &str) {
    let panic = format!("thread 'subject' panicked at src/lib.rs:{line}:5:\n{message}");
    let failures =
        format!("failures:\n\n---- subject stdout ----\n{panic}\n\nfailures:\n    subject\n");
    project.write(
        "ci.log",
        format!("running 1 test\ntest subject ... FAILED\n\n{failures}"),
    );
}

#[test]
fn a_seed_is_found_replayed_after_an_edit_and_told_from_its_fix() {
    let project = project(HASH_ORDER);
    why(&project, "--replay")
        .exits(1)
        .says("first run why-flaky");
    let found = why(&project, "")
        .exits(3)
        .says("many times")
        .says("depends on a random seed")
        .json();
    assert_eq!(source(&found), json!(["random-seed", []]));
    assert_eq!(
        found["command"],
        "cargo failure-classify why-flaky subject --replay --lib"
    );

    project.edit("src/lib.rs", "#[test]", "pub fn more() {}\n\n#[test]");
    for _ in 0..5 {
        why(&project, "--replay")
            .exits(101)
            .says(r#"left: ["tin", "ash"]"#);
    }
    let debugged = why(
        &project,
        "--replay --debugger 'sh -c \"$0 $*; echo watched $?\"'",
    );
    assert_eq!(debugged.says("watched 101").json()["verdict"], "reproduced");
    why(&project, "--verify").exits(3).says("still fails");
    project.edit("src/lib.rs", "HashSet;", "BTreeSet as HashSet;");
    why(&project, "--replay").exits(0);
    why(&project, "--verify")
        .exits(0)
        .says("with other seeds: fails 0 of");
    project.edit(
        "src/lib.rs",
        "let glazes",
        "None::<u8>.unwrap();\nlet glazes",
    );
    why(&project, "--verify")
        .exits(3)
        .says("now fails in another way");
}

#[test]
fn a_failure_from_a_log_is_provoked_at_its_line_and_a_longer_sleep_is_no_fix() {
    let project = project(LATE_WORKER);
    save_log(&project, 10, "the kiln is cold");
    let found = why(&project, "--log ci.log")
        .exits(3)
        .says("std::fs::read")
        .json();
    assert_eq!(source(&found), json!(["timing", []]));
    assert_eq!(found["location"]["line"], 6);

    project.edit("src/lib.rs", "millis(30));", "millis(90));\n\n");
    why(&project, "--verify").exits(3).says("still fails");
    project.edit("src/lib.rs", "    drop(worker);\n", "");
    project.edit(
        "src/lib.rs",
        "std::thread::sleep(std::time::Duration::from_millis(90))",
        "worker.join().unwrap()",
    );
    why(&project, "--verify").exits(0);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_lost_update_is_provoked_at_its_lock_or_its_atomic() {
    let ways = [
        (
            "Mutex",
            "*N.lock().unwrap()",
            "*N.lock().unwrap() = old + 1",
            "*N.lock().unwrap() += 1",
        ),
        (
            "AtomicU32",
            "N.load(SeqCst)",
            "N.store(old + 1, SeqCst)",
            "N.fetch_add(1, SeqCst)",
        ),
    ];
    for (kind, read, write, in_one_step) in ways {
        let project = project(&format!(
            "use std::sync::atomic::{{AtomicU32, Ordering::SeqCst}};
            type Mutex = std::sync::Mutex<u8>;
            static N: {kind} = {kind}::new(0);
            fn count() {{ for _ in 0..200_000 {{ let _value = {read}; }}
                let old = {read};
                {write};
            }}
            #[test]
            fn subject() {{
                for worker in [std::thread::spawn(count), std::thread::spawn(count)] {{ worker.join().unwrap() }}
                assert!({read} == 2, \"a pot is lost\");
            }}"
        ));
        save_log(&project, 11, "a pot is lost");
        let found = why(&project, "--log ci.log").exits(3).json();
        assert_eq!(source(&found), json!(["timing", []]));
        assert_eq!(found["location"]["line"], 6);
        why(&project, "--replay").exits(101);
        let mut optimised = project.command("why-flaky subject --lib --verify");
        Answer::of(optimised.env("CARGO_PROFILE_DEV_OPT_LEVEL", "s")).exits(3);

        project.edit("src/lib.rs", write, in_one_step);
        why(&project, "--verify").exits(0);
    }
}

#[test]
fn to_watch_its_locks_ends_no_thread_that_blocks_signals_or_has_little_stack() {
    let project = project(
        r#"use std::sync::atomic::{AtomicU8, Ordering::SeqCst};
extern "C" { fn pthread_sigmask(how: i32, set: &[u64; 16], old: usize) -> i32; }
#[test]
fn subject() {
    let open = std::env::var("DEMO_OUTSIDE").unwrap() + "/door";
    std::fs::create_dir(&open).unwrap();
    let worker = std::thread::Builder::new().stack_size(16384).spawn(|| {
        unsafe { pthread_sigmask(0, &[u64::MAX; 16], 0) };
        let buffer = [0; 10_000];
        AtomicU8::new(0).store(std::hint::black_box(&buffer)[0], SeqCst);
    });
    worker.unwrap().join().unwrap();
    std::fs::remove_dir(&open).unwrap();
}"#,
    );
    save_log(&project, 13, "the door is stuck");
    why(&project, "--log ci.log --budget 20s").exits(0);
    assert!(!project.outside().join("door").exists());
}

#[test]
fn a_process_that_is_given_too_little_time_is_found_out() {
    let project = project(
        r#"#[test]
fn subject() {
    let path = format!("{}/{}", std::env::var("DEMO_OUTSIDE").unwrap(), std::process::id());
    let mut child = std::process::Command::new("mkdir").arg(&path).spawn().unwrap();
    std::thread::sleep(std::time::Duration::from_millis(30));
    let is_ready = std::fs::metadata(&path).is_ok();
    child.wait().unwrap();
    std::fs::remove_dir(&path).unwrap();
    assert!(is_ready, "the kiln is not lit");
}"#,
    );
    save_log(&project, 9, "the kiln is not lit");
    let found = why(&project, "--log ci.log")
        .exits(3)
        .says("the first program that it starts");
    assert_eq!(source(&found.json()), json!(["timing", []]));
    project.edit("src/lib.rs", "millis(30)", "millis(60)");
    let first =
        "std::process::Command::new(\"env\").arg(\"true\").status().unwrap(); let mut child";
    project.edit("src/lib.rs", "let mut child", first);
    why(&project, "--verify").exits(3).says("still fails");
    project.edit("src/lib.rs", ".spawn()", ".env_clear().spawn()");
    why(&project, "--verify").exits(3);
    project.edit("src/lib.rs", ".env_clear()", "");
    project.edit(
        "src/lib.rs",
        "std::thread::sleep(std::time::Duration::from_millis(60))",
        "child.wait().unwrap()",
    );
    why(&project, "--verify").exits(0);
}

#[test]
fn tests_that_take_one_lock_are_never_made_to_overlap_in_a_file() {
    let project = project(
        r#"static DOOR: std::sync::Mutex<()> = std::sync::Mutex::new(());
fn borrow(text: &str) {
    let _door = DOOR.lock();
    let before = std::fs::read("notes").unwrap();
    std::fs::write("notes", text).unwrap();
    let now = std::fs::read("notes").unwrap();
    std::fs::write("notes", before).unwrap();
    assert!(now == text.as_bytes(), "not ours");
}
#[test]
fn subject() { borrow("a") }
#[test]
fn unloads() { borrow("b") }"#,
    );
    project.write("notes", "mine");
    save_log(&project, 8, "not ours");
    assert_eq!(
        why(&project, "--log ci.log").exits(0).json()["source"],
        json!(null)
    );
    assert_eq!(
        std::fs::read_to_string(project.path("notes")).unwrap(),
        "mine"
    );
}

#[test]
fn tests_that_fail_together_are_not_run_apart_to_spoil_what_their_lock_guards() {
    let project = project(
        r#"static DOOR: std::sync::Mutex<()> = std::sync::Mutex::new(());
fn borrow() -> bool {
    let _door = DOOR.lock();
    std::env::remove_var("KILN");
    std::fs::rename("notes", "notes.old").unwrap();
    std::fs::write("notes", "scratch").unwrap();
    let is_unset = std::env::var("KILN").is_err();
    std::fs::rename("notes.old", "notes").unwrap();
    is_unset
}
#[test]
fn subject() { assert!(borrow(), "it is set") }
#[test]
fn unloads() { std::env::set_var("KILN", "1"); borrow(); }"#,
    );
    project.write("notes", "mine");
    save_log(&project, 12, "it is set");
    let found = why(&project, "--log ci.log").exits(3).json();
    assert_eq!(source(&found), json!(["other-test", ["unloads"]]));
    assert_eq!(
        std::fs::read_to_string(project.path("notes")).unwrap(),
        "mine"
    );
}

#[test]
fn the_end_of_the_budget_lets_a_test_clean_up() {
    let project = project(
        r#"#[test]
fn subject() {
    std::fs::rename("notes", "notes.old").unwrap();
    std::thread::sleep(std::time::Duration::from_secs(12));
    std::fs::rename("notes.old", "notes").unwrap();
    panic!("late");
}"#,
    );
    project.write("notes", "mine");
    why(&project, "--budget 1s")
        .exits(1)
        .says("has failed, but");
    assert!(project.path("notes").exists());
}

#[test]
fn a_slow_test_that_has_a_file_to_put_back_is_waited_for_in_a_replay() {
    let project = project(
        r#"use std::hash::{BuildHasher, Hasher, RandomState};
#[test]
fn subject() {
    std::fs::rename("notes", "notes.old").unwrap();
    std::thread::sleep(std::time::Duration::from_secs(0));
    std::fs::rename("notes.old", "notes").unwrap();
    assert!(RandomState::new().build_hasher().finish() % 3 != 0, "unlucky");
}"#,
    );
    project.write("notes", "mine");
    why(&project, "").exits(3).says("--replay");
    project.edit("src/lib.rs", "from_secs(0)", "from_secs(6)");
    why(&project, "--replay").exits(101).says("unlucky");
    assert!(project.path("notes").exists());
}

#[test]
fn a_test_that_waits_for_a_stopped_clock_can_end() {
    let project = project(
        r#"use std::{io::Read, time::SystemTime};
#[test]
fn subject() {
    std::fs::rename("notes", "notes.old").unwrap();
    let start = SystemTime::now();
    while SystemTime::now() == start {}
    std::fs::rename("notes.old", "notes").unwrap();
    let mut luck = [0];
    std::fs::File::open("/dev/urandom").unwrap().read_exact(&mut luck).unwrap();
    assert!(luck[0] > 80, "unlucky");
}"#,
    );
    project.write("notes", "mine");
    let answer = why(&project, "--budget 10s").exits(3);
    assert!(!answer.stderr.contains("its time-out"), "{}", answer.stderr);
    assert!(project.path("notes").exists());
}

#[test]
fn a_neighbour_that_is_stopped_is_named_and_no_other_is_begun_after_the_budget() {
    let hang = |name| {
        format!(
            r#"#[test] fn {name}() {{ std::fs::write("{name}", "").unwrap(); loop {{ std::thread::park() }} }}"#
        )
    };
    let project = project(&format!(
        "{} {} #[test] fn subject() {{}}",
        hang("a"),
        hang("b")
    ));
    why(&project, "--budget 3s --timeout 4s -- --test-threads 1")
        .says("a run of `demo a` was stopped at its time-out");
    assert!(project.path("a").exists() && !project.path("b").exists());
}

#[test]
fn two_tests_that_must_both_wait_to_spoil_a_file_are_found_out() {
    let project = project(
        r#"fn path() -> String { std::env::var("DEMO_OUTSIDE").unwrap() + "/pot" }
fn fire() {
    std::fs::write(path(), "").unwrap();
    std::thread::yield_now();
    let is_there = std::fs::File::open(path()).is_ok();
    let _ = std::fs::rename(path(), path() + ".fired");
    assert!(is_there, "the pot is gone");
}
#[test]
fn subject() { fire() }
#[test]
fn unloads() {
    if std::fs::File::open(path()).is_err() {
        std::thread::sleep(std::time::Duration::from_micros(1));
        let _ = std::fs::remove_file(path());
    }
}"#,
    );
    save_log(&project, 7, "the pot is gone");
    let found = why(&project, "--log ci.log")
        .exits(3)
        .says("ends while it is")
        .json();
    assert_eq!(source(&found), json!(["other-test", ["unloads"]]));
    project.edit("src/lib.rs", "fn fire", "\n\nfn fire");
    why(&project, "--replay").exits(101);
    why(&project, "--verify").exits(3);
    project.edit(
        "src/lib.rs",
        "remove_file(path())",
        "remove_file(path() + \".old\")",
    );
    why(&project, "--verify").exits(0);
}

#[test]
fn midnight_is_found_from_a_stored_log() {
    let project = project(
        r#"fn day() -> u64 { std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() / 86_400 }
#[test]
fn subject() { assert!(day() == day(), "another day"); }"#,
    );
    save_log(&project, 3, "another day");
    run(&project, "log ci.log").exits(0);
    let found = why(&project, "")
        .exits(3)
        .says("a new day begins between two readings")
        .json();
    assert_eq!(source(&found), json!(["clock", []]));
    why(&project, "--replay").exits(101);
}

#[test]
fn a_listing_is_found_even_where_this_file_system_always_gives_the_bad_order() {
    let project = project(
        r#"#[test]
fn subject() {
    let first = std::fs::read_dir("shelf").unwrap().next().unwrap().unwrap();
    assert!(first.file_name() != include_str!("../first").trim(), "the wrong pot");
}"#,
    );
    project.write("shelf/bowl", "").write("shelf/cup", "");
    let first = project
        .path("shelf")
        .read_dir()
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    project.write("first", first.file_name().as_encoded_bytes());
    assert_eq!(
        source(&why(&project, "").exits(3).json()),
        json!(["file-order", []])
    );
}

#[test]
fn the_one_of_a_thousand_tests_that_interferes_is_named() {
    let mut tests = VARIABLE.to_owned();
    for number in 0..1000 {
        tests += &format!("#[test] fn sum_{number}() {{}}\n");
    }
    let project = project(&tests);
    save_log(&project, 4, "not in Celsius");
    let found = why(&project, "--log ci.log").exits(3).json();
    assert_eq!(source(&found), json!(["other-test", ["uses_fahrenheit"]]));
    why(&project, "--replay").exits(101).says("not in Celsius");
}

#[test]
fn a_path_that_two_tests_use_is_named() {
    let project = project(SHARED_FILE);
    let found = why(&project, "").exits(3).says("door.lock").json();
    assert_eq!(source(&found), json!(["other-test", ["unloads"]]));
    why(&project, "--replay").exits(101);
}

#[test]
#[ignore = "needs cargo-nextest"]
fn under_nextest_the_other_test_may_be_in_another_binary() {
    let (subject, other) = SHARED_FILE.split_once("#[test]\nfn unloads").unwrap();
    let (helper, _) = subject.split_once("#[test]").unwrap();
    let project = project(subject);
    project.write(
        "tests/door.rs",
        format!("{helper}#[test]\nfn unloads{other}"),
    );
    let found = run(&project, "why-flaky subject --runner nextest -j 2")
        .exits(3)
        .json();
    assert_eq!(source(&found), json!(["shared-resource", ["unloads"]]));
    let command = found["command"].as_str().unwrap();
    run(
        &project,
        command.trim_start_matches("cargo failure-classify"),
    )
    .exits(101);
}

#[test]
fn a_test_that_needs_another_before_it_names_that() {
    let project = project(
        r#"static IS_LIT: std::sync::OnceLock<()> = std::sync::OnceLock::new();
#[test] fn lights() { IS_LIT.set(()).unwrap() }
#[test] fn rests() {}
#[test] fn subject() { assert!(IS_LIT.get().is_some()) }"#,
    );
    let found = why(&project, "")
        .exits(3)
        .says("unless lights has run before it")
        .json();
    assert_eq!(source(&found), json!(["other-test", ["lights"]]));
}

#[test]
fn a_static_binary_gets_the_levers_that_need_no_library() {
    let project = project(
        r#"static IS_LIT: std::sync::OnceLock<()> = std::sync::OnceLock::new();
#[test] fn lights() { IS_LIT.set(()).unwrap() }
#[test] fn subject() { assert!(IS_LIT.get().is_none()) }"#,
    );
    project.write(
        ".cargo/config.toml",
        "[build]\nrustflags = ['-Ctarget-feature=+crt-static']\n",
    );
    let found = why(&project, "")
        .exits(3)
        .says("no library can be preloaded")
        .json();
    assert_eq!(source(&found), json!(["other-test", ["lights"]]));
}

#[test]
fn what_no_lever_explains_has_no_source_and_a_steady_test_is_not_flaky() {
    let project = project(
        r#"#[test] fn subject() {
    let turn = std::env::var("DEMO_OUTSIDE").unwrap() + "/turn";
    assert!(std::fs::remove_dir(&turn).is_err());
    std::fs::create_dir(turn).unwrap();
}
#[test] fn broken() { panic!() }
#[test] fn sound() {}"#,
    );
    let found = why(&project, "")
        .exits(3)
        .says("unexplained")
        .says("tried")
        .json();
    assert_eq!(source(&found), json!([null, []]));
    run(&project, "why-flaky broken --lib")
        .exits(101)
        .says("failed in each of");
    run(&project, "why-flaky sound --lib --budget 6s")
        .exits(0)
        .says("never failed");
    run(&project, "why-flaky absent --lib")
        .exits(1)
        .says("no test is called `absent`");
    save_log(&project, 3, "oh");
    run(&project, "why-flaky sound --lib --log ci.log")
        .exits(1)
        .says("has no failure of `sound`");
}

#[test]
fn a_test_that_hangs_is_not_begun_again_after_the_budget() {
    let project = project("#[test] fn subject() { loop { std::thread::park() } }");
    why(&project, "--budget 2s --timeout 3s")
        .exits(1)
        .says("hung, and that left time for only 1 run; give a --timeout")
        .says("a run of `demo subject` was stopped");
}

#[test]
fn a_diagnosis_puts_the_source_in_each_report_and_in_the_history() {
    let project = project(HASH_ORDER);
    project.commit();
    let test = run(&project, "--lib --repeat 30 --diagnose --format full")
        .exits(101)
        .test("subject");
    assert_eq!(source(&test["flakiness"]), json!(["random-seed", []]));
    for format in ["human", "markdown", "html", "junit", "github"] {
        let report = run(&project, &format!("report --format {format}")).stdout;
        assert!(
            report.contains("why-flaky subject --replay"),
            "{format}: {report}"
        );
    }
    assert!(
        run(&project, "history")
            .stdout
            .contains("depends on a random seed")
    );
    why(&project, "--replay").exits(101);
}

#[test]
fn a_diagnosis_shows_where_each_thread_of_a_hung_test_waits() {
    let project = project(
        r#"fn cool() {
    loop { std::thread::park() }
}
#[test]
fn subject() {
    std::thread::spawn(cool).join().unwrap();
}
#[test]
fn spins() {
    loop { std::hint::spin_loop() }
}"#,
    );
    let answer = run(&project, "--lib --timeout 500ms --diagnose --format full")
        .exits(101)
        .says("demo::cool at src/lib.rs:2");
    let lines = |name| {
        let threads = answer.test(name)["stuck"].take();
        let threads = threads.as_array().unwrap().iter();
        Vec::from_iter(threads.map(|it| it["frames"][0]["location"]["line"].clone()))
    };
    assert_eq!(
        (lines("subject"), lines("spins")),
        (vec![6.into(), 2.into()], vec![10.into()])
    );
}

#[test]
fn a_check_of_a_fix_is_not_fooled_by_a_renamed_test_or_a_build_with_no_symbols() {
    let pair = project(SHARED_FILE);
    why(&pair, "").exits(3);
    why(&pair, "--verify -- --test-threads 1")
        .exits(3)
        .says("now keep tests apart");
    why(&pair, "--replay -- --test-threads 1")
        .exits(1)
        .says("now keep tests apart");
    pair.edit("src/lib.rs", "fn unloads", "fn vacates");
    why(&pair, "--verify").exits(3).says("still fails");
    pair.edit("src/lib.rs", "hold_the_lock(50);", "");
    why(&pair, "--verify")
        .exits(3)
        .says("no longer runs with it");

    let race = project(LATE_WORKER);
    save_log(&race, 10, "the kiln is cold");
    why(&race, "--log ci.log").exits(3);
    why(
        &race,
        "--verify --release --config profile.release.strip=true",
    )
    .exits(3)
    .says("still fails");
}

#[test]
fn tests_that_the_user_keeps_apart_are_not_run_together() {
    let project = project(&SHARED_FILE.replace("(20)", "(1)").replace("(50)", "(2)"));
    save_log(&project, 10, "the door is locked");
    let answer = why(&project, "--log ci.log -- --test-threads 1").exits(0);
    assert_eq!(
        source(&answer.says("keep tests apart").json()),
        json!([null, []])
    );
}

#[test]
fn a_file_that_takes_any_number_gets_none_of_the_trace() {
    let project = project(
        r#"#[test] fn subject() {
    let each_number = "for n in $(seq 3 250); do eval \"exec $n>&- $n>>ledger\"; done; read -r _ <ledger";
    std::process::Command::new("bash").args(["-c", each_number]).status().unwrap();
    panic!()
}"#,
    );
    why(&project, "").exits(101);
    assert_eq!(project.read("ledger"), "");
}

#[test]
#[ignore = "needs cargo-nextest"]
fn a_test_never_runs_without_nextests_setup_script() {
    let project = project(
        r#"#[test] fn subject() {
    std::fs::write(std::env::var("LEDGER").unwrap_or("real".into()), "").unwrap();
    panic!()
}"#,
    );
    let settings = "experimental = ['setup-scripts']\n\
        scripts.setup.books.command = ['sh', '-c', 'echo LEDGER=scratch >>$NEXTEST_ENV']\n\
        profile.default.scripts = [{ filter = 'all()', setup = 'books' }]";
    project.write(".config/nextest.toml", settings);
    why(&project, "--runner nextest --budget 20s")
        .exits(101)
        .says("nextest's scripts");
    assert!(project.path("scratch").exists() && !project.path("real").exists());
}

#[test]
fn a_test_that_writes_real_files_is_shown_no_other_day() {
    let project = project(
        r#"#[test] fn subject() {
    let hour = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() / 3600;
    std::fs::write(format!("diary/{hour}"), "").unwrap();
    let turn = std::env::var("DEMO_OUTSIDE").unwrap() + "/turn";
    assert!(std::fs::remove_dir(&turn).is_err());
    std::fs::create_dir(turn).unwrap();
}"#,
    );
    std::fs::create_dir(project.path("diary")).unwrap();
    why(&project, "").exits(3).says("at no other time");
    // An hour may really end meanwhile.
    assert!(project.path("diary").read_dir().unwrap().count() <= 2);
}

#[test]
#[ignore = "needs cargo-nextest"]
fn a_test_that_needs_a_variable_of_nextests_is_not_said_to_fail() {
    let project = project(r#"#[test] fn subject() { std::env::var("NEXTEST_RUN_ID").unwrap(); }"#);
    let answer = why(&project, "--runner nextest --budget 4s");
    assert!(
        answer.stderr.contains("never failed") || answer.stderr.contains("has not failed"),
        "{}",
        answer.stderr
    );
}

/// It fails if midnight comes while it runs. If the file `way` names one, it does harm then instead.
const ON_ANOTHER_DAY: &str = r#"use std::ffi::{c_char, c_int, c_long};
extern "C" {
    fn fopen(path: *const c_char, mode: *const c_char) -> usize;
    fn creat(path: *const c_char, mode: c_int) -> c_int;
    fn truncate(path: *const c_char, length: i64) -> c_int;
    fn remove(path: *const c_char) -> c_int;
    fn system(command: *const c_char) -> c_int;
    fn syscall(number: c_long, ...) -> c_long;
}
const UNLINKAT: c_long = if cfg!(target_arch = "x86_64") { 263 } else { 35 };
fn harm(way: &str) {
    let diary = c"diary".as_ptr();
    match way {
        "std" => drop(std::fs::write("diary", "")),
        "thread" => drop(std::thread::spawn(|| std::fs::rename("diary", "old")).join()),
        "command" => drop(std::process::Command::new("rm").arg("diary").status()),
        "connect" => drop(std::net::TcpStream::connect(std::fs::read_to_string("server").unwrap())),
        "fopen" => drop(unsafe { fopen(diary, c"w".as_ptr()) }),
        "creat" => drop(unsafe { creat(diary, 0o644) }),
        "truncate" => drop(unsafe { truncate(diary, 0) }),
        "remove" => drop(unsafe { remove(diary) }),
        "system" => drop(unsafe { system(c"rm diary".as_ptr()) }),
        "syscall" => drop(unsafe { syscall(UNLINKAT, -100 as c_long, diary, 0 as c_long) }),
        "read" => assert_ne!(unsafe { fopen(diary, c"r".as_ptr()) }, 0),
        _ => {}
    }
}
fn day() -> u64 { std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() / 86_400 }
#[test]
fn subject() {
    let way = std::fs::read_to_string("way").unwrap();
    let is_one_day = std::thread::spawn(|| day() == day()).join().unwrap();
    if !is_one_day { harm(&way) }
    assert!(is_one_day || !way.is_empty(), "another day");
}"#;

#[test]
fn a_test_that_would_do_harm_on_another_day_is_ended_first_and_is_not_called_fixed() {
    let project = project(ON_ANOTHER_DAY);
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    project.write("server", server.local_addr().unwrap().to_string());
    project.write("diary", "fired the kiln").write("way", "");
    save_log(
        &project,
        ON_ANOTHER_DAY.lines().count() as u32 - 1,
        "another day",
    );
    let found = why(&project, "--log ci.log").exits(3).json();
    assert_eq!(source(&found), json!(["clock", []]));

    let ways = "std thread command connect fopen creat truncate remove system syscall";
    for way in ways.split(' ') {
        project.write("way", way);
        why(&project, "--replay").exits(1).says("gave no result");
        assert_eq!(project.read("diary"), "fired the kiln", "{way}");
    }
    assert!(server.accept().is_err());
    let checked = why(&project, "--verify")
        .exits(3)
        .says("it is ended before");
    assert_eq!(checked.json()["verdict"], "unclear");
    assert_eq!(project.read("diary"), "fired the kiln");

    project.write("way", "read");
    why(&project, "--verify").exits(0);
}

#[test]
fn a_test_that_writes_past_the_c_library_still_has_its_clock_tried_at_the_next_second() {
    let project = project(
        r#"extern "C" { fn syscall(number: std::ffi::c_long, ...) -> std::ffi::c_long; }
fn second() -> u64 { std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() }
#[test] fn subject() {
    let mkdirat = if cfg!(target_arch = "x86_64") { 258 } else { 34 };
    unsafe { syscall(mkdirat, -100i64, c"scratch".as_ptr(), 0o755i64) };
    assert!(second() == second(), "another second");
}"#,
    );
    save_log(&project, 6, "another second");
    let found = why(&project, "--log ci.log").exits(3).json();
    assert_eq!(source(&found), json!(["clock", []]));
}

#[test]
fn a_test_that_hangs_each_time_costs_a_few_time_outs_and_is_shown_where_it_waits() {
    let project = project(
        r#"#[test] fn rests() {}
#[test] fn subject() {
    let door = std::sync::Mutex::new(());
    let _first = door.lock();
    let _second = door.lock();
}"#,
    );
    let found = why(&project, "--timeout 1s")
        .exits(101)
        .says("hung in each of 3 runs")
        .says("demo::subject at src/lib.rs:5")
        .json();
    assert_eq!(found["stuck"][0]["frames"][0]["location"]["line"], 5);
}
