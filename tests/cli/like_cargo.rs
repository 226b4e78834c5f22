//! The same tests, in the same environment, from the same build as `cargo test`.

use crate::support::{Answer, PROGRAM, Project};

const DOCTEST: &str = "core/src/lib.rs - next (line 13)";

#[test]
fn every_kind_of_target_runs_and_cargos_selection_holds() {
    let project = Project::copy_of("shapes");
    let all = [
        DOCTEST,
        "in_bin",
        "in_example",
        "in_lib",
        "in_proc_macro",
        "in_test",
        "shapes-core::plain_main",
        "without_extra",
    ];
    for (args, failing) in [
        ("", &all[..]),
        ("--doc", &[DOCTEST]),
        ("--bench speed", &["in_bench"]),
        ("-p shapes-core --lib", &["in_lib"]),
        ("-p shapes-core --lib -F extra without", &["without_extra"]),
        ("--manifest-path app/Cargo.toml", &["in_bin"]),
        ("--lib --bins -- --skip in_", &["without_extra"]),
    ] {
        assert_eq!(project.run(args).exits(101).failures(), failing, "{args}");
    }
    let doctest = project.run("--doc --format full").test(DOCTEST);
    assert_eq!(doctest["location"]["file"], "core/src/lib.rs");
    assert_eq!(
        doctest["id"],
        "shapes-core::doc/lib core/src/lib.rs - next #3"
    );
    let from_a_subfolder = Answer::of(project.command("").current_dir(project.path("macros/src")));
    assert_eq!(from_a_subfolder.failures(), ["in_proc_macro"]);
}

#[test]
fn each_rerun_command_fails_with_its_test() {
    let project = Project::copy_of("shapes");
    let report = project.run("--format full").exits(101).json();
    for test in report["per_test_analysis"].as_array().unwrap() {
        let rerun = test["rerun"]
            .as_str()
            .unwrap()
            .strip_prefix("cargo ")
            .unwrap();
        let answer = project.cargo(rerun);
        assert_ne!(answer.code, Some(0), "{rerun}");
        if let Some(name) = test["test"].as_str() {
            assert!(
                answer.stdout.contains(&format!("{name} ... FAILED")),
                "{rerun}"
            );
            assert!(answer.stdout.contains("0 passed; 1 failed"), "{rerun}");
        }
    }
}

const DUMPS_ITS_WORLD: &str = r#"
/// ```
/// demo::dump("doctest");
/// ```
pub fn dump(name: &str) {
    let variables: std::collections::BTreeMap<_, _> = std::env::vars_os().collect();
    let args: Vec<_> = std::env::args().skip(1).collect();
    std::fs::write(name, format!("{args:?} {:?} {variables:#?}", std::env::current_dir())).unwrap();
}
#[test] fn unit() { dump("unit") }
"#;

#[test]
fn tests_see_the_same_world_and_nothing_is_rebuilt() {
    let project = Project::with_lib(DUMPS_ITS_WORLD);
    project.write(
        "build.rs",
        r#"fn main() { println!("cargo:rerun-if-changed=build.rs"); }"#,
    );
    project.write(".cargo/config.toml", "[env]\nFROM_CONFIG = \"1\"\n");
    project.cargo("test -- --test-threads 1").exits(0);
    let under_cargo = [project.read("unit"), project.read("doctest")];
    project.write("unit", "").write("doctest", "");

    assert!(
        !project
            .run("-- --test-threads 1")
            .exits(0)
            .stderr
            .contains("Compiling")
    );
    assert_eq!([project.read("unit"), project.read("doctest")], under_cargo);
    assert!(!project.cargo("test").exits(0).stderr.contains("Compiling"));
}

#[test]
fn listing_and_building_print_what_cargo_prints() {
    let project = Project::with_lib("#[test] fn a() { panic!() }");
    assert_eq!(
        project.run("-- --list").exits(0).stdout,
        project.cargo("test -- --list").stdout
    );
    assert!(
        project
            .run("--no-run --format full")
            .exits(0)
            .says("Executable")
            .stdout
            .is_empty()
    );
}

