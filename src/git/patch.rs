//! Applies a patch to a tree, without touching any checkout.

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};

use super::command::{Git, records};
use super::{Repo, Tree};
use crate::model::{Edits, Files, Snapshot};
use crate::process::path_from_bytes;

impl Repo {
    /// The tree with the patch applied. Its paths may start from the repository's root, as git's
    /// do, or from the workspace.
    pub fn patched(&self, tree: &Tree, patch: &[u8]) -> Result<Tree> {
        // A patch that went through a Windows editor has CRLF on every line, its headers too.
        let first_line = patch
            .split(|&byte| byte == b'\n')
            .next()
            .unwrap_or_default();
        let is_crlf = first_line.ends_with(b"\r");
        let mut patch = patch.to_vec();
        if is_crlf {
            patch.retain(|&byte| byte != b'\r');
        }
        let mut edits = apply(tree, &patch, Path::new(""));
        if edits.is_err() {
            edits = apply(tree, &patch, self.workspace());
        }
        let edits =
            edits.context("the patch does not apply; make it with `git diff` against this tree")?;
        Ok(tree.edited(&edits))
    }
}

/// The edits that the patch makes, if its paths start from `folder`. Git applies it in a scratch
/// folder.
fn apply(tree: &Tree, patch: &[u8], folder: &Path) -> Result<Edits> {
    let scratch = tempfile::tempdir()?;
    Git::new(scratch.path(), &["init", "-q"]).run()?;
    let counts = Git::new(scratch.path(), &["apply", "--numstat", "-z"])
        .input(patch)?
        .run()?;
    let mut paths: Vec<PathBuf> = Vec::new();
    for record in records(&counts) {
        if let Some(name) = record.splitn(3, |&byte| byte == b'\t').nth(2) {
            paths.push(path_from_bytes(name));
        }
    }
    // The counts name only where a file goes, not where it comes from.
    for line in patch.split(|&byte| byte == b'\n') {
        let renamed = line.strip_prefix(b"rename from ");
        let Some(source) = renamed.or(line.strip_prefix(b"copy from ")) else {
            continue;
        };
        // Git has not checked this path, and it must not lead out of the scratch folder.
        let source = path_from_bytes(source);
        if source
            .components()
            .all(|part| matches!(part, Component::Normal(_)))
        {
            paths.push(source);
        }
    }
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
    let mut edits = Edits::new();
    for path in &paths {
        let content = fs::read(scratch.path().join(path)).ok();
        edits.insert(folder.join(path), content);
    }
    Ok(edits)
}
