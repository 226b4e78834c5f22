//! `--diagnose` names the commit and the lines, on a real repository.

use serde_json::{Value, json};

use crate::causes::{assert_cause, diagnose};
use crate::support::{Answer, Project};

const PRICES: &str = "pub fn double(n: u32) -> u32 {
    n * 2
}

pub fn label() -> &'static str {
    \"price\"
}

pub fn triple(n: u32) -> u32 {
    n * 3
}
";
const TESTS: &str = "#[test]
fn doubles() {
    assert_eq!(demo::double(3), 6);
}

#[test]
fn triples() {
    assert_eq!(demo::triple(3), 9);
}
";
pub const LIB: &str = "src/lib.rs";

/// With a tag `base` on its first commit.
pub fn shop() -> Project {
    let project = Project::with_lib(PRICES);
    project
        .write("tests/prices.rs", TESTS)
        .commit()
        .git("tag base");
    project
}

pub fn commit_as(project: &Project, subject: &str) -> String {
    project.git("add -A");
    project.git(&format!("commit -qm '{subject}'"));
    project.git("rev-parse HEAD").trim().to_owned()
}

pub fn culprit(answer: &Answer, test: &str) -> Value {
    let found = answer.test(test)["culprit"].clone();
    assert!(found.is_object(), "{}", answer.stderr);
    found
}

pub fn places(culprit: &Value) -> Vec<String> {
    let hunks = culprit["hunks"].as_array().unwrap().iter();
    Vec::from_iter(hunks.map(|it| {
        format!(
            "{}:{}-{}",
            it["file"].as_str().unwrap(),
            it["start"],
            it["end"]
        )
    }))
}

#[track_caller]
fn assert_patch_mends(project: &Project, culprit: &Value) {
    let patch = project.outside().join("culprit.patch");
    std::fs::write(&patch, culprit["patch"].as_str().unwrap()).unwrap();
    project.git(&format!(
        "apply -R {}",
        shlex::try_quote(patch.to_str().unwrap()).unwrap()
    ));
    project.cargo("test --tests").exits(0);
}

#[test]
fn the_guilty_hunk_reaches_every_format_and_an_innocent_one_none() {
    let project = shop();
    project
        .edit(LIB, "\"price\"", "\"innocent\"")
        .edit(LIB, "n * 3", "n + 3");
    let answer = diagnose(&project, "--tests")
        .says("= culprit: your uncommitted change; undoing this makes the test pass")
        .says("- n * 3")
        .says("Failed triples: product bug at src/lib.rs:10");
    let found = culprit(&answer, "triples");
    assert_eq!(
        (places(&found), &found["commit"]),
        (vec!["src/lib.rs:10-10".into()], &json!(null))
    );
    for (format, sign) in [
        ("markdown", "Broken at `src/lib.rs:10`"),
        ("html", "<ins>+     n + 3</ins>"),
        ("junit", "+ n + 3"),
        ("github", "::error file=src/lib.rs,line=10,"),
    ] {
        let text = project.run(&format!("report --format {format}")).stdout;
        assert!(text.contains(sign) && !text.contains("innocent"), "{text}");
    }
    assert_patch_mends(&project, &found);
    assert!(project.read(LIB).contains("innocent"));
}

#[test]
fn each_of_two_faults_gets_its_commit_past_one_that_does_not_build() {
    let project = shop();
    let first = commit_as(project.edit(LIB, "n * 2", "n + 2"), "Tidy double");
    commit_as(project.edit(LIB, "\"price\"", "price"), "Break the build");
    commit_as(
        project.edit(LIB, "    price", "    \"cost\""),
        "Mend the build",
    );
    let second = commit_as(project.edit(LIB, "n * 3", "n + 3"), "Tidy triple");
    project.edit(LIB, "pub fn double", "// Moves every line.\npub fn double");
    let answer =
        diagnose(&project, "--base base --tests").says(&format!("{} \"Tidy double\"", &first[..7]));
    for (test, commit, place) in [
        ("doubles", first, "src/lib.rs:3-3"),
        ("triples", second, "src/lib.rs:11-11"),
    ] {
        let found = culprit(&answer, test);
        assert_eq!(
            (places(&found), &found["commit"]),
            (vec![place.into()], &json!(commit))
        );
    }
}

