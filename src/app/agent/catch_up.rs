//! Brings the hook's memory up to date with what has happened in git since it last looked.

use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::Result;

use super::accepted::{keep, restore, seconds};
use crate::git::Repo;
use crate::model::{Commit, Files, Snapshot};
use crate::process::Stamp;
use crate::store::{AcceptedTree, AgentMemory, AgentStore};

/// Notes the agent's new commits, and moves each accepted version along with its branch. `began` is
/// when the agent's session began, if that is known.
pub fn catch_up(
    repo: &Repo,
    store: &AgentStore,
    memory: &mut AgentMemory,
    began: Option<SystemTime>,
) -> Result<()> {
    let now = seconds(SystemTime::now());
    // The agent answers for what was done from this time on. A block is not ended by a new session.
    let since = match (memory.looked, began.map(seconds)) {
        (Some(looked), Some(began)) if began > looked && memory.block.is_none() => {
            take_over_from_a_person(repo, memory, looked, began)?;
            began
        }
        (Some(looked), _) => looked,
        (None, began_at) => {
            if let Some(as_found) = first_look(repo, store, began)? {
                memory.accepted.push(as_found);
            }
            began_at.unwrap_or(now)
        }
    };
    let looked = memory.looked.replace(now);
    let versions = memory.accepted.iter();
    let accepted: Vec<&str> = versions.map(|version| version.commit.as_str()).collect();
    for commit in repo.commits_outside(&repo.commits_made_since(since)?, &accepted)? {
        if !memory.own_commits.contains(&commit.id) {
            memory.own_commits.push(commit.id);
        }
    }

    let has_edits = |accepted: &AcceptedTree| !accepted.edits.is_empty();
    if memory.accepted.iter().any(has_edits) {
        let recent = repo.commits_made_since(looked.unwrap_or(since))?;
        for commit in repo.commits_outside(&recent, &[])? {
            for accepted in &mut memory.accepted {
                follow_edits_into(&commit, accepted, &mut memory.own_commits, repo, store)?;
            }
        }
    }
    Ok(())
}

/// The version that was there before the agent began. Without a time, that is taken to be all that
/// is committed. `None` if the checkout is younger than the session.
fn first_look(
    repo: &Repo,
    store: &AgentStore,
    began: Option<SystemTime>,
) -> Result<Option<AcceptedTree>> {
    let commit = match began {
        Some(began) => repo.head_before(seconds(began))?,
        None => repo.head()?,
    };
    let Some(commit) = commit else {
        return Ok(None);
    };
    let (committed, working) = (repo.tree_at(&commit)?, repo.working_tree()?);
    let mut untouched = Vec::new();
    for file in committed.changed_paths(&working) {
        // A removal changes the folder that held the file.
        let nearest = repo.root().join(&file).ancestors().find_map(Stamp::at);
        if let (Some(stamp), Some(began)) = (nearest, began)
            && stamp.changed() < began
        {
            untouched.push(file);
        }
    }
    let as_found = committed.with_files_of(&working, &untouched);
    keep(repo, store, &commit, &as_found).map(Some)
}

/// Moves each branch's accepted version to where a person left the branch. Between two sessions
/// they may have amended, rebased or reset it.
fn take_over_from_a_person(
    repo: &Repo,
    memory: &mut AgentMemory,
    looked: u64,
    began: u64,
) -> Result<()> {
    for accepted in &mut memory.accepted {
        let Some(branch) = &accepted.branch else {
            continue;
        };
        let positions = repo.positions_of(branch)?;
        if let Some(left_at) = positions.iter().find(|position| position.time < began)
            && left_at.time > looked
            && let Ok(before) = repo.tree_at(&accepted.commit)
        {
            let changed = before.changed_paths(&repo.tree_at(&left_at.commit)?);
            move_to(accepted, &left_at.commit, &changed);
            accepted.failing.clear();
        }
    }
    Ok(())
}

/// Moves an accepted version to the commit that was made of its uncommitted edits. They belong to that
/// commit's branch from then on, and are not missing from the others.
fn follow_edits_into(
    commit: &Commit,
    accepted: &mut AcceptedTree,
    own_commits: &mut Vec<String>,
    repo: &Repo,
    store: &AgentStore,
) -> Result<()> {
    if accepted.edits.is_empty() || commit.parents != [accepted.commit.as_str()] {
        return Ok(());
    }
    let after = repo.tree_at(&commit.id)?;
    let changed = repo.tree_at(&accepted.commit)?.changed_paths(&after);
    if !changed
        .iter()
        .any(|file| accepted.edits.contains_key(file.as_path()))
    {
        return Ok(());
    }
    let files = restore(repo, store, accepted)?;
    let has_more = changed
        .iter()
        .any(|file| files.read(file) != after.read(file));
    if has_more && own_commits.contains(&commit.id) {
        // Whatever else the agent has put into the commit is still to be checked.
        accepted.edits = keep(repo, store, &commit.id, &files)?.edits;
        accepted.commit.clone_from(&commit.id);
        return Ok(());
    }
    own_commits.retain(|own| *own != commit.id);
    move_to(accepted, &commit.id, &changed);
    if has_more {
        accepted.failing.clear();
    }
    Ok(())
}

/// Puts the version on another commit, whose form of the `changed` files it then has.
fn move_to(accepted: &mut AcceptedTree, commit: &str, changed: &[PathBuf]) {
    for file in changed {
        accepted.edits.remove(file.as_path());
    }
    commit.clone_into(&mut accepted.commit);
}
