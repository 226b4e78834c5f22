//! What a red run shows, and that each command it prints does what it says.

use crate::causes::committed;
use crate::init::with_ours_installed;
use crate::support::{Answer, Project};

#[test]
fn a_failure_comes_with_its_code_its_output_and_its_frames() {
    let project = Project::with_lib(
        r#"fn third(all: &[u8]) -> u8 {
            all[2]
        }
        #[test] fn t() { println!("reading"); eprintln!("the table"); third(&[]); }"#,
    );
    let mut command = project.command("--lib --output markdown=r.md --output junit=r.xml --output html=r.html --output github=r.txt");
    command
        .env("RUST_BACKTRACE", "1")
        .env("CARGO_PROFILE_DEV_DEBUG", "1");
    let summary = Answer::of(&mut command)
        .exits(101)
        .says("      Failed t\n")
        .stderr;
    let files = ["r.md", "r.xml", "r.html", "r.txt"].map(|file| project.read(file));
    for shown in [summary, project.run("explain t").stdout]
        .iter()
        .chain(&files)
    {
        for wanted in ["all[2]", "reading", "the table", "demo::third at src"] {
            assert!(shown.contains(wanted), "{wanted} is not in {shown}");
        }
    }
}

#[test]
fn output_that_is_not_captured_is_shown() {
    let project = Project::with_lib(
        r#"#[test] fn t() { std::io::Write::write_all(&mut std::io::stderr(), b"from a child\n").unwrap(); panic!() }"#,
    );
    let mut command = project.command("--lib");
    Answer::of(command.env("RUST_TEST_THREADS", "2"))
        .exits(101)
        .says("from a child");
}

