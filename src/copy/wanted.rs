//! Decides what a copy is to hold for one version.
//!
//! A file that git reports as unchanged is as it is on disk, and any other as git would check it
//! out.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Result, ensure};
use walkdir::WalkDir;

use super::ignored::{IgnoredFiles, MANIFEST};
use super::mirror::Mirror;
use super::surroundings::{Search, far_end, goes_up_midway};
use crate::cargo::Relocation;
use crate::git::{Content, Entries, Entry, LOCK_FILE, Repo, Tree};
use crate::model::Snapshot;
use crate::process::{TARGET_TAG, resolved};
use crate::text::{normalize, with_slashes};

/// What a copy is asked to hold.
#[derive(Clone, Copy)]
pub struct Version<'a> {
    pub tree: &'a Tree,
    pub has_ignored_files: bool,
}

/// Where the link leads that stands in for something absent. Nothing is there.
const NOWHERE: &str = ".absent-from-this-copy";
/// A larger ignored file is no setting, and is not searched for the repository's path.
const LARGEST_RELOCATED: u64 = 1 << 20;

/// All that a copy is to hold, apart from builds. The keys are paths in the copy.
#[derive(Debug, Default)]
pub struct Wanted {
    pub entries: Entries,
    /// The files that are in no version. They may hold secrets, and go when the run ends.
    pub private: BTreeSet<PathBuf>,
    /// Links to nowhere, each with the user's path that it stands in for. On most systems a link's
    /// access time tells whether anybody has tried to follow it.
    pub tripwires: BTreeMap<PathBuf, PathBuf>,
    /// The user's links, in folders that the copy links to, by which a test would get the working
    /// tree's files in place of this version's.
    pub links_to_other_versions: Vec<PathBuf>,
}

/// The ignored files, with the paths that they spell out pointed at the copy, as a `.env` needs.
pub fn relocated(ignored: &IgnoredFiles, to: &Relocation, repo: &Repo) -> Result<Entries> {
    let mut moved = Entries::new();
    for (path, entry) in ignored.gathered.entries.iter().chain(&ignored.settings) {
        let mut entry = entry.clone();
        if entry.is_file()
            && entry.content.len() <= LARGEST_RELOCATED
            && let Ok(text) = String::from_utf8(entry.content.bytes()?)
        {
            let new_text = to.apply(text.as_ref());
            if new_text != *text {
                entry.content = Content::spooled(new_text.as_encoded_bytes(), repo.spool())?;
            }
        }
        moved.insert(path.clone(), entry);
    }
    Ok(moved)
}

/// `relocated` holds the ignored files as this copy is to have them.
pub fn of_version(
    version: Version<'_>,
    ignored: &IgnoredFiles,
    relocated: &Entries,
    mut search: Search<'_>,
) -> Result<Wanted> {
    let (mirror, repo) = (search.mirror, search.finder.repo);
    let repository = repo.root();
    let mut files = Entries::new();
    for (path, entry) in version.tree.entries() {
        let is_inside = (path.components()).all(|part| matches!(part, Component::Normal(_)));
        ensure!(is_inside, "{} is not in the repository", path.display());
        files.insert(repository.join(path), entry.clone());
    }
    // A pattern under `members` would take the folder for a package with no manifest.
    let mut gone_packages = ignored.packages.clone();
    gone_packages.retain(|folder| !files.contains_key(&folder.join(MANIFEST)));
    let is_of_this_version = |path: &Path| !path.ancestors().any(|up| gone_packages.contains(up));

    let mut wanted = Wanted::default();
    for (path, entry) in relocated {
        let is_needed =
            version.has_ignored_files || entry.is_folder() || ignored.settings.contains_key(path);
        if is_needed && is_of_this_version(path) && add(&mut files, path, entry.clone()) {
            wanted.keep_private(mirror.place_of(path), entry);
        }
    }
    search.run(&files);
    for (path, entry) in &search.found.gathered.entries {
        let is_shared = (path.ancestors()).any(|up| search.found.gathered.shared.contains(up));
        if !is_shared && add(&mut files, path, entry.clone()) {
            wanted.keep_private(mirror.place_of(path), entry);
        }
    }
    for path in &search.found.linked {
        add(&mut files, path, Entry::link_to(path));
    }
    for (path, entry) in files {
        let entry = match entry.link_target() {
            Some(target) => Entry::link_to(&redirect(&path, &target, &search)),
            None => entry,
        };
        wanted.entries.insert(mirror.place_of(&path), entry);
    }
    wanted.make_room_for_target_dir(mirror.target_dir());

    let mut linked = BTreeSet::from_iter(&ignored.gathered.shared);
    linked.extend(&search.found.gathered.shared);
    let mut absent = Vec::from_iter(search.found.doubtful.union(&search.found.too_large));
    if search.has_todays_code {
        linked.extend(ignored.left_out.iter().chain(&ignored.left_out_of_target));
    } else {
        absent.extend(&ignored.left_out_of_target);
    }
    linked.retain(|path| is_of_this_version(path));
    for path in &linked {
        let links = links_back(path, repository);
        if path.ends_with("node_modules") {
            wanted.link_to(path, &links, &search);
            continue;
        }
        wanted.link_to(path, &BTreeMap::new(), &search);
        for link in links.into_keys() {
            let end = resolved(&link);
            let changed = version.tree.changed_paths(&repo.working_tree()?);
            if changed
                .iter()
                .any(|file| repository.join(file).starts_with(&end))
            {
                wanted.links_to_other_versions.push(link);
            }
        }
    }
    wanted.add_aliases(&search.found.named_ancestors, mirror);
    wanted.add_tripwires(absent, mirror);

    for (path, entry) in repo.git_files(version.tree, &unseen_by_git(&linked, mirror))? {
        wanted.entries.insert(mirror.root().join(path), entry);
    }
    Ok(wanted)
}

