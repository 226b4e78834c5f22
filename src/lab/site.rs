//! One version of the workspace on disk, and what has been built of it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use crate::cargo::{BuildParts, Project};
use crate::model::{CompileError, Failure, Target, TargetKind};
use crate::runner::{Backend, BuildOutcome, ErrorForm, Reporter, Suite};

pub struct Site {
    pub project: Project,
    /// By the target that was asked for. `None` stands for all that cargo's arguments choose.
    builds: BTreeMap<Option<Target>, Result<Vec<Suite>, Vec<Failure>>>,
    /// What those builds read and made.
    pub parts: BuildParts,
    compile_errors: Vec<CompileError>,
}

/// How to call cargo.
#[derive(Clone, Copy)]
pub struct Builder<'a> {
    pub backend: &'a dyn Backend,
    pub reporter: &'a dyn Reporter,
    pub errors: ErrorForm,
    /// The packages to choose in place of the user's.
    pub packages: Option<&'a BTreeSet<String>>,
}

/// The suites that were asked for. After an interrupt, some are neither here nor in `errors`.
#[derive(Default)]
pub struct Built {
    pub suites: Vec<Suite>,
    pub errors: BTreeMap<Option<Target>, Vec<Failure>>,
    /// The compiler's errors on this version, from the builds that asked for them as [`ErrorForm::Typed`].
    pub compile_errors: Vec<CompileError>,
}

impl Site {
    pub fn new(project: Project) -> Self {
        Self {
            project,
            builds: BTreeMap::new(),
            parts: BuildParts::default(),
            compile_errors: Vec::new(),
        }
    }

    /// Whether [`Self::build`] would have to call cargo for these targets.
    pub fn lacks(&self, targets: &[Target]) -> bool {
        if let Some(Ok(_)) = self.builds.get(&None) {
            return false;
        }
        keys(targets)
            .iter()
            .any(|key| !self.builds.contains_key(key))
    }

    pub fn forget_builds(&mut self) {
        self.builds.clear();
        self.compile_errors.clear();
    }

    pub fn build(&mut self, targets: &[Target], builder: Builder<'_>) -> Result<Built> {
        if let Some(Ok(all)) = self.builds.get(&None) {
            let is_wanted = |suite: &&Suite| targets.is_empty() || targets.contains(&suite.target);
            return Ok(Built {
                suites: all.iter().filter(is_wanted).cloned().collect(),
                ..Built::default()
            });
        }
        let wanted = keys(targets);

        // Cargo builds doctests only on their own.
        let (mut doctests, mut binaries) = (Vec::new(), Vec::new());
        for key in &wanted {
            match key {
                _ if self.builds.contains_key(key) => {}
                Some(target) if target.kind == TargetKind::Doc => doctests.push(key.clone()),
                _ => binaries.push(key.clone()),
            }
        }
        let mut built = Built::default();
        let mut pending = vec![doctests, binaries];
        while let Some(group) = pending.pop() {
            if group.is_empty() {
                continue;
            }
            let targets: Vec<_> = group.iter().flatten().cloned().collect();
            let narrowed = builder
                .packages
                .map(|packages| self.project.with_packages(packages));
            let project = narrowed.as_ref().unwrap_or(&self.project);
            let build =
                (builder.backend).build(project, &targets, builder.errors, builder.reporter)?;
            self.compile_errors.extend(build.compile_errors);
            self.parts.merge(build.parts);
            match (build.outcome, &group[..]) {
                (BuildOutcome::Interrupted, _) => break,
                (BuildOutcome::Ready(suites), _) => {
                    for key in group {
                        let mut own = suites.clone();
                        own.retain(|suite| key.iter().all(|target| *target == suite.target));
                        self.builds.insert(key, Ok(own));
                    }
                }
                (BuildOutcome::Failed(errors), [only]) => {
                    self.builds.insert(only.clone(), Err(errors));
                }
                // One that is broken or missing must cost only its own results.
                (BuildOutcome::Failed(_), _) => {
                    pending.extend(group.into_iter().map(|one| vec![one]));
                }
            }
        }

        for key in wanted {
            match self.builds.get(&key).cloned() {
                Some(Ok(suites)) => built.suites.extend(suites),
                Some(Err(errors)) => drop(built.errors.insert(key, errors)),
                None => {}
            }
        }
        built.compile_errors.clone_from(&self.compile_errors);
        Ok(built)
    }
}

fn keys(targets: &[Target]) -> BTreeSet<Option<Target>> {
    if targets.is_empty() {
        return BTreeSet::from([None]);
    }
    targets.iter().cloned().map(Some).collect()
}
