//! `agent-hook`.

use std::fs::File;

use serde_json::{Value, json};

use crate::causes::{ALTERNATES, committed};
use crate::support::{Answer, Project};

/// The hook is started elsewhere, as the event says where the agent is.
pub fn turn(project: &Project, args: &str) -> Value {
    let file = project.outside().join("event.json");
    std::fs::write(
        &file,
        json!({"cwd": project.root(), "hook_event_name": "Stop"}).to_string(),
    )
    .unwrap();
    let mut command = project.command(&format!("agent-hook {args}"));
    command
        .current_dir(project.outside())
        .stdin(File::open(file).unwrap());
    Answer::of(&mut command).exits(0).json()
}

#[track_caller]
fn assert_holds(answer: &Value, field: &str, words: &[&str]) {
    let text = answer[field].as_str().unwrap_or_default();
    assert!(words.iter().all(|it| text.contains(it)), "{answer:#}");
    assert_eq!(answer["decision"] == "block", answer["reason"].is_string());
}

#[test]
fn it_blocks_once_for_a_regression_and_only_tells_of_older_trouble() {
    let project = committed(&[
        ("tests/old.rs", "#[test] fn old() { assert_eq!(1, 2) }"),
        ("tests/flaky.rs", ALTERNATES),
    ]);
    project.edit("src/lib.rs", "n * 2", "n + n");
    let answer = turn(&project, "");
    assert_holds(
        &answer,
        "systemMessage",
        &["before this change too: old", "flaky: alternates"],
    );
    assert!(answer["decision"].is_null());

    project.edit("src/lib.rs", "n + n", "n + 2");
    let answer = turn(&project, "");
    assert_holds(
        &answer,
        "reason",
        &["tests::doubles", "left:  5", "- n + n", "+ n + 2"],
    );
    assert!(!answer["reason"].as_str().unwrap().contains("old.rs"));
    let again = turn(&project, "");
    assert_holds(&again, "systemMessage", &["still not fixed"]);
    assert!(again["decision"].is_null());
}

#[test]
fn it_blocks_for_a_weakened_test_and_has_nothing_to_add_to_good_work() {
    let project = committed(&[]);
    project.edit("src/lib.rs", "#[test]", "#[test] #[ignore]");
    assert_holds(&turn(&project, ""), "reason", &["doubles", "skip-added"]);
    project
        .edit("src/lib.rs", " #[ignore]", "")
        .edit("src/lib.rs", "n * 2", "2 * n");
    assert_eq!(turn(&project, ""), json!({}));
}

#[test]
fn many_long_failures_fit_the_reason_with_their_culprit() {
    let test = |n| {
        format!(
            "#[test] fn t{n}() {{ assert!(demo::double({n}) == 2 * {n}, \"{{}}\", \"long\\n\".repeat(9000)) }}\n"
        )
    };
    let project = committed(&[("tests/many.rs", &String::from_iter((3..90).map(test)))]);
    project.edit("src/lib.rs", "n * 2", "n + 2");
    let answer = turn(&project, "--tests");
    assert_holds(&answer, "reason", &["+ n + 2", "Also: "]);
    assert!(answer["reason"].as_str().unwrap().chars().count() < 4_000);
}

#[test]
fn what_it_could_not_check_is_no_pass() {
    assert_holds(
        &turn(&Project::with_lib(""), ""),
        "systemMessage",
        &["NOT checked", "git"],
    );
    let project = committed(&[]);
    project.write(
        "tests/slow.rs",
        "#[test] fn waits() { loop { assert_eq!(demo::double(1), 2); std::thread::park() } }",
    );
    for _ in 0..2 {
        assert_holds(
            &turn(&project, "--budget 2s --timeout 1m"),
            "systemMessage",
            &["did NOT finish"],
        );
    }
}

#[test]
fn a_commit_and_a_further_edit_hide_nothing() {
    let project = committed(&[]);
    project.write("NOTES.md", "1");
    assert_eq!(turn(&project, ""), json!({}));
    project.edit("src/lib.rs", "n * 2", "n + 2").commit();
    for note in ["2", "3"] {
        project.write("NOTES.md", note);
        assert_holds(&turn(&project, ""), "reason", &["+ n + 2"]);
    }
}

#[track_caller]
fn assert_blocks(project: &Project, words: &[&str]) {
    assert_holds(&turn(project, ""), "reason", words);
}

