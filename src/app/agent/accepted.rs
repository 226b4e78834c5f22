//! Turns a version's files into what the hook remembers of it, and back.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result};

use crate::git::{Repo, Tree};
use crate::model::{Edits, Snapshot};
use crate::store::{AcceptedTree, AgentStore};

/// The size of the largest uncommitted file whose content is kept. A larger one, like a `.env`,
/// counts as having always been as it is now.
const LARGEST_KEPT: u64 = 4 << 20;

/// Describes `tree` by how it differs from the commit, and has the store keep those files.
pub fn keep(repo: &Repo, store: &AgentStore, commit: &str, tree: &Tree) -> Result<AcceptedTree> {
    let mut edits = BTreeMap::new();
    for file in repo.tree_at(commit)?.changed_paths(tree) {
        let content = tree.entries().get(&file).map(|entry| &entry.content);
        let name = file.file_name().unwrap_or_default();
        let holds_secrets = name.as_encoded_bytes().starts_with(b".env");
        if let Some(content) = content
            && content.len() <= LARGEST_KEPT
            && !holds_secrets
        {
            store.keep_content(content.id(), || content.bytes())?;
        }
        edits.insert(file.into(), content.map(|content| content.id().to_owned()));
    }
    Ok(AcceptedTree {
        commit: commit.to_owned(),
        branch: repo.branch()?,
        edits,
        ..AcceptedTree::default()
    })
}

/// Rebuilds an accepted version's files. A file whose content was not kept is taken as it is today.
pub fn restore(repo: &Repo, store: &AgentStore, accepted: &AcceptedTree) -> Result<Tree> {
    let working = repo.working_tree()?;
    let mut edits = Edits::new();
    let mut as_today = Vec::new();
    for (file, id) in &accepted.edits {
        let file: &Path = file;
        let Some(id) = id else {
            edits.insert(file.to_owned(), None);
            continue;
        };
        let todays = working.entries().get(file).map(|entry| entry.content.id());
        if todays != Some(id)
            && let Some(bytes) = store.content(id)
        {
            edits.insert(file.to_owned(), Some(bytes));
        } else {
            as_today.push(file.to_owned());
        }
    }
    let committed = repo.tree_at(&accepted.commit);
    let committed = committed.context("cannot read the accepted version")?;
    Ok(committed.edited(&edits).with_files_of(&working, &as_today))
}

pub fn seconds(time: SystemTime) -> u64 {
    let since_1970 = time.duration_since(SystemTime::UNIX_EPOCH);
    since_1970.unwrap_or_default().as_secs()
}
