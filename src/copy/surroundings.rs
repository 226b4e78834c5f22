//! What a copy has around the repository: path dependencies, neighbours, settings, and the far ends
//! of links.
//!
//! Today's code gets links to them, and so writes where `cargo test` would. An older version gets
//! copies of those that it names, and finds the rest absent.
//!
//! What today's code gets; and what any other version does:
//!
//! - Ignored files, up to 200 MiB and 20,000 files, smallest folders first: a copy; a copy.
//! - Larger ignored folders: a link; absent.
//! - What a manifest, a link, a source file, a script or a variable names outside the repository,
//!   up to the same limits: a link; a copy.
//! - Anything else beside the repository, except hidden entries: a link; absent.
//! - `.env`, and the settings of cargo and rustup, in parent directories: a link; a copy.
//! - A link to a device, or to a program in a `bin` directory: the same link; the same link.
//! - What is listed under `shared`: a link; a link.
//!
//! The report also names a neighbour which no file names but a test tried to open, if the file
//! system records access times.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::{env, fs};

use super::gather::{Finder, Gathered};
use super::ignored::{CARGO_CONFIGS, MANIFEST};
use super::mentions::{Mention, Sources, in_settings, start_of_settings};
use super::mirror::Mirror;
use crate::cargo::TOOLCHAIN_FILES;
use crate::git::{Entries, Entry};
use crate::process::{is_program, resolved};
use crate::text::normalize;

/// A folder with more is no project's own, but a place such as `/tmp`.
const MAX_NEIGHBOURS: usize = 200;

/// It grows with each version of a run, so that nothing is read twice. All paths are the user's.
#[derive(Debug, Default)]
pub struct Surroundings {
    pub gathered: Gathered,
    /// What today's code has links to.
    pub linked: BTreeSet<PathBuf>,
    /// The neighbours, and what a version seems to name but is too large. If the copy has no such
    /// path, that is said only when a test reaches for it.
    pub doubtful: BTreeSet<PathBuf>,
    /// What a version names, and is too large to copy.
    pub too_large: BTreeSet<PathBuf>,
    /// The folders above the repository that a path goes down through.
    pub named_ancestors: BTreeSet<PathBuf>,
    /// The files that have been searched for paths, each with the id of its content.
    searched: BTreeSet<(PathBuf, String)>,
    /// What has been offered for copying, and whether it fitted.
    tried: BTreeMap<PathBuf, bool>,
}

/// One search for what a version needs.
pub struct Search<'a> {
    pub found: &'a mut Surroundings,
    pub finder: Finder<'a>,
    pub mirror: &'a Mirror,
    /// The folder of all copies.
    pub cache: &'a Path,
    pub has_todays_code: bool,
}

