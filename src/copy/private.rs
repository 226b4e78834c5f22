//! The list of a copy's files that may hold secrets. It is written before they are, so that they can
//! be removed however a run ends.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::process::{OwnFolder, path_from_bytes, start_watchdog, write_atomically};

/// The ending of the list's name. It lies beside the copy's folder.
pub const ENDING: &str = "private";

/// Call it before the files are written. Those of an earlier call must be gone by then.
pub fn announce(copy: &Path, files: &BTreeSet<PathBuf>) -> io::Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    // If we are killed, it has them removed.
    start_watchdog();
    let mut list = Vec::new();
    for file in files {
        list.extend(file.as_os_str().as_encoded_bytes());
        list.push(0);
    }
    write_atomically(&copy.with_extension(ENDING), &list)
}

/// Removes the listed files of a copy, whose lock the caller holds. `copies` is the folder above it.
pub fn remove(copies: &OwnFolder, copy: &Path) {
    let list = copy.with_extension(ENDING);
    let names = fs::read(&list).unwrap_or_default();
    for name in names.split(|&byte| byte == 0) {
        let file = path_from_bytes(name);
        // A test may have put a link in a folder's place, and then the file is not there.
        if file.starts_with(copy) && copies.remove(&file).is_err() {
            // Or it may have locked the folder.
            let mut folders: Vec<&Path> = file.ancestors().skip(1).collect();
            while let Some(folder) = folders.pop() {
                let _ = copies.open_up(folder);
            }
            let _ = copies.remove(&file);
        }
    }
    let _ = copies.remove(&list);
}
