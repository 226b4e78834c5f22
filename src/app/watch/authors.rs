//! Tells the user's saves from what a run writes. The system does not say who wrote a file.
//!
//! Between runs, it is the user. During one, it is the user if the file is source code, and the run if
//! it is new. Any other file gets one more run, and is the run's own if that writes it too.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::process::FileChange;

/// A source file that has stopped so many runs in a row may be one that each build writes.
const MAX_RESTARTS: u32 = 8;

#[derive(Default)]
pub struct Authors {
    own: BTreeSet<PathBuf>,
    /// Whether the current run is made only for doubtful files.
    is_a_second_run: bool,
    /// How many runs in a row each file has stopped.
    restarts: BTreeMap<PathBuf, u32>,
}

impl Authors {
    pub fn while_idle(&mut self, changes: Vec<FileChange>) -> Vec<PathBuf> {
        let paths: Vec<PathBuf> = changes.into_iter().map(|change| change.path).collect();
        self.own.retain(|own| !paths.contains(own));
        paths
    }

    pub fn is_a_save(&self, change: &FileChange) -> bool {
        let path = &change.path;
        is_source(path) && !self.own.contains(path) && self.restarts.get(path) < Some(&MAX_RESTARTS)
    }

    /// The files that were saved, those that are doubtful, and those that are now taken for the run's own.
    pub fn after_a_run(
        &mut self,
        written: Vec<FileChange>,
    ) -> (Vec<PathBuf>, Vec<PathBuf>, Vec<PathBuf>) {
        let (mut saved, mut others) = (BTreeSet::new(), BTreeSet::new());
        for change in written {
            if self.is_a_save(&change) {
                saved.insert(change.path);
            } else if change.is_new || change.path.ends_with("Cargo.lock") {
                self.own.insert(change.path);
            } else if !self.own.contains(&change.path) {
                others.insert(change.path);
            }
        }
        let was_a_second_run = std::mem::take(&mut self.is_a_second_run);
        if !saved.is_empty() {
            self.restarts
                .retain(|path, _| saved.contains(path) || others.contains(path));
            for path in &saved {
                *self.restarts.entry(path.clone()).or_default() += 1;
            }
            return (saved.into_iter().collect(), Vec::new(), Vec::new());
        }
        let others: Vec<PathBuf> = others.into_iter().collect();
        if others.is_empty() || was_a_second_run {
            self.restarts.clear();
            self.own.extend(others.iter().cloned());
            return (Vec::new(), Vec::new(), others);
        }
        self.is_a_second_run = true;
        (Vec::new(), others, Vec::new())
    }
}

fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "rs") || path.ends_with("Cargo.toml")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What a run that wrote this file leads to.
    fn after(authors: &mut Authors, path: &str, is_new: bool) -> &'static str {
        let path = path.into();
        match authors.after_a_run(vec![FileChange { path, is_new }]) {
            (saved, ..) if !saved.is_empty() => "restart",
            (_, doubtful, _) if !doubtful.is_empty() => "again",
            _ => "wait",
        }
    }

    #[test]
    fn what_each_run_writes_stops_causing_runs_until_the_user_saves_it() {
        let mut authors = Authors::default();
        assert_eq!(
            [(); 3].map(|()| after(&mut authors, "out.txt", false)),
            ["again", "wait", "wait"]
        );
        assert_eq!(after(&mut authors, "new.txt", true), "wait");
        let (path, is_new) = ("out.txt".into(), false);
        authors.while_idle(vec![FileChange { path, is_new }]);
        assert_eq!(after(&mut authors, "out.txt", false), "again");
    }

    #[test]
    fn source_code_restarts_a_run_but_not_for_ever() {
        let mut authors = Authors::default();
        let steps = [(); 11].map(|()| after(&mut authors, "src/made.rs", false));
        assert_eq!(steps[..8], ["restart"; 8]);
        assert_eq!(steps[8..], ["again", "wait", "wait"]);
        assert_eq!(after(&mut authors, "src/lib.rs", false), "restart");
    }
}
