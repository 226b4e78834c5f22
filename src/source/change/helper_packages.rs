//! Finds the packages that only serve tests.
//!
//! A library whose tests live in another package is also used only as a dev-dependency. So a helper
//! package must be unpublished (no `description`, or `publish = false`) and must not contain the
//! packages that use it. It must also have a word such as `test`, `mock`, `fixtures` or `helpers`
//! in its name, or else no binary and no tests of its own.

use std::collections::BTreeSet;
use std::path::PathBuf;

use toml::Value;

use crate::model::Files;
use crate::source::manifest::{Package, TEST_KINDS};
use crate::source::paths::{below, is_rust};

const HELPER_WORDS: [&str; 12] = [
    "test",
    "tests",
    "testing",
    "testkit",
    "testutil",
    "testutils",
    "mock",
    "mocks",
    "fixture",
    "fixtures",
    "helper",
    "helpers",
];

/// A library whose suite is another package is only a dev-dependency too, yet is the product.
fn could_be_helper(
    package: &Package,
    users: &[&Package],
    has_test_items: impl Fn() -> bool,
) -> bool {
    let is_private = package.field("publish") == Some(&Value::Boolean(false));
    let is_published = package.field("description").is_some() && !is_private;
    let has_program = package.manifest.contains_key("bin")
        || package
            .product_roots()
            .any(|root| root.ends_with("main.rs"));
    let is_named_so = |package: &Package| {
        let mut words = package.name.split(['-', '_']);
        words.any(|word| HELPER_WORDS.contains(&word))
    };
    let has_tests = || package.roots(&TEST_KINDS).next().is_some() || has_test_items();
    let is_product = |user: &&Package| user.product_roots().next().is_some() && !is_named_so(user);
    !is_published
        && !(users.iter()).any(|user| user.folder.starts_with(&package.folder))
        && (is_named_so(package) || (!has_program && users.iter().any(is_product) && !has_tests()))
}

/// The folders of the packages that only tests use, directly or through one another.
pub fn find(
    files: &dyn Files,
    paths: &BTreeSet<PathBuf>,
    packages: &[Package],
) -> BTreeSet<PathBuf> {
    let mut helpers = BTreeSet::new();
    loop {
        let is_helper = |package: &&Package| {
            let others = packages.iter().filter(|user| user.folder != package.folder);
            let users: Vec<&Package> = others
                .filter(|user| user.needs(package) || user.tests_with(package))
                .collect();
            let is_for_tests =
                |user: &&Package| !user.needs(package) || helpers.contains(&user.folder);
            let has_test_items = || {
                let sources = below(&package.folder, paths).filter(|path| is_rust(path));
                (sources.filter_map(|path| files.text(path))).any(|text| text.contains("test]"))
            };
            !users.is_empty()
                && users.iter().all(is_for_tests)
                && could_be_helper(package, &users, has_test_items)
        };
        let unknown = (packages.iter()).filter(|package| !helpers.contains(&package.folder));
        let found: Vec<&Package> = unknown.filter(is_helper).collect();
        if found.is_empty() {
            return helpers;
        }
        helpers.extend(found.iter().map(|package| package.folder.clone()));
    }
}
