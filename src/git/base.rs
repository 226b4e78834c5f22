//! Chooses the commit that a change is compared with.

use std::env;

use anyhow::{Context, Result, bail};

use super::{Repo, Tree};
use crate::model::Base;

/// Where GitHub Actions, GitLab and Jenkins name the branch that a pull request is for.
const PULL_REQUEST_VARIABLES: [&str; 3] = [
    "GITHUB_BASE_REF",
    "CI_MERGE_REQUEST_TARGET_BRANCH_NAME",
    "CHANGE_TARGET",
];

const PARENT: &str = "HEAD~1";
const USUAL_DEFAULT_BRANCHES: [&str; 3] = ["main", "master", "trunk"];

/// What a change is compared with: a commit, and perhaps edits that were never committed.
#[derive(Clone)]
pub struct Baseline {
    pub base: Base,
    /// Its files, if they are not just the commit's.
    pub edited: Option<Tree>,
}

impl From<Base> for Baseline {
    fn from(base: Base) -> Self {
        Self { base, edited: None }
    }
}

impl Baseline {
    pub fn is_a_commit(&self) -> bool {
        self.edited.is_none()
    }

    pub fn tree(&self, repo: &Repo) -> Result<Tree> {
        match &self.edited {
            Some(tree) => Ok(tree.clone()),
            None => repo.tree_at(&self.base.commit),
        }
    }
}

/// The branch that the pull request is for, if CI is building one.
fn pull_request() -> Option<String> {
    for name in PULL_REQUEST_VARIABLES {
        if let Ok(branch) = env::var(name)
            && !branch.is_empty()
        {
            return Some(branch);
        }
    }
    None
}

fn chosen(commit: String, name: &str, reason: &str) -> Base {
    Base {
        commit,
        name: name.to_owned(),
        reason: reason.to_owned(),
    }
}

impl Repo {
    /// The revision that was asked for, or else the one that a person would mean.
    pub fn base(&self, rev: Option<&str>) -> Result<Base> {
        if let Some(rev) = rev {
            return self.named_base(rev);
        }
        self.default_base(pull_request().as_deref())
    }

    /// Where the branch began, whatever is in the working tree.
    ///
    /// With no commit of the branch's own, the patch is the edits to tracked files, or else the last
    /// commit. A file that is merely lying about, as a build leaves them, must not hide that commit.
    pub fn start_of_branch(&self) -> Result<Base> {
        let pull_request = pull_request();
        if let Some(head) = self.head()?
            && let Some(fork) = self.merge_base(&head, pull_request.as_deref())?
        {
            return Ok(fork);
        }
        let survey = self.survey()?;
        if survey.is_dirty
            && !survey.has_edits
            && let Some(parent) = self.parent_as_base("no tracked source has changed")?
        {
            return Ok(parent);
        }
        self.default_base(pull_request.as_deref())
    }

    /// Where the branch began, if that was before `base`, which nobody named.
    pub fn earlier_base(&self, base: &Base) -> Option<Base> {
        let head = self.head().ok()??;
        if head != base.commit {
            return None;
        }
        self.merge_base(&head, pull_request().as_deref()).ok()?
    }

    /// Why `base`, which nobody named, may be in the middle of the branch's own work.
    pub fn doubt_about(&self, base: &Base) -> Option<String> {
        if base.name != PARENT {
            return None;
        }
        self.doubt_about_the_start(base)
    }

    /// Why `base`, from [`Self::start_of_branch`], may not be where the branch began.
    pub fn doubt_about_the_start(&self, base: &Base) -> Option<String> {
        let name = base.name.as_str();
        if name != PARENT && name != "HEAD" {
            return None;
        }
        let origin = self.git(&["remote", "get-url", "origin"]).ask().ok()?;
        let is_a_clone = origin.is_some();
        if !is_a_clone || self.default_branch().ok()?.is_some() {
            return None;
        }
        Some(format!(
            "the base is {name}, since this clone has no default branch, so an earlier commit \
             of this branch counts as old; fetch the default branch, or name a base with --base"
        ))
    }

    /// Whether `newer` is `older` or descends from it. False if git does not know one of them.
    pub fn is_ancestor(&self, older: &str, newer: &str) -> Result<bool> {
        let answer = self
            .git(&["merge-base", "--is-ancestor", older, newer])
            .ask()?;
        Ok(answer.is_some())
    }

    /// The latest commit that both have, if they have any in common.
    pub fn fork_of(&self, one: &str, other: &str) -> Result<Option<String>> {
        self.git(&["merge-base", one, other]).ask()
    }

    /// The branch that is checked out, if one is.
    pub fn branch(&self) -> Result<Option<String>> {
        self.git(&["symbolic-ref", "--quiet", "HEAD"]).ask()
    }

    /// `HEAD`, the tags and the branch's name, as a text that changes with each commit, checkout or
    /// tag.
    pub fn names_of_commits(&self) -> Result<String> {
        let names = self.git(&["show-ref", "--head", "--tags"]).ask()?;
        Ok(names.unwrap_or_default() + &self.branch()?.unwrap_or_default())
    }

    /// Where the commit's branch began.
    pub fn base_of(&self, commit: &str) -> Result<Base> {
        let fork = self.merge_base(commit, pull_request().as_deref())?;
        fork.context(
            "the commit is on no branch that left the default one; name a base with --base",
        )
    }

