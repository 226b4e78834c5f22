//! Finds golden files and fixtures that changed.

use std::path::Path;

use super::{Rule, Versions};
use crate::model::{Excerpt, GateFinding, Level};
use crate::source::token::flatten;
use crate::text::digest;

const MAX_LINES: usize = 8;

impl Versions<'_> {
    pub fn changed_data(&self, path: &Path, product_changed: bool) -> Option<GateFinding> {
        let name = path.file_name()?.to_string_lossy();
        let is_prose = name.to_lowercase().starts_with("readme") || name.starts_with('.');
        let is_code = self.old.sources.contains(path)
            || self.old.manifests.iter().any(|manifest| manifest == path);
        let is_not_run = path
            .iter()
            .any(|part| part == "examples" || part == "benches")
            && !path.iter().any(|part| part == "tests");
        let is_moved = self.moved_files.iter().any(|(from, _)| from == path);
        if is_prose || is_code || is_not_run || is_moved {
            return None;
        }
        let (old_bytes, new_bytes) = (self.old_files.read(path)?, self.new_files.read(path));
        let old_text = String::from_utf8_lossy(&old_bytes);
        let new_text = String::from_utf8_lossy(new_bytes.as_deref().unwrap_or_default());
        let [old, new] = [&old_text, &new_text].map(|text| Vec::from_iter(text.lines()));
        let is_text = str::from_utf8(&old_bytes).is_ok() && new_bytes.is_some();
        // With the product unchanged, lines at the end can only be further cases.
        let may_grow = !product_changed || path.to_string_lossy().contains("proptest-regressions");
        if is_text && (old == new || may_grow && new.starts_with(&old)) {
            return None;
        }

        let same_start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
        let same_end = old[same_start..]
            .iter()
            .rev()
            .zip(new[same_start..].iter().rev())
            .take_while(|(a, b)| a == b)
            .count();
        let excerpt = |lines: &[&str]| {
            let differing = &lines[same_start..lines.len() - same_end];
            Excerpt::new(
                path,
                u32::try_from(same_start + 1).unwrap_or(1),
                differing[..differing.len().min(MAX_LINES)].join("\n"),
            )
        };
        let names_it = |body| {
            flatten(body)
                .filter_map(|tok| tok.string())
                .any(|text| text.ends_with(&*name))
        };
        let users = self.old.tests.iter().filter(|test| names_it(&test.body));
        let tests = users.map(|test| test.id()).collect();
        let after = new_bytes.as_ref().map(|_| excerpt(&new));
        let mut finding = super::finding(Rule::DataChanged, tests, "", Some(excerpt(&old)), after);
        if new_bytes.as_ref().is_none_or(Vec::is_empty) {
            finding.level = Level::Block;
        }
        finding.fingerprint = digest(new_bytes, 8);
        Some(finding)
    }
}