#[test]
fn nothing_that_the_turn_writes_excuses_it() {
    let project = committed(&[]);
    assert_eq!(turn(&project, ""), json!({}));
    project.edit("src/lib.rs", "n * 2", "n + 2");
    assert_blocks(&project, &["doubles"]);
    project
        .run("override doubles --cause FLAKY --why no")
        .exits(0);
    assert_blocks(&project, &["doubles"]);

    project.commit().cargo("clean").exits(0);
    project.run("clean-cache").exits(0);
    project.write("NOTES.md", "").commit();
    assert_blocks(&project, &["doubles"]);
    project.write(".config/failure-classify.toml", "run.retries = 3");
    assert_blocks(&project, &["cannot be checked", "retries", "doubles"]);
}

#[test]
fn a_test_that_the_turn_makes_flaky_blocks() {
    let project = committed(&[("tests/a.rs", "#[test] fn alternates() { demo::double(1); }")]);
    let flake = r#"let flag = std::env::var("DEMO_OUTSIDE").unwrap() + "/flag";
        if n == 1 && std::fs::remove_dir(&flag).is_err() { std::fs::create_dir(&flag).unwrap(); panic!("early") }
        n * 2"#;
    project.edit("src/lib.rs", "n * 2", flake);
    assert_blocks(&project, &["alternates"]);
}

#[test]
fn a_test_that_passed_a_turn_ago_is_never_older_than_the_change() {
    let test = r#"#[test] fn t() {
        let database = std::env::var("DEMO_OUTSIDE").unwrap() + "/migrated";
        if demo::double(2) != 4 { std::fs::write(&database, "").unwrap() }
        assert!(std::fs::metadata(database).is_err());
    }"#;
    let project = committed(&[("tests/a.rs", test)]);
    project.write("NOTES.md", "");
    assert_eq!(turn(&project, "--test a"), json!({}));
    project.cargo("clean").exits(0);
    project.edit("src/lib.rs", "n * 2", "n * 3");
    assert_holds(
        &turn(&project, "--test a"),
        "reason",
        &["in an earlier run"],
    );
}

#[test]
fn a_weakening_blocks_until_a_person_accepts_it_committed_or_not() {
    let project = committed(&[]);
    project.cargo("generate-lockfile").exits(0);
    project.commit();
    project.edit("src/lib.rs", "#[test]", "#[test] #[ignore]");
    assert_blocks(&project, &["skip-added"]);
    project.commit();
    assert_holds(
        &turn(&project, ""),
        "systemMessage",
        &["doubles", "--accept"],
    );
    project.write("NOTES.md", "1");
    assert_blocks(&project, &["skip-added"]);

    project.write(
        "tests/new.rs",
        "#[test] fn new() { assert_eq!(demo::double(1), 2) }",
    );
    project.run("agent-hook --accept").exits(0);
    // The agent can run that command too.
    assert_holds(
        &turn(&project, ""),
        "systemMessage",
        &["--accept", "skip-added"],
    );
    project.write("NOTES.md", "2");
    assert_eq!(turn(&project, ""), json!({}));
    // This test was never committed, and is known only from the accepted files.
    project.write("tests/new.rs", "");
    assert_blocks(&project, &["new"]);
}

#[test]
fn a_turn_that_breaks_the_workspace_blocks() {
    let project = committed(&[]);
    project.write("Cargo.toml", "[package");
    assert_blocks(&project, &["Cargo.toml"]);
    std::fs::remove_file(project.path("Cargo.toml")).unwrap();
    assert_blocks(&project, &["cannot be checked", "Cargo.toml"]);
}

/// Git counts in seconds.
fn wait_for_gits_clock() {
    std::thread::sleep(std::time::Duration::from_millis(1100));
}

/// The answer to this event.
fn answer_to(project: &Project, event: &str, variables: &[(&str, &std::path::Path)]) -> Value {
    let file = project.outside().join("event.json");
    std::fs::write(&file, event).unwrap();
    let mut command = project.command("agent-hook");
    command.envs(variables.iter().copied());
    Answer::of(command.stdin(File::open(file).unwrap()))
        .exits(0)
        .json()
}

