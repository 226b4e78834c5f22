//! Decides what follows a run during which files changed.
//!
//! The system does not say who wrote a file, so each such change puts the result in doubt. The run is
//! made again, but not for ever, since the tests may be the author. What is learnt here decides only
//! whether to run again: a result that stays in doubt is always said to be.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::sources::Sources;
use crate::process::FileChange;

/// A file that has changed in so many runs causes no other. People often save source code during a
/// run, and builds seldom write any.
const MAX_RUNS: u32 = 2;
const MAX_RUNS_FOR_SOURCE_CODE: u32 = 16;

#[derive(Default)]
pub struct Repeats {
    pub sources: Sources,
    /// In how many runs each file has changed.
    runs: BTreeMap<PathBuf, u32>,
    /// How many runs have left new files. Tests may give theirs ever new names, so they count as one.
    runs_with_new_files: u32,
}

/// What follows a run. Each has all the files that changed during it.
pub enum Next {
    /// It was stopped at this stage.
    Restart(Vec<PathBuf>, Stage),
    Repeat(Vec<PathBuf>),
    /// Its result is known to be up to date only if there are none.
    Wait(Vec<PathBuf>),
}

#[derive(Clone, Copy)]
pub enum Stage {
    Building,
    Testing,
}

impl Repeats {
    /// These were saved between runs, so they are the user's.
    pub fn forget(&mut self, saved: &[PathBuf]) {
        self.runs.retain(|path, _| !saved.contains(path));
    }

    /// Whether the run should stop for what has been `written` so far. A test may make new source files.
    pub fn must_restart(&self, written: &[FileChange]) -> bool {
        let is_a_save = |change: &FileChange| {
            let runs = self.runs.get(&change.path).copied().unwrap_or_default();
            self.sources.has(&change.path) && !change.is_new && runs < MAX_RUNS_FOR_SOURCE_CODE
        };
        together(written).iter().any(is_a_save)
    }

    /// Whether a file has changed that was there before, and that the build does not read. A test
    /// may have yet to put it back.
    pub fn may_be_in_use(&self, written: &[FileChange]) -> bool {
        let is_other = |change: &FileChange| {
            !change.is_new
                && !self.sources.has(&change.path)
                && !change.path.ends_with("Cargo.lock")
        };
        together(written).iter().any(is_other)
    }

    pub fn after_a_run(&mut self, written: &[FileChange], stopped_at: Option<Stage>) -> Next {
        let written = together(written);
        let has_new_files = written.iter().any(|change| change.is_new);
        self.runs_with_new_files += u32::from(has_new_files);
        let (mut changed, mut is_worth_a_run) = (Vec::new(), false);
        for FileChange { path, is_new, .. } in written {
            let runs = self.runs.entry(path.clone()).or_default();
            *runs += 1;
            if is_new {
                *runs = self.runs_with_new_files.max(*runs);
            }
            let max_runs = if self.sources.has(&path) {
                MAX_RUNS_FOR_SOURCE_CODE
            } else {
                MAX_RUNS
            };
            is_worth_a_run |= *runs < max_runs;
            changed.push(path);
        }
        if let Some(stage) = stopped_at {
            return Next::Restart(changed, stage);
        }
        if is_worth_a_run {
            return Next::Repeat(changed);
        }
        // A file that has used up its runs is remembered, since the suite that writes it is not in every
        // run. Source code is not: a save must soon stop a run again.
        self.runs.retain(|path, runs| {
            let is_written_by_tests = !self.sources.has(path) && *runs >= MAX_RUNS;
            changed.contains(path) || is_written_by_tests
        });
        if !has_new_files {
            self.runs_with_new_files = 0;
        }
        Next::Wait(changed)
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

    /// What follows a run during which these were written.
    fn after_all(repeats: &mut Repeats, written: &[FileChange]) -> &'static str {
        let stopped_at = repeats.must_restart(written).then_some(Stage::Building);
        match repeats.after_a_run(written, stopped_at) {
            Next::Restart(..) => "restart",
            Next::Repeat(_) => "again",
            Next::Wait(changed) if changed.is_empty() => "rest",
            Next::Wait(_) => "warn",
        }
    }

    fn after(repeats: &mut Repeats, path: &str, is_new: bool) -> &'static str {
        after_all(repeats, &[change(path, is_new, false)])
    }

    #[test]
    fn a_file_that_keeps_changing_stops_causing_runs_but_never_goes_unmentioned() {
        let mut repeats = Repeats::default();
        let steps = ["b", "a", "b", "b", "b"].map(|path| after(&mut repeats, path, false));
        assert_eq!(steps, ["again", "again", "warn", "warn", "warn"]);
        assert_eq!(after_all(&mut repeats, &[]), "rest");
        assert_eq!(after(&mut repeats, "b", false), "warn");
        repeats.forget(&["b".into()]);
        assert_eq!(after(&mut repeats, "b", false), "again");
    }

    #[test]
    fn new_files_stop_no_run_and_cause_none_once_each_run_has_left_some() {
        let mut repeats = Repeats::default();
        let steps = ["1.log", "2.log", "3.log", "4.rs"].map(|path| after(&mut repeats, path, true));
        assert_eq!(steps, ["again", "warn", "warn", "again"]);
        let passing = [change("5.rs", true, false), change("5.rs", false, true)];
        assert_eq!(after_all(&mut repeats, &passing), "rest");
    }

    #[test]
    fn source_code_restarts_a_run_but_not_for_ever() {
        let mut repeats = Repeats::default();
        let steps = [(); 17].map(|()| after(&mut repeats, "src/made.rs", false));
        assert_eq!(steps[..], [&["restart"; 16][..], &["warn"]].concat());
        assert_eq!(after(&mut repeats, "src/lib.rs", false), "restart");
    }

    #[test]
    fn a_build_that_replaces_its_source_file_with_one_of_a_new_name_comes_to_rest() {
        let mut repeats = Repeats::default();
        let comes_to_rest = (0..20).any(|run| {
            let (old, new) = (format!("{run}.rs"), format!("{}.rs", run + 1));
            let written = [change(&old, false, true), change(&new, true, false)];
            after_all(&mut repeats, &written) == "warn"
        });
        assert!(comes_to_rest);
    }
}
