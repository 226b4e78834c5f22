//! Whether a change to a manifest's features leaves the tests as `cargo test` built them.

use std::collections::BTreeSet;

use toml::Value;

use super::Entries;
use crate::gate::Versions;
use crate::source::token::render;

impl Versions<'_> {
    /// Whether the edit of this feature's list turns no feature on or off that test code asks about.
    pub(super) fn keeps_features(&self, name: &str, old: &Entries, new: &Entries) -> bool {
        let (was_on, is_on) = (enabled_by("default", old), enabled_by("default", new));
        if !was_on.contains(name) || !is_on.contains(name) {
            return true;
        }
        let lost = &enabled_by(name, old) - &is_on;
        let gained = &enabled_by(name, new) - &was_on;
        for unit in self.old.test_code() {
            // A test that needs a feature can only gain by it.
            let is_needed = |condition: &String, feature: &str| {
                condition.contains(&format!("\"{feature}\""))
                    && (lost.contains(feature)
                        || condition.contains("not(")
                        || condition.contains("ignore"))
            };
            let code = render(&unit.body);
            for feature in lost.union(&gained) {
                if unit.conditions.iter().any(|it| is_needed(it, feature))
                    || code.contains(&format!("feature = \"{feature}\""))
                {
                    return false;
                }
            }
        }
        true
    }
}

/// The feature and all that it turns on. Another package's is known by its own name.
fn enabled_by<'a>(feature: &'a str, manifest: &'a Entries) -> BTreeSet<&'a str> {
    let mut enabled = BTreeSet::new();
    let mut pending = vec![feature];
    while let Some(name) = pending.pop() {
        if !enabled.insert(name) {
            continue;
        }
        let list = manifest.get(&["features".to_owned(), name.to_owned()][..]);
        let listed = list.and_then(Value::as_array).into_iter().flatten();
        pending.extend(listed.filter_map(Value::as_str));
        enabled.extend(name.split('/'));
    }
    enabled
}
