//! Each version is tested in a world of its own, which leaves the user's alone.

use std::process::Command;

use walkdir::WalkDir;

use crate::causes::{LIB, assert_cause, committed};
use crate::excuses::ALLOW;
use crate::support::{Answer, Project};

/// Breaks `double`, and sees that the test is traced to that and not excused.
#[track_caller]
fn assert_regression(project: &Project, prepare: impl Fn(&mut Command) -> &mut Command) {
    project.edit("src/lib.rs", "n * 2", "n + 2");
    let mut command = project.command(&format!("{ALLOW} --test a --format full"));
    assert_cause(
        &Answer::of(prepare(&mut command)).exits(101),
        "t",
        "PRODUCT_BUG",
    );
}

/// Keeps what `double` first gave in that file, and trusts it from then on.
fn cached_in(path: &str) -> String {
    format!(
        r#"#[test] fn t() {{
            let path: std::path::PathBuf = {path};
            if !path.exists() {{ std::fs::write(&path, demo::double(3).to_string()).unwrap() }}
            assert_eq!(std::fs::read_to_string(path).unwrap(), "6");
        }}"#
    )
}

#[test]
fn a_test_that_needs_git_and_an_ignored_file_is_treated_like_any_other() {
    let tests = r#"
        fn setting() -> u32 {
            let git = std::process::Command::new("git").args(["ls-files", "--error-unmatch", "tests"]).output();
            assert!(git.unwrap().status.success());
            std::fs::read_to_string("local/setting").unwrap().parse().unwrap()
        }
        #[test] fn t() { assert_eq!(demo::double(setting()), 6) }
        #[test] fn red() { assert_eq!(setting(), 0) }"#;
    let project = committed(&[(".gitignore", "local"), ("tests/a.rs", tests)]);
    project
        .write("local/setting", "3")
        .commit()
        .write("unstaged", "");
    project.run("--staged --test a -- --exact t").exits(0);
    project.run(&format!("{ALLOW} --test a")).exits(0);
    assert_regression(&project, |it| it);

    let mut kept = WalkDir::new(project.outside()).into_iter().flatten();
    assert!(!kept.any(|it| it.file_name() == "setting"));
}

#[test]
fn what_the_changed_code_left_behind_does_not_reach_the_base() {
    for place in [
        "std::env::temp_dir()",
        r#"std::path::Path::new(env!("CARGO_TARGET_TMPDIR"))"#,
        r#"std::path::Path::new("target")"#,
    ] {
        let project = committed(&[("tests/a.rs", &cached_in(&format!("{place}.join(\"c\")")))]);
        let temp = tempfile::tempdir().unwrap();
        assert_regression(&project, |it| it.env("TMPDIR", temp.path()));
    }
}

#[test]
fn an_ignored_file_that_an_earlier_run_wrote_excuses_nothing() {
    let project = committed(&[
        (".gitignore", "c"),
        ("tests/a.rs", &cached_in("\"c\".into()")),
    ]);
    project
        .edit("src/lib.rs", "n * 2", "n + 2")
        .run("--test a")
        .exits(101);
    let answer = project.run(&format!("{ALLOW} --test a")).exits(101);
    answer.says("it passes there without the files that git ignores");
}

#[test]
fn a_base_that_was_seen_to_pass_excuses_nothing() {
    let outside = r#"std::path::Path::new(&std::env::var("DEMO_OUTSIDE").unwrap()).join("c")"#;
    let project = committed(&[("tests/a.rs", &cached_in(outside))]);
    project.run("--test a").exits(0);
    std::fs::remove_file(project.outside().join("c")).unwrap();
    project.edit("src/lib.rs", "n * 2", "n + 2");
    let answer = project.run(&format!("{ALLOW} --test a")).exits(101);
    answer.says("it passed on those files in an earlier run");
}

#[test]
fn what_a_build_script_writes_among_the_sources_is_each_versions_own() {
    let script = r#"fn main() { println!("cargo:rerun-if-changed=rate"); std::fs::copy("rate", "made").unwrap(); }"#;
    let test = r#"#[test] fn t() { assert_eq!(std::fs::read_to_string("made").unwrap(), "1") }"#;
    let files = [
        (".gitignore", "made"),
        ("build.rs", script),
        ("rate", "1"),
        ("tests/a.rs", test),
    ];
    let project = committed(&files);
    project.write("rate", "2");
    // The second time, the copies are built already.
    for _ in 0..2 {
        let answer = project.run(&format!("{ALLOW} --test a --format full"));
        assert_cause(&answer.exits(101), "t", "PRODUCT_BUG");
    }
}

