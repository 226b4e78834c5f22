//! This program as cargo's runner and as rustdoc, among build scripts that can see it.

use crate::support::{Answer, PROGRAM, Project};

#[test]
fn a_build_script_can_still_run_cargo_and_rustdoc() {
    let project = Project::with_lib("#[test] fn a() {}");
    project.write(
        "build.rs",
        r#"fn main() {
            let rustdoc = std::process::Command::new(std::env::var("RUSTDOC").unwrap()).arg("-V").output();
            assert!(rustdoc.unwrap().stdout.starts_with(b"rustdoc 1."));
            let mut cargo = std::process::Command::new(env!("CARGO"));
            let tool = cargo.arg("run").current_dir("tool").output();
            assert_eq!(tool.unwrap().stdout, b"generated");
        }"#,
    );
    project.write(
        "tool/Cargo.toml",
        "[package]\nname = \"tool\"\nedition = \"2021\"\n",
    );
    project.write("tool/src/main.rs", r#"fn main() { print!("generated") }"#);
    project.run("--lib").exits(0);
}

#[test]
fn what_a_build_script_passes_on_changes_neither_this_run_nor_cargos_next() {
    let project = Project::with_lib(
        r#"#[test] fn documents() {
            let rustdoc = std::process::Command::new(env!("RUSTDOC")).arg("-V").output();
            assert!(rustdoc.unwrap().stdout.starts_with(b"rustdoc 1."));
        }"#,
    );
    project.write(
        "build.rs",
        r#"fn main() {
            println!("cargo:rerun-if-changed=build.rs");
            for name in ["RUSTDOC", "CARGO_CFG_TARGET_ARCH"] {
                println!("cargo:rustc-env={name}={}", std::env::var(name).unwrap());
            }
        }"#,
    );
    project.run("").exits(0).says("1 passed");
    project.cargo("test").exits(0);
}

#[test]
fn doctests_run_when_rustdocs_arguments_come_in_a_file() {
    for edition in ["2021", "2024"] {
        let project = Project::with_lib("//! ```\n//! assert_eq!(1, 2);\n//! ```");
        project.edit("Cargo.toml", "2021", edition);
        // No system takes an argument of this length on a command line.
        let flags = format!(
            "build.rustdocflags = ['--cfg', 'long=\"{}\"']",
            "x".repeat(200_000)
        );
        project.write(".cargo/config.toml", flags);
        let failures = project.run("--doc").exits(101).says("left:  1").failures();
        assert_eq!(failures, ["src/lib.rs - (line 1)"]);
    }
}

#[cfg(unix)]
#[test]
fn an_upgrade_during_a_run_does_not_spoil_its_later_builds() {
    let project = crate::causes::committed(&[(
        "tests/a.rs",
        r#"#[test] fn upgrades() {
            let folder = std::path::PathBuf::from(std::env::var("DEMO_OUTSIDE").unwrap());
            let _ = std::fs::rename(folder.join("next"), folder.join("installed"));
        }"#,
    )]);
    let [installed, next] = ["installed", "next"].map(|name| project.outside().join(name));
    for copy in [&installed, &next] {
        // A file that this process had open for writing could not be run at once.
        Answer::of(project.program("cp").arg(PROGRAM).arg(copy)).exits(0);
    }
    project.edit("src/lib.rs", "n * 2", "n + 2");
    let mut command = project.program(&installed);
    Answer::of(command.args(["--diagnose", "--tests"]))
        .exits(101)
        .says("product bug");
    assert!(!next.exists());
}

#[test]
fn a_variable_that_the_shim_displaces_still_comes_from_cargos_env_table() {
    let test = r#"#[test] fn t() { assert_eq!(std::env::var("RUSTDOC").unwrap(), "mine") }"#;
    let project = Project::with_lib(test);
    for value in ["'mine'", "{ value = 'mine', force = true }"] {
        project.write(".cargo/config.toml", format!("env.RUSTDOC = {value}"));
        project.run("--lib").exits(0);
    }
}
