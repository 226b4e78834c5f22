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
    /// The store to use. `None` if none was named and there is no workspace.
    pub(super) fn of_workspace(
        &self,
        workspace: Option<&Workspace>,
        cargo: &CargoArgs,
    ) -> Option<Store> {
        if let Some(named) = &self.0 {
            return Some(Store::at(named.clone()));
        }
        let options = ["--config", "--manifest-path", "--target-dir"];
        let is_moved = options.iter().any(|option| cargo.has(option));
        Some(Store::in_target_dir(
            workspace?.target_dir.clone(),
            is_moved,
        ))
    }

    /// The store of a command that takes none of cargo's options.
    pub(super) fn find(&self) -> Result<Store> {
        const WAY_OUT: &str = "cannot find the store: go to the workspace, or name it with --store";
        let here = CargoArgs::default();
        let mut workspace = None;
        if self.0.is_none() {
            ensure!(Workspace::has_manifest(&here), WAY_OUT);
            workspace = Some(Workspace::locate(&here).context(WAY_OUT)?);
        }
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

/// Starts to mask what the configuration asks for, and the secrets that tests in and around `root`
/// are given. Returns the configuration.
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

/// Cargo's metadata of the workspace around this manifest, or else around the current directory.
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