    /// The commit that is checked out. `None` before the first commit.
    pub fn head(&self) -> Result<Option<String>> {
        self.commit_of("HEAD")
    }

    fn named_base(&self, rev: &str) -> Result<Base> {
        if let Some(commit) = self.commit_of(rev)? {
            return Ok(chosen(commit, rev, "it was given with --base"));
        }
        if self.commit_of("HEAD")?.is_none() {
            bail!("the repository has no commit yet; commit first");
        }
        if self.is_shallow()? {
            let fetch = self.fetch_command(rev.strip_prefix("origin/"))?;
            bail!("`{rev}` is not in this shallow clone; run `{fetch}`");
        }
        bail!("git knows no commit called `{rev}`; check the spelling, or fetch it")
    }

    /// The base when none is named: the start of the branch, `HEAD` if there are edits, or its
    /// parent.
    pub(super) fn default_base(&self, pull_request: Option<&str>) -> Result<Base> {
        let state = self.state()?;
        let Some(head) = state.commit else {
            bail!("the repository has no commit yet; commit first");
        };
        // In a pull request, what has changed on disk was left by an earlier step.
        if (!state.is_dirty || pull_request.is_some())
            && let Some(fork) = self.merge_base(&head, pull_request)?
        {
            return Ok(fork);
        } else if state.is_dirty {
            return Ok(chosen(head, "HEAD", "the working tree has changes"));
        }
        self.parent_as_base("the working tree is clean")?.context(
            "HEAD is the first commit, and nothing has changed since; change something, or name a commit with --base",
        )
    }

    /// The parent of `HEAD`, as a base that was chosen for this reason. `None` if `HEAD` is the
    /// first commit.
    fn parent_as_base(&self, reason: &str) -> Result<Option<Base>> {
        if let Some(parent) = self.commit_of(PARENT)? {
            return Ok(Some(chosen(parent, PARENT, reason)));
        }
        if self.is_shallow()? {
            bail!(
                "this shallow clone does not have the parent of HEAD; run `git fetch --deepen=1`, or give --base HEAD if your change is not committed"
            );
        }
        Ok(None)
    }

    /// The commit at which `head` left the pull request's base, or else the default branch. `None`
    /// if there is no such commit, or if `head` has no commits of its own.
    fn merge_base(&self, head: &str, pull_request: Option<&str>) -> Result<Option<Base>> {
        let (branch, reason) = match pull_request {
            Some(branch) => (
                Some(self.pull_request_base(branch)?),
                "the merge base with the pull request's base",
            ),
            None => (
                self.default_branch()?,
                "the merge base with the default branch",
            ),
        };
        let Some(branch) = branch else {
            return Ok(None);
        };
        let Some(fork) = self.fork_of(head, &branch)? else {
            if self.is_shallow()? {
                bail!(
                    "this shallow clone does not reach the merge base with {branch}; run `{}`",
                    self.fetch_command(None)?
                );
            }
            return Ok(None);
        };
        if fork == head {
            return Ok(None);
        }
        Ok(Some(chosen(fork, &branch, reason)))
    }

    fn pull_request_base(&self, branch: &str) -> Result<String> {
        match self.first_known([format!("origin/{branch}"), branch.to_owned()])? {
            Some(name) => Ok(name),
            None => bail!(
                "the pull request's base, {branch}, is not in this clone; run `{}`",
                self.fetch_command(Some(branch))?
            ),
        }
    }

    fn default_branch(&self) -> Result<Option<String>> {
        let declared = self.git(&["symbolic-ref", "--short", "refs/remotes/origin/HEAD"]);
        let remote = USUAL_DEFAULT_BRANCHES.map(|name| format!("origin/{name}"));
        let local = USUAL_DEFAULT_BRANCHES.map(String::from);
        self.first_known(declared.ask()?.into_iter().chain(remote).chain(local))
    }

    fn first_known(&self, names: impl IntoIterator<Item = String>) -> Result<Option<String>> {
        for name in names {
            if self.commit_of(&name)?.is_some() {
                return Ok(Some(name));
            }
        }
        Ok(None)
    }

    /// The full id of the commit that `rev` names, if it names one.
    pub fn commit_of(&self, rev: &str) -> Result<Option<String>> {
        // Git would take the first for an option, and answer the second with a negated id.
        if rev.starts_with(['-', '^']) {
            return Ok(None);
        }
        let commit = format!("{rev}^{{commit}}");
        self.git(&["rev-parse", "--verify", "--quiet", &commit])
            .ask()
    }

    pub fn is_shallow(&self) -> Result<bool> {
        let answer = self.git(&["rev-parse", "--is-shallow-repository"]).ask()?;
        Ok(answer.as_deref() == Some("true"))
    }

    /// The command that fetches what this clone lacks. It says where to put `branch`, since a clone
    /// of one branch otherwise fetches no other.
    fn fetch_command(&self, branch: Option<&str>) -> Result<String> {
        let mut command = String::from("git fetch");
        if self.is_shallow()? {
            command += " --unshallow";
        }
        if let Some(branch) = branch.and_then(|rev| rev.split(['~', '^']).next()) {
            command += &format!(" origin {branch}:refs/remotes/origin/{branch}");
        }
        Ok(command)
    }
}
