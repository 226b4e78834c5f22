//! Traits that make a copy dangerous to tidy: links to what is the user's, and read-only folders.

use super::{Trait, library};
use crate::world::{World, succeed, write};

const LINKS_A_PROJECT: &str = r#"
    let link = Path::new("target/{name}");
    if !link.exists() {
        fs::create_dir_all("target").unwrap();
        symlink(fs::canonicalize("{out}/{name}").unwrap(), link).unwrap();
    }
    assert!(link.join("Cargo.toml").exists());
    check(VALUE);"#;

const REPLACES_A_FOLDER: &str = r#"
    if !Path::new("{name}").is_symlink() {
        fs::remove_dir_all("{name}").unwrap();
        symlink(fs::canonicalize("{out}/{name}").unwrap(), "{name}").unwrap();
    }
    assert_eq!(read("{name}/inner/logo"), "the neighbour's");
    check(VALUE);"#;

const LEAVES_READ_ONLY_FOLDERS: &str = r#"
    use std::os::unix::fs::PermissionsExt;
    for place in ["{name}", "target/{name}", concat!(env!("CARGO_TARGET_TMPDIR"), "/{name}")] {
        let folder = Path::new(place).join("unpacked");
        if !folder.exists() {
            put(folder.join("file"), "unpacked");
            fs::set_permissions(&folder, fs::Permissions::from_mode(0o555)).unwrap();
        }
    }
    check(VALUE);"#;

pub fn all() -> Vec<Trait> {
    vec![
        Trait {
            add: add_built_project,
            ..Trait::with_test("test_links_project_into_target", LINKS_A_PROJECT)
        },
        Trait {
            add: link_built_project_into_target,
            ..Trait::new("user_links_project_into_target")
        },
        Trait {
            add: add_folder_and_its_like,
            ..Trait::with_test("test_replaces_tracked_folder", REPLACES_A_FOLDER)
        },
        Trait {
            add: add_ignored_folder_and_its_like,
            ..Trait::with_test("test_replaces_ignored_folder", REPLACES_A_FOLDER)
        },
        Trait {
            add: |world, name| world.ignore(&format!("/{name}")),
            ..Trait::with_test("test_leaves_read_only", LEAVES_READ_ONLY_FOLDERS)
        },
    ]
}

/// A cargo project beside the repository, with a history, a build and uncommitted work.
fn add_built_project(world: &mut World, name: &str) {
    let project = world.beside(name);
    library(&project, "sdk", "[workspace]", "");
    write(&project.join(".gitignore"), "/target\n");
    world.publish(&project);
    write(&project.join("notes"), "not committed");
    let mut cargo = world.command(env!("CARGO"));
    cargo.current_dir(&project).env_remove("CARGO_TARGET_DIR");
    succeed(cargo.arg("build"));
}

fn link_built_project_into_target(world: &mut World, name: &str) {
    add_built_project(world, name);
    let target = world.package.join("target");
    world.link(&target.join(name), &world.beside(name));
    write(&target.join("notes"), "the user's own");
}

/// A folder of the package, and a neighbour with the same names in it, which tidying could mistake for it.
fn add_folder_and_its_like(world: &mut World, name: &str) {
    world.write(&format!("{name}/inner/logo"), "the package's");
    write(&world.beside(name).join("inner/logo"), "the neighbour's");
    write(&world.beside(name).join("notes"), "only here");
}

fn add_ignored_folder_and_its_like(world: &mut World, name: &str) {
    add_folder_and_its_like(world, name);
    world.ignore(&format!("/{name}"));
}
