//! Adds a run or a log to the history, and tells the report what the history knows.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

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
        let mut provenance = Self::default();
        for run in &observation.suites {
            if !run.has_run() {
                provenance
                    .idle_suites
                    .insert(masker().mask(&run.suite).into());
            }
        }
        for case in &analysis.cases {
            // A diagnosis has counted the rounds.
            if let Some(diagnosis) = &case.diagnosis {
                provenance.reruns.insert(case.id.clone(), diagnosis.reruns);
            } else if let Some(rounds) = &case.rounds {
                provenance.reruns.insert(case.id.clone(), rounds.reruns());
            }
        }
        provenance
    }
}

/// All that must be equal for two runs to be identical: the environment, the digest of the files,
/// the toolchain and the command.
pub fn conditions(
    session: &Session<'_>,
    tree: &str,
    options: &RunOptions,
    select: &Selection,
) -> Vec<String> {
    let mut conditions = Vec::new();
    for (name, value) in std::env::vars_os() {
        if !SHELL_VARIABLES.iter().any(|of_a_shell| name == *of_a_shell) {
            conditions.push(format!("{}={}", name.display(), value.display()));
        }
    }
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

/// Adds the report to the history, and each failure's past to the report. Trouble is only a warning.
pub fn record(store: &Store, report: &mut Report, from: &Provenance, reporter: &dyn Reporter) {
    if let Err(error) = try_to_record(store, report, from) {
        reporter.warn(error.context("this run is not in the history"));
    }
}

fn try_to_record(store: &Store, report: &mut Report, from: &Provenance) -> Result<()> {
    let mut ran: Vec<_> = report.suites.iter().collect();
    ran.retain(|suite| !from.idle_suites.contains(&suite.name));
    let unsaved = store.add_to_history(Entry {
        report,
        conditions: from.conditions.as_deref(),
        ran: &ran,
        reruns: &from.reruns,
    })?;
    for test in &mut report.per_test_analysis {
        if let Some(past) = unsaved.history.past(&test.id) {
            add_past(test, past);
        }
    }
    unsaved.save()
}

fn add_past(test: &mut TestAnalysis, past: Past) {
    let Tally { passed, failed } = past.under_same_conditions;
    let earlier = passed.saturating_add(failed);
    let is_flaky_now = (test.flakiness.as_ref()).is_some_and(|rate| rate.failed < rate.runs);
    let mut notes = Vec::new();
    if passed > 0 {
        notes.push(format!(
            "it passed {passed} of {earlier} earlier runs under identical conditions"
        ));
    } else if past.was_flaky && !is_flaky_now {
        notes.push("it has been flaky before, which does not explain this failure".to_owned());
    }
    if past.was_flaky && past.is_new_signature {
        notes.push("it has not failed in this way before".to_owned());
    }
    // A shard's report comes with what its own machine's history said.
    test.evidence
        .retain(|earlier| earlier.source != Past::SOURCE);
    for detail in notes {
        test.evidence.push(Evidence {
            strength: Strength::Experiment,
            source: Past::SOURCE.to_owned(),
            detail,
        });
    }
    test.history = past.recent;
    test.failing_since = past.failing_since.map(|since| since.time);
}