impl Wanted {
    fn keep_private(&mut self, path: PathBuf, entry: &Entry) {
        if entry.is_file() && !path.ends_with(LOCK_FILE) {
            self.private.insert(path);
        }
    }

    /// The user's may be a link to another disk. The copy's is always a folder of its own.
    fn make_room_for_target_dir(&mut self, target_dir: &Path) {
        for above in target_dir.ancestors() {
            self.entries.remove(above);
        }
        let (name, text) = TARGET_TAG;
        let tag = Entry::plain(text.into());
        self.entries.insert(target_dir.join(name), tag);
    }

    /// Links to one of the user's paths. A folder that holds any of `links_back` is linked entry by
    /// entry, so that those can lead into the copy. Only `node_modules` is used to such links.
    fn link_to(
        &mut self,
        path: &Path,
        links_back: &BTreeMap<PathBuf, PathBuf>,
        search: &Search<'_>,
    ) {
        let place = search.mirror.place_of(path);
        match links_back.range(path.to_owned()..).next() {
            Some((link, target)) if link == path => {
                let link = Entry::link_to(&redirect(link, target, search));
                add(&mut self.entries, &place, link);
            }
            Some((link, _)) if link.starts_with(path) => {
                for child in fs::read_dir(path).into_iter().flatten().flatten() {
                    self.link_to(&child.path(), links_back, search);
                }
            }
            _ => {
                add(&mut self.entries, &place, Entry::link_to(path));
            }
        }
    }

    fn add_aliases(&mut self, named_ancestors: &BTreeSet<PathBuf>, mirror: &Mirror) {
        for above in named_ancestors {
            if let Some((link, target)) = mirror.alias_of(above) {
                add(&mut self.entries, &link, Entry::link_to(target));
            }
        }
    }

    fn add_tripwires(&mut self, absent: Vec<&PathBuf>, mirror: &Mirror) {
        // Windows lets few users make links, and does not note their use.
        if !cfg!(unix) {
            return;
        }
        for path in absent {
            let place = mirror.place_of(path);
            if add(&mut self.entries, &place, Entry::link_to(NOWHERE.as_ref())) {
                self.tripwires.insert(place, path.clone());
            }
        }
    }
}

/// Adds the entry, unless that would make some path both a file and a folder. Returns whether it did.
fn add(entries: &mut Entries, path: &Path, entry: Entry) -> bool {
    let next = entries.range(path.to_owned()..).next();
    let is_taken = next.is_some_and(|(next, _)| next.starts_with(path));
    let mut above = path.ancestors().filter_map(|above| entries.get(above));
    if is_taken || above.any(|entry| !entry.is_folder()) {
        return false;
    }
    entries.insert(path.to_owned(), entry);
    true
}

/// The links near the top of a folder that lead out of it and into the repository, with their targets.
fn links_back(folder: &Path, repository: &Path) -> BTreeMap<PathBuf, PathBuf> {
    // `node_modules/@scope/package`
    const DEEPEST: usize = 2;
    let walk = WalkDir::new(folder).follow_root_links(false);
    let mut links = BTreeMap::new();
    for entry in walk.min_depth(1).max_depth(DEEPEST).into_iter().flatten() {
        if entry.file_type().is_symlink()
            && let Ok(target) = fs::read_link(entry.path())
        {
            let end = resolved(entry.path());
            if end.starts_with(repository) && !end.starts_with(folder) {
                links.insert(entry.into_path(), target);
            }
        }
    }
    links
}

/// What the copy of one of the user's links is to point at.
fn redirect(link: &Path, target: &Path, search: &Search<'_>) -> PathBuf {
    let mirror = search.mirror;
    let end = far_end(link, target);
    let end_in_copy = match mirror.own_place_of(&end) {
        Some(own) => own,
        None if search.has_todays_code && target.is_absolute() => return target.to_owned(),
        None if !search.has_todays_code && search.keeps_link(link, &end) => return end,
        None => mirror.place_of(&end),
    };
    let as_it_is = normalize(&mirror.place_of(link).with_file_name(target));
    if as_it_is == end_in_copy && !goes_up_midway(target) {
        return target.to_owned();
    }
    end_in_copy
}

/// Patterns for the copy's `.git/info/exclude`. One such as `node_modules/` matches no link.
fn unseen_by_git(linked: &BTreeSet<&PathBuf>, mirror: &Mirror) -> String {
    let mut places: Vec<PathBuf> = linked.iter().map(|path| mirror.place_of(path)).collect();
    places.push(mirror.target_dir().to_owned());
    let mut patterns = String::new();
    for place in places {
        if let Ok(path) = place.strip_prefix(mirror.root()) {
            patterns += &format!("/{}\n", with_slashes(&path.to_string_lossy()));
        }
    }
    patterns
}
