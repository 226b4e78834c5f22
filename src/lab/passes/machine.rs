//! Notices that a program, a library or a file outside the repository may have been removed.
//! Removing anything changes the folder that held it.

use std::env;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::process::Stamp;

/// Written whenever a shared library is installed or removed.
const LIBRARY_CACHE: &str = "/etc/ld.so.cache";
const MAX_NAMED: usize = 20;

/// Whether a folder that is searched for programs or libraries, or one that the error names, was
/// changed within `period`. Those in `own` are the project's.
pub fn has_changed(error: &str, period: &Range<SystemTime>, own: [&Path; 2]) -> bool {
    let mut places = vec![PathBuf::from(LIBRARY_CACHE)];
    for (name, value) in env::vars_os() {
        if name.to_string_lossy().to_uppercase().ends_with("PATH") {
            places.extend(env::split_paths(&value));
        }
    }
    let words = error.split(|c: char| c.is_whitespace() || "\"'`(),".contains(c));
    let paths = words.map(|word| Path::new(word.trim_end_matches([':', '.'])));
    let absolute = paths.filter(|path| path.is_absolute());
    places.extend(absolute.take(MAX_NAMED).map(Path::to_owned));

    for place in places {
        if !place.is_absolute() || own.iter().any(|folder| place.starts_with(folder)) {
            continue;
        }
        let nearest = place.ancestors().find(|above| above.exists());
        // Every program writes to these, so their times say nothing.
        let busy = [Some(env::temp_dir()), env::home_dir()];
        if busy.iter().any(|folder| folder.as_deref() == nearest) {
            continue;
        }
        let stamp = nearest.and_then(|path| Stamp::at(&crate::process::resolved(path)));
        if stamp.is_some_and(|stamp| period.contains(&stamp.modified())) {
            return true;
        }
    }
    false
}
