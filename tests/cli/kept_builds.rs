//! A copy keeps its build and borrows the user's, and neither may ever show.

use std::fs;

use crate::causes::{assert_cause, committed};
use crate::excuses::ALLOW;
use crate::support::{Answer, Project};

/// A package with a macro that counts the files in a folder, without telling cargo.
const COUNTING_MACRO: [(&str, &str); 2] = [
    (
        "count/Cargo.toml",
        "package = { name = 'count', edition = '2021' }\nlib.proc-macro = true",
    ),
    (
        "count/src/lib.rs",
        r#"#[proc_macro] pub fn files(folder: proc_macro::TokenStream) -> proc_macro::TokenStream {
            std::fs::read_dir(folder.to_string().trim_matches('"')).unwrap().count().to_string().parse().unwrap()
        }"#,
    ),
];

/// Stages all but a scratch file, so that the run is in a copy.
fn staged(project: &Project, args: &str) -> Answer {
    project.write("scratch", "");
    project.git("add -A -- . :!scratch");
    project.run(&format!("--staged {args}"))
}

/// A dependency from git, whose build script counts its runs and then does `script`.
fn with_dependency(project: &Project, script: &str, lib: &str) {
    let folder = project.outside().join("dep");
    fs::create_dir_all(folder.join("src")).unwrap();
    let count = format!(
        "let file = {:?}; std::fs::write(file, std::fs::read_to_string(file).unwrap_or_default() + \"x\").unwrap();",
        project.outside().join("runs")
    );
    let manifest = "package = { name = 'dep', edition = '2021' }";
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    fs::write(
        folder.join("build.rs"),
        format!("fn main() {{ {count} {script} }}"),
    )
    .unwrap();
    fs::write(folder.join("src/lib.rs"), lib).unwrap();
    for line in ["init -q", "add -A", "commit -qm first"] {
        project.git(&format!("-C {folder:?} {line}"));
    }
    let dependency = format!(
        "dependencies.dep.git = 'file://{}'\n[package]",
        folder.display()
    );
    project.edit("Cargo.toml", "[package]", &dependency);
}

/// With a home of its own for cargo, where the dependency is kept.
fn offline(project: &Project, program: &str, args: &str) -> Answer {
    let mut command = match program {
        "cargo" => project.program(env!("CARGO")),
        _ => project.command(""),
    };
    command.args(args.split(' '));
    Answer::of(command.env("CARGO_HOME", project.outside().join("home")))
}

fn runs_of_the_script(project: &Project) -> usize {
    fs::read(project.outside().join("runs")).unwrap().len()
}

#[test]
fn a_file_that_only_a_macro_reads_is_read_again() {
    let project = Project::empty();
    let manifest =
        "package = { name = 'a', edition = '2021' }\ndependencies.count.path = '../count'";
    project
        .write(
            "Cargo.toml",
            "workspace = { members = ['a'], resolver = '2' }",
        )
        .write("a/Cargo.toml", manifest)
        .write(
            "a/src/lib.rs",
            r#"#[test] fn t() { assert_eq!(count::files!("cases"), 1) }"#,
        )
        .write("cases/one", "")
        .write("README.md", "");
    for (path, text) in COUNTING_MACRO {
        project.write(path, text);
    }
    project.commit();
    staged(&project, "-p a --lib").exits(0);

    project.write("README.md", "No build reads this.");
    let answer = staged(&project, "-p a --lib").exits(0);
    assert!(!cfg!(target_os = "linux") || !answer.stderr.contains("Compiling"));
    project.write("cases/two", "");
    staged(&project, "-p a --lib").exits(101);
}

#[test]
fn what_a_script_generated_for_another_version_is_gone() {
    let script = r#"fn main() { std::fs::write(std::env::var("OUT_DIR").unwrap() + "/old.rs", "1").unwrap() }"#;
    let test = r#"#[test] fn t() { assert_eq!(include!(concat!(env!("OUT_DIR"), "/old.rs")), 1) }"#;
    let project = committed(&[("build.rs", script), ("tests/a.rs", test)]);
    staged(&project, "--test a").exits(0);
    project.edit("build.rs", "old.rs", "new.rs");
    staged(&project, "--test a").exits(101).says("old.rs");
}

