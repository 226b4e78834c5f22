//! Which files the compiler read, from the lists that it leaves beside what it builds.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::layout::{hash_in, parts_in, profile_of};
use crate::text::normalize;

/// The sources of a library or a program. Cargo starts the compiler in the workspace's `root`.
pub fn sources_of(artifact: &Path, root: &Path) -> Vec<PathBuf> {
    let name = artifact.file_stem().unwrap_or_default().to_string_lossy();
    // A build script is linked to under a plain name, below a folder that has its hash.
    let hash = artifact.iter().rev().find_map(hash_in);
    let of_a_script = format!("{}-{}", name.replace('-', "_"), hash.unwrap_or_default());
    let without_lib = name.strip_prefix("lib").unwrap_or(&name);
    for stem in [&name, without_lib, &of_a_script] {
        if let Ok(list) = fs::read_to_string(artifact.with_file_name(format!("{stem}.d"))) {
            return sources_in(&list, root);
        }
    }
    Vec::new()
}

/// The same for programs under their plain names, which do not say which list is their own. The
/// lists of earlier builds only add sources.
pub fn sources_of_programs(programs: &[&Path], root: &Path) -> Vec<PathBuf> {
    let mut names = BTreeSet::new();
    let mut profiles = BTreeSet::new();
    for program in programs {
        let name = program.file_stem().unwrap_or_default().to_string_lossy();
        let name = name.replace('-', "_");
        names.extend(name.strip_prefix("lib").map(str::to_owned));
        names.insert(name);
        profiles.extend(profile_of(program));
    }
    let mut lists = Vec::new();
    for (hash, part) in profiles.into_iter().flat_map(parts_in) {
        for name in &names {
            if part.ends_with(format!("{name}-{hash}.d")) {
                lists.push(part.clone());
            } else if part.ends_with(&hash) {
                lists.push(part.join(format!("out/{name}.d")));
            }
        }
    }
    let lists = lists.iter().flat_map(fs::read_to_string);
    lists.flat_map(|list| sources_in(&list, root)).collect()
}

fn sources_in(list: &str, root: &Path) -> Vec<PathBuf> {
    let mut sources = Vec::new();
    for line in list.lines() {
        // Each source is also the target of an empty rule.
        if let Some(path) = line.strip_suffix(':')
            && !line.starts_with('#')
        {
            sources.push(normalize(&root.join(path.replace("\\ ", " "))));
        }
    }
    sources
}

/// Whether a test binary was compiled with `env!` or `option_env!` of this variable.
pub fn uses_variable(binary: &Path, name: &str) -> bool {
    let list = fs::read_to_string(binary.with_extension("d")).unwrap_or_default();
    list.contains(&format!("\n# env-dep:{name}"))
}
