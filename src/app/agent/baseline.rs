//! The version that an agent's turn is compared with: the last one that the hook accepted.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};

use crate::git::{Baseline, Repo, Tree};
use crate::model::{Base, Edits};
use crate::process::Stamp;
use crate::store::{AcceptedTree, AgentMemory, AgentStore};

/// A larger file that is not committed is not kept, nor is a `.env`. It counts as having always been as it is now.
const LARGEST_KEPT: u64 = 4 << 20;

/// The accepted version that applies to what is checked out. `began` is when the agent's session did,
/// if it says so. `None` before the first commit.
pub fn current(
    repo: &Repo,
    store: &AgentStore,
    memory: &AgentMemory,
    began: Option<SystemTime>,
) -> Result<Option<AcceptedTree>> {
    let Some(head) = repo.head()? else {
        return Ok(None);
    };
    let Some(mut known) = nearest(repo, &memory.accepted, &head)? else {
        // What a branch had before the hook first looked is not the agent's work.
        let first_seen = memory.accepted.iter().map(|known| known.time).min();
        let first_seen = first_seen.map(|time| SystemTime::UNIX_EPOCH + Duration::from_secs(time));
        return first_look(repo, store, &head, began.or(first_seen)).map(Some);
    };
    known.branch = repo.branch()?;
    match repo.latest_upstream()? {
        Some(upstream) if !repo.is_ancestor(&upstream, &known.commit)? => {
            with_what_was_pulled(repo, store, known, &upstream).map(Some)
        }
        _ => Ok(Some(known)),
    }
}

/// That of this branch, or else the latest of one that it has grown from.
fn nearest(repo: &Repo, accepted: &[AcceptedTree], head: &str) -> Result<Option<AcceptedTree>> {
    let branch = repo.branch()?;
    for known in accepted {
        if branch.is_some() && known.branch == branch && repo.commit_of(&known.commit)?.is_some() {
            return Ok(Some(known.clone()));
        }
    }
    for known in accepted {
        if repo.is_ancestor(&known.commit, head)? {
            return Ok(Some(known.clone()));
        }
    }
    Ok(None)
}

/// Other people's commits are not the agent's work. Its own are, also when they come back from the
/// server, merged or squashed.
fn with_what_was_pulled(
    repo: &Repo,
    store: &AgentStore,
    known: AcceptedTree,
    upstream: &str,
) -> Result<AcceptedTree> {
    let accepted = restore(repo, store, &known)?.tree(repo)?;
    let fork = repo.fork_of(&known.commit, upstream)?;
    let base = repo.tree_at(fork.as_deref().unwrap_or(&known.commit))?;
    let pulled = repo.tree_at(upstream)?;
    let mut own_files = Vec::new();
    for commit in repo.commits_made_since(known.time)? {
        let Some(parent) = repo.commit_of(&format!("{commit}^"))? else {
            continue;
        };
        let (made, is_merged) = (repo.tree_at(&commit)?, repo.is_ancestor(&commit, upstream)?);
        for file in repo.tree_at(&parent)?.changed_paths(&made) {
            if is_merged || made.entries().get(&file) == pulled.entries().get(&file) {
                own_files.push(file);
            }
        }
    }
    let merged = repo.merged(&base, &accepted, &pulled.with_files_of(&base, &own_files))?;
    Ok(AcceptedTree {
        time: known.time,
        waived: known.waived,
        ..keep(repo, store, upstream, &merged)?
    })
}

/// What was there before the agent began. Without a time, that is taken to be all that is committed.
fn first_look(
    repo: &Repo,
    store: &AgentStore,
    head: &str,
    began: Option<SystemTime>,
) -> Result<AcceptedTree> {
    let Some(began) = began else {
        return keep(repo, store, head, &repo.tree_at(head)?);
    };
    let commit = repo.last_commit_before(seconds(began))?;
    let commit = commit.as_deref().unwrap_or(head);
    let (committed, working) = (repo.tree_at(commit)?, repo.working_tree()?);
    let mut older = committed.changed_paths(&working);
    older.retain(|file| {
        // A removal changes the folder that held the file.
        let path = repo.root().join(file);
        let nearest = path.ancestors().find_map(Stamp::at);
        nearest.is_some_and(|stamp| stamp.changed() < began)
    });
    keep(
        repo,
        store,
        commit,
        &committed.with_files_of(&working, &older),
    )
}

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
        time: seconds(SystemTime::now()),
        edits,
        failing: BTreeMap::new(),
        waived: Default::default(),
    })
}

/// Its files, as this run's trees have them.
pub fn restore(repo: &Repo, store: &AgentStore, accepted: &AcceptedTree) -> Result<Baseline> {
    let mut base = Base {
        commit: accepted.commit.clone(),
        name: String::new(),
        reason: "it was there before the agent's turn".to_owned(),
    };
    if accepted.edits.is_empty() {
        base.name = base.short_commit().to_owned();
        return Ok(base.into());
    }
    base.name = "the last accepted turn".to_owned();
    let working = repo.working_tree()?;
    let (mut edits, mut as_today): (Edits, Vec<PathBuf>) = Default::default();
    for (file, id) in &accepted.edits {
        let file: &Path = file;
        let todays = working.entries().get(file).map(|entry| entry.content.id());
        match id {
            None => drop(edits.insert(file.to_owned(), None)),
            Some(id) if Some(id.as_str()) == todays => as_today.push(file.to_owned()),
            Some(id) => match store.content(id) {
                Some(bytes) => drop(edits.insert(file.to_owned(), Some(bytes))),
                None => as_today.push(file.to_owned()),
            },
        }
    }
    let committed = repo
        .tree_at(&accepted.commit)
        .context("cannot read the accepted version")?;
    let edited = Some(committed.edited(&edits).with_files_of(&working, &as_today));
    Ok(Baseline { base, edited })
}

fn seconds(time: SystemTime) -> u64 {
    let since_1970 = time.duration_since(SystemTime::UNIX_EPOCH);
    since_1970.unwrap_or_default().as_secs()
}
