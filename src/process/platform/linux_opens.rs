//! Linux tells which files are opened in a folder, by any process, through inotify.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use nix::errno::Errno;
use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify, WatchDescriptor};

/// The kernel holds 16,384 events, which is far more than come in this time.
const POLL: Duration = Duration::from_millis(5);

/// Notes the files that are opened in some folders, and which of those folders are listed.
pub struct OpenWatch {
    stop: Sender<()>,
    answer: Receiver<Option<BTreeSet<PathBuf>>>,
}

impl OpenWatch {
    /// `None` if the system will not watch them all.
    pub fn start<'a>(folders: impl IntoIterator<Item = &'a Path>) -> Option<Self> {
        let inotify = Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC).ok()?;
        let flags = AddWatchFlags::IN_OPEN | AddWatchFlags::IN_DONT_FOLLOW;
        let mut watched = HashMap::new();
        for folder in folders {
            watched.insert(inotify.add_watch(folder, flags).ok()?, folder.to_owned());
        }
        let (stop, stopped) = mpsc::channel();
        let (sender, answer) = mpsc::channel();
        // Closing inotify takes some milliseconds, so the thread answers first and is not joined.
        let listener = move || sender.send(listen(&inotify, &watched, &stopped));
        thread::Builder::new().spawn(listener).ok()?;
        Some(Self { stop, answer })
    }

    /// All that was opened since the start. `None` if some of it was missed.
    pub fn finish(self) -> Option<BTreeSet<PathBuf>> {
        drop(self.stop);
        self.answer.recv().ok()?
    }
}

fn listen(
    inotify: &Inotify,
    watched: &HashMap<WatchDescriptor, PathBuf>,
    stopped: &Receiver<()>,
) -> Option<BTreeSet<PathBuf>> {
    let mut opened = BTreeSet::new();
    loop {
        let is_last = stopped.recv_timeout(POLL) != Err(RecvTimeoutError::Timeout);
        loop {
            let events = match inotify.read_events() {
                Ok(events) => events,
                Err(Errno::EAGAIN) => break,
                Err(Errno::EINTR) => continue,
                Err(_) => return None,
            };
            for event in events {
                // Any other event says that some were lost, or that a folder is gone.
                if !event.mask.contains(AddWatchFlags::IN_OPEN) {
                    return None;
                }
                let mut path = watched.get(&event.wd)?.clone();
                path.extend(event.name);
                opened.insert(path);
            }
        }
        if is_last {
            return Some(opened);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::process::Command;

    use super::*;

    #[test]
    fn what_a_child_opens_or_lists_is_seen_and_nothing_else() {
        let scratch = tempfile::tempdir().unwrap();
        let (root, inner) = (scratch.path(), &scratch.path().join("inner"));
        fs::create_dir(inner).unwrap();
        for name in ["read", "unread", "inner/unread"] {
            fs::write(root.join(name), "").unwrap();
        }
        let watch = OpenWatch::start([root, inner]).unwrap();
        let mut child = Command::new("sh");
        child.args(["-c", "cat read; ls inner"]).current_dir(root);
        assert!(child.output().unwrap().status.success());
        let expected = BTreeSet::from([root.join("read"), inner.clone()]);
        assert_eq!(watch.finish(), Some(expected));
    }
}
