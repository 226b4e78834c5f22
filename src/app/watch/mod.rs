//! `--watch`: waits for a save, and stops a run that one has outdated.

mod earlier;
mod repeats;
mod sources;

use std::panic::resume_unwind;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::session::{Session, SessionOptions};
use crate::process::{Changes, FileChange, interrupted, resolved, set_outdated};
pub use earlier::EarlierRuns;
pub use repeats::Next;
use repeats::{Repeats, Stage};

const POLL: Duration = Duration::from_millis(50);

/// What a run writes may be written for this long after it, as when our own output goes to a file.
const AFTERMATH: Duration = Duration::from_secs(1);

/// After a save, running tests have this long to end by themselves, since one that is stopped cannot
/// clean up. They have longer if they may have changed one of the user's files.
const PATIENCE: Duration = Duration::from_secs(2);
const PATIENCE_FOR_A_FILE: Duration = Duration::from_secs(60);

pub struct Watch {
    root: PathBuf,
    changes: Changes,
    repeats: Repeats,
}

impl Watch {
    /// Watches the repository, or else the workspace. `outputs` are the reports that each run writes.
    pub fn open(options: SessionOptions<'_>, outputs: Vec<PathBuf>) -> Result<Self> {
        let session = Session::open(options)?;
        let (project, mut written) = (&session.project, outputs);
        written.push(project.workspace.target_dir.clone());
        written.extend(session.store.iter().map(|store| store.dir().to_owned()));
        let written = written
            .iter()
            .map(|path| resolved(&project.directory.join(path)));
        let root = session
            .repo()
            .map_or(&*project.workspace.root, |repo| repo.root());
        let root = resolved(root);
        Ok(Self {
            changes: Changes::under(&root, written.collect())?,
            root,
            repeats: Repeats::default(),
        })
    }

    /// Waits for a save, and returns the files. There are none after an interrupt. The user has been
    /// told that the last result may not hold for the files that are `in_doubt`.
    pub fn next_save(&mut self, in_doubt: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let (since, mut saved) = (Instant::now(), Vec::new());
        // To save again must be enough to end the doubt.
        self.changes.counts_rewrites = !in_doubt.is_empty();
        while saved.is_empty() && !interrupted() {
            let has_just_ended = since.elapsed() < AFTERMATH;
            for change in self.changes.within(POLL)? {
                if !(has_just_ended && in_doubt.contains(&change.path)) {
                    saved.push(change.path);
                }
            }
        }
        self.changes.counts_rewrites = false;
        self.repeats.forget(&saved);
        Ok(saved)
    }

    /// Makes a run, and stops it if a source file is saved meanwhile. The run sends the files that
    /// were compiled before it starts any test.
    pub fn during<T>(&mut self, run: impl FnOnce(Sender<Vec<PathBuf>>) -> T) -> Result<(T, Next)> {
        let (is_over, (sender, builds)) = (AtomicBool::new(false), mpsc::channel());
        let (result, written) = thread::scope(|scope| {
            let watching = scope.spawn(|| self.until(&is_over, builds));
            let result = {
                let _over = SetOnDrop(&is_over);
                run(sender)
            };
            (
                result,
                watching.join().unwrap_or_else(|panic| resume_unwind(panic)),
            )
        });
        set_outdated(false);
        let (written, stopped_at) = written?;
        Ok((result, self.repeats.after_a_run(&written, stopped_at)))
    }

    /// Returns what changed until the run was over, and where that stopped it, if it did.
    fn until(
        &mut self,
        is_over: &AtomicBool,
        builds: Receiver<Vec<PathBuf>>,
    ) -> Result<(Vec<FileChange>, Option<Stage>)> {
        let (mut written, mut stopped_at) = (Vec::new(), None);
        let (mut stage, mut saved_at) = (Stage::Building, None);
        loop {
            // The last look begins after the run, so that none of its writes is left for later.
            let is_the_last = is_over.load(SeqCst);
            written.extend(self.changes.within(POLL)?);
            for compiled in builds.try_iter() {
                let from_the_root =
                    |path: PathBuf| Some(path.strip_prefix(&self.root).ok()?.to_owned());
                self.repeats
                    .sources
                    .add(compiled.into_iter().filter_map(from_the_root));
                stage = Stage::Testing;
            }
            if is_the_last {
                return Ok((written, stopped_at));
            }
            if self.repeats.must_restart(&written) {
                let patience = match stage {
                    Stage::Building => Duration::ZERO,
                    Stage::Testing if self.repeats.may_be_in_use(&written) => PATIENCE_FOR_A_FILE,
                    Stage::Testing => PATIENCE,
                };
                if saved_at.get_or_insert_with(Instant::now).elapsed() >= patience {
                    stopped_at.get_or_insert(stage);
                    set_outdated(true);
                }
            }
        }
    }
}

/// A run that panics must end the watching too.
struct SetOnDrop<'a>(&'a AtomicBool);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, SeqCst);
    }
}
