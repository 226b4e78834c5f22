//! The user's repository, as the search for a culprit reads it.

use anyhow::Result;

use crate::culprit::Repository;
use crate::git::{Repo, Tree};
use crate::model::Commit;

pub struct Commits<'a>(pub &'a Repo);

impl Repository<Tree> for Commits<'_> {
    fn files_of(&self, commit: &str) -> Result<Tree> {
        self.0.tree_at(commit)
    }

    fn commits_between(&self, base: &str, head: &str) -> Result<Vec<Commit>> {
        let mut commits = self.0.commits_between(base, head)?;
        // A partial clone may not know them. The search then only takes longer.
        let _ = self.0.add_changed_files(&mut commits);
        Ok(commits)
    }

    fn line_from(&self, commit: &str) -> Result<Vec<Commit>> {
        self.0.line_from(commit)
    }

    fn is_shallow(&self) -> bool {
        self.0.is_shallow().unwrap_or_default()
    }
}
