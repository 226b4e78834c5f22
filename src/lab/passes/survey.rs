//! Lists all that a test could look at in one place: the tree, and the workspace's programs.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use crate::cargo::{
    BuildParts, has_cargos_tag, hash_in, is_beside_builds, is_profile, profiles_in, tool_homes,
};
use crate::git::Repo;
use crate::model::FileRoles;
use crate::process::{Stamp, StoredPath, is_executable, resolved};
use crate::text::{digest, with_slashes};

/// The most files that are surveyed. Listing more would cost every run more than a record could
/// save.
pub const MAX_FILES: usize = 100_000;
/// In the name of a file, it stands for the target folder, wherever that is.
pub const TARGET: &str = "$TARGET";

/// Where to look.
pub struct Scope<'a> {
    /// The top of the repository or of its copy; or without git, of the workspace.
    pub root: PathBuf,
    pub target_dir: PathBuf,
    pub parts: &'a BuildParts,
    pub repo: Option<&'a Repo>,
    /// Our own folder.
    pub store: &'a Path,
    pub roles: &'a FileRoles,
}

/// The files at one moment. Each has a *name*: its path from the top, or from [`TARGET`].
#[derive(Default)]
pub struct Survey {
    pub files: BTreeMap<String, File>,
    /// Each folder's name, by its path with all links resolved, as the system reports it.
    pub folders: BTreeMap<PathBuf, String>,
    /// A digest of the names, modes and links, and of the patterns that left some out.
    pub names: String,
    /// For each name that counts, what is there.
    kinds: BTreeMap<String, String>,
}

pub struct File {
    pub path: PathBuf,
    pub stamp: Stamp,
}

struct Walk<'a> {
    scope: &'a Scope<'a>,
    survey: Survey,
    left_out: Vec<PathBuf>,
    pending: Vec<(PathBuf, String)>,
}

impl Survey {
    /// Lists the files as they are now. `None` if there are too many.
    pub fn take(scope: &Scope<'_>) -> Option<Self> {
        let mut left_out = tool_homes();
        left_out.extend([resolved(&scope.target_dir), resolved(scope.store)]);
        left_out.retain(|folder| !scope.root.starts_with(folder));
        let mut walk = Walk {
            scope,
            survey: Self::default(),
            left_out,
            pending: vec![(scope.root.clone(), String::new())],
        };
        walk.target_dir(&resolved(&scope.target_dir), TARGET);
        walk.finish_folders()?;
        let kinds = std::mem::take(&mut walk.survey.kinds);
        let words = kinds.iter().flat_map(|(name, kind)| [name, kind]);
        walk.survey.names = digest(words.chain(&scope.roles.harmless_patterns), 16);
        // These come and go with cargo's arguments, so their names do not count.
        walk.parts_of_units();
        walk.finish_folders()?;
        Some(Self {
            kinds,
            ..walk.survey
        })
    }

    /// A name that only one of the two has, or has with another mode.
    pub fn first_difference(&self, other: &Self) -> Option<String> {
        if self.names == other.names {
            return None;
        }
        let mut names = self.kinds.keys().chain(other.kinds.keys());
        names
            .find(|name| self.kinds.get(*name) != other.kinds.get(*name))
            .cloned()
    }

    /// The name of a file or a folder in one of the folders.
    pub fn name_of(&self, path: &Path) -> Option<String> {
        Some(join(self.folders.get(path.parent()?)?, path))
    }

    /// The names of the files that lie directly in a folder.
    pub fn files_in(&self, folder: &str) -> impl Iterator<Item = &str> {
        let start = match folder {
            "" => String::new(),
            _ => format!("{folder}/"),
        };
        let length = start.len();
        let from_there = self
            .files
            .range(start.clone()..)
            .map(|(name, _)| name.as_str());
        let below = from_there.take_while(move |name| name.starts_with(&start));
        below.filter(move |name| !name[length..].contains('/'))
    }
}

