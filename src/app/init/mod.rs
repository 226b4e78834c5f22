//! `init`: writes a configuration to start from, and installs the git hook.

mod hook;

use std::fs::{self, OpenOptions};
use std::io::Write;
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
    let mut done = Vec::new();
    if let Some(hook) = hook {
        done.push(hook::install(root, hook)?);
    }
    let path = root.join(config::FILE);
    let config = if create(&path, TEMPLATE, OpenOptions::new())? {
        status("Created", &path, "commit it with your code")
    } else {
        status("Kept", &path, "it is there already")
    };
    done.push(config);
    Ok(done)
}

/// Writes a new file. Returns false if anything has that name, even a link that leads nowhere.
fn create(path: &Path, text: &str, mut options: OpenOptions) -> Result<bool> {
    let cannot_write = || format!("cannot write {}", path.display());
    if path.symlink_metadata().is_ok() {
        return Ok(false);
    }
    let folder = path.parent().with_context(cannot_write)?;
    fs::create_dir_all(folder)
        .with_context(|| format!("cannot create the folder {}", folder.display()))?;
    // Half a file would pass for the user's own next time, and half a hook would pass every commit.
    options.write(true).create_new(true);
    let draft = tempfile::Builder::new().make_in(folder, |name| options.open(name));
    let mut draft = draft.with_context(cannot_write)?;
    let written = draft.as_file_mut().write_all(text.as_bytes());
    written.with_context(cannot_write)?;
    draft.persist_noclobber(path).with_context(cannot_write)?;
    Ok(true)
}

fn status(verb: &'static str, path: &Path, remark: &str) -> Status {
    let what = format!("{}: {remark}", path.display());
    Status { verb, what }
}
