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

fn touch(project: &Project, file: &str) {
    project.write(file, project.read(file) + "// A note.\n");
}

#[test]
fn it_runs_what_is_reached_says_what_is_not_and_rebuilds_nothing() {
    let project = workspace();
    touch(&project, "high/tests/api.rs");
    project.cargo("test --workspace").exits(0);
    let answer = changed(&project, "")
        .exits(0)
        .says("4 of 5 suites left out");
    assert_eq!(passed(&answer), ["in_api"]);
    assert!(!answer.stderr.contains("Compiling"), "{}", answer.stderr);
    assert_eq!(
        answer.json()["run"]["changed"]["left_out"],
        json!(["extra", "high", "low", "other"])
    );
    for format in ["markdown", "html", "junit"] {
        assert!(
            project
                .run(&format!("report --format {format}"))
                .stdout
                .contains("left out")
        );
    }

    project.edit("low/src/lib.rs", "= 1", "= 2");
    let answer = changed(&project, "--diagnose").exits(101);
    assert_eq!(
        answer.test("in_api")["culprit"]["hunks"][0]["file"],
        "low/src/lib.rs"
    );
    assert_eq!(passed(&answer), ["in_extra", "in_high", "in_low"]);
}

#[test]
fn a_known_failure_is_run_until_it_passes() {
    let project = workspace();
    project
        .edit("other/src/lib.rs", "() {}", "() { panic!() }")
        .commit();
    project.run("--workspace").exits(101);
    touch(&project, "high/tests/api.rs");
    assert_eq!(changed(&project, "").exits(101).failures(), ["in_other"]);
}

#[test]
fn it_follows_included_files_build_scripts_and_declared_readers() {
    let project = workspace();
    let config = "[changed]\nharmless = ['*.md']\nread-by.extra = ['assets/*']\n";
    project.write(".config/failure-classify.toml", config);
    for file in [
        "README.md",
        "guide.md",
        "assets/logo.txt",
        "schemas/a.txt",
        "notes.txt",
        "low/shared.rs",
    ] {
        project.write(file, "\n");
    }
    project.write(
        "high/tests/api.rs",
        "const _: &str = include_str!(\"../../guide.md\");\n#[test] fn in_api() {}",
    );
    let script = "#[path = \"../low/shared.rs\"] mod shared;\nfn main() { println!(\"cargo:rerun-if-changed=../schemas\") }";
    project.write("other/build.rs", script).commit();
    for (file, suites) in [
        ("README.md", &[][..]),
        ("guide.md", &["in_api"]),
        ("assets/logo.txt", &["in_extra"]),
        (
            "low/shared.rs",
            &["in_api", "in_extra", "in_high", "in_low", "in_other"],
        ),
    ] {
        touch(&project, file);
        assert_eq!(passed(&changed(&project, "").exits(0)), suites, "{file}");
        project.commit();
    }
    touch(&project, "notes.txt");
    assert_eq!(
        passed(&changed(&project, "").says("since notes.txt belongs to no package")).len(),
        5
    );

    project
        .write(
            ".config/failure-classify.toml",
            "[changed]\nharmless = ['*.txt']",
        )
        .commit();
    touch(&project, "schemas/a.txt");
    assert_eq!(passed(&changed(&project, "")), ["in_other"]);
    project.write(
        ".config/failure-classify.toml",
        "[changed]\nread-by.absent = ['x']",
    );
    changed(&project, "")
        .exits(1)
        .says("`absent`, under [changed.read-by]");
}

#[test]
fn what_is_staged_is_compared_with_head_and_a_commit_with_its_base() {
    let project = workspace();
    touch(&project, "other/src/lib.rs");
    project.git("add -A");
    project.edit("low/src/lib.rs", "= 1", "= 2");
    assert_eq!(
        passed(&changed(&project, "--staged").exits(0)),
        ["in_other"]
    );

    project.git("switch -qc topic");
    project.commit().edit("low/src/lib.rs", "= 2", "= 1");
    let answer = changed(&project, "--commit topic")
        .exits(101)
        .says(", not the working tree");
    let rerun = answer.test("in_api")["rerun"].as_str().unwrap().to_owned();
    project
        .run(rerun.strip_prefix("cargo failure-classify").unwrap())
        .exits(101);
}

#[test]
fn without_a_base_it_runs_everything() {
    let project = Project::with_lib("#[test] fn fails() { panic!() }");
    project
        .run("--changed")
        .exits(101)
        .says("every suite, since");
}

#[test]
#[ignore = "needs nextest"]
fn it_works_through_nextest() {
    let project = workspace();
    touch(&project, "high/src/lib.rs");
    assert_eq!(
        passed(&changed(&project, "--runner nextest").exits(0)),
        ["in_api", "in_high"]
    );
}

#[test]
fn a_module_of_a_program_reaches_the_tests_that_run_it() {
    let project = Project::with_lib("");
    project.write(
        "src/bin/my-tool/main.rs",
        "mod code; fn main() { std::process::exit(code::CODE) }",
    );
    project.write("src/bin/my-tool/code.rs", "pub const CODE: i32 = 0;");
    let test = "#[test] fn runs() { assert!(std::process::Command::new(env!(\"CARGO_BIN_EXE_my-tool\")).status().unwrap().success()) }";
    project
        .write("tests/cli.rs", test)
        .commit()
        .edit("src/bin/my-tool/code.rs", "0", "1");
    let answer = changed(&project, "").exits(101);
    assert_eq!(
        (answer.failures(), &answer.json()["run"]["changed"]["doubt"]),
        (vec!["runs".to_owned()], &json!(null))
    );
}

#[test]
fn an_optional_dependency_is_followed_only_when_it_is_on() {
    let project = workspace();
    let optional =
        "\ndependencies.high = { path = '../high', optional = true }\nfeatures.more = ['dep:high']";
    project.write(
        "other/Cargo.toml",
        project.read("other/Cargo.toml") + optional,
    );
    project.cargo("generate-lockfile").exits(0);
    touch(project.commit(), "high/src/lib.rs");
    assert_eq!(passed(&changed(&project, "")), ["in_api", "in_high"]);
    assert_eq!(
        passed(&changed(&project, "--all-features")),
        ["in_api", "in_high", "in_other"]
    );
}

#[cfg(unix)]
#[test]
fn neither_a_link_nor_a_change_that_calls_itself_harmless_hides_a_file() {
    let project = workspace();
    project.write("other/data/rates.txt", "1\n");
    std::os::unix::fs::symlink("../../other/data", project.path("high/tests/data")).unwrap();
    touch(project.commit(), "other/data/rates.txt");
    assert_eq!(
        passed(&changed(&project, "")),
        ["in_api", "in_high", "in_other"]
    );
    project.write(
        ".config/failure-classify.toml",
        "[changed]\nharmless = ['*']",
    );
    changed(&project, "").says("failure-classify.toml holds settings");
}