#[test]
fn a_variable_that_points_into_the_repository_points_into_the_copy() {
    let test = r#"#[test] fn t() {
        let url = std::env::var("DEMO_URL").unwrap();
        let file = url.trim_start_matches("file://");
        std::fs::write(file, demo::double(3).to_string()).unwrap();
        assert_eq!(std::fs::read_to_string("out.txt").unwrap(), "6");
    }"#;
    let project = committed(&[("tests/a.rs", test), ("out.txt", "")]);
    let url = format!("file://{}", project.path("out.txt").display());
    assert_regression(&project, |it| it.env("DEMO_URL", &url));
    assert_eq!(project.read("out.txt"), "5");
}

#[test]
fn a_test_that_calls_cargo_builds_in_the_copys_own_folders() {
    let test = r#"#[test] fn t() {
        let ran = std::process::Command::new(env!("CARGO")).args(["run", "-q", "--example", "e"]).output();
        assert_eq!(ran.unwrap().stdout, b"6");
    }"#;
    let example = r#"fn main() { print!("{}", demo::double(3)) }"#;
    for variable in ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"] {
        let project = committed(&[("tests/a.rs", test), ("examples/e.rs", example)]);
        let folder = project.outside().join("built");
        assert_regression(&project, |it| it.env(variable, &folder));
        let mut cargo = project.program(env!("CARGO"));
        Answer::of(cargo.args(["test", "--test", "a"]).env(variable, &folder)).exits(101);
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs rustup"]
fn each_version_is_built_by_the_toolchain_that_it_names() {
    let test = r#"#[test] fn t() { assert!(env!("RUSTUP_TOOLCHAIN").ends_with("stable")) }"#;
    let project = committed(&[("tests/a.rs", test)]);
    let sysroot = Answer::of(project.program("rustc").args(["--print", "sysroot"])).stdout;
    let pin = |name: &str| {
        let path = project.outside().join(name);
        std::fs::create_dir(&path).unwrap();
        for part in ["bin", "lib"] {
            std::os::unix::fs::symlink(format!("{}/{part}", sysroot.trim()), path.join(part))
                .unwrap();
        }
        project.write("rust-toolchain.toml", format!("toolchain.path = {path:?}"));
        path
    };
    pin("stable");
    project.commit();
    let chosen = pin("next");
    assert_regression(&project, |it| {
        it.env("RUSTUP_TOOLCHAIN", &chosen)
            .env("CARGO", chosen.join("bin/cargo"));
        it.env("RUSTUP_TOOLCHAIN_SOURCE", "toolchain-file")
    });
}

#[test]
fn what_cannot_be_isolated_is_named() {
    let test = "#[test] fn t() { assert_eq!(far::RATE, 1) }";
    let manifest = "[package]\nname = 'far'\nedition = '2021'";
    let far = [
        ("far/Cargo.toml", manifest),
        ("far/src/lib.rs", "pub const RATE: u8 = 1;"),
    ];
    let project = committed(&[far[0], far[1], ("tests/a.rs", test)]);
    let dependency = format!(
        "dependencies.far.path = {:?}\n[package]",
        project.path("far")
    );
    project
        .edit("Cargo.toml", "[package]", &dependency)
        .commit();
    project.edit("far/src/lib.rs", "= 1", "= 2");
    let answer = project.run(&format!("{ALLOW} --test a")).exits(101);
    answer.says("an absolute path leads its build to today's far/src/lib.rs");

    project.git("add far");
    project.edit("far/src/lib.rs", "= 2", "= 1");
    project
        .run("--staged --test a")
        .exits(1)
        .says("the unstaged far/src/lib.rs");
}

#[test]
fn a_folder_that_is_too_large_to_copy_must_be_declared_shared() {
    let red = "#[test] fn red() { assert_eq!(1, 2) }";
    let project = committed(&[(".gitignore", "models/"), ("tests/a.rs", red)]);
    project.write("models/large", "");
    let large = std::fs::File::create(project.path("models/large")).unwrap();
    large.set_len(1 << 30).unwrap();
    let allow = format!("{ALLOW} --test a");
    project
        .run(&allow)
        .exits(101)
        .says("git ignores models, which is too large");
    project.write(".config/failure-classify.toml", "run.shared = ['models']");
    project.run(&allow).exits(0);
}

#[test]
fn a_test_that_needs_another_target_is_given_it() {
    let runs_the_example = r#"#[test] fn t() {
        let example = concat!(env!("CARGO_TARGET_TMPDIR"), "/../debug/examples/e");
        assert!(std::process::Command::new(example).output().is_ok_and(|it| it.stdout == b"6"));
    }"#;
    let example = r#"fn main() { print!("{}", demo::double(3)) }"#;
    let file = r#"concat!(env!("CARGO_TARGET_TMPDIR"), "/made")"#;
    let writes = format!(
        "#[test] fn w() {{ std::fs::write({file}, demo::double(3).to_string()).unwrap() }}"
    );
    let reads = format!(r#"#[test] fn t() {{ assert_eq!(std::fs::read({file}).unwrap(), b"6") }}"#);
    for files in [
        [("examples/e.rs", example), ("tests/b.rs", runs_the_example)],
        [("tests/a.rs", &writes), ("tests/b.rs", &reads)],
    ] {
        let project = committed(&files);
        project.edit("src/lib.rs", "n * 2", "n + 2");
        let answer = project.run(&format!("{ALLOW} --format full"));
        assert_cause(&answer.exits(101), "t", "PRODUCT_BUG");
    }
}

