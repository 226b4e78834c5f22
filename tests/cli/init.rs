//! `init`, and commits through the hook that it installs.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::support::{Answer, PROGRAM, Project};

const CONFIG: &str = ".config/failure-classify.toml";
const HOOK: &str = ".git/hooks/pre-commit";
const GREEN: &str = "#[test] fn adds_up() { assert_eq!(1 + 1, 2); }\n";
pub const RED: &str = "#[test] fn adds_up() { assert_eq!(1 + 1, 3); }\n";

/// A program for which `cargo failure-classify` is the one under test.
pub fn with_ours_installed(project: &Project, program: &str) -> Command {
    let ours = Path::new(PROGRAM).parent().unwrap().to_owned();
    let others = env::var_os("PATH").unwrap();
    let path = env::join_paths([ours].into_iter().chain(env::split_paths(&others)));
    let mut command = project.program(program);
    // Cargo looks in its home before PATH, where an installed release may be.
    command.env("CARGO_HOME", project.path(".git/cargo-home"));
    command.env("PATH", path.unwrap());
    command
}

fn committed() -> Project {
    let project = Project::with_lib(GREEN);
    project.commit();
    project
}

fn try_commit(project: &Project, folder: &str, flags: &str) -> Answer {
    let mut git = with_ours_installed(project, "git");
    git.args([
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.invalid",
    ]);
    Answer::of(git.args(["-C", folder, "commit", flags, "change"]))
}

#[track_caller]
fn assert_refused_with_a_summary(answer: Answer) {
    let shown = format!("{}{}", answer.stdout, answer.stderr);
    answer.exits(1);
    assert!(
        shown.contains("adds_up") && shown.contains("ASSERTION_FAILURE"),
        "{shown}"
    );
    assert!(!shown.contains("failures_by_class"), "{shown}");
}

#[test]
fn the_configuration_loads_as_written_and_uncommented() {
    let project = Project::with_lib(GREEN);
    project.run("init").exits(0).says("Created");
    let rules = || project.run("self-test user::").exits(0).stdout;
    assert!(!rules().contains("staging-down"));
    project.write(CONFIG, project.read(CONFIG).replace("\n# ", "\n"));
    assert!(rules().contains("staging-down"));
    assert!(project.read(CONFIG).contains("\n[spec]\n"));
}

#[test]
fn a_configuration_is_never_overwritten() {
    let project = Project::with_lib(GREEN);
    project.write(CONFIG, "not even TOML");
    project.run("init").exits(0).says("Kept");
    assert_eq!(project.read(CONFIG), "not even TOML");
}

#[test]
fn the_hook_judges_what_is_staged() {
    let project = committed();
    project.run("init --hook").exits(0).says("Installed");
    project.write("src/lib.rs", RED).git("add -A");
    project.write("src/lib.rs", GREEN);
    assert_refused_with_a_summary(try_commit(&project, ".", "-m"));
    try_commit(&project, ".", "-am").exits(0);
}

