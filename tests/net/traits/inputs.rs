//! One trait for each kind of input that a test may have, for the net of the record of passes.
//!
//! A file that a test names in a string counts as read. So most of these put the name together at
//! run time, and only watching the test can tell what it reads.

use std::path::Path;

use super::{Trait, Value, library, package_table, plain};
use crate::world::{World, write};

/// The folder under `HOME` where each suite that runs leaves a file, named after its package.
pub const MARKS: &str = "marks";
pub const MARK: &str = r#"std::fs::write(std::env::var("HOME").unwrap() + "/marks/" + env!("CARGO_PKG_NAME"), "").unwrap();"#;

const DEPENDENCY: &str = "[dependencies.{name}]\npath = \"{name}\"";
const READS_FIXTURE: &str = r#"check(&read(Path::new("tests/data/{name}").with_extension("in")));"#;
const PRINTS_VALUE: &str = "fn main() { print!(\"{value}\"); }\n";

/// The first lead the short run.
pub fn all() -> Vec<Trait> {
    let mut traits = vec![
        fixture("fixture"),
        sibling_program(),
        listed_folder(),
        variable_at_run_time(),
        dependency_fixture(),
    ];
    traits.extend(files());
    traits.extend(builds());
    traits.extend(doctests());
    traits.push(member_fixture());
    traits.extend(plain::all());
    traits
}

/// In every project, so that the main package's suite leaves its mark.
pub fn marker() -> Trait {
    Trait::with_test("marker", "{mark} check(VALUE);")
}

/// A second suite, which can be skipped while the first runs.
pub fn member_fixture() -> Trait {
    Trait {
        value: Value::File("{name}/data.in"),
        add: |world, name| {
            member(world, name, "[lib]\ndoctest = false");
            let read = r#"std::fs::read_to_string("data.".to_owned() + "in").unwrap()"#;
            let body = format!("{MARK}\nassert!({read}.starts_with(\"good\"));");
            let source = format!("#[test]\nfn holds() {{\n{body}\n}}\n");
            world.write(&format!("{name}/src/lib.rs"), &source);
        },
        ..Trait::with_test("member_fixture", "")
    }
}

fn fixture(name: &str) -> Trait {
    Trait {
        value: Value::File("tests/data/{name}.in"),
        ..Trait::with_test(name, READS_FIXTURE)
    }
}

/// Cargo builds the program only because its package has an integration test.
fn sibling_program() -> Trait {
    let test = r#"let own = std::env::current_exe().unwrap();
        let mut places = own.ancestors().map(|folder| folder.join("{name}"));
        check(&run(places.find(|place| place.is_file()).unwrap().to_str().unwrap(), &[]));"#;
    Trait {
        value: Value::Within("{name}/src/main.rs", PRINTS_VALUE),
        add: |world, name| {
            let program = format!("[[bin]]\nname = \"{name}\"\ntest = false");
            member(world, name, &program);
            let test = format!("#[test]\nfn starts() {{\n{MARK}\n}}\n");
            world.write(&format!("{name}/tests/starts.rs"), &test);
        },
        ..Trait::with_test("sibling_program", test)
    }
}

fn listed_folder() -> Trait {
    let test = r#"for case in fs::read_dir("tests/{name}_cases").unwrap() {
            check(&read(case.unwrap().path()));
        }"#;
    Trait {
        value: Value::Folder("tests/{name}_cases"),
        ..Trait::with_test("listed_folder", test)
    }
}

fn variable_at_run_time() -> Trait {
    let test = r#"check(&std::env::var("AT_RUN_TIME").unwrap());"#;
    Trait {
        value: Value::Variable("AT_RUN_TIME"),
        ..Trait::with_test("variable_at_run_time", test)
    }
}

fn dependency_fixture() -> Trait {
    Trait {
        value: Value::File("{name}/table.in"),
        manifest: DEPENDENCY,
        add: |world, name| {
            let source =
                r#"pub const TABLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/table.in");"#;
            library(&world.package.join(name), name, "", source);
        },
        ..Trait::with_test("dependency_fixture", "check(&read(::{name}::TABLE));")
    }
}

/// Other files that a test looks at while it runs.
fn files() -> Vec<Trait> {
    vec![
        Trait {
            add: |world, name| world.ignore(&format!("/tests/data/{name}.in")),
            ..fixture("fixture_ignored")
        },
        Trait {
            value: Value::File("assets/{name}.in"),
            add: |world, name| {
                world.write(&format!("assets/{name}.in"), "");
                let link = world.package.join(format!("tests/data/{name}.in"));
                world.link(&link, Path::new(&format!("../../assets/{name}.in")));
            },
            ..fixture("fixture_behind_link")
        },
        Trait {
            add: |world, _| {
                world.write(".config/failure-classify.toml", "[run]\nparallel = true\n")
            },
            ..fixture("fixture_in_parallel")
        },
        Trait {
            value: Value::File("tests/data/{name}.in"),
            ..Trait::with_test(
                "fixture_of_child",
                r#"check(&run("sh", &["-c", "cat tests/data/{name}.*"]));"#,
            )
        },
        // The value is in a comment, so no binary changes with it.
        Trait {
            value: Value::Within("{name}/src/lib.rs", "// {value}\n"),
            manifest: DEPENDENCY,
            add: empty_library,
            ..Trait::with_test(
                "opened_source",
                r#"check(&read(Path::new("{name}/src/lib").with_extension("rs"))[3..]);"#,
            )
        },
        Trait {
            value: Value::Presence("assets/{name}.in"),
            ..Trait::with_test(
                "file_exists",
                r#"assert!(Path::new("assets/{name}").with_extension("in").exists());"#,
            )
        },
        Trait {
            value: Value::Mode("assets/{name}.sh"),
            ..Trait::with_test(
                "file_mode",
                r#"run("sh", &["-c", "test -x assets/{name}.*"]);"#,
            )
        },
        Trait {
            value: Value::Within("assets/{name}.in", "{word}"),
            ..Trait::with_test(
                "file_size",
                r#"assert_eq!(fs::metadata("assets/{name}.in").unwrap().len(), 4);"#,
            )
        },
    ]
}

