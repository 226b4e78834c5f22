//! Finds built dependencies for a sandbox to start from.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use super::site::{Builder, Site};
use super::{Lab, Slot};
use crate::cargo::{BuildParts, Project, SHIM_FOLDER, profiles_in};
use crate::copy::Lender;
use crate::git::LOCK_FILE;
use crate::process::write_atomically;
use crate::runner::{ErrorForm, Event, Reporter};
use crate::text::digest;

/// In our folder in the user's target folder, it has the dependencies of their latest build.
const REMEMBERED: &str = "dependencies.json";

impl Lab<'_> {
    /// Call it before each build in a sandbox that has been entered.
    pub(super) fn offer_dependencies(&mut self, slot: Slot) -> Result<()> {
        let Some(sandbox) = self.sandboxes.get_mut(&slot) else {
            return Ok(());
        };
        if std::mem::replace(&mut sandbox.has_been_offered_dependencies, true) {
            return Ok(());
        }
        let home = &self.home.project;
        let lock = fs::read_to_string(home.workspace.root.join(LOCK_FILE)).unwrap_or_default();
        let build = digest([&lock, &home.args.options_only().command_line()], 8);
        let is_cold = !sandbox.checkout.has_borrowed_for(&build);
        let has_dependencies = lock.lines().any(|line| line.starts_with("source = "));

        let mut lender = self.built_in_this_run()?;
        if lender.is_none() && is_cold && has_dependencies {
            let repository = self.repo()?.root().to_owned();
            let parts = self.ask_cargo().or_else(|| remembered(home));
            lender = parts.map(|parts| Lender::new(&parts, home, repository));
        }
        if let (Some(lender), Some(sandbox)) = (lender, self.sandboxes.get_mut(&slot)) {
            sandbox.checkout.borrow(&lender, build);
        }
        Ok(())
    }

    /// Call it after a build in the working tree, for the sake of a later run that makes none.
    pub(super) fn remember_dependencies(&self) {
        let parts = &self.home.parts;
        if parts.dependencies.is_empty() {
            return;
        }
        let file = remembered_file(&self.home.project);
        if let Ok(json) = serde_json::to_vec(parts)
            && fs::read(&file).ok().as_ref() != Some(&json)
        {
            // Without it, a copy only builds more.
            let _ = write_atomically(&file, &json);
        }
    }

    fn built_in_this_run(&self) -> Result<Option<Lender>> {
        let mut places = vec![(&self.home, self.repo()?.root().to_owned())];
        for sandbox in self.sandboxes.values() {
            places.extend(sandbox.site().map(|site| (site, sandbox.root())));
        }
        let mut places = places.into_iter();
        let built = places.find(|(site, _)| !site.parts.dependencies.is_empty());
        Ok(built.map(|(site, root)| Lender::new(&site.parts, &site.project, root)))
    }

    /// Only cargo knows which of the many units in the user's target folder are the current ones,
    /// and it says so only in a build. That is the build of `cargo test --no-run --locked`, which
    /// usually has little to do. It may fail: the dependencies come first.
    fn ask_cargo(&self) -> Option<BuildParts> {
        let mut project = self.home.project.clone();
        if profiles_in(&project.workspace.target_dir).is_empty() {
            return None;
        }
        // A build script could write among the user's sources, from edits that are not under test.
        let metadata = project.metadata().ok()?;
        let mut targets = metadata
            .packages
            .iter()
            .flat_map(|package| &package.targets);
        if targets.any(|target| target.is_custom_build()) {
            return None;
        }
        if !project.args.has("--locked") && !project.args.has("--frozen") {
            project.args.push("--locked", None);
        }
        self.reporter.report(Event::Borrowing);
        let mut site = Site::new(project);
        let builder = Builder {
            backend: self.backend,
            reporter: &Silent,
            errors: ErrorForm::Rendered,
            packages: None,
        };
        site.build(&[], builder).ok()?;
        Some(site.parts)
    }
}

fn remembered(project: &Project) -> Option<BuildParts> {
    serde_json::from_slice(&fs::read(remembered_file(project)).ok()?).ok()
}

fn remembered_file(project: &Project) -> PathBuf {
    let own_folder = project.workspace.target_dir.join(SHIM_FOLDER);
    own_folder.join(REMEMBERED)
}

/// Shows nothing: the errors of code that is not under test would only mislead.
pub(super) struct Silent;

impl Reporter for Silent {
    fn report(&self, _: Event<'_>) {}
}