#[test]
fn a_commit_at_which_the_test_cannot_be_run_is_only_a_candidate() {
    let project = shop();
    let guilty = commit_as(
        project
            .edit(LIB, "n * 2", "n + 2")
            .edit(LIB, "\"price\"", "price"),
        "Both",
    );
    commit_as(
        project.edit(LIB, "    price", "    \"cost\""),
        "Mend the build",
    );
    let found = culprit(&diagnose(&project, "--base base --tests"), "doubles");
    assert_eq!(
        (places(&found), &found["commit"], &found["candidates"]),
        (
            vec!["src/lib.rs:2-2".into()],
            &json!(null),
            &json!([guilty])
        )
    );
}

#[test]
fn a_fault_is_found_in_a_merged_branch_and_in_its_renamed_file() {
    let project = shop();
    project.git("switch -qc side");
    let guilty = commit_as(project.edit(LIB, "n * 2", "n + 2"), "Slip");
    project.git("switch -q main");
    commit_as(project.edit(LIB, "\"price\"", "\"cost\""), "Reword");
    project.git("merge -q --no-edit side");
    project.git("mv src/lib.rs src/shop.rs");
    commit_as(
        project.write(
            "Cargo.toml",
            project.read("Cargo.toml") + "\n[lib]\npath = 'src/shop.rs'\n",
        ),
        "Rename",
    );
    let found = culprit(&diagnose(&project, "--base base --tests"), "doubles");
    assert_eq!(
        (places(&found), &found["commit"]),
        (vec!["src/shop.rs:2-2".into()], &json!(guilty))
    );
    assert_patch_mends(&project, &found);
}

#[test]
fn the_search_decides_where_neither_half_builds_alone() {
    let project = shop();
    project
        .edit(LIB, "fn triple", "fn thrice")
        .edit("tests/prices.rs", "::triple", "::thrice");
    project.edit(LIB, "n * 2", "n + 2");
    let test = assert_cause(&diagnose(&project, "--tests"), "doubles", "PRODUCT_BUG");
    assert_eq!(places(&test["culprit"]), ["src/lib.rs:2-2"]);

    project
        .edit(LIB, "n + 2", "n * 2")
        .edit("tests/prices.rs", "(3), 6", "(3), 7");
    let test = assert_cause(&diagnose(&project, "--tests"), "doubles", "TEST_BUG");
    assert_eq!(places(&test["culprit"]), ["tests/prices.rs:3-3"]);
}

#[test]
fn a_test_that_is_younger_than_its_fault_blames_the_faults_commit() {
    let project = shop();
    let guilty = commit_as(project.edit(LIB, "\"price\"", "\"prize\""), "Slip");
    let test = "#[test] fn labels() { assert_eq!(demo::label(), \"price\") }";
    commit_as(project.write("tests/label.rs", test), "Test the label");
    let found = culprit(&diagnose(&project, "--base base --tests"), "labels");
    assert_eq!(
        (places(&found), &found["commit"]),
        (vec!["src/lib.rs:6-6".into()], &json!(guilty))
    );
}

#[test]
fn a_call_of_new_code_points_to_that_code_too() {
    let project = shop();
    project.write(
        LIB,
        PRICES.replace("n * 2", "add(n, n)") + "\nfn add(a: u32, b: u32) -> u32 {\n    a - b\n}\n",
    );
    let answer = diagnose(&project, "--tests").says("new code that this uses: src/lib.rs:13");
    assert_eq!(
        places(&culprit(&answer, "doubles")),
        ["src/lib.rs:2-2", "src/lib.rs:13-15"]
    );
}