/// Fails in one way, whether the file cannot be read or `double` is broken.
fn reading(path: &str) -> String {
    format!(
        r#"#[test] fn t() {{ assert!(std::fs::read({path}).is_ok() && demo::double(3) == 6) }}"#
    )
}

#[test]
fn a_fixture_in_the_target_folder_is_in_the_copy() {
    let project = committed(&[("tests/a.rs", &reading("\"target/fixtures/f\""))]);
    project.write("target/fixtures/f", "");
    assert_regression(&project, |it| it);
}

#[test]
fn a_folder_beside_the_repository_is_beside_the_copy() {
    let project = Project::with_lib(LIB);
    project
        .write("tests/a.rs", reading("\"../data/f\""))
        .write("../data/f", "")
        .commit();
    assert_regression(&project, |it| it);
}

#[cfg(unix)]
#[test]
fn an_ignored_file_keeps_its_mode_and_its_paths_lead_into_the_copy() {
    use std::os::unix::fs::PermissionsExt;
    let test = r#"#[test] fn t() {
        use std::os::unix::fs::PermissionsExt;
        let is_private = std::fs::metadata(".env").unwrap().permissions().mode() & 0o077 == 0;
        std::fs::write(std::fs::read_to_string(".env").unwrap(), demo::double(3).to_string()).unwrap();
        assert!(is_private && std::fs::read("out.txt").unwrap() == b"6");
    }"#;
    let project = committed(&[
        (".gitignore", ".env"),
        ("tests/a.rs", test),
        ("out.txt", ""),
    ]);
    project.write(".env", project.path("out.txt").to_str().unwrap());
    std::fs::set_permissions(project.path(".env"), PermissionsExt::from_mode(0o600)).unwrap();
    assert_regression(&project, |it| it);
    assert_eq!(project.read("out.txt"), "5");
}

#[test]
fn a_large_ignored_file_may_change_during_the_run() {
    let test =
        r#"#[test] fn t() { std::fs::write("db", "").unwrap(); assert_eq!(demo::double(3), 6) }"#;
    let project = committed(&[(".gitignore", "db"), ("tests/a.rs", test)]);
    project.write("db", vec![1; 2 << 20]);
    assert_regression(&project, |it| it);
}

#[test]
fn an_ignored_file_that_may_be_made_from_the_change_excuses_nothing() {
    let test = r#"#[test] fn t() { assert_eq!(std::fs::read_to_string("made").unwrap(), "1") }"#;
    let project = committed(&[(".gitignore", "made"), ("tests/a.rs", test), ("rate", "1")]);
    project.write("rate", "2").write("made", "2");
    let answer = project.run(&format!("{ALLOW} --test a")).exits(101);
    answer.says("made was written after your change began");
}

#[test]
fn a_copy_keeps_no_program_of_an_earlier_version() {
    let test = r#"#[test] fn t() {
        let tool = concat!(env!("CARGO_TARGET_TMPDIR"), "/../debug/tool");
        std::process::Command::new(tool).status().unwrap();
    }"#;
    let project = committed(&[("src/bin/tool.rs", "fn main() {}"), ("tests/a.rs", test)]);
    project
        .write("unstaged", "")
        .run("--staged --test a")
        .exits(0);
    project.git("mv src/bin/tool.rs src/bin/other.rs");
    project.run("--staged --test a").exits(101);
}

#[cfg(unix)]
#[test]
fn a_project_that_is_linked_into_the_target_folder_is_left_whole() {
    let test = r#"#[test] fn t() {
        let other = std::path::Path::new(&std::env::var("DEMO_OUTSIDE").unwrap()).join("other");
        let _ = std::os::unix::fs::symlink(other, "target/other");
    }"#;
    let project = committed(&[("tests/a.rs", test)]);
    let other = project.outside().join("other");
    std::fs::create_dir_all(other.join("target/debug")).unwrap();
    std::fs::write(other.join("target/debug/.cargo-lock"), "").unwrap();
    std::fs::write(other.join("notes"), "").unwrap();
    project.write("unstaged", "");
    for _ in 0..2 {
        project.run("--staged --test a").exits(0);
        assert!(other.join("notes").exists());
    }
}