impl Search<'_> {
    /// `files` are the version's, by their absolute paths in the user's repository.
    pub fn run(&mut self, files: &Entries) {
        let repository = self.mirror.repository();
        for above in repository.ancestors().skip(1) {
            // Cargo would read twice what the copy inherits anyway, and join the lists in it.
            if !self.cache.starts_with(above) {
                self.settings_in(above);
            }
        }
        self.neighbours();
        let sources = Sources { repository, files };
        for (file, entry) in files {
            let key = (file.clone(), entry.content.id().to_owned());
            if !self.found.searched.insert(key) {
                continue;
            }
            if let Some(target) = entry.link_target() {
                self.link(file, &target);
            } else if let Some(from) = start_of_settings(file) {
                let toml = entry.content.bytes().unwrap_or_default();
                self.follow(in_settings(from, &toml));
            } else {
                self.follow(sources.in_file(file, entry));
            }
        }
        let workspace = repository.join(self.finder.repo.workspace());
        for (_, value) in env::vars_os() {
            self.follow(sources.in_text(&value.to_string_lossy(), &workspace));
        }
    }

    /// Hidden files are tools' settings, and no neighbours. Nor is a manifest, which cargo would
    /// read in its search for the workspace.
    fn neighbours(&mut self) {
        let parent = self.mirror.repository().parent();
        let entries = parent
            .into_iter()
            .flat_map(fs::read_dir)
            .flatten()
            .flatten();
        let entries: Vec<fs::DirEntry> = entries.take(MAX_NEIGHBOURS + 1).collect();
        if entries.len() > MAX_NEIGHBOURS {
            return;
        }
        for entry in entries {
            let path = entry.path();
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            if is_hidden
                || path.ends_with(MANIFEST)
                || path == self.mirror.repository()
                || self.cache.starts_with(&path)
            {
                continue;
            }
            if self.has_todays_code || self.finder.is_shared(&path) {
                self.need(&path, &[]);
            }
            self.found.doubtful.insert(path);
        }
    }

    fn settings_in(&mut self, folder: &Path) {
        // Rustup looks upwards for its files, and dotenvy for `.env`.
        for name in TOOLCHAIN_FILES.into_iter().chain([".env"]) {
            let file = folder.join(name);
            if file.is_file() {
                self.need(&file, &[&file]);
            }
        }
        if cargo_home() == Some(resolved(&folder.join(".cargo"))) {
            return;
        }
        for name in CARGO_CONFIGS {
            self.read_settings(&folder.join(name));
        }
    }

    /// Takes a manifest or a configuration outside the repository, and what it names.
    fn read_settings(&mut self, file: &Path) {
        let Some(from) = start_of_settings(file) else {
            return;
        };
        if file.is_file() && (self.found.searched).insert((file.to_owned(), String::new())) {
            self.need(file, &[file]);
            self.follow(in_settings(from, &fs::read(file).unwrap_or_default()));
        }
    }

    fn follow(&mut self, mentions: Vec<Mention>) {
        let repository = self.mirror.repository();
        for mention in mentions {
            let ancestors = mention.ancestors_named(repository);
            self.found.named_ancestors.extend(ancestors);
            let path = mention.destination();
            let Some(top) = self.top_of(&path) else {
                continue;
            };
            // A package may read anything in its own repository, so all of that is tried first.
            if !mention.is_a_guess {
                self.need(&path, &[&top, &path]);
            } else if !self.offer(&path, &[&top, &path]) {
                self.found.doubtful.insert(top);
            }
            // A package has dependencies of its own, and may inherit them from a workspace above it.
            if path.join(MANIFEST).is_file() {
                for above in path.ancestors() {
                    self.read_settings(&above.join(MANIFEST));
                }
            }
        }
    }

    fn link(&mut self, link: &Path, target: &Path) {
        let end = far_end(link, target);
        if self.mirror.own_place_of(&end).is_some() {
            return;
        }
        if self.has_todays_code || !self.keeps_link(link, &end) {
            self.need(&end, &[&end]);
        }
    }

    /// Whether an older version may keep this link, which leads out of the repository. An installed
    /// program is run and not written, and may work only where it is.
    pub fn keeps_link(&self, link: &Path, end: &Path) -> bool {
        let is_a_device = fs::metadata(end).is_ok_and(|end| !end.is_file() && !end.is_dir());
        let is_installed =
            is_program(end) && end.parent().is_some_and(|above| above.ends_with("bin"));
        is_a_device || is_installed || self.finder.is_shared(link)
    }

    /// Gives the copy this path, or notes that it lacks it.
    fn need(&mut self, path: &Path, choices: &[&Path]) {
        if !self.offer(path, choices) {
            let top = self.top_of(path);
            self.found.too_large.extend(top);
        }
    }

    /// Gives the copy this path. An older version gets the first of `choices` that is small enough,
    /// and if none is, the answer is false.
    fn offer(&mut self, path: &Path, choices: &[&Path]) -> bool {
        let Some(top) = self.top_of(path) else {
            return true;
        };
        if self.has_todays_code {
            self.found.linked.insert(top);
            return true;
        }
        let mut below_top = path.ancestors().filter(|above| above.starts_with(&top));
        if let Some(shared) = below_top.find(|above| self.finder.is_shared(above)) {
            self.found.gathered.shared.insert(shared.to_owned());
            return true;
        }
        choices.iter().any(|choice| self.take(choice))
    }

    /// Sets aside what is at the path, without its git history if need be. False if it does not fit.
    fn take(&mut self, path: &Path) -> bool {
        let tried = &self.found.tried;
        if path
            .ancestors()
            .any(|above| tried.get(above) == Some(&true))
        {
            return true;
        }
        if tried.contains_key(path) {
            return false;
        }
        if path.symlink_metadata().is_err() {
            // A test may be about to write it.
            if let Some(parent) = path.parent().filter(|parent| parent.is_dir()) {
                let entries = &mut self.found.gathered.entries;
                entries.insert(parent.to_owned(), Entry::folder());
            }
            return true;
        }
        for has_history in [true, false] {
            let is_skipped =
                |path: &Path| path == self.cache || !has_history && path.ends_with(".git");
            let Some(found) = self.finder.find(path, &is_skipped) else {
                continue;
            };
            if self.found.gathered.take(&found, self.finder.repo) {
                self.found.tried.insert(path.to_owned(), true);
                for file in &found.files {
                    let entry = self.found.gathered.entries.get(file);
                    if let Some(target) = entry.and_then(Entry::link_target) {
                        self.link(file, &target);
                    }
                }
                return true;
            }
        }
        self.found.tried.insert(path.to_owned(), false);
        false
    }

    /// The highest folder that holds the path but not the repository, if there is such a folder.
    fn top_of(&self, path: &Path) -> Option<PathBuf> {
        let repository = self.mirror.repository();
        if path.starts_with(repository) {
            return None;
        }
        let outside = path.ancestors();
        let top = outside
            .take_while(|above| !repository.starts_with(above))
            .last()?;
        top.symlink_metadata().ok()?;
        Some(top.to_owned())
    }
}

/// Where a link in the user's files leads, if other links are left aside.
pub fn far_end(link: &Path, target: &Path) -> PathBuf {
    let joined = link.parent().unwrap_or(link).join(target);
    if goes_up_midway(target) {
        return resolved(&joined);
    }
    normalize(&joined)
}

/// After a name, where `..` leads depends on whether that name is a link.
pub fn goes_up_midway(target: &Path) -> bool {
    let is_a_name = |component: &Component| matches!(component, Component::Normal(_));
    let mut rest = target.components().skip_while(|first| !is_a_name(first));
    rest.any(|component| component == Component::ParentDir)
}

fn cargo_home() -> Option<PathBuf> {
    let named = env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = named.or_else(|| Some(env::home_dir()?.join(".cargo")))?;
    Some(resolved(&home))
}
