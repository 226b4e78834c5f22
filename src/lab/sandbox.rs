//! A world of its own for one version: its files, its git, its variables and its temporary folder.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::site::Site;
use super::{Slot, Version};
use crate::cargo::{Project, Relocation, tool_homes};
use crate::git::{Checkout, IgnoredFiles, Repo, Tree, remove, resolved};
use crate::runner::{Event, Reporter, Suite};

/// Where programs on Unix and on Windows look for the temporary folder.
const TEMP_VARIABLES: [&str; 3] = ["TMPDIR", "TMP", "TEMP"];

/// It is locked for as long as it lasts.
pub struct Sandbox {
    checkout: Checkout,
    slot: Slot,
    relocation: Relocation,
    /// Not in the checkout, whose long path would not fit in the address of a socket.
    temp: TempDir,
    /// What it holds now, and whether with the ignored files.
    contents: Option<(Tree, bool, Site)>,
    /// Whether tests have run in it since.
    is_used: bool,
}

impl Sandbox {
    pub fn open(
        cache: Option<&Path>,
        repo: &Repo,
        site: &Site,
        slot: Slot,
        reporter: &dyn Reporter,
    ) -> Result<Self> {
        let home = &site.project;
        let name = match slot {
            Slot::Staged => "staged",
            Slot::Work => "work",
            Slot::Base => "base",
        };
        let checkout = Checkout::open(cache, repo, &home.workspace, name)?;
        if let Some(folder) = checkout.new_folder() {
            reporter.report(Event::FirstCopy(folder));
        }
        if !site.sources.is_empty() {
            (checkout.take_dependencies(&site.dependencies, &home.workspace.target_dir))
                .context("cannot make the copy's target folder")?;
        }
        Ok(Self {
            relocation: relocation(&checkout, repo, home),
            checkout,
            slot,
            temp: TempDir::new().context("cannot create a temporary folder")?,
            contents: None,
            is_used: false,
        })
    }

    /// Makes it hold the version, and nothing that a test has left.
    pub fn enter(
        &mut self,
        version: Version<'_>,
        ignored: &IgnoredFiles,
        home: &Project,
    ) -> Result<&mut Site> {
        let Version { tree, is_whole, .. } = version;
        let kept = (self.contents.take()).filter(|it| it.0 == *tree && it.1 == is_whole);
        let was_used = std::mem::take(&mut self.is_used);
        if was_used {
            remove(self.temp.path())
                .and_then(|()| fs::create_dir(self.temp.path()))
                .context("cannot empty the copy's temporary folder")?;
        }
        let contents = match kept {
            Some(kept) if was_used => self.checkout.reset().map(|()| kept)?,
            Some(kept) => kept,
            None => {
                self.checkout
                    .sync(tree, ignored, is_whole, &self.relocation)?;
                let project = home.relocated(&self.relocation);
                // What is staged is held to `--locked`, as the commit will be.
                let project = match self.slot {
                    Slot::Staged => project,
                    Slot::Work | Slot::Base => project.unlocked(),
                };
                (tree.clone(), is_whole, Site::new(project))
            }
        };
        Ok(&mut self.contents.insert(contents).2)
    }

    /// Call it after each build.
    pub fn keep_changes(&mut self) -> Result<()> {
        self.checkout.keep_changes()
    }

    /// Call it before the suites run.
    pub fn admit(&mut self, suites: &mut [Suite]) {
        self.is_used = true;
        for Suite {
            launcher,
            redirected,
            ..
        } in suites
        {
            let before = launcher.environment.clone();
            // Cargo's configuration may name the user's folders too.
            self.relocation.apply_to(launcher);
            for name in TEMP_VARIABLES {
                if name == TEMP_VARIABLES[0] || launcher.variable(name).is_some() {
                    (launcher.environment).insert(name.into(), self.temp.path().into());
                }
            }
            redirected.clone_from(&launcher.environment);
            redirected.retain(|name, value| before.get(name) != Some(value));
        }
    }

    /// The text as it would read if the test had run in the working tree.
    pub fn as_at_home(&self, text: &str) -> String {
        let users: PathBuf = env::temp_dir().components().collect();
        let own = self.temp.path().to_string_lossy();
        (self.relocation.undo(text)).replace(&*own, &users.to_string_lossy())
    }

    /// The copy of the repository's root.
    pub fn root(&self) -> PathBuf {
        self.checkout.root()
    }
}

fn relocation(checkout: &Checkout, repo: &Repo, home: &Project) -> Relocation {
    let target_dir = checkout.target_dir().to_owned();
    let mut moves = Vec::from_iter(tool_homes().into_iter().map(|home| (home.clone(), home)));
    moves.push((home.workspace.target_dir.clone(), target_dir.clone()));
    moves.push((repo.root().to_owned(), checkout.root()));
    // A variable may reach the repository through a link.
    for (_, value) in env::vars_os() {
        let path = PathBuf::from(value);
        let mut ancestors = path.ancestors().filter(|dir| dir.is_absolute());
        let alias = ancestors.find(|dir| *dir != repo.root() && resolved(dir) == repo.root());
        moves.extend(alias.map(|alias| (alias.to_owned(), checkout.root())));
    }
    Relocation::new(target_dir, moves)
}
