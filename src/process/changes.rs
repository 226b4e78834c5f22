//! Tells which of a project's files have changed.
//!
//! The system's events only say that it is time to look. What counts is how the files differ from
//! the last look, so an editor's way of saving, a new folder or a lost event needs no rule.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result};
use ignore::{DirEntry, WalkBuilder};
use notify::{RecommendedWatcher, RecursiveMode, Watcher};

use crate::text::digest;

/// A save is often several writes, and a checkout many. They are over after this long with none.
const QUIET: Duration = Duration::from_millis(60);
const MAX_WAIT_FOR_QUIET: Duration = Duration::from_secs(1);
/// A larger file that is written is taken to have changed, and is not read.
const MAX_COMPARED_BYTES: u64 = 16 << 20;

/// A file that was written with other contents, added or removed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChange {
    /// From the root that is watched.
    pub path: PathBuf,
    pub is_new: bool,
    pub is_gone: bool,
}

/// Watches the files under a folder that git does not ignore.
pub struct Changes {
    /// Whether a file that is written with the same contents counts too.
    pub counts_rewrites: bool,
    root: PathBuf,
    skipped: Vec<PathBuf>,
    watcher: RecommendedWatcher,
    events: Receiver<()>,
    /// Each is watched by itself, so that an ignored one costs nothing. With its time of creation, since
    /// one that was removed and made again needs a new watch.
    folders: BTreeMap<PathBuf, Option<SystemTime>>,
    /// Each file's time and length.
    files: BTreeMap<PathBuf, (Option<SystemTime>, u64)>,
    /// Of the files that have been written since the start.
    digests: BTreeMap<PathBuf, String>,
}

impl Changes {
    pub fn under(root: &Path, skipped: Vec<PathBuf>) -> Result<Self> {
        let (sender, events) = mpsc::channel();
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            if !event.is_ok_and(|event| event.kind.is_access()) {
                let _ = sender.send(());
            }
        });
        let mut changes = Self {
            counts_rewrites: false,
            root: root.to_owned(),
            skipped,
            watcher: watcher.context("cannot watch for changes")?,
            events,
            folders: BTreeMap::new(),
            files: BTreeMap::new(),
            digests: BTreeMap::new(),
        };
        changes.files = changes.look()?;
        Ok(changes)
    }

    /// Those since the last call. It waits at most about `limit` for the first.
    pub fn within(&mut self, limit: Duration) -> Result<Vec<FileChange>> {
        if self.events.recv_timeout(limit).is_err() {
            return Ok(Vec::new());
        }
        let since = Instant::now();
        while self.events.recv_timeout(QUIET).is_ok() && since.elapsed() < MAX_WAIT_FOR_QUIET {}
        let files = self.look()?;
        let before = std::mem::replace(&mut self.files, files);
        let paths: BTreeSet<&PathBuf> = before.keys().chain(self.files.keys()).collect();
        let mut changes = Vec::new();
        for path in paths
            .into_iter()
            .filter(|path| before.get(*path) != self.files.get(*path))
        {
            let is_small = self
                .files
                .get(path)
                .is_some_and(|(_, length)| *length <= MAX_COMPARED_BYTES);
            let contents = if is_small { fs::read(path).ok() } else { None };
            let now = contents.map(|bytes| digest([bytes], 16));
            let then = match &now {
                Some(now) => self.digests.insert(path.clone(), now.clone()),
                None => self.digests.remove(path),
            };
            if now.is_none() || now != then || self.counts_rewrites {
                changes.push(FileChange {
                    path: path.strip_prefix(&self.root).unwrap_or(path).to_owned(),
                    is_new: !before.contains_key(path),
                    is_gone: !self.files.contains_key(path),
                });
            }
        }
        Ok(changes)
    }

    fn watch(&mut self, folder: &Path) -> Result<()> {
        match self.watcher.watch(folder, RecursiveMode::NonRecursive) {
            // It has gone again, or is not ours to read.
            Err(_) if fs::read_dir(folder).is_err() => Ok(()),
            watched => watched.with_context(|| {
                format!(
                    "cannot watch {}; have git ignore the folders that the tests do not need",
                    folder.display()
                )
            }),
        }
    }

    /// Lists the files, and watches each folder before it is listed.
    fn look(&mut self) -> Result<BTreeMap<PathBuf, (Option<SystemTime>, u64)>> {
        let skipped = self.skipped.clone();
        let is_wanted = move |entry: &DirEntry| {
            entry.depth() == 0 || !skipped.iter().any(|it| it == entry.path()) && !is_a_tools(entry)
        };
        let mut walk = WalkBuilder::new(&self.root);
        // As git reads them: a `.gitignore` above the repository does not count.
        walk.hidden(false)
            .ignore(false)
            .parents(false)
            .require_git(false)
            .filter_entry(is_wanted);
        let (mut files, mut folders) = (BTreeMap::new(), BTreeMap::new());
        for entry in walk.build().flatten() {
            if entry.file_type().is_some_and(|kind| kind.is_dir()) {
                let created = entry
                    .metadata()
                    .ok()
                    .and_then(|folder| folder.created().ok());
                if created.is_none() || self.folders.get(entry.path()) != Some(&created) {
                    self.watch(entry.path())?;
                }
                folders.insert(entry.into_path(), created);
            } else if let Some(file) = fs::metadata(entry.path()).ok().filter(|it| it.is_file()) {
                files.insert(entry.into_path(), (file.modified().ok(), file.len()));
            }
        }
        for gone in self
            .folders
            .keys()
            .filter(|folder| !folders.contains_key(*folder))
        {
            let _ = self.watcher.unwatch(gone);
        }
        self.folders = folders;
        Ok(files)
    }
}

/// Git's folder, a build's, what an editor keeps beside an open file, or a snapshot that awaits review.
fn is_a_tools(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_an_editors = name.starts_with('#')
        || name.starts_with(".#")
        || [".swp", ".swx", "~"].iter().any(|end| name.ends_with(end));
    let is_a_cache = entry.file_type().is_some_and(|kind| kind.is_dir())
        && entry.path().join("CACHEDIR.TAG").exists();
    let is_instas = name.ends_with(".snap.new") || name.ends_with(".pending-snap");
    [".git", ".jj", ".hg"].contains(&&*name) || is_instas || is_an_editors || is_a_cache
}
