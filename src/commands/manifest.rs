//! `--manifest-path`, for commands that take none of cargo's other options.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use cargo_metadata::Metadata;

use crate::run::{CargoArgs, Workspace};

#[derive(Clone, Debug, clap::Args)]
pub struct ManifestOption {
    /// The Cargo.toml of the workspace, or of one of its packages
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
}

impl ManifestOption {
    pub fn metadata(&self) -> Result<Metadata> {
        let mut cargo = CargoArgs::default();
        if let Some(path) = &self.manifest_path {
            cargo.push("--manifest-path", Some(path.into()));
        }
        ensure!(
            Workspace::has_manifest(&cargo),
            "there is no Cargo.toml in this folder or above it; go to a workspace, or name one \
             with --manifest-path"
        );
        Workspace::metadata(&cargo)
    }
}
