//! Lists the commits that a change is made of.

use anyhow::Result;

use super::Repo;
use crate::model::Commit;

impl Repo {
    /// Those that `head` has and `base` lacks, each after its parents.
    pub fn commits_between(&self, base: &str, head: &str) -> Result<Vec<Commit>> {
        self.list_commits(&format!("{head}\n^{base}\n"))
    }

    /// Those that `git rev-list` finds for these lines, each after its parents.
    pub(super) fn list_commits(&self, revisions: &str) -> Result<Vec<Commit>> {
        let list = self.git(&[
            "rev-list",
            "--topo-order",
            "--reverse",
            "--format=%H%x00%P%x00%s",
            "--ignore-missing",
            "--stdin",
        ]);
        let list = list.input(revisions.as_bytes())?;
        let commit = |line: &str| {
            let (id, rest) = line.split_once('\0')?;
            let (parents, subject) = rest.split_once('\0')?;
            Some(Commit {
                id: id.to_owned(),
                parents: parents.split_whitespace().map(str::to_owned).collect(),
                subject: subject.to_owned(),
            })
        };
        Ok(String::from_utf8_lossy(&list.run()?)
            .lines()
            .filter_map(commit)
            .collect())
    }
}
