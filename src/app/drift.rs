//! `drift`: compares the specification's ids with the tests' links.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};

use super::locate;
use crate::model::{ClauseLink, Drift, DuplicateClause, Location, UntestedClause};
use crate::process::{Folder, files_below, masker};
use crate::report::Mask;
use crate::source::{Specification, TestIndex};
use crate::text::with_slashes;

pub fn run(manifest: Option<&Path>) -> Result<Drift> {
    let metadata = locate::metadata(manifest)?;
    let root = metadata.workspace_root.as_std_path();
    let files = locate::load_config(root)?.spec;
    ensure!(
        !files.is_empty(),
        "no specification is configured\n  fix: name its Markdown files in \
         .config/failure-classify.toml:\n    [spec]\n    files = [\"docs/spec/*.md\"]"
    );
    let mut drift = compare(
        &Specification::read(&Folder(root), root, &files, files_below)?,
        links(&metadata),
    );
    drift.mask(masker());
    Ok(drift)
}

/// Every link from a test to a clause, by file and line. A file that several targets share counts
/// once.
fn links(metadata: &cargo_metadata::Metadata) -> Vec<ClauseLink> {
    let mut links = Vec::new();
    let packages = metadata.workspace_packages();
    for target in packages.iter().flat_map(|package| &package.targets) {
        let index = TestIndex::read(&Folder("".as_ref()), target.src_path.as_std_path());
        for (test, source) in index.linked() {
            let file = source.file.strip_prefix(&metadata.workspace_root);
            let file = file.unwrap_or(&source.file).to_string_lossy();
            for id in &source.spec_ids {
                let location = Location {
                    file: with_slashes(&file),
                    line: source.line,
                    column: None,
                };
                links.push(ClauseLink {
                    id: id.clone(),
                    test: test.clone(),
                    location,
                });
            }
        }
    }
    let key = |link: &ClauseLink| {
        (
            link.location.file.clone(),
            link.location.line,
            link.id.clone(),
        )
    };
    links.sort_by_cached_key(key);
    links.dedup_by_key(|link| key(link));
    links
}

fn compare(specification: &Specification, mut links: Vec<ClauseLink>) -> Drift {
    let clauses = specification.clauses();
    let mut drift = Drift {
        clauses: clauses.len(),
        links: links.len(),
        ..Drift::default()
    };
    let linked: BTreeSet<&String> = links.iter().map(|link| &link.id).collect();
    for (id, definitions) in clauses {
        if let Some(first) = definitions.first()
            && !linked.contains(id)
        {
            drift.clauses_without_test.push(UntestedClause {
                id: id.clone(),
                clause: first.text.clone(),
                location: first.location.clone(),
            });
        }
        if definitions.len() > 1 {
            drift.defined_twice.push(DuplicateClause {
                id: id.clone(),
                locations: definitions
                    .iter()
                    .map(|definition| definition.location.clone())
                    .collect(),
            });
        }
    }
    links.retain(|link| !clauses.contains_key(&link.id));
    drift.links_without_clause = links;
    drift
}
