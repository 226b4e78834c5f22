//! Where cargo is called, and with which arguments.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::hook_variables::hide_hook_variables;
use super::{CargoArgs, Workspace};

/// The user's workspace or a copy of it, with the arguments that choose its tests.
#[derive(Clone, Debug)]
pub struct Project {
    pub args: CargoArgs,
    pub workspace: Workspace,
    /// Where cargo is started.
    pub directory: PathBuf,
    /// Whether to keep a git hook's variables from cargo and the tests.
    pub hides_git: bool,
}

impl Project {
    /// Cargo, to be started in this project.
    pub fn cargo(&self) -> Command {
        let mut cargo = escargot::Cargo::new().into_command();
        cargo.current_dir(&self.directory);
        if self.hides_git {
            hide_hook_variables(&mut cargo);
        }
        cargo
    }

    /// The same project in a copy. `moved` gives the copy's path for one of the original's.
    pub fn relocated(&self, moved: &dyn Fn(&Path) -> PathBuf, target_dir: PathBuf) -> Self {
        let moved = |path: &Path| {
            let path = self.directory.join(path);
            moved(&path.canonicalize().unwrap_or(path))
        };
        // Another version may need another lock file.
        let mut args =
            self.args
                .without(&["--frozen", "--locked", "--manifest-path", "--target-dir"]);
        if self.args.has("--frozen") && !args.has("--offline") {
            args.push("--offline", None);
        }
        if let Some(manifest) = self.args.values("--manifest-path").last() {
            args.push("--manifest-path", Some(moved(Path::new(manifest)).into()));
        }
        args.push("--target-dir", Some(target_dir.clone().into()));
        if self.workspace.has_own_build_dir {
            // Two checkouts that share one would run each other's binaries.
            let dir = toml::Value::from(target_dir.display().to_string());
            args.push("--config", Some(format!("build.build-dir={dir}").into()));
        }
        let root = moved(&self.workspace.root);
        // Git keeps no empty directory, so the copy may lack the one that we are in.
        let directory = moved(&self.directory);
        let directory = directory.ancestors().find(|up| up.is_dir());
        Self {
            args,
            directory: directory.unwrap_or(&root).to_owned(),
            workspace: Workspace {
                root,
                target_dir,
                ..self.workspace.clone()
            },
            // With them, a test's `git` would work on the user's repository.
            hides_git: true,
        }
    }
}
