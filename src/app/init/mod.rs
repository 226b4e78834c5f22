//! `init`: writes a configuration to start from, and installs the git hook.

mod hook;

use std::fs::{self, OpenOptions};
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result};

use super::{Status, locate};
use crate::config;
pub use hook::Hook;

const TEMPLATE: &str = include_str!("template.toml");

pub fn run(manifest: Option<&Path>, hook: Option<Hook>) -> Result<Vec<Status>> {
    let metadata = locate::metadata(manifest)?;
    let root = metadata.workspace_root.as_std_path();
    // The hook goes first, so that a refusal leaves nothing behind.
    let hook = hook.map(|it| hook::install(root, it)).transpose()?;
    let path = root.join(config::FILE);
    let config = match create(&path, TEMPLATE, OpenOptions::new())? {
        true => status("Created", &path, "commit it with your code"),
        false => status("Kept", &path, "it is there already"),
    };
    Ok(hook.into_iter().chain([config]).collect())
}

/// Writes a new file. Returns false if anything has that name, even a link that leads nowhere.
fn create(path: &Path, text: &str, mut options: OpenOptions) -> Result<bool> {
    let cannot_write = || format!("cannot write {}", path.display());
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot create the folder {}", folder.display()))?;
    }
    let mut file = match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => return Ok(false),
        opened => opened.with_context(cannot_write)?,
    };
    // Half a file would pass for the user's own next time, and half a hook would pass every commit.
    file.write_all(text.as_bytes())
        .inspect_err(|_| drop(fs::remove_file(path)))
        .with_context(cannot_write)?;
    Ok(true)
}

fn status(verb: &'static str, path: &Path, remark: &str) -> Status {
    let what = format!("{}: {remark}", path.display());
    Status { verb, what }
}
