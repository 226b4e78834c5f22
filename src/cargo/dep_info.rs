//! Which files the compiler read, from the lists that it leaves beside what it builds.

use std::fs;
use std::path::{Path, PathBuf};

use crate::text::normalize;

/// The sources of a library or a program. Cargo starts the compiler in the workspace's `root`.
pub fn sources_of(artifact: &Path, root: &Path) -> Vec<PathBuf> {
    let name = artifact.file_stem().unwrap_or_default().to_string_lossy();
    // A build script is linked to under a plain name, in a folder that has its hash.
    let hash = artifact
        .parent()
        .and_then(|it| it.to_str()?.rsplit('-').next());
    let of_a_script = format!("{}-{}", name.replace('-', "_"), hash.unwrap_or_default());
    let lists = [
        &name,
        name.strip_prefix("lib").unwrap_or(&name),
        &of_a_script,
    ];
    let read = |name: &&str| fs::read_to_string(artifact.with_file_name(format!("{name}.d"))).ok();
    let list = lists.iter().find_map(read).unwrap_or_default();
    // Each source is also the target of an empty rule.
    let rules = list.lines().filter(|line| !line.starts_with('#'));
    let sources = rules.filter_map(|line| line.strip_suffix(':'));
    (sources.map(|path| normalize(&root.join(path.replace("\\ ", " "))))).collect()
}

/// The same for a program under its plain name, which does not say which list is its own. The lists
/// of earlier builds only add sources.
pub fn sources_of_namesakes(program: &Path, root: &Path) -> Vec<PathBuf> {
    let name = program
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .replace('-', "_");
    let folders = [program.with_file_name("deps"), program.with_file_name("")];
    let files = folders
        .iter()
        .flat_map(fs::read_dir)
        .flatten()
        .flatten()
        .map(|it| it.path());
    let is_its_list = |file: &PathBuf| {
        let stem = file
            .file_name()
            .and_then(|it| it.to_str()?.strip_suffix(".d"));
        let owner = stem.map(|it| it.rsplit_once('-').map_or(it, |it| it.0));
        owner.is_some_and(|it| it == name || Some(it) == name.strip_prefix("lib"))
    };
    files
        .filter(is_its_list)
        .flat_map(|list| sources_of(&list, root))
        .collect()
}

/// What a build script named with `rerun-if-changed`. A relative path starts at its package.
pub fn watched_by_script(out_dir: &Path) -> Vec<PathBuf> {
    let printed = fs::read(out_dir.with_file_name("output")).unwrap_or_default();
    let watched = |line: &str| {
        let instruction = line.strip_prefix("cargo:")?.trim_start_matches(':');
        Some(PathBuf::from(
            instruction.strip_prefix("rerun-if-changed=")?,
        ))
    };
    String::from_utf8_lossy(&printed)
        .lines()
        .filter_map(watched)
        .collect()
}
