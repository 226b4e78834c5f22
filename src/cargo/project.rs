//! Where cargo is called, and with which arguments.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::Result;
use cargo_metadata::Metadata;

use super::hook_variables::hide_hook_variables;
use super::layers::{Layers, mask_configured_variables, variable};
use super::{CargoArgs, Relocation, Workspace};
use crate::model::{Target, TargetKind};

pub const TOOLCHAIN_FILES: [&str; 2] = ["rust-toolchain", "rust-toolchain.toml"];
/// By these, rustup and cargo pass on their choice of a toolchain.
const CHOSEN_TOOLCHAIN: [&str; 3] = ["CARGO", "RUSTUP_TOOLCHAIN", "RUSTUP_TOOLCHAIN_SOURCE"];

/// The user's workspace or a copy of it, with the arguments that choose its tests.
///
/// It has no `Debug`, so that its variables cannot leak into a log.
#[derive(Clone)]
pub struct Project {
    pub args: CargoArgs,
    pub workspace: Workspace,
    /// Where cargo is started.
    pub directory: PathBuf,
    /// Whether to keep a git hook's variables from cargo and the tests.
    pub hides_git: bool,
    /// Whether its files name another toolchain than the one that we were started with.
    pub has_own_toolchain: bool,
    /// Those that differ from our own.
    variables: BTreeMap<OsString, OsString>,
}

impl Project {
    pub fn new(args: CargoArgs, workspace: Workspace, directory: PathBuf) -> Self {
        mask_configured_variables(&args, &directory);
        Self {
            args,
            workspace,
            directory,
            hides_git: false,
            has_own_toolchain: false,
            variables: BTreeMap::new(),
        }
    }

    /// The workspace's own packages and targets. Nothing is built or fetched.
    pub fn metadata(&self) -> Result<Metadata> {
        Workspace::ask(self.cargo(), &self.args)
    }

    /// Whether cargo reads the workspace, and finds no such target in it.
    pub fn lacks(&self, wanted: &Target) -> bool {
        let Ok(metadata) = self.metadata() else {
            return false;
        };
        let kind = match wanted.kind {
            TargetKind::Doc => TargetKind::Lib,
            kind => kind,
        };
        let wanted = Target::new(&wanted.package, kind, &wanted.name);
        for package in &metadata.packages {
            for target in &package.targets {
                let found =
                    Target::new(&package.name, TargetKind::named(&target.kind), &target.name);
                if found == wanted && !target.is_custom_build() {
                    return false;
                }
            }
        }
        true
    }

    /// Cargo, to be started in this project.
    pub fn cargo(&self) -> Command {
        let mut cargo = match self.has_own_toolchain {
            // The one on `PATH` is rustup's, which chooses afresh.
            true => Command::new("cargo"),
            false => escargot::Cargo::new().into_command(),
        };
        cargo.current_dir(&self.directory).envs(&self.variables);
        for name in CHOSEN_TOOLCHAIN.iter().filter(|_| self.has_own_toolchain) {
            cargo.env_remove(name);
        }
        if self.hides_git {
            hide_hook_variables(&mut cargo);
        }
        cargo
    }

    /// The names of the variables by which a build script can find something in this folder.
    pub fn variables_leading_into(&self, folder: &Path) -> Vec<String> {
        let mut variables: BTreeMap<OsString, OsString> = env::vars_os().collect();
        variables.extend(self.variables.clone());
        let layers = Layers::read(&self.args, &self.directory);
        for name in layers.variable_names() {
            variables.extend(
                layers
                    .configured_variable(name)
                    .map(|value| (name.into(), value)),
            );
        }
        let mut names = Vec::new();
        for (name, value) in variables {
            let name = name.to_string_lossy().into_owned();
            // Cargo sets the first for each script itself. The rest lead to tools and their files.
            let is_harmless = name.starts_with("CARGO_MANIFEST_")
                || [
                    "OUT_DIR",
                    "CARGO_HOME",
                    "CARGO_TARGET_DIR",
                    "RUSTUP_HOME",
                    "PATH",
                ]
                .contains(&&*name);
            if Path::new(&value).starts_with(folder) && !is_harmless {
                names.push(name);
            }
        }
        names
    }

