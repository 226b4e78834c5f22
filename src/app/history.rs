//! Adds a run or a log to the history, and tells the report what the history knows.

use std::collections::{HashMap, HashSet};

use super::session::Session;
use crate::model::{
    Analysis, Evidence, Observation, Past, Report, Strength, Tally, TestAnalysis, TestId,
};
use crate::process::masker;
use crate::runner::{Reporter, RunOptions, Selection};
use crate::store::{Entry, Store};

/// What a shell changes between two commands that are otherwise the same.
const SHELL_VARIABLES: [&str; 4] = ["_", "OLDPWD", "PWD", "SHLVL"];

/// What the history needs to know of a run, beside its report. The default is a log's.
#[derive(Default)]
pub struct Provenance {
    /// All that must be equal for two runs to be identical. `None` is identical to nothing.
    pub conditions: Option<Vec<String>>,
    /// The report's suites in which no test ran.
    idle_suites: HashSet<String>,
    reruns: HashMap<TestId, Tally>,
}

impl Provenance {
    pub fn new(observation: &Observation, analysis: &Analysis) -> Self {
        let idle = observation.suites.iter().filter(|run| !run.has_run());
        let cases = analysis.cases.iter();
        Self {
            conditions: None,
            idle_suites: idle.map(|run| masker().mask(&run.suite).into()).collect(),
            reruns: cases
                .filter_map(|case| Some((case.id.clone(), case.diagnosis.as_ref()?.reruns)))
                .collect(),
        }
    }
}

/// The digest of the files, the toolchain, the command and the environment.
pub fn conditions(
    session: &Session<'_>,
    tree: &str,
    options: &RunOptions,
    select: &Selection,
) -> Vec<String> {
    let variables = std::env::vars_os();
    let mut conditions: Vec<_> = variables
        .filter(|(name, _)| !SHELL_VARIABLES.iter().any(|of_a_shell| name == of_a_shell))
        .map(|(name, value)| format!("{}={}", name.display(), value.display()))
        .collect();
    conditions.sort();
    let selection = match select {
        Selection::All => String::new(),
        Selection::Shard(shard) => shard.to_string(),
        Selection::Only(ids) | Selection::AtLeast(ids) => {
            let ids: Vec<&str> = ids.iter().map(TestId::as_str).collect();
            ids.join("\n")
        }
    };
    conditions.extend([
        tree.to_owned(),
        session.machine().toolchain.unwrap_or_default(),
        session.project.args.command_line(),
        session.project.directory.display().to_string(),
        options.timeout.unwrap_or_default().as_millis().to_string(),
        options.parallel.is_some().to_string(),
        selection,
    ]);
    conditions
}

pub fn record(store: &Store, report: &mut Report, from: &Provenance, reporter: &dyn Reporter) {
    let mut ran: Vec<_> = report.suites.iter().collect();
    ran.retain(|suite| !from.idle_suites.contains(&suite.name));
    let added = store.add_to_history(Entry {
        report,
        conditions: from.conditions.as_deref(),
        ran: &ran,
        reruns: &from.reruns,
    });
    let saved = added.and_then(|unsaved| {
        for test in &mut report.per_test_analysis {
            if let Some(past) = unsaved.history.past(&test.id) {
                add_past(test, past);
            }
        }
        unsaved.save()
    });
    saved.unwrap_or_else(|error| reporter.warn(error.context("this run is not in the history")));
}

fn add_past(test: &mut TestAnalysis, past: Past) {
    let Tally { passed, failed } = past.under_same_conditions;
    let earlier = passed.saturating_add(failed);
    let mut notes = Vec::new();
    if passed > 0 {
        notes.push(format!(
            "it passed {passed} of {earlier} earlier runs under identical conditions"
        ));
    } else if past.was_flaky && test.flakiness.is_none() {
        notes.push("it has been flaky before, which does not explain this failure".to_owned());
    }
    if past.was_flaky && past.is_new_signature {
        notes.push("it has not failed in this way before".to_owned());
    }
    let evidence = |detail| Evidence {
        strength: Strength::Experiment,
        source: Past::SOURCE.to_owned(),
        detail,
    };
    // A shard's report comes with what its own machine's history said.
    test.evidence
        .retain(|earlier| earlier.source != Past::SOURCE);
    test.evidence.extend(notes.into_iter().map(evidence));
    test.history = past.recent;
    test.failing_since = past.failing_since.map(|since| since.time);
}
