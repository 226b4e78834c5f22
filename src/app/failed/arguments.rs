//! Cargo's arguments as the list of known failures keeps them, and as they are given again.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use cargo_metadata::Metadata;

use crate::cargo::{CargoArgs, Project};
use crate::process::masker;
use crate::store::Failing;
use crate::text::Masker;

/// The options that change what is shown, and not what is run.
pub const SHOWING: &[&str] = &["--color", "--quiet", "--verbose"];

const MANIFEST: &str = "--manifest-path";

pub fn of(run: &Failing) -> CargoArgs {
    parse(&run.arguments)
}

pub fn parse(words: &[String]) -> CargoArgs {
    CargoArgs::parse(words.iter().map(Into::into))
}

/// The project's arguments, masked. The manifest is named from the workspace's root, since
/// `--failed` may be typed in another folder.
pub fn to_store(project: &Project) -> Vec<String> {
    let args = with_manifest(&project.args, |given| {
        let root = dunce::canonicalize(&project.workspace.root).ok()?;
        let manifest = dunce::canonicalize(project.directory.join(given)).ok()?;
        Some(manifest.strip_prefix(root).ok()?.to_owned())
    });
    let words = args.words();
    let words: Vec<String> = words.iter().map(|it| it.display().to_string()).collect();
    masker().mask_words(&words)
}

/// The run's arguments, for the folder that we are in now.
pub fn to_replay(run: &Failing, project: &Project) -> CargoArgs {
    with_manifest(&of(run), |stored| {
        let manifest = project.workspace.root.join(stored);
        let is_elsewhere = project.directory != project.workspace.root;
        (is_elsewhere && manifest.exists()).then_some(manifest)
    })
}

/// With the manifest's path rewritten, where `rewrite` gives another.
fn with_manifest(args: &CargoArgs, rewrite: impl Fn(&Path) -> Option<PathBuf>) -> CargoArgs {
    let manifest = args.values(MANIFEST).last();
    args.clone().map_values(|value| {
        let rewritten = manifest
            .filter(|it| *it == value)
            .and_then(|it| rewrite(it.as_ref()));
        rewritten.map_or_else(|| value.to_owned(), Into::into)
    })
}

/// The feature or the manifest that a run's arguments name, if the workspace no longer has it. Cargo
/// refuses such arguments, so only a run with others can settle what failed with them.
pub fn what_is_gone(run: &Failing, project: &Project) -> Option<String> {
    // A masked name could be any.
    let is_masked = run.arguments.iter().any(|it| Masker::hid_something(it));
    let args = to_replay(run, project);
    if is_masked || !args.has("--features") && !args.has(MANIFEST) {
        return None;
    }
    lacking(&args, &project.metadata().ok()?, &project.directory)
}

/// A manifest or a feature that the arguments name, and that the workspace lacks.
fn lacking(args: &CargoArgs, metadata: &Metadata, directory: &Path) -> Option<String> {
    let mut packages: Vec<_> = metadata.packages.iter().collect();
    if let Some(given) = args.values(MANIFEST).last() {
        let Ok(manifest) = dunce::canonicalize(given) else {
            return Some(format!("`{}`", given.display()));
        };
        let is_named = |path: &Path| dunce::canonicalize(path).is_ok_and(|it| it == manifest);
        let root = metadata.workspace_root.join("Cargo.toml");
        if !is_named(root.as_ref()) && *args == args.without_packages() {
            packages.retain(|package| is_named(package.manifest_path.as_ref()));
        }
    }
    let named: Vec<_> = args.values("--package").collect();
    let is_a_member = |name: &&OsStr| packages.iter().any(|it| *name == it.name.as_str());
    if !named.is_empty() && named.iter().all(is_a_member) && !args.has("--workspace") {
        // With the first resolver, the features are those of the package that cargo is run in.
        let is_around = |manifest: &Path| {
            manifest
                .parent()
                .is_some_and(|it| directory.starts_with(it))
        };
        packages.retain(|it| {
            named.contains(&it.name.as_str().as_ref()) || is_around(it.manifest_path.as_ref())
        });
    }
    if packages.is_empty() {
        return None;
    }
    for list in args.values("--features") {
        for feature in list.to_string_lossy().split([',', ' ']) {
            let is_lacking = match feature.split_once('/') {
                // Another prefix is a dependency's, whose features we cannot see.
                Some((member, name)) => (metadata.packages.iter())
                    .any(|it| *it.name == *member && !it.features.contains_key(name)),
                None => !packages.iter().any(|it| it.features.contains_key(feature)),
            };
            if is_lacking && !feature.is_empty() {
                return Some(format!("feature `{feature}`"));
            }
        }
    }
    None
}
