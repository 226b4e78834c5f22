//! Which of a workspace's packages an experiment can do without.

use std::collections::BTreeSet;

use super::options::PACKAGE_SELECTION;
use super::{Project, Workspace};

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

    /// This package, and those of the workspace whose tests use it or another member that it uses.
    pub fn packages_sharing_code_with(&self, package: &str) -> BTreeSet<String> {
        let metadata = Workspace::ask(self.cargo(), &self.args.for_cargo());
        let members = metadata.map(|all| all.packages).unwrap_or_default();
        let used_by = |user: &str| {
            let (mut used, mut pending) = (BTreeSet::new(), vec![user.to_owned()]);
            while let Some(name) = pending.pop() {
                let member = members.iter().find(|member| *member.name == name);
                if let Some(member) = member
                    && used.insert(name)
                {
                    let local = member
                        .dependencies
                        .iter()
                        .filter(|used| used.path.is_some());
                    pending.extend(local.map(|used| used.name.clone()));
                }
            }
            used
        };
        let own = used_by(package);
        let mut sharing = BTreeSet::from([package.to_owned()]);
        for member in &members {
            if !used_by(&member.name).is_disjoint(&own) {
                sharing.insert(member.name.to_string());
            }
        }
        sharing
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
