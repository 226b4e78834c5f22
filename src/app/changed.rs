//! `--changed`: run only the suites that the change can reach, and the known failures.
//!
//! Everything is built as for a full run. That keeps its features, costs only what the change has
//! made stale, and says which files each target is made from.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::session::Session;
use crate::cargo::{Workspace, sources_of_programs};
use crate::changed::{Layout, Package, Reach};
use crate::config;
use crate::git::Tree;
use crate::lab::{Lab, Place};
use crate::model::{Base, FileRoles, Narrowing, TestId};
use crate::process::resolved;
use crate::runner::Selection;
use crate::text::normalize;

/// The two versions, as they were before anything was built.
pub struct Compared {
    base: Base,
    at_base: Tree,
    tested: Tree,
}

impl Compared {
    /// With no `tested` tree, the working tree is.
    pub fn read(session: &Session<'_>, base: Result<Base>, tested: Option<&Tree>) -> Result<Self> {
        let (repo, base) = (session.repo()?, base?);
        Ok(Self {
            at_base: repo.tree_at(&base.commit)?,
            tested: tested.map_or_else(|| repo.working_tree(), |it| Ok(it.clone()))?,
            base,
        })
    }
}

pub fn select(
    session: &Session<'_>,
    lab: &mut Lab<'_>,
    place: Place<'_>,
    compared: Result<Compared>,
    roles: &FileRoles,
) -> Result<(Selection, Narrowing)> {
    let mut narrowing = Narrowing::default();
    let known = session.store.as_ref().map(|it| it.failing()).transpose();
    let (compared, known) = match compared.and_then(|it| Ok((it, known?))) {
        Ok(both) => both,
        Err(error) => {
            narrowing.doubt = Some(format!("{error:#}"));
            return Ok((Selection::All, narrowing));
        }
    };
    narrowing.base = Some(compared.base.clone());
    let suites = lab.build(place, &[])?.suites;
    if suites.is_empty() {
        return Ok((Selection::All, narrowing));
    }
    let reach = match reach(session, lab, place, &compared, roles)? {
        Ok(reach) => reach,
        Err(doubt) => {
            narrowing.doubt = Some(doubt);
            return Ok((Selection::All, narrowing));
        }
    };
    let (reached, others): (Vec<_>, Vec<_>) =
        suites.iter().partition(|it| reach.includes(&it.target));
    if others.is_empty() {
        return Ok((Selection::All, narrowing));
    }
    let mut ids = BTreeSet::from_iter(
        known
            .flatten()
            .into_iter()
            .flatten()
            .flat_map(|it| it.tests),
    );
    ids.extend(reached.iter().map(|it| TestId::new(&it.name, None)));
    let left_out = others
        .iter()
        .filter(|it| !ids.contains(&TestId::new(&it.name, None)));
    narrowing.left_out = left_out.map(|it| it.name.clone()).collect();
    Ok((Selection::AtLeast(ids), narrowing))
}

/// The inner error is a doubt.
fn reach(
    session: &Session<'_>,
    lab: &mut Lab<'_>,
    place: Place<'_>,
    compared: &Compared,
    roles: &FileRoles,
) -> Result<Result<Reach, String>> {
    if let Some(option) = session.project.args.prebuilt() {
        return Ok(Err(format!(
            "{option} does not say what its binaries are made from"
        )));
    }
    let project = lab.project(place)?;
    let (metadata, root) = (
        Workspace::metadata_of(project)?,
        project.workspace.root.clone(),
    );
    for name in roles.read_by.keys() {
        ensure!(
            metadata.packages.iter().any(|it| *it.name == *name),
            "`{name}`, under [changed.read-by] in {}, is not a package of the workspace; correct its name",
            config::FILE
        );
    }
    let workspace = session.repo()?.workspace();
    let real_root = resolved(&root);
    let top = real_root
        .ancestors()
        .nth(workspace.iter().count())
        .unwrap_or(&real_root);
    // A source may be a link, and then a change to either end reaches it.
    let from_top = |path: &Path| -> Vec<PathBuf> {
        let as_named = path
            .strip_prefix(&root)
            .ok()
            .map(|it| normalize(&workspace.join(it)));
        let real = resolved(path).strip_prefix(top).ok().map(Path::to_owned);
        BTreeSet::from_iter(as_named.into_iter().chain(real))
            .into_iter()
            .collect()
    };

    let mut units = lab.units(place)?;
    for unit in &mut units {
        if let Some(program) = &unit.unlisted {
            let sources = sources_of_programs(&[program], &root);
            if sources.is_empty() {
                return Ok(Err(format!(
                    "cargo left no list of the sources of {}",
                    program.display()
                )));
            }
            unit.sources.extend(sources);
        }
    }
    let mut packages = Vec::new();
    for package in &metadata.packages {
        let folder = package
            .manifest_path
            .parent()
            .map_or(root.as_path(), AsRef::as_ref);
        for unit in units.iter_mut().filter(|it| it.package == package.id.repr) {
            unit.sources
                .iter_mut()
                .for_each(|it| *it = normalize(&folder.join(&it)));
        }
        let folders = from_top(folder).into_iter();
        packages.extend(folders.map(|folder| Package::of(package, folder, &units)));
    }
    for unit in &mut units {
        unit.sources = unit.sources.iter().flat_map(|it| from_top(it)).collect();
    }
    let layout = Layout {
        root: workspace,
        packages: &packages,
        units: &units,
        lock: &fs::read_to_string(root.join("Cargo.lock")).unwrap_or_default(),
        files: &compared.tested,
        roles,
    };
    let changed = (compared.tested).with_links_to(compared.at_base.changed_paths(&compared.tested));
    Ok(layout.reach(&compared.at_base, &changed))
}
