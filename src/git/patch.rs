//! Applies a patch to a tree, without touching any checkout.

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};

use super::command::{Git, records};
use super::{Repo, Tree};
use crate::model::{Edits, Files, Snapshot};
use crate::process::path_from_bytes;

impl Repo {
    /// The patch's paths may start from the repository's root, as git's do, or from the workspace.
    pub fn patched(&self, tree: &Tree, patch: &[u8]) -> Result<Tree> {
        // A patch that went through a Windows editor has CRLF on every line, its headers too.
        let is_crlf = patch
            .split(|&byte| byte == b'\n')
            .next()
            .is_some_and(|first| first.ends_with(b"\r"));
        let patch: Vec<u8> = patch
            .iter()
            .copied()
            .filter(|&byte| !is_crlf || byte != b'\r')
            .collect();
        let edits =
            apply(tree, &patch, Path::new("")).or_else(|_| apply(tree, &patch, self.workspace()));
        Ok(tree.edited(
            &edits
                .context("the patch does not apply; make it with `git diff` against this tree")?,
        ))
    }
}

fn apply(tree: &Tree, patch: &[u8], folder: &Path) -> Result<Edits> {
    let scratch = tempfile::tempdir()?;
    Git::new(scratch.path(), &["init", "-q"]).run()?;
    let counts = Git::new(scratch.path(), &["apply", "--numstat", "-z"])
        .input(patch)?
        .run()?;
    let names =
        records(&counts).filter_map(|record| record.splitn(3, |&byte| byte == b'\t').nth(2));
    // The counts name only where a file goes, not where it comes from.
    let sources = patch.split(|&byte| byte == b'\n').filter_map(|line| {
        line.strip_prefix(b"rename from ")
            .or(line.strip_prefix(b"copy from "))
    });
    // Git has not checked these, and none may lead out of the scratch folder.
    let sources = sources.map(path_from_bytes).filter(|path| {
        path.components()
            .all(|part| matches!(part, Component::Normal(_)))
    });
    let paths: Vec<PathBuf> = names.map(path_from_bytes).chain(sources).collect();
    for path in &paths {
        if let Some(bytes) = tree.read(&folder.join(path)) {
            let file = scratch.path().join(path);
            fs::create_dir_all(file.parent().unwrap_or(scratch.path()))?;
            fs::write(file, bytes)?;
        }
    }
    Git::new(scratch.path(), &["apply", "--ignore-whitespace"])
        .input(patch)?
        .run()?;
    Ok(paths
        .iter()
        .map(|path| (folder.join(path), fs::read(scratch.path().join(path)).ok()))
        .collect())
}
