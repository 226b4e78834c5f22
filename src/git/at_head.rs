//! Reads a few files of the last commit, without making a tree of it.

use std::io::{BufRead, Read};
use std::path::Path;

use anyhow::Result;

use super::command::Git;
use crate::text::with_slashes;

/// The contents of those of these files that `HEAD` has. The paths are from the repository's `root`.
pub fn contents_at_head(root: &Path, files: &[&Path]) -> Result<Vec<Vec<u8>>> {
    let mut request = String::new();
    for file in files {
        request += &format!("HEAD:{}\n", with_slashes(&file.to_string_lossy()));
    }
    let git = Git::new(root, &["cat-file", "--batch=%(objectsize)"]);
    let answer = git.input(request.as_bytes())?.run()?;

    // Each file follows a line with its size. Any other line tells of one that the commit lacks.
    let mut rest = answer.as_slice();
    let mut contents = Vec::new();
    let mut line = String::new();
    while rest.read_line(&mut line)? > 0 {
        if let Ok(size) = line.trim_end().parse() {
            let mut content = Vec::new();
            rest.by_ref().take(size).read_to_end(&mut content)?;
            contents.push(content);
        }
        line.clear();
    }
    Ok(contents)
}
