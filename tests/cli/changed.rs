//! `--changed`.

use serde_json::json;

use crate::support::{Answer, Project};

/// `high` uses `low`, with a feature that only `extra` turns on.
fn workspace() -> Project {
    let project = Project::empty();
    project.write(
        "Cargo.toml",
        "[workspace]\nresolver = '2'\nmembers = ['low', 'high', 'extra', 'other']\n",
    );
    for (name, rest, code) in [
        (
            "low",
            "[features]\nwide = []",
            "pub const WIDE: bool = cfg!(feature = \"wide\");\npub const ONE: u8 = 1;",
        ),
        (
            "high",
            "dependencies.low.path = '../low'",
            "const _: () = assert!(low::WIDE);",
        ),
        (
            "extra",
            "dependencies.low = { path = '../low', features = ['wide'] }",
            "",
        ),
        ("other", "", ""),
    ] {
        let package =
            format!("package = {{ name = '{name}', version = '0.1.0', edition = '2021' }}");
        project.write(
            &format!("{name}/Cargo.toml"),
            format!("{package}\nlib.doctest = false\n{rest}"),
        );
        project.write(
            &format!("{name}/src/lib.rs"),
            format!("{code}\n#[test] fn in_{name}() {{}}\n"),
        );
    }
    project.write(
        "high/tests/api.rs",
        "#[test] fn in_api() { assert_eq!(low::ONE, 1) }\n",
    );
    project.cargo("generate-lockfile").exits(0);
    project.commit();
    project
}

fn changed(project: &Project, args: &str) -> Answer {
    project.run(&format!("--workspace --changed --format full {args}"))
}

fn passed(answer: &Answer) -> Vec<String> {
    let suites = answer.json()["suites"].as_array().unwrap().clone();
    let names = suites
        .iter()
        .flat_map(|it| it["passed"].as_array().unwrap());
    let mut names = Vec::from_iter(names.map(|it| it.as_str().unwrap().to_owned()));
    names.sort();
    names
}

/// Changes the file, and the code that is made of it.
fn touch(project: &Project, file: &str) {
    let text = project.read(file);
    project.write(file, format!("{text}pub fn added_{}() {{}}\n", text.len()));
}

/// One package, with a suite for each of these tests, all of which have passed.
fn green(tests: &[(&str, &str)], files: &[(&str, &str)]) -> Project {
    let project = Project::with_lib("");
    for (name, body) in tests {
        let test = format!("#[test] fn {name}() {{ {body} }}");
        project.write(&format!("tests/{name}.rs"), test);
    }
    for (path, text) in files {
        project.write(path, text);
    }
    project.run("").exits(0);
    project
}

#[test]
fn it_skips_only_what_has_passed_says_so_and_rebuilds_nothing() {
    let project = workspace();
    project.cargo("test --workspace").exits(0);
    let answer = changed(&project, "")
        .exits(0)
        .says("every suite, since none");
    assert!(!answer.stderr.contains("Compiling"), "{}", answer.stderr);

    touch(&project, "high/tests/api.rs");
    let answer = changed(&project, "-v")
        .exits(0)
        .says("4 of 5 suites left out");
    let answer = answer.says("high::api: its code has changed");
    assert_eq!(passed(&answer), ["in_api"]);
    assert_eq!(
        answer.json()["run"]["changed"]["left_out"],
        json!(["extra", "high", "low", "other"])
    );
    for format in ["markdown", "html", "junit"] {
        let report = project.run(&format!("report --format {format}"));
        assert!(report.stdout.contains("left out"));
    }
    let plain = project.run("--workspace --format full");
    assert_eq!(passed(&plain).len(), 5);

    project.edit("low/src/lib.rs", "= 1", "= 2");
    let answer = changed(&project, "--diagnose").exits(101);
    let culprit = &answer.test("in_api")["culprit"];
    assert_eq!(culprit["hunks"][0]["file"], "low/src/lib.rs");
    project.edit("low/src/lib.rs", "= 2", "= 1");
    assert_eq!(passed(&changed(&project, "").exits(0)), [""; 0]);
}