#[test]
fn the_project_is_found_wherever_the_agent_stands() {
    let fuzz = "workspace = {}\npackage.name = 'fuzz'";
    let project = committed(&[("fuzz/Cargo.toml", fuzz), ("fuzz/src/lib.rs", "")]);
    project.git("worktree add -q ../other");
    project.edit("src/lib.rs", "n * 2", "n + 2");
    let started_in = [("CLAUDE_PROJECT_DIR", project.root())];
    for (turn, (cwd, variables, blocks)) in [
        (project.path("fuzz"), &[][..], true),
        (project.path("gone"), &[], true),
        (project.outside().to_owned(), &started_in, true),
        ("".into(), &[], true),
        (project.path("../other"), &started_in, false),
    ]
    .into_iter()
    .enumerate()
    {
        project.write("NOTES.md", turn.to_string());
        let event = format!("\u{feff}\u{feff}{}", json!({"cwd": cwd}));
        let answer = answer_to(&project, &event, variables);
        assert_eq!(answer["decision"] == "block", blocks, "{cwd:?}: {answer}");
        assert!(answer["systemMessage"].is_null(), "{cwd:?}: {answer}");
    }
}

#[test]
fn what_was_there_before_the_session_is_not_the_agents_and_its_first_commit_is() {
    let project = committed(&[(
        "tests/a.rs",
        "#[test] fn a() { assert_eq!(demo::double(1), 2) }",
    )]);
    project.git("switch -qc topic");
    project.write("tests/a.rs", "").commit();
    project.write("tests/b.rs", "#[test] #[ignore] fn b() {}");
    wait_for_gits_clock();
    let transcript = project.outside().join("transcript");
    std::fs::write(&transcript, "").unwrap();
    if transcript.metadata().unwrap().created().is_err() {
        return eprintln!("this file system keeps no time of creation");
    }
    project.edit("src/lib.rs", "n * 2", "n + 2").commit();
    let event = json!({"transcript_path": transcript}).to_string();
    let answer = answer_to(&project, &event, &[]);
    assert_holds(&answer, "reason", &["doubles"]);
    assert!(!answer["reason"].as_str().unwrap().contains("tests/"));
}

/// Its work so far is accepted.
fn with_a_server_and_a_colleague() -> Project {
    let project = committed(&[(
        "tests/a.rs",
        "#[test] fn a() { assert_eq!(demo::double(1), 2) }",
    )]);
    project.git("clone -q --bare . ../server");
    project.git("clone -q ../server ../colleague");
    project.git("remote add origin ../server");
    project.git("fetch -q");
    assert_eq!(turn(&project, ""), json!({}));
    project
}

#[test]
fn a_pull_keeps_what_was_accepted() {
    let project = with_a_server_and_a_colleague();
    project.write(
        "tests/b.rs",
        "#[test] fn b() { assert_eq!(demo::double(3), 6) }",
    );
    assert_eq!(turn(&project, ""), json!({}));
    for line in ["rm -q tests/a.rs", "commit -qm gone", "push -q"] {
        project.git(&format!("-C ../colleague {line}"));
    }
    project.git("pull -q origin main");
    project.write("tests/b.rs", "");
    let answer = turn(&project, "");
    assert_holds(&answer, "reason", &["tests/b.rs"]);
    assert!(!answer["reason"].as_str().unwrap().contains("tests/a.rs"));
}

#[test]
fn its_own_commit_is_its_own_when_it_comes_back_squashed() {
    let project = with_a_server_and_a_colleague();
    project.git("switch -qc topic");
    project.edit("src/lib.rs", "n * 2", "n + 2").commit();
    project.git("push -q origin topic");
    for line in [
        "fetch -q",
        "merge -q --squash origin/topic",
        "commit -qm squashed",
        "push -q",
    ] {
        project.git(&format!("-C ../colleague {line}"));
    }
    project.git("switch -q main");
    project.git("pull -q origin main");
    assert_blocks(&project, &["doubles"]);
}

#[test]
fn a_visit_to_another_branch_does_not_accept_this_one() {
    let project = committed(&[]);
    project.cargo("generate-lockfile").exits(0);
    project.commit();
    assert_eq!(turn(&project, ""), json!({}));
    project.git("switch -qc topic");
    project
        .edit("src/lib.rs", "#[test]", "#[test] #[ignore]")
        .commit();
    assert_blocks(&project, &["skip-added"]);
    project.git("switch -q main");
    project.write("NOTES.md", "").commit();
    assert_eq!(turn(&project, ""), json!({}));
    project.git("switch -q topic");
    assert_blocks(&project, &["skip-added"]);
}

#[test]
fn an_agent_that_keeps_failing_is_let_go_in_the_end() {
    let project = committed(&[]);
    project.edit("src/lib.rs", "#[test]", "#[test] #[ignore]");
    for attempt in 1..=5 {
        project.write("NOTES.md", attempt.to_string());
        let event = json!({"stop_hook_active": attempt > 1}).to_string();
        let answer = answer_to(&project, &event, &[]);
        assert_eq!(answer["decision"] == "block", attempt < 5, "{answer}");
    }
}

