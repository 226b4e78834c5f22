//! A world of its own for one version: its files, its git, its variables and its temporary folder.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::Slot;
use super::site::{Builder, Built, Site};
use crate::cargo::Project;
use crate::copy::{Checkout, IgnoredFiles, Version};
use crate::git::{Repo, Tree};
use crate::model::Target;
use crate::process::OwnFolder;
use crate::runner::{Event, Reporter, Suite};

/// Where programs on Unix and on Windows look for the temporary folder.
const TEMP_VARIABLES: [&str; 3] = ["TMPDIR", "TMP", "TEMP"];

/// It is locked for as long as it lasts.
pub struct Sandbox {
    pub checkout: Checkout,
    slot: Slot,
    /// Not in the checkout, whose long path would not fit in the address of a socket.
    temp: Scratch,
    held: Option<Held>,
    /// Whether tests have run in it since.
    is_used: bool,
    /// Whether it has been offered the dependencies that were built elsewhere.
    pub has_been_offered_dependencies: bool,
}

/// The version that a sandbox holds now.
struct Held {
    tree: Tree,
    has_ignored_files: bool,
    site: Site,
}

impl Sandbox {
    pub fn open(
        cache: Option<&Path>,
        repo: &Repo,
        home: &Project,
        slot: Slot,
        reporter: &dyn Reporter,
    ) -> Result<Self> {
        // These are in every path that a test sees, so they are short.
        let name = match slot {
            Slot::Staged => "s",
            Slot::Commit => "c",
            Slot::Work => "w",
            Slot::Base => "b",
        };
        let checkout = Checkout::open(cache, repo, &home.workspace, name, slot == Slot::Staged)?;
        if let Some(folder) = checkout.new_folder() {
            reporter.report(Event::FirstCopy(folder));
        }
        Ok(Self {
            checkout,
            slot,
            temp: Scratch::new().context("cannot create a temporary folder")?,
            held: None,
            is_used: false,
            has_been_offered_dependencies: false,
        })
    }

    /// Makes it hold the version, and nothing that a test has left.
    pub fn enter(
        &mut self,
        version: Version<'_>,
        ignored: &IgnoredFiles,
        home: &Project,
    ) -> Result<&mut Site> {
        let mut held = self.held.take().filter(|held| {
            held.tree == *version.tree && held.has_ignored_files == version.has_ignored_files
        });
        if std::mem::take(&mut self.is_used) {
            (self.temp.empty()).context("cannot empty the copy's temporary folder")?;
            if held.is_some() && !self.checkout.reset()? {
                held = None;
            }
        }
        let held = match held {
            Some(held) => held,
            None => self.lay_out(version, ignored, home)?,
        };
        Ok(&mut self.held.insert(held).site)
    }

    fn lay_out(
        &mut self,
        version: Version<'_>,
        ignored: &IgnoredFiles,
        home: &Project,
    ) -> Result<Held> {
        self.checkout.sync(version, ignored)?;
        let project = home.relocated(self.checkout.relocation());
        // What is staged is held to `--locked`, as the commit will be.
        let project = match self.slot {
            Slot::Staged | Slot::Commit => project,
            Slot::Work | Slot::Base => project.unlocked(),
        };
        Ok(Held {
            tree: version.tree.clone(),
            has_ignored_files: version.has_ignored_files,
            site: Site::new(project),
        })
    }

    /// That of the version which it holds.
    pub fn site(&self) -> Option<&Site> {
        self.held.as_ref().map(|held| &held.site)
    }

    /// Builds the version that has been entered.
    pub fn build(&mut self, targets: &[Target], builder: Builder<'_>) -> Result<Built> {
        let site = &mut self.held.as_mut().context("the copy is empty")?.site;
        while site.lacks(targets) {
            let building = self.checkout.begin_build()?;
            let built = site.build(targets, builder);
            if self
                .checkout
                .end_build(building, &site.parts, &site.project)?
            {
                return built;
            }
            site.forget_builds();
        }
        site.build(targets, builder)
    }

    /// Call it before the suites run.
    pub fn admit(&mut self, suites: &mut [Suite]) {
        self.is_used = true;
        for suite in suites {
            let launcher = &mut suite.launcher;
            let before = launcher.environment.clone();
            // Cargo's configuration may name the user's folders too.
            self.checkout.relocation().apply_to(launcher);
            for name in TEMP_VARIABLES {
                if name == TEMP_VARIABLES[0] || launcher.variable(name).is_some() {
                    (launcher.environment).insert(name.into(), self.temp.path().into());
                }
            }
            for (name, value) in &launcher.environment {
                if before.get(name) != Some(value) {
                    suite.changed_variables.insert(name.clone(), value.clone());
                }
            }
        }
    }

    /// The text as it would read if the test had run in the working tree.
    pub fn as_at_home(&self, text: &str) -> String {
        let users: PathBuf = env::temp_dir().components().collect();
        let own = self.temp.path().to_string_lossy().into_owned();
        (self.checkout.relocation().undo(text)).replace(&own, &users.to_string_lossy())
    }

    /// The copy of the repository's root.
    pub fn root(&self) -> PathBuf {
        self.checkout.root()
    }
}

/// A temporary folder for tests, inside one of our own, so that they may do anything to it.
struct Scratch {
    folder: OwnFolder,
    _removed_at_the_end: TempDir,
}

impl Scratch {
    fn new() -> std::io::Result<Self> {
        let outer = tempfile::Builder::new().prefix("fc").tempdir()?;
        let scratch = Self {
            folder: OwnFolder::open(outer.path())?,
            _removed_at_the_end: outer,
        };
        scratch.empty()?;
        Ok(scratch)
    }

    fn path(&self) -> PathBuf {
        self.folder.path().join("t")
    }

    fn empty(&self) -> std::io::Result<()> {
        self.folder.remove(&self.path())?;
        self.folder.create_folder(&self.path())
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // This also removes folders that a test made read-only.
        let _ = self.folder.remove(&self.path());
    }
}