#[test]
fn a_suite_that_has_failed_runs_again_though_it_once_passed_on_the_same_inputs() {
    let outside = r#"assert!(std::fs::metadata("../down").is_err())"#;
    let project = green(&[("t", outside)], &[]);
    project.write("../down", "");
    changed(&project, "").exits(0);
    project.run("t").exits(101);
    changed(&project, "").exits(101);
}

#[cfg(target_os = "linux")]
#[test]
fn each_way_to_look_at_a_file_is_an_input_and_nothing_else_is() {
    let child = r#"std::process::Command::new("sh").args(["-c", "cat $(echo chi)ld"]).env_clear().status().unwrap();"#;
    let tests = [
        ("opens", r#"std::fs::read(format!("{}e", "rat")).unwrap();"#),
        ("lists", r#"std::fs::read_dir("data").unwrap();"#),
        ("measures", r#"std::fs::metadata("size").unwrap();"#),
        ("spawns", child),
    ];
    let files = ["rate", "data/one", "size", "child", "README.md"].map(|file| (file, ""));
    let project = green(&tests, &files);
    for ((file, _), suites) in files
        .iter()
        .zip(["opens", "lists", "measures", "spawns", ""])
    {
        project.write(file, "edited");
        assert_eq!(passed(&changed(&project, "").exits(0)).concat(), suites);
    }
    project.write("new", "");
    assert_eq!(passed(&changed(&project, "")).len(), 4);
}

#[test]
fn a_pass_with_a_filter_or_another_variable_says_nothing() {
    let project = green(&[("t", r#"assert!(std::env::var("MODE").is_err())"#)], &[]);
    let strict = |args: &str| Answer::of(project.command(args).env("MODE", "strict"));
    strict("none").exits(0);
    strict("--changed -v")
        .exits(101)
        .says("other variables: MODE");
}

#[test]
fn a_program_that_a_test_runs_is_an_input_and_so_are_the_sources_of_one_that_it_builds() {
    let run =
        r#"assert!(std::process::Command::new("target/debug/demo").status().unwrap().success())"#;
    let build = r#"assert!(std::process::Command::new(env!("CARGO")).args(["run", "-q"]).current_dir("tool").status().unwrap().success())"#;
    let files = [
        ("src/main.rs", "fn main() {}"),
        ("tool/Cargo.toml", "workspace = {}\npackage.name = 'tool'"),
        ("tool/src/main.rs", "fn main() {}"),
    ];
    let project = green(&[("runs", run), ("builds", build)], &files);
    project.run("").exits(0);
    assert_eq!(passed(&changed(&project, "")), [""; 0]);
    for (source, test) in [("src/main.rs", "runs"), ("tool/src/main.rs", "builds")] {
        project.write(source, "fn main() { panic!() }");
        assert_eq!(changed(&project, "").exits(101).failures(), [test]);
        project.write(source, "fn main() {}");
    }
}

#[test]
fn a_doctest_follows_its_text_and_the_libraries_that_it_uses() {
    let project = workspace();
    project.edit("high/Cargo.toml", "lib.doctest = false", "");
    let doctest =
        "/// ```\n/// assert_eq!(high::one(), 1);\n/// ```\npub fn one() -> u8 { low::ONE }";
    project.write("high/src/lib.rs", doctest);
    changed(&project, "--doc").exits(0);
    assert_eq!(passed(&changed(&project, "--doc")), [""; 0]);
    for (file, from, to) in [
        ("low/src/lib.rs", "= 1", "= 2"),
        ("high/src/lib.rs", ", 1", ", 2"),
    ] {
        project.edit(file, from, to);
        changed(&project, "--doc").exits(101);
        project.edit(file, to, from);
    }
}

#[test]
fn a_suite_that_reads_what_another_writes_runs_with_it() {
    let scratch = r#"concat!(env!("CARGO_TARGET_TMPDIR"), "/made")"#;
    for file in [scratch, r#""made""#] {
        let writes = format!(
            r#"if std::fs::read({file}).ok() != Some(vec![1]) {{ std::fs::write({file}, [1]).unwrap() }}"#
        );
        let reads = format!("assert_eq!(std::fs::read({file}).unwrap(), [1])");
        let project = green(&[("a", &writes), ("b", &reads)], &[]);
        project.run("").exits(0);
        project.write("tests/a.rs", project.read("tests/a.rs").replace('1', "2"));
        assert_eq!(changed(&project, "").exits(101).failures(), ["b"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_suite_that_writes_or_asks_git_is_not_recorded_unless_the_file_is_harmless() {
    let git = r#"std::process::Command::new("git").arg("status").output().unwrap();"#;
    let tests = [
        ("asks", git),
        ("logs", r#"std::fs::write("log", "").unwrap()"#),
    ];
    let project = green(&tests, &[("log", "")]);
    project.commit().run("").exits(0);
    let answer = changed(&project, "-v").says("log changed during the run");
    assert_eq!(passed(&answer.says("it read .git")), ["asks", "logs"]);
    project.write(
        ".config/failure-classify.toml",
        "changed.harmless = ['log']",
    );
    changed(&project, "").exits(0);
    assert_eq!(passed(&changed(&project, "")), ["asks"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_suite_that_asks_git_without_naming_it_runs_again_after_a_commit() {
    let git = r#"std::process::Command::new(["gi", "t"].concat()).arg("log").output().unwrap();"#;
    let project = green(&[("asks", git)], &[]);
    project.commit().run("").exits(0);
    assert!(passed(&changed(&project, "")).is_empty());
    project.git("commit -q --allow-empty -m more");
    assert_eq!(passed(&changed(&project, "")), ["asks"]);
}

#[test]
fn read_by_adds_inputs_and_harmless_takes_no_file_that_is_seen_to_be_read() {
    let config = "[changed]\nharmless = ['*.md']\nread-by.demo = ['assets/*']";
    let files = [
        (".config/failure-classify.toml", config),
        ("assets/logo", ""),
        ("guide.md", ""),
    ];
    let project = green(&[("t", r#"std::fs::read("guide.md").unwrap();"#)], &files);
    project.write("new.md", "");
    assert_eq!(passed(&changed(&project, "")), [""; 0]);
    project.write("assets/logo", "edited");
    assert_eq!(passed(&changed(&project, "")), ["t"]);
    project.write("guide.md", "edited");
    assert!(!cfg!(target_os = "linux") || passed(&changed(&project, "")) == ["t"]);

    project.edit(".config/failure-classify.toml", "demo", "absent");
    changed(&project, "")
        .exits(1)
        .says("`absent`, under [changed.read-by]");
}

#[test]
fn a_copy_has_passes_of_its_own_and_no_commit_is_trusted() {
    let project = workspace();
    project.write("scratch", "");
    assert_eq!(passed(&changed(&project, "--staged").exits(0)).len(), 5);
    touch(&project, "other/src/lib.rs");
    project.git("add other");
    project.edit("low/src/lib.rs", "= 1", "= 2");
    assert_eq!(
        passed(&changed(&project, "--staged").exits(0)),
        ["in_other"]
    );

    project.commit().edit("low/src/lib.rs", "= 2", "= 1");
    changed(&project, "--staged").exits(101);
    let answer = changed(&project, "--commit HEAD").exits(101);
    let rerun = answer.test("in_api")["rerun"].as_str().unwrap().to_owned();
    let rerun = rerun.strip_prefix("cargo failure-classify").unwrap();
    project.run(rerun).exits(101);
}

#[test]
fn a_record_that_is_damaged_costs_only_time_and_a_later_one_is_left_alone() {
    let project = green(&[("t", "")], &[]);
    let file = "target/failure-classify/passes.json";
    for (text, is_replaced) in [("{", true), (r#"{"format_version": 99}"#, false)] {
        project.write(file, text);
        assert_eq!(passed(&changed(&project, "").exits(0)), ["t"]);
        assert_eq!(project.read(file) != text, is_replaced);
    }
}

#[test]
#[ignore = "needs nextest"]
fn it_works_through_nextest_whose_settings_are_an_input() {
    let project = workspace();
    project.write(".config/nextest.toml", "");
    project.run("--workspace --runner nextest").exits(0);
    let again = || passed(&changed(&project, "--runner nextest").exits(0));
    touch(&project, "other/src/lib.rs");
    assert_eq!(again(), ["in_other"]);
    assert_eq!(again(), [""; 0]);
    project.write(".config/nextest.toml", "profile.default.retries = 1");
    assert_eq!(again().len(), 5);
}
