//! `--diagnose` where experiments cannot be made, and in repositories of awkward shapes.

use crate::causes::{LIB, assert_cause, committed, diagnose};
use crate::support::{Answer, Project};

fn broken(project: Project) -> Project {
    project.edit("src/lib.rs", "n * 2", "n + 2");
    project
}

#[track_caller]
fn assert_not_run(answer: &Answer, phase: &str, words: &str) {
    assert_cause(answer, "tests::doubles", "UNKNOWN");
    let skipped = &answer.json()["investigation"]["not_run"][0];
    assert_eq!(skipped["phase"], phase);
    assert!(
        skipped["reason"].as_str().unwrap().contains(words),
        "{skipped}"
    );
}

#[test]
fn without_git_the_reruns_still_count() {
    let answer = diagnose(&broken(Project::with_lib(LIB)), "");
    assert_not_run(&answer, "copy", "git");
    assert_eq!(
        answer.test("tests::doubles")["ruled_out"][0]["cause"],
        "FLAKY"
    );
}

#[test]
fn a_shallow_clone_has_no_base() {
    let origin = broken(committed(&[]));
    origin.commit();
    let clone = Project::empty();
    clone.git(&format!(
        "clone -q --depth 1 file://{} .",
        origin.root().display()
    ));
    assert_not_run(&diagnose(&clone, ""), "copy", "shallow");
}

#[test]
fn a_base_that_does_not_build_proves_nothing() {
    let project = committed(&[("src/lib.rs", &LIB.replace("n * 2", "oops"))]);
    project.edit("src/lib.rs", "oops", "n + 2");
    assert_not_run(&diagnose(&project, ""), "base", "does not build");
}

#[test]
fn a_graft_that_does_not_compile_proves_nothing() {
    let project = committed(&[]);
    project.write(
        "src/lib.rs",
        LIB.replace("double(", "twice(").replace("n * 2", "n + 2"),
    );
    assert_not_run(
        &diagnose(&project, ""),
        "old-tests-on-new-code",
        "does not build",
    );
}

#[test]
fn a_spent_budget_stops_the_experiments() {
    assert_not_run(
        &diagnose(&broken(committed(&[])), "--budget 1ms"),
        "again",
        "--budget",
    );
}

#[test]
fn a_copy_that_passes_proves_nothing() {
    let project = committed(&[(
        "tests/a.rs",
        r#"#[test] fn clean() { assert!(!std::path::Path::new("target/tmp/local").exists()) }"#,
    )]);
    project.write("target/tmp/local", "");
    assert_cause(
        &diagnose(&project, "--base HEAD").says("a copy of the working tree does not fail"),
        "clean",
        "UNKNOWN",
    );
}

#[test]
fn the_repository_is_left_alone_even_in_a_hook() {
    let project = broken(committed(&[]));
    project.write("staged.txt", "1").git("add staged.txt");
    project
        .write("untracked.txt", "2")
        .cargo("generate-lockfile")
        .exits(0);
    let state = || {
        let index = std::fs::read(project.path(".git/index")).unwrap();
        (
            index,
            project.git("--no-optional-locks status --porcelain"),
            project.git("for-each-ref"),
            project.read("src/lib.rs"),
        )
    };
    let before = state();
    let mut command = project.command("--diagnose --format full");
    let answer = Answer::of(
        command
            .env("GIT_INDEX_FILE", ".git/index")
            .env("GIT_DIR", ".git"),
    )
    .exits(101);
    assert_cause(&answer, "tests::doubles", "PRODUCT_BUG");
    assert_eq!(state(), before);
}

#[test]
fn a_nested_workspace_with_a_submodule_and_an_outside_dependency_works() {
    let package = |name: &str| format!("[package]\nname = \"{name}\"\nedition = \"2021\"\n");
    let inner = Project::empty();
    inner
        .write("Cargo.toml", package("inner"))
        .write("src/lib.rs", "pub const ONE: u32 = 1;")
        .commit();
    let project = Project::empty();
    project
        .write("outside/Cargo.toml", package("outside"))
        .write("outside/src/lib.rs", "pub const TWO: u32 = 2;");
    let dependencies =
        "[dependencies]\noutside.path = \"../../outside\"\ninner.path = \"../inner\"\n";
    project.write("repo/rust/Cargo.toml", package("demo") + dependencies);
    project.write(
        "repo/rust/src/lib.rs",
        LIB.replace("n * 2", "n * outside::TWO * inner::ONE"),
    );
    project.git("-C repo init -q");
    project.git(&format!(
        "-C repo -c protocol.file.allow=always submodule -q add {} inner",
        inner.root().display()
    ));
    project.git("-C repo add -A");
    project.git("-C repo commit -qm base");

    project.write("repo/rust/src/extra.rs", "pub const MORE: u32 = 1;");
    project.edit(
        "repo/rust/src/lib.rs",
        "n * ",
        "mod extra { include!(\"extra.rs\"); } extra::MORE + n * ",
    );
    let answer = diagnose(&project, "--manifest-path repo/rust/Cargo.toml");
    assert_cause(&answer, "tests::doubles", "PRODUCT_BUG");
}
