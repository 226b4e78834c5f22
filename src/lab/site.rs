//! One version of the workspace on disk, and what has been built of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;

use crate::cargo::Project;
use crate::model::{Failure, Target, TargetKind, Unit};
use crate::runner::{Backend, Build, Compiled, Reporter, Suite};

pub struct Site {
    pub project: Project,
    /// By the target that was asked for. `None` stands for all that cargo's arguments choose.
    builds: BTreeMap<Option<Target>, Result<Vec<Suite>, Vec<Failure>>>,
    /// The files that those builds read.
    pub sources: BTreeSet<PathBuf>,
    pub units: Vec<Unit>,
    /// What they made of packages that are the same wherever the workspace is.
    pub dependencies: BTreeSet<PathBuf>,
}

/// The suites that were asked for. After an interrupt, some are neither here nor in `errors`.
#[derive(Default)]
pub struct Built {
    pub suites: Vec<Suite>,
    pub errors: BTreeMap<Option<Target>, Vec<Failure>>,
    /// Whether cargo was called for it.
    pub(super) is_new: bool,
}

impl Site {
    pub fn new(project: Project) -> Self {
        Self {
            project,
            builds: BTreeMap::new(),
            sources: BTreeSet::new(),
            units: Vec::new(),
            dependencies: BTreeSet::new(),
        }
    }

    pub fn build(
        &mut self,
        targets: &[Target],
        backend: &dyn Backend,
        reporter: &dyn Reporter,
    ) -> Result<Built> {
        if let Some(Ok(all)) = self.builds.get(&None) {
            let is_wanted = |suite: &&Suite| targets.is_empty() || targets.contains(&suite.target);
            return Ok(Built {
                suites: all.iter().filter(is_wanted).cloned().collect(),
                ..Built::default()
            });
        }
        let mut wanted: BTreeSet<_> = targets.iter().cloned().map(Some).collect();
        wanted.extend(targets.is_empty().then_some(None));

        // Cargo builds doctests only on their own.
        let missing = wanted.iter().filter(|it| !self.builds.contains_key(it));
        let is_doc = |target: &Option<Target>| target.iter().any(|it| it.kind == TargetKind::Doc);
        let (doctests, binaries): (Vec<_>, Vec<_>) = missing.cloned().partition(is_doc);
        let mut built = Built::default();
        let mut pending = vec![doctests, binaries];
        while let Some(group) = pending.pop() {
            if group.is_empty() {
                continue;
            }
            built.is_new = true;
            let targets: Vec<_> = group.iter().flatten().cloned().collect();
            match (
                backend.build(&self.project, &targets, reporter)?,
                &group[..],
            ) {
                (Build::Interrupted, _) => break,
                (
                    Build::Ready(Compiled {
                        suites,
                        sources,
                        units,
                        dependencies,
                    }),
                    _,
                ) => {
                    self.sources.extend(sources);
                    self.units.extend(units);
                    self.dependencies.extend(dependencies);
                    self.builds.extend(group.into_iter().map(|key| {
                        let is_its = |suite: &&Suite| key.iter().all(|it| *it == suite.target);
                        let own = suites.iter().filter(is_its).cloned().collect();
                        (key, Ok(own))
                    }));
                }
                (Build::Failed(errors), [only]) => {
                    self.builds.insert(only.clone(), Err(errors));
                }
                // One that is broken or missing must cost only its own results.
                (Build::Failed(_), _) => pending.extend(group.into_iter().map(|one| vec![one])),
            }
        }

        for key in wanted {
            match self.builds.get(&key).cloned() {
                Some(Ok(suites)) => built.suites.extend(suites),
                Some(Err(errors)) => drop(built.errors.insert(key, errors)),
                None => {}
            }
        }
        Ok(built)
    }
}
