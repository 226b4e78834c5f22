//! A place in a source file, and whether it is in the project's own code.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::{pattern, with_slashes};

/// Paths that lead to a standard library, a dependency or a doctest's temporary file. Each is the
/// layout that a tool gives its folder, since a project may have a `vendor` or a `registry` too.
static FOREIGN_PATHS: LazyLock<Regex> = LazyLock::new(|| {
    let layouts = [
        r"^/?rustc/[0-9a-f]+/",
        r"(^|/)lib/rustlib/",
        r"^((.:)?/.*/)?library/(core|std|alloc|test)/src/",
        r"(^|/)\.cargo/(registry|git)/",
        // The same two, where `CARGO_HOME` is another folder.
        r"(^|/)registry/src/[^/]+/[^/]+-[0-9][^/]*/",
        r"(^|/)git/checkouts/[^/]+-[0-9a-f]+/",
        // As `cargo vendor` and `go mod vendor` write it.
        r"(^|/)vendor/[^/]+/src/",
        r"(^|/)vendor/[^/]+\.[a-z]+/",
        r"(^|/)rustdoctest[0-9A-Za-z]{6}/",
        r"(^|/)doctest_bundle_[0-9]+\.rs$",
        r"(^|/)site-packages/",
        r"(^|/)lib/python[0-9][0-9.]*t?/",
        r"(^|/)pkg/mod/[^@]+@",
    ];
    pattern(&layouts.join("|"))
});

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Location {
    /// The path as the runner printed it. Cargo's are relative to the workspace root.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1, where the runner gives it.
    pub column: Option<u32>,
}

impl Location {
    /// Whether it is in code that the project's authors did not write.
    pub fn is_foreign(&self) -> bool {
        FOREIGN_PATHS.is_match(&with_slashes(&self.file))
    }

    /// `FILE:LINE:COLUMN`, as far as it is known.
    pub fn with_column(&self) -> String {
        (self.column).map_or_else(|| self.to_string(), |column| format!("{self}:{column}"))
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_foreign(file: &str) -> bool {
        let (file, line, column) = (file.to_owned(), 1, None);
        Location { file, line, column }.is_foreign()
    }

    #[test]
    fn a_tools_folder_is_known_by_its_layout() {
        for file in [
            "/rustc/59807616e1fa/library/core/src/option.rs",
            r"/rustc/59807616e1fa\library\core\src\option.rs",
            "library/std/src/panicking.rs",
            "/opt/rust/lib/rustlib/src/rust/library/alloc/src/vec/mod.rs",
            "/cargo/registry/src/index.crates.io-1949cf8c6b5b557f/fnv-1.0.7/lib.rs",
            "/cargo/git/checkouts/kiln-0123456789abcdef/1a2b3c4/src/lib.rs",
            "vendor/serde/src/de/mod.rs",
            "/usr/src/app/vendor/log/src/lib.rs",
            "vendor/github.com/kiln/oven/heat.go",
            "/tmp/rustdoctestAb12Cd/doctest_bundle_2024.rs",
            ".venv/lib/python3.12/site-packages/requests/api.py",
            "/usr/lib/python3.12/json/decoder.py",
            "/go/pkg/mod/github.com/kiln/oven@v1.2.0/heat.go",
        ] {
            assert!(is_foreign(file), "{file}");
        }
    }

    #[test]
    fn a_project_may_use_the_same_names() {
        for file in [
            "src/vendor/mod.rs",
            "/app/src/vendor/acme/orders.rs",
            "crates/vendor/src/lib.rs",
            "shop/vendor/test_orders.py",
            "crates/registry/src/lib.rs",
            "/app/crates/registry/src/index/mod.rs",
            "src/git/checkouts/mod.rs",
            "src/rustc/add/mod.rs",
            "src/rustlib/mod.rs",
            "src/library/core/mod.rs",
            "crates/library/core/src/lib.rs",
            "src/rustdoctest.rs",
            "src/doctest_bundle.rs",
            "lib/python_names.py",
            "pkg/mod/parse.go",
        ] {
            assert!(!is_foreign(file), "{file}");
        }
    }
}