#[test]
fn the_store_follows_the_target_folder() {
    let project = Project::with_lib("#[test] fn a() {}");
    Answer::of(project.command("--lib").env("CARGO_TARGET_DIR", "one")).exits(0);
    project.run("--lib --target-dir two").exits(0);
    assert!(project.path("one/failure-classify/runs").is_dir());
    assert!(project.path("two/failure-classify/runs").is_dir());
    assert!(project.path("two/CACHEDIR.TAG").is_file());
    for variable in ["CARGO_BUILD_TARGET_DIR", "CARGO_TARGET_DIR"] {
        let mut command = project.command("--lib");
        let from_a_subfolder = command.current_dir(project.path("src"));
        Answer::of(from_a_subfolder.env(variable, variable)).exits(0);
        let folder = project.path("src").join(variable);
        assert!(folder.join("debug").is_dir() && folder.join("failure-classify").is_dir());
    }
    project.write(".cargo/config.toml", "build.target-dir = 'three'");
    project.run("--lib").exits(0);
    assert!(project.path("three/failure-classify/runs").is_dir());
    assert!(!project.path("target").exists());
}

#[test]
#[ignore = "needs an old Rust, with the folder of its programs in OLD_RUST_BIN"]
fn an_old_toolchains_tests_get_the_same_classes() {
    let old = std::path::PathBuf::from(std::env::var_os("OLD_RUST_BIN").unwrap());
    let path = std::env::var_os("PATH").unwrap();
    let path = [old.clone()]
        .into_iter()
        .chain(std::env::split_paths(&path));
    let project = Project::copy_of("example");
    project.edit("Cargo.toml", "resolver = \"3\"", "resolver = \"2\"");
    project.edit("Cargo.toml", "2024", "2021");
    project.edit(
        "tides/src/lib.rs",
        "is_sorted_by_key(|tide| tide.time)",
        "len() > 1",
    );
    std::fs::remove_file(project.path("Cargo.lock")).unwrap();
    // An old cargo passes over `include`.
    project.write(".cargo/config.toml", "include = ['runner.toml']");
    project.write(".cargo/runner.toml", "target.'cfg(all())'.runner = 'true'");
    let mut command = project.command("--format full");
    command.env("PATH", std::env::join_paths(path).unwrap());
    let then = Answer::of(command.env("CARGO", old.join("cargo"))).exits(101);
    project.write(".cargo/config.toml", "");
    let (then, now) = (then.json(), project.run("--format full").json());
    assert_ne!(then["machine"]["toolchain"], now["machine"]["toolchain"]);
    assert_eq!(then["failures_by_class"], now["failures_by_class"]);
    assert_eq!(then["summary"], now["summary"]);
}

#[test]
fn a_member_keeps_its_runs_in_the_workspaces_store() {
    let project = Project::copy_of("shapes");
    Answer::of(project.command("--lib").current_dir(project.path("macros"))).exits(101);
    assert!(project.path("target/failure-classify/runs").is_dir());
    assert!(!project.path("macros/target").exists());
}

#[cfg(unix)]
#[test]
fn a_compiler_of_another_host_runs_each_test_once() {
    use std::os::unix::fs::PermissionsExt;

    let project = Project::with_lib(
        r#"#[test] fn fails() { std::fs::create_dir("ran").expect("ran twice"); panic!("once") }"#,
    );
    let script = r#"#!/bin/sh
        [ "$1" = -vV ] || exec rustc "$@"
        sleep 0.5; rustc -vV | sed 's/^host: .*/host: riscv64gc-unknown-linux-gnu/'"#;
    let rustc = project.write("other-rustc", script).path("other-rustc");
    std::fs::set_permissions(&rustc, PermissionsExt::from_mode(0o755)).unwrap();
    project.run("--lib").exits(101);
    // First the last build's host misleads, and then it is right.
    for _ in 0..2 {
        std::fs::remove_dir(project.path("ran")).unwrap();
        let answer = Answer::of(project.command("--lib --format full").env("RUSTC", &rustc));
        assert_eq!(answer.test("fails")["message"], "once");
        assert!(answer.stdout.contains("riscv64gc-unknown-linux-gnu"));
    }
}

