//! Splits the change between two versions of a repository into what it does to the tests and to the product.
//!
//! The base with one half applied is a *graft*. Both grafts use the current `Cargo.lock`, unless
//! the product has no other change. In that case the lock file goes with the tests if a manifest's
//! test tables changed (even if it also upgrades a dependency), and otherwise with the product. The
//! docs of an added, removed or renamed item go with that item.
//!
//! Test code is:
//!
//! - Targets: a package's `tests/`, `benches/` and `examples/`; targets named by `[[test]]`,
//!   `[[bench]]` and `[[example]]`, with their modules.
//! - Modules: files whose `mod` line is only under `#[cfg(test)]`, or a condition that requires it,
//!   such as `all(test, unix)`.
//! - Fixtures: folders named `tests`, `testdata`, `test-data`, `fixtures`, `test-fixtures` (or with
//!   `_`), `snapshots`, `__snapshots__`, `golden`, `goldens` or `proptest-regressions`, and
//!   packages inside them; `*.snap`, `*.snap.new`, `*.golden`, `*.proptest-regressions`; files that
//!   only test code includes.
//! - Helper packages: unpublished helpers that are used only as dev-dependencies.
//! - Manifests: `[dev-dependencies]`, for any platform; test targets; `autotests`, `autobenches`,
//!   `autoexamples`.
//! - Among product code: items whose `cfg` requires `test` or `doctest`; functions with `#[test]`,
//!   `#[tokio::test]`, `#[rstest]`, `#[bench]` and similar, also in a `cfg_attr`; macros that
//!   expand only to tests; plain comments next to such an item.
//! - Docs: a doc comment that contains a doctest; a file included with `#[doc = include_str!(…)]`.
//!
//! Everything else is product, as is anything in doubt. A file that product code declares as a
//! module or includes is product, whatever its folder is called.
//!
//! The division has these limits:
//!
//! - Macros are not expanded. One that generates both code and tests is product. So is a call to a
//!   test-generating macro from another file, unless the call contains `#[test]` or is `proptest!`,
//!   `quickcheck!`, `rusty_fork_test!` or `doctest!`.
//! - `#[cfg(test)]` on a field, variant or statement is product, and so is
//!   `#[cfg(any(test, feature = "…"))]`.
//! - A file that does not parse is product. So is a deleted source file, with the tests in it.
//! - Renames are not followed, except between `x.rs` and `x/mod.rs`. A renamed test is a new test.
//! - A file that is only opened at run time is recognised as a fixture only by its name or folder.
//! - One half alone may not compile, for example when the new tests call a new function. A change
//!   to only a file's mode cannot be undone.

mod carry;
mod checks;
mod graft;
mod helper_packages;
pub mod hunks;
mod layout;
mod lines;
mod manifest_split;
mod nodes;
mod revert;
mod split;
#[cfg(test)]
mod tests;
mod version;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub use carry::{Carried, Helpers};
pub use checks::TestEdit;
pub(super) use layout::Sources;
use nodes::NodeTree;
use revert::Reverts;
pub(super) use version::Version;

use super::paths::is_rust;
use crate::model::{Edits, Files};
use crate::text::normalize;

/// What differs between two versions. Files are read and parsed when a question needs them.
pub struct Change<'a> {
    pub(super) base: Version<'a>,
    pub(super) new: Version<'a>,
    changed: BTreeSet<PathBuf>,
    reverts: OnceLock<Reverts>,
}

impl<'a> Change<'a> {
    /// `changed` lists the files that may differ, from the repository's root.
    pub fn between(base: &'a dyn Files, new: &'a dyn Files, changed: &[PathBuf]) -> Self {
        let changed = changed.iter().map(|path| normalize(path));
        let differs = |path: &PathBuf| base.read(path) != new.read(path);
        let changed = changed.filter(differs).collect();
        let base = Version::new(base);
        Self {
            changed,
            new: base.beside(new),
            base,
            reverts: OnceLock::new(),
        }
    }