#[test]
fn the_hook_finds_a_workspace_below_the_top_of_each_worktree() {
    let project = committed();
    fs::create_dir(project.path("it's $here")).unwrap();
    project.git(r#"mv Cargo.toml src "it's $here""#);
    project.commit().git("worktree add -q linked");
    let init = r#"init --hook --manifest-path "linked/it's $here/Cargo.toml""#;
    project.run(init).exits(0);
    project.run(init).exits(0).says("already tests");
    assert!(project.path(HOOK).is_file());
    project.write("linked/it's $here/src/lib.rs", RED);
    assert_refused_with_a_summary(try_commit(&project, "linked", "-am"));
    project.write("it's $here/src/lib.rs", GREEN.replace("adds", "sums"));
    try_commit(&project, ".", "-am").exits(0);
}

#[test]
fn the_hook_goes_where_hooks_path_says() {
    let project = committed();
    project.git("config --global core.hooksPath /dev/null");
    project
        .run("init --hook")
        .exits(1)
        .says("turns git's hooks off");
    let everyones = project.path("everyones");
    project.git(&format!(
        "config --global core.hooksPath '{}'",
        everyones.display()
    ));
    project
        .run("init --hook")
        .exits(1)
        .says("all your repositories");
    assert!(!everyones.exists());

    project.git("config core.hooksPath tools/hooks");
    Answer::of(
        project
            .command("init --hook")
            .current_dir(project.path("src")),
    )
    .exits(0);
    assert!(project.path("tools/hooks/pre-commit").is_file() && !project.path(HOOK).exists());
    project.write("src/lib.rs", RED);
    assert_refused_with_a_summary(try_commit(&project, ".", "-am"));
}

#[test]
fn huskys_hook_goes_beside_its_generated_folder() {
    let project = committed();
    project.write(".husky/_/pre-commit", "generated");
    project.git("config core.hooksPath .husky/_");
    project.run("init --hook").exits(0);
    assert!(project.read(".husky/pre-commit").contains("--staged"));
    assert_eq!(project.read(".husky/_/pre-commit"), "generated");
}

#[test]
fn someones_hook_is_kept_and_the_line_to_add_works() {
    let project = committed();
    let theirs = "#!/bin/sh\n# cargo failure-classify --staged\n";
    project.write(HOOK, theirs);
    let answer = project.run("init --hook").exits(1).says("add this line");
    assert_eq!(project.read(HOOK), theirs);

    let line = answer.stderr.lines().last().unwrap();
    project.write(HOOK, format!("{theirs}{line}\ntrue\n"));
    project.run("init --hook").exits(1).says("chmod +x");
    fs::set_permissions(project.path(HOOK), fs::Permissions::from_mode(0o755)).unwrap();
    project.run("init --hook").exits(0).says("already tests");
    project.write("src/lib.rs", RED);
    assert_refused_with_a_summary(try_commit(&project, ".", "-am"));
}

#[test]
fn a_link_that_leads_nowhere_is_someones_hook() {
    let project = committed();
    symlink(project.path("elsewhere"), project.path(HOOK)).unwrap();
    project.run("init --hook").exits(1).says("already a hook");
    assert!(!project.path("elsewhere").exists());
}

#[test]
fn without_a_repository_nothing_is_written() {
    let project = Project::with_lib(GREEN);
    project
        .run("init --hook")
        .exits(1)
        .says("not in a git repository");
    assert!(!project.path(CONFIG).exists());
}

#[test]
#[ignore = "needs pre-commit"]
fn pre_commit_offers_the_same_run_and_the_gate() {
    let source = Project::empty();
    let manifest = Path::new(env!("CARGO_MANIFEST_DIR")).join(".pre-commit-hooks.yaml");
    source
        .write(".pre-commit-hooks.yaml", fs::read(manifest).unwrap())
        .commit();
    let (repo, rev) = (source.root().display(), source.git("rev-parse HEAD"));
    let rev = rev.trim();
    let config = format!(
        "repos: [{{repo: '{repo}', rev: '{rev}', hooks: [{{id: failure-classify}}, {{id: failure-classify-gate}}]}}]"
    );
    let project = Project::with_lib(GREEN);
    project.write(".pre-commit-config.yaml", config).commit();
    let run_with = |args: &str| {
        let mut command = with_ours_installed(&project, "pre-commit");
        Answer::of(
            command
                .arg("run")
                .args(args.split_whitespace())
                .env("PRE_COMMIT_HOME", source.path("home")),
        )
    };
    let pre_commit = || run_with("");

    project.write("src/lib.rs", RED).git("add -A");
    project.write("src/lib.rs", GREEN);
    assert_refused_with_a_summary(pre_commit());
    project.git("add -A");
    project.write("tests/untracked.rs", RED);
    assert!(pre_commit().exits(0).stdout.contains("Passed"));
    project
        .write("src/lib.rs", format!("#[ignore] {GREEN}"))
        .git("add src");
    assert!(pre_commit().exits(1).stdout.contains("skip-added"));

    // In CI, nothing is staged.
    let trunk = project.git("branch --show-current");
    project.git("switch -qc topic");
    project.git("commit -qm weakened");
    let range = format!("--from-ref {} --to-ref HEAD", trunk.trim());
    for args in ["--all-files", &range] {
        assert!(run_with(args).exits(1).stdout.contains("skip-added"));
    }
}

/// A clone of it is the remote `origin`.
fn pushed() -> Project {
    let project = committed();
    let remote = project.outside().join("remote.git");
    project.git(&format!("clone -q --bare . '{}'", remote.display()));
    project.git(&format!("remote add origin '{}'", remote.display()));
    project
}

fn assert_pushes_are_judged(project: &Project) {
    let push = |args: &str| {
        let mut git = with_ours_installed(project, "git");
        Answer::of(
            git.arg("push")
                .args(args.split(' '))
                .env("PRE_COMMIT_HOME", project.outside().join("home")),
        )
    };
    project.git("switch -qc topic");
    project
        .write("src/lib.rs", RED)
        .git("commit -qam red --no-verify");
    project.write("src/lib.rs", format!("// Mended.\n{GREEN}"));
    for refs in ["origin topic", "origin topic:main"] {
        let answer = push(refs).exits(1);
        assert!((answer.stdout + &answer.stderr).contains("adds_up"));
    }
    project.git("commit -qam green --no-verify");
    push("origin topic").exits(0);
    push("origin :topic").exits(0);
}

#[test]
fn the_pre_push_hook_judges_the_commit_that_is_pushed() {
    let project = pushed();
    project
        .run("init --hook pre-push")
        .exits(0)
        .says("each push now tests");
    project
        .run("init --hook pre-push")
        .exits(0)
        .says("already tests");
    assert!(!project.path(HOOK).exists());
    let hook = ".git/hooks/pre-push";
    project.write(hook, project.read(hook) + "cat >>.git/refs-seen\n");
    assert_pushes_are_judged(&project);
    assert!(project.read(".git/refs-seen").contains("refs/heads/topic"));
}

#[test]
#[ignore = "needs pre-commit"]
fn pre_commit_offers_both_hooks_for_what_has_changed() {
    // As `rust`, each would first make a release build of this program.
    let manifest =
        include_str!("../../.pre-commit-hooks.yaml").replace("language: rust", "language: system");
    let source = Project::empty();
    source.write(".pre-commit-hooks.yaml", manifest).commit();
    let (repo, rev) = (source.root().display(), source.git("rev-parse HEAD"));
    let hooks = "[{id: failure-classify-changed}, {id: failure-classify-push}]";
    let project = pushed();
    let config = format!(
        "repos: [{{repo: '{repo}', rev: '{}', hooks: {hooks}}}]",
        rev.trim()
    );
    project.write(".pre-commit-config.yaml", config).commit();
    let pre_commit = |args: &[&str]| {
        let mut command = with_ours_installed(&project, "pre-commit");
        Answer::of(
            command
                .args(args)
                .env("PRE_COMMIT_HOME", project.outside().join("home")),
        )
    };
    project.write("src/lib.rs", RED).git("add -A");
    assert_refused_with_a_summary(pre_commit(&["run"]));
    // In CI, nothing is staged.
    project.git("commit -qm red");
    assert_refused_with_a_summary(pre_commit(&["run", "--all-files"]));
    assert_refused_with_a_summary(pre_commit(&["run", "--from-ref=HEAD~", "--to-ref=HEAD"]));
    project.git("reset -q --hard HEAD~");
    pre_commit(&["install", "--hook-type", "pre-push"]).exits(0);
    assert_pushes_are_judged(&project);
}
