//! `init`: writes a configuration to start from, and installs the git hook.

mod hook;

use std::fs::{self, OpenOptions};
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result};

use super::Exit;
use super::console::{self, GREEN};
use super::manifest::ManifestOption;
use crate::config;
use crate::text::escape::printable;

const TEMPLATE: &str = include_str!("template.toml");

#[derive(Clone, Debug, clap::Args)]
pub struct Args {
    /// Also install a git pre-commit hook that tests what is staged
    #[arg(long)]
    hook: bool,
    #[command(flatten)]
    manifest: ManifestOption,
}

pub fn run(args: &Args) -> Result<Exit> {
    let metadata = args.manifest.metadata()?;
    let root = metadata.workspace_root.as_std_path();
    // The hook goes first, so that a refusal leaves nothing behind.
    if args.hook {
        hook::install(root)?;
    }
    let path = root.join(config::FILE);
    if create(&path, TEMPLATE, OpenOptions::new())? {
        tell("Created", &path, "commit it with your code");
    } else {
        tell("Kept", &path, "it is there already");
    }
    Ok(Exit::Success)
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

fn tell(verb: &str, path: &Path, remark: &str) {
    let path = path.to_string_lossy();
    console::say(
        format!(
            "{GREEN}{verb:>12}{GREEN:#} {}: {remark}\n",
            printable(&path)
        )
        .as_bytes(),
    );
}