#[test]
fn the_first_copy_takes_the_dependencies_that_cargo_has_built() {
    let project = committed(&[]);
    with_dependency(&project, "", "");
    offline(&project, "cargo", "test --no-run").exits(0);
    // The working tree need not even build.
    project.commit().write("src/lib.rs", "broken");
    let answer = offline(&project, "ours", "--staged --lib").exits(0);
    assert!(!answer.stderr.contains("broken"), "{}", answer.stderr);
    assert_eq!(runs_of_the_script(&project), 1);

    project.git("checkout src");
    project.edit("src/lib.rs", "n * 2", "n + 2");
    let answer = offline(&project, "ours", "--lib --diagnose --format full").exits(101);
    assert_cause(&answer, "tests::doubles", "PRODUCT_BUG");
    assert_eq!(runs_of_the_script(&project), 1);
}

#[test]
fn a_dependency_that_read_the_users_file_is_built_again_for_the_base() {
    let script = r#"
        let file = std::env::var("OUT_DIR").unwrap() + "/../../../../..";
        let file = [file.clone() + "/rate", file + "/../rate"].into_iter().find(|it| std::fs::metadata(it).is_ok()).unwrap();
        println!("cargo:rustc-env=RATE={}", std::fs::read_to_string(file).unwrap());"#;
    let test = r#"#[test] fn t() { assert_eq!(dep::RATE, "1") }"#;
    let project = committed(&[("rate", "1"), ("tests/a.rs", test)]);
    with_dependency(&project, script, r#"pub const RATE: &str = env!("RATE");"#);
    offline(&project, "cargo", "generate-lockfile").exits(0);
    project.commit().write("rate", "2");
    let answer = offline(&project, "ours", &format!("{ALLOW} --test a --format full"));
    assert_cause(&answer.exits(101), "t", "PRODUCT_BUG");

    offline(&project, "ours", "--staged --test a").exits(0);
    project.git("add rate");
    project.write("scratch", "");
    offline(&project, "ours", "--staged --test a").exits(101);
}

#[test]
fn a_workspace_with_a_build_script_is_not_built_for_the_sake_of_a_copy() {
    let script = r#"fn main() { std::fs::copy("rate", "made").unwrap(); }"#;
    let project = committed(&[("build.rs", script), ("rate", "1")]);
    with_dependency(&project, "", "");
    offline(&project, "ours", "--lib").exits(0);
    project.commit().write("rate", "2");
    offline(&project, "ours", "--staged --lib").exits(0);
    assert_eq!(project.read("made"), "1");
    assert_eq!(runs_of_the_script(&project), 1);
}

#[test]
fn a_script_that_reads_compiled_sources_runs_again() {
    let script = r#"fn main() {
        println!("cargo:rerun-if-changed=build.rs");
        println!("cargo:rustc-env=SIZE={}", std::fs::read("src/lib.rs").unwrap().len());
    }"#;
    let test = r#"#[test] fn t() { assert_eq!(env!("SIZE"), include_bytes!("../src/lib.rs").len().to_string()) }"#;
    let project = committed(&[("build.rs", script), ("tests/a.rs", test)]);
    staged(&project, "--test a").exits(0);
    project.edit("src/lib.rs", "n * 2", "n  *  2");
    staged(&project, "--test a").exits(0);
}

#[test]
fn a_script_that_reads_a_members_source_runs_again() {
    let script = r#"fn main() {
        println!("cargo:rerun-if-changed=build.rs");
        println!("cargo:rustc-env=SIZE={}", std::fs::read("part/src/lib.rs").unwrap().len());
    }"#;
    let project = committed(&[
        ("build.rs", script),
        (
            "part/Cargo.toml",
            "package = { name = 'part', edition = '2021' }",
        ),
        ("part/src/lib.rs", ""),
        (
            "tests/a.rs",
            r#"#[test] fn t() { assert_eq!(env!("SIZE"), "0") }"#,
        ),
    ]);
    let manifest = project.read("Cargo.toml") + "\n[dependencies.part]\npath = 'part'\n";
    project.write("Cargo.toml", manifest);
    staged(&project, "--test a").exits(0);
    project.write("part/src/lib.rs", "pub fn new() {}");
    staged(&project, "--test a").exits(101);
}

