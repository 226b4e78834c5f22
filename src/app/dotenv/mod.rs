//! Learns the secrets in dotenv files, which tests load by themselves and our environment lacks.

mod find;
mod parse;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use crate::git::contents_at_head;
use crate::process::mask_variables;
use crate::text::VariableSource;

/// A name, and a value that a loader may give it.
type Variable = (String, String);

/// From now on, the secrets in the dotenv files around these folders are masked.
pub fn mask_secrets(folders: &[&Path]) {
    let files = find::files_around(folders);
    let mut variables: BTreeSet<Variable> = BTreeSet::new();
    for path in &files {
        // A file that we cannot read, the tests cannot read either.
        if !find::is_template(path)
            && let Ok(file) = File::open(path)
        {
            variables.extend(parse::variables(file));
        }
    }
    if variables.is_empty() {
        return;
    }
    // Templates count here, so a placeholder that was copied from one is public too.
    let committed = committed_variables(&files);
    let (public, private) = variables
        .into_iter()
        .partition(|variable| committed.contains(variable));
    mask_variables(public, VariableSource::CommittedFile);
    mask_variables(private, VariableSource::PrivateFile);
}

/// The variables that these files have in `HEAD`. Where git cannot say, there are none. That a file
/// is tracked says too little, since people put real keys into their own copy of one.
fn committed_variables(files: &BTreeSet<PathBuf>) -> BTreeSet<Variable> {
    let mut by_repository: BTreeMap<&Path, Vec<&Path>> = BTreeMap::new();
    for file in files {
        let mut folders = file.ancestors().skip(1);
        if let Some(root) = folders.find(|folder| folder.join(".git").exists())
            && let Ok(relative) = file.strip_prefix(root)
        {
            by_repository.entry(root).or_default().push(relative);
        }
    }
    let mut variables = BTreeSet::new();
    for (root, files) in by_repository {
        for content in contents_at_head(root, &files).unwrap_or_default() {
            variables.extend(parse::variables(content.as_slice()));
        }
    }
    variables
}
