//! Finds the folders of the workspace.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Metadata, MetadataCommand};

use super::CargoArgs;
use crate::model::Failure;

/// In the target folder, it holds the link by which this program stands in for rustdoc, and the
/// list of dependencies that a copy may borrow.
pub const SHIM_FOLDER: &str = "failure-classify-shim";

/// Cargo's options that bear on where the workspace is.
const PLACING: [&str; 3] = ["--config", "--manifest-path", "-Z"];

/// The folders of a cargo workspace.
#[derive(Clone, Debug)]
pub struct Workspace {
    pub root: PathBuf,
    pub target_dir: PathBuf,
    /// False if cargo cannot read the workspace, and these are only assumed.
    pub is_known: bool,
}

impl Workspace {
    /// Whether cargo would find a manifest, be it a valid one or not.
    pub fn has_manifest(args: &CargoArgs) -> bool {
        let in_reach =
            |folder: PathBuf| folder.ancestors().any(|up| up.join("Cargo.toml").exists());
        args.has("--manifest-path") || env::current_dir().is_ok_and(in_reach)
    }

    /// The workspace's own packages and targets. Nothing is built or fetched.
    pub fn metadata(args: &CargoArgs) -> Result<Metadata> {
        Self::ask(escargot::Cargo::new().into_command(), args)
    }

    pub(super) fn ask(mut cargo: Command, args: &CargoArgs) -> Result<Metadata> {
        cargo.args(["metadata", "--format-version=1", "--no-deps"]);
        cargo.args(args.options(|name| PLACING.contains(&name)));
        let output = cargo.output().context("cannot start cargo")?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(
            output.status.success(),
            "cargo cannot read the workspace:\n{}",
            complaint.trim()
        );
        Ok(MetadataCommand::parse(String::from_utf8_lossy(
            &output.stdout,
        ))?)
    }

    pub fn locate(args: &CargoArgs) -> Result<Self> {
        let metadata = Self::metadata(args)?;
        Ok(Self {
            root: metadata.workspace_root.into(),
            is_known: true,
            target_dir: match args.values("--target-dir").last() {
                Some(given) => std::path::absolute(given)?,
                None => metadata.target_directory.into(),
            },
        })
    }

    /// Stands in for a workspace that cargo cannot read.
    pub fn assumed_at(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            target_dir: root.join("target"),
            is_known: false,
        }
    }

    /// Lets a failure here be compared with one in a copy, or on another machine.
    pub fn make_portable(&self, failure: &mut Failure) {
        for (folder, name) in [(&self.target_dir, "$TARGET"), (&self.root, "$WORKSPACE")] {
            let message = failure
                .portable_message
                .as_ref()
                .unwrap_or(&failure.error.message);
            let folder = folder.to_string_lossy();
            if folder.len() > 1 && message.contains(&*folder) {
                failure.portable_message = Some(message.replace(&*folder, name));
            }
        }
    }
}
