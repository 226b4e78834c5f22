//! Finds the store and the configuration, for commands that run no test.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::config::{self, Config};
use crate::run::{CargoArgs, Workspace};
use crate::store::Store;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct StoreOption {
    /// Where runs are kept [default: failure-classify/ in cargo's target folder]
    #[arg(long, value_name = "DIR")]
    store: Option<PathBuf>,
}

impl StoreOption {
    pub fn of_workspace(&self, workspace: Option<&Workspace>, cargo: &CargoArgs) -> Option<Store> {
        let is_moved = ["--config", "--manifest-path", "--target-dir"]
            .iter()
            .any(|it| cargo.has(it));
        let default = || {
            Some(Store::in_target_dir(
                workspace?.target_dir.clone(),
                is_moved,
            ))
        };
        self.store.clone().map(Store::at).or_else(default)
    }

    /// The store that was named, or that of the workspace around the current folder.
    pub fn find(&self) -> Result<Store> {
        const WAY_OUT: &str = "cannot find the store: go to the workspace, or name it with --store";
        let here = CargoArgs::default();
        let workspace = match self.store {
            Some(_) => None,
            None => {
                ensure!(Workspace::has_manifest(&here), WAY_OUT);
                Some(Workspace::locate(&here).context(WAY_OUT)?)
            }
        };
        self.of_workspace(workspace.as_ref(), &here)
            .context(WAY_OUT)
    }
}

pub fn nearest_config() -> Result<Config> {
    let here = std::env::current_dir().context("cannot find the current folder")?;
    Ok(Config::discover(&here)?)
}

/// The workspace's root. Outside one, the folder whose configuration `log` reads.
pub fn config_root() -> Result<PathBuf> {
    let cargo = CargoArgs::default();
    if Workspace::has_manifest(&cargo) {
        return Ok(Workspace::locate(&cargo)?.root);
    }
    let here = std::env::current_dir().context("cannot find the current folder")?;
    let nearest = here.ancestors().find(|f| f.join(config::FILE).exists());
    Ok(nearest.unwrap_or(&here).to_owned())
}
