//! Traits whose builds read or write more than cargo knows of, so that a kept build can be stale.

use super::{Refresh, Trait, Value, library};
use crate::world::{World, write};

/// A macro that gives the paths of a folder's files. The folder is named from the calling package.
const LISTING_MACRO: &str = r#"
#[proc_macro]
pub fn list(folder: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let package = std::env::var("CARGO_MANIFEST_DIR").unwrap();
    let folder = std::path::Path::new(&package).join(folder.to_string().trim_matches('"'));
    let files: Vec<_> = folder.read_dir().unwrap().map(|file| file.unwrap().path()).collect();
    format!("&{files:?}").parse().unwrap()
}"#;
const USES_THE_MACRO: &str = "[dependencies.{name}_macro]\npath = \"{name}_macro\"";

const FINDS_THE_PROJECTS_FILE: &str = r#"
fn main() {
    let out = std::path::PathBuf::from(std::env::var("OUT_DIR").unwrap());
    let mut value = "not found".to_owned();
    if let Some(project) = out.ancestors().find(|folder| folder.join("app.cfg").exists()) {
        println!("cargo:rerun-if-changed={}", project.join("app.cfg").display());
        value = std::fs::read_to_string(project.join("app.cfg")).unwrap();
    }
    println!("cargo:rustc-env=VALUE={value}");
}"#;

/// Generates a file named `good` or `bad`, and never removes the other.
const GENERATES_ONE_OF_TWO: &str = r#"
    println!("cargo:rerun-if-changed={name}.in");
    let word = read("{name}.in").split(' ').next().unwrap().to_owned();
    put(Path::new(&std::env::var("OUT_DIR").unwrap()).join("{name}").join(word), "");"#;

const WRITES_AMONG_THE_SOURCES: &str = r#"
    println!("cargo:rerun-if-changed={name}.in");
    put("src/{name}.made", &read("{name}.in"));"#;

pub fn all() -> Vec<Trait> {
    vec![
        Trait {
            value: Value::Folder("tests/{name}"),
            refresh: Refresh::Touch("tests/suite/{name}.rs"),
            manifest: USES_THE_MACRO,
            add: add_macro,
            ..Trait::with_test(
                "macro_lists_own_folder",
                r#"check_files({name}_macro::list!("tests/{name}"));"#,
            )
        },
        Trait {
            value: Value::Folder("{name}_macro/cases"),
            refresh: Refresh::Touch("tests/suite/{name}.rs"),
            manifest: USES_THE_MACRO,
            add: add_macro,
            ..Trait::with_test(
                "macro_lists_macros_folder",
                r#"check_files({name}_macro::list!("{name}_macro/cases"));"#,
            )
        },
        Trait {
            value: Value::Folder("fixtures/{name}"),
            refresh: Refresh::Touch("member/src/lib.rs"),
            manifest: "[dependencies.member]\npath = \"member\"",
            add: add_member_that_uses_macro,
            ..Trait::with_test("macro_lists_outer_folder", "check_files(member::FILES);")
        },
        Trait {
            value: Value::File("app.cfg"),
            manifest: "[dependencies.settings]\ngit = \"file://{remotes}/settings\"",
            add: publish_settings,
            excludes: &["target_outside"],
            ..Trait::with_test("dependency_watches_project", "check(settings::VALUE);")
        },
        Trait {
            value: Value::File("{name}.in"),
            refresh: Refresh::Touch("build.rs"),
            build: r#"println!("cargo:rustc-env={name}={}", read("{name}.in"));"#,
            ..Trait::with_test("build_reads_undeclared", r#"check(env!("{name}"));"#)
        },
        Trait {
            value: Value::File("{name}.in"),
            build: GENERATES_ONE_OF_TWO,
            ..Trait::with_test(
                "build_leaves_old_output",
                r#"assert!(Path::new(env!("OUT_DIR")).join("{name}/good").exists());"#,
            )
        },
        writing_among_sources("build_writes_tracked_source", |world, name| {
            world.write(&format!("src/{name}.made"), "not yet made");
        }),
        writing_among_sources("build_writes_ignored_source", |world, name| {
            world.ignore(&format!("/src/{name}.made"));
        }),
    ]
}

fn writing_among_sources(name: &str, add: fn(&mut World, &str)) -> Trait {
    Trait {
        value: Value::File("{name}.in"),
        build: WRITES_AMONG_THE_SOURCES,
        builds_among_sources: true,
        add,
        ..Trait::with_test(name, r#"check(include_str!("../../src/{name}.made"));"#)
    }
}

fn add_macro(world: &mut World, name: &str) {
    let name = format!("{name}_macro");
    let folder = world.package.join(&name);
    library(&folder, &name, "proc-macro = true", LISTING_MACRO);
}

fn add_member_that_uses_macro(world: &mut World, name: &str) {
    add_macro(world, name);
    let dependency = format!("[dependencies.{name}_macro]\npath = \"../{name}_macro\"");
    let source =
        format!(r#"pub const FILES: &[&str] = {name}_macro::list!("../fixtures/{name}");"#);
    let folder = world.package.join("member");
    library(&folder, "member", &dependency, &source);
}

fn publish_settings(world: &mut World, _: &str) {
    let folder = world.remote("settings");
    let source = r#"pub const VALUE: &str = env!("VALUE");"#;
    library(&folder, "settings", "", source);
    write(&folder.join("build.rs"), FINDS_THE_PROJECTS_FILE);
    world.publish(&folder);
}
