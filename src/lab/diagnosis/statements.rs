//! Runs a test in two versions with its statements marked, and compares how far it gets. A returned
//! error has no place, and the place of a panic in a helper or a loop does not tell.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::base::failure_in;
use super::subject::Subject;
use crate::diagnose::{FailedIn, Versions};
use crate::git::Tree;
use crate::lab::compare::seen;
use crate::lab::{Lab, Place, Scenario, Slot};
use crate::model::{Edits, Failure, Files, Match, Observation, Seen, Snapshot};
use crate::runner::{Output, Selection};
use crate::source::{Statements, last_statement};

/// How often a flaky test is run, to see where it fails.
const TRIES_OF_A_FLAKE: u32 = 30;

/// The lines of one file whose functions are to be marked.
#[derive(Default)]
struct Marks {
    tests: Vec<u32>,
    helpers: Vec<u32>,
}

/// For each member, a failure that is the same if both versions fail at one statement.
pub fn compare_statements(
    lab: &mut Lab<'_>,
    versions: &Versions<Tree>,
    members: &[&mut Subject<'_>],
) -> Result<Vec<Seen>> {
    let (mut now, mut then) = (Vec::new(), Vec::new());
    for subject in members {
        now.push((&subject.case.failure, subject.facts.failed_in));
        if let Some(failure) = &subject.failure_at_base {
            then.push((failure, subject.facts.failed_in));
        }
    }
    let working = marked(&versions.working, &versions.workspace, &now);
    let at_base = marked(&versions.at_base, &versions.workspace, &then);
    let places = [
        Place::sandbox(Slot::Work, &working),
        Place::sandbox(Slot::Base, &at_base),
    ];
    let mut results = Vec::new();
    for subject in members {
        results.push(compare(lab, subject, places)?);
    }
    Ok(results)
}

fn compare(lab: &mut Lab<'_>, subject: &Subject<'_>, places: [Place<'_>; 2]) -> Result<Seen> {
    let known = &subject.case.failure;
    let mut reached = Vec::new();
    for place in places {
        let observation = run_until_it_fails(lab, subject, place)?;
        let failure = failure_in(known, &observation);
        let last = failure.and_then(|failure| last_statement(&failure.output));
        match (seen(known, &observation), last) {
            (Seen::Failed(Match::Same), Some(last)) => reached.push(last),
            (no_result @ Seen::NoResult(_), _) => return Ok(no_result),
            _ => {
                let reason = "alone, it does not fail in the same way";
                return Ok(Seen::NoResult(reason.to_owned()));
            }
        }
    }
    if reached.first() == reached.last() {
        Ok(Seen::Failed(Match::Same))
    } else {
        Ok(Seen::Failed(Match::Different))
    }
}

/// Only a flaky test is run more than once.
fn run_until_it_fails(
    lab: &mut Lab<'_>,
    subject: &Subject<'_>,
    place: Place<'_>,
) -> Result<Observation> {
    let known = &subject.case.failure;
    let scenario = Scenario {
        place,
        targets: Scenario::targets_of([known]),
        select: Selection::Only([known.id()].into()),
        output: Output::Transcribed,
        ..Scenario::default()
    };
    let mut observation = lab.run(&scenario)?;
    let mut tries = 1;
    while subject.facts.is_flaky() && tries < TRIES_OF_A_FLAKE && seen(known, &observation).passed()
    {
        observation = lab.run(&scenario)?;
        tries += 1;
    }
    Ok(observation)
}

/// Marks the statements of each test that failed, and of the helper in which it did.
fn marked(tree: &Tree, workspace: &Path, failures: &[(&Failure, FailedIn)]) -> Tree {
    let mut by_file: BTreeMap<PathBuf, Marks> = BTreeMap::new();
    for &(failure, failed_in) in failures {
        if let Some(test) = &failure.definition {
            let marks = by_file.entry(workspace.join(&test.file)).or_default();
            marks.tests.push(test.line);
        }
        if let (Some(helper), FailedIn::Test) = (failure.site(), failed_in) {
            let marks = by_file.entry(workspace.join(&helper.file)).or_default();
            marks.helpers.push(helper.line);
        }
    }
    let mut edits = Edits::new();
    for (file, marks) in by_file {
        if let Some(text) = tree.text(&file)
            && let Some(statements) = Statements::read(&text)
        {
            let text = statements.marked(&marks.tests, &marks.helpers);
            edits.insert(file, Some(text.into_bytes()));
        }
    }
    tree.edited(&edits)
}
