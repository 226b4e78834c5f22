//! Checks whether the machine lacks what a failure names. No probe writes, runs a program or
//! opens a socket.

pub mod named;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::model::{Failure, Probe};
use crate::process;
use crate::text::with_slashes;
use named::Thing;

/// An error that lists many things says little about any of them.
const MAX_PROBES: usize = 8;
/// A disk with less room than this is full: a failed write may have been cleaned up since.
const FULL_BELOW: u64 = 16 << 20;

type Variable<'a> = &'a dyn Fn(&str) -> Option<OsString>;

/// Looks at what the failure's own error and markers name, from the test's working folder and in
/// the test's environment.
pub fn probe(failure: &Failure, directory: &Path, variable: Variable) -> Vec<Probe> {
    let check = |thing| match thing {
        Thing::Variable(name) => Some(is_set(&name, variable)),
        Thing::Program(name) => is_installed(&name, directory, variable),
        Thing::File(path) => is_there(&path, directory),
        Thing::Disk => has_room(directory, variable),
        Thing::TimeZone => Some(setting("time zone", &["TZ"], variable)),
        Thing::Locale => Some(setting("locale", &["LC_ALL", "LC_CTYPE", "LANG"], variable)),
    };
    let things = named::things(failure).into_iter().take(MAX_PROBES);
    things.filter_map(check).collect()
}

fn found(subject: &str, finding: String, confirms: bool) -> Probe {
    Probe {
        subject: subject.to_owned(),
        finding,
        confirms,
    }
}

fn is_set(name: &str, variable: Variable) -> Probe {
    let (state, lacks) = match variable(name) {
        None => ("not set", true),
        Some(value) if value.is_empty() => ("set, but empty", false),
        Some(_) => ("set", false),
    };
    found(name, format!("`{name}` is {state}"), lacks)
}

fn is_installed(name: &str, directory: &Path, variable: Variable) -> Option<Probe> {
    if name.contains(['/', '\\']) {
        return is_there(name, directory);
    }
    let path = variable("PATH")?;
    let is_on_path = which::which_in(name, Some(path), directory).is_ok();
    let state = if is_on_path { "on" } else { "not on" };
    Some(found(
        name,
        format!("`{name}` is {state} PATH"),
        !is_on_path,
    ))
}

fn is_there(name: &str, directory: &Path) -> Option<Probe> {
    // Windows would contact the host in `\\host\share`.
    if with_slashes(name).starts_with("//") {
        return None;
    }
    let (state, lacks) = match fs::metadata(directory.join(name)).map_err(|error| error.kind()) {
        Ok(_) => ("exists", false),
        Err(ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            ("does not exist", !is_made_by_a_run(name))
        }
        Err(ErrorKind::PermissionDenied) => ("is in a folder that may not be read", false),
        Err(_) => return None,
    };
    Some(found(name, format!("`{name}` {state}"), lacks))
}

/// The code under test should have written such a file, or the test has removed it since.
fn is_made_by_a_run(name: &str) -> bool {
    let is_scratch =
        |part: &str| ["target", "tmp", "Temp"].contains(&part) || part.starts_with(".tmp");
    name.split(['/', '\\']).any(is_scratch) || Path::new(name).starts_with(env::temp_dir())
}

/// Reports on the fuller of the two disks that tests write to.
fn has_room(directory: &Path, variable: Variable) -> Option<Probe> {
    let temporary = variable("TMPDIR").map_or_else(env::temp_dir, PathBuf::from);
    let folders = [
        ("working", directory),
        ("temporary", &directory.join(temporary)),
    ];
    let (free, which) = (folders.into_iter())
        .filter_map(|(which, folder)| Some((process::free_space(folder)?, which)))
        .min()?;
    let finding = format!("the {which} folder's disk has {} MiB free", free >> 20);
    Some(found("disk", finding, free < FULL_BELOW))
}

/// These values are no secrets. They inform, and never confirm: no zone or locale is a wrong one.
fn setting(subject: &str, names: &[&str], variable: Variable) -> Probe {
    let first_set = names.iter().find_map(|name| {
        let value = variable(name).filter(|value| !value.is_empty())?;
        Some(format!("`{name}` is {:?}", value.to_string_lossy()))
    });
    let unset = || format!("no variable sets the {subject}, so the system's default applies");
    found(subject, first_set.unwrap_or_else(unset), false)
}