    /// The files of the base and of the new version.
    pub fn files(&self) -> (&'a dyn Files, &'a dyn Files) {
        (self.base.files, self.new.files)
    }

    /// The files whose contents differ.
    pub fn changed_paths(&self) -> &BTreeSet<PathBuf> {
        &self.changed
    }

    /// Whether the whole file belonged to the tests at the base.
    pub fn was_test_file(&self, path: &Path) -> bool {
        self.base.has(path) && self.base.is_test_file(path)
    }

    /// The edits to the new version that revert the changes to tests.
    pub fn old_tests_on_new_code(&self) -> Edits {
        self.reverts().revert_tests.clone()
    }

    /// The edits to the new version that revert the changes to the product.
    pub fn new_tests_on_old_code(&self) -> Edits {
        self.reverts().revert_source.clone()
    }

    /// Whether a line of the new version is test code, or `None` if there is no such file.
    pub fn is_test_code(&self, file: &Path, line: u32) -> Option<bool> {
        let file = normalize(file);
        (self.new.has(&file)).then(|| self.new.is_test_line(&file, line))
    }

    /// What the change did to the test function or doctest that covers a line of the new version.
    pub fn test_edit(&self, file: &Path, line: u32) -> TestEdit {
        self.history_of(file, line)
            .map_or(TestEdit::Untouched, |history| history.edit())
    }

    /// Whether a failure comes from an assertion that the change added, rather than altered.
    pub fn is_new_check(
        &self,
        definition: Option<(&Path, u32)>,
        failed_at: Option<(&Path, u32)>,
    ) -> bool {
        let test = definition.and_then(|(file, line)| self.history_of(file, line));
        if let Some(test) = &test {
            // A doctest's panic is placed in the program that rustdoc wrote, not in the comment.
            if test.is_doctest || test.edit() == TestEdit::New {
                return test.only_gained();
            }
        }
        let site = failed_at
            .filter(|&(file, line)| self.is_test_code(file, line) == Some(true))
            .and_then(|(file, line)| Some((self.history_of(file, line)?, line)));
        if let Some((site, line)) = site {
            // A new helper may hold an old assertion, so there the test itself must tell.
            let is_new_helper = site.edit() == TestEdit::New && test.is_some();
            if site.edit() != TestEdit::Untouched && !is_new_helper {
                return site.added_statement_at(line);
            }
        }
        test.is_some_and(|test| test.only_gained())
    }

    fn reverts(&self) -> &Reverts {
        self.reverts.get_or_init(|| Reverts::new(self))
    }

    fn history_of(&self, file: &Path, line: u32) -> Option<checks::History> {
        let file = normalize(file);
        (self.changed.contains(&file)).then(|| checks::History::new(self, &file, line))?
    }

    /// Whether the whole file is test, in each version that has it.
    fn is_test_file(&self, path: &Path) -> bool {
        [&self.new, &self.base]
            .iter()
            .all(|version| !version.has(path) || version.is_test_file(path))
    }

    /// The file as it was at the base, or an empty one if it is new. `None` if it does not parse.
    fn former_tree(&self, path: &Path) -> Option<Arc<NodeTree>> {
        match self.former_path(path) {
            Some(former) => self.base.tree(&former),
            None => NodeTree::parse(String::new()).map(Arc::new),
        }
    }

    /// The file's name at the base: `x.rs` and `x/mod.rs` are one module.
    fn former_path(&self, path: &Path) -> Option<PathBuf> {
        if self.base.has(path) {
            return Some(path.to_owned());
        }
        let twin = if path.ends_with("mod.rs") {
            path.parent()?.with_extension("rs")
        } else {
            path.with_extension("").join("mod.rs")
        };
        (is_rust(path) && self.base.has(&twin) && !self.new.has(&twin)).then_some(twin)
    }
}
