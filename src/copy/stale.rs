//! Decides what must be built again when a copy is given another version.
//!
//! Cargo watches the files that the compiler lists. But a macro or a build script may read any
//! file, or list a folder, and not say so. A user then touches a source file. Nobody touches a
//! copy, so we do it, unless the change is known to be harmless.
//!
//! What is built again, by what has happened since the copy's last build:
//!
//! - A Rust source file was edited: what cargo decides; and its package's build script runs again,
//!   unless it links a static library. So does any that uses cbindgen or names a path with `../`.
//! - Any other file was edited, or a file was added or removed: its package.
//! - Such a file had been opened by a build, or its folder listed: all packages that are given by a
//!   path, and dependencies that look for the project.
//! - A build script wrote outside `OUT_DIR`: the same.
//! - A build script ran again, and left an older file in `OUT_DIR`: that script, in an empty
//!   `OUT_DIR`.
//! - A vendored package changed: everything.
//!
//! Only Linux tells which files a build opened. On other systems it is taken to have opened them
//! all.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::ignored::MANIFEST;
use super::record::BuildInputs;
use crate::git::LOCK_FILE;

/// How a path differs between the two versions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Difference {
    Edited,
    /// A file or a folder that only one of them has.
    AddedOrRemoved,
    /// A link is new, gone or changed. Cargo goes by the time of the file behind it, which is old.
    Relinked,
}

/// The local packages that must be built again.
#[derive(Debug, PartialEq, Eq)]
pub enum Stale {
    /// By their folders.
    Packages(BTreeSet<PathBuf>),
    All,
}

/// Who may have been built from a file.
enum Readers {
    /// Nobody, or only those that cargo knows of.
    Watched,
    ItsPackage,
    Anybody,
}

/// `packages` are the folders that have a manifest.
pub fn stale(
    differences: &[(PathBuf, Difference)],
    inputs: &BuildInputs,
    packages: &BTreeSet<&Path>,
) -> Stale {
    let with_sources: BTreeSet<&Path> = (inputs.compiled.iter())
        .filter_map(|source| source.parent())
        .collect();
    let mut stale = BTreeSet::new();
    for (path, difference) in differences {
        match readers(path, *difference, inputs, &with_sources) {
            Readers::Watched => {}
            Readers::ItsPackage => stale.extend(package_of(path, packages).map(Path::to_owned)),
            Readers::Anybody => return Stale::All,
        }
    }
    Stale::Packages(stale)
}

fn readers(
    path: &Path,
    difference: Difference,
    inputs: &BuildInputs,
    with_sources: &BTreeSet<&Path>,
) -> Readers {
    let is_edited = match difference {
        Difference::Relinked => return Readers::Anybody,
        Difference::Edited => true,
        Difference::AddedOrRemoved => false,
    };
    let folder = path.parent().unwrap_or(path);
    let may_be_opened = |path: &Path| (inputs.opened.as_ref()).is_none_or(|all| all.contains(path));
    if path.ends_with(LOCK_FILE) {
        return Readers::Watched;
    }
    if is_rust(path) && is_edited && (inputs.compiled.contains(path) || !may_be_opened(path)) {
        return Readers::Watched;
    }
    // Cargo itself opens each manifest, and lists the folders of tests and programs.
    if path.ends_with(MANIFEST) || is_rust(path) && with_sources.contains(folder) {
        return Readers::ItsPackage;
    }
    if may_be_opened(path) || !is_edited && may_be_opened(folder) {
        return Readers::Anybody;
    }
    // To ask whether a file exists opens nothing, and the builds that tests start are not observed.
    Readers::ItsPackage
}

impl Stale {
    /// Whether this file is to be written again, which has cargo build what is made from it.
    pub fn touches(&self, file: &Path, packages: &BTreeSet<&Path>) -> bool {
        is_rust(file)
            && match self {
                Self::All => true,
                Self::Packages(stale) if stale.is_empty() => false,
                Self::Packages(stale) => {
                    package_of(file, packages).is_some_and(|package| stale.contains(package))
                }
            }
    }
}

pub fn is_rust(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "rs")
}

/// The folder of the nearest package around the path.
pub fn package_of<'p>(path: &'p Path, packages: &BTreeSet<&Path>) -> Option<&'p Path> {
    path.ancestors().find(|above| packages.contains(above))
}

#[cfg(test)]
mod tests {
    use super::Difference::*;
    use super::*;
    use crate::process::StoredPath;

    fn paths(names: &[&str]) -> BTreeSet<StoredPath> {
        names.iter().map(|name| Path::new(name).into()).collect()
    }

    /// The stale package, `all`, or nothing.
    fn after(path: &str, difference: Difference, is_observed: bool) -> String {
        let opened = [
            "a/src/lib.rs",
            "a/tests",
            "a/table.rs",
            "cases",
            "cases/one",
        ];
        let inputs = BuildInputs {
            compiled: paths(&["a/src/lib.rs", "a/tests/api.rs"]),
            opened: is_observed.then(|| paths(&opened)),
        };
        let packages = BTreeSet::from(["a", "b"].map(Path::new));
        match stale(&[(path.into(), difference)], &inputs, &packages) {
            Stale::All => "all".to_owned(),
            Stale::Packages(stale) => stale.iter().map(|it| it.to_str().unwrap()).collect(),
        }
    }

    #[test]
    fn only_what_is_known_to_be_harmless_is_left_to_cargo() {
        for (path, difference, observed, unobserved) in [
            ("a/src/lib.rs", Edited, "", ""),
            ("Cargo.lock", Edited, "", ""),
            ("b/src/lib.rs", Edited, "", "all"),
            ("README.md", Edited, "", "all"),
            ("a/Cargo.toml", Edited, "a", "a"),
            ("a/tests/new.rs", AddedOrRemoved, "a", "a"),
            ("b/data/new", AddedOrRemoved, "b", "all"),
            ("a/table.rs", Edited, "all", "all"),
            ("cases/one", Edited, "all", "all"),
            ("cases/two", AddedOrRemoved, "all", "all"),
            ("b/link", Relinked, "all", "all"),
        ] {
            assert_eq!(after(path, difference, true), observed, "{path}");
            assert_eq!(after(path, difference, false), unobserved, "{path}");
        }
    }
}