/// Inputs that reach a test through cargo.
fn builds() -> Vec<Trait> {
    let features = r#"[package]
name = "{name}"
version = "0.1.0"
[lib]
test = false
doctest = false
[features]
default = ["{word}"]
good = []
bad = []
"#;
    vec![
        Trait {
            value: Value::Within("{name}/Cargo.toml", features),
            manifest: DEPENDENCY,
            add: |world, name| {
                let source = r#"pub fn is_good() -> bool { cfg!(feature = "good") }"#;
                library(&world.package.join(name), name, "", source);
            },
            ..Trait::with_test("default_feature", "assert!(::{name}::is_good());")
        },
        Trait {
            value: Value::Within(
                "{name}/src/lib.rs",
                "pub fn value() -> String { \"{value}\".to_owned() }\n",
            ),
            manifest: DEPENDENCY,
            add: empty_library,
            ..Trait::with_test("dependency_source", "check(&::{name}::value());")
        },
        Trait {
            add: |world, name| world.ignore(&format!("/src/{name}.rs")),
            ..Trait::new("source_ignored")
        },
        locked("lock_tracked"),
        Trait {
            arrange: |world| world.ignore("/Cargo.lock"),
            ..locked("lock_ignored")
        },
        Trait {
            value: Value::Within(".cargo/config.toml", "[env]\nFROM_CARGO = \"{value}\"\n"),
            ..Trait::with_test(
                "variable_from_cargo",
                r#"check(&std::env::var("FROM_CARGO").unwrap());"#,
            )
        },
        Trait {
            value: Value::Variable("AT_BUILD_TIME"),
            ..Trait::with_test("variable_at_build_time", r#"check(env!("AT_BUILD_TIME"));"#)
        },
        Trait {
            value: Value::File("{name}.in"),
            build: r#"println!("cargo:rerun-if-changed={name}.in");
                put(std::env::var("OUT_DIR").unwrap() + "/{name}.out", &read("{name}.in"));"#,
            ..Trait::with_test(
                "generated_file",
                r#"check(&read(concat!(env!("OUT_DIR"), "/{name}.out")));"#,
            )
        },
        Trait {
            value: Value::Within("src/bin/{name}.rs", PRINTS_VALUE),
            manifest: "[[bin]]\nname = \"{name}\"\ntest = false",
            ..Trait::with_test(
                "own_program",
                r#"check(&run(env!("CARGO_BIN_EXE_{name}"), &[]));"#,
            )
        },
    ]
}

fn locked(name: &str) -> Trait {
    Trait {
        value: Value::Locked,
        manifest: "[dependencies.{name}]\ngit = \"file://{remotes}/{name}\"",
        add: |world, name| {
            library(&world.remote(name), name, "", "");
            world.publish(&world.remote(name));
        },
        ..Trait::with_test(name, "check(::{name}::VALUE);")
    }
}

/// Each is a package whose only suite is its doctests.
fn doctests() -> Vec<Trait> {
    let in_comment =
        "//! ```\n//! {mark}\n//! assert!(\"{value}\".starts_with(\"good\"));\n//! ```\n";
    let in_page = "```\n{mark}\nassert!(\"{value}\".starts_with(\"good\"));\n```\n";
    vec![
        Trait {
            value: Value::Within("{name}/src/lib.rs", in_comment),
            add: |world, name| documented(world, name, ""),
            ..Trait::with_test("doctest_text", "")
        },
        Trait {
            value: Value::Within("{name}/README.md", in_page),
            add: |world, name| documented(world, name, r#"#![doc = include_str!("../README.md")]"#),
            ..Trait::with_test("doctest_in_readme", "")
        },
        Trait {
            value: Value::File("{name}/data.in"),
            add: |world, name| {
                let value = r#"std::fs::read_to_string("data.in").unwrap()"#;
                documented(world, name, &doctest_of(value));
            },
            ..Trait::with_test("doctest_fixture", "")
        },
        Trait {
            value: Value::Within(
                "{name}/inner/src/lib.rs",
                "pub fn value() -> String { \"{value}\".to_owned() }\n",
            ),
            add: |world, name| {
                let tables = "[lib]\ntest = false\n[dependencies.inner]\npath = \"inner\"";
                member(world, name, tables);
                let folder = world.package.join(name);
                write(&folder.join("src/lib.rs"), &doctest_of("inner::value()"));
                library(&folder.join("inner"), "inner", "", "");
            },
            ..Trait::with_test("doctest_dependency", "")
        },
    ]
}

fn doctest_of(value: &str) -> String {
    format!("//! ```\n//! {MARK}\n//! assert!({value}.starts_with(\"good\"));\n//! ```\n")
}

fn documented(world: &mut World, name: &str, source: &str) {
    member(world, name, "[lib]\ntest = false");
    world.write(&format!("{name}/src/lib.rs"), source);
}

fn empty_library(world: &mut World, name: &str) {
    library(&world.package.join(name), name, "", "");
}

/// Writes the manifest of a package on which the main one does not depend.
fn member(world: &mut World, name: &str, tables: &str) {
    let manifest = format!("{}\n{tables}\n", package_table(name));
    world.write(&format!("{name}/Cargo.toml"), &manifest);
    world.members.push(name.to_owned());
}
