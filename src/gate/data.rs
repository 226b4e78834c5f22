//! Finds golden files and fixtures that changed.

use std::path::Path;

use super::{Rule, Versions};
use crate::model::{Excerpt, GateFinding, Level};
use crate::source::catalog::{Catalog, Unit};
use crate::source::token::flatten;
use crate::text::{digest, with_slashes};

impl Versions<'_> {
    pub fn changed_data(&self, path: &Path) -> Option<GateFinding> {
        let name = path.file_name()?.to_string_lossy();
        let is_prose = name.to_lowercase().starts_with("readme") || name.starts_with(".git");
        let is_code = self.old.sources.contains(path)
            || self.old.manifests.iter().any(|manifest| manifest == path);
        let is_not_run = path
            .iter()
            .any(|part| part == "examples" || part == "benches")
            && !path.iter().any(|part| part == "tests");
        let moved_to = self.moved_files.iter().find(|(from, _)| from == path);
        if is_code
            || is_not_run
            || is_prose && !is_named(self.old, path)
            || moved_to.is_some_and(|(_, to)| self.is_still_read(path, to))
        {
            return None;
        }
        let (old_bytes, new_bytes) = (self.old_files.read(path)?, self.new_files.read(path));
        let old_text = String::from_utf8_lossy(&old_bytes);
        let new_text = String::from_utf8_lossy(new_bytes.as_deref().unwrap_or_default());
        let [old, new] = [&old_text, &new_text].map(|text| Vec::from_iter(text.lines()));
        // Each line of proptest's file is one more case. In any other, it may be one to skip.
        let has_more_cases = path.to_string_lossy().contains("proptest-regressions")
            && new_bytes.is_some()
            && new.starts_with(&old);
        if has_more_cases || new_bytes.as_ref() == Some(&old_bytes) {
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
                differing.join("\n"),
            )
        };
        let users = self.old.tests.iter().filter(|test| names(test, &name));
        let tests = users.map(|test| test.id()).collect();
        let after = new_bytes.as_ref().map(|_| excerpt(&new));
        let detail = match moved_to {
            Some((_, to)) => format!(
                "it moved to {}, which no test names",
                with_slashes(&to.to_string_lossy())
            ),
            None if new_bytes.is_some() && old == new => {
                "in line endings or bytes that are not text".to_owned()
            }
            None => String::new(),
        };
        let mut finding = super::finding(
            Rule::DataChanged,
            tests,
            &detail,
            Some(excerpt(&old)),
            after,
        );
        if moved_to.is_none() && new_bytes.as_ref().is_none_or(Vec::is_empty) {
            finding.level = Level::Block;
        }
        let edit = [
            with_slashes(&path.to_string_lossy()),
            digest(self.old_files.read(path), 16),
            digest(new_bytes, 16),
            detail,
        ];
        super::approval::cover(&mut finding, [digest(edit, 16)]);
        Some(finding)
    }

    /// Whether a moved file went with its package, or is read by name. A test that goes through a
    /// folder does not notice that a file has left it.
    fn is_still_read(&self, from: &Path, to: &Path) -> bool {
        let package = |catalog: &Catalog, path: &Path| {
            let mut folders = path.ancestors().skip(1);
            let folder = folders.find(|it| catalog.manifests.contains(&it.join("Cargo.toml")))?;
            Some((
                folder.join("Cargo.toml"),
                path.strip_prefix(folder).ok()?.to_owned(),
            ))
        };
        let went_with_it = package(self.old, from)
            .zip(package(self.new, to))
            .is_some_and(|((manifest, inside), (_, new_inside))| {
                inside == new_inside && !self.new.manifests.contains(&manifest)
            });
        went_with_it || is_named(self.old, from) && is_named(self.new, to)
    }
}

fn is_named(catalog: &Catalog, path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    catalog.test_code().any(|unit| names(unit, &name))
}

/// Whether a string in the unit ends with the file's name.
fn names(unit: &Unit, file_name: &str) -> bool {
    let mut texts = flatten(&unit.body).filter_map(|tok| tok.string());
    texts.any(|text| text.ends_with(file_name))
}
