//! A place outside the repository where one version after another is built and tested.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::command::records;
use super::content::{Entry, Kind};
use super::lay_out::{Layout, remove};
use super::repo::{LOCK_FILE, resolved};
use super::surroundings::{self, CARGO_CONFIGS};
use super::tree::Entries;
use super::{IgnoredFiles, Repo, Tree, cache, target_dir};
use crate::cargo::{Relocation, SHIM_FOLDER, TOOLCHAIN_FILES, Workspace};
use crate::process::{create_target_dir, path_from_bytes};
use crate::text::with_slashes;

/// Stands for the root of the file system, so that `..` leads to like places in the copy.
const MIRROR: &str = "files";
/// The target folder, where the user's is not in the repository.
const TARGET: &str = "target";
/// This file says that a build has written among the sources.
const BUILD_WRITES: &str = "build-writes";

/// A copy of the repository with a target folder of its own. It is locked until it is dropped.
#[derive(Debug)]
pub struct Checkout {
    repo: Repo,
    dir: PathBuf,
    /// Files that are in no tree, but that the user's own builds read.
    carried: Entries,
    /// The folder that it keeps is the target folder.
    layout: Layout,
    /// The copies of ignored files. They may hold secrets, and go when this is dropped.
    private: Vec<PathBuf>,
    is_first: bool,
    _locks: [File; 2],
}

impl Checkout {
    /// Opens the workspace's copy of this name, waiting while another run uses it.
    /// It is in `cache`, or else in the usual place.
    pub fn open(
        cache: Option<&Path>,
        repo: &Repo,
        workspace: &Workspace,
        slot: &str,
    ) -> Result<Self> {
        let cache =
            &cache.map_or_else(|| cache::locate(Some(repo.root())), |dir| Ok(resolved(dir)))?;
        let (root, target) = (resolved(&workspace.root), resolved(&workspace.target_dir));
        let cannot = || format!("cannot make a copy in {}", cache.display());
        let (copies, in_use) = cache::claim(cache, &root).with_context(cannot)?;
        let is_first = !fs::read_dir(&copies)?
            .flatten()
            .any(|it| it.path().is_dir());
        let dir = copies.join(slot);
        fs::create_dir_all(&dir).with_context(cannot)?;
        let lock = cache::lock(&dir.join("lock"))?;
        // Tests look for it beside the manifest, and for the manifest above their own binary.
        let kept = if target.starts_with(repo.root()) && !root.starts_with(&target) {
            remove(&dir.join(TARGET)).with_context(cannot)?;
            mirrored(&dir, &target)
        } else {
            dir.join(TARGET)
        };
        Ok(Self {
            repo: repo.clone(),
            carried: carried(repo, &root)?,
            layout: Layout {
                root: dir.join(MIRROR),
                wanted: Entries::new(),
                kept,
            },
            private: Vec::new(),
            is_first,
            dir,
            _locks: [lock, in_use],
        })
    }

    /// Starts from the dependencies that were built in the user's target folder.
    pub fn take_dependencies(&self, units: &BTreeSet<PathBuf>, users: &Path) -> Result<()> {
        if !self.target_dir().exists() {
            fs::create_dir_all(self.target_dir().parent().unwrap_or(&self.dir))?;
            create_target_dir(self.target_dir())?;
        }
        // Cargo builds whatever could not be copied.
        let _ = target_dir::take_units(units, users, self.target_dir());
        Ok(())
    }

    /// The folder of the workspace's copies, if this is the first of them.
    pub fn new_folder(&self) -> Option<&Path> {
        self.dir.parent().filter(|_| self.is_first)
    }

    /// The copy of the repository's root.
    pub fn root(&self) -> PathBuf {
        mirrored(&self.dir, self.repo.root())
    }

    pub fn target_dir(&self) -> &Path {
        &self.layout.kept
    }

    /// Where an absolute path in the repository is in the copy, also if a link leads there.
    pub fn path_of(&self, original: &Path) -> Option<PathBuf> {
        let mut ancestors: Vec<_> = original.ancestors().collect();
        ancestors.retain(|dir| dir.is_absolute());
        ancestors.into_iter().rev().find_map(|dir| {
            let real = Some(resolved(dir)).filter(|real| real.starts_with(self.repo.root()))?;
            let mut path = mirrored(&self.dir, &real);
            path.extend(original.strip_prefix(dir).ok()?);
            Some(path)
        })
    }

    /// Makes the copy's files equal the tree's, with the ignored files if it `is_whole`.
    /// `relocation` is for the paths that those spell out, as a `.env` does.
    pub fn sync(
        &mut self,
        tree: &Tree,
        ignored: &IgnoredFiles,
        is_whole: bool,
        relocation: &Relocation,
    ) -> Result<()> {
        if !self.target_dir().exists() {
            self.seed()
                .context("cannot make the copy's target folder")?;
        }
        self.layout.wanted = self.wanted(tree, ignored, is_whole, relocation)?;
        target_dir::tidy(self.target_dir(), SHIM_FOLDER)?;
        target_dir::forget_programs(self.target_dir())?;
        // Cargo would not notice that what a build script wrote is gone, or is another version's.
        let must_rebuild =
            self.dir.join(BUILD_WRITES).exists() || !is_whole && ignored.holds_rust();
        (self.layout.apply(must_rebuild)).context("cannot update the copy")?;
        Ok(remove(&self.dir.join(BUILD_WRITES))?)
    }

