//! Tells the user's saves from what a run writes. The system does not say who wrote a file.
//!
//! Between runs, it is the user. A file that changes during a run leads to another run, and is the
//! run's own only if it changes in each of several.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::process::FileChange;

/// In so many runs, with no pause between, a file must change to be the run's own. People often save source code
/// during a run, and builds seldom write any.
const RUNS_TO_BE_OWN: u32 = 2;
const RUNS_FOR_SOURCE_CODE: u32 = 16;
/// So many runs in a row that leave new files show that the tests do, under ever new names.
const RUNS_WITH_NEW_FILES: u32 = 3;

#[derive(Default)]
pub struct Authors {
    own: BTreeSet<PathBuf>,
    /// In how many runs each file has changed since the last pause.
    streaks: BTreeMap<PathBuf, u32>,
    /// How many runs in a row have left new files.
    runs_with_new_files: u32,
}

/// What happened to the files during a run.
#[derive(Default)]
pub struct Meanwhile {
    pub was_stopped: bool,
    /// Those that the user may have saved, and that need another run.
    pub changed: Vec<PathBuf>,
    /// Those that are now taken for the run's own.
    pub own: Vec<PathBuf>,
}

impl Authors {
    /// The files that were saved. Our own last words may go to a file too, so if the run `has_just_ended`,
    /// its own files do not count.
    pub fn while_idle(&mut self, changes: Vec<FileChange>, has_just_ended: bool) -> Vec<PathBuf> {
        let mut paths: Vec<PathBuf> = changes.into_iter().map(|change| change.path).collect();
        paths.retain(|path| !(has_just_ended && self.own.contains(path)));
        self.own.retain(|own| !paths.contains(own));
        paths
    }

    /// Whether the run should stop for what has been `written` so far. A test may make new source files.
    pub fn must_restart(&self, written: &[FileChange]) -> bool {
        let is_a_save = |change: &FileChange| {
            is_source(&change.path) && !change.is_new && !self.own.contains(&change.path)
        };
        together(written).iter().any(is_a_save)
    }

    pub fn after_a_run(&mut self, written: &[FileChange], was_stopped: bool) -> Meanwhile {
        let written = together(written);
        let is_written = |path: &PathBuf| written.iter().any(|change| change.path == *path);
        self.own.retain(|path| is_written(path) || !is_source(path));
        let has_new_files = written.iter().any(|change| change.is_new);
        self.runs_with_new_files = if has_new_files {
            self.runs_with_new_files + 1
        } else {
            0
        };
        let mut meanwhile = Meanwhile {
            was_stopped,
            ..Meanwhile::default()
        };
        for FileChange { path, is_new, .. } in written {
            if self.own.contains(&path) {
                continue;
            }
            let streak = self.streaks.entry(path.clone()).or_default();
            *streak += 1;
            let enough = if is_source(&path) {
                RUNS_FOR_SOURCE_CODE
            } else {
                RUNS_TO_BE_OWN
            };
            if *streak >= enough
                || is_new && self.runs_with_new_files >= enough.max(RUNS_WITH_NEW_FILES)
            {
                self.own.insert(path.clone());
                meanwhile.own.push(path);
            } else {
                meanwhile.changed.push(path);
            }
        }
        if !was_stopped && meanwhile.changed.is_empty() {
            self.streaks.clear();
        }
        meanwhile
    }
}

/// One change for each file, and none for a file that came and went.
fn together(written: &[FileChange]) -> Vec<FileChange> {
    let mut by_path: BTreeMap<&Path, FileChange> = BTreeMap::new();
    for change in written {
        by_path
            .entry(&change.path)
            .or_insert(change.clone())
            .is_gone = change.is_gone;
    }
    by_path
        .into_values()
        .filter(|change| !(change.is_new && change.is_gone))
        .collect()
}

fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "rs") || path.ends_with("Cargo.toml")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn change(path: &str, is_new: bool, is_gone: bool) -> FileChange {
        let path = path.into();
        FileChange {
            path,
            is_new,
            is_gone,
        }
    }

    /// What a run during which this file was written leads to.
    fn after(authors: &mut Authors, path: &str, is_new: bool) -> &'static str {
        let written = [change(path, is_new, false)];
        let meanwhile = authors.after_a_run(&written, authors.must_restart(&written));
        match (
            meanwhile.was_stopped,
            meanwhile.changed.len(),
            meanwhile.own.len(),
        ) {
            (true, ..) => "restart",
            (_, 1.., _) => "again",
            (_, _, 1..) => "warn",
            _ => "wait",
        }
    }

    #[test]
    fn only_a_file_that_changes_in_two_runs_stops_causing_runs() {
        let mut authors = Authors::default();
        let steps = ["b", "a", "b", "b", "c"].map(|path| after(&mut authors, path, false));
        assert_eq!(steps, ["again", "again", "warn", "wait", "again"]);
        let saved = || vec![change("b", false, false)];
        assert!(authors.while_idle(saved(), true).is_empty());
        assert_eq!(authors.while_idle(saved(), false).len(), 1);
        assert_eq!(after(&mut authors, "b", false), "again");
    }

    #[test]
    fn new_files_stop_no_run_and_cause_none_once_each_run_has_left_some() {
        let mut authors = Authors::default();
        let steps = ["1.log", "2.log", "3.log", "4.rs"].map(|path| after(&mut authors, path, true));
        assert_eq!(steps, ["again", "again", "warn", "again"]);
        let passing = [change("5.rs", true, false), change("5.rs", false, true)];
        assert!(!authors.must_restart(&passing));
        assert!(
            Authors::default()
                .after_a_run(&passing, false)
                .changed
                .is_empty()
        );
    }

    #[test]
    fn source_code_restarts_a_run_but_not_for_ever() {
        let mut authors = Authors::default();
        let steps = [(); 17].map(|()| after(&mut authors, "src/made.rs", false));
        assert_eq!(steps[..], [&["restart"; 16][..], &["wait"]].concat());
        assert_eq!(after(&mut authors, "src/lib.rs", false), "restart");
    }
}
