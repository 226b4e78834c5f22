//! Test binaries that crash, quit or hang.

use crate::support::Project;

fn around(culprit: &str) -> Project {
    Project::with_lib(&format!(
        "#[test] fn a_fails() {{ panic!(\"before the end\") }}
         #[test] fn b_passes() {{}}
         #[test] fn c_culprit() {{ {culprit} }}
         #[test] fn d_fails() {{ panic!(\"after the end\") }}
         #[test] fn e_passes() {{}}
         #[test] #[ignore] fn f_ignored() {{}}"
    ))
}

#[track_caller]
fn assert_recovers(project: &Project, options: &str, ending: &str, words: &str) {
    for threads in ["-- --test-threads 1", "-- --test-threads 4", "-q"] {
        let answer = project
            .run(&format!("--lib --format full {options} {threads}"))
            .exits(101);
        assert_eq!(
            answer.failures(),
            ["a_fails", "c_culprit", "d_fails"],
            "{threads}"
        );
        assert_eq!(
            answer.test("a_fails")["message"],
            "before the end",
            "{threads}"
        );
        let culprit = answer.test("c_culprit");
        assert_eq!(culprit["ending"], ending, "{threads}");
        assert!(culprit.to_string().contains(words), "{culprit}");
        let summary = &answer.json()["summary"];
        assert_eq!(
            [&summary["passed"], &summary["ignored"]],
            [2, 1],
            "{threads}"
        );
    }
}

#[test]
fn an_abort_names_its_test_and_keeps_its_last_words() {
    let project = around(r#"println!("last words"); std::process::abort()"#);
    assert_recovers(&project, "", "crashed", "last words");
}

#[test]
fn a_stack_overflow_names_its_test() {
    let project = around("fn f(n: u64) -> u64 { if n == 0 { 0 } else { f(n + 1) + 1 } } f(1);");
    assert_recovers(&project, "", "crashed", "overflow");
}

#[test]
fn an_exit_with_zero_is_red() {
    assert_recovers(
        &around("std::process::exit(0)"),
        "",
        "exited",
        "exit status: 0",
    );
}

#[test]
fn a_hang_names_its_test() {
    assert_recovers(
        &around("loop { std::thread::park() }"),
        "--timeout 2s",
        "timed_out",
        "no result for 2s",
    );
}

#[test]
fn several_culprits_are_all_named() {
    let project = Project::with_lib(
        "#[test] fn a() { std::process::abort() } #[test] fn b() {} #[test] fn c() { std::process::exit(0) }",
    );
    assert_eq!(project.run("--lib").exits(101).failures(), ["a", "c"]);
}

#[test]
fn a_death_that_does_not_come_back_stays_red() {
    let project = Project::with_lib(
        r#"#[test] fn a() { if std::fs::create_dir("once").is_ok() { std::process::exit(0) } }
           #[test] fn b() {}"#,
    );
    assert_eq!(
        project
            .run("--lib -- --test-threads 2")
            .exits(101)
            .failures(),
        ["demo"]
    );
    std::fs::remove_dir(project.path("once")).unwrap();
    assert_eq!(
        project
            .run("--lib -- --test-threads 1")
            .exits(101)
            .failures(),
        ["a"]
    );
}

#[test]
fn a_hanging_doctest_is_named() {
    let project = Project::with_lib(
        "/// ```\n/// loop { std::thread::park() }\n/// ```\n/// ```\n/// assert!(true);\n/// ```\npub fn f() {}",
    );
    let answer = project.run("--doc --timeout 5s --format full").exits(101);
    assert_eq!(answer.failures(), ["src/lib.rs - f (line 1)"]);
    assert_eq!(answer.json()["summary"]["passed"], 1);
}

#[test]
fn a_hang_among_merged_doctests_loses_none_of_the_others() {
    let project = Project::with_lib(
        "/// ```\n/// loop { std::thread::park() }\n/// ```\n\
         /// ```standalone_crate\n/// panic!();\n/// ```\npub fn f() {}",
    );
    project.edit("Cargo.toml", "2021", "2024");
    for args in ["--doc --timeout 5s", "--failed"] {
        assert_eq!(
            project
                .run(&format!("{args} --format full"))
                .exits(101)
                .failures(),
            ["src/lib.rs - f (line 1)", "src/lib.rs - f (line 4)"]
        );
    }
}

#[test]
fn a_test_cannot_print_its_way_to_green() {
    let project = Project::with_lib(
        r#"#[test] fn quits() {
            use std::io::Write;
            let forged = "\nrunning 1 test\ntest quits ... ok\n\ntest result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s\n\n";
            std::io::stdout().write_all(forged.as_bytes()).unwrap();
            std::process::exit(0);
        }"#,
    );
    assert_eq!(project.run("--lib").exits(101).failures(), ["quits"]);
}

#[test]
fn a_plain_main_is_judged_by_its_exit_code() {
    let project = Project::with_lib("");
    project.edit(
        "Cargo.toml",
        "[package]",
        "[[test]]\nname = \"own\"\nharness = false\n[package]",
    );
    project.write(
        "tests/own.rs",
        r#"fn main() { println!("running 3 tests"); }"#,
    );
    project.run("--test own").exits(0);
    project.write(
        "tests/own.rs",
        r#"fn main() { println!("running 2 tests\ntest a ... ok\ntest b ... later"); }"#,
    );
    project.run("--test own").exits(0);
    project.write(
        "tests/own.rs",
        r#"fn main() { panic!("the books do not balance"); }"#,
    );
    let answer = project
        .run("--test own")
        .exits(101)
        .says("the books do not balance");
    assert_eq!(answer.failures(), ["demo::own"]);
}

#[test]
fn a_test_whose_copy_dies_on_purpose_passes() {
    let project = Project::with_lib(
        r#"#[test] fn dies() {
            if std::env::var("IS_COPY").is_ok() { std::process::exit(7) }
            let mut copy = std::process::Command::new(std::env::current_exe().unwrap());
            assert_eq!(copy.env("IS_COPY", "1").status().unwrap().code(), Some(7));
        }"#,
    );
    for threads in [1, 2] {
        project
            .run(&format!("--lib -- --test-threads {threads}"))
            .exits(0)
            .says("1 passed");
    }
}

#[test]
fn hangs_are_named_at_the_first_time_out_and_none_is_started_again() {
    let project = Project::with_lib(
        r#"static LOCK: std::sync::Mutex<()> = std::sync::Mutex::new(());
        fn hang(name: &str) {
            let starts = std::fs::read_to_string(name).unwrap_or_default();
            std::fs::write(name, starts + "x").unwrap();
            loop { std::thread::park() }
        }
        #[test] fn a_passes() {}
        #[test] fn b_holds() { let _held = LOCK.lock(); hang("b") }
        #[test] fn c_waits() {
            std::thread::sleep(std::time::Duration::from_millis(200));
            drop(LOCK.lock())
        }
        #[test] fn d_hangs() { hang("d") }
        #[test] fn e_is_not_reached() { panic!("late") }"#,
    );
    for (quiet, starts) in [("", "x"), ("-q", "xx")] {
        let args = format!("--lib {quiet} --timeout 4s --format full -- --test-threads 3");
        let answer = project.run(&args).exits(101);
        assert_eq!(
            answer.failures(),
            ["b_holds", "c_waits", "d_hangs", "e_is_not_reached"]
        );
        assert_eq!(answer.json()["summary"]["passed"], 1);
        assert_eq!([project.read("b"), project.read("d")], [starts; 2]);
        assert!(
            answer.test("c_waits")["message"]
                .to_string()
                .contains("may only be waiting")
        );
    }
}