    /// Call it after a build: what that wrote among the sources belongs to this version.
    pub fn keep_changes(&mut self) -> Result<()> {
        let files = self
            .layout
            .adopt_changes()
            .context("cannot read the copy")?;
        let is_a_tools = |it: &PathBuf| it.ends_with(LOCK_FILE) || it.iter().any(|it| it == ".git");
        if !files.iter().all(is_a_tools) {
            fs::write(self.dir.join(BUILD_WRITES), "")?;
        }
        Ok(())
    }

    /// Undoes what tests have done.
    pub fn reset(&self) -> Result<()> {
        target_dir::tidy(self.target_dir(), SHIM_FOLDER)?;
        self.layout.apply(false).context("cannot update the copy")
    }

    fn seed(&self) -> Result<()> {
        // The sources must be newer than the seed, or cargo would run the sibling's tests.
        remove(&self.layout.root)?;
        let target = self.target_dir();
        fs::create_dir_all(target.parent().unwrap_or(&self.dir))?;
        target_dir::seed(&self.dir, target.strip_prefix(&self.dir)?);
        Ok(create_target_dir(target)?)
    }

    fn wanted(
        &mut self,
        tree: &Tree,
        ignored: &IgnoredFiles,
        is_whole: bool,
        relocation: &Relocation,
    ) -> Result<Entries> {
        let (repository, root) = (self.repo.root(), self.root());
        let has_room = |(path, _): &(&PathBuf, &Entry)| {
            // A pattern under `members` would take the folder for a package with no manifest.
            let is_gone = |up: &Path| ignored.is_package(up) && !tree.holds(&up.join("Cargo.toml"));
            !tree.holds_below(path) && !path.ancestors().any(|up| tree.holds(up) || is_gone(up))
        };
        let extra = ignored.entries.iter();
        let extra = extra.filter(|(_, entry)| is_whole || entry.is_folder());
        let mut files = Entries::clone(&tree.entries);
        for (path, entry) in extra.chain(&self.carried).filter(has_room) {
            if matches!(entry.kind, Kind::Plain | Kind::Executable) && !path.ends_with(LOCK_FILE) {
                self.private.push(root.join(path));
            }
            let moved = |text: &str| relocation.apply(text.as_ref()).into_encoded_bytes();
            files.insert(path.clone(), entry.map_text(moved));
        }

        let mut wanted = Entries::new();
        for outside in surroundings::needed(repository, &files, &self.dir) {
            wanted.insert(mirrored(&self.dir, &outside), Entry::link_to(&outside));
        }
        let shared = ignored.shared.iter().filter(has_room);
        wanted.extend(shared.map(|(path, link)| (root.join(path), link.clone())));
        // A pattern such as `node_modules/` matches no link.
        let unseen = ignored.shared.keys().map(PathBuf::as_path);
        let unseen = unseen.chain(self.target_dir().strip_prefix(&root));
        let exclude = unseen.map(|path| format!("/{}\n", with_slashes(&path.to_string_lossy())));
        let exclude = String::from_iter(exclude);
        files.extend(self.repo.git_files(&tree.revision, exclude.as_bytes())?);
        for (path, entry) in files {
            let is_inside = path.components().all(|c| matches!(c, Component::Normal(_)));
            ensure!(is_inside, "{} is not in the repository", path.display());
            // An absolute link into the repository would lead the tests back to the user's files.
            let moved = entry.link_target().and_then(|target| self.path_of(&target));
            wanted.insert(
                root.join(path),
                moved.map_or(entry, |it| Entry::link_to(&it)),
            );
        }
        Ok(wanted)
    }
}

impl Drop for Checkout {
    fn drop(&mut self) {
        // A test may have put a link in a folder's place.
        let is_in_the_copy = |file: &&PathBuf| file.parent().is_some_and(|it| resolved(it) == it);
        for file in self.private.iter().filter(is_in_the_copy) {
            // What stays is replaced or removed when the copy is next used.
            let _ = remove(file);
        }
    }
}

fn mirrored(dir: &Path, absolute: &Path) -> PathBuf {
    let is_root = |part: &Component| matches!(part, Component::Prefix(_) | Component::RootDir);
    let mut path = dir.join(MIRROR);
    path.extend(absolute.components().skip_while(is_root));
    path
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
        let entry = Entry::plain(fs::read(repo.root().join(&path)).ok()?);
        Some((path, entry))
    });
    Ok(files.collect())
}