#[cfg(unix)]
#[test]
fn a_configured_runner_runs_the_tests_however_it_is_given() {
    let project = Project::with_lib(
        r#"
        /// ```
        /// demo::check();
        /// ```
        pub fn check() { std::env::var("VIA_RUNNER").unwrap(); }
        #[test] fn unit() { check() }
        "#,
    );
    let host = escargot::CURRENT_TARGET;
    assert_eq!(project.run("").exits(101).failures().len(), 2);

    let variable = format!(
        "CARGO_TARGET_{}_RUNNER",
        host.to_uppercase().replace('-', "_")
    );
    Answer::of(project.command("").env(variable, "env VIA_RUNNER=1")).exits(0);
    for key in [host, "'cfg(unix)'"] {
        for value in [r#""env VIA_RUNNER=1""#, r#"["env", "VIA_RUNNER=a b"]"#] {
            let setting = format!("target.{key}.runner = {value}");
            Answer::of(project.command("--config").arg(&setting)).exits(0);
            project
                .write(".cargo/config.toml", setting)
                .run("")
                .exits(0);
            project.write(".cargo/config.toml", "");
        }
    }
    project.write(
        ".cargo/config.toml",
        format!("target.{host}.runner = 'env VIA_RUNNER=1'"),
    );
    project.run(&format!("--target {host}")).exits(0);
}

#[cfg(unix)]
#[test]
fn the_runner_is_the_one_that_cargo_chooses() {
    let project = Project::with_lib("#[test] fn passes() {}");
    project.write(".cargo/red.toml", "target.'cfg(unix)'.runner = 'false'");
    project.write(".cargo/green.toml", "target.'cfg(unix)'.runner = 'env'");
    project.write(".cargo/nested.toml", "include = [{ path = 'red.toml' }]");
    let named = format!("target.{}.runner = 'false'", escargot::CURRENT_TARGET);
    let checked = "target.'cfg(checked)'.runner = 'false'\n";
    let mut verdicts = std::collections::BTreeSet::new();
    for (config, args) in [
        ("include = ['green.toml', 'nested.toml']", ""),
        ("include = ['red.toml', 'green.toml']", ""),
        (&named, "--config .cargo/green.toml"),
        (checked, ""),
        (
            checked,
            r#"--config 'build.rustflags = ["--cfg", "checked"]'"#,
        ),
        (&format!("{checked}build.rustflags = '--cfg checked'"), ""),
        (
            &format!("{checked}target.'cfg(unix)'.rustflags = ['--cfg=checked']"),
            "",
        ),
        (
            "target.'cfg(unix)'.runner = 'env'\ntarget.'cfg(all())'.runner = 'env'",
            "",
        ),
    ] {
        project.write(".cargo/config.toml", config);
        let passes = project.cargo(&format!("test --lib {args}")).code == Some(0);
        let ours = project.run(&format!("--lib {args}"));
        assert_eq!(ours.code == Some(0), passes, "{config} {args}");
        verdicts.insert(passes);
    }
    assert_eq!(verdicts.len(), 2);
}

#[test]
fn it_runs_directly_and_from_a_path_with_spaces() {
    let project = Project::with_lib("#[test] fn a() { panic!() }");
    // A link, and not a copy: a file that was just written may still be open in a forked child.
    let folder = tempfile::Builder::new()
        .prefix("my tools")
        .tempdir_in(env!("CARGO_TARGET_TMPDIR"))
        .unwrap();
    let program = folder
        .path()
        .join(std::path::Path::new(PROGRAM).file_name().unwrap());
    std::fs::hard_link(PROGRAM, &program).unwrap();
    assert_eq!(
        Answer::of(&mut project.program(program))
            .exits(101)
            .failures(),
        ["a"]
    );
}
