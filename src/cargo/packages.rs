//! Whether some of the chosen packages can be built without the others, and come out the same.

use std::collections::BTreeSet;

use super::Project;
use super::options::PACKAGE_SELECTION;

/// The options of `cargo test` that `cargo tree` needs in order to choose the same features.
const CHOOSING_FEATURES: [&str; 7] = [
    "--all-features",
    "--config",
    "--features",
    "--manifest-path",
    "--no-default-features",
    "--target",
    "-Z",
];

impl Project {
    /// The same project with only these packages chosen.
    pub fn with_packages(&self, packages: &BTreeSet<String>) -> Self {
        let mut project = self.clone();
        project.args = self.args.without_packages();
        for package in packages {
            project.args.push("--package", Some(package.into()));
        }
        project
    }

    /// Cargo joins the features that all chosen packages ask for. False if these alone would get fewer
    /// of any dependency, or if cargo cannot tell.
    pub fn builds_alike_with_only(&self, packages: &BTreeSet<String>) -> bool {
        match (self.with_packages(packages).features(), self.features()) {
            (Some(alone), Some(together)) => alone.is_subset(&together),
            _ => false,
        }
    }

    /// A line for each package that the tests are built from, with its features.
    fn features(&self) -> Option<BTreeSet<String>> {
        let is_needed = |option: &str| {
            CHOOSING_FEATURES.contains(&option) || PACKAGE_SELECTION.contains(&option)
        };
        let mut cargo = self.cargo();
        cargo.args([
            "tree",
            "--frozen",
            "--color=never",
            "--prefix=none",
            "--format={p} {f}",
        ]);
        let output = cargo
            .args(self.args.for_cargo().options(is_needed))
            .output()
            .ok()?;
        if !output.status.success() {
            return None;
        }
        let text = String::from_utf8_lossy(&output.stdout);
        let lines = text
            .lines()
            .map(|line| line.trim_end_matches("(*)").trim_end());
        Some(lines.map(str::to_owned).collect())
    }
}
