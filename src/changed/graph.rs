//! Who depends on whom, from `Cargo.lock`. It knows of patches, and of packages in between.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::Package;

/// Versions of one package are not told apart, which only reaches more.
#[derive(Deserialize)]
pub struct Graph {
    package: Vec<Locked>,
}

#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Locked {
    name: String,
    version: String,
    source: Option<String>,
    checksum: Option<String>,
    /// Each is a name, with a version behind it if there are several.
    #[serde(default)]
    dependencies: Vec<String>,
}

impl Locked {
    fn uses(&self) -> impl Iterator<Item = &str> {
        self.dependencies
            .iter()
            .filter_map(|it| it.split(' ').next())
    }
}

impl Graph {
    pub fn read(lock: &str) -> Option<Self> {
        toml::from_str(lock).ok()
    }

    /// The packages that differ, with all that a new version uses: it may turn on their features.
    pub fn changed_since(&self, before: &Self) -> BTreeSet<String> {
        let [old, new] = [before, self].map(|it| BTreeSet::from_iter(&it.package));
        let mut pending = Vec::from_iter(old.symmetric_difference(&new).copied());
        let mut changed = BTreeSet::from_iter(pending.iter().map(|it| it.name.clone()));
        while let Some(package) = pending.pop() {
            for used in package.uses().filter(|_| package.source.is_some()) {
                if changed.insert(used.to_owned()) {
                    pending.extend(self.package.iter().filter(|it| it.name == used));
                }
            }
        }
        changed
    }

    /// These packages, and those whose code or tests use them. What only a package's tests use
    /// goes no further than that package.
    pub fn users_of(&self, packages: &BTreeSet<String>, members: &[Package]) -> BTreeSet<String> {
        let (mut by_code, mut by_tests) = (packages.clone(), BTreeSet::new());
        let mut pending = Vec::from_iter(packages.iter().map(String::as_str));
        while let Some(used) = pending.pop() {
            for user in self
                .package
                .iter()
                .filter(|it| it.uses().any(|it| it == used))
            {
                let member = members
                    .iter()
                    .find(|it| it.name == user.name && user.source.is_none());
                if member.is_some_and(|it| it.unused.contains(used)) {
                    continue;
                } else if member.is_some_and(|it| it.dev_only.contains(used)) {
                    by_tests.insert(user.name.clone());
                } else if by_code.insert(user.name.clone()) {
                    pending.push(&user.name);
                }
            }
        }
        &by_code | &by_tests
    }
}
