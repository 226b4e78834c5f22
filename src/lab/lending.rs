//! Finds built dependencies for a sandbox to start from.

use std::fs;

use anyhow::Result;

use super::site::Site;
use super::{Lab, Slot};
use crate::copy::Lender;
use crate::git::LOCK_FILE;
use crate::runner::{Event, Reporter};
use crate::text::digest;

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

        let mut lender = self.lender()?;
        if lender.is_none() && is_cold && has_dependencies {
            lender = self.ask_the_working_tree()?;
        }
        if let (Some(lender), Some(sandbox)) = (lender, self.sandboxes.get_mut(&slot)) {
            sandbox.checkout.borrow(&lender, build);
        }
        Ok(())
    }

    /// A place that has been built in this run.
    fn lender(&self) -> Result<Option<Lender>> {
        let mut places = vec![(&self.home, self.repo()?.root().to_owned())];
        for sandbox in self.sandboxes.values() {
            places.extend(sandbox.site().map(|site| (site, sandbox.root())));
        }
        let mut places = places.into_iter();
        let built = places.find(|(site, _)| !site.parts.dependencies.is_empty());
        Ok(built.map(|(site, repository)| Lender {
            units: site.parts.dependencies.clone(),
            repository,
            target_dir: site.project.workspace.target_dir.clone(),
        }))
    }

    /// Only cargo knows which of the many units in the user's target folder are the current ones,
    /// and it says so only in a build. That is the build of `cargo test --no-run --locked`, which
    /// usually has little to do. It may fail: the dependencies come first.
    fn ask_the_working_tree(&self) -> Result<Option<Lender>> {
        let mut project = self.home.project.clone();
        let target_dir = project.workspace.target_dir.clone();
        if !crate::cargo::has_been_built_in(&target_dir) {
            return Ok(None);
        }
        if !project.args.has("--locked") && !project.args.has("--frozen") {
            project.args.push("--locked", None);
        }
        self.reporter.report(Event::Borrowing);
        let mut site = Site::new(project);
        let _ = site.build(&[], self.backend, &Unheard);
        Ok(Some(Lender {
            units: site.parts.dependencies,
            repository: self.repo()?.root().to_owned(),
            target_dir,
        }))
    }
}

/// The errors of code that is not under test would only mislead.
struct Unheard;

impl Reporter for Unheard {
    fn report(&self, _: Event<'_>) {}
}
