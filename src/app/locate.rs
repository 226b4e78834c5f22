//! Finds the workspace, its store and its configuration.

use std::path::{Path, PathBuf};
use std::sync::Once;

use anyhow::{Context, Result, ensure};
use cargo_metadata::Metadata;

use super::dotenv;
use crate::cargo::{CargoArgs, Workspace, mask_configured_variables};
use crate::config::{self, Config};
use crate::process::mask_patterns;
use crate::store::Store;

/// The store that was named, or else the workspace's own.
#[derive(Clone, Debug, Default)]
pub struct StoreLocation(pub Option<PathBuf>);

impl StoreLocation {
    pub(super) fn of_workspace(
        &self,
        workspace: Option<&Workspace>,
        cargo: &CargoArgs,
    ) -> Option<Store> {
        let options = ["--config", "--manifest-path", "--target-dir"];
        let is_moved = options.iter().any(|option| cargo.has(option));
        let usual = || {
            Some(Store::in_target_dir(
                workspace?.target_dir.clone(),
                is_moved,
            ))
        };
        self.0.clone().map(Store::at).or_else(usual)
    }

    /// For a command that takes none of cargo's options.
    pub(super) fn find(&self) -> Result<Store> {
        const WAY_OUT: &str = "cannot find the store: go to the workspace, or name it with --store";
        let here = CargoArgs::default();
        let workspace = match self.0 {
            Some(_) => None,
            None => {
                ensure!(Workspace::has_manifest(&here), WAY_OUT);
                Some(Workspace::locate(&here).context(WAY_OUT)?)
            }
        };
        (self.of_workspace(workspace.as_ref(), &here)).context(WAY_OUT)
    }
}

pub fn current_dir() -> Result<PathBuf> {
    std::env::current_dir().context("cannot find the current folder")
}

pub fn nearest_config() -> Result<Config> {
    let here = current_dir()?;
    masking_by(Config::discover(&here)?, &here)
}

pub fn load_config(root: &Path) -> Result<Config> {
    masking_by(Config::load(root)?, root)
}

/// Whatever a command shows after it has read a configuration is masked as that asks, and so are
/// the secrets that tests in and around `root` are given.
pub fn masking_by(config: Config, root: &Path) -> Result<Config> {
    static DOTENV_FILES: Once = Once::new();
    let here = current_dir()?;
    mask_patterns(&config.mask);
    mask_configured_variables(&CargoArgs::default(), &here);
    // The first root is the user's own. Any other is a copy's, whose ignored files come from there.
    DOTENV_FILES.call_once(|| dotenv::mask_secrets(&[&here, root]));
    Ok(config)
}

/// The workspace's root. Outside one, the directory whose configuration `log` reads.
pub fn config_root() -> Result<PathBuf> {
    let cargo = CargoArgs::default();
    if Workspace::has_manifest(&cargo) {
        return Ok(Workspace::locate(&cargo)?.root);
    }
    let here = current_dir()?;
    let nearest = here.ancestors().find(|f| f.join(config::FILE).exists());
    Ok(nearest.unwrap_or(&here).to_owned())
}

/// Of the workspace around this manifest, or else around the current directory.
pub fn metadata(manifest: Option<&Path>) -> Result<Metadata> {
    let mut cargo = CargoArgs::default();
    if let Some(path) = manifest {
        cargo.push("--manifest-path", Some(path.into()));
    }
    ensure!(
        Workspace::has_manifest(&cargo),
        "there is no Cargo.toml in this folder or above it; go to a workspace, or name one with \
         --manifest-path"
    );
    Workspace::metadata(&cargo)
}
