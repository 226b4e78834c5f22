//! Builds the tests of a place, unless they are built already.

use std::panic::resume_unwind;
use std::thread;

use anyhow::Result;

use super::Lab;
use super::lending::Silent;
use super::scenario::{Place, Slot};
use super::site::{Builder, Built};
use crate::git::Tree;
use crate::model::Target;
use crate::runner::ErrorForm;

impl Lab<'_> {
    /// With no targets, all that the user's arguments choose.
    pub fn build(&mut self, place: Place<'_>, targets: &[Target]) -> Result<Built> {
        self.build_with(place, targets, ErrorForm::Rendered)
    }

    pub(super) fn build_with(
        &mut self,
        place: Place<'_>,
        targets: &[Target],
        errors: ErrorForm,
    ) -> Result<Built> {
        let mut packages = None;
        if matches!(place, Place::Sandbox(Slot::Work | Slot::Base, _)) {
            packages = self.narrowing.packages_for(targets, &self.home.project);
        }
        let builder = Builder {
            backend: self.backend,
            reporter: self.reporter,
            errors,
            packages: packages.as_ref(),
        };
        let rerun = self.rerun(place);
        let needs_cargo = self.site(place)?.lacks(targets);
        if let (Place::Sandbox(slot, _), true) = (place, needs_cargo) {
            self.offer_dependencies(slot)?;
            self.builds += 1;
        }
        let mut built = match self.sandbox_at(place) {
            Some(sandbox) => sandbox.build(targets, builder)?,
            None => self.home.build(targets, builder)?,
        };
        if needs_cargo && matches!(place, Place::WorkingTree) {
            self.remember_dependencies();
        }
        for failure in built.errors.values_mut().flatten() {
            self.make_portable(failure, place);
            failure.rerun = Some(rerun.command(failure, &rerun.args));
        }
        Ok(built)
    }

    /// Builds one version in the copy for work and another in that for the base, at the same time.
    pub(super) fn build_two(&mut self, [one, other]: [&Tree; 2], targets: &[Target]) -> Result<()> {
        for (slot, tree) in [(Slot::Work, one), (Slot::Base, other)] {
            self.site(Place::sandbox(slot, tree))?;
            self.offer_dependencies(slot)?;
            self.builds += 1;
        }
        let packages = self.narrowing.packages_for(targets, &self.home.project);
        let (backend, packages) = (self.backend, packages.as_ref());
        thread::scope(|scope| {
            let mut builds = Vec::new();
            for (_, sandbox) in self.sandboxes.range_mut(Slot::Work..=Slot::Base) {
                builds.push(scope.spawn(move || {
                    let builder = Builder {
                        backend,
                        reporter: &Silent,
                        errors: ErrorForm::Typed,
                        packages,
                    };
                    sandbox.build(targets, builder).map(drop)
                }));
            }
            for build in builds {
                build.join().unwrap_or_else(|panic| resume_unwind(panic))?;
            }
            Ok(())
        })
    }
}
