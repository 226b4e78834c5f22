//! Finds the folders of the workspace.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use cargo_metadata::MetadataCommand;

use super::CargoArgs;
use crate::model::Failure;

/// Cargo's options that bear on where the workspace is.
const PLACING: [&str; 3] = ["--config", "--manifest-path", "-Z"];

/// The folders of a cargo workspace.
#[derive(Clone, Debug)]
pub struct Workspace {
    pub root: PathBuf,
    pub target_dir: PathBuf,
    /// Whether cargo is set to build somewhere else than in the target folder.
    pub has_own_build_dir: bool,
}

impl Workspace {
    /// Whether cargo would find a manifest, be it a valid one or not.
    pub fn has_manifest(args: &CargoArgs) -> bool {
        let in_reach =
            |folder: PathBuf| folder.ancestors().any(|up| up.join("Cargo.toml").exists());
        args.has("--manifest-path") || env::current_dir().is_ok_and(in_reach)
    }

    /// The workspace's own packages and targets. Nothing is built or fetched.
    pub fn metadata(args: &CargoArgs) -> Result<cargo_metadata::Metadata> {
        let placing = args.options(|name| PLACING.contains(&name));
        let mut command = MetadataCommand::new().no_deps().cargo_command();
        let output = command
            .args(placing)
            .output()
            .context("cannot start cargo")?;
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
        let mut workspace = match Self::obvious(args) {
            Some(workspace) => workspace,
            None => Self::according_to_cargo(args)?,
        };
        if let Some(given) = args.values("--target-dir").last() {
            workspace.target_dir = std::path::absolute(given)?;
        }
        Ok(workspace)
    }

    /// Spares the call of cargo, where nothing could lead it to another answer.
    fn obvious(args: &CargoArgs) -> Option<Self> {
        let here = env::current_dir().ok()?;
        let may_move_folders = |file: PathBuf| match fs::read_to_string(file) {
            Ok(text) => text.contains("-dir") || text.contains("include"),
            Err(_) => true,
        };
        let moving_variables = ["CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"];
        if PLACING.iter().any(|option| args.has(option))
            || moving_variables.iter().any(|it| env::var_os(it).is_some())
            || cargo_config2::Walk::new(&here).any(may_move_folders)
        {
            return None;
        }

        let mut packages = here.ancestors().filter(|up| up.join("Cargo.toml").exists());
        let root = packages.next()?;
        let manifest = fs::read_to_string(root.join("Cargo.toml")).ok()?;
        let manifest: toml::Table = manifest.parse().ok()?;
        let is_root = manifest.contains_key("workspace")
            || manifest.get("package")?.get("workspace").is_none() && packages.next().is_none();
        let mut workspace = Self::assumed_at(root);
        match env::var_os("CARGO_TARGET_DIR") {
            Some(given) if given.is_empty() => return None,
            Some(given) => workspace.target_dir = here.join(given),
            None => {}
        }
        is_root.then_some(workspace)
    }

    fn according_to_cargo(args: &CargoArgs) -> Result<Self> {
        let metadata = Self::metadata(args)?;
        let has_own_build_dir = metadata
            .build_directory
            .is_some_and(|dir| dir != metadata.target_directory);
        Ok(Self {
            root: metadata.workspace_root.into(),
            target_dir: metadata.target_directory.into(),
            has_own_build_dir,
        })
    }

    /// Stands in for a workspace that cargo cannot read.
    pub fn assumed_at(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            target_dir: root.join("target"),
            has_own_build_dir: false,
        }
    }

    /// The host of the last build, from cargo's own notes. It is only a hint.
    pub(super) fn last_host(&self) -> Option<String> {
        let notes = fs::read_to_string(self.target_dir.join(".rustc_info.json")).ok()?;
        let (_, rest) = notes.split_once(r"\nhost: ")?;
        Some(rest.split_once('\\')?.0.to_owned())
    }

    /// Lets a failure here be compared with one in a copy, or on another machine.
    pub(super) fn make_portable(&self, failure: &mut Failure) {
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
