//! Reads, in a version's files, which paths outside the repository they name.

use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use toml::{Table, Value};

use super::ignored::{CARGO_CONFIGS, MANIFEST};
use crate::git::{Entries, Entry};
use crate::text::normalize;

/// A larger file that is not Rust is data, and no script or setting.
const LARGEST_SCRIPT: u64 = 100_000;
/// A path that climbs further above the repository is a test's input, as `../../../etc/passwd` is.
const MAX_CLIMB: usize = 2;

/// `"../my data"` or `../data`.
static CLIMBING_PATH: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#""(\.\./[^"\n]*)"|(\.\./[^\s"'`<>()\[\]{},;:*\\]+)"#;
    Regex::new(pattern).expect("the pattern is valid")
});
/// The name in `parent().unwrap().join("data")`. A hidden one is most likely joined to the home folder.
static JOINED_NAME: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"\.(?:join|push)\(\s*"([^"/\n.][^"/\n]*)"#;
    Regex::new(pattern).expect("the pattern is valid")
});
/// How Rust code gets to the folder above.
pub const WAYS_UP: [&str; 4] = [".parent()", ".ancestors()", ".pop()", "\"..\""];

/// A relative path, and the folder where it starts.
#[derive(Debug, PartialEq, Eq)]
pub struct Mention {
    pub from: PathBuf,
    pub way: PathBuf,
    /// Whether it may well be no path that a build or a test opens.
    pub is_a_guess: bool,
}

impl Mention {
    fn new(from: &Path, way: impl Into<PathBuf>) -> Self {
        Self {
            from: from.to_owned(),
            way: way.into(),
            is_a_guess: false,
        }
    }

    pub fn destination(&self) -> PathBuf {
        normalize(&self.from.join(&self.way))
    }

    /// The folders above the repository that the way goes down through, by their names.
    pub fn ancestors_named(&self, repository: &Path) -> Vec<PathBuf> {
        let mut named = Vec::new();
        let mut here = self.from.clone();
        for component in self.way.components() {
            here = normalize(&here.join(component));
            let is_above = repository.starts_with(&here) && here != repository;
            if is_above && matches!(component, Component::Normal(_)) {
                named.push(here.clone());
            }
        }
        named
    }
}

/// The folder where the paths in this file start, if it is a manifest or cargo's configuration.
pub fn start_of_settings(file: &Path) -> Option<&Path> {
    if CARGO_CONFIGS.iter().any(|name| file.ends_with(name)) {
        return file.ancestors().nth(2);
    }
    if file.ends_with(MANIFEST) {
        return file.parent();
    }
    None
}

/// Paths stand under many keys, so every string is taken for one.
pub fn in_settings(from: &Path, toml: &[u8]) -> Vec<Mention> {
    let table = String::from_utf8_lossy(toml).parse::<Table>();
    let mut mentions = Vec::new();
    let mut values = vec![Value::Table(table.unwrap_or_default())];
    while let Some(value) = values.pop() {
        match value {
            Value::String(text) if !Path::new(&text).has_root() => {
                mentions.push(Mention::new(from, text));
            }
            Value::Array(items) => values.extend(items),
            Value::Table(table) => values.extend(table.into_iter().map(|(_, value)| value)),
            _ => {}
        }
    }
    mentions
}

/// The files of one version, by their absolute paths in the user's repository.
pub struct Sources<'a> {
    pub repository: &'a Path,
    pub files: &'a Entries,
}

