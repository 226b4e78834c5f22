//! Works out the edits that revert a change to the tests alone, or to the product alone.

use std::path::Path;

use super::split::Split;
use super::{Change, graft, manifest_split};
use crate::model::Edits;
use crate::source::paths::is_manifest;

#[derive(Default)]
pub struct Reverts {
    pub revert_tests: Edits,
    pub revert_source: Edits,
}

impl Reverts {
    pub fn new(change: &Change) -> Self {
        let at_base = |path: &Path| (path.to_owned(), change.base.files.read(path));
        let mut edits = Self::default();
        let mut locks = Vec::new();
        for path in &change.changed {
            if path.ends_with("Cargo.lock") && !change.is_test_file(path) {
                locks.push(at_base(path));
                continue;
            }
            match split(change, path).unwrap_or(Split::Product) {
                Split::Test => edits.revert_tests.extend([at_base(path)]),
                Split::Product => edits.revert_source.extend([at_base(path)]),
                Split::ProductInPart(text) => {
                    edits.revert_source.insert(path.clone(), Some(text.into()));
                }
                Split::Neutral => {}
                Split::Both {
                    old_tests_on_new_code: tests,
                    new_tests_on_old_code: product,
                } => {
                    edits.revert_tests.insert(path.clone(), Some(tests.into()));
                    edits
                        .revert_source
                        .insert(path.clone(), product.map(Vec::from));
                }
            }
        }
        // A lock file that no test dependency explains is an upgrade of the product's.
        if edits.revert_source.is_empty()
            && !edits.revert_tests.keys().any(|path| is_manifest(path))
        {
            edits.revert_source.extend(locks);
        }
        let everything = || change.changed.iter().map(|path| at_base(path)).collect();
        if edits.revert_tests.is_empty() {
            edits.revert_source = everything();
        } else if edits.revert_source.is_empty() {
            edits.revert_tests = everything();
        }
        edits
    }
}

/// `None` if the file cannot be taken apart.
fn split(change: &Change, path: &Path) -> Option<Split> {
    let (base, new) = (&change.base, &change.new);
    if change.is_test_file(path) {
        return Some(split_test_file(change, path));
    }
    if is_manifest(path) {
        return manifest_split::split(&base.files.text(path)?, &new.files.text(path)?);
    }
    let tree = new.tree(path)?;
    if base.has(path) {
        return graft::split(&*base.tree(path)?, &tree);
    }
    let former = change.former_tree(path)?;
    let old_tests_on_new_code = match graft::split(&former, &tree)? {
        Split::Test | Split::Both { .. } => graft::graft(&tree, &former)?,
        _ => return Some(Split::Product),
    };
    Some(Split::Both {
        old_tests_on_new_code,
        new_tests_on_old_code: None,
    })
}

/// A test file that product text names must not vanish while that text stays.
fn split_test_file(change: &Change, path: &Path) -> Split {
    let (base, new) = (&change.base, &change.new);
    let (holder, other) = match (base.has(path), new.has(path)) {
        (true, false) => (base, new),
        (false, true) => (new, base),
        _ => return Split::Test,
    };
    if holder.layout().is_named_by_product(holder, path) {
        return Split::Product;
    }
    // The workspace may list a new helper as a member, and it is harmless where nothing uses it.
    let helper = holder.layout().helper_manifest(path);
    if new.has(path) && helper.is_some_and(|manifest| !other.has(&manifest)) {
        return Split::Neutral;
    }
    Split::Test
}
