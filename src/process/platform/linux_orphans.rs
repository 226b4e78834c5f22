//! Linux lets a process take over its orphaned descendants, however well they have detached.

use std::path::Path;
use std::{fs, io};

use nix::sys::prctl::set_child_subreaper;
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{Pid, getpgid, getpgrp};

fn listing() -> io::Result<String> {
    fs::read_to_string(format!("/proc/self/task/{}/children", std::process::id()))
}

/// Orphans that cannot be listed would never be reaped, so then none is adopted.
pub fn adopt_orphans(adopts: bool) {
    let _ = set_child_subreaper(adopts && listing().is_ok());
}

/// Adopted orphans are among them.
pub fn main_threads_children() -> Vec<u32> {
    let listing = listing().unwrap_or_default();
    listing.split_whitespace().flat_map(str::parse).collect()
}

/// Whether the child has ended. If so, its id is free again.
pub fn reap(child: u32) -> bool {
    let child = Pid::from_raw(child.cast_signed());
    waitpid(child, Some(WaitPidFlag::WNOHANG)) != Ok(WaitStatus::StillAlive)
}

/// The child's process group, unless that is our own.
pub fn other_process_group(child: u32) -> Option<u32> {
    let group = getpgid(Some(Pid::from_raw(child.cast_signed()))).ok()?;
    if group == getpgrp() {
        return None;
    }
    Some(group.as_raw().cast_unsigned())
}

pub fn program_name(pid: u32) -> Option<String> {
    let name = fs::read(format!("/proc/{pid}/comm")).ok()?;
    Some(String::from_utf8_lossy(&name).trim_end().to_owned())
}

/// The name of a program in this folder that some process is running, other than ours and those
/// that started us, as `cargo xtask` does.
pub fn running_from(folder: &Path) -> Option<String> {
    let mut ours = Vec::new();
    let mut next = Some(std::process::id());
    while let Some(pid) = next {
        ours.extend(fs::read_link(format!("/proc/{pid}/exe")));
        next = parent_of(pid);
    }
    for process in fs::read_dir("/proc").ok()?.flatten() {
        if let Ok(program) = fs::read_link(process.path().join("exe"))
            && program.starts_with(folder)
            && !ours.contains(&program)
        {
            return program_name(process.file_name().to_str()?.parse().ok()?);
        }
    }
    None
}

fn parent_of(pid: u32) -> Option<u32> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"))?;
    parent.trim().parse().ok()
}

/// An id stays the child's own until it is reaped, so this cannot hit another process.
pub fn terminate(child: u32) {
    let _ = kill(Pid::from_raw(child.cast_signed()), Signal::SIGTERM);
}

pub fn kill_outright(child: u32) {
    let _ = kill(Pid::from_raw(child.cast_signed()), Signal::SIGKILL);
}
