//! What keeps a culprit from being a wrong proof, and its search from being slow.

use serde_json::json;

use crate::causes::diagnose;
use crate::culprits::{LIB, commit_as, culprit, places, shop};
use crate::support::{Answer, Project};

#[test]
fn a_service_that_comes_back_during_the_search_convicts_no_line() {
    let project = shop();
    let flag = project.outside().join("is-up");
    let test = format!(
        "#[test] fn fetches() {{
            if demo::label() == \"price\" {{ std::fs::write({flag:?}, \"\").unwrap() }}
            assert!(std::path::Path::new({flag:?}).exists(), \"no answer\");
        }}"
    );
    project.write("tests/service.rs", test).commit();
    project.edit(LIB, "\"price\"", "\"cost\"");
    let test = diagnose(&project, "--test service").test("fetches");
    assert_eq!(
        (&test["cause"], &test["culprit"]),
        (&json!("FLAKY"), &json!(null))
    );
}

#[test]
fn the_screen_names_what_the_patch_breaks_and_the_command_that_undoes_it() {
    let project = shop();
    let wants_it = "#[test] fn is_dearer() { assert!(demo::triple(1) > 3) }";
    project
        .write("tests/dear.rs", wants_it)
        .edit(LIB, "n * 3", "n * 4");
    let in_a_folder =
        |args: &str| Answer::of(project.command(args).current_dir(project.path("src")));
    let answer = in_a_folder("--tests --diagnose --format full")
        .says("= warning: but undoing it breaks is_dearer")
        .says("= undo: cargo failure-classify explain triples --patch --run ")
        .says(" | git -C .. apply -R");
    let found = culprit(&answer, "triples");
    assert_eq!(found["breaks"], json!(["is_dearer"]));
    assert_eq!(
        found["patch"],
        in_a_folder("explain triples --patch").exits(0).stdout
    );
    in_a_folder("--failed --diagnose").says("tried only on this package's tests that ran");
}

#[test]
fn undoing_is_blamed_for_a_build_and_for_a_test_that_needs_its_suite() {
    let in_company = "static SEEN: std::sync::OnceLock<u32> = std::sync::OnceLock::new();
        #[test] fn fills() { SEEN.set(demo::triple(1)).unwrap() }
        #[test] fn reads() { assert_ne!(SEEN.get(), Some(&3)) }";
    let at_compile_time = "const _: () = assert!(demo::triple(1) == 4); #[test] fn builds() {}";
    for (other, broken) in [
        (in_company, "reads"),
        (at_compile_time, "the build of demo"),
    ] {
        let project = shop();
        project
            .edit(LIB, "pub fn triple", "pub const fn triple")
            .commit();
        project
            .write("tests/other.rs", other)
            .edit(LIB, "n * 3", "n * 4");
        diagnose(&project, "--tests -- --test-threads=1")
            .says(&format!("but undoing it breaks {broken}"));
    }
}

#[test]
fn undoing_is_not_blamed_for_a_flaky_test_or_for_one_that_fails_in_any_copy() {
    let project = shop();
    let (flag, manifest) = (project.outside().join("failed"), project.path("Cargo.toml"));
    let others = format!(
        "#[test] fn fails_once() {{
            let is_undone = demo::triple(1) == 3;
            assert!(!is_undone || std::fs::create_dir({flag:?}).is_err());
        }}
        #[test] fn stays_at_home() {{
            assert!(std::path::Path::new({manifest:?}).starts_with(env!(\"CARGO_MANIFEST_DIR\")));
        }}"
    );
    project.write("tests/others.rs", others).commit();
    project.edit(LIB, "n * 3", "n * 4");
    let answer = diagnose(&project, "--tests");
    assert!(flag.exists());
    assert_eq!(culprit(&answer, "triples")["breaks"], json!([]));
}

#[test]
fn one_build_tries_the_edits_of_many_functions_even_without_std() {
    let function = |n: usize, body: &str| {
        format!("pub fn f{n}<T: Into<u32>>(n: T) -> u32 {{\n    {body}\n}}\n")
    };
    let lib = |edited: bool| {
        let mut text = "#![no_std]\n#![deny(warnings)]\n#![forbid(unsafe_code)]\n".to_owned();
        for n in 0..12 {
            text += &match (edited, n) {
                (false, _) => function(n, "n.into() * 2"),
                (true, 8) => function(n, "n.into() + 2"),
                (true, _) => function(n, "n.into() << 1"),
            };
        }
        text
    };
    let project = Project::with_lib(&lib(false));
    let calls: String = (0..12).map(|n| format!("demo::f{n}(3_u8) + ")).collect();
    project.write(
        "tests/sum.rs",
        format!("#[test] fn sums() {{ assert_eq!({calls}0, 72) }}"),
    );
    project.commit().write(LIB, lib(true));
    let answer = diagnose(&project, "--test sum");
    assert_eq!(places(&culprit(&answer, "sums")), ["src/lib.rs:29-29"]);
    // The working tree, the base, the switches and the proof.
    assert_eq!(answer.json()["investigation"]["builds"], 4);
}

