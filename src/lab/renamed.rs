//! Follows a doctest into other versions. It is named after the item that it documents, so renaming
//! that item would make an untouched example look like a new test.

use std::fs;
use std::path::Path;

use crate::model::{DoctestName, Failure, SuiteRun, TestId};
use crate::runner::{Runner, Selection, Suite};

/// The failing doctests, each with its text.
#[derive(Default)]
pub struct Examples(Vec<(TestId, Example)>);

#[derive(PartialEq)]
struct Example {
    file: String,
    lines: Vec<String>,
}

/// Each doctest that one version knows by another name: its id there, and today's.
#[derive(Default)]
pub struct Renamings(Vec<(TestId, TestId)>);

impl Example {
    /// The fenced block that the runner's name points at. `root` is the workspace's.
    fn read(name: &str, root: &Path) -> Option<Self> {
        let start = DoctestName::parse(name)?.start()?;
        let text = fs::read_to_string(root.join(&start.file)).ok()?;
        let mut lines = Vec::new();
        for line in text.lines().skip((start.line as usize).saturating_sub(1)) {
            if line.contains("```") && !lines.is_empty() {
                let file = start.file;
                return Some(Self { file, lines });
            }
            lines.push(line.trim().to_owned());
        }
        None
    }
}

impl Examples {
    pub fn of<'a>(failures: impl Iterator<Item = &'a Failure>, root: &Path) -> Self {
        let mut examples = Vec::new();
        for failure in failures {
            let name = failure.test.as_deref().unwrap_or_default();
            if let Some(example) = Example::read(name, root) {
                examples.push((failure.id(), example));
            }
        }
        Self(examples)
    }

    /// Finds the failing doctests that these suites lack by name, and have exactly once by text.
    pub fn renamed_in(&self, suites: &[Suite], runner: Runner<'_>, root: &Path) -> Renamings {
        let mut renamings = Vec::new();
        for (id, example) in &self.0 {
            let Some(suite) = suites.iter().find(|suite| suite.name == id.suite()) else {
                continue;
            };
            runner.list(suite);
            let mut listed = suite.tests();
            if listed.iter().any(|(other, _)| other == id) {
                continue;
            }
            listed.retain(|(other, name)| {
                name.starts_with(&example.file)
                    && !self.0.iter().any(|(followed, _)| followed == other)
                    && Example::read(name, root).as_ref() == Some(example)
            });
            if let [(there, _)] = &listed[..] {
                renamings.push((there.clone(), id.clone()));
            }
        }
        Renamings(renamings)
    }
}

impl Renamings {
    /// The selection, with each renamed doctest under its id in that version too.
    pub fn widen(&self, selection: &Selection) -> Selection {
        let mut selection = selection.clone();
        if let Selection::Only(ids) | Selection::AtLeast(ids) = &mut selection {
            for (there, today) in &self.0 {
                if ids.contains(today) {
                    ids.insert(there.clone());
                }
            }
        }
        selection
    }

    /// Gives the results today's ids.
    pub fn undo(&self, runs: &mut [SuiteRun]) {
        for run in runs {
            for (there, today) in &self.0 {
                run.rename(there, today);
            }
        }
    }
}
