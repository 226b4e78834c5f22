//! What a scenario is made of. A trait is one thing that a real project may have, with a test.
//!
//! Each trait has a *value*, such as `good 3` or `bad 4`, which differs from version to version.
//! Its test passes in a fresh checkout if the value is good. To combine freely, a trait names its
//! files after itself. Its test must leave the same files however often it runs, and what it writes
//! among cargo's builds must end in `.txt`, which is how `snapshot` tells it from them.
//!
//! In a trait's texts and paths, `{name}` is its name, `{out}` the relative path from the package
//! to the repository's neighbours, and `{remotes}` the folder of the repositories to fetch from.
//! `{mark}` is a statement that leaves a sign that the suite has run.

mod builds;
pub mod inputs;
mod layouts;
mod links;
mod plain;
mod writes;

use std::path::{Path, PathBuf};

use crate::world::{World, write};

/// Where a trait keeps its value. Paths start at the package.
#[derive(Clone, Copy, PartialEq)]
pub enum Value {
    /// In the library. The test knows it as `VALUE`.
    Constant,
    /// As the whole of this file.
    File(&'static str),
    /// As this file, which is outside the repository and so the same for every version.
    Outside(&'static str),
    /// In a new file of this folder for each edit. Mending also deletes the bad ones.
    Folder(&'static str),
    /// In the file `value` of this submodule, with a commit for each edit.
    Submodule(&'static str),
    /// In this file, which has this text around `{value}`, or around `{word}`: `good` or `bad`.
    Within(&'static str, &'static str),
    /// In whether this file is there.
    Presence(&'static str),
    /// In whether this file is executable.
    Mode(&'static str),
    /// In this environment variable, and so the same for every version.
    Variable(&'static str),
    /// In the commit that `Cargo.lock` names of the dependency `{remotes}/{name}`, as its `VALUE`.
    Locked,
}

/// What a person does after an edit, so that their own `cargo test` sees it.
#[derive(Clone, Copy)]
pub enum Refresh {
    Nothing,
    Touch(&'static str),
    /// Deletes the file `{name}.txt`, wherever it is.
    DeleteCache,
}

#[derive(Clone)]
pub struct Trait {
    pub name: String,
    pub value: Value,
    pub refresh: Refresh,
    /// The body of its test. `project` says what that may call.
    pub test: String,
    /// Tables for the package's manifest.
    pub manifest: &'static str,
    /// Statements for the package's build script.
    pub build: &'static str,
    /// Whether a mere build changes the working tree.
    pub builds_among_sources: bool,
    /// Traits that cannot be in the same project.
    pub excludes: &'static [&'static str],
    /// Moves the repository or the package, before any trait adds a file.
    pub arrange: fn(&mut World),
    /// Adds its files and surroundings. It is given the trait's name.
    pub add: fn(&mut World, &str),
    /// Does what needs the first commit.
    pub finish: fn(&World),
}

impl Trait {
    /// A trait that only checks a constant.
    fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            value: Value::Constant,
            refresh: Refresh::Nothing,
            test: "check(VALUE);".to_owned(),
            manifest: "",
            build: "",
            builds_among_sources: false,
            excludes: &[],
            arrange: |_| {},
            add: |_, _| {},
            finish: |_| {},
        }
    }

    fn with_test(name: &str, test: &str) -> Self {
        Self {
            test: test.to_owned(),
            ..Self::new(name)
        }
    }

    pub fn can_join(&self, other: &Self) -> bool {
        self.name != other.name
            && !self.excludes.contains(&other.name.as_str())
            && !other.excludes.contains(&self.name.as_str())
    }

    /// Fills in the placeholders of one of its texts.
    pub fn expand(&self, text: &str, world: &World) -> String {
        text.replace("{name}", &self.name)
            .replace("{mark}", inputs::MARK)
            .replace("{out}", &world.way_out())
            .replace("{remotes}/", world.remote("").to_str().unwrap())
    }

    pub fn path(&self, path: &str, world: &World) -> PathBuf {
        world.package.join(self.expand(path, world))
    }

    /// The file or folder that an edit changes. For a variable, there is none at this path.
    pub fn value_path(&self, world: &World) -> PathBuf {
        match self.value {
            Value::Constant => self.path("src/{name}.rs", world),
            Value::File(path)
            | Value::Outside(path)
            | Value::Folder(path)
            | Value::Submodule(path)
            | Value::Within(path, _)
            | Value::Presence(path)
            | Value::Mode(path)
            | Value::Variable(path) => self.path(path, world),
            Value::Locked => self.path("Cargo.lock", world),
        }
    }
}

/// The traits that lead the first seeds, and so the short run: the gravest fault of each kind.
const FIRST: [&str; 8] = [
    "test_links_project_into_target",
    "write_to_neighbour",
    "macro_lists_own_folder",
    "dependency_watches_project",
    "target_is_link",
    "build_leaves_old_output",
    "write_through_absolute_link",
    "test_replaces_tracked_folder",
];

/// The traits that try the copies.
pub fn awkward() -> Vec<Trait> {
    let mut traits = plain::all();
    traits.extend(layouts::all());
    traits.extend(links::all());
    traits.extend(writes::all());
    traits.extend(builds::all());
    for name in FIRST.iter().rev() {
        let index = traits.iter().position(|known| known.name == *name);
        traits[..=index.expect(name)].rotate_right(1);
    }
    traits
}

/// The traits whose names start with one of these words, which commas separate.
pub fn named(mut traits: Vec<Trait>, starts: &str) -> Vec<Trait> {
    traits.retain(|known| starts.split(',').any(|start| known.name.starts_with(start)));
    assert!(!traits.is_empty(), "no trait's name starts with {starts}");
    traits
}

/// The simplest trait.
pub fn constant() -> Trait {
    Trait::new("plain_constant")
}

/// Writes a library with no tests, which would only cost time. `more` continues its `[lib]` table.
fn library(folder: &Path, name: &str, more: &str, source: &str) {
    write(&folder.join("Cargo.toml"), &manifest(name, more));
    write(&folder.join("src/lib.rs"), source);
}

/// The manifest of such a library.
pub fn manifest(name: &str, more: &str) -> String {
    let package = package_table(name);
    format!("{package}\n[lib]\ntest = false\ndoctest = false\n{more}\n")
}

fn package_table(name: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"")
}
