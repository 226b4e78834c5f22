//! Traits of where things are: the repository, the workspace, the builds, and what lies around them.

use std::fs;

use super::{Trait, Value, library};
use crate::world::{World, write};

const PROGRAM: &str = "[[bin]]\nname = \"tool\"\npath = \"src/tool.rs\"\ntest = false";

const BINDS_A_SOCKET: &str = r#"
    let folder = env!("CARGO_TARGET_TMPDIR");
    let socket = format!("{folder}/{}", include_str!("socket-name"));
    let _ = fs::remove_file(&socket);
    std::os::unix::net::UnixListener::bind(&socket).unwrap();
    check(VALUE);"#;

/// `--only` keeps what is staged out of the commit.
const COMMITS_IN_THE_CHECKOUT: &str = r#"
    let subject = format!("release {VALUE}.");
    if !run("git", &["log", "--format=%s"]).contains(&subject) {
        run("git", &["commit", "--allow-empty", "--only", "-m", &subject]);
    }
    check(VALUE);"#;

/// With the variables that git gives a hook, this would commit to the user's repository.
const COMMITS_IN_A_SCRATCH_REPOSITORY: &str = r#"
    let folder = std::env::temp_dir().join(format!("{name}-{}", std::process::id()));
    put(folder.join("value"), VALUE);
    let git = |args: &[&str]| run("git", &[&["-C", folder.to_str().unwrap()], args].concat());
    git(&["init"]);
    git(&["add", "value"]);
    git(&["commit", "-m", "scratch"]);
    let committed = git(&["show", "HEAD:value"]);
    fs::remove_dir_all(&folder).unwrap();
    check(&committed);"#;

pub fn all() -> Vec<Trait> {
    vec![
        Trait {
            arrange: move_to_subfolder,
            ..Trait::new("workspace_in_subfolder")
        },
        Trait {
            arrange: become_linked_worktree,
            finish: catch_up_main_worktree,
            ..Trait::new("repository_is_worktree")
        },
        Trait {
            finish: add_inner_worktree,
            ..Trait::new("worktree_inside")
        },
        Trait {
            value: Value::Submodule("vendor/{name}"),
            add: add_submodule,
            ..Trait::with_test("submodule", r#"check(&read("vendor/{name}/value"));"#)
        },
        Trait {
            manifest: PROGRAM,
            add: link_target_to_other_disk,
            excludes: &["target_outside"],
            ..Trait::with_test(
                "target_is_link",
                r#"check(&run("target/debug/tool", &[]));"#,
            )
        },
        Trait {
            manifest: PROGRAM,
            add: build_outside,
            ..Trait::with_test(
                "target_outside",
                r#"check(&run(&(std::env::var("CARGO_TARGET_DIR").unwrap() + "/debug/tool"), &[]));"#,
            )
        },
        Trait {
            add: use_new_build_layout,
            ..Trait::new("new_build_layout")
        },
        Trait {
            value: Value::Outside("{out}/common/src/value"),
            manifest: "[dependencies.common]\npath = \"{out}/common\"",
            add: add_library_beside,
            ..Trait::with_test("path_dependency_beside", "check(common::VALUE);")
        },
        Trait {
            add: add_secret,
            ..Trait::with_test(
                "ignored_secret",
                r#"assert!(read(".env").starts_with("KEY=")); check(VALUE);"#,
            )
        },
        Trait {
            add: name_socket,
            ..Trait::with_test("test_binds_socket", BINDS_A_SOCKET)
        },
        Trait::with_test("test_commits_in_checkout", COMMITS_IN_THE_CHECKOUT),
        Trait::with_test("test_commits_in_scratch", COMMITS_IN_A_SCRATCH_REPOSITORY),
    ]
}

fn move_to_subfolder(world: &mut World) {
    world.package = world.repo.join("rust");
    world.target = world.package.join("target");
    write(&world.repo.join("README"), "The workspace is in rust/.");
}

fn become_linked_worktree(world: &mut World) {
    let main = world.beside("main");
    fs::rename(&world.repo, &main).unwrap();
    world.git_in(&main, &["worktree", "add", "-q", "-b", "work", "../repo"]);
}

/// Starts the branch from the project, rather than from an empty commit.
fn catch_up_main_worktree(world: &World) {
    world.git_in(&world.beside("main"), &["reset", "-q", "--hard", "work"]);
}

fn add_inner_worktree(world: &World) {
    world.git(&["worktree", "add", "-q", "-b", "other", ".worktrees/other"]);
    write(&world.repo.join(".worktrees/other/notes"), "not committed");
}

fn add_submodule(world: &mut World, name: &str) {
    let remote = world.remote(name);
    write(&remote.join("value"), "");
    world.publish(&remote);
    let url = format!("file://{}", remote.display());
    let path = format!("vendor/{name}");
    world.git_in(&world.package, &["submodule", "add", "-q", &url, &path]);
}

/// A program that prints the trait's value.
fn add_program(world: &World, name: &str) {
    let source = format!(r#"fn main() {{ print!("{{}}", app::{name}::VALUE) }}"#);
    world.write("src/tool.rs", &source);
}

fn link_target_to_other_disk(world: &mut World, name: &str) {
    add_program(world, name);
    fs::create_dir_all(&world.target).unwrap();
    let elsewhere = world.beside("disk");
    fs::rename(&world.target, &elsewhere).unwrap();
    world.link(&world.target, &elsewhere);
    world.target = elsewhere;
}

fn build_outside(world: &mut World, name: &str) {
    add_program(world, name);
    world.target = world.beside("builds");
    let target = world.target.display().to_string();
    world.variables.push(("CARGO_TARGET_DIR", target));
}

fn use_new_build_layout(world: &mut World, _: &str) {
    world.variables.extend([
        ("RUSTC_BOOTSTRAP", "1".to_owned()),
        ("CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT", "true".to_owned()),
    ]);
}

fn add_library_beside(world: &mut World, _: &str) {
    let source = r#"pub const VALUE: &str = include_str!("value");"#;
    library(&world.beside("common"), "common", "[workspace]", source);
}

fn add_secret(world: &mut World, _: &str) {
    let secret = "made0up1for2the3net";
    world.ignore("/.env");
    world.write(".env", &format!("KEY={secret}\n"));
    world.secret = Some(secret);
}

/// Gives the socket a path of an ordinary length, 70 bytes. The limit is just over 100.
fn name_socket(world: &mut World, _: &str) {
    let folder = world.package.join("target/tmp/");
    let length = 70_usize.saturating_sub(folder.as_os_str().len()).max(1);
    world.write("tests/suite/socket-name", &"s".repeat(length));
}
