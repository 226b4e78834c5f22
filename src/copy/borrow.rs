//! Starts a copy's target folder from dependencies that have been built elsewhere.
//!
//! Registry and git dependencies are borrowed, except any whose build names a file in the
//! repository, or whose build script looks for the project. To learn which are current, `--staged`,
//! `--commit` and `drill` build in the working tree: the first time, and after a change of
//! `Cargo.lock` or of cargo's options. If the workspace has a build script, which could write among
//! the sources, they go by the user's last run instead.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::prying::prying_scripts;
use crate::cargo::{BuildParts, PROFILE_LOCKS, Project, parts_in, profile_of, tool_homes, unit_of};
use crate::process::{OwnFolder, interrupted};
use crate::text::normalize;

/// Cargo keeps this at the top of the folder in which it builds.
const AT_THE_TOP: &str = ".rustc_info.json";
/// A larger file is a library, and no list of what was read.
const LARGEST_LIST: u64 = 1 << 20;
/// A part has this name until it is whole.
const UNFINISHED: &str = "being-borrowed";

/// A place whose build has just named its dependencies: the working tree, or another copy.
pub struct Lender {
    /// A file or a folder of each unit, as cargo's messages gave it.
    pub units: BTreeSet<PathBuf>,
    /// The root of the repository there.
    pub repository: PathBuf,
    pub target_dir: PathBuf,
}

impl Lender {
    /// `repository` is the root of the repository in which the project was built.
    pub fn new(parts: &BuildParts, project: &Project, repository: PathBuf) -> Self {
        let mut units = parts.dependencies.clone();
        for out_dir in prying_scripts(parts, &project.variables_leading_into(&repository)) {
            units.remove(&out_dir);
        }
        Self {
            units,
            repository,
            target_dir: project.workspace.target_dir.clone(),
        }
    }

    /// Copies the units that `target_dir` lacks, except those that read inside the repository. What
    /// they read may differ in another version, and cargo would go on watching the lender's file.
    pub fn lend(&self, copy: &OwnFolder, target_dir: &Path) -> io::Result<()> {
        let mut by_profile: BTreeMap<&Path, BTreeSet<&str>> = BTreeMap::new();
        for unit in &self.units {
            if let Some(profile) = profile_of(unit) {
                let hashes = by_profile.entry(profile).or_default();
                hashes.extend(unit_of(unit, profile));
            }
        }
        for (profile, hashes) in by_profile {
            // With `build.build-dir` the units are elsewhere, and a copy keeps them in its target folder.
            let mut above = profile.ancestors().skip(1).take(2);
            let top = above.find(|folder| folder.join(AT_THE_TOP).exists());
            let below = profile.strip_prefix(top.unwrap_or(&self.target_dir));
            if let Ok(below) = below {
                self.lend_from(profile, hashes, copy, &target_dir.join(below))?;
            }
        }
        Ok(())
    }

    fn lend_from(
        &self,
        profile: &Path,
        mut hashes: BTreeSet<&str>,
        copy: &OwnFolder,
        own_profile: &Path,
    ) -> io::Result<()> {
        // A build that is under way may be rewriting them.
        let locks = PROFILE_LOCKS.map(|name| File::open(profile.join(name)).ok());
        for lock in locks.iter().flatten() {
            lock.try_lock_shared()?;
        }
        for (had, _) in parts_in(own_profile) {
            hashes.remove(had.as_str());
        }
        if hashes.is_empty() {
            return Ok(());
        }
        let mut parts = parts_in(profile);
        parts.retain(|(hash, _)| hashes.contains(hash.as_str()));
        for (hash, part) in &parts {
            if self.has_read_the_repository(part, profile) {
                hashes.remove(hash.as_str());
            }
        }
        parts.retain(|(hash, _)| hashes.contains(hash.as_str()));

        copy.create_folder(own_profile)?;
        // This marks the folder as a profile's. It may be there already.
        let _ = copy.create_file(&own_profile.join(PROFILE_LOCKS[0]));
        // Cargo builds a unit that lacks a whole part, but would not notice half of one.
        let unfinished = own_profile.join(UNFINISHED);
        for (_, part) in parts {
            let place = own_profile.join(part.strip_prefix(profile).map_err(io::Error::other)?);
            copy.create_folder(place.parent().unwrap_or(own_profile))?;
            copy.remove(&unfinished)?;
            let copied = copy_with_times(&part, copy, &unfinished);
            if let Err(error) = copied.and_then(|()| copy.rename(&unfinished, &place)) {
                copy.remove(&unfinished)?;
                return Err(error);
            }
        }
        Ok(())
    }

    /// Whether any text or link in the part names a path in the repository. That finds what the
    /// compiler listed, what a script asked cargo to watch, and what it wrote into generated code.
    fn has_read_the_repository(&self, part: &Path, profile: &Path) -> bool {
        for entry in WalkDir::new(part).follow_root_links(false) {
            let Ok(entry) = entry else { return true };
            if let Ok(target) = fs::read_link(entry.path()) {
                // The copy would write through it to the lender's files.
                let end = normalize(&entry.path().with_file_name(&target));
                let stays_in_the_part = target.is_relative() && end.starts_with(part);
                let is_lenders = end.starts_with(profile) || self.is_the_projects(&end, profile);
                if !stays_in_the_part && (is_lenders || target.is_relative()) {
                    return true;
                }
            } else if entry.file_type().is_file()
                && (entry.metadata()).is_ok_and(|file| file.len() <= LARGEST_LIST)
                && let Ok(text) = fs::read_to_string(entry.path())
                && self.names_the_repository(&text.replace("\\ ", " "), profile)
            {
                return true;
            }
        }
        false
    }

    fn names_the_repository(&self, text: &str, profile: &Path) -> bool {
        // A path may start at `OUT_DIR`, and climb out of it.
        for start in [&self.repository, profile] {
            let start = start.to_string_lossy();
            for (at, _) in text.match_indices(&*start) {
                let rest = &text[at + start.len()..];
                let ends_a_path = |c: char| c.is_whitespace() || "\"':;,)".contains(c);
                let length = start.len() + rest.find(ends_a_path).unwrap_or(rest.len());
                let path = normalize(Path::new(&text[at..at + length]));
                if self.is_the_projects(&path, profile) {
                    return true;
                }
            }
        }
        false
    }

    fn is_the_projects(&self, path: &Path, profile: &Path) -> bool {
        let belongs_to_a_tool = path.starts_with(profile)
            || path == self.target_dir
            || tool_homes().iter().any(|home| path.starts_with(home));
        path.starts_with(&self.repository) && !belongs_to_a_tool
    }
}

/// Cargo goes by the files' times.
fn copy_with_times(part: &Path, copy: &OwnFolder, to: &Path) -> io::Result<()> {
    for entry in WalkDir::new(part).follow_root_links(false) {
        let entry = entry?;
        let below = entry.path().strip_prefix(part).map_err(io::Error::other)?;
        let place: PathBuf = to.iter().chain(below).collect();
        let found = entry.path().symlink_metadata()?;
        if interrupted() {
            return Err(io::ErrorKind::Interrupted.into());
        } else if found.is_symlink() {
            copy.create_link(&fs::read_link(entry.path())?, &place)?;
        } else if found.is_dir() {
            copy.create_folder(&place)?;
        } else if found.is_file() {
            let mut file = copy.create_file(&place)?;
            io::copy(&mut File::open(entry.path())?, &mut file)?;
            file.set_modified(found.modified()?)?;
            file.set_permissions(found.permissions())?;
        }
    }
    Ok(())
}