#[test]
fn what_a_failed_script_left_is_gone() {
    let script = r#"fn main() {
        if std::fs::exists("input").unwrap() {
            std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made", "").unwrap();
            panic!();
        }
    }"#;
    let project = committed(&[("build.rs", script)]);
    staged(&project, "").exits(0);
    project.write("input", "");
    staged(&project, "").exits(101);
    fs::remove_file(project.path("input")).unwrap();
    project.write(
        "tests/a.rs",
        r#"const _: &str = include_str!(concat!(env!("OUT_DIR"), "/made"));"#,
    );
    staged(&project, "").exits(101);
}

#[cfg(unix)]
#[test]
fn a_link_in_a_shared_folder_leads_into_the_copy_or_is_named() {
    let run_with = |folder: &str| {
        let test = format!(
            r#"#[test] fn t() {{
                assert!(std::fs::metadata("{folder}/other").is_ok());
                assert_eq!(std::fs::read("{folder}/own/rate").unwrap(), b"1");
            }}"#
        );
        let config = format!("run.shared = ['{folder}']");
        let project = committed(&[
            (".gitignore", folder),
            (".config/failure-classify.toml", &config),
            ("own/rate", "1"),
            (&format!("{folder}/other"), ""),
            ("tests/a.rs", &test),
        ]);
        std::os::unix::fs::symlink("../own", project.path(&format!("{folder}/own"))).unwrap();
        project.write("own/rate", "2");
        project.run("--staged --test a")
    };
    run_with("node_modules").exits(0);
    // Tests may write in any other folder, so it stays one link.
    run_with("data").says("data/own is a link to the working tree");
}

#[cfg(unix)]
#[test]
fn an_older_commit_gets_no_path_that_todays_build_has_learnt() {
    let script = r#"fn main() {
        println!("cargo:rerun-if-changed=build.rs");
        println!("cargo:rustc-env=WEB={}", std::fs::canonicalize("../web").unwrap().display());
    }"#;
    let test = r#"#[test] fn t() { std::fs::write(concat!(env!("WEB"), "/api"), demo::double(3).to_string()).unwrap() }"#;
    let project = committed(&[
        ("build.rs", script),
        ("tests/a.rs", test),
        ("../web/api", ""),
    ]);
    project.edit("src/lib.rs", "n * 2", "n + 2").commit();
    staged(&project, "--test a").exits(0);
    project.run("--commit HEAD~1 --test a").exits(0);
    assert_eq!(project.read("../web/api"), "5");
}

#[cfg(unix)]
#[test]
fn a_target_folder_that_is_a_link_is_the_copys_own() {
    let test = r#"#[test] fn t() {
        assert!(std::process::Command::new("target/debug/demo").status().unwrap().success())
    }"#;
    let project = committed(&[("src/main.rs", "fn main() {}"), ("tests/a.rs", test)]);
    fs::create_dir(project.outside().join("disk")).unwrap();
    std::os::unix::fs::symlink(project.outside().join("disk"), project.path("target")).unwrap();
    project.cargo("test --test a").exits(0);
    project.write("src/main.rs", "fn main() { panic!() }");
    project.git("add src");
    project
        .write("scratch", "")
        .run("--staged --test a")
        .exits(101);
}

#[test]
fn a_folder_that_is_too_large_to_copy_serves_todays_code_and_is_named_for_older() {
    let test = r#"#[test] fn t() {
        if std::fs::metadata("corpus/large").is_ok() { assert_eq!(demo::double(3), 6) }
    }"#;
    let project = committed(&[(".gitignore", "corpus"), ("tests/a.rs", test)]);
    project.write("corpus/large", "");
    let large = fs::File::create(project.path("corpus/large")).unwrap();
    large.set_len(1 << 30).unwrap();
    project.edit("src/lib.rs", "n * 2", "n + 2");
    staged(&project, "--test a").exits(101);

    project.commit().write("later", "").commit();
    let older = project.run("--commit HEAD~1 --test a").exits(0);
    older.says("may not have been tested in full: git ignores corpus");
}
