//! Tells the project's source code from files that only look like it, such as a test's fixtures.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Sources {
    /// What the builds so far have read, from the root that is watched.
    compiled: BTreeSet<PathBuf>,
}

impl Sources {
    pub fn add(&mut self, compiled: impl IntoIterator<Item = PathBuf>) {
        self.compiled.extend(compiled);
    }

    /// Whether it is Rust code or a manifest of the project. Until something is built, any may be.
    pub fn has(&self, path: &Path) -> bool {
        let is_unknown = self.compiled.is_empty();
        if path.ends_with("Cargo.toml") {
            let package = path.parent().unwrap_or(path);
            return is_unknown || self.compiled.iter().any(|it| it.starts_with(package));
        }
        let is_rust = path.extension().is_some_and(|ending| ending == "rs");
        is_rust && (is_unknown || self.compiled.contains(path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fixture_is_no_source_once_the_build_is_known() {
        let mut sources = Sources::default();
        let paths = [
            "Cargo.toml",
            "kiln/Cargo.toml",
            "kiln/src/lib.rs",
            "kiln/README.md",
            "kiln/tests/one/Cargo.toml",
            "kiln/tests/one/lib.rs",
        ];
        let has = |sources: &Sources| paths.map(|path| sources.has(path.as_ref()));
        assert_eq!(has(&sources), [true, true, true, false, true, true]);
        sources.add(["kiln/src/lib.rs".into(), "kiln/README.md".into()]);
        assert_eq!(has(&sources), [true, true, true, false, false, false]);
    }
}