#[test]
fn a_test_that_moves_to_new_code_is_not_blamed_for_it() {
    let project = shop();
    project.write(
        LIB,
        format!("{PRICES}\npub fn twice(n: u32) -> u32 {{\n    n + 2\n}}\n"),
    );
    project.edit("tests/prices.rs", "::double", "::twice");
    assert_ne!(
        diagnose(&project, "--tests").test("doubles")["cause"],
        "TEST_BUG"
    );
}

#[test]
fn a_deleted_file_can_be_the_culprit() {
    let project = shop();
    let test = "#[test] fn reads() { assert!(std::path::Path::new(\"rates.txt\").exists()) }";
    project
        .write("tests/rates.rs", test)
        .write("rates.txt", "1\n")
        .commit();
    project
        .edit(LIB, "\"price\"", "\"cost\"")
        .git("rm -q rates.txt");
    let found = culprit(
        &diagnose(&project, "--tests").says("rates.txt:1 (deleted)"),
        "reads",
    );
    assert_patch_mends(&project, &found);
}

#[test]
fn a_new_check_that_never_passed_and_a_flake_get_no_culprit() {
    let project = shop();
    project.write(
        "tests/new.rs",
        "#[test] fn is_ahead() { assert_eq!(demo::label(), \"tag\") }",
    );
    project
        .write("tests/flaky.rs", crate::causes::ALTERNATES)
        .edit(LIB, "n * 2", "n + n");
    let answer = diagnose(&project, "--tests");
    for test in ["is_ahead", "alternates"].map(|name| answer.test(name)) {
        assert_eq!(
            (&test["culprit"], &test["changed_lines"]),
            (&json!(null), &json!([]))
        );
    }
}

#[test]
fn a_secret_in_a_guilty_line_is_masked_and_costs_the_patch() {
    let project = shop();
    let token = format!("ghp_{}", "a1B2".repeat(9));
    project.edit(LIB, "n * 2", &format!("n + \"{token}\".len() as u32"));
    let answer = diagnose(&project, "--tests");
    assert!(!answer.stdout.contains(&token) && !answer.stderr.contains(&token));
    assert_eq!(culprit(&answer, "doubles")["patch"], json!(null));
}

#[cfg(unix)]
#[test]
fn a_copy_takes_the_built_dependencies_and_an_upgrade_is_named() {
    use std::os::unix::fs::PermissionsExt;
    let (project, library) = (shop(), Project::with_lib("pub const RATE: u32 = 2;"));
    library
        .edit("Cargo.toml", "demo", "rates")
        .write("build.rs", "fn main() {}")
        .commit();
    let dependency = format!(
        "dependencies.rates.git = 'file://{}'\n[package]",
        library.root().display()
    );
    project
        .edit("Cargo.toml", "[package]", &dependency)
        .edit(LIB, "n * 2", "n * rates::RATE");
    let (counter, builds) = (
        project.outside().join("count"),
        project.outside().join("builds"),
    );
    let script = format!(
        "#!/bin/sh\ncase \"$*\" in *'--crate-name rates'*) echo >> '{}';; esac\nexec \"$@\"",
        builds.display()
    );
    std::fs::write(&counter, script).unwrap();
    std::fs::set_permissions(&counter, PermissionsExt::from_mode(0o755)).unwrap();
    let run = |args: &str| {
        let mut command = project.command(args);
        command.env("CARGO_HOME", project.outside().join("home"));
        Answer::of(command.env("RUSTC_WRAPPER", &counter))
    };
    run("--tests").exits(0);
    project.commit().edit(LIB, "n * 3", "n + 3");
    assert_cause(
        &run("--tests --diagnose --format full"),
        "triples",
        "PRODUCT_BUG",
    );
    assert_eq!(std::fs::read_to_string(&builds).unwrap().lines().count(), 1);

    let version = library
        .read("Cargo.toml")
        .lines()
        .find(|it| it.contains("version"))
        .unwrap()
        .to_owned();
    library
        .edit("Cargo.toml", &version, "version = '7.0.0'")
        .edit(LIB, "2;", "5;")
        .commit();
    let mut cargo = project.program(env!("CARGO"));
    Answer::of(
        cargo
            .arg("update")
            .env("CARGO_HOME", project.outside().join("home")),
    )
    .exits(0);
    let test = run("--tests --diagnose --format full").test("doubles");
    assert_eq!(test["root_cause_layer_name"], "dependency");
    let finding = test["finding"].as_str().unwrap();
    assert!(
        finding.starts_with("broken by rates ") && finding.ends_with("→ 7.0.0"),
        "{test:#}"
    );
}