#[test]
#[ignore = "needs the registry"]
fn each_snapshot_librarys_answer_is_shown() {
    let project = Project::with_lib("pub fn greet() -> String { format!(\"H{}llo\", \"u\") }");
    let libraries = [
        "insta",
        "trybuild",
        "trycmd",
        "expect-test",
        "pretty_assertions",
        "proptest",
    ];
    let dependencies = libraries.map(|it| format!("dev-dependencies.{it} = {{ version = '1' }}\n"));
    project
        .edit("Cargo.toml", "[package]", &(dependencies.concat() + "[package]"))
        .write("src/main.rs", "fn main() { println!(\"{}\", demo::greet()) }")
        .write("tests/show.trycmd", "```\n$ demo\nHello\n\n```\n")
        .write("tests/ui/bad.rs", "fn main() { let _: u8 = demo::greet(); }")
        .write("tests/ui/bad.stderr", "error: the old wording\n")
        .write(
            "tests/all.rs",
            r#"#[test] fn snapshot() { insta::assert_snapshot!(demo::greet(), @"Hello"); }
            #[test] fn ui() { trybuild::TestCases::new().compile_fail("tests/ui/*.rs"); }
            #[test] fn cmd() { trycmd::TestCases::new().case("tests/*.trycmd"); }
            #[test] fn expect() { expect_test::expect!["Hello"].assert_eq(&demo::greet()); }
            #[test] fn pretty() { pretty_assertions::assert_eq!([demo::greet()], ["Hello"]); }
            proptest::proptest! { #[test] fn small(n in 0..9) { proptest::prop_assert!(n < 5); } }"#,
        );
    for threads in [1, 4] {
        let answer = project
            .run(&format!(
                "--test all --format full -- --test-threads={threads}"
            ))
            .exits(101);
        for name in ["snapshot", "ui", "cmd"] {
            let location = answer.test(name)["location"]["file"].to_string();
            assert!(location.starts_with("\"tests/"), "{location}");
        }
        let words = Vec::from_iter(answer.stderr.split_whitespace()).join(" ");
        for wanted in [
            "= old: Hello = new: Hullo = to accept: cargo insta review",
            "tests/ui/bad.rs: - expected, + actual - error: the old wording + error[E0308]",
            "to accept: TRYBUILD=overwrite cargo test",
            "show.trycmd:2: - expected, + actual - Hello + Hullo = to accept: TRYCMD=overwrite",
            "= expected: Hello = actual: Hullo = to accept: UPDATE_EXPECT=1",
            "- \"Hullo\", + \"Hello\",",
            "minimal failing input: n = 5",
        ] {
            assert!(
                words.contains(wanted),
                "{wanted} is not in {}",
                answer.stderr
            );
        }
    }
    // The message is the same however the snapshot differs, and must not excuse another difference.
    project.commit().edit("src/lib.rs", "\"u\"", "\"a\"");
    project
        .run("--base HEAD --allow preexisting --test all snapshot")
        .exits(101)
        .says("in another way");
}

#[track_caller]
fn assert_reproduces(project: &Project, args: &str) {
    let report = project
        .run(&format!("--format full {args}"))
        .exits(101)
        .json();
    let rerun = report["per_test_analysis"][0]["rerun"].as_str().unwrap();
    Answer::of(with_ours_installed(project, "sh").args(["-c", rerun])).exits(101);
}

const UPSET: &str = "static SET: std::sync::OnceLock<u8> = std::sync::OnceLock::new();
    #[test] fn a() { SET.get_or_init(|| 1); }
    #[test] fn b() { SET.set(2).unwrap(); }";

#[test]
fn each_rerun_command_fails_again() {
    let project = committed(&[
        ("tests/upset.rs", UPSET),
        ("tests/exits.rs", "#[test] fn t() { std::process::exit(0) }"),
        (
            "tests/hangs.rs",
            "#[test] fn t() { loop { std::thread::park() } }",
        ),
        (
            "tests/a.rs",
            "#[test] fn t() { assert_eq!(demo::double(3), 6) }",
        ),
    ]);
    assert_reproduces(&project, "--test upset --diagnose -- --test-threads=1");
    assert_reproduces(&project, "--test exits");
    assert_reproduces(&project, "--test hangs --timeout 500ms");
    project.edit("src/lib.rs", "n * 2", "n + 2").git("add src");
    project.edit("src/lib.rs", "n + 2", "n + n");
    assert_reproduces(&project, "--test a --staged");
    project
        .run("--failed --staged")
        .exits(101)
        .says("Tested what is staged");
}

#[test]
fn failed_forgets_no_test_until_it_passes() {
    let project = committed(&[
        (
            "tests/a.rs",
            "#[test] fn a() { assert_eq!(demo::double(1), 3) } #[test] fn green() {}",
        ),
        (
            "tests/b.rs",
            "#[test] fn b() { assert_eq!(demo::double(1), 4) }",
        ),
    ]);
    project
        .run("--fail-fast")
        .exits(101)
        .says("Next cargo failure-classify --failed --diagnose");
    for other in [
        "misspelt",
        "green",
        "--test a",
        "--profile none",
        "gate check --static --base HEAD",
    ] {
        project.run(other);
    }
    project
        .edit("src/lib.rs", "n * 2", "n *")
        .run("--failed")
        .exits(101);
    project.edit("src/lib.rs", "n *", "n * 2");
    project.edit("tests/a.rs", "3)", "2)");
    assert_eq!(project.run("--failed").exits(101).failures(), ["b"]);
    project
        .run("--failed")
        .exits(101)
        .says("1 failed, 0 passed");
    std::fs::remove_file(project.path("tests/b.rs")).unwrap();
    project.run("").exits(0);
    project
        .run("--failed")
        .exits(0)
        .says("no test is known to fail");
}

#[test]
fn failed_runs_a_test_with_its_suite_if_it_passes_unedited() {
    let project = committed(&[("tests/upset.rs", UPSET)]);
    project.run("-- --test-threads=1").exits(101);
    assert_eq!(project.run("--failed").exits(101).failures(), ["b"]);
}

#[test]
fn the_configuration_gives_options_their_defaults() {
    let project = committed(&[
        (
            "tests/a.rs",
            "#[test] fn t() { loop { std::thread::park() } }",
        ),
        ("tests/b.rs", "#[test] fn red() { panic!() }"),
    ]);
    let configure =
        |text: &str| project.write(".config/failure-classify.toml", format!("[run]\n{text}"));
    configure("timeout = 0.5\nfail-fast = true")
        .run("")
        .exits(101)
        .says("error[timeout]: t")
        .says("--fail-fast skipped");
    configure("diagnose = true")
        .run("--test b")
        .exits(101)
        .says("= cause: ");
    assert!(
        !project
            .run("--test b --no-diagnose")
            .exits(101)
            .stderr
            .contains("= cause: ")
    );
    // Against the commit that is tested, every failure is preexisting.
    configure("allow = ['preexisting']\nbase = 'HEAD'")
        .run("--test b")
        .exits(101);
    project.run("--test b --base HEAD").exits(0);
    for (text, complaint) in [
        ("timeout = 'soon'", "such as 500ms"),
        ("reruns = 0", "1 to 1000"),
        ("allow = ['freeze']", "flaky"),
    ] {
        configure(text)
            .run("")
            .exits(1)
            .says("failure-classify.toml:2")
            .says(complaint);
    }
}

#[test]
fn cargos_own_refusals_are_no_regressions() {
    let project = Project::with_lib("");
    let is_refused = |args| {
        project
            .run(args)
            .exits(101)
            .says("error[PRECONDITION_MISSING]: cargo")
    };
    for args in [
        "--profile none",
        "-p none",
        "--test none",
        "--features none",
    ] {
        is_refused(args);
    }
    project.edit("Cargo.toml", "edition", "rust-version = '1.999'\nedition");
    is_refused("").says("newer toolchain");
}

#[test]
fn a_pass_in_another_profile_does_not_settle_a_known_failure() {
    let project = Project::with_lib(
        "#[test] fn in_debug() { assert!(!cfg!(debug_assertions)) }
         #[test] fn other() { assert!(std::path::Path::new(\"fixed\").exists()) }",
    );
    project.run("--lib in_debug").exits(101);
    project.run("--lib --release other").exits(101);
    project.write("fixed", "");
    assert_eq!(project.run("--failed").exits(101).failures(), ["in_debug"]);
}

#[test]
fn a_test_that_does_not_compile_is_headed_once_as_a_build_error() {
    let project = Project::with_lib("");
    project.write("tests/api.rs", "#[test] fn calls() { demo::gone() }");
    let screen = project.run("").exits(101).says("error[build]").stderr;
    assert!(
        !screen.contains("oise") && screen.matches("--> tests/api.rs").count() == 1,
        "{screen}"
    );
}

#[test]
fn the_summary_leaves_out_what_any_diagnosis_would_say() {
    let project = committed(&[(
        "tests/a.rs",
        "#[test] fn t() { assert_eq!(demo::double(3), 6) }",
    )]);
    project.edit("src/lib.rs", "n * 2", "n + 2");
    let answer = project.run("--test a --diagnose").exits(101);
    let (summary, whole) = (
        answer.says("= culprit").stderr,
        project.run("explain t").stdout,
    );
    for words in ["under identical conditions", "Fix the changed code"] {
        assert!(
            whole.contains(words) && !summary.contains(words),
            "{summary}"
        );
    }
}

#[test]
fn a_hang_is_named_as_it_is_found() {
    let project =
        Project::with_lib("#[test] fn a() { loop { std::thread::park() } } #[test] fn b() { a() }");
    for threads in [1, 2] {
        let args = format!("--lib --timeout 500ms -- --test-threads={threads}");
        let answer = project.run(&args).exits(101);
        answer.says("      Failed a\n").says("      Failed b\n");
    }
}

#[test]
fn the_command_that_accepts_a_snapshot_runs_no_other_test() {
    let project = Project::with_lib(
        r#"#[test] fn t() {
            let diff = "---- expected\n++++ actual\n   1      - a\n        1 + b";
            assert!(std::env::var("SNAPSHOTS").is_ok(), "{diff}\nUpdate with SNAPSHOTS=overwrite");
        }
        #[test] fn t_too() {}"#,
    );
    let summary = Answer::of(project.command("--lib t").env_remove("SNAPSHOTS")).stderr;
    let (_, rest) = summary.split_once("to accept: ").unwrap();
    let command = rest.lines().next().unwrap();
    let accepted = Answer::of(project.program("sh").args(["-c", command])).exits(0);
    assert!(accepted.stdout.contains("running 1 test\n"), "{command}");
}

