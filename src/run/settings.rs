//! Where and how tests are run.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{CargoArgs, Parallel, Toolchain, Workspace};
use crate::model::Shard;

/// What to do when no test runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum NoTests {
    /// Pass, with a warning
    #[default]
    Warn,
    /// Fail the run
    Fail,
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub args: CargoArgs,
    pub toolchain: Toolchain,
    pub workspace: Workspace,
    /// Where cargo is started.
    pub directory: PathBuf,
    pub timeout: Option<Duration>,
    pub fail_fast: bool,
    pub no_tests: NoTests,
    pub in_colour: bool,
    pub shard: Option<Shard>,
    pub parallel: Option<Parallel>,
    /// The ids of the tests and whole suites to run, if not all.
    pub only: Option<BTreeSet<String>>,
    /// Whether to keep a git hook's variables from cargo and the tests.
    pub hides_git: bool,
    /// If these are the settings of a copy, those that the user gave.
    pub original: Option<Box<Self>>,
}

impl Settings {
    /// The run as the user gave it, in their own tree.
    pub fn original(&self) -> &Self {
        self.original.as_deref().unwrap_or(self)
    }

    /// The same run in a copy. `moved` gives the copy's path for one of the original's.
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
            let folder = toml::Value::from(target_dir.display().to_string());
            args.push("--config", Some(format!("build.build-dir={folder}").into()));
        }
        // Git keeps no empty folder, so the copy may lack the one that we are in.
        let directory = moved(&self.directory)
            .ancestors()
            .find(|up| up.is_dir())
            .map(Path::to_owned);
        let root = moved(&self.workspace.root);
        Self {
            args,
            directory: directory.unwrap_or_else(|| root.clone()),
            workspace: Workspace {
                root,
                target_dir,
                ..self.workspace.clone()
            },
            // With them, a test's `git` would work on the user's repository.
            hides_git: true,
            original: Some(Box::new(self.clone())),
            ..self.clone()
        }
    }

    /// The same run of other targets, such as `--test api`. The packages, and so the features, stay.
    pub fn selecting(&self, selector: &[String]) -> Self {
        Self {
            args: self.args.selecting(selector),
            ..self.clone()
        }
    }
}