    /// Another version may need another lock file.
    pub fn unlocked(mut self) -> Self {
        if self.args.has("--frozen") && !self.args.has("--offline") {
            self.args.push("--offline", None);
        }
        self.args = self.args.without(&["--frozen", "--locked"]);
        self
    }

    /// The same project in a copy, whose files must be in place.
    pub fn relocated(&self, to: &Relocation) -> Self {
        let moved = |path: &Path| {
            let path = self.directory.join(path);
            PathBuf::from(to.apply(dunce::canonicalize(&path).unwrap_or(path).as_ref()))
        };
        let args = self.args.without(&["--manifest-path", "--target-dir"]);
        let mut args = args.map_values(|value| to.apply(value));
        if let Some(manifest) = self.args.values("--manifest-path").last() {
            args.push("--manifest-path", Some(moved(Path::new(manifest)).into()));
        }
        let root = moved(&self.workspace.root);
        // This version may lack the folder that we are in.
        let directory = moved(&self.directory);
        let directory = directory.ancestors().find(|up| up.is_dir());
        let directory = directory.unwrap_or(&root).to_owned();

        let mut variables = BTreeMap::from_iter(env::vars_os().filter_map(|(name, value)| {
            let moved = to.apply(&value);
            (moved != value).then_some((name, moved))
        }));
        // Two versions that share either folder would run each other's binaries. A test that
        // calls cargo sees the variables, and not our options.
        let target_dir = to.target_dir().to_owned();
        let layers = Layers::read(&args, &directory);
        // This version may have other secrets than the user's.
        mask_configured_variables(&args, &directory);
        if layers.get(&["build", "build-dir"]).is_some() {
            let dir = toml::Value::from(target_dir.display().to_string());
            args.push("--config", Some(format!("build.build-dir={dir}").into()));
            let name = variable(&["build", "build-dir"]);
            variables.insert(name.into(), target_dir.clone().into());
        }
        let is_set = env::var_os("CARGO_TARGET_DIR").is_some();
        if is_set || layers.get(&["build", "target-dir"]).is_some() {
            variables.insert("CARGO_TARGET_DIR".into(), target_dir.clone().into());
        }
        args.push("--target-dir", Some(target_dir.clone().into()));

        Self {
            args,
            has_own_toolchain: follows_toolchain_files()
                && toolchain_file(&directory) != toolchain_file(&self.directory),
            directory,
            workspace: Workspace {
                root,
                target_dir,
                ..self.workspace.clone()
            },
            // With them, a test's `git` would work on the user's repository.
            hides_git: true,
            variables,
        }
    }
}

/// Where cargo and rustup keep their own files. On some CI systems that is in the repository.
pub fn tool_homes() -> Vec<PathBuf> {
    let homes = ["CARGO_HOME", "RUSTUP_HOME"]
        .into_iter()
        .filter_map(env::var_os);
    homes
        .filter_map(|home| std::path::absolute(home).ok())
        .collect()
}

/// Whether rustup chose the toolchain, and not the user. An old rustup does not say.
fn follows_toolchain_files() -> bool {
    let source = env::var("RUSTUP_TOOLCHAIN_SOURCE").unwrap_or_default();
    env::var_os("RUSTUP_TOOLCHAIN").is_some()
        && !["cli", "env", "path-override"].contains(&&*source)
}

fn toolchain_file(directory: &Path) -> Option<Vec<u8>> {
    let folders = directory.ancestors();
    let mut files = folders.flat_map(|dir| TOOLCHAIN_FILES.map(|name| dir.join(name)));
    files.find_map(|file| fs::read(file).ok())
}