#[test]
fn only_the_failing_package_is_built_unless_that_changes_its_features() {
    let project = Project::empty();
    let manifest = |name: &str, rest: &str| {
        format!("[package]\nname = \"{name}\"\nedition = \"2021\"\n{rest}")
    };
    let lib = "pub fn double(n: u32) -> u32 {\n    n * 2\n}\n#[test] fn doubles() { assert_eq!(double(3), 6) }\n";
    project
        .write(
            "Cargo.toml",
            "[workspace]\nmembers = [\"low\", \"high\"]\nresolver = \"2\"\n",
        )
        .write(".gitignore", "target\n")
        .write("low/Cargo.toml", manifest("low", "[features]\nfast = []\n"))
        .write("low/src/lib.rs", lib)
        .write(
            "high/src/lib.rs",
            "#[test] fn is_two() { assert_eq!(low::double(0), 2) }",
        );
    for (features, is_narrowed) in [("[]", true), ("[\"fast\"]", false)] {
        let needs =
            format!("[dependencies]\nlow = {{ path = \"../low\", features = {features} }}\n");
        project
            .write("high/Cargo.toml", manifest("high", &needs))
            .write("low/src/lib.rs", lib);
        project.cargo("generate-lockfile").exits(0);
        project.commit().edit("low/src/lib.rs", "n * 2", "n + 2");
        let answer = diagnose(&project, "--lib");
        assert_eq!(places(&culprit(&answer, "doubles")), ["low/src/lib.rs:2-2"]);
        assert!(answer.stderr.contains("tried only on this package's tests"));
        assert_eq!(
            project.stored("commands.json").contains("--package"),
            is_narrowed
        );
    }
}

#[test]
fn a_quick_failure_does_not_wait_for_hangs() {
    let project = shop();
    let log = project.outside().join("runs");
    let note = |word: &str| {
        format!(
            "{{ use std::io::Write; write!(std::fs::File::options().append(true).create(true).open({log:?}).unwrap(), \"{word}\").unwrap(); }}"
        )
    };
    let tests = format!(
        "#[test] fn fails() {{ {} assert_eq!(demo::double(3), 6) }}
        #[test] fn hangs() {{ {} while demo::double(3) != 6 {{ std::thread::park() }} }}",
        note("q"),
        note("h")
    );
    project
        .write("tests/wait.rs", tests)
        .commit()
        .edit(LIB, "n * 2", "n + 2");
    let answer = diagnose(&project, "--test wait --timeout 1s");
    assert_eq!(culprit(&answer, "fails"), culprit(&answer, "hangs"));
    let order = std::fs::read_to_string(log).unwrap();
    assert!(order.contains(&"q".repeat(15)), "{order}");
}

#[test]
fn among_a_tests_cases_the_broken_one_is_told_from_the_stale() {
    let project = shop();
    let cases = "#[test] fn ui() {
        let cases = [(\"stale\", false), (\"price\", demo::double(3) == 6)];
        for (name, is_ok) in cases {
            println!(\"test tests/ui/{name}.rs ... {}\", if is_ok { \"ok\" } else { \"mismatch\" });
        }
        panic!(\"{} of 2 tests failed\", cases.iter().filter(|it| !it.1).count());
    }";
    commit_as(project.write("tests/ui.rs", cases), "Add cases");
    project
        .edit(LIB, "n * 2", "n + 2")
        .edit(LIB, "n * 3", "3 * n");
    let answer = diagnose(&project, "--test ui --allow preexisting --base HEAD")
        .says("for tests/ui/price.rs: passes at HEAD; tests/ui/stale.rs failed at HEAD already")
        .says("undoing this makes tests/ui/price.rs pass");
    assert_eq!(places(&culprit(&answer, "ui")), ["src/lib.rs:2-2"]);
    assert_eq!(answer.test("ui")["allowed"], json!(null));
}

#[test]
fn a_filtered_doctest_is_rerun_without_its_neighbour() {
    let project = shop();
    let mark = project.outside().join("ran");
    project
        .edit(
            LIB,
            "pub fn double",
            "/// ```\n/// assert_eq!(demo::double(3), 6);\n/// ```\npub fn double",
        )
        .edit(
            LIB,
            "pub fn label",
            &format!(
                "/// ```\n/// std::fs::write({mark:?}, \"\").unwrap();\n/// ```\npub fn label"
            ),
        )
        .commit()
        .edit(LIB, "n * 2", "n + 2");
    diagnose(&project, "--doc double").says("= rerun: cargo test --doc -- double");
    assert!(!mark.exists());
}

#[test]
fn a_new_case_is_not_said_to_pass_at_the_base() {
    let project = shop();
    let cases = r#"#[test] fn ui() {
        let mut names = Vec::from_iter(std::fs::read_dir("tests/ui").unwrap().map(|it| it.unwrap().path()));
        names.sort();
        for name in names {
            println!("test {} ... mismatch", name.display());
        }
        panic!("tests failed");
    }"#;
    project
        .write("tests/ui.rs", cases)
        .write("tests/ui/stale.rs", "")
        .commit()
        .write("tests/ui/new.rs", "fn main() {}");
    let screen = diagnose(&project, "--test ui").stderr;
    assert!(!screen.contains("passes at HEAD"), "{screen}");
}

#[test]
fn no_command_is_offered_that_would_delete_a_file() {
    let project = shop();
    let test = "#[test] fn is_plain() { assert!(!std::path::Path::new(\"local.cfg\").exists()) }";
    project.write("tests/plain.rs", test).commit();
    let answer = diagnose(project.write("local.cfg", "mine\n"), "--test plain");
    assert_eq!(culprit(&answer, "is_plain")["proof"], "undoing");
    assert!(!answer.stderr.contains("= undo:"), "{}", answer.stderr);
}