#[test]
fn copies_are_announced_once_and_go_when_asked_or_over_the_limit() {
    let project = shop();
    project.edit(LIB, "n * 2", "n + 2");
    let is_copied_afresh = |limit: &str| {
        let mut command = project.command("--diagnose --test prices");
        let answer = Answer::of(command.env("CARGO_FAILURE_CLASSIFY_CACHE_MB", limit)).exits(101);
        answer.stderr.contains("`clean-cache` removes the copies")
    };
    assert!(is_copied_afresh("900") && !is_copied_afresh("1000"));
    assert!(is_copied_afresh("0"));
    project.run("clean-cache").exits(0).says("Removed");
    project.run("clean-cache").exits(0).says("Removed 0.0 MB");
    assert!(is_copied_afresh("1000"));
}

#[test]
fn an_honest_edit_to_a_test_is_not_blamed_for_an_earlier_commits_fault() {
    let project = shop();
    let guilty = commit_as(project.edit(LIB, "n * 2", "n + 3"), "Slip");
    let test = "#[test]\nfn big() {\n    assert_eq!(demo::double(3), 6);\n}\n";
    project
        .write("tests/big.rs", test)
        .commit()
        .edit("tests/big.rs", "(3), 6", "(10), 20");
    let test = assert_cause(
        &diagnose(&project, "--base base --tests"),
        "big",
        "PRODUCT_BUG",
    );
    assert_eq!(
        (places(&test["culprit"]), &test["culprit"]["commit"]),
        (vec!["src/lib.rs:2-2".into()], &json!(guilty))
    );
}

#[test]
fn of_two_commits_that_edit_the_guilty_line_the_one_that_broke_it_is_named() {
    let project = shop();
    let guilty = commit_as(project.edit(LIB, "\"price\"", "\"prize\""), "Slip");
    commit_as(
        project.edit(LIB, "\"prize\"", "\"prize\" // Shown to users."),
        "Comment",
    );
    project.write(
        "tests/label.rs",
        "#[test] fn labels() { assert_eq!(demo::label(), \"price\") }",
    );
    assert_eq!(
        culprit(&diagnose(&project, "--base base --tests"), "labels")["commit"],
        guilty
    );

    project
        .edit(LIB, "\"prize\"", "concat!(\"prize\")")
        .git("commit -qam Refactor");
    let found = culprit(&diagnose(&project, "--base base --tests"), "labels");
    assert_eq!(found["commit"], guilty);
}

#[test]
fn a_culprit_is_shared_only_with_a_test_that_fails_in_its_commit() {
    let project = shop();
    project
        .write(
            "tests/zero.rs",
            "#[test] fn zero() { assert_eq!(demo::double(0), 0) }",
        )
        .commit()
        .git("tag -f base");
    project
        .write(
            LIB,
            PRICES.replace("n * 2", "scale(n)") + "\nfn scale(n: u32) -> u32 {\n    n * 4\n}\n",
        )
        .commit();
    let second = commit_as(project.edit(LIB, "n * 4", "n * 4 + 1"), "Round up");
    assert_eq!(
        culprit(&diagnose(&project, "--base base --tests"), "zero")["commit"],
        second
    );
}
