//! Which files the compiler read, from the lists that it leaves beside what it builds.

use std::fs;
use std::path::{Path, PathBuf};

use crate::text::normalize;

/// The sources of a library or a program. Cargo starts the compiler in the workspace's `root`.
pub fn sources_of(artifact: &Path, root: &Path) -> Vec<PathBuf> {
    let name = artifact.file_stem().unwrap_or_default().to_string_lossy();
    let lists = [&name, name.strip_prefix("lib").unwrap_or(&name)];
    let read = |name: &&str| fs::read_to_string(artifact.with_file_name(format!("{name}.d"))).ok();
    let list = lists.iter().find_map(read).unwrap_or_default();
    // Each source is also the target of an empty rule.
    let rules = list.lines().filter(|line| !line.starts_with('#'));
    let sources = rules.filter_map(|line| line.strip_suffix(':'));
    (sources.map(|path| normalize(&root.join(path.replace("\\ ", " "))))).collect()
}