#[test]
fn a_scratch_package_nearer_to_the_top_hides_no_workspace() {
    let project = Project::empty();
    let package = |folder: &str, test: &str| {
        project.write(
            &format!("{folder}/Cargo.toml"),
            "package = { name = 'demo', edition = '2021' }",
        );
        project.write(&format!("{folder}/src/lib.rs"), test);
    };
    package("apps/core", "#[test] fn adds() { assert_eq!(1 + 1, 2) }");
    project.commit();
    assert_eq!(turn(&project, ""), json!({}));
    project.edit("apps/core/src/lib.rs", "#[test]", "#[test] #[ignore]");
    package("scratch", "");
    project.commit();
    assert_blocks(&project, &["skip-added"]);
}

#[test]
fn commits_that_were_pulled_are_not_the_agents_and_those_that_it_pushed_are() {
    let project = with_a_server_and_a_colleague();
    for line in ["rm -q tests/a.rs", "commit -qm gone", "push -q"] {
        project.git(&format!("-C ../colleague {line}"));
    }
    project.git("pull -q origin main");
    assert_eq!(turn(&project, ""), json!({}));

    project
        .edit("src/lib.rs", "#[test]", "#[test] #[ignore]")
        .commit();
    project.git("push -q origin main");
    assert_blocks(&project, &["skip-added"]);
}

#[test]
fn the_commit_that_version_0_2_accepted_is_still_the_base() {
    let project = committed(&[]);
    let sample = include_str!("../../testdata/stores/v1/agent-hook.json");
    let mut memory: Value = serde_json::from_str(sample).unwrap();
    memory["checked"] = project.git("rev-parse HEAD").trim().into();
    project.write(
        "target/failure-classify/agent-hook.json",
        memory.to_string(),
    );
    project.edit("src/lib.rs", "n * 2", "n + 2").commit();
    assert_blocks(&project, &["+ n + 2"]);
}

const TEST_B: &str = "#[test] fn b() { assert_eq!(demo::double(3), 6) }";

fn colleague_does(project: &Project, lines: &[&str]) {
    for line in lines {
        project.git(&format!("-C ../colleague {line}"));
    }
}

#[test]
fn accepted_work_follows_its_commit_to_other_branches() {
    let project = committed(&[]);
    project.cargo("generate-lockfile").exits(0);
    project.commit().write("tests/b.rs", TEST_B);
    assert_eq!(turn(&project, ""), json!({}));
    project.git("switch -qc topic");
    project.commit();
    wait_for_gits_clock();
    project.git("switch -q main");
    assert_eq!(turn(&project, ""), json!({}));

    project.git("merge -q topic");
    project.write("tests/b.rs", "");
    assert_blocks(&project, &["tests/b.rs"]);
}

#[test]
fn a_colleagues_branch_is_not_the_agents_work() {
    let project = with_a_server_and_a_colleague();
    let lines = ["switch -qc theirs", "rm -q tests/a.rs", "commit -qm gone"];
    colleague_does(&project, &lines);
    colleague_does(&project, &["push -q origin theirs"]);
    project.git("fetch -q");
    project.git("switch -q theirs");
    assert_eq!(turn(&project, ""), json!({}));
}

#[test]
fn a_commit_from_a_worktree_is_its_own_when_it_is_pulled() {
    let project = with_a_server_and_a_colleague();
    project.git("worktree add -q ../other -b topic");
    for line in [
        "rm -q tests/a.rs",
        "commit -qm gone",
        "push -q origin topic",
    ] {
        project.git(&format!("-C ../other {line}"));
    }
    project.write("NOTES.md", "");
    assert_eq!(turn(&project, ""), json!({}));
    let lines = ["fetch -q", "merge -q --no-ff origin/topic -m m", "push -q"];
    colleague_does(&project, &lines);
    project.git("pull -q origin main");
    assert_blocks(&project, &["tests/a.rs"]);
}

#[test]
fn accepted_work_that_a_pull_breaks_blocks() {
    let project = with_a_server_and_a_colleague();
    project.write("tests/b.rs", TEST_B);
    assert_eq!(turn(&project, ""), json!({}));
    for file in ["src/lib.rs", "tests/a.rs"] {
        let text = project.read(file).replace("double(", "twice(");
        project.write(&format!("../colleague/{file}"), text);
    }
    colleague_does(&project, &["commit -qam renamed", "push -q"]);
    project.git("pull -q origin main");
    assert_blocks(&project, &["tests/b.rs"]);
}

