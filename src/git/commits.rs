//! Lists commits.

use std::collections::HashMap;

use anyhow::Result;

use super::Repo;
use super::command::{Git, records};
use crate::model::Commit;
use crate::process::path_from_bytes;

const FORMAT: &str = "--format=%H%x00%P%x00%D%x00%s";
/// No search goes further back than this many commits.
const LONGEST_LINE: &str = "--max-count=20000";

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
            FORMAT,
            "--ignore-missing",
            "--stdin",
        ]);
        read_commits(list.input(revisions.as_bytes())?)
    }

    /// The commit, its first parent, and so on.
    pub fn line_from(&self, commit: &str) -> Result<Vec<Commit>> {
        read_commits(self.git(&[
            "rev-list",
            "--first-parent",
            LONGEST_LINE,
            FORMAT,
            commit,
            "--",
        ]))
    }

    /// Notes the files that each commit has changed. Git tells none for a merge or a first commit.
    pub fn add_changed_files(&self, commits: &mut [Commit]) -> Result<()> {
        let ids: String = commits
            .iter()
            .map(|commit| format!("{}\n", commit.id))
            .collect();
        let diff = self.git(&[
            "diff-tree",
            "--stdin",
            "-r",
            "-z",
            "--name-only",
            "--no-renames",
        ]);
        let listing = diff.input(ids.as_bytes())?.run()?;
        let mut places: HashMap<Vec<u8>, usize> = HashMap::new();
        for (place, commit) in commits.iter().enumerate() {
            places.insert(commit.id.clone().into_bytes(), place);
        }
        let mut current = None;
        for record in records(&listing) {
            if let Some(&place) = places.get(record) {
                current = Some(place);
            } else if let Some(place) = current {
                let files = commits[place].files.get_or_insert_default();
                files.push(path_from_bytes(record));
            }
        }
        Ok(())
    }
}

fn read_commits(list: Git) -> Result<Vec<Commit>> {
    let mut commits = Vec::new();
    for line in String::from_utf8_lossy(&list.run()?).lines() {
        let fields: Vec<&str> = line.splitn(4, '\0').collect();
        let [id, parents, names, subject] = fields[..] else {
            continue;
        };
        let tag = names
            .split(", ")
            .find_map(|name| name.strip_prefix("tag: "));
        commits.push(Commit {
            id: id.to_owned(),
            parents: parents.split_whitespace().map(str::to_owned).collect(),
            subject: subject.to_owned(),
            tag: tag.map(str::to_owned),
            files: None,
        });
    }
    Ok(commits)
}
