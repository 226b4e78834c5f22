//! Joins traits into one package, and edits it.
//!
//! All of their tests are in one binary, since linking is most of a scenario's time.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use walkdir::WalkDir;

use crate::traits::{self, Refresh, Trait, Value};
use crate::world::{World, succeed, write};

/// What the tests and the build script may call.
const PRELUDE: &str = r#"#![allow(unused)]
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

fn check(value: &str) {
    assert!(value.starts_with("good"));
}
fn check_files(files: &[&str]) {
    files.iter().for_each(|file| check(&read(file)));
}
fn read(file: impl AsRef<Path>) -> String {
    fs::read_to_string(file).unwrap()
}
fn put(file: impl AsRef<Path>, text: &str) {
    fs::create_dir_all(file.as_ref().parent().unwrap()).unwrap();
    fs::write(file, text).unwrap();
}
fn run(program: &str, args: &[&str]) -> String {
    let output = std::process::Command::new(program).args(args).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}
"#;
/// The file of the tests' own version, which they know as `EDITION`.
pub const EDITION_FILE: &str = "tests/suite/edition.rs";

pub struct Project {
    pub world: World,
    pub traits: Vec<Trait>,
    /// How many edits there have been. Each value has this in it, so that no two are the same.
    edits: u32,
    /// The traits that were edited since the last `refresh`.
    unrefreshed: Vec<Trait>,
}

impl Project {
    /// Writes and commits the first version, in which every value is good. Nothing is built.
    pub fn new(root: &Path, traits: &[Trait]) -> Self {
        let mut world = World::new(root);
        for part in traits {
            (part.arrange)(&mut world);
        }
        world.ignore("/target");
        for part in traits {
            (part.add)(&mut world, &part.name);
        }
        let mut project = Self {
            world,
            traits: traits.to_vec(),
            edits: 0,
            unrefreshed: Vec::new(),
        };
        project.write_package();
        project.edit_tests();
        for part in traits {
            project.edit(&part.name, true);
        }
        project.unrefreshed.clear();

        let world = &project.world;
        succeed(world.command(env!("CARGO")).arg("generate-lockfile"));
        world.git(&["add", "-A"]);
        world.git(&["commit", "-q", "--amend", "-m", "first"]);
        for part in traits {
            (part.finish)(world);
        }
        project
    }

    fn write_package(&self) {
        let world = &self.world;
        let workspace = format!("[workspace]\nmembers = {:?}", world.members);
        let mut manifest = traits::manifest("app", &workspace);
        let mut library = String::new();
        let mut suite = format!("{PRELUDE}mod edition;\nuse edition::EDITION;\n");
        let mut build = String::new();
        for part in &self.traits {
            let name = &part.name;
            let mut imports = "use super::*;\n".to_owned();
            if part.value == Value::Constant {
                library += &format!("pub mod {name};\n");
                imports += &format!("use app::{name}::VALUE;\n");
            }
            let body = part.expand(&part.test, world);
            let test = format!("{imports}#[test]\nfn holds() {{\n{body}\n}}\n");
            world.write(&format!("tests/suite/{name}.rs"), &test);
            suite += &format!("mod {name};\n");
            manifest += &format!("{}\n", part.expand(part.manifest, world));
            if !part.build.is_empty() {
                build += &format!("{}\n", part.expand(part.build, world));
            }
        }
        world.write("Cargo.toml", &manifest);
        world.write("src/lib.rs", &library);
        world.write("tests/suite/main.rs", &suite);
        if !build.is_empty() {
            // Without this, cargo would watch every file of the package.
            let watch = r#"println!("cargo:rerun-if-changed=build.rs");"#;
            let script = format!("{PRELUDE}fn main() {{\n{watch}\n{build}}}\n");
            world.write("build.rs", &script);
        }
        if !world.shared.is_empty() {
            let settings = format!("[run]\nshared = {:?}\n", world.shared);
            world.write(".config/failure-classify.toml", &settings);
        }
    }

    pub fn trait_named(&self, name: &str) -> &Trait {
        self.traits.iter().find(|part| part.name == name).unwrap()
    }

    /// Gives a trait a new value in the working tree.
    pub fn edit(&mut self, name: &str, is_good: bool) {
        self.edits += 1;
        let part = self.trait_named(name).clone();
        let word = if is_good { "good" } else { "bad" };
        let value = format!("{word} {}", self.edits);
        let path = part.value_path(&self.world);
        match part.value {
            Value::Constant => write(&path, &constant(&value)),
            Value::File(_) | Value::Outside(_) => write(&path, &value),
            Value::Folder(_) => {
                write(&path.join(format!("case{}", self.edits)), &value);
                if is_good {
                    delete_bad_files(&path);
                }
            }
            Value::Submodule(_) => {
                write(&path.join("value"), &value);
                self.world.git_in(&path, &["commit", "-qam", &value]);
            }
            Value::Within(_, text) => {
                let text = part.expand(text, &self.world).replace("{word}", word);
                write(&path, &text.replace("{value}", &value));
            }
            Value::Presence(_) if is_good => write(&path, "here"),
            Value::Presence(_) => {
                if path.exists() {
                    fs::remove_file(path).unwrap();
                }
            }
            Value::Mode(_) => {
                write(&path, "#!/bin/sh\n");
                let mode = if is_good { 0o755 } else { 0o644 };
                fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
            }
            Value::Variable(variable) => {
                self.world.variables.retain(|(set, _)| *set != variable);
                self.world.variables.push((variable, value));
            }
            Value::Locked => {
                let remote = self.world.remote(name);
                write(&remote.join("src/lib.rs"), &constant(&value));
                self.world.git_in(&remote, &["commit", "-qam", &value]);
                if path.exists() {
                    succeed(self.world.command(env!("CARGO")).args(["update", name]));
                }
            }
        }
        self.unrefreshed.push(part);
    }

    /// Changes the test code, and no test's result.
    pub fn edit_tests(&mut self) {
        self.edits += 1;
        let source = format!("pub const EDITION: u32 = {};\n", self.edits);
        self.world.write(EDITION_FILE, &source);
    }

    /// Does what makes the user's own `cargo test` see the edits so far.
    pub fn refresh(&mut self) {
        for part in self.unrefreshed.drain(..) {
            match part.refresh {
                Refresh::Nothing => {}
                Refresh::Touch(source) => {
                    let source = part.path(source, &self.world);
                    fs::write(&source, fs::read(&source).unwrap()).unwrap();
                }
                Refresh::DeleteCache => {
                    let cache = format!("{}.txt", part.name);
                    for entry in WalkDir::new(&self.world.surroundings) {
                        let path = entry.unwrap().into_path();
                        if path.ends_with(&cache) {
                            fs::remove_file(path).unwrap();
                        }
                    }
                }
            }
        }
    }

    /// A patch that mends a trait whose value is a constant.
    pub fn fix(&self, name: &str) -> String {
        let path = self.trait_named(name).value_path(&self.world);
        let old = fs::read_to_string(&path).unwrap();
        let new = constant("good fix");
        let file = path.strip_prefix(&self.world.repo).unwrap().display();
        format!("--- a/{file}\n+++ b/{file}\n@@ -1 +1 @@\n-{old}+{new}")
    }
}

fn constant(value: &str) -> String {
    format!("pub const VALUE: &str = {value:?};\n")
}

fn delete_bad_files(folder: &Path) {
    for entry in fs::read_dir(folder).unwrap() {
        let file = entry.unwrap().path();
        if fs::read_to_string(&file).unwrap().starts_with("bad") {
            fs::remove_file(file).unwrap();
        }
    }
}
