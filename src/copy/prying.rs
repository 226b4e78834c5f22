//! Finds the dependencies whose build scripts look at the project that uses them.
//!
//! Such a script may read the project's files, or write beside its programs, and tell cargo of
//! neither. So its run is never borrowed, and is repeated whenever all local packages are rebuilt.
//! It has two ways to find the project: to climb out of `OUT_DIR`, or a variable that leads there.

use std::fs;
use std::path::PathBuf;

use super::mentions::WAYS_UP;
use crate::cargo::BuildParts;

/// How far, in bytes of source, a way up may be from the `OUT_DIR` that it starts at.
const NEAR: usize = 400;

/// The `OUT_DIR` of each such script. `variables` are those that lead into the repository.
pub fn prying_scripts(parts: &BuildParts, variables: &[String]) -> Vec<PathBuf> {
    let mut out_dirs = Vec::new();
    for script in parts.scripts.values().filter(|script| !script.is_local) {
        let folder = script.source.parent().unwrap_or(&script.source);
        let sources = script.sources(folder);
        let mut texts = sources.iter().flat_map(fs::read_to_string);
        if texts.any(|text| pries(&text, variables)) {
            out_dirs.extend(script.out_dirs.iter().cloned());
        }
    }
    out_dirs
}

fn pries(source: &str, variables: &[String]) -> bool {
    if source.contains(".ancestors()") {
        return true;
    }
    let named = source
        .match_indices("\"OUT_DIR\"")
        .map(|(at, _)| (at, NEAR));
    let used = source
        .match_indices("out_dir")
        .map(|(at, _)| (at, NEAR / 8));
    for (at, distance) in named.chain(used) {
        let end = source.len().min(at + distance);
        let after = String::from_utf8_lossy(&source.as_bytes()[at..end]);
        if after.contains("/..") || WAYS_UP.iter().any(|way_up| after.contains(way_up)) {
            return true;
        }
    }
    (variables.iter()).any(|name| source.contains(&format!("\"{name}\"")))
}

#[cfg(test)]
mod tests {
    use super::pries;

    #[test]
    fn a_script_pries_if_it_leaves_its_out_dir_or_follows_a_variable() {
        let variables = ["APP_CONFIG".to_owned()];
        for (source, expected) in [
            (r#"Path::new(&var("OUT_DIR")?).ancestors()"#, true),
            (r#"var("OUT_DIR")? + "/../../..""#, true),
            ("fn copy(out_dir: &Path) { out_dir.parent() }", true),
            (r#"read(var("APP_CONFIG")?)"#, true),
            (r#"rustc.parent(); var("OUT_DIR")?.join("a.rs")"#, false),
        ] {
            assert_eq!(pries(source, &variables), expected, "{source}");
        }
    }
}
