//! A place outside the repository where one version after another is built and tested.

use std::fs::{self, File};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::command::records;
use super::content::{Content, Entry, Kind};
use super::lay_out::{lay_out, remove};
use super::repo::{LOCK_FILE, resolved};
use super::seed::seed;
use super::surroundings::{self, CARGO_CONFIGS, TOOLCHAIN_FILES};
use super::tree::Entries;
use super::{Repo, Tree, cache};
use crate::process::path_from_bytes;

const TARGET: &str = "target";

/// Stands for the root of the file system, so that `..` leads to like places in the copy.
const MIRROR: &str = "files";

/// A copy of the repository with a target folder of its own. It is locked until it is dropped.
#[derive(Debug)]
pub struct Checkout {
    repository: PathBuf,
    dir: PathBuf,
    /// Files that are in no tree, but that the user's own builds read.
    carried: Entries,
    _locks: [File; 2],
}

impl Checkout {
    /// Opens the workspace's copy of this name, waiting while another run uses it.
    /// It is in `cache`, or else in the usual place.
    pub fn open(cache: Option<&Path>, repo: &Repo, workspace: &Path, slot: &str) -> Result<Self> {
        let cache = &cache.map_or_else(|| cache::locate(repo.root()), |dir| Ok(dir.to_owned()))?;
        let workspace = resolved(workspace);
        let cannot = || format!("cannot make a copy in {}", cache.display());
        let (copies, in_use) = cache::claim(cache, &workspace).with_context(cannot)?;
        let dir = copies.join(slot);
        fs::create_dir_all(&dir).with_context(cannot)?;
        let lock = cache::lock(&dir.join("lock"))?;
        Ok(Self {
            repository: repo.root().to_owned(),
            carried: carried(repo, &workspace)?,
            dir,
            _locks: [lock, in_use],
        })
    }

    pub fn target_dir(&self) -> PathBuf {
        self.dir.join(TARGET)
    }

    /// Where an absolute path in the repository is in the copy. Other paths are unchanged.
    pub fn path_of(&self, original: &Path) -> PathBuf {
        if original.starts_with(&self.repository) {
            return self.mirrored(original);
        }
        // The repository may have been reached through a link.
        let mut ancestors: Vec<_> = original.ancestors().collect();
        ancestors.retain(|dir| dir.is_absolute());
        let inside = ancestors.into_iter().rev().find_map(|dir| {
            let real = Some(resolved(dir)).filter(|real| real.starts_with(&self.repository))?;
            Some(self.mirrored(&real.join(original.strip_prefix(dir).ok()?)))
        });
        inside.unwrap_or_else(|| original.to_owned())
    }

    /// Makes the copy's files equal the tree's.
    pub fn sync(&mut self, tree: &Tree) -> Result<()> {
        if !self.target_dir().exists() {
            // The sources must be newer than the seed, or cargo would run the sibling's tests.
            remove(&self.dir.join(MIRROR)).context("cannot clear the copy")?;
            seed(&self.dir, TARGET);
            fs::create_dir_all(self.target_dir())
                .context("cannot make the copy's target folder")?;
        }
        let mut files = self.carried.clone();
        files.extend(Entries::clone(&tree.entries));
        let mut wanted = Entries::new();
        for outside in surroundings::needed(&self.repository, &files, &self.dir) {
            wanted.insert(self.mirrored(&outside), Entry::link_to(&outside));
        }
        for (path, entry) in files {
            let is_inside = path.components().all(|c| matches!(c, Component::Normal(_)));
            ensure!(is_inside, "{} is not in the repository", path.display());
            // An absolute link into the repository would lead the tests back to the user's files.
            let entry = match entry.link_target() {
                Some(target) => Entry::link_to(&self.path_of(&target)),
                None => entry,
            };
            wanted.insert(self.mirrored(&self.repository.join(path)), entry);
        }
        lay_out(&self.dir.join(MIRROR), &wanted).context("cannot update the copy")
    }

    fn mirrored(&self, absolute: &Path) -> PathBuf {
        let is_root = |part: &Component| matches!(part, Component::Prefix(_) | Component::RootDir);
        let mut path = self.dir.join(MIRROR);
        path.extend(absolute.components().skip_while(is_root));
        path
    }
}

/// The workspace's lock file, and the settings of cargo and rustup that git ignores.
fn carried(repo: &Repo, workspace: &Path) -> Result<Entries> {
    let workspace = (workspace.strip_prefix(repo.root()))
        .with_context(|| format!("{} is not in the repository", workspace.display()))?;
    let mut settings = Vec::new();
    for dir in workspace.ancestors() {
        for name in CARGO_CONFIGS.iter().chain(&TOOLCHAIN_FILES) {
            if repo.root().join(dir).join(name).is_file() {
                settings.extend(dir.join(name).as_os_str().as_encoded_bytes());
                settings.push(0);
            }
        }
    }
    let check = repo.git(&["check-ignore", "-z", "--stdin"]);
    let ignored = check.input(&settings)?.output()?.stdout;
    let paths = records(&ignored).map(path_from_bytes);
    let files = paths.chain([workspace.join(LOCK_FILE)]).filter_map(|path| {
        let content = Content::Held(fs::read(repo.root().join(&path)).ok()?.into());
        let kind = Kind::Plain;
        Some((path, Entry { kind, content }))
    });
    Ok(files.collect())
}