#[test]
fn no_command_accepts_a_snapshot_that_another_package_may_have_too() {
    let stale = r#"#[test] fn t() {
        panic!("---- expected\n++++ actual\n   1      - a\n        1 + b\nUpdate with SNAPSHOTS=overwrite");
    }"#;
    let project = Project::with_lib(stale);
    let manifest = |name| format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\n");
    project
        .write(
            "Cargo.toml",
            manifest("demo") + "[workspace]\nmembers = [\"other\"]\n",
        )
        .write("other/Cargo.toml", manifest("other"))
        .write("other/src/lib.rs", stale);
    for options in ["", "--fail-fast", "--failed"] {
        project
            .run(&format!("--workspace --lib {options}"))
            .says("to accept: set SNAPSHOTS");
    }
    project.write("other/src/lib.rs", "#[test] fn t() {}");
    project
        .run("--workspace --lib")
        .says("to accept: SNAPSHOTS=overwrite cargo");
}

#[test]
fn the_caret_is_under_the_assertion_in_code_with_tabs() {
    let project = Project::with_lib("#[test]\nfn t() {\n\t\tassert_eq!(1, 2);\n}\n");
    let shown = project.run("--lib").stderr;
    assert!(shown.contains("|         ^^^^^^^^^^ left"), "{shown}");
}
