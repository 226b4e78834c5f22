//! What was done in this clone, and when. Times are in seconds since 1970.

use std::collections::HashMap;

use anyhow::Result;
use indexmap::IndexSet;

use super::Repo;
use crate::model::Commit;

/// The words of the reflog's actions that make a commit, as in `commit (amend)` or `rebase (pick)`.
const MAKING: [&str; 10] = [
    "am",
    "cherry-pick",
    "commit",
    "revert",
    "(continue)",
    "(edit)",
    "(fixup)",
    "(pick)",
    "(reword)",
    "(squash)",
];

/// A commit that a branch, or `HEAD`, was set to.
pub struct Position {
    pub commit: String,
    pub time: u64,
    /// Git's words for how it got there, such as `commit: Tidy up` or `pull: Fast-forward`.
    message: String,
}

impl Position {
    /// Whether the commit came from another repository.
    fn is_fetched(&self) -> bool {
        let (action, detail) = self.message.split_once(": ").unwrap_or_default();
        action.starts_with("fetch") || action.starts_with("pull") && detail == "Fast-forward"
    }

    fn is_a_new_commit(&self) -> bool {
        let (action, detail) = self.message.split_once(": ").unwrap_or_default();
        let mut words = action.split(' ');
        let is_a_merge = detail.starts_with("Merge made by ");
        is_a_merge || words.any(|word| MAKING.contains(&word)) && detail != "fast-forward"
    }
}

impl Repo {
    /// Where the branch that is checked out has been, the latest first. With no branch, where `HEAD`
    /// has been since it was detached.
    pub fn positions(&self) -> Result<Vec<Position>> {
        if let Some(branch) = self.branch()? {
            return self.positions_of(&branch);
        }
        let mut positions = self.reflog(&["HEAD"])?;
        let is_a_checkout = |position: &Position| position.message.starts_with("checkout: ");
        if let Some(detaching) = positions.iter().position(is_a_checkout) {
            positions.truncate(detaching + 1);
        }
        Ok(positions)
    }

    /// Where the branch has been, the latest first. A branch that is gone has no positions.
    pub fn positions_of(&self, branch: &str) -> Result<Vec<Position>> {
        self.reflog(&[branch])
    }

    /// The commits that were made here as copies of others.
    pub fn cherry_picks(&self) -> Result<Vec<String>> {
        let mut copies = Vec::new();
        for position in self.reflog(&["HEAD", "--branches"])? {
            if position.message.starts_with("cherry-pick: ") {
                copies.push(position.commit);
            }
        }
        Ok(copies)
    }

    /// The commit that was checked out just before that time, if the reflog reaches back so far.
    pub fn head_before(&self, time: u64) -> Result<Option<String>> {
        let mut positions = self.reflog(&["HEAD"])?.into_iter();
        let position = positions.find(|position| position.time < time);
        Ok(position.map(|position| position.commit))
    }

    /// The commits that were made in this clone at or after that time, whatever became of them.
    /// The oldest comes first.
    pub fn commits_made_since(&self, time: u64) -> Result<Vec<String>> {
        let mut commits = IndexSet::new();
        let mut fetched = String::new();
        for position in self.reflog(&["HEAD", "--branches"])? {
            if position.time >= time && position.is_a_new_commit() {
                commits.insert(position.commit);
            } else if position.time >= time && position.is_fetched() {
                fetched += &format!("^{}\n", position.commit);
            }
        }
        // Some tools make commits with no entry in the reflog, or with words of their own.
        let since = format!("--max-age={time}");
        let unpushed = self.git(&[
            "rev-list",
            &since,
            "--stdin",
            "HEAD",
            "--not",
            "--remotes",
            "--",
        ]);
        let unpushed = unpushed.input(fetched.as_bytes())?;
        let unpushed = unpushed.ask()?.unwrap_or_default();
        commits.extend(unpushed.lines().map(str::to_owned));
        Ok(commits.into_iter().rev().collect())
    }

    /// Those of these commits that still exist, and that none of the `tips` contains, in their order.
    pub fn commits_outside(&self, commits: &[String], tips: &[&str]) -> Result<Vec<Commit>> {
        if commits.is_empty() {
            return Ok(Vec::new());
        }
        let mut revisions = commits.join("\n") + "\n";
        for tip in tips {
            revisions += &format!("^{tip}\n");
        }
        let mut outside = HashMap::new();
        for commit in self.list_commits(&revisions)? {
            outside.insert(commit.id.clone(), commit);
        }
        Ok(commits.iter().filter_map(|id| outside.remove(id)).collect())
    }

    /// The entries of these references' reflogs, the latest first.
    fn reflog(&self, names: &[&str]) -> Result<Vec<Position>> {
        let format = "--format=%H%x00%gd%x00%gs";
        let mut log = self.git(&["log", "-g", "--no-show-signature", "--date=unix", format]);
        for name in names {
            log = log.arg(name);
        }
        let mut positions = Vec::new();
        for line in log.arg("--").ask()?.unwrap_or_default().lines() {
            let mut fields = line.split('\0');
            let (commit, selector) = (fields.next(), fields.next().unwrap_or_default());
            // The selector reads `main@{1798734685}`.
            let time = selector.trim_end_matches('}').rsplit('{').next();
            if let (Some(commit), Some(Ok(time))) = (commit, time.map(str::parse)) {
                positions.push(Position {
                    commit: commit.to_owned(),
                    time,
                    message: fields.next().unwrap_or_default().to_owned(),
                });
            }
        }
        Ok(positions)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_commit_that_is_only_moved_to_was_not_made_here() {
        for (message, is_new) in [
            ("commit (amend): Fast-forward", true),
            ("pull --rebase origin main (pick): Tidy", true),
            ("merge topic: Merge made by the 'ort' strategy.", true),
            ("pull --rebase (start): checkout 3f9c2a7", false),
            ("pull: Fast-forward", false),
            ("cherry-pick: fast-forward", false),
            ("checkout: moving from main to commit", false),
            ("", false),
        ] {
            let position = Position {
                commit: String::new(),
                time: 0,
                message: message.to_owned(),
            };
            assert_eq!(position.is_a_new_commit(), is_new, "{message}");
        }
    }
}
