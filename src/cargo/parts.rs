//! What cargo's messages say that a build read and made.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use escargot::format::{Artifact, BuildScript, WorkspaceMember};

use super::dep_info::{sources_of, watched_by_script};
use crate::model::{TargetKind, Unit};
use crate::text::normalize;

/// A build that failed has the parts that were finished by then.
///
/// A *local* package is one that is given by a path, and so may differ between versions.
#[derive(Clone, Default)]
pub struct BuildParts {
    /// The files that the compiler read for the local packages.
    pub sources: BTreeSet<PathBuf>,
    /// The same by what was made of them.
    pub units: Vec<Unit>,
    /// The files that were made of the local packages.
    pub outputs: BTreeSet<PathBuf>,
    /// Those of them that are test binaries.
    pub test_binaries: BTreeSet<PathBuf>,
    /// The `OUT_DIR` of each local package's build script.
    pub out_dirs: BTreeSet<PathBuf>,
    /// A file or a folder of each unit of the other packages.
    pub dependencies: BTreeSet<PathBuf>,
}

impl BuildParts {
    /// `root` is the workspace's.
    pub fn add_artifact(&mut self, artifact: &Artifact<'_>, root: &Path) {
        let files: Vec<PathBuf> = (artifact.filenames.iter())
            .map(|file| file.to_path_buf())
            .collect();
        let Some(package) = local_id(&artifact.package_id) else {
            self.dependencies.extend(files.into_iter().next());
            return;
        };
        let mut sources = Vec::new();
        let mut unlisted = None;
        if let Some(file) = files.first() {
            sources = sources_of(file, root);
            if sources.is_empty() {
                unlisted = Some(file.clone());
            }
        }
        sources.push(normalize(&artifact.target.src_path));
        self.sources.extend(sources.iter().cloned());
        self.outputs.extend(files);
        if let (Some(executable), true) = (&artifact.executable, artifact.profile.test) {
            self.test_binaries.insert(executable.to_path_buf());
        }
        let kinds = &artifact.target.kind;
        let target = if kinds.iter().any(|kind| kind == "custom-build") {
            None
        } else {
            Some((TargetKind::named(kinds), artifact.target.name.to_string()))
        };
        self.units.push(Unit {
            package,
            target,
            is_test: artifact.profile.test,
            unlisted,
            features: artifact.features.iter().map(ToString::to_string).collect(),
            sources,
        });
    }

    pub fn add_script(&mut self, script: &BuildScript<'_>) {
        let Some(out_dir) = script.out_dir.as_deref() else {
            return;
        };
        let Some(package) = local_id(&script.package_id) else {
            self.dependencies.insert(out_dir.to_owned());
            return;
        };
        self.out_dirs.insert(out_dir.to_owned());
        self.units.push(Unit {
            package,
            target: None,
            is_test: false,
            unlisted: None,
            features: Vec::new(),
            sources: watched_by_script(out_dir),
        });
    }

    /// Adds those of another build in the same place.
    pub fn merge(&mut self, other: Self) {
        self.sources.extend(other.sources);
        self.units.extend(other.units);
        self.outputs.extend(other.outputs);
        self.test_binaries.extend(other.test_binaries);
        self.out_dirs.extend(other.out_dirs);
        self.dependencies.extend(other.dependencies);
    }
}

/// Cargo's id of the package, if that is a local one.
fn local_id(package: &WorkspaceMember<'_>) -> Option<String> {
    let id = serde_json::to_value(package).ok()?;
    let id = id.as_str()?;
    if id.contains("path+file:") {
        return Some(id.to_owned());
    }
    None
}
