//! Linux tells which files are opened in a folder, by any process, through inotify.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use nix::errno::Errno;
use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify, WatchDescriptor};

use super::Opened;

/// The kernel holds 16,384 events, which is far more than come in this time.
const POLL: Duration = Duration::from_millis(10);

/// Notes the files that are opened in some folders, and which of those folders are listed. It cannot
/// tell who opened them, and does not see a question about a file's size or age.
pub struct OpenWatch {
    state: Arc<Mutex<State>>,
    /// Dropping it ends the thread that reads the events.
    _running: Sender<()>,
}

/// A stretch of time that is being observed. Several may overlap.
pub struct Period(usize);

struct State {
    inotify: Inotify,
    watched: HashMap<WatchDescriptor, PathBuf>,
    /// The folders that have been removed, and may be made again.
    removed: Vec<PathBuf>,
    periods: HashMap<usize, Watching>,
    next_period: usize,
}

struct Watching {
    /// Until one of these is opened, nothing counts.
    waits_for: BTreeSet<PathBuf>,
    /// `None` once something has been missed.
    paths: Option<Opened>,
}

impl OpenWatch {
    /// `None` if the system will not watch them all.
    pub fn start<'a>(folders: impl IntoIterator<Item = &'a Path>) -> Option<Self> {
        let mut state = State {
            inotify: Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC).ok()?,
            watched: HashMap::new(),
            removed: Vec::new(),
            periods: HashMap::new(),
            next_period: 0,
        };
        for folder in folders {
            state.watch(folder.to_owned())?;
        }
        let state = Arc::new(Mutex::new(state));
        let (running, stopped) = mpsc::channel();
        let shared = Arc::clone(&state);
        // Closing inotify takes some milliseconds, so this thread does it, and is not joined.
        let reader = move || {
            while stopped.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                lock(&shared).read_events();
            }
        };
        thread::Builder::new().spawn(reader).ok()?;
        Some(Self {
            state,
            _running: running,
        })
    }

    /// The period starts now; or, if any files are given, when the first of them is opened.
    pub fn begin(&self, waits_for: BTreeSet<PathBuf>) -> Period {
        let mut state = lock(&self.state);
        state.read_events();
        let mut paths = Some(Opened::default());
        for folder in std::mem::take(&mut state.removed) {
            if state.watch(folder).is_none() {
                paths = None;
            }
        }
        let id = state.next_period;
        state.next_period += 1;
        state.periods.insert(id, Watching { waits_for, paths });
        Period(id)
    }

    /// All that was opened in the period. `None` if some of it was missed, or it never started.
    pub fn end(&self, period: Period) -> Option<Opened> {
        let mut state = lock(&self.state);
        state.read_events();
        let opened = state.periods.remove(&period.0)?;
        if !opened.waits_for.is_empty() {
            return None;
        }
        opened.paths
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

impl State {
    /// `None` if the folder is there and cannot be watched.
    fn watch(&mut self, folder: PathBuf) -> Option<()> {
        let flags = AddWatchFlags::IN_OPEN
            | AddWatchFlags::IN_CLOSE_NOWRITE
            | AddWatchFlags::IN_DONT_FOLLOW;
        match self.inotify.add_watch(&folder, flags) {
            Ok(watch) => drop(self.watched.insert(watch, folder)),
            Err(Errno::ENOENT) => self.removed.push(folder),
            Err(_) => {
                self.removed.push(folder);
                return None;
            }
        }
        Some(())
    }

    fn read_events(&mut self) {
        loop {
            let events = match self.inotify.read_events() {
                Ok(events) => events,
                Err(Errno::EAGAIN) => return,
                Err(Errno::EINTR) => continue,
                Err(_) => return self.note(None, false),
            };
            for event in events {
                let mut path = self.watched.get(&event.wd).cloned();
                if event.mask.contains(AddWatchFlags::IN_IGNORED) {
                    // What is opened in a folder that is made again goes unseen, so it counts as listed.
                    self.removed.extend(self.watched.remove(&event.wd));
                } else if let Some(folder) = &mut path {
                    folder.extend(event.name);
                }
                // The event that says that others were lost has no folder.
                self.note(
                    path.as_deref(),
                    event.mask.contains(AddWatchFlags::IN_CLOSE_NOWRITE),
                );
            }
        }
    }

    /// With `None`, something was missed.
    fn note(&mut self, path: Option<&Path>, ends_a_read: bool) {
        for opened in self.periods.values_mut() {
            let (Some(path), Some(paths)) = (path, &mut opened.paths) else {
                opened.paths = None;
                continue;
            };
            if ends_a_read {
                if paths.all.contains(path) {
                    paths.to_read.insert(path.to_owned());
                }
                continue;
            }
            if opened.waits_for.contains(path) {
                opened.waits_for.clear();
            }
            if opened.waits_for.is_empty() && !paths.all.contains(path) {
                paths.all.insert(path.to_owned());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::process::Command;

    use super::*;

    #[test]
    fn each_period_has_what_a_child_opened_or_listed_in_it() {
        let scratch = tempfile::tempdir().unwrap();
        let (root, inner) = (scratch.path(), &scratch.path().join("inner"));
        fs::create_dir(inner).unwrap();
        for name in ["early", "mark", "unread", "inner/unread"] {
            fs::write(root.join(name), "").unwrap();
        }
        let watch = OpenWatch::start([root, inner]).unwrap();
        let opened = |script: &str, waits_for: &[&str]| {
            let period = watch.begin(waits_for.iter().map(|name| root.join(name)).collect());
            let mut child = Command::new("sh");
            child.args(["-c", script]).current_dir(root);
            assert!(child.output().unwrap().status.success());
            let paths = watch.end(period)?.all.into_iter();
            let names = paths.map(|path| path.file_name().unwrap().to_str().unwrap().to_owned());
            Some(names.collect::<Vec<_>>().join(" "))
        };
        assert_eq!(opened("cat early; ls inner", &[]).unwrap(), "early inner");
        assert_eq!(
            opened("cat early mark; ls inner", &["mark"]).unwrap(),
            "inner mark"
        );
        assert_eq!(opened("cat early", &["mark"]), None);
        opened("rm -r inner; mkdir inner; : > inner/new", &[]).unwrap();
        assert_eq!(opened("cat inner/new", &[]).unwrap(), "new");
    }
}
