//! The version that an agent's turn is compared with: what is checked out, less the agent's work that
//! has not been accepted.
//!
//! It starts as the version that was last accepted on this line of work. The commits below `HEAD` that
//! are not the agent's, or were accepted elsewhere, are then merged into it.

use std::path::PathBuf;

use anyhow::Result;
use indexmap::IndexSet;

use super::accepted::restore;
use crate::git::{Baseline, Prefer, Repo, Tree};
use crate::model::{Base, Commit, Edits, Files, Snapshot};
use crate::store::{AcceptedTree, AgentMemory, AgentStore};

/// What a turn is compared with.
pub struct Reference {
    pub baseline: Baseline,
    /// The version that it was made from, with what is known of its tests. It is empty if there is none.
    pub accepted: AcceptedTree,
}

pub fn reference(
    repo: &Repo,
    store: &AgentStore,
    memory: &AgentMemory,
    head: &str,
) -> Result<Reference> {
    let own = repo.commits_outside(&memory.own_commits, &[])?;
    let others = others_commits(head, &own);
    let last_accepted = last_accepted(repo, memory, head)?;
    let mut accepted = last_accepted.cloned().unwrap_or_default();
    let is_on_own_commit = own.iter().any(|commit| commit.id == accepted.commit);
    let mut to_undo: Vec<&Commit> = own.iter().collect();
    if !to_undo.is_empty() {
        // The original of a cherry-pick is either somebody else's, or is undone by itself.
        let copies = repo.cherry_picks()?;
        to_undo.retain(|commit| !copies.contains(&commit.id));
    }

    let (mut commit, mut tree) = match (last_accepted, others.first()) {
        (Some(accepted), _) => (accepted.commit.as_str(), restore(repo, store, accepted)?),
        (None, Some(&other)) => (other, without(repo, other, &to_undo)?),
        (None, None) => (head, no_files(repo)?),
    };
    for &other in &others {
        if repo.is_ancestor(other, commit)? {
            continue;
        }
        let fork = repo.fork_of(commit, other)?;
        let before = without(repo, fork.as_deref().unwrap_or(commit), &to_undo)?;
        // An agent that settles a conflict by dropping the other side must not go unnoticed.
        tree = repo.merged(
            &before,
            &tree,
            &without(repo, other, &to_undo)?,
            Prefer::Theirs,
        )?;
        commit = other;
        // A test that fails on other people's work alone is theirs to mend. One that fails only
        // together with the agent's is not.
        if tree == repo.tree_at(other)? {
            accepted.failing.clear();
        }
    }

    // The search for a culprit begins after the base's commit, and must see all of the agent's.
    if is_on_own_commit && commit == accepted.commit {
        commit = others.first().copied().unwrap_or(commit);
    }
    let mut baseline = Baseline::from(Base {
        commit: commit.to_owned(),
        name: "the last accepted turn".to_owned(),
        reason: "it was there before the agent's turn".to_owned(),
    });
    if tree == repo.tree_at(commit)? {
        baseline.base.name = baseline.base.short_commit().to_owned();
    } else {
        baseline.edited = Some(tree);
    }
    Ok(Reference { baseline, accepted })
}

/// The files in which the working tree differs from the baseline.
pub fn changed_files(repo: &Repo, baseline: &Baseline) -> Result<Vec<PathBuf>> {
    Ok(baseline.tree(repo)?.changed_paths(&repo.working_tree()?))
}

/// The accepted version to start from: this branch's, or else one of a commit at which the branch
/// has been, or else one of an ancestor of `head`.
fn last_accepted<'a>(
    repo: &Repo,
    memory: &'a AgentMemory,
    head: &str,
) -> Result<Option<&'a AcceptedTree>> {
    let (branch, positions) = (repo.branch()?, repo.positions()?);
    let mut visited: Vec<&AcceptedTree> = Vec::new();
    for position in &positions {
        let versions = memory.accepted.iter();
        visited.extend(versions.filter(|accepted| accepted.commit == position.commit));
    }
    let of_this_branch = visited.iter().find(|accepted| accepted.branch == branch);
    if let Some(accepted) = of_this_branch.or(visited.first()) {
        return Ok(Some(accepted));
    }
    for accepted in &memory.accepted {
        if repo.is_ancestor(&accepted.commit, head)? {
            return Ok(Some(accepted));
        }
    }
    Ok(None)
}

/// The commits that `head` rests on once the agent's own are taken away.
fn others_commits<'a>(head: &'a str, own: &'a [Commit]) -> Vec<&'a str> {
    let mut reached = IndexSet::from([head]);
    let mut others = Vec::new();
    let mut next = 0;
    while let Some(&id) = reached.get_index(next) {
        match own.iter().find(|commit| commit.id == id) {
            Some(commit) => reached.extend(commit.parents.iter().map(String::as_str)),
            None => others.push(id),
        }
        next += 1;
    }
    others
}

/// The commit's files, with the agent's `own` commits undone, since those may have come back from
/// the server, merged or squashed. Undoing one that has not come back changes nothing.
fn without(repo: &Repo, commit: &str, own: &[&Commit]) -> Result<Tree> {
    let mut tree = repo.tree_at(commit)?;
    for made in own.iter().rev() {
        if let [parent] = &made.parents[..] {
            let (after, before) = (repo.tree_at(&made.id)?, repo.tree_at(parent)?);
            tree = repo.merged(&after, &tree, &before, Prefer::Ours)?;
        }
    }
    Ok(tree)
}

/// What there was before a repository's first commit.
fn no_files(repo: &Repo) -> Result<Tree> {
    let working = repo.working_tree()?;
    let mut removals = Edits::new();
    for path in working.paths() {
        removals.insert(path, None);
    }
    Ok(working.edited(&removals))
}
