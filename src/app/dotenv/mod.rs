//! Learns the secrets in dotenv files, which tests load by themselves and our environment lacks.

mod committed;
mod find;
mod parse;

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;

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
    let committed = committed::variables(&files);
    let (public, private) = variables
        .into_iter()
        .partition(|variable| committed.contains(variable));
    mask_variables(public, VariableSource::CommittedFile);
    mask_variables(private, VariableSource::PrivateFile);
}
