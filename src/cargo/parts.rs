//! What cargo's messages say that a build read and made.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use escargot::format::{Artifact, BuildScript, WorkspaceMember};
use serde::{Deserialize, Serialize};

use super::dep_info::sources_of;
use crate::text::normalize;

/// A build that failed has the parts that were finished by then.
///
/// A *local* package is one that is given by a path, and so may differ between versions. Only what
/// concerns the others is serialized.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct BuildParts {
    /// The files that the compiler read for the local packages.
    #[serde(skip)]
    pub sources: BTreeSet<PathBuf>,
    /// Those of them that are in a library or a program, and not only in tests.
    #[serde(skip)]
    pub product_sources: BTreeSet<PathBuf>,
    /// The programs beside which no list of sources lies, so that only their root is among those.
    #[serde(skip)]
    pub unlisted: BTreeSet<PathBuf>,
    /// The files that were made of the local packages.
    #[serde(skip)]
    pub outputs: BTreeSet<PathBuf>,
    /// Those of them that are test binaries, each with its sources.
    #[serde(skip)]
    pub test_binaries: BTreeMap<PathBuf, Vec<PathBuf>>,
    /// By cargo's id of the package.
    pub scripts: BTreeMap<String, Script>,
    /// A file or a folder of each unit of the other packages.
    pub dependencies: BTreeSet<PathBuf>,
}

/// The build script of one package.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Script {
    pub is_local: bool,
    /// Its root source file, and what was compiled of it.
    pub source: PathBuf,
    pub program: PathBuf,
    /// It runs once for each platform and set of features.
    pub out_dirs: BTreeSet<PathBuf>,
    /// If so, it has most likely compiled that, which may take minutes.
    pub links_a_static_library: bool,
}

impl Script {
    /// What it is compiled from, its root source file first. Relative paths start at `root`.
    pub fn sources(&self, root: &Path) -> Vec<PathBuf> {
        let mut sources = sources_of(&self.program, root);
        sources.insert(0, self.source.clone());
        sources
    }
}

impl BuildParts {
    /// `root` is the workspace's.
    pub fn add_artifact(&mut self, artifact: &Artifact<'_>, root: &Path) {
        let files: Vec<PathBuf> = (artifact.filenames.iter())
            .map(|file| file.to_path_buf())
            .collect();
        let package = id_of(&artifact.package_id);
        let kinds = &artifact.target.kind;
        let is_a_script = kinds.iter().any(|kind| kind == "custom-build");
        if is_a_script {
            let script = self.scripts.entry(package.clone()).or_default();
            script.is_local = is_local(&package);
            script.source = normalize(&artifact.target.src_path);
            script.program = files.first().cloned().unwrap_or_default();
        }
        if !is_local(&package) {
            self.dependencies.extend(files.into_iter().next());
            return;
        }
        let mut sources = Vec::new();
        if let Some(file) = files.first() {
            sources = sources_of(file, root);
            if sources.is_empty() {
                self.unlisted.insert(file.clone());
            }
        }
        sources.push(normalize(&artifact.target.src_path));
        self.sources.extend(sources.iter().cloned());
        self.outputs.extend(files);
        if let (Some(executable), true) = (&artifact.executable, artifact.profile.test) {
            self.test_binaries.insert(executable.to_path_buf(), sources);
        } else if !is_a_script {
            self.product_sources.extend(sources);
        }
    }

    pub fn add_script(&mut self, script: &BuildScript<'_>) {
        let Some(out_dir) = script.out_dir.as_deref() else {
            return;
        };
        let package = id_of(&script.package_id);
        let known = self.scripts.entry(package.clone()).or_default();
        known.out_dirs.insert(out_dir.to_owned());
        let mut libraries = script.linked_libs.iter();
        known.links_a_static_library |= libraries.any(|name| name.starts_with("static"));
        if !is_local(&package) {
            self.dependencies.insert(out_dir.to_owned());
        }
    }

    /// Each run of a local package's build script, by its `OUT_DIR`.
    pub fn local_scripts(&self) -> Vec<(&Path, &Script)> {
        let mut runs = Vec::new();
        for script in self.scripts.values().filter(|script| script.is_local) {
            runs.extend(script.out_dirs.iter().map(|out_dir| (&**out_dir, script)));
        }
        runs
    }

    /// Adds those of another build in the same place.
    pub fn merge(&mut self, other: Self) {
        self.sources.extend(other.sources);
        self.product_sources.extend(other.product_sources);
        self.unlisted.extend(other.unlisted);
        self.outputs.extend(other.outputs);
        self.test_binaries.extend(other.test_binaries);
        for (package, mut script) in other.scripts {
            if let Some(earlier) = self.scripts.remove(&package) {
                script.out_dirs.extend(earlier.out_dirs);
            }
            self.scripts.insert(package, script);
        }
        self.dependencies.extend(other.dependencies);
    }
}

/// Escargot shows a package's id only by serializing it.
fn id_of(package: &WorkspaceMember<'_>) -> String {
    let id = serde_json::to_value(package).unwrap_or_default();
    id.as_str().unwrap_or_default().to_owned()
}

fn is_local(package_id: &str) -> bool {
    package_id.contains("path+file:")
}