impl Sources<'_> {
    /// What a test, a script or a setting in this file may open outside the repository. Nothing
    /// declares that, so this errs on the side of too much.
    pub fn in_file(&self, file: &Path, entry: &Entry) -> Vec<Mention> {
        let is_rust = file.extension().is_some_and(|ending| ending == "rs");
        let is_prose = file.extension().is_some_and(|ending| ending == "md");
        let is_data = !is_rust && entry.content.len() > LARGEST_SCRIPT;
        if !entry.is_file() || is_prose || is_data {
            return Vec::new();
        }
        let Ok(text) = String::from_utf8(entry.content.bytes().unwrap_or_default()) else {
            return Vec::new();
        };
        let mut mentions = self.in_text(&text, file.parent().unwrap_or(self.repository));
        // Most scripts and settings are not the tests'.
        for mention in &mut mentions {
            mention.is_a_guess = !is_rust;
        }
        if is_rust && WAYS_UP.iter().any(|way_up| text.contains(way_up)) {
            for found in JOINED_NAME.captures_iter(&text) {
                let mut mention = Mention::new(self.repository, Path::new("..").join(&found[1]));
                mention.is_a_guess = true;
                if !self.holds(&self.repository.join(&found[1])) && self.is_near(&mention) {
                    mentions.push(mention);
                }
            }
        }
        mentions
    }

    /// A path starts at the text's own folder, as in `include_str!`, or else where tests run.
    pub fn in_text(&self, text: &str, folder: &Path) -> Vec<Mention> {
        let mut mentions = Vec::new();
        for found in CLIMBING_PATH.captures_iter(text) {
            let Some(way) = found.get(1).or(found.get(2)) else {
                continue;
            };
            let from_here = Mention::new(folder, way.as_str());
            let from_package = Mention::new(self.package_of(folder), way.as_str());
            if !self.holds(&from_here.destination()) || from_package.destination().exists() {
                mentions.extend([from_here, from_package]);
            }
        }
        mentions.retain(|mention| self.is_near(mention));
        mentions.dedup();
        mentions
    }

    /// Whether it leads out of the repository, but not far, and not among the system's folders.
    fn is_near(&self, mention: &Mention) -> bool {
        let destination = mention.destination();
        let above = self.repository.ancestors().skip(1).take(MAX_CLIMB);
        let mut near = above.filter(|folder| folder.parent().is_some());
        !destination.starts_with(self.repository)
            && near.any(|folder| destination.starts_with(folder))
    }

    fn holds(&self, path: &Path) -> bool {
        let next = self.files.range(path.to_owned()..).next();
        path.starts_with(self.repository) && next.is_some_and(|(next, _)| next.starts_with(path))
    }

    fn package_of<'p>(&'p self, folder: &'p Path) -> &'p Path {
        let mut folders = folder.ancestors();
        let package = folders.find(|above| self.files.contains_key(&above.join(MANIFEST)));
        package.unwrap_or(self.repository)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named_in(file: &str, text: &str) -> Vec<PathBuf> {
        let repository = Path::new("/home/me/src/shop");
        let mut files = Entries::new();
        for path in ["Cargo.toml", "docs/a.md", "crates/a/Cargo.toml"] {
            files.insert(repository.join(path), Entry::plain(Vec::new()));
        }
        let sources = Sources {
            repository,
            files: &files,
        };
        let mentions = sources.in_file(&repository.join(file), &Entry::plain(text.into()));
        mentions.iter().map(Mention::destination).collect()
    }

    #[test]
    fn a_neighbour_is_named_in_the_ways_that_tests_open_it() {
        for (file, text, named) in [
            ("tests/a.rs", r#"read("../my data/f")"#, "my data/f"),
            ("crates/a/src/lib.rs", r#""../../../web/x""#, "web/x"),
            ("run.sh", "cp out ../web/api.ts\n", "web/api.ts"),
            ("src/lib.rs", r#"root.parent()?.join("web/x")"#, "web"),
        ] {
            let named = Path::new("/home/me/src").join(named);
            assert!(named_in(file, text).contains(&named), "{text}");
        }
    }

    #[test]
    fn the_repositorys_own_files_and_the_systems_are_no_neighbours() {
        for text in [
            r#"include_str!("../../docs/a.md")"#,
            r#"root.parent()?.join("docs")"#,
            r#"root.join("web")"#,
            r#"get("../../../../../../etc/passwd")"#,
        ] {
            assert_eq!(named_in("src/a/b.rs", text), [] as [PathBuf; 0], "{text}");
        }
    }
}
