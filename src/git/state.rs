//! A cheap name for what is in the working tree.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Repo;
use super::listing::Object;
use crate::process::is_executable;
use crate::text::digest;

const DIGEST_BYTES: usize = 16;
const LINK: &str = "120000";

/// Where the working tree stands.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct State {
    /// `None` before the first commit.
    pub commit: Option<String>,
    /// A digest of the files' names, modes and contents. Staging or committing them does not change
    /// it.
    pub digest: String,
    pub is_dirty: bool,
}

impl Repo {
    /// Where the working tree stands now. Only the files that differ from the index are read.
    pub fn state(&self) -> Result<State> {
        let survey = self.survey()?;
        let mut is_dirty = survey.is_dirty;
        let mut names = BTreeMap::new();
        let mut links = Vec::new();
        let mut folders = Vec::new();
        let mut files = Vec::new();
        for (path, object) in survey.unchanged.into_iter().chain(survey.sparse) {
            if object.is_submodule() {
                folders.push(path);
            } else if object.mode == LINK {
                links.push(path);
            } else {
                names.insert(path, name_of(&object));
            }
        }
        for path in survey.changed {
            let Ok(found) = fs::symlink_metadata(self.root().join(&path)) else {
                continue;
            };
            if found.is_symlink() {
                links.push(path);
            } else if found.is_dir() {
                folders.push(path);
            } else if found.is_file() {
                files.push((path, is_executable(&found)));
            }
        }
        for path in links {
            let target = fs::read_link(self.root().join(&path)).unwrap_or_default();
            names.insert(path, name_of_link(&target));
        }
        for path in folders {
            if let Some(nested) = self.nested(&path) {
                let state = nested.state()?;
                is_dirty |= state.is_dirty;
                names.insert(path.components().collect(), state.digest);
            }
        }
        names.extend(self.names_on_disk(files)?);
        Ok(State {
            commit: survey.head,
            digest: digest_of(&names),
            is_dirty,
        })
    }

    /// The digest of a working tree that holds this commit and nothing else.
    pub fn digest_at(&self, commit: &str) -> Result<String> {
        let (objects, mut names) = (self.objects_at(commit)?, BTreeMap::new());
        for (path, nested, commit) in self.submodules(&objects) {
            names.insert(path, nested.digest_at(&commit)?);
        }
        for (path, object) in objects {
            if object.is_submodule() {
                continue;
            }
            let name = match object.mode.as_str() {
                LINK => name_of_link(&self.git(&["cat-file", "blob", &object.id]).path()?),
                _ => name_of(&object),
            };
            names.insert(path, name);
        }
        Ok(digest_of(&names))
    }

    /// The mode and id that each file would have in the index. Each comes with whether it is
    /// executable. Nothing is stored.
    fn names_on_disk(&self, files: Vec<(PathBuf, bool)>) -> Result<Vec<(PathBuf, String)>> {
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let paths: String = files.iter().map(|(path, _)| quoted_line(path)).collect();
        let hash = self.git(&["hash-object", "--stdin-paths"]);
        let ids = hash.input(paths.as_bytes())?.run()?;
        let ids = String::from_utf8_lossy(&ids);
        let mut named = Vec::new();
        for ((path, is_executable), id) in files.into_iter().zip(ids.lines()) {
            let mode = if is_executable { "100755" } else { "100644" };
            let object = Object {
                mode: mode.to_owned(),
                id: id.to_owned(),
            };
            named.push((path, name_of(&object)));
        }
        Ok(named)
    }
}

fn digest_of(names: &BTreeMap<PathBuf, String>) -> String {
    let mut parts: Vec<&[u8]> = Vec::new();
    for (path, name) in names {
        parts.push(path.as_os_str().as_encoded_bytes());
        parts.push(name.as_bytes());
    }
    digest(parts, DIGEST_BYTES)
}

fn name_of_link(target: &Path) -> String {
    format!("link {}", target.display())
}

fn name_of(object: &Object) -> String {
    format!("{} {}", object.mode, object.id)
}

/// The path as a line for `--stdin-paths`. That has no `-z`, but it reads C's quoting, in which any
/// name can be spelt.
fn quoted_line(path: &Path) -> String {
    let bytes = path.as_os_str().as_encoded_bytes().iter();
    let escaped: String = bytes.map(|byte| format!("\\{byte:03o}")).collect();
    format!("\"{escaped}\"\n")
}
