//! Finds the workspaces that an agent is working on. Its current folder follows its every `cd`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::copy::cache_folder;
use crate::git::{LOCK_FILE, Repo};
use crate::process::resolved;
use crate::store::AgentStore;

/// Where the agent is.
pub struct Whereabouts {
    /// Its current folder.
    pub cwd: Option<PathBuf>,
    /// The folder in which it was started, if it says so. That stays the main checkout when the
    /// agent moves to a worktree.
    pub project: Option<PathBuf>,
    /// The folder in which the hook was started.
    pub own: PathBuf,
}

/// A working tree, and the folder in it below which the project is.
pub struct Checkout {
    pub repo: Repo,
    pub start: PathBuf,
}

impl Checkout {
    /// The folders in which the hook has been run, wherever the agent was started. Some may be gone.
    pub fn checked_before(&self) -> Result<Vec<PathBuf>> {
        let root = self.repo.root();
        Ok(AgentStore::workspaces_in(&cache_folder(root)?, root))
    }
}

impl Whereabouts {
    pub fn checkout(&self) -> Result<Checkout> {
        let cwd = self.cwd.as_deref().unwrap_or(&self.own);
        // The agent may have removed the folder that it stood in.
        let standing = cwd
            .ancestors()
            .find(|folder| folder.is_dir())
            .unwrap_or(cwd);
        let around = Repo::discover(standing);
        let project = self.project.as_deref().map(Repo::discover);
        if let Some(Ok(project)) = project {
            let mut repo = project.clone();
            let mut candidate = around.ok();
            while let Some(checkout) = candidate {
                if checkout.shares_history_with(&project) {
                    repo = checkout;
                    break;
                }
                candidate = checkout.superproject();
            }
            let start = repo.root().join(project.workspace());
            return Ok(Checkout { repo, start });
        }

        let mut repo = around.or_else(|error| Repo::discover(&self.own).map_err(|_| error))?;
        while let Some(outer) = repo.superproject() {
            if !outer.root().join("Cargo.toml").exists() {
                break;
            }
            repo = outer;
        }
        let start = repo.root().to_owned();
        Ok(Checkout { repo, start })
    }

    /// The folders in which to run cargo. Usually that is one, at the top. A repository with no
    /// manifest there has those nearest to the top, the one that the agent is in, and each that has a
    /// lock file. Nobody has built the rest, which may be templates or fixtures.
    pub fn workspaces(&self, checkout: &Checkout) -> Result<BTreeSet<PathBuf>> {
        let packages = checkout
            .repo
            .packages()
            .context("cannot list the manifests")?;
        let start = &checkout.start;
        let nearest_above = packages
            .iter()
            .filter(|package| start.starts_with(package))
            .max();
        if let Some(package) = nearest_above {
            return Ok(BTreeSet::from([package.clone()]));
        }
        let below: Vec<&PathBuf> = packages
            .iter()
            .filter(|package| package.starts_with(start))
            .collect();
        let depth = |package: &Path| package.components().count();
        let least = below.iter().map(|package| depth(package)).min();
        let cwd = resolved(self.cwd.as_deref().unwrap_or(&self.own));
        let mut chosen = BTreeSet::new();
        for &package in &below {
            let is_inside = |other: &&PathBuf| *other != package && package.starts_with(other);
            let is_wanted = Some(depth(package)) == least
                || cwd.starts_with(package)
                || package.join(LOCK_FILE).exists();
            if is_wanted && !below.iter().any(is_inside) {
                chosen.insert(package.clone());
            }
        }
        // The turn may have removed a whole workspace, with its tests.
        for folder in checkout.checked_before()? {
            let is_absorbed = chosen.iter().any(|other| folder.starts_with(other));
            if folder.starts_with(start) && !packages.contains(&folder) && !is_absorbed {
                chosen.insert(folder);
            }
        }
        if chosen.is_empty() {
            // The check there will say that the manifest is missing, and whether the turn removed it.
            chosen.insert(start.clone());
        }
        Ok(chosen)
    }
}