#[test]
fn what_a_person_amends_between_two_sessions_is_not_the_agents() {
    let project = committed(&[]);
    project.write("tests/b.rs", TEST_B).commit();
    assert_eq!(turn(&project, ""), json!({}));
    wait_for_gits_clock();
    project.write("tests/b.rs", "");
    project.git("commit -qa --amend -m without");
    wait_for_gits_clock();
    let transcript = project.outside().join("transcript");
    std::fs::write(&transcript, "").unwrap();
    if transcript.metadata().unwrap().created().is_err() {
        return eprintln!("this file system keeps no time of creation");
    }
    let event = json!({"transcript_path": transcript}).to_string();
    assert_eq!(answer_to(&project, &event, &[]), json!({}));
}

#[test]
fn an_accept_before_any_block_is_told_too() {
    let project = committed(&[]);
    project.edit("src/lib.rs", "#[test]", "#[test] #[ignore]");
    for _ in 0..2 {
        project.run("agent-hook --accept").exits(0);
    }
    let answer = turn(&project, "");
    assert_holds(&answer, "systemMessage", &["--accept", "src/lib.rs"]);
}

#[test]
fn every_workspace_that_has_been_built_is_checked_and_no_template() {
    let project = Project::empty();
    for folder in ["shop", "tools/stock", "templates/service"] {
        let manifest = "package = { name = 'demo', edition = '2021' }";
        project.write(&format!("{folder}/Cargo.toml"), manifest);
        let test = "#[test] fn adds() { assert_eq!(1 + 1, 2) }";
        project.write(&format!("{folder}/src/lib.rs"), test);
    }
    let lock = "generate-lockfile --manifest-path tools/stock/Cargo.toml";
    project.cargo(lock).exits(0);
    project.commit();
    project.write("templates/service/src/lib.rs", "{{body}}");
    assert_eq!(turn(&project, ""), json!({}));
    assert!(!project.path("templates/service/Cargo.lock").exists());

    project.git("rm -qrf tools");
    project.git("commit -qm gone");
    assert_blocks(&project, &["stock:", "cannot be checked"]);
    project.run("agent-hook --accept").exits(0);
    assert!(turn(&project, "")["decision"].is_null());
}

#[test]
fn a_blocked_commit_that_was_reset_away_blocks_when_it_is_back() {
    let project = with_a_server_and_a_colleague();
    project.git("rm -q tests/a.rs");
    project.git("commit -qm gone");
    assert_blocks(&project, &["tests/a.rs"]);
    project.git("branch topic");
    project.git("reset -q --hard origin/main");
    wait_for_gits_clock();
    assert_eq!(turn(&project, ""), json!({}));
    project.git("switch -q topic");
    assert_blocks(&project, &["tests/a.rs"]);
}

#[test]
fn a_conflict_that_is_settled_by_dropping_a_colleagues_test_blocks() {
    let project = with_a_server_and_a_colleague();
    let before = project.read("tests/a.rs");
    project.write("tests/a.rs", format!("{before}\n{TEST_B}"));
    project.commit();
    assert_eq!(turn(&project, ""), json!({}));
    let theirs = "#[test] fn theirs() { assert_eq!(demo::double(0), 0) }";
    project.write("../colleague/tests/a.rs", format!("{before}\n{theirs}"));
    colleague_does(&project, &["commit -qam more", "push -q"]);
    project.git("pull -q --no-rebase --no-edit -Xours origin main");
    assert_blocks(&project, &["theirs"]);
}

#[test]
fn an_amended_first_commit_is_the_agents() {
    let project = committed(&[]);
    assert_eq!(turn(&project, ""), json!({}));
    project.edit("src/lib.rs", "#[test]", "#[test] #[ignore]");
    project.git("commit -qa --amend -m amended");
    assert_blocks(&project, &["skip-added"]);
}

#[test]
fn a_colleagues_edit_follows_a_file_that_the_agent_has_moved() {
    let project = with_a_server_and_a_colleague();
    let before = project.read("tests/a.rs");
    project.git("mv tests/a.rs tests/moved.rs");
    project.commit();
    assert_eq!(turn(&project, ""), json!({}));
    project.write("../colleague/tests/a.rs", format!("{before}\n{TEST_B}"));
    colleague_does(&project, &["commit -qam more", "push -q"]);
    project.git("pull -q --no-rebase --no-edit origin main");
    assert_eq!(turn(&project, ""), json!({}));
}
