//! Traits whose tests write their value to a file. Most places make two traits: a test that writes
//! there every time, and one that keeps a cache there and trusts it.

use std::path::Path;

use super::{Refresh, Trait};
use crate::world::{World, write};

/// The file gains a line whenever another version writes, so a write shows even if today's code
/// has the last word. `EDITION` is part of the tests, so a graft has a line of its own too.
const WRITES: &str = r#"
    let line = format!("{VALUE}, edition {EDITION}\n");
    let before = fs::read_to_string(&file).unwrap_or_default();
    if !before.ends_with(&line) {
        put(&file, &(before + &line));
    }
    check(read(&file).lines().last().unwrap());"#;

const CACHES: &str = r#"
    if !file.exists() {
        put(&file, VALUE);
    }
    check(&read(&file));"#;

struct Place {
    name: &'static str,
    /// An expression for the file's path.
    file: &'static str,
    add: fn(&mut World, &str),
    build: &'static str,
}

impl Place {
    /// A place that is reached through a folder or a link of the package.
    fn new(name: &'static str, add: fn(&mut World, &str)) -> Self {
        Self {
            name,
            file: r#""{name}/{name}.txt""#,
            add,
            build: "",
        }
    }

    fn beside(name: &'static str, add: fn(&mut World, &str)) -> Self {
        Self {
            file: r#""{out}/{name}/{name}.txt""#,
            ..Self::new(name, add)
        }
    }

    fn in_builds(name: &'static str, file: &'static str) -> Self {
        Self {
            file,
            ..Self::new(name, |_, _| {})
        }
    }

    fn with_test(&self, verb: &str, statements: &str) -> Trait {
        let name = format!("{verb}_{}", self.name);
        let test = format!("let file = PathBuf::from({});{statements}", self.file);
        Trait {
            add: self.add,
            build: self.build,
            ..Trait::with_test(&name, &test)
        }
    }
}

pub fn all() -> Vec<Trait> {
    let places = [
        Place::beside("to_neighbour", add_neighbour),
        Place::new("through_relative_link", link_relatively),
        Place::new("through_absolute_link", link_absolutely),
        Place::new("through_ignored_link", link_and_ignore),
        Place::new("through_link_into_repository", link_into_repository),
        Place::new("to_ignored_file", add_ignored_folder),
        Place::in_builds("to_target", r#""target/{name}.txt""#),
        Place::in_builds(
            "to_target_tmpdir",
            r#"concat!(env!("CARGO_TARGET_TMPDIR"), "/{name}.txt")"#,
        ),
        Place::in_builds(
            "beside_own_binary",
            r#"std::env::current_exe().unwrap().with_file_name("{name}.txt")"#,
        ),
        Place {
            build: "// Only a package with a build script has an OUT_DIR.",
            ..Place::in_builds("to_out_dir", r#"concat!(env!("OUT_DIR"), "/{name}.txt")"#)
        },
    ];
    let places_without_cache = [
        Place::new("to_tracked_file", add_tracked_file),
        Place::new("to_shared_folder", share_ignored_folder),
        Place::beside("to_shared_neighbour", share_neighbour),
    ];

    let mut traits = Vec::new();
    for place in places.iter().chain(&places_without_cache) {
        traits.push(place.with_test("write", WRITES));
    }
    for place in places {
        traits.push(Trait {
            refresh: Refresh::DeleteCache,
            ..place.with_test("cache", CACHES)
        });
    }
    traits
}

fn add_neighbour(world: &mut World, name: &str) {
    write(&world.beside(name).join("notes"), "the neighbour's own");
}

fn link_relatively(world: &mut World, name: &str) {
    add_neighbour(world, name);
    let neighbour = Path::new(&world.way_out()).join(name);
    world.link(&world.package.join(name), &neighbour);
}

fn link_absolutely(world: &mut World, name: &str) {
    add_neighbour(world, name);
    world.link(&world.package.join(name), &world.beside(name));
}

fn link_and_ignore(world: &mut World, name: &str) {
    link_absolutely(world, name);
    world.ignore(&format!("/{name}"));
}

fn link_into_repository(world: &mut World, name: &str) {
    let folder = world.package.join(format!("{name}_real"));
    write(&folder.join(".gitignore"), "*.txt\n");
    world.link(&world.package.join(name), &folder);
}

fn add_ignored_folder(world: &mut World, name: &str) {
    world.write(&format!("{name}/notes"), "the user's own");
    world.ignore(&format!("/{name}"));
}

fn add_tracked_file(world: &mut World, name: &str) {
    world.write(&format!("{name}/{name}.txt"), "");
}

fn share_ignored_folder(world: &mut World, name: &str) {
    add_ignored_folder(world, name);
    let folder = world.package.join(name);
    let listed = folder.strip_prefix(&world.repo).unwrap();
    world.shared.push(listed.display().to_string());
}

fn share_neighbour(world: &mut World, name: &str) {
    add_neighbour(world, name);
    world.shared.push(format!("../{name}"));
}
