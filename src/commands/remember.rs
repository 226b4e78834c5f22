//! Adds a run or a log to the history, and tells the report what the history knows.

use std::thread::{self, JoinHandle};

use anyhow::Result;

use super::console;
use super::session::Session;
use crate::checkout::State;
use crate::model::{Evidence, Report, Strength};
use crate::run::Outcome;
use crate::store::{History, Observation, Store};

/// What a shell changes between two commands that are otherwise the same.
const SHELL_VARIABLES: [&str; 4] = ["_", "OLDPWD", "PWD", "SHLVL"];

/// The history is written while the report is. Dropping this waits for it.
#[derive(Default)]
#[must_use]
pub struct Saving(Option<JoinHandle<Result<()>>>);

impl Drop for Saving {
    fn drop(&mut self) {
        if let Some(Ok(Err(error))) = self.0.take().map(JoinHandle::join) {
            warn_not_added(error);
        }
    }
}

fn warn_not_added(error: anyhow::Error) {
    console::warning(&error.context("this run is not in the history"));
}

/// `reruns` has each failure's id, and how often it passed and failed when it was repeated.
pub fn run(
    session: &Session,
    report: &mut Report,
    outcome: &Outcome,
    state: Option<&State>,
    reruns: &[(String, u32, u32)],
) -> Saving {
    let Some(store) = &session.store else {
        return Saving::default();
    };
    if session.settings.only.is_none() {
        // Without them, suites only start in another order.
        let _ = store.record_durations(&report.suites);
    }
    let conditions = state.map(|state| conditions(session, report, state));
    let passed: Vec<_> = outcome
        .suites
        .iter()
        .filter(|ran| !ran.took.is_zero())
        .map(|ran| (ran.suite.name.as_str(), &ran.passed[..]))
        .collect();
    record(store, report, conditions.as_deref(), &passed, reruns)
}

/// For a log or merged shards, whose conditions are not known.
pub fn from_elsewhere(store: &Store, report: &mut Report) -> Saving {
    let suites = report.suites.clone();
    let passed: Vec<_> = suites
        .iter()
        .map(|suite| (suite.name.as_str(), &suite.passed[..]))
        .collect();
    record(store, report, None, &passed, &[])
}

fn conditions(session: &Session, report: &Report, state: &State) -> Vec<String> {
    let settings = &session.settings;
    let variables =
        std::env::vars_os().filter(|(name, _)| !SHELL_VARIABLES.iter().any(|it| name == it));
    let mut variables: Vec<_> = variables
        .map(|(name, value)| format!("{name:?}={value:?}"))
        .collect();
    variables.sort();
    let how = format!(
        "{:?} {:?} {:?} {:?} {:?} {}",
        report.run.arguments,
        settings.directory,
        settings.timeout,
        settings.shard,
        settings.only,
        settings.parallel.is_some()
    );
    [
        vec![
            state.digest.clone(),
            report.machine.toolchain.clone().unwrap_or_default(),
            how,
        ],
        variables,
    ]
    .concat()
}

fn record(
    store: &Store,
    report: &mut Report,
    conditions: Option<&[String]>,
    passed: &[(&str, &[String])],
    reruns: &[(String, u32, u32)],
) -> Saving {
    let commit = report.run.commit.as_deref();
    let added = store.add_to_history(Observation {
        report,
        commit,
        conditions,
        passed,
        reruns,
    });
    let saving = added.and_then(|unsaved| {
        add_pasts(report, &unsaved.history);
        Ok(thread::Builder::new().spawn(|| unsaved.save())?)
    });
    Saving(saving.map_err(warn_not_added).ok())
}

fn add_pasts(report: &mut Report, history: &History) {
    for test in &mut report.per_test_analysis {
        let Some(past) = history.of(&test.id) else {
            continue;
        };
        let (passed, failed) = (
            past.passed_under_same_conditions,
            past.failed_under_same_conditions,
        );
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
            source: "history".to_owned(),
            detail,
        };
        test.evidence.retain(|earlier| earlier.source != "history");
        test.evidence.extend(notes.into_iter().map(evidence));
        test.history = past.recent;
        test.failing_since = past.failing_since.map(|since| since.time);
    }
}