impl Walk<'_> {
    /// Lists the pending folders, and all below them. `None` if there are too many files.
    fn finish_folders(&mut self) -> Option<()> {
        while let Some((folder, name)) = self.pending.pop() {
            let earlier = self.survey.folders.insert(folder.clone(), name.clone());
            if earlier.is_some() {
                continue;
            }
            for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
                if let Ok(found) = entry.metadata() {
                    self.add(entry.path(), &name, &found);
                }
            }
            if self.survey.files.len() > MAX_FILES {
                return None;
            }
        }
        Some(())
    }

    /// Adds a file, a link or a folder. `folder` is the name of the folder that holds it.
    fn add(&mut self, path: PathBuf, folder: &str, found: &Metadata) {
        let name = join(folder, &path);
        if self.left_out.contains(&path) || self.is_other_worktree(&path, found) {
            return;
        }
        if path.ends_with(".git") {
            // A suite that uses git gets no record, so only whether it is there counts.
            self.survey.kinds.insert(name, String::new());
            return;
        }
        if !self.scope.roles.is_harmless(&name) {
            let link = if found.is_symlink() {
                fs::read_link(&path).unwrap_or_default()
            } else {
                PathBuf::new()
            };
            let (is_folder, is_read_only) = (found.is_dir(), found.permissions().readonly());
            let mode = (is_folder, is_read_only, is_executable(found));
            let kind = format!("{mode:?}{}", link.display());
            self.survey.kinds.insert(name.clone(), kind);
        }
        if found.is_file() {
            let stamp = Stamp::of(found);
            self.survey.files.insert(name, File { path, stamp });
        } else if found.is_symlink() {
            self.follow_to_the_users(&path, name);
        } else if found.is_dir() && has_cargos_tag(&path) {
            self.target_dir(&path, &name);
        } else if found.is_dir() && !self.scope.roles.is_harmless_as_a_whole(&name) {
            self.pending.push((path, name));
        }
    }

    fn is_other_worktree(&self, path: &Path, found: &Metadata) -> bool {
        found.is_dir() && (self.scope.repo).is_some_and(|repo| repo.is_other_worktree(path))
    }

    /// Follows a copy's link to one of the user's large or shared folders, which is part of its
    /// tree.
    fn follow_to_the_users(&mut self, link: &Path, name: String) {
        let Some(repo) = self.scope.repo else { return };
        let end = resolved(link);
        if repo.root() == self.scope.root || !end.starts_with(repo.root()) {
            return;
        }
        match fs::metadata(&end) {
            Ok(found) if found.is_file() => {
                let stamp = Stamp::of(&found);
                self.survey.files.insert(name, File { path: end, stamp });
            }
            Ok(_) if !self.scope.roles.is_harmless_as_a_whole(&name) => {
                self.pending.push((end, name))
            }
            _ => {}
        }
    }

    /// Adds what tests may know of a target folder: the programs under their plain names, and what
    /// people and scripts have put beside the builds.
    fn target_dir(&mut self, folder: &Path, name: &str) {
        self.add_some(folder, name, &is_beside_builds);
        let is_a_program = |path: &Path| {
            let name = path.file_name().unwrap_or_default();
            let is_cargos = name.as_encoded_bytes().starts_with(b".")
                || hash_in(name).is_some()
                || path.extension().is_some_and(|ending| ending == "d");
            !is_cargos && (path.is_file() || !is_one_of_cargos_folders(path))
        };
        for profile in profiles_in(folder) {
            for programs in [profile.join("examples"), profile] {
                let name = name_below(name, folder, &programs);
                self.add_some(&programs, &name, &is_a_program);
            }
        }
    }

    fn add_some(&mut self, folder: &Path, name: &str, is_wanted: &dyn Fn(&Path) -> bool) {
        let Ok(entries) = fs::read_dir(folder) else {
            return;
        };
        self.survey
            .folders
            .insert(folder.to_owned(), name.to_owned());
        for entry in entries.flatten() {
            if is_wanted(&entry.path())
                && let Ok(found) = entry.metadata()
            {
                self.add(entry.path(), name, &found);
            }
        }
    }

    /// Adds the libraries that rustdoc and the loader open, the test binaries' folders, and what
    /// build scripts generated.
    fn parts_of_units(&mut self) {
        let (parts, target_dir) = (self.scope.parts, resolved(&self.scope.target_dir));
        for output in &parts.outputs {
            let path = resolved(output);
            let (Some(folder), Ok(found)) = (path.parent(), path.metadata()) else {
                continue;
            };
            let folder_name = name_below(TARGET, &target_dir, folder);
            let name = join(&folder_name, &path);
            self.survey.folders.insert(folder.to_owned(), folder_name);
            if found.is_file() && !parts.test_binaries.contains_key(output) {
                let stamp = Stamp::of(&found);
                self.survey.files.insert(name, File { path, stamp });
            }
        }
        for (out_dir, _) in parts.local_scripts() {
            let out_dir = resolved(out_dir);
            let name = name_below(TARGET, &target_dir, &out_dir);
            self.pending.push((out_dir, name));
        }
    }
}

fn is_one_of_cargos_folders(path: &Path) -> bool {
    let names = ["build", "deps", "examples", "incremental"];
    names.iter().any(|name| path.ends_with(name)) || is_profile(path)
}

/// The name of what lies directly in the named folder.
fn join(folder: &str, path: &Path) -> String {
    let own = String::from(StoredPath::from(Path::new(
        path.file_name().unwrap_or_default(),
    )));
    match folder {
        "" => own,
        _ => format!("{folder}/{own}"),
    }
}

/// The name of `path`, which is below the `folder` called `name`. With `build.build-dir` a unit is
/// not below the target folder, and then its whole path is used.
fn name_below(name: &str, folder: &Path, path: &Path) -> String {
    let below = path.strip_prefix(folder).unwrap_or(path);
    format!("{name}/{}", with_slashes(&below.to_string_lossy()))
}
